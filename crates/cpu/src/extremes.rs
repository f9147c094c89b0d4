//! Finding where a least or greatest element is, once it is known.

use std::slice::from_raw_parts;

use anyq_ir::DType;

/// Evaluates `body` with `T` a type whose equality is that of the real type `dtype`.
macro_rules! with_equality {
    ($dtype:expr, $T:ident => $body:expr) => {
        match ($dtype, $dtype.size()) {
            (DType::F32, _) => with_equality!(@ f32, $T => $body),
            (DType::F64, _) => with_equality!(@ f64, $T => $body),
            (_, 1) => with_equality!(@ u8, $T => $body),
            (_, 2) => with_equality!(@ u16, $T => $body),
            (_, 4) => with_equality!(@ u32, $T => $body),
            _ => with_equality!(@ u64, $T => $body),
        }
    };
    (@ $rust:ty, $T:ident => $body:expr) => {{
        type $T = $rust;
        $body
    }};
}

#[inline(always)]
#[expect(clippy::eq_op, reason = "only a NaN differs from itself")]
fn is_nan<T: PartialEq>(value: T) -> bool {
    value != value
}

/// Sets each index to `first` plus the position in its row of the row's extreme, or first NaN.
///
/// # Safety
/// For each index there is an element at `extremes`, and a row of `len` at `rows`.
pub unsafe fn locate(
    dtype: DType,
    indices: &mut [i64],
    extremes: usize,
    rows: usize,
    len: usize,
    first: usize,
) {
    with_equality!(dtype, T => {
        // SAFETY: the caller's contract.
        let slice = |address: usize, len| unsafe { from_raw_parts(address as *const T, len) };
        let (extremes, rows) = (slice(extremes, indices.len()), slice(rows, indices.len() * len));
        for ((index, &extreme), row) in indices.iter_mut().zip(extremes).zip(rows.chunks(len)) {
            let found = match is_nan(extreme) {
                true => row.iter().position(|&value| is_nan(value)),
                false => row.iter().position(|&value| value == extreme),
            };
            // It is missing only if another thread has written to the row.
            *index = (first + found.unwrap_or(0)) as i64;
        }
    });
}

/// Sets to `row` the index of each running extreme that changed from `before` to `after`.
///
/// # Safety
/// For each index there is an element at `before` and at `after`.
pub unsafe fn mark(dtype: DType, indices: &mut [i64], before: usize, after: usize, row: usize) {
    with_equality!(dtype, T => {
        // SAFETY: the caller's contract.
        let slice = |address: usize| unsafe { from_raw_parts(address as *const T, indices.len()) };
        let (before, after) = (slice(before), slice(after));
        for ((index, &before), &after) in indices.iter_mut().zip(before).zip(after) {
            *index = if (before != after) & !is_nan(before) { row as i64 } else { *index };
        }
    });
}
