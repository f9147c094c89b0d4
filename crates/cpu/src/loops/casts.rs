//! Conversions between types, by the rules of [`Scalar::cast`](anyq_ir::Scalar::cast).

use anyq_ir::DType::{self, *};
use anyq_ir::{Complex32, Complex64, round_to_f16};

use super::{ErasedLoop, Level, Loops, float16};
use crate::math::guarded::truncate;

/// The type through which a conversion goes, if it has no loop of its own. Nothing is lost there.
pub fn stopover(from: DType, to: DType) -> Option<DType> {
    match (from, to) {
        (C64 | C128, Bool | C64 | C128) | (F32 | F64, F16) | (F16, F32) => None,
        (C64 | C128, _) => Some(from.real()).filter(|&real| real != to),
        (_, C64 | C128) => Some(to.real()).filter(|&real| real != from),
        (F16, _) | (_, F16) => Some(F32),
        _ => None,
    }
}

#[inline(always)]
fn signed(a: f64) -> u64 {
    a as i64 as u64
}

#[inline(always)]
fn unsigned(a: f64) -> u64 {
    if a < 0.0 { signed(a) } else { a as u64 }
}

/// The loops, by the type converted from and the type converted to.
pub struct Casts([[Option<ErasedLoop>; 14]; 14]);

impl Casts {
    pub fn new(level: Level) -> Self {
        let mut casts = Self([[None; 14]; 14]);
        macro_rules! cast {
            ($builder:ident $from:ident => $($to:ident)+: |$a:ident: $A:ty| $body:expr) => {
                let loops = Loops::$builder(level, |$a: $A, (), ()| $body);
                casts.enter($from, &[$($to),+], loops.plain);
            };
        }
        macro_rules! to_inexact_or_bool {
            ($($from:ident: |$a:ident: $A:ty| $number:expr;)*) => {$(
                cast!(simd $from => Bool: |a: $A| a != <$A>::default());
                cast!(simd $from => F32: |$a: $A| $number as f32);
                cast!(simd $from => F64: |$a: $A| $number as f64);
            )*};
        }
        // Only a conversion that widens depends on the sign.
        macro_rules! between_integers {
            ($($($from:ident)+: $A:ty => $targets:tt;)*) => {$(
                between_integers!(@ [$($from),+] $A => $targets);
            )*};
            (@ $sources:tt $A:ty => [$($O:ty: $($to:ident)+),*]) => {$(
                let convert = Loops::simd(level, |a: $A, (), ()| a as $O).plain;
                let targets = [$($to),+];
                $sources.into_iter().for_each(|from| casts.enter(from, &targets, convert));
            )*};
        }
        macro_rules! truncating {
            ($($from:ident $A:ty),* => $targets:tt) => {$(truncating!(@ $from $A => $targets);)*};
            (@ $from:ident $A:ty => [$($O:ty: $($to:ident)+, $exact:expr;)*]) => {$(
                let fast = |a: $A, (), ()| {
                    let (bits, handled) = truncate::<$A, { size_of::<$O>() }>(a);
                    (bits as $O, handled)
                };
                let loops = Loops::guarded(level, fast, |a: $A, (), ()| $exact(a.into()) as $O);
                casts.enter($from, &[$($to),+], loops.plain);
            )*};
        }
        #[allow(clippy::unnecessary_cast, clippy::bool_comparison, reason = "one body, many types")]
        #[allow(clippy::useless_conversion, reason = "one body, many types")]
        {
            to_inexact_or_bool! {
                Bool: |a: bool| a as u8;
                I8: |a: i8| a;
                I16: |a: i16| a;
                I32: |a: i32| a;
                I64: |a: i64| a;
                U8: |a: u8| a;
                U16: |a: u16| a;
                U32: |a: u32| a;
                U64: |a: u64| a;
                F32: |a: f32| a;
                F64: |a: f64| a;
            }
            between_integers! {
                Bool: bool => [u8: I8 U8, u16: I16 U16, u32: I32 U32, u64: I64 U64];
                I8: i8 => [u16: I16 U16, u32: I32 U32, u64: I64 U64];
                U8: u8 => [u16: I16 U16, u32: I32 U32, u64: I64 U64];
                I16: i16 => [u32: I32 U32, u64: I64 U64];
                U16: u16 => [u32: I32 U32, u64: I64 U64];
                I32: i32 => [u64: I64 U64];
                U32: u32 => [u64: I64 U64];
                I8 U8: u8 => [u8: I8 U8];
                I16 U16: u16 => [u8: I8 U8, u16: I16 U16];
                I32 U32: u32 => [u8: I8 U8, u16: I16 U16, u32: I32 U32];
                I64 U64: u64 => [u8: I8 U8, u16: I16 U16, u32: I32 U32, u64: I64 U64];
            }
            truncating!(F32 f32, F64 f64 => [
                u8: I8 U8, signed;
                u16: I16 U16, signed;
                u32: I32 U32, signed;
                u64: I64, signed;
                u64: U64, unsigned;
            ]);
        }
        cast!(rare F64 => F16: |a: f64| round_to_f16(a));
        cast!(simd F32 => C64: |a: f32| Complex32::from(a));
        cast!(simd F64 => C128: |a: f64| Complex64::from(a));
        cast!(simd C64 => F32: |a: Complex32| a.re);
        cast!(simd C128 => F64: |a: Complex64| a.re);
        cast!(simd C64 => Bool: |a: Complex32| (a.re != 0.0) | (a.im != 0.0));
        cast!(simd C128 => Bool: |a: Complex64| (a.re != 0.0) | (a.im != 0.0));
        cast!(simd C64 => C128: |a: Complex32| Complex64::new(a.re.into(), a.im.into()));
        cast!(simd C128 => C64: |a: Complex64| Complex32::new(a.re as f32, a.im as f32));
        let [widen, narrow] = float16::conversions(level);
        casts.enter(F16, &[F32], widen);
        casts.enter(F32, &[F16], narrow);
        casts
    }

    fn enter(&mut self, from: DType, targets: &[DType], convert: ErasedLoop) {
        targets.iter().for_each(|&to| self.0[from as usize][to as usize] = Some(convert));
    }

    /// The loop between two different types that have no [`stopover`].
    pub fn get(&self, from: DType, to: DType) -> ErasedLoop {
        self.0[from as usize][to as usize].expect("the conversion is direct")
    }
}
