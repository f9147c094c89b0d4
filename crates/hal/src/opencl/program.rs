//! OpenCL programs and kernels.

use super::api::{self, Api, Handle, Owned};
use super::handles::Context;
use super::nvidia;
use crate::{
    Arg, KernelLimits, Language, NdRange, Result, Signature, Source, bail, c_string, error, text,
};
use std::ptr::{null, null_mut};
use std::sync::{Arc, Mutex, PoisonError};

/// Questions about programs and kernels, named as in the headers without `CL_`.
mod cl {
    pub const PROGRAM_DEVICES: u32 = 0x1163;
    pub const PROGRAM_BINARY_SIZES: u32 = 0x1165;
    pub const PROGRAM_BINARIES: u32 = 0x1166;
    pub const PROGRAM_BUILD_LOG: u32 = 0x1183;
    pub const KERNEL_WORK_GROUP_SIZE: u32 = 0x11B0;
    pub const KERNEL_LOCAL_MEM_SIZE: u32 = 0x11B2;
    pub const KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE: u32 = 0x11B3;
    pub const KERNEL_PRIVATE_MEM_SIZE: u32 = 0x11B4;
    pub const KERNEL_PROGRAM: u32 = 0x1194;
    pub const KERNEL_MAX_NUM_SUB_GROUPS: u32 = 0x11B9;
    pub const KERNEL_COMPILE_NUM_SUB_GROUPS: u32 = 0x11BA;
    pub const KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE: u32 = 0x2033;
    pub const KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL: u32 = 0x410A;
    pub const KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL: u32 = 0x4200;
    pub const KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL: u32 = 0x4202;
}

/// A program that is built for one device of its context.
pub(super) struct Program {
    owned: Owned,
    pub device: Handle,
    context: Context,
}

impl Program {
    pub fn compile(context: &Context, device: usize, source: &Source<'_>) -> Result<Self> {
        let (api, mut options) = (context.api, crate::join_options(source.options));
        let code = source.code;
        // SAFETY: the context is valid, the code has that length, and the new reference is ours.
        let program = unsafe {
            let handle = if source.language == Language::SpirV {
                api.clCreateProgramWithIL(context.handle(), code.as_ptr(), code.len())
                    .map_err(|error| error!(Build, "the driver refused the module: {error}"))?
            } else {
                if source.kernels.is_none() {
                    options += " -cl-kernel-arg-info";
                }
                let prelude = if context.is_nvidia() { nvidia::PRELUDE } else { "" };
                let code = [prelude.as_bytes(), &crate::named(code)].concat();
                api.clCreateProgramWithSource(context.handle(), 1, &code.as_ptr(), &code.len())?
            };
            Self::own(context, device, handle)
        };
        for (id, value) in source.constants {
            let handle = program.owned.handle;
            // SAFETY: the program is valid, and the value has that length.
            unsafe {
                api.clSetProgramSpecializationConstant(handle, *id, value.len(), value.as_ptr())
            }
            .map_err(|error| error!(Build, "specialization constant {id}: {error}"))?;
        }
        program.build(options)
    }

    pub fn load(context: &Context, device: usize, image: &[u8]) -> Result<Self> {
        let (handle, target) = (context.handle(), context.devices[device].handle());
        let (length, image) = (image.len(), image.as_ptr());
        // SAFETY: the device is in the context, the image has that length, and the new reference
        // is ours.
        let program = unsafe {
            let api = context.api;
            let made =
                api.clCreateProgramWithBinary(handle, 1, &target, &length, &image, &mut 0)?;
            Self::own(context, device, made)
        };
        program.build(String::new())
    }

    /// # Safety
    /// The caller holds a reference to `handle`, a program of `context`.
    unsafe fn own(context: &Context, device: usize, handle: Handle) -> Self {
        // SAFETY: the caller hands over its reference, and `clReleaseProgram` is what releases a
        // program.
        let owned = unsafe { context.api.own(handle, Api::clReleaseProgram) };
        Self { owned, device: context.devices[device].handle(), context: context.clone() }
    }

    fn build(self, options: String) -> Result<Self> {
        let Owned { api, handle, .. } = self.owned;
        let options = c_string(&options)?;
        // SAFETY: the program and its device are valid.
        unsafe {
            api.clBuildProgram(handle, 1, &self.device, options.as_ptr(), null(), null()).map_err(
                |error| {
                    let log = api.clGetProgramBuildInfo(handle, self.device, cl::PROGRAM_BUILD_LOG);
                    let log = text(log.unwrap_or_default());
                    error.with_build_log(if self.context.is_nvidia() {
                        nvidia::renumber(&log)
                    } else {
                        log
                    })
                },
            )?;
        }
        Ok(self)
    }

