//! DLPack's capsules, and adopting memory by its address. `_interchange.py` has the protocols
//! around them: which device, which stream, and whether to copy.

use super::arguments::Named;
use super::dtype::DTypeArg;
use super::ndarray::{Ndarray, expose};
use crate::add_functions;
use crate::device::SyclDevice;
use crate::error::{Error, Result, raise};
use crate::queue::SyclQueue;
use anyq_array::{Array, DType, Exposure, Kind, MAX_RANK};
use anyq_runtime::hal::Precedence;
use anyq_runtime::{Owner, Queue, Usm, UsmKind, blocking};
use dlpark::ffi::{
    DLDataType, DLDataTypeCode, DLDevice, DLDeviceType, DLManagedTensor, DLManagedTensorVersioned,
    DLPackVersion, DLTensor,
};
use dlpark::{DlpackFlags, ManagedTensorBase};
use pyo3::exceptions::PyBufferError;
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;
use std::ffi::CStr;
use std::ptr::{NonNull, null_mut};
use std::sync::Arc;

/// The version of DLPack that anyq's tensors declare.
const VERSION: DLPackVersion = DLPackVersion { major: 1, minor: 0 };
const CODES: [(DLDataTypeCode, Kind); 5] = [
    (DLDataTypeCode::INT, Kind::Signed),
    (DLDataTypeCode::UINT, Kind::Unsigned),
    (DLDataTypeCode::FLOAT, Kind::Float),
    (DLDataTypeCode::COMPLEX, Kind::Complex),
    (DLDataTypeCode::BOOL, Kind::Bool),
];

type Deleter<T> = Option<unsafe extern "C" fn(*mut T)>;

/// What a capsule holds: the structure of version 1, or the one from before it.
trait Managed: ManagedTensorBase + Sized + 'static {
    /// The name of a capsule before and after a consumer has taken its tensor.
    const NAMES: [&'static CStr; 2];

    fn new(dl_tensor: DLTensor, flags: DlpackFlags, deleter: Deleter<Self>) -> Self;
}

