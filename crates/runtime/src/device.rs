//! Devices: listing, describing and splitting them.

use crate::anchor::{Anchor, anchored};
use crate::host::get_or_try;
use crate::{
    AffinityDomain, Aspect, Backend, Context, DeviceInfo, DeviceType, Language, Partition,
    PartitionProperty, Platform, Queue, Result, UsmKind, bail, blocking, hal, listed,
};
use std::fmt;
use std::sync::{Arc, OnceLock};

/// A CPU, a GPU, or a part of one.
#[derive(Clone)]
pub struct Device(Arc<Inner>);

struct Inner {
    hal: Arc<dyn hal::Device>,
    platform: Platform,
    part: Option<Part>,
    /// The place among the back end's visible devices.
    listed_at: Option<usize>,
    default_queue: OnceLock<Queue>,
    own_context: OnceLock<Context>,
    anchor: Anchor<Device>,
}

/// Where a sub-device came from.
pub(crate) struct Part {
    parent: Device,
    property: PartitionProperty,
    /// The place among the sub-devices that were made with it.
    index: usize,
}

crate::identity!(Device);
anchored!(Device);

/// What one device can do with another's memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PeerAccess {
    /// Read and write it.
    ReadWrite,
    /// Use atomic operations on it.
    Atomic,
}

impl Device {
    pub(crate) fn new(
        platform: Platform,
        hal: Arc<dyn hal::Device>,
        part: Option<Part>,
        listed_at: Option<usize>,
    ) -> Self {
        Self(Arc::new(Inner {
            hal,
            platform,
            part,
            listed_at,
            default_queue: OnceLock::new(),
            own_context: OnceLock::new(),
            anchor: Anchor::new(),
        }))
    }

    /// Every visible device. This loads all back ends.
    pub fn all() -> Result<Vec<Self>> {
        Self::matching(None, None)
    }

    /// The visible devices of a back end and of a type; `None` stands for any.
    pub fn matching(backend: Option<Backend>, class: Option<DeviceType>) -> Result<Vec<Self>> {
        let platforms = match backend {
            Some(backend) => Platform::of(backend)?.to_vec(),
            None => Platform::all()?,
        };
        let devices = platforms.iter().flat_map(Platform::devices);
        Ok(devices
            .filter(|d| class.is_none_or(|class| class == d.device_type()))
            .cloned()
            .collect())
    }

    /// How the default choice ranks this device: GPUs first, and among the ways of reaching one
    /// device, its own back end first.
    pub fn score(&self) -> i32 {
        let class = match self.device_type() {
            _ if !self.info().is_available => return -1,
            DeviceType::Gpu => 500,
            DeviceType::Cpu => 300,
            DeviceType::Accelerator => 75,
            _ => 50,
        };
        class + self.backend().score()
    }

    /// The device's properties.
    pub fn info(&self) -> &DeviceInfo {
        self.0.hal.info()
    }

    /// The product's name.
    pub fn name(&self) -> &str {
        &self.info().name
    }

    /// CPU, GPU or other.
    pub fn device_type(&self) -> DeviceType {
        self.info().device_type()
    }

    /// The platform that the device belongs to.
    pub fn platform(&self) -> Platform {
        self.0.platform
    }

    /// The back end that reaches the device.
    pub fn backend(&self) -> Backend {
        self.0.platform.backend()
    }

    /// Whether the device has a feature. Asking for a compiler or a linker loads it.
    pub fn has(&self, aspect: Aspect) -> bool {
        match aspect {
            Aspect::OnlineCompiler | Aspect::OnlineLinker => self.compiler().is_ok(),
            _ => self.info().aspects.contains(&aspect),
        }
    }

    /// Whether the device has this kind of memory.
    pub fn has_usm(&self, kind: UsmKind) -> bool {
        self.has(match kind {
            UsmKind::Device => Aspect::UsmDeviceAllocations,
            UsmKind::Shared => Aspect::UsmSharedAllocations,
            UsmKind::Host => Aspect::UsmHostAllocations,
        })
    }

