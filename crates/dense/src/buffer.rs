//! The buffer that faer allocates at a thread's first product, and keeps. It ends the process if the
//! system refuses, so the memory is asked for here first.

use crate::Matrix;
use faer::{Accum, Mat, Par};
use std::cell::Cell;
use std::path::Path;
use std::sync::{LazyLock, Mutex, PoisonError};

/// faer multiplies without a buffer up to so many rows, columns and terms.
const SMALL: usize = 16;
/// Room for what other threads allocate between the question and faer's own request.
const MARGIN: usize = 2 << 20;

thread_local! {
    /// Whether this thread has its buffer, and whether all threads of its pool are known to.
    static RESERVED: Cell<bool> = const { Cell::new(false) };
    static POOL_RESERVED: Cell<bool> = const { Cell::new(false) };
}

/// Whether this product may use the buffer. Those that are small or have a plain vector do not.
pub fn needs_buffer(left: Matrix, right: Matrix) -> bool {
    let ([m, k], [_, n]) = (left.shape, right.shape);
    let is_plain = |matrix: Matrix| matches!(matrix.strides, [1, (0..)] | [(0..), 1]);
    let with_vector = n == 1 && right.strides[0] == 1 && is_plain(left)
        || m == 1 && left.strides[1] == 1 && is_plain(right);
    (m * n).saturating_mul(k) > SMALL.pow(3) && !with_vector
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
    let factor = Mat::<f64>::zeros(2 * SMALL, 2 * SMALL);
    let (mut product, mut block) = (factor.clone(), Vec::<u8>::new());
    block.try_reserve_exact(*BYTES).map_err(|_| *BYTES)?;
    // The optimiser takes an allocation that is never used to succeed.
    drop(std::hint::black_box(block));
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
    use crate::Field;
    use std::alloc::{GlobalAlloc, Layout, System};

    thread_local!(static LARGEST: Cell<usize> = const { Cell::new(0) });

    struct Recording;

    // SAFETY: the system's allocator does the work.
    unsafe impl GlobalAlloc for Recording {
        unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
            LARGEST.set(LARGEST.get().max(layout.size()));
            // SAFETY: the layout is the caller's, who has the same contract.
            unsafe { System.alloc(layout) }
        }

        unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
            // SAFETY: the block came from the system's allocator, with this layout.
            unsafe { System.dealloc(pointer, layout) }
        }
    }

    #[global_allocator]
    static ALLOCATOR: Recording = Recording;

    /// Whether a product is said to need the buffer, and the largest allocation that it makes.
    fn multiply([m, n, k]: [usize; 3]) -> (bool, usize) {
        let (input, mut output) = (vec![0.0f64; m.max(n) * k], vec![0.0f64; m * n]);
        let matrix =
            |address, shape: [usize; 2]| Matrix { address, shape, strides: [shape[1] as isize, 1] };
        let [left, right] = [[m, k], [k, n]].map(|shape| matrix(input.as_ptr() as usize, shape));
        let product = matrix(output.as_mut_ptr() as usize, [m, n]);
        LARGEST.set(0);
        // SAFETY: the input holds either factor, and the output is apart from it.
        unsafe { crate::matmul(Field::F64, product, left, right, 1) };
        (needs_buffer(left, right), LARGEST.get())
    }

    #[test]
    fn faer_allocates_no_more_than_is_asked_for_and_only_then() {
        let on_new_thread = |work: fn() -> (bool, usize)| std::thread::spawn(work).join().unwrap();
        let (needed, bytes) = on_new_thread(|| multiply([64; 3]));
        assert!(needed && (1..=buffer_bytes()).contains(&bytes), "{bytes}");
        assert_eq!(on_new_thread(|| multiply([SMALL; 3])), (false, 0));
        assert_eq!(on_new_thread(|| multiply([200, 1, 200])), (false, 0));
        assert_eq!(on_new_thread(|| multiply([1, 200, 200])), (false, 0));
        let after = on_new_thread(|| reserve_buffers(1).map(|()| multiply([64; 3])).unwrap());
        assert!(after.1 < MARGIN);
    }
}
