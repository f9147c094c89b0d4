//! The functions that the table of operations calls.

pub mod complex;
mod fits;
pub mod guarded;
pub mod int;
pub mod plain;
pub mod real;
pub mod vector;

/// `f32` or `f64`, with the bit operations that SIMD units have at every level.
pub trait Real: num_traits::Float {
    /// Whether this is `f64`.
    const DOUBLE: bool;
    /// Adding this rounds a moderate number to a whole one, and leaves that in the low bits.
    const ROUNDER: Self;

    /// The nearest value.
    fn of(value: f64) -> Self;

    /// The same value.
    fn wide(self) -> f64;

    /// Two to the power of the number that [`ROUNDER`](Self::ROUNDER) left in the low bits.
    fn power_of_two(self) -> Self;

    /// Whether this bit of the representation is set.
    fn bit(self, position: u32) -> bool;

    /// For a positive normal number, `(e, m)` where it is `m * 2^e` and `m` is within a factor of
    /// the square root of two from one.
    fn split(self) -> (Self, Self);
}

macro_rules! reals {
    ($($real:ident)*) => {$(
        impl Real for $real {
            const DOUBLE: bool = size_of::<Self>() == 8;
            const ROUNDER: Self = (3u64 << (Self::MANTISSA_DIGITS - 2)) as Self;

            #[inline(always)]
            fn of(value: f64) -> Self {
                value as Self
            }

            #[inline(always)]
            fn wide(self) -> f64 {
                self.into()
            }

            #[inline(always)]
            fn power_of_two(self) -> Self {
                let exponent = self.to_bits() << (Self::MANTISSA_DIGITS - 1);
                Self::from_bits(exponent.wrapping_add(Self::to_bits(1.0)))
            }

            #[inline(always)]
            fn bit(self, position: u32) -> bool {
                self.to_bits() & (1 << position) != 0
            }

            #[inline(always)]
            fn split(self) -> (Self, Self) {
                const FRACTION: u32 = $real::MANTISSA_DIGITS - 1;
                let least = std::$real::consts::FRAC_1_SQRT_2.to_bits();
                let shifted = self.to_bits().wrapping_add(Self::to_bits(1.0) - least);
                let biased = Self::from_bits(Self::ROUNDER.to_bits() | (shifted >> FRACTION));
                let exponent = biased - (Self::ROUNDER + (Self::MAX_EXP - 1) as Self);
                (exponent, Self::from_bits((shifted & ((1 << FRACTION) - 1)) + least))
            }
        }
    )*};
}
reals!(f32 f64);