impl Managed for DLManagedTensor {
    const NAMES: [&'static CStr; 2] = [c"dltensor", c"used_dltensor"];

    fn new(dl_tensor: DLTensor, _: DlpackFlags, deleter: Deleter<Self>) -> Self {
        Self { dl_tensor, manager_ctx: null_mut(), deleter }
    }
}

impl Managed for DLManagedTensorVersioned {
    const NAMES: [&'static CStr; 2] = [c"dltensor_versioned", c"used_dltensor_versioned"];

    fn new(dl_tensor: DLTensor, flags: DlpackFlags, deleter: Deleter<Self>) -> Self {
        Self { version: VERSION, manager_ctx: null_mut(), deleter, flags, dl_tensor }
    }
}

fn refusal(reason: impl Into<String>) -> Error {
    PyBufferError::new_err(reason.into()).into()
}

/// Orders the work of `queue` and of a stream of another library, so far.
fn order(queue: &Queue, stream: usize, first: Precedence) -> anyq_runtime::Result<()> {
    // SAFETY: both protocols make it the other library's duty to name a live stream.
    queue.stream().submit([], |queue| unsafe { queue.order_with(stream, first) })
}

/// A tensor that is lent out, with all that it points to.
#[repr(C)]
struct Loan<M> {
    managed: M,
    /// The shape, then the strides.
    layout: Vec<i64>,
    exposure: Exposure,
    consumer: Consumer,
}

/// Where the consumer of a tensor may still have work queued when it drops the tensor.
#[derive(Clone, Copy)]
enum Consumer {
    /// Nowhere: it uses the memory from the host.
    Host,
    /// On the default stream, which has this number and always exists.
    DefaultStream(usize),
    /// On a stream that it did not name, or that may be gone by then.
    AnyStream,
}

unsafe extern "C" fn end_loan<M>(managed: *mut M) {
    // SAFETY: the structure is the first field of a boxed loan, and is deleted once.
    let loan = unsafe { Box::from_raw(managed.cast::<Loan<M>>()) };
    // The memory's next user, on any queue, waits for this submission.
    let (stream, memory) = (loan.exposure.array().queue().stream(), [loan.exposure.allocation()]);
    let ordered = match loan.consumer {
        Consumer::Host => Ok(()),
        Consumer::DefaultStream(theirs) => stream.submit(memory, |queue| {
            // SAFETY: the number is the driver's name for its default stream.
            unsafe { queue.order_with(theirs, Precedence::Theirs) }
        }),
        Consumer::AnyStream => blocking(|| stream.submit(memory, |queue| queue.after_device())),
    };
    if ordered.is_err() {
        // Nobody can be told, and memory that may be in use must not be reused.
        std::mem::forget(loan.exposure.allocation().clone());
    }
}

unsafe extern "C" fn drop_unused<M: Managed>(capsule: *mut ffi::PyObject) {
    let name = M::NAMES[0].as_ptr();
    // SAFETY: Python passes a capsule of `lend`, which owns the loan while it has its first name.
    unsafe {
        if ffi::PyCapsule_IsValid(capsule, name) != 0 {
            drop(Box::from_raw(ffi::PyCapsule_GetPointer(capsule, name).cast::<Loan<M>>()));
        }
    }
}

fn lend<M: Managed>(
    py: Python<'_>,
    exposure: Exposure,
    device: [i32; 2],
    flags: DlpackFlags,
    consumer: Consumer,
) -> Result<Bound<'_, PyCapsule>> {
    let array = exposure.array();
    let (dtype, size) = (array.dtype(), array.dtype().size() as i64);
    let (shape, strides) = (array.shape().iter(), array.strides().iter());
    if shape.clone().zip(strides.clone()).any(|(&n, &step)| n > 1 && step as i64 % size != 0) {
        return Err(refusal("DLPack cannot describe strides that are not whole elements"));
    }
    let layout: Vec<_> =
        shape.map(|&n| n as i64).chain(strides.map(|&step| step as i64 / size)).collect();
    let code = CODES.iter().find(|it| it.1 == dtype.kind()).map_or(DLDataTypeCode::INT, |it| it.0);
    let tensor = DLTensor {
        // Consumers differ on `byte_offset`, but all take a pointer to the origin.
        data: if array.size() == 0 { null_mut() } else { exposure.as_ptr().cast() },
        device: DLDevice {
            device_type: DLDeviceType(device[0].cast_unsigned()),
            device_id: device[1],
        },
        ndim: array.ndim() as i32,
        dtype: DLDataType { code, bits: 8 * size as u8, lanes: 1 },
        shape: layout.as_ptr().cast_mut(),
        strides: layout[array.ndim()..].as_ptr().cast_mut(),
        byte_offset: 0,
    };
    let managed = M::new(tensor, flags, Some(end_loan::<M>));
    let loan = NonNull::from(Box::leak(Box::new(Loan { managed, layout, exposure, consumer })));
    // SAFETY: the loan lives until the capsule or its consumer ends it, which any thread may do.
    Ok(unsafe {
        PyCapsule::new_with_pointer_and_destructor(
            py,
            loan.cast(),
            M::NAMES[0],
            Some(drop_unused::<M>),
        )
    }?)
}

/// A capsule that lends the memory of `x`, as being on `device`. Work on it is ordered before that
/// of `stream`; with `None` it is waited for, and with -1 only launched.
#[pyfunction]
fn to_capsule<'py>(
    py: Python<'py>,
    x: &Ndarray,
    device: [i32; 2],
    stream: Option<isize>,
    versioned: bool,
    copied: bool,
) -> Result<Bound<'py, PyCapsule>> {
    let (array, exposure) = (x.array(), expose(x.array())?);
    match stream.map(usize::try_from) {
        None => exposure.wait()?,
        Some(Ok(stream)) => {
            array.queue().stream().after(exposure.allocation())?;
            order(array.queue(), stream, Precedence::Ours)?;
        }
        Some(Err(_)) => {}
    }
    let consumer = match stream {
        None => Consumer::Host,
        // These two name the default stream, of HIP and of CUDA.
        Some(stream @ (0 | 1)) => Consumer::DefaultStream(stream.unsigned_abs()),
        Some(_) => Consumer::AnyStream,
    };
    let mut flags = DlpackFlags::empty();
    flags.set(DlpackFlags::READ_ONLY, !array.is_writable());
    flags.set(DlpackFlags::IS_COPIED, copied);
    match versioned {
        true => lend::<DLManagedTensorVersioned>(py, exposure, device, flags, consumer),
        false if array.is_writable() => {
            lend::<DLManagedTensor>(py, exposure, device, flags, consumer)
        }
        false => Err(refusal("only DLPack 1.0 and later can say that an array is read-only")),
    }
}

/// A tensor that was taken from its capsule, and is deleted on drop.
struct Taken<M: Managed>(NonNull<M>);

// SAFETY: the tensor is only read, and DLPack lets any thread call its deleter.
unsafe impl<M: Managed> Send for Taken<M> {}
// SAFETY: a shared reference only reads the tensor; the deleter runs on drop.
unsafe impl<M: Managed> Sync for Taken<M> {}

impl<M: Managed> Drop for Taken<M> {
    fn drop(&mut self) {
        // Deleters use Python, so once that has shut down the tensor is left alone.
        // SAFETY: the structure is live, and this is the one call of its deleter.
        Python::try_attach(|_| unsafe { M::drop_raw(self.0.as_ptr()) });
    }
}

