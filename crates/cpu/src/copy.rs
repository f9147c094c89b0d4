//! Moving elements between strided memory and tiles. Only their size matters here.

use crate::loops::with_avx2;
use crate::machine::opaque;

/// Loads and stores at the same place in pages of this size can be mistaken for each other.
const PAGE: usize = 4096;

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
///
/// # Safety
/// So many can be read at `from` and written at `to`.
#[inline(always)]
pub unsafe fn bytes(to: usize, from: usize, bytes: usize) {
    // The C library makes long copies with `rep movsb`. On AMD's Zen 3 that is ten times slower
    // if the target lies just past the source within a page, as in `y[1:] = x[:-1]`.
    let stalls = bytes >= PAGE / 2 && (1..PIECE).contains(&(to.wrapping_sub(from) % PAGE));
    // SAFETY: both ranges are valid. `copy` lets them overlap, and the loop gets ones that do not.
    unsafe {
        if stalls && to.abs_diff(from) >= bytes {
            return bytes_in_pieces(to, from, bytes);
        }
        std::ptr::copy(from as *const u8, to as *mut u8, bytes);
    }
}

/// As [`bytes`], for ranges of at least a [`PIECE`] that are apart. It goes from the end, so that
/// no load has the place in its page of a store just before it.
#[inline(never)]
unsafe fn bytes_in_pieces(to: usize, from: usize, bytes: usize) {
    type Piece = [u8; PIECE];
    // SAFETY: each piece starts at least its length before the end of both ranges.
    let copy = |at: usize| unsafe { *((to + at) as *mut Piece) = *((from + at) as *const Piece) };
    with_avx2(
        #[inline(always)]
        || (1..=bytes / PIECE).for_each(|piece| copy(bytes - opaque(piece) * PIECE)),
    );
    copy(0);
}

/// Copies `count` elements between lines, each an address and a stride, that are one or are apart.
///
/// # Safety
/// Each line has `count` elements of `size` bytes, and those of `to` can be written.
pub unsafe fn line(size: usize, to: (usize, isize), from: (usize, isize), count: usize) {
    // SAFETY: only the first `count` elements of each line are touched, and `N` is their size.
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
    with_size!(size, N => with_avx2(
        #[inline(always)]
        // SAFETY: the caller vouches for the element and for room for its copies.
        || unsafe { fill::<N>(to, from, count) },
    ));
}

#[inline(always)]
unsafe fn fill<const N: usize>(to: usize, from: usize, count: usize) {
    // SAFETY: the caller vouches for the element and for room for its copies.
    unsafe {
        let element = *(from as *const [u8; N]);
        (0..count).for_each(|at| (to as *mut [u8; N]).add(at).write(element));
    }
}

/// Which way elements go between a box of strided memory and a tile in C order.
#[derive(Clone, Copy)]
pub enum TileCopy {
    /// Elements of this size go to the tile.
    Load(usize),
    /// Elements of this size come from the tile.
    Store(usize),
    /// The addresses themselves go to the tile, as 64-bit integers.
    Index,
}

impl TileCopy {
    /// Moves the elements of the box that starts at `address`; returns the end of the tile.
    ///
    /// # Safety
    /// The tile has room for them, and but for an index, each is valid and outside the tile.
    pub unsafe fn run(self, mut tile: usize, address: usize, dimensions: &[Dimension]) -> usize {
        const ONE: Dimension = (1, 0);
        let (outer, columns) = match *dimensions {
            [] => ([ONE, ONE], ONE),
            [columns] => ([ONE, ONE], columns),
            [rows, columns] => ([ONE, rows], columns),
            [planes, rows, columns] => ([planes, rows], columns),
            [(count, stride), ref inner @ ..] => {
                for at in 0..count {
                    // SAFETY: a part of the caller's box.
                    tile = unsafe { self.run(tile, step(address, at, stride), inner) };
                }
                return tile;
            }
        };
        let size = if let Self::Load(size) | Self::Store(size) = self { size } else { 8 };
        let rows = &BoxRows { tile, address, outer, bytes: columns.0 * size };
        let contiguous = columns.1 == size as isize;
        // SAFETY: the rows are those of the caller's box and tile.
        unsafe {
            match self {
                Self::Load(_) if contiguous => copy_rows::<true>(rows),
                Self::Store(_) if contiguous => copy_rows::<false>(rows),
                Self::Load(_) => with_size!(size, N => load::<N>(rows, columns)),
                Self::Store(_) => with_size!(size, N => store::<N>(rows, columns)),
                Self::Index => index(rows, columns),
            }
        }
        tile + outer[0].0 * outer[1].0 * rows.bytes
    }
}

/// The rows of a box of up to three dimensions, and of its tile.
struct BoxRows {
    tile: usize,
    address: usize,
    outer: [Dimension; 2],
    /// The length of a row of the tile.
    bytes: usize,
}

