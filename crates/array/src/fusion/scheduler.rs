//! The scheduler of one queue: its lock and its tape, which it runs when results are needed.

use super::counters::{Counters, Reason};
use super::eager;
use super::job::{Job, JobStats};
use super::notes::Notes;
use super::pending::PendingOperations;
use super::running::Running;
use super::step::{Access, Step};
use crate::engine::{self, Engine};
use crate::{Array, DType};
use anyq_cpu::{EagerExecutor, OutOfMemory, SMALL};
use anyq_plan::{Goal, Limits};
use anyq_runtime::hal::DeviceType;
use anyq_runtime::host::Guard;
use anyq_runtime::profile::probe;
use anyq_runtime::{Aspect, Deferred, Error, Lock, Queue, Result, bail, out_of_host_memory};
use smallvec::SmallVec;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// Work on fewer elements is over too soon to be worth running outside the lock.
pub(super) const BRIEF: usize = 1 << 15;
/// Before an array of so many bytes gets memory, the tape lets go of what nobody else holds.
const LARGE_BYTES: usize = 1 << 20;
/// The tape may be alone in keeping so many bytes alive, or one in so many parts of a GPU's memory.
const HELD_BYTES: usize = 32 << 20;
const HELD_PARTS: u64 = 128;
/// With 0, all work on a device's arrays stays on the device.
const SMALL_ON_HOST: &str = "ANYQ_SMALL_ON_HOST";

static ENABLED: AtomicBool = AtomicBool::new(true);

/// Turns fusion on or off for the whole process. When off, each operation is launched by its call.
pub fn set_enabled(enabled: bool) {
    ENABLED.store(enabled, Relaxed);
}

/// Whether operations are fused, as they are at first.
#[inline]
pub fn is_enabled() -> bool {
    ENABLED.load(Relaxed)
}

/// What arrays keep in their queue.
pub(crate) struct Scheduler {
    pub fp64: bool,
    pub on_host: bool,
    /// Why the device can have no arrays, if a setting is wrong.
    refusal: Option<Error>,
    /// Whether small work may run on copies in the host's memory. Never if `on_host`.
    pub(super) uses_copies: AtomicBool,
    /// Whether `SchedulerState::notes` is set.
    pub(super) explaining: AtomicBool,
    /// Set only while all work that has left the tape is done. It may be clear then too.
    pub(super) is_idle: AtomicBool,
    pub(super) state: Lock<SchedulerState>,
}

pub(super) struct SchedulerState {
    pub pending: PendingOperations,
    pub running: Running,
    pub engine: Box<dyn Engine>,
    /// `None` until the first small operation.
    executor: Option<EagerExecutor>,
    pub counters: Counters,
    pub notes: Option<Notes>,
}

pub(super) type Locked<'a> = Guard<'a, SchedulerState>;

impl Scheduler {
    #[inline(always)]
    pub fn of(queue: &Queue) -> &Self {
        queue.deferred(|| Self::new(queue))
    }

    #[cold]
    fn new(queue: &Queue) -> Self {
        let device = queue.device();
        let on_host = device.hal().threads().is_some();
        let limits = match on_host {
            true => Limits {
                work: 2048,
                argument_bytes: usize::MAX,
                launches_are_dear: false,
                points_to_cut: 1 << 18,
            },
            false => Limits {
                // The time to compile a kernel grows faster than the gain beyond about this.
                work: 640,
                // The least that OpenCL allows, and the most that every CUDA device does.
                argument_bytes: device.info().max_parameter_size.unwrap_or(1024).min(4096),
                launches_are_dear: true,
                points_to_cut: 1 << 24,
            },
        };
        let (running, executor, counters, notes) = Default::default();
        let is_gpu = device.info().device_type() == DeviceType::Gpu;
        let share = if is_gpu { device.info().global_mem_size / HELD_PARTS } else { 0 };
        let held_bytes = HELD_BYTES.max(share as usize);
        let (pending, engine) =
            (PendingOperations::new(limits, held_bytes), engine::for_queue(queue));
        let state =
            Lock::new(SchedulerState { pending, running, engine, executor, counters, notes });
        let refusal = crate::engine::simd_level().err().filter(|_| on_host);
        let (explaining, is_idle) = Default::default();
        let is_off = std::env::var(SMALL_ON_HOST).is_ok_and(|value| value.trim() == "0");
        let (fp64, uses_copies) = (device.has(Aspect::Fp64), (!on_host && !is_off).into());
        Self { fp64, on_host, refusal, uses_copies, explaining, is_idle, state }
    }

