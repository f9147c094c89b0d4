//! The hooks that a host language provides, and the check for its interrupts.

use crate::{Result, bail};
use std::cell::Cell;
use std::sync::OnceLock;

/// What the host language provides. Any thread may call these, with or without its lock.
#[derive(Clone, Copy)]
pub struct Hooks {
    /// Calls the function once, on this thread, without the global lock.
    pub blocking: fn(&mut dyn FnMut()),
    /// Whether the user has asked to stop. The wait that asked fails with `Interrupted`. If the
    /// thread is `locked`, it holds a [`Lock`](crate::Lock), and must not run the user's signal handlers.
    pub interrupted: fn(locked: bool) -> bool,
    /// Whether this thread is one of the host's own, which run under its lock.
    pub is_own_thread: fn() -> bool,
    /// Returns once each of its other threads has been outside anyq, or within `blocking`, at some
    /// time during the call. With a global lock that is always so.
    pub rendezvous: fn(),
}

static HOOKS: OnceLock<Hooks> = OnceLock::new();

/// Installs the hooks for the process. The first call wins.
pub fn set_hooks(hooks: Hooks) {
    HOOKS.get_or_init(|| hooks);
}

pub(crate) fn hooks() -> Option<&'static Hooks> {
    HOOKS.get()
}

/// Fails if the user has asked to stop.
pub fn check_interrupt() -> Result<()> {
    if !DEAF.get() && hooks().is_some_and(|hooks| (hooks.interrupted)(holds_lock())) {
        bail!(Interrupted, "the wait was interrupted; the queued work goes on");
    }
    Ok(())
}

/// Runs `work` with waits that ignore interrupts, for callers that take a wait's end to mean that
/// the work is done. The host language notices the interrupt afterwards.
pub fn uninterruptible<R>(work: impl FnOnce() -> R) -> R {
    struct RestoreDeaf(bool);
    impl Drop for RestoreDeaf {
        fn drop(&mut self) {
            DEAF.set(self.0);
        }
    }
    let _restore = RestoreDeaf(DEAF.replace(true));
    work()
}

thread_local! {
    /// Whether this thread is inside `uninterruptible`.
    static DEAF: Cell<bool> = const { Cell::new(false) };
    /// The number of `Lock`s that this thread holds, and whether it has put off any destructor.
    pub(crate) static HELD: Cell<(u32, bool)> = const { Cell::new((0, false)) };
}

pub(crate) fn holds_lock() -> bool {
    HELD.get().0 > 0
}
