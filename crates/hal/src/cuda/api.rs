//! The function tables. A row is one function under CUDA's name and HIP's.

use super::constants::*;
use super::status::Status;
use super::vendor::Vendor;
use crate::{Error, ErrorKind};
use std::ffi::{CStr, c_char, c_void};

/// A context, stream, event, module, function or program.
pub(super) type Handle = usize;

/// `CUipcMemHandle` and `hipIpcMemHandle_t`, which are passed by value.
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct IpcHandle(pub [u8; IPC_HANDLE_SIZE as usize]);

/// Gives the address of a function, or the reason why there is none.
pub(super) type Symbols<'a> = &'a dyn Fn(&'static str) -> Result<*const c_void, String>;

/// Defines a table of functions that return a status code, with a method for each. A row has a
/// name for each vendor, or one name if the table is for one vendor.
macro_rules! functions {
    ($(#[$doc:meta])* $table:ident {
        $($name:ident = $($symbol:literal)|+ ($($arg:ident: $type:ty),*);)+
    }) => {
        $(#[$doc])*
        pub(super) struct $table {
            $($name: (unsafe extern "C" fn($($type),*) -> i32, &'static str),)+
        }

        #[allow(clippy::too_many_arguments, reason = "the signatures are the vendors'")]
        impl $table {
            /// Each function's names and the sizes of its parameters.
            #[cfg(test)]
            pub(super) const ALL: &[(&[&str], &[usize])] =
                &[$((&[$($symbol),+], &[$(size_of::<$type>()),*])),+];

            /// # Safety
            /// `symbols` gives functions of the types that the vendor declares for them.
            pub(super) unsafe fn bind(
                vendor: Vendor,
                symbols: $crate::cuda::api::Symbols<'_>,
            ) -> Result<Self, String> {
                Ok(Self {$($name: {
                    type FnPointer = unsafe extern "C" fn($($type),*) -> i32;
                    let names = [$($symbol),+];
                    let name = names[vendor as usize % names.len()];
                    let address = symbols(name)?;
                    // SAFETY: the row has the vendor's declaration.
                    (unsafe { std::mem::transmute::<*const std::ffi::c_void, FnPointer>(address) }, name)
                },)+})
            }

            $(#[inline]
            pub(super) unsafe fn $name(&self, $($arg: $type),*) -> Status {
                // SAFETY: `bind` gave the pointer this type, and the caller passes the arguments
                // that the vendor's manual asks for.
                Status::new(unsafe { (self.$name.0)($($arg),*) }, self.$name.1)
            })+
        }
    };
}
pub(super) use functions;

// A name with `_v2` is the one that `cuda.h` maps the plain name to. Where CUDA 13 has added
// another, the driver still exports the earlier one, and CUDA 12 has only that.
functions! {
    /// What CUDA and HIP have in common.
    Common {
        init = "cuInit" | "hipInit" (flags: u32);
        version = "cuDriverGetVersion" | "hipRuntimeGetVersion" (version: *mut i32);
        error_text = "cuGetErrorString" | "hipDrvGetErrorString" (code: i32, text: *mut *const c_char);

        device_count = "cuDeviceGetCount" | "hipGetDeviceCount" (count: *mut i32);
        device = "cuDeviceGet" | "hipDeviceGet" (device: *mut i32, ordinal: i32);
        device_name = "cuDeviceGetName" | "hipDeviceGetName" (name: *mut u8, capacity: i32, device: i32);
        total_memory = "cuDeviceTotalMem_v2" | "hipDeviceTotalMem" (bytes: *mut usize, device: i32);
        attribute = "cuDeviceGetAttribute" | "hipDeviceGetAttribute" (value: *mut i32, which: i32, device: i32);
        reaches = "cuDeviceCanAccessPeer" | "hipDeviceCanAccessPeer" (can: *mut i32, device: i32, peer: i32);
        finish_device = "cuCtxSynchronize" | "hipDeviceSynchronize" ();
        link = "cuDeviceGetP2PAttribute" | "hipDeviceGetP2PAttribute" (value: *mut i32, which: i32, device: i32, peer: i32);

        memory_info = "cuMemGetInfo_v2" | "hipMemGetInfo" (free: *mut usize, total: *mut usize);
        allocate = "cuMemAlloc_v2" | "hipMalloc" (pointer: *mut *mut u8, bytes: usize);
        allocate_managed = "cuMemAllocManaged" | "hipMallocManaged" (pointer: *mut *mut u8, bytes: usize, flags: i32);
        allocate_pinned = "cuMemHostAlloc" | "hipHostMalloc" (pointer: *mut *mut u8, bytes: usize, flags: i32);
        free = "cuMemFree_v2" | "hipFree" (pointer: *mut u8);
        free_pinned = "cuMemFreeHost" | "hipHostFree" (pointer: *mut u8);
        pointer_info = "cuPointerGetAttributes" | "hipDrvPointerGetAttributes" (count: u32, which: *mut i32, values: *mut *mut c_void, pointer: *const u8);
        export = "cuIpcGetMemHandle" | "hipIpcGetMemHandle" (handle: *mut IpcHandle, pointer: *mut u8);
        import = "cuIpcOpenMemHandle_v2" | "hipIpcOpenMemHandle" (pointer: *mut *mut u8, handle: IpcHandle, flags: i32);
        close_import = "cuIpcCloseMemHandle" | "hipIpcCloseMemHandle" (pointer: *mut u8);
        set8 = "cuMemsetD8Async" | "hipMemsetD8Async" (to: *mut u8, value: u8, count: usize, stream: Handle);
        set16 = "cuMemsetD16Async" | "hipMemsetD16Async" (to: *mut u8, value: u16, count: usize, stream: Handle);
        set32 = "cuMemsetD32Async" | "hipMemsetD32Async" (to: *mut u8, value: u32, count: usize, stream: Handle);
        prefetch = "cuMemPrefetchAsync" | "hipMemPrefetchAsync" (pointer: *mut u8, bytes: usize, device: i32, stream: Handle);
        advise = "cuMemAdvise" | "hipMemAdvise" (pointer: *mut u8, bytes: usize, advice: i32, device: i32);

        create_stream = "cuStreamCreate" | "hipStreamCreateWithFlags" (stream: *mut Handle, flags: i32);
        destroy_stream = "cuStreamDestroy_v2" | "hipStreamDestroy" (stream: Handle);
        finish_stream = "cuStreamSynchronize" | "hipStreamSynchronize" (stream: Handle);
        hold_stream = "cuStreamWaitEvent" | "hipStreamWaitEvent" (stream: Handle, event: Handle, flags: u32);

        create_event = "cuEventCreate" | "hipEventCreateWithFlags" (event: *mut Handle, flags: i32);
        destroy_event = "cuEventDestroy_v2" | "hipEventDestroy" (event: Handle);
        record_event = "cuEventRecord" | "hipEventRecord" (event: Handle, stream: Handle);
        query_event = "cuEventQuery" | "hipEventQuery" (event: Handle);
        finish_event = "cuEventSynchronize" | "hipEventSynchronize" (event: Handle);
        elapsed = "cuEventElapsedTime" | "hipEventElapsedTime" (milliseconds: *mut f32, start: Handle, end: Handle);

        load_module = "cuModuleLoadDataEx" | "hipModuleLoadDataEx" (module: *mut Handle, image: *const u8, count: u32, options: *mut i32, values: *mut usize);
        unload_module = "cuModuleUnload" | "hipModuleUnload" (module: Handle);
        function = "cuModuleGetFunction" | "hipModuleGetFunction" (function: *mut Handle, module: Handle, name: *const c_char);
        function_attribute = "cuFuncGetAttribute" | "hipFuncGetAttribute" (value: *mut i32, which: i32, function: Handle);
        launch = "cuLaunchKernel" | "hipModuleLaunchKernel" (
            function: Handle, grid_x: u32, grid_y: u32, grid_z: u32, block_x: u32, block_y: u32, block_z: u32,
            shared: u32, stream: Handle, args: *mut *const c_void, extra: *mut *mut c_void);
    }
}

functions! {
    /// CUDA's own: a thread has a stack of current contexts.
    Cuda {
        retain_primary = "cuDevicePrimaryCtxRetain" (context: *mut Handle, device: i32);
        current = "cuCtxGetCurrent" (context: *mut Handle);
        push = "cuCtxPushCurrent_v2" (context: Handle);
        pop = "cuCtxPopCurrent_v2" (context: *mut Handle);
        set_current = "cuCtxSetCurrent" (context: Handle);
        enable_peer = "cuCtxEnablePeerAccess" (peer: Handle, flags: u32);
        disable_peer = "cuCtxDisablePeerAccess" (peer: Handle);
        copy = "cuMemcpyAsync" (to: *mut u8, from: *const u8, bytes: usize, stream: Handle);
        set_function_attribute = "cuFuncSetAttribute" (function: Handle, which: i32, value: i32);
    }
}

functions! {
    /// What drivers have from CUDA 12.5 on.
    Recent {
        record_context = "cuCtxRecordEvent" (context: Handle, event: Handle);
    }
}

/// `CUDA_KERNEL_NODE_PARAMS_v2`.
#[repr(C)]
pub(super) struct KernelNode {
    pub function: Handle,
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub shared: u32,
    pub arguments: *mut *const c_void,
    /// Other ways to give the arguments and the kernel.
    pub unused: [usize; 3],
}

functions! {
    /// CUDA's graphs of kernels, as they are from 12.0 on.
    Graphs {
        create = "cuGraphCreate" (graph: *mut Handle, flags: u32);
        add = "cuGraphAddKernelNode_v2" (node: *mut Handle, graph: Handle, before: *const Handle, count: usize, launch: *const KernelNode);
        instantiate = "cuGraphInstantiateWithFlags" (executable: *mut Handle, graph: Handle, flags: u64);
        update = "cuGraphExecKernelNodeSetParams_v2" (executable: Handle, node: Handle, launch: *const KernelNode);
        launch = "cuGraphLaunch" (executable: Handle, stream: Handle);
        destroy_executable = "cuGraphExecDestroy" (executable: Handle);
        destroy = "cuGraphDestroy" (graph: Handle);
    }
}

functions! {
    /// HIP's own: a thread has a current device.
    Hip {
        current = "hipGetDevice" (device: *mut i32);
        set_current = "hipSetDevice" (device: i32);
        enable_peer = "hipDeviceEnablePeerAccess" (peer: i32, flags: u32);
        disable_peer = "hipDeviceDisablePeerAccess" (peer: i32);
        copy = "hipMemcpyAsync" (to: *mut u8, from: *const u8, bytes: usize, direction: i32, stream: Handle);
        take_error = "hipGetLastError" ();
        properties = "hipGetDevicePropertiesR0600" (properties: *mut u64, device: i32);
    }
}

/// The functions that only one vendor has.
pub(super) enum VendorApi {
    Cuda(Cuda),
    Hip(Hip),
}

/// One vendor's driver.
pub(super) struct Api {
    pub vendor: Vendor,
    pub own: VendorApi,
    pub recent: Option<Recent>,
    pub graphs: Option<Graphs>,
    common: Common,
}

impl std::ops::Deref for Api {
    type Target = Common;

    fn deref(&self) -> &Common {
        &self.common
    }
}

impl Api {
    /// # Safety
    /// `symbols` gives functions of the types that the vendor declares for them.
    pub(super) unsafe fn bind(vendor: Vendor, symbols: Symbols<'_>) -> Result<Self, String> {
        // SAFETY: each table binds a name as the type that the vendor declares, which is what
        // `symbols` gives.
        unsafe {
            let own = match vendor {
                Vendor::Nvidia => VendorApi::Cuda(Cuda::bind(vendor, symbols)?),
                Vendor::Amd => VendorApi::Hip(Hip::bind(vendor, symbols)?),
            };
            let recent =
                matches!(own, VendorApi::Cuda(_)).then(|| Recent::bind(vendor, symbols).ok());
            let graphs =
                matches!(own, VendorApi::Cuda(_)).then(|| Graphs::bind(vendor, symbols).ok());
            Ok(Self {
                vendor,
                own,
                recent: recent.flatten(),
                graphs: graphs.flatten(),
                common: Common::bind(vendor, symbols)?,
            })
        }
    }

    /// The vendor's value of `attribute`.
    pub(super) fn value(&self, attribute: Attribute) -> i32 {
        attribute.0[self.vendor as usize]
    }

    /// Makes a call that writes its answer through a pointer.
    #[inline]
    pub(super) fn ask<T: Default>(&self, call: impl FnOnce(*mut T) -> Status) -> crate::Result<T> {
        let mut answer = T::default();
        self.check(call(&raw mut answer))?;
        Ok(answer)
    }

    /// Queues a copy in whatever direction the addresses imply.
    ///
    /// # Safety
    /// Both ranges stay valid until the copy is done, and the stream's device is current.
    pub(super) unsafe fn copy(
        &self,
        to: *mut u8,
        from: *const u8,
        bytes: usize,
        stream: Handle,
    ) -> crate::Result<()> {
        // SAFETY: the stream's device is current, and both ranges stay valid until the copy is
        // done.
        self.check(unsafe {
            match &self.own {
                VendorApi::Cuda(cuda) => cuda.copy(to, from, bytes, stream),
                VendorApi::Hip(hip) => hip.copy(to, from, bytes, HIP_ANY_DIRECTION, stream),
            }
        })
    }

    #[inline]
    pub(super) fn check(&self, status: Status) -> crate::Result<()> {
        if status.is_ok() { Ok(()) } else { Err(self.explain(status)) }
    }

    /// HIP keeps a thread's last error, where another library would take ours for its own.
    pub(super) fn clear(&self, status: Status) {
        if let (VendorApi::Hip(hip), false) = (&self.own, status.is_ok()) {
            // SAFETY: the call takes nothing.
            unsafe { hip.take_error() }.ignore();
        }
    }

    #[cold]
    pub(super) fn explain(&self, status: Status) -> Error {
        self.clear(status);
        let api = self.vendor.api();
        if let Some(fault) = status.fault() {
            let message = format!(
                "{fault}. It may be any kernel since the last wait. After such a fault {api} \
                 refuses all work on this device until the process restarts. To find the kernel, \
                 run again with {}",
                self.vendor.blocking_launches()
            );
            return status.error(ErrorKind::Execution, message);
        }
        let kind = match status.code {
            OUT_OF_MEMORY => ErrorKind::OutOfMemory,
            OUT_OF_RESOURCES => ErrorKind::Launch,
            _ => ErrorKind::Driver,
        };
        status.error(kind, format!("{api}: {}", self.describe(status)))
    }

    /// The driver's own words.
    pub(super) fn describe(&self, status: Status) -> String {
        let mut text = std::ptr::null();
        // SAFETY: the driver writes null or the address of a static string.
        unsafe {
            self.error_text(status.code, &mut text).ignore();
            if text.is_null() {
                return "unknown error".into();
            }
            CStr::from_ptr(text).to_string_lossy().into_owned()
        }
    }
}
