//! What an engine does, and which threads do the host's work.

use anyq_ir::{
    ArrayProgram, Compact, Histogram, HostPrimitive, Launch, Matmul, Pipeline, Random, Scan,
    Scatter, Search, Segments, Select, Sort, SparseProduct,
};
use anyq_plan::Task;
use anyq_runtime::hal::{Factorisation, Fourier, ThreadPool};
use anyq_runtime::{Queue, Result, Usm, bail};
use std::sync::LazyLock;

/// Where one call of an [`Engine`] runs.
#[derive(Clone, Copy)]
pub(crate) struct Work<'a> {
    /// The queue. Use only its [`stream`](Queue::stream): a public submission would flush the tape.
    pub queue: &'a Queue,
    /// The memory of the operands, which each submission that uses any of it must own.
    pub memory: &'a [&'a Usm],
}

/// Computes on one device. There is one for each queue, used under the lock of its scheduler. The
/// queue owns it, so it must not keep a handle to the queue.
///
/// A method submits its work in order and need not wait for it. It never calls back into arrays.
/// The caller has checked shapes, types and indices, and has left out empty work. An error means
/// that the outputs hold anything. After `Interrupted` from the host's engine no input has changed,
/// and the caller makes the call again before the outputs are read, or drops them.
///
/// # Safety
/// For every method: each address that the description leads to is valid on the queue's device.
pub(crate) trait Engine: Send {
    /// Runs `program` at every point of `launch`, which is collapsed.
    unsafe fn run(&mut self, work: Work<'_>, program: &ArrayProgram, launch: &Launch)
    -> Result<()>;

    /// Hints that these tasks are to be run, so that it can get their kernels ready together.
    fn expect(&mut self, _: &Queue, _: &[&Task]) {}

    /// The most points in a row of a [`pipeline`](Self::pipeline); 0 if the engine runs none.
    fn longest_row(&mut self, queue: &Queue) -> usize;

    /// Runs every stage at every point.
    unsafe fn pipeline(&mut self, work: Work<'_>, pipeline: &Pipeline) -> Result<()>;

    /// Computes running sums or the like.
    unsafe fn scan(&mut self, work: Work<'_>, scan: &Scan) -> Result<()>;

    /// Sorts rows.
    unsafe fn sort(&mut self, work: Work<'_>, sort: &Sort) -> Result<()>;

    /// Finds the elements of some ranks in each row.
    unsafe fn select(&mut self, work: Work<'_>, select: &Select<'_>) -> Result<()>;

    /// Searches a sorted vector.
    unsafe fn search(&mut self, work: Work<'_>, search: &Search) -> Result<()>;

    /// Moves the elements that a mask marks, or lists their positions.
    unsafe fn compact(&mut self, work: Work<'_>, compact: &Compact) -> Result<()>;

    /// Counts samples by bin.
    unsafe fn histogram(&mut self, work: Work<'_>, histogram: &Histogram<'_>) -> Result<()>;

    /// Reduces segments of an axis.
    unsafe fn segments(&mut self, work: Work<'_>, segments: &Segments) -> Result<()>;

    /// Does work that only the engine of a queue that [`is_host`] has.
    unsafe fn host_primitive(&mut self, work: Work<'_>, _: &HostPrimitive) -> Result<()> {
        bail!(Unsupported, "{} does not run the host's loops", work.queue.device())
    }

    /// Multiplies by a sparse matrix. Unless the queue [`is_host`], that is CSR times a vector.
    unsafe fn sparse_product(&mut self, work: Work<'_>, product: &SparseProduct) -> Result<()>;

    /// Writes rows at computed positions.
    unsafe fn scatter(&mut self, work: Work<'_>, scatter: &Scatter) -> Result<()>;

    /// Over how many axes at once [`fourier`](Self::fourier) works; 0 if the engine has no library
    /// for it.
    fn fourier_rank(&mut self, _: &Queue) -> Result<usize> {
        Ok(0)
    }

    /// Transforms `input` into `output`, which are aligned for a whole complex number.
    unsafe fn fourier(
        &mut self,
        work: Work<'_>,
        _: &Fourier,
        _input: usize,
        _output: usize,
    ) -> Result<()> {
        bail!(Unsupported, "{} has no library of Fourier transforms", work.queue.device())
    }

    /// Fills a vector with random numbers.
    unsafe fn random(&mut self, work: Work<'_>, random: &Random) -> Result<()>;

    /// Multiplies matrices.
    unsafe fn matmul(&mut self, work: Work<'_>, matmul: &Matmul) -> Result<()>;

    /// Does LU, its solutions, Cholesky, QR or Q with kernels of its own. The statuses start as 0.
    unsafe fn factorise(&mut self, work: Work<'_>, _: &Factorisation) -> Result<()> {
        bail!(Unsupported, "{} has no kernels that factorise", work.queue.device())
    }
}

/// Whether `queue` has the host's engine, which has loops for some work that others compose.
pub(crate) fn is_host(queue: &Queue) -> bool {
    queue.device().hal().threads().is_some()
}

/// The threads that do the host's work for `queue`: its device's own once it is idle, or for small
/// work on copies, the calling thread alone.
#[inline]
pub(crate) fn host_threads(queue: &Queue) -> Result<&ThreadPool> {
    static ALONE: LazyLock<ThreadPool> = LazyLock::new(|| ThreadPool::new(1, Vec::new()));
    match queue.device().hal().threads() {
        Some(threads) => queue.stream().wait_if_busy().map(|()| threads),
        None => Ok(&ALONE),
    }
}
