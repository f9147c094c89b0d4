//! Living in a host language: waits that let go of its global lock, and a mutex under which none of
//! its destructors run.

use crate::Result;
pub use crate::exit::finish_work;
use crate::hooks::{HELD, hooks};
pub use crate::hooks::{Hooks, check_interrupt, set_hooks, uninterruptible};
use crate::pause::{BlockingGuard, give_way};
pub use crate::pause::{after_fork, before_exit, before_fork};
use std::any::Any;
use std::cell::RefCell;
use std::ops::{Deref, DerefMut};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError, TryLockError};

/// Runs `work`, which may take long, while the host language's other threads go on.
pub fn blocking<R>(work: impl FnOnce() -> R) -> R {
    let Some(hooks) = hooks().filter(|hooks| (hooks.is_own_thread)()) else { return work() };
    let _blocking = BlockingGuard::enter();
    let (mut work, mut result) = (Some(work), None);
    (hooks.blocking)(&mut || result = work.take().map(|work| work()));
    result.expect("the blocking hook calls its argument once")
}

/// Something that is only kept alive, and dropped when memory is no longer in use.
pub type Owner = Arc<dyn Any + Send + Sync>;

thread_local! {
    static POSTPONED: RefCell<Vec<Owner>> = const { RefCell::new(Vec::new()) };
}

/// Drops something whose destructor may call back into anyq, once this thread holds no [`Lock`].
pub fn release(owner: Owner) {
    let (held, _) = HELD.get();
    if held > 0 && POSTPONED.try_with(|list| list.borrow_mut().push(owner)).is_ok() {
        HELD.set((held, true));
    }
}

/// A mutex that may be held across [`blocking`], because waiting for it is blocking too.
#[derive(Default)]
pub struct Lock<T>(Mutex<T>);

impl<T> Lock<T> {
    /// An unlocked mutex.
    pub const fn new(value: T) -> Self {
        Self(Mutex::new(value))
    }

    /// Waits for the mutex. A panic under it does not poison it.
    #[inline]
    pub fn lock(&self) -> Guard<'_, T> {
        give_way();
        let guard = self.0.try_lock().unwrap_or_else(|refusal| match refusal {
            TryLockError::Poisoned(held) => held.into_inner(),
            TryLockError::WouldBlock => {
                blocking(|| self.0.lock().unwrap_or_else(PoisonError::into_inner))
            }
        });
        HELD.with(|held| held.update(|(count, postponed)| (count + 1, postponed)));
        Guard { guard, _held: HeldLock }
    }

    /// The value, to which nobody else has access.
    pub fn get_mut(&mut self) -> &mut T {
        self.0.get_mut().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Access to the value of a [`Lock`].
pub struct Guard<'a, T> {
    guard: MutexGuard<'a, T>,
    // After `guard`, so that the mutex is open when postponed destructors run.
    _held: HeldLock,
}

struct HeldLock;

impl Drop for HeldLock {
    #[inline]
    fn drop(&mut self) {
        let due = HELD.with(|held| {
            let (count, postponed) = held.get();
            held.set((count - 1, postponed && count > 1));
            postponed && count == 1
        });
        if due {
            drop(POSTPONED.try_with(RefCell::take));
        }
    }
}

impl<T> Deref for Guard<'_, T> {
    type Target = T;
    fn deref(&self) -> &T {
        &self.guard
    }
}

impl<T> DerefMut for Guard<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.guard
    }
}

/// The value of `cell`, made by `make` if there is none yet. A failure is not remembered.
pub(crate) fn get_or_try<T>(cell: &OnceLock<T>, make: impl FnOnce() -> Result<T>) -> Result<&T> {
    match cell.get() {
        Some(value) => Ok(value),
        // Racing threads each make one, since `make` may block; all but the first are dropped.
        None => make().map(|value| cell.get_or_init(|| value)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::sync::Arc;

    #[test]
    fn a_lock_opens_after_a_panic_under_it() {
        static LOCK: Lock<u8> = Lock::new(7);
        let panics = || panic!("while holding {}", *LOCK.lock());
        assert!(std::thread::spawn(panics).join().is_err());
        let (sender, value) = std::sync::mpsc::channel();
        std::thread::spawn(move || sender.send(*LOCK.lock()));
        assert_eq!(value.recv_timeout(std::time::Duration::from_secs(30)), Ok(7));
    }

    #[test]
    fn destructors_wait_for_the_outermost_lock() {
        let (outer, inner, owner) = (Lock::new(()), Lock::new(()), Arc::new(()));
        let outer_guard = outer.lock();
        let inner_guard = inner.lock();
        release(owner.clone());
        drop(inner_guard);
        assert_eq!(Arc::strong_count(&owner), 2);
        drop(outer_guard);
        assert_eq!(Arc::strong_count(&owner), 1);
    }
}
