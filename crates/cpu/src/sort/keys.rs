//! Signed integers that are ordered as elements are sorted.

use std::hint::select_unpredictable;
use std::ops::Range;

use anyq_ir::{DType, Kind, f16};
use num_traits::PrimInt;

use crate::simd::{Simd, vectorised};

/// The bits of an element, as a signed integer.
pub trait Word: PrimInt + Send + Sync + Into<i64> + 'static {
    /// What holds its key in a sort: `i32` or `i64`, for which there are SIMD kernels.
    type Key: Word + From<Self>;

    /// The low bits of `wide`.
    fn truncate(wide: i64) -> Self;
}

macro_rules! words {
    ($($word:ty => $key:ty),+) => {$(
        impl Word for $word {
            type Key = $key;

            #[inline(always)]
            fn truncate(wide: i64) -> Self {
                wide as Self
            }
        }
    )+};
}
words!(i8 => i32, i16 => i32, i32 => i32, i64 => i64);

/// Evaluates `body` with the type `W` as the [`Word`] of `dtype`.
macro_rules! with_word {
    ($dtype:expr, $W:ident => $body:expr) => {
        with_word!($dtype, $W => $body; 1 i8 2 i16 4 i32 8 i64)
    };
    ($dtype:expr, $W:ident => $body:expr; $($size:literal $word:ident)+) => {
        match $dtype.size() {
            $($size => {
                type $W = $word;
                $body
            })+
            _ => unreachable!("no real type has this size"),
        }
    };
}
pub(crate) use with_word;

/// Converts the elements of one real type to keys and back.
#[derive(Clone, Copy)]
pub struct Keys<W> {
    /// The sign bit for an unsigned type, and else 0.
    flip: W,
    /// The bits of infinity, or 0 for an integer type.
    infinity: W,
    /// The bits of the usual NaN, which are also the key of all.
    nan: W,
}

/// How some keys differ from their elements.
#[derive(Clone, Copy, Default)]
pub struct Changes {
    /// Whether any does.
    pub any: bool,
    /// Whether a zero has lost its sign.
    zeros: bool,
    /// Whether a NaN has lost its sign or its payload.
    nans: bool,
}

impl Changes {
    pub fn or(self, other: Self) -> Self {
        let Self { any, zeros, nans } = other;
        Self { any: self.any | any, zeros: self.zeros | zeros, nans: self.nans | nans }
    }
}

impl<W: Word> Keys<W> {
    pub fn new(dtype: DType) -> Self {
        let [infinity, nan] = match dtype {
            DType::F16 => [f16::INFINITY, f16::NAN].map(|it| it.to_bits().into()),
            DType::F32 => [f32::INFINITY, f32::NAN].map(|it| it.to_bits().into()),
            DType::F64 => [f64::INFINITY, f64::NAN].map(|it| it.to_bits() as i64),
            _ => [0; 2],
        }
        .map(W::truncate);
        let flip = if dtype.kind() >= Kind::Signed { W::zero() } else { W::min_value() };
        Self { flip, infinity, nan }
    }

    /// The key of an element. Both zeros have one key, and all NaNs the greatest.
    #[inline(always)]
    pub fn encode(self, bits: W) -> W {
        if self.infinity.is_zero() {
            return bits ^ self.flip;
        }
        let magnitude = bits & W::max_value();
        let number = select_unpredictable(bits < W::zero(), W::zero() - magnitude, magnitude);
        select_unpredictable(magnitude > self.infinity, self.nan, number)
    }

    /// An element with this key.
    #[inline(always)]
    pub fn decode(self, key: W) -> W {
        match !self.infinity.is_zero() && key < W::zero() {
            true => (W::zero() - key) | W::min_value(),
            false => key ^ self.flip,
        }
    }

    pub fn encode_all(self, simd: Simd, elements: &[W], keys: &mut [W::Key]) -> Changes {
        vectorised!(simd, {
            let (mut any, mut zeros, mut nans) = (W::zero(), W::zero(), W::zero());
            for (slot, &bits) in keys.iter_mut().zip(elements) {
                let key = self.encode(bits);
                *slot = <W::Key as From<W>>::from(key);
                let change = key ^ bits;
                any = any | change;
                zeros = zeros | if key.is_zero() { change } else { W::zero() };
                nans = nans | if key == self.nan { change } else { W::zero() };
            }
            let lost = |change: W| !change.is_zero() && !self.infinity.is_zero();
            Changes { any: !any.is_zero(), zeros: lost(zeros), nans: lost(nans) }
        })
    }

    pub fn decode_all(self, simd: Simd, keys: &mut [W]) {
        vectorised!(simd, {
            for key in keys {
                *key = self.decode(*key);
            }
        });
    }

    /// Gives the zeros and NaNs in `output`, a permutation of `input`, their own bits back, in
    /// their first order.
    pub fn restore(self, changes: Changes, input: &[W], output: &mut [W], sorted: bool) {
        for (key, lost) in [(W::zero(), changes.zeros), (self.nan, changes.nans)] {
            if !lost {
                continue;
            }
            let run: Range<usize> = match sorted {
                true => {
                    output.partition_point(|&bits| self.encode(bits) < key)
                        ..output.partition_point(|&bits| self.encode(bits) <= key)
                }
                false => 0..output.len(),
            };
            let cells = output[run].iter_mut().filter(|bits| **bits == key);
            let originals = input.iter().filter(|&&bits| self.encode(bits) == key);
            cells.zip(originals).for_each(|(cell, &bits)| *cell = bits);
        }
    }
}
