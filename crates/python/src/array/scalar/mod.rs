//! Scalars: immutable numbers on the host, which remember the place of the array that they came from.
//!
//! There is a class for each data type. `_scalars.py` chooses its base, and adds the methods that
//! are written in Python. The objects are made through Python's C interface, because a PyO3 class
//! cannot extend one of NumPy's, and because most of what they do takes only nanoseconds.

mod object;
mod slots;

use super::dtype::{DTypeArg, Numpy, dtype_object};
use super::input::{input, to_numpy};
use super::place::ArrayDevice;
use crate::add_functions;
use crate::convert::Object;
use crate::error::{Result, raise};
use anyq_array::{Input, Place};
use object::{CLASSES, ScalarObject, scalar_of};
pub use object::{ScalarRef, new, origin_of};
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple, PyType};
use std::ffi::CString;
use std::sync::atomic::Ordering::Relaxed;

/// Makes the class of the scalars of `dtype`, with these further `members`.
#[pyfunction]
fn scalar_class<'py>(
    dtype: DTypeArg,
    base: &Bound<'py, PyType>,
    members: &Bound<'py, PyDict>,
) -> Result<Object<'py>> {
    let (py, dtype) = (base.py(), dtype.exact());
    let known = CLASSES[dtype as usize].load(Relaxed);
    if !known.is_null() {
        // SAFETY: a class in the list is never freed.
        return Ok(unsafe { Bound::from_borrowed_ptr(py, known.cast()) });
    }
    let size: usize = base.getattr("__basicsize__")?.extract()?;
    let is_variable = base.getattr("__itemsize__")?.is_truthy()?;
    if size > std::mem::offset_of!(ScalarObject, queue) || is_variable {
        raise!(Type, "the instances of {base} do not have the layout of a scalar");
    }
    // Before Python 3.12, the class keeps a pointer to its name.
    let name = CString::new(format!("anyq.numpy.{dtype}")).unwrap_or_default().into_raw();
    let extends_numpy = base.is(Numpy::get(py)?.scalar_type(py, dtype));
    let mut slots = anyq_ir::with_element!(dtype, T => slots::of::<T>(extends_numpy));
    let mut spec = ffi::PyType_Spec {
        name,
        basicsize: size_of::<ScalarObject>() as _,
        itemsize: 0,
        flags: ffi::Py_TPFLAGS_DEFAULT as _,
        slots: slots.as_mut_ptr(),
    };
    let bases = PyTuple::new(py, [base])?;
    // SAFETY: the list of slots is terminated, and each is a function of the type that it must have.
    let class = unsafe {
        Bound::from_owned_ptr_or_err(py, ffi::PyType_FromSpecWithBases(&mut spec, bases.as_ptr()))
    }?;
    class.setattr("dtype", dtype_object(py, dtype)?)?;
    // Just above that of NumPy's scalars, whose operators then leave the work to ours.
    class.setattr("__array_priority__", -999_999.0)?;
    members.iter().try_for_each(|(name, member)| class.setattr(name.cast_into()?, member))?;
    CLASSES[dtype as usize].store(class.clone().into_ptr().cast(), Relaxed);
    Ok(class)
}

/// What NumPy would return for `x`: a scalar if it is an array with no axes or one of NumPy's own
/// scalars, and else `x` itself. It waits for the value.
#[pyfunction]
fn to_scalar<'py>(x: &Object<'py>) -> Result<Object<'py>> {
    Ok(match input(x)? {
        Some(Input::Array(array)) if array.ndim() == 0 => {
            new(x.py(), array.item()?, origin_of(array))?
        }
        Some(Input::Value(value)) if ScalarRef::of(x).is_none() => new(x.py(), value, None)?,
        _ => x.clone(),
    })
}

/// Gives the scalar `x` the value of another. `_scalars.py` says why one assignment is allowed.
#[pyfunction]
fn replace_scalar(x: &Object<'_>, value: &Object<'_>) -> Result<()> {
    let target = scalar_of(x)?;
    let words = scalar_of(value)?.value().cast(target.dtype).words();
    target.object.words.iter().zip(words).for_each(|(word, new)| word.store(new, Relaxed));
    Ok(())
}

/// NumPy's own scalar with the value of one of ours.
#[pyfunction]
fn numpy_scalar<'py>(x: &Object<'py>) -> Result<Object<'py>> {
    Ok(to_numpy(x.py(), scalar_of(x)?.value())?)
}

/// The value of a scalar as a Python number.
#[pyfunction]
fn scalar_item(x: &Object<'_>) -> Result<super::input::PythonNumber> {
    Ok(super::input::PythonNumber(scalar_of(x)?.value().to_scalar()))
}

/// The device and the kind of memory of the array that a scalar came from.
#[pyfunction]
fn scalar_place(x: &Object<'_>) -> Result<(ArrayDevice, &'static str)> {
    let Place { queue, usm } = super::place::Request::default().place(scalar_of(x)?.place())?;
    Ok((ArrayDevice(queue), usm.name()))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    add_functions!(module: replace_scalar);
    add_functions!(module: scalar_class, to_scalar, numpy_scalar, scalar_item, scalar_place);
    Ok(())
}
