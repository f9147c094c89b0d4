//! Devices.

use crate::convert::{List, Owned, null};
use crate::enums::{Code, HOST};
use crate::selector::FilterSelector;
use crate::service::sizes;
use anyq_runtime::{
    AffinityDomain, Aspect, Backend, CacheType, Device, DeviceInfo, DeviceType, Language,
    Partition, PeerAccess, Platform, Result, error,
};

/// A property that a driver need not report.
fn told<T>(device: &Device, property: impl FnOnce(&DeviceInfo) -> Option<T>) -> Result<T> {
    property(device.info()).ok_or_else(|| error!(Unsupported, "{device} does not report this"))
}

fn item_sizes(device: &Device, dimensions: usize) -> Result<Owned<usize>> {
    let mut extents = device.info().max_work_item_sizes;
    extents[..dimensions].reverse();
    sizes(&extents[..dimensions])
}

fn sub_group_sizes(device: &Device, len: *mut usize) -> Result<Owned<usize>> {
    let all = &device.info().sub_group_sizes;
    // SAFETY: the header asks for a place to write to.
    *unsafe { len.as_mut() }.ok_or_else(|| null("len"))? = all.len();
    sizes(all)
}

fn units(count: usize) -> Result<u32> {
    count.try_into().map_err(|_| error!(Value, "no device has {count} compute units"))
}

fn by_counts(counts: &[usize]) -> Result<Partition> {
    counts.iter().copied().map(units).collect::<Result<_>>().map(Partition::ByCounts)
}

