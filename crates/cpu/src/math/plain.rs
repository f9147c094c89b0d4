//! The functions of [`vector`](super::vector) for every argument, one at a time.

use std::f64::consts::LN_2;

use num_complex::Complex;

use super::{Real, complex, real};

macro_rules! through_double {
    ($($name:ident($($x:ident),*) = $double:path;)*) => {$(
        #[inline(never)]
        pub fn $name<T: Real>($($x: T),*) -> T {
            T::of($double($($x.wide()),*))
        }
    )*};
}

through_double! {
    exp(x) = f64::exp;
    exp2(x) = f64::exp2;
    expm1(x) = f64::exp_m1;
    log(x) = f64::ln;
    log2(x) = f64::log2;
    log10(x) = f64::log10;
    log1p(x) = f64::ln_1p;
    logaddexp(x, y) = log_sum;
    pow(x, y) = f64::powf;
    cbrt(x) = f64::cbrt;
    hypot(x, y) = f64::hypot;
    sin(x) = f64::sin;
    cos(x) = f64::cos;
    tan(x) = f64::tan;
    asin(x) = f64::asin;
    acos(x) = f64::acos;
    atan(x) = f64::atan;
    atan2(y, x) = f64::atan2;
    sinh(x) = f64::sinh;
    cosh(x) = f64::cosh;
    tanh(x) = f64::tanh;
    asinh(x) = libm::asinh;
    acosh(x) = inverse_cosh;
    atanh(x) = libm::atanh;
    erf(x) = libm::erf;
    erfc(x) = libm::erfc;
}

pub fn fmod<T: Real>(a: T, b: T) -> T {
    a % b
}

/// Python's `//`, except that an infinite operand gives the Array API standard's `floor(a / b)`.
pub fn floor_divide<T: Real>(a: T, b: T) -> T {
    if b == T::zero() || !a.is_finite() || !b.is_finite() {
        return (a / b).floor();
    }
    real::floor_quotient(a, b, a % b)
}

/// Python's `%`, with NaN for a divisor of zero.
pub fn remainder<T: Real>(a: T, b: T) -> T {
    real::floor_rest(b, a % b)
}

pub fn ldexp<T: Real>(a: T, exponent: i64) -> T {
    T::of(libm::scalbn(a.wide(), exponent.clamp(-9999, 9999) as i32))
}

pub fn complex_exp<T: Real>(z: Complex<T>) -> Complex<T> {
    complex::exp(z)
}

fn log_sum(x: f64, y: f64) -> f64 {
    // Equal infinities have no difference.
    if x == y { x + LN_2 } else { x.max(y) + (-(x - y).abs()).exp().ln_1p() }
}

/// `libm::acosh` gives a number for some negative arguments.
fn inverse_cosh(x: f64) -> f64 {
    if x < 1.0 { f64::NAN } else { libm::acosh(x) }
}
