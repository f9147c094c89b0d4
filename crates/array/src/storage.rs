//! The bytes that an array and its views share.

use crate::host_copy::{Current, HostCopy};
use anyq_plan::BufferId;
use anyq_runtime::{Error, Queue, Result, Usm, UsmKind, out_of_host_memory};
use std::alloc::Layout;
use std::cell::UnsafeCell;
use std::mem::MaybeUninit;
use std::ptr::with_exposed_provenance_mut;
use std::slice::{from_raw_parts, from_raw_parts_mut};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU32, AtomicUsize};
use std::sync::{Arc, OnceLock};

/// On a device that is the host, up to so many bytes are *local*: they come from the heap, which is
/// quicker than the pool. They move to USM if anything but an array operation is to use them.
const LOCAL_BYTES: usize = 32 << 10;
/// Up to so many of those are part of the storage itself, so a small array is one allocation.
const INLINE_BYTES: usize = 256;
/// Local memory starts a cache line, which the widest vectors fill.
const LINE: usize = 64;

/// A block that has no memory until something must be stored in it. It belongs to one queue. Once
/// it is shared, only the holder of that queue's scheduler, or of a claim on the block, may
/// allocate it or touch its contents.
pub(crate) struct Storage {
    pub bytes: usize,
    pub kind: UsmKind,
    /// On a device that is not the host, local memory serves as this.
    pub copy: HostCopy,
    /// The first byte, or 0 if there is no memory.
    address: AtomicUsize,
    /// 0 unless the tape uses the storage. Then its number there plus 1, doubled, and 1 more if the
    /// tape writes it.
    on_tape: AtomicU32,
    /// How many outsiders can reach the memory.
    exposures: AtomicUsize,
    /// Whether any ever could, so that other queues may have work on it.
    was_exposed: AtomicBool,
    failure: OnceLock<Error>,
    usm: OnceLock<Usm>,
    /// Null, or local memory from the heap.
    heap: AtomicPtr<u8>,
    inline: UnsafeCell<MaybeUninit<[u128; INLINE_BYTES / 16]>>,
}

// SAFETY: `inline` is reached only through `address` or `copy`, under the rule on the type.
unsafe impl Sync for Storage {}

impl Storage {
    #[inline(always)]
    pub fn new(bytes: usize, kind: UsmKind) -> Arc<Self> {
        let storage = Arc::<Self>::new_uninit();
        let to = Arc::as_ptr(&storage).cast::<Self>().cast_mut();
        // SAFETY: nothing else has the new allocation, and each field that needs a value gets one.
        // Building the whole and moving it would copy `inline` too.
        unsafe {
            (&raw mut (*to).bytes).write(bytes);
            (&raw mut (*to).kind).write(kind);
            (&raw mut (*to).copy).write(HostCopy::default());
            (&raw mut (*to).address).write(0.into());
            (&raw mut (*to).on_tape).write(0.into());
            (&raw mut (*to).exposures).write(0.into());
            (&raw mut (*to).was_exposed).write(false.into());
            (&raw mut (*to).failure).write(OnceLock::new());
            (&raw mut (*to).usm).write(OnceLock::new());
            (&raw mut (*to).heap).write(AtomicPtr::default());
            storage.assume_init()
        }
    }

    /// Memory that belongs to somebody else, and so is always exposed.
    pub fn foreign(memory: Usm) -> Arc<Self> {
        let storage = Self::new(memory.len(), memory.kind());
        storage.adopt(memory);
        storage.add_exposure();
        storage.copy.set_current(Current::Pinned);
        storage
    }

    fn adopt(&self, memory: Usm) -> &Usm {
        let memory = self.usm.get_or_init(|| memory);
        self.address.store(memory.as_ptr().expose_provenance(), Release);
        memory
    }

    /// Gets memory if there is none yet.
    #[inline(always)]
    pub fn allocate(&self, queue: &Queue, on_host: bool) -> Result<()> {
        if self.is_allocated() {
            Ok(())
        } else if on_host && self.bytes <= LOCAL_BYTES {
            self.address.store(self.allocate_local()?, Release);
            Ok(())
        } else {
            self.allocate_usm(queue).map(drop)
        }
    }

    /// Gets local memory, which there must not be yet, and returns its address.
    #[inline(always)]
    pub fn allocate_local(&self) -> Result<usize> {
        match self.bytes <= INLINE_BYTES {
            true => Ok(self.inline.get().expose_provenance()),
            false => self.allocate_on_heap(),
        }
    }

    /// It has room to be aligned by hand, because the allocator is slow to align.
    fn heap_layout(&self) -> Layout {
        Layout::from_size_align(self.bytes + LINE, 1).expect("local memory is bounded")
    }

