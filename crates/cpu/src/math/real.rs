//! Real functions that have one form for every argument and every level.

use std::f64::consts::{LOG2_E, TAU};

use anyq_ir::f16;

use super::Real;

#[inline(always)]
pub fn sign<T: Real>(a: T) -> T {
    let magnitude = if a == T::zero() { T::zero() } else { T::one().copysign(a) };
    if a.is_nan() { a } else { magnitude }
}

/// Python's `//` of finite numbers, given `a % b`.
#[inline(always)]
pub fn floor_quotient<T: Real>(a: T, b: T, rest: T) -> T {
    // Rounding `a / b` could carry it up to the next whole number, so divide an exact multiple.
    let borrow = (rest != T::zero()) & ((rest < T::zero()) != (b < T::zero()));
    let quotient = (a - rest) / b - if borrow { T::one() } else { T::zero() };
    let whole = quotient.floor();
    let nearest = if quotient - whole > T::of(0.5) { whole + T::one() } else { whole };
    if quotient == T::zero() { T::zero().copysign(a / b) } else { nearest }
}

/// Python's `%`, given `a % b`.
#[inline(always)]
pub fn floor_rest<T: Real>(b: T, rest: T) -> T {
    let moved = if (rest < T::zero()) != (b < T::zero()) { rest + b } else { rest };
    if rest == T::zero() { rest.copysign(b) } else { moved }
}

pub fn nextafter<T: Real>(a: T, b: T) -> T {
    match T::DOUBLE {
        true => T::of(libm::nextafter(a.wide(), b.wide())),
        false => T::of(libm::nextafterf(a.wide() as f32, b.wide() as f32).into()),
    }
}

/// The float16 after `a` in the direction of `b`, both of which are float16 values.
pub fn nextafter_half(a: f32, b: f32) -> f32 {
    if a.is_nan() || b.is_nan() {
        return f32::NAN;
    }
    if a == b {
        return b;
    }
    if a == 0.0 {
        return f16::from_bits(1).to_f32().copysign(b);
    }
    let bits = f16::from_f32(a).to_bits();
    f16::from_bits(if (a < b) == (a > 0.0) { bits + 1 } else { bits - 1 }).to_f32()
}

#[inline(always)]
pub fn frexp<T: Real>(a: T) -> (T, i32) {
    const EXPONENT: u64 = 0x7ff << 52;
    let subnormal = T::DOUBLE & (a.abs() < T::min_positive_value());
    let bits = (a.wide() * if subnormal { (1u64 << 54) as f64 } else { 1.0 }).to_bits();
    let mantissa = T::of(f64::from_bits((bits & !EXPONENT) | 0.5f64.to_bits()));
    let exponent = ((bits & EXPONENT) >> 52) as i32 - if subnormal { 1022 + 54 } else { 1022 };
    if (a != T::zero()) & a.is_finite() { (mantissa, exponent) } else { (a, 0) }
}

pub fn logaddexp2<T: Real>(a: T, b: T) -> T {
    let (a, b) = (a.wide(), b.wide());
    // Equal infinities have no difference.
    T::of(if a == b { a + 1.0 } else { a.max(b) + (-(a - b).abs()).exp2().ln_1p() * LOG2_E })
}

pub fn lgamma<T: Real>(a: T) -> T {
    T::of(libm::lgamma_r(a.wide()).0)
}

/// Sums the power series up to 20, and beyond that the asymptotic one.
pub fn i0<T: Real>(a: T) -> T {
    let x = a.wide().abs();
    if !x.is_finite() {
        return T::of(x);
    }
    let near = x <= 20.0;
    let (mut sum, mut term, mut k) = (1.0, 1.0, 1.0);
    while term > sum * 1e-17 && k < 40.0 {
        let odd = 2.0 * k - 1.0;
        term = if near { term * x * x / (4.0 * k * k) } else { term * odd * odd / (8.0 * k * x) };
        sum += term;
        k += 1.0;
    }
    let root = (0.5 * x).exp();
    T::of(if near { sum } else { root * (sum / (TAU * x.min(1e9)).sqrt()) * root })
}
