//! NumPy's objects for the data types, and the other parts of NumPy that conversions need.

use crate::convert::Object;
use crate::error::{Error, Result, raise};
use anyq_array::{DType, Kind};
use anyq_runtime::{Aspect, Queue};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyBool, PyComplex, PyFloat, PyInt};
use pyo3::{Borrowed, PyTypeInfo, intern};

/// What is looked up in NumPy once.
pub struct Numpy {
    pub module: Py<PyModule>,
    pub ndarray: Py<PyAny>,
    /// The base of the scalar types.
    pub generic: Py<PyAny>,
    /// For each of [`DType::ALL`], its dtype object and its scalar type.
    types: Vec<[Py<PyAny>; 2]>,
}

impl Numpy {
    pub fn get(py: Python<'_>) -> PyResult<&'static Self> {
        static NUMPY: PyOnceLock<Numpy> = PyOnceLock::new();
        NUMPY.get_or_try_init(py, || {
            let module = py.import("numpy")?;
            let objects = |dtype: DType| {
                let object = module.call_method1("dtype", (dtype.name(),))?;
                Ok([object.clone().unbind(), object.getattr("type")?.unbind()])
            };
            Ok(Self {
                types: DType::ALL.into_iter().map(objects).collect::<PyResult<_>>()?,
                ndarray: module.getattr("ndarray")?.unbind(),
                generic: module.getattr("generic")?.unbind(),
                module: module.unbind(),
            })
        })
    }

    /// NumPy's class for the scalars of `dtype`.
    pub fn scalar_type<'py>(&self, py: Python<'py>, dtype: DType) -> &Object<'py> {
        self.types[dtype as usize][1].bind(py)
    }

    /// The type of which `object` is the usual dtype object or the scalar type.
    pub fn known(&self, object: &Object<'_>) -> Option<DType> {
        let position = self.types.iter().position(|pair| pair.iter().any(|it| object.is(it)));
        position.map(|position| DType::ALL[position])
    }
}

/// NumPy's object for `dtype`.
pub fn dtype_object(py: Python<'_>, dtype: DType) -> PyResult<&Object<'_>> {
    Ok(Numpy::get(py)?.types[dtype as usize][0].bind(py))
}

/// The type that anything NumPy takes for a dtype stands for, whatever its byte order.
pub fn parse(object: &Object<'_>) -> Result<DType> {
    let (py, numpy) = (object.py(), Numpy::get(object.py())?);
    if let Some(dtype) = numpy.known(object) {
        return Ok(dtype);
    }
    let object = numpy.module.bind(py).call_method1(intern!(py, "dtype"), (object,))?;
    let kind = match object.getattr(intern!(py, "kind"))?.extract()? {
        'b' => Some(Kind::Bool),
        'i' => Some(Kind::Signed),
        'u' => Some(Kind::Unsigned),
        'f' => Some(Kind::Float),
        'c' => Some(Kind::Complex),
        _ => None,
    };
    let size = object.getattr(intern!(py, "itemsize"))?.extract()?;
    match kind.and_then(|kind| DType::of(kind, size)) {
        Some(dtype) => Ok(dtype),
        None => raise!(
            Type,
            "an array cannot have the data type {object}: it holds bool, integers of up to 64 \
             bits, float16 to float64, complex64 or complex128"
        ),
    }
}

/// Whether the queue's device has double precision.
#[inline]
pub fn has_fp64(queue: &Queue) -> bool {
    queue.device().has(Aspect::Fp64)
}

/// A `dtype` argument.
#[derive(Clone, Copy)]
pub struct DTypeArg {
    dtype: DType,
    /// Python's `float` and `complex` ask for the device's widest.
    follows_device: bool,
}

impl DTypeArg {
    /// The type that is meant on a device that has them all.
    pub fn exact(self) -> DType {
        self.dtype
    }

    /// The type that is meant for an array on `queue`.
    pub fn on(self, queue: &Queue) -> DType {
        if self.follows_device { self.dtype.on_device(has_fp64(queue)) } else { self.dtype }
    }
}

impl FromPyObject<'_, '_> for DTypeArg {
    type Error = Error;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> Result<Self> {
        let py = object.py();
        let builtins = [
            (PyFloat::type_object_raw(py), DType::F64),
            (PyInt::type_object_raw(py), DType::I64),
            (PyBool::type_object_raw(py), DType::Bool),
            (PyComplex::type_object_raw(py), DType::C128),
        ];
        if let Some(&(_, dtype)) = builtins.iter().find(|it| it.0.cast() == object.as_ptr()) {
            return Ok(Self { dtype, follows_device: true });
        }
        let dtype = parse(&object)?;
        check_byte_order(&object)?;
        Ok(Self { dtype, follows_device: false })
    }
}

/// Refuses a `dtype` argument in the other byte order, whose bytes no array can have.
fn check_byte_order(object: &Object<'_>) -> Result<()> {
    let (py, numpy) = (object.py(), Numpy::get(object.py())?);
    if numpy.known(object).is_some() {
        return Ok(());
    }
    let dtype = numpy.module.bind(py).call_method1(intern!(py, "dtype"), (object,))?;
    if !dtype.getattr(intern!(py, "isnative"))?.is_truthy()? {
        raise!(
            Type,
            "arrays are in this machine's byte order, and {dtype} is not; use \
             dtype.newbyteorder('='), or convert with NumPy after asnumpy()"
        );
    }
    Ok(())
}