    fn allocate_on_heap(&self) -> Result<usize> {
        // SAFETY: the layout is not empty.
        let heap = unsafe { std::alloc::alloc(self.heap_layout()) };
        if heap.is_null() {
            return Err(out_of_host_memory(self.bytes));
        }
        self.heap.store(heap, Relaxed);
        anyq_cpu::prefer_huge_pages(heap.addr(), self.bytes);
        Ok(heap.expose_provenance().next_multiple_of(LINE))
    }

    /// The memory as USM, into which it first moves if it is local.
    pub fn allocate_usm(&self, queue: &Queue) -> Result<&Usm> {
        if let Some(memory) = self.usm.get() {
            return Ok(memory);
        }
        let memory = queue.stream().allocate(self.bytes, self.kind)?;
        if self.is_allocated() {
            memory.wait()?;
            let local = std::ptr::with_exposed_provenance(self.address());
            // SAFETY: both hold `bytes` bytes on the host, and nothing else is using either.
            unsafe { memory.as_ptr().copy_from_nonoverlapping(local, self.bytes) };
        }
        Ok(self.adopt(memory))
    }

    #[inline]
    pub fn is_allocated(&self) -> bool {
        self.address() != 0 || self.usm.get().is_some()
    }

    /// The memory, unless there is none or it is local.
    #[inline]
    pub fn usm(&self) -> Option<&Usm> {
        self.usm.get()
    }

    /// The address of the first byte, or 0 if there is no memory.
    #[inline]
    pub fn address(&self) -> usize {
        self.address.load(Acquire)
    }

    /// Readies the memory for work on `queue`: it is not lost, it exists, and other queues come first.
    #[inline(always)]
    pub fn prepare(&self, queue: &Queue, on_host: bool) -> Result<()> {
        self.check()?;
        self.allocate(queue, on_host)?;
        match self.was_exposed.load(Relaxed).then(|| self.usm.get()) {
            Some(Some(memory)) => queue.stream().after(memory),
            _ => Ok(()),
        }
    }

    /// Whether [`prepare`](Self::prepare) has nothing to do.
    #[inline]
    pub fn is_prepared(&self) -> bool {
        self.address() != 0 && self.failure.get().is_none() && !self.was_exposed.load(Relaxed)
    }

    /// Its number on the tape and whether the tape writes it, if the tape uses it.
    #[inline]
    pub fn on_tape(&self) -> Option<(BufferId, bool)> {
        let mark = self.on_tape.load(Relaxed);
        (mark != 0).then(|| (mark / 2 - 1, mark % 2 == 1))
    }

    #[inline]
    pub fn set_on_tape(&self, place: Option<(BufferId, bool)>) {
        let mark = place.map_or(0, |(buffer, written)| (buffer + 1) * 2 + u32::from(written));
        self.on_tape.store(mark, Relaxed);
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

    /// Where the host works on the first byte: in the copy, or on a device that is the host, in the
    /// memory itself.
    #[inline]
    pub fn host_address(&self) -> usize {
        match self.copy.address.load(Acquire) {
            0 => self.address(),
            copy => copy,
        }
    }

    /// Gets memory for the copy if there is none yet.
    #[inline]
    pub fn allocate_copy(&self) -> Result<()> {
        if self.copy.address.load(Relaxed) == 0 {
            self.copy.address.store(self.allocate_local()?, Release);
        }
        Ok(())
    }

    /// Waits for the device's contents, and fills the copy with them. No work that writes the
    /// storage may be left to launch.
    pub fn download(&self, queue: &Queue) -> Result<()> {
        self.check()?;
        self.allocate_copy()?;
        let first = with_exposed_provenance_mut(self.host_address());
        // SAFETY: the copy has this length, and nobody uses it while it is not current.
        let bytes = unsafe { from_raw_parts_mut(first, self.bytes) };
        queue.stream().read(bytes, self.allocate_usm(queue)?)?;
        self.copy.set_current(Current::Both);
        Ok(())
    }

    /// Sends the copy to the device. No work that uses the storage may be left to launch.
    pub fn upload(&self, queue: &Queue) -> Result<()> {
        let memory = self.allocate_usm(queue)?;
        // Other threads run during the transfer. From here on their writes wait for the lock.
        self.copy.set_current(Current::Both);
        let first = with_exposed_provenance_mut(self.host_address());
        // SAFETY: the copy has this length, and nobody can write it now.
        let bytes = unsafe { from_raw_parts(first, self.bytes) };
        queue.stream().write(memory, bytes).inspect_err(|_| self.copy.set_current(Current::Host))
    }
}

impl Drop for Storage {
    #[inline]
    fn drop(&mut self) {
        let heap = *self.heap.get_mut();
        if !heap.is_null() {
            // SAFETY: `allocate_on_heap` got the pointer with this layout.
            unsafe { std::alloc::dealloc(heap, self.heap_layout()) };
        }
    }
}
