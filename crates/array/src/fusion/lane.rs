//! The deferred work of one queue, and the choice of when to launch it.

use super::batch::Batch;
use super::lowering::{Launcher, SMALL};
use super::step::{Action, Source, Step};
use super::{Counters, Reason, is_enabled};
use crate::engine::{self, Engine, Work};
use crate::{Array, DType};
use anyq_runtime::profile::probe;
use anyq_runtime::{Aspect, Deferred, Lock, Queue, Result, Usm, bail};
use smallvec::SmallVec;
use std::collections::VecDeque;

/// An operation so many times smaller than the open batch may run ahead of it, so many times.
const OVERTAKING: usize = 16;
/// How many of the places at which a batch was full are remembered.
const CUTS: usize = 64;
/// The most batches that wait.
const WINDOW: usize = 8;

/// What arrays keep in their queue.
pub(crate) struct Lane {
    pub fp64: bool,
    pub on_host: bool,
    state: Lock<State>,
}

struct State {
    /// Closed batches, oldest first, of which the first has a reduction. It waits so that
    /// temporaries can go: for what finishes its result, such as the division in a mean, and if it
    /// leads a pipeline, for a [`WINDOW`] of batches.
    waiting: Vec<Batch>,
    open: Batch,
    /// Empty batches, kept for their buffers.
    spares: Vec<Batch>,
    launcher: Launcher,
    /// The bytes that a kernel's arguments may take.
    budget: usize,
    overtaken: usize,
    /// The fingerprints of the last eight steps.
    trail: u64,
    /// The trails at which a batch was full, each with half its number of operations. Cutting at
    /// the same places again makes a long loop settle on a fixed set of kernels.
    cuts: VecDeque<(u64, usize)>,
}

impl Lane {
    #[inline]
    pub fn of(queue: &Queue) -> &Lane {
        queue.deferred(|| Self::new(queue))
    }

    fn new(queue: &Queue) -> Self {
        let device = queue.device();
        let on_host = device.hal().threads().is_some();
        // The least that OpenCL allows, and the most that every CUDA device does.
        let budget = if on_host {
            usize::MAX
        } else {
            device.info().max_parameter_size.unwrap_or(1024).min(4096)
        };
        let (waiting, open, spares, cuts) = Default::default();
        let launcher = Launcher::new(engine::for_queue(queue), on_host);
        let state = State { waiting, open, spares, launcher, budget, overtaken: 0, trail: 0, cuts };
        Self { fp64: device.has(Aspect::Fp64), on_host, state: Lock::new(state) }
    }

    #[inline]
    pub fn check_dtype(&self, dtype: DType) -> Result<()> {
        if dtype.needs_fp64() && !self.fp64 {
            bail!(
                Value,
                "the device has no double precision (aspect fp64) for {dtype}; use {}",
                dtype.on_device(false)
            );
        }
        Ok(())
    }

    pub(super) fn counters(&self) -> Counters {
        self.state.lock().launcher.counters.clone()
    }
}

impl Deferred for Lane {
    fn flush(&self, queue: &Queue) -> Result<()> {
        self.state.lock().close(queue, Reason::Flush)
    }
}

impl State {
    #[inline]
    fn is_idle(&self) -> bool {
        self.open.is_empty() && self.waiting.is_empty()
    }

    #[inline]
    fn close(&mut self, queue: &Queue, reason: Reason) -> Result<()> {
        if self.is_idle() {
            return Ok(());
        }
        if self.waiting.is_empty() {
            (self.overtaken, self.open.reason) = (0, reason);
            return self.launcher.close(&mut self.open, queue);
        }
        self.seal(reason);
        self.waiting.last_mut().into_iter().for_each(|last| last.reason = reason);
        while !self.waiting.is_empty() {
            self.launch_first(queue)?;
        }
        Ok(())
    }

    /// Has the open batch wait.
    fn seal(&mut self, reason: Reason) {
        if !self.open.is_empty() {
            (self.overtaken, self.open.reason) = (0, reason);
            let empty = self.spares.pop().unwrap_or_default();
            self.waiting.push(std::mem::replace(&mut self.open, empty));
        }
    }

    /// Launches all but `keep` of the waiting batches, unless they may yet make a pipeline.
    fn catch_up(&mut self, queue: &Queue, keep: usize) -> Result<()> {
        while self.waiting.len() > keep
            && (self.waiting.len() > WINDOW || !self.launcher.leads(&self.waiting[0], queue))
        {
            self.launch_first(queue)?;
        }
        Ok(())
    }

    fn launch_first(&mut self, queue: &Queue) -> Result<()> {
        let outcome = self.launcher.close_first(&mut self.waiting, queue);
        self.spares.extend(self.waiting.extract_if(.., |batch| batch.is_empty()));
        outcome
    }

    fn submit(&mut self, step: &Step<'_>, size: usize, on_host: bool) -> Result<()> {
        let queue = &step.output.queue;
        self.launcher.counters.operations += 1;
        if !is_enabled() {
            self.close(queue, Reason::Disabled)?;
            return self.run_alone(step, Reason::Disabled);
        }
        self.trail = self.trail << 8 | u64::from(step.fingerprint());
        match self.obstacle(step, size) {
            Some(Reason::Shape) if self.may_overtake(step, size) => {
                self.overtaken += 1;
                return self.run_alone(step, Reason::Small);
            }
            Some(reason) if self.waiting.is_empty() => self.close(queue, reason)?,
            Some(reason) => {
                self.seal(reason);
                self.catch_up(queue, 0)?;
            }
            None => {}
        }
        if on_host && size <= SMALL && self.is_idle() {
            return self.run_alone(step, Reason::Small);
        }
        self.open.append(step);
        if let Action::Reduce { .. } = step.action {
            self.seal(Reason::Reduction);
            self.catch_up(queue, 1)?;
        }
        Ok(())
    }

