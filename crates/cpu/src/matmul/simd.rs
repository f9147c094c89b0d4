//! The vectors that the kernels compute with. A complex number takes two adjacent lanes.

use std::num::Wrapping;
use std::ops::{Add, Mul, Sub};

/// The type of a lane.
pub trait LaneType:
    Copy + Default + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self>
{
    /// `self * factor + term`, rounded once if `fused`.
    #[inline(always)]
    fn multiply_add(self, factor: Self, term: Self, _fused: bool) -> Self {
        self * factor + term
    }

    fn of(number: i8) -> Self;
}

macro_rules! scalars {
    ($($real:ty),*; $($integer:ty),*) => {
        $(impl LaneType for $real {
            #[inline(always)]
            fn multiply_add(self, factor: Self, term: Self, fused: bool) -> Self {
                if fused { self.mul_add(factor, term) } else { self * factor + term }
            }

            #[inline(always)]
            fn of(number: i8) -> Self {
                number.into()
            }
        })*
        $(impl LaneType for Wrapping<$integer> {
            #[inline(always)]
            fn of(number: i8) -> Self {
                Self(number as $integer)
            }
        })*
    };
}
scalars!(f32, f64; u8, u16, u32, u64);

/// An even number of lanes in a register.
///
/// The methods need the instructions of the vector's level. Addresses need no alignment, and must
/// be valid for all lanes, or for those of the mask.
pub trait ProductVector: Copy {
    type Lane: LaneType;
    type Mask: Copy;
    const LANES: usize = size_of::<Self>() / size_of::<Self::Lane>();
    /// Whether a multiplication and an addition are rounded once.
    const FUSED: bool = true;

    unsafe fn splat(value: Self::Lane) -> Self;

    /// Selects the first `lanes`.
    unsafe fn mask(lanes: usize) -> Self::Mask;

    /// Lanes outside the mask are 0.
    unsafe fn load(address: usize, mask: Option<Self::Mask>) -> Self;

    unsafe fn store(self, address: usize, mask: Option<Self::Mask>);

    unsafe fn add(self, other: Self) -> Self;

    /// `self * factor + term`.
    unsafe fn multiply_add(self, factor: Self, term: Self) -> Self;

    /// Exchanges each even lane with the next.
    unsafe fn swap_pairs(self) -> Self;

    /// The sums of the even lanes and of the odd ones.
    unsafe fn sums(self) -> [Self::Lane; 2];
}

/// Arrays serve for integers, and at levels with no vectors below. The compiler vectorises them.
impl<T: LaneType, const N: usize> ProductVector for [T; N] {
    type Lane = T;
    type Mask = usize;
    const FUSED: bool = cfg!(target_arch = "aarch64");

    #[inline(always)]
    unsafe fn splat(value: T) -> Self {
        [value; N]
    }

    #[inline(always)]
    unsafe fn mask(lanes: usize) -> usize {
        lanes
    }

    #[inline(always)]
    unsafe fn load(address: usize, mask: Option<usize>) -> Self {
        std::array::from_fn(|lane| match lane < mask.unwrap_or(N) {
            // SAFETY: the lane is within the mask.
            true => unsafe { (address as *const T).add(lane).read_unaligned() },
            false => T::default(),
        })
    }

    #[inline(always)]
    unsafe fn store(self, address: usize, mask: Option<usize>) {
        for (lane, value) in self.into_iter().enumerate() {
            if lane < mask.unwrap_or(N) {
                // SAFETY: the lane is within the mask.
                unsafe { (address as *mut T).add(lane).write_unaligned(value) };
            }
        }
    }

    #[inline(always)]
    unsafe fn add(self, other: Self) -> Self {
        std::array::from_fn(|lane| self[lane] + other[lane])
    }

    #[inline(always)]
    unsafe fn multiply_add(self, factor: Self, term: Self) -> Self {
        std::array::from_fn(|lane| self[lane].multiply_add(factor[lane], term[lane], Self::FUSED))
    }

    #[inline(always)]
    unsafe fn swap_pairs(self) -> Self {
        std::array::from_fn(|lane| self[lane ^ 1])
    }

    #[inline(always)]
    unsafe fn sums(self) -> [T; 2] {
        let pairs = self.as_chunks().0.iter();
        pairs.fold([T::default(); 2], |[even, odd], &[a, b]| [even + a, odd + b])
    }
}

