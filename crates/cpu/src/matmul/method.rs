//! Chooses the kernel for a product, and runs it on one thread, on blocks that fit the caches.

use std::sync::LazyLock;

use super::kernels::{Kernels, ProductKernel, STREAMS};
use super::product::{MatrixView, Product, parts};
use crate::OutOfMemory;
use crate::buffer::{LINE, try_with_tiles};

/// The bytes that stay in a first-level cache.
const L1: usize = 32 << 10;
/// The terms that a tile adds before it updates the output.
const DEPTH: usize = 256;
/// The most rows or columns of a product that is limited by reading its other factor.
const THIN: usize = 16;
/// The bytes of the thin factor that inner products take at a time.
const THIN_BLOCK: usize = 128 << 10;
/// The panels of the left factor that are packed at a time.
const LEFT_PANELS: usize = 4;

/// The bytes of a block that stays in the second-level cache while other data streams through.
static L2_BLOCK: LazyLock<usize> =
    LazyLock::new(|| crate::machine::l2_bytes().clamp(256 << 10, 2 << 20) / 2);

#[derive(Clone, Copy, Debug, PartialEq)]
enum Strategy {
    Plain,
    Dots { pack_right: bool },
    Tiles { pack_left: bool, pack_right: bool },
}

/// How to compute a product, and any part of it.
pub struct Method {
    pub kernels: &'static Kernels,
    form: Strategy,
    /// The terms that are summed apart. Dividing a product at multiples of it changes no bits.
    pub depth: usize,
    /// Whether the factors have changed places.
    pub transposed: bool,
    /// About how long the product takes on one thread.
    pub nanoseconds: f32,
}

/// The kernel for a product with one element, unless it is better to pack a factor.
#[inline]
pub fn for_dot(kernels: &Kernels, product: &Product) -> Option<ProductKernel> {
    let size = kernels.size as isize;
    match [product.left.across, product.right.down] {
        strides if strides == [size; 2] && product.k > 3 => Some(kernels.dot),
        [a, b] if product.k >= 128 && a.abs() == size && b.abs() == size => None,
        _ => Some(kernels.plain),
    }
}

impl Method {
    /// Chooses by extents and strides, and rearranges `product` to suit. Its output is C-ordered.
    #[inline]
    pub fn choose(kernels: &'static Kernels, product: &mut Product) -> Self {
        let size = kernels.size as isize;
        let Product { m, n, k, left, right, .. } = *product;
        if left.across == -size && right.down == -size {
            product.left = MatrixView { across: size, ..left.from(0, k - 1) };
            product.right = MatrixView { down: size, ..right.from(k - 1, 0) };
        }
        let Product { left, right, .. } = *product;

        // Estimates, in multiplications of vectors.
        let vectors = |len: usize| ((len + kernels.lanes - 1) >> kernels.lanes.ilog2()) as f32;
        let [rows, columns, terms] = [m, n, k].map(|extent| extent as f32);
        let packing =
            |needed: bool, elements: f32| if needed { 80.0 + 2.0 * elements } else { 0.0 };
        let by_tiles = |rows: f32, n: usize, right: MatrixView| {
            // Fewer than eight sums wait for each other.
            (rows * vectors(n)).max(4.0) * (terms + 2.0)
                + packing(n > 1 && right.across != size, n as f32 * terms)
                + 30.0
        };
        let by_dots = |wide: MatrixView, thin: MatrixView, count: usize| match wide.across == size {
            true if count <= THIN => {
                rows * columns * (1.5 * vectors(k) + 8.0)
                    + packing(thin.down != size, count as f32 * terms)
            }
            _ => f32::INFINITY,
        };
        let tiles = by_tiles(rows, n, right);
        let plain = rows * columns * (2.0 * terms + if k <= 3 { 0.0 } else { 8.0 });
        // The output of a tile is contiguous, so only a vector can be computed as its transpose.
        let row_tiles = match n == 1 {
            true => by_tiles(1.0, m, left.transposed()),
            false => f32::INFINITY,
        };
        let dots = match m > n || m == n && left.across == size {
            true => (by_dots(left, right, n), false),
            false => (by_dots(right.transposed(), left.transposed(), m), true),
        };
        let cost = tiles.min(row_tiles).min(dots.0).min(plain);
        let transposed = if cost == dots.0 { dots.1 } else { cost == row_tiles };
        if transposed {
            *product = product.transposed();
        }
        let (form, depth) = if cost == dots.0 {
            let bytes = (product.n * kernels.size).next_power_of_two();
            (Strategy::Dots { pack_right: product.right.down != size }, THIN_BLOCK >> bytes.ilog2())
        } else if cost == tiles || cost == row_tiles {
            Self::blocking(kernels, product)
        } else {
            (Strategy::Plain, 16 * DEPTH)
        };
        let bytes = ((rows + columns) * terms + rows * columns) * size as f32;
        let nanoseconds = cost * kernels.nanoseconds + bytes * 0.02;
        Self { kernels, form, depth, transposed, nanoseconds }
    }

