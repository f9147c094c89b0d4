//! Matrix products by plain loops: those of integers, and small or thin ones.

use std::num::Wrapping;
use std::ops::{Add, Mul};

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
    let rows = match (matmul.dtype, matmul.dtype.size()) {
        (DType::F32, _) => multiply_rows::<f32>,
        (DType::F64, _) => multiply_rows::<f64>,
        (DType::C64, _) => multiply_rows::<Complex32>,
        (DType::C128, _) => multiply_rows::<Complex64>,
        (_, 1) => multiply_rows::<Wrapping<u8>>,
        (_, 2) => multiply_rows::<Wrapping<u16>>,
        (_, 4) => multiply_rows::<Wrapping<u32>>,
        _ => multiply_rows::<Wrapping<u64>>,
    };
    threads.share(matmul.batch * matmul.m, matmul.n as f32 * matmul.k as f32 * 0.5, &|range| {
        for pair in range.start / matmul.m..range.end.div_ceil(matmul.m) {
            let first = pair * matmul.m;
            // SAFETY: the caller's contract, and tasks have rows of their own.
            unsafe {
                rows(
                    matmul,
                    pair,
                    range.start.saturating_sub(first),
                    matmul.m.min(range.end - first),
                )
            };
        }
    });
}

/// Computes rows `start..end` of product number `pair`.
unsafe fn multiply_rows<T>(matmul: &Matmul, pair: usize, start: usize, end: usize)
where
    T: Copy + Default + Add<Output = T> + Mul<Output = T>,
{
    let &Matmul { m, n, k, left, right, .. } = matmul;
    let at = |matrices: Matrices, row: usize, column: usize| {
        let [between, down, across] = matrices.strides;
        step(step(step(matrices.address, pair, between), row, down), column, across) as *const T
    };
    for columns in (0..n.div_ceil(BLOCK)).map(|block| part(block, BLOCK, n)) {
        for terms in (0..k.div_ceil(BLOCK)).map(|block| part(block, BLOCK, k)) {
            // SAFETY: the caller's contract; all indices are within the matrices.
            (start..end).for_each(|row| unsafe {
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
                        let products = terms
                            .clone()
                            .map(|term| *at(left, row, term) * *at(right, term, column));
                        *sum = products.fold(*sum, T::add);
                    }
                }
            });
        }
    }
}
