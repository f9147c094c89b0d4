//! Device memory shared between processes. `anyq/_ipc.py` gives it dpctl's interface.

use crate::add_functions;
use crate::error::{Error, OrRaise, Result};
use crate::memory::{MemoryUSMDevice, UsmObject};
use crate::queue::SyclQueue;
use pyo3::prelude::*;

const HANDLE_ERROR: &str = "IPCHandleError";

/// Device memory of another process, from `IPCMemoryHandle.open`.
#[pyclass(module = "anyq.memory", extends = MemoryUSMDevice, frozen)]
struct MemoryIPCDevice;

#[pymethods]
impl MemoryIPCDevice {
    /// Whether `IPCMemoryHandle.close_mapping` has been called on it.
    #[getter]
    fn is_closed(this: &Bound<'_, Self>) -> bool {
        this.as_super().as_super().get().if_open().is_none()
    }
}

#[pyfunction]
fn export_memory(memory: &UsmObject) -> Result<Vec<u8>> {
    // SAFETY: as with NumPy's buffers, the program must order its threads' uses of the memory.
    Ok(unsafe { memory.usm()?.ipc_handle() }?)
}

/// The first `bytes` of the memory of `handle`.
#[pyfunction]
fn open_mapping<'py>(
    py: Python<'py>,
    handle: &[u8],
    queue: &SyclQueue,
    bytes: usize,
) -> Result<Bound<'py, MemoryIPCDevice>> {
    // SAFETY: the manual leaves it to the program to order the work of its processes.
    let whole = unsafe { queue.0.open_ipc_handle(handle) }.or_raise(HANDLE_ERROR)?;
    let Ok(usm) = whole.slice(0, bytes) else {
        let message =
            format!("the memory of this IPC handle has {} bytes, not {bytes}", whole.len());
        return Err(Error::named(HANDLE_ERROR, message));
    };
    let base = PyClassInitializer::from(UsmObject::mapped(usm, queue.0.clone()));
    Ok(Bound::new(py, base.add_subclass(MemoryUSMDevice).add_subclass(MemoryIPCDevice))?)
}

#[pyfunction]
fn close_mapping(memory: &UsmObject) -> Result<()> {
    Ok(memory.close().map_or(Ok(()), |usm| usm.wait())?)
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    add_functions!(module: export_memory, open_mapping, close_mapping);
    module.add_class::<MemoryIPCDevice>()
}
