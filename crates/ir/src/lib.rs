//! Data types, layouts, operations and programs of anyq's arrays.

mod dtype;
mod ops;
mod scalar;

pub use dtype::{Casting, DType, Kind, TypeError};
pub use half::f16;
pub use num_complex::{Complex32, Complex64};
pub use ops::{Op, Signature};
pub use scalar::{Element, Operand, Scalar, Value, result_type, round_to_f16};
