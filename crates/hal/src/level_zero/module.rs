//! Level Zero modules and kernels.

use super::api::{Api, Owned, list, one};
use super::handles::Context;
use super::sys::*;
use crate::{Arg, KernelLimits, NdRange, Result, Signature, bail, c_string, join_options, text};
use std::ptr::null;
use std::sync::{Arc, Mutex, PoisonError};

/// Cloning shares the module.
#[derive(Clone)]
pub(super) struct Module {
    owned: Arc<Owned>,
    device: usize,
    context: Context,
}

impl Module {
    pub fn new(
        context: &Context,
        device: usize,
        format: u32,
        code: &[u8],
        options: &[String],
        constants: &[(u32, Vec<u8>)],
    ) -> Result<Self> {
        // Intel's driver reads 8 bytes of each constant, whatever its type.
        let widen =
            |bytes: &[u8]| bytes.iter().rev().fold(0, |wide, &byte| wide << 8 | u64::from(byte));
        let (ids, values): (Vec<_>, Vec<_>) =
            constants.iter().map(|(id, bytes)| (*id, widen(bytes))).unzip();
        let values: Vec<_> = values.iter().map(std::ptr::from_ref).collect();
        let constants = module_constants {
            numConstants: ids.len() as u32,
            pConstantIds: ids.as_ptr(),
            pConstantValues: values.as_ptr(),
        };
        let options = c_string(&join_options(options))?;
        let desc = module_desc {
            format,
            inputSize: code.len(),
            pInputModule: code.as_ptr(),
            pBuildFlags: options.as_ptr(),
            pConstants: if ids.is_empty() { null() } else { &constants },
            ..module_desc::default()
        };
        let (api, target, mut log) =
            (context.api, context.devices[device].handle, Handle::default());
        // SAFETY: the device is in the context, and all that `desc` points to outlives the call.
        // The log, if there is one, is ours to destroy.
        let owned = unsafe {
            let made = api.create(Api::zeModuleDestroy, |made| {
                api.zeModuleCreate(context.handle(), target, &desc, made, &mut log)
            });
            let mut words = Vec::new();
            if !log.0.is_null() {
                words = list(|size, to| api.zeModuleBuildLogGetString(log, size, to))
                    .unwrap_or_default();
                let _ = api.zeModuleBuildLogDestroy(log);
            }
            made.map_err(|error| error.with_build_log(text(words)))?
        };
        Ok(Self { owned: Arc::new(owned), device, context: context.clone() })
    }

    /// The native binary.
    pub fn image(&self) -> Result<Vec<u8>> {
        let Owned { api, handle, .. } = *self.owned;
        // SAFETY: the module is valid, and `list` passes room for as many bytes as it says.
        list(|size, to| unsafe { api.zeModuleGetNativeBinary(handle, size, to) })
    }
}

impl crate::Module for Module {
    fn kernel(&self, signature: &Signature) -> Result<Arc<dyn crate::Kernel>> {
        // As in SYCL, a kernel may follow pointers that it finds in memory or in a structure.
        const ANY_MEMORY: u32 = KERNEL_INDIRECT_ACCESS_FLAG_HOST
            | KERNEL_INDIRECT_ACCESS_FLAG_DEVICE
            | KERNEL_INDIRECT_ACCESS_FLAG_SHARED;
        let (api, name) = (self.context.api, c_string(&signature.symbol)?);
        let desc = kernel_desc { pKernelName: name.as_ptr(), ..kernel_desc::default() };
        // SAFETY: the module is valid, and the kernel is not yet shared.
        let (owned, properties) = unsafe {
            let create = |made| api.zeKernelCreate(self.owned.handle, &desc, made);
            let owned = api.create(Api::zeKernelDestroy, create)?;
            api.zeKernelSetIndirectAccess(owned.handle, ANY_MEMORY)?;
            let properties = one(|to| api.zeKernelGetProperties(owned.handle, to))?;
            (owned, properties)
        };
        let device_limit = self.context.devices[self.device].info.max_work_group_size;
        let lanes = properties.maxSubgroupSize as usize;
        let limits = KernelLimits {
            work_group_size: match lanes * properties.maxNumSubgroups as usize {
                0 => device_limit,
                limit => limit.min(device_limit),
            },
            preferred_work_group_size_multiple: lanes.max(1),
            private_mem_size: properties.privateMemSize.into(),
            local_mem_size: properties.localMemSize.into(),
            max_sub_group_size: Some(properties.maxSubgroupSize),
            max_num_sub_groups: Some(properties.maxNumSubgroups),
            compile_num_sub_groups: Some(properties.requiredNumSubGroups),
            compile_sub_group_size: Some(properties.requiredSubgroupSize),
        };
        let native = Arc::new(NativeKernel { owned: Mutex::new(owned), module: self.clone() });
        Ok(Arc::new(Kernel { native, signature: signature.clone(), limits }))
    }
}

