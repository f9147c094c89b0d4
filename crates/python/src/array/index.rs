//! Python's indices.

use super::input::{is_sequence, small_integer};
use super::ndarray::{Ndarray, array_of};
use super::operands::with_assigned;
use super::scalar;
use super::scalar::ScalarRef;
use super::transfer::to_array;
use crate::convert::{Object, type_name};
use crate::error::{Error, Result, raise};
use anyq_array::{Array, DType, Index, Value};
use anyq_ir::{Element, with_element};
use pyo3::exceptions::{PyIndexError, PyTypeError};
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyEllipsis, PyFloat, PyInt, PySlice, PyString, PyTuple};
use pyo3::{Borrowed, ffi, intern};
use smallvec::SmallVec;

/// The most entries of an index that is read without an allocation.
const FEW: usize = 8;

/// Calls `then` with the entries of `key`, an index of `array`.
#[inline(always)]
pub fn with_index<R>(
    array: &Array,
    key: &Object<'_>,
    then: impl FnOnce(&[Index<'_>]) -> Result<R>,
) -> Result<R> {
    let converted;
    let mut index = SmallVec::<[Index<'_>; FEW]>::new();
    if !read(key, &mut index)? {
        converted = normalized_key(key, array)?;
        index.clear();
        read(&converted, &mut index)?;
    }
    then(&index)
}

/// Appends the entries of `key` to `index`. False if one of them must first be converted.
#[inline(always)]
fn read<'a>(key: &'a Object<'_>, index: &mut SmallVec<[Index<'a>; FEW]>) -> Result<bool> {
    let Ok(tuple) = key.cast_exact::<PyTuple>() else {
        return Ok(entry(key)?.map(|entry| index.push(entry)).is_some());
    };
    for item in tuple.iter_borrowed() {
        let Some(entry) = entry(&item)? else { return Ok(false) };
        // SAFETY: an entry borrows only an array that the tuple holds, and a tuple never changes.
        index.push(unsafe { std::mem::transmute::<Index<'_>, Index<'a>>(entry) });
    }
    Ok(true)
}

/// The integer that `object` is, if it is an `int` or one of our scalars, and fits.
#[inline(always)]
fn position(object: &Object<'_>) -> Option<isize> {
    if object.is_exact_instance_of::<PyInt>() {
        return small_integer(object)?.try_into().ok();
    }
    let value = ScalarRef::of(object)?.value();
    match value.dtype() {
        DType::I64 => value.get::<i64>().try_into().ok(),
        _ if let anyq_array::Scalar::Int(whole) = value.to_scalar() => whole.try_into().ok(),
        _ => None,
    }
}

/// The coordinates that `key` gives, if it is one integer for each of the `rank` axes.
#[inline(always)]
pub fn coordinates<'a>(
    key: &Object<'_>,
    rank: usize,
    storage: &'a mut [isize; FEW],
) -> Option<&'a [isize]> {
    match key.cast_exact::<PyTuple>() {
        Ok(tuple) if tuple.len() == rank && rank <= FEW => {
            for (at, coordinate) in storage[..rank].iter_mut().enumerate().rev() {
                // SAFETY: the tuple has this item, and keeps it alive.
                let item = unsafe {
                    Borrowed::from_ptr(key.py(), ffi::PyTuple_GetItem(key.as_ptr(), at as _))
                };
                if item.is_exact_instance_of::<PySlice>() {
                    return None;
                }
                *coordinate = position(&item)?;
            }
        }
        Err(_) if rank == 1 && !key.is_exact_instance_of::<PySlice>() => {
            storage[0] = position(key)?
        }
        _ => return None,
    }
    Some(&storage[..rank])
}

/// The element of `array` at `index`, as a scalar.
#[inline(always)]
pub fn element<'py>(py: Python<'py>, array: &Array, index: &[isize]) -> Result<Object<'py>> {
    Ok(scalar::new(py, value_at(py, array, index)?, scalar::origin_of(array))?)
}

