//! Turns the body of an operation into loops.
//!
//! A body is a closure of three operands, `()` for those that it lacks, that captures nothing.

use anyq_ir::{Complex32, Complex64, f16};

use super::{ErasedLoop, Level, Loops};

/// How the order in which elements are combined matters.
pub enum Associativity {
    /// It does not, so the compiler may choose one.
    Exact,
    /// It does, and the type is common enough for its loops to be worth more code.
    Real,
    Complex,
}

/// A type that bodies compute with.
pub trait LoopElement: Copy + Default {
    /// The same in memory, where every pattern of bits is allowed.
    type Stored: Copy;
    const KIND: Associativity = Associativity::Exact;

    fn load(stored: Self::Stored) -> Self;

    fn store(self) -> Self::Stored;
}

impl LoopElement for bool {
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
    ($kind:ident: $($lane:ty),*) => {$(
        impl LoopElement for $lane {
            type Stored = Self;
            const KIND: Associativity = Associativity::$kind;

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
lanes!(Exact: (), i8, i16, i32, i64, u8, u16, u32, u64, f16);
lanes!(Real: f32, f64);
lanes!(Complex: Complex32, Complex64);

/// A type that has NaNs.
pub trait Inexact: LoopElement {
    fn has_nan(self) -> bool;
}

macro_rules! inexact {
    ($($lane:ty),* => |$a:ident| $test:expr) => {$(
        impl Inexact for $lane {
            #[inline(always)]
            fn has_nan(self) -> bool {
                let $a = self;
                $test
            }
        }
    )*};
}
inexact!(f32, f64 => |a| a.is_nan());
inexact!(Complex32, Complex64 => |a| a.re.is_nan() | a.im.is_nan());

/// The only value of a closure's type.
#[inline(always)]
pub fn body<F: Copy>() -> F {
    const { assert!(size_of::<F>() == 0) };
    // SAFETY: the type has no bytes, and whoever asked for this loop showed a value of it.
    unsafe { std::mem::zeroed() }
}

/// A loop on slices, which tell the compiler that the output overlaps nothing.
pub type Typed<O, A, B, C> = unsafe fn(&mut [O], &[A], &[B], &[C]);

pub fn erase<O, A, B, C>(typed: Typed<O, A, B, C>) -> ErasedLoop {
    // SAFETY: references and pointers to slices of any types are passed alike.
    ErasedLoop(unsafe { std::mem::transmute::<Typed<O, A, B, C>, unsafe fn(_, _, _, _)>(typed) })
}

/// Defines a module with the same loop for each [`Level`]. Only those that are named get compiled.
macro_rules! at_each_level {
    ($(#[$doc:meta])* fn $name:ident[$($generics:tt)*] $parameters:tt $body:block) => {
        $(#[$doc])*
        #[allow(dead_code, unused_imports)]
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
    fn map[O: LoopElement, A: LoopElement, B: LoopElement, C: LoopElement, F: Fn(A, B, C) -> O + Copy, const ONE: u8]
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
    fn checked[O: Inexact, A: Copy, B: Copy, Fast: Fn(A, B, ()) -> O + Copy,
        Exact: Fn(A, B, ()) -> O + Copy]
    (out: &mut [O], a: &[A], b: &[B], _: &[()]) {
        let (count, fast) = (out.len(), body::<Fast>());
        assert!(a.len() == count && b.len() == count);
        let (mut at, mut missed) = (0, false);
        while at < count {
            out[at] = fast(a[at], b[at], ());
            missed |= out[at].has_nan();
            at += 1;
        }
        if missed {
            repair(out, a, b, &body::<Exact>());
        }
    }
}

#[cold]
#[inline(never)]
fn repair<O: Inexact, A: Copy, B: Copy>(
    out: &mut [O],
    a: &[A],
    b: &[B],
    exact: &dyn Fn(A, B, ()) -> O,
) {
    for ((out, &a), &b) in out.iter_mut().zip(a).zip(b).filter(|((out, _), _)| out.has_nan()) {
        *out = exact(a, b, ());
    }
}

at_each_level! {
    /// Applies the fast body to each element, and then the exact one unless it handled them all.
    fn guarded[O: LoopElement<Stored = O>, A: LoopElement<Stored = A>, B: LoopElement<Stored = B>,
        Fast: Fn(A, B, ()) -> (O, bool) + Copy, Exact: Fn(A, B, ()) -> O + Copy]
    (out: &mut [O], a: &[A], b: &[B], c: &[()]) {
        let (count, fast) = (out.len(), body::<Fast>());
        assert!(a.len() == count && b.len() == count);
        // Where the first element is not handled, others will not be either.
        let (mut at, mut all) = (0, count == 0 || fast(a[0], b[0], ()).1);
        let end = if all { count } else { 0 };
        while at < end {
            let (value, handled) = fast(a[at], b[at], ());
            (out[at], all) = (value, all & handled);
            at += 1;
        }
        if !all {
            // As a pointer, the base level's loop is not compiled again here.
            std::hint::black_box::<fn(_, _, _, _)>(map::base::<O, A, B, (), Exact, 0>)(out, a, b, c);
        }
    }
}

impl Loops {
    /// Only a plain loop.
    pub fn of(plain: ErasedLoop, nanoseconds: f32) -> Self {
        Self { plain, scalar: None, folds: None, nanoseconds }
    }

    /// One loop for all levels.
    pub fn rare<
        O: LoopElement,
        A: LoopElement,
        B: LoopElement,
        C: LoopElement,
        F: Fn(A, B, C) -> O + Copy,
    >(
        _: Level,
        _: F,
    ) -> Self {
        Self::of(erase(map::base::<O, A, B, C, F, 0>), 5.0)
    }

    /// A loop for each level.
    pub fn simd<
        O: LoopElement,
        A: LoopElement,
        B: LoopElement,
        C: LoopElement,
        F: Fn(A, B, C) -> O + Copy,
    >(
        level: Level,
        _: F,
    ) -> Self {
        let base = erase(map::base::<O, A, B, C, F, 0>);
        Self::of(pick!(level, map[O, A, B, C, F, 0], base), size_of::<A>() as f32 / 50.0)
    }

    /// As [`simd`](Self::simd), with loops that keep a single operand in a register.
    pub fn binary<O: LoopElement, T: LoopElement, F: Fn(T, T, ()) -> O + Copy>(
        level: Level,
        apply: F,
    ) -> Self {
        let loops = Self::simd(level, apply);
        let first = pick!(level, map[O, T, T, (), F, 1], return loops);
        Self { scalar: Some([first, pick!(level, map[O, T, T, (), F, 2], return loops)]), ..loops }
    }

    /// Loops over a function of [`vector`](crate::math::vector) and its plain twin.
    pub fn vector<O, A, B, Fast, Exact>(level: Level, _: Fast, exact: Exact) -> Self
    where
        O: Inexact,
        A: LoopElement,
        B: LoopElement,
        Fast: Fn(A, B, ()) -> O + Copy,
        Exact: Fn(A, B, ()) -> O + Copy,
    {
        let plain = pick!(level, checked[O, A, B, Fast, Exact], return Self::rare(level, exact));
        Self::of(plain, size_of::<O>() as f32 / 6.0)
    }

    /// Loops over a function of [`guarded`](crate::math::guarded) and its plain twin.
    pub fn guarded<O, A, B, Fast, Exact>(level: Level, _: Fast, exact: Exact) -> Self
    where
        O: LoopElement<Stored = O>,
        A: LoopElement<Stored = A>,
        B: LoopElement<Stored = B>,
        Fast: Fn(A, B, ()) -> (O, bool) + Copy,
        Exact: Fn(A, B, ()) -> O + Copy,
    {
        let plain = pick!(level, guarded[O, A, B, Fast, Exact], return Self::rare(level, exact));
        Self::of(plain, 0.4)
    }
}
