//! Data types, layouts, operations and programs of anyq's arrays.

mod dtype;
mod launch;
mod layout;
mod ops;
mod overlap;
mod pipeline;
mod primitives;
mod program;
mod random;
mod scalar;

pub use dtype::{Casting, DType, Kind, TypeError};
pub use half::f16;
pub use launch::*;
pub use layout::*;
pub use num_complex::{Complex32, Complex64};
pub use ops::{Op, OpSignature};
pub use overlap::Footprint;
pub use pipeline::{Pipeline, Stage};
pub use primitives::*;
pub use program::*;
pub use random::{Bits, Format, LcgJump, Random, TWISTER_WORDS, pcg64_word};
pub use scalar::{Element, OperandType, Scalar, Value, result_type, round_to_f16};
