//! Turns the body of an operation into loops.
//!
//! A body is a closure of three operands, `()` for those that it lacks, that captures nothing.

use anyq_ir::{Complex32, Complex64, f16};

use super::{Folds, Level, Loop, Loops};
use crate::math::Real;

/// A type that bodies compute with.
pub trait Lane: Copy {
    /// The same in memory, where every pattern of bits is allowed.
    type Stored: Copy;
    /// Whether loops for it are worth more code.
    const COMMON: bool = false;

    fn load(stored: Self::Stored) -> Self;

    fn store(self) -> Self::Stored;
}

impl Lane for bool {
    type Stored = u8;

    #[inline(always)]
    fn load(stored: u8) -> Self {
        stored != 0
    }

    #[inline(always)]
    fn store(self) -> u8 {
        self as u8
    }
}

macro_rules! lanes {
    ($common:literal: $($lane:ty),*) => {$(
        impl Lane for $lane {
            type Stored = Self;
            const COMMON: bool = $common;

            #[inline(always)]
            fn load(stored: Self) -> Self {
                stored
            }

            #[inline(always)]
            fn store(self) -> Self {
                self
            }
        }
    )*};
}
lanes!(false: (), i8, i16, i32, i64, u8, u16, u32, u64, f16, Complex32, Complex64);
lanes!(true: f32, f64);

/// The only value of a closure's type.
#[inline(always)]
fn body<F: Copy>() -> F {
    const { assert!(size_of::<F>() == 0) };
    // SAFETY: the type has no bytes, and whoever asked for this loop showed a value of it.
    unsafe { std::mem::zeroed() }
}

/// A loop on slices, which tell the compiler that the output overlaps nothing.
pub type Typed<O, A, B, C> = unsafe fn(&mut [O], &[A], &[B], &[C]);

pub fn erase<O, A, B, C>(typed: Typed<O, A, B, C>) -> Loop {
    // SAFETY: references and pointers to slices of any types are passed alike.
    Loop(unsafe { std::mem::transmute::<Typed<O, A, B, C>, unsafe fn(_, _, _, _)>(typed) })
}

