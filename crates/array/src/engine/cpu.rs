//! The engine of the built-in CPU device, and of other devices' copies on the host. It has finished
//! each piece of work when it returns.

use anyq_cpu::OutOfMemory;
use anyq_ir::{
    ArrayProgram, Bits, Compact, Expr, Histogram, HostPrimitive, Launch, Matmul, Packing, Pipeline,
    Random, Scan, Scatter, Search, Segments, Select, Sort, SparseProduct,
};
use anyq_runtime::profile::Kind;
use anyq_runtime::profile::probe::{Activity, Stopwatch};
use anyq_runtime::{Queue, Result, blocking, out_of_host_memory};

use super::interrupt::{self, InterruptiblePool};
use super::labels::{self, Primitive};
use super::{Engine, Work, host_threads};

/// Work of fewer elementary steps is over before the host language could run another thread.
const BRIEF: usize = 1 << 16;

/// With fewer rows to transform, threads share each long one.
#[cfg(feature = "fft")]
const FEW_ROWS: usize = 4;

pub(crate) struct CpuEngine;

/// Whether work may stop half-way: see [`interrupt`].
type MayStop<'a> = &'a (dyn Fn() -> bool + Sync);

/// For work that writes only a new array.
const ALWAYS: MayStop<'static> = &|| true;

/// Does about `steps` of work, after all that is on the queue.
#[inline]
fn compute<R>(
    work: Work<'_>,
    steps: usize,
    may_stop: MayStop<'_>,
    job: impl FnOnce(&InterruptiblePool<'_>) -> R,
) -> Result<R> {
    let threads = host_threads(work.queue)?;
    let timed = |pool: &InterruptiblePool<'_>| {
        let (stopwatch, result) = (Stopwatch::start(), job(pool));
        stopwatch.stop(work.queue, || Activity::new(Kind::Launch, ""));
        result
    };
    if steps < BRIEF {
        return Ok(timed(&InterruptiblePool::new(threads)));
    }
    blocking(|| InterruptiblePool::watched(threads, may_stop, timed))
}

