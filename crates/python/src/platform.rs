//! `SyclPlatform` and the listings of platforms.

use crate::add_functions;
use crate::context::SyclContext;
use crate::convert::{Object, device_types, member, print, type_name};
use crate::device::{SyclDevice, wrap_all};
use crate::error::{OrRaise, Result, raise};
use anyq_runtime::{Device, Platform, error};
use pyo3::exceptions::PyUserWarning;
use pyo3::prelude::*;
use pyo3::types::PyString;

/// The devices of one driver.
///
/// `arg` is a filter string, whose best device's platform this is, or another platform. Without
/// it, this is the default device's platform. A filter that selects nothing raises `ValueError`.
#[pyclass(module = "anyq", frozen, subclass, eq, hash)]
#[derive(PartialEq, Hash)]
pub struct SyclPlatform(pub Platform);

#[pymethods]
impl SyclPlatform {
    #[new]
    #[pyo3(signature = (arg=None))]
    fn new(arg: Option<&Object<'_>>) -> Result<Self> {
        let device = match arg {
            None => Device::best(),
            Some(arg) if let Ok(other) = arg.cast::<Self>() => return Ok(Self(other.get().0)),
            Some(arg) if let Ok(filter) = arg.cast::<PyString>() => {
                Device::select(filter.to_str()?)
            }
            Some(arg) => {
                raise!(Value, "expected a filter string or a SyclPlatform, not {}", type_name(arg))
            }
        };
        Ok(Self(device.map_err(|cause| error!(Value, "{cause}"))?.platform()))
    }

    /// The platform's name.
    #[getter]
    fn name(&self) -> &str {
        &self.0.info().name
    }

    /// Who made its driver.
    #[getter]
    fn vendor(&self) -> &str {
        &self.0.info().vendor
    }

    /// The version of its API.
    #[getter]
    fn version(&self) -> &str {
        &self.0.info().version
    }

    /// The `backend_type` that reaches it.
    #[getter]
    fn backend<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        member(py, "backend_type", self.0.backend().name())
    }

    /// The context over all of its devices, which their queues use unless given another.
    #[getter]
    fn default_context(&self) -> Result<SyclContext> {
        Ok(SyclContext(self.0.default_context().or_raise("SyclContextCreationError")?.clone()))
    }

    /// Its visible devices, or those of one `device_type`, given as itself or by name.
    #[pyo3(signature = (device_type=None), text_signature = "($self, device_type='all')")]
    fn get_devices(&self, device_type: Option<&Object<'_>>) -> Result<Vec<SyclDevice>> {
        let types = device_types(device_type)?;
        Ok(wrap_all(self.0.devices().iter().filter(|device| types.contains(&device.device_type()))))
    }

    /// The devices that are made of several of its root devices.
    fn get_composite_devices(&self) -> Vec<SyclDevice> {
        wrap_all(self.0.composite_devices())
    }

    /// Prints its name (`verbosity` 0), its properties (1), or its devices as well (2).
    #[pyo3(signature = (verbosity=None), text_signature = "($self, verbosity=0)")]
    fn print_platform_info(&self, py: Python<'_>, verbosity: Option<&Object<'_>>) -> PyResult<()> {
        print(py, self.0.describe(level(verbosity)?).trim_end())
    }

    #[getter(__name__)]
    fn class_name(&self) -> &'static str {
        "SyclPlatform"
    }

    fn __repr__(&self) -> String {
        format!("<anyq.SyclPlatform [{}, {}, {}]>", self.name(), self.vendor(), self.version())
    }
}

/// Like dpctl, warns of a verbosity that there is not, and uses 0.
fn level(verbosity: Option<&Object<'_>>) -> PyResult<usize> {
    let Some(verbosity) = verbosity else { return Ok(0) };
    if let Ok(level @ 0..=2) = verbosity.extract() {
        return Ok(level);
    }
    let py = verbosity.py();
    PyErr::warn(py, &py.get_type::<PyUserWarning>(), c"verbosity is 0, 1 or 2; using 0", 1)?;
    Ok(0)
}

/// Every platform that has a visible device.
#[pyfunction]
fn get_platforms() -> Result<Vec<SyclPlatform>> {
    Ok(Platform::all()?.into_iter().map(SyclPlatform).collect())
}

/// Prints each platform's name (`verbosity` 0), its properties (1), or its devices as well (2).
#[pyfunction]
#[pyo3(signature = (verbosity=None), text_signature = "(verbosity=0)")]
fn lsplatform(py: Python<'_>, verbosity: Option<&Object<'_>>) -> Result<()> {
    Ok(Platform::describe_all(level(verbosity)?)?.lines().try_for_each(|line| print(py, line))?)
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    add_functions!(module: get_platforms, lsplatform);
    module.add_class::<SyclPlatform>()
}
