//! Matrix products.

use faer::traits::ComplexField;
use faer::traits::math_utils::one;
use faer::{Accum, c32, c64};

use crate::{Field, Matrix, parallelism};

/// Sets `product` to `left` times `right`, on `threads` threads of the current `rayon` pool.
///
/// # Safety
/// The shapes agree, all elements are valid, and the product overlaps nothing.
pub unsafe fn matmul(field: Field, product: Matrix, left: Matrix, right: Matrix, threads: usize) {
    let multiply = match field {
        Field::F32 => multiply::<f32>,
        Field::F64 => multiply::<f64>,
        Field::C64 => multiply::<c32>,
        Field::C128 => multiply::<c64>,
    };
    // SAFETY: the caller's contract.
    unsafe { multiply(product, left, right, threads) }
}

unsafe fn multiply<T: ComplexField>(product: Matrix, left: Matrix, right: Matrix, threads: usize) {
    // SAFETY: as for `matmul`.
    let (product, left, right) =
        unsafe { (product.view_mut::<T>(), left.view::<T>(), right.view::<T>()) };
    faer::linalg::matmul::matmul(product, Accum::Replace, left, right, one(), parallelism(threads));
}
