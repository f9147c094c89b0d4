//! Decides, on a device that is not the host, whether small work runs on the host's copies of its
//! operands, and moves their contents between the two.
//!
//! Small work runs on the host if all its operands are current there. Otherwise it goes to the
//! device, and each operand that the host lacked is charged the time that this loses. Once they have
//! all lost as much as it costs to move them, they move. Large work clears its operands' accounts.
//!
//! The two sides may round differently, so the choice depends only on the operations asked of those
//! operands: never on a clock, on the tape, on fusion, or on whether somebody is watching.

use super::counters::Reason;
use super::eager;
use super::notes::locate;
use super::scheduler::{Locked, Scheduler, SchedulerState};
use super::step::{Access, Action, Step, StepSource};
use crate::engine::labels;
use crate::host_copy::Current;
use crate::{Array, DType, storage::Storage};
use anyq_cpu::SMALL;
use anyq_runtime::profile::{Kind, probe};
use anyq_runtime::{Queue, Result};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

// Estimates in nanoseconds, from an H100.
/// To record an operation, with its share of a launch.
const OPERATION: i32 = 2_000;
/// For the host to work on an element, which may be far from the last.
const ELEMENT: i32 = 2;
/// To submit an upload.
const UPLOAD: i32 = 6_000;
/// To launch work, wait for it and read its result.
const WAIT: i32 = 20_000;
/// To stop the device for a download, and to upload later.
const ROUND_TRIP: i32 = 50_000;
const BYTES_PER_NANOSECOND: usize = 8;

/// Larger storage never has a copy on the host.
const MOST_BYTES: usize = 1 << 30;
/// The host is done with so many elements before it could have waited for the device.
const MOST_AWAITED: usize = 4 * SMALL;
/// After an upload, larger storage must earn its copy again. Otherwise each write to one element
/// could cost an upload of them all.
const KEPT_BYTES: usize = 64 << 10;

/// What some work is, as far as its place depends on that.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Workload {
    /// Work on so many elements.
    Work(usize),
    /// The same, with one number as its result, for which the host is likely to wait.
    Number(usize),
    /// Work that only the device does.
    Device,
    /// A copy on the device that serves only to look at an array, and so changes no account.
    Look,
}

impl Workload {
    pub(super) fn of(step: &Step<'_>, size: usize) -> Self {
        match step.action {
            Action::Reduce { .. } if size <= SMALL && step.output.size() == 1 => Self::Number(size),
            _ => Self::Work(size),
        }
    }

    /// The time that the work loses on the device, if it is small enough for the host.
    #[inline]
    fn loss(self) -> Option<i32> {
        match self {
            Self::Work(count @ ..=SMALL) => Some((OPERATION - ELEMENT * count as i32).max(0)),
            Self::Number(..=MOST_AWAITED) => Some(WAIT),
            _ => None,
        }
    }
}

fn transfer_time(storage: &Storage) -> i32 {
    (storage.bytes.min(MOST_BYTES) / BYTES_PER_NANOSECOND) as i32
}

/// What must be lost before `storage` moves to the host.
fn price(storage: &Storage) -> i32 {
    ROUND_TRIP + transfer_time(storage)
}

fn is_on_device(storage: &Storage) -> bool {
    matches!(storage.copy.current(), Current::Device | Current::Pinned)
        || storage.bytes > MOST_BYTES
}

