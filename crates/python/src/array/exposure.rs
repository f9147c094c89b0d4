//! An array's memory as others see it: allocations, buffers and addresses.

use super::ndarray::{Ndarray, expose};
use super::operands::ArrayArg;
use crate::add_functions;
use crate::error::Result;
use anyq_array::{Array, DType, Exposure};
use anyq_runtime::{Usm, UsmKind};
use pyo3::exceptions::PyBufferError;
use pyo3::ffi;
use pyo3::prelude::*;
use std::ffi::{CStr, c_int};
use std::ptr::null_mut;

/// The whole allocation of `array`, which stays exposed while the handle lives.
pub fn kept(array: &Array) -> Result<Usm> {
    Ok(expose(array)?.into_allocation()?)
}

/// Whether the host can use the memory of `x` in place.
#[pyfunction]
fn is_host_readable(x: &Ndarray) -> bool {
    let array = x.array();
    array.usm_kind() != UsmKind::Device || array.queue().device().info().host_reads_device_memory
}

/// The addresses of the lowest byte of `x` and of its origin, once all work on it is done. Nobody
/// says when they stop using an address, so operations on this memory are never deferred again.
#[pyfunction]
fn addresses(x: &Ndarray) -> Result<(usize, usize)> {
    let exposure = expose(x.array())?;
    exposure.wait()?;
    let origin = exposure.as_ptr().expose_provenance();
    let lowest = if x.array().size() == 0 { origin } else { exposure.usm()?.as_ptr().addr() };
    exposure.persist();
    Ok((lowest, origin))
}

/// False only if the two have no byte in common.
#[pyfunction]
fn may_share_memory(x: ArrayArg<'_>, y: ArrayArg<'_>) -> bool {
    x.may_share_memory(&y)
}

/// The code of `dtype` in the notation of the module `struct`, as NumPy writes it.
fn format(dtype: DType) -> &'static CStr {
    const LONG: [&CStr; 2] =
        if size_of::<std::ffi::c_long>() == 8 { [c"l", c"L"] } else { [c"q", c"Q"] };
    let codes = [
        c"?", c"b", c"h", c"i", LONG[0], c"B", c"H", c"I", LONG[1], c"e", c"f", c"d", c"Zf", c"Zd",
    ];
    codes[dtype as usize]
}

/// Fills in `view` as the buffer protocol asks. The array is exposed until [`release`].
///
/// # Safety
/// `view` can be written.
pub unsafe fn lend(
    this: &Bound<'_, Ndarray>,
    view: *mut ffi::Py_buffer,
    flags: c_int,
) -> Result<()> {
    // SAFETY: `view` can be written, and is initialised before it is borrowed. It starts with no
    // owner, as it must be left after a failure.
    let view = unsafe {
        view.write(ffi::Py_buffer::new());
        &mut *view
    };
    let array = this.get().array();
    let wants = |wanted| flags & wanted == wanted;
    let (by_rows, by_columns) = (array.is_c_contiguous(), array.is_f_contiguous());
    let refusals = [
        (!is_host_readable(this.get()), "the host cannot read this device's memory; use asnumpy()"),
        (wants(ffi::PyBUF_WRITABLE) && !array.is_writable(), "the array is read-only"),
        (
            !by_rows && (wants(ffi::PyBUF_C_CONTIGUOUS) || !wants(ffi::PyBUF_STRIDES)),
            "the array is not contiguous in C's order",
        ),
        (!by_columns && wants(ffi::PyBUF_F_CONTIGUOUS), "the array is not in Fortran's order"),
        (
            !by_rows && !by_columns && wants(ffi::PyBUF_ANY_CONTIGUOUS),
            "the array is not contiguous",
        ),
    ];
    if let Some(&(_, reason)) = refusals.iter().find(|refusal| refusal.0) {
        return Err(PyBufferError::new_err(reason).into());
    }
    // The shape and the strides are lent from inside the box, which stays where it is.
    let exposure = Box::new(expose(array)?);
    exposure.wait()?;
    let array = exposure.array();
    let lent = |wanted, list: *const isize| match wants(wanted) && array.ndim() > 0 {
        true => list.cast_mut(),
        false => null_mut(),
    };
    view.buf = exposure.as_ptr().cast();
    view.itemsize = array.dtype().size().cast_signed();
    view.len = array.size().cast_signed() * view.itemsize;
    view.readonly = (!array.is_writable()).into();
    view.ndim = if wants(ffi::PyBUF_ND) { array.ndim() as c_int } else { 1 };
    view.shape = lent(ffi::PyBUF_ND, array.shape().as_ptr().cast());
    view.strides = lent(ffi::PyBUF_STRIDES, array.strides().as_ptr());
    if wants(ffi::PyBUF_FORMAT) {
        view.format = format(array.dtype()).as_ptr().cast_mut();
    }
    view.internal = Box::into_raw(exposure).cast();
    view.obj = this.clone().into_ptr();
    Ok(())
}

/// Ends the exposure of a buffer.
///
/// # Safety
/// [`lend`] filled in `view`, which is not used again.
pub unsafe fn release(view: *mut ffi::Py_buffer) {
    // SAFETY: `lend` left this box there.
    drop(unsafe { Box::from_raw((*view).internal.cast::<Exposure>()) });
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    add_functions!(module: is_host_readable, addresses, may_share_memory);
    Ok(())
}
