//! Operands that need no transfer: arrays, and numbers in both directions.

use super::dtype::{self, Numpy};
use super::ndarray::{Ndarray, array_of};
use super::scalar;
use crate::buffer::BorrowedBuffer;
use crate::convert::Object;
use crate::error::{Error, Result, raise};
use anyq_array::{Complex64, DType, Input, Scalar, Value};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyComplex, PyFloat, PyInt, PyList, PyRange, PyTuple};
use pyo3::{Borrowed, IntoPyObjectExt, intern};

/// The operand that `object` is without a transfer: an array, or a number of Python or NumPy.
#[inline(always)]
pub fn input<'a>(object: &'a Object<'_>) -> Result<Option<Input<'a>>> {
    Ok(Some(if let Ok(array) = object.cast_exact::<Ndarray>() {
        array.get().array().into()
    } else if let Ok(float) = object.cast_exact::<PyFloat>() {
        Scalar::Float(float.value()).into()
    } else if object.is_exact_instance_of::<PyInt>() {
        return Ok(whole(object));
    } else if let Some(scalar) = scalar::ScalarRef::of(object) {
        scalar.value().into()
    } else {
        return array_of(object)
            .map_or_else(|| rarer_number(object), |array| Ok(Some(array.into())));
    }))
}

/// An argument that has been through `operands`.
pub fn operand<'a>(object: &'a Object<'_>) -> Result<Input<'a>> {
    let Some(input) = input(object)? else { raise!(Type, "expected an array or a number") };
    Ok(input)
}

/// The value of an `int`, if it has at most 64 bits.
#[inline]
pub fn small_integer(integer: &Object<'_>) -> Option<i64> {
    let mut overflow = 0;
    (integer.is_exact_instance_of::<PyInt>() || integer.is_instance_of::<PyInt>()).then_some(())?;
    // SAFETY: the object is an `int`, for which this cannot fail.
    let whole = unsafe { pyo3::ffi::PyLong_AsLongLongAndOverflow(integer.as_ptr(), &mut overflow) };
    (overflow == 0).then_some(whole)
}

