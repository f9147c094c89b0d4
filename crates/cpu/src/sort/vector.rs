//! The steps of a quicksort in SIMD registers: a bitonic network, and a partition in place.

use std::mem::MaybeUninit;

use super::keys::Word;
use crate::buffer::LINE;
use crate::machine::prefetch;

/// The most vectors that the network sorts.
pub const NETWORK: usize = 16;
/// The vectors that a partition takes from one end before it chooses an end again.
const UNROLL: usize = 8;
/// The bytes by which a partition prefetches. The hardware loses track of the two uneven streams.
const AHEAD: isize = 4096;
/// It prefetches while so many bytes are unread.
const FAR: usize = 32 << 10;

/// A register of keys.
///
/// # Safety
/// For every method: the processor has the instructions, and the memory that it names is valid.
pub trait KeyVector: Copy {
    type Key: Word;
    const LANES: usize = size_of::<Self>() / size_of::<Self::Key>();

    unsafe fn splat(key: Self::Key) -> Self;

    /// The first `count` keys at `from`, if that is fewer than the lanes, and then the greatest
    /// key.
    unsafe fn load_first(from: *const Self::Key, count: usize) -> Self;

    /// Writes the first `count` keys, or all if there are no more.
    unsafe fn store_first(self, to: *mut Self::Key, count: usize);

    /// The lesser and the greater key of each lane.
    unsafe fn order(self, other: Self) -> (Self, Self);

    /// Lane `i` of the result is lane `i ^ xor`.
    unsafe fn swapped(self, xor: usize) -> Self;

    /// `other` in the lanes whose number has `bit`, and `self` elsewhere.
    unsafe fn blend(self, other: Self, bit: usize) -> Self;

    /// The lanes of both in turn, first from their lower halves and then from their upper ones.
    unsafe fn interleave(self, other: Self) -> (Self, Self);

    /// Writes the keys below `pivot` from `left` on, and the others just before `right`, and
    /// returns the number of the former. It may spoil a vector's worth at each place. The two
    /// places either coincide or are apart.
    unsafe fn split(self, pivot: Self, left: *mut Self::Key, right: *mut Self::Key) -> usize;
}

/// Sorts up to [`NETWORK`] vectors' worth of keys.
///
/// # Safety
/// The processor has the instructions of `V`.
#[inline(always)]
pub unsafe fn sort_short<V: KeyVector>(keys: &mut [V::Key]) {
    // SAFETY: each network holds the keys, which fill more than half of it unless it is the least.
    unsafe {
        match keys.len().div_ceil(V::LANES) {
            0..=1 => network::<V, 1>(keys),
            2 => network::<V, 2>(keys),
            3..=4 => network::<V, 4>(keys),
            5..=8 => network::<V, 8>(keys),
            _ => network::<V, NETWORK>(keys),
        }
    }
}

/// The keys are sorted down each lane and then from lane to lane, so most stages need no shuffle.
/// A transpose puts them in the order of memory.
///
/// # Safety
/// The processor has the instructions of `V`, and the keys fill at least `N / 2` vectors.
#[inline(always)]
unsafe fn network<V: KeyVector, const N: usize>(keys: &mut [V::Key]) {
    let (first, len) = (keys.as_mut_ptr(), keys.len());
    // SAFETY: whole vectors are moved only in the first half, and the rest stop at `len`. The
    // stages are written out, so that the compiler keeps the vectors in registers.
    unsafe {
        let mut vectors = [V::splat(V::Key::truncate(0)); N];
        for (at, vector) in vectors.iter_mut().enumerate() {
            let from = first.wrapping_add(at * V::LANES);
            *vector = match at < N / 2 {
                true => from.cast::<V>().read_unaligned(),
                false => V::load_first(from, len.saturating_sub(at * V::LANES)),
            };
        }
        merge_vectors(&mut vectors, 2);
        merge_vectors(&mut vectors, 4);
        merge_vectors(&mut vectors, 8);
        merge_vectors(&mut vectors, 16);
        merge_lanes(&mut vectors, 2);
        merge_lanes(&mut vectors, 4);
        merge_lanes(&mut vectors, 8);
        merge_lanes(&mut vectors, 16);
        interleave(&mut vectors, 2);
        interleave(&mut vectors, 4);
        interleave(&mut vectors, 8);
        interleave(&mut vectors, 16);
        for (at, vector) in vectors.iter().enumerate() {
            let to = first.wrapping_add(at * V::LANES);
            match at < N / 2 {
                true => to.cast::<V>().write_unaligned(*vector),
                false => vector.store_first(to, len.saturating_sub(at * V::LANES)),
            }
        }
    }
}

/// Within each lane, merges pairs of sorted runs into runs of `size` vectors.
#[inline(always)]
unsafe fn merge_vectors<V: KeyVector, const N: usize>(vectors: &mut [V; N], size: usize) {
    if size <= N {
        // SAFETY: the caller has the instructions, and no memory is touched.
        unsafe {
            exchange_vectors(vectors, size - 1, size / 2);
            finish_vectors(vectors, size / 2);
        }
    }
}

/// Within each lane, sorts each bitonic run of `size` vectors.
#[inline(always)]
unsafe fn finish_vectors<V: KeyVector, const N: usize>(vectors: &mut [V; N], size: usize) {
    // SAFETY: the caller has the instructions, and no memory is touched.
    unsafe {
        exchange_vectors(vectors, size / 2, size / 2);
        exchange_vectors(vectors, size / 4, size / 4);
        exchange_vectors(vectors, size / 8, size / 8);
        exchange_vectors(vectors, size / 16, size / 16);
    }
}

