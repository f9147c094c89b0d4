//! Writing rows at computed positions.

use std::num::Wrapping;
use std::ops::{AddAssign, Range};
use std::slice::from_raw_parts;

use anyq_ir::{Collision, Complex64, DType, Op, Scatter};

use crate::Threads;
use crate::buffer::with_tiles;
use crate::copy::{self, TileCopy, with_size};
use crate::loops::{TABLE, widens};
use crate::plan::MIN_TILE;

/// Writes rows at their positions.
///
/// # Safety
/// The values, the positions and all that they lead to are valid.
pub unsafe fn scatter(scatter: &Scatter, threads: &dyn Threads) {
    let [rows, columns] = scatter.shape;
    // SAFETY: tasks have rows of their own where those cannot collide, and otherwise columns of
    // their own, so that colliding rows are written in order.
    unsafe {
        match scatter.collision {
            Collision::Impossible => threads.share(rows, columns as f32 + 1.0, &|rows| {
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

/// Some columns of some rows of a scatter.
struct Cells<'a> {
    positions: &'a [usize],
    /// The greatest position.
    last: usize,
    columns: usize,
    /// The address of the first column at position 0, and the strides of positions and columns.
    target: (usize, [isize; 2]),
    /// The address of the first value, and the strides of rows and columns.
    values: (usize, [isize; 2]),
}

impl Cells<'_> {
    /// Calls `visit` with the first target and the first value of each row.
    #[inline(always)]
    fn each_row(&self, mut visit: impl FnMut(usize, usize)) {
        let Self { last, target: (target, [step, _]), values: (mut from, [pitch, _]), .. } = *self;
        for &position in self.positions {
            visit(copy::step(target, position.min(last), step), from);
            from = from.wrapping_add_signed(pitch);
        }
    }

    /// Calls `visit` with each target and its value.
    #[inline(always)]
    fn each(&self, visit: impl Fn(usize, usize)) {
        let (columns, to_stride, from_stride) = (self.columns, self.target.1[1], self.values.1[1]);
        if columns == 1 {
            return self.each_row(visit);
        }
        self.each_row(|to, from| {
            for at in 0..columns {
                visit(copy::step(to, at, to_stride), copy::step(from, at, from_stride));
            }
        });
    }

    /// # Safety
    /// Each target and each value is a valid `T`.
    unsafe fn add<T: Copy + AddAssign>(&self) {
        // SAFETY: the addresses are those of a target and a value.
        self.each(|to, from| unsafe { *(to as *mut T) += *(from as *const T) });
    }
}

/// # Safety
/// That of [`scatter`], and no other thread writes the targets of these cells.
unsafe fn write_rows(scatter: &Scatter, rows: Range<usize>, columns: Range<usize>) {
    let Scatter { dtype, value_strides: [pitch, stride], target_stride, .. } = *scatter;
    let values = copy::step(copy::step(scatter.values, rows.start, pitch), columns.start, stride);
    let target = copy::step(scatter.target, columns.start, target_stride);
    // SAFETY: there is a position for each row; a negative one reads as a large one.
    let positions = unsafe { from_raw_parts(scatter.positions as *const usize, scatter.shape[0]) };
    let cells = Cells {
        positions: &positions[rows],
        last: scatter.extent - 1,
        columns: columns.len(),
        target: (target, [scatter.step, target_stride]),
        values: (values, [pitch, stride]),
    };
    let (size, width) = (dtype.size(), columns.len());
    let whole = stride == size as isize && target_stride == stride && width > 4;
    // SAFETY: `cells` gives valid targets and values, of the type that each arm matches.
    unsafe {
        match (scatter.collision, dtype) {
            (Collision::Combine(Op::Add), DType::F64) if width < 32 => cells.add::<f64>(),
            (Collision::Combine(Op::Add), DType::F32) if width < 32 => cells.add::<f32>(),
            (Collision::Combine(Op::Add), DType::C128) if width < 32 => cells.add::<Complex64>(),
            (Collision::Combine(Op::Add), DType::I64 | DType::U64) if width < 32 => {
                cells.add::<Wrapping<u64>>();
            }
            (Collision::Combine(Op::Add), DType::I32 | DType::U32) if width < 32 => {
                cells.add::<Wrapping<u32>>();
            }
            (Collision::Combine(op), _) => combine_rows(&cells, op, dtype, whole),
            _ if whole => cells.each_row(|to, from| copy::bytes(to, from, width * size)),
            _ => with_size!(size, N => cells.each(|to, from| copy::bytes(to, from, N))),
        }
    }
}

/// Combines values into their targets with the loops of `op`. Rows may be contiguous, or `whole`.
///
/// # Safety
/// Each target and each value is a valid element of `dtype`.
unsafe fn combine_rows(cells: &Cells<'_>, op: Op, dtype: DType, whole: bool) {
    let (loops, size, width) = (TABLE.get(op, dtype, dtype), dtype.size(), cells.columns);
    let (to_stride, from_stride) = (cells.target.1[1], cells.values.1[1]);
    // SAFETY: every loop is for `dtype`, and gets targets, values, or room of this function's own
    // that holds as many elements of any type.
    unsafe {
        match loops.folds {
            _ if widens(op, dtype) => {}
            Some(folds) if whole || width == 1 => {
                return cells
                    .each_row(|to, from| folds.accumulate.unary((to, width), (from, width)));
            }
            _ if width <= 4 => {
                return with_size!(size, N => cells.each(|to, from| {
                    let mut result = 0u128;
                    let result = (&raw mut result) as usize;
                    loops.plain.call((result, 1), [(to, 1), (from, 1), (from, 1)]);
                    copy::bytes(to, result, N);
                }));
            }
            _ => {}
        }
        with_tiles(5 * TILE_BYTES, |scratch| {
            let tiles = [0, 1, 2, 3, 4].map(|tile| scratch + tile * TILE_BYTES);
            cells.each_row(|to, from| {
                for column in (0..width).step_by(MIN_TILE) {
                    let (to, count) =
                        (copy::step(to, column, to_stride), MIN_TILE.min(width - column));
                    let from = copy::step(from, column, from_stride);
                    TileCopy::Load(size).run(tiles[0], to, &[(count, to_stride)]);
                    TileCopy::Load(size).run(tiles[1], from, &[(count, from_stride)]);
                    combine(op, dtype, tiles.map(|tile| (tile, count)));
                    TileCopy::Store(size).run(tiles[2], to, &[(count, to_stride)]);
                }
            });
        });
    }
}

const TILE_BYTES: usize = 16 * MIN_TILE;

/// Applies `op` to the first two tiles, or to the first alone, and leaves the result in the third.
/// The others are spare.
///
/// # Safety
/// The tiles are apart, and each has room for its count of elements of any type.
unsafe fn combine(op: Op, dtype: DType, [a, b, result, wide_a, wide_b]: [(usize, usize); 5]) {
    let body = TABLE.get(op, dtype, dtype).plain;
    // SAFETY: each loop writes a tile that it does not read, and any tile can hold widened elements.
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
