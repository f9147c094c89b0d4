//! Chains in any type of vector register.

use super::{Link, RowPointer};

/// A type of vector register. Its functions have the contract of a [`Chain`](super::Chain).
pub trait ChainVector {
    const LANES: usize;
    /// The most vectors in each row of a block that spans several.
    const WIDEST: usize;

    /// Runs the links on one row.
    unsafe fn line(links: &[Link], places: &[RowPointer], len: usize);

    /// Runs them on the `len` columns from number `start` on, which take `VECTORS` vectors.
    unsafe fn strip<const VECTORS: usize>(
        links: &[Link],
        places: &[RowPointer],
        rows: usize,
        start: usize,
        len: usize,
    );
}

/// A [`Chain`](super::Chain).
pub unsafe fn run<V: ChainVector>(
    links: &[Link],
    places: &[RowPointer],
    rows: usize,
    columns: usize,
) {
    if rows == 1 {
        // SAFETY: the places are valid for this one row.
        return unsafe { V::line(links, places, columns) };
    }
    let mut start = 0;
    while start < columns {
        let vectors = match (columns - start).div_ceil(V::LANES) {
            left if left <= V::WIDEST => left,
            left if left < 2 * V::WIDEST => left / 2,
            _ => V::WIDEST,
        };
        let strip = match vectors {
            5 if const { V::WIDEST >= 5 } => V::strip::<5>,
            4 if const { V::WIDEST >= 4 } => V::strip::<4>,
            3 => V::strip::<3>,
            2 => V::strip::<2>,
            _ => V::strip::<1>,
        };
        let len = (vectors * V::LANES).min(columns - start);
        // SAFETY: the strip is within the columns, and only its last vector can be partial.
        unsafe { strip(links, places, rows, start, len) };
        start += len;
    }
}

/// Runs `$links` on the block whose corner is in `$row` and `$column`. `$rows` is an array of its
/// rows, counted from that one. `$load` and `$store` take an address and a vector's number in a row.
macro_rules! block {
    ($links:ident, $places:ident, $row:expr, $column:expr, $rows:ident: $height:tt x $width:tt,
        $T:ty, $lanes:literal, $load:ident, $store:ident,
        [$splat:ident $add:ident $sub:ident $mul:ident $div:ident $sqrt:ident $xor:ident
        $andnot:ident]) => {{
        let (mut values, sign) = ([[$splat(0.0); $width]; $height], $splat(-0.0));
        for link in $links {
            // For an operand's block, the start of row number `r`, and its vector number `k`.
            let block = |operand: u32, spill: bool| {
                let RowPointer { address, pitch } = *$places.get_unchecked(operand as usize);
                let (row, column) = if spill { (0, 0) } else { ($row, $column) };
                let start = move |r: usize| crate::copy::step(address, row + $rows[r], pitch);
                let start = move |r: usize| start(r) as *mut $T;
                (start, move |r: usize, k: usize| start(r).wrapping_add(column + k * $lanes))
            };
            let (start, vector) = block(link.operand, link.spills[0]);
            macro_rules! each {
                ($r:ident, $k:ident, $a:ident => $new:expr) => {{
                    let mut $r = 0;
                    while $r < $height {
                        let mut $k = 0;
                        while $k < $width {
                            let $a = values[$r][$k];
                            values[$r][$k] = $new;
                            $k += 1;
                        }
                        $r += 1;
                    }
                }};
            }
            macro_rules! with_tile {
                ($a:ident, $b:ident => $new:expr) => {
                    each!(r, k, $a => { let $b = $load(vector(r, k), k); $new })
                };
            }
            macro_rules! with_single {
                ($a:ident, $b:ident => $new:expr) => {
                    each!(r, k, $a => { let $b = $splat(*start(r)); $new })
                };
            }
            macro_rules! with_product {
                ($with:ident, $combine:ident) => {{
                    let factor = block(link.factor, link.spills[1]).1;
                    each!(r, k, a => {
                        let b = $with(r, k);
                        $combine(a, $mul(b, $load(factor(r, k), k)))
                    })
                }};
            }
            let tile = |r, k| $load(vector(r, k), k);
            let single = |r, _| $splat(*start(r));
            match link.action {
                LinkOp::AddProduct => with_product!(tile, $add),
                LinkOp::SubtractProduct => with_product!(tile, $sub),
                LinkOp::AddProductSingle => with_product!(single, $add),
                LinkOp::SubtractProductSingle => with_product!(single, $sub),
                LinkOp::Store => each!(r, k, a => { $store(vector(r, k), k, a); a }),
                LinkOp::Negative => each!(r, k, a => $xor(sign, a)),
                LinkOp::Abs => each!(r, k, a => $andnot(sign, a)),
                LinkOp::Square => each!(r, k, a => $mul(a, a)),
                LinkOp::Sqrt => each!(r, k, a => $sqrt(a)),
                LinkOp::Load => with_tile!(_a, b => b),
                LinkOp::Add => with_tile!(a, b => $add(a, b)),
                LinkOp::Subtract => with_tile!(a, b => $sub(a, b)),
                LinkOp::SubtractFrom => with_tile!(a, b => $sub(b, a)),
                LinkOp::Multiply => with_tile!(a, b => $mul(a, b)),
                LinkOp::Divide => with_tile!(a, b => $div(a, b)),
                LinkOp::DivideInto => with_tile!(a, b => $div(b, a)),
                LinkOp::LoadSingle => with_single!(_a, b => b),
                LinkOp::AddSingle => with_single!(a, b => $add(a, b)),
                LinkOp::SubtractSingle => with_single!(a, b => $sub(a, b)),
                LinkOp::SubtractFromSingle => with_single!(a, b => $sub(b, a)),
                LinkOp::MultiplySingle => with_single!(a, b => $mul(a, b)),
                LinkOp::DivideSingle => with_single!(a, b => $div(a, b)),
                LinkOp::DivideIntoSingle => with_single!(a, b => $div(b, a)),
            }
        }
    }};
}

