//! What `_ufuncs.py` asks about an operation of the table, and the rarer operands of one.

use super::arguments::Named;
use super::dtype::{DTypeArg, dtype_object};
use super::input::{PythonNumber, input, operand};
use super::operands::{ArrayArg, with_inputs};
use crate::add_functions;
use crate::convert::Object;
use crate::error::{Result, raise};
use anyq_array::{Array, Op, Reducer, apply, signature};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyInt, PyString};

fn op_named(name: &str) -> Result<Op> {
    let Some(op) = Op::from_name(name) else {
        raise!(Value, "there is no operation called {name}")
    };
    Ok(op)
}

/// The identity of an operation, whether it may combine elements in any order, and whether devices
/// reduce with it in one pass.
#[pyfunction]
fn reduction_rules(name: &Bound<'_, PyString>) -> Result<(Option<PythonNumber>, bool, bool)> {
    let op = op_named(name.to_str()?)?;
    let any_order = anyq_array::is_reorderable(op);
    let one_pass = any_order && name.extract::<Named<Reducer>>().is_ok();
    Ok((anyq_array::identity(op).map(PythonNumber), any_order, one_pass))
}

/// The dtype in which a reduction combines the elements of `x`, when none is asked for.
#[pyfunction]
fn reduction_dtype<'py>(name: &Bound<'py, PyString>, x: ArrayArg<'py>) -> Result<Object<'py>> {
    let dtype = match name.extract::<Named<Reducer>>() {
        Ok(reducer) => x.reduction_dtype(reducer.0),
        Err(_) => signature(op_named(name.to_str()?)?, &[(&*x).into(); 2])?.output,
    };
    Ok(dtype_object(name.py(), dtype)?.clone())
}

/// The dtypes that `inputs` need for an operation to give `dtype`, or `None` if they do not decide.
#[pyfunction]
fn operand_dtypes<'py>(
    py: Python<'py>,
    name: &str,
    inputs: Vec<Object<'py>>,
    dtype: Option<DTypeArg>,
) -> Result<Option<Vec<Object<'py>>>> {
    let inputs = inputs.iter().map(operand).collect::<Result<Vec<_>>>()?;
    let types = anyq_array::operand_types(op_named(name)?, &inputs, dtype.map(DTypeArg::exact))?;
    let object = |dtype| dtype_object(py, dtype).cloned();
    Ok(types.map(|types| types.into_iter().map(object).collect::<PyResult<_>>()).transpose()?)
}

/// `op` of `objects`, if one of them is an integer of more than 128 bits, which no operand holds.
#[cold]
pub fn apply_to_huge(op: Op, objects: &[&Object<'_>]) -> Result<Option<Array>> {
    use Op::{Equal, Greater, GreaterEqual, Less, LessEqual, NotEqual};
    let is_huge = |it: &&Object<'_>| it.is_instance_of::<PyInt>() && matches!(input(it), Ok(None));
    let Some(at) = objects.iter().position(is_huge) else { return Ok(None) };
    let (py, huge) = (objects[at].py(), objects[at]);
    let extreme = if huge.gt(0)? { i128::MAX } else { i128::MIN }.into_bound_py_any(py)?;
    let mut objects = objects.to_vec();
    objects[at] = &extreme;
    let is_comparison = matches!(op, Equal | NotEqual | Less | LessEqual | Greater | GreaterEqual);
    let (types, has_inexact) = with_inputs(&objects, |inputs| {
        Ok((signature(op, inputs)?, anyq_array::result_type(inputs).is_inexact()))
    })?;
    let real;
    if has_inexact || !is_comparison {
        if !types.inputs()[at].is_inexact() {
            raise!(Overflow, "a Python integer is too large for {}", types.inputs()[at]);
        }
        real = huge.extract::<f64>()?.into_bound_py_any(py)?;
        objects[at] = &real;
    }
    with_inputs(&objects, |inputs| apply(op, inputs)).map(Some)
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    add_functions!(module: reduction_rules, reduction_dtype, operand_dtypes);
    Ok(())
}
