//! Copies that put a factor in the order in which a kernel reads it.

use super::product::{MatrixView, parts};
use super::simd::ProductVector;

/// Copies a matrix of `[rows, columns]` to `to`, as one panel after another. A panel has the
/// columns of a tile, in contiguous rows.
///
/// # Safety
/// The matrix is valid, and `to` has room for whole panels.
#[inline(always)]
pub unsafe fn panels<V: ProductVector, const P: usize>(
    to: usize,
    from: MatrixView,
    [rows, columns]: [usize; 2],
) {
    let (size, width) = (P * size_of::<V::Lane>(), TILE_VECTORS * V::LANES / P);
    let panel =
        |index: usize| MatrixView::contiguous(to + index * rows * width * size, width, size);
    let whole = if from.across == size as isize { columns / width } else { 0 };
    // Reading a few rows side by side keeps both the reads and the writes sequential.
    for rows in parts(if whole > 0 { rows } else { 0 }, 8) {
        for index in 0..whole {
            for row in rows.clone() {
                let (to, from) = (panel(index).at(row, 0), from.at(row, index * width));
                for offset in (0..TILE_VECTORS).map(|vector| vector * size_of::<V>()) {
                    // SAFETY: the vector is within a contiguous row of a whole panel.
                    unsafe { V::load(from + offset, None).store(to + offset, None) };
                }
            }
        }
    }
    for (index, columns) in parts(columns, width).enumerate().skip(whole) {
        let (from, shape) = (from.from(0, columns.start), [rows, columns.len()]);
        // SAFETY: these are columns of the matrix, and no more than a panel has.
        unsafe { copy::<[V::Lane; P]>(panel(index), from, shape) };
    }
}

/// Copies a matrix of `[rows, columns]` to one whose rows are contiguous.
///
/// # Safety
/// Both are valid, and they have no element in common.
#[inline(always)]
pub unsafe fn copy<T: Copy>(to: MatrixView, from: MatrixView, [rows, columns]: [usize; 2]) {
    /// The side of the squares that are transposed in registers.
    const SIDE: usize = 4;
    let size = size_of::<T>() as isize;
    let to = MatrixView { across: size, ..to };
    let copy_row = |from: MatrixView, row, start| {
        for column in start..columns {
            // SAFETY: the element is within both matrices.
            unsafe {
                let value = (from.at(row, column) as *const T).read_unaligned();
                (to.at(row, column) as *mut T).write_unaligned(value);
            }
        }
    };
    let [squared_rows, squared_columns] =
        [rows, columns].map(|extent| if from.down == size { extent / SIDE * SIDE } else { 0 });
    for column in (0..squared_columns).step_by(SIDE) {
        for row in (0..squared_rows).step_by(SIDE) {
            // SAFETY: the square is within both matrices, of which one has contiguous columns and
            // the other contiguous rows.
            unsafe {
                let square: [[T; SIDE]; SIDE] = std::array::from_fn(|index| {
                    (from.at(row, column + index) as *const [T; SIDE]).read_unaligned()
                });
                for index in 0..SIDE {
                    let line = square.map(|column| column[index]);
                    (to.at(row + index, column) as *mut [T; SIDE]).write_unaligned(line);
                }
            }
        }
    }
    for row in if squared_columns == columns { squared_rows } else { 0 }..rows {
        let start = if row < squared_rows { squared_columns } else { 0 };
        // With a constant stride, the compiler reverses whole vectors.
        match from.across == -size {
            true => copy_row(MatrixView { across: -size, ..from }, row, start),
            false => copy_row(from, row, start),
        }
    }
}

/// The vectors in a row of a tile. The tallest tile then fills three quarters of the registers.
pub const TILE_VECTORS: usize = 3;
