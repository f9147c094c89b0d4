//! Registers of 32-bit or 64-bit keys for AVX2 and AVX-512.

use std::arch::x86_64::*;
use std::marker::PhantomData;

use super::keys::Word;
use super::quick::Steps;
use super::vector::{self, KeyVector, NETWORK};
use crate::simd::{Avx2, Avx512, Isa, SET_FIRST};

#[derive(Clone, Copy)]
#[repr(transparent)]
struct Ymm<K>(__m256i, PhantomData<K>);

#[derive(Clone, Copy)]
#[repr(transparent)]
struct Zmm<K>(__m512i, PhantomData<K>);

macro_rules! steps {
    ($($isa:ident $register:ident),+) => {$(
        impl Steps for $isa {
            #[inline(always)]
            fn short<K>(self) -> usize {
                NETWORK * size_of::<$register<K>>() / size_of::<K>()
            }

            #[inline(never)]
            fn sort_short<K: Word>(self, keys: &mut [K]) {
                // SAFETY: `self` shows that the processor has the register's instructions.
                self.enable(#[inline(always)] || unsafe {
                    vector::sort_short::<$register<K>>(keys)
                })
            }

            #[inline(never)]
            fn partition<K: Word>(self, keys: &mut [K], pivot: K) -> usize {
                // SAFETY: `self` shows that the processor has the register's instructions.
                self.enable(#[inline(always)] || unsafe {
                    vector::partition::<$register<K>>(keys, pivot)
                })
            }
        }
    )+};
}
steps!(Avx2 Ymm, Avx512 Zmm);

/// The 32-bit lanes in a key.
const fn width<K>() -> usize {
    size_of::<K>() / 4
}

impl<K: Word> Ymm<K> {
    #[inline(always)]
    fn new(bits: __m256i) -> Self {
        Self(bits, PhantomData)
    }

    /// The number of each 32-bit lane.
    // SAFETY: every pattern of bits is a register.
    const NUMBERS: __m256i = unsafe { std::mem::transmute([0, 1, 2, 3, 4, 5, 6, 7]) };

    /// All ones where this key is greater.
    #[inline(always)]
    unsafe fn exceeds(self, other: Self) -> __m256i {
        // SAFETY: the caller has AVX2.
        unsafe {
            match width::<K>() {
                1 => _mm256_cmpgt_epi32(self.0, other.0),
                _ => _mm256_cmpgt_epi64(self.0, other.0),
            }
        }
    }

    /// All ones in the first `count` keys.
    #[inline(always)]
    unsafe fn first(count: usize) -> __m256i {
        // SAFETY: the caller has AVX2.
        unsafe { _mm256_cmpgt_epi32(_mm256_set1_epi32((count * width::<K>()) as _), Self::NUMBERS) }
    }
}

impl<K: Word> KeyVector for Ymm<K> {
    type Key = K;

    #[inline(always)]
    unsafe fn splat(key: K) -> Self {
        let key: i64 = key.into();
        // SAFETY: the caller has AVX2.
        Self::new(unsafe {
            if width::<K>() == 1 { _mm256_set1_epi32(key as _) } else { _mm256_set1_epi64x(key) }
        })
    }

    #[inline(always)]
    unsafe fn load_first(from: *const K, count: usize) -> Self {
        // SAFETY: the caller has AVX2, and the mask spares all memory beyond `count` keys.
        unsafe {
            let (mask, greatest) = (Self::first(count), Self::splat(K::max_value()).0);
            Self::new(_mm256_blendv_epi8(greatest, _mm256_maskload_epi32(from.cast(), mask), mask))
        }
    }

    #[inline(always)]
    unsafe fn store_first(self, to: *mut K, count: usize) {
        // SAFETY: the caller has AVX2, and the mask spares all memory beyond `count` keys.
        unsafe { _mm256_maskstore_epi32(to.cast(), Self::first(count), self.0) }
    }

