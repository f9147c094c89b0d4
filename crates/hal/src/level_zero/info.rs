//! The properties of a Level Zero device.

use super::api::{Driver, list, one};
use super::sys::*;
use crate::{
    AffinityDomain, Aspect, CacheType, DeviceInfo, FpConfig, ImageLimits, LocalMemType,
    MemoryOrder, MemoryScope, PartitionProperty, Result, VectorWidths, error, text,
};

/// What the back end needs to know of a device besides its [`DeviceInfo`].
#[derive(Clone)]
pub(super) struct DeviceDetails {
    /// The number on the PCI bus that names the product.
    pub id: u32,
    pub tiles: Vec<Handle>,
    /// The first group of engines that runs kernels.
    pub compute_group: u32,
    pub max_group_counts: [u32; 3],
    pub takes_spirv: bool,
    pub ticks_per_second: u64,
    /// The width of the counter whose value events record.
    pub timestamp_bits: u32,
}

/// The answers of the driver.
struct Answers {
    device: device_properties,
    compute: device_compute_properties,
    module: device_module_properties,
    access: device_memory_access_properties,
    memories: Vec<device_memory_properties>,
    caches: Vec<device_cache_properties>,
    images: Option<device_image_properties>,
    groups: Vec<command_queue_group_properties>,
    tiles: Vec<Handle>,
}

pub(super) fn describe(driver: Driver, device: Handle) -> Result<(DeviceInfo, DeviceDetails)> {
    let api = driver.api;
    // SAFETY: the device is valid, and each call gets room for its answer.
    let answers = unsafe {
        Answers {
            device: one(|to| api.zeDeviceGetProperties(device, to))?,
            compute: one(|to| api.zeDeviceGetComputeProperties(device, to))?,
            module: one(|to| api.zeDeviceGetModuleProperties(device, to))?,
            access: one(|to| api.zeDeviceGetMemoryAccessProperties(device, to))?,
            memories: list(|count, to| api.zeDeviceGetMemoryProperties(device, count, to))?,
            caches: list(|count, to| api.zeDeviceGetCacheProperties(device, count, to))?,
            images: one(|to| api.zeDeviceGetImageProperties(device, to)).ok(),
            groups: list(|count, to| {
                api.zeDeviceGetCommandQueueGroupProperties(device, count, to)
            })?,
            tiles: list(|count, to| api.zeDeviceGetSubDevices(device, count, to))?,
        }
    };
    let (info, Answers { device, compute, module, groups, tiles, .. }) =
        (answers.info(driver), answers);
    let computes = |group: &command_queue_group_properties| {
        group.flags & COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE != 0
    };
    let group = groups.iter().position(computes);
    let details = DeviceDetails {
        id: device.deviceId,
        tiles,
        compute_group: group.ok_or_else(|| error!(NoDevice, "{} runs no kernels", info.name))?
            as u32,
        max_group_counts: [compute.maxGroupCountX, compute.maxGroupCountY, compute.maxGroupCountZ],
        takes_spirv: module.spirvVersionSupported != 0,
        ticks_per_second: device.timerResolution.max(1),
        timestamp_bits: device.kernelTimestampValidBits,
    };
    Ok((info, details))
}

impl Answers {
    fn units(&self) -> u32 {
        self.device.numSlices * self.device.numSubslicesPerSlice * self.device.numEUsPerSubslice
    }

