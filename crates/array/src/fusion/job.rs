//! Runs planned tasks on an engine. Results get their memory as late as they can, and each storage
//! is let go after the last task that uses it.

use super::counters::{Counters, Reason};
use super::notes::Report;
use super::step::Access;
use crate::engine::{Engine, Work, labels};
use crate::storage::Storage;
use anyq_cpu::SMALL;
use anyq_ir::{ArrayProgram, Expr, Launch, Pipeline, Slot, Stage};
use anyq_plan::{BufferId, Cause, SharedRows, Task};
use anyq_runtime::host::{check_interrupt, uninterruptible};
use anyq_runtime::{ErrorKind, Queue, Result, Usm};
use smallvec::SmallVec;
use std::borrow::Cow;
use std::collections::VecDeque;
use std::sync::Arc;

/// The temporaries of a pipeline exist all at once, except on the host. They may take one part in
/// so many of the device's memory.
const MEMORY_PARTS: u64 = 8;

/// The host notices an interrupt after about so many instructions on elements. The engine cannot
/// stop an update half-way, so a longer task is run in slabs.
const SLAB_STEPS: usize = 1 << 27;

/// So many tasks are worth submitting to a device as one.
const MANY_TASKS: usize = 8;

/// A task, with the storage of each of its slots.
pub(super) struct Ready {
    pub task: Task,
    pub storages: SmallVec<[Option<Arc<Storage>>; 8]>,
}

impl Ready {
    fn outputs(&self) -> impl Iterator<Item = (Slot, &Arc<Storage>)> {
        let slots = self.task.kernel.outputs.iter().map(|&(slot, _)| slot);
        slots.filter_map(|slot| Some((slot, self.storages[usize::from(slot)].as_ref()?)))
    }

    pub fn accesses(&self) -> impl Iterator<Item = Access<'_>> {
        let read = self.storages.iter().flatten().map(|storage| (storage, false));
        read.chain(self.outputs().map(|(_, storage)| (storage, true)))
    }
}

/// Tasks, in the order in which they run.
#[derive(Default)]
pub(super) struct Job {
    pub tasks: VecDeque<Ready>,
    /// Why they were taken off the tape.
    pub reason: Option<Reason>,
    pub on_host: bool,
}

/// What a job has done.
#[derive(Default)]
pub(super) struct JobStats {
    pub counters: Counters,
    /// `None` unless somebody wants them.
    pub reports: Option<Vec<Report<u32>>>,
}

fn is_interrupt(outcome: &Result<()>) -> bool {
    outcome.as_ref().is_err_and(|error| error.kind() == ErrorKind::Interrupted)
}

impl Job {
    /// The points of all its tasks.
    pub fn points(&self) -> usize {
        self.tasks.iter().fold(0, |sum, ready| sum.saturating_add(ready.task.launch.size()))
    }

    /// Whether only the first `count` tasks hold `storage`.
    fn is_private(&self, storage: &Arc<Storage>, count: usize) -> bool {
        let own = self.tasks.range(..count).flat_map(|ready| ready.storages.iter().flatten());
        Arc::strong_count(storage) == own.filter(|it| Arc::ptr_eq(it, storage)).count()
    }

    /// Drops the last tasks, if nobody can read their results any more.
    pub fn drop_unwanted(&mut self) {
        while self.tasks.back().is_some_and(|last| {
            last.outputs().all(|(_, storage)| self.is_private(storage, self.tasks.len()))
        }) {
            self.tasks.pop_back();
        }
    }

    /// Runs every task. One that fails leaves its error in its outputs, and the first such error is
    /// returned. After an interrupt, the tasks that are not done stay.
    pub fn run(
        &mut self,
        queue: &Queue,
        engine: &mut dyn Engine,
        tally: &mut JobStats,
    ) -> Result<()> {
        if self.on_host || self.tasks.len() < MANY_TASKS {
            return self.run_each(queue, engine, tally, !self.on_host);
        }
        // A transfer would cut a run of launches in two.
        queue.stream().holding_launches(|holds| self.run_each(queue, engine, tally, !holds))?
    }

    /// With `transfers`, plain fills and copies are left to the driver.
    fn run_each(
        &mut self,
        queue: &Queue,
        engine: &mut dyn Engine,
        tally: &mut JobStats,
        transfers: bool,
    ) -> Result<()> {
        let (mut first, mut steps) = (Ok(()), 0usize);
        while let Some(ready) = self.tasks.front_mut() {
            if self.on_host {
                if steps >= SLAB_STEPS {
                    check_interrupt()?;
                    steps = 0;
                }
                if let Some(task) = ready.task.split_off(SLAB_STEPS) {
                    let storages = ready.storages.clone();
                    self.tasks.push_front(Ready { task, storages });
                }
                steps = steps.saturating_add(self.tasks[0].task.steps());
            }
            let (count, outcome) = match self.run_pipeline(queue, engine, tally) {
                Some(done) => done,
                None => (1, self.run_first(queue, engine, tally, transfers, &mut first)),
            };
            if is_interrupt(&outcome) {
                return outcome;
            }
            for ready in self.tasks.drain(..count) {
                if let Err(error) = &outcome {
                    ready.outputs().for_each(|(_, storage)| storage.fail(error));
                }
            }
            first = first.and(outcome);
        }
        first
    }

