//! Python's indices.

use super::class::Ndarray;
use super::input::array_of;
use super::transfer::to_array;
use crate::convert::{Object, type_name};
use crate::error::{Result, raise};
use anyq_array::{Array, DType, Index};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyEllipsis, PyFloat, PyInt, PySlice, PyString, PyTuple};
use pyo3::{ffi, intern};
use smallvec::SmallVec;

/// Calls `then` with the entries of `key`, an index of `array`.
#[inline]
pub fn with_index<R>(
    array: &Array,
    key: &Object<'_>,
    then: impl FnOnce(&[Index<'_>]) -> Result<R>,
) -> Result<R> {
    let mut objects = SmallVec::<[Object<'_>; 4]>::new();
    match key.cast::<PyTuple>() {
        Ok(tuple) => objects.extend(tuple),
        Err(_) => objects.push(key.clone()),
    }
    let mut index = SmallVec::<[Index<'_>; 4]>::new();
    for object in &mut objects {
        if let Some(entry) = basic(object)? {
            index.push(entry);
            continue;
        }
        if !object.is_instance_of::<Ndarray>() {
            *object = normalized(object, array)?;
        }
        let object = &*object;
        index.extend(basic(object)?.or(array_of(object).map(Index::Array)));
    }
    then(&index)
}

/// The entry that `object` is, if it is an `int`, a slice, `None` or `...`.
#[inline]
fn basic(object: &Object<'_>) -> Result<Option<Index<'static>>> {
    Ok(if object.is_instance_of::<PySlice>() {
        let (mut start, mut stop, mut step) = (0, 0, 0);
        // SAFETY: the object is a slice, and the call writes three integers.
        if unsafe { ffi::PySlice_Unpack(object.as_ptr(), &mut start, &mut stop, &mut step) } < 0 {
            return Err(PyErr::fetch(object.py()).into());
        }
        Some(Index::Slice { start: Some(start), stop: Some(stop), step })
    } else if object.is_exact_instance_of::<PyInt>() {
        let Ok(at) = object.extract() else { raise!(Index, "index {object} is out of bounds") };
        Some(Index::At(at))
    } else if object.is_none() {
        Some(Index::NewAxis)
    } else {
        object.is(PyEllipsis::get(object.py())).then_some(Index::Ellipsis)
    })
}

/// Any other entry as an `int`, or as an array beside the one that is indexed.
#[cold]
fn normalized<'py>(object: &Object<'py>, indexed: &Array) -> Result<Object<'py>> {
    let py = object.py();
    if !object.is_instance_of::<PyBool>()
        && let Ok(at) = py.import("operator")?.call_method1(intern!(py, "index"), (object,))
    {
        return Ok(py.get_type::<PyInt>().call1((at,))?);
    }
    if !object.is_instance_of::<PyFloat>() && !object.is_instance_of::<PyString>() {
        match to_array(object, None, Some(indexed)).map_err(PyErr::from) {
            // An empty list has no type of its own.
            Ok(array) if array.get().array().size() == 0 && !object.hasattr("dtype")? => {
                return Ok(to_array(object, Some(DType::I64), Some(indexed))?.into_any());
            }
            Err(error) if error.is_instance_of::<PyTypeError>(py) => {}
            result => return Ok(result?.into_any()),
        }
    }
    let valid = "an integer, a slice, ..., None, or an array of integers or booleans";
    raise!(Index, "an index is {valid}, not this {}", type_name(object))
}
