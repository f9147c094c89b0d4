//! The innermost loops of products, for each type and SIMD level.
//!
//! An element has `P` parts: 1 if it is real, and 2 if it is complex.

#![expect(clippy::needless_range_loop, reason = "indices name registers, and give addresses")]

use std::num::Wrapping;

use anyq_ir::DType;

use super::packing;
use super::packing::TILE_VECTORS;
use super::product::{MatrixView, Product, Update};
use super::simd::{LaneType, ProductVector, prefetch};
use crate::buffer::LINE;
use crate::copy::step;
use crate::loops::Level;

/// The rows of a matrix that can be read side by side at the speed of memory.
pub const STREAMS: usize = 8;

/// Computes a valid product.
pub type ProductKernel = unsafe fn(&Product);

/// Computes so many of the first columns of a tile's rows of a valid product, from this row on.
///
/// The rows of the output and of the right factor are contiguous, except that the last argument
/// gives the bytes from the factor's columns for one tile to those for the next.
pub type Tiles = unsafe fn(&Product, usize, usize, isize);

/// The loops for one type at one level. They may be called if the processor has that level.
pub struct Kernels {
    /// The bytes in an element.
    pub size: usize,
    /// The elements in a vector.
    pub lanes: usize,
    /// About how long a multiplication and an addition of vectors take.
    pub nanoseconds: f32,
    /// Outer-product kernels for 1, 2, 4... rows.
    pub tiles: &'static [Tiles],
    /// The inner-product kernel. The left factor's rows and the right's columns are contiguous.
    pub dots: ProductKernel,
    /// The same for a product with one element.
    pub dot: ProductKernel,
    /// Scalar loops, for any strides.
    pub plain: ProductKernel,
    /// See [`packing::panels`].
    pub pack: unsafe fn(usize, MatrixView, [usize; 2]),
    /// See [`packing::copy`].
    pub copy: unsafe fn(MatrixView, MatrixView, [usize; 2]),
    /// Adds so many elements at the second address to those at the first.
    pub add: unsafe fn(usize, usize, usize),
}

