//! Choosing a set of SIMD instructions for code outside the table of loops.

use crate::loops::{Level, TABLE};

/// A value of such a type shows that the processor has the instructions.
pub trait Isa: Copy + Sync {
    /// Runs `work` with the instructions enabled. It must be `#[inline(always)]` to get them.
    fn enable<R>(self, work: impl FnOnce() -> R) -> R;
}

/// Whatever every processor of the architecture has.
#[derive(Clone, Copy, Debug)]
pub struct Base;

impl Isa for Base {
    #[inline(always)]
    fn enable<R>(self, work: impl FnOnce() -> R) -> R {
        work()
    }
}

macro_rules! x86 {
    ($($name:ident $features:literal)+) => {$(
        #[cfg(target_arch = "x86_64")]
        #[derive(Clone, Copy, Debug)]
        pub struct $name(());

        #[cfg(target_arch = "x86_64")]
        impl Isa for $name {
            #[inline(always)]
            fn enable<R>(self, work: impl FnOnce() -> R) -> R {
                #[target_feature(enable = $features)]
                fn enabled<R>(work: impl FnOnce() -> R) -> R {
                    work()
                }
                // SAFETY: only `Simd` makes this type, for a level that was detected. POPCNT is
                // older than AVX2, and no processor has the one without the other.
                unsafe { enabled(work) }
            }
        }
    )+};
}
x86!(Avx2 "avx2,fma,popcnt" Avx512 "avx512bw,avx512dq,avx512vl,popcnt");

/// One of the sets that this processor has.
#[derive(Clone, Copy, Debug)]
pub enum Simd {
    Base(Base),
    #[cfg(target_arch = "x86_64")]
    Avx2(Avx2),
    #[cfg(target_arch = "x86_64")]
    Avx512(Avx512),
}

/// Evaluates `body`, compiled once for each set, with `isa` as the [`Isa`].
macro_rules! with_isa {
    ($simd:expr, $isa:ident => $body:expr) => {
        match $simd {
            $crate::simd::Simd::Base($isa) => $body,
            #[cfg(target_arch = "x86_64")]
            $crate::simd::Simd::Avx2($isa) => $body,
            #[cfg(target_arch = "x86_64")]
            $crate::simd::Simd::Avx512($isa) => $body,
        }
    };
}
pub(crate) use with_isa;

/// Evaluates `body` with the instructions of a [`Simd`] open to the compiler's vectoriser.
macro_rules! vectorised {
    ($simd:expr, $body:expr) => {
        $crate::simd::with_isa!($simd, isa => {
            $crate::simd::Isa::enable(isa, #[inline(always)] || $body)
        })
    };
}
pub(crate) use vectorised;

impl Simd {
    /// The widest.
    #[inline]
    pub fn best() -> Self {
        Self::of(TABLE.level)
    }

    /// All of them.
    #[cfg(test)]
    pub fn each() -> [Self; 3] {
        [Level::Base, Level::Fma.min(TABLE.level), TABLE.level].map(Self::of)
    }

    #[inline]
    fn of(level: Level) -> Self {
        match level {
            #[cfg(target_arch = "x86_64")]
            Level::Avx512 => Self::Avx512(Avx512(())),
            #[cfg(target_arch = "x86_64")]
            Level::Fma => Self::Avx2(Avx2(())),
            _ => Self::Base(Base),
        }
    }
}

/// For each mask of eight lanes, a byte for each lane: the numbers of those that are set, in order,
/// and then of the others.
#[cfg(target_arch = "x86_64")]
pub static SET_FIRST: [u64; 256] = {
    let (mut table, mut mask) = ([0; 256], 0usize);
    while mask < 256 {
        let (mut set, mut clear, mut lane) = (0, mask.count_ones(), 0);
        while lane < 8 {
            let next = if mask >> lane & 1 == 1 { &mut set } else { &mut clear };
            table[mask] |= lane << (8 * *next);
            *next += 1;
            lane += 1;
        }
        mask += 1;
    }
    table
};