    fn info(&self, driver: Driver) -> DeviceInfo {
        let Self { device, compute, module, .. } = self;
        let sizes = compute.subGroupSizes.iter().take(compute.numSubGroupSizes as usize);
        let (aspects, version) = (self.aspects(), driver.version);
        let (has_half, has_double) =
            (aspects.contains(&Aspect::Fp16), aspects.contains(&Aspect::Fp64));
        // The lanes of an execution unit are 4 bytes wide.
        let lanes = |bytes: u32, has_type: bool| {
            device.physicalEUSimdWidth * 4 / bytes * u32::from(has_type)
        };
        let [char, short, int, long, float] = [1, 2, 4, 8, 4].map(|bytes| lanes(bytes, true));
        let (double, half) = (lanes(8, has_double), lanes(2, has_half));
        let widths = VectorWidths { char, short, int, long, float, double, half };
        let cache = self.caches.iter().map(|cache| cache.cacheSize as u64).max();
        let mut info = DeviceInfo {
            name: text(device.name),
            vendor: match device.vendorId {
                0x8086 => "Intel(R) Corporation".into(),
                other => format!("vendor {other:#06x}"),
            },
            vendor_id: Some(device.vendorId),
            version: format!("{:#06x}", device.deviceId),
            backend_version: format!("{}.{}", driver.api_version.0, driver.api_version.1),
            driver_version: format!(
                "{}.{}.{}",
                version >> 24,
                version >> 16 & 0xff,
                version & 0xffff
            ),
            aspects,
            is_available: true,
            // Unified memory gives the device the host's pointers.
            address_bits: usize::BITS,
            max_compute_units: self.units(),
            max_clock_frequency: Some(device.coreClockRate),
            max_work_group_size: compute.maxTotalGroupSize as usize,
            max_work_item_sizes: [
                compute.maxGroupSizeX,
                compute.maxGroupSizeY,
                compute.maxGroupSizeZ,
            ]
            .map(|size| size as usize),
            max_num_sub_groups: sizes
                .clone()
                .min()
                .and_then(|&least| compute.maxTotalGroupSize.checked_div(least)),
            sub_group_sizes: sizes.map(|&size| size as usize).collect(),
            preferred_vector_width: widths,
            native_vector_width: widths,
            global_mem_size: self.memories.iter().map(|memory| memory.totalSize).sum(),
            max_mem_alloc_size: device.maxMemAllocSize,
            // The page size of Intel's driver.
            usm_alignment: 64 << 10,
            host_unified_memory: device.flags & DEVICE_PROPERTY_FLAG_INTEGRATED != 0,
            error_correction_support: Some(device.flags & DEVICE_PROPERTY_FLAG_ECC != 0),
            global_mem_cache_type: Some(cache.map_or(CacheType::None, |_| CacheType::ReadWrite)),
            global_mem_cache_size: cache,
            local_mem_type: Some(LocalMemType::Local),
            local_mem_size: compute.maxSharedLocalMemory.into(),
            max_parameter_size: Some(module.maxArgumentsSize as usize),
            profiling_timer_resolution: 1_000_000_000_u64
                .checked_div(device.timerResolution)
                .map(|step| step.max(1) as usize),
            half_fp_config: floats(if has_half { module.fp16flags } else { 0 }),
            single_fp_config: floats(module.fp32flags),
            double_fp_config: floats(if has_double { module.fp64flags } else { 0 }),
            // There is no query: Level Zero's SPIR-V environment has them all.
            atomic_memory_order_capabilities: MemoryOrder::ALL.into(),
            atomic_memory_scope_capabilities: MemoryScope::ALL.into(),
            atomic_fence_order_capabilities: MemoryOrder::ALL.into(),
            atomic_fence_scope_capabilities: MemoryScope::ALL.into(),
            images: self.images.map(images).unwrap_or_default(),
            intel: self.intel(),
            ..DeviceInfo::default()
        };
        if !self.tiles.is_empty() {
            info.partition_max_sub_devices = self.tiles.len() as u32;
            info.partition_properties = vec![PartitionProperty::ByAffinityDomain];
            info.partition_affinity_domains =
                vec![AffinityDomain::Numa, AffinityDomain::NextPartitionable];
        }
        info
    }

