//! Ctrl-C during work on the host's threads.
//!
//! Work stops between two tasks, and only if doing it again from the start gives the same result.
//! Other work is finished first, so an interrupt never leaves an array half updated.

use anyq_cpu::Threads;
use anyq_ir::{ArrayProgram, Expr, Launch, Pipeline, Slot, Stage, reach};
use anyq_runtime::hal::ThreadPool;
use anyq_runtime::host::check_interrupt;
use anyq_runtime::{Error, Result, Usm};
use std::cell::OnceCell;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Instant;

/// The milliseconds between two checks. Each may wait 5 for Python's lock.
const INTERVAL: u64 = 40;

/// A device's threads, for one piece of work.
pub(super) struct InterruptiblePool<'a> {
    pub threads: &'a ThreadPool,
    watch: Option<InterruptCheck<'a>>,
}

struct InterruptCheck<'a> {
    start: Instant,
    /// When to check next, in milliseconds from `start`.
    due: AtomicU64,
    /// Asked only of work that lasts until its first check.
    may_stop: &'a (dyn Fn() -> bool + Sync),
}

/// What unwinds from [`InterruptiblePool::for_each`] to [`InterruptiblePool::watched`]. The code between them must not go
/// on, because it would read what the skipped tasks were to write.
struct Stop(Error);

impl<'a> InterruptiblePool<'a> {
    /// Threads that finish what they are given.
    pub fn new(threads: &'a ThreadPool) -> Self {
        Self { threads, watch: None }
    }

    /// Calls `job` with threads that an interrupt stops, if `may_stop` allows it.
    pub fn watched<R>(
        threads: &'a ThreadPool,
        may_stop: &'a (dyn Fn() -> bool + Sync),
        job: impl FnOnce(&Self) -> R,
    ) -> Result<R> {
        let watch = InterruptCheck { start: Instant::now(), due: INTERVAL.into(), may_stop };
        let pool = Self { threads, watch: cfg!(panic = "unwind").then_some(watch) };
        catch_unwind(AssertUnwindSafe(|| job(&pool))).map_err(|payload| {
            payload.downcast::<Stop>().map_or_else(|panic| resume_unwind(panic), |stop| stop.0)
        })
    }
}

impl InterruptCheck<'_> {
    fn check(&self) -> Result<()> {
        let now = self.start.elapsed().as_millis() as u64;
        if now < self.due.load(Relaxed) {
            return Ok(());
        }
        // A check consumes the interrupt, so work that must finish leaves it to the host language.
        let may_stop = (self.may_stop)();
        self.due.store(if may_stop { now + INTERVAL } else { u64::MAX }, Relaxed);
        if may_stop { check_interrupt() } else { Ok(()) }
    }
}

impl Threads for InterruptiblePool<'_> {
    fn count(&self) -> usize {
        self.threads.threads()
    }

    fn is_busy(&self) -> bool {
        self.threads.is_busy()
    }

    fn for_each(&self, count: usize, task: &(dyn Fn(usize) + Sync)) {
        let Some(watch) = &self.watch else { return self.threads.for_each(count, task) };
        let interrupt = OnceCell::new();
        let stop = || watch.check().map_err(|error| interrupt.get_or_init(|| error)).is_err();
        self.threads.for_each_until(count, task, &stop);
        if let Some(error) = interrupt.into_inner() {
            // Unlike a panic, this prints nothing.
            resume_unwind(Box::new(Stop(error)));
        }
    }
}

/// Whether a launch may stop half-way.
pub(super) fn may_stop_launch(program: &ArrayProgram, launch: &Launch, memory: &[&Usm]) -> bool {
    if program.reduction.is_none() {
        // A lone operation may be an assignment that no job holds, and so is not done again.
        // Other code can see lent memory before it is.
        let operations =
            program.instructions.iter().filter(|it| matches!(it.expr, Expr::Apply(..)));
        if operations.count() < 2 || memory.iter().any(|memory| memory.is_lent()) {
            return false;
        }
    }
    !updates([(program, launch, &[][..])])
}

/// Whether a pipeline may stop half-way.
pub(super) fn may_stop_pipeline(pipeline: &Pipeline, memory: &[&Usm]) -> bool {
    let stages = pipeline.stages.iter();
    let stages =
        stages.map(|Stage { program, launch, temporaries }| (program, launch, &temporaries[..]));
    !memory.iter().any(|memory| memory.is_lent()) && !updates(stages)
}

/// Whether a stage may write what it or an earlier one reads, other than its temporaries.
fn updates<'a>(
    stages: impl IntoIterator<Item = (&'a ArrayProgram, &'a Launch, &'a [(Slot, usize)])>,
) -> bool {
    let mut read = Vec::new();
    stages.into_iter().any(|(program, launch, temporaries)| {
        let bytes = |slot: Slot, size| -> Option<Range<usize>> {
            let binding = &launch.bindings[usize::from(slot)];
            let at = |offset| binding.address.wrapping_add_signed(offset);
            let bytes = reach(&launch.shape, &binding.strides, size)
                .map_or(0..usize::MAX, |bytes| at(bytes.start)..at(bytes.end));
            temporaries.iter().all(|temporary| temporary.0 != slot).then_some(bytes)
        };
        read.extend(program.instructions.iter().filter_map(|step| match step.expr {
            Expr::Load(slot) | Expr::Gather(slot, _) => bytes(slot, step.dtype.size()),
            _ => None,
        }));
        (program.stores.iter())
            .filter_map(|store| bytes(store.slot, program.dtype(store.value).size()))
            .any(|written| read.iter().any(|it| it.start < written.end && written.start < it.end))
    })
}