    /// What tiles pack, and their depth.
    #[inline]
    fn blocking(kernels: &Kernels, product: &Product) -> (Strategy, usize) {
        let &Product { m, n, k, left, right, .. } = product;
        // Whether a block's terms, at this stride, are too far apart to stay in cache.
        let scattered = |stride: isize| stride.unsigned_abs() * k.min(DEPTH) > L1 && k > STREAMS;
        let gaps = n > 1 && right.across != kernels.size as isize;
        let far_right = scattered(right.down);
        let far_left = m > 1 && scattered(left.across);
        let pack_right = gaps || far_right && m > THIN;
        let pack_left = far_left && n > 2 * THIN;
        // A factor that is hardly reused is read in place, a few of its rows at a time.
        let streams = far_right && !pack_right || far_left && !pack_left && m > THIN;
        let depth = match (streams, m.min(n)) {
            (false, _) => DEPTH,
            (true, 1) => STREAMS,
            (true, _) => 2 * STREAMS,
        };
        (Strategy::Tiles { pack_left, pack_right }, depth)
    }

    pub fn is_tiles(&self) -> bool {
        matches!(self.form, Strategy::Tiles { .. })
    }

    /// The least columns that are worth a task, and the most that are computed at a time.
    pub fn widths(&self, product: &Product) -> [usize; 2] {
        let (size, tile) = (self.kernels.size, self.kernels.tile_columns());
        let Strategy::Tiles { pack_left, pack_right } = self.form else { return [product.n; 2] };
        // What stays in cache is a block of the right factor, or a few rows of the output.
        let rows = self.depth.min(product.k).max(product.m.min(THIN));
        let most = (*L2_BLOCK / (rows * size * tile)).max(1) * tile;
        let least = match (pack_left, pack_right) {
            (true, _) => 8 * tile,
            (false, true) => 2 * tile,
            (false, false) => (4096 / size).next_multiple_of(tile),
        };
        [least.min(most), most]
    }

    /// Computes `product` on this thread.
    ///
    /// # Safety
    /// It is valid, and has the strides of the one for which this method was chosen.
    #[inline]
    pub unsafe fn run(&self, product: &Product) -> Result<(), OutOfMemory> {
        let kernels = self.kernels;
        // SAFETY: in each of these forms, the kernel takes the factors as they are.
        unsafe {
            match self.form {
                _ if product.k > self.depth => return self.run_blocks(product),
                Strategy::Plain => (kernels.plain)(product),
                Strategy::Dots { pack_right: false } => (kernels.dots)(product),
                Strategy::Tiles { pack_left: false, pack_right: false } if product.n <= DEPTH => {
                    self.tiles(product, self.panel_in_place())
                }
                _ => return self.run_blocks(product),
            }
        }
        Ok(())
    }

