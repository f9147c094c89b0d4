//! Large copies between a card and pageable memory.
//!
//! The bus reads and writes only pinned memory. The driver bounces the rest through a buffer on
//! one thread, at a fraction of the bus's speed. Here several threads each fill or drain one
//! pinned buffer while the bus works on their other one.

use super::api::Handle;
use super::card::Card;
use super::constants::{DEVICE_MEMORY, MEMORY_TYPE};
use super::event::Event;
use crate::{Result, ThreadPool, UsmKind};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{LazyLock, Mutex, MutexGuard, OnceLock, PoisonError};

/// The size of a buffer: some 40 microseconds on the bus, and one huge page.
pub(super) const CHUNK: usize = 2 << 20;
/// Below this, waking threads gains nothing.
const SMALLEST: usize = 2 * CHUNK;
/// Enough to fill a PCIe 5 link.
const MOST_THREADS: usize = 8;

static THREADS: LazyLock<ThreadPool> = LazyLock::new(|| {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    ThreadPool::new(cores.min(MOST_THREADS), Vec::new())
});

/// A card's idle double buffers. They are made when first needed, and kept.
#[derive(Default)]
pub(super) struct Staging(Mutex<Vec<DoubleBuffer>>);

impl Staging {
    fn idle(&self) -> MutexGuard<'_, Vec<DoubleBuffer>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The two buffers of one thread: it fills or drains one while the bus works on the other.
type DoubleBuffer = [PinnedBuffer; 2];

/// [`CHUNK`] bytes of pinned memory.
struct PinnedBuffer {
    memory: *mut u8,
    /// The end of the latest transfer that uses it.
    busy: Option<Event>,
}

// SAFETY: a buffer owns its memory, which any thread may use.
unsafe impl Send for PinnedBuffer {}

impl PinnedBuffer {
    fn wait(&mut self) -> Result<()> {
        self.busy.take().map_or(Ok(()), |event| event.finish())
    }
}

/// A copy, which its threads take a chunk at a time.
struct StagedCopy {
    card: &'static Card,
    stream: Handle,
    to: *mut u8,
    from: *const u8,
    bytes: usize,
    taken: AtomicUsize,
}

// SAFETY: each chunk of the two ranges is given to one thread.
unsafe impl Sync for StagedCopy {}

/// Copies on a stream of `card`, which is current. This may block until the copy is done.
///
/// # Safety
/// The stream is live, and both ranges stay valid until the copy is done.
pub(super) unsafe fn copy(
    card: &'static Card,
    stream: Handle,
    to: *mut u8,
    from: *const u8,
    bytes: usize,
) -> Result<()> {
    let api = card.api;
    let upload = match (bytes >= SMALLEST).then(|| (memory_type(card, to), memory_type(card, from)))
    {
        Some((DEVICE_MEMORY, PAGEABLE)) => true,
        Some((PAGEABLE, DEVICE_MEMORY)) => false,
        // SAFETY: the stream is live, its card is current, and both ranges stay valid until the
        // copy is done.
        _ => return unsafe { api.copy(to, from, bytes, stream) },
    };
    if !upload {
        // Earlier work must end first, and one thread waiting for it is enough.
        // SAFETY: the stream is live.
        api.check(unsafe { api.finish_stream(stream) })?;
    }
    let transfer = StagedCopy { card, stream, to, from, bytes, taken: AtomicUsize::new(0) };
    let failure = OnceLock::new();
    THREADS.for_each(THREADS.threads().min(bytes / CHUNK), &|_| {
        if let Err(error) = transfer.help(upload) {
            failure.get_or_init(|| error);
        }
    });
    failure.into_inner().map_or(Ok(()), Err)
}

/// The type of memory that the driver does not know.
const PAGEABLE: i32 = 0;

fn memory_type(card: &Card, pointer: *const u8) -> i32 {
    attribute(card, pointer, MEMORY_TYPE, PAGEABLE)
}

/// An integer attribute of `pointer`, or `answer` if the driver refuses to give one.
pub(super) fn attribute(card: &Card, pointer: *const u8, mut which: i32, mut answer: i32) -> i32 {
    let mut place = (&raw mut answer).cast();
    // SAFETY: the call writes one integer. Neither driver follows the address.
    card.api.clear(unsafe { card.api.pointer_info(1, &mut which, &mut place, pointer) });
    answer
}

impl StagedCopy {
    /// The offset and the length of a chunk that nobody has taken.
    fn take(&self) -> Option<(usize, usize)> {
        let offset = self.taken.fetch_add(CHUNK, Relaxed);
        (offset < self.bytes).then(|| (offset, CHUNK.min(self.bytes - offset)))
    }

    /// One thread's share.
    fn help(&self, upload: bool) -> Result<()> {
        let _current = self.card.enter()?;
        let idle = self.card.staging.idle().pop();
        let Some(mut buffers) = idle.or_else(|| self.new_buffers()) else {
            // With no memory to pin, the driver's slower way still works.
            return std::iter::from_fn(|| self.take()).try_for_each(|(offset, bytes)| {
                let (to, from) = (self.to.wrapping_add(offset), self.from.wrapping_add(offset));
                // SAFETY: the chunk is within both ranges.
                unsafe { self.card.api.copy(to, from, bytes, self.stream) }
            });
        };
        let result = if upload { self.upload(&mut buffers) } else { self.download(&mut buffers) };
        self.card.staging.idle().push(buffers);
        result
    }

    fn new_buffers(&self) -> Option<DoubleBuffer> {
        let memory = self.card.allocate(UsmKind::Host, 2 * CHUNK).ok()?;
        Some(
            [0, CHUNK]
                .map(|offset| PinnedBuffer { memory: memory.wrapping_add(offset), busy: None }),
        )
    }

    fn upload(&self, buffers: &mut DoubleBuffer) -> Result<()> {
        while let Some((offset, bytes)) = self.take() {
            let buffer = &mut buffers[0];
            buffer.wait()?;
            // SAFETY: the chunk is within both ranges and fits the buffer, which is idle.
            unsafe {
                buffer.memory.copy_from_nonoverlapping(self.from.add(offset), bytes);
                self.card.api.copy(self.to.add(offset), buffer.memory, bytes, self.stream)?;
            }
            buffer.busy = Some(Event::record(self.card, self.stream, false)?);
            buffers.swap(0, 1);
        }
        Ok(())
    }

    fn download(&self, buffers: &mut DoubleBuffer) -> Result<()> {
        let mut arriving = None;
        loop {
            let [requested, filled] = buffers;
            let next = self.take();
            if let Some((offset, bytes)) = next {
                requested.wait()?;
                // SAFETY: the chunk is within the source and fits the buffer, which is idle.
                unsafe {
                    self.card.api.copy(
                        requested.memory,
                        self.from.add(offset),
                        bytes,
                        self.stream,
                    )?;
                }
                requested.busy = Some(Event::record(self.card, self.stream, false)?);
            }
            if let Some((offset, bytes)) = std::mem::replace(&mut arriving, next) {
                filled.wait()?;
                // SAFETY: the chunk has arrived in the buffer, and is within the destination.
                unsafe { self.to.add(offset).copy_from_nonoverlapping(filled.memory, bytes) };
            }
            if next.is_none() {
                return Ok(());
            }
            buffers.swap(0, 1);
        }
    }
}
