//! Integer functions. All wrap, and none can fail.

use num_traits::{PrimInt, WrappingMul, WrappingSub};

/// An integer type.
pub trait Int: PrimInt + WrappingMul + WrappingSub + Into<i128> {
    /// The low bits of `bits`.
    fn wrap(bits: u64) -> Self;
}

macro_rules! ints {
    ($($int:ty)*) => {$(
        impl Int for $int {
            #[inline(always)]
            fn wrap(bits: u64) -> Self {
                bits as Self
            }
        }
    )*};
}
ints!(i8 i16 i32 i64 u8 u16 u32 u64);

/// The quotient rounded down, and the remainder; zeros for a divisor of zero.
#[inline]
fn divide<T: Int>(a: T, b: T) -> (T, T) {
    match a.checked_div(&b) {
        None if b.is_zero() => (b, b),
        None => (a, T::zero()),
        Some(quotient) => match a - quotient * b {
            rest if !rest.is_zero() && (rest ^ b) < T::zero() => (quotient - T::one(), rest + b),
            rest => (quotient, rest),
        },
    }
}

#[inline]
pub fn floor_divide<T: Int>(a: T, b: T) -> T {
    divide(a, b).0
}

#[inline]
pub fn remainder<T: Int>(a: T, b: T) -> T {
    divide(a, b).1
}

#[inline]
pub fn fmod<T: Int>(a: T, b: T) -> T {
    a.checked_div(&b).map_or(T::zero(), |quotient| a - quotient * b)
}

/// A negative power is the true one truncated: zero unless the base is 1 or -1.
#[inline]
pub fn pow<T: Int>(mut base: T, exponent: T) -> T {
    let mut bits = magnitude(exponent);
    if exponent < T::zero() && magnitude(base) != 1 {
        return T::zero();
    }
    let mut power = T::one();
    while bits != 0 {
        if bits & 1 == 1 {
            power = power.wrapping_mul(&base);
        }
        base = base.wrapping_mul(&base);
        bits >>= 1;
    }
    power
}

pub fn gcd<T: Int>(a: T, b: T) -> T {
    T::wrap(euclid(magnitude(a), magnitude(b)))
}

pub fn lcm<T: Int>(a: T, b: T) -> T {
    let (a, b) = (magnitude(a), magnitude(b));
    T::wrap(a.checked_div(euclid(a, b)).unwrap_or(0).wrapping_mul(b))
}

fn magnitude(whole: impl Into<i128>) -> u64 {
    whole.into().unsigned_abs() as u64
}

fn euclid(mut a: u64, mut b: u64) -> u64 {
    while b != 0 {
        (a, b) = (b, a % b);
    }
    a
}
