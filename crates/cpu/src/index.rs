//! Listing the true elements of a mask, and writing through offsets.

use std::ops::Range;
use std::slice::from_raw_parts;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use anyq_ir::{Collision, Compact, DType, Op, Scatter};

use crate::Threads;
use crate::buffer::with_tiles;
use crate::copy::{self, Transfer, with_size};
use crate::loops::{TABLE, widens};
use crate::plan::MIN_TILE;
use crate::threads::part;

/// Lists the positions of the true elements.
///
/// # Safety
/// The mask and the output are valid.
pub unsafe fn compact(compact: &Compact, threads: &dyn Threads) {
    // SAFETY: the caller's contract.
    let mask = unsafe { from_raw_parts(compact.mask as *const u8, compact.len) };
    let each = mask.len().div_ceil(threads.tasks(mask.len() as f32));
    let counts: Vec<_> = mask.chunks(each).map(|_| AtomicUsize::new(0)).collect();
    threads.for_each(counts.len() - 1, &|at| {
        let in_bytes = |chunk: &[u8]| chunk.iter().map(|&truth| u8::from(truth != 0)).sum::<u8>();
        let chunks = mask[part(at, each, mask.len())].chunks(128);
        counts[at].store(chunks.map(|chunk| usize::from(in_bytes(chunk))).sum(), Relaxed);
    });
    let before =
        |at| counts[..at].iter().map(|count| count.load(Relaxed)).sum::<usize>().min(compact.count);
    threads.for_each(counts.len(), &|at| {
        let (start, end) =
            (before(at), if at + 1 == counts.len() { compact.count } else { before(at + 1) });
        // SAFETY: the output has `count` positions, and this range of them is ours.
        let output = unsafe {
            std::slice::from_raw_parts_mut((compact.output as *mut i64).add(start), end - start)
        };
        let mut found = 0;
        for position in part(at, each, mask.len()) {
            // Every position is written, and the next one overwrites it unless it was wanted.
            let Some(cell) = output.get_mut(found) else { break };
            *cell = position as i64;
            found += usize::from(mask[position] != 0);
        }
        // If the mask has changed since it was counted, the positions are still within it.
        output[found..].fill(0);
    });
}

/// Writes rows at their offsets.
///
/// # Safety
/// The values, the offsets and all that they lead to are valid.
pub unsafe fn scatter(scatter: &Scatter, threads: &dyn Threads) {
    let [rows, columns] = scatter.shape;
    // SAFETY: the caller's contract. Tasks have rows of their own where those cannot collide, and
    // otherwise columns of their own, so that colliding rows are written in order.
    unsafe {
        match scatter.collision {
            Collision::Impossible => threads.share(rows, columns as f32 + 2.0, &|rows| {
                write_rows(scatter, rows, 0..columns);
            }),
            _ => threads.share(columns.div_ceil(MIN_TILE), (rows * MIN_TILE) as f32, &|strips| {
                write_rows(
                    scatter,
                    0..rows,
                    strips.start * MIN_TILE..columns.min(strips.end * MIN_TILE),
                );
            }),
        }
    }
}

unsafe fn write_rows(scatter: &Scatter, rows: Range<usize>, columns: Range<usize>) {
    let (size, [row_stride, stride]) = (scatter.dtype.size(), scatter.value_strides);
    // SAFETY: there is an offset for each row.
    let offsets = unsafe { from_raw_parts(scatter.offsets as *const i64, scatter.shape[0]) };
    let ends = |row: usize, column: usize| {
        let to = copy::step(
            scatter.target.wrapping_add(offsets[row] as usize),
            column,
            scatter.target_stride,
        );
        (to, copy::step(copy::step(scatter.values, row, row_stride), column, stride))
    };
    let Collision::Combine(op) = scatter.collision else {
        let whole = stride == size as isize && scatter.target_stride == stride && columns.len() > 4;
        // SAFETY: the caller's contract.
        return with_size!(size, N => unsafe {
            for row in rows {
                if whole {
                    let (to, from) = ends(row, columns.start);
                    copy::bytes(to, from, columns.len() * N);
                } else {
                    let cells = columns.clone().map(|column| ends(row, column));
                    cells.for_each(|(to, from)| copy::bytes(to, from, N));
                }
            }
        });
    };
    let folds = TABLE.get(op, scatter.dtype, scatter.dtype).folds;
    if let (Some(folds), 1, false) = (folds, columns.len(), widens(op, scatter.dtype)) {
        for (to, from) in rows.map(|row| ends(row, columns.start)) {
            // SAFETY: the caller's contract.
            unsafe { folds.accumulate.unary((to, 1), (from, 1)) };
        }
        return;
    }
    with_tiles(5 * TILE_BYTES, |room| {
        let tiles = [0, 1, 2, 3, 4].map(|tile| room + tile * TILE_BYTES);
        for row in rows {
            for column in columns.clone().step_by(MIN_TILE) {
                let ((to, from), count) = (ends(row, column), MIN_TILE.min(columns.end - column));
                // SAFETY: the caller's contract, and a tile holds `count` elements of any type.
                unsafe {
                    Transfer::Load(size).run(tiles[0], to, &[(count, scatter.target_stride)]);
                    Transfer::Load(size).run(tiles[1], from, &[(count, stride)]);
                    combine(op, scatter.dtype, tiles.map(|tile| (tile, count)));
                    Transfer::Store(size).run(tiles[2], to, &[(count, scatter.target_stride)]);
                }
            }
        }
    });
}

const TILE_BYTES: usize = 16 * MIN_TILE;

/// Applies `op` to the first two tiles and leaves the result in the third. The others are spare.
unsafe fn combine(op: Op, dtype: DType, [a, b, result, wide_a, wide_b]: [(usize, usize); 5]) {
    let body = TABLE.get(op, dtype, dtype).plain;
    // SAFETY: the caller vouches for five tiles that are apart.
    unsafe {
        if !widens(op, dtype) {
            return body.call(result, [a, b, b]);
        }
        let widen = TABLE.casts.get(DType::F16, DType::F32);
        widen.unary(wide_a, a);
        widen.unary(wide_b, b);
        body.call(a, [wide_a, wide_b, wide_b]);
        TABLE.casts.get(DType::F32, DType::F16).unary(result, a);
    }
}
