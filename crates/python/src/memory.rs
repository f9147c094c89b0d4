//! The three classes of USM and their base.

use crate::add_functions;
use crate::array::{Ndarray, array_of, expose};
use crate::buffer::BorrowedBuffer;
use crate::context::{SyclContext, context_of};
use crate::convert::{Object, reduce, type_name};
use crate::device::SyclDevice;
use crate::error::{Error, OrRaise, Result, raise};
use crate::interface::view_of;
use crate::operand::{End, Transfer};
use crate::queue::SyclQueue;
use anyq_array::Exposure;
use anyq_runtime::{Lock, Queue, Usm, UsmKind};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict};
use pyo3::{PyTraverseError, PyVisit, ffi};
use std::ffi::c_int;

const ALLOCATION_ERROR: &str = "USMAllocationError";

/// What the three kinds of unified shared memory have in common.
///
/// Its methods wait for all earlier work on the memory, on any queue, and for their own.
#[pyclass(name = "_Memory", module = "anyq.memory", frozen, subclass)]
pub struct UsmObject {
    held: HeldUsm,
    pub queue: Queue,
    /// The object that this memory is a view of.
    pub base: Option<Py<PyAny>>,
}

enum HeldUsm {
    Fixed(Usm),
    /// Another process's memory, until it is closed.
    Mapped(Lock<Option<Usm>>),
}

/// Keeps an array's memory exposed for as long as a USM object refers to it.
#[pyclass(module = "anyq.numpy._native", frozen)]
struct Lease {
    _exposure: Exposure,
    /// What lent the memory to the array, if that is not an array of ours.
    lender: Option<Py<PyAny>>,
}

/// The USM from the lowest byte of `x` to its highest.
pub fn array_memory(py: Python<'_>, x: &Ndarray) -> Result<UsmObject> {
    let (array, lender) = (x.array(), x.base.get().filter(|it| array_of(it.bind(py)).is_none()));
    let exposure = expose(array)?;
    let usm = exposure.usm()?;
    let lease = Lease { _exposure: exposure, lender: lender.map(|it| it.clone_ref(py)) };
    let base = Py::new(py, lease)?.into_any();
    Ok(UsmObject::new(usm, array.queue().clone(), Some(base)))
}

/// As [`array_memory`], if `object` is an array.
fn memory_of(object: &Object<'_>) -> Result<Option<UsmObject>> {
    object.cast::<Ndarray>().ok().map(|x| array_memory(object.py(), x.get())).transpose()
}

impl UsmObject {
    pub fn new(usm: Usm, queue: Queue, base: Option<Py<PyAny>>) -> Self {
        Self { held: HeldUsm::Fixed(usm), queue, base }
    }

    /// Memory that [`close`](Self::close) lets go of.
    pub fn mapped(usm: Usm, queue: Queue) -> Self {
        Self { held: HeldUsm::Mapped(Lock::new(Some(usm))), queue, base: None }
    }

    /// Takes the memory out of a mapping that is open.
    pub fn close(&self) -> Option<Usm> {
        if let HeldUsm::Mapped(mapping) = &self.held { mapping.lock().take() } else { None }
    }

    /// The memory, unless it has been closed.
    #[inline]
    pub fn if_open(&self) -> Option<Usm> {
        match &self.held {
            HeldUsm::Fixed(usm) => Some(usm.clone()),
            HeldUsm::Mapped(mapping) => mapping.lock().clone(),
        }
    }

    #[inline]
    pub fn usm(&self) -> Result<Usm> {
        let Some(usm) = self.if_open() else { raise!(Value, "the IPC mapping has been closed") };
        Ok(usm)
    }

    /// The memory that `object` is, or that its elements span.
    pub fn of(object: &Object<'_>) -> Result<Self> {
        if let Ok(other) = object.cast::<Self>() {
            let other @ Self { queue, base, .. } = other.get();
            let base = base.as_ref().map(|base| base.clone_ref(object.py()));
            return Ok(Self::new(other.usm()?, queue.clone(), base));
        }
        if let Some(memory) = memory_of(object)? {
            return Ok(memory);
        }
        match view_of(object)? {
            Some(view) => Ok(Self::new(view.usm, view.queue, Some(object.clone().unbind()))),
            None => raise!(Value, "{} has no __sycl_usm_array_interface__", type_name(object)),
        }
    }

