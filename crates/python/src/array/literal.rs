//! Arrays from and to lists of numbers, without a detour through NumPy.

use super::dtype::has_fp64;
use super::input::{PythonNumber, input, own_dtype, small_integer};
use super::place::Request;
use super::scalar::ScalarRef;
use crate::convert::Object;
use crate::error::Result;
use anyq_array::{Array, DType, Input, MAX_RANK, Place, Value};
use anyq_ir::Element;
use pyo3::prelude::*;
use pyo3::types::{PyFloat, PyInt, PyList, PyTuple};
use smallvec::SmallVec;

/// Calls `visit` with each item of `object`, which must be a list or a tuple of `len` items.
#[inline]
fn each_item<'py>(
    object: &Object<'py>,
    len: usize,
    mut visit: impl FnMut(&Object<'py>) -> Option<()>,
) -> Option<()> {
    // A tuple lends its items, which is quicker than taking each from a list.
    let copy = object.cast_exact::<PyList>().ok().map(|list| list.to_tuple());
    let tuple = copy.as_ref().or_else(|| object.cast_exact::<PyTuple>().ok())?;
    (tuple.len() == len).then(|| tuple.iter_borrowed().try_for_each(|item| visit(&item)))?
}

/// Calls `visit` with each element in C order. `None` unless `object` has this shape.
fn each_element<'py>(
    object: &Object<'py>,
    shape: &[usize],
    visit: &mut impl FnMut(&Object<'py>) -> Option<()>,
) -> Option<()> {
    match *shape {
        [] => visit(object),
        [len] => each_item(object, len, visit),
        [len, ref rest @ ..] => each_item(object, len, |item| each_element(item, rest, visit)),
    }
}

/// The shape that `object` has if it is regular. `None` if it is empty.
fn likely_shape(object: &Object<'_>) -> Option<SmallVec<[usize; 4]>> {
    let (mut shape, mut first) = (SmallVec::new(), object.clone());
    while shape.len() <= MAX_RANK {
        let (len, item) = match (first.cast_exact::<PyList>(), first.cast_exact::<PyTuple>()) {
            (Ok(list), _) => (list.len(), list.get_item(0)),
            (_, Ok(tuple)) => (tuple.len(), tuple.get_item(0)),
            _ => return Some(shape),
        };
        shape.push(len);
        first = item.ok()?;
    }
    None
}

/// The array, in one pass, if `read` takes every element and no other type is asked for.
fn of_one_type<T: Element>(
    object: &Object<'_>,
    shape: &[usize],
    read: impl Fn(&Object<'_>) -> Option<T>,
    dtype: impl Fn(&Place) -> Option<DType>,
    request: &Request,
) -> Option<Result<Array>> {
    let mut numbers = SmallVec::<[T; 32]>::new();
    numbers.try_reserve_exact(anyq_ir::size_of_shape(shape)).ok()?;
    each_element(object, shape, &mut |element| read(element).map(|it| numbers.push(it)))?;
    let place = request.place(None).ok()?;
    let fits = dtype(&place).unwrap_or(T::DTYPE.on_device(has_fp64(&place.queue))) == T::DTYPE;
    fits.then(|| Ok(Array::from_slice(&numbers, shape, place)?))
}

/// The array of the numbers in `object`. `None` leaves to NumPy whatever is ragged, holds other
/// objects, or needs one of NumPy's checks or warnings. `dtype` chooses the type for a queue.
pub fn array(
    object: &Object<'_>,
    dtype: impl Fn(&Place) -> Option<DType>,
    request: &Request,
) -> Option<Result<Array>> {
    let shape = likely_shape(object).filter(|shape| !shape.is_empty())?;
    let floats = |it: &Object<'_>| Some(it.cast_exact::<PyFloat>().ok()?.value());
    let integers = |it: &Object<'_>| small_integer(it.cast_exact::<PyInt>().ok()?);
    if let Some(array) = of_one_type(object, &shape, floats, &dtype, request)
        .or_else(|| of_one_type(object, &shape, integers, &dtype, request))
    {
        return Some(array);
    }
    let (mut common, mut source) = (DType::Bool, None);
    each_element(object, &shape, &mut |element| {
        let own = match input(element).ok()?? {
            Input::Scalar(anyq_array::Scalar::Int(whole)) if i64::try_from(whole).is_err() => {
                return None;
            }
            Input::Scalar(number) => own_dtype(number, true),
            Input::Value(number) => {
                source = source.take().or_else(|| ScalarRef::of(element)?.place());
                number.dtype()
            }
            Input::Array(_) => return None,
        };
        common = common.promote(own);
        Some(())
    })?;
    let place = match request.place(source) {
        Ok(place) => place,
        Err(error) => return Some(Err(error)),
    };
    let dtype = dtype(&place).unwrap_or(common.on_device(has_fp64(&place.queue)));
    let mut bytes = SmallVec::<[u8; 256]>::new();
    let count = shape.iter().product::<usize>();
    bytes.try_reserve_exact(count * dtype.size() + 16).ok()?;
    each_element(object, &shape, &mut |element| {
        let value = match input(element).ok()?? {
            Input::Value(number) if number.dtype() == dtype => number,
            Input::Value(number) => number.to_scalar().to_value(dtype).ok()?,
            Input::Scalar(number) => number.to_value(dtype).ok()?,
            Input::Array(_) => return None,
        };
        // Copying both words and then dropping the excess is quicker than a copy of any length.
        let end = bytes.len() + dtype.size();
        value.words().iter().for_each(|word| bytes.extend_from_slice(&word.to_ne_bytes()));
        bytes.truncate(end);
        Some(())
    })?;
    Some(Array::from_bytes(&bytes, &shape, dtype, place).map_err(Into::into))
}

/// The elements of a short vector as a list of Python numbers. `None` leaves other arrays to NumPy.
pub fn to_list<'py>(py: Python<'py>, array: &Array) -> Option<Result<Object<'py>>> {
    let (dtype, mut buffer) = (array.dtype(), [0; 1024]);
    let bytes = buffer.get_mut(..array.size() * dtype.size()).filter(|_| array.ndim() == 1)?;
    let read = array.read_bytes(bytes).map_err(Into::into);
    let numbers = bytes
        .chunks_exact(dtype.size())
        .map(|it| PythonNumber(Value::from_bytes(dtype, it).to_scalar()));
    Some(read.and_then(|()| Ok(PyList::new(py, numbers)?.into_any())))
}
