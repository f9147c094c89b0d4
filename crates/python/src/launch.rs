//! The arguments and the ranges of a kernel launch.

use crate::array::as_numpy_scalar;
use crate::buffer::BorrowedBuffer;
use crate::convert::{Object, handle, type_name};
use crate::error::{Error, OrRaise, Result, raise};
use crate::interface::{array_view, parse_type, view_of};
use crate::memory::UsmObject;
use crate::operand::{contiguous, follow_base};
use anyq_runtime::{
    DataType, ErrorKind, Event, HostMemory, Kernel, KernelArg, Number, Queue, Range, Usm,
};
use pyo3::exceptions::PyException;
use pyo3::prelude::*;
use pyo3::types::{PyFloat, PyInt, PyList, PyTuple};
use smallvec::SmallVec;
use std::sync::Arc;

/// Work-group memory for a `__local` pointer: `WorkGroupMemory(nbytes)`, or
/// `WorkGroupMemory(dtype, count)` with a type such as `"f4"`.
#[pyclass(module = "anyq", frozen)]
pub struct WorkGroupMemory(usize);

#[pymethods]
impl WorkGroupMemory {
    #[new]
    #[pyo3(signature = (size_or_dtype, count=None, /))]
    fn new(size_or_dtype: &Object<'_>, count: Option<usize>) -> Result<Self> {
        let Some(count) = count else { return Ok(Self(size_or_dtype.extract()?)) };
        match parse_type(size_or_dtype.extract()?).and_then(DataType::size) {
            Some(size) => Ok(Self(size.saturating_mul(count))),
            None => raise!(Type, "expected a type such as 'i4' or 'f8', not '{size_or_dtype}'"),
        }
    }

    /// Always true: every device that runs kernels has work-group memory.
    #[staticmethod]
    fn is_available() -> bool {
        true
    }

    /// The `DPCTLSyclWorkGroupMemoryRef`, lent to the C interface while this object lives.
    #[getter]
    fn _ref(&self) -> usize {
        handle(&self.0)
    }

    fn __repr__(&self) -> String {
        format!("WorkGroupMemory({})", self.0)
    }
}

/// Work-group memory for a `__local` pointer: an array of `dtype`, such as `"f4"`, whose `shape`
/// has one to three sizes.
#[pyclass(module = "anyq", frozen)]
pub struct LocalAccessor {
    bytes: usize,
    dimensions: usize,
}

#[pymethods]
impl LocalAccessor {
    #[new]
    fn new(dtype: &str, shape: Vec<isize>) -> Result<Self> {
        let Some(size) = parse_type(dtype).and_then(DataType::size) else {
            raise!(Value, "expected a type such as 'i4' or 'f8', not '{dtype}'");
        };
        if !(1..=3).contains(&shape.len()) || shape.iter().any(|&extent| extent < 0) {
            raise!(Value, "a shape has one to three sizes, none negative, unlike {shape:?}");
        }
        let bytes =
            shape.iter().fold(size, |bytes, extent| bytes.saturating_mul(extent.unsigned_abs()));
        Ok(Self { bytes, dimensions: shape.len() })
    }

    fn __repr__(&self) -> String {
        format!("LocalAccessor({})", self.dimensions)
    }
}

/// The bytes of a structure or a vector that a kernel takes by value: `RawKernelArg(buffer)`, or
/// `RawKernelArg(nbytes, address)`. They are copied at once.
#[pyclass(module = "anyq", frozen)]
pub struct RawKernelArg(Vec<u8>);

#[pymethods]
impl RawKernelArg {
    #[new]
    #[pyo3(signature = (buffer_or_size, address=None, /))]
    fn new(buffer_or_size: &Object<'_>, address: Option<usize>) -> Result<Self> {
        /// Far above what any driver passes to a kernel.
        const MAX_BYTES: usize = 1 << 20;
        let Some(address) = address else {
            return match BorrowedBuffer::of(buffer_or_size)? {
                Some(buffer) => Ok(Self(buffer.to_vec()?)),
                None => raise!(Type, "expected a buffer, not {}", type_name(buffer_or_size)),
            };
        };
        let bytes: usize = buffer_or_size.extract()?;
        // No process has its first page, so a small address is null or a size in the wrong place.
        if address < 4096 || bytes > MAX_BYTES {
            raise!(
                Value,
                "expected a size of at most {MAX_BYTES} and an address, not {bytes} and {address}"
            );
        }
        let pointer = std::ptr::with_exposed_provenance(address);
        // SAFETY: as with `ctypes.string_at`, the caller vouches for the address.
        Ok(Self(unsafe { std::slice::from_raw_parts(pointer, bytes) }.to_vec()))
    }

