//! The numbered submissions of one native queue, and how far the device has got with them.

mod submission;

pub(crate) use submission::Submission;

use crate::fork::{Native, OriginProcess};
use crate::hooks::check_interrupt;
use crate::host::release;
use crate::task::HostTaskId;
use crate::{Error, Lock, Owner, Result, bail, blocking, hal};
use smallvec::SmallVec;
use std::collections::VecDeque;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, OnceLock, Weak};
use std::time::Duration;

/// The longest that an interrupt goes unnoticed.
pub(crate) const SLICE: Duration = Duration::from_millis(20);

pub(crate) type Marker = Arc<dyn hal::Marker>;
/// The marker that ends a submission. The timeline's next marker fills an empty one.
pub(crate) type EndMarker = Arc<OnceLock<Marker>>;
pub(crate) type ErrorHandler = Arc<dyn Fn(&Error) + Send + Sync>;

pub(crate) struct Timeline {
    /// The number of the last submission, and of the last that is known to have finished.
    submitted: AtomicU64,
    completed: AtomicU64,
    /// The last submission at the last look at the device's progress.
    looked: AtomicU64,
    /// Whether launches are being held, whose run a look would cut at a chance place.
    pub is_holding: AtomicBool,
    origin: OriginProcess,
    /// `None` once the queue is gone and its work is done.
    state: Lock<Option<Native<TimelineState>>>,
    /// The first failure that no wait has reported yet. It outlives the queue, as memory does.
    failure: Lock<Option<Error>>,
}

struct TimelineState {
    queue: Box<dyn hal::Queue>,
    /// The markers that are not known to be done, each with the last submission before it.
    markers: VecDeque<(u64, Marker)>,
    /// The last submission's end, if its marker has been put off.
    owed: Weak<OnceLock<Marker>>,
    /// What must live until a submission has finished.
    kept: VecDeque<(u64, Owner)>,
    handler: Option<ErrorHandler>,
}

/// Calls a handler when it is dropped, so that [`release`] keeps the call from under any lock.
struct HandlerCall {
    handler: ErrorHandler,
    failures: Vec<Error>,
}

impl Drop for HandlerCall {
    fn drop(&mut self) {
        self.failures.iter().for_each(&*self.handler);
    }
}

/// One submission.
#[derive(Clone)]
pub(crate) struct Ticket {
    pub timeline: Arc<Timeline>,
    pub number: u64,
}

/// The last submission of each queue that uses some memory.
pub(crate) type Tickets = SmallVec<[Ticket; 1]>;

impl Ticket {
    /// Whether it is known to have finished. This asks no driver.
    #[inline]
    pub fn has_passed(&self) -> bool {
        self.timeline.completed.load(Acquire) >= self.number
    }

    /// Whether it has finished, and its queue has no failure left to report.
    pub fn is_spent(&self) -> bool {
        self.has_passed() && self.timeline.failure.lock().is_none()
    }

    pub fn is_on(&self, timeline: &Arc<Timeline>) -> bool {
        Arc::ptr_eq(&self.timeline, timeline)
    }
}

impl TimelineState {
    fn mark(&mut self, number: u64) -> Result<Marker> {
        let marker = self.queue.mark()?;
        self.markers.push_back((number, marker.clone()));
        if let Some(end) = std::mem::take(&mut self.owed).upgrade() {
            end.get_or_init(|| marker.clone());
        }
        Ok(marker)
    }
}

impl Timeline {
    pub fn new(queue: Box<dyn hal::Queue>, origin: OriginProcess) -> Self {
        let (markers, owed, kept) = Default::default();
        let state = TimelineState { queue, markers, owed, kept, handler: None };
        let state = Lock::new(Some(origin.guard(state)));
        let (submitted, completed, looked, is_holding, failure) = Default::default();
        Self { submitted, completed, looked, is_holding, origin, state, failure }
    }

    /// What its host code runs as.
    pub fn task(&self) -> HostTaskId {
        HostTaskId(std::ptr::from_ref(self).addr())
    }

    pub fn last(&self) -> u64 {
        self.submitted.load(Acquire)
    }

    #[inline]
    pub fn is_idle(&self) -> bool {
        self.completed.load(Acquire) == self.submitted.load(Acquire)
    }

