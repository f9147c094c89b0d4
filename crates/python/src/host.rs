//! The runtime's hooks: waits let go of the GIL and notice Ctrl-C.

use pyo3::ffi;
use pyo3::prelude::*;
use std::cell::{Cell, RefCell};

thread_local! {
    /// Whether this thread is inside `blocking`, and so without the GIL.
    static RELEASED: Cell<bool> = const { Cell::new(false) };
    /// What a signal handler raised during this thread's last wait.
    static INTERRUPT: RefCell<Option<PyErr>> = const { RefCell::new(None) };
}

pub fn install() {
    anyq_runtime::host::set_hooks(anyq_runtime::host::Hooks { blocking, interrupted });
}

/// The exception that interrupted this thread's last wait.
pub fn take_interrupt() -> Option<PyErr> {
    INTERRUPT.take()
}

/// Calls `action` on a thread that Python knows. Others, such as a device's workers, never touch
/// the GIL: whoever holds it may be waiting for them.
fn on_python_thread<R>(action: impl FnOnce(Python<'_>) -> R) -> Option<R> {
    // SAFETY: this only reads a thread-local variable, and is allowed without the GIL.
    let unknown = unsafe { ffi::PyGILState_GetThisThreadState() }.is_null();
    if unknown { None } else { Python::try_attach(action) }
}

fn blocking(work: &mut dyn FnMut()) {
    struct Released<'a>(&'a mut dyn FnMut());
    // SAFETY: `detach` runs its closure on this thread; it asks for `Send` only to keep Python
    // objects out, and the runtime, whose work this is, holds none but behind owners.
    unsafe impl Send for Released<'_> {}
    impl Released<'_> {
        fn run(self) {
            RELEASED.set(true);
            (self.0)();
        }
    }
    impl Drop for Released<'_> {
        fn drop(&mut self) {
            RELEASED.set(false);
        }
    }

    let release = |py: Python<'_>| {
        let released = Released(&mut *work);
        py.detach(|| released.run());
    };
    if RELEASED.get() || on_python_thread(release).is_none() {
        work();
    }
}

fn interrupted() -> bool {
    let raised = on_python_thread(|py| {
        // A signal handler may itself wait, and it does hold the GIL.
        let released = RELEASED.replace(false);
        let outcome = py.check_signals();
        RELEASED.set(released);
        outcome.map_err(|exception| drop(INTERRUPT.replace(Some(exception)))).is_err()
    });
    raised == Some(true)
}
