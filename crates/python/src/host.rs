//! The runtime's hooks: waits let go of the GIL and notice Ctrl-C, and exit and fork wait for work.

use anyq_runtime::host;
use pyo3::exceptions::PyKeyboardInterrupt;
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use std::cell::RefCell;

thread_local! {
    /// What a signal handler raised during this thread's last wait.
    static INTERRUPT: RefCell<Option<PyErr>> = const { RefCell::new(None) };
}

pub fn install(py: Python<'_>) -> PyResult<()> {
    host::set_hooks(host::Hooks { blocking, interrupted, is_own_thread, rendezvous });
    if let Some(register) = py.import("os")?.getattr_opt("register_at_fork")? {
        let hooks = PyDict::new(py);
        hooks.set_item("before", wrap_pyfunction!(before_fork, py)?)?;
        hooks.set_item("after_in_parent", wrap_pyfunction!(after_fork_in_parent, py)?)?;
        hooks.set_item("after_in_child", wrap_pyfunction!(after_fork_in_child, py)?)?;
        register.call((), Some(&hooks))?;
    }
    py.import("atexit")?.call_method1("register", (wrap_pyfunction!(finish_work, py)?,)).map(drop)
}

#[pyfunction]
fn before_fork() -> PyResult<()> {
    host::before_fork().or_else(|_| take_interrupt().map_or(Ok(()), Err))
}

#[pyfunction]
fn after_fork_in_parent() {
    host::after_fork(false);
}

#[pyfunction]
fn after_fork_in_child() {
    host::after_fork(true);
}

/// Waits for queued work when Python exits, unless Ctrl-C ended the program or ends the wait.
#[pyfunction]
fn finish_work(py: Python<'_>) -> PyResult<()> {
    let cause = py.import("sys")?.getattr_opt("last_value")?;
    // Python then ends itself by the signal, and no driver's exit handler runs.
    let stopped = cause.is_some_and(|cause| cause.is_exact_instance_of::<PyKeyboardInterrupt>());
    if !stopped && host::before_exit().is_ok() {
        host::finish_work();
    }
    take_interrupt().map_or(Ok(()), Err)
}

/// The exception that interrupted this thread's last wait.
pub fn take_interrupt() -> Option<PyErr> {
    INTERRUPT.take()
}

fn is_own_thread() -> bool {
    // SAFETY: this only reads a thread-local variable, and is allowed without the GIL.
    !unsafe { ffi::PyGILState_GetThisThreadState() }.is_null()
}

/// Free-threaded Python stops all threads to list their frames, and a thread stops only between
/// bytecodes or while it is detached.
fn rendezvous() {
    if cfg!(Py_GIL_DISABLED) {
        on_python_thread(|py| {
            drop(py.import("sys").and_then(|it| it.call_method0("_current_frames")))
        });
    }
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
    if !is_own_thread() {
        return None;
    }
    // Python is asked, not PyO3, which cannot see that ctypes let go of the GIL to call the C library.
    // SAFETY: the thread has a state, so the interpreter exists.
    let _gil = Ensured(unsafe { ffi::PyGILState_Ensure() });
    Python::try_attach(action)
}

fn blocking(work: &mut dyn FnMut()) {
    struct BlockingWork<'a>(&'a mut dyn FnMut());
    // SAFETY: `detach` runs its closure on this thread; it asks for `Send` only to keep Python
    // objects out, and the runtime, whose work this is, holds none but behind owners.
    unsafe impl Send for BlockingWork<'_> {}
    impl BlockingWork<'_> {
        fn run(self) {
            (self.0)();
        }
    }
    let sendable = BlockingWork(&mut *work);
    if on_python_thread(|py| py.detach(|| sendable.run())).is_none() {
        work();
    }
}

/// Like `check_signals` for a Ctrl-C with its usual handler, and runs no Python code. Any other
/// signal stays pending.
fn check_ctrl_c(py: Python<'_>) -> PyResult<()> {
    // `signal` wraps these in Python, which would run the pending handlers.
    let signal = py.import("_signal")?;
    let handler = signal.call_method1("getsignal", (signal.getattr("SIGINT")?,))?;
    let usual = handler.is(signal.getattr("default_int_handler")?);
    // SAFETY: this thread holds the GIL.
    match usual && unsafe { ffi::PyOS_InterruptOccurred() } != 0 {
        true => Err(PyKeyboardInterrupt::new_err(())),
        false => Ok(()),
    }
}

fn interrupted(locked: bool) -> bool {
    let check = |py: Python<'_>| if locked { check_ctrl_c(py) } else { py.check_signals() };
    let raised = on_python_thread(|py| check(py).err()).flatten();
    raised.map(|exception| INTERRUPT.replace(Some(exception))).is_some()
}