/// Each storage once, if it is `current` there.
fn each<'a>(accesses: &'a [Access<'a>], current: Current) -> impl Iterator<Item = &'a Storage> {
    let is_first =
        |at: usize| !accesses[..at].iter().any(|earlier| Arc::ptr_eq(earlier.0, accesses[at].0));
    let firsts = (0..accesses.len()).filter(move |&at| is_first(at)).map(|at| &**accesses[at].0);
    firsts.filter(move |storage| storage.copy.current() == current)
}

/// Charges `loss` to the operands that the host lacks, and says whether it is time to move them.
fn charge(accesses: &[Access<'_>], demand: Workload, loss: i32) -> bool {
    let stays = |it: &Storage| it.copy.current() == Current::Pinned || it.bytes > MOST_BYTES;
    if accesses.iter().any(|(storage, _)| stays(storage)) {
        return false;
    }
    let uploads = each(accesses, Current::Host).map(|storage| UPLOAD + transfer_time(storage));
    let (loss, mut due) = (uploads.fold(loss, i32::saturating_add), 0);
    for storage in each(accesses, Current::Device) {
        // Where the host waits anyway, a result need not stay with what it was made from.
        let least = if matches!(demand, Workload::Number(_)) { 0 } else { i32::MIN };
        let lost = storage.copy.lost().max(least).saturating_add(loss).min(price(storage));
        storage.copy.set_lost(lost);
        due = due.max(price(storage) - lost);
    }
    // A result is as far from moving as its operands. So a loop that makes a new array at each step
    // moves too, but not before the arrays that it reads.
    each(accesses, Current::Nowhere).for_each(|new| new.copy.set_lost(price(new) - due));
    due == 0
}

impl Scheduler {
    /// Whether work on `count` elements may run on the host's copies.
    #[inline]
    pub fn may_use_copies(&self, count: usize) -> bool {
        count <= SMALL && self.uses_copies.load(Relaxed)
    }

    /// Says whether the work runs on the host. If so, the host may make these accesses to its
    /// copies for as long as it keeps the lock.
    #[inline]
    pub(super) fn place_on_host<'a>(
        &'a self,
        mut state: Locked<'a>,
        queue: &Queue,
        accesses: &[Access<'_>],
        demand: Workload,
    ) -> Result<(Locked<'a>, bool)> {
        let Some(loss) = demand.loss().filter(|_| self.uses_copies.load(Relaxed)) else {
            return Ok((state, false));
        };
        accesses.iter().try_for_each(|(storage, _)| storage.check())?;
        if accesses.iter().any(|(storage, _)| is_on_device(storage)) {
            if !charge(accesses, demand, loss) {
                return Ok((state, false));
            }
            for &(storage, _) in accesses.iter().filter(|it| is_on_device(it.0)) {
                state = self.catch_up(state, queue, &[(storage, false)], Reason::Host)?;
                storage.download(queue)?;
                storage.copy.set_lost(0);
            }
        }
        accesses.iter().try_for_each(|(storage, _)| storage.allocate_copy())?;
        for (storage, _) in accesses.iter().filter(|(_, writes)| *writes) {
            storage.copy.set_current(Current::Host);
        }
        Ok((state, true))
    }

    /// Readies these accesses for work that is recorded or launched before the lock is let go.
    #[inline]
    pub(super) fn place_on_device<'a>(
        &'a self,
        mut state: Locked<'a>,
        queue: &Queue,
        accesses: &[Access<'_>],
        demand: Workload,
    ) -> Result<Locked<'a>> {
        let is_large = demand != Workload::Look && demand.loss().is_none();
        for &(storage, writes) in accesses {
            match storage.copy.current() {
                Current::Host => {
                    // What the tape holds is to read the older contents.
                    state = self.catch_up(state, queue, &[(storage, true)], Reason::Host)?;
                    storage.upload(queue)?;
                    if storage.bytes > KEPT_BYTES {
                        storage.copy.set_current(Current::Device);
                    }
                }
                // An array that nothing has written needs no upload, but it does need memory.
                Current::Both => storage.allocate(queue, false)?,
                Current::Nowhere | Current::Device | Current::Pinned => {}
            }
            if writes && storage.copy.current() != Current::Pinned {
                storage.copy.set_current(Current::Device);
            }
            if is_large {
                storage.copy.set_lost(0);
            }
        }
        Ok(state)
    }
}

/// While this lives, a profiler times the work that the thread does on the host's copies.
pub(super) struct Timed<'a> {
    queue: &'a Queue,
    stopwatch: Option<probe::Stopwatch>,
    _label: probe::LabelGuard,
}

impl Drop for Timed<'_> {
    #[cold]
    fn drop(&mut self) {
        if let Some(stopwatch) = self.stopwatch.take() {
            stopwatch.stop(self.queue, || probe::Activity::new(Kind::Launch, ""));
        }
    }
}

