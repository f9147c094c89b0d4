//! The way into the functions that Python calls directly, rather than through PyO3.

use crate::convert::Object;
use crate::error::Result;
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// Runs `body`, and gives what a C function returns to Python: a new reference, or null with an
/// exception set. A panic becomes an exception.
///
/// # Safety
/// The thread holds Python's lock.
#[inline(always)]
pub unsafe fn enter(
    body: impl for<'py> FnOnce(Python<'py>) -> Result<Object<'py>>,
) -> *mut pyo3::ffi::PyObject {
    #[cold]
    fn raise(error: PyErr) -> *mut pyo3::ffi::PyObject {
        Python::attach(|py| error.restore(py));
        std::ptr::null_mut()
    }
    // SAFETY: the thread holds Python's lock, and `py` cannot outlive this call.
    let py = unsafe { Python::assume_attached() };
    let run = || body(py).map_or_else(|error| raise(error.into()), Bound::into_ptr);
    catch_unwind(AssertUnwindSafe(run))
        .unwrap_or_else(|_| raise(PyRuntimeError::new_err("a fault in anyq caused a panic")))
}
