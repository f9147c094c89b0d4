//! Complex functions, with the branch cuts and special values of the Array API standard.
//!
//! The elementary functions compute in double precision, whatever the type.

use std::hint::select_unpredictable as select;

use num_complex::Complex;

use super::Real;

/// Smith's method, which overflows only if the quotient does.
#[inline(always)]
pub fn divide<T: Real>(a: Complex<T>, b: Complex<T>) -> Complex<T> {
    // Choices between values, rather than branches, let a loop over this vectorise.
    let (flat, zero) = (b.re.abs() >= b.im.abs(), (b.re == T::zero()) & (b.im == T::zero()));
    let (large, small) = (select(flat, b.re, b.im), select(flat, b.im, b.re));
    let ratio = small / large;
    let re = select(flat, a.re + a.im * ratio, a.re * ratio + a.im);
    let im = select(flat, a.im - a.re * ratio, a.im * ratio - a.re);
    let scale = select(zero, T::zero(), large + small * ratio);
    Complex::new(select(zero, a.re, re) / scale, select(zero, a.im, im) / scale)
}

/// False if any part is NaN.
#[inline(always)]
pub fn less<T: Real>(a: Complex<T>, b: Complex<T>) -> bool {
    ((a.re < b.re) & !a.im.is_nan() & !b.im.is_nan()) | ((a.re == b.re) & (a.im < b.im))
}

/// False if any part is NaN.
#[inline(always)]
pub fn less_equal<T: Real>(a: Complex<T>, b: Complex<T>) -> bool {
    ((a.re < b.re) & !a.im.is_nan() & !b.im.is_nan()) | ((a.re == b.re) & (a.im <= b.im))
}

#[inline(always)]
pub fn equal<T: Real>(a: Complex<T>, b: Complex<T>) -> bool {
    (a.re == b.re) & (a.im == b.im)
}

/// `a` if it is chosen or has a NaN, and otherwise `b`.
#[inline(always)]
pub fn choose<T: Real>(chosen: bool, a: Complex<T>, b: Complex<T>) -> Complex<T> {
    let first = chosen | a.re.is_nan() | a.im.is_nan();
    Complex::new(select(first, a.re, b.re), select(first, a.im, b.im))
}

pub fn pow<T: Real>(a: Complex<T>, b: Complex<T>) -> Complex<T> {
    narrow(double::pow(widen(a), widen(b)))
}

fn widen<T: Real>(z: Complex<T>) -> Complex<f64> {
    Complex::new(z.re.wide(), z.im.wide())
}

fn narrow<T: Real>(z: Complex<f64>) -> Complex<T> {
    Complex::new(T::of(z.re), T::of(z.im))
}

macro_rules! through_double {
    ($($name:ident)*) => {$(
        pub fn $name<T: Real>(z: Complex<T>) -> Complex<T> {
            narrow(double::$name(widen(z)))
        }
    )*};
}

through_double!(sign sqrt exp exp2 expm1 log log2 log10 log1p);
through_double!(sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh);

mod double {
    use std::f64::consts::{FRAC_PI_2, LN_2, LOG2_E, LOG10_E};

    use num_complex::{Complex64 as Z, c64};

    /// Beyond this, squares overflow and 1 is negligible.
    const HUGE: f64 = 1e150;
    /// Beyond this, the exponential is about to overflow.
    const EXP_LIMIT: f64 = 709.0;

    /// A factor, a power of four, that keeps the magnitude of `z` from overflow and underflow.
    fn safe_scale(z: Z) -> f64 {
        match z.re.abs().max(z.im.abs()) {
            big if big > f64::MAX / 4.0 => 0.25,
            big if big < f64::MIN_POSITIVE * 4.0 => (1u64 << 54) as f64,
            _ => 1.0,
        }
    }

    fn is_huge(z: Z) -> bool {
        z.re.abs() > HUGE || z.im.abs() > HUGE
    }

    /// `i` times the conjugate, which turns an odd circular function into its hyperbolic twin.
    fn swap(z: Z) -> Z {
        c64(z.im, z.re)
    }

    /// `exp(x)` times a direction and a factor, where `exp(x)` alone could overflow.
    fn grow(x: f64, direction: Z, factor: f64) -> Z {
        let quarter = (0.25 * x).exp();
        direction * (factor * quarter) * quarter * quarter * quarter
    }

