//! Moving elements between strided memory and tiles. Only their size matters here.

/// An extent and its stride in bytes.
pub type Dimension = (usize, isize);

/// Evaluates `body` with the constant `N` equal to the size of an element.
macro_rules! with_size {
    ($size:expr, $N:ident => $body:expr) => {
        with_size!($size, $N => $body; 1 2 4 8 16)
    };
    ($size:expr, $N:ident => $body:expr; $($bytes:literal)*) => {
        match $size {
            $($bytes => {
                const $N: usize = $bytes;
                $body
            })*
            _ => unreachable!("no element has this size"),
        }
    };
}
pub(crate) use with_size;

/// `address` moved by `count` strides.
#[inline(always)]
pub fn step(address: usize, count: usize, stride: isize) -> usize {
    address.wrapping_add(count.wrapping_mul(stride as usize))
}

/// Copies `bytes`.
#[inline(always)]
pub unsafe fn bytes(to: usize, from: usize, bytes: usize) {
    // SAFETY: the caller vouches for both ranges.
    unsafe { std::ptr::copy(from as *const u8, to as *mut u8, bytes) }
}

/// Copies `count` elements between lines, each an address and a stride, that are one or are apart.
pub unsafe fn line(size: usize, to: (usize, isize), from: (usize, isize), count: usize) {
    // SAFETY: the caller vouches for both lines.
    with_size!(size, N => unsafe {
        if (to.1, from.1) == (N as isize, N as isize) {
            return bytes(to.0, from.0, count * N);
        }
        for at in 0..count {
            bytes(step(to.0, at, to.1), step(from.0, at, from.1), N);
        }
    });
}

/// Writes `count` copies of the element at `from`.
pub unsafe fn splat(size: usize, to: usize, from: usize, count: usize) {
    // SAFETY: the caller vouches for the element and for room for its copies.
    with_size!(size, N => unsafe { fill::<N>(to, from, count) });
}

#[inline(always)]
unsafe fn fill<const N: usize>(to: usize, from: usize, count: usize) {
    // SAFETY: as for `splat`.
    unsafe {
        let element = *(from as *const [u8; N]);
        std::slice::from_raw_parts_mut(to as *mut [u8; N], count).fill(element);
    }
}

/// Which way elements go between a box of strided memory and a tile in C order.
#[derive(Clone, Copy)]
pub enum Transfer {
    /// Elements of this size go to the tile.
    Load(usize),
    /// Elements of this size come from the tile.
    Store(usize),
    /// The addresses themselves go to the tile, as 64-bit integers.
    Index,
}

impl Transfer {
    /// Moves the elements of the box that starts at `address`; returns the end of the tile.
    ///
    /// # Safety
    /// The tile has room for them, and but for an index, each is valid and outside the tile.
    pub unsafe fn run(self, mut tile: usize, address: usize, dimensions: &[Dimension]) -> usize {
        let (rows, columns) = match *dimensions {
            [] => ((1, 0), (1, 0)),
            [columns] => ((1, 0), columns),
            [rows, columns] => (rows, columns),
            [(count, stride), ref inner @ ..] => {
                for at in 0..count {
                    // SAFETY: a part of the caller's box.
                    tile = unsafe { self.run(tile, step(address, at, stride), inner) };
                }
                return tile;
            }
        };
        // SAFETY: the caller's contract.
        unsafe {
            match self {
                Self::Load(size) => with_size!(size, N => load::<N>(tile, address, rows, columns)),
                Self::Store(size) => {
                    with_size!(size, N => store::<N>(tile, address, rows, columns))
                }
                Self::Index => each::<8>(tile, address, rows, columns, |cell, position| {
                    *(cell as *mut i64) = position as isize as i64;
                }),
            }
        }
    }
}

/// Calls `visit` with each cell of the tile and the matching address. Short rows are unrolled.
#[inline(always)]
fn each<const N: usize>(
    tile: usize,
    address: usize,
    rows: Dimension,
    (columns, stride): Dimension,
    visit: impl Fn(usize, usize) + Copy,
) -> usize {
    macro_rules! with_columns {
        ($columns:expr) => {
            each_row(tile, $columns * N, address, rows, |cell, start| {
                for at in 0..$columns {
                    visit(cell + at * N, step(start, at, stride));
                }
            })
        };
    }
    match columns {
        2 => with_columns!(2),
        3 => with_columns!(3),
        4 => with_columns!(4),
        _ => with_columns!(columns),
    }
}

#[inline(always)]
fn each_row(
    tile: usize,
    row_bytes: usize,
    address: usize,
    (rows, stride): Dimension,
    visit: impl Fn(usize, usize),
) -> usize {
    for row in 0..rows {
        visit(tile + row * row_bytes, step(address, row, stride));
    }
    tile + rows * row_bytes
}

/// The number of elements from which a row is copied or filled as a whole.
const LONG_ROW: usize = 8;

#[inline(never)]
unsafe fn load<const N: usize>(
    tile: usize,
    from: usize,
    rows: Dimension,
    columns: Dimension,
) -> usize {
    let row = columns.0 * N;
    // SAFETY: as for `Transfer::run`.
    unsafe {
        match columns {
            // A call would take longer than the copy.
            (_, stride) if stride == N as isize && row == 32 => {
                each_row(tile, row, from, rows, |to, from| bytes(to, from, 32))
            }
            (_, stride) if stride == N as isize && row == 64 => {
                each_row(tile, row, from, rows, |to, from| bytes(to, from, 64))
            }
            (count @ LONG_ROW.., 0) => {
                each_row(tile, row, from, rows, |to, from| fill::<N>(to, from, count))
            }
            (LONG_ROW.., stride) if stride == N as isize => {
                each_row(tile, row, from, rows, |to, from| bytes(to, from, row))
            }
            _ => each::<N>(tile, from, rows, columns, |to, from| bytes(to, from, N)),
        }
    }
}

#[inline(never)]
unsafe fn store<const N: usize>(
    tile: usize,
    to: usize,
    rows: Dimension,
    columns: Dimension,
) -> usize {
    let row = columns.0 * N;
    // SAFETY: as for `Transfer::run`.
    unsafe {
        match columns {
            (LONG_ROW.., stride) if stride == N as isize => {
                each_row(tile, row, to, rows, |from, to| bytes(to, from, row))
            }
            _ => each::<N>(tile, to, rows, columns, |from, to| bytes(to, from, N)),
        }
    }
}

/// Fills a tile with the elements that lie so many bytes past `base` as the `i64` at `offsets` say.
pub unsafe fn gather(size: usize, tile: usize, base: usize, offsets: usize, count: usize) {
    // SAFETY: the caller vouches for the offsets, what they lead to, and the tile.
    with_size!(size, N => unsafe {
        let offsets = std::slice::from_raw_parts(offsets as *const i64, count);
        for (at, &offset) in offsets.iter().enumerate() {
            bytes(tile + at * N, base.wrapping_add(offset as usize), N);
        }
    });
}

/// Asks for the cache line at `address`, which need not be valid.
#[inline(always)]
pub fn prefetch(address: usize) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch never faults, and every x86-64 processor has it.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T1>(address as *const i8);
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = address;
}