/// Implements [`ChainVector`] with `$count` vectors in the block of a line. `$mask` makes the mask of so
/// many lanes, for `$load_some` and `$store_some`.
macro_rules! vector {
    ($V:ty, $features:literal, $T:ty, $count:literal x $lanes:literal, $widest:literal,
        $operations:tt, $load:ident, $store:ident, $mask:expr, $load_some:expr,
        $store_some:expr) => {
        impl ChainVector for $V {
            const LANES: usize = $lanes;
            const WIDEST: usize = $widest;

            #[target_feature(enable = $features)]
            unsafe fn line(links: &[Link], places: &[RowPointer], len: usize) {
                const FEW: usize = $count / 2;
                let (mut at, rows) = (0, [0]);
                // SAFETY: the places are valid for `len` elements, and masks keep to those.
                unsafe {
                    while len - at >= $count * $lanes {
                        let (load, store) = (|from, _| $load(from), |to, _, a| $store(to, a));
                        block!(links, places, 0, at, rows: 1 x $count, $T, $lanes, load, store,
                            $operations);
                        at += $count * $lanes;
                    }
                    while at < len {
                        let masks: [_; FEW] = std::array::from_fn(|k| {
                            $mask(len.saturating_sub(at + k * $lanes).min($lanes))
                        });
                        let load = |from, k: usize| $load_some(from, masks[k]);
                        let store = |to, k: usize, a| $store_some(to, masks[k], a);
                        block!(links, places, 0, at, rows: 1 x FEW, $T, $lanes, load, store,
                            $operations);
                        at += FEW * $lanes;
                    }
                }
            }

            #[target_feature(enable = $features)]
            unsafe fn strip<const VECTORS: usize>(
                links: &[Link],
                places: &[RowPointer],
                count: usize,
                start: usize,
                len: usize,
            ) {
                let mask = $mask(len - (VECTORS - 1) * $lanes);
                // SAFETY: the places are valid for `count` rows, the last of which stands in for
                // those that a block lacks, and the mask keeps to the strip's columns.
                unsafe {
                    let load =
                        |from, k| if k + 1 < VECTORS { $load(from) } else { $load_some(from, mask) };
                    let store = |to, k, a| {
                        if k + 1 < VECTORS { $store(to, a) } else { $store_some(to, mask, a) }
                    };
                    for row in (0..count).step_by(BLOCK_ROWS) {
                        let rows: [_; BLOCK_ROWS] = std::array::from_fn(|r| r.min(count - 1 - row));
                        block!(links, places, row, start, rows: BLOCK_ROWS x VECTORS, $T, $lanes,
                            load, store, $operations);
                    }
                }
            }
        }
    };
}
