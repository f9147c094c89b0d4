//! The caching allocator: freed blocks wait here, with the queued work that still uses them.

use crate::timeline::{Ticket, Tickets, Timeline};
use crate::{Device, ErrorKind, Lock, Result, UsmKind, bail, blocking, container, error, hal};
use rustc_hash::FxHashMap;
use std::sync::Arc;

/// The alignment of every block: that of OpenCL C's widest type, and of a pair of cache lines.
const ALIGNMENT: usize = 128;
/// What a pool of the host's memory may hold beyond one and a half times its peak.
const SLACK: usize = 32 << 20;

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
    /// The bytes that were last asked for.
    pub asked: usize,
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
    /// If the memory is the host's, how much of that this process can have.
    host_memory: Option<usize>,
    state: Lock<PoolState>,
}

#[derive(Default)]
struct PoolState {
    /// The free blocks of each capacity, oldest first, with the time of their release.
    free: FxHashMap<usize, Vec<(u64, Block)>>,
    clock: u64,
    usage: MemoryUsage,
    /// The bytes that live allocations asked for, and the most that they have since the last trim.
    live: usize,
    peak: usize,
}

/// Eight sizes for each power of two, so that at most an eighth is wasted.
fn size_class(bytes: usize) -> usize {
    let bytes = bytes.max(1);
    bytes.next_multiple_of(((1 << bytes.ilog2()) / 8).max(ALIGNMENT))
}

/// What a pool of the host's memory may hold beyond its `peak`.
fn spare(peak: usize) -> usize {
    peak / 2 + SLACK
}

impl Pool {
    pub fn new(
        context: Arc<dyn hal::Context>,
        index: usize,
        device: Device,
        kind: UsmKind,
    ) -> Self {
        let info = device.info();
        let bytes = |bytes| usize::try_from(bytes).unwrap_or(usize::MAX);
        let total = bytes(info.global_mem_size);
        // Memory that the rest of the machine needs too is given back sooner.
        let host_memory = (kind != UsmKind::Device || info.host_unified_memory)
            .then(|| container::memory_limit().map_or(total, |limit| total.min(bytes(limit))));
        let limit = host_memory.map_or(total / 4, |memory| memory / 8);
        let (alignment, state) = (ALIGNMENT.min(info.usm_alignment.max(1)), Lock::default());
        Self { context, index, device, kind, alignment, limit, host_memory, state }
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
        let mut block = match state.take(capacity, bytes, ready) {
            Some(block) => block,
            None if self.excess(&state, bytes) > 0 => state.take_larger(bytes, ready)?,
            None => return None,
        };
        block.tickets.retain(|ticket| !ticket.has_passed());
        Some(block)
    }

    /// How much of the cache must go before the driver is asked for `bytes`. Only that makes a pool
    /// grow, so the host's stays within half as much again as its peak, and leaves a quarter of the
    /// memory that the process can have.
    fn excess(&self, state: &PoolState, bytes: usize) -> usize {
        let Some(memory) = self.host_memory.filter(|_| bytes < isize::MAX as usize / 2) else {
            return 0;
        };
        let peak = state.peak.max(state.live + bytes);
        let budget = (peak + spare(peak)).min(memory / 4 * 3);
        let MemoryUsage { in_use, cached } = state.usage;
        (in_use + cached + size_class(bytes)).saturating_sub(budget).min(cached)
    }

    /// Frees the [`excess`](Self::excess), as far as its work is done.
    fn shed(&self, bytes: usize) {
        let mut state = self.state.lock();
        let (excess, cached) = (self.excess(&state, bytes), state.usage.cached);
        if excess > 0 {
            // Evicting sorts the whole cache, so it is not done for one small block at a time.
            let evicted = state.evict(cached - excess.max(cached / 16), Block::is_idle);
            drop(state);
            self.free(&evicted);
        }
    }

    /// A block from the driver. If there is no room, calls `reclaim` and tries once more.
    pub fn allocate(&self, bytes: usize, reclaim: impl FnOnce() -> Result<()>) -> Result<Block> {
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
            self.shed(bytes);
            let mut outcome = self.ask_driver(size_class(bytes), bytes);
            if exhausted(&outcome) {
                reclaim()?;
                outcome = self.ask_driver(bytes.max(1).next_multiple_of(ALIGNMENT), bytes);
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

    fn ask_driver(&self, capacity: usize, asked: usize) -> Result<Block> {
        let pointer = self.context.allocate(self.index, self.kind, capacity, self.alignment)?;
        self.state.lock().hand_out(capacity, asked);
        Ok(Block { address: pointer.expose_provenance(), capacity, asked, tickets: Tickets::new() })
    }

    /// Takes a block back. Past the limit, this frees those whose work is done.
    #[inline]
    pub fn release(&self, block: Block) {
        let mut state = self.state.lock();
        state.usage.in_use -= block.capacity;
        state.live -= block.asked;
        if state.put(block) > self.limit {
            let evicted = state.evict(self.limit / 2, Block::is_idle);
            drop(state);
            self.free(&evicted);
        }
    }

    /// Takes back a block that must not be reused, and whose work is done.
    pub fn discard(&self, block: &Block) {
        let mut state = self.state.lock();
        state.usage.in_use -= block.capacity;
        state.live -= block.asked;
        drop(state);
        self.free(std::slice::from_ref(block));
    }

    /// Frees every cached block, once the work that uses it is done.
    pub fn trim(&self) -> Result<()> {
        let mut state = self.state.lock();
        state.peak = state.live;
        let blocks = state.evict(0, |_| true);
        drop(state);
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

impl Block {
    fn is_idle(&self) -> bool {
        self.tickets.iter().all(Ticket::has_passed)
    }
}

impl PoolState {
    #[inline]
    fn hand_out(&mut self, capacity: usize, asked: usize) {
        self.usage.in_use += capacity;
        self.live += asked;
        self.peak = self.peak.max(self.live);
    }

    /// The newest block of `capacity` whose tickets are `ready`.
    #[inline]
    fn take(
        &mut self,
        capacity: usize,
        asked: usize,
        ready: impl Fn(&Ticket) -> bool,
    ) -> Option<Block> {
        let blocks = self.free.get_mut(&capacity)?;
        let at = blocks.iter().rposition(|(_, block)| block.tickets.iter().all(&ready))?;
        let (_, block) = blocks.remove(at);
        self.usage.cached -= capacity;
        self.hand_out(capacity, asked);
        Some(Block { asked, ..block })
    }

    /// The least block of up to about twice the size, so that a loop over several sizes still hits
    /// the cache when a block for each would be too much. What is wasted counts as spare.
    #[cold]
    fn take_larger(&mut self, asked: usize, ready: impl Fn(&Ticket) -> bool) -> Option<Block> {
        let may_waste = spare(self.peak).saturating_sub(self.usage.in_use - self.live);
        let fits = asked..=(asked + may_waste).min(2 * size_class(asked));
        let mut capacities: Vec<_> =
            self.free.keys().copied().filter(|it| fits.contains(it)).collect();
        capacities.sort_unstable();
        capacities.into_iter().find_map(|capacity| self.take(capacity, asked, &ready))
    }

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