    /// The languages in which the device takes kernels, or what to install so that it does.
    pub fn languages(&self) -> Result<Vec<Language>> {
        let mut languages = self.compiler()?.languages.clone();
        let driver = self.driver_compiler().map_or(&[][..], |compiler| &compiler.languages);
        for language in driver.iter().chain(&[Language::OpenClC]) {
            if !languages.contains(language) {
                languages.push(*language);
            }
        }
        Ok(languages)
    }

    /// Whether kernels in `language` can be built, with what is installed.
    pub fn can_compile(&self, language: Language) -> bool {
        // Listing the languages loads a driver, which anyq's own compiler does not need.
        language == Language::OpenClC && self.own_compiler().is_some()
            || self.0.hal.assembles(language)
            || self.languages().is_ok_and(|all| all.contains(&language))
    }

    /// The bytes of device memory that are free now, if the driver tells.
    pub fn free_memory(&self) -> Option<u64> {
        self.0.platform.origin().is_usable().then(|| self.0.hal.free_memory())?
    }

    /// The filter string that selects this device, such as `"cuda:gpu:0"`. Sub-devices and
    /// composite devices have none.
    pub fn filter_string(&self) -> Option<String> {
        let index = self.index_among(true, true)?;
        Some(format!("{}:{}:{index}", self.backend(), self.device_type()))
    }

    /// The device's place among the visible ones, or among those of its back end or its type.
    #[doc(hidden)]
    pub fn index_among(&self, same_backend: bool, same_type: bool) -> Option<usize> {
        let (backend, class) = (self.backend(), self.device_type());
        self.0.listed_at?;
        let devices = Self::matching(same_backend.then_some(backend), same_type.then_some(class));
        devices.ok()?.iter().position(|device| device == self)
    }

    pub(crate) fn listing_order(&self) -> impl Ord + use<> {
        (Backend::ALL.iter().position(|&backend| backend == self.backend()), self.0.listed_at)
    }

    /// The one queue that work for this device goes to when no other is named.
    pub fn default_queue(&self) -> Result<&Queue> {
        // The device and the queue hold each other, so neither could be freed anyway.
        get_or_try(&self.0.default_queue, || Queue::new(self)).map(Queue::make_permanent)
    }

    /// The lasting context of this device alone. Only for a listed device, which lasts as well.
    pub(crate) fn own_context(&self) -> Result<&Context> {
        get_or_try(&self.0.own_context, || Context::new(std::slice::from_ref(self)))
    }

    /// Splits the device into sub-devices with disjoint compute units.
    pub fn partition(&self, how: &Partition) -> Result<Vec<Self>> {
        self.0.platform.origin().check()?;
        let property = self.check_partition(how)?;
        let part = |index| Some(Part { parent: self.clone(), property, index });
        let parts = self.0.hal.partition(how)?.into_iter().enumerate();
        Ok(parts.map(|(index, hal)| Self::new(self.0.platform, hal, part(index), None)).collect())
    }

    fn check_partition(&self, how: &Partition) -> Result<PartitionProperty> {
        let info = self.info();
        let (property, counts) = match how {
            Partition::Equally(count) => (PartitionProperty::Equally, std::slice::from_ref(count)),
            Partition::ByCounts(counts) => (PartitionProperty::ByCounts, counts.as_slice()),
            Partition::ByAffinity(_) => (PartitionProperty::ByAffinityDomain, [1].as_slice()),
        };
        if !info.partition_properties.contains(&property) {
            let offered = listed(&info.partition_properties);
            bail!(Unsupported, "{self} does not offer {property}; it offers [{offered}]");
        }
        if let Partition::ByAffinity(domain) = how
            && *domain != AffinityDomain::NextPartitionable
            && !info.partition_affinity_domains.contains(domain)
        {
            let offered = listed(&info.partition_affinity_domains);
            bail!(Unsupported, "{self} cannot be split by {domain}; its domains are [{offered}]");
        }
        let (units, most) = (info.max_compute_units, info.partition_max_sub_devices);
        if counts.is_empty() || counts.contains(&0) {
            bail!(Value, "each sub-device needs at least one compute unit; got {counts:?}");
        }
        if counts.iter().map(|&count| u64::from(count)).sum::<u64>() > u64::from(units) {
            bail!(Value, "{self} has {units} compute units, too few for {counts:?}");
        }
        if counts.len() > most as usize {
            bail!(Value, "{self} can have {most} sub-devices, not {}", counts.len());
        }
        Ok(property)
    }