/// An operation, as `explain` and the profiler name it.
#[derive(Clone, Copy)]
pub(crate) struct OperationName<'a> {
    pub name: &'static str,
    pub dtype: DType,
    pub shape: &'a [usize],
}

impl SchedulerState {
    /// Tells whoever is watching that `what` runs on the host.
    #[inline]
    pub(super) fn announce<'a>(
        &mut self,
        queue: &'a Queue,
        what: OperationName<'_>,
        site: Option<String>,
    ) -> Option<Timed<'a>> {
        if let Some(notes) = &mut self.notes {
            notes.add_small(&[what.name], what.shape, site);
        }
        let _label = labels::small(what.name, what.dtype, what.shape, Reason::Small.name())?;
        Some(Timed { queue, stopwatch: Some(probe::Stopwatch::start()), _label })
    }

    /// Runs a step that has been placed on the host.
    pub(super) fn run_on_copies(&mut self, step: &Step<'_>, site: Option<String>) -> Result<()> {
        let name = match (step.action, step.sources) {
            (Action::Copy, [StepSource::Value(_)]) => "fill",
            (Action::Copy | Action::Roll { .. }, _) => "copy",
            (Action::Apply(op, _), _) => op.name(),
            (Action::Index { .. }, _) => "index",
            (Action::Gather { .. }, _) => "gather",
            (Action::Reduce { reducer, .. }, _) => labels::names(reducer)[0],
        };
        let what = OperationName { name, dtype: step.output.dtype, shape: step.shape() };
        let _timed = self.announce(&step.output.queue, what, site);
        // SAFETY: the step is small, its operands' copies are current, and the lock keeps others out.
        unsafe { eager::run(self.executor()?, step, false) }
    }
}

impl Array {
    /// Calls `work` if `demand` is placed on the host, which may then make these accesses.
    pub(crate) fn with_copies<R>(
        &self,
        accesses: &[Access<'_>],
        demand: Workload,
        work: impl FnOnce() -> R,
    ) -> Result<Option<R>> {
        let scheduler = self.scheduler();
        let (_state, on_host) =
            scheduler.place_on_host(scheduler.state.lock(), &self.queue, accesses, demand)?;
        Ok(on_host.then(work))
    }

    /// The lock, if the host is to do `what`, and may make these accesses to its copies.
    #[inline(never)]
    pub(super) fn lock_copies(
        &self,
        accesses: &[Access<'_>],
        what: OperationName<'_>,
    ) -> Result<Option<(Locked<'_>, Option<Timed<'_>>)>> {
        let (scheduler, demand) =
            (self.scheduler(), Workload::Work(anyq_ir::size_of_shape(what.shape)));
        let site = scheduler.explaining.load(Relaxed).then(locate).flatten();
        let (mut state, on_host) =
            scheduler.place_on_host(scheduler.state.lock(), &self.queue, accesses, demand)?;
        Ok(on_host.then(|| {
            let timed = state.announce(&self.queue, what, site);
            (state, timed)
        }))
    }

    /// Calls `read` if the host's copy is current, under the lock. This changes no account.
    pub(crate) fn read_copy<R>(&self, read: impl FnOnce() -> R) -> Option<R> {
        self.storage.copy.is_current().then_some(())?;
        let _state = self.scheduler().state.lock();
        self.storage.copy.is_current().then(read)
    }

    /// Whether the host is to compute one number from this array and `other`.
    #[inline]
    pub(crate) fn reduces_on_host(&self, other: &Array) -> Result<bool> {
        if self.scheduler().on_host {
            return Ok(true);
        }
        self.check_same_queue(other)?;
        let accesses = [(&self.storage, false), (&other.storage, false)];
        Ok(self.with_copies(&accesses, Workload::Number(self.size()), || ())?.is_some())
    }

    /// Puts the contents on the device for good.
    pub(crate) fn pin(&self) -> Result<()> {
        let (scheduler, accesses) = (self.scheduler(), [(&self.storage, true)]);
        if !scheduler.on_host {
            let state = scheduler.state.lock();
            let _state =
                scheduler.place_on_device(state, &self.queue, &accesses, Workload::Device)?;
            self.storage.copy.set_current(Current::Pinned);
        }
        Ok(())
    }
}
