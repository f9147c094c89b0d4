//! What a Level Zero context makes: memory, queues and modules.

use super::api::one;
use super::handles::{Context, Device};
use super::module::Module;
use super::ocloc;
use super::queue::Queue;
use super::sys::*;
use crate::{Binary, Language, Result, Source, UsmKind, bail, spirv};

impl crate::Context for Context {
    fn allocate(
        &self,
        device: usize,
        kind: UsmKind,
        bytes: usize,
        align: usize,
    ) -> Result<*mut u8> {
        let Device { handle: device, ref info, .. } = self.devices[device];
        // More needs an extension, and kernels that are compiled for it.
        if bytes as u64 > info.max_mem_alloc_size {
            bail!(
                OutOfMemory,
                "the driver allows {} bytes in one allocation",
                info.max_mem_alloc_size
            );
        }
        let (api, context) = (self.api, self.handle());
        let (there, here) = (device_mem_alloc_desc::default(), host_mem_alloc_desc::default());
        // Every type of OpenCL C must fit.
        let align = align.max(128);
        // SAFETY: the context is valid, and the device is in it.
        let pointer = one(|made| unsafe {
            match kind {
                UsmKind::Device => {
                    api.zeMemAllocDevice(context, &there, bytes, align, device, made)
                }
                UsmKind::Shared => {
                    api.zeMemAllocShared(context, &there, &here, bytes, align, device, made)
                }
                UsmKind::Host => api.zeMemAllocHost(context, &here, bytes, align, made),
            }
        })?;
        Ok(pointer.0.cast())
    }

    unsafe fn free(&self, _: usize, _: UsmKind, pointer: *mut u8, _: usize, _: usize) {
        // SAFETY: the memory is of this context, and no longer in use.
        let _ = unsafe { self.api.zeMemFree(self.handle(), pointer) };
    }

    fn queue(&self, device: usize, profiling: bool) -> Result<Box<dyn crate::Queue>> {
        Ok(Box::new(Queue::new(self, device, profiling)?))
    }

    fn compile(&self, device: usize, source: &Source<'_>) -> Result<Binary> {
        Ok(self.build(device, source)?.0)
    }

    fn load(&self, device: usize, binary: &Binary) -> Result<Box<dyn crate::Module>> {
        Ok(Box::new(Module::new(self, device, MODULE_FORMAT_NATIVE, &binary.image, &[], &[])?))
    }

    fn build(
        &self,
        device: usize,
        source: &Source<'_>,
    ) -> Result<(Binary, Box<dyn crate::Module>)> {
        let (translated, mut options) =
            (Language::OpenClC == source.language, source.options.to_vec());
        let translated = translated
            .then(|| ocloc::translate(source, self.devices[device].details.id))
            .transpose()?;
        if translated.is_some() {
            // Macros, folders and warnings were for the first half of the compiler.
            let is_for_code =
                |option: &str| option.starts_with("-cl-") || option.starts_with("-ze-");
            options.retain(|option| is_for_code(option) && !option.starts_with("-cl-std"));
        }
        let code = translated.as_deref().unwrap_or(source.code);
        let mut kernels = match source.kernels {
            Some(known) => known.to_vec(),
            None => spirv::kernels(code)?,
        };
        let readers = spirv::readers_of_work_dim(code)?;
        kernels.iter_mut().for_each(|it| it.takes_dimensions = readers.contains(&it.symbol));
        let module =
            Module::new(self, device, MODULE_FORMAT_IL_SPIRV, code, &options, source.constants)?;
        Ok((Binary { image: module.image()?, kernels }, Box::new(module)))
    }
}
