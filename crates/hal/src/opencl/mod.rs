//! The OpenCL back end. Memory is Intel's USM where a platform has it, and SVM elsewhere.

mod api;
mod context;
mod handles;
mod icd;
mod info;
mod nvidia;
mod program;
mod queue;
mod signature;
#[cfg(test)]
mod tests;

use crate::{
    Attempt, Compiler, DeviceInfo, Discovery, Partition, Platform, PlatformInfo, Result, bail,
    error, ours, text,
};
use api::{Api, Handle};
use handles::{Context, Device, Driver, Lineage};
pub(crate) use icd::forked;
use info::Properties;
use std::path::Path;
use std::sync::Arc;

const INSTALL: &str = "`pip install \"anyq[opencl-cpu]\"`";

pub(crate) fn discover() -> Discovery {
    let (mut found, mut seen) = (Discovery::default(), Vec::new());
    for library in icd::candidates() {
        // A loader may have listed this driver already.
        let handles = icd::load(&library).into_iter().flatten().map(|(handle, _)| handle.0);
        let handles: Vec<_> = handles.collect();
        if handles.iter().any(|handle| seen.contains(handle)) {
            continue;
        }
        seen.extend(handles);
        let failure = match platforms(&library) {
            Ok(platforms) => {
                found.platforms.extend(platforms);
                None
            }
            Err(error) => Some(error.to_string()),
        };
        found.report.attempts.push(Attempt { library: library.display().to_string(), failure });
    }
    if found.platforms.is_empty() {
        found.report.reason = Some(match found.report.attempts.first() {
            Some(Attempt { library, failure: Some(why) }) => format!("{library}: {why}"),
            _ => "no OpenCL driver is named by OCL_ICD_FILENAMES, by an .icd file in \
                  OCL_ICD_VENDORS (/etc/OpenCL/vendors if unset), or by the Python environment"
                .into(),
        });
        found.report.advice =
            Some(format!("for the CPU, {INSTALL}; for a GPU, install its maker's OpenCL driver"));
    }
    found
}

/// A CPU device whose kernels run on ordinary memory. No more drivers are loaded than needed.
pub(crate) fn cpu_device() -> Result<Arc<dyn crate::Device>> {
    let mut libraries = icd::candidates();
    let known = ["libintelocl", "intelocl", "libpocl"];
    let rank =
        |library: &Path| known.iter().position(|name| icd::family(library).starts_with(name));
    libraries.sort_by_key(|library| rank(library).unwrap_or(known.len()));
    let mut broken = String::new();
    for library in libraries {
        match platforms(&library) {
            Ok(platforms) => {
                let mut devices = platforms.into_iter().flat_map(|platform| platform.devices);
                let suits = |device: &Arc<dyn crate::Device>| {
                    device.info().host_reads_device_memory && device.compiler().is_ok()
                };
                if let Some(device) = devices.find(suits) {
                    return Ok(device);
                }
            }
            Err(error) if error.kind() == crate::ErrorKind::Fork => return Err(error),
            Err(error) => broken += &format!("\n{}: {error}", library.display()),
        }
    }
    bail!(Unsupported, "no OpenCL driver for the CPU was found; {INSTALL} adds one{broken}")
}

/// The platforms of one driver that have a usable device, or why there is none.
fn platforms(library: &Path) -> Result<Vec<Platform>> {
    crate::any_of(icd::load(library)?.into_iter().map(|(handle, api)| platform(handle, api)))
}

fn platform(handle: Handle, api: &'static Api) -> Result<Platform> {
    const NAME: u32 = 0x0902;
    const VENDOR: u32 = 0x0903;
    const ALL_TYPES: u64 = 0xFFFF_FFFF;
    // SAFETY: the platform is valid.
    let ask = |what| unsafe { api.clGetPlatformInfo(handle, what) }.map(text);
    let info = PlatformInfo {
        name: ask(NAME)?,
        vendor: ask(VENDOR)?,
        version: ask(api::PLATFORM_VERSION)?,
    };
    // SAFETY: the platform is valid, and `list` passes room for as many handles as it says.
    let handles = api::list(|capacity, devices, count| unsafe {
        api.clGetDeviceIDs(handle, ALL_TYPES, capacity, devices, count)
    })?;
    // SAFETY: the driver has just listed these root devices, which live for ever.
    let all: Vec<_> =
        handles.iter().map(|&device| unsafe { Properties::new(api, device) }).collect();
    // Any of the devices may share a context, so they must all use the same functions.
    let usm = all.iter().all(Properties::has_usm);
    let driver = Arc::new(Driver { api, platform: handle, info: info.clone(), usm });
    let usable = all.into_iter().filter(|device| usm || device.svm() != 0);
    let devices: Vec<_> =
        usable.map(|device| Arc::new(Device::new(&driver, device, None)) as _).collect();
    if devices.is_empty() {
        bail!(NoDevice, "{} has no device with shared virtual memory (OpenCL 2.0)", info.name);
    }
    Ok(Platform { info, devices })
}

impl crate::Device for Device {
    fn info(&self) -> &DeviceInfo {
        &self.info
    }

    fn free_memory(&self) -> Option<u64> {
        self.properties.free_memory()
    }

    fn partition(&self, how: &Partition) -> Result<Vec<Arc<dyn crate::Device>>> {
        let (api, how) = (self.driver.api, info::partition_request(how));
        // SAFETY: the request ends with 0, and `list` passes room for as many handles as it says.
        let handles = api::list(|capacity, devices, count| unsafe {
            api.clCreateSubDevices(self.handle(), how.as_ptr(), capacity, devices, count)
        })?;
        let part = |handle| {
            // SAFETY: we hold the reference to the new device, and keep it with the properties.
            let (own, properties) =
                unsafe { (api.own(handle, Api::clReleaseDevice), Properties::new(api, handle)) };
            let lineage = Lineage { _own: own, _parent: self.lineage.clone() };
            Arc::new(Self::new(&self.driver, properties, Some(Arc::new(lineage)))) as _
        };
        Ok(handles.into_iter().map(part).collect())
    }

    fn compiler(&self) -> Result<&Compiler> {
        let none =
            || error!(Unsupported, "the OpenCL driver of {} has no compiler", self.info.name);
        self.compiler.as_ref().ok_or_else(none)
    }

    /// ROCm makes all SVM fine-grained, and so the host's, in a context of several devices.
    fn needs_own_context(&self) -> bool {
        self.is_amd()
    }

    fn open(&self, devices: &[Arc<dyn crate::Device>]) -> Result<Box<dyn crate::Context>> {
        let devices = devices.iter().map(|device| ours::<Self>(&**device).cloned());
        Ok(Box::new(Context::new(devices.collect::<Result<_>>()?)?))
    }

    fn native(&self) -> usize {
        self.handle().0 as usize
    }
}
