//! `SyclDevice` and the functions that find devices. Its properties are in [`crate::properties`].

use crate::add_functions;
use crate::convert::{Object, choose, device_types, handle, member_name, print, reduce, type_name};
use crate::error::{OrRaise, Result, raise};
use anyq_runtime::{
    AffinityDomain, Aspect, Backend, Device, Language, Partition, PeerAccess, Platform,
};
use pyo3::exceptions::PyAttributeError;
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyDict, PyString};

/// A CPU, a GPU, or a part of one.
///
/// `arg` is a filter string such as `"cuda"`, `"gpu"` or `"opencl:cpu:0"`, or another device.
/// Without it, this is the device with the best `default_selector_score`. A property that the
/// driver does not report is `None`.
///
/// >>> SyclDevice("native_cpu").filter_string
/// 'native_cpu:cpu:0'
#[pyclass(module = "anyq", frozen, subclass, eq, hash)]
#[derive(PartialEq, Hash)]
pub struct SyclDevice(pub Device);

pub fn wrap_all<'a>(devices: impl IntoIterator<Item = &'a Device>) -> Vec<SyclDevice> {
    devices.into_iter().cloned().map(SyclDevice).collect()
}

/// Selects the device that a filter string or a `SyclDevice` names, or with nothing the best one.
/// `None` if `given` is of another type.
pub fn select(given: Option<&Object<'_>>) -> Option<anyq_runtime::Result<Device>> {
    let Some(given) = given else { return Some(Device::best()) };
    if let Ok(device) = given.cast::<SyclDevice>() {
        return Some(Ok(device.get().0.clone()));
    }
    Some(Device::select(&given.cast::<PyString>().ok()?.to_string_lossy()))
}

#[pymethods]
impl SyclDevice {
    #[new]
    #[pyo3(signature = (arg=None))]
    fn new(arg: Option<&Object<'_>>) -> Result<Self> {
        match select(arg) {
            Some(device) => Ok(Self(device?)),
            None => {
                let given = arg.map(type_name).unwrap_or_default();
                raise!(Type, "expected a filter string or a SyclDevice, not {given}")
            }
        }
    }

    /// The filter string that selects this root device, with or without its first two fields.
    #[pyo3(signature = (include_backend=true, include_device_type=true))]
    pub fn get_filter_string(
        &self,
        #[pyo3(from_py_with = PyAnyMethods::is_truthy)] include_backend: bool,
        #[pyo3(from_py_with = PyAnyMethods::is_truthy)] include_device_type: bool,
    ) -> Result<String> {
        let Some(index) = self.0.index_among(include_backend, include_device_type) else {
            raise!(Value, "only a root device has a filter string, and this is {}", self.0);
        };
        let fields = [
            include_backend.then(|| self.0.backend().to_string()),
            include_device_type.then(|| self.0.device_type().to_string()),
            Some(index.to_string()),
        ];
        Ok(fields.into_iter().flatten().collect::<Vec<_>>().join(":"))
    }

    /// The place of this device, or of the root that it was split from, in `get_devices()`.
    fn get_device_id(&self) -> Result<usize> {
        match self.get_unpartitioned_parent_device().0.index_among(false, false) {
            Some(index) => Ok(index),
            None => raise!(Value, "{} is not a root device or a part of one", self.0),
        }
    }

    /// The root device that this one was split from; for a root device, itself.
    fn get_unpartitioned_parent_device(&self) -> Self {
        let ancestors = std::iter::successors(Some(&self.0), |device| device.parent());
        Self(ancestors.last().unwrap_or(&self.0).clone())
    }

    /// Splits the device into sub-devices with disjoint compute units.
    ///
    /// `partition` is a number of compute units for each of as many as fit, a list with the number
    /// for each, or an affinity domain: `"numa"`, `"L1_cache"` to `"L4_cache"`, or
    /// `"next_partitionable"`. A split that is not possible raises `SyclSubDeviceCreationError`.
    #[pyo3(signature = (*, partition))]
    fn create_sub_devices(&self, partition: &Object<'_>) -> Result<Vec<Self>> {
        let how = if let Ok(name) = partition.cast::<PyString>() {
            let (all, name_of) = (AffinityDomain::ALL, AffinityDomain::name);
            Partition::ByAffinity(choose("an affinity domain", name.to_str()?, all, name_of)?)
        } else if let Ok(counts) = partition.try_iter() {
            let counts = counts.map(|count| compute_units(&count?)).collect::<Result<Vec<_>>>()?;
            if counts.is_empty() {
                raise!(Value, "a partition by counts needs at least one count");
            }
            Partition::ByCounts(counts)
        } else {
            Partition::Equally(compute_units(partition)?)
        };
        Ok(wrap_all(&self.0.partition(&how).or_raise("SyclSubDeviceCreationError")?))
    }

