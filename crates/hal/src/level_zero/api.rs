//! The functions of the Level Zero loader.

#![allow(non_snake_case, clippy::too_many_arguments, reason = "these are Level Zero's functions")]

use super::sys::*;
use crate::{Error, ErrorKind, Result, error, library};
use libloading::Library;

/// Defines [`Api`] with an `unsafe` method per function, whose contract is that function's.
macro_rules! api {
    ($($name:ident($($arg:ident: $type:ty),*);)+) => {
        /// A function is `None` if the loader is older than it.
        pub(super) struct Api {
            $($name: Option<unsafe extern "C" fn($($type),*) -> u32>,)+
        }

        impl Api {
            pub fn bind(loader: &'static Library) -> Self {
                // SAFETY: each function has the type given here.
                unsafe { Self { $($name: library::symbol(loader, stringify!($name)).ok(),)+ } }
            }

            $(pub unsafe fn $name(&self, $($arg: $type),*) -> Result<()> {
                let function = self.$name.ok_or_else(|| missing(stringify!($name)))?;
                // SAFETY: `bind` gave the pointer this type, and the caller passes the arguments
                // that Level Zero's specification asks for.
                match unsafe { function($($arg),*) } {
                    0 => Ok(()),
                    code => Err(failure(stringify!($name), code)),
                }
            })+
        }

        /// Each function, with the types of its parameters.
        #[cfg(test)]
        pub(super) const FUNCTIONS: &[(&str, &[&str])] =
            &[$((stringify!($name), &[$(stringify!($type)),*])),+];
    };
}

api! {
    zeInit(flags: u32);
    zeDriverGet(count: *mut u32, drivers: *mut Handle);
    zeDriverGetApiVersion(driver: Handle, version: *mut u32);
    zeDriverGetProperties(driver: Handle, to: *mut driver_properties);

    zeDeviceGet(driver: Handle, count: *mut u32, devices: *mut Handle);
    zeDeviceGetSubDevices(device: Handle, count: *mut u32, devices: *mut Handle);
    zeDeviceGetRootDevice(device: Handle, root: *mut Handle);
    zeDeviceGetProperties(device: Handle, to: *mut device_properties);
    zeDeviceGetComputeProperties(device: Handle, to: *mut device_compute_properties);
    zeDeviceGetModuleProperties(device: Handle, to: *mut device_module_properties);
    zeDeviceGetMemoryAccessProperties(device: Handle, to: *mut device_memory_access_properties);
    zeDeviceGetImageProperties(device: Handle, to: *mut device_image_properties);
    zeDeviceGetCommandQueueGroupProperties(
        device: Handle, count: *mut u32, to: *mut command_queue_group_properties
    );
    zeDeviceGetMemoryProperties(device: Handle, count: *mut u32, to: *mut device_memory_properties);
    zeDeviceGetCacheProperties(device: Handle, count: *mut u32, to: *mut device_cache_properties);
    zeDeviceGetP2PProperties(device: Handle, peer: Handle, to: *mut device_p2p_properties);
    zeDeviceCanAccessPeer(device: Handle, peer: Handle, can: *mut u8);
    zeDeviceGetGlobalTimestamps(device: Handle, host: *mut u64, ticks: *mut u64);

    zeContextCreateEx(
        driver: Handle, desc: *const context_desc, count: u32, devices: *const Handle,
        made: *mut Handle
    );
    zeContextDestroy(context: Handle);
    zeMemAllocDevice(
        context: Handle, desc: *const device_mem_alloc_desc, size: usize, align: usize,
        device: Handle, made: *mut Handle
    );
    zeMemAllocShared(
        context: Handle, desc: *const device_mem_alloc_desc, host: *const host_mem_alloc_desc,
        size: usize, align: usize, device: Handle, made: *mut Handle
    );
    zeMemAllocHost(
        context: Handle, desc: *const host_mem_alloc_desc, size: usize, align: usize,
        made: *mut Handle
    );
    zeMemFree(context: Handle, pointer: *mut u8);

    zeCommandListCreateImmediate(
        context: Handle, device: Handle, desc: *const command_queue_desc, made: *mut Handle
    );
    zeCommandListDestroy(list: Handle);
    zeCommandListHostSynchronize(list: Handle, nanoseconds: u64);
    zeCommandListAppendBarrier(list: Handle, signal: Handle, waits: u32, events: *const Handle);
    zeCommandListAppendWaitOnEvents(list: Handle, waits: u32, events: *const Handle);
    zeCommandListAppendMemoryCopy(
        list: Handle, to: *mut u8, from: *const u8, size: usize, signal: Handle, waits: u32,
        events: *const Handle
    );
    zeCommandListAppendMemoryFill(
        list: Handle, to: *mut u8, pattern: *const u8, length: usize, size: usize, signal: Handle,
        waits: u32, events: *const Handle
    );
    zeCommandListAppendMemoryPrefetch(list: Handle, pointer: *const u8, size: usize);
    zeCommandListAppendMemAdvise(
        list: Handle, device: Handle, pointer: *const u8, size: usize, advice: u32
    );
    zeCommandListAppendLaunchKernel(
        list: Handle, kernel: Handle, groups: *const group_count, signal: Handle, waits: u32,
        events: *const Handle
    );

    zeEventPoolCreate(
        context: Handle, desc: *const event_pool_desc, count: u32, devices: *const Handle,
        made: *mut Handle
    );
    zeEventPoolDestroy(pool: Handle);
    zeEventCreate(pool: Handle, desc: *const event_desc, made: *mut Handle);
    zeEventDestroy(event: Handle);
    zeEventQueryStatus(event: Handle);
    zeEventHostSynchronize(event: Handle, nanoseconds: u64);
    zeEventHostReset(event: Handle);
    zeEventQueryKernelTimestamp(event: Handle, to: *mut kernel_timestamp_result);

    zeModuleCreate(
        context: Handle, device: Handle, desc: *const module_desc, made: *mut Handle,
        log: *mut Handle
    );
    zeModuleDestroy(module: Handle);
    zeModuleGetNativeBinary(module: Handle, size: *mut usize, to: *mut u8);
    zeModuleBuildLogGetString(log: Handle, size: *mut usize, to: *mut u8);
    zeModuleBuildLogDestroy(log: Handle);
    zeKernelCreate(module: Handle, desc: *const kernel_desc, made: *mut Handle);
    zeKernelDestroy(kernel: Handle);
    zeKernelGetProperties(kernel: Handle, to: *mut kernel_properties);
    zeKernelSetIndirectAccess(kernel: Handle, flags: u32);
    zeKernelSetArgumentValue(kernel: Handle, index: u32, size: usize, value: *const u8);
    zeKernelSetGroupSize(kernel: Handle, x: u32, y: u32, z: u32);
    zeKernelSuggestGroupSize(
        kernel: Handle, x: u32, y: u32, z: u32, to_x: *mut u32, to_y: *mut u32, to_z: *mut u32
    );
}

