//! Elementary functions without branches, tables or calls, so that a loop over one vectorises.
//!
//! Each gives NaN for an argument that it does not handle, and the loop then asks
//! [`plain`](super::plain) for that element. All need a fused multiply-add to be fast.

use std::f64::consts::{FRAC_2_PI, FRAC_PI_2, LN_2, LOG2_E, LOG10_2, LOG10_E};

use num_complex::Complex;

use super::fits::{self, Fit};
use super::{Real, real};

/// A constant, and what is left of it after rounding to `f64`.
type Exact = (f64, f64);

const EXACT_LN_2: Exact = (LN_2, 2.3190468138462996e-17);
const EXACT_LOG2_E: Exact = (LOG2_E, 2.0355273740931033e-17);
const EXACT_LOG10_2: Exact = (LOG10_2, -2.8037281277851704e-18);
const EXACT_LOG10_E: Exact = (LOG10_E, 1.098319650216765e-17);
const EXACT_TWELFTH: Exact = (1.0 / 12.0, 4.625929269271485e-18);
const EXACT_HALF_PI: Exact = (FRAC_PI_2, 6.123233995736766e-17);

/// The constant as the sum of two numbers.
#[inline(always)]
fn parts<T: Real>((high, low): Exact) -> (T, T) {
    (T::of(high), T::of(high - T::of(high).wide() + low))
}

/// The constant that suits the precision.
#[inline(always)]
fn either<T: Real>(single: f64, double: f64) -> T {
    T::of(if T::DOUBLE { double } else { single })
}

/// Horner's rule, with the terms above the first two in two chains that run side by side.
#[inline(always)]
fn polynomial<T: Real>(x: T, fit: Fit) -> T {
    let terms = if T::DOUBLE { fit.double } else { fit.single };
    let square = x * x;
    let mut at = terms.len() - 2;
    let (mut low, mut high) = (T::of(terms[at]), T::of(terms[at + 1]));
    while at >= 3 {
        at -= 2;
        low = low.mul_add(square, T::of(terms[at]));
        high = high.mul_add(square, T::of(terms[at + 1]));
    }
    let mut sum = high.mul_add(x, low);
    while at > 0 {
        at -= 1;
        sum = sum.mul_add(x, T::of(terms[at]));
    }
    sum
}

#[inline(always)]
fn only_if<T: Real>(handled: bool, value: T) -> T {
    if handled { value } else { T::nan() }
}

/// The lesser; NaN if `x` is.
#[inline(always)]
fn at_most<T: Real>(x: T, most: T) -> T {
    if x > most { most } else { x }
}

/// `x` brought to within `bound` of zero; NaN if `x` is.
#[inline(always)]
fn within<T: Real>(x: T, bound: T) -> T {
    at_most(if x < -bound { -bound } else { x }, bound)
}

/// The whole number nearest to `x * factor`, with and without [`Real::ROUNDER`] added.
#[inline(always)]
fn nearest<T: Real>(x: T, factor: f64) -> (T, T) {
    let rounded = x.mul_add(T::of(factor), T::ROUNDER);
    (rounded, rounded - T::ROUNDER)
}

/// `expm1(r)` for `r` within `ln(2) / 2` of zero.
#[inline(always)]
fn expm1_near<T: Real>(r: T) -> T {
    (r * r).mul_add(polynomial(r, fits::EXP), r)
}

/// `(k, r)` where `x = k ln(2) + r` and `k` is whole, with [`Real::ROUNDER`] added.
#[inline(always)]
fn reduce_exp<T: Real>(x: T) -> (T, T) {
    let (rounded, k) = nearest(x, LOG2_E);
    let (high, low) = parts::<T>(EXACT_LN_2);
    (rounded, k.mul_add(-low, k.mul_add(-high, x)))
}

