//! Platforms.

use crate::enums::{AUTOMATIC, Code, Enumerated};
use crate::selector::FilterSelector;
use crate::service::print;
use anyq_runtime::{Backend, Context, Device, DeviceType, Platform};
use std::ffi::c_int;

fn devices(platform: &Platform, types: c_int) -> Vec<Device> {
    let all = platform.devices().iter().cloned();
    match types {
        AUTOMATIC => all.rev().max_by_key(Device::score).into_iter().collect(),
        _ => all.filter(|device| types & device.device_type().code() != 0).collect(),
    }
}

exports! {
    /// The platform of the default device.
    fn DPCTLPlatform_Create() -> Platform = Device::best()?.platform();
    /// The platform of the device that `selector` chooses.
    fn DPCTLPlatform_CreateFromSelector(selector: &FilterSelector) -> Platform =
        selector.select()?.platform();
    /// Every platform that has a visible device.
    fn DPCTLPlatform_GetPlatforms() -> Vec<Platform> = Platform::all()?;
    /// Another handle to the same platform.
    fn DPCTLPlatform_Copy(platform: &Platform) -> Platform = *platform;
    /// Frees a handle.
    fn DPCTLPlatform_Delete(platform: Option<Box<Platform>>) -> () = drop(platform);
    /// Whether two handles name one platform.
    fn DPCTLPlatform_AreEq(first: &Platform, second: &Platform) -> bool = first == second;
    /// A number that equal platforms share.
    fn DPCTLPlatform_Hash(platform: &Platform) -> usize = platform.id();
    /// The back end that reaches it.
    fn DPCTLPlatform_GetBackend(platform: &Platform) -> Code<Backend> = platform.backend().into();
    /// Its name.
    fn DPCTLPlatform_GetName(platform: &Platform) -> String = platform.info().name.clone();
    /// Who made its driver.
    fn DPCTLPlatform_GetVendor(platform: &Platform) -> String = platform.info().vendor.clone();
    /// The version of its API.
    fn DPCTLPlatform_GetVersion(platform: &Platform) -> String = platform.info().version.clone();
    /// The context over all its devices, which their queues have by default.
    fn DPCTLPlatform_GetDefaultContext(platform: &Platform) -> Context =
        platform.default_context()?.clone();
    /// Its devices of a type, or for `DPCTL_AUTOMATIC` its best one.
    fn DPCTLPlatform_GetDevices(platform: &Platform, types: Code<DeviceType>) -> Vec<Device> =
        devices(platform, types.0);
    /// The devices that are made of several of its own.
    fn DPCTLPlatform_GetCompositeDevices(platform: &Platform) -> Vec<Device> =
        platform.composite_devices().to_vec();
    /// A description: one line at `verbosity` 0, the properties at 1, and the devices too at 2.
    fn DPCTLPlatformMgr_GetInfo(platform: &Platform, verbosity: usize) -> String =
        platform.describe(verbosity);
    /// Prints that description.
    fn DPCTLPlatformMgr_PrintInfo(platform: &Platform, verbosity: usize) -> () =
        print(&platform.describe(verbosity))?;
}
