//! The end of the process. Drivers tear themselves down in exit handlers, and some crash if a
//! kernel is still running, so submitted work is waited for first.

use crate::task::HostTaskId;
use crate::timeline::Timeline;
use crate::{ErrorKind, Lock};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Once, Weak};

/// Each timeline, and whether it can run host tasks.
static TIMELINES: Lock<Vec<(Weak<Timeline>, bool)>> = Lock::new(Vec::new());

pub(crate) fn track(timeline: &Arc<Timeline>, runs_host_tasks: bool) {
    let mut known = TIMELINES.lock();
    if known.len() == known.capacity() {
        known.retain(|(timeline, _)| timeline.strong_count() > 0);
    }
    known.push((Arc::downgrade(timeline), runs_host_tasks));
}

/// Makes `exit` call [`finish_work`]. Exit handlers run in reverse, so this is called once a
/// kernel has been built, when the driver and its compiler have registered theirs.
pub(crate) fn finish_work_at_exit() {
    extern "C" fn handler() {
        finish_work();
    }
    static REGISTER: Once = Once::new();
    REGISTER.call_once(|| crate::hal::system::at_exit(handler));
}

/// Waits for the submitted work of every queue, unless the user interrupts. Only the first call
/// does anything. A host language makes it before it stops its threads, which may hold locks.
pub fn finish_work() {
    static CALLED: AtomicBool = AtomicBool::new(false);
    if CALLED.swap(true, Relaxed) {
        return;
    }
    let mut timelines = TIMELINES.lock().clone();
    // A host task that exits never returns, and any queue of the host may be waiting for it.
    timelines.retain(|(_, on_host)| !on_host || HostTaskId::current().is_none());
    for timeline in timelines.iter().filter_map(|(timeline, _)| timeline.upgrade()) {
        let outcome = timeline.settle(timeline.last(), true);
        if outcome.is_err_and(|error| error.kind() == ErrorKind::Interrupted) {
            return;
        }
    }
}
