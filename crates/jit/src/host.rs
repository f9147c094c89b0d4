//! The functions that machine code calls.

use std::ffi::{CString, c_char, c_int};
use std::io::Write;

use anyq_clc::ir::ScalarType;

/// Each row has a name, the names of the arguments, and the functions for `float` and `double`.
macro_rules! math {
    ($($name:literal ($($arg:ident),+) $single:path, $double:path;)+) => {
        /// The address of the mathematical function `name`, for `double` if `wide`.
        pub fn math(name: &str, wide: bool) -> Option<usize> {
            match name {
                $($name => {
                    extern "C" fn single($($arg: f32),+) -> f32 { $single($($arg),+) }
                    extern "C" fn double($($arg: f64),+) -> f64 { $double($($arg),+) }
                    Some(if wide { double as *const () } else { single as *const () } as usize)
                })+
                "ldexp" => Some(if wide { ldexp as *const () } else { ldexpf as *const () } as usize),
                "__ilogb" => Some(if wide { ilogb as *const () } else { ilogbf as *const () } as usize),
                _ => None,
            }
        }
    };
}

// The system's functions are the quicker. `libm` has those that Rust lacks or computes inexactly.
math! {
    "acos" (a) f32::acos, f64::acos;
    "acosh" (a) libm::acoshf, libm::acosh;
    "asin" (a) f32::asin, f64::asin;
    "asinh" (a) libm::asinhf, libm::asinh;
    "atan" (a) f32::atan, f64::atan;
    "atan2" (a, b) f32::atan2, f64::atan2;
    "atanh" (a) libm::atanhf, libm::atanh;
    "cbrt" (a) f32::cbrt, f64::cbrt;
    "ceil" (a) f32::ceil, f64::ceil;
    "__cos" (a) f32::cos, f64::cos;
    "cosh" (a) f32::cosh, f64::cosh;
    "exp10" (a) libm::exp10f, libm::exp10;
    "exp2" (a) f32::exp2, f64::exp2;
    "expm1" (a) f32::exp_m1, f64::exp_m1;
    "floor" (a) f32::floor, f64::floor;
    "fma" (a, b, c) f32::mul_add, f64::mul_add;
    "fmod" (a, b) libm::fmodf, libm::fmod;
    "hypot" (a, b) f32::hypot, f64::hypot;
    "lgamma" (a) libm::lgammaf, libm::lgamma;
    "log10" (a) f32::log10, f64::log10;
    "log1p" (a) f32::ln_1p, f64::ln_1p;
    "log2" (a) f32::log2, f64::log2;
    "nextafter" (a, b) libm::nextafterf, libm::nextafter;
    "pow" (a, b) f32::powf, f64::powf;
    "remainder" (a, b) libm::remainderf, libm::remainder;
    "rint" (a) f32::round_ties_even, f64::round_ties_even;
    "__sin" (a) f32::sin, f64::sin;
    "sinh" (a) f32::sinh, f64::sinh;
    "tan" (a) f32::tan, f64::tan;
    "tanh" (a) f32::tanh, f64::tanh;
    "tgamma" (a) libm::tgammaf, libm::tgamma;
    "trunc" (a) f32::trunc, f64::trunc;
}

extern "C" fn ldexpf(x: f32, power: i32) -> f32 {
    libm::ldexpf(x, power)
}

extern "C" fn ldexp(x: f64, power: i32) -> f64 {
    libm::ldexp(x, power)
}

extern "C" fn ilogbf(x: f32) -> i32 {
    libm::ilogbf(x)
}

extern "C" fn ilogb(x: f64) -> i32 {
    libm::ilogb(x)
}

/// The format of one call of `printf`.
pub type PrintfFormat = Vec<Part>;

pub enum Part {
    Text(Vec<u8>),
    /// C's conversion of the next value, which has this type or else is a pointer.
    Value(CString, Option<ScalarType>),
}

/// The most bytes that one value is printed as.
const LONGEST: usize = 1 << 20;

/// Writes the whole text at once, so that those of work-items do not mix. Gives 0, or -1 on failure.
///
/// # Safety
/// `values` has eight bytes for each value of the format, and a string among them ends in NUL.
pub unsafe extern "C" fn print(format: &PrintfFormat, mut values: *const u64) -> i32 {
    let mut text = Vec::new();
    for part in format {
        match part {
            Part::Text(bytes) => text.extend(bytes),
            // SAFETY: the caller gives a value for each such part, of the type that it converts.
            Part::Value(conversion, scalar) => unsafe {
                let bits = values.read();
                values = values.add(1);
                let length = convert(&mut [], conversion.as_ptr(), *scalar, bits);
                let Some(length) = usize::try_from(length).ok().filter(|it| *it <= LONGEST) else {
                    return -1;
                };
                let start = text.len();
                text.resize(start + length + 1, 0);
                convert(&mut text[start..], conversion.as_ptr(), *scalar, bits);
                text.pop();
            },
        }
    }
    let mut out = std::io::stdout().lock();
    -i32::from(out.write_all(&text).and_then(|()| out.flush()).is_err())
}

/// As `snprintf`.
///
/// # Safety
/// `conversion` is a C string that converts one value, of the type that `scalar` is passed as.
unsafe fn convert(
    to: &mut [u8],
    conversion: *const c_char,
    scalar: Option<ScalarType>,
    bits: u64,
) -> c_int {
    let (start, capacity) = (to.as_mut_ptr().cast(), to.len());
    // SAFETY: the buffer has this much room, and the caller vouches for the conversion.
    unsafe {
        match scalar {
            Some(ScalarType::Double) => {
                libc::snprintf(start, capacity, conversion, f64::from_bits(bits))
            }
            Some(ScalarType::Long | ScalarType::ULong) | None => {
                libc::snprintf(start, capacity, conversion, bits)
            }
            Some(_) => libc::snprintf(start, capacity, conversion, bits as c_int),
        }
    }
}
