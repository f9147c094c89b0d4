//! Finding where a least or greatest element is.

use std::slice::{from_raw_parts, from_raw_parts_mut};

use anyq_ir::DType;

use crate::loops::with_avx2;

/// Evaluates `body` with `T` the Rust type of `dtype`.
macro_rules! with_type {
    ($dtype:expr, $T:ident => $body:expr; $($pattern:pat => $rust:ty),*) => {
        match $dtype {
            $($pattern => {
                type $T = $rust;
                $body
            })*
        }
    };
}

/// The elements that are tested together, before any is tested by itself.
const GROUP: usize = 16;

#[inline(always)]
#[expect(clippy::eq_op, reason = "only a NaN differs from itself")]
fn is_nan<T: PartialEq + Copy>(value: T) -> bool {
    value != value
}

/// The position of the first element of `row` that is `extreme` or NaN.
#[inline(always)]
fn position<T: PartialEq + Copy>(row: &[T], extreme: T) -> Option<usize> {
    let matches = |value: T| (value == extreme) | is_nan(value);
    let (groups, rest) = row.as_chunks::<GROUP>();
    for (at, group) in groups.iter().enumerate() {
        let mut found = 0u32;
        for (lane, &value) in group.iter().enumerate() {
            found |= u32::from(matches(value)) << lane;
        }
        if found != 0 {
            return Some(at * GROUP + found.trailing_zeros() as usize);
        }
    }
    rest.iter().position(|&value| matches(value)).map(|at| groups.len() * GROUP + at)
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
    use DType::*;
    with_type!(dtype, T => {
        // SAFETY: the caller vouches for the two ranges that are taken below.
        let slice = |address: usize, len| unsafe { from_raw_parts(address as *const T, len) };
        let (extremes, rows) = (slice(extremes, indices.len()), slice(rows, indices.len() * len));
        with_avx2(#[inline(always)] || {
            for (at, (index, &extreme)) in indices.iter_mut().zip(extremes).enumerate() {
                // It is missing only if another thread has written to the row.
                *index = (first + position(&rows[at * len..][..len], extreme).unwrap_or(0)) as i64;
            }
        })
    }; F32 => f32, F64 => f64, Bool | I8 | U8 => u8, I16 | U16 => u16, I32 | U32 => u32, _ => u64);
}

/// Replaces each running extreme that a value of `row` beats, and sets its index to that row.
///
/// # Safety
/// For each index there is an element at `extremes` and one at `values`, and none overlap.
pub unsafe fn update(
    dtype: DType,
    greatest: bool,
    indices: &mut [i64],
    extremes: usize,
    values: usize,
    row: usize,
) {
    use DType::*;
    with_type!(dtype, T => {
        // SAFETY: the caller vouches for both ranges, and that they are apart.
        let (extremes, values) = unsafe {
            let extremes = from_raw_parts_mut(extremes as *mut T, indices.len());
            (extremes, from_raw_parts(values as *const T, indices.len()))
        };
        with_avx2(#[inline(always)] || {
            for ((index, extreme), &value) in indices.iter_mut().zip(extremes).zip(values) {
                let holds = if greatest { value <= *extreme } else { value >= *extreme };
                let holds = holds | is_nan(*extreme);
                *index = std::hint::select_unpredictable(holds, *index, row as i64);
                *extreme = std::hint::select_unpredictable(holds, *extreme, value);
            }
        })
    }; F32 => f32, F64 => f64, I8 => i8, I16 => i16, I32 => i32, I64 => i64, Bool | U8 => u8,
        U16 => u16, U32 => u32, _ => u64);
}