#[inline]
fn whole(integer: &Object<'_>) -> Option<Input<'static>> {
    let whole = small_integer(integer).map(i128::from).or_else(|| integer.extract().ok());
    whole.map(|whole| Scalar::Int(whole).into())
}

pub fn is_sequence(object: &Object<'_>) -> bool {
    object.is_instance_of::<PyList>() || object.is_instance_of::<PyTuple>()
}

/// Whether `object` is only data: it cannot answer for itself as an operand of a ufunc.
#[inline]
pub fn is_plain(object: &Object<'_>) -> bool {
    let is_numpys = || {
        Numpy::get(object.py()).is_ok_and(|it| object.get_type().is(&it.ndarray))
            && has_our_dtype(object)
    };
    object.is_exact_instance_of::<Ndarray>()
        || object.is_exact_instance_of::<PyFloat>()
        || scalar::ScalarRef::of(object).is_some()
        || matches!(input(object), Ok(Some(_)))
        || is_sequence(object)
        || object.is_instance_of::<PyInt>()
        || is_numpys()
}

/// Whether a device can hold the elements of an array or a scalar of NumPy.
fn has_our_dtype(object: &Object<'_>) -> bool {
    object.getattr(intern!(object.py(), "dtype")).is_ok_and(|it| dtype::parse(&it).is_ok())
}

#[inline(never)]
fn rarer_number(object: &Object<'_>) -> Result<Option<Input<'static>>> {
    let (py, numpy) = (object.py(), Numpy::get(object.py())?);
    // NumPy's come before Python's, of which `float64` is a subclass.
    Ok(if let Ok(truth) = object.cast::<PyBool>() {
        Some(Scalar::Bool(truth.is_true()).into())
    } else if let Some(dtype) = numpy.known(&object.get_type()) {
        numpys_value(object, dtype).map(Input::from)
    } else if object.is_instance(numpy.generic.bind(py))? {
        typed(object, dtype::parse(&object.getattr(intern!(py, "dtype"))?)?)?
    } else if let Ok(complex) = object.cast::<PyComplex>() {
        Some(Scalar::Complex(Complex64::new(complex.real(), complex.imag())).into())
    } else if let Ok(float) = object.cast::<PyFloat>() {
        Some(Scalar::Float(float.value()).into())
    } else if object.is_instance_of::<PyInt>() {
        whole(object)
    } else if object.get_type().is(&numpy.ndarray) && object.len().is_err() {
        rarer_number(&object.get_item(())?)?
    } else {
        None
    })
}

/// The value of `object`, if its class is NumPy's own for `dtype`.
#[inline]
pub fn numpys_value(object: &Object<'_>, dtype: DType) -> Option<Value> {
    let class = Numpy::get(object.py()).ok()?.scalar_type(object.py(), dtype);
    (object.get_type_ptr().cast() == class.as_ptr()).then_some(())?;
    // SAFETY: by NumPy's `arrayscalars.h`, the value of a scalar follows the object's header.
    let bytes = unsafe { std::slice::from_raw_parts(object.as_ptr().add(1).cast(), dtype.size()) };
    Some(Value::from_bytes(dtype, bytes))
}

/// The value of any of NumPy's scalars.
fn typed(scalar: &Object<'_>, dtype: DType) -> Result<Option<Input<'static>>> {
    let buffer = BorrowedBuffer::of(scalar)?;
    let bytes = buffer
        .as_deref()
        .and_then(BorrowedBuffer::bytes)
        .filter(|bytes| bytes.len() == dtype.size());
    Ok(bytes.map(|bytes| Value::from_bytes(dtype, bytes).into()))
}

/// Whether an operator should deal with `object`, and not leave it to the other operand.
#[inline]
pub fn is_operand(object: &Object<'_>) -> PyResult<bool> {
    if object.is_exact_instance_of::<Ndarray>()
        || object.is_exact_instance_of::<PyFloat>()
        || scalar::ScalarRef::of(object).is_some()
        || object.is_instance_of::<PyInt>()
        || object.is_instance_of::<PyFloat>()
        || object.is_instance_of::<Ndarray>()
    {
        return Ok(true);
    }
    let (py, numpy) = (object.py(), Numpy::get(object.py())?);
    if object.is_instance(numpy.generic.bind(py))? {
        return Ok(numpy.known(&object.get_type()).is_some() || has_our_dtype(object));
    } else if object.is_instance(numpy.ndarray.bind(py))? {
        // As in NumPy, a subclass with a priority, such as `matrix`, answers from either side.
        let priority = object.getattr(intern!(py, "__array_priority__"))?.extract::<f64>()?;
        return Ok(priority <= 0.0 && has_our_dtype(object));
    }
    Ok(object.is_instance_of::<PyComplex>()
        || object.is_instance_of::<PyList>()
        || object.is_instance_of::<PyTuple>()
        || object.is_instance_of::<PyRange>())
}

/// The type that a Python number has by itself.
pub fn own_dtype(number: Scalar, fp64: bool) -> DType {
    match number {
        Scalar::Int(big) if big > i64::MAX.into() => DType::U64,
        _ => number.default_dtype(fp64),
    }
}

/// Warns, as NumPy does, if a conversion drops imaginary parts.
#[inline]
pub fn warn_of_lost_parts(py: Python<'_>, from: DType, to: DType) -> PyResult<()> {
    if !from.is_complex() || to.is_complex() || to == DType::Bool {
        return Ok(());
    }
    let category = py.import("numpy.exceptions")?.getattr("ComplexWarning")?;
    PyErr::warn(py, &category, c"converting complex numbers to real drops their imaginary parts", 1)
}

/// A number of Python or NumPy, or an array with no axes, whose value is waited for.
#[derive(Clone, Copy)]
pub struct PythonNumber(pub Scalar);

impl FromPyObject<'_, '_> for PythonNumber {
    type Error = Error;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> Result<Self> {
        Ok(Self(match input(&object)? {
            Some(Input::Scalar(number)) => number,
            Some(Input::Value(number)) => number.to_scalar(),
            Some(Input::Array(array)) if array.ndim() == 0 => array.item()?.to_scalar(),
            Some(_) => {
                let message = "only an array with no axes can be converted to a number";
                return Err(Error::both::<PyTypeError, PyValueError>(message));
            }
            None => Scalar::Float(object.extract()?),
        }))
    }
}

impl<'py> IntoPyObject<'py> for PythonNumber {
    type Target = PyAny;
    type Output = Object<'py>;
    type Error = PyErr;

    #[inline]
    fn into_pyobject(self, py: Python<'py>) -> PyResult<Object<'py>> {
        match self.0 {
            Scalar::Bool(truth) => truth.into_bound_py_any(py),
            Scalar::Int(whole) => match i64::try_from(whole) {
                Ok(narrow) => narrow.into_bound_py_any(py),
                Err(_) => whole.into_bound_py_any(py),
            },
            Scalar::Float(real) => real.into_bound_py_any(py),
            Scalar::Complex(z) => Ok(PyComplex::from_doubles(py, z.re, z.im).into_any()),
        }
    }
}

/// NumPy's own scalar with this value.
pub fn to_numpy<'py>(py: Python<'py>, value: Value) -> PyResult<Object<'py>> {
    let class = Numpy::get(py)?.scalar_type(py, value.dtype());
    class.call1((PythonNumber(value.to_scalar()),))
}

/// NumPy's own scalar with the value of `object`, if that is one of ours.
pub fn as_numpy_scalar<'py>(object: &Object<'py>) -> PyResult<Option<Object<'py>>> {
    scalar::ScalarRef::of(object).map(|scalar| to_numpy(object.py(), scalar.value())).transpose()
}
