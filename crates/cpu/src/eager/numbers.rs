//! Operations on single numbers that need no conversion.

use std::sync::LazyLock;

use anyq_ir::{Complex32, Complex64, DType, Element, Op, Value, f16};

use crate::loops::{ErasedLoop, TABLE, widens};

type LoopsByDType = [Option<(ErasedLoop, DType)>; DType::ALL.len()];

/// For each operation and type, the loop that takes numbers of that type as they are, and the
/// type of its result.
static PAIRS: LazyLock<Vec<LoopsByDType>> = LazyLock::new(|| {
    let entry = |op: Op, dtype: DType| {
        let is_plain = op.arity() <= 2 && !widens(op, dtype);
        let signature =
            is_plain.then(|| op.resolve(&[dtype.into(); 2][..op.arity()], true).ok())??;
        let fits = signature.inputs().iter().all(|&input| input == dtype);
        fits.then(|| (TABLE.get(op, dtype, dtype).plain, signature.output))
    };
    Op::ALL.iter().map(|&op| DType::ALL.map(|dtype| entry(op, dtype))).collect()
});

/// `op` of two numbers, or of one that is given twice, if it is computed in their common type.
#[inline]
pub fn apply_to_pair(op: Op, a: &Value, b: &Value) -> Option<Value> {
    let (body, dtype) =
        PAIRS[op as usize][a.dtype() as usize].filter(|_| a.dtype() == b.dtype())?;
    let (mut result, operands) = ([0u64; 2], [a.words(), b.words()]);
    let [a, b] = [0, 1].map(|at| (operands[at].as_ptr() as usize, 1));
    // SAFETY: the loop is for these types, and each slice is one element in a variable of its own.
    unsafe { body.call((result.as_mut_ptr() as usize, 1), [a, b, b]) };
    Some(Value::from_words(dtype, result))
}

/// The operations that are one instruction on a type. A call of their loop would cost more than they
/// do. Each function gives `None` for what it leaves to the loops.
pub trait NativeArithmetic: Element {
    /// A weak integer as this type.
    fn from_int(_: i64) -> Option<Self> {
        None
    }

    /// A weak real number as this type.
    fn from_float(_: f64) -> Option<Self> {
        None
    }

    /// `op` of two numbers, or of one that is given twice.
    fn instruction(_: Op, _: Self, _: Self) -> Option<Value> {
        None
    }
}

impl NativeArithmetic for f16 {}
impl NativeArithmetic for Complex32 {}
impl NativeArithmetic for Complex64 {}

#[inline(always)]
fn compare<T: PartialOrd>(op: Op, a: T, b: T) -> Option<Value> {
    Some(Value::new(match op {
        Op::Less => a < b,
        Op::LessEqual => a <= b,
        Op::Equal => a == b,
        Op::NotEqual => a != b,
        Op::Greater => a > b,
        Op::GreaterEqual => a >= b,
        _ => return None,
    }))
}

impl NativeArithmetic for bool {
    #[inline(always)]
    fn instruction(op: Op, a: Self, b: Self) -> Option<Value> {
        Some(Value::new(match op {
            Op::BitwiseAnd => a & b,
            Op::BitwiseOr => a | b,
            Op::BitwiseInvert => !a,
            _ => return compare(op, a, b),
        }))
    }
}

macro_rules! integers {
    ($($T:ty)+) => {$(
        impl NativeArithmetic for $T {
            #[inline(always)]
            fn from_int(whole: i64) -> Option<Self> {
                whole.try_into().ok()
            }

            #[inline(always)]
            fn instruction(op: Op, a: Self, b: Self) -> Option<Value> {
                Some(Value::new(match op {
                    Op::Add => a.wrapping_add(b),
                    Op::Subtract => a.wrapping_sub(b),
                    Op::Multiply => a.wrapping_mul(b),
                    Op::FloorDivide if b > 0 => a.div_euclid(b),
                    Op::Remainder if b > 0 => a.rem_euclid(b),
                    Op::Negative => a.wrapping_neg(),
                    Op::BitwiseAnd => a & b,
                    Op::BitwiseOr => a | b,
                    Op::BitwiseXor => a ^ b,
                    Op::BitwiseInvert => !a,
                    Op::BitwiseLeftShift => a.checked_shl(b.try_into().ok()?)?,
                    Op::BitwiseRightShift => a.checked_shr(b.try_into().ok()?)?,
                    _ => return compare(op, a, b),
                }))
            }
        }
    )+};
}
integers!(i8 i16 i32 i64 u8 u16 u32 u64);

macro_rules! reals {
    ($($T:ty)+) => {$(
        impl NativeArithmetic for $T {
            #[inline(always)]
            fn from_int(whole: i64) -> Option<Self> {
                Some(whole as _)
            }

            #[inline(always)]
            fn from_float(real: f64) -> Option<Self> {
                Some(real as _)
            }

            #[inline(always)]
            fn instruction(op: Op, a: Self, b: Self) -> Option<Value> {
                Some(Value::new(match op {
                    Op::Add => a + b,
                    Op::Subtract => a - b,
                    Op::Multiply => a * b,
                    Op::Divide => a / b,
                    Op::Negative => -a,
                    Op::Abs => a.abs(),
                    _ => return compare(op, a, b),
                }))
            }
        }
    )+};
}
reals!(f32 f64);

#[cfg(test)]
mod tests {
    use anyq_ir::{Scalar, with_element};

    use super::*;

    #[test]
    fn instructions_agree_with_the_loops() {
        let wholes = [0, 1, -1, 2, 7, -7, 8, 31, 32, 63, 64, 127, -128, 255, 1 << 31, 1 << 63];
        let reals = [-0.0, 0.1, -2.5, 1e300, f64::INFINITY, f64::NAN];
        let numbers = || wholes.map(Scalar::Int).into_iter().chain(reals.map(Scalar::Float));
        let mut compared = 0;
        for (&op, dtype) in Op::ALL.iter().flat_map(|op| DType::ALL.map(|dtype| (op, dtype))) {
            for (a, b) in numbers().flat_map(|a| numbers().map(move |b| (a, b))) {
                let (a, b) = (a.cast(dtype), if op.arity() == 1 { a } else { b }.cast(dtype));
                let quick = with_element!(dtype, T => T::instruction(op, a.get(), b.get()));
                if quick.is_some() {
                    // As text, so that any NaN equals any other.
                    let looped = apply_to_pair(op, &a, &b);
                    assert_eq!(format!("{quick:?}"), format!("{looped:?}"), "{op}({a:?}, {b:?})");
                    compared += 1;
                }
            }
        }
        assert!(compared > 50_000, "{compared}");
    }
}