    /// Why the deferred work must be launched before `step` is taken, if it must.
    #[inline]
    fn obstacle(&mut self, step: &Step<'_>, size: usize) -> Option<Reason> {
        if self.open.is_empty() {
            let result = self.waiting.last()?.views.last()?.storage.as_ref()?;
            let finishes = |input: &Array| {
                std::sync::Arc::ptr_eq(&input.storage, result) && input.size() == size
            };
            return (!step.inputs().any(finishes)).then_some(Reason::Reduction);
        }
        let operations = self.open.operations;
        let obstacle = self.open.obstacle(step, self.budget);
        let known =
            || self.cuts.iter().any(|&(trail, least)| trail == self.trail && operations >= least);
        match obstacle {
            None => known().then_some(Reason::Cap),
            Some(Reason::Cap) if !known() => {
                self.cuts.truncate(CUTS - 1);
                self.cuts.push_front((self.trail, operations.div_ceil(2)));
                obstacle
            }
            _ => obstacle,
        }
    }

    /// Whether `step` is worth running ahead of the open batch, as when a formula squares a 0-d
    /// coefficient half-way through.
    fn may_overtake(&self, step: &Step<'_>, size: usize) -> bool {
        self.overtaken < OVERTAKING
            && size <= self.open.size() / OVERTAKING
            && self.waiting.iter().chain([&self.open]).all(|batch| batch.commutes_with(step))
    }

    fn run_alone(&mut self, step: &Step<'_>, reason: Reason) -> Result<()> {
        // A profiler describes work by its program, which the short way never makes.
        if !probe::is_on() && self.launcher.apply_now(step, reason)? {
            return Ok(());
        }
        let mut alone = Batch { reason, ..self.spares.pop().unwrap_or_default() };
        alone.append(step);
        let outcome = self.launcher.close(&mut alone, &step.output.queue);
        alone.clear();
        self.spares.push(alone);
        outcome
    }
}

impl Array {
    /// Computes this array's elements, now or later. The caller has checked queues and shapes, and
    /// that the array overlaps no source except by being the same view.
    pub(crate) fn compute(&self, action: Action<'_>, sources: &[Source<'_>]) -> Result<()> {
        let (step, lane) = (Step { action, sources, output: self }, self.lane());
        let mut state = lane.state.lock();
        let mut exposed = false;
        for array in step.arrays() {
            array.storage.check()?;
            exposed |= array.storage.is_exposed();
        }
        match step.shape().iter().product() {
            0 => return Ok(()),
            size => state.submit(&step, size, lane.on_host)?,
        }
        if !exposed {
            return Ok(());
        }
        state.close(&self.queue, Reason::Exposed)?;
        drop(state);
        self.finish_if_visible(step.arrays())
    }

    /// Waits if the host could otherwise see work on `arrays` half done.
    fn finish_if_visible<'a>(&self, mut arrays: impl Iterator<Item = &'a Array>) -> Result<()> {
        let visible = |array: &Array| {
            array.storage.is_exposed() && array.storage.usm().is_some_and(Usm::is_host_accessible)
        };
        if arrays.any(visible) { self.queue.stream().wait() } else { Ok(()) }
    }

    /// Has the engine write this array, unless it is empty, after all deferred work. `primitive`
    /// gets the addresses of `inputs`, which are on the same queue, and of this array.
    pub(crate) fn run_primitive<const N: usize>(
        &self,
        inputs: [&Array; N],
        primitive: impl FnOnce(&mut dyn Engine, Work<'_>, [usize; N], usize) -> Result<()>,
    ) -> Result<()> {
        let (lane, queue) = (self.lane(), &self.queue);
        let arrays = || inputs.into_iter().chain([self]);
        if self.size() == 0 {
            return arrays().try_for_each(Array::check);
        }
        let mut state = lane.state.lock();
        state.close(queue, Reason::Unfusable)?;
        let mut memory = SmallVec::<[&Usm; 4]>::new();
        for Array { storage, .. } in arrays() {
            storage.prepare(queue, lane.on_host)?;
            memory.extend(storage.usm());
        }
        state.launcher.counters.launches += 1;
        let work = Work { queue, memory: &memory };
        primitive(&mut *state.launcher.engine, work, inputs.map(Array::address), self.address())?;
        drop(state);
        self.finish_if_visible(arrays())
    }

    /// See [`Engine::fourier_rank`].
    pub(crate) fn fourier_rank(&self) -> Result<usize> {
        self.lane().state.lock().launcher.engine.fourier_rank(&self.queue)
    }

    /// Calls `inspect` under the lock, once all deferred work is launched and this array has memory.
    pub(crate) fn settled<R>(
        &self,
        reason: Reason,
        inspect: impl FnOnce() -> Result<R>,
    ) -> Result<R> {
        let lane = self.lane();
        let mut state = lane.state.lock();
        state.close(&self.queue, reason)?;
        self.storage.prepare(&self.queue, lane.on_host)?;
        inspect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_device_without_fp64_computes_in_single_precision() -> Result<()> {
        let queue = crate::doc_queue();
        queue.deferred(|| Lane { fp64: false, ..Lane::new(&queue) });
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