    /// An object of the class for the memory's kind.
    pub fn into_object(self, py: Python<'_>) -> PyResult<Object<'_>> {
        let (kind, base) = (self.usm()?.kind(), PyClassInitializer::from(self));
        Ok(match kind {
            UsmKind::Device => Bound::new(py, base.add_subclass(MemoryUSMDevice))?.into_any(),
            UsmKind::Shared => Bound::new(py, base.add_subclass(MemoryUSMShared))?.into_any(),
            UsmKind::Host => Bound::new(py, base.add_subclass(MemoryUSMHost))?.into_any(),
        })
    }

    /// The constructor of the class for `kind`.
    fn construct(
        kind: UsmKind,
        other: &Object<'_>,
        alignment: isize,
        queue: Option<&SyclQueue>,
        copy: bool,
    ) -> Result<Self> {
        let allocate = |bytes, queue: Queue| -> Result<Self> {
            let usm = queue.allocate_exportable(bytes, kind, alignment.max(1).unsigned_abs());
            Ok(Self::new(usm.or_raise(ALLOCATION_ERROR)?, queue, None))
        };
        let queue = queue.map(|queue| queue.0.clone());
        if let Some(bytes) = size_of(other)? {
            return allocate(bytes, queue.map_or_else(Queue::current, Ok)?);
        }
        let source = Self::of(other)?;
        if copy {
            let made = allocate(source.nbytes(), queue.unwrap_or_else(|| source.queue.clone()))?;
            made.queue.import(&made.usm()?, &source.usm()?, &source.queue)?;
            return Ok(made);
        }
        if source.usm()?.kind() != kind {
            let (theirs, ours) = (source.usm()?.kind().name(), kind.name());
            raise!(Value, "{theirs} memory cannot be viewed as {ours} memory; pass copy=True");
        }
        Ok(source)
    }

    /// Copies `bytes` between this memory and the host, after all earlier work on this memory.
    fn transfer(&self, to: End, from: End, bytes: usize) -> Result<()> {
        self.queue.stream().after(&self.usm()?)?;
        Transfer { to, from }.finish(&self.queue, bytes)
    }

    /// The kind, if the memory belongs to the context of `syclobj`.
    fn kind_in(&self, syclobj: Option<&Object<'_>>) -> Result<Option<UsmKind>> {
        let context = match syclobj {
            None => self.usm()?.context().clone(),
            Some(given) if let Ok(queue) = given.cast::<SyclQueue>() => {
                queue.get().0.context().clone()
            }
            Some(given) if let Some(context) = context_of(given) => context,
            Some(given) => {
                raise!(Type, "expected a SyclQueue or a SyclContext, not {}", type_name(given))
            }
        };
        Ok((context == *self.usm()?.context()).then_some(self.usm()?.kind()))
    }
}

/// The number of bytes that a constructor was asked for, if `given` is an integer.
fn size_of(given: &Object<'_>) -> Result<Option<usize>> {
    // An array of no dimensions is an index too, but stands for its memory.
    let is_integer = given.is_instance_of::<pyo3::types::PyInt>()
        || given.hasattr("__index__")? && !given.hasattr("__sycl_usm_array_interface__")?;
    match given.extract() {
        _ if !is_integer => Ok(None),
        Ok(bytes @ 1..) => Ok(Some(bytes)),
        _ if given.le(0)? => {
            raise!(Value, "the size of an allocation must be positive, not {given}")
        }
        _ => Err(Error::named(ALLOCATION_ERROR, format_args!("cannot allocate {given} bytes"))),
    }
}

/// The host memory of `object` and its size.
fn host_memory(object: &Object<'_>, written: bool) -> Result<(usize, End)> {
    match BorrowedBuffer::of(object)? {
        Some(buffer) => Ok((buffer.len(), End::Host(buffer.into_host(written)?))),
        None => raise!(Type, "expected a host buffer, not {}", type_name(object)),
    }
}

#[pymethods]
impl UsmObject {
    /// The size in bytes.
    #[getter]
    pub fn nbytes(&self) -> usize {
        self.if_open().map_or(0, |usm| usm.len())
    }

    /// The size in bytes.
    #[getter]
    fn size(&self) -> usize {
        self.nbytes()
    }

