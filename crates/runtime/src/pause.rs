//! Keeps the host language's other threads out of anyq while one of them forks. The child has only
//! that thread, so a lock that another held would stay shut there, over work that is half done.
//! An exit needs the same, and counts as a fork that does not end.
//!
//! The host's global lock does most of this: while the forking thread has it, the others can be inside
//! anyq only within [`blocking`](crate::blocking). A host without one has a rendezvous instead.

use crate::Result;
use crate::hooks::{Hooks, check_interrupt, holds_lock, hooks};
use std::cell::Cell;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU32};
use std::time::Duration;

/// The host's threads that are within `blocking`.
static BLOCKING: AtomicU32 = AtomicU32::new(0);
/// How often `BLOCKING` has grown.
static ENTRIES: AtomicU32 = AtomicU32::new(0);
/// The forks under way, and those of them that are still waiting for such threads.
static FORKS: AtomicU32 = AtomicU32::new(0);
static WAITING: AtomicU32 = AtomicU32::new(0);
/// Whether one of the forks is an exit.
static EXITING: AtomicBool = AtomicBool::new(false);

/// How many milliseconds a thread gives a fork that no longer waits for anyq. The fork may be waiting for
/// some other library's lock that this thread holds.
const PATIENCE: u32 = 1000;

thread_local! {
    /// How many calls of `blocking`, and forks, this thread is within.
    static DEPTH: Cell<u32> = const { Cell::new(0) };
}

/// Marks this thread as within `blocking`.
pub(crate) struct BlockingGuard(());

impl BlockingGuard {
    pub fn enter() -> Self {
        give_way();
        if DEPTH.replace(DEPTH.get() + 1) == 0 {
            BLOCKING.fetch_add(1, SeqCst);
            ENTRIES.fetch_add(1, SeqCst);
        }
        Self(())
    }
}

impl Drop for BlockingGuard {
    fn drop(&mut self) {
        if DEPTH.replace(DEPTH.get() - 1) == 1 {
            BLOCKING.fetch_sub(1, Relaxed);
        }
    }
}

/// Lets a fork go first, unless this thread has begun something that the fork waits for.
#[inline]
pub(crate) fn give_way() {
    #[cold]
    fn stand_by() {
        let Some(hooks) = hooks().filter(|hooks| (hooks.is_own_thread)()) else { return };
        let mut sleeps = 0;
        while !is_inside() && FORKS.load(Relaxed) > 0 && sleeps < PATIENCE {
            sleep_briefly(hooks);
            sleeps += u32::from(WAITING.load(Relaxed) == 0);
        }
        // The host would have stopped this thread by now, so one of its exit handlers needs it.
        if sleeps == PATIENCE && EXITING.swap(false, Relaxed) {
            FORKS.fetch_sub(1, Relaxed);
        }
    }
    if FORKS.load(Relaxed) > 0 {
        stand_by();
    }
}

fn is_inside() -> bool {
    holds_lock() || DEPTH.get() > 0
}

fn sleep_briefly(hooks: &Hooks) {
    (hooks.blocking)(&mut || std::thread::sleep(Duration::from_millis(1)));
}

/// Whether no other thread of the host is in the midst of an operation. One that was, and was not
/// within `blocking`, has either ended it by the rendezvous or entered `blocking`.
fn is_quiet(hooks: &Hooks) -> bool {
    let entries = ENTRIES.load(SeqCst);
    if BLOCKING.load(SeqCst) > 0 {
        return false;
    }
    (hooks.rendezvous)();
    ENTRIES.load(SeqCst) == entries
}

/// Waits until the host's other threads have ended their current operations, and holds back their
/// next. The host calls it with its global lock, and then [`after_fork`], even if this fails.
pub fn before_fork() -> Result<()> {
    // They may be waiting for what this thread has begun.
    let hooks = hooks().filter(|_| !is_inside());
    DEPTH.set(DEPTH.get() + 1);
    FORKS.fetch_add(1, Relaxed);
    let Some(hooks) = hooks else { return Ok(()) };
    WAITING.fetch_add(1, Relaxed);
    let mut outcome = Ok(());
    while outcome.is_ok() && !is_quiet(hooks) {
        sleep_briefly(hooks);
        outcome = check_interrupt();
    }
    WAITING.fetch_sub(1, Relaxed);
    outcome
}

/// As [`before_fork`], for a host that is about to stop its threads and exit. A thread that was
/// inside a driver or a compiler would crash when their exit handlers ran.
pub fn before_exit() -> Result<()> {
    before_fork().inspect(|()| EXITING.store(true, Relaxed)).inspect_err(|_| after_fork(false))
}

/// Ends [`before_fork`], in the parent or in the child.
pub fn after_fork(in_child: bool) {
    // A program that embeds the host may announce only the child.
    DEPTH.set(DEPTH.get().saturating_sub(1));
    if in_child {
        BLOCKING.store((DEPTH.get() > 0).into(), Relaxed);
        FORKS.store(0, Relaxed);
        WAITING.store(0, Relaxed);
        EXITING.store(false, Relaxed);
    } else {
        FORKS.update(Relaxed, Relaxed, |forks| forks.saturating_sub(1));
    }
}
