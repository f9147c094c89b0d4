//! Where arrays go: the Array API's device object, and the arguments that name a place.

use super::arguments::Named;
use super::ndarray::array_of;
use super::scalar::ScalarRef;
use crate::add_functions;
use crate::context::SyclContext;
use crate::convert::{Object, type_name};
use crate::device::SyclDevice;
use crate::error::{Error, Result, raise};
use crate::queue::{SyclQueue, placement};
use anyq_array::{Array, Place};
use anyq_runtime::{Queue, UsmKind};
use pyo3::prelude::*;
use pyo3::{Borrowed, IntoPyObjectExt};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

/// The `device` of an array: a queue, and with it a device and a context.
///
/// `Device(device)` takes whatever `device=` does: a filter string, a `SyclDevice`, a `SyclQueue`,
/// a `Device`, or `None` for the current queue.
/// It equals its `sycl_queue`.
#[pyclass(name = "Device", module = "anyq.numpy", frozen)]
pub struct ArrayDevice(pub Queue);

#[pymethods]
impl ArrayDevice {
    #[new]
    #[pyo3(signature = (device=None))]
    fn new(device: Option<&Object<'_>>) -> Result<Self> {
        queue_of(device).map(Self)
    }

    /// The same as `Device(device)`.
    #[staticmethod]
    #[pyo3(signature = (device=None))]
    fn create_device(device: Option<&Object<'_>>) -> Result<Self> {
        Self::new(device)
    }

    /// The queue on which operations run.
    #[getter]
    fn sycl_queue(&self) -> SyclQueue {
        SyclQueue(self.0.clone())
    }

    /// The queue's device.
    #[getter]
    fn sycl_device(&self) -> SyclDevice {
        SyclDevice(self.0.device().clone())
    }

    /// The queue's context.
    #[getter]
    fn sycl_context(&self) -> SyclContext {
        SyclContext(self.0.context().clone())
    }

    /// Launches all deferred work of the queue, and waits for it.
    fn wait(&self) -> Result<()> {
        Ok(self.0.wait()?)
    }

    /// Prints the device's name, driver and filter string.
    fn print_device_info(&self, py: Python<'_>) -> PyResult<()> {
        Bound::new(py, self.sycl_device())?.call_method0("print_device_info").map(drop)
    }

    fn __eq__<'py>(&self, other: &Object<'py>) -> PyResult<Object<'py>> {
        let queue = other.cast::<Self>().map(|it| &it.get().0);
        match queue.or_else(|_| other.cast::<SyclQueue>().map(|it| &it.get().0)) {
            Ok(queue) => (self.0 == *queue).into_bound_py_any(other.py()),
            Err(_) => Ok(other.py().NotImplemented().into_bound(other.py())),
        }
    }

    fn __hash__(&self) -> u64 {
        // As PyO3 hashes a `SyclQueue`.
        BuildHasherDefault::<DefaultHasher>::new().hash_one(self.sycl_queue())
    }

    fn __repr__(&self) -> String {
        let device = self.0.device();
        format!("Device({})", device.filter_string().unwrap_or_else(|| device.to_string()))
    }

    fn __getnewargs__(&self) -> (SyclQueue,) {
        (self.sycl_queue(),)
    }

    fn __deepcopy__<'py>(this: Bound<'py, Self>, _memo: &Object<'_>) -> Bound<'py, Self> {
        this
    }
}

/// The queue that a `device` argument names.
pub fn queue_of(device: Option<&Object<'_>>) -> Result<Queue> {
    match device.and_then(|device| device.cast::<ArrayDevice>().ok()) {
        Some(device) => Ok(device.get().0.clone()),
        None => placement(device),
    }
}

/// The place of `object`, if it is one of our arrays or a scalar that came from one.
pub fn place_of(object: &Object<'_>) -> Option<Place> {
    array_of(object).map(Array::place).or_else(|| ScalarRef::of(object)?.place())
}

/// What a call says about the place of its result. Python passes the tuple
/// `(device, usm_type, sycl_queue, like)`.
#[derive(Default)]
pub struct Request {
    pub queue: Option<Queue>,
    pub usm: Option<UsmKind>,
}

impl Request {
    pub fn new(
        device: Option<&Object<'_>>,
        usm_type: Option<Named<UsmKind>>,
        sycl_queue: Option<&SyclQueue>,
    ) -> Result<Self> {
        let named = device.map(|device| queue_of(Some(device))).transpose()?;
        let given = sycl_queue.map(|queue| queue.0.clone());
        if named.is_some() && given.is_some() && named != given {
            raise!(Value, "device and sycl_queue name different queues; give only one of them");
        }
        Ok(Self { queue: named.or(given), usm: usm_type.map(|kind| kind.0) })
    }

    /// The place, with whatever was not asked for taken from `source`, or else the default.
    #[inline]
    pub fn place(&self, source: Option<Place>) -> Result<Place> {
        let (queue, usm) = source.map(|it| (it.queue, it.usm)).unzip();
        Ok(Place {
            queue: self.queue.clone().or(queue).map_or_else(Queue::current, Ok)?,
            usm: self.usm.or(usm).unwrap_or(UsmKind::Device),
        })
    }
}

impl From<Place> for Request {
    fn from(place: Place) -> Self {
        Self { queue: Some(place.queue), usm: Some(place.usm) }
    }
}

impl<'py> FromPyObject<'_, 'py> for Request {
    type Error = Error;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> Result<Self> {
        type Maybe<'py, T> = Option<Bound<'py, T>>;
        let (device, usm_type, queue, like): (Maybe<PyAny>, _, Maybe<SyclQueue>, Maybe<PyAny>) =
            object.extract()?;
        let request = Self::new(device.as_ref(), usm_type, queue.as_ref().map(Bound::get))?;
        match like {
            Some(like) if array_of(&like).is_none() && ScalarRef::of(&like).is_none() => {
                raise!(Type, "like= takes an array of anyq.numpy, not {}", type_name(&like))
            }
            Some(like) => request.place(place_of(&like)).map(Self::from),
            None => Ok(request),
        }
    }
}

/// The queue and the kind of memory that the arguments name.
#[pyfunction]
fn resolve_place(request: Request) -> Result<(SyclQueue, &'static str)> {
    let Place { queue, usm } = request.place(None)?;
    Ok((SyclQueue(queue), usm.name()))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    add_functions!(module: resolve_place);
    module.add_class::<ArrayDevice>()
}