    /// The queue that the methods of this object use.
    #[getter]
    fn sycl_queue(&self) -> SyclQueue {
        SyclQueue(self.queue.clone())
    }

    /// The context in which the memory can be used.
    #[getter]
    fn sycl_context(&self) -> SyclContext {
        SyclContext(self.queue.context().clone())
    }

    /// The device of `sycl_queue`.
    #[getter]
    fn sycl_device(&self) -> SyclDevice {
        SyclDevice(self.queue.device().clone())
    }

    /// The object that lends this memory, or `None` if it is anyq's own.
    #[getter]
    fn reference_obj<'py>(&self, py: Python<'py>) -> Option<Object<'py>> {
        let base = self.base.as_ref()?.bind(py);
        match base.cast::<Lease>() {
            Ok(lease) => Some(lease.get().lender.as_ref()?.bind(py).clone()),
            Err(_) => Some(base.clone()),
        }
    }

    /// The address of the first byte.
    #[getter]
    pub fn _pointer(&self) -> usize {
        self.if_open().map_or(0, |usm| usm.expose().expose_provenance())
    }

    /// The address of the first byte.
    #[getter]
    fn ptr(&self) -> usize {
        self._pointer()
    }

    #[getter]
    fn _queue(&self) -> SyclQueue {
        self.sycl_queue()
    }

    #[getter]
    fn _context(&self) -> SyclContext {
        self.sycl_context()
    }

    /// The memory described as an array of bytes, for other libraries.
    #[getter(__sycl_usm_array_interface__)]
    fn interface<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let interface = PyDict::new(py);
        interface.set_item("data", (self._pointer(), true))?;
        interface.set_item("shape", (self.usm()?.len(),))?;
        interface.set_item("strides", py.None())?;
        interface.set_item("typestr", "|u1")?;
        interface.set_item("version", 1)?;
        interface.set_item("syclobj", self.sycl_queue())?;
        Ok(interface)
    }

    /// `"device"`, `"shared"` or `"host"`; `"unknown"` if the queue or context `syclobj` is given
    /// and the memory is of another context.
    #[pyo3(signature = (syclobj=None))]
    fn get_usm_type(&self, syclobj: Option<&Object<'_>>) -> Result<&'static str> {
        Ok(self.kind_in(syclobj)?.map_or("unknown", UsmKind::name))
    }

    /// Like `get_usm_type`, as a number: 1 for device, 2 for shared, 3 for host, 0 for unknown.
    #[pyo3(signature = (syclobj=None))]
    fn get_usm_type_enum(&self, syclobj: Option<&Object<'_>>) -> Result<u8> {
        Ok(self.kind_in(syclobj)?.map_or(0, |kind| kind as u8 + 1))
    }

    /// Copies all of the memory to the start of the host buffer `obj`, or to a new NumPy array of
    /// bytes, and returns that.
    #[pyo3(signature = (obj=None))]
    fn copy_to_host<'py>(&self, py: Python<'py>, obj: Option<Object<'py>>) -> Result<Object<'py>> {
        let target = match obj {
            Some(given) => given,
            None => py.import("numpy")?.call_method1("empty", (self.nbytes(), "u1"))?,
        };
        self.transfer(host_memory(&target, true)?.1, End::Usm(self.usm()?), self.nbytes())?;
        Ok(target)
    }

    /// Copies all of the host buffer `obj` to the start of the memory.
    fn copy_from_host(&self, obj: &Object<'_>) -> Result<()> {
        let (bytes, source) = host_memory(obj, false)?;
        self.transfer(End::Usm(self.usm()?), source, bytes)
    }

    /// Copies all of the USM `sycl_usm_ary`, which may be on any device, to the start of the memory.
    fn copy_from_device(&self, sycl_usm_ary: &Object<'_>) -> Result<()> {
        let source = Self::of(sycl_usm_ary)?;
        Ok(self.queue.import(&self.usm()?, &source.usm()?, &source.queue)?)
    }

    /// Sets every byte to the low byte of `val`.
    #[pyo3(signature = (val=0))]
    fn memset(&self, val: u16) -> Result<()> {
        self.queue.stream().after(&self.usm()?)?;
        Ok(self.queue.fill(&self.usm()?, &[val as u8], &[])?.wait()?)
    }

    /// A copy of the contents.
    fn tobytes<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyBytes>> {
        let usm = self.usm()?;
        let read = |bytes: &mut [u8]| Ok(self.queue.read(bytes, &usm).map_err(Error::from)?);
        PyBytes::new_with(py, usm.len(), read)
    }

    fn __bytes__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyBytes>> {
        self.tobytes(py)
    }

    unsafe fn __getbuffer__(
        this: Bound<'_, Self>,
        view: *mut ffi::Py_buffer,
        flags: c_int,
    ) -> Result<()> {
        let (usm, queue) = (this.get().usm()?, &this.get().queue);
        if usm.kind() == UsmKind::Device {
            raise!(Type, "the host cannot read device memory in place; use copy_to_host()");
        }
        queue.flush()?;
        usm.wait()?;
        let (pointer, len) = (usm.as_ptr().cast(), usm.len() as ffi::Py_ssize_t);
        // SAFETY: Python passes a view to fill in, which keeps `this`, and so the memory, alive.
        match unsafe { ffi::PyBuffer_FillInfo(view, this.as_ptr(), pointer, len, 0, flags) } {
            0 => Ok(()),
            _ => Err(PyErr::fetch(this.py()).into()),
        }
    }

    fn __len__(&self) -> usize {
        self.nbytes()
    }

    fn __sizeof__(&self) -> usize {
        self.nbytes()
    }

    fn __repr__(&self) -> String {
        let Some(usm) = self.if_open() else { return "<closed IPC mapping>".into() };
        let (kind, bytes, address) = (usm.kind().name(), usm.len(), usm.as_ptr());
        format!("<USM-{kind} allocation of {bytes} bytes at {address:p}>")
    }

    fn __reduce__<'py>(this: &Bound<'py, Self>) -> PyResult<Object<'py>> {
        reduce("reduce_memory", this)
    }

    fn __deepcopy__<'py>(this: &Bound<'py, Self>, _memo: &Object<'_>) -> Result<Object<'py>> {
        Ok(Self::construct(this.get().usm()?.kind(), this, 0, None, true)?
            .into_object(this.py())?)
    }

    fn __traverse__(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        visit.call(&self.base)
    }
}

