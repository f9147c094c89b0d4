//! Operations on single numbers. The host computes them, with the loops that it has for arrays.

use crate::elementwise::resolve;
use crate::fusion::{StepSource, StepSources};
use crate::{DType, Input, Op, Scalar, Value};
use anyq_runtime::{Result, bail};

#[doc(hidden)]
pub use anyq_cpu::NativeArithmetic;

/// `op` of `inputs`, none of which is an array, on a device that has double precision or has not.
#[doc(hidden)]
pub fn apply_to_numbers(op: Op, inputs: &[Input<'_>], fp64: bool) -> Result<Value> {
    let mut sources = StepSources::default();
    let (op, signature) = resolve(op, inputs, fp64, &mut sources)?;
    let mut values = [Value::new(false); 3];
    for (value, source) in values.iter_mut().zip(sources.iter()) {
        let StepSource::Value(number) = source else {
            bail!(Type, "an operand of {op} is an array")
        };
        *value = *number;
    }
    Ok(anyq_cpu::apply_to_values(op, &signature, &values[..sources.len()]))
}

/// A quicker [`apply_to_numbers`] for two numbers that have one type, or of which one takes that of
/// the other. It gives `None` unless that is also the type in which `op` is computed. An operation
/// of one operand is given it twice.
#[doc(hidden)]
#[inline]
pub fn apply_to_like_numbers(op: Op, a: Input<'_>, b: Input<'_>) -> Option<Value> {
    #[inline(always)]
    fn like(number: Scalar, dtype: DType) -> Option<Value> {
        match (number, dtype) {
            (Scalar::Float(real), DType::F64) => Some(Value::new(real)),
            (Scalar::Float(real), DType::F32) => Some(Value::new(real as f32)),
            (Scalar::Int(whole), DType::F64) => Some(Value::new(i64::try_from(whole).ok()? as f64)),
            (Scalar::Int(_), _) if dtype != DType::Bool => number.to_value(dtype).ok(),
            _ => None,
        }
    }
    let (a, b) = match (a, b) {
        (Input::Scalar(Scalar::Float(a)), Input::Scalar(Scalar::Float(b))) => {
            (Value::new(a), Value::new(b))
        }
        (Input::Value(a), Input::Value(b)) if a.dtype() == b.dtype() => (a, b),
        (Input::Value(a), Input::Scalar(b)) => (a, like(b, a.dtype())?),
        (Input::Scalar(a), Input::Value(b)) => (like(a, b.dtype())?, b),
        _ => return None,
    };
    match op {
        Op::Pow if b == Value::new(2.0) => anyq_cpu::apply_to_pair(Op::Square, &a, &a),
        Op::Pow => None,
        _ => anyq_cpu::apply_to_pair(op, &a, &b),
    }
}