    /// The first marker after submission `number`, recorded now if need be, with the number that
    /// it covers. `None` if the submission has finished.
    pub fn marker(&self, number: u64) -> Result<Option<(u64, Marker)>> {
        if self.completed.load(Acquire) >= number {
            return Ok(None);
        }
        self.origin.check()?;
        let mut state = self.state.lock();
        let pending = self.completed.load(Acquire) < number;
        let Some(state) = state.as_mut().filter(|_| pending) else { return Ok(None) };
        match state.markers.get(state.markers.partition_point(|(covers, _)| *covers < number)) {
            Some(found) => Ok(Some(found.clone())),
            None => Ok(Some((self.last(), state.mark(self.last())?))),
        }
    }

    /// Takes note of the markers that are done, and lets go of what waited for them.
    pub fn poll(&self) {
        if !self.origin.is_usable() {
            return;
        }
        let mut failures = Vec::new();
        let handler = {
            let mut state = self.state.lock();
            let Some(state) = state.as_mut() else { return };
            // A call for each marker would cost a good part of what its launch did.
            if state.markers.len() > 2 && state.markers[0].1.vouches_for_earlier() {
                let done =
                    state.markers.partition_point(|(_, it)| matches!(it.is_done(), Ok(true)));
                state.markers.drain(..done.saturating_sub(1));
            }
            while let Some((number, marker)) = state.markers.front() {
                let number = *number;
                match marker.is_done() {
                    Ok(false) => break,
                    Ok(true) => {}
                    Err(error) => {
                        self.failure.lock().get_or_insert_with(|| error.clone());
                        failures.push(error);
                    }
                }
                state.markers.pop_front();
                self.advance(state, number);
            }
            state.handler.as_ref().filter(|_| !failures.is_empty()).cloned()
        };
        if let Some(handler) = handler {
            release(Arc::new(HandlerCall { handler, failures }));
        }
    }

    fn advance(&self, state: &mut TimelineState, number: u64) {
        self.completed.store(number, Release);
        while let Some((_, owner)) = state.kept.pop_front_if(|(until, _)| *until <= number) {
            release(owner);
        }
    }

    /// Waits until submission `number` has finished, well or badly.
    pub fn settle(&self, number: u64, interruptible: bool) -> Result<()> {
        while let Some((_, marker)) = self.marker(number)? {
            // A marker's failure is picked up by `poll`.
            let pending = |outcome: Result<bool>| matches!(outcome, Ok(false));
            if HostTaskId::current() == Some(self.task()) && pending(marker.is_done()) {
                bail!(Value, "a host task cannot wait for its own queue, which is waiting for it");
            }
            while pending(marker.is_done()) && pending(blocking(|| marker.wait(SLICE))) {
                if interruptible {
                    check_interrupt()?;
                }
            }
            self.poll();
        }
        Ok(())
    }

    /// Waits for submission `number`, and reports any failure that has not been reported yet.
    pub fn wait(&self, number: u64) -> Result<()> {
        self.settle(number, true)?;
        self.take_failure()
    }

    pub fn take_failure(&self) -> Result<()> {
        self.origin.check()?;
        self.failure.lock().take().map_or(Ok(()), Err)
    }

    /// Keeps `owner` until all that has been submitted is finished.
    pub fn keep(&self, owner: Owner) {
        let mut state = self.state.lock();
        match state.as_mut().filter(|_| !self.is_idle()) {
            Some(state) => state.kept.push_back((self.last(), owner)),
            None => release(owner),
        }
    }

    pub fn set_handler(&self, handler: ErrorHandler) {
        let old = self.state.lock().as_mut().and_then(|state| state.handler.replace(handler));
        drop(old);
    }

    pub fn native(&self) -> usize {
        self.state.lock().as_ref().map_or(0, |state| state.queue.native())
    }

    /// Releases the native queue if its work is done, and says whether it was.
    pub fn try_close(&self) -> bool {
        let gone = !self.origin.is_usable();
        if !gone && self.marker(self.last()).is_ok() {
            self.poll();
        }
        let done = gone || self.is_idle();
        if done {
            let state = self.state.lock().take();
            drop(state);
        }
        done
    }
}