/// `x * 2^k` in two steps, so that the result can overflow and underflow.
#[inline(always)]
fn scale<T: Real>(x: T, rounded_k: T) -> T {
    let (first, half) = nearest(rounded_k - T::ROUNDER, 0.5);
    x * first.power_of_two() * (rounded_k - half).power_of_two()
}

/// `factor * exp(x + small)`, where `factor` is moderate.
#[inline(always)]
fn scaled_exp<T: Real>(factor: T, x: T, small: T) -> T {
    let (k, r) = reduce_exp(within(x, either(150.0, 1100.0)));
    scale(expm1_near(r + small).mul_add(factor, factor), k)
}

/// `exp(x)` where that is known to be a normal number.
#[inline(always)]
fn normal_exp<T: Real>(x: T) -> T {
    let (k, r) = reduce_exp(x);
    expm1_near(r).mul_add(k.power_of_two(), k.power_of_two())
}

#[inline(always)]
pub fn exp<T: Real>(x: T) -> T {
    scaled_exp(T::one(), x, T::neg_zero())
}

#[inline(always)]
pub fn exp2<T: Real>(x: T) -> T {
    let x = within(x, either(200.0, 1500.0));
    let (rounded, k) = nearest(x, 1.0);
    scale(expm1_near((x - k) * T::of(LN_2)) + T::one(), rounded)
}

#[inline(always)]
pub fn expm1<T: Real>(x: T) -> T {
    let limit = either(87.0, 708.0);
    let (k, r) = reduce_exp(within(x, limit));
    let power = k.power_of_two();
    only_if(x < limit, expm1_near(r).mul_add(power, power - T::one()).copysign(x))
}

#[inline(always)]
fn is_positive_normal<T: Real>(x: T) -> bool {
    (x >= T::min_positive_value()) & (x <= T::max_value())
}

/// `(e, f, rest)` where `log(x) = e ln(2) + f + rest` and `f` is exact, or `rest` is NaN.
#[inline(always)]
fn reduce_log<T: Real>(x: T) -> (T, T, T) {
    let (e, m) = x.split();
    let f = m - T::one();
    // log(1 + f) = 2 atanh(s), and 2s = f - f^2 / 2 + s f^2 / 2.
    let s = f / (m + T::one());
    let (z, half_square) = (s * s, T::of(0.5) * f * f);
    let rest = s.mul_add(z.mul_add(polynomial(z, fits::LOG), half_square), -half_square);
    (e, f, only_if(is_positive_normal(x), rest))
}

/// `log(x) + small`.
#[inline(always)]
fn log_plus<T: Real>(x: T, small: T) -> T {
    let (e, f, rest) = reduce_log(x);
    let (high, low) = parts::<T>(EXACT_LN_2);
    e.mul_add(high, f + (rest + e.mul_add(low, small)))
}

#[inline(always)]
pub fn log<T: Real>(x: T) -> T {
    log_plus(x, T::neg_zero())
}

/// The logarithm to the base in which 2 and e have these logarithms.
#[inline(always)]
fn log_in_base<T: Real>(x: T, of_two: Exact, of_e: Exact) -> T {
    let (e, f, rest) = reduce_log(x);
    let ((two, two_low), (unit, unit_low)) = (parts::<T>(of_two), parts::<T>(of_e));
    e.mul_add(two, f.mul_add(unit, rest.mul_add(unit, f.mul_add(unit_low, e * two_low))))
}

#[inline(always)]
pub fn log2<T: Real>(x: T) -> T {
    log_in_base(x, (1.0, 0.0), EXACT_LOG2_E)
}

#[inline(always)]
pub fn log10<T: Real>(x: T) -> T {
    log_in_base(x, EXACT_LOG10_2, EXACT_LOG10_E)
}

#[inline(always)]
pub fn log1p<T: Real>(x: T) -> T {
    let sum = T::one() + x;
    log_plus(sum, (x - (sum - T::one())) / sum).copysign(x)
}

#[inline(always)]
pub fn logaddexp<T: Real>(x: T, y: T) -> T {
    (if x > y { x } else { y }) + log1p(exp(-(x - y).abs()))
}