/// The driver's object, which a kernel shares with the lists that have launched it.
pub(super) struct NativeKernel {
    /// Arguments and the group size are state of the kernel, so it is locked from setting them
    /// until it is appended.
    owned: Mutex<Owned>,
    module: Module,
}

pub(super) struct Kernel {
    pub native: Arc<NativeKernel>,
    signature: Signature,
    limits: KernelLimits,
}

impl Kernel {
    /// # Safety
    /// As for [`crate::Queue::launch`], and `list` is valid and used by no other thread.
    pub unsafe fn launch(&self, list: Handle, range: &NdRange, args: &[Arg<'_>]) -> Result<()> {
        if self.signature.takes_dimensions {
            self.check_dimensions(range)?;
        }
        let args = &args[..args.len() - usize::from(self.signature.takes_dimensions)];
        let owned = self.native.owned.lock().unwrap_or_else(PoisonError::into_inner);
        let Owned { api, handle, .. } = *owned;
        for (index, arg) in args.iter().enumerate() {
            let (size, value) = match arg {
                // Intel's driver looks up any address that it is given, and does not find null.
                Arg::Pointer(pointer, _) if pointer.is_null() => (size_of_val(pointer), null()),
                Arg::Pointer(pointer, _) => {
                    (size_of_val(pointer), std::ptr::from_ref(pointer).cast())
                }
                Arg::Value(bytes) => (bytes.len(), bytes.as_ptr()),
                Arg::Local(bytes) => ((*bytes).max(1), null()),
            };
            // SAFETY: the kernel is valid and locked, and the value is null or has that size.
            unsafe { api.zeKernelSetArgumentValue(handle, index as u32, size, value) }
                .map_err(|error| error.during(crate::argument(&self.signature, index)))?;
        }
        let [x, y, z] = match range.local {
            Some(local) => local.map(|size| size as u32),
            None => suggest(&owned, range.global, self.limits.work_group_size)?,
        };
        let counts = self.group_counts(range.global, [x, y, z])?;
        // SAFETY: the kernel is valid and locked, and its arguments were set above. The caller
        // holds `list`, and keeps their memory alive until the launch is done.
        unsafe {
            api.zeKernelSetGroupSize(handle, x, y, z)?;
            api.zeCommandListAppendLaunchKernel(list, handle, &counts, Handle::default(), 0, null())
        }
    }

    /// A launch cannot say how many dimensions it has: the driver counts up to the slowest one that
    /// is larger than 1.
    fn check_dimensions(&self, range: &NdRange) -> Result<()> {
        let counted = range.global.iter().rposition(|&size| size > 1).unwrap_or(0) as u32 + 1;
        if counted != range.dimensions {
            bail!(
                Launch,
                "on Level Zero, get_work_dim() in kernel {} would be {counted}, not {}, since the \
                 range's slowest dimension is 1: pass the number as an argument, or use opencl",
                self.signature.name,
                range.dimensions
            );
        }
        Ok(())
    }

    fn group_counts(&self, global: [usize; 3], local: [u32; 3]) -> Result<group_count> {
        let Module { context, device, .. } = &self.native.module;
        let most = context.devices[*device].details.max_group_counts;
        let counts: [usize; 3] =
            std::array::from_fn(|axis| global[axis] / local[axis].max(1) as usize);
        if counts.iter().zip(most).any(|(&count, most)| count > most as usize) {
            bail!(Launch, "the range needs {counts:?} work-groups, and the device allows {most:?}");
        }
        let [x, y, z] = counts.map(|count| count as u32);
        Ok(group_count { groupCountX: x, groupCountY: y, groupCountZ: z })
    }
}

/// A group size that divides `global`.
fn suggest(kernel: &Owned, global: [usize; 3], largest_group: usize) -> Result<[u32; 3]> {
    // The driver takes sizes of 32 bits. A divisor of a larger one serves as well.
    let divisor = |size: usize| (1..=largest_group).rfind(|&part| size.is_multiple_of(part));
    let [x, y, z] = global
        .map(|size| u32::try_from(size).unwrap_or_else(|_| divisor(size).unwrap_or(1) as u32));
    let mut local = [1; 3];
    let [to_x, to_y, to_z] = &mut local;
    // SAFETY: the kernel is valid.
    unsafe { kernel.api.zeKernelSuggestGroupSize(kernel.handle, x, y, z, to_x, to_y, to_z) }?;
    Ok(local)
}

impl crate::Kernel for Kernel {
    fn limits(&self) -> &KernelLimits {
        &self.limits
    }
}
