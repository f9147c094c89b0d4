//! Dense linear algebra on the CPU, for anyq's arrays.
//!
//! The libraries behind it are slow to compile. So that this happens once, no public function is
//! generic, and the crate depends on no other of anyq's.

mod buffer;
mod eig;
mod factorise;
mod lu;
mod matmul;
mod qr;
mod spectra;

pub use buffer::{needs_buffer, reserve_buffers};
pub use factorise::{Task, factorise};
pub use matmul::matmul;

use faer::dyn_stack::{MemBuffer, MemStack, StackReq};
use faer::{MatMut, MatRef, Par};

/// The type of a matrix's elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Field {
    /// `f32`.
    F32,
    /// `f64`.
    F64,
    /// Complex numbers of two `f32`.
    C64,
    /// Complex numbers of two `f64`.
    C128,
}

/// A matrix in memory.
#[derive(Clone, Copy, Debug)]
pub struct Matrix {
    /// Where its first element is.
    pub address: usize,
    /// The numbers of rows and columns.
    pub shape: [usize; 2],
    /// The elements, not bytes, between rows and between columns.
    pub strides: [isize; 2],
}

impl Matrix {
    /// # Safety
    /// The elements are valid `T`s, and nothing writes them while the view lives.
    unsafe fn view<'a, T>(self) -> MatRef<'a, T> {
        let Self { address, shape: [rows, columns], strides: [down, across] } = self;
        // SAFETY: the caller's contract.
        unsafe { MatRef::from_raw_parts(address as *const T, rows, columns, down, across) }
    }

    /// # Safety
    /// The elements are valid, distinct `T`s, and nothing else uses them while the view lives.
    unsafe fn view_mut<'a, T>(self) -> MatMut<'a, T> {
        let Self { address, shape: [rows, columns], strides: [down, across] } = self;
        // SAFETY: the caller's contract.
        unsafe { MatMut::from_raw_parts_mut(address as *mut T, rows, columns, down, across) }
    }
}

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
