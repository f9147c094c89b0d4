//! Decides whether an operation runs now or goes on the tape.

use super::counters::Reason;
use super::notes::locate;
use super::placement::{OperationName, Workload};
use super::scheduler::{BRIEF, Locked, Scheduler, is_enabled};
use super::step::{Access, Action, Step, StepSource};
use crate::engine::{self, CpuEngine, Engine, Work};
use crate::host_copy::Current;
use crate::{Array, Order};
use anyq_cpu::{EagerExecutor, SMALL};
use anyq_plan::Goal;
use anyq_runtime::{Queue, Result, Usm};
use smallvec::SmallVec;
use std::sync::atomic::Ordering::Relaxed;

/// What sets a primitive apart from most.
#[derive(Clone, Copy, Default)]
pub(crate) struct PrimitiveOptions {
    /// It may write its inputs.
    pub updates: bool,
    /// Only the queue's own engine can run it.
    pub on_device: bool,
}

impl PrimitiveOptions {
    pub const UPDATES: Self = Self { updates: true, on_device: false };
    pub const ON_DEVICE: Self = Self { updates: false, on_device: true };
}

impl Scheduler {
    /// Runs a step of `size` points, if it is small and waits for nothing.
    #[inline(always)]
    fn try_now(&self, step: &Step<'_>, size: usize, overlaps: bool) -> Option<Result<()>> {
        (size > 0 && self.is_eager(size)).then_some(())?;
        let mut state = self.state.lock();
        step.all(|access| state.is_ready(access)).then(|| state.run_now(step, overlaps))
    }

    /// Takes a step that [`try_now`](Self::try_now) did not. It may be only for a `look`.
    #[inline(never)]
    fn defer(&self, step: &Step<'_>, size: usize, look: bool) -> Result<()> {
        let (queue, accesses) = (&step.output.queue, step.accesses());
        accesses.iter().try_for_each(|(storage, _)| storage.check())?;
        if size == 0 {
            return Ok(());
        }
        let site = self.explaining.load(Relaxed).then(locate).flatten();
        let mut state = self.state.lock();
        if !self.on_host {
            let demand = if look { Workload::Look } else { Workload::of(step, size) };
            let on_host;
            (state, on_host) = self.place_on_host(state, queue, &accesses, demand)?;
            if on_host {
                return state.run_on_copies(step, site);
            }
            state = self.place_on_device(state, queue, &accesses, demand)?;
        }
        let exposed = accesses.iter().any(|(storage, _)| storage.is_exposed());
        // A new small result, such as the division that ends a mean, may wait with its operand.
        let is_awaited = |&(storage, _): &Access<'_>| storage.on_tape().is_some_and(|it| it.1);
        let waits = || !step.output.storage.is_allocated() && accesses.iter().any(is_awaited);
        let reason = match () {
            () if !is_enabled() => Some(Reason::Disabled),
            () if exposed => Some(Reason::Exposed),
            () => (self.on_host && size <= SMALL && !waits()).then_some(Reason::Small),
        };
        if let Some(reason @ Reason::Small) = reason {
            state = self.catch_up(state, queue, &accesses, reason)?;
            if self.is_eager(size) {
                return state.run_now(step, false);
            }
        } else if state.pending.is_full() {
            state = self.run(state, queue, Goal::ShortenTape, Reason::Cap, true)?;
        } else if state.pending.has_grown() {
            state = self.release_memory(state, queue)?;
        }
        let site = state.notes.as_mut().zip(site).map_or(0, |(notes, site)| notes.number(site));
        state.counters.operations += 1;
        state.pending.record(step, site);
        let Some(reason) = reason else { return Ok(()) };
        drop(self.catch_up(state, queue, &accesses, reason)?);
        finish_if_visible(queue, &accesses)
    }
}

/// Waits if the host could otherwise see work on these storages half done.
fn finish_if_visible(queue: &Queue, accesses: &[Access<'_>]) -> Result<()> {
    let visible = |(storage, _): &Access<'_>| {
        storage.is_exposed() && storage.usm().is_some_and(Usm::is_host_accessible)
    };
    if accesses.iter().any(visible) { queue.stream().wait() } else { Ok(()) }
}

