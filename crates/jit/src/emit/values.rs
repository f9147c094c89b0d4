//! The ways to hold a value of one work-item or of several, and their types in Cranelift.

use cranelift_codegen::ir::types::{F32, F64, I8, I32, I64};
use cranelift_codegen::ir::{Type, Value};
use smallvec::SmallVec;

use crate::context::LANES;
use crate::graph::ValueType;
use crate::lockstep::LanePattern;

pub fn type_of(class: ValueType) -> Type {
    match class {
        ValueType::Void | ValueType::Bool => I8,
        ValueType::I32 => I32,
        ValueType::I64 => I64,
        ValueType::F32 => F32,
        ValueType::F64 => F64,
    }
}

pub type Parts = SmallVec<[Value; LANES]>;

#[derive(Clone)]
pub enum LaneValues {
    /// The first lane and the stride. Outside lockstep every value is held so.
    Strided(ValueType, Value, i64),
    Scalars(ValueType, [Value; LANES]),
    /// One SIMD register, or two with wide lanes. A `Bool` is a mask of either width.
    Vectors(ValueType, Parts),
}

/// The type of a SIMD register of this class.
pub fn vector_type(class: ValueType) -> Type {
    let lane = if class == ValueType::Bool { I32 } else { type_of(class) };
    lane.by(128 / lane.bits()).expect("there are vectors of every class")
}

/// The type and the number of the parts in which a register holds a value. Wide integers are
/// mostly addresses, which only scalar instructions take.
pub fn parts(class: ValueType, form: LanePattern) -> (Type, usize) {
    match (form, class) {
        (LanePattern::Strided(_), _) => (type_of(class), 1),
        (_, ValueType::I64) => (type_of(class), LANES),
        _ => (vector_type(class), 1 + usize::from(class.is_wide())),
    }
}

impl LaneValues {
    /// The inverse of `FunctionEmitter::split`.
    pub fn from_parts(class: ValueType, form: LanePattern, parts: &[Value]) -> Self {
        match (form, parts.try_into()) {
            (LanePattern::Strided(stride), _) => Self::Strided(class, parts[0], stride),
            (_, Ok(lanes)) => Self::Scalars(class, lanes),
            _ => Self::Vectors(class, parts.into()),
        }
    }

    pub fn class(&self) -> ValueType {
        let (Self::Strided(class, ..) | Self::Scalars(class, _) | Self::Vectors(class, _)) = self;
        *class
    }
}
