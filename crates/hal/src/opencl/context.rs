//! What an OpenCL context makes: memory, queues and programs.

use super::api::{Api, Handle};
use super::handles::{Context, Device};
use super::info::{ALIGNMENT, SVM_ATOMICS, SVM_FINE_GRAIN_BUFFER};
use super::program::Program;
use super::queue::Queue;
use super::{nvidia, signature};
use crate::{Binary, Module, Result, Source, UsmKind, bail, error};
use std::ptr::null;

impl Context {
    fn allocate_svm(&self, device: &Device, kind: UsmKind, bytes: usize) -> Result<Handle> {
        const READ_WRITE: u64 = 1;
        const FINE_GRAIN: u64 = 1 << 10;
        const ATOMICS: u64 = 1 << 11;
        let mut flags = READ_WRITE;
        if kind != UsmKind::Device || device.info.host_reads_device_memory {
            if self.svm & SVM_FINE_GRAIN_BUFFER != 0 {
                flags |= FINE_GRAIN | if self.svm & SVM_ATOMICS != 0 { ATOMICS } else { 0 };
            } else if kind != UsmKind::Device {
                bail!(Unsupported, "a device of this context has no {} memory", kind.name());
            }
        }
        // SAFETY: the context is valid.
        unsafe { self.api.clSVMAlloc(self.handle(), flags, bytes, ALIGNMENT as u32) }
    }

    fn allocate_usm(&self, device: &Device, kind: UsmKind, bytes: usize) -> Result<Handle> {
        let (api, context, device) = (self.api, self.handle(), device.handle());
        let align = ALIGNMENT as u32;
        // SAFETY: the context is valid, and the device is in it.
        unsafe {
            match kind {
                UsmKind::Device => api.clDeviceMemAllocINTEL(context, device, null(), bytes, align),
                UsmKind::Shared => api.clSharedMemAllocINTEL(context, device, null(), bytes, align),
                UsmKind::Host => api.clHostMemAllocINTEL(context, null(), bytes, align),
            }
        }
    }
}

impl crate::Context for Context {
    fn allocate(&self, device: usize, kind: UsmKind, bytes: usize, _: usize) -> Result<*mut u8> {
        const OUT_OF_RESOURCES: i64 = -5;
        let device = &self.devices[device];
        let allocate = if self.usm { Self::allocate_usm } else { Self::allocate_svm };
        let limit = device.info.max_mem_alloc_size;
        match allocate(self, device, kind, bytes) {
            Ok(pointer) if !pointer.0.is_null() => Ok(pointer.0.cast()),
            _ if bytes as u64 > limit => {
                bail!(OutOfMemory, "the driver allows {limit} bytes in one allocation")
            }
            Err(error) if error.native_code() != Some(OUT_OF_RESOURCES) => Err(error),
            _ => Err(error!(OutOfMemory, "the driver has no room for {bytes} bytes")),
        }
    }

    unsafe fn free(&self, _: usize, _: UsmKind, pointer: *mut u8, _: usize, _: usize) {
        if !self.api.is_inherited() {
            let free = if self.usm { Api::clMemFreeINTEL } else { Api::clSVMFree };
            // SAFETY: the memory is of this context, and no longer in use.
            let _ = unsafe { free(self.api, self.handle(), pointer) };
        }
    }

    fn queue(&self, device: usize, profiling: bool) -> Result<Box<dyn crate::Queue>> {
        Ok(Box::new(Queue::new(self, device, profiling)?))
    }

    fn compile(&self, device: usize, source: &Source<'_>) -> Result<Binary> {
        Ok(self.build(device, source)?.0)
    }

    fn load(&self, device: usize, binary: &Binary) -> Result<Box<dyn Module>> {
        Ok(Box::new(Program::load(self, device, &binary.image)?))
    }

    fn build(&self, device: usize, source: &Source<'_>) -> Result<(Binary, Box<dyn Module>)> {
        let compile = |source: &Source<'_>| Program::compile(self, device, source);
        let (program, kernels) = match (compile(source), source.kernels) {
            (program, Some(known)) => (program?, known.to_vec()),
            (Ok(program), None) => {
                let kernels = signature::read(&program, source, compile)?;
                (program, kernels)
            }
            (Err(error), None) if nvidia::choked_on_description(&error) => {
                signature::describe_apart(source, compile)?
            }
            (Err(error), None) => return Err(error),
        };
        Ok((Binary { image: program.image()?, kernels }, Box::new(program)))
    }
}