    pub fn sign(z: Z) -> Z {
        let unit = |part: f64| if part.is_finite() { 0.0 } else { part.signum() };
        match (z.re.is_infinite(), z.im.is_infinite()) {
            _ if z.is_nan() => c64(f64::NAN, f64::NAN),
            (true, false) | (false, true) => c64(unit(z.re), unit(z.im)),
            _ if z == Z::ZERO => Z::ZERO,
            _ => {
                let scaled = z * safe_scale(z);
                scaled / scaled.norm()
            }
        }
    }

    pub fn sqrt(z: Z) -> Z {
        if z.im.is_infinite() {
            return c64(f64::INFINITY, z.im);
        }
        if z == Z::ZERO {
            return c64(0.0, z.im);
        }
        let scale = safe_scale(z);
        let larger = (0.5 * ((z.re * scale).abs() + (z * scale).norm())).sqrt() / scale.sqrt();
        let smaller = z.im / (2.0 * larger);
        if z.re >= 0.0 { c64(larger, smaller) } else { c64(smaller.abs(), larger.copysign(z.im)) }
    }

    pub fn exp(z: Z) -> Z {
        match z.re {
            x if z.im == 0.0 => c64(x.exp(), z.im),
            f64::NEG_INFINITY if !z.im.is_finite() => Z::ZERO,
            f64::INFINITY if !z.im.is_finite() => c64(z.re, f64::NAN),
            x if x > EXP_LIMIT => grow(x, Z::cis(z.im), 1.0),
            x => Z::cis(z.im) * x.exp(),
        }
    }

    pub fn exp2(z: Z) -> Z {
        match z.re.abs() < 1000.0 {
            true => Z::cis(z.im * LN_2) * z.re.exp2(),
            false => exp(z * LN_2),
        }
    }

    pub fn expm1(z: Z) -> Z {
        if z.re.abs() < 1.0 {
            let (direction, half) = (Z::cis(z.im), (0.5 * z.im).sin());
            // Adding zero turns a negative zero into the positive one that the standard asks for.
            c64(z.re.exp_m1() * direction.re - 2.0 * half * half + 0.0, z.re.exp() * direction.im)
        } else {
            exp(z) - 1.0
        }
    }

    fn log_magnitude(z: Z) -> f64 {
        let (big, small) = (z.re.abs().max(z.im.abs()), z.re.abs().min(z.im.abs()));
        if (0.5..2.0).contains(&big) && !z.is_nan() {
            return 0.5 * ((big - 1.0) * (big + 1.0) + small * small).ln_1p();
        }
        let scale = safe_scale(z);
        (z * scale).norm().ln() - scale.ln()
    }

    pub fn log(z: Z) -> Z {
        c64(log_magnitude(z), z.arg())
    }

    pub fn log2(z: Z) -> Z {
        log(z) * LOG2_E
    }

    pub fn log10(z: Z) -> Z {
        log(z) * LOG10_E
    }

    pub fn log1p(z: Z) -> Z {
        match z.re.abs() < 0.5 && z.im.abs() < 0.5 {
            true => c64(0.5 * (z.re * (2.0 + z.re) + z.im * z.im).ln_1p(), (z + 1.0).arg()),
            false => log(z + 1.0),
        }
    }

    /// Small whole powers are products, as in NumPy, and so exact where they can be.
    pub fn pow(a: Z, b: Z) -> Z {
        if b == Z::ZERO {
            return Z::ONE;
        }
        if a == Z::ZERO {
            return if b.re > 0.0 { Z::ZERO } else { c64(f64::NAN, f64::NAN) };
        }
        if b.im != 0.0 || b.re.fract() != 0.0 || b.re.abs() >= 100.0 {
            return exp(b * log(a));
        }
        let power = a.powu(b.re.abs() as u32);
        if b.re < 0.0 { super::divide(Z::ONE, power) } else { power }
    }

    pub fn sinh(z: Z) -> Z {
        let Z { re: cos, im: sin } = Z::cis(z.im);
        match z.re {
            x if z.im == 0.0 => c64(x.sinh(), z.im),
            x if !z.im.is_finite() && (x == 0.0 || x.is_infinite()) => c64(x, f64::NAN),
            x if x.abs() > EXP_LIMIT => grow(x.abs(), c64(cos * x.signum(), sin), 0.5),
            x => c64(x.sinh() * cos, x.cosh() * sin),
        }
    }

