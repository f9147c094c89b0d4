//! Memory for intermediate results.

use crate::machine::prefer_huge_pages;
use std::cell::Cell;
use std::mem::MaybeUninit;

/// The bytes in a cache line.
pub const LINE: usize = 64;

/// The system refused this many bytes of working memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OutOfMemory(pub usize);

#[repr(align(64))]
struct Line(#[expect(dead_code, reason = "it gives the size")] MaybeUninit<[u8; LINE]>);

/// Uninitialised bytes that start a cache line.
#[derive(Default)]
pub struct AlignedBytes(Vec<Line>);

impl AlignedBytes {
    /// A buffer whose size follows the user's data.
    pub fn new(bytes: usize) -> Result<Self, OutOfMemory> {
        let mut lines = Vec::new();
        lines.try_reserve_exact(bytes.div_ceil(LINE)).map_err(|_| OutOfMemory(bytes))?;
        prefer_huge_pages(lines.as_mut_ptr() as usize, bytes);
        Ok(Self(lines))
    }

    pub fn address(&mut self) -> usize {
        self.0.as_mut_ptr() as usize
    }
}

/// The most bytes that [`with_scratch`] takes from the stack.
const ON_STACK: usize = 4096;

/// Calls `work` with the address of `bytes` that start a cache line and follow the user's data.
#[inline]
pub fn with_scratch<R>(
    bytes: usize,
    work: impl FnOnce(usize) -> Result<R, OutOfMemory>,
) -> Result<R, OutOfMemory> {
    let mut small = MaybeUninit::<[Line; ON_STACK / LINE]>::uninit();
    let mut large = if bytes > ON_STACK { Some(AlignedBytes::new(bytes)?) } else { None };
    work(large.as_mut().map_or(small.as_mut_ptr() as usize, AlignedBytes::address))
}

thread_local! {
    static SPARE: Cell<AlignedBytes> = const { Cell::new(AlignedBytes(Vec::new())) };
}

/// Calls `work` with the address of room for some tiles, which the thread keeps for the next time.
pub fn with_tiles<R>(bytes: usize, work: impl FnOnce(usize) -> R) -> R {
    let mut buffer = SPARE.try_with(Cell::take).unwrap_or_default();
    buffer.0.reserve(bytes.div_ceil(LINE));
    let result = work(buffer.address());
    // A thread that is ending keeps nothing.
    let _ = SPARE.try_with(|spare| spare.set(buffer));
    result
}

/// As [`with_tiles`], for so many bytes that the system may refuse them.
pub fn try_with_tiles<R>(bytes: usize, work: impl FnOnce(usize) -> R) -> Result<R, OutOfMemory> {
    let mut buffer = SPARE.try_with(Cell::take).unwrap_or_default();
    if buffer.0.capacity() * LINE < bytes {
        buffer = AlignedBytes::new(bytes)?;
    }
    let result = work(buffer.address());
    let _ = SPARE.try_with(|spare| spare.set(buffer));
    Ok(result)
}