/// `log(x)` as a sum of two numbers, with a dozen bits to spare, for a positive normal `x`.
#[inline(always)]
fn long_log<T: Real>(x: T) -> (T, T) {
    let product = |a: T, b: T| (a * b, a.mul_add(b, -(a * b)));
    let ordered_sum = |a: T, b: T| (a + b, (a - (a + b)) + b);
    let ((twelfth, twelfth_low), (ln_2, ln_2_low)) =
        (parts::<T>(EXACT_TWELFTH), parts::<T>(EXACT_LN_2));
    let (e, m) = x.split();
    // log(m) = t + t^3 / 12 + t^5 P(t^2), where t = f / (1 + f / 2).
    let f = m - T::one();
    let inverse = T::of(2.0) / (m + T::one());
    let t = f * inverse;
    let t_low = (T::of(-0.5) * f).mul_add(t, f - t) * inverse;
    let (square, square_low) = product(t, t);
    let (cube, cube_low) = product(square, t);
    let (third, third_low) = product(cube, twelfth);
    let higher = square.mul_add(polynomial(square, fits::LONG_LOG), twelfth_low);
    let small = cube.mul_add(higher, square_low.mul_add(t, cube_low).mul_add(twelfth, third_low));
    let (whole, whole_low) = product(e, ln_2);
    let (first, first_low) = ordered_sum(whole, t);
    let (second, second_low) = ordered_sum(first, third);
    let slope = square.mul_add(T::of(0.25), T::one());
    let low = t_low.mul_add(slope, small) + e.mul_add(ln_2_low, whole_low);
    ordered_sum(second, low + (first_low + second_low))
}

#[inline(always)]
pub fn pow<T: Real>(x: T, y: T) -> T {
    let (log, log_low) = long_log(x.abs());
    let high = y * log;
    let magnitude = scaled_exp(T::one(), high, y.mul_add(log_low, y.mul_add(log, -high)));
    let (rounded, whole) = nearest(y, 1.0);
    let (negative, zero) = (x.is_sign_negative(), (x == T::zero()) & (y > T::zero()));
    let magnitude = if zero { T::zero() } else { magnitude };
    let handled = (is_positive_normal(x.abs()) | zero)
        & (y.abs() < either(1e4, 1e9))
        & (!negative | (whole == y));
    only_if(handled, if negative & rounded.bit(0) { -magnitude } else { magnitude })
}

#[inline(always)]
pub fn cbrt<T: Real>(x: T) -> T {
    // The root of m 2^e is that of a = m 2^r, times 2^k, where e = 3k + r.
    let (third, (e, m)) = (T::of(1.0 / 3.0), x.abs().split());
    let (rounded, k) = nearest(e, 1.0 / 3.0);
    let (r, f) = (k.mul_add(T::of(-3.0), e), m - T::one());
    let a = m * (r + T::ROUNDER).power_of_two();
    // y is the inverse of the root: to a hundredth, then by the series of (1 - h)^(-1/3).
    let y = f.mul_add(T::of(2.0 / 9.0), -third).mul_add(f, T::one())
        * r.mul_add(T::of(0.02681), T::of(-0.23311)).mul_add(r, T::one());
    let error = |y: T| (y * y).mul_add(-(a * y), T::one());
    let h = error(y);
    let y = (y * h).mul_add(h.mul_add(T::of(14.0 / 81.0), T::of(2.0 / 9.0)).mul_add(h, third), y);
    let y = if T::DOUBLE { (y * third).mul_add(error(y), y) } else { y };
    // One step of Newton's method, on a residual with no rounding to speak of.
    let guess = y * y * a;
    let square = guess * guess;
    let residual = guess.mul_add(guess, -square).mul_add(guess, square.mul_add(guess, -a));
    let root = residual.mul_add(y * y * -third, guess) * rounded.power_of_two();
    if x == T::zero() { x } else { only_if(is_positive_normal(x.abs()), root.copysign(x)) }
}

