//! The order in which the elements of a row are combined, which every SIMD level keeps.

use crate::loops::build::{Associativity, LoopElement, body};
use anyq_ir::Op;

/// The number of partial results that a row is combined in, side by side.
pub(super) const LANES: usize = 16;

/// So many sets of them keep a long row of real numbers from waiting for each operation's result.
pub(super) const SETS: usize = 4;

/// Combines each row. Where the order matters, `whole` does so for its whole chunks, if it has any.
#[inline(always)]
pub(super) fn each_row<T: LoopElement, F: Fn(T, T, ()) -> T + Copy, const OP: u8>(
    out: &mut [T::Stored],
    values: &[T::Stored],
    whole: impl Fn(&[[T::Stored; LANES]]) -> T::Stored,
) {
    let len = if out.len() == 1 { values.len() } else { values.len() / out.len() };
    if const { matches!(T::KIND, Associativity::Real) } {
        match len {
            2 => return short_rows::<T, F, 2>(out, values),
            3 => return short_rows::<T, F, 3>(out, values),
            4 => return short_rows::<T, F, 4>(out, values),
            8 => return short_rows::<T, F, 8>(out, values),
            _ => {}
        }
    }
    for (at, out) in out.iter_mut().enumerate() {
        let row = &values[at * len..][..len];
        let (mut total, mut rest) = (T::load(row[0]), &row[1..]);
        if const { matches!(T::KIND, Associativity::Exact) } {
            // Without its first element, a row of whole vectors would leave a remainder. The other
            // reducers may take an element twice.
            match const { Op::ALL[OP as usize] } {
                Op::Add | Op::BitwiseXor => (total, rest) = (T::default(), row),
                Op::Multiply => {}
                _ => rest = row,
            }
        } else if len >= LANES {
            let (chunks, tail) = row.as_chunks::<LANES>();
            (total, rest) = (T::load(whole(chunks)), tail);
        }
        for &value in rest {
            total = body::<F>()(total, T::load(value), ());
        }
        *out = total.store();
    }
}

#[inline(always)]
pub(super) fn combine<T: LoopElement, F: Fn(T, T, ()) -> T + Copy>(
    a: T::Stored,
    b: T::Stored,
) -> T::Stored {
    body::<F>()(T::load(a), T::load(b), ()).store()
}

/// Combines rows of a length that the compiler knows, and so takes several side by side.
#[inline(always)]
pub(super) fn short_rows<T: LoopElement, F: Fn(T, T, ()) -> T + Copy, const LEN: usize>(
    out: &mut [T::Stored],
    values: &[T::Stored],
) {
    for (out, row) in out.iter_mut().zip(values.as_chunks::<LEN>().0) {
        *out = row[1..].iter().fold(row[0], |total, &value| combine::<T, F>(total, value));
    }
}
