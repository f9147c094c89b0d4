//! One submission to a queue, made under its timeline's lock.

use super::{EndMarker, Marker, Timeline, TimelineState};
use crate::fork::Native;
use crate::host::Guard;
use crate::{Owner, Queue, Result, hal};
use std::sync::Arc;
use std::sync::atomic::Ordering::{Relaxed, Release};

/// Submissions between two looks at the device's progress. Each look records a marker.
const STRIDE: u64 = 64;

/// A submission blocks while the device is further behind than this.
const MAX_AHEAD: u64 = 4096;

/// The lock of a timeline, for one submission of one or more commands.
pub(crate) struct Submission<'a> {
    timeline: &'a Timeline,
    pub owner: &'a Queue,
    state: Guard<'a, Option<Native<TimelineState>>>,
    pub number: u64,
}

impl Submission<'_> {
    fn state(&mut self) -> &mut TimelineState {
        self.state.as_mut().expect("only a live queue submits")
    }

    pub fn queue(&mut self) -> &mut dyn hal::Queue {
        &mut *self.state().queue
    }

    /// Keeps `owner` until this submission has finished.
    pub fn keep(&mut self, owner: Owner) {
        let number = self.number;
        match self.state().kept.back_mut() {
            Some((until, last)) if Arc::ptr_eq(last, &owner) => *until = number,
            _ => self.state().kept.push_back((number, owner)),
        }
    }

    /// Ends the submission with a marker. One costs half as much as a launch, and most are never
    /// looked at, so if it is not `timed`, it may be put off until it is asked for or more work
    /// follows. If the result has been dropped by then, there is none.
    pub fn mark(&mut self, timed: bool) -> Result<EndMarker> {
        let (number, end) = (self.number, EndMarker::default());
        let state = self.state();
        state.owed = Arc::downgrade(&end);
        // A handler hears of failures from markers.
        if timed || state.handler.is_some() || !state.queue.starts_unmarked() {
            state.mark(number)?;
        }
        Ok(end)
    }

    /// A marker between the commands of this submission.
    pub fn mark_within(&mut self) -> Result<Marker> {
        let number = self.number - 1;
        self.state().mark(number)
    }
}

impl Drop for Submission<'_> {
    fn drop(&mut self) {
        let (timeline, number) = (self.timeline, self.number);
        let state = self.state();
        if state.queue.is_idle() && state.markers.is_empty() {
            timeline.advance(state, number);
        }
    }
}

impl Timeline {
    /// Takes the next number. It is spent even if a command fails, since others may be queued.
    pub fn begin<'a>(&'a self, owner: &'a Queue) -> Result<Submission<'a>> {
        self.origin.check()?;
        let last = self.last();
        if self.is_idle() {
            self.looked.store(last, Relaxed);
        } else if last >= self.looked.load(Relaxed) + STRIDE && !self.is_holding.load(Relaxed) {
            self.looked.store(last, Relaxed);
            self.marker(last)?;
            self.poll();
            self.settle(last.saturating_sub(MAX_AHEAD), true)?;
        }
        let mut state = self.state.lock();
        if let Some(state) = state.as_mut().filter(|state| state.owed.strong_count() > 0) {
            state.mark(self.last())?;
        }
        let number = self.last() + 1;
        self.submitted.store(number, Release);
        Ok(Submission { timeline: self, owner, state, number })
    }
}
