//! Contexts.

use super::card::Card;
use super::ipc::{Exported, Mapped};
use super::kernel::Image;
use super::queue::Stream;
use super::signatures;
use crate::{
    Binary, Context, Export, Language, Mapping, Module, Queue, Result, Source, UsmKind, bail,
};

/// The cards of a context. All the cards of a process share one address space already.
pub(super) struct CardContext(pub Vec<&'static Card>);

impl Context for CardContext {
    fn allocate(&self, device: usize, kind: UsmKind, bytes: usize, _: usize) -> Result<*mut u8> {
        self.0[device].allocate(kind, bytes)
    }

    unsafe fn free(&self, device: usize, kind: UsmKind, pointer: *mut u8, bytes: usize, _: usize) {
        // SAFETY: the caller says that the allocation is live and unused, and how it was made.
        unsafe { self.0[device].free(kind, pointer, bytes) }
    }

    unsafe fn export(
        &self,
        device: usize,
        pointer: *mut u8,
        offset: usize,
        _: usize,
    ) -> Result<Box<dyn Export>> {
        // SAFETY: the caller gives the start of an allocation of this card.
        Ok(Box::new(unsafe { Exported::new(self.0[device], pointer, offset) }?))
    }

    fn import(&self, device: usize, handle: &[u8], _: usize) -> Result<Box<dyn Mapping>> {
        Ok(Box::new(Mapped::open(self.0[device], handle)?))
    }

    fn queue(&self, device: usize, profiling: bool) -> Result<Box<dyn Queue>> {
        Ok(Box::new(Stream::new(self.0[device], profiling)?))
    }

    fn compile(&self, device: usize, source: &Source<'_>) -> Result<Binary> {
        let code = String::from_utf8_lossy(source.code);
        if source.language != Language::Ptx {
            return self.0[device].rtc()?.compile(&code, source.options, source.kernels);
        }
        if let [option, ..] = source.options {
            bail!(Build, "PTX takes no options, but {option:?} was given");
        }
        // The driver assembles PTX as it loads it, and refuses comments that are not ASCII.
        let code = signatures::without_comments(&code);
        Ok(Binary { kernels: signatures::of_ptx(&code)?, image: (code + "\n\0").into_bytes() })
    }

    fn load(&self, device: usize, binary: &Binary) -> Result<Box<dyn Module>> {
        Ok(Box::new(Image::load(self.0[device], &binary.image)?))
    }
}
