//! Reads what a card says of itself.

use super::api::{Api, VendorApi};
use super::constants::*;
use super::vendor::Vendor;
use crate::{
    Aspect, CacheType, DeviceInfo, FpConfig, LocalMemType, MemoryOrder, MemoryScope, Result,
    VectorWidths, text,
};

/// What every allocation is aligned to, by both vendors' programming guides.
const ALIGNMENT: usize = 256;

/// The attributes of one device.
#[derive(Clone, Copy)]
pub(super) struct Properties<'a> {
    pub api: &'a Api,
    pub device: i32,
}

impl Properties<'_> {
    pub(super) fn get(self, attribute: Attribute) -> Result<usize> {
        let Self { api, device } = self;
        // SAFETY: the call writes one integer.
        let value = api.ask(|out| unsafe { api.attribute(out, api.value(attribute), device) })?;
        Ok(value.cast_unsigned() as usize)
    }

    /// A driver that does not know an attribute lacks the feature.
    pub(super) fn has(self, attribute: Attribute) -> bool {
        self.get(attribute).is_ok_and(|value| value != 0)
    }

    pub(super) fn triple(self, [x, y, z]: [Attribute; 3]) -> Result<[usize; 3]> {
        Ok([self.get(x)?, self.get(y)?, self.get(z)?])
    }

    /// The compiler's name for the card: `sm_90`, or `gfx90a:sramecc+:xnack-`.
    pub(super) fn architecture(self) -> Result<String> {
        let VendorApi::Hip(hip) = &self.api.own else {
            return Ok(format!("sm_{}{}", self.get(MAJOR)?, self.get(MINOR)?));
        };
        let mut words = [0_u64; HIP_PROPERTIES_SIZE / 8];
        // SAFETY: the buffer has the structure's size and alignment.
        self.api.check(unsafe { hip.properties(words.as_mut_ptr(), self.device) })?;
        Ok(text(&words.map(u64::to_ne_bytes).as_flattened()[HIP_ARCHITECTURE_OFFSET..]))
    }

    pub(super) fn info(self, architecture: &str, driver: (i32, i32)) -> Result<DeviceInfo> {
        let Self { api, device } = self;
        let mut name = [0; 256];
        // SAFETY: the first call writes at most the length given, and the second one size.
        let memory = unsafe {
            api.check(api.device_name(name.as_mut_ptr(), name.len() as i32, device))?;
            api.ask(|bytes| api.total_memory(bytes, device))? as u64
        };
        let capability = (self.get(MAJOR)?, self.get(MINOR)?);
        let nvidia = api.vendor == Vendor::Nvidia;
        let since = |first| !nvidia || capability >= first;
        let (threads, warp) = (self.get(THREADS)?, self.get(WARP)?.max(1));
        let opt_in = if nvidia { self.get(SHARED_OPT_IN)? } else { 0 };
        let version = match api.vendor {
            Vendor::Nvidia => format!("{}.{}", capability.0, capability.1),
            Vendor::Amd => architecture.into(),
        };

        let half = since((5, 3));
        let shared = if self.has(CONCURRENT_MANAGED) { MANAGED } else { MAPS_HOST_MEMORY };
        let aspects = [
            (Aspect::Gpu, true),
            (Aspect::Fp16, half),
            (Aspect::Fp64, true),
            (Aspect::Atomic64, true),
            (Aspect::QueueProfiling, true),
            (Aspect::UsmDeviceAllocations, true),
            (Aspect::UsmHostAllocations, self.has(MAPS_HOST_MEMORY)),
            (Aspect::UsmSharedAllocations, self.has(shared)),
            (Aspect::UsmSystemAllocations, self.has(READS_PAGEABLE)),
            (Aspect::UsmAtomicHostAllocations, self.has(HOST_ATOMICS)),
            (Aspect::UsmAtomicSharedAllocations, self.has(CONCURRENT_MANAGED)),
            // Tegra's drivers share events between processes, but not memory.
            (Aspect::IpcMemory, crate::system::HAS_IPC && !self.has(INTEGRATED)),
        ];
        // The rest is fixed by the instruction sets: lanes are scalar and arithmetic is IEEE 754.
        let (char, short, int, long, float, double) = (1, 1, 1, 1, 1, 1);
        let widths = VectorWidths { char, short, int, long, float, double, half: half.into() };
        let arithmetic = |lacking: &[FpConfig]| -> Vec<_> {
            let has = |flag: &FpConfig| *flag != FpConfig::SoftFloat && !lacking.contains(flag);
            FpConfig::ALL.iter().copied().filter(has).collect()
        };
        // SYCL defines the flag for division and roots for `float` alone.
        let double_config = arithmetic(&[FpConfig::CorrectlyRoundedDivideSqrt]);
        let half_config = arithmetic(&[
            FpConfig::CorrectlyRoundedDivideSqrt,
            FpConfig::RoundToZero,
            FpConfig::RoundToInf,
        ]);
        // Volta brought ordered atomics, and Pascal the scope of the whole system.
        let orders = if since((7, 0)) { MemoryOrder::ALL } else { &[MemoryOrder::Relaxed] };
        let mut scopes = MemoryScope::ALL.to_vec();
        scopes.retain(|&scope| scope != MemoryScope::System || since((6, 0)));

        Ok(DeviceInfo {
            name: text(name),
            vendor: api.vendor.company().into(),
            vendor_id: Some(api.vendor.pci_id()),
            backend_version: version.clone(),
            version,
            driver_version: format!("{} {}.{}", api.vendor.api(), driver.0, driver.1),
            aspects: aspects.iter().filter_map(|&(aspect, has)| has.then_some(aspect)).collect(),
            is_available: self.get(COMPUTE_MODE).ok() != Some(PROHIBITED as usize),
            address_bits: 64,
            max_compute_units: self.get(MULTIPROCESSORS)? as u32,
            max_clock_frequency: self.get(KILOHERTZ).ok().map(|rate| (rate / 1000) as u32),
            max_work_group_size: threads,
            max_work_item_sizes: self.triple([BLOCK_X, BLOCK_Y, BLOCK_Z])?,
            max_num_sub_groups: Some((threads / warp) as u32),
            sub_group_sizes: vec![warp],
            sub_group_independent_forward_progress: since((7, 0)),
            preferred_vector_width: widths,
            native_vector_width: widths,
            global_mem_size: memory,
            max_mem_alloc_size: memory,
            usm_alignment: ALIGNMENT,
            mem_base_addr_align: Some(ALIGNMENT as u32 * 8),
            host_unified_memory: self.has(INTEGRATED),
            error_correction_support: self.get(ECC).ok().map(|on| on != 0),
            global_mem_cache_type: Some(CacheType::ReadWrite),
            global_mem_cache_size: self.get(L2_SIZE).ok().map(|bytes| bytes as u64),
            global_mem_cache_line_size: nvidia.then_some(128),
            local_mem_type: Some(LocalMemType::Local),
            local_mem_size: self.get(SHARED)?.max(opt_in) as u64,
            max_parameter_size: Some(4096),
            // The documented resolution of the time between two events.
            profiling_timer_resolution: Some(if nvidia { 500 } else { 1000 }),
            half_fp_config: if half { half_config } else { Vec::new() },
            single_fp_config: arithmetic(&[]),
            double_fp_config: double_config,
            atomic_memory_order_capabilities: orders.to_vec(),
            atomic_memory_scope_capabilities: scopes,
            atomic_fence_order_capabilities: MemoryOrder::ALL.to_vec(),
            atomic_fence_scope_capabilities: MemoryScope::ALL.to_vec(),
            ..DeviceInfo::default()
        })
    }
}