/// Defines a module with the same loop for each [`Level`]. Only those that are named get compiled.
macro_rules! at_each_level {
    ($(#[$doc:meta])* fn $name:ident[$($generics:tt)*] $parameters:tt $body:block) => {
        $(#[$doc])*
        #[allow(dead_code)]
        mod $name {
            use super::*;

            pub fn base<$($generics)*> $parameters $body

            #[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2,fma"))]
            pub fn fma<$($generics)*> $parameters $body

            #[cfg(target_arch = "x86_64")]
            #[target_feature(enable = "avx512bw,avx512dq,avx512vl")]
            pub fn avx512<$($generics)*> $parameters $body
        }
    };
}

/// The loop for `level`, or `base` where there is no fused multiply-add.
macro_rules! pick {
    ($level:expr, $name:ident[$($generics:tt)*], $base:expr) => {
        match $level {
            Level::Base => $base,
            Level::Fma => erase($name::fma::<$($generics)*>),
            #[cfg(target_arch = "x86_64")]
            Level::Avx512 => erase($name::avx512::<$($generics)*>),
        }
    };
}

at_each_level! {
    /// Applies the body to each element. Operand number `ONE`, from 1, is a single element.
    fn map[O: Lane, A: Lane, B: Lane, C: Lane, F: Fn(A, B, C) -> O + Copy, const ONE: u8]
    (out: &mut [O::Stored], a: &[A::Stored], b: &[B::Stored], c: &[C::Stored]) {
        let (count, apply) = (out.len(), body::<F>());
        let (for_a, for_b) = (if ONE == 1 { 1 } else { count }, if ONE == 2 { 1 } else { count });
        assert!(a.len() == for_a && b.len() == for_b && c.len() == count);
        // Iterators would triple the time that an unoptimised build takes, and runs.
        let mut at = 0;
        while at < count {
            let (a, b) = (a[if ONE == 1 { 0 } else { at }], b[if ONE == 2 { 0 } else { at }]);
            out[at] = apply(A::load(a), B::load(b), C::load(c[at])).store();
            at += 1;
        }
    }
}

at_each_level! {
    /// Applies the fast body to each element, and the exact one wherever that gave NaN.
    fn checked[T: Real, B: Copy, Fast: Fn(T, B, ()) -> T + Copy, Exact: Fn(T, B, ()) -> T + Copy]
    (out: &mut [T], a: &[T], b: &[B], _: &[()]) {
        let (count, fast) = (out.len(), body::<Fast>());
        assert!(a.len() == count && b.len() == count);
        let (mut at, mut missed) = (0, false);
        while at < count {
            out[at] = fast(a[at], b[at], ());
            missed |= out[at].is_nan();
            at += 1;
        }
        if missed {
            repair(out, a, b, &body::<Exact>());
        }
    }
}

#[cold]
#[inline(never)]
fn repair<T: Real, B: Copy>(out: &mut [T], a: &[T], b: &[B], exact: &dyn Fn(T, B, ()) -> T) {
    for ((out, &a), &b) in out.iter_mut().zip(a).zip(b).filter(|((out, _), _)| out.is_nan()) {
        *out = exact(a, b, ());
    }
}

/// The number of partial results that a row is combined in, side by side.
const LANES: usize = 16;

#[inline(always)]
fn combine<T: Lane, F: Fn(T, T, ()) -> T + Copy>(a: T::Stored, b: T::Stored) -> T::Stored {
    body::<F>()(T::load(a), T::load(b), ()).store()
}

/// Combines rows of a length that the compiler knows, and so takes several side by side.
#[inline(always)]
fn short_rows<T: Lane, F: Fn(T, T, ()) -> T + Copy, const LEN: usize>(
    out: &mut [T::Stored],
    values: &[T::Stored],
) {
    for (out, row) in out.iter_mut().zip(values.as_chunks::<LEN>().0) {
        *out = row[1..].iter().fold(row[0], |total, &value| combine::<T, F>(total, value));
    }
}

at_each_level! {
    /// See [`Folds::rows`].
    fn rows[T: Lane, F: Fn(T, T, ()) -> T + Copy]
    (out: &mut [T::Stored], values: &[T::Stored], _: &[()], _: &[()]) {
        let len = if out.len() == 1 { values.len() } else { values.len() / out.len() };
        if const { T::COMMON } {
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
            let (mut total, mut rest) = (row[0], &row[1..]);
            if let ([first, chunks @ ..], tail) = row.as_chunks::<LANES>() {
                let mut lanes = *first;
                for chunk in chunks {
                    for lane in 0..LANES {
                        lanes[lane] = combine::<T, F>(lanes[lane], chunk[lane]);
                    }
                }
                // Seeing the tree below, the optimiser would split the lanes into short vectors.
                let mut lanes = std::hint::black_box(lanes);
                for half in [8, 4, 2, 1] {
                    for lane in 0..half {
                        lanes[lane] = combine::<T, F>(lanes[lane], lanes[lane + half]);
                    }
                }
                (total, rest) = (lanes[0], tail);
            }
            for &value in rest {
                total = combine::<T, F>(total, value);
            }
            *out = T::load(total).store();
        }
    }
}

at_each_level! {
    /// See [`Folds::accumulate`].
    fn accumulate[T: Lane, F: Fn(T, T, ()) -> T + Copy]
    (totals: &mut [T::Stored], values: &[T::Stored], _: &[()], _: &[()]) {
        let (len, mut rest) = (totals.len(), values);
        // Several rows at once spare loads and stores of the totals.
        while const { T::COMMON } && rest.len() > 3 * len {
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
unsafe fn scan<T: Lane, F: Fn(T, T, ()) -> T + Copy>(
    output: usize,
    input: usize,
    [rows, columns, pitch]: [usize; 3],
) {
    let (output, input) = (output as *mut T::Stored, input as *const T::Stored);
    // SAFETY: the caller vouches for both matrices.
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

impl Loops {
    /// Only a plain loop.
    pub fn of(plain: Loop, nanoseconds: f32) -> Self {
        Self { plain, scalar: None, folds: None, nanoseconds }
    }

    /// One loop for all levels.
    pub fn rare<O: Lane, A: Lane, B: Lane, C: Lane, F: Fn(A, B, C) -> O + Copy>(
        _: Level,
        _: F,
    ) -> Self {
        Self::of(erase(map::base::<O, A, B, C, F, 0>), 5.0)
    }

    /// A loop for each level.
    pub fn simd<O: Lane, A: Lane, B: Lane, C: Lane, F: Fn(A, B, C) -> O + Copy>(
        level: Level,
        _: F,
    ) -> Self {
        let base = erase(map::base::<O, A, B, C, F, 0>);
        Self::of(pick!(level, map[O, A, B, C, F, 0], base), size_of::<A>() as f32 / 50.0)
    }

    /// As [`simd`](Self::simd), with loops that keep a single operand in a register.
    pub fn binary<O: Lane, T: Lane, F: Fn(T, T, ()) -> O + Copy>(level: Level, apply: F) -> Self {
        let loops = Self::simd(level, apply);
        let first = pick!(level, map[O, T, T, (), F, 1], return loops);
        Self { scalar: Some([first, pick!(level, map[O, T, T, (), F, 2], return loops)]), ..loops }
    }

    /// Adds the loops of a reducer. Memory bounds them, so they stop at AVX2.
    pub fn folding<T: Lane, F: Fn(T, T, ()) -> T + Copy>(self, level: Level, _: F) -> Self {
        let (rows, accumulate) = match level {
            Level::Base => (erase(rows::base::<T, F>), erase(accumulate::base::<T, F>)),
            _ => (erase(rows::fma::<T, F>), erase(accumulate::fma::<T, F>)),
        };
        Self { folds: Some(Folds { rows, accumulate, scan: scan::<T, F> }), ..self }
    }

    /// Loops over a function of [`vector`](crate::math::vector) and its plain twin.
    pub fn vector<T, B, Fast, Exact>(level: Level, _: Fast, exact: Exact) -> Self
    where
        T: Real + Lane,
        B: Lane,
        Fast: Fn(T, B, ()) -> T + Copy,
        Exact: Fn(T, B, ()) -> T + Copy,
    {
        let plain = pick!(level, checked[T, B, Fast, Exact], return Self::rare(level, exact));
        Self::of(plain, size_of::<T>() as f32 / 4.0)
    }
}
