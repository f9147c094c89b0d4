//! The native part of `anyq.numpy`: the array class, and a thin function for each one of
//! `anyq-array`. NumPy's signatures and the docstrings are in `python/anyq/numpy`, where
//! `_native.pyi` describes what is here.

mod algorithms;
mod arguments;
mod class;
mod creation;
mod dlpack;
mod draws;
mod dtype;
mod elementwise;
mod exposure;
mod fft;
mod functions;
mod fusion;
mod index;
mod input;
mod inspection;
mod linalg;
mod literal;
mod ndarray;
mod operands;
mod order;
mod output;
mod place;
mod random;
mod rows;
mod scalar;
mod shortcuts;
mod transfer;
mod ufuncs;
mod versions;

pub use input::as_numpy_scalar;
pub use ndarray::{Ndarray, array_of, expose};

use pyo3::prelude::*;

/// Fills `anyq.numpy._native`, which calls this when it is imported, so that `import anyq` pays
/// nothing for arrays.
#[pyfunction]
pub fn fill_array_module(module: &Bound<'_, PyModule>) -> PyResult<()> {
    anyq_array::startup::simd_level().map_err(crate::error::Error::from)?;
    module.add_class::<ndarray::Ndarray>()?;
    algorithms::register(module)?;
    creation::register(module)?;
    dlpack::register(module)?;
    draws::register(module)?;
    elementwise::register(module)?;
    exposure::register(module)?;
    fft::register(module)?;
    functions::register(module)?;
    fusion::register(module)?;
    inspection::register(module)?;
    linalg::register(module)?;
    operands::register(module)?;
    place::register(module)?;
    random::register(module)?;
    scalar::register(module)?;
    shortcuts::register(module)?;
    transfer::register(module)?;
    ufuncs::register(module)
}
