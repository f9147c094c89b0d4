//! The elementwise operations, derived from [`op_table`](crate::op_table), and their type rules.

mod table;
#[cfg(test)]
mod tests;

use std::fmt;

use crate::{DType, Kind, OperandType, Scalar, TypeError, Value, result_type};

/// How the operands' types give the types that the operation computes in.
#[derive(Clone, Copy, PartialEq)]
enum Rule {
    /// The common type.
    Common,
    /// The common type, with `I8` for `Bool`.
    Number,
    /// The smallest floating-point type that holds each operand.
    Inexact,
    /// As `Inexact`, with `F32` for `F16`.
    Single,
    /// The common type, with the default floating-point type for integers.
    Quotient,
    /// The common type, unless that would round an integer.
    Exact,
    /// `Bool`.
    Truth,
    /// `Bool`, then the common type of the other two.
    Choice,
    /// As `Inexact` for the first operand, then `I64`.
    Scale,
}

/// The result's type, given the type that the operation computes in.
#[derive(Clone, Copy)]
enum OutputRule {
    Same,
    Real,
    Complex,
    Bool,
    U8,
    I32,
}

struct OpRow {
    name: &'static str,
    doc: &'static str,
    arity: usize,
    rule: Rule,
    output: OutputRule,
    /// The set of loops, as by [`loop_bit`], that each C expression serves; the first match holds.
    expressions: &'static [(u16, &'static str)],
    /// The union of those sets.
    loops: u16,
}

/// The sets of loops that the table's classes stand for.
#[allow(non_upper_case_globals)]
mod class {
    use crate::DType::*;

    pub const boolean: u16 = 1 << Bool as u8;
    pub const signed: u16 = 0b1111 << I8 as u8;
    pub const unsigned: u16 = 0b1111 << U8 as u8;
    pub const int: u16 = signed | unsigned;
    pub const bits: u16 = int;
    pub const half: u16 = 1 << F16 as u8;
    pub const float: u16 = 0b111 << F16 as u8;
    pub const complex: u16 = 0b11 << C64 as u8;
    pub const any: u16 = boolean | int | float | complex;
    pub const i64_u64: u16 = 1 << 14;
    pub const u64_i64: u16 = 1 << 15;
}

#[inline]
fn loop_bit(inputs: &[DType]) -> u16 {
    match *inputs {
        [DType::I64, DType::U64] => class::i64_u64,
        [DType::U64, DType::I64] => class::u64_i64,
        [_, dtype, _] | [dtype, ..] => 1 << dtype as u8,
        [] => 0,
    }
}

macro_rules! define_ops {
    ($(
        #[doc = $doc:literal]
        $op:ident $name:literal ($($operand:ident $(: $fixed:ty)?),*) $rule:ident -> $output:ident {
            $($class:ident $($tier:ident)?: $rust:expr => $c:literal,)*
        }
    )*) => {
        /// An elementwise operation.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[repr(u8)]
        #[non_exhaustive]
        pub enum Op {
            $(#[doc = $doc] $op,)*
        }

        impl Op {
            /// Every operation; `ALL[op as usize] == op`.
            pub const ALL: &[Self] = &[$(Self::$op),*];
        }

        static ROWS: [OpRow; Op::ALL.len()] = [$(OpRow {
            name: $name,
            doc: $doc.trim_ascii(),
            arity: [$(stringify!($operand)),*].len(),
            rule: Rule::$rule,
            output: OutputRule::$output,
            expressions: &[$((class::$class, $c)),*],
            loops: $(class::$class)|*,
        }),*];
    };
}

crate::op_table!(define_ops);

/// The types with which an operation runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct OpSignature {
    inputs: [DType; 3],
    op: Op,
    /// The type of the result.
    pub output: DType,
}

impl OpSignature {
    /// The type to which each operand is converted first.
    #[inline]
    pub fn inputs(&self) -> &[DType] {
        &self.inputs[..self.op.arity()]
    }

    /// The constant that stands for `scalar` as operand `index`.
    #[inline]
    pub fn constant(&self, index: usize, scalar: Scalar) -> Result<Value, TypeError> {
        let dtype = self.inputs[index];
        match (self.op.row().rule, scalar) {
            (Rule::Exact, Scalar::Int(whole)) if dtype == DType::F32 && self.inputs[2] != dtype => {
                Ok(Value::new(f32::INFINITY.copysign(whole as f32)))
            }
            _ => scalar.to_value(dtype),
        }
    }
}

