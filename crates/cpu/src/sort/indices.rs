//! `argsort` and `argpartition`, as a sort of single integers.
//!
//! An item is the leading bits of an element's key, above its position. So equal elements stay in
//! order. Items whose leading bits are equal are then ordered again by the rest.

use super::chunks::{chunk_len, for_chunks};
use super::keys::{Keys, Word};
use super::quick::Quicksort;
use crate::Threads;
use crate::simd::{Simd, vectorised};
use crate::threads::map;

/// One row.
#[derive(Clone, Copy)]
pub struct SortRow<'a, W> {
    pub simd: Simd,
    pub keys: Keys<W>,
    pub elements: &'a [W],
    /// As in [`Quicksort`].
    pub ranks: Option<&'a [usize]>,
}

/// Fits a range of keys above the positions in an item.
#[derive(Clone, Copy)]
struct KeyPacking {
    least: i64,
    /// The low bits of a key that are left out.
    dropped: u32,
    /// The bits of a position.
    bits: u32,
}

impl KeyPacking {
    fn new((least, most): (i64, i64), bits: u32) -> Self {
        let needed = u64::BITS - most.abs_diff(least).leading_zeros();
        Self { least, dropped: needed.saturating_sub(63 - bits), bits }
    }

    #[inline(always)]
    fn item(self, key: i64, position: i64) -> i64 {
        (key.wrapping_sub(self.least) as u64 >> self.dropped << self.bits) as i64 | position
    }
}

const NO_KEYS: (i64, i64) = (i64::MAX, i64::MIN);

#[inline(always)]
fn widen((least, most): (i64, i64), (low, high): (i64, i64)) -> (i64, i64) {
    (least.min(low), most.max(high))
}

impl<W: Word> SortRow<'_, W> {
    /// Fills `items` with the positions.
    pub fn order(self, items: &mut [i64], threads: &dyn Threads) {
        let Self { simd, keys, elements, .. } = self;
        let each = chunk_len(elements.len(), threads);
        let range = match size_of::<W>() {
            8 if each == elements.len() => self.range(elements),
            8 => map(threads, elements.chunks(each), |chunk| self.range(chunk))
                .into_iter()
                .fold(NO_KEYS, widen),
            _ => (W::min_value().into(), W::max_value().into()),
        };
        let fit = KeyPacking::new(range, self.bits());
        for_chunks(items, threads, |start, chunk| {
            vectorised!(simd, {
                for (at, (item, &bits)) in chunk.iter_mut().zip(&elements[start..]).enumerate() {
                    *item = fit.item(keys.encode(bits).into(), (start + at) as i64);
                }
            });
        });
        self.quick(fit).run(items, threads);

        if fit.dropped > 0 && (self.ranks.is_some() || each == items.len()) {
            self.settle(items, 0);
        } else if fit.dropped > 0 {
            let (mut rest, mut chunks) = (&mut *items, Vec::new());
            while let Some(&last) = rest[..each.min(rest.len())].last() {
                let len = rest.partition_point(|&item| item <= last | self.positions());
                chunks.extend(rest.split_off_mut(..len));
            }
            map(threads, chunks, |chunk| self.settle(chunk, 0));
        }
        let positions = self.positions();
        for_chunks(items, threads, |_, chunk| {
            vectorised!(simd, chunk.iter_mut().for_each(|item| *item &= positions));
        });
    }

    fn bits(self) -> u32 {
        self.elements.len().next_power_of_two().ilog2()
    }

    /// The bits of an item that hold its position.
    fn positions(self) -> i64 {
        (1 << self.bits()) - 1
    }

    /// The least and the greatest key.
    fn range(self, elements: &[W]) -> (i64, i64) {
        vectorised!(self.simd, {
            let mut range = NO_KEYS;
            for &bits in elements {
                let key = self.keys.encode(bits).into();
                range = widen(range, (key, key));
            }
            range
        })
    }

    fn quick(&self, fit: KeyPacking) -> Quicksort<'_> {
        let ties = if self.ranks.is_some() && fit.dropped > 0 { self.positions() } else { 0 };
        Quicksort { simd: self.simd, ranks: self.ranks, ties }
    }

    /// Orders each run of ties that holds a wanted rank. The first item has the rank `start`.
    fn settle(self, items: &mut [i64], start: usize) {
        let (positions, len) = (self.positions(), items.len());
        let mut end = 0;
        while let Some(at) = match self.ranks {
            Some(ranks) => {
                let next = ranks.get(ranks.partition_point(|&rank| rank < start + end));
                next.map(|rank| rank - start).filter(|&at| at < len)
            }
            None => first_tie(self.simd, &items[end..], positions).map(|at| end + at),
        } {
            let leading = items[at] | positions;
            let ties = |item: &&i64| **item | positions == leading;
            let first = at - items[end..at].iter().rev().take_while(ties).count();
            end = at + items[at..].iter().take_while(ties).count();
            self.refine(&mut items[first..end], start + first);
        }
    }

    /// Orders a run of ties by the bits that tell their keys apart.
    fn refine(self, items: &mut [i64], start: usize) {
        let positions = self.positions();
        let key = |item: i64| self.keys.encode(self.elements[(item & positions) as usize]).into();
        let range = items.iter().map(|&item| (key(item), key(item))).fold(NO_KEYS, widen);
        if range.0 == range.1 {
            return;
        }
        let fit = KeyPacking::new(range, self.bits());
        items.iter_mut().for_each(|item| *item = fit.item(key(*item), *item & positions));
        self.quick(fit).run_alone(items, start);
        if fit.dropped > 0 {
            self.settle(items, start);
        }
    }
}

/// The first item that differs from the next only in the bits of `positions`.
fn first_tie(simd: Simd, items: &[i64], positions: i64) -> Option<usize> {
    const GROUP: usize = 32;
    let ties = |a: i64, b: i64| (a ^ b) & !positions == 0;
    let mut clear = 0;
    vectorised!(simd, {
        while let Some(group) = items[clear..].first_chunk::<{ GROUP + 1 }>() {
            let mut any = false;
            for at in 0..GROUP {
                any |= ties(group[at], group[at + 1]);
            }
            if any {
                break;
            }
            clear += GROUP;
        }
    });
    items[clear..].windows(2).position(|pair| ties(pair[0], pair[1])).map(|at| clear + at)
}
