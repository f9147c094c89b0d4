//! Counting the true elements of a mask, and moving the elements that they mark.
//!
//! A mask is read in blocks of 64 elements, each as the bits of one word.

#[cfg(target_arch = "x86_64")]
mod x86;

use std::ops::Range;
use std::slice::from_raw_parts;

use anyq_ir::{Compact, Packing};

use crate::Threads;
use crate::copy::{self, with_size};
use crate::simd::{Base, Isa, Simd, with_isa};
use crate::threads::{map, part};

const BLOCK: usize = 64;

/// The work on one block, for elements of `N` bytes.
trait BlockCompactor: Isa {
    /// Whether [`compress`](Self::compress) and [`expand`](Self::expand) exist.
    const SHUFFLES: bool = true;

    /// A bit for each byte that is not zero.
    fn bits(self, truths: &[u8; BLOCK]) -> u64;

    /// Copies the marked elements of `array` to the front of `packed`, and may spoil the rest.
    ///
    /// # Safety
    /// Both are valid for a block, and they are apart.
    unsafe fn compress<const N: usize>(self, _bits: u64, _array: usize, _packed: usize) {}

    /// Copies the front of `packed` to the marked elements of `array`.
    ///
    /// # Safety
    /// Both are valid for a block, and they are apart.
    unsafe fn expand<const N: usize>(self, _bits: u64, _array: usize, _packed: usize) {}
}

impl BlockCompactor for Base {
    const SHUFFLES: bool = false;

    #[inline(always)]
    fn bits(self, truths: &[u8; BLOCK]) -> u64 {
        const LOW: u64 = 0x7f7f_7f7f_7f7f_7f7f;
        truths.as_chunks().0.iter().rfold(0, |bits, &bytes| {
            // The sum carries into the top bit of each byte, and the product collects those.
            let word = u64::from_le_bytes(bytes);
            let tops = (((word & LOW) + LOW) | word) & !LOW;
            bits << 8 | (tops >> 7).wrapping_mul(0x0102_0408_1020_4080) >> 56
        })
    }
}

/// The bits of less than a block.
fn last_bits(truths: &[u8]) -> u64 {
    truths.iter().rfold(0, |bits, &truth| bits << 1 | u64::from(truth != 0))
}

fn count_part(simd: Simd, mask: &[u8]) -> usize {
    let (blocks, rest) = mask.as_chunks();
    let mut count = last_bits(rest).count_ones() as usize;
    with_isa!(simd, isa => isa.enable(#[inline(always)] || {
        for block in blocks {
            count += isa.bits(block).count_ones() as usize;
        }
    }));
    count
}

/// The number of bytes that are not zero.
pub fn count(mask: &[u8], threads: &dyn Threads) -> usize {
    let simd = Simd::best();
    match threads.tasks(mask.len() as f32 / 64.0) {
        1 => count_part(simd, mask),
        tasks => {
            let parts = mask.chunks(mask.len().div_ceil(tasks));
            map(threads, parts, |part| count_part(simd, part)).into_iter().sum()
        }
    }
}

/// Moves the elements that a mask marks, or lists their positions.
///
/// # Safety
/// The mask, the packed vector and the array are valid, and what is written overlaps neither other.
pub unsafe fn compact(compact: &Compact, threads: &dyn Threads) {
    // SAFETY: the processor has `Simd::best()`, the operands are valid, and what is written
    // overlaps no other.
    unsafe { compact_with(Simd::best(), compact, threads) }
}

