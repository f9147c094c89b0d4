//! Handles with a lasting address, for the C interface. C takes a pointer to a handle, and a host
//! language may lend it one from an object that is gone before the call.

use std::mem::ManuallyDrop;
use std::sync::OnceLock;

/// Inside what a handle points to, a copy of the handle that does not keep it alive.
pub(crate) type Anchor<T> = OnceLock<ManuallyDrop<T>>;

/// Gives `lasting` to a handle around an `Arc` of something with a field `anchor`.
macro_rules! anchored {
    ($type:ty) => {
        impl $type {
            /// This handle, at an address that stays valid while any of its clones lives.
            #[doc(hidden)]
            pub fn lasting(&self) -> &Self {
                // SAFETY: the copy is never dropped, and is reached only through a counted handle.
                let copy = || std::mem::ManuallyDrop::new(unsafe { std::ptr::read(self) });
                self.0.anchor.get_or_init(copy)
            }
        }
    };
}
pub(crate) use anchored;
