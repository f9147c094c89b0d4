//! Conversions between types, by the rules of [`Scalar::cast`](anyq_ir::Scalar::cast).

use anyq_ir::DType::{self, *};
use anyq_ir::{Complex32, Complex64, f16, round_to_f16};
use half::slice::HalfFloatSliceExt;

use super::build::erase;
use super::{Level, Loop, Loops};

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

/// The loops, by the type converted from and the type converted to.
pub struct Casts([[Option<Loop>; 14]; 14]);

impl Casts {
    pub fn new(level: Level) -> Self {
        let mut casts = Self([[None; 14]; 14]);
        macro_rules! cast {
            ($builder:ident $from:ident => $($to:ident)+: |$a:ident: $A:ty| $body:expr) => {
                let loops = Loops::$builder(level, |$a: $A, (), ()| $body);
                casts.enter($from, &[$($to),+], loops.plain);
            };
        }
        // The builders are for floating-point targets, and for 64-bit ones and `Bool`.
        macro_rules! from_real {
            ($($from:ident $A:ty, $float:ident $wide:ident,
                |$a:ident| $number:expr, $whole:expr;)*) => {$(
                cast!($wide $from => Bool: |a: $A| a != <$A>::default());
                cast!(rare $from => I8 U8: |$a: $A| $whole as u8);
                cast!(rare $from => I16 U16: |$a: $A| $whole as u16);
                cast!(rare $from => I32 U32: |$a: $A| $whole as u32);
                cast!($wide $from => I64 U64: |$a: $A| $whole as u64);
                cast!($float $from => F32: |$a: $A| $number as f32);
                cast!($float $from => F64: |$a: $A| $number as f64);
            )*};
        }
        #[allow(clippy::unnecessary_cast, clippy::bool_comparison, reason = "one body, many types")]
        {
            from_real! {
                Bool bool, simd simd, |a| a as u8, a;
                I8 i8, rare rare, |a| a, a;
                I16 i16, rare rare, |a| a, a;
                I32 i32, simd simd, |a| a, a;
                I64 i64, simd simd, |a| a, a;
                U8 u8, simd rare, |a| a, a;
                U16 u16, rare rare, |a| a, a;
                U32 u32, simd simd, |a| a, a;
                U64 u64, simd rare, |a| a, a;
                F32 f32, simd rare, |a| a, a as i64;
                F64 f64, simd rare, |a| a, a as i64;
            }
        }
        cast!(rare F32 => U64: |a: f32| if a < 0.0 { a as i64 as u64 } else { a as u64 });
        cast!(rare F64 => U64: |a: f64| if a < 0.0 { a as i64 as u64 } else { a as u64 });
        cast!(rare F64 => F16: |a: f64| round_to_f16(a));
        cast!(rare F32 => C64: |a: f32| Complex32::from(a));
        cast!(rare F64 => C128: |a: f64| Complex64::from(a));
        cast!(rare C64 => F32: |a: Complex32| a.re);
        cast!(rare C128 => F64: |a: Complex64| a.re);
        cast!(rare C64 => Bool: |a: Complex32| a != Complex32::ZERO);
        cast!(rare C128 => Bool: |a: Complex64| a != Complex64::ZERO);
        cast!(rare C64 => C128: |a: Complex32| Complex64::new(a.re.into(), a.im.into()));
        cast!(rare C128 => C64: |a: Complex64| Complex32::new(a.re as f32, a.im as f32));
        casts.enter(
            F16,
            &[F32],
            erase::<f32, f16, (), ()>(|to, from, _, _| from.convert_to_f32_slice(to)),
        );
        casts.enter(
            F32,
            &[F16],
            erase::<f16, f32, (), ()>(|to, from, _, _| to.convert_from_f32_slice(from)),
        );
        casts
    }

    fn enter(&mut self, from: DType, targets: &[DType], convert: Loop) {
        targets.iter().for_each(|&to| self.0[from as usize][to as usize] = Some(convert));
    }

    /// The loop between two different types that have no [`stopover`].
    pub fn get(&self, from: DType, to: DType) -> Loop {
        self.0[from as usize][to as usize].expect("the conversion is direct")
    }
}