    #[inline(always)]
    unsafe fn order(self, other: Self) -> (Self, Self) {
        let (a, b) = (self.0, other.0);
        // SAFETY: the caller has AVX2.
        let (low, high) = unsafe {
            if width::<K>() == 1 {
                (_mm256_min_epi32(a, b), _mm256_max_epi32(a, b))
            } else {
                let swap = self.exceeds(other);
                (_mm256_blendv_epi8(a, b, swap), _mm256_blendv_epi8(b, a, swap))
            }
        };
        (Self::new(low), Self::new(high))
    }

    #[inline(always)]
    unsafe fn swapped(self, xor: usize) -> Self {
        // SAFETY: the caller has AVX2.
        unsafe {
            let xor = _mm256_set1_epi32((xor * width::<K>()) as _);
            Self::new(_mm256_permutevar8x32_epi32(self.0, _mm256_xor_si256(Self::NUMBERS, xor)))
        }
    }

    #[inline(always)]
    unsafe fn blend(self, other: Self, bit: usize) -> Self {
        // SAFETY: the caller has AVX2.
        unsafe {
            let bit = _mm256_set1_epi32((bit * width::<K>()) as _);
            let mask = _mm256_cmpeq_epi32(_mm256_and_si256(Self::NUMBERS, bit), bit);
            Self::new(_mm256_blendv_epi8(self.0, other.0, mask))
        }
    }

    #[inline(always)]
    unsafe fn interleave(self, other: Self) -> (Self, Self) {
        let (a, b) = (self.0, other.0);
        // SAFETY: the caller has AVX2.
        unsafe {
            let (low, high) = match width::<K>() {
                1 => (_mm256_unpacklo_epi32(a, b), _mm256_unpackhi_epi32(a, b)),
                _ => (_mm256_unpacklo_epi64(a, b), _mm256_unpackhi_epi64(a, b)),
            };
            let first = _mm256_permute2x128_si256::<0x20>(low, high);
            (Self::new(first), Self::new(_mm256_permute2x128_si256::<0x31>(low, high)))
        }
    }

    #[inline(always)]
    unsafe fn split(self, pivot: Self, left: *mut K, right: *mut K) -> usize {
        // SAFETY: the caller has AVX2, and room for a vector at each place.
        unsafe {
            let less = _mm256_movemask_ps(_mm256_castsi256_ps(pivot.exceeds(self))) as u8;
            let order = _mm256_cvtepu8_epi32(_mm_cvtsi64_si128(SET_FIRST[usize::from(less)] as _));
            let parted = _mm256_permutevar8x32_epi32(self.0, order);
            _mm256_storeu_si256(left.cast(), parted);
            _mm256_storeu_si256(right.sub(Self::LANES).cast(), parted);
            less.count_ones() as usize / width::<K>()
        }
    }
}

impl<K: Word> Zmm<K> {
    #[inline(always)]
    fn new(bits: __m512i) -> Self {
        Self(bits, PhantomData)
    }

    /// A bit for each 32-bit lane of the first `count` keys.
    #[inline(always)]
    fn first(count: usize) -> u16 {
        ((1u32 << (count.min(Self::LANES) * width::<K>())) - 1) as u16
    }
}

impl<K: Word> KeyVector for Zmm<K> {
    type Key = K;

    #[inline(always)]
    unsafe fn splat(key: K) -> Self {
        let key: i64 = key.into();
        // SAFETY: the caller has AVX-512.
        Self::new(unsafe {
            if width::<K>() == 1 { _mm512_set1_epi32(key as _) } else { _mm512_set1_epi64(key) }
        })
    }

    #[inline(always)]
    unsafe fn load_first(from: *const K, count: usize) -> Self {
        // SAFETY: the caller has AVX-512, and the mask spares all memory beyond `count` keys.
        Self::new(unsafe {
            _mm512_mask_loadu_epi32(Self::splat(K::max_value()).0, Self::first(count), from.cast())
        })
    }