impl Op {
    #[inline]
    fn row(self) -> &'static OpRow {
        &ROWS[self as usize]
    }

    /// The name in the Array API standard, or failing that in NumPy.
    pub fn name(self) -> &'static str {
        self.row().name
    }

    /// The operation with this [`name`](Self::name).
    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|op| op.name() == name)
    }

    /// One sentence that says what the operation gives.
    #[doc(hidden)]
    pub fn doc(self) -> &'static str {
        self.row().doc
    }

    /// The number of operands, from 1 to 3.
    #[inline]
    pub fn arity(self) -> usize {
        self.row().arity
    }

    /// The C expression for the `inputs` of an [`OpSignature`], in the notation that
    /// [`op_table`](crate::op_table) describes.
    #[doc(hidden)]
    pub fn c_expression(self, inputs: &[DType]) -> Option<&'static str> {
        let bit = loop_bit(inputs);
        self.row().expressions.iter().find(|(loops, _)| loops & bit != 0).map(|&(_, text)| text)
    }

    /// The types with which the operation runs on `operands`, on a device that has double
    /// precision or has not.
    #[doc(hidden)]
    pub fn resolve(self, operands: &[OperandType], fp64: bool) -> Result<OpSignature, TypeError> {
        let row = self.row();
        if operands.len() != row.arity {
            let message = format!("{self} takes {} operands, not {}", row.arity, operands.len());
            return Err(TypeError::Unsupported(message));
        }
        let common = match *operands {
            [OperandType::Typed(a), OperandType::Typed(b)] => a.promote(b).on_device(fp64),
            _ => result_type(operands, fp64),
        };
        let inputs = match row.rule {
            Rule::Number if common == DType::Bool => [DType::I8; 3],
            Rule::Quotient if !common.is_inexact() => [DType::F64.on_device(fp64); 3],
            Rule::Common | Rule::Number | Rule::Quotient => [common; 3],
            Rule::Inexact => [inexact(operands, fp64); 3],
            Rule::Single => [inexact(operands, fp64).promote(DType::F32); 3],
            Rule::Exact => exact(operands[0], operands[1], common),
            Rule::Truth => [DType::Bool; 3],
            Rule::Choice => {
                let chosen = result_type(&operands[1..], fp64);
                [DType::Bool, chosen, chosen]
            }
            Rule::Scale if DType::I64.promote(result_type(&operands[1..], true)) != DType::I64 => {
                return Err(self.refusal(operands));
            }
            Rule::Scale => [inexact(&operands[..1], fp64), DType::I64, DType::I64],
        };
        if row.loops & loop_bit(&inputs[..row.arity]) == 0 {
            return Err(self.refusal(operands));
        }
        if let (Self::Pow, [_, OperandType::Weak(Scalar::Int(..0))]) = (self, operands)
            && common.is_integer()
        {
            let message = "integers cannot be raised to a negative integer power; use a float";
            return Err(TypeError::Invalid(message.into()));
        }
        let computed = inputs[usize::from(row.rule == Rule::Choice)];
        let output = match row.output {
            OutputRule::Same => computed,
            OutputRule::Real => computed.real(),
            OutputRule::Complex => computed.complex(),
            OutputRule::Bool => DType::Bool,
            OutputRule::U8 => DType::U8,
            OutputRule::I32 => DType::I32,
        };
        Ok(OpSignature { inputs, op: self, output })
    }

    #[cold]
    fn refusal(self, operands: &[OperandType]) -> TypeError {
        let name = |operand: &OperandType| match operand {
            OperandType::Typed(dtype) => dtype.name(),
            OperandType::Weak(Scalar::Bool(_)) => "bool",
            OperandType::Weak(Scalar::Int(_)) => "int",
            OperandType::Weak(Scalar::Float(_)) => "float",
            OperandType::Weak(Scalar::Complex(_)) => "complex",
        };
        let types = operands.iter().map(name).collect::<Vec<_>>().join(" and ");
        let fix = match self {
            Self::Subtract => "; use logical_xor, or the ^ operator",
            Self::Negative => "; use logical_not, or the ~ operator",
            _ => "",
        };
        TypeError::NoLoop(format!("{self} is not defined for {types}{fix}"))
    }
}

impl fmt::Display for Op {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}

/// The smallest floating-point type that holds each operand: int8 and uint8 give float16.
fn inexact(operands: &[OperandType], fp64: bool) -> DType {
    match *operands {
        [OperandType::Typed(a), OperandType::Typed(b)] => a.inexact().promote(b.inexact()),
        _ => result_type(operands, true).inexact(),
    }
    .on_device(fp64)
}

/// Types in which two operands compare exactly. The third is their common type.
fn exact(a: OperandType, b: OperandType, common: DType) -> [DType; 3] {
    let holds = |dtype: DType, whole| {
        dtype.integer_range().is_none_or(|(least, most)| (least..=most).contains(&whole))
    };
    let own_type = |operand| match operand {
        OperandType::Typed(dtype) => Some(dtype),
        OperandType::Weak(Scalar::Int(whole)) => {
            [common, DType::I64, DType::U64].into_iter().find(|&dtype| holds(dtype, whole))
        }
        OperandType::Weak(_) => Some(common),
    };
    // An integer beyond 64 bits compares with every element as an infinity does.
    let (Some(a), Some(b)) = (own_type(a), own_type(b)) else {
        return [DType::F32, DType::F32, common];
    };
    match (a.kind(), b.kind()) {
        (Kind::Signed, _) if b == DType::U64 => [DType::I64, b, common],
        (_, Kind::Signed) if a == DType::U64 => [a, DType::I64, common],
        _ if common.is_integer() => [a.promote(b), a.promote(b), common],
        _ => [common; 3],
    }
}