/// Orders each vector `i` with vector `i ^ xor`, so that the one with `bit` has the greater keys.
#[inline(always)]
unsafe fn exchange_vectors<V: KeyVector, const N: usize>(
    vectors: &mut [V; N],
    xor: usize,
    bit: usize,
) {
    for high in 0..N {
        if high & bit != 0 {
            let low = high ^ xor;
            // SAFETY: the caller has the instructions, and no memory is touched.
            (vectors[low], vectors[high]) = unsafe { vectors[low].order(vectors[high]) };
        }
    }
}

/// Merges pairs of sorted runs into runs of `size` whole lanes.
#[inline(always)]
unsafe fn merge_lanes<V: KeyVector, const N: usize>(vectors: &mut [V; N], size: usize) {
    if size <= V::LANES {
        // SAFETY: the caller has the instructions, and no memory is touched.
        unsafe {
            for at in 0..N.div_ceil(2) {
                let (low, high) = vectors[at].order(vectors[N - 1 - at].swapped(size - 1));
                vectors[N - 1 - at] = high.blend(low, size / 2).swapped(size - 1);
                vectors[at] = low.blend(high, size / 2);
            }
            exchange_lanes(vectors, size / 4);
            exchange_lanes(vectors, size / 8);
            exchange_lanes(vectors, size / 16);
            finish_vectors(vectors, N);
        }
    }
}

/// Orders each lane `i` with lane `i ^ bit`, so that the one with `bit` has the greater key.
#[inline(always)]
unsafe fn exchange_lanes<V: KeyVector, const N: usize>(vectors: &mut [V; N], bit: usize) {
    if bit > 0 {
        for vector in vectors {
            // SAFETY: the caller has the instructions, and no memory is touched.
            unsafe {
                let (low, high) = vector.order(vector.swapped(bit));
                *vector = low.blend(high, bit);
            }
        }
    }
}

/// One round of a transpose, which takes one for each power of two `size` from 2 to `N`.
#[inline(always)]
unsafe fn interleave<V: KeyVector, const N: usize>(vectors: &mut [V; N], size: usize) {
    if size <= N {
        let old = *vectors;
        for at in 0..N / 2 {
            // SAFETY: the caller has the instructions, and no memory is touched.
            (vectors[2 * at], vectors[2 * at + 1]) = unsafe { old[at].interleave(old[at + N / 2]) };
        }
    }
}

/// Moves the keys below `pivot` to the front, and returns their number.
///
/// Keys from both ends are first set aside. Reading always goes on at the end that has less room,
/// so that both have room for whatever is written.
///
/// # Safety
/// The processor has the instructions of `V`.
#[inline(always)]
pub unsafe fn partition<V: KeyVector>(keys: &mut [V::Key], pivot: V::Key) -> usize {
    let (first, len, batch) = (keys.as_mut_ptr(), keys.len(), UNROLL * V::LANES);
    assert!(len >= 2 * batch);
    let held = 2 * batch + len % batch;
    let mut scratch = MaybeUninit::<[V; 3 * UNROLL]>::uninit();
    let aside = scratch.as_mut_ptr().cast::<V::Key>();
    // SAFETY: `left <= unread <= unread_end <= right` always holds within the keys. The two gaps
    // together are as long as what is held aside, which is at least two batches, so after a read
    // each has room for a batch. At the end the one gap is kept a multiple of a vector.
    unsafe {
        aside.copy_from_nonoverlapping(first.add(len - batch), batch);
        aside.add(batch).copy_from_nonoverlapping(first, 2 * batch);
        let (mut left, mut right) = (first, first.add(len));
        let (mut unread, mut unread_end) = (first.add(held - batch), first.add(len - batch));
        let pivots = V::splat(pivot);
        while unread < unread_end {
            let (from, ahead) = if unread.offset_from(left) <= right.offset_from(unread_end) {
                unread = unread.add(batch);
                (unread.sub(batch), AHEAD)
            } else {
                unread_end = unread_end.sub(batch);
                (unread_end, -AHEAD)
            };
            if unread_end.addr() - unread.addr() >= FAR {
                for line in (0..UNROLL * size_of::<V>()).step_by(LINE) {
                    prefetch(from.addr().wrapping_add_signed(ahead) + line);
                }
            }
            let mut vectors = [pivots; UNROLL];
            for (at, vector) in vectors.iter_mut().enumerate() {
                *vector = from.cast::<V>().add(at).read_unaligned();
            }
            for vector in &vectors {
                let less = vector.split(pivots, left, right);
                (left, right) = (left.add(less), right.sub(V::LANES - less));
            }
        }
        for at in held - held % V::LANES..held {
            let key = *aside.add(at);
            (*left, *right.sub(1)) = (key, key);
            let less = usize::from(key < pivot);
            (left, right) = (left.add(less), right.sub(1 - less));
        }
        for at in 0..held / V::LANES {
            let less = aside.cast::<V>().add(at).read().split(pivots, left, right);
            (left, right) = (left.add(less), right.sub(V::LANES - less));
        }
        left.offset_from_unsigned(first)
    }
}