    /// The root devices that this composite device is made of; for any other, an empty list.
    fn component_devices(&self) -> Vec<Self> {
        wrap_all(&self.0.components())
    }

    /// Whether this device can read and write the device memory of `peer`, or with `value` of
    /// `"atomics_supported"`, use atomic operations on it.
    #[pyo3(signature = (peer, value="access_supported"))]
    fn can_access_peer(&self, peer: &Self, value: &str) -> Result<bool> {
        let kinds = [
            ("access_supported", PeerAccess::ReadWrite),
            ("atomics_supported", PeerAccess::Atomic),
        ];
        let (_, access) = choose("a kind of peer access", value, &kinds, |kind| kind.0)?;
        let are_peers = self != peer && self.0.platform() == peer.0.platform();
        Ok(are_peers && self.0.can_access_peer(&peer.0, access)?)
    }

    /// Lets kernels on this device use the device memory of `peer`. `ValueError` if they cannot.
    fn enable_peer_access(&self, peer: &Self) -> Result<()> {
        Ok(self.0.set_peer_access(&peer.0, true)?)
    }

    /// Undoes `enable_peer_access`.
    fn disable_peer_access(&self, peer: &Self) -> Result<()> {
        Ok(self.0.set_peer_access(&peer.0, false)?)
    }

    /// Whether kernels can be built from `language`: `"opencl"` or `"ocl"`, `"spirv"` or `"spv"`,
    /// `"cuda"`, `"ptx"` or `"hip"`. For `"sycl"` it is false.
    fn can_compile(&self, language: &str) -> Result<bool> {
        let languages = [
            ("opencl", Some(Language::OpenClC)),
            ("ocl", Some(Language::OpenClC)),
            ("spirv", Some(Language::SpirV)),
            ("spv", Some(Language::SpirV)),
            ("cuda", Some(Language::Cuda)),
            ("ptx", Some(Language::Ptx)),
            ("hip", Some(Language::Hip)),
            ("sycl", None),
        ];
        let (_, language) = choose("a source language", language, &languages, |it| it.0)?;
        Ok(language.is_some_and(|language| self.0.can_compile(language)))
    }

    /// Prints the name, the driver's version, the vendor and the filter string.
    pub fn print_device_info(&self, py: Python<'_>) -> PyResult<()> {
        print(py, &self.0.describe())
    }

    /// The older spelling of `print_device_info`.
    fn dump_device_info(&self, py: Python<'_>) -> PyResult<()> {
        self.print_device_info(py)
    }

    /// The older spelling of `name`.
    fn get_device_name(&self) -> &str {
        self.0.name()
    }

    /// The older spelling of `vendor`.
    fn get_vendor_name(&self) -> &str {
        &self.0.info().vendor
    }

    /// The older spelling of `driver_version`.
    fn get_driver_version(&self) -> &str {
        &self.0.info().driver_version
    }

    /// The `DPCTLSyclDeviceRef` of this device, lent to the C interface while the device is in use.
    fn addressof_ref(&self) -> usize {
        handle(self.0.lasting())
    }

    #[getter(__name__)]
    fn class_name(&self) -> &'static str {
        "SyclDevice"
    }

    fn __repr__(&self) -> String {
        let (backend, class) = (self.0.backend(), self.0.device_type());
        // Sub-devices have their parent's name.
        let name = if self.0.parent().is_some() { &self.0.to_string() } else { self.0.name() };
        format!("<anyq.SyclDevice [backend_type.{backend}, device_type.{class}, {name}]>")
    }

    fn __reduce__<'py>(this: &Bound<'py, Self>) -> PyResult<Object<'py>> {
        reduce("reduce_device", this)
    }

    fn __copy__(this: Py<Self>) -> Py<Self> {
        this
    }

    fn __deepcopy__(this: Py<Self>, _memo: &Object<'_>) -> Py<Self> {
        this
    }
}