fn take<M: Managed>(capsule: &Bound<'_, PyCapsule>, queue: &Queue, kind: UsmKind) -> Result<Array> {
    let managed = capsule.pointer_checked(Some(M::NAMES[0]))?.cast::<M>();
    // SAFETY: the capsule is valid, and the name is static. Renaming it makes the tensor ours.
    unsafe { ffi::PyCapsule_SetName(capsule.as_ptr(), M::NAMES[1].as_ptr()) };
    let owner = Arc::new(Taken(managed));
    // SAFETY: a capsule of this name holds this structure, which lives as long as `owner`.
    let managed = unsafe { managed.as_ref() };
    if managed.version().is_some_and(|version| version.major != VERSION.major) {
        return Err(refusal("the tensor is of a DLPack version after 1; upgrade anyq"));
    }
    let (tensor, read_only) = (managed.tensor(), managed.flags().contains(DlpackFlags::READ_ONLY));
    let DLTensor { dtype: DLDataType { code, bits, lanes }, ndim, .. } = *tensor;
    let kind_of_number = CODES.iter().find(|it| it.0 == code && lanes == 1 && bits % 8 == 0);
    let Some(dtype) = kind_of_number.and_then(|it| DType::of(it.1, usize::from(bits / 8))) else {
        return Err(refusal(format!(
            "an array cannot have DLPack's type {} of {lanes} x {bits} bits",
            code.0
        )));
    };
    let Some(rank) = usize::try_from(ndim).ok().filter(|&rank| rank <= MAX_RANK) else {
        return Err(refusal(format!("an array has at most {MAX_RANK} dimensions, not {ndim}")));
    };
    // SAFETY: the shape, and the strides if there are any, have one entry for each axis.
    let list = |list: *mut i64| (0..rank).map(move |axis| unsafe { list.add(axis).read() });
    let shape = list(tensor.shape).map(|extent| extent as usize).collect();
    let in_bytes = |step| (step as isize).saturating_mul(dtype.size().cast_signed());
    let strides = (!tensor.strides.is_null()).then(|| list(tensor.strides).map(in_bytes).collect());
    let origin = tensor.data.expose_provenance().wrapping_add(tensor.byte_offset as usize);
    adopt(queue, kind, dtype, Foreign(origin, read_only, shape, strides), owner)
}

/// The array that a DLPack capsule lends, whose memory `queue` can use as USM of `kind`.
#[pyfunction]
fn from_capsule(
    capsule: &Bound<'_, PyCapsule>,
    queue: &SyclQueue,
    kind: Named<UsmKind>,
) -> Result<Ndarray> {
    let array = match capsule.is_valid_checked(Some(DLManagedTensor::NAMES[0])) {
        true => take::<DLManagedTensor>(capsule, &queue.0, kind.0),
        false => take::<DLManagedTensorVersioned>(capsule, &queue.0, kind.0),
    };
    array.map(Ndarray::from)
}

/// The address of the origin, whether it is read-only, the shape, and the strides in bytes.
#[derive(FromPyObject)]
struct Foreign(usize, bool, Vec<usize>, Option<Vec<isize>>);

fn adopt(
    queue: &Queue,
    kind: UsmKind,
    dtype: DType,
    foreign: Foreign,
    owner: Owner,
) -> Result<Array> {
    let Foreign(origin, read_only, shape, strides) = foreign;
    if shape.contains(&0) {
        return Ok(Array::empty(
            &shape,
            dtype,
            anyq_array::Place { queue: queue.clone(), usm: kind },
        )?);
    }
    let bytes = match &strides {
        Some(strides) => anyq_ir::reach(&shape, strides, dtype.size()),
        None => anyq_ir::dense_bytes(&shape, dtype.size()).map(|len| 0..len.cast_signed()),
    };
    let Some(bytes) = bytes else {
        raise!(Value, "shape {shape:?} with strides {strides:?} is too big to address");
    };
    let lowest = std::ptr::with_exposed_provenance_mut(origin.wrapping_add_signed(bytes.start));
    // SAFETY: the protocols make it the producer's duty that this is such memory while `owner` lives.
    let memory = unsafe { Usm::from_raw(queue, lowest, bytes.len(), kind, owner) };
    let offset = bytes.start.unsigned_abs();
    // SAFETY: the protocols order the producer's work so far, and leave later uses to the program.
    let array =
        unsafe { Array::from_usm(memory, queue, dtype, &shape, strides.as_deref(), offset) }?;
    Ok(if read_only { array.read_only() } else { array })
}

/// The array that an array interface of `owner` describes. Work on it follows that of `stream`.
#[pyfunction]
fn from_address(
    owner: Py<PyAny>,
    queue: &SyclQueue,
    kind: Named<UsmKind>,
    dtype: DTypeArg,
    foreign: Foreign,
    stream: Option<usize>,
) -> Result<Ndarray> {
    stream.map(|stream| order(&queue.0, stream, Precedence::Theirs)).transpose()?;
    adopt(&queue.0, kind.0, dtype.on(&queue.0), foreign, Arc::new(owner)).map(Ndarray::from)
}

/// The driver's own number for the device of `queue`, and its own handle of the queue.
#[pyfunction]
fn native_handles(queue: &SyclQueue) -> (usize, usize) {
    (queue.0.device().hal().native(), queue.0.native_handle())
}

/// Whether the driver says that `address` is memory of `device`, whoever allocated it.
#[pyfunction]
fn device_owns(device: &SyclDevice, address: usize) -> Result<bool> {
    Ok(device.0.hal().owns(address)?)
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    add_functions!(module: to_capsule, from_capsule, from_address, native_handles, device_owns);
    Ok(())
}
