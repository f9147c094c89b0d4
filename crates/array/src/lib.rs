//! NumPy's arrays on any device, with elementwise work and reductions fused automatically.
//!
//! [`Array`] is the type, and [`fusion`] says when work runs. This crate is an internal part of
//! `anyq`, which re-exports it. Depend on that crate instead.

mod allocation;
mod array;
mod axes;
mod elementwise;
mod engine;
mod exposure;
pub mod fft;
mod functions;
pub mod fusion;
mod host_copy;
mod indexing;
pub mod linalg;
mod numbers;
mod operators;
pub mod random;
pub mod startup;
mod storage;
mod transfer;
mod ufuncs;
mod views;

pub use anyq_ir::{
    Casting, Complex32, Complex64, DType, Element, Kind, MAX_RANK, Op, Reducer, Scalar, Value, f16,
};
pub use array::{Array, Order, Place};
pub use axes::Axes;
pub use elementwise::{Input, apply, apply_into, result_type, signature};
pub use exposure::Exposure;
pub use functions::{
    FloatInfo, Indexing, Side, Unique, concat, default_dtype, dtypes, histogram, meshgrid, stack,
};
pub use indexing::Index;
pub use numbers::{NativeArithmetic, apply_to_like_numbers, apply_to_numbers};
pub use ufuncs::{identity, is_reorderable, operand_types};
pub use views::{broadcast_arrays, broadcast_shapes};

use anyq_ir::TypeError;
use anyq_runtime::{Error, ErrorKind, Queue};

/// A refusal by the type rules, as the one error type.
#[doc(hidden)]
#[cold]
pub fn refusal(error: TypeError) -> Error {
    match error {
        TypeError::Unsupported(message) => Error::new(ErrorKind::Type, message),
        TypeError::NoLoop(message) => Error::new(ErrorKind::Cast, message),
        TypeError::Overflow(message) => Error::new(ErrorKind::Overflow, message),
        TypeError::Invalid(message) => Error::new(ErrorKind::Value, message),
    }
}

/// A new queue on the built-in CPU, for examples.
#[doc(hidden)]
pub fn doc_queue() -> Queue {
    let device = anyq_runtime::Device::select("native_cpu");
    device.and_then(|device| Queue::new(&device)).expect("the built-in CPU is visible")
}
