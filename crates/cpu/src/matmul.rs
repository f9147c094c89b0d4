//! Matrix products by plain loops: those of integers, and small or thin ones.

use std::num::Wrapping;
use std::ops::{Add, Mul, Range};

use anyq_ir::{Complex32, Complex64, DType, Matmul, Matrices};

use crate::Threads;
use crate::copy::step;
use crate::threads::part;

/// The columns and the terms in a block of the right factor, which stays in cache for many rows.
const BLOCK: usize = 128;

/// Multiplies matrices, adding each element's terms in order.
///
/// # Safety
/// The factors and the output are valid.
pub unsafe fn matmul(matmul: &Matmul, threads: &dyn Threads) {
    let multiply = match (matmul.dtype, matmul.dtype.size()) {
        (DType::F32, _) => multiply_part::<f32>,
        (DType::F64, _) => multiply_part::<f64>,
        (DType::C64, _) => multiply_part::<Complex32>,
        (DType::C128, _) => multiply_part::<Complex64>,
        (_, 1) => multiply_part::<Wrapping<u8>>,
        (_, 2) => multiply_part::<Wrapping<u16>>,
        (_, 4) => multiply_part::<Wrapping<u32>>,
        _ => multiply_part::<Wrapping<u64>>,
    };
    // An item is one row of a strip of columns, so that even a few share a block of the factor.
    let &Matmul { batch, m, n, k, .. } = matmul;
    let strips = n.div_ceil(BLOCK);
    threads.share(batch * strips * m, n.min(BLOCK) as f32 * k as f32 * 0.5, &|items| {
        for at in items.start / m..items.end.div_ceil(m) {
            let (pair, strip) = if strips == 1 { (at, 0) } else { (at / strips, at % strips) };
            let rows = items.start.saturating_sub(at * m)..m.min(items.end - at * m);
            // SAFETY: the caller's contract, and tasks have parts of the products to themselves.
            unsafe { multiply(matmul, pair, rows, part(strip, BLOCK, n)) };
        }
    });
}

/// Computes `rows` and `columns` of product number `pair`.
unsafe fn multiply_part<T>(matmul: &Matmul, pair: usize, rows: Range<usize>, columns: Range<usize>)
where
    T: Copy + Default + Add<Output = T> + Mul<Output = T>,
{
    let &Matmul { m, n, k, left, right, .. } = matmul;
    let at = |matrices: Matrices, row: usize, column: usize| {
        let [between, down, across] = matrices.strides;
        step(step(step(matrices.address, pair, between), row, down), column, across) as *const T
    };
    for terms in (0..k.div_ceil(BLOCK)).map(|block| part(block, BLOCK, k)) {
        // SAFETY: the caller's contract; all indices are within the matrices.
        rows.clone().for_each(|row| unsafe {
            let first = (matmul.output as *mut T).add((pair * m + row) * n + columns.start);
            let sums = std::slice::from_raw_parts_mut(first, columns.len());
            if terms.start == 0 {
                sums.fill(T::default());
            }
            if right.strides[2] == size_of::<T>() as isize && sums.len() >= 8 {
                for term in terms.clone() {
                    let factor = *at(left, row, term);
                    let others =
                        std::slice::from_raw_parts(at(right, term, columns.start), sums.len());
                    sums.iter_mut()
                        .zip(others)
                        .for_each(|(sum, &other)| *sum = *sum + factor * other);
                }
            } else {
                for (sum, column) in sums.iter_mut().zip(columns.clone()) {
                    let products =
                        terms.clone().map(|term| *at(left, row, term) * *at(right, term, column));
                    *sum = products.fold(*sum, T::add);
                }
            }
        });
    }
}
