//! Reducing segments of an axis.

use std::slice::from_raw_parts;

use anyq_ir::Segments;

use crate::loops::{Folds, TABLE};
use crate::{Threads, copy};

/// A longer segment is reduced by halves, which bounds the rounding error of a sum.
const BLOCK: usize = 2048;

/// Reduces each segment.
///
/// # Safety
/// The input, the starts and the output are valid.
pub unsafe fn segments(job: &Segments, threads: &dyn Threads) {
    let Segments { shape: [outer, len, inner], count, .. } = *job;
    let (folds, size) = (TABLE.folds(job.reducer.op(), job.dtype), job.dtype.size());
    // SAFETY: there are `count` starts; a negative one reads as a large one.
    let starts = unsafe { from_raw_parts(job.starts as *const usize, count) };
    let nanoseconds = 8.0 + (len * inner).div_ceil(count) as f32 / 4.0;
    threads.share(outer * count, nanoseconds, &|results| {
        let (mut matrix, mut segment) = (results.start / count, results.start % count);
        for result in results {
            let start = starts[segment].min(len - 1);
            let end = starts.get(segment + 1).map_or(len, |&next| next.clamp(start + 1, len));
            let from = job.input + (matrix * len + start) * inner * size;
            let to = job.output + result * inner * size;
            // SAFETY: the segment is within the axis, and each task has its own results.
            unsafe {
                if inner == 1 {
                    reduce(folds, size, to, from, end - start);
                } else {
                    copy::bytes(to, from, inner * size);
                    if end - start > 1 {
                        let rest = (from + inner * size, (end - start - 1) * inner);
                        folds.accumulate.unary((to, inner), rest);
                    }
                }
            }
            (matrix, segment) =
                if segment + 1 == count { (matrix + 1, 0) } else { (matrix, segment + 1) };
        }
    });
}

/// Combines the `len` elements at `from` into one at `to`.
///
/// # Safety
/// Both are valid for the type of `folds`, which has `size` bytes, and they are apart.
#[inline]
unsafe fn reduce(folds: Folds, size: usize, to: usize, from: usize, len: usize) {
    // SAFETY: the halves make up the caller's elements, and `second` holds one of any type.
    unsafe {
        if len <= BLOCK {
            return folds.rows.unary((to, 1), (from, len));
        }
        let (half, mut second) = (len / 2, 0u128);
        let second = (&raw mut second) as usize;
        reduce(folds, size, to, from, half);
        reduce(folds, size, second, from + half * size, len - half);
        folds.accumulate.unary((to, 1), (second, 1));
    }
}
