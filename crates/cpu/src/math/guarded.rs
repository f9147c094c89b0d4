//! Exact functions in a form that vectorises, but only for ordinary arguments.
//!
//! Each also says whether it handled its arguments. If any element of a loop was not handled, the
//! loop runs again with the function of the same name in [`int`](super::int).

use super::Real;
use super::int::Int;

/// The magnitude below which [`Real::ROUNDER`] converts between `i64` and `f64`, as every level can.
const MODERATE: u64 = 1 << 50;

/// A quotient of integers, rounded down or towards zero; zero for a divisor of zero. One that is not whole
/// is further from a whole number than the floating-point division is in error.
#[inline(always)]
fn quotient<T: Int>(a: T, b: T, floor: bool) -> (T, bool) {
    let (x, y): (i128, i128) = (a.into(), b.into());
    let (bits, handled) = if size_of::<T>() <= 2 {
        let ratio = x as i32 as f32 / y as i32 as f32;
        let whole = if floor { ratio.floor() } else { ratio.trunc() };
        ((whole + f32::ROUNDER).to_bits().into(), true)
    } else {
        let (x, y, rounder) = (x as u64, y as u64, f64::ROUNDER.to_bits());
        let real = |bits: u64| f64::from_bits(bits.wrapping_add(rounder)) - f64::ROUNDER;
        let ratio = real(x) / real(y);
        let whole = if floor { ratio.floor() } else { ratio.trunc() };
        let offset = if T::min_value() < T::zero() { MODERATE } else { 0 };
        let moderate = (x.wrapping_add(offset) | y.wrapping_add(offset)) < 2 * MODERATE;
        ((whole + f64::ROUNDER).to_bits().wrapping_sub(rounder), size_of::<T>() == 4 || moderate)
    };
    (if b.is_zero() { b } else { T::wrap(bits) }, handled)
}

#[inline(always)]
fn rest<T: Int>(a: T, b: T, floor: bool) -> (T, bool) {
    let (quotient, handled) = quotient(a, b, floor);
    (if b.is_zero() { b } else { a.wrapping_sub(&quotient.wrapping_mul(&b)) }, handled)
}

#[inline(always)]
pub fn floor_divide<T: Int>(a: T, b: T) -> (T, bool) {
    quotient(a, b, true)
}

#[inline(always)]
pub fn remainder<T: Int>(a: T, b: T) -> (T, bool) {
    rest(a, b, true)
}

#[inline(always)]
pub fn fmod<T: Int>(a: T, b: T) -> (T, bool) {
    rest(a, b, false)
}

/// Handles exponents from 0 to 7.
#[inline(always)]
pub fn pow<T: Int>(base: T, exponent: T) -> (T, bool) {
    let factor = |bit, power| if (exponent & T::wrap(bit)).is_zero() { T::one() } else { power };
    let square = base.wrapping_mul(&base);
    let low = factor(1, base).wrapping_mul(&factor(2, square));
    let power = low.wrapping_mul(&factor(4, square.wrapping_mul(&square)));
    (power, (exponent & T::wrap(!7)).is_zero())
}

/// The bits of a real number truncated to an `i64`, if it is small enough for a conversion in one
/// instruction to `BYTES` bytes, or to 4 if those are fewer.
#[inline(always)]
pub fn truncate<T: Real, const BYTES: usize>(a: T) -> (u64, bool) {
    let handled =
        a.abs() < T::of(if BYTES == 8 { -(i64::MIN as f64) } else { -f64::from(i32::MIN) });
    let a = if handled { a } else { T::zero() };
    // SAFETY: the number is now finite, and within the range of the integer type.
    let whole = unsafe {
        match (BYTES, T::DOUBLE) {
            (8, true) => a.wide().to_int_unchecked::<i64>(),
            (8, false) => (a.wide() as f32).to_int_unchecked::<i64>(),
            (_, true) => a.wide().to_int_unchecked::<i32>().into(),
            (_, false) => (a.wide() as f32).to_int_unchecked::<i32>().into(),
        }
    };
    (whole as u64, handled)
}
