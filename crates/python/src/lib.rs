//! The extension module `anyq._anyq`. It converts arguments and results; the behaviour is in the
//! crates below it. Doc comments on classes, methods and functions are Python's docstrings.

mod array;
mod buffer;
mod c_api;
mod compile;
mod context;
mod convert;
mod device;
mod entry;
mod enums;
mod error;
mod event;
mod host;
mod interface;
mod ipc;
mod launch;
mod memory;
mod operand;
mod platform;
mod profile;
mod program;
mod properties;
mod queue;
mod register;

pub(crate) use register::add_functions;

use pyo3::prelude::*;
use std::ffi::OsString;
use std::path::PathBuf;

/// Adds a folder under which pip or conda may have installed drivers.
#[pyfunction]
fn add_search_root(root: PathBuf) {
    anyq_runtime::add_search_root(root);
}

/// Runs the command `anyq` on `arguments`, its own name first, and returns its exit status.
#[pyfunction]
fn run_command(py: Python<'_>, arguments: Vec<OsString>) -> i32 {
    py.detach(|| anyq_cli::run(arguments)).into()
}

/// The native part of anyq. Import its names from `anyq` instead.
#[pymodule]
fn _anyq(module: &Bound<'_, PyModule>) -> PyResult<()> {
    host::install(module.py())?;
    error::make_panics_catchable(module.py())?;
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    add_functions!(module: add_search_root, run_command);
    module.add_function(wrap_pyfunction!(array::fill_array_module, module)?)?;
    platform::register(module)?;
    device::register(module)?;
    properties::install(module.py())?;
    module.add_class::<context::SyclContext>()?;
    module.add_class::<event::SyclEvent>()?;
    module.add_class::<profile::Profiler>()?;
    queue::register(module)?;
    memory::register(module)?;
    ipc::register(module)?;
    launch::register(module)?;
    compile::register(module)?;
    c_api::register(module)
}