/// Where the element is, if it can be used without the queue's lock. Only Python's global lock
/// makes that safe.
#[inline(always)]
fn unlocked(array: &Array, index: &[isize], writes: bool) -> Option<*mut u8> {
    if cfg!(Py_GIL_DISABLED) { None } else { array.element_at_hand(index, writes) }
}

/// The element of `array` at `index`.
#[inline(always)]
pub fn value_at(_: Python<'_>, array: &Array, index: &[isize]) -> Result<Value> {
    Ok(match unlocked(array, index, false) {
        // SAFETY: Python's lock keeps other threads from the queue.
        Some(first) => with_element!(array.dtype(), T => unsafe {
            Value::new(T::read(std::slice::from_raw_parts(first, size_of::<T>())))
        }),
        None => array.element(index)?,
    })
}

/// Writes `value` to the element of `array` at `index`.
#[inline(always)]
pub fn set_element(array: &Array, index: &[isize], value: &Object<'_>) -> Result<()> {
    let like = match value.cast_exact::<PyFloat>() {
        Ok(float) => (array.dtype() == DType::F64).then(|| Value::new(float.value())),
        Err(_) => ScalarRef::of_type(value, array.dtype()).map(ScalarRef::value),
    };
    let Some((number, first)) = like.and_then(|it| Some((it, unlocked(array, index, true)?)))
    else {
        return with_assigned(value, array, |it| array.set_element(index, it));
    };
    // SAFETY: Python's lock keeps other threads from the queue, and the number has the array's type.
    with_element!(array.dtype(), T => unsafe {
        first.copy_from_nonoverlapping(number.words().as_ptr().cast(), size_of::<T>());
    });
    Ok(())
}

/// The entry that `object` is, if it is an integer, a slice, `None`, `...` or one of our arrays.
#[inline(always)]
fn entry<'a>(object: &'a Object<'_>) -> Result<Option<Index<'a>>> {
    Ok(if object.is_exact_instance_of::<PySlice>() {
        let (mut start, mut stop, mut step) = (0, 0, 0);
        // SAFETY: the object is a slice, and the call writes three integers.
        if unsafe { ffi::PySlice_Unpack(object.as_ptr(), &mut start, &mut stop, &mut step) } < 0 {
            return Err(PyErr::fetch(object.py()).into());
        }
        Some(Index::Slice { start: Some(start), stop: Some(stop), step })
    } else if object.is_none() {
        Some(Index::NewAxis)
    } else if let Ok(array) = object.cast_exact::<Ndarray>() {
        Some(Index::Array(array.get().array()))
    } else if let Some(at) = position(object) {
        Some(Index::At(at))
    } else if let Some(array) = array_of(object) {
        Some(Index::Array(array))
    } else {
        object.is(PyEllipsis::get(object.py())).then_some(Index::Ellipsis)
    })
}

/// `key` as a tuple of objects that are each an [`entry`].
#[cold]
fn normalized_key<'py>(key: &Object<'py>, indexed: &Array) -> Result<Object<'py>> {
    let items: Vec<_> = key.cast::<PyTuple>().map_or(vec![key.clone()], |it| it.iter().collect());
    let convert =
        |it: Object<'py>| if entry(&it)?.is_some() { Ok(it) } else { normalized(&it, indexed) };
    Ok(PyTuple::new(key.py(), items.into_iter().map(convert).collect::<Result<Vec<_>>>()?)?
        .into_any())
}

/// Any other entry as an `int`, or as an array beside the one that is indexed.
#[cold]
fn normalized<'py>(object: &Object<'py>, indexed: &Array) -> Result<Object<'py>> {
    let py = object.py();
    if !object.is_instance_of::<PyBool>()
        && !is_sequence(object)
        && let Ok(at) = py.import("operator")?.call_method1(intern!(py, "index"), (object,))
    {
        let at = py.get_type::<PyInt>().call1((at,))?;
        if position(&at).is_none() {
            raise!(Index, "the index {at} is out of bounds for any array");
        }
        return Ok(at);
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
    let message = format!("an index is {valid}, not this {}", type_name(object));
    Err(Error::both::<PyIndexError, PyTypeError>(message))
}