exports! {
    /// The default device.
    fn DPCTLDevice_Create() -> Device = Device::best()?;
    /// The device that `selector` scores highest.
    fn DPCTLDevice_CreateFromSelector(selector: &FilterSelector) -> Device = selector.select()?;
    /// Another handle to the same device.
    fn DPCTLDevice_Copy(device: &Device) -> Device = device.clone();
    /// Frees a handle.
    fn DPCTLDevice_Delete(device: Option<Box<Device>>) -> () = drop(device);
    /// Whether two handles name one device.
    fn DPCTLDevice_AreEq(first: &Device, second: &Device) -> bool = first == second;
    /// A number that equal devices share.
    fn DPCTLDevice_Hash(device: &Device) -> usize = device.id();
    /// Whether the device has a feature.
    fn DPCTLDevice_HasAspect(device: &Device, aspect: Code<Aspect>) -> bool =
        aspect.0 != HOST && device.has(aspect.meaning()?);
    /// Whether the device takes SPIR-V modules.
    fn DPCTLDevice_CanCompileSPIRV(device: &Device) -> bool = device.can_compile(Language::SpirV);
    /// Whether OpenCL C can be built for the device.
    fn DPCTLDevice_CanCompileOpenCL(device: &Device) -> bool =
        device.can_compile(Language::OpenClC);
    /// False: anyq has no compiler for SYCL C++.
    fn DPCTLDevice_CanCompileSYCL(_device: &Device) -> bool = false;
    /// The sizes that sub-groups can have. Their number goes to `len`.
    fn DPCTLDevice_GetSubGroupSizes(device: &Device, len: *mut usize) -> Owned<usize> =
        sub_group_sizes(device, len)?;

    /// As many sub-devices of `count` compute units as fit.
    fn DPCTLDevice_CreateSubDevicesEqually(device: &Device, count: usize) -> Vec<Device> =
        device.partition(&Partition::Equally(units(count)?))?;
    /// A sub-device for each of `len` counts of compute units.
    fn DPCTLDevice_CreateSubDevicesByCounts(device: &Device, counts: List<usize>, len: usize)
        -> Vec<Device> = device.partition(&by_counts(counts.of(len)?)?)?;
    /// A sub-device for each NUMA node or cache.
    fn DPCTLDevice_CreateSubDevicesByAffinity(device: &Device, domain: Code<AffinityDomain>)
        -> Vec<Device> = device.partition(&Partition::ByAffinity(domain.meaning()?))?;
    /// The device that a sub-device was split from.
    fn DPCTLDevice_GetParentDevice(device: &Device) -> Device =
        device.parent().cloned().ok_or_else(|| error!(Value, "{device} is not a sub-device"))?;
    /// The device that this one is a component of.
    fn DPCTLDevice_GetCompositeDevice(device: &Device) -> Device =
        device.composite().ok_or_else(|| error!(Value, "{device} is not a component"))?;
    /// The devices that a composite device is made of.
    fn DPCTLDevice_GetComponentDevices(device: &Device) -> Vec<Device> = device.components();

    /// Whether `device` can reach the memory of `peer` in that way.
    fn DPCTLDevice_CanAccessPeer(device: &Device, peer: &Device, access: Code<PeerAccess>) -> bool =
        device.can_access_peer(peer, access.meaning()?)?;
    /// Lets kernels on `device` use the memory of `peer`.
    fn DPCTLDevice_EnablePeerAccess(device: &Device, peer: &Device) -> () =
        device.set_peer_access(peer, true)?;
    /// Stops letting them.
    fn DPCTLDevice_DisablePeerAccess(device: &Device, peer: &Device) -> () =
        device.set_peer_access(peer, false)?;

    /// Whether it is an accelerator.
    fn DPCTLDevice_IsAccelerator(device: &Device) -> bool = device.has(Aspect::Accelerator);
    /// Whether it is a CPU.
    fn DPCTLDevice_IsCPU(device: &Device) -> bool = device.has(Aspect::Cpu);
    /// Whether it is a GPU.
    fn DPCTLDevice_IsGPU(device: &Device) -> bool = device.has(Aspect::Gpu);
    /// The back end that reaches it.
    fn DPCTLDevice_GetBackend(device: &Device) -> Code<Backend> = device.backend().into();
    /// Its class.
    fn DPCTLDevice_GetDeviceType(device: &Device) -> Code<DeviceType> = device.device_type().into();
    /// The platform that it belongs to.
    fn DPCTLDevice_GetPlatform(device: &Device) -> Platform = device.platform();
    /// The product's name.
    fn DPCTLDevice_GetName(device: &Device) -> String = device.name().into();
    /// Its maker.
    fn DPCTLDevice_GetVendor(device: &Device) -> String = device.info().vendor.clone();
    /// The version of its driver.
    fn DPCTLDevice_GetDriverVersion(device: &Device) -> String =
        device.info().driver_version.clone();
    /// Its cores, multiprocessors or execution units.
    fn DPCTLDevice_GetMaxComputeUnits(device: &Device) -> u32 = device.info().max_compute_units;
    /// In MHz.
    fn DPCTLDevice_GetMaxClockFrequency(device: &Device) -> u32 =
        told(device, |info| info.max_clock_frequency)?;
    /// All of its memory, in bytes.
    fn DPCTLDevice_GetGlobalMemSize(device: &Device) -> u64 = device.info().global_mem_size;
    /// The most work-group memory that a kernel can use, in bytes.
    fn DPCTLDevice_GetLocalMemSize(device: &Device) -> u64 = device.info().local_mem_size;
    /// The largest allocation that the driver promises, in bytes.
    fn DPCTLDevice_GetMaxMemAllocSize(device: &Device) -> u64 = device.info().max_mem_alloc_size;
    /// What the cache of global memory holds.
    fn DPCTLDevice_GetGlobalMemCacheType(device: &Device) -> Code<CacheType> =
        device.info().global_mem_cache_type.into();
    /// The size of that cache, in bytes.
    fn DPCTLDevice_GetGlobalMemCacheSize(device: &Device) -> u64 =
        told(device, |info| info.global_mem_cache_size)?;
    /// The size of one of its lines, in bytes.
    fn DPCTLDevice_GetGlobalMemCacheLineSize(device: &Device) -> u32 =
        told(device, |info| info.global_mem_cache_line_size)?;
    /// In nanoseconds.
    fn DPCTLDevice_GetProfilingTimerResolution(device: &Device) -> usize =
        told(device, |info| info.profiling_timer_resolution)?;
    /// The most dimensions of a range.
    fn DPCTLDevice_GetMaxWorkItemDims(device: &Device) -> u32 =
        device.info().max_work_item_sizes.len() as u32;
    /// The longest one-dimensional work-group, in an array of one.
    fn DPCTLDevice_GetMaxWorkItemSizes1d(device: &Device) -> Owned<usize> = item_sizes(device, 1)?;
    /// The largest extents of a two-dimensional work-group, the fastest last.
    fn DPCTLDevice_GetMaxWorkItemSizes2d(device: &Device) -> Owned<usize> = item_sizes(device, 2)?;
    /// The largest extents of a three-dimensional work-group, the fastest last.
    fn DPCTLDevice_GetMaxWorkItemSizes3d(device: &Device) -> Owned<usize> = item_sizes(device, 3)?;
    /// The most work-items in a group.
    fn DPCTLDevice_GetMaxWorkGroupSize(device: &Device) -> usize =
        device.info().max_work_group_size;
    /// The most sub-groups in a work-group.
    fn DPCTLDevice_GetMaxNumSubGroups(device: &Device) -> u32 =
        told(device, |info| info.max_num_sub_groups)?;
    /// Whether the sub-groups of a work-group advance independently.
    fn DPCTLDevice_GetSubGroupIndependentForwardProgress(device: &Device) -> bool =
        device.info().sub_group_independent_forward_progress;
    /// The most sub-devices that a partition can give.
    fn DPCTLDevice_GetPartitionMaxSubDevices(device: &Device) -> u32 =
        device.info().partition_max_sub_devices;
    /// The lanes that the compiler prefers in a vector of `char`.
    fn DPCTLDevice_GetPreferredVectorWidthChar(device: &Device) -> u32 =
        device.info().preferred_vector_width.char;
    /// The lanes that the compiler prefers in a vector of `short`.
    fn DPCTLDevice_GetPreferredVectorWidthShort(device: &Device) -> u32 =
        device.info().preferred_vector_width.short;
    /// The lanes that the compiler prefers in a vector of `int`.
    fn DPCTLDevice_GetPreferredVectorWidthInt(device: &Device) -> u32 =
        device.info().preferred_vector_width.int;
    /// The lanes that the compiler prefers in a vector of `long`.
    fn DPCTLDevice_GetPreferredVectorWidthLong(device: &Device) -> u32 =
        device.info().preferred_vector_width.long;
    /// The lanes that the compiler prefers in a vector of `float`.
    fn DPCTLDevice_GetPreferredVectorWidthFloat(device: &Device) -> u32 =
        device.info().preferred_vector_width.float;
    /// The lanes that the compiler prefers in a vector of `double`.
    fn DPCTLDevice_GetPreferredVectorWidthDouble(device: &Device) -> u32 =
        device.info().preferred_vector_width.double;
    /// The lanes that the compiler prefers in a vector of `half`.
    fn DPCTLDevice_GetPreferredVectorWidthHalf(device: &Device) -> u32 =
        device.info().preferred_vector_width.half;
    /// The lanes of the hardware's vectors of `char`.
    fn DPCTLDevice_GetNativeVectorWidthChar(device: &Device) -> u32 =
        device.info().native_vector_width.char;
    /// The lanes of the hardware's vectors of `short`.
    fn DPCTLDevice_GetNativeVectorWidthShort(device: &Device) -> u32 =
        device.info().native_vector_width.short;
    /// The lanes of the hardware's vectors of `int`.
    fn DPCTLDevice_GetNativeVectorWidthInt(device: &Device) -> u32 =
        device.info().native_vector_width.int;
    /// The lanes of the hardware's vectors of `long`.
    fn DPCTLDevice_GetNativeVectorWidthLong(device: &Device) -> u32 =
        device.info().native_vector_width.long;
    /// The lanes of the hardware's vectors of `float`.
    fn DPCTLDevice_GetNativeVectorWidthFloat(device: &Device) -> u32 =
        device.info().native_vector_width.float;
    /// The lanes of the hardware's vectors of `double`.
    fn DPCTLDevice_GetNativeVectorWidthDouble(device: &Device) -> u32 =
        device.info().native_vector_width.double;
    /// The lanes of the hardware's vectors of `half`.
    fn DPCTLDevice_GetNativeVectorWidthHalf(device: &Device) -> u32 =
        device.info().native_vector_width.half;
    /// The most images that a kernel can read.
    fn DPCTLDevice_GetMaxReadImageArgs(device: &Device) -> u32 =
        told(device, |info| info.images.max_read_image_args)?;
    /// The most images that a kernel can write.
    fn DPCTLDevice_GetMaxWriteImageArgs(device: &Device) -> u32 =
        told(device, |info| info.images.max_write_image_args)?;
    /// The largest width of a 2D image, in pixels.
    fn DPCTLDevice_GetImage2dMaxWidth(device: &Device) -> usize =
        told(device, |info| info.images.image_2d_max_width)?;
    /// The largest height of a 2D image, in pixels.
    fn DPCTLDevice_GetImage2dMaxHeight(device: &Device) -> usize =
        told(device, |info| info.images.image_2d_max_height)?;
    /// The largest width of a 3D image, in pixels.
    fn DPCTLDevice_GetImage3dMaxWidth(device: &Device) -> usize =
        told(device, |info| info.images.image_3d_max_width)?;
    /// The largest height of a 3D image, in pixels.
    fn DPCTLDevice_GetImage3dMaxHeight(device: &Device) -> usize =
        told(device, |info| info.images.image_3d_max_height)?;
    /// The largest depth of a 3D image, in pixels.
    fn DPCTLDevice_GetImage3dMaxDepth(device: &Device) -> usize =
        told(device, |info| info.images.image_3d_max_depth)?;
}
