//! What Python asks about the data types of a device.

use super::dtype::{DTypeArg, dtype_object};
use super::operands::ArrayArg;
use crate::add_functions;
use crate::convert::Object;
use anyq_array::DType;
use pyo3::prelude::*;

/// The dtype that `dtype` means for an array beside `x`.
#[pyfunction]
fn dtype_for<'py>(py: Python<'py>, dtype: DTypeArg, x: ArrayArg<'py>) -> PyResult<Object<'py>> {
    dtype_object(py, dtype.on(x.queue())).cloned()
}

/// The names of the data types that arrays on `queue` can have.
#[pyfunction]
fn dtype_names(queue: &crate::queue::SyclQueue) -> Vec<&'static str> {
    anyq_array::dtypes(queue.0.device()).into_iter().map(DType::name).collect()
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    add_functions!(module: dtype_for, dtype_names);
    Ok(())
}