    #[inline]
    pub fn check_dtype(&self, dtype: DType) -> Result<()> {
        if let Some(refusal) = &self.refusal {
            return Err(refusal.clone());
        } else if !self.fp64 && dtype.needs_fp64() {
            bail!(
                Value,
                "the device has no double precision (aspect fp64) for {dtype}; use {}",
                dtype.on_device(false)
            );
        }
        Ok(())
    }

    /// Whether work on `count` elements is done at once, by the calling thread. While somebody is
    /// watching it goes through the planner instead, which describes it and gives the same bits.
    #[inline]
    pub fn is_eager(&self, count: usize) -> bool {
        self.on_host && count <= SMALL && !probe::is_on() && !self.explaining.load(Relaxed)
    }

    /// The lock, once nothing that must come before these accesses is still to run.
    #[inline(always)]
    pub(super) fn settle(
        &self,
        queue: &Queue,
        accesses: &[Access<'_>],
        reason: Reason,
    ) -> Result<Locked<'_>> {
        let state = self.state.lock();
        match accesses.iter().all(|&access| state.is_ready(access)) {
            true => Ok(state),
            false => self.catch_up(state, queue, accesses, reason),
        }
    }

    #[inline(never)]
    pub(super) fn catch_up<'a>(
        &'a self,
        mut state: Locked<'a>,
        queue: &Queue,
        accesses: &[Access<'_>],
        reason: Reason,
    ) -> Result<Locked<'a>> {
        // Other threads may record more while the lock is open, so the second round keeps it.
        for may_unlock in [true, false] {
            let awaited = accesses.iter().filter_map(|&(storage, writes)| {
                let (buffer, written) = storage.on_tape()?;
                (writes || written).then_some((buffer, writes))
            });
            let awaited: SmallVec<[_; 4]> = awaited.collect();
            if !awaited.is_empty() {
                state = self.run(state, queue, Goal::Buffers(&awaited), reason, may_unlock)?;
            }
        }
        let SchedulerState { running, engine, counters, .. } = &mut *state;
        running.finish(queue, &mut **engine, counters, |job| {
            job.conflicts(accesses.iter().copied())
        })?;
        if state.pending.is_stale() {
            state = self.run(state, queue, Goal::All, Reason::Cap, false)?;
        }
        Ok(state)
    }

    /// Plans and runs what `goal` needs. If it `may_unlock`, other threads can use the queue while
    /// the host computes.
    pub(super) fn run<'a>(
        &'a self,
        mut state: Locked<'a>,
        queue: &Queue,
        goal: Goal<'_>,
        reason: Reason,
        may_unlock: bool,
    ) -> Result<Locked<'a>> {
        self.is_idle.store(false, Relaxed);
        let SchedulerState { pending, running, engine, counters, notes, .. } = &mut *state;
        let plans = pending.plans();
        let tasks = pending.take(goal, |accesses| {
            running.finish(queue, &mut **engine, counters, |job| job.conflicts(accesses()))
        })?;
        if !self.on_host && pending.plans() > plans {
            engine.expect(queue, &tasks.iter().map(|ready| &ready.task).collect::<Vec<_>>());
        }
        let mut job = Job { tasks, reason: Some(reason), on_host: self.on_host };
        let mut tally = JobStats { reports: notes.is_some().then(Vec::new), ..JobStats::default() };
        let outcome = if may_unlock && self.on_host && job.points() >= BRIEF {
            let claim = running.claim(job);
            let outcome = {
                let mut job = claim.lock();
                drop(state);
                job.run(queue, &mut *engine::for_queue(queue), &mut tally)
            };
            state = self.state.lock();
            state.running.release(&claim);
            outcome
        } else {
            let outcome = job.run(queue, &mut **engine, &mut tally);
            if !job.tasks.is_empty() {
                running.claim(job);
            }
            outcome
        };
        state.counters.add(&tally.counters);
        state.notes.iter_mut().zip(tally.reports).for_each(|(notes, reports)| notes.add(reports));
        outcome.map(|()| state)
    }

    /// Keeps the memory that only the tape holds within its bound.
    pub(super) fn release_memory<'a>(
        &'a self,
        mut state: Locked<'a>,
        queue: &Queue,
    ) -> Result<Locked<'a>> {
        // With nothing to compute, a flush only drops the operations whose results are gone.
        for goal in [Goal::Buffers(&[]), Goal::All] {
            if state.pending.holds_too_much() {
                state = self.run(state, queue, goal, Reason::Cap, true)?;
            }
        }
        Ok(state)
    }

    /// To be called before so many bytes are allocated outside the tape.
    #[inline]
    pub fn before_allocating(&self, queue: &Queue, bytes: usize) -> Result<()> {
        if bytes < LARGE_BYTES {
            return Ok(());
        }
        self.release_memory(self.state.lock(), queue).map(drop)
    }
}