/// As [`compute`], under the name of `what`, which writes only a new array.
fn primitive<R>(
    work: Work<'_>,
    what: &impl Primitive,
    steps: usize,
    job: impl FnOnce(&InterruptiblePool<'_>) -> R,
) -> Result<R> {
    let _label = labels::primitive(what);
    compute(work, steps, ALWAYS, job)
}

/// As [`compute`], for a job that needs working memory, and spares its inputs if it gets none.
#[inline]
fn compute_with_retry(
    work: Work<'_>,
    steps: usize,
    may_stop: MayStop<'_>,
    job: impl Fn(&InterruptiblePool<'_>) -> Result<(), OutOfMemory>,
) -> Result<()> {
    compute(work, steps, may_stop, |pool| {
        work.queue
            .stream()
            .retry_after_trim(|| job(pool).map_err(|OutOfMemory(bytes)| out_of_host_memory(bytes)))
    })?
}

/// The most that the tables of a Fourier transform take, with the scratch of so many `tasks`.
#[cfg(feature = "fft")]
fn fourier_bytes(len: usize, double: bool, tasks: usize) -> usize {
    let without = |mut rest: usize, factor| {
        while rest.is_multiple_of(factor) {
            rest /= factor;
        }
        rest
    };
    // What is left of the length may be done by a convolution up to four times as long.
    let rough = [2, 3, 5, 7, 11].into_iter().fold(len, without);
    ((2 + tasks) * len + (7 + 6 * tasks) * rough) * if double { 16 } else { 8 }
}

impl Engine for CpuEngine {
    unsafe fn run(
        &mut self,
        work: Work<'_>,
        program: &ArrayProgram,
        launch: &Launch,
    ) -> Result<()> {
        let steps = launch.size().saturating_mul(program.instructions.len());
        // SAFETY: `Engine`'s caller vouches for the bindings on this device, whose memory is the
        // host's.
        let job = |pool: &InterruptiblePool<'_>| unsafe { anyq_cpu::run(program, launch, pool) };
        let may_stop = &|| interrupt::may_stop_launch(program, launch, work.memory);
        // A reduction asks for more memory between its passes, when its stores have been made.
        let loads = |slot| program.instructions.iter().any(|step| step.expr == Expr::Load(slot));
        if program.reduction.is_some() && program.stores.iter().any(|store| loads(store.slot)) {
            return compute(work, steps, may_stop, job)?
                .map_err(|OutOfMemory(bytes)| out_of_host_memory(bytes));
        }
        compute_with_retry(work, steps, may_stop, job)
    }

    fn longest_row(&mut self, _: &Queue) -> usize {
        anyq_cpu::LONGEST_ROW
    }

    unsafe fn pipeline(&mut self, work: Work<'_>, pipeline: &Pipeline) -> Result<()> {
        let may_stop = &|| interrupt::may_stop_pipeline(pipeline, work.memory);
        // SAFETY: `Engine`'s caller vouches for each stage's bindings on this device, whose memory
        // is the host's.
        let outcome =
            compute(work, BRIEF, may_stop, |pool| unsafe { anyq_cpu::pipeline(pipeline, pool) });
        // Some rows may have been updated, so there is no second attempt.
        outcome?.map_err(|OutOfMemory(bytes)| out_of_host_memory(bytes))
    }

    unsafe fn scan(&mut self, work: Work<'_>, scan: &Scan) -> Result<()> {
        let _label = labels::primitive(scan);
        // SAFETY: `Engine`'s caller vouches for the input and the output on this device, whose
        // memory is the host's.
        compute_with_retry(work, scan.shape.iter().product(), ALWAYS, |pool| unsafe {
            anyq_cpu::scan(scan, pool)
        })
    }

    unsafe fn sort(&mut self, work: Work<'_>, sort: &Sort) -> Result<()> {
        let _label = labels::primitive(sort);
        // SAFETY: `Engine`'s caller vouches for the rows and their results on this device, whose
        // memory is the host's.
        compute_with_retry(work, 16 * sort.shape[0] * sort.shape[1], ALWAYS, |pool| unsafe {
            anyq_cpu::sort(sort, pool)
        })
    }

    unsafe fn select(&mut self, work: Work<'_>, select: &Select<'_>) -> Result<()> {
        let _label = labels::primitive(select);
        // SAFETY: the addresses are valid on this device, whose memory is the host's.
        compute_with_retry(work, 4 * select.shape[0] * select.shape[1], ALWAYS, |pool| unsafe {
            anyq_cpu::select(select, pool)
        })
    }

    unsafe fn histogram(&mut self, work: Work<'_>, histogram: &Histogram<'_>) -> Result<()> {
        let _label = labels::primitive(histogram);
        // SAFETY: the addresses are valid on this device, whose memory is the host's.
        compute_with_retry(work, 4 * histogram.len, ALWAYS, |pool| unsafe {
            anyq_cpu::histogram(histogram, pool)
        })
    }

    unsafe fn segments(&mut self, work: Work<'_>, segments: &Segments) -> Result<()> {
        let steps = segments.shape.iter().product::<usize>() + segments.count;
        // SAFETY: the addresses are valid on this device, whose memory is the host's.
        primitive(work, segments, steps, |pool| unsafe { anyq_cpu::segments(segments, pool) })
    }

    unsafe fn host_primitive(&mut self, work: Work<'_>, job: &HostPrimitive) -> Result<()> {
        let steps = match *job {
            HostPrimitive::Count { len, .. } => len / 16,
            HostPrimitive::Greatest { len, .. } => len / 4,
            HostPrimitive::GatherRows { shape: [rows, bytes], .. } => rows * bytes / 8,
            HostPrimitive::Interpolate(job) => 16 * job.count,
            HostPrimitive::Correlate(job) => job.count.saturating_mul(job.width),
        };
        // SAFETY: the addresses are valid on this device, whose memory is the host's.
        primitive(work, job, steps, |pool| unsafe { anyq_cpu::host_primitive(job, pool) })
    }

    unsafe fn sparse_product(&mut self, work: Work<'_>, job: &SparseProduct) -> Result<()> {
        let steps = job.entries.saturating_mul(4 * job.shape[2]);
        // SAFETY: the addresses are valid on this device, whose memory is the host's.
        primitive(work, job, steps, |pool| unsafe { anyq_cpu::sparse_product(job, pool) })
    }

    unsafe fn search(&mut self, work: Work<'_>, search: &Search) -> Result<()> {
        // SAFETY: `Engine`'s caller vouches for the vector, the values and the output on this
        // device, whose memory is the host's.
        primitive(work, search, 16 * search.count, |pool| unsafe { anyq_cpu::search(search, pool) })
    }

    unsafe fn compact(&mut self, work: Work<'_>, compact: &Compact) -> Result<()> {
        let _label = labels::primitive(compact);
        let may_stop = &|| !matches!(compact.packing, Packing::Write { .. });
        // SAFETY: the addresses are valid on this device, whose memory is the host's.
        compute(work, compact.len, may_stop, |pool| unsafe { anyq_cpu::compact(compact, pool) })
    }

    unsafe fn scatter(&mut self, work: Work<'_>, scatter: &Scatter) -> Result<()> {
        let _label = labels::primitive(scatter);
        // SAFETY: `Engine`'s caller vouches for the rows, positions and target on this device,
        // whose memory is the host's.
        compute(work, scatter.shape[0] * scatter.shape[1], &|| false, |pool| unsafe {
            anyq_cpu::scatter(scatter, pool)
        })
    }

    #[cfg(feature = "fft")]
    fn fourier_rank(&mut self, _: &Queue) -> Result<usize> {
        Ok(1)
    }

    #[cfg(feature = "fft")]
    unsafe fn fourier(
        &mut self,
        work: Work<'_>,
        fourier: &anyq_runtime::hal::Fourier,
        input: usize,
        output: usize,
    ) -> Result<()> {
        let anyq_runtime::hal::Fourier { batch, lengths: [_, _, len], double, inverse, real } =
            *fourier;
        let steps = len * len.ilog2() as usize;
        let stream = work.queue.stream();
        stream.check_available(fourier_bytes(
            len,
            double,
            batch.min(stream.threads()?.threads()),
        ))?;
        primitive(work, fourier, batch * steps, |pool| {
            // The choice must not depend on the number of threads, or the bits would.
            let split = batch < FEW_ROWS && anyq_dense::fft::can_split(len, real);
            let plan = anyq_dense::fft::FftPlan::new(anyq_dense::fft::RowTransform {
                len,
                double,
                inverse,
                real,
                split,
            });
            let for_each = |count, task: &(dyn Fn(usize) + Sync)| {
                anyq_cpu::Threads::for_each(pool, count, task)
            };
            // SAFETY: both matrices are in the host's memory, and each task has rows of its own.
            let task = |rows| unsafe { plan.run(input, output, rows, &for_each) };
            if split {
                return task(0..batch);
            }
            (pool as &dyn anyq_cpu::Threads).share(batch, steps as f32 / 2.0, &task);
        })
    }

    unsafe fn random(&mut self, work: Work<'_>, random: &Random) -> Result<()> {
        let _label = labels::primitive(random);
        // The twister updates its key.
        let may_stop = &|| !matches!(random.bits, Bits::Twister { .. });
        // SAFETY: `Engine`'s caller vouches for the output and any key on this device, whose memory
        // is the host's.
        compute(work, 4 * random.count, may_stop, |pool| unsafe { anyq_cpu::random(random, pool) })
    }

    unsafe fn matmul(&mut self, work: Work<'_>, matmul: &Matmul) -> Result<()> {
        let steps = (matmul.batch * matmul.m * matmul.n).saturating_mul(matmul.k);
        let _label = labels::primitive(matmul);
        // SAFETY: `Engine`'s caller vouches for the factors and the output on this device, whose
        // memory is the host's.
        compute_with_retry(work, steps, ALWAYS, |pool| unsafe { anyq_cpu::matmul(matmul, pool) })
    }
}

/// The SIMD level of `native_cpu`: `base`, `avx2`, `avx512` or `neon`. `ANYQ_SIMD` caps it.
///
/// # Errors
/// If that variable names no level.
pub fn simd_level() -> Result<&'static str> {
    anyq_cpu::simd_level()
        .map_err(|message| anyq_runtime::Error::new(anyq_runtime::ErrorKind::Value, message))
}