    fn aspects(&self) -> Vec<Aspect> {
        use Aspect::*;
        let class = match self.device.r#type {
            DEVICE_TYPE_GPU => Gpu,
            DEVICE_TYPE_CPU => Cpu,
            _ => Accelerator,
        };
        let (flags, access) = (self.module.flags, &self.access);
        let (host, shared) =
            (access.hostAllocCapabilities, access.sharedSingleDeviceAllocCapabilities);
        let optional = [
            (Fp16, flags & DEVICE_MODULE_FLAG_FP16),
            (Fp64, flags & DEVICE_MODULE_FLAG_FP64),
            (Atomic64, flags & DEVICE_MODULE_FLAG_INT64_ATOMICS),
            (QueueProfiling, self.device.kernelTimestampValidBits),
            (UsmDeviceAllocations, access.deviceAllocCapabilities & MEMORY_ACCESS_CAP_FLAG_RW),
            (UsmHostAllocations, host & MEMORY_ACCESS_CAP_FLAG_RW),
            (UsmSharedAllocations, shared & MEMORY_ACCESS_CAP_FLAG_RW),
            (
                UsmSystemAllocations,
                access.sharedSystemAllocCapabilities & MEMORY_ACCESS_CAP_FLAG_RW,
            ),
            (UsmAtomicHostAllocations, host & MEMORY_ACCESS_CAP_FLAG_CONCURRENT_ATOMIC),
            (UsmAtomicSharedAllocations, shared & MEMORY_ACCESS_CAP_FLAG_CONCURRENT_ATOMIC),
        ];
        let present = optional.into_iter().filter(|(_, bits)| *bits != 0).map(|(aspect, _)| aspect);
        [class].into_iter().chain(present).collect()
    }

    /// What the driver gives as 0, it does not know.
    fn intel(&self) -> Vec<(&'static str, u64)> {
        let (device, memories) = (&self.device, self.memories.iter());
        let all = [
            ("device_id", device.deviceId),
            ("gpu_eu_count", self.units()),
            ("gpu_hw_threads_per_eu", device.numThreadsPerEU),
            ("gpu_eu_simd_width", device.physicalEUSimdWidth),
            ("gpu_slices", device.numSlices),
            ("gpu_subslices_per_slice", device.numSubslicesPerSlice),
            ("gpu_eu_count_per_subslice", device.numEUsPerSubslice),
            (
                "memory_clock_rate",
                memories.clone().map(|memory| memory.maxClockRate).min().unwrap_or(0),
            ),
            ("memory_bus_width", memories.map(|memory| memory.maxBusWidth).min().unwrap_or(0)),
        ];
        let known = all.into_iter().filter(|(_, value)| *value != 0);
        known.map(|(name, value)| (name, value.into())).collect()
    }
}

fn floats(flags: u32) -> Vec<FpConfig> {
    let all = [
        (DEVICE_FP_FLAG_DENORM, FpConfig::Denorm),
        (DEVICE_FP_FLAG_INF_NAN, FpConfig::InfNan),
        (DEVICE_FP_FLAG_ROUND_TO_NEAREST, FpConfig::RoundToNearest),
        (DEVICE_FP_FLAG_ROUND_TO_ZERO, FpConfig::RoundToZero),
        (DEVICE_FP_FLAG_ROUND_TO_INF, FpConfig::RoundToInf),
        (DEVICE_FP_FLAG_FMA, FpConfig::Fma),
        (DEVICE_FP_FLAG_ROUNDED_DIVIDE_SQRT, FpConfig::CorrectlyRoundedDivideSqrt),
        (DEVICE_FP_FLAG_SOFT_FLOAT, FpConfig::SoftFloat),
    ];
    all.into_iter().filter(|(flag, _)| flags & flag != 0).map(|(_, config)| config).collect()
}

fn images(limits: device_image_properties) -> ImageLimits {
    let (plane, volume) =
        (Some(limits.maxImageDims2D as usize), Some(limits.maxImageDims3D as usize));
    ImageLimits {
        max_read_image_args: Some(limits.maxReadImageArgs),
        max_write_image_args: Some(limits.maxWriteImageArgs),
        max_samplers: Some(limits.maxSamplers),
        image_2d_max_width: plane,
        image_2d_max_height: plane,
        image_3d_max_width: volume,
        image_3d_max_height: volume,
        image_3d_max_depth: volume,
        image_max_buffer_size: Some(limits.maxImageBufferSize as usize),
    }
}
