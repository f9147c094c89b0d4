//! What other systems do in place of `linux.rs` and `shared_pages.rs`.

use crate::{Export, Mapping, Result, bail};

pub(crate) const HAS_IPC: bool = false;

pub(crate) fn confine_thread(_cores: &[usize]) {}

pub(crate) fn prefer_huge_pages(_start: *mut u8, _bytes: usize) {}

pub(crate) fn spare_children_the_exit_handlers() {}

pub(crate) fn export_granularity() -> usize {
    1
}

pub(crate) unsafe fn export_pages(_start: *mut u8, _bytes: usize) -> Result<Box<dyn Export>> {
    bail!(Unsupported, "processes can share memory only on Linux")
}

pub(crate) fn import_pages(_handle: &[u8], _bytes: usize) -> Result<Box<dyn Mapping>> {
    bail!(Unsupported, "processes can share memory only on Linux")
}
