//! Untyped, shared handles to unified shared memory.

mod allocation;
mod ipc;

use crate::host::Owner;
use crate::pool::Block;
use crate::profile::Kind;
use crate::profile::probe::{Activity, Stopwatch};
use crate::timeline::{Ticket, Tickets, Timeline};
use crate::{Context, Device, Lock, Queue, Result, UsmKind, bail};
use allocation::{Allocation, Backing, EXPOSED};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

/// A range of unified shared memory. Clones and slices share it. It is freed once the last of
/// them is gone and the queued work that uses it has finished.
///
/// It lends no references; [`Buffer`](crate::Buffer) does.
#[derive(Clone)]
pub struct Usm {
    allocation: Arc<Allocation>,
    address: usize,
    len: usize,
}

impl Queue {
    /// Allocates memory whose contents are unspecified, aligned for any type of OpenCL C.
    pub fn allocate(&self, bytes: usize, kind: UsmKind) -> Result<Usm> {
        self.allocate_aligned(bytes, kind, 1)
    }

    /// Allocates at a multiple of `align`, a power of two.
    pub fn allocate_aligned(&self, bytes: usize, kind: UsmKind, align: usize) -> Result<Usm> {
        if !align.is_power_of_two() {
            bail!(Value, "an alignment is a power of two, unlike {align}");
        }
        Usm::allocate(self, bytes, kind, align, None)
    }
}

impl Usm {
    /// With `reuse_on`, the memory may still be in use by earlier work of that timeline.
    #[inline]
    pub(crate) fn allocate(
        queue: &Queue,
        len: usize,
        kind: UsmKind,
        align: usize,
        reuse_on: Option<&Arc<Timeline>>,
    ) -> Result<Self> {
        let context = queue.context();
        context.origin().check()?;
        let pool = context.pool(queue.device_index(), kind);
        let bytes = len.saturating_add(align.saturating_sub(pool.alignment));
        let (stopwatch, reused) = (Stopwatch::start(), pool.reuse(bytes, reuse_on));
        let cached = reused.is_some();
        let Block { address, capacity, asked, tickets } = match reused {
            Some(block) => block,
            None => pool.allocate(bytes, || {
                // A stream is used by the deferred work itself, which cannot be flushed from there.
                reuse_on.map_or_else(|| queue.flush(), |_| Ok(()))?;
                queue.timeline().settle(queue.timeline().last(), true)?;
                context.trim()
            })?,
        };
        let action = || Activity::new(Kind::Allocation, kind.name()).of_bytes(len).cached(cached);
        stopwatch.stop(queue, action);
        let source =
            Backing::Pool { address, capacity, asked, exposed: false.into(), exportable: None };
        Ok(Self::new(queue, (address + align - 1) & !(align - 1), len, kind, source, tickets))
    }

    /// Adopts memory that something else allocated. `owner` is dropped once every handle is gone
    /// and queued work has finished, on any thread.
    ///
    /// # Safety
    /// Until then, the queue's device can use the `len` bytes at `pointer` as USM of `kind`.
    pub unsafe fn from_raw(
        queue: &Queue,
        pointer: *mut u8,
        len: usize,
        kind: UsmKind,
        owner: Owner,
    ) -> Self {
        let is_same = |own: &Self| own.len >= len.max(1) && own.context() == queue.context();
        let source = match Self::containing(pointer).filter(is_same) {
            Some(own) => Backing::Alias(own.allocation, Some(owner)),
            None => Backing::Foreign(Some(owner)),
        };
        Self::new(queue, pointer.expose_provenance(), len, kind, source, Tickets::new())
    }

    #[inline]
    fn new(
        queue: &Queue,
        address: usize,
        len: usize,
        kind: UsmKind,
        source: Backing,
        tickets: Tickets,
    ) -> Self {
        let allocation = Arc::new(Allocation {
            context: queue.context().clone(),
            device: queue.device_index(),
            kind,
            host_accessible: kind != UsmKind::Device
                || queue.device().info().host_reads_device_memory,
            start: address,
            end: address + len,
            source,
            queued: (!tickets.is_empty()).into(),
            tickets: Lock::new(tickets),
        });
        Self { allocation, address, len }
    }

