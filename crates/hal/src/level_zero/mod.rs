//! The Level Zero back end, for Intel's GPUs.
//!
//! It has never run on hardware. It is tested through the real loader and its validation layer,
//! against a driver that runs on the CPU: see `scripts/check-level-zero.sh`.

mod api;
mod clock;
mod context;
mod event;
mod handles;
#[cfg(test)]
mod header_check;
mod info;
mod list;
mod module;
mod ocloc;
mod queue;
mod sys;

use crate::library::{anywhere, open_first};
use crate::{
    AffinityDomain, Aspect, Compiler, DeviceInfo, Discovery, Language, Partition, Peer, Platform,
    PlatformInfo, Report, Result, bail, ours, system,
};
use api::{Api, Driver, list, one};
use handles::{Context, Device};
use std::sync::Arc;
use sys::*;

pub(crate) fn discover() -> Discovery {
    let mut report = Report::default();
    let name = system::LEVEL_ZERO_LOADER;
    let api = open_first(anywhere(name), &mut report.attempts, |loader| Ok(Api::bind(loader)));
    let (reason, advice) = match api.map(|api| platforms(Box::leak(Box::new(api)))) {
        Some(Ok(platforms)) => return Discovery { platforms, report },
        Some(Err(error)) => (error.to_string(), system::LEVEL_ZERO_DRIVER_ADVICE),
        None => (
            format!("the Level Zero loader, {name}, was not found"),
            system::LEVEL_ZERO_LOADER_ADVICE,
        ),
    };
    (report.reason, report.advice) = (Some(reason), Some(advice.into()));
    Discovery { platforms: Vec::new(), report }
}

/// At least one platform, or why there is none.
fn platforms(api: &'static Api) -> Result<Vec<Platform>> {
    // SAFETY: `list` passes room for as many handles as it says.
    let drivers = unsafe {
        api.zeInit(INIT_FLAG_GPU_ONLY)?;
        list(|count, drivers| api.zeDriverGet(count, drivers))?
    };
    crate::any_of(drivers.into_iter().map(|driver| platform(api, driver)))
}

fn platform(api: &'static Api, handle: Handle) -> Result<Platform> {
    // SAFETY: the driver is valid, and each call gets room for its answer.
    let (version, properties, handles) = unsafe {
        (
            one(|version| api.zeDriverGetApiVersion(handle, version))?,
            one(|to| api.zeDriverGetProperties(handle, to))?,
            list(|count, devices| api.zeDeviceGet(handle, count, devices))?,
        )
    };
    let api_version = (version >> 16, version & 0xffff);
    if api_version < (1, 2) {
        bail!(Unsupported, "the driver is older than Level Zero 1.2: update it");
    }
    let driver = Driver { api, handle, api_version, version: properties.driverVersion };
    let (mut devices, mut composites) = (Vec::<Arc<dyn crate::Device>>::new(), Vec::new());
    for handle in handles {
        let mut device = Device::new(driver, handle)?;
        device.composite = composite(driver, handle, &mut composites);
        device.info.aspects.extend(device.composite.as_ref().map(|_| Aspect::IsComponent));
        devices.push(Arc::new(device));
    }
    let Some(first) = devices.first().map(|device| device.info()) else {
        bail!(NoDevice, "the driver found no device");
    };
    let (vendor, version) = (first.vendor.clone(), first.backend_version.clone());
    Ok(Platform { info: PlatformInfo { name: "Level Zero".into(), vendor, version }, devices })
}

/// The card of which `device` is one tile, from `known` or added to it. Drivers tell this only if
/// `ZE_FLAT_DEVICE_HIERARCHY` is `COMBINED`.
fn composite(driver: Driver, device: Handle, known: &mut Vec<Arc<Device>>) -> Option<Arc<Device>> {
    // SAFETY: the device is valid.
    let root = one(|root| unsafe { driver.api.zeDeviceGetRootDevice(device, root) }).ok()?;
    if !root.0.is_null() && !known.iter().any(|whole| whole.handle == root) {
        let mut whole = Device::new(driver, root).ok()?;
        whole.info.aspects.push(Aspect::IsComposite);
        known.push(Arc::new(whole));
    }
    known.iter().find(|whole| whole.handle == root).cloned()
}

impl crate::Device for Device {
    fn info(&self) -> &DeviceInfo {
        &self.info
    }

    /// The only partition on offer is into the tiles of a card.
    fn partition(&self, _: &Partition) -> Result<Vec<Arc<dyn crate::Device>>> {
        let tile = |&handle| {
            let mut tile = Self::new(self.driver, handle)?;
            tile.info.partition_type_affinity_domain = Some(AffinityDomain::Numa);
            Ok(Arc::new(tile) as _)
        };
        self.details.tiles.iter().map(tile).collect()
    }

    fn composite(&self) -> Option<Arc<dyn crate::Device>> {
        Some(self.composite.clone()?)
    }

    fn peer(&self, other: &dyn crate::Device, request: Peer) -> Result<bool> {
        let (api, peer) = (self.driver.api, ours::<Self>(other)?.handle);
        // SAFETY: both devices are valid, and each call gets room for its answer.
        unsafe {
            let can = || one(|can| api.zeDeviceCanAccessPeer(self.handle, peer, can));
            let how = || one(|to| api.zeDeviceGetP2PProperties(self.handle, peer, to));
            Ok(match request {
                Peer::CanAccess => can()? != 0,
                Peer::CanAccessAtomically => {
                    can()? != 0 && how()?.flags & DEVICE_P2P_PROPERTY_FLAG_ATOMICS != 0
                }
                // Access has no switch: where it is possible, it is on.
                Peer::Enable | Peer::Disable => true,
            })
        }
    }

    /// OpenCL C is listed even without `ocloc`, so that trying it says what to install.
    fn compiler(&self) -> Result<&Compiler> {
        if !self.details.takes_spirv {
            bail!(Unsupported, "the driver of {} has no compiler", self.info.name);
        }
        Ok(self.compiler.get_or_init(|| {
            let DeviceInfo { name, version, driver_version, .. } = &self.info;
            let (tiles, ocloc) = (self.details.tiles.len(), ocloc::version());
            Compiler {
                identity: format!(
                    "Level Zero {driver_version}; {name} {version} with {tiles} tiles; ocloc {ocloc}"
                ),
                languages: vec![Language::OpenClC, Language::SpirV],
            }
        }))
    }

    fn open(&self, devices: &[Arc<dyn crate::Device>]) -> Result<Box<dyn crate::Context>> {
        let devices = devices.iter().map(|device| ours::<Self>(&**device).cloned());
        Ok(Box::new(Context::new(devices.collect::<Result<_>>()?)?))
    }

    fn native(&self) -> usize {
        self.handle.0 as usize
    }
}
