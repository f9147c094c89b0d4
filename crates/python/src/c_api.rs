//! The functions that C extensions call through `dpctl_capi.h`. Each is a capsule in the dict
//! `__pyx_capi__`, named by its C type, as Cython exports them in dpctl.
//!
//! They are called with the GIL. A `*_Get*` function lends a handle; a `*_Make` function copies
//! the handle that it is given. On failure each returns null with an exception set.

use crate::context::SyclContext;
use crate::convert::{Object, handle};
use crate::device::SyclDevice;
use crate::error::{Result, raise};
use crate::event::SyclEvent;
use crate::memory::UsmObject;
use crate::program::{SyclKernel, SyclProgram};
use crate::queue::SyclQueue;
use anyq_runtime::{Context, Device, Event, Kernel, Program, Queue, Usm};
use pyo3::ffi::PyObject;
use pyo3::prelude::*;
use pyo3::pyclass::boolean_struct::True;
use pyo3::types::{PyCapsule, PyDict};
use pyo3::{IntoPyObjectExt, PyClass};
use std::ffi::{CStr, c_char, c_void};
use std::ptr::NonNull;

/// Runs the body of a C function, whose result is a pointer or a size.
fn call(body: impl FnOnce(Python<'_>) -> Result<usize>) -> usize {
    Python::attach(|py| body(py).map_err(|error| PyErr::from(error).restore(py)).unwrap_or(0))
}

/// `part` of `object`, which must be a `T`.
///
/// # Safety
/// `object` is null or live.
unsafe fn get<T: PyClass<Frozen = True> + Sync>(
    object: *mut PyObject,
    part: fn(&T) -> usize,
) -> usize {
    // SAFETY: `object` is null or live, and the borrow ends with this call.
    call(|py| match unsafe { Borrowed::from_ptr_or_opt(py, object) } {
        Some(object) => Ok(part(object.cast::<T>()?.get())),
        None => raise!(Value, "the object is null"),
    })
}

/// A new reference to the object that `wrap` makes of a copy of `handle`.
///
/// # Safety
/// `handle` is null or live.
unsafe fn make<H: Clone>(
    handle: *const H,
    wrap: impl FnOnce(Python<'_>, H) -> Result<Object<'_>>,
) -> usize {
    // SAFETY: `handle` is null or live, and is only cloned.
    call(|py| match unsafe { handle.as_ref() } {
        Some(handle) => Ok(wrap(py, handle.clone())?.into_ptr().expose_provenance()),
        None => raise!(Value, "the handle is null"),
    })
}

/// Defines `register` from rows of a name, a C type and a function.
macro_rules! functions {
    ($($name:ident: $c_type:literal = |$($parameter:ident: $type:ty),+| $body:expr;)+) => {
        pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
            let table = PyDict::new(module.py());
            $({
                unsafe extern "C" fn function($($parameter: $type),+) -> usize {
                    // SAFETY: C passes null or live objects, handles and strings of these types.
                    unsafe { $body }
                }
                let pointer = NonNull::new(function as *mut c_void).expect("a function is not null");
                // SAFETY: a function lives for ever.
                let capsule = unsafe { PyCapsule::new_with_pointer(module.py(), pointer, $c_type) }?;
                table.set_item(stringify!($name), capsule)?;
            })+
            mark_for_cython(module.py())?;
            module.add("__pyx_capi__", table)
        }
    };
}

functions! {
    SyclDevice_GetDeviceRef: c"DPCTLSyclDeviceRef (struct PySyclDeviceObject *)" =
        |object: *mut PyObject| get(object, |device: &SyclDevice| handle(device.0.lasting()));
    SyclDevice_Make: c"struct PySyclDeviceObject *(DPCTLSyclDeviceRef)" =
        |device: *const Device| make(device, |py, device| Ok(SyclDevice(device).into_bound_py_any(py)?));
    SyclContext_GetContextRef: c"DPCTLSyclContextRef (struct PySyclContextObject *)" =
        |object: *mut PyObject| get(object, |context: &SyclContext| handle(context.0.lasting()));
    SyclContext_Make: c"struct PySyclContextObject *(DPCTLSyclContextRef)" =
        |context: *const Context| make(context, |py, context| Ok(SyclContext(context).into_bound_py_any(py)?));
    SyclQueue_GetQueueRef: c"DPCTLSyclQueueRef (struct PySyclQueueObject *)" =
        |object: *mut PyObject| get(object, |queue: &SyclQueue| handle(queue.0.lasting()));
    SyclQueue_Make: c"struct PySyclQueueObject *(DPCTLSyclQueueRef)" =
        |queue: *const Queue| make(queue, |py, queue| Ok(SyclQueue(queue).into_bound_py_any(py)?));
    SyclEvent_GetEventRef: c"DPCTLSyclEventRef (struct PySyclEventObject *)" =
        |object: *mut PyObject| get(object, |event: &SyclEvent| handle(&event.0));
    SyclEvent_Make: c"struct PySyclEventObject *(DPCTLSyclEventRef)" =
        |event: *const Event| make(event, |py, event| Ok(SyclEvent(event).into_bound_py_any(py)?));
    SyclProgram_GetKernelBundleRef: c"DPCTLSyclKernelBundleRef (struct PySyclProgramObject *)" =
        |object: *mut PyObject| get(object, |program: &SyclProgram| handle(&program.0));
    SyclProgram_Make: c"struct PySyclProgramObject *(DPCTLSyclKernelBundleRef)" =
        |program: *const Program| make(program, |py, program| Ok(SyclProgram(program).into_bound_py_any(py)?));
    SyclKernel_GetKernelRef: c"DPCTLSyclKernelRef (struct PySyclKernelObject *)" =
        |object: *mut PyObject| get(object, |kernel: &SyclKernel| handle(&kernel.kernel));
    SyclKernel_Make: c"struct PySyclKernelObject *(DPCTLSyclKernelRef, char const *)" =
        |kernel: *const Kernel, name: *const c_char| make(kernel, |py, kernel| {
            let name = if name.is_null() { c"default_name" } else { CStr::from_ptr(name) };
            Ok(SyclKernel { kernel, name: name.to_string_lossy().into() }.into_bound_py_any(py)?)
        });
    Memory_GetUsmPointer: c"DPCTLSyclUSMRef (struct Py_MemoryObject *)" =
        |object: *mut PyObject| get(object, UsmObject::_pointer);
    Memory_GetOpaquePointer: c"void *(struct Py_MemoryObject *)" =
        |object: *mut PyObject| get(object, handle::<UsmObject>);
    Memory_GetContextRef: c"DPCTLSyclContextRef (struct Py_MemoryObject *)" =
        |object: *mut PyObject|
            get(object, |memory: &UsmObject| handle(memory.queue.context().lasting()));
    Memory_GetQueueRef: c"DPCTLSyclQueueRef (struct Py_MemoryObject *)" =
        |object: *mut PyObject| get(object, |memory: &UsmObject| handle(memory.queue.lasting()));
    Memory_GetNumBytes: c"size_t (struct Py_MemoryObject *)" =
        |object: *mut PyObject| get(object, UsmObject::nbytes);
    Memory_Make: c"PyObject *(DPCTLSyclUSMRef, size_t, DPCTLSyclQueueRef, PyObject *)" =
        |pointer: *const u8, bytes: usize, queue: *const Queue, owner: *mut PyObject| make(queue, |py, queue| {
            adopt(py, pointer, bytes, queue, Bound::from_borrowed_ptr_or_opt(py, owner))
        });
}

/// A memory object over `bytes` of USM at `pointer`. Without an owner, it becomes the owner.
fn adopt<'py>(
    py: Python<'py>,
    pointer: *const u8,
    bytes: usize,
    queue: Queue,
    owner: Option<Object<'py>>,
) -> Result<Object<'py>> {
    let Some(usm) = Usm::containing(pointer).filter(|usm| usm.context() == queue.context()) else {
        raise!(Value, "{pointer:p} is not USM of the queue's context");
    };
    let usm = usm.slice(0, bytes)?;
    let base = owner.filter(|owner| !owner.is_none()).map(Bound::unbind);
    if base.is_none() {
        DPCTLSyclInterface::disown(pointer);
    }
    Ok(UsmObject::new(usm, queue, base).into_object(py)?)
}

/// Cython asks each class that it declares C methods for, even inline ones, for a table of them.
fn mark_for_cython(py: Python<'_>) -> PyResult<()> {
    // SAFETY: the GIL is held. The pointer only has to be non-null: nothing reads through it.
    let empty = unsafe {
        let capsule = pyo3::ffi::PyCapsule_New(std::ptr::dangling_mut(), std::ptr::null(), None);
        Bound::from_owned_ptr_or_err(py, capsule)
    }?;
    let classes = [
        py.get_type::<SyclDevice>(),
        py.get_type::<SyclContext>(),
        py.get_type::<SyclQueue>(),
        py.get_type::<SyclEvent>(),
    ];
    classes.iter().try_for_each(|class| class.setattr("__pyx_vtable__", &empty))
}
