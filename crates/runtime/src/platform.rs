//! Platforms, and the loading of back ends at first use.

use crate::fork::OriginProcess;
use crate::host::get_or_try;
use crate::visibility::{DevicePosition, VARIABLE, Visibility};
use crate::{
    AffinityDomain, Backend, Context, Device, Lock, Partition, PlatformInfo, Report, Result,
    blocking, hal,
};
use std::sync::OnceLock;

/// The devices of one driver. Platforms last as long as the process.
#[derive(Clone, Copy)]
pub struct Platform(&'static Inner);

struct Inner {
    backend: Backend,
    info: PlatformInfo,
    origin: OriginProcess,
    devices: OnceLock<Vec<Device>>,
    composites: OnceLock<Vec<Device>>,
    default_context: OnceLock<Context>,
}

crate::identity!(Platform);

/// A back end that has been loaded.
struct LoadedBackend {
    platforms: Vec<Platform>,
    report: Report,
}

impl Platform {
    /// Every platform that has a visible device. This loads all back ends.
    pub fn all() -> Result<Vec<Self>> {
        let lists: Result<Vec<_>> = Backend::ALL.iter().map(|&backend| Self::of(backend)).collect();
        Ok(lists?.concat())
    }

    /// The platforms of one back end. No other is loaded.
    pub fn of(backend: Backend) -> Result<&'static [Self]> {
        Ok(&load(backend)?.platforms)
    }

    /// What `backend` tried, and why it has no device if it has none.
    pub fn report(backend: Backend) -> Result<&'static Report> {
        Ok(&load(backend)?.report)
    }

    /// The back end that reaches this platform.
    pub fn backend(&self) -> Backend {
        self.0.backend
    }

    /// The name, vendor and version.
    pub fn info(&self) -> &'static PlatformInfo {
        &self.0.info
    }

    /// The visible devices.
    pub fn devices(&self) -> &'static [Device] {
        self.0.devices.get().map_or(&[], Vec::as_slice)
    }

    /// The devices that are made of several of [`devices`](Self::devices).
    pub fn composite_devices(&self) -> &'static [Device] {
        self.0.composites.get_or_init(|| {
            let mut composites: Vec<Device> = Vec::new();
            for whole in self.devices().iter().filter_map(|device| device.hal().composite()) {
                if !composites.iter().any(|known| known.wraps(&whole)) {
                    composites.push(Device::new(*self, whole, None, None));
                }
            }
            composites
        })
    }

    /// The context over all of [`devices`](Self::devices). Their queues use it by default,
    /// with the exception that [`Context::for_device`] gives.
    pub fn default_context(&self) -> Result<&'static Context> {
        get_or_try(&self.0.default_context, || Context::new(self.devices()))
    }

    pub(crate) fn origin(&self) -> OriginProcess {
        self.0.origin
    }

    /// A platform that is in no list, for a driver that a test provides.
    #[doc(hidden)]
    pub fn unlisted(backend: Backend, found: hal::Platform) -> Self {
        let platform = Self::without_devices(backend, found.info);
        let devices = found.devices.into_iter().map(|d| Device::new(platform, d, None, None));
        platform.0.devices.get_or_init(|| devices.collect());
        platform
    }

    fn without_devices(backend: Backend, info: PlatformInfo) -> Self {
        Self(Box::leak(Box::new(Inner {
            backend,
            info,
            origin: OriginProcess::here(backend),
            devices: OnceLock::new(),
            composites: OnceLock::new(),
            default_context: OnceLock::new(),
        })))
    }
}

impl std::fmt::Debug for Platform {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Platform({}, {:?})", self.backend(), self.info().name)
    }
}

fn load(backend: Backend) -> Result<&'static LoadedBackend> {
    const COUNT: usize = Backend::ALL.len();
    static LOADED: [OnceLock<LoadedBackend>; COUNT] = [const { OnceLock::new() }; COUNT];
    static LOADING: [Lock<()>; COUNT] = [const { Lock::new(()) }; COUNT];
    let slot = &LOADED[backend as usize];
    if let Some(loaded) = slot.get() {
        return Ok(loaded);
    }
    let _alone = LOADING[backend as usize].lock();
    get_or_try(slot, || discover(backend, Visibility::get()?))
}

fn discover(backend: Backend, visibility: &Visibility) -> Result<LoadedBackend> {
    let found = match visibility.admits(backend) {
        true => blocking(|| backend.discover()),
        false => hal::Discovery::default(),
    };
    let mut loaded = LoadedBackend { platforms: Vec::new(), report: found.report };
    let (mut types, mut listed) = (Vec::new(), 0);
    for found in found.platforms {
        let platform = Platform::without_devices(backend, found.info);
        let mut shown = Vec::new();
        for device in found.devices {
            let device_type = device.info().device_type();
            let among_type = types.iter().filter(|&&seen| seen == device_type).count();
            let position =
                DevicePosition { backend, device_type, among_all: types.len(), among_type };
            types.push(device_type);
            let mut parts = Vec::new();
            if visibility.splits(position) && !device.info().partition_affinity_domains.is_empty() {
                let how = Partition::ByAffinity(AffinityDomain::NextPartitionable);
                parts = device.partition(&how).map_err(|error| error.during(VARIABLE))?;
            }
            let parts = parts.into_iter().enumerate().map(|(part, device)| (Some(part), device));
            let candidates = std::iter::once((None, device)).chain(parts);
            for (_, device) in candidates.filter(|(part, _)| visibility.shows(position, *part)) {
                shown.push(Device::new(platform, device, None, Some(listed)));
                listed += 1;
            }
        }
        if !platform.0.devices.get_or_init(|| shown).is_empty() {
            loaded.platforms.push(platform);
        }
    }
    if loaded.platforms.is_empty() && loaded.report.reason.is_none() {
        loaded.report.reason = Some(format!("{VARIABLE}={:?} hides its devices", visibility.text));
        loaded.report.advice = Some(format!("change or unset {VARIABLE}"));
    }
    Ok(loaded)
}