macro_rules! kinds {
    ($(#[doc = $doc:literal] $class:ident: $kind:ident,)+) => {$(
        #[doc = $doc]
        ///
        /// `other` is a number of bytes to allocate on `queue`, by default the current one, at a
        /// multiple of `alignment`. Or it is an object with `__sycl_usm_array_interface__`, whose
        /// memory this shares or, with `copy`, copies. The contents of new memory are unspecified.
        ///
        /// >>> data = anyq.memory.MemoryUSMDevice(5)  # the three kinds have the same methods
        /// >>> data.copy_from_host(b"hello")
        /// >>> data.tobytes()
        /// b'hello'
        #[pyclass(module = "anyq.memory", extends = UsmObject, frozen, subclass)]
        pub struct $class;

        #[pymethods]
        impl $class {
            #[new]
            #[pyo3(signature = (other, *, alignment=0, queue=None, copy=false))]
            fn new(
                other: &Object<'_>,
                alignment: isize,
                queue: Option<&SyclQueue>,
                #[pyo3(from_py_with = PyAnyMethods::is_truthy)] copy: bool,
            ) -> Result<PyClassInitializer<Self>> {
                let memory = UsmObject::construct(UsmKind::$kind, other, alignment, queue, copy)?;
                Ok(PyClassInitializer::from(memory).add_subclass(Self))
            }
        }
    )+};
}

kinds! {
    /// Memory on a device, which the host reaches by copies.
    MemoryUSMDevice: Device,
    /// Memory that moves between the host and a device on demand. It is a Python buffer.
    MemoryUSMShared: Shared,
    /// Memory on the host that devices can use in place. It is a Python buffer.
    MemoryUSMHost: Host,
}

/// The memory that the elements of `obj`, an object with `__sycl_usm_array_interface__`, span.
/// Nothing is copied.
#[pyfunction]
fn as_usm_memory<'py>(obj: &Object<'py>) -> Result<Object<'py>> {
    Ok(UsmObject::of(obj)?.into_object(obj.py())?)
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    add_functions!(module: as_usm_memory);
    module.add_class::<UsmObject>()?;
    module.add_class::<MemoryUSMDevice>()?;
    module.add_class::<MemoryUSMShared>()?;
    module.add_class::<MemoryUSMHost>()
}