/// As [`compact`], with the given instructions.
pub unsafe fn compact_with(simd: Simd, compact: &Compact, threads: &dyn Threads) {
    let Compact { len, count, .. } = *compact;
    let size = match compact.packing {
        Packing::Positions => 8,
        Packing::Read { dtype, .. } | Packing::Write { dtype, .. } => dtype.size(),
    };
    // SAFETY: the mask has `len` bytes.
    let mask = unsafe { from_raw_parts(compact.mask as *const u8, len) };
    // SAFETY: the ranges below are within the mask and the packed vector, and no two overlap.
    let run = |marks, packed| unsafe {
        with_size!(size, N => with_isa!(simd, isa => isa.enable(
            #[inline(always)] || move_part::<_, N>(isa, compact, marks, packed)
        )))
    };
    // Each marked element may cost a cache miss, until the array is simply streamed.
    let nanoseconds = len as f32 / 32.0 + (3.0 * count as f32).min((len * size) as f32 / 32.0);
    let tasks = threads.tasks(nanoseconds);
    if tasks == 1 {
        return run(0..len, 0..count);
    }
    let each = len.div_ceil(tasks).next_multiple_of(BLOCK);
    let parts = len.div_ceil(each);
    let before_last = mask.chunks(each).take(parts - 1);
    let counts = match threads.tasks(len as f32 / 64.0) {
        1 => before_last.map(|part| count_part(simd, part)).collect(),
        _ => map(threads, before_last, |part| count_part(simd, part)),
    };
    let mut bounds = vec![0];
    for (at, own) in counts.into_iter().enumerate() {
        bounds.push(count.min(bounds[at] + own));
    }
    bounds.push(count);
    threads.for_each(parts, &|at| run(part(at, each, len), bounds[at]..bounds[at + 1]));
}

/// Pairs the true elements among `marks` with the `packed` ones, for as long as there are both.
///
/// # Safety
/// That of [`compact`], for elements of `N` bytes and ranges that are within their vectors.
#[inline(always)]
unsafe fn move_part<I: BlockCompactor, const N: usize>(
    isa: I,
    compact: &Compact,
    marks: Range<usize>,
    Range { start: mut next, end }: Range<usize>,
) {
    // SAFETY: the range is within the mask.
    let mask = unsafe { from_raw_parts((compact.mask + marks.start) as *const u8, marks.len()) };
    let (blocks, rest) = mask.as_chunks();
    let Compact { packed, packing, .. } = *compact;
    for block in 0..=blocks.len() {
        let mut bits = match blocks.get(block) {
            Some(truths) => isa.bits(truths),
            None => last_bits(rest),
        };
        if bits == 0 {
            continue;
        }
        let (first, ones) = (marks.start + block * BLOCK, bits.count_ones() as usize);
        if I::SHUFFLES && ones > 2 + N / 2 && block < blocks.len() && next + BLOCK <= end {
            let cells = packed + next * N;
            // SAFETY: the block is whole, and so many packed elements are left in this part.
            unsafe {
                match packing {
                    Packing::Read { array, .. } => {
                        isa.compress::<N>(bits, array + first * N, cells)
                    }
                    Packing::Write { array, .. } => isa.expand::<N>(bits, array + first * N, cells),
                    Packing::Positions if N == 8 => {
                        let positions: [usize; BLOCK] = std::array::from_fn(|at| first + at);
                        isa.compress::<N>(bits, positions.as_ptr() as usize, cells);
                    }
                    Packing::Positions => {}
                }
            }
            next += ones;
            continue;
        }
        for _ in 0..ones.min(end - next) {
            let (at, cell) = (first + bits.trailing_zeros() as usize, packed + next * N);
            // SAFETY: `at` is among the marks, and `next` is below `end`.
            unsafe {
                match packing {
                    Packing::Read { array, .. } => copy::bytes(cell, array + at * N, N),
                    Packing::Write { array, .. } => copy::bytes(array + at * N, cell, N),
                    Packing::Positions => *(cell as *mut i64) = at as i64,
                }
            }
            (bits, next) = (bits & (bits - 1), next + 1);
        }
    }
    if !matches!(packing, Packing::Write { .. }) {
        // SAFETY: these cells are in this part. They are left over only if the mask has changed.
        unsafe { ((packed + next * N) as *mut u8).write_bytes(0, (end - next) * N) };
    }
}