#[inline(always)]
pub fn hypot<T: Real>(x: T, y: T) -> T {
    let square = x.mul_add(x, y * y);
    let exact = (square > T::min_positive_value() / T::epsilon()) & (square <= T::max_value());
    only_if(exact | ((x == T::zero()) & (y == T::zero())), square.sqrt())
}

#[inline(always)]
pub fn fmod<T: Real>(x: T, y: T) -> T {
    let (a, b) = (x.abs(), y.abs());
    // The quotient is right or one too great, and either way the rest is exact.
    let quotient = (a / b).trunc();
    let rest = quotient.mul_add(-b, a);
    let rest = if rest < T::zero() { rest + b } else { rest };
    only_if(quotient < T::epsilon().recip(), rest.copysign(x))
}

#[inline(always)]
pub fn floor_divide<T: Real>(x: T, y: T) -> T {
    real::floor_quotient(x, y, fmod(x, y))
}

#[inline(always)]
pub fn remainder<T: Real>(x: T, y: T) -> T {
    real::floor_rest(y, fmod(x, y))
}

#[inline(always)]
pub fn ldexp<T: Real>(x: T, exponent: i64) -> T {
    let power = f64::from_bits((exponent.wrapping_add(1023) as u64) << 52);
    only_if((-1000..1000).contains(&exponent), T::of(x.wide() * power))
}

/// `(k, sin(r), cos(r))` where `x = k pi / 2 + r` and `k` is whole, with [`Real::ROUNDER`] added.
#[inline(always)]
fn quadrant<T: Real>(x: T) -> (T, T, T) {
    let (rounded, k) = nearest(x, FRAC_2_PI);
    let (high, low) = parts::<T>(EXACT_HALF_PI);
    let lowest = either::<T>(-1.7151245100058819e-15, -1.4973849048591698e-33);
    let exact = only_if(x.abs() < either(1e5, 1e9), k.mul_add(-high, x));
    let rounded_low = k * low;
    let r = exact - rounded_low;
    let r_low = k.mul_add(-lowest, (exact - r - rounded_low) + k.mul_add(-low, rounded_low));
    let z = r * r;
    let sin = r + (r * z).mul_add(polynomial(z, fits::SIN), r_low);
    let cos = z.mul_add(z.mul_add(polynomial(z, fits::COS), T::of(-0.5)), -r * r_low) + T::one();
    (rounded, if x == T::zero() { x } else { sin }, cos)
}

#[inline(always)]
pub fn sin<T: Real>(x: T) -> T {
    let (k, sin, cos) = quadrant(x);
    let value = if k.bit(0) { cos } else { sin };
    if k.bit(1) { -value } else { value }
}

#[inline(always)]
pub fn cos<T: Real>(x: T) -> T {
    let (k, sin, cos) = quadrant(x);
    let value = if k.bit(0) { -sin } else { cos };
    if k.bit(1) { -value } else { value }
}

#[inline(always)]
pub fn tan<T: Real>(x: T) -> T {
    let (k, sin, cos) = quadrant(x);
    (if k.bit(0) { -cos } else { sin }) / (if k.bit(0) { sin } else { cos })
}

#[inline(always)]
pub fn complex_exp<T: Real>(z: Complex<T>) -> Complex<T> {
    let (x, y) = (z.re.wide(), z.im.wide());
    let magnitude = only_if(x.abs() < 700.0, normal_exp(x));
    Complex::new(T::of(magnitude * cos(y)), T::of(magnitude * sin(y)))
}

/// `quarters * pi / 2 + angle`.
#[inline(always)]
fn turn<T: Real>(quarters: T, angle: T) -> T {
    let (high, low) = parts::<T>(EXACT_HALF_PI);
    quarters.mul_add(high, quarters.mul_add(low, angle))
}