    #[inline(always)]
    unsafe fn store_first(self, to: *mut K, count: usize) {
        // SAFETY: the caller has AVX-512, and the mask spares all memory beyond `count` keys.
        unsafe { _mm512_mask_storeu_epi32(to.cast(), Self::first(count), self.0) }
    }

    #[inline(always)]
    unsafe fn order(self, other: Self) -> (Self, Self) {
        let (a, b) = (self.0, other.0);
        // SAFETY: the caller has AVX-512.
        let (low, high) = unsafe {
            match width::<K>() {
                1 => (_mm512_min_epi32(a, b), _mm512_max_epi32(a, b)),
                _ => (_mm512_min_epi64(a, b), _mm512_max_epi64(a, b)),
            }
        };
        (Self::new(low), Self::new(high))
    }

    #[inline(always)]
    unsafe fn swapped(self, xor: usize) -> Self {
        // SAFETY: the caller has AVX-512.
        Self::new(unsafe {
            if width::<K>() == 1 {
                let numbers =
                    _mm512_set_epi32(15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0);
                let order = _mm512_xor_si512(numbers, _mm512_set1_epi32(xor as _));
                _mm512_permutexvar_epi32(order, self.0)
            } else {
                let numbers = _mm512_set_epi64(7, 6, 5, 4, 3, 2, 1, 0);
                let order = _mm512_xor_si512(numbers, _mm512_set1_epi64(xor as _));
                _mm512_permutexvar_epi64(order, self.0)
            }
        })
    }

    #[inline(always)]
    unsafe fn blend(self, other: Self, bit: usize) -> Self {
        let mask = [0xaaaa, 0xcccc, 0xf0f0, 0xff00u16][bit.ilog2() as usize];
        // SAFETY: the caller has AVX-512.
        Self::new(unsafe {
            match width::<K>() {
                1 => _mm512_mask_blend_epi32(mask, self.0, other.0),
                _ => _mm512_mask_blend_epi64(mask as u8, self.0, other.0),
            }
        })
    }

    #[inline(always)]
    unsafe fn interleave(self, other: Self) -> (Self, Self) {
        // SAFETY: the caller has AVX-512.
        unsafe {
            let low = match width::<K>() {
                1 => _mm512_setr_epi32(0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23),
                _ => _mm512_setr_epi32(0, 1, 16, 17, 2, 3, 18, 19, 4, 5, 20, 21, 6, 7, 22, 23),
            };
            let high = _mm512_add_epi32(low, _mm512_set1_epi32(8));
            let first = _mm512_permutex2var_epi32(self.0, low, other.0);
            (Self::new(first), Self::new(_mm512_permutex2var_epi32(self.0, high, other.0)))
        }
    }

    #[inline(always)]
    unsafe fn split(self, pivot: Self, left: *mut K, right: *mut K) -> usize {
        // SAFETY: the caller has AVX-512, and room for a vector at each place.
        unsafe {
            if width::<K>() == 1 {
                let less = _mm512_cmplt_epi32_mask(self.0, pivot.0);
                let (rest, others) = (less.count_zeros() as usize, !less);
                _mm512_storeu_si512(left.cast(), _mm512_maskz_compress_epi32(less, self.0));
                Self::new(_mm512_maskz_compress_epi32(others, self.0))
                    .store_first(right.sub(rest), rest);
                return Self::LANES - rest;
            }
            let less = _mm512_cmplt_epi64_mask(self.0, pivot.0);
            let order = _mm512_cvtepu8_epi64(_mm_cvtsi64_si128(SET_FIRST[usize::from(less)] as _));
            let parted = _mm512_permutexvar_epi64(order, self.0);
            _mm512_storeu_si512(left.cast(), parted);
            _mm512_storeu_si512(right.sub(Self::LANES).cast(), parted);
            less.count_ones() as usize
        }
    }
}
