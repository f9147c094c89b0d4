//! NumPy's rules for the keywords and methods of an elementwise operation.

use crate::{DType, Input, Kind, Op, Scalar, signature};
use anyq_runtime::Result;

/// What a reduction by `op` gives for no elements. -1 stands for all bits set.
#[doc(hidden)]
pub fn identity(op: Op) -> Option<Scalar> {
    Some(match op {
        Op::Add | Op::BitwiseOr | Op::BitwiseXor | Op::Gcd | Op::Hypot => Scalar::Int(0),
        Op::Multiply => Scalar::Int(1),
        Op::BitwiseAnd => Scalar::Int(-1),
        Op::LogicalOr | Op::LogicalXor => Scalar::Bool(false),
        Op::LogicalAnd => Scalar::Bool(true),
        Op::Logaddexp | Op::Logaddexp2 => Scalar::Float(f64::NEG_INFINITY),
        _ => return None,
    })
}

/// Whether a reduction by `op` may combine the elements in any order.
#[doc(hidden)]
pub fn is_reorderable(op: Op) -> bool {
    identity(op).is_some() || matches!(op, Op::Maximum | Op::Minimum | Op::Fmax | Op::Fmin)
}

/// The types to which `inputs` must be converted for `op` to give `dtype`, or by default its usual
/// result. It is `None` if no conversion changes the result's type, as in a comparison.
#[doc(hidden)]
pub fn operand_types(
    op: Op,
    inputs: &[Input<'_>],
    dtype: Option<DType>,
) -> Result<Option<Vec<DType>>> {
    let usual = signature(op, inputs)?;
    let (first, result) = (usual.inputs()[0], usual.output);
    let wanted = match dtype {
        Some(dtype) if dtype != result => dtype,
        _ => return Ok(Some(usual.inputs().to_vec())),
    };
    let wanted = match (first.kind(), result.kind(), wanted.kind()) {
        (_, Kind::Bool, _) if first != DType::Bool => return Ok(None),
        (Kind::Complex, Kind::Float, Kind::Float) => wanted.promote(DType::C64),
        _ => wanted,
    };
    Ok(Some(usual.inputs().iter().map(|&own| if own == first { wanted } else { own }).collect()))
}