    /// The device that this one was split from.
    pub fn parent(&self) -> Option<&Self> {
        self.0.part.as_ref().map(|part| &part.parent)
    }

    /// How this device was split from its parent.
    pub fn partition_type(&self) -> PartitionProperty {
        self.0.part.as_ref().map_or(PartitionProperty::NoPartition, |part| part.property)
    }

    /// The device that this one is a component of.
    pub fn composite(&self) -> Option<Self> {
        let whole = self.0.hal.composite()?;
        self.0.platform.composite_devices().iter().find(|device| device.wraps(&whole)).cloned()
    }

    /// The visible devices that this composite device is made of.
    pub fn components(&self) -> Vec<Self> {
        let devices = self.0.platform.devices().iter();
        devices.filter(|device| device.composite().as_ref() == Some(self)).cloned().collect()
    }

    /// Whether this device can reach the device memory of `peer`, another device of its platform.
    pub fn can_access_peer(&self, peer: &Self, access: PeerAccess) -> Result<bool> {
        self.0.platform.origin().check()?;
        if self == peer || self.0.platform != peer.0.platform {
            bail!(Value, "peers are two devices of one platform, unlike {self} and {peer}");
        }
        let request = match access {
            PeerAccess::ReadWrite => hal::Peer::CanAccess,
            PeerAccess::Atomic => hal::Peer::CanAccessAtomically,
        };
        self.0.hal.peer(&*peer.0.hal, request)
    }

    /// Lets kernels on this device use the device memory of `peer`, or stops letting them.
    pub fn set_peer_access(&self, peer: &Self, enabled: bool) -> Result<()> {
        if !self.can_access_peer(peer, PeerAccess::ReadWrite)? {
            bail!(Value, "{self} cannot access the memory of {peer}");
        }
        let request = if enabled { hal::Peer::Enable } else { hal::Peer::Disable };
        self.0.hal.peer(&*peer.0.hal, request).map(drop)
    }

    /// The driver's device.
    #[doc(hidden)]
    pub fn hal(&self) -> &Arc<dyn hal::Device> {
        &self.0.hal
    }

    /// The compiler that source goes to first, which the first call loads.
    #[doc(hidden)]
    pub fn compiler(&self) -> Result<&hal::Compiler> {
        self.own_compiler().map_or_else(|| self.driver_compiler(), Ok)
    }

    /// anyq's own compiler of OpenCL C, on a device that runs host code.
    pub(crate) fn own_compiler(&self) -> Option<&'static hal::Compiler> {
        self.0.hal.threads().and_then(|_| anyq_jit::compiler())
    }

    pub(crate) fn driver_compiler(&self) -> Result<&hal::Compiler> {
        self.0.platform.origin().check()?;
        blocking(|| self.0.hal.compiler())
    }

    pub(crate) fn wraps(&self, device: &Arc<dyn hal::Device>) -> bool {
        Arc::ptr_eq(&self.0.hal, device)
    }
}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.filter_string(), &self.0.part) {
            (Some(filter), _) => write!(f, "{filter} ({})", self.name()),
            (None, Some(part)) => write!(f, "sub-device {} of {}", part.index, part.parent),
            (None, None) => write!(f, "{} ({})", self.backend(), self.name()),
        }
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Device({self})")
    }
}
