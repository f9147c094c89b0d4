//! The caching allocator: freed blocks wait here, with the queued work that still uses them.

use crate::timeline::{Ticket, Tickets, Timeline};
use crate::{Device, ErrorKind, Lock, Result, UsmKind, bail, blocking, error, hal};
use rustc_hash::FxHashMap;
use std::sync::Arc;

/// The alignment of every block: that of OpenCL C's widest type, and of a pair of cache lines.
const ALIGNMENT: usize = 128;

/// The memory that a context has from its driver, in bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct MemoryUsage {
    /// What live allocations take, rounded up to their size classes.
    pub in_use: usize,
    /// What has been freed and is kept for reuse.
    pub cached: usize,
}

/// One allocation of the driver.
pub(crate) struct Block {
    pub address: usize,
    pub capacity: usize,
    pub tickets: Tickets,
}

/// The blocks of one kind of memory on one device of a context.
pub(crate) struct Pool {
    context: Arc<dyn hal::Context>,
    index: usize,
    device: Device,
    kind: UsmKind,
    pub alignment: usize,
    /// The most that stays cached.
    limit: usize,
    state: Lock<State>,
}

#[derive(Default)]
struct State {
    /// The free blocks of each capacity, oldest first, with the time of their release.
    free: FxHashMap<usize, Vec<(u64, Block)>>,
    clock: u64,
    usage: MemoryUsage,
}

/// Eight sizes for each power of two, so that at most an eighth is wasted.
fn size_class(bytes: usize) -> usize {
    let bytes = bytes.max(1);
    bytes.next_multiple_of(((1 << bytes.ilog2()) / 8).max(ALIGNMENT))
}

impl Pool {
    pub fn new(
        context: Arc<dyn hal::Context>,
        index: usize,
        device: Device,
        kind: UsmKind,
    ) -> Self {
        let info = device.info();
        // Memory that the rest of the machine needs too is given back sooner.
        let share = if kind == UsmKind::Device && !info.host_unified_memory { 4 } else { 8 };
        let limit = usize::try_from(info.global_mem_size / share).unwrap_or(usize::MAX);
        let alignment = ALIGNMENT.min(info.usm_alignment.max(1));
        Self { context, index, device, kind, alignment, limit, state: Lock::default() }
    }

    pub fn usage(&self) -> MemoryUsage {
        self.state.lock().usage
    }

    /// A cached block that nothing uses, but perhaps earlier work of `timeline`.
    #[inline]
    pub fn reuse(&self, bytes: usize, timeline: Option<&Arc<Timeline>>) -> Option<Block> {
        let ready = |t: &Ticket| t.has_passed() || timeline.is_some_and(|own| t.is_on(own));
        let capacity = size_class(bytes.min(isize::MAX as usize));
        let mut state = self.state.lock();
        let blocks = state.free.get_mut(&capacity)?;
        let at = blocks.iter().rposition(|(_, block)| block.tickets.iter().all(ready))?;
        let (_, mut block) = blocks.remove(at);
        state.usage.cached -= capacity;
        state.usage.in_use += capacity;
        block.tickets.retain(|ticket| !ticket.has_passed());
        Some(block)
    }

    /// A block from the driver. If there is no room, calls `make_room` and tries once more.
    pub fn allocate(&self, bytes: usize, make_room: impl FnOnce() -> Result<()>) -> Result<Block> {
        let (device, kind) = (&self.device, self.kind.name());
        if !device.has_usm(self.kind) {
            bail!(Unsupported, "{device} has no {kind} USM; ask for \"device\" memory");
        }
        let exhausted = |outcome: &Result<Block>| {
            outcome.as_ref().is_err_and(|error| error.kind() == ErrorKind::OutOfMemory)
        };
        let total = device.info().global_mem_size;
        let mut cause = String::new();
        // Some drivers promise any amount and fail at first touch. Host memory has another limit.
        let on_device = self.kind != UsmKind::Host || device.info().host_unified_memory;
        if bytes < isize::MAX as usize / 2 && !(on_device && bytes as u64 > total) {
            let mut outcome = self.ask_driver(size_class(bytes));
            if exhausted(&outcome) {
                make_room()?;
                outcome = self.ask_driver(bytes.max(1).next_multiple_of(ALIGNMENT));
            }
            match outcome {
                Err(error) if exhausted(&outcome) => cause = format!(": {error}"),
                other => return other,
            }
        }
        let free = device.free_memory().map(|free| format!("{free} free of ")).unwrap_or_default();
        Err(error!(
            OutOfMemory,
            "cannot allocate {bytes} bytes of {kind} memory on {device}, which has {free}{total}{cause}"
        ))
    }

    fn ask_driver(&self, capacity: usize) -> Result<Block> {
        let pointer = self.context.allocate(self.index, self.kind, capacity, self.alignment)?;
        self.state.lock().usage.in_use += capacity;
        Ok(Block { address: pointer.expose_provenance(), capacity, tickets: Tickets::new() })
    }

    /// Takes a block back. Past the limit, this frees those whose work is done.
    #[inline]
    pub fn release(&self, block: Block) {
        let mut state = self.state.lock();
        state.usage.in_use -= block.capacity;
        if state.put(block) > self.limit {
            let evicted =
                state.evict(self.limit / 2, |block| block.tickets.iter().all(Ticket::has_passed));
            drop(state);
            self.free(&evicted);
        }
    }

    /// Frees every cached block, once the work that uses it is done.
    pub fn trim(&self) -> Result<()> {
        let blocks = self.state.lock().evict(0, |_| true);
        let mut tickets = blocks.iter().flat_map(|block| &block.tickets);
        if let Err(error) = tickets.try_for_each(|t| t.timeline.settle(t.number, true)) {
            let mut state = self.state.lock();
            blocks.into_iter().for_each(|block| _ = state.put(block));
            return Err(error);
        }
        self.free(&blocks);
        Ok(())
    }

    /// Some drivers wait here for all work on the device, so the host's other threads go on.
    fn free(&self, blocks: &[Block]) {
        let free = |&Block { address, capacity, .. }: &Block| {
            let pointer = std::ptr::with_exposed_provenance_mut(address);
            // SAFETY: the block came from `ask_driver`, has left the pool, and its work is done.
            unsafe { self.context.free(self.index, self.kind, pointer, capacity, self.alignment) }
        };
        if !blocks.is_empty() {
            blocking(|| blocks.iter().for_each(free));
        }
    }
}

impl State {
    /// Caches a block, and returns how much is cached.
    fn put(&mut self, block: Block) -> usize {
        self.clock += 1;
        self.usage.cached += block.capacity;
        self.free.entry(block.capacity).or_default().push((self.clock, block));
        self.usage.cached
    }

    /// Removes the oldest of the blocks that are `ready` until no more than `keep` is cached.
    #[cold]
    fn evict(&mut self, keep: usize, ready: impl Fn(&Block) -> bool) -> Vec<Block> {
        let mut all: Vec<_> = self.free.drain().flat_map(|(_, blocks)| blocks).collect();
        all.sort_unstable_by_key(|(released, _)| *released);
        let mut evicted = Vec::new();
        for (released, block) in all {
            if self.usage.cached > keep && ready(&block) {
                self.usage.cached -= block.capacity;
                evicted.push(block);
            } else {
                self.free.entry(block.capacity).or_default().push((released, block));
            }
        }
        evicted
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        // A context outlives the work of its queues, but not that of others on its host memory.
        _ = self.trim();
    }
}