/// Whether `|x|` is above a half; if so `acos(|x|)`, and otherwise `asin(|x|)`.
#[inline(always)]
fn reduce_asin<T: Real>(x: T) -> (bool, T) {
    let (a, half) = (x.abs(), T::of(0.5));
    let far = a > half;
    let z = if far { a.mul_add(-half, half) } else { a * a };
    let s = if far { z.sqrt() * T::of(2.0) } else { a };
    (far, (s * z).mul_add(polynomial(z, fits::ASIN), s))
}

#[inline(always)]
pub fn asin<T: Real>(x: T) -> T {
    let (far, angle) = reduce_asin(x);
    (if far { turn(T::one(), -angle) } else { angle }).copysign(x)
}

#[inline(always)]
pub fn acos<T: Real>(x: T) -> T {
    let (far, angle) = reduce_asin(x);
    let quarters = if far { T::one() - T::one().copysign(x) } else { T::one() };
    turn(quarters, angle.copysign(if far { x } else { -x }))
}

#[inline(always)]
pub fn atan<T: Real>(x: T) -> T {
    atan2(x, T::one())
}

#[inline(always)]
pub fn atan2<T: Real>(y: T, x: T) -> T {
    let (rise, run) = (y.abs(), x.abs());
    let steep = rise > run;
    let t = (if steep { run } else { rise }) / (if steep { rise } else { run });
    let angle = (t * t * t).mul_add(polynomial(t * t, fits::ATAN), t);
    let quarters = if steep { T::one() } else { T::one() - T::one().copysign(x) };
    turn(quarters, angle.copysign(if steep { -x } else { x })).copysign(y)
}

#[inline(always)]
pub fn sinh<T: Real>(x: T) -> T {
    let t = expm1(x.abs());
    (T::of(0.5) * (t + t / (t + T::one()))).copysign(x)
}

#[inline(always)]
pub fn cosh<T: Real>(x: T) -> T {
    let (power, half) = (normal_exp(x.abs()), T::of(0.5));
    only_if(x.abs() < either(86.0, 707.0), power.mul_add(half, half / power))
}

#[inline(always)]
pub fn tanh<T: Real>(x: T) -> T {
    let t = expm1(at_most(x.abs() * T::of(2.0), T::of(50.0)));
    (t / (t + T::of(2.0))).copysign(x)
}

#[inline(always)]
pub fn asinh<T: Real>(x: T) -> T {
    log1p(x.abs() + x * x / (T::one() + x.mul_add(x, T::one()).sqrt())).copysign(x)
}

#[inline(always)]
pub fn acosh<T: Real>(x: T) -> T {
    let t = x - T::one();
    only_if(t >= T::zero(), log1p(t + t.mul_add(t, t + t).sqrt()))
}

#[inline(always)]
pub fn atanh<T: Real>(x: T) -> T {
    let a = x.abs();
    (T::of(0.5) * log1p((a + a) / (T::one() - a))).copysign(x)
}

#[inline(always)]
pub fn erf<T: Real>(x: T) -> T {
    let a = at_most(x.abs(), either(4.0, 6.0));
    let near = a.mul_add(polynomial(a * a, fits::ERF), a);
    let far = T::one() - normal_exp(polynomial(a - T::one(), fits::LOG_ERFC));
    (if a < T::one() { near } else { far }).copysign(x)
}

#[inline(always)]
pub fn erfc<T: Real>(x: T) -> T {
    let (a, pivot) = (at_most(x.abs(), either(11.0, 28.0)), either::<T>(2.0, 4.0));
    // (1 + 2a) exp(a^2) erfc(a) stays near 1, and is smooth in t.
    let t = a / (a + pivot);
    let scaled = polynomial(t - T::of(0.5), fits::ERFC).mul_add(t, T::one());
    let square = a * a;
    let tail = scaled_exp(scaled / a.mul_add(T::of(2.0), T::one()), -square, a.mul_add(-a, square));
    if x < T::zero() { T::of(2.0) - tail } else { tail }
}