    /// As [`run`](Self::run), for a product that has several blocks or needs packing.
    unsafe fn run_blocks(&self, product: &Product) -> Result<(), OutOfMemory> {
        let (kernels, &Product { m, n, k, .. }) = (self.kernels, product);
        let (size, tile, depth) = (kernels.size, kernels.tile_columns(), self.depth.min(k));
        let width = self.widths(product)[1].min(n);
        let [left_bytes, right_bytes] = match self.form {
            Strategy::Plain => [0, 0],
            Strategy::Dots { pack_right } => [0, usize::from(pack_right) * n],
            Strategy::Tiles { pack_left, pack_right } => [
                usize::from(pack_left) * LEFT_PANELS * tile,
                usize::from(pack_right) * width.next_multiple_of(tile),
            ],
        }
        .map(|lines| (lines * depth * size).next_multiple_of(LINE));
        try_with_tiles(left_bytes + right_bytes, |buffer| {
            for columns in parts(product.needed_columns(m), width) {
                let unneeded = (columns.start as isize + 1 - product.diagonal).max(0) as usize;
                let strip = product.block(unneeded..m, columns);
                for terms in parts(k, depth) {
                    // SAFETY: this is a part of the product, and the buffers hold what it packs.
                    unsafe { self.run_block(strip.terms(terms), [buffer, buffer + left_bytes]) };
                }
            }
        })
    }

    /// Packs the factors of a valid product that need it into `buffers`, and multiplies them.
    unsafe fn run_block(&self, mut block: Product, buffers: [usize; 2]) {
        let (kernels, Product { m, n, k, .. }) = (self.kernels, block);
        let (size, tile) = (kernels.size, kernels.tile_columns());
        let panel_bytes = k * tile * size;
        // SAFETY: the buffers have room for the copies, which have the strides that kernels need.
        unsafe {
            match self.form {
                Strategy::Plain => (kernels.plain)(&block),
                Strategy::Dots { pack_right } => {
                    if pack_right {
                        let packed = MatrixView::contiguous(buffers[1], k, size);
                        (kernels.copy)(packed, block.right.transposed(), [n, k]);
                        block.right = packed.transposed();
                    }
                    (kernels.dots)(&block);
                }
                Strategy::Tiles { pack_left, pack_right } => {
                    let mut panel = self.panel_in_place();
                    if pack_right {
                        (kernels.pack)(buffers[1], block.right, [k, n]);
                        block.right = MatrixView::contiguous(buffers[1], tile, size);
                        panel = panel_bytes as isize;
                    }
                    if !pack_left {
                        return self.tiles(&block, panel);
                    }
                    for rows in parts(m, LEFT_PANELS * tile) {
                        let band = block.block(rows, 0..n);
                        (kernels.pack)(buffers[0], band.left.transposed(), [k, band.m]);
                        for (index, rows) in parts(band.m, tile).enumerate() {
                            let packed = buffers[0] + index * panel_bytes;
                            let left = MatrixView::contiguous(packed, tile, size).transposed();
                            self.tiles(&Product { left, ..band.block(rows, 0..n) }, panel);
                        }
                    }
                }
            }
        }
    }

    /// The bytes between the columns of two tiles in a right factor that is not packed.
    #[inline]
    fn panel_in_place(&self) -> isize {
        (self.kernels.tile_columns() * self.kernels.size) as isize
    }

    /// Covers a product that is as [`Tiles`](super::kernels::Tiles) need with the tallest that fit.
    #[inline]
    unsafe fn tiles(&self, product: &Product, panel: isize) {
        let mut row = 0;
        while row < product.m {
            let kind = (product.m - row).min(self.kernels.tile_rows()).ilog2() as usize;
            let end = row + (1 << kind);
            // SAFETY: the tile's rows end within the product.
            unsafe { self.kernels.tiles[kind](product, row, product.needed_columns(end), panel) };
            row = end;
        }
    }
}
