//! Dense linear algebra on the CPU, for anyq's arrays.
//!
//! The libraries behind it are slow to compile. So that this happens once, no public function is
//! generic, and the crate depends on no other of anyq's.

mod buffer;
mod eig;
mod factorise;
mod lu;
mod qr;
mod spectra;

pub use buffer::reserve_buffers;
pub use factorise::{Task, factorise};

use faer::Par;
use faer::dyn_stack::{MemBuffer, MemStack, StackReq};

/// So many threads of the current `rayon` pool, or the calling thread alone.
fn parallelism(threads: usize) -> Par {
    if threads > 1 { Par::rayon(threads) } else { Par::Seq }
}

/// `par`, unless so few multiplications are done sooner by one thread.
fn worth(par: Par, multiplications: usize) -> Par {
    if multiplications < 1 << 20 { Par::Seq } else { par }
}

/// Calls `work` with the working memory that it asked for.
fn with_stack<R>(room: StackReq, work: impl FnOnce(&mut MemStack) -> R) -> R {
    work(MemStack::new(&mut MemBuffer::new(room)))
}