impl Array {
    /// Computes this array's elements, now or later. The caller has checked queues and shapes, and
    /// that the array overlaps no source except by being the same view.
    pub(crate) fn compute(&self, action: Action<'_>, sources: &[StepSource<'_>]) -> Result<()> {
        let (step, scheduler) = (Step { action, sources, output: self }, self.scheduler());
        let size = anyq_ir::size_of_shape(step.shape());
        scheduler.try_now(&step, size, false).unwrap_or_else(|| scheduler.defer(&step, size, false))
    }

    /// A C-ordered copy, whose making does not affect where later work runs.
    pub(crate) fn copy_to_look_at(&self) -> Result<Array> {
        let (output, scheduler) = (self.pending_like(self.dtype, Order::C)?, self.scheduler());
        let step =
            Step { action: Action::Copy, sources: &[StepSource::Array(self)], output: &output };
        let size = self.size();
        scheduler
            .try_now(&step, size, false)
            .unwrap_or_else(|| scheduler.defer(&step, size, true))?;
        Ok(output)
    }

    /// As [`compute`](Self::compute), for a copy or a row of the table whose sources may overlap
    /// this array in any way.
    pub(crate) fn compute_overlapping(
        &self,
        action: Action<'_>,
        sources: &[StepSource<'_>],
    ) -> Result<()> {
        let step = Step { action, sources, output: self };
        self.scheduler().try_now(&step, self.size(), true).unwrap_or_else(|| {
            let temporary = self.pending_like(self.dtype, Order::Keep)?;
            temporary.compute(action, sources)?;
            self.compute(Action::Copy, &[StepSource::Array(&temporary)])
        })
    }

    /// Calls `work` with the executor, once the host may make these accesses, which are to storage
    /// of this array's queue. The queue's device is the host.
    #[inline]
    pub(crate) fn eagerly<R>(
        &self,
        accesses: &[Access<'_>],
        work: impl FnOnce(&mut EagerExecutor) -> R,
    ) -> Result<R> {
        Ok(work(self.lock_memory(accesses)?.executor()?))
    }

    /// As [`eagerly`](Self::eagerly) on any device. `None` if `what` is left to the device.
    #[inline(always)]
    pub(crate) fn try_eagerly<R>(
        &self,
        accesses: &[Access<'_>],
        what: OperationName<'_>,
        work: impl FnOnce(&mut EagerExecutor) -> R,
    ) -> Result<Option<R>> {
        let (mut state, _timed);
        if self.scheduler().on_host {
            state = self.lock_memory(accesses)?;
        } else if let Some(locked) = self.lock_copies(accesses, what)? {
            (state, _timed) = locked;
        } else {
            return Ok(None);
        }
        Ok(Some(work(state.executor()?)))
    }

    #[inline(always)]
    fn lock_memory(&self, accesses: &[Access<'_>]) -> Result<Locked<'_>> {
        let state = self.scheduler().settle(&self.queue, accesses, Reason::Small)?;
        accesses.iter().try_for_each(|(storage, _)| storage.prepare(&self.queue, true))?;
        self.queue.stream().wait_if_busy()?;
        Ok(state)
    }

    /// Calls `inspect` under the lock, once this array has memory and all work is launched that must
    /// come before reading it, or if it `writes`, before writing it.
    #[inline]
    pub(crate) fn settled<R>(
        &self,
        reason: Reason,
        writes: bool,
        inspect: impl FnOnce() -> Result<R>,
    ) -> Result<R> {
        let scheduler = self.scheduler();
        let state = scheduler.settle(&self.queue, &[(&self.storage, writes)], reason)?;
        scheduler.is_idle.store(state.running.is_empty(), Relaxed);
        self.storage.prepare(&self.queue, scheduler.on_host)?;
        inspect()
    }

    /// Whether the host could read this array, or if it `writes`, write it, with nothing to wait for.
    /// This takes no lock, so the answer holds only while no other thread calls on the queue.
    #[inline(always)]
    pub(crate) fn is_at_hand(&self, writes: bool) -> bool {
        let scheduler = self.scheduler();
        if !scheduler.on_host {
            let copy = &self.storage.copy;
            return if writes { copy.current() == Current::Host } else { copy.is_current() };
        }
        scheduler.is_eager(1)
            && scheduler.is_idle.load(Relaxed)
            && self.storage.on_tape().is_none_or(|(_, written)| !writes && !written)
            && self.storage.is_prepared()
            && self.queue.stream().is_idle()
    }

    /// Has the engine write this array, unless it is empty, after the work that comes before.
    /// `primitive` gets the addresses of `inputs`, which are on the same queue, and of this array.
    #[inline]
    pub(crate) fn run_primitive<const N: usize>(
        &self,
        inputs: [&Array; N],
        primitive: impl FnOnce(&mut dyn Engine, Work<'_>, [usize; N], usize) -> Result<()>,
    ) -> Result<()> {
        self.run_primitive_with(inputs, PrimitiveOptions::default(), primitive)
    }

    /// As [`run_primitive`](Self::run_primitive), for one that is not like most.
    pub(crate) fn run_primitive_with<const N: usize>(
        &self,
        inputs: [&Array; N],
        PrimitiveOptions { updates, on_device }: PrimitiveOptions,
        primitive: impl FnOnce(&mut dyn Engine, Work<'_>, [usize; N], usize) -> Result<()>,
    ) -> Result<()> {
        let (mut accesses, mut primitive) = (SmallVec::<[_; 5]>::new(), Some(primitive));
        inputs.iter().for_each(|input| accesses.push((&input.storage, updates)));
        accesses.push((&self.storage, true));
        let size = inputs.iter().fold(self.size(), |size, input| size.max(input.size()));
        self.launch(&accesses, size, on_device, &mut |engine, work, on_copies| {
            let primitive = primitive.take().expect("a primitive is launched once");
            let address = |it: &Array| if on_copies { it.host_address() } else { it.address() };
            primitive(engine, work, inputs.map(address), address(self))
        })
    }

    fn launch(
        &self,
        accesses: &[Access<'_>],
        size: usize,
        on_device: bool,
        primitive: &mut dyn FnMut(&mut dyn Engine, Work<'_>, bool) -> Result<()>,
    ) -> Result<()> {
        let (scheduler, queue) = (self.scheduler(), &self.queue);
        if self.size() == 0 {
            return accesses.iter().try_for_each(|(storage, _)| storage.check());
        }
        let site = scheduler.explaining.load(Relaxed).then(locate);
        scheduler.before_allocating(queue, self.storage.bytes)?;
        let mut state = scheduler.state.lock();
        if !scheduler.on_host {
            let demand = match () {
                () if on_device => Workload::Device,
                () if self.storage.bytes == self.dtype.size() => Workload::Number(size),
                () => Workload::Work(size),
            };
            let on_host;
            (state, on_host) = scheduler.place_on_host(state, queue, accesses, demand)?;
            if on_host {
                state.count_small();
                if let (Some(notes), Some(site)) = (&mut state.notes, site) {
                    notes.add_small(&[], self.shape(), site);
                }
                return primitive(&mut CpuEngine, Work { queue, memory: &[] }, true);
            }
            state = scheduler.place_on_device(state, queue, accesses, demand)?;
        }
        if !accesses.iter().all(|&access| state.is_ready(access)) {
            state = scheduler.catch_up(state, queue, accesses, Reason::Unfusable)?;
        }
        let mut memory = SmallVec::<[&Usm; 5]>::new();
        for (storage, _) in accesses {
            storage.prepare(queue, scheduler.on_host)?;
            storage.usm().into_iter().for_each(|usm| memory.push(usm));
        }
        state.counters.launches += 1;
        if let (Some(notes), Some(site)) = (&mut state.notes, site) {
            notes.add_primitive(self, site);
        }
        let work = Work { queue, memory: &memory };
        if scheduler.on_host && size >= BRIEF {
            scheduler.is_idle.store(false, Relaxed);
            let claim = state.running.claim_for(accesses.iter().copied());
            let outcome = {
                let _job = claim.lock();
                drop(state);
                primitive(&mut *engine::for_queue(queue), work, false)
            };
            scheduler.state.lock().running.release(&claim);
            return outcome;
        }
        primitive(&mut *state.engine, work, false)?;
        drop(state);
        finish_if_visible(queue, accesses)
    }

    /// Calls `ask` with the queue's engine.
    pub(crate) fn with_engine<R>(&self, ask: impl FnOnce(&mut dyn Engine) -> R) -> R {
        ask(&mut *self.scheduler().state.lock().engine)
    }
}