/// Defines a module whose `kernels!` compiles the loops with these attributes.
macro_rules! level {
    ($level:ident $(, #[$features:meta])?) => {
        mod $level {
            use super::*;

            level!(@ $(#[$features])? tiles[, const R: usize][, R]
                (product: &Product, row: usize, columns: usize, panel: isize));
            level!(@ $(#[$features])? dots[][](product: &Product));
            level!(@ $(#[$features])? dot[][](product: &Product));
            level!(@ $(#[$features])? plain[][](product: &Product));
            level!(@ $(#[$features])? pack[][](to: usize, from: MatrixView, shape: [usize; 2]));
            level!(@ $(#[$features])? copy[][](to: MatrixView, from: MatrixView, shape: [usize; 2]));
        }
    };
    (@ $(#[$features:meta])? $name:ident[$($generics:tt)*][$($arguments:tt)*]
        ($($parameter:ident: $type:ty),*)) => {
        $(#[$features])?
        pub unsafe fn $name<V: ProductVector, const P: usize $($generics)*>($($parameter: $type),*) {
            // SAFETY: the caller has this level's features, and its operands are passed on
            // unchanged to the function of the same name.
            unsafe { super::$name::<V, P $($arguments)*>($($parameter),*) }
        }
    };
}
level!(base);
#[cfg(target_arch = "x86_64")]
level!(avx2, #[target_feature(enable = "avx2,fma")]);
#[cfg(target_arch = "x86_64")]
level!(avx512, #[target_feature(enable = "avx512bw,avx512dq,avx512vl")]);

/// The kernels of a level, with tiles of so many rows of registers.
macro_rules! kernels {
    ($level:ident, $V:ty, $P:literal, [$($rows:literal)*], $nanoseconds:literal) => {
        &Kernels {
            size: $P * size_of::<<$V as ProductVector>::Lane>(),
            lanes: <$V>::LANES / $P,
            nanoseconds: $nanoseconds * $P as f32,
            tiles: &[$($level::tiles::<$V, $P, $rows>),*],
            dots: $level::dots::<$V, $P>,
            dot: $level::dot::<$V, $P>,
            plain: $level::plain::<$V, $P>,
            pack: $level::pack::<$V, $P>,
            copy: $level::copy::<$V, $P>,
            add: add::<<$V as ProductVector>::Lane, $P>,
        }
    };
}

impl Kernels {
    /// The kernels for `dtype`, which is neither `bool` nor `float16`.
    #[inline]
    pub fn of(level: Level, dtype: DType) -> &'static Self {
        #[cfg(target_arch = "x86_64")]
        {
            use std::arch::x86_64::{__m256, __m256d, __m512, __m512d};
            match (level, dtype) {
                (Level::Avx512, DType::F32) => return kernels!(avx512, __m512, 1, [1 2 4 8], 0.16),
                (Level::Avx512, DType::F64) => return kernels!(avx512, __m512d, 1, [1 2 4 8], 0.16),
                (Level::Avx512, DType::C64) => return kernels!(avx512, __m512, 2, [2 4 8], 0.16),
                (Level::Avx512, DType::C128) => return kernels!(avx512, __m512d, 2, [2 4 8], 0.16),
                (Level::Fma, DType::F32) => return kernels!(avx2, __m256, 1, [1 2 4], 0.16),
                (Level::Fma, DType::F64) => return kernels!(avx2, __m256d, 1, [1 2 4], 0.16),
                (Level::Fma, DType::C64) => return kernels!(avx2, __m256, 2, [2 4], 0.16),
                (Level::Fma, DType::C128) => return kernels!(avx2, __m256d, 2, [2 4], 0.16),
                _ => {}
            }
        }
        match (level, dtype, dtype.size()) {
            (_, DType::F32, _) => kernels!(base, [f32; 4], 1, [1 2 4], 0.3),
            (_, DType::F64, _) => kernels!(base, [f64; 2], 1, [1 2 4], 0.3),
            (_, DType::C64, _) => kernels!(base, [f32; 4], 2, [2 4], 0.3),
            (_, DType::C128, _) => kernels!(base, [f64; 2], 2, [2 4], 0.3),
            (.., 1) => kernels!(base, [Wrapping<u8>; 8], 1, [1 2], 1.0),
            (.., 2) => kernels!(base, [Wrapping<u16>; 8], 1, [1 2], 0.5),
            (.., 4) => kernels!(base, [Wrapping<u32>; 4], 1, [1 2], 0.7),
            _ => kernels!(base, [Wrapping<u64>; 2], 1, [1 2], 0.7),
        }
    }

    /// The rows of the tallest tile, which divide its columns.
    #[inline]
    pub fn tile_rows(&self) -> usize {
        1 << (self.tiles.len() - 1)
    }

    /// The columns of a tile.
    #[inline]
    pub fn tile_columns(&self) -> usize {
        TILE_VECTORS * self.lanes
    }
}

/// Reads part number `part` of an element.
#[inline(always)]
unsafe fn read<T>(address: usize, part: usize) -> T {
    // SAFETY: callers give the address of an element with such a part.
    unsafe { (address as *const T).add(part).read_unaligned() }
}

/// See [`Tiles`]. A tile has `R / P` rows.
#[inline(always)]
unsafe fn tiles<V: ProductVector, const P: usize, const R: usize>(
    product: &Product,
    row: usize,
    columns: usize,
    panel: isize,
) {
    let left = product.left.at(row, 0);
    let (mut right, mut output) = (product.right.address, product.output.at(row, 0));
    let mut lanes = columns * P;
    // SAFETY: each tile is within the product, since the mask ends the last at its last column.
    unsafe {
        while lanes >= TILE_VECTORS * V::LANES {
            tile::<V, P, R, TILE_VECTORS>(product, [left, right, output], None);
            right = right.wrapping_add_signed(panel);
            output += TILE_VECTORS * size_of::<V>();
            lanes -= TILE_VECTORS * V::LANES;
        }
        if lanes > 0 {
            let (corners, mask) = ([left, right, output], V::mask((lanes - 1) % V::LANES + 1));
            match lanes.div_ceil(V::LANES) {
                1 => tile::<V, P, R, 1>(product, corners, Some(mask)),
                2 => tile::<V, P, R, 2>(product, corners, Some(mask)),
                _ => tile::<V, P, R, 3>(product, corners, Some(mask)),
            }
        }
    }
}

/// Sums outer products in `R` by `W` registers. The mask is that of the last vector in a row.
///
/// The real and the imaginary parts of the left factor have a row of registers each, so the loop
/// is the same for complex numbers.
#[inline(always)]
unsafe fn tile<V: ProductVector, const P: usize, const R: usize, const W: usize>(
    product: &Product,
    [mut left, mut right, output]: [usize; 3],
    mask: Option<V::Mask>,
) {
    /// With fewer terms, the output would not arrive in time.
    const WORTH_PREFETCHING: usize = 64;
    /// How many bytes ahead the right factor is fetched: down a panel, or along a streamed row.
    const AHEAD: usize = 768;
    let whole = mask.is_none();
    let mask = |vector: usize| mask.filter(|_| vector == W - 1);
    let output =
        MatrixView { address: output, down: product.output.down, across: size_of::<V>() as _ };
    if product.k >= WORTH_PREFETCHING {
        for row in 0..R / P {
            for line in 0..=W * size_of::<V>() / LINE {
                prefetch(output.at(row, 0) + line * LINE);
            }
        }
    }
    // SAFETY: the caller gives the corners of a tile within the product, and all addresses are
    // within its `k` terms, `R / P` rows and `W` vectors.
    unsafe {
        let zero = V::splat(LaneType::of(0));
        let mut sums = [[zero; W]; R];
        macro_rules! add_term {
            () => {
                let mut terms = [zero; W];
                for w in 0..W {
                    terms[w] = V::load(right + w * size_of::<V>(), mask(w));
                }
                for line in 0..if whole { (W * size_of::<V>()).div_ceil(LINE) } else { 0 } {
                    prefetch(right + AHEAD + line * LINE);
                }
                for r in 0..R {
                    let factor = V::splat(read(step(left, r / P, product.left.down), r % P));
                    for w in 0..W {
                        sums[r][w] = factor.multiply_add(terms[w], sums[r][w]);
                    }
                }
                left = left.wrapping_add_signed(product.left.across);
                right = right.wrapping_add_signed(product.right.down);
            };
        }
        // With a load instruction for each row of a streamed factor, the processor's prefetcher
        // follows the rows and not the columns.
        if R == P && whole && product.k == STREAMS {
            for _ in 0..STREAMS {
                add_term!();
            }
        } else {
            // A term of four rows is too short to hide the cost of the loop.
            let unrolled = if R == 4 && whole { product.k / 4 } else { 0 };
            for _ in 0..unrolled {
                for _ in 0..4 {
                    add_term!();
                }
            }
            for _ in 4 * unrolled..product.k {
                add_term!();
            }
        }
        if P == 2 {
            let signs = [[V::Lane::of(-1), V::Lane::of(1)]; 8];
            let signs = V::load(signs.as_ptr() as usize, None);
            for row in 0..R / P {
                for w in 0..W {
                    let imaginary = sums[2 * row + 1][w].swap_pairs();
                    sums[row][w] = imaginary.multiply_add(signs, sums[2 * row][w]);
                }
            }
        }
        if product.update != Update::Replace {
            for row in 0..R / P {
                for w in 0..W {
                    sums[row][w] = sums[row][w].add(V::load(output.at(row, w), mask(w)));
                }
            }
        }
        for row in 0..R / P {
            for w in 0..W {
                sums[row][w].store(output.at(row, w), mask(w));
            }
        }
    }
}

/// Updates an element of the output.
#[inline(always)]
unsafe fn put<T: LaneType, const P: usize>(address: usize, value: [T; 2], update: Update) {
    for part in 0..P {
        // SAFETY: callers give the address of an element of their output, which has `P` parts.
        unsafe {
            let new = match update {
                Update::Replace => value[part],
                Update::Add => read::<T>(address, part) + value[part],
            };
            (address as *mut T).add(part).write_unaligned(new);
        }
    }
}

/// See [`Kernels::dots`]. The last `m % 4` rows add their terms in another order than the others.
#[inline(always)]
unsafe fn dots<V: ProductVector, const P: usize>(product: &Product) {
    let &Product { m, n, .. } = product;
    // A block takes a row from each of several equal parts, which makes long streams even of short
    // rows. One real column leaves registers for more streams.
    let streamed = if P == 1 && n == 1 { m / STREAMS } else { 0 };
    let first = STREAMS * streamed;
    let spacing = (m - first) / 4;
    // SAFETY: the conditions keep each block within the product's rows and columns.
    unsafe {
        for row in 0..streamed {
            dot_block::<V, P, STREAMS, 1, 1>(product, [row, 0], streamed);
        }
        for row in first..first + spacing {
            let mut column = 0;
            while P == 1 && column + 2 <= n {
                dot_block::<V, P, 4, 2, 1>(product, [row, column], spacing);
                column += 2;
            }
            for column in column..n {
                dot_block::<V, P, 4, 1, 1>(product, [row, column], spacing);
            }
        }
        for row in first + 4 * spacing..m {
            for column in 0..n {
                dot_block::<V, P, 1, 1, 4>(product, [row, column], 1);
            }
        }
    }
}

#[inline(always)]
unsafe fn dot<V: ProductVector, const P: usize>(product: &Product) {
    // SAFETY: the block is the product's one element.
    unsafe { dot_block::<V, P, 1, 1, 4>(product, [0, 0], 1) }
}

/// Computes `R` by `C` inner products, each in `U` sums, which hide the latency of an addition.
/// Their rows are `spacing` apart.
///
/// Complex ones also sum the products with the right factor's parts exchanged.
#[inline(always)]
unsafe fn dot_block<
    V: ProductVector,
    const P: usize,
    const R: usize,
    const C: usize,
    const U: usize,
>(
    product: &Product,
    [row, column]: [usize; 2],
    spacing: usize,
) {
    let (left, right) = (product.left.from(row, 0), product.right.from(0, column));
    let bytes = product.k * P * size_of::<V::Lane>();
    // SAFETY: the block is within the product, whose rows on the left and columns on the right
    // have `bytes` contiguous bytes. The mask ends the last vector there.
    unsafe {
        let zero = V::splat(LaneType::of(0));
        let mut sums = [[[[zero; P]; C]; R]; U];
        let mut at = 0;
        // With few rows, taking a run of vectors from one before the next reads memory faster.
        let run = if U > 1 || R == STREAMS { U } else { 4 / C };
        macro_rules! add_vectors {
            ($count:expr, $mask:expr) => {
                let mut terms = [[zero; 4]; C];
                for c in 0..C {
                    for v in 0..$count {
                        terms[c][v] = V::load(right.at(0, c) + at + v * size_of::<V>(), $mask);
                    }
                }
                for r in 0..R {
                    for v in 0..$count {
                        let address = left.at(r * spacing, 0) + at + v * size_of::<V>();
                        let factors = V::load(address, $mask);
                        for c in 0..C {
                            let (sums, terms) = (&mut sums[v % U][r][c], terms[c][v]);
                            sums[0] = factors.multiply_add(terms, sums[0]);
                            if P == 2 {
                                sums[P - 1] = factors.multiply_add(terms.swap_pairs(), sums[P - 1]);
                            }
                        }
                    }
                }
            };
        }
        while at + run * size_of::<V>() <= bytes {
            add_vectors!(run, None);
            at += run * size_of::<V>();
        }
        while at + size_of::<V>() <= bytes {
            add_vectors!(1, None);
            at += size_of::<V>();
        }
        if at < bytes {
            let mask = V::mask((bytes - at) / size_of::<V::Lane>());
            add_vectors!(1, Some(mask));
        }
        for r in 0..R {
            for c in 0..C {
                let mut value = [LaneType::of(0); 2];
                for part in 0..P {
                    let mut sum = sums[0][r][c][part];
                    for u in 1..U {
                        sum = sum.add(sums[u][r][c][part]);
                    }
                    let [even, odd] = sum.sums();
                    value[part] = if P == 2 && part == 0 { even - odd } else { even + odd };
                }
                let address = product.output.at(row + r * spacing, column + c);
                put::<_, P>(address, value, product.update);
            }
        }
    }
}

/// See [`Kernels::plain`].
#[inline(always)]
unsafe fn plain<V: ProductVector, const P: usize>(product: &Product) {
    let &Product { m, n, k, left, right, output, update, .. } = product;
    let zero = V::Lane::of(0);
    let add_term = |[re, im]: [V::Lane; 2], a: usize, b: usize| {
        // SAFETY: the loops below give the addresses of elements of the factors.
        let [a, b, c, d]: [V::Lane; 4] =
            unsafe { [read(a, 0), read(a, P - 1), read(b, 0), read(b, P - 1)] };
        match P {
            1 => [a.multiply_add(c, re, V::FUSED), im],
            _ => [re + (a * c - b * d), im + (a * d + b * c)],
        }
    };
    let plus = |a: [V::Lane; 2], b: [V::Lane; 2]| [a[0] + b[0], a[1] + b[1]];
    // SAFETY: the loops below give rows and columns of the product.
    let put = |row, column, sum| unsafe { put::<_, P>(output.at(row, column), sum, update) };
    // Loops of known lengths, for points in the plane and in space.
    macro_rules! short {
        ($k:literal) => {
            for column in 0..n {
                for row in 0..m {
                    let add = |sum, term| add_term(sum, left.at(row, term), right.at(term, column));
                    put(row, column, (0..$k).fold([zero; 2], add));
                }
            }
        };
    }
    match k {
        2 => return short!(2),
        3 => return short!(3),
        _ => {}
    }
    for row in 0..m {
        for column in 0..n {
            let mut sums = [[zero; 2]; 4];
            let (mut a, mut b) = (left.at(row, 0), right.at(0, column));
            let mut add_next = |sum: &mut [V::Lane; 2]| {
                *sum = add_term(*sum, a, b);
                (a, b) = (step(a, 1, left.across), step(b, 1, right.down));
            };
            for _ in 0..k / 4 {
                sums.iter_mut().for_each(&mut add_next);
            }
            sums.iter_mut().take(k % 4).for_each(add_next);
            put(row, column, plus(plus(sums[0], sums[1]), plus(sums[2], sums[3])));
        }
    }
}

#[inline(always)]
unsafe fn pack<V: ProductVector, const P: usize>(to: usize, from: MatrixView, shape: [usize; 2]) {
    // SAFETY: this is `Kernels::pack`, whose caller passes a valid matrix of `shape` and space for
    // its panels.
    unsafe { packing::panels::<V, P>(to, from, shape) }
}

#[inline(always)]
unsafe fn copy<V: ProductVector, const P: usize>(
    to: MatrixView,
    from: MatrixView,
    shape: [usize; 2],
) {
    // SAFETY: this is `Kernels::copy`, whose caller passes two valid matrices of `shape`.
    unsafe { packing::copy::<[V::Lane; P]>(to, from, shape) }
}

/// See [`Kernels::add`].
unsafe fn add<T: LaneType, const P: usize>(to: usize, from: usize, len: usize) {
    for lane in 0..len * P {
        // SAFETY: both addresses are valid for `len` elements of `P` lanes.
        unsafe { (to as *mut T).add(lane).write_unaligned(read::<T>(to, lane) + read(from, lane)) };
    }
}