    /// Why the task at `at` is launched apart from what follows it.
    fn reason(&self, at: usize) -> Reason {
        let (task, trigger) = (&self.tasks[at].task, self.reason.unwrap_or(Reason::Flush));
        match task.kernel.cause {
            _ if trigger == Reason::Disabled => trigger,
            _ if self.on_host && task.launch.size() <= SMALL => Reason::Small,
            _ if at + 1 == self.tasks.len() => trigger,
            Cause::Held | Cause::Shape | Cause::Reused => Reason::Shape,
            Cause::Reduction => Reason::Reduction,
            Cause::Overlap => Reason::Overlap,
            Cause::Capacity => Reason::Cap,
        }
    }

    /// Counts the first `count` tasks as one launch, which stores all but `temporaries`.
    fn count(&self, count: usize, temporaries: &[(BufferId, usize)], tally: &mut JobStats) {
        let (reason, tasks) =
            (self.reason(count - 1), self.tasks.range(..count).map(|it| &it.task));
        let stores = tasks.clone().flat_map(|task| {
            let is_kept = |slot: Slot| {
                temporaries.iter().all(|it| Some(it.0) != task.buffers[usize::from(slot)])
            };
            let outputs = task.kernel.outputs.iter().filter(move |it| is_kept(it.0));
            outputs.map(|&(slot, cause)| (task.bytes(slot), cause))
        });
        if self.tasks[0].task.is_rest {
            return;
        }
        tally.counters.closes[reason as usize] += 1;
        if !self.on_host || self.tasks[0].task.launch.size() > SMALL {
            tally.counters.launches += 1;
            tally.counters.stored_bytes += stores.clone().map(|it| it.0 as u64).sum::<u64>();
        }
        if let Some(reports) = &mut tally.reports {
            reports.push(Report::of(tasks, stores.collect(), reason));
        }
    }

    /// Runs the first task. A result for which there is no memory is left out, so that the others
    /// are not lost, and its error goes to `refused`.
    fn run_first(
        &mut self,
        queue: &Queue,
        engine: &mut dyn Engine,
        tally: &mut JobStats,
        transfers: bool,
        refused: &mut Result<()>,
    ) -> Result<()> {
        let (ready, on_host, reason) = (&self.tasks[0], self.on_host, self.reason(0));
        let kernel = ready.task.kernel.clone();
        let mut program = Cow::Borrowed(&kernel.program);
        let mut left_out = SmallVec::<[Slot; 8]>::new();
        for (slot, storage) in ready.outputs() {
            let Err(error) = storage.check().and_then(|()| storage.allocate(queue, on_host)) else {
                continue;
            };
            if error.kind() == ErrorKind::Interrupted {
                return Err(error);
            }
            storage.fail(&error);
            let loads = kernel.program.instructions.iter().any(|it| it.expr == Expr::Load(slot));
            if loads || left_out.len() + 1 == kernel.outputs.len() {
                return Err(error);
            }
            let program = program.to_mut();
            program.stores.retain(|store| store.slot != slot);
            program.reduction.take_if(|reduction| reduction.slot == slot);
            left_out.push(slot);
            *refused = std::mem::replace(refused, Ok(())).and(Err(error));
        }
        let used =
            ready.storages.iter().enumerate().filter(|it| !left_out.contains(&(it.0 as Slot)));
        used.filter_map(|it| it.1.as_ref()).try_for_each(|it| it.prepare(queue, on_host))?;
        self.count(1, &[], tally);

        let Ready { task, storages } = &mut self.tasks[0];
        let memory: SmallVec<[&Usm; 8]> =
            storages.iter().flatten().filter_map(|it| it.usm()).collect();
        let bases = || storages.iter().map(|it| it.as_ref().map_or(0, |storage| storage.address()));
        let _label = labels::kernel([&*program], &task.launch.shape, reason.name());
        for (binding, base) in task.launch.bindings.iter_mut().zip(bases()) {
            binding.address = binding.address.wrapping_add(base);
        }
        if program.reduction.is_none() {
            task.launch.reduced = 0;
        }
        let is_whole = task.rolls.is_empty() && (on_host || program.reduction.is_none());
        let mut run = || {
            task.for_each_piece(&mut |launch| {
                let is_plain = transfers && left_out.is_empty();
                match is_plain.then(|| as_transfer(&program, launch, queue, &memory)).flatten() {
                    Some(outcome) => outcome,
                    // SAFETY: each binding is a view of allocated storage, which `memory` has.
                    None => unsafe {
                        engine.run(Work { queue, memory: &memory }, &program, launch)
                    },
                }
            })
        };
        // An update in several passes could not be started again if it stopped between two.
        let loads = |slot| program.instructions.iter().any(|it| it.expr == Expr::Load(slot));
        let may_stop = is_whole || !program.stores.iter().any(|store| loads(store.slot));
        let outcome = if may_stop { run() } else { uninterruptible(run) };
        if is_interrupt(&outcome) {
            for (binding, base) in task.launch.bindings.iter_mut().zip(bases()) {
                binding.address = binding.address.wrapping_sub(base);
            }
        }
        outcome
    }

