//! The buffer that faer allocates at a thread's first product, and keeps. It ends the process if the
//! system refuses, so the memory is asked for here first.

use faer::{Accum, Mat, Par};
use std::cell::Cell;
use std::path::Path;
use std::sync::{LazyLock, Mutex, PoisonError};

/// faer multiplies without a buffer up to so many rows, columns and terms.
const SMALL: usize = 16;
/// Room for what is allocated between the question and faer's own request. Any allocation may make
/// glibc map 128 MiB of addresses, of which it keeps half for a thread's arena. Threads that have
/// just started do that at the same moment, so there is room for four.
const MARGIN: usize = 4 * (130 << 20);

thread_local! {
    /// Whether this thread has its buffer, and whether all threads of its pool are known to.
    static RESERVED: Cell<bool> = const { Cell::new(false) };
    static POOL_RESERVED: Cell<bool> = const { Cell::new(false) };
}

/// Gives this thread its buffer, or with several `threads`, each thread of the current `rayon` pool.
///
/// # Errors
/// The bytes that the system refused.
pub fn reserve_buffers(threads: usize) -> Result<(), usize> {
    if threads > 1 && !POOL_RESERVED.get() {
        rayon::broadcast(|_| reserve()).into_iter().collect::<Result<(), _>>()?;
        rayon::broadcast(|_| POOL_RESERVED.set(true));
    }
    if RESERVED.get() { Ok(()) } else { reserve() }
}

#[cold]
fn reserve() -> Result<(), usize> {
    static BYTES: LazyLock<usize> = LazyLock::new(|| buffer_bytes() + MARGIN);
    /// Two threads must not be promised the same memory.
    static TURN: Mutex<()> = Mutex::new(());
    if RESERVED.get() {
        return Ok(());
    }
    let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    let mut block = Vec::<u8>::new();
    block.try_reserve_exact(*BYTES).map_err(|_| *BYTES)?;
    // The optimiser takes an allocation that is never used to succeed.
    drop(std::hint::black_box(block));
    let factor = Mat::<f64>::zeros(2 * SMALL, 2 * SMALL);
    let mut product = factor.clone();
    faer::linalg::matmul::matmul(&mut product, Accum::Replace, &factor, &factor, 1.0, Par::Seq);
    RESERVED.set(true);
    Ok(())
}

/// At least the size of the buffer, which faer does not tell. Its crate `private-gemm-x86` takes
/// twice the greatest of 2 MiB, four second-level caches, and a core's share of the third level for
/// each core of the machine. Other processors' kernels take less.
fn buffer_bytes() -> usize {
    let (mut siblings, mut second, mut third) = (1, 0, 0);
    let cores = std::fs::read_dir("/sys/devices/system/cpu").into_iter().flatten().flatten();
    for caches in cores.flat_map(|core| std::fs::read_dir(core.path().join("cache"))) {
        for (level, bytes, sharers) in caches.flatten().filter_map(|it| cache(&it.path())) {
            match level {
                1 => siblings = siblings.max(sharers),
                2 => second = second.max(bytes / sharers),
                3 => third = third.max(bytes / sharers),
                _ => {}
            }
        }
    }
    2 * (2 << 20).max(siblings * (4 * second).max(third * num_cpus::get_physical()))
}

/// The level and the bytes of the cache that Linux describes in `folder`, and how many hardware
/// threads share it.
fn cache(folder: &Path) -> Option<(u8, usize, usize)> {
    let read = |name| std::fs::read_to_string(folder.join(name)).ok();
    let level = read("level")?.trim().parse().ok()?;
    let kibibytes: usize = read("size")?.trim().strip_suffix('K')?.parse().ok()?;
    let mask = read("shared_cpu_map")?;
    let sharers: u32 = mask.chars().filter_map(|it| it.to_digit(16)).map(u32::count_ones).sum();
    Some((level, kibibytes << 10, sharers.max(1) as usize))
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::alloc::{GlobalAlloc, Layout, System};

    thread_local!(static LARGEST: Cell<usize> = const { Cell::new(0) });

    struct RecordingAllocator;

    // SAFETY: the system's allocator does the work.
    unsafe impl GlobalAlloc for RecordingAllocator {
        unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
            LARGEST.set(LARGEST.get().max(layout.size()));
            // SAFETY: `GlobalAlloc` is never asked for a layout of size 0.
            unsafe { System.alloc(layout) }
        }

        unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
            // SAFETY: the block came from the system's allocator, with this layout.
            unsafe { System.dealloc(pointer, layout) }
        }
    }

    #[global_allocator]
    static ALLOCATOR: RecordingAllocator = RecordingAllocator;

    /// The largest allocation that a product makes on a new thread, after `prepare`.
    fn largest_allocation(prepare: fn()) -> usize {
        let multiply = move || {
            let (factor, mut product) = (Mat::<f64>::zeros(64, 64), Mat::zeros(64, 64));
            prepare();
            LARGEST.set(0);
            faer::linalg::matmul::matmul(
                &mut product,
                Accum::Replace,
                &factor,
                &factor,
                1.0,
                Par::Seq,
            );
            LARGEST.get()
        };
        std::thread::spawn(multiply).join().unwrap()
    }

    #[test]
    fn faer_allocates_no_more_than_is_asked_for_and_only_then() {
        let bytes = largest_allocation(|| {});
        assert!((1..=buffer_bytes()).contains(&bytes), "{bytes}");
        assert!(largest_allocation(|| reserve_buffers(1).unwrap()) < 2 << 20);
    }
}
