//! Memory of the built-in CPU device. All three kinds of USM are ordinary memory.

use super::info::ALIGNMENT;
use super::kernels;
use super::queue::Queue;
use crate::{Binary, Module, Result, Source, ThreadPool, UsmKind, bail, error, system};
use std::alloc::Layout;
use std::sync::Arc;

const HUGE_PAGE: usize = 2 << 20;

pub(super) struct Context {
    /// The threads of each device.
    pub pools: Vec<Arc<ThreadPool>>,
    /// The bytes of physical memory, or 0 if that is not known.
    pub memory: u64,
}

fn layout(bytes: usize, align: usize) -> Option<Layout> {
    let least = if bytes >= 2 * HUGE_PAGE { HUGE_PAGE } else { ALIGNMENT };
    Layout::from_size_align(bytes, align.max(least)).ok()
}

impl crate::Context for Context {
    fn allocate(&self, _: usize, _: UsmKind, bytes: usize, align: usize) -> Result<*mut u8> {
        // A system that overcommits would grant more than it has, and kill the process later.
        if self.memory != 0 && bytes as u64 > self.memory {
            bail!(OutOfMemory, "the machine has {} bytes of memory in all", self.memory);
        }
        let refused = || error!(OutOfMemory, "the system refused to allocate {bytes} bytes");
        let layout = layout(bytes, align).ok_or_else(refused)?;
        // SAFETY: the size is not zero.
        let pointer = unsafe { std::alloc::alloc(layout) };
        if pointer.is_null() {
            return Err(refused());
        }
        if layout.align() >= HUGE_PAGE {
            system::prefer_huge_pages(pointer, bytes);
        }
        Ok(pointer)
    }

    unsafe fn free(&self, _: usize, _: UsmKind, pointer: *mut u8, bytes: usize, align: usize) {
        if let Some(layout) = layout(bytes, align) {
            // SAFETY: the block is live and was allocated with this layout.
            unsafe { std::alloc::dealloc(pointer, layout) };
        }
    }

    fn export_granularity(&self) -> usize {
        system::export_granularity()
    }

    unsafe fn export(
        &self,
        _: usize,
        pointer: *mut u8,
        offset: usize,
        bytes: usize,
    ) -> Result<Box<dyn crate::Export>> {
        // SAFETY: the granularity is a page, so the caller has all the pages of the range.
        unsafe { system::export_pages(pointer.add(offset), bytes) }
    }

    fn import(&self, _: usize, handle: &[u8], bytes: usize) -> Result<Box<dyn crate::Mapping>> {
        system::import_pages(handle, bytes)
    }

    fn queue(&self, device: usize, profiling: bool) -> Result<Box<dyn crate::Queue>> {
        Ok(Box::new(Queue::new(Arc::clone(&self.pools[device]), profiling)))
    }

    fn compile(&self, _: usize, source: &Source<'_>) -> Result<Binary> {
        kernels::context()?.compile(0, source)
    }

    fn load(&self, _: usize, binary: &Binary) -> Result<Box<dyn Module>> {
        Ok(Box::new(kernels::Module(kernels::context()?.load(0, binary)?)))
    }

    fn build(&self, _: usize, source: &Source<'_>) -> Result<(Binary, Box<dyn Module>)> {
        let (binary, module) = kernels::context()?.build(0, source)?;
        Ok((binary, Box::new(kernels::Module(module))))
    }
}