/// Drivers and devices are never destroyed.
#[derive(Clone, Copy)]
pub(super) struct Driver {
    pub api: &'static Api,
    pub handle: Handle,
    pub api_version: (u32, u32),
    pub version: u32,
}

/// Calls a function that writes one value.
pub(super) fn one<T: Default>(call: impl FnOnce(*mut T) -> Result<()>) -> Result<T> {
    let mut value = T::default();
    call(&mut value)?;
    Ok(value)
}

/// Calls a function that writes a list, once for its length and once for it.
pub(super) fn list<N, T>(call: impl Fn(*mut N, *mut T) -> Result<()>) -> Result<Vec<T>>
where
    N: Copy + Default + TryInto<usize>,
    T: Clone + Default,
{
    let mut count = one(|count| call(count, std::ptr::null_mut()))?;
    let mut all = vec![T::default(); count.try_into().unwrap_or(0)];
    if !all.is_empty() {
        call(&mut count, all.as_mut_ptr())?;
    }
    all.truncate(count.try_into().unwrap_or(0));
    Ok(all)
}

/// An object that is destroyed on drop. Level Zero counts no references, so whoever holds one
/// also holds its parents, in later fields.
pub(super) struct Owned {
    pub api: &'static Api,
    pub handle: Handle,
    destroy: unsafe fn(&Api, Handle) -> Result<()>,
}

impl Api {
    /// Takes over the object that `create` writes.
    ///
    /// # Safety
    /// It is new, and `destroy` is the function for its type.
    pub unsafe fn create(
        &'static self,
        destroy: unsafe fn(&Api, Handle) -> Result<()>,
        create: impl FnOnce(*mut Handle) -> Result<()>,
    ) -> Result<Owned> {
        Ok(Owned { api: self, handle: one(create)?, destroy })
    }
}

impl Drop for Owned {
    fn drop(&mut self) {
        // SAFETY: the object is ours and no longer in use. Nothing can be done about a failure.
        let _ = unsafe { (self.destroy)(self.api, self.handle) };
    }
}

#[cold]
fn missing(function: &str) -> Error {
    error!(Unsupported, "the Level Zero loader lacks {function}: install a newer one")
}

#[cold]
fn failure(function: &'static str, code: u32) -> Error {
    use ErrorKind::*;
    let (kind, meaning) = match code {
        RESULT_ERROR_DEVICE_LOST => {
            (Execution, "the device was lost, as when a kernel hangs or accesses invalid memory")
        }
        RESULT_ERROR_OUT_OF_HOST_MEMORY => (OutOfMemory, "the driver is out of host memory"),
        RESULT_ERROR_OUT_OF_DEVICE_MEMORY => (OutOfMemory, "the device is out of memory"),
        RESULT_ERROR_UNSUPPORTED_SIZE => (OutOfMemory, "the size is above the driver's limit"),
        RESULT_ERROR_MODULE_BUILD_FAILURE => (Build, "the module did not compile"),
        RESULT_ERROR_INVALID_MODULE_UNLINKED => (Build, "the module calls an undefined function"),
        RESULT_ERROR_INVALID_NATIVE_BINARY => (Build, "the driver refused the binary"),
        RESULT_ERROR_INVALID_KERNEL_NAME => (Build, "the module has no kernel of that name"),
        RESULT_ERROR_INSUFFICIENT_PERMISSIONS => (Driver, "this user may not open the device"),
        RESULT_ERROR_DEPENDENCY_UNAVAILABLE => {
            (Driver, "a library that the driver needs is absent")
        }
        RESULT_ERROR_UNINITIALIZED => (NoDevice, "no Level Zero driver found a GPU"),
        RESULT_ERROR_UNSUPPORTED_FEATURE => (Unsupported, "the driver lacks this feature"),
        RESULT_ERROR_INVALID_ARGUMENT | RESULT_ERROR_INVALID_ENUMERATION => {
            (Value, "the driver refused a value")
        }
        RESULT_ERROR_INVALID_GROUP_SIZE_DIMENSION => {
            (Launch, "the kernel cannot run in work-groups of this size")
        }
        RESULT_ERROR_INVALID_KERNEL_ARGUMENT_SIZE => {
            (Launch, "the value does not have the size of the parameter")
        }
        _ => (Driver, "the Level Zero driver reported an error"),
    };
    Error::new(kind, meaning).with_native(function, code.into())
}
