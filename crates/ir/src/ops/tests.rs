use crate::DType::*;
use crate::{Op, OperandType, Scalar, TypeError, Value, result_type};

const ONE: OperandType = OperandType::Weak(Scalar::Int(1));
const HALF: OperandType = OperandType::Weak(Scalar::Float(0.5));

#[test]
fn weak_numbers_change_the_kind_but_not_the_width() {
    assert_eq!(result_type(&[U8.into(), ONE], true), U8);
    assert_eq!(result_type(&[Bool.into(), ONE], true), I64);
    assert_eq!(result_type(&[F16.into(), HALF], true), F16);
    assert_eq!(result_type(&[I8.into(), HALF], true), F64);
    assert_eq!(result_type(&[I8.into(), U8.into(), F16.into()], true), F16);
}

#[test]
fn nothing_needs_double_precision_where_there_is_none() {
    let singles = crate::DType::ALL.into_iter().filter(|dtype| !dtype.needs_fp64());
    let imaginary = OperandType::Weak(Scalar::Complex(crate::Complex64::I));
    let operands: Vec<_> = singles.map(OperandType::from).chain([ONE, HALF, imaginary]).collect();
    for &op in Op::ALL {
        for three in operands.iter().flat_map(|&a| operands.iter().map(move |&b| [a, b, a])) {
            let three = &three[..op.arity()];
            assert_eq!(op.resolve(three, false).is_ok(), op.resolve(three, true).is_ok());
            if let Ok(signature) = op.resolve(three, false) {
                let mut dtypes = signature.inputs().iter().chain([&signature.output]);
                assert!(!dtypes.any(|dtype| dtype.needs_fp64()), "{signature:?}");
            }
        }
    }
}

#[test]
fn an_integer_out_of_range_compares_exactly_and_overflows_otherwise() {
    let constant = |op: Op, dtype, whole| {
        let signature =
            op.resolve(&[OperandType::Typed(dtype), Scalar::Int(whole).into()], true)?;
        signature.constant(1, Scalar::Int(whole))
    };
    assert_eq!(constant(Op::Less, U8, -1), Ok(Value::new(-1i64)));
    assert_eq!(constant(Op::Less, I8, 1 << 63), Ok(Value::new(1u64 << 63)));
    assert_eq!(constant(Op::Less, U64, 1 << 64), Ok(Value::new(f32::INFINITY)));
    assert_eq!(constant(Op::Less, F32, 7), Ok(Value::new(7f32)));
    assert!(matches!(constant(Op::Add, U8, 256), Err(TypeError::Overflow(_))));
    assert!(matches!(constant(Op::Pow, I32, -1), Err(TypeError::Invalid(_))));
}

#[test]
fn a_refusal_names_the_types_and_the_fix() {
    let message = Op::Subtract.resolve(&[Bool.into(); 2], true).unwrap_err().to_string();
    assert!(message.contains("bool and bool") && message.contains("logical_xor"), "{message}");
}