impl Deferred for Scheduler {
    fn flush(&self, queue: &Queue) -> Result<()> {
        let mut state = self.state.lock();
        if !state.pending.is_empty() {
            state = self.run(state, queue, Goal::All, Reason::Flush, true)?;
        }
        let SchedulerState { running, engine, counters, .. } = &mut *state;
        running.finish(queue, &mut **engine, counters, |_| true)
    }
}

impl SchedulerState {
    /// Whether nothing that must come before `access` is still to run.
    #[inline(always)]
    pub(super) fn is_ready(&self, access @ (storage, writes): Access<'_>) -> bool {
        storage.on_tape().is_none_or(|(_, written)| !writes && !written)
            && !self.running.conflicts(access)
    }

    #[inline(always)]
    pub(super) fn count_small(&mut self) {
        self.counters.closes
            [if is_enabled() { Reason::Small } else { Reason::Disabled } as usize] += 1;
    }

    #[inline(always)]
    pub(super) fn executor(&mut self) -> Result<&mut EagerExecutor> {
        self.counters.operations += 1;
        self.count_small();
        match &mut self.executor {
            Some(executor) => Ok(executor),
            none => Ok(none.insert(
                EagerExecutor::new().map_err(|OutOfMemory(bytes)| out_of_host_memory(bytes))?,
            )),
        }
    }

    /// Runs a small step for which every access is ready.
    #[inline]
    pub(super) fn run_now(&mut self, step: &Step<'_>, overlaps: bool) -> Result<()> {
        let (queue, mut outcome) = (&step.output.queue, Ok(()));
        step.all(|(storage, _)| {
            storage.prepare(queue, true).map_err(|it| outcome = Err(it)).is_ok()
        });
        outcome?;
        queue.stream().wait_if_busy()?;
        // SAFETY: the operands have memory on the host, and no other work is using them.
        unsafe { eager::run(self.executor()?, step, overlaps) }
    }
}

impl Array {
    #[inline]
    pub(crate) fn scheduler(&self) -> &Scheduler {
        Scheduler::of(&self.queue)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_device_without_fp64_computes_in_single_precision() -> Result<()> {
        let queue = crate::doc_queue();
        queue.deferred(|| Scheduler { fp64: false, ..Scheduler::new(&queue) });
        let x = Array::arange(0, 4, 1, DType::I64, &queue)?;
        let ramp = Array::linspace(0, 1, 4, true, DType::F32, &queue)?;
        for result in [x.divide(2)?, x.sqrt()?, x.add(&ramp)?, x.mean(..)?, x.std(.., 0.0)?] {
            assert_eq!(result.dtype(), DType::F32);
        }
        for refused in [
            x.astype(DType::F64),
            x.reinterpret(DType::F64),
            Array::zeros(&[1], DType::C128, &queue),
        ] {
            assert!(refused.unwrap_err().message().contains("fp64"));
        }
        Ok(())
    }
}