    /// Runs the first tasks as a pipeline, if they make one. Gives their number and the outcome.
    fn run_pipeline(
        &self,
        queue: &Queue,
        engine: &mut dyn Engine,
        tally: &mut JobStats,
    ) -> Option<(usize, Result<()>)> {
        let rows =
            SharedRows::find(self.tasks.iter().map(|it| &it.task), || engine.longest_row(queue))?;
        let tasks = self.tasks.range(..rows.tasks);
        let storage = |buffer: BufferId| {
            let mut slots = tasks.clone().flat_map(|it| it.task.buffers.iter().zip(&it.storages));
            slots.find(|it| *it.0 == Some(buffer)).and_then(|it| it.1.as_ref())
        };
        let is_temporary =
            |it: &Arc<Storage>| !it.is_allocated() && self.is_private(it, rows.tasks);
        let mut temporaries: Vec<_> =
            rows.divided().filter(|it| storage(it.0).is_some_and(is_temporary)).collect();
        if !self.on_host {
            let bytes =
                temporaries.drain(..).filter_map(|it| storage(it.0)).map(|it| it.bytes as u64);
            if bytes.sum::<u64>() > queue.device().info().global_mem_size / MEMORY_PARTS {
                return None;
            }
        }

        let pitches = temporaries.iter().map(|it| it.1).collect();
        let mut pipeline = Pipeline { rows: rows.count, stages: Vec::new(), temporaries: pitches };
        let mut memory = Vec::new();
        for Ready { task, storages } in tasks.clone() {
            let (program, launch) = (task.kernel.program.clone(), task.launch.clone());
            let mut stage = Stage { program, launch, temporaries: SmallVec::new() };
            for (slot, storage) in storages.iter().enumerate() {
                let Some(storage) = storage else { continue };
                storage.check().ok()?;
                if let Some(at) = temporaries.iter().position(|it| Some(it.0) == task.buffers[slot])
                {
                    stage.temporaries.push((slot as Slot, at));
                    continue;
                }
                match storage.prepare(queue, self.on_host) {
                    outcome if is_interrupt(&outcome) => return Some((0, outcome)),
                    // One at a time, the tasks may fit, or else each fails by itself.
                    outcome => outcome.ok()?,
                }
                stage.launch.bindings[slot].address += storage.address();
                memory.extend(storage.usm());
            }
            stage.launch.collapse();
            pipeline.stages.push(stage);
        }
        self.count(rows.tasks, &temporaries, tally);
        let programs = pipeline.stages.iter().map(|stage| &stage.program);
        let (shape, reason) = (&self.tasks[0].task.launch.shape, self.reason(rows.tasks - 1));
        let _label = labels::kernel(programs, shape, reason.name());
        // SAFETY: each binding is a view of a temporary, or of allocated storage in `memory`.
        Some((rows.tasks, unsafe { engine.pipeline(Work { queue, memory: &memory }, &pipeline) }))
    }
}

/// Leaves a plain fill or copy to the driver, which needs no compiler for it. `memory` has the
/// storage of each slot.
fn as_transfer(
    program: &ArrayProgram,
    launch: &Launch,
    queue: &Queue,
    memory: &[&Usm],
) -> Option<Result<()>> {
    let ([only], [store], None, &[len]) =
        (&program.instructions[..], &program.stores[..], program.reduction, &launch.shape[..])
    else {
        return None;
    };
    let size = only.dtype.size();
    let dense = |slot: Slot| {
        let (binding, memory) = (&launch.bindings[usize::from(slot)], memory[usize::from(slot)]);
        let fits = (len == 1 || binding.strides[0] == size as isize)
            && binding.address.is_multiple_of(size);
        fits.then(|| memory.slice(binding.address - memory.as_ptr().addr(), len * size).ok())?
    };
    match only.expr {
        Expr::Scalar(_) => {
            Some(queue.stream().fill(&dense(store.slot)?, launch.scalars[0].as_bytes()))
        }
        Expr::Load(slot) => Some(queue.stream().copy(&dense(store.slot)?, &dense(slot)?)),
        _ => None,
    }
}