/// Asks for the cache line at `address`, which may be invalid.
#[inline(always)]
pub fn prefetch(address: usize) {
    cfg_select! {
        target_arch = "x86_64" => {
            use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
            // SAFETY: every x86-64 processor has SSE, and a prefetch never faults.
            unsafe { _mm_prefetch::<_MM_HINT_T0>(address as *const i8) }
        }
        _ => _ = address,
    }
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;
    use std::mem::transmute;

    use super::ProductVector;

    macro_rules! vector {
        ($vector:ty, $lane:ty, $mask:ty, [$splat:ident $load:ident $store:ident $add:ident
            $multiply_add:ident], $first:expr, $load_masked:expr, $store_masked:ident, $swap:expr,
            |$whole:ident| $sums:expr) => {
            impl ProductVector for $vector {
                type Lane = $lane;
                type Mask = $mask;

                #[inline(always)]
                unsafe fn splat(value: $lane) -> Self {
                    // SAFETY: the processor has the vector's level.
                    unsafe { $splat(value) }
                }

                #[inline(always)]
                unsafe fn mask(lanes: usize) -> $mask {
                    $first(lanes)
                }

                #[inline(always)]
                unsafe fn load(address: usize, mask: Option<$mask>) -> Self {
                    // SAFETY: the lanes that are read are valid, and masked ones do not fault.
                    unsafe {
                        match mask {
                            Some(mask) => $load_masked(address as *const $lane, mask),
                            None => $load(address as *const $lane),
                        }
                    }
                }

                #[inline(always)]
                unsafe fn store(self, address: usize, mask: Option<$mask>) {
                    // SAFETY: the lanes that are written are valid, and masked ones do not fault.
                    unsafe {
                        match mask {
                            Some(mask) => $store_masked(address as *mut $lane, mask, self),
                            None => $store(address as *mut $lane, self),
                        }
                    }
                }

                #[inline(always)]
                unsafe fn add(self, other: Self) -> Self {
                    // SAFETY: the processor has the vector's level.
                    unsafe { $add(self, other) }
                }

                #[inline(always)]
                unsafe fn multiply_add(self, factor: Self, term: Self) -> Self {
                    // SAFETY: both levels with these vectors have FMA.
                    unsafe { $multiply_add(self, factor, term) }
                }

                #[inline(always)]
                unsafe fn swap_pairs(self) -> Self {
                    // SAFETY: the processor has the vector's level.
                    unsafe { $swap(self) }
                }

                #[inline(always)]
                unsafe fn sums(self) -> [$lane; 2] {
                    let $whole = self;
                    // SAFETY: the processor has the vector's level, and a vector is its lanes.
                    unsafe { $sums }
                }
            }
        };
    }

    /// AVX2's mask for the first `bytes`.
    #[inline(always)]
    fn first_bytes(bytes: usize) -> __m256i {
        static WINDOW: [[u8; 32]; 2] = [[u8::MAX; 32], [0; 32]];
        let mask = &WINDOW.as_flattened()[32 - bytes..][..32];
        // SAFETY: the slice has 32 bytes, and any are a vector of integers.
        unsafe { mask.as_ptr().cast::<__m256i>().read_unaligned() }
    }

    #[inline(always)]
    unsafe fn load_masked_f32(address: *const f32, mask: __mmask16) -> __m512 {
        // SAFETY: `ProductVector::load` calls this only with AVX-512, and the lanes within the mask are
        // readable.
        unsafe { _mm512_maskz_loadu_ps(mask, address) }
    }

    #[inline(always)]
    unsafe fn load_masked_f64(address: *const f64, mask: __mmask8) -> __m512d {
        // SAFETY: `ProductVector::load` calls this only with AVX-512, and the lanes within the mask are
        // readable.
        unsafe { _mm512_maskz_loadu_pd(mask, address) }
    }

    vector!(__m256, f32, __m256i,
    [_mm256_set1_ps _mm256_loadu_ps _mm256_storeu_ps _mm256_add_ps _mm256_fmadd_ps],
    |lanes| first_bytes(4 * lanes), _mm256_maskload_ps, _mm256_maskstore_ps,
    _mm256_permute_ps::<0b1011_0001>,
    |v| {
        let four = _mm_add_ps(_mm256_castps256_ps128(v), _mm256_extractf128_ps::<1>(v));
        let two = _mm_add_ps(four, _mm_movehl_ps(four, four));
        [_mm_cvtss_f32(two), _mm_cvtss_f32(_mm_movehdup_ps(two))]
    });
    vector!(__m256d, f64, __m256i,
    [_mm256_set1_pd _mm256_loadu_pd _mm256_storeu_pd _mm256_add_pd _mm256_fmadd_pd],
    |lanes| first_bytes(8 * lanes), _mm256_maskload_pd, _mm256_maskstore_pd,
    _mm256_permute_pd::<0b0101>,
    |v| {
        let two = _mm_add_pd(_mm256_castpd256_pd128(v), _mm256_extractf128_pd::<1>(v));
        transmute::<__m128d, [f64; 2]>(two)
    });
    vector!(__m512, f32, __mmask16,
        [_mm512_set1_ps _mm512_loadu_ps _mm512_storeu_ps _mm512_add_ps _mm512_fmadd_ps],
        |lanes| ((1u32 << lanes) - 1) as __mmask16, load_masked_f32, _mm512_mask_storeu_ps,
        _mm512_permute_ps::<0b1011_0001>,
        |v| _mm256_add_ps(_mm512_castps512_ps256(v), _mm512_extractf32x8_ps::<1>(v)).sums());
    vector!(__m512d, f64, __mmask8,
        [_mm512_set1_pd _mm512_loadu_pd _mm512_storeu_pd _mm512_add_pd _mm512_fmadd_pd],
        |lanes| ((1u32 << lanes) - 1) as __mmask8, load_masked_f64, _mm512_mask_storeu_pd,
        _mm512_permute_pd::<0b0101_0101>,
        |v| _mm256_add_pd(_mm512_castpd512_pd256(v), _mm512_extractf64x4_pd::<1>(v)).sums());
}