    pub fn cosh(z: Z) -> Z {
        let Z { re: cos, im: sin } = Z::cis(z.im);
        match z.re {
            x if z.im == 0.0 => c64(x.cosh(), z.im * 1f64.copysign(x)),
            x if !z.im.is_finite() && x == 0.0 => c64(f64::NAN, 0.0),
            x if !z.im.is_finite() && x.is_infinite() => c64(f64::INFINITY, f64::NAN),
            x if x.abs() > EXP_LIMIT => grow(x.abs(), c64(cos, sin * x.signum()), 0.5),
            x => c64(x.cosh() * cos, x.sinh() * sin),
        }
    }

    pub fn tanh(z: Z) -> Z {
        match z.re {
            x if z.im == 0.0 => c64(x.tanh(), z.im),
            x if x == 0.0 => c64(x, z.im.tan()),
            x if x.is_infinite() => c64(x.signum(), 0f64.copysign(z.im)),
            _ if !z.im.is_finite() => c64(f64::NAN, f64::NAN),
            x if x.abs() > 22.0 => {
                c64(x.signum(), 4.0 * z.im.sin() * z.im.cos() * (-2.0 * x.abs()).exp())
            }
            x => {
                let (tan, sinh) = (z.im.tan(), x.sinh());
                let secant2 = 1.0 + tan * tan;
                c64(secant2 * x.cosh() * sinh, tan) / (1.0 + secant2 * sinh * sinh)
            }
        }
    }

    pub fn sin(z: Z) -> Z {
        swap(sinh(swap(z)))
    }

    pub fn cos(z: Z) -> Z {
        cosh(c64(-z.im, z.re))
    }

    pub fn tan(z: Z) -> Z {
        swap(tanh(swap(z)))
    }

    /// The roots of `1 - z` and `1 + z`, from which Kahan's formulas avoid cancellation.
    fn roots(z: Z) -> (Z, Z) {
        (sqrt(c64(1.0 - z.re, -z.im)), sqrt(c64(1.0 + z.re, z.im)))
    }

    pub fn asin(z: Z) -> Z {
        if is_huge(z) {
            return c64(z.re.atan2(z.im.abs()), (log_magnitude(z) + LN_2).copysign(z.im));
        }
        let (p, q) = roots(z);
        let re = if z.re == 0.0 { z.re } else { z.re.atan2(p.re * q.re - p.im * q.im) };
        c64(re, libm::asinh(p.re * q.im - p.im * q.re))
    }

    pub fn acos(z: Z) -> Z {
        if is_huge(z) {
            return c64(z.im.abs().atan2(z.re), (log_magnitude(z) + LN_2).copysign(-z.im));
        }
        let (p, q) = roots(z);
        let re = if z.re == 0.0 { FRAC_PI_2 } else { 2.0 * p.re.atan2(q.re) };
        c64(re, libm::asinh(q.re * p.im - q.im * p.re))
    }

    pub fn asinh(z: Z) -> Z {
        swap(asin(swap(z)))
    }

    pub fn acosh(z: Z) -> Z {
        let angle = acos(z);
        c64(angle.im.abs(), angle.re.copysign(z.im))
    }

    pub fn atanh(z: Z) -> Z {
        let (x, y) = (z.re.abs(), z.im);
        let (re, im) = if is_huge(z) {
            let half = (z * 0.5).norm();
            let re = if half.is_infinite() { 0.0 } else { 0.25 * x / half / half };
            (re, if x.is_nan() && y.is_finite() { x } else { FRAC_PI_2 * y.signum() })
        } else {
            let re = match x {
                0.0 => 0.0,
                1.0 if y.abs() < 1.0 => 0.5 * (y.hypot(2.0).ln() - y.abs().ln()),
                _ => 0.25 * (4.0 * x / ((1.0 - x) * (1.0 - x) + y * y)).ln_1p(),
            };
            (re, 0.5 * (2.0 * y).atan2((1.0 - x) * (1.0 + x) - y * y))
        };
        c64(re.copysign(z.re), im)
    }

    pub fn atan(z: Z) -> Z {
        swap(atanh(swap(z)))
    }
}
