//! Choosing and listing devices.

use crate::enums::{BACKENDS, Enumerated, TYPES};
use crate::service::print;
use anyq_runtime::{Backend, Context, Device, DeviceType, Filter, Platform, Result, error};
use std::ffi::c_int;

/// A filter string that is well formed, or none for the default choice.
pub(crate) struct FilterSelector(Option<String>);

impl FilterSelector {
    fn new(filter: impl ToString) -> Result<Self> {
        let filter = filter.to_string();
        filter.parse::<Filter>().map(|_| Self(Some(filter)))
    }

    pub(crate) fn select(&self) -> Result<Device> {
        self.0.as_deref().map_or_else(Device::best, Device::select)
    }

    /// A sub-device matches where the device that it came from does.
    fn score(&self, device: &Device) -> Result<c_int> {
        let Some(filter) = &self.0 else { return Ok(device.score()) };
        let root = std::iter::successors(Some(device), |device| device.parent()).last();
        let matches = filter.parse::<Filter>()?.devices()?.iter().any(|found| Some(found) == root);
        Ok(if matches { device.score() } else { -1 })
    }
}

/// The devices whose back end and type are among `bits`. If the bits name only back ends or only
/// types, the other does not matter.
fn identified(bits: c_int) -> Result<Vec<Device>> {
    let admits = |all: c_int, code: c_int| bits & code != 0 || (bits & all == 0 && bits != 0);
    let mut devices = Vec::new();
    for &backend in Backend::ALL.iter().filter(|backend| admits(BACKENDS, backend.code())) {
        devices.extend(Device::matching(Some(backend), None)?);
    }
    devices.retain(|device| admits(TYPES, device.device_type().code()));
    Ok(devices)
}

fn position(device: &Device, devices: &[Device]) -> Result<usize> {
    let position = devices.iter().position(|other| other == device);
    position.ok_or_else(|| error!(NoDevice, "{device} is not among those devices"))
}

fn relative_id(device: &Device) -> Result<usize> {
    position(device, &Device::matching(Some(device.backend()), Some(device.device_type()))?)
}

exports! {
    /// Chooses the device that a program gets by default.
    fn DPCTLDefaultSelector_Create() -> FilterSelector = FilterSelector(None);
    /// Chooses a CPU.
    fn DPCTLCPUSelector_Create() -> FilterSelector = FilterSelector::new(DeviceType::Cpu)?;
    /// Chooses a GPU.
    fn DPCTLGPUSelector_Create() -> FilterSelector = FilterSelector::new(DeviceType::Gpu)?;
    /// Chooses an accelerator.
    fn DPCTLAcceleratorSelector_Create() -> FilterSelector =
        FilterSelector::new(DeviceType::Accelerator)?;
    /// Chooses by a filter string, such as "cuda" or "opencl:cpu:0".
    fn DPCTLFilterSelector_Create(filter: String) -> FilterSelector = FilterSelector::new(filter)?;
    /// Frees a selector.
    fn DPCTLDeviceSelector_Delete(selector: Option<Box<FilterSelector>>) -> () = drop(selector);
    /// How the selector ranks a device; -1 if it would never choose it.
    fn DPCTLDeviceSelector_Score(selector: &FilterSelector, device: &Device) -> c_int, else (-1) =
        selector.score(device)?;

    /// The devices that match `bits`: back ends and device types, combined with `|`.
    fn DPCTLDeviceMgr_GetDevices(bits: c_int) -> Vec<Device> = identified(bits)?;
    /// How many devices match `bits`.
    fn DPCTLDeviceMgr_GetNumDevices(bits: c_int) -> usize = identified(bits)?.len();
    /// The index of `device` among those that match `bits`, or -1.
    fn DPCTLDeviceMgr_GetPositionInDevices(device: &Device, bits: c_int) -> c_int, else (-1) =
        position(device, &identified(bits)?)? as c_int;
    /// The index in the device's filter string, or -1 if it has none.
    fn DPCTLDeviceMgr_GetRelativeId(device: &Device) -> i64, else (-1) =
        relative_id(device)? as i64;
    /// The composite devices of all platforms.
    fn DPCTLDeviceMgr_GetCompositeDevices() -> Vec<Device> =
        Platform::all()?.iter().flat_map(Platform::composite_devices).cloned().collect();
    /// The context that the device's queues have by default.
    fn DPCTLDeviceMgr_GetCachedContext(device: &Device) -> Context = Context::for_device(device)?;
    /// A few lines that describe the device.
    fn DPCTLDeviceMgr_GetDeviceInfoStr(device: &Device) -> String = device.describe();
    /// Prints those lines.
    fn DPCTLDeviceMgr_PrintDeviceInfo(device: &Device) -> () = print(&device.describe())?;
}
