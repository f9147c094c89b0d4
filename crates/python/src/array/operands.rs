//! Operands that may first have to become arrays, on the queue of the others.

use super::input::{input, warn_of_lost_parts};
use super::ndarray::Ndarray;
use super::place::place_of;
use super::transfer::{to_array, to_array_at};
use crate::add_functions;
use crate::convert::Object;
use crate::error::{Error, Result};
use anyq_array::{Array, Input, Kind};
use pyo3::prelude::*;
use pyo3::types::{PyInt, PyTuple};
use pyo3::{Borrowed, IntoPyObjectExt};
use std::ops::Deref;

/// An array, or anything that `asarray` takes, which then goes to the current queue. Functions of
/// several arrays get theirs through `asarrays` first, so that compute follows data.
pub struct ArrayArg<'py>(pub Bound<'py, Ndarray>);

impl<'py> FromPyObject<'_, 'py> for ArrayArg<'py> {
    type Error = Error;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> Result<Self> {
        to_array(&object, None, None).map(Self)
    }
}

impl ArrayArg<'_> {
    /// A result that may be a view of this argument.
    pub fn view(&self, result: anyq_runtime::Result<Array>) -> Result<Ndarray> {
        Ok(Ndarray::derived(result?, &self.0))
    }
}

impl Deref for ArrayArg<'_> {
    type Target = Array;

    fn deref(&self) -> &Array {
        self.0.get().array()
    }
}

impl std::borrow::Borrow<Array> for ArrayArg<'_> {
    fn borrow(&self) -> &Array {
        self
    }
}

/// Calls `then` with `objects` as operands, of which one is an array. Those that are neither arrays
/// nor numbers are first copied to where the arrays are.
#[inline(always)]
pub fn with_inputs<R>(
    objects: &[&Object<'_>],
    then: impl FnOnce(&[Input<'_>]) -> anyq_runtime::Result<R>,
) -> Result<R> {
    let (mut inputs, mut has_array) = ([Input::from(false); 3], false);
    let mut is_direct = objects.len() <= inputs.len();
    for (slot, object) in inputs.iter_mut().zip(objects) {
        match input(object)? {
            Some(input) => *slot = input,
            None => is_direct = false,
        }
        has_array |= matches!(slot, Input::Array(_));
    }
    let (converted, all): (Vec<_>, Vec<_>);
    let inputs = match is_direct && has_array {
        true => &inputs[..objects.len()],
        false => {
            converted = gather(objects, true)?;
            all = converted.iter().filter_map(|it| input(it).transpose()).collect::<Result<_>>()?;
            &all
        }
    };
    Ok(then(inputs)?)
}

/// Each of `objects` as an array beside the first that is one. With `keep_numbers`, numbers stay
/// what they are, unless there would be no array at all.
#[cold]
fn gather<'py>(objects: &[&Object<'py>], keep_numbers: bool) -> Result<Vec<Object<'py>>> {
    let mut gathered: Vec<_> = objects.iter().map(|&object| object.clone()).collect();
    let inputs = objects.iter().map(|object| input(object)).collect::<Result<Vec<_>>>()?;
    // The place is that of an array, or else of what most looks like one.
    let rank = |at: usize| match inputs[at] {
        Some(Input::Array(_)) => 0,
        None if !objects[at].is_instance_of::<PyInt>() => 1,
        Some(Input::Value(_)) => 2,
        _ => 3,
    };
    let Some(first) = (0..objects.len()).min_by_key(|&at| rank(at)) else { return Ok(gathered) };
    let anchor = match objects.iter().find_map(|object| place_of(object)) {
        Some(place) if rank(first) > 0 => to_array_at(objects[first], None, &place.into())?,
        _ => to_array(objects[first], None, None)?,
    };
    let like = anchor.get().array();
    for (at, object) in gathered.iter_mut().enumerate() {
        if at == first {
            *object = anchor.clone().into_any();
        } else if inputs[at].is_none() && rank(at) == 3 && like.dtype().is_inexact() {
            // No integer type holds it, but floating-point arithmetic can take it.
            *object = object.extract::<f64>()?.into_bound_py_any(object.py())?;
        }
        if !keep_numbers || rank(first) == 3 || input(object)?.is_none() {
            *object = to_array(object, None, Some(like))?.into_any();
        }
    }
    Ok(gathered)
}

/// Calls `then` with `value` as what is assigned to elements of `target`.
#[inline(always)]
pub fn with_assigned<R>(
    value: &Object<'_>,
    target: &Array,
    then: impl FnOnce(Input<'_>) -> anyq_runtime::Result<R>,
) -> Result<R> {
    let converted;
    let input = match input(value)? {
        // NumPy checks the range of its own scalars too, if the target is signed.
        Some(Input::Value(number))
            if number.dtype() != target.dtype()
                && target.dtype().kind() == Kind::Signed
                && !number.dtype().is_complex() =>
        {
            number.to_scalar().into()
        }
        Some(input) => input,
        None => {
            converted = to_array(value, Some(target.dtype()), Some(target))?;
            converted.get().array().into()
        }
    };
    match input {
        Input::Array(array) => warn_of_lost_parts(value.py(), array.dtype(), target.dtype())?,
        Input::Value(number) => warn_of_lost_parts(value.py(), number.dtype(), target.dtype())?,
        Input::Scalar(_) => {}
    }
    Ok(then(input)?)
}

/// `objects` as a tuple of arrays, or with `keep_numbers`, of arrays and numbers.
pub fn gather_tuple<'py>(
    objects: &Bound<'py, PyTuple>,
    keep_numbers: bool,
) -> Result<Bound<'py, PyTuple>> {
    if objects.iter_borrowed().all(|object| object.is_instance_of::<Ndarray>()) {
        return Ok(objects.clone());
    }
    let items: Vec<_> = objects.iter().collect();
    Ok(PyTuple::new(objects.py(), gather(&items.iter().collect::<Vec<_>>(), keep_numbers)?)?)
}

/// Each argument as an array. Those that are not yet go where the first array is.
#[pyfunction(signature = (*objects))]
fn asarrays<'py>(objects: &Bound<'py, PyTuple>) -> Result<Bound<'py, PyTuple>> {
    gather_tuple(objects, false)
}

/// As `asarrays`, but numbers stay numbers, and so promote weakly, if there is an array.
#[pyfunction(signature = (*objects))]
fn operands<'py>(objects: &Bound<'py, PyTuple>) -> Result<Bound<'py, PyTuple>> {
    gather_tuple(objects, true)
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    add_functions!(module: asarrays, operands);
    Ok(())
}
