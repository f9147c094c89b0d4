//! Platforms, devices and contexts, which queues, markers and programs hold on to.

use super::api::{Api, Handle, Owned};
use super::info::Properties;
use super::nvidia;
use crate::{Compiler, DeviceInfo, PlatformInfo, Result};
use std::ptr::null;
use std::sync::Arc;

/// What the devices of a platform have in common.
pub(super) struct Driver {
    pub api: &'static Api,
    pub platform: Handle,
    pub info: PlatformInfo,
    /// Whether memory is Intel's USM rather than SVM.
    pub usm: bool,
}

/// Cloning shares the device.
#[derive(Clone)]
pub(super) struct Device {
    pub driver: Arc<Driver>,
    pub properties: Properties,
    pub info: DeviceInfo,
    pub compiler: Option<Compiler>,
    /// For a sub-device, the references to it and to its ancestors.
    pub lineage: Option<Arc<Lineage>>,
}

pub(super) struct Lineage {
    pub _own: Owned,
    pub _parent: Option<Arc<Lineage>>,
}

impl Device {
    pub fn new(
        driver: &Arc<Driver>,
        properties: Properties,
        lineage: Option<Arc<Lineage>>,
    ) -> Self {
        let info = properties.describe(driver.usm);
        let compiler = properties.compiler(&driver.info, &info);
        Self { driver: Arc::clone(driver), properties, info, compiler, lineage }
    }

    pub fn handle(&self) -> Handle {
        self.properties.device()
    }

    /// Whether it is an AMD GPU, on a driver that like AMD's own has only SVM.
    pub fn is_amd(&self) -> bool {
        const AMD: u32 = 0x1002;
        !self.driver.usm && self.info.vendor_id == Some(AMD)
    }
}

/// Cloning shares the context.
#[derive(Clone)]
pub(super) struct Context {
    pub api: &'static Api,
    /// Whether memory is Intel's USM rather than SVM.
    pub usm: bool,
    /// The SVM capabilities that all the devices have.
    pub svm: u64,
    owned: Arc<Owned>,
    pub devices: Arc<[Device]>,
}

impl Context {
    /// `devices` are of one platform, and not empty.
    pub fn new(devices: Arc<[Device]>) -> Result<Self> {
        const PLATFORM: isize = 0x1084;
        let driver = &devices[0].driver;
        let (api, usm) = (driver.api, driver.usm);
        let properties = [PLATFORM, driver.platform.0 as isize, 0];
        let handles: Vec<_> = devices.iter().map(Device::handle).collect();
        // SAFETY: the devices are valid, the properties end with 0, and the new reference is ours.
        let owned = unsafe {
            let (count, handles) = (handles.len() as u32, handles.as_ptr());
            let made = api.clCreateContext(properties.as_ptr(), count, handles, null(), null())?;
            Arc::new(api.own(made, Api::clReleaseContext))
        };
        let svm = devices.iter().fold(!0, |common, device| common & device.properties.svm());
        Ok(Self { api, usm, svm, owned, devices })
    }

    pub fn handle(&self) -> Handle {
        self.owned.handle
    }

    pub fn is_nvidia(&self) -> bool {
        // PoCL can drive the same cards, with a compiler of its own.
        let device = &self.devices[0];
        device.info.vendor_id == Some(nvidia::VENDOR_ID)
            && device.driver.info.name.contains("NVIDIA")
    }
}
