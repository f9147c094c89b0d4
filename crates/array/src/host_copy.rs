//! A second copy of a device's storage, in the host's memory, and which of the two is current.
//!
//! Everything here but [`HostCopy::current`] is for the holder of the scheduler's lock, or for
//! storage that nobody else has yet. `fusion/placement.rs` decides when the bytes move.

use anyq_runtime::Result;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicI32, AtomicU8, AtomicU64, AtomicUsize};

/// Where a storage's contents are, counting the operations that are still on the tape.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Current {
    /// Nowhere: no operation has written it, and it has no memory. On a device that is the host,
    /// this means nothing.
    Nowhere,
    /// On the device.
    Device,
    /// On the device for good, because code that the scheduler cannot see has had its address.
    Pinned,
    /// On the host, and the device needs no upload. Nothing on the tape writes the storage.
    Both,
    /// On the host alone. The tape may still read the older contents on the device.
    Host,
}

#[derive(Default)]
pub(crate) struct HostCopy {
    /// The first byte, or 0 until there is a copy. The memory lasts as long as the storage.
    pub address: AtomicUsize,
    current: AtomicU8,
    /// The estimated nanoseconds that small work has lost because the host lacked the contents.
    lost: AtomicI32,
    /// In the high half, how often the contents have been written or moved. In the low half, one more
    /// than the number of their bytes that are not zero, or 0 if that is not known.
    nonzero: AtomicU64,
}

impl HostCopy {
    #[inline]
    pub fn current(&self) -> Current {
        match self.current.load(Acquire) {
            0 => Current::Nowhere,
            1 => Current::Device,
            2 => Current::Pinned,
            3 => Current::Both,
            _ => Current::Host,
        }
    }

    /// The caller has put the contents there, or is about to.
    #[inline]
    pub fn set_current(&self, current: Current) {
        self.current.store(current as u8, Release);
        let changes = (self.nonzero.load(Relaxed) >> 32) + 1;
        self.nonzero.store(changes << 32, Release);
    }

    /// What `count` gives for the bytes that are not zero. It is remembered until they are written, so
    /// that a mask which is used several times costs one wait. This needs no lock.
    pub fn nonzero_bytes(&self, count: impl FnOnce() -> Result<usize>) -> Result<usize> {
        let known = self.nonzero.load(Acquire);
        // Only here does every write pass through `set_current`.
        let is_watched = matches!(self.current(), Current::Device | Current::Both);
        if let Some(count) = (known as u32).checked_sub(1) {
            return Ok(count as usize);
        }
        let count = count()?;
        if is_watched && let Ok(low) = u32::try_from(count + 1) {
            _ = self.nonzero.compare_exchange(known, known | u64::from(low), Relaxed, Relaxed);
        }
        Ok(count)
    }

    /// Whether the host's copy can be read.
    #[inline]
    pub fn is_current(&self) -> bool {
        matches!(self.current(), Current::Both | Current::Host)
    }

    pub fn lost(&self) -> i32 {
        self.lost.load(Relaxed)
    }

    pub fn set_lost(&self, nanoseconds: i32) {
        self.lost.store(nanoseconds, Relaxed);
    }
}
