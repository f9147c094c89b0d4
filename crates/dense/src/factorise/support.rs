//! The element types, threads and working memory of all the factorisations.

use faer::dyn_stack::{MemBuffer, MemStack, StackReq};
use faer::traits::ComplexField;
use faer::{Par, c64};

/// `f64` or `c64`.
pub(super) trait MatrixElement: ComplexField<Real = f64> + Copy + From<f64> {}

impl MatrixElement for f64 {}
impl MatrixElement for c64 {}

/// So many threads of the current `rayon` pool, or the calling thread alone.
pub(super) fn parallelism(threads: usize) -> Par {
    if threads > 1 { Par::rayon(threads) } else { Par::Seq }
}

/// `par`, unless so few multiplications are done sooner by one thread.
pub(super) fn worth(par: Par, multiplications: usize) -> Par {
    if multiplications < 1 << 20 { Par::Seq } else { par }
}

/// Calls `work` with the working memory that it asked for.
pub(super) fn with_stack<R>(scratch: StackReq, work: impl FnOnce(&mut MemStack) -> R) -> R {
    work(MemStack::new(&mut MemBuffer::new(scratch)))
}
