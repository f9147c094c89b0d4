//! The description of a transform, and the type of the code that runs one.

use std::ops::Range;

/// An unscaled transform of the rows of a C-ordered matrix.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RowTransform {
    /// The number of points. Beside a real row, the complex one has `len / 2 + 1`.
    pub len: usize,
    /// Whether numbers are made of `f64`, rather than `f32`.
    pub double: bool,
    /// Whether the exponent is positive.
    pub inverse: bool,
    /// Whether the input of a forward transform, or the output of an inverse one, is real.
    pub real: bool,
    /// Whether threads share each row. It changes the rounding, and needs
    /// [`can_split`](super::can_split).
    pub split: bool,
}

/// Calls a task once for each index below a count, on any threads, and waits for all calls.
pub type ForEach<'a> = &'a dyn Fn(usize, &(dyn Fn(usize) + Sync));

/// Takes the addresses of the input and the output, and the rows to transform.
pub(super) type RowRunner = dyn Fn(usize, usize, Range<usize>, ForEach<'_>) + Send + Sync;

/// Row `index` of a matrix of `len` columns.
pub(super) fn row<T>(matrix: usize, len: usize, index: usize) -> *mut [T] {
    let first = std::ptr::with_exposed_provenance_mut::<T>(matrix).wrapping_add(index * len);
    std::ptr::slice_from_raw_parts_mut(first, len)
}