    /// `T` is an integer type or a handle.
    pub fn ask<T: Copy + Default>(&self, what: u32) -> Result<Vec<T>> {
        let Owned { api, handle, .. } = self.owned;
        // SAFETY: the program is valid, `answer` has that much room, and any bytes make a `T`.
        api::answer(|capacity, answer, size| unsafe {
            api.clGetProgramInfo(handle, what, capacity, answer, size)
        })
    }

    /// The binary that [`Program::load`] takes.
    pub fn image(&self) -> Result<Vec<u8>> {
        let sizes: Vec<usize> = self.ask(cl::PROGRAM_BINARY_SIZES)?;
        let mut images: Vec<_> = sizes.into_iter().map(|size| vec![0_u8; size]).collect();
        let target =
            |image: &mut Vec<u8>| if image.is_empty() { null_mut() } else { image.as_mut_ptr() };
        let mut targets: Vec<_> = images.iter_mut().map(target).collect();
        let (capacity, targets) = (size_of_val(&targets[..]), targets.as_mut_ptr().cast());
        let Owned { api, handle, .. } = self.owned;
        // SAFETY: each target is null or has the room that the driver asked for.
        unsafe {
            api.clGetProgramInfo(handle, cl::PROGRAM_BINARIES, capacity, targets, null_mut())
        }?;
        // Intel's GPU driver gives bare IR for the devices that were not built for. PoCL lists a
        // sub-device's parent in its place.
        let devices: Vec<Handle> = self.ask(cl::PROGRAM_DEVICES)?;
        let own = devices.iter().position(|&device| device == self.device).unwrap_or(0);
        Ok(images.into_iter().skip(own).find(|image| !image.is_empty()).unwrap_or_default())
    }

    /// An object for each kernel.
    pub fn create_kernels(&self) -> Result<Vec<Owned>> {
        let Owned { api, handle, .. } = self.owned;
        // SAFETY: the program is valid, and `list` passes room for as many handles as it says.
        let kernels = api::list(|capacity, kernels, count| unsafe {
            api.clCreateKernelsInProgram(handle, capacity, kernels, count)
        })?;
        // SAFETY: each is a new reference to a kernel.
        Ok(kernels.into_iter().map(|it| unsafe { api.own(it, Api::clReleaseKernel) }).collect())
    }

    pub fn create_kernel(&self, name: &str) -> Result<Owned> {
        let (api, name) = (self.owned.api, c_string(name)?);
        // SAFETY: the program is valid, and the new reference is ours.
        unsafe {
            Ok(api.own(api.clCreateKernel(self.owned.handle, name.as_ptr())?, Api::clReleaseKernel))
        }
    }

    fn limits(&self, kernel: &Owned) -> Result<KernelLimits> {
        let (&Owned { api, handle, .. }, device) = (kernel, self.device);
        // SAFETY: the kernel and its device are valid, and the answers have these types.
        unsafe {
            let size = |what| api.clGetKernelWorkGroupInfo::<usize>(handle, device, what);
            let bytes = |what| api.clGetKernelWorkGroupInfo::<u64>(handle, device, what);
            let sub_groups = |what, given: &[usize]| {
                let pointer = given.first().map_or(null(), std::ptr::from_ref);
                let answer =
                    api.clGetKernelSubGroupInfo(handle, device, what, size_of_val(given), pointer);
                answer.ok().map(|answer: usize| answer as u32)
            };
            let largest = size(cl::KERNEL_WORK_GROUP_SIZE)?;
            Ok(KernelLimits {
                work_group_size: largest,
                preferred_work_group_size_multiple: size(
                    cl::KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE,
                )?,
                private_mem_size: bytes(cl::KERNEL_PRIVATE_MEM_SIZE)?,
                local_mem_size: bytes(cl::KERNEL_LOCAL_MEM_SIZE)?,
                max_sub_group_size: sub_groups(
                    cl::KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE,
                    &[largest],
                ),
                max_num_sub_groups: sub_groups(cl::KERNEL_MAX_NUM_SUB_GROUPS, &[]),
                compile_num_sub_groups: sub_groups(cl::KERNEL_COMPILE_NUM_SUB_GROUPS, &[]),
                compile_sub_group_size: sub_groups(cl::KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL, &[]),
            })
        }
    }
}

