//! Blocks of memory whose addresses machine code holds.

use std::alloc::Layout;
use std::collections::BTreeMap;
use std::ptr::NonNull;

use crate::host::PrintfFormat;

/// Zeroed memory. The system commits a large block only as it is used.
pub struct ZeroedMemory {
    start: NonNull<u8>,
    layout: Layout,
    padding: usize,
}

// SAFETY: it owns its block, and only gives out raw pointers.
unsafe impl Send for ZeroedMemory {}
// SAFETY: its own methods never touch the block.
unsafe impl Sync for ZeroedMemory {}

impl ZeroedMemory {
    /// `None` if the system refuses.
    pub fn new(size: usize, align: usize) -> Option<Self> {
        // Asked for an alignment, the allocator would write every zero.
        let layout = Layout::array::<u8>(size.checked_add(align)?).ok()?;
        // SAFETY: the size is not zero, as the alignment is not.
        let start = NonNull::new(unsafe { std::alloc::alloc_zeroed(layout) })?;
        let padding = start.addr().get().next_multiple_of(align) - start.addr().get();
        Some(Self { start, layout, padding })
    }

    pub fn as_ptr(&self) -> *mut u8 {
        self.start.as_ptr().wrapping_add(self.padding)
    }
}

impl Drop for ZeroedMemory {
    fn drop(&mut self) {
        // SAFETY: the block was allocated with this layout.
        unsafe { std::alloc::dealloc(self.start.as_ptr(), self.layout) };
    }
}

/// What lives as long as a program: its variables outside functions, its strings and its formats.
#[derive(Default)]
pub struct Data {
    /// By address: the memory, its size, and whether it never changes.
    objects: BTreeMap<u64, (ZeroedMemory, usize, bool)>,
    #[expect(clippy::vec_box, reason = "the code holds their addresses")]
    formats: Vec<Box<PrintfFormat>>,
}

impl Data {
    /// The address of a new object, unless the system refuses.
    pub fn allocate(&mut self, size: usize, align: usize, is_constant: bool) -> Option<u64> {
        let memory = ZeroedMemory::new(size, align)?;
        let address = memory.as_ptr().expose_provenance() as u64;
        self.objects.insert(address, (memory, size, is_constant));
        Some(address)
    }

    pub fn add_format(&mut self, format: PrintfFormat) -> u64 {
        self.formats.push(format.into());
        std::ptr::from_ref(&*self.formats[self.formats.len() - 1]).expose_provenance() as u64
    }

    /// So many bytes at `address`, if they are within an object, and whether that is constant. It
    /// is for compiling: no kernel may have been launched.
    pub fn bytes(&mut self, address: u64, count: usize) -> Option<(&mut [u8], bool)> {
        let (start, (memory, size, is_constant)) = self.objects.range(..=address).next_back()?;
        // SAFETY: the object has this size, and nothing else uses it before a launch.
        let all = unsafe { std::slice::from_raw_parts_mut(memory.as_ptr(), *size) };
        Some((all.get_mut((address - start) as usize..)?.get_mut(..count)?, *is_constant))
    }
}
