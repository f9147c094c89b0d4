//! Vendor drivers do not survive `fork`: their threads are gone, and calls hang. A child must
//! neither use nor release what its parent opened.

use crate::{Backend, Result, bail};
use std::mem::ManuallyDrop;
use std::ops::{Deref, DerefMut};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// How many forks lie between the first process and this one.
static GENERATION: AtomicU32 = AtomicU32::new(0);

/// The process in which a back end was started.
#[derive(Clone, Copy)]
pub(crate) struct OriginProcess {
    backend: Backend,
    generation: u32,
}

impl OriginProcess {
    pub fn here(backend: Backend) -> Self {
        extern "C" fn count() {
            GENERATION.fetch_add(1, Relaxed);
        }
        static REGISTER: std::sync::Once = std::sync::Once::new();
        // SAFETY: the handler only touches an atomic, which is allowed in a forked child.
        REGISTER.call_once(|| unsafe { crate::hal::system::after_fork(count) });
        Self { backend, generation: GENERATION.load(Relaxed) }
    }

    #[inline]
    pub fn is_usable(self) -> bool {
        self.generation == GENERATION.load(Relaxed) || self.backend.survives_fork()
    }

    #[inline]
    pub fn check(self) -> Result<()> {
        if !self.is_usable() {
            bail!(
                Fork,
                "the {} back end was started before this process was forked, and cannot be used \
                 after fork; start workers with \"spawn\" or \"forkserver\", or use native_cpu",
                self.backend
            );
        }
        Ok(())
    }

    /// Wraps a driver's object so that a child leaks it instead of calling the driver.
    pub fn guard<T>(self, value: T) -> Native<T> {
        Native { value: ManuallyDrop::new(value), origin: self }
    }
}

/// See [`OriginProcess::guard`].
pub(crate) struct Native<T> {
    value: ManuallyDrop<T>,
    origin: OriginProcess,
}

impl<T> Native<T> {
    pub fn origin(&self) -> OriginProcess {
        self.origin
    }
}

impl<T> Deref for Native<T> {
    type Target = T;
    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T> DerefMut for Native<T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.value
    }
}

impl<T> Drop for Native<T> {
    fn drop(&mut self) {
        if self.origin.is_usable() {
            // SAFETY: the value is not used again.
            unsafe { ManuallyDrop::drop(&mut self.value) }
        }
    }
}