    /// Always true: every device that runs kernels takes raw arguments.
    #[staticmethod]
    fn is_available() -> bool {
        true
    }

    /// The `DPCTLSyclRawKernelArgRef`, lent to the C interface while this object lives.
    #[getter]
    fn _ref(&self) -> usize {
        handle(&self.0)
    }
}

/// An argument, with whatever its [`KernelArg`] borrows.
enum Argument<'py> {
    Plain(KernelArg<'static>),
    Raw(Bound<'py, RawKernelArg>),
    Array(Usm, Option<DataType>),
    Host(HostMemory, Option<DataType>),
}

impl<'py> Argument<'py> {
    /// The commonest kinds come first, since a launch should cost little more than the driver's.
    fn of(queue: &Queue, object: &Object<'py>) -> Result<Self> {
        let untyped = |number| Ok(Self::Plain(KernelArg::number(number, None)));
        let array = |view| contiguous(queue, view).map(|(usm, element)| Self::Array(usm, element));
        if object.is_exact_instance_of::<PyInt>() {
            untyped(Number::Int(
                object.extract::<i64>().map(i128::from).or_else(|_| object.extract())?,
            ))
        } else if let Ok(float) = object.cast_exact::<PyFloat>() {
            untyped(Number::Float(float.value()))
        } else if let Ok(memory) = object.cast::<UsmObject>() {
            Ok(Self::Array(follow_base(queue, memory.get())?, None))
        } else if let Some(view) = array_view(object)? {
            array(view)
        } else if let Some(number) = as_numpy_scalar(object)? {
            Self::of(queue, &number)
        } else if let Some(buffer) = BorrowedBuffer::of(object)? {
            Self::of_buffer(buffer)
        } else if let Ok(local) = object.cast_exact::<WorkGroupMemory>() {
            Ok(Self::Plain(KernelArg::local(local.get().0)))
        } else if let Ok(local) = object.cast_exact::<LocalAccessor>() {
            Ok(Self::Plain(KernelArg::local(local.get().bytes)))
        } else if let Ok(raw) = object.cast_exact::<RawKernelArg>() {
            Ok(Self::Raw(raw.clone()))
        } else if object.is_none() {
            Ok(Self::Plain(KernelArg::NULL))
        } else if let Some(view) = view_of(object)? {
            array(view)
        } else if let Ok(integer) = object.extract() {
            untyped(Number::Int(integer))
        } else if let Ok(float) = object.cast::<PyFloat>() {
            untyped(Number::Float(float.value()))
        } else if object
            .is_instance(&object.py().import("anyq.kernel_api")?.getattr("LocalAccessor")?)?
        {
            Ok(Self::Plain(KernelArg::local(object.getattr("nbytes")?.extract()?)))
        } else {
            raise!(Type, "a kernel cannot take {}", type_name(object))
        }
    }

    fn of_buffer(buffer: Arc<BorrowedBuffer>) -> Result<Self> {
        if buffer.is_swapped() {
            raise!(Value, "it is not in this machine's byte order; convert it with astype");
        }
        if let Some((number, size)) = buffer.number() {
            return Ok(Self::Plain(KernelArg::number(number, Some(size))));
        }
        match buffer.address() {
            Some(0) => Ok(Self::Plain(KernelArg::NULL)),
            Some(address) => match Usm::containing(std::ptr::without_provenance(address)) {
                Some(memory) => Ok(Self::Array(memory, None)),
                None => raise!(Value, "{address:#x} is not in an allocation of anyq"),
            },
            None if buffer.is_contiguous(b'C') => {
                let element = buffer.element();
                Ok(Self::Host(buffer.into_host(false)?, element))
            }
            None => raise!(Value, "it is not contiguous in C's order; see numpy.ascontiguousarray"),
        }
    }

    fn borrow(&self) -> KernelArg<'_> {
        match self {
            Self::Plain(argument) => *argument,
            Self::Raw(raw) => KernelArg::bytes(&raw.get().0),
            Self::Array(memory, Some(element)) => KernelArg::typed_memory(memory, *element),
            Self::Array(memory, None) => memory.into(),
            Self::Host(memory, element) => KernelArg::host(memory, *element),
        }
    }
}