    /// The memory from `pointer` to the end of the live allocation that holds it, if anyq made
    /// that allocation and [`expose`](Self::expose) has been called on it.
    pub fn containing(pointer: *const u8) -> Option<Self> {
        let address = pointer.addr();
        let allocation = EXPOSED.lock().range(..=address).next_back()?.1.clone().upgrade()?;
        let len = allocation.end.checked_sub(address).filter(|_| address >= allocation.start)?;
        Some(Self { allocation, address, len })
    }

    /// The address of the first byte. Using it is not ordered with queued work.
    #[inline]
    pub fn as_ptr(&self) -> *mut u8 {
        std::ptr::with_exposed_provenance_mut(self.address)
    }

    /// The address, for handing to other code: [`containing`](Self::containing) will know it.
    pub fn expose(&self) -> *mut u8 {
        if let Backing::Pool { address, exposed, .. } = &self.allocation.source {
            let mut known = EXPOSED.lock();
            if !exposed.swap(true, Relaxed) {
                known.insert(*address, Arc::downgrade(&self.allocation));
            }
        }
        self.as_ptr()
    }

    /// Whether other code has the address: it has been handed out, or the memory is foreign.
    #[doc(hidden)]
    pub fn is_lent(&self) -> bool {
        match &self.allocation.source {
            Backing::Pool { exposed, .. } => exposed.load(Relaxed),
            Backing::Foreign(_) | Backing::Imported(_) | Backing::Alias(..) => true,
        }
    }

    /// The size in bytes.
    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether the size is zero.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Device, shared or host.
    pub fn kind(&self) -> UsmKind {
        self.allocation.kind
    }

    /// The context in which the address is valid.
    pub fn context(&self) -> &Context {
        &self.allocation.context
    }

    /// The device that the memory was allocated for.
    pub fn device(&self) -> &Device {
        &self.context().devices()[self.allocation.device]
    }

    /// Whether the host can read and write it in place.
    pub fn is_host_accessible(&self) -> bool {
        self.allocation.host_accessible
    }

    /// The `len` bytes from `offset` on.
    pub fn slice(&self, offset: usize, len: usize) -> Result<Self> {
        if offset.checked_add(len).is_none_or(|end| end > self.len) {
            bail!(
                Value,
                "{len} bytes at offset {offset} pass the end of {} bytes of memory",
                self.len
            );
        }
        Ok(Self { allocation: self.allocation.clone(), address: self.address + offset, len })
    }

    /// The allocation that has the tickets of this memory.
    #[inline]
    fn tracked(&self) -> &Allocation {
        if let Backing::Alias(own, _) = &self.allocation.source { own } else { &self.allocation }
    }

    /// Waits for all submitted work that uses any part of the allocation, and reports its failure.
    #[inline]
    pub fn wait(&self) -> Result<()> {
        if !self.tracked().queued.load(Relaxed) {
            return self.context().origin().check();
        }
        let tickets = self.tracked().tickets.lock().clone();
        tickets.iter().try_for_each(|ticket| ticket.timeline.wait(ticket.number))
    }

    /// The unfinished work on this memory in other timelines than `own`.
    #[inline]
    pub(crate) fn pending_elsewhere(&self, own: &Arc<Timeline>) -> Tickets {
        if !self.tracked().queued.load(Relaxed) {
            return Tickets::new();
        }
        let tickets = self.tracked().tickets.lock();
        tickets
            .iter()
            .filter(|ticket| !ticket.is_on(own) && !ticket.has_passed())
            .cloned()
            .collect()
    }

    /// Records that submission `number` of `timeline` uses this memory.
    pub(crate) fn used_by(&self, timeline: &Arc<Timeline>, number: u64) {
        let mut tickets = self.tracked().tickets.lock();
        self.tracked().queued.store(true, Relaxed);
        match tickets.iter_mut().find(|ticket| ticket.is_on(timeline)) {
            Some(ticket) => ticket.number = number,
            None => {
                tickets.retain(|ticket| !ticket.is_spent());
                tickets.push(Ticket { timeline: timeline.clone(), number });
            }
        }
    }
}

impl std::fmt::Debug for Usm {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Usm({} {} bytes at {:#x})", self.len, self.kind().name(), self.address)
    }
}
