//! Turns the body of a reducer's operation into the loops of [`Folds`].

mod order;
#[cfg(target_arch = "x86_64")]
mod x86;

use super::build::{Associativity, LoopElement, erase};
use super::{ErasedLoop, Folds, Level, Loops};
use order::{LANES, SETS, combine, each_row};

/// Combines the chunks lane by lane, and then the lanes by halves.
#[inline(always)]
fn side_by_side<T: LoopElement, F: Fn(T, T, ()) -> T + Copy>(
    chunks: &[[T::Stored; LANES]],
) -> T::Stored {
    let combine_into = |lanes: &mut [T::Stored; LANES], chunk: &[T::Stored; LANES]| {
        for lane in 0..LANES {
            lanes[lane] = combine::<T, F>(lanes[lane], chunk[lane]);
        }
    };
    let (mut lanes, mut rest) = (chunks[0], &chunks[1..]);
    if const { matches!(T::KIND, Associativity::Real) }
        && let ([first, groups @ ..], last) = chunks.as_chunks::<SETS>()
    {
        let mut sets = *first;
        for group in groups {
            sets.iter_mut().zip(group).for_each(|(set, chunk)| combine_into(set, chunk));
        }
        let [mut a, mut b, c, d] = sets;
        combine_into(&mut a, &c);
        combine_into(&mut b, &d);
        combine_into(&mut a, &b);
        (lanes, rest) = (a, last);
    }
    rest.iter().for_each(|chunk| combine_into(&mut lanes, chunk));
    // Seeing the tree below, the optimiser would split the lanes into short vectors.
    let mut lanes = std::hint::black_box(lanes);
    for half in [8, 4, 2, 1] {
        for lane in 0..half {
            lanes[lane] = combine::<T, F>(lanes[lane], lanes[lane + half]);
        }
    }
    lanes[0]
}

at_each_level! {
    /// See [`Folds::rows`].
    fn rows[T: LoopElement, F: Fn(T, T, ()) -> T + Copy, const OP: u8]
    (out: &mut [T::Stored], values: &[T::Stored], _: &[()], _: &[()]) {
        each_row::<T, F, OP>(out, values, #[inline(always)] |chunks| side_by_side::<T, F>(chunks));
    }
}

at_each_level! {
    /// See [`Folds::accumulate`].
    fn accumulate[T: LoopElement, F: Fn(T, T, ()) -> T + Copy]
    (totals: &mut [T::Stored], values: &[T::Stored], _: &[()], _: &[()]) {
        let (len, mut rest) = (totals.len(), values);
        // Several rows at once spare loads and stores of the totals.
        while const { matches!(T::KIND, Associativity::Real) } && rest.len() > 3 * len {
            let row = |at: usize| &rest[at * len..][..len];
            let (a, b, c, d, mut at) = (row(0), row(1), row(2), row(3), 0);
            while at < len {
                let half = combine::<T, F>(combine::<T, F>(totals[at], a[at]), b[at]);
                totals[at] = combine::<T, F>(combine::<T, F>(half, c[at]), d[at]);
                at += 1;
            }
            rest = &rest[4 * len..];
        }
        while !rest.is_empty() {
            let (row, mut at) = (&rest[..len], 0);
            while at < len {
                totals[at] = combine::<T, F>(totals[at], row[at]);
                at += 1;
            }
            rest = &rest[len..];
        }
    }
}

/// See [`Folds::scan`].
unsafe fn scan<T: LoopElement, F: Fn(T, T, ()) -> T + Copy>(
    output: usize,
    input: usize,
    [rows, columns, pitch]: [usize; 3],
) {
    let (output, input) = (output as *mut T::Stored, input as *const T::Stored);
    // SAFETY: each index is within `rows` rows of `columns` elements, `pitch` apart, which both
    // matrices have. No reference is made, so the two may be one.
    unsafe {
        output.copy_from(input, columns);
        if columns == 1 {
            let mut total = *output;
            for row in 1..rows {
                total = combine::<T, F>(total, *input.add(row * pitch));
                *output.add(row * pitch) = total;
            }
            return;
        }
        for row in 1..rows {
            for at in row * pitch..row * pitch + columns {
                *output.add(at) = combine::<T, F>(*output.add(at - pitch), *input.add(at));
            }
        }
    }
}

at_each_level! {
    /// See [`LoopTable::count`](super::LoopTable::count).
    fn count[](out: &mut [i64], values: &[u8], _: &[()], _: &[()]) {
        let len = values.len() / out.len();
        for (out, row) in out.iter_mut().zip(values.chunks_exact(len)) {
            // Bytes add up many at a time, for as long as they cannot overflow.
            let part = |part: &[u8]| part.iter().fold(0u8, |sum, &it| sum.wrapping_add(it.min(1)));
            let (parts, rest) = row.as_chunks::<128>();
            *out = parts.iter().fold(part(rest).into(), |sum, it| sum + i64::from(part(it)));
        }
    }
}

pub fn counting(level: Level) -> ErasedLoop {
    if level == Level::Base { erase(count::base) } else { erase(count::fma) }
}

impl Loops {
    /// Adds the loops of a reducer, operation number `OP`. Memory bounds them, so they stop at AVX2.
    pub fn folding<const OP: u8, T: LoopElement, F>(self, level: Level, _: F) -> Self
    where
        F: Fn(T, T, ()) -> T + Copy,
    {
        let (rows, accumulate) = match level {
            Level::Base => (erase(rows::base::<T, F, OP>), erase(accumulate::base::<T, F>)),
            _ => (erase(rows::fma::<T, F, OP>), erase(accumulate::fma::<T, F>)),
        };
        Self { folds: Some(Folds { rows, accumulate, scan: scan::<T, F> }), ..self }
    }

    /// The same for a real floating-point type, with loops for each level.
    #[cfg(target_arch = "x86_64")]
    pub fn folding_real<const OP: u8, T: x86::RowFolds, F>(self, level: Level, _: F) -> Self
    where
        F: Fn(T, T, ()) -> T + Copy,
    {
        let rows = if level == Level::Base {
            erase(rows::base::<T, F, OP>)
        } else {
            T::rows::<F, OP>(level)
        };
        let accumulate = pick!(level, accumulate[T, F], erase(accumulate::base::<T, F>));
        Self { folds: Some(Folds { rows, accumulate, scan: scan::<T, F> }), ..self }
    }
}
