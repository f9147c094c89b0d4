//! `SyclContext`.

use crate::convert::{Capsuled, Object, handle, type_name};
use crate::device::{SyclDevice, select, wrap_all};
use crate::enums::{EnumMember, members};
use crate::error::{OrRaise, Result, raise};
use crate::platform::SyclPlatform;
use anyq_runtime::{Context, DeviceInfo};
use pyo3::prelude::*;
use pyo3::types::{PyCapsule, PyTuple};

const CREATION_ERROR: &str = "SyclContextCreationError";

/// Devices of one platform that share memory and kernels.
///
/// For a filter string, a root device or no `arg`, this is the default context of that device's
/// platform. A sub-device or a list of devices gets a new context. `arg` may also be another
/// context or its capsule.
#[pyclass(module = "anyq", frozen, subclass, eq, hash)]
#[derive(PartialEq, Hash)]
pub struct SyclContext(pub Context);

impl SyclContext {
    /// What every device of the context has of a list of capabilities.
    fn common<'py, T: EnumMember + PartialEq>(
        &self,
        py: Python<'py>,
        list: fn(&DeviceInfo) -> &Vec<T>,
    ) -> PyResult<Bound<'py, PyTuple>> {
        let devices = self.0.devices();
        let mut common = list(devices[0].info()).clone();
        common.retain(|value| devices.iter().all(|device| list(device.info()).contains(value)));
        members(py, &common)
    }
}

/// The context that `given` is or, as a capsule, holds.
pub fn context_of(given: &Object<'_>) -> Option<Context> {
    match given.cast::<SyclContext>() {
        Ok(context) => Some(context.get().0.clone()),
        Err(_) => Context::from_capsule(given),
    }
}

#[pymethods]
impl SyclContext {
    #[new]
    #[pyo3(signature = (arg=None))]
    fn new(py: Python<'_>, arg: Option<&Object<'_>>) -> Result<Self> {
        if let Some(device) = select(arg) {
            let context = device.and_then(|device| Context::for_device(&device));
            return Ok(Self(context.or_raise(CREATION_ERROR)?));
        }
        let arg = arg.cloned().unwrap_or_else(|| py.None().into_bound(py));
        if let Some(context) = context_of(&arg) {
            return Ok(Self(context));
        }
        let devices = arg.extract::<Vec<Bound<'_, SyclDevice>>>().unwrap_or_default();
        if devices.is_empty() {
            let wanted = "a filter string, a SyclDevice or a list of one or more of them";
            raise!(Type, "expected {wanted}, not this {}", type_name(&arg));
        }
        let devices: Vec<_> = devices.iter().map(|device| device.get().0.clone()).collect();
        Ok(Self(Context::new(&devices).or_raise(CREATION_ERROR)?))
    }

    /// The devices, in the order given.
    fn get_devices(&self) -> Vec<SyclDevice> {
        wrap_all(self.0.devices())
    }

    /// The number of devices.
    #[getter]
    fn device_count(&self) -> usize {
        self.0.devices().len()
    }

    /// The platform of the devices.
    #[getter]
    fn sycl_platform(&self) -> SyclPlatform {
        SyclPlatform(self.0.platform())
    }

    /// Each `memory_order` that atomic operations can have on all the devices.
    #[getter]
    fn atomic_memory_order_capabilities<'py>(
        &self,
        py: Python<'py>,
    ) -> PyResult<Bound<'py, PyTuple>> {
        self.common(py, |info| &info.atomic_memory_order_capabilities)
    }

    /// Each `memory_scope` that atomic operations can have on all the devices.
    #[getter]
    fn atomic_memory_scope_capabilities<'py>(
        &self,
        py: Python<'py>,
    ) -> PyResult<Bound<'py, PyTuple>> {
        self.common(py, |info| &info.atomic_memory_scope_capabilities)
    }

    /// Each `memory_order` that fences can have on all the devices.
    #[getter]
    fn atomic_fence_order_capabilities<'py>(
        &self,
        py: Python<'py>,
    ) -> PyResult<Bound<'py, PyTuple>> {
        self.common(py, |info| &info.atomic_fence_order_capabilities)
    }

    /// Each `memory_scope` that fences can have on all the devices.
    #[getter]
    fn atomic_fence_scope_capabilities<'py>(
        &self,
        py: Python<'py>,
    ) -> PyResult<Bound<'py, PyTuple>> {
        self.common(py, |info| &info.atomic_fence_scope_capabilities)
    }

    /// The bytes of USM that the context holds: a dict of those `"in_use"` and those `"cached"`.
    fn memory_usage(&self) -> std::collections::BTreeMap<&'static str, usize> {
        let usage = self.0.memory_usage();
        [("in_use", usage.in_use), ("cached", usage.cached)].into()
    }

    /// Gives cached memory back to the driver, so that other libraries can have it.
    fn trim_memory(&self) -> Result<()> {
        Ok(self.0.trim()?)
    }

    /// The `DPCTLSyclContextRef` of this context, lent to the C interface while it is in use.
    fn addressof_ref(&self) -> usize {
        handle(self.0.lasting())
    }

    /// A capsule named `"SyclContextRef"` with a new handle of this context.
    fn _get_capsule<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyCapsule>> {
        self.0.to_capsule(py)
    }

    #[getter(__name__)]
    fn class_name(&self) -> &'static str {
        "SyclContext"
    }

    fn __repr__(&self) -> String {
        let devices: Vec<_> = self.0.devices().iter().map(ToString::to_string).collect();
        format!("<anyq.SyclContext of {} at {:#x}>", devices.join(", "), self.0.id())
    }
}