/// Calls `visit` on each item. A list or a tuple needs no iterator object.
fn for_each<'py>(
    items: &Object<'py>,
    mut visit: impl FnMut(&Object<'py>) -> Result<()>,
) -> Result<()> {
    if let Ok(list) = items.cast_exact::<PyList>() {
        list.iter().try_for_each(|item| visit(&item))
    } else if let Ok(tuple) = items.cast_exact::<PyTuple>() {
        tuple.iter_borrowed().try_for_each(|item| visit(&item))
    } else {
        items.try_iter()?.try_for_each(|item| visit(&item?))
    }
}

/// The sizes of a range that is given as an integer or as a sequence of them.
fn sizes_of(range: &Object<'_>) -> Result<SmallVec<[usize; 3]>> {
    let invalid = || {
        let message =
            format_args!("a range has one to three sizes from 0 to 2**63, unlike {range}");
        Error::named("SyclKernelInvalidRangeError", message)
    };
    let mut sizes = SmallVec::new();
    let mut push = |size: &Object<'_>| match size.extract::<usize>() {
        Ok(size) if sizes.len() < 3 => {
            sizes.push(size);
            Ok(())
        }
        Err(error) if !size.hasattr("__index__")? => Err(error.into()),
        _ => Err(invalid()),
    };
    if range.is_exact_instance_of::<PyInt>() || range.len().is_err() {
        push(range)?;
    } else {
        for_each(range, push)?;
    }
    if sizes.is_empty() { Err(invalid()) } else { Ok(sizes) }
}

/// Puts the kernel and the parameter in front of what is wrong with argument `at`.
#[cold]
fn blame(py: Python<'_>, kernel: &Kernel, at: usize, cause: PyErr) -> Error {
    if !cause.is_instance_of::<PyException>(py) {
        return cause.into();
    }
    let name = kernel.params().get(at).map_or("", |param| &param.name);
    let place = format!("cannot launch kernel {:?}: argument {at} ({name:?})", kernel.name());
    Error::named("SyclKernelArgumentError", format_args!("{place}: {}", cause.value(py)))
}

/// Converts the arguments of `SyclQueue.submit` and queues the kernel.
pub fn launch(
    queue: &Queue,
    kernel: &Kernel,
    args: &Object<'_>,
    global: &Object<'_>,
    local: Option<&Object<'_>>,
    after: &[Event],
) -> Result<Event> {
    let global = sizes_of(global)?;
    let range = match local.map(sizes_of).transpose()? {
        None => Range::new(&global),
        Some(local) if local.len() == global.len() => Range::new(&global).in_groups_of(&local),
        Some(local) => raise!(
            Value,
            "the ranges {global:?} and {local:?} differ in their number of dimensions"
        ),
    };
    let mut arguments = SmallVec::<[Argument<'_>; 8]>::new();
    for_each(args, |object| {
        let argument = Argument::of(queue, object);
        arguments.push(
            argument.map_err(|cause| blame(args.py(), kernel, arguments.len(), cause.into()))?,
        );
        Ok(())
    })?;
    let borrowed: SmallVec<[KernelArg<'_>; 8]> = arguments.iter().map(Argument::borrow).collect();
    // SAFETY: a Python user answers for what their kernel does with its memory, as with ctypes.
    match unsafe { queue.launch(kernel, range, &borrowed, after) } {
        Err(error) if error.kind() == ErrorKind::Driver => {
            Err(error).or_raise("SyclKernelSubmitError")
        }
        launched => Ok(launched?),
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<WorkGroupMemory>()?;
    module.add_class::<LocalAccessor>()?;
    module.add_class::<RawKernelArg>()
}
