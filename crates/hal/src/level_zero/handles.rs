//! Devices and contexts, which queues, markers and modules hold on to.

use super::api::{Api, Driver, Owned};
use super::info::{DeviceDetails, describe};
use super::sys::*;
use crate::{Compiler, DeviceInfo, Result};
use std::sync::{Arc, OnceLock};

/// Cloning shares the device.
#[derive(Clone)]
pub(super) struct Device {
    pub driver: Driver,
    pub handle: Handle,
    pub info: DeviceInfo,
    pub details: DeviceDetails,
    pub composite: Option<Arc<Device>>,
    pub compiler: OnceLock<Compiler>,
}

impl Device {
    pub fn new(driver: Driver, handle: Handle) -> Result<Self> {
        let (info, details) = describe(driver, handle)?;
        Ok(Self { driver, handle, info, details, composite: None, compiler: OnceLock::new() })
    }
}

/// Cloning shares the context.
#[derive(Clone)]
pub(super) struct Context {
    pub api: &'static Api,
    owned: Arc<Owned>,
    pub devices: Arc<[Device]>,
}

impl Context {
    /// `devices` are of one driver, and not empty.
    pub fn new(devices: Arc<[Device]>) -> Result<Self> {
        let Driver { api, handle: driver, .. } = devices[0].driver;
        let handles: Vec<_> = devices.iter().map(|device| device.handle).collect();
        let (desc, count) = (context_desc::default(), handles.len() as u32);
        // SAFETY: the devices are the driver's.
        let owned = unsafe {
            api.create(Api::zeContextDestroy, |made| {
                api.zeContextCreateEx(driver, &desc, count, handles.as_ptr(), made)
            })
        }?;
        Ok(Self { api, owned: Arc::new(owned), devices })
    }

    pub fn handle(&self) -> Handle {
        self.owned.handle
    }
}