/// A count of compute units. Like dpctl, it takes the float that `max_compute_units / 2` gives.
fn compute_units(count: &Object<'_>) -> Result<u32> {
    match count.extract::<f64>() {
        Ok(count) if count < 0.0 => {
            raise!(Overflow, "a sub-device cannot have {count} compute units")
        }
        Ok(count) => Ok(count as u32),
        Err(_) => raise!(Type, "expected a number of compute units, not {}", type_name(count)),
    }
}

/// The visible root devices, or those of one `backend_type` or `device_type`, each given as itself
/// or by name. Naming a back end loads only that one.
///
/// >>> [device.filter_string for device in anyq.get_devices(backend="native_cpu")]
/// ['native_cpu:cpu:0']
#[pyfunction]
#[pyo3(signature = (backend=None, device_type=None), text_signature = "(backend='all', device_type='all')")]
fn get_devices(
    backend: Option<&Object<'_>>,
    device_type: Option<&Object<'_>>,
) -> Result<Vec<SyclDevice>> {
    let backend = match member_name(backend, "backend_type")?.as_str() {
        "all" => None,
        name => Some(choose("a back end", name, Backend::ALL, Backend::name)?),
    };
    let types = device_types(device_type)?;
    let devices = Device::matching(backend, None)?;
    Ok(wrap_all(devices.iter().filter(|device| types.contains(&device.device_type()))))
}

/// The devices that are made of several root devices.
#[pyfunction]
fn get_composite_devices() -> Result<Vec<SyclDevice>> {
    Ok(wrap_all(Platform::all()?.iter().flat_map(Platform::composite_devices)))
}

/// The device with the best `default_selector_score`.
///
/// >>> anyq.select_default_device() in anyq.get_devices()
/// True
#[pyfunction]
fn select_default_device() -> Result<SyclDevice> {
    Ok(SyclDevice(Device::best()?))
}

/// The best CPU device.
///
/// >>> anyq.select_cpu_device().is_cpu
/// True
#[pyfunction]
fn select_cpu_device() -> Result<SyclDevice> {
    Ok(SyclDevice(Device::select("cpu")?))
}

/// The best GPU. `SyclDeviceCreationError` if there is none.
#[pyfunction]
fn select_gpu_device() -> Result<SyclDevice> {
    Ok(SyclDevice(Device::select("gpu")?))
}

/// The best accelerator. `SyclDeviceCreationError` if there is none.
#[pyfunction]
fn select_accelerator_device() -> Result<SyclDevice> {
    Ok(SyclDevice(Device::select("accelerator")?))
}

/// The best device that has all the aspects named in one list and none of those in the other.
#[pyfunction]
fn select_by_aspects(required: Vec<String>, excluded: Vec<String>) -> Result<SyclDevice> {
    let aspects = |names: Vec<String>| {
        let all = names.iter().map(|name| choose("an aspect", name, Aspect::ALL, Aspect::name));
        let as_attribute = |error| Python::attach(|py| PyErr::from(error).value(py).to_string());
        all.collect::<Result<Vec<_>>>()
            .map_err(|error| PyAttributeError::new_err(as_attribute(error)))
    };
    Ok(SyclDevice(Device::with_aspects(&aspects(required)?, &aspects(excluded)?)?))
}

/// A dict of what Intel's drivers report besides SYCL's properties, such as `"gpu_eu_count"`.
/// It is empty for other devices.
#[pyfunction]
#[pyo3(signature = (dev, /))]
fn intel_device_info<'py>(py: Python<'py>, dev: &SyclDevice) -> PyResult<Bound<'py, PyDict>> {
    dev.0.info().intel.iter().copied().into_py_dict(py)
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    add_functions!(module:
        get_devices, get_composite_devices, select_default_device, select_cpu_device,
        select_gpu_device, select_accelerator_device, select_by_aspects, intel_device_info,
    );
    module.add_class::<SyclDevice>()
}
