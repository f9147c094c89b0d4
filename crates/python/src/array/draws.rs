//! Random numbers that NumPy draws on the host.

use super::dtype::Numpy;
use super::input::{input, small_integer};
use super::place::{Request, place_of};
use super::scalar;
use super::scalar::ScalarRef;
use super::transfer::to_array_at;
use crate::add_functions;
use crate::convert::Object;
use crate::error::Result;
use anyq_array::Input;
use anyq_array::random::Twister;
use anyq_runtime::{Aspect, Queue};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyFloat, PyInt, PyString, PyTuple};

/// The most uniform numbers that are quicker to draw on the host than to ask a device for.
const FEW_DRAWS: u64 = 4096;

/// What NumPy has drawn, as ours: an array or a scalar at the place, or else the object itself.
#[pyfunction]
fn delivered<'py>(drawn: Object<'py>, request: Request) -> Result<Object<'py>> {
    let py = drawn.py();
    if drawn.get_type().is(&Numpy::get(py)?.ndarray) {
        return Ok(to_array_at(&drawn, None, &request)?.into_any());
    }
    let Some(Input::Value(value)) = input(&drawn)? else { return Ok(drawn) };
    let place = request.place(None)?;
    Ok(scalar::new(py, value, Some((&place.queue, place.usm)))?)
}

/// A function of `anyq.numpy.random`. It gives a call with only numbers to NumPy's function
/// `theirs`, while that has the state of the process's engine, and any other call to `general`.
#[pyclass(module = "anyq.numpy._native", frozen, dict)]
struct Draw {
    theirs: Py<PyAny>,
    general: Py<PyAny>,
    /// The methods of the lock that keeps the state with NumPy.
    acquire: Py<PyAny>,
    release: Py<PyAny>,
    /// The queues that have engines of their own.
    seeded: Py<PyDict>,
    /// For uniform numbers, of which a device draws many, the position of the first extent.
    extents_from: Option<usize>,
}

/// At least the count of elements that `object` asks for, if it is a number or a tuple of integers.
fn extent(object: &Object<'_>) -> Option<u64> {
    if object.is_exact_instance_of::<PyInt>() {
        Some(small_integer(object)?.unsigned_abs())
    } else if let Ok(tuple) = object.cast_exact::<PyTuple>() {
        let mut items = tuple.iter_borrowed();
        items.try_fold(1u64, |count, it| {
            Some(count.saturating_mul(it.is_exact_instance_of::<PyInt>().then(|| extent(&it))??))
        })
    } else {
        (object.is_exact_instance_of::<PyFloat>() || ScalarRef::of(object).is_some())
            .then_some(u64::MAX)
    }
}

impl Draw {
    /// Whether NumPy can take these arguments as they are.
    fn is_plain(
        &self,
        args: &Bound<'_, PyTuple>,
        kwargs: Option<&Bound<'_, PyDict>>,
    ) -> Option<()> {
        let (mut count, first) = (1u64, self.extents_from.unwrap_or(usize::MAX));
        for (at, argument) in args.iter_borrowed().enumerate() {
            let extent = extent(&argument)?;
            count = if at >= first { count.saturating_mul(extent) } else { count };
        }
        for (name, argument) in kwargs.into_iter().flatten() {
            match (name.cast::<PyString>().ok()?.to_str().ok()?, extent(&argument)?) {
                ("device" | "sycl_queue" | "usm_type", _) => return None,
                ("size", extent) if self.extents_from.is_some() => count = extent,
                _ => {}
            }
        }
        // Rounded to the nearest `float32`, a uniform number could become 1.
        let is_exact = || {
            let is_number = args.is_empty() && kwargs.is_none();
            let has_doubles = |queue: Queue| queue.device().has(Aspect::Fp64);
            self.extents_from.is_none() || is_number || Queue::current().is_ok_and(has_doubles)
        };
        (count <= FEW_DRAWS && is_exact()).then_some(())
    }
}

#[pymethods]
impl Draw {
    #[new]
    fn new(
        theirs: Py<PyAny>,
        general: Py<PyAny>,
        lock: &Object<'_>,
        seeded: Py<PyDict>,
        extents_from: Option<usize>,
    ) -> PyResult<Self> {
        let (acquire, release) =
            (lock.getattr("acquire")?.unbind(), lock.getattr("release")?.unbind());
        Ok(Self { theirs, general, acquire, release, seeded, extents_from })
    }

    #[pyo3(signature = (*args, **kwargs))]
    fn __call__<'py>(
        &self,
        args: &Bound<'py, PyTuple>,
        kwargs: Option<&Bound<'py, PyDict>>,
    ) -> Result<Object<'py>> {
        let (py, mut drawn) = (args.py(), None);
        if self.seeded.bind(py).is_empty() && self.is_plain(args, kwargs).is_some() {
            self.acquire.call0(py)?;
            if Twister::with_shared(|engine| engine.is_lent) {
                drawn = Some(self.theirs.bind(py).call(args, kwargs));
            }
            self.release.call0(py)?;
        }
        match drawn.transpose()? {
            None => Ok(self.general.bind(py).call(args, kwargs)?),
            Some(it)
                if it.is_exact_instance_of::<PyFloat>() || it.is_exact_instance_of::<PyInt>() =>
            {
                Ok(it)
            }
            Some(it) => {
                let like = args.iter().find_map(|it| place_of(&it));
                delivered(it, like.map(Request::from).unwrap_or_default())
            }
        }
    }

    /// A pickle finds it by its module and name.
    fn __reduce__<'py>(this: &Bound<'py, Self>) -> PyResult<Object<'py>> {
        this.getattr(intern!(this.py(), "__name__"))
    }

    fn __repr__(&self, py: Python<'_>) -> PyResult<String> {
        Ok(self.general.bind(py).repr()?.to_string())
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    add_functions!(module: delivered);
    module.add("FEW_DRAWS", FEW_DRAWS)?;
    module.add_class::<Draw>()
}
