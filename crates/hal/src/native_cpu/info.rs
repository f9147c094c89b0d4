//! The properties of the built-in CPU device.

use super::host;
use crate::{
    AffinityDomain, Aspect, CacheType, DeviceInfo, FpConfig, LocalMemType, MemoryOrder,
    MemoryScope, PartitionProperty, VectorWidths, system,
};

// The hardware has no work-groups, so these two limits are the back end's own. They are fixed, so
// that listing devices loads no compiler, at values that Intel's driver and PoCL both honour.
/// The most work-items in a group on `native_cpu`.
pub const WORK_GROUP_SIZE: usize = 4096;
const LOCAL_MEMORY: u64 = 256 << 10;

/// The root device, with `threads` threads on `cores`.
pub(super) fn describe(threads: usize, cores: &[usize]) -> DeviceInfo {
    use {Aspect::*, FpConfig::*};
    let architecture = std::env::consts::ARCH;
    let (simd, float_bytes, integer_bytes) = simd();
    let widths = VectorWidths {
        char: integer_bytes,
        short: integer_bytes / 2,
        int: integer_bytes / 4,
        long: integer_bytes / 8,
        float: float_bytes / 4,
        double: float_bytes / 8,
        // Computed as `float`.
        half: float_bytes / 4,
    };
    let (vendor, vendor_id) = vendor();
    let memory = system::total_memory().unwrap_or(0);
    let cache = host::last_cache(cores[0]);
    let ieee = vec![Denorm, InfNan, RoundToNearest, RoundToZero, RoundToInf, Fma];
    let mut info = DeviceInfo {
        name: host::processor("model name").unwrap_or_else(|| format!("{architecture} CPU")),
        vendor,
        vendor_id,
        version: format!("{architecture} {simd}").trim_end().into(),
        backend_version: env!("CARGO_PKG_VERSION").into(),
        driver_version: env!("CARGO_PKG_VERSION").into(),
        aspects: [
            Cpu,
            Fp16,
            Fp64,
            Atomic64,
            QueueProfiling,
            UsmDeviceAllocations,
            UsmHostAllocations,
            UsmSharedAllocations,
            UsmSystemAllocations,
            UsmAtomicHostAllocations,
            UsmAtomicSharedAllocations,
            HostDebuggable,
        ]
        .into_iter()
        .chain(crate::system::HAS_IPC.then_some(IpcMemory))
        .collect(),
        is_available: true,
        address_bits: usize::BITS,
        max_clock_frequency: host::clock(cores[0]),
        max_work_group_size: WORK_GROUP_SIZE,
        max_work_item_sizes: [WORK_GROUP_SIZE; 3],
        preferred_vector_width: widths,
        native_vector_width: widths,
        global_mem_size: memory,
        max_mem_alloc_size: memory,
        usm_alignment: 1 << 30,
        mem_base_addr_align: Some(8 * ALIGNMENT as u32),
        host_unified_memory: true,
        host_reads_device_memory: true,
        global_mem_cache_type: cache.map(|_| CacheType::ReadWrite),
        global_mem_cache_size: cache.map(|(size, _)| size),
        global_mem_cache_line_size: cache.map(|(_, line)| line),
        local_mem_type: Some(LocalMemType::Global),
        local_mem_size: LOCAL_MEMORY,
        profiling_timer_resolution: system::timer_resolution(),
        half_fp_config: vec![Denorm, InfNan, RoundToNearest],
        single_fp_config: [&ieee[..], &[CorrectlyRoundedDivideSqrt]].concat(),
        double_fp_config: ieee,
        atomic_memory_order_capabilities: MemoryOrder::ALL.into(),
        atomic_memory_scope_capabilities: MemoryScope::ALL.into(),
        atomic_fence_order_capabilities: MemoryOrder::ALL.into(),
        atomic_fence_scope_capabilities: MemoryScope::ALL.into(),
        ..DeviceInfo::default()
    };
    if crate::hides_fp64() {
        info.aspects.retain(|&aspect| aspect != Fp64);
        info.double_fp_config.clear();
    }
    set_cores(&mut info, threads, cores);
    info
}

/// Sets the properties in which a sub-device differs from its parent.
pub(super) fn set_cores(info: &mut DeviceInfo, threads: usize, cores: &[usize]) {
    let (mut ways, mut domains) = (Vec::new(), Vec::new());
    if threads > 1 {
        ways = vec![PartitionProperty::Equally, PartitionProperty::ByCounts];
        let known = |domain: &AffinityDomain| host::neighbours(cores[0], *domain).is_some();
        domains.extend(host::DOMAINS.into_iter().filter(known));
    }
    if !domains.is_empty() {
        ways.push(PartitionProperty::ByAffinityDomain);
        domains.push(AffinityDomain::NextPartitionable);
    }
    info.max_compute_units = threads as u32;
    info.partition_max_sub_devices = if threads > 1 { threads as u32 } else { 0 };
    info.partition_properties = ways;
    info.partition_affinity_domains = domains;
}

/// The maker's name and PCI number.
fn vendor() -> (String, Option<u32>) {
    let code = host::processor("vendor_id").or_else(|| host::processor("CPU implementer"));
    let (name, id) = match code.as_deref() {
        Some("GenuineIntel") => ("Intel(R) Corporation", 0x8086),
        Some("AuthenticAMD") => ("Advanced Micro Devices, Inc.", 0x1022),
        Some("0x41") => ("Arm Limited", 0x13b5),
        Some("0x61") => ("Apple Inc.", 0x106b),
        _ => return (code.unwrap_or_else(|| "unknown".into()), None),
    };
    (name.into(), Some(id))
}

/// The widest SIMD extension, and the bytes in its vectors of floats and of integers.
fn simd() -> (&'static str, u32, u32) {
    cfg_select! {
        target_arch = "x86_64" => {
            if is_x86_feature_detected!("avx512bw") {
                ("AVX-512", 64, 64)
            } else if is_x86_feature_detected!("avx2") {
                ("AVX2", 32, 32)
            } else if is_x86_feature_detected!("avx") {
                ("AVX", 32, 16)
            } else {
                ("SSE2", 16, 16)
            }
        }
        target_arch = "aarch64" => ("NEON", 16, 16),
        _ => ("", 8, 8),
    }
}

/// The least alignment of a block: that of `double16`, and a multiple of any cache line.
pub(super) const ALIGNMENT: usize = 128;