impl crate::Module for Program {
    fn kernel(&self, signature: &Signature) -> Result<Arc<dyn crate::Kernel>> {
        let owned = self.create_kernel(&signature.symbol)?;
        if self.context.usm {
            // As in SYCL, a kernel may follow pointers that it finds in memory or in a structure.
            let kinds = cl::KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL
                ..=cl::KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL;
            for kind in kinds {
                // SAFETY: the kernel is valid and not yet shared, and the value is a `cl_bool`.
                unsafe { owned.api.clSetKernelExecInfo(owned.handle, kind, 4, &1) }?;
            }
        }
        let limits = self.limits(&owned)?;
        Ok(Arc::new(Kernel {
            limits,
            owned: Mutex::new(owned),
            signature: signature.clone(),
            context: self.context.clone(),
        }))
    }
}

pub(super) struct Kernel {
    /// Arguments are state of the kernel, so it is locked from setting them until it is queued.
    owned: Mutex<Owned>,
    signature: Signature,
    limits: KernelLimits,
    context: Context,
}

impl Kernel {
    /// Another object for the same function as `kernel`, with no argument set.
    fn fresh(&self, kernel: &Owned) -> Result<Owned> {
        let (api, name) = (kernel.api, c_string(&self.signature.symbol)?);
        // SAFETY: the kernel is valid and keeps its program so, and the new reference is ours.
        unsafe {
            let program: Handle = api.clGetKernelInfo(kernel.handle, cl::KERNEL_PROGRAM)?[0];
            Ok(api.own(api.clCreateKernel(program, name.as_ptr())?, Api::clReleaseKernel))
        }
    }

    /// Queues a launch and returns its event.
    ///
    /// # Safety
    /// As for [`crate::Queue::launch`], and `queue` is valid.
    pub unsafe fn launch(
        &self,
        queue: Handle,
        range: &NdRange,
        args: &[Arg<'_>],
    ) -> Result<Handle> {
        // ROCm checks this only if there is a local size, and otherwise drops the high bits.
        if range.global.iter().any(|&size| size > u32::MAX as usize)
            && self.context.devices[0].is_amd()
        {
            bail!(Launch, "the device takes fewer than 2^32 work-items along a dimension");
        }
        let owned = self.owned.lock().unwrap_or_else(PoisonError::into_inner);
        // NVIDIA's driver takes a null pointer only as a null buffer, and only for a parameter that
        // has never had an SVM pointer. A queued launch outlives the object that it was made with.
        let has_null = args.iter().any(|arg| matches!(arg, Arg::Pointer(to, _) if to.is_null()));
        let fresh =
            (has_null && self.context.is_nvidia()).then(|| self.fresh(&owned)).transpose()?;
        let Owned { api, handle, .. } = fresh.as_ref().unwrap_or(&owned);
        let name = &self.signature.name;
        let usm = self.context.usm;
        for (index, arg) in (0..).zip(args) {
            // SAFETY: the kernel is valid and locked, and a value has that length.
            let set = unsafe {
                match *arg {
                    Arg::Pointer(ref to, _) if to.is_null() && fresh.is_some() => api
                        .clSetKernelArg(
                            *handle,
                            index,
                            size_of_val(to),
                            std::ptr::from_ref(to).cast(),
                        ),
                    Arg::Pointer(to, _) if usm => {
                        api.clSetKernelArgMemPointerINTEL(*handle, index, to)
                    }
                    Arg::Pointer(to, _) => api.clSetKernelArgSVMPointer(*handle, index, to),
                    Arg::Value(bytes) => {
                        api.clSetKernelArg(*handle, index, bytes.len(), bytes.as_ptr())
                    }
                    Arg::Local(bytes) => api.clSetKernelArg(*handle, index, bytes.max(1), null()),
                }
            };
            set.map_err(|error| error.during(crate::argument(&self.signature, index as usize)))?;
        }
        let local = range.local.as_ref().map_or(null(), |local| local.as_ptr());
        let global = range.global.as_ptr();
        // SAFETY: the sizes have three dimensions, and the arguments were set above. The caller
        // keeps `queue` and their memory alive until the launch is done.
        unsafe {
            api.clEnqueueNDRangeKernel(
                queue,
                *handle,
                range.dimensions,
                null(),
                global,
                local,
                None,
            )
        }
        .map_err(|error| error.during(format_args!("launching {name}")))
    }
}

impl crate::Kernel for Kernel {
    fn limits(&self) -> &KernelLimits {
        &self.limits
    }
}
