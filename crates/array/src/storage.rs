//! The bytes that an array and its views share.

use anyq_runtime::{Error, Queue, Result, Usm, UsmKind};
use std::sync::OnceLock;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};

/// On a device that is the host, up to so many bytes come from the heap, which is quicker than the
/// pool. Only code that runs under the batch's lock uses them; anything else gets USM.
const LOCAL_BYTES: usize = 4096;

/// A block that has no memory until something must be stored in it. It belongs to one queue, and
/// once it is shared, its contents are only touched under the lock of that queue's batch.
pub(crate) struct Storage {
    pub bytes: usize,
    pub kind: UsmKind,
    usm: OnceLock<Usm>,
    /// Atomic only because it is written through a shared reference.
    local: OnceLock<Box<[AtomicU64]>>,
    failure: OnceLock<Error>,
    /// How many outsiders can reach the memory.
    exposures: AtomicUsize,
    /// Whether any ever could, so that other queues may have work on it.
    was_exposed: AtomicBool,
}

impl Storage {
    #[inline]
    pub fn new(bytes: usize, kind: UsmKind) -> Self {
        let (usm, local, failure, exposures, was_exposed) = Default::default();
        Self { bytes, kind, usm, local, failure, exposures, was_exposed }
    }

    /// Memory that belongs to somebody else, and so is always exposed.
    pub fn foreign(memory: Usm) -> Self {
        let storage = Self { usm: memory.clone().into(), ..Self::new(memory.len(), memory.kind()) };
        storage.add_exposure();
        storage
    }

    /// Gets memory if there is none yet.
    #[inline]
    pub fn allocate(&self, queue: &Queue, on_host: bool) -> Result<()> {
        if self.is_allocated() {
            return Ok(());
        }
        if !on_host || self.bytes > LOCAL_BYTES {
            return self.allocate_usm(queue).map(drop);
        }
        self.local.get_or_init(|| (0..self.bytes.div_ceil(8)).map(|_| AtomicU64::new(0)).collect());
        Ok(())
    }

    /// The memory as USM, into which it first moves if it is local.
    pub fn allocate_usm(&self, queue: &Queue) -> Result<&Usm> {
        if let Some(memory) = self.usm.get() {
            return Ok(memory);
        }
        let memory = queue.stream().allocate(self.bytes, self.kind)?;
        if let Some(local) = self.local.get() {
            memory.wait()?;
            // SAFETY: both hold `bytes` bytes on the host, and nothing else is using either.
            unsafe { memory.as_ptr().copy_from_nonoverlapping(local.as_ptr().cast(), self.bytes) };
        }
        Ok(self.usm.get_or_init(|| memory))
    }

    #[inline]
    pub fn is_allocated(&self) -> bool {
        self.usm.get().is_some() || self.local.get().is_some()
    }

    /// The memory, unless there is none or it is local.
    #[inline]
    pub fn usm(&self) -> Option<&Usm> {
        self.usm.get()
    }

    /// The address of the first byte, or 0 if there is no memory.
    #[inline]
    pub fn address(&self) -> usize {
        match (self.usm.get(), self.local.get()) {
            (Some(memory), _) => memory.as_ptr().expose_provenance(),
            (None, Some(local)) => local.as_ptr().expose_provenance(),
            (None, None) => 0,
        }
    }

    /// Readies the memory for work on `queue`: it is not lost, it exists, and other queues come first.
    #[inline]
    pub fn prepare(&self, queue: &Queue, on_host: bool) -> Result<()> {
        self.check()?;
        self.allocate(queue, on_host)?;
        match self.usm.get() {
            Some(memory) if self.was_exposed.load(Relaxed) => queue.stream().after(memory),
            _ => Ok(()),
        }
    }

    /// Records that the contents were lost.
    pub fn fail(&self, error: &Error) {
        self.failure.get_or_init(|| error.clone());
    }

    /// The error by which the contents were lost, if they were.
    #[inline]
    pub fn check(&self) -> Result<()> {
        self.failure.get().map_or(Ok(()), |error| Err(error.clone()))
    }

    pub fn add_exposure(&self) {
        self.was_exposed.store(true, Relaxed);
        self.exposures.fetch_add(1, Relaxed);
    }

    pub fn remove_exposure(&self) {
        self.exposures.fetch_sub(1, Release);
    }

    #[inline]
    pub fn is_exposed(&self) -> bool {
        self.exposures.load(Acquire) > 0
    }
}