impl BoxRows {
    /// Calls `visit` with the start of each row, in the tile and in the box.
    #[inline(always)]
    fn each(&self, visit: impl Fn(usize, usize)) {
        let Self { mut tile, address, outer: [planes, rows], bytes } = *self;
        for plane in 0..planes.0 {
            let mut start = step(address, plane, planes.1);
            for _ in 0..rows.0 {
                visit(tile, start);
                (tile, start) = (tile + bytes, start.wrapping_add_signed(rows.1));
            }
        }
    }

    /// Calls `visit` with each cell of the tile, of `N` bytes, and the matching address.
    #[inline(always)]
    fn each_cell<const N: usize>(&self, (count, stride): Dimension, visit: impl Fn(usize, usize)) {
        self.each(
            #[inline(always)]
            |cell, start| {
                for at in 0..count {
                    visit(cell + at * N, step(start, at, stride));
                }
            },
        );
    }
}

/// The widest piece in which rows are moved.
const PIECE: usize = 32;
/// The bytes from which a row is worth a call of the C library.
const LONG_ROW: usize = 512;

/// Evaluates `$piece` for pieces of `$K` bytes, at offset `$at`, that cover each row of at least 8
/// bytes. The last may overlap the one before, so a short row takes no loop.
macro_rules! in_pieces {
    ($rows:ident, |$cell:ident, $start:ident, $at:ident, $K:ident| $piece:expr) => {{
        macro_rules! cover {
            ($size:expr, $before_last:expr) => {{
                const $K: usize = $size;
                let last = $rows.bytes - $K;
                $rows.each(
                    #[inline(always)]
                    |$cell, $start| {
                        for $at in ($before_last)(last).map(|piece: usize| piece * $K) {
                            $piece;
                        }
                        let $at = last;
                        $piece;
                    },
                )
            }};
        }
        match $rows.bytes {
            ..16 => cover!(8, |_| 0..1),
            16..PIECE => cover!(16, |_| 0..1),
            PIECE => cover!(PIECE, |_| 0..0),
            33..=64 => cover!(PIECE, |_| 0..1),
            _ => cover!(PIECE, |last: usize| (0..last.div_ceil(PIECE)).map(opaque)),
        }
    }};
}

/// Moves contiguous rows to the tile if it is to `LOAD`, and otherwise from it.
#[inline(never)]
unsafe fn copy_rows<const LOAD: bool>(rows: &BoxRows) {
    let copy = |cell: usize, start: usize, len: usize| {
        // SAFETY: each use below keeps within a row, of the tile and of the box.
        unsafe { if LOAD { bytes(cell, start, len) } else { bytes(start, cell, len) } }
    };
    match rows.bytes {
        len @ ..8 => rows.each_cell::<1>((len, 1), |cell, start| copy(cell, start, 1)),
        len @ LONG_ROW.. => rows.each(|cell, start| copy(cell, start, len)),
        _ => with_avx2(
            #[inline(always)]
            || in_pieces!(rows, |cell, start, at, K| copy(cell + at, start + at, K)),
        ),
    }
}

#[inline(never)]
unsafe fn load<const N: usize>(rows: &BoxRows, columns: Dimension) {
    // SAFETY: it is given a cell of the tile and an element of the box.
    let copy = |to, from| unsafe { bytes(to, from, N) };
    let size = N as isize;
    match columns {
        (_, 0) if rows.bytes >= 8 => with_avx2(
            #[inline(always)]
            || {
                in_pieces!(rows, |cell, start, at, K| {
                    // SAFETY: the piece is within the tile's row, and starts at one of its cells.
                    unsafe { fill::<N>(cell + at, start, K / N) }
                })
            },
        ),
        // With these strides known, the loop vectorises.
        (count @ 16.., stride) if stride == -size || stride == 2 * size => with_avx2(
            #[inline(always)]
            || match stride < 0 {
                true => rows.each_cell::<N>((count, -size), copy),
                false => rows.each_cell::<N>((count, 2 * size), copy),
            },
        ),
        (2, stride) => rows.each_cell::<N>((2, stride), copy),
        (3, stride) => rows.each_cell::<N>((3, stride), copy),
        (4, stride) => rows.each_cell::<N>((4, stride), copy),
        _ => rows.each_cell::<N>(columns, copy),
    }
}

#[inline(never)]
unsafe fn store<const N: usize>(rows: &BoxRows, columns: Dimension) {
    // SAFETY: it is given a cell of the tile and an element of the box.
    let copy = |from, to| unsafe { bytes(to, from, N) };
    match columns {
        (2, stride) => rows.each_cell::<N>((2, stride), copy),
        (3, stride) => rows.each_cell::<N>((3, stride), copy),
        _ => rows.each_cell::<N>(columns, copy),
    }
}

#[inline(never)]
unsafe fn index(rows: &BoxRows, columns: Dimension) {
    // SAFETY: it is given a cell of the tile.
    let write = |cell, position| unsafe { *(cell as *mut i64) = position as isize as i64 };
    with_avx2(
        #[inline(always)]
        || rows.each_cell::<8>(columns, write),
    );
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
