//! The runtime's hooks: waits let go of the GIL and notice Ctrl-C.

use pyo3::exceptions::PyKeyboardInterrupt;
use pyo3::ffi;
use pyo3::prelude::*;
use std::cell::RefCell;

thread_local! {
    /// What a signal handler raised during this thread's last wait.
    static INTERRUPT: RefCell<Option<PyErr>> = const { RefCell::new(None) };
}

pub fn install(py: Python<'_>) -> PyResult<()> {
    anyq_runtime::host::set_hooks(anyq_runtime::host::Hooks { blocking, interrupted });
    py.import("atexit")?.call_method1("register", (wrap_pyfunction!(finish_work, py)?,)).map(drop)
}

/// Waits for queued work when Python exits, unless Ctrl-C ended the program or ends the wait.
#[pyfunction]
fn finish_work(py: Python<'_>) -> PyResult<()> {
    let cause = py.import("sys")?.getattr_opt("last_value")?;
    // Python then ends itself by the signal, and no driver's exit handler runs.
    if !cause.is_some_and(|cause| cause.is_exact_instance_of::<PyKeyboardInterrupt>()) {
        anyq_runtime::host::finish_work();
    }
    take_interrupt().map_or(Ok(()), Err)
}

/// The exception that interrupted this thread's last wait.
pub fn take_interrupt() -> Option<PyErr> {
    INTERRUPT.take()
}

/// Calls `action` with the GIL, on a thread that Python knows. Others, such as a device's workers,
/// never touch the GIL: whoever holds it may be waiting for them.
fn on_python_thread<R>(action: impl FnOnce(Python<'_>) -> R) -> Option<R> {
    struct Ensured(ffi::PyGILState_STATE);
    impl Drop for Ensured {
        fn drop(&mut self) {
            // SAFETY: this undoes the `PyGILState_Ensure` below, on its thread.
            unsafe { ffi::PyGILState_Release(self.0) }
        }
    }
    // SAFETY: this only reads a thread-local variable, and is allowed without the GIL.
    if unsafe { ffi::PyGILState_GetThisThreadState() }.is_null() {
        return None;
    }
    // Python is asked, not PyO3, which cannot see that ctypes let go of the GIL to call the C library.
    // SAFETY: the thread has a state, so the interpreter exists.
    let _gil = Ensured(unsafe { ffi::PyGILState_Ensure() });
    Python::try_attach(action)
}

fn blocking(work: &mut dyn FnMut()) {
    struct Work<'a>(&'a mut dyn FnMut());
    // SAFETY: `detach` runs its closure on this thread; it asks for `Send` only to keep Python
    // objects out, and the runtime, whose work this is, holds none but behind owners.
    unsafe impl Send for Work<'_> {}
    impl Work<'_> {
        fn run(self) {
            (self.0)();
        }
    }
    let sendable = Work(&mut *work);
    if on_python_thread(|py| py.detach(|| sendable.run())).is_none() {
        work();
    }
}

fn interrupted() -> bool {
    let raised = on_python_thread(|py| py.check_signals().err()).flatten();
    raised.map(|exception| INTERRUPT.replace(Some(exception))).is_some()
}
