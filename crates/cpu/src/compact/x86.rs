//! Compressing and expanding blocks with AVX2 and AVX-512.

use std::arch::x86_64::*;

use super::{BLOCK, BlockCompactor};
use crate::simd::{Avx2, Avx512, SET_FIRST};

/// For each mask of eight lanes, a byte for each lane: how many before it are set if it is set
/// itself, and else the sign bit.
static RANKS: [u64; 256] = {
    let (mut table, mut mask) = ([0; 256], 0usize);
    while mask < 256 {
        let mut lane = 0;
        while lane < 8 {
            let before = (mask & ((1 << lane) - 1)).count_ones() as u64;
            table[mask] |= (if mask >> lane & 1 == 1 { before } else { 0x80 }) << (8 * lane);
            lane += 1;
        }
        mask += 1;
    }
    table
};

/// The low four bits, each twice.
#[inline(always)]
fn doubled(bits: u64) -> u64 {
    const TABLE: [u8; 16] = [0, 3, 12, 15, 48, 51, 60, 63, 192, 195, 204, 207, 240, 243, 252, 255];
    TABLE[bits as usize & 15].into()
}

/// Moves a block by shuffles of eight lanes. A lane is an element, or four bytes of a larger one.
///
/// # Safety
/// The processor has AVX2, and both addresses are valid for a block.
#[inline(always)]
unsafe fn by_table<const N: usize, const EXPAND: bool>(bits: u64, array: usize, mut packed: usize) {
    let elements = 8.min(32 / N);
    for first in (0..BLOCK).step_by(elements) {
        let own = bits >> first & ((1 << elements) - 1);
        let lanes = match N {
            16 => doubled(doubled(own)),
            8 => doubled(own),
            _ => own,
        };
        let table = if EXPAND { &RANKS } else { &SET_FIRST };
        let spread = array + first * N;
        let (from, to) = if EXPAND { (packed, spread) } else { (spread, packed) };
        // SAFETY: each access is of `elements` elements, and starts at most `first` into its block.
        unsafe {
            let order = _mm_cvtsi64_si128(table[lanes as usize] as i64);
            if N >= 4 {
                let order = _mm256_cvtepi8_epi32(order);
                let mut moved = _mm256_permutevar8x32_ps(_mm256_loadu_ps(from as _), order);
                if EXPAND {
                    let unmarked = _mm256_castsi256_ps(order);
                    moved = _mm256_blendv_ps(moved, _mm256_loadu_ps(to as _), unmarked);
                }
                _mm256_storeu_ps(to as _, moved);
            } else if N == 2 {
                // Saturation keeps the sign bits.
                let pairs = _mm_unpacklo_epi8(order, order);
                let order = _mm_adds_epu8(_mm_adds_epu8(pairs, pairs), _mm_set1_epi16(0x0100));
                let mut moved = _mm_shuffle_epi8(_mm_loadu_si128(from as _), order);
                if EXPAND {
                    moved = _mm_blendv_epi8(moved, _mm_loadu_si128(to as _), order);
                }
                _mm_storeu_si128(to as _, moved);
            } else {
                let mut moved = _mm_shuffle_epi8(_mm_loadu_si64(from as _), order);
                if EXPAND {
                    moved = _mm_blendv_epi8(moved, _mm_loadu_si64(to as _), order);
                }
                _mm_storeu_si64(to as _, moved);
            }
        }
        packed += own.count_ones() as usize * N;
    }
}

/// Moves a block by AVX-512's own instructions, which exist for lanes of four and eight bytes.
///
/// # Safety
/// The processor has AVX-512, and both addresses are valid for a block.
#[inline(always)]
unsafe fn by_mask<const N: usize, const EXPAND: bool>(bits: u64, array: usize, mut packed: usize) {
    if N < 4 {
        // SAFETY: AVX-512 includes AVX2, and the addresses are the same.
        return unsafe { by_table::<N, EXPAND>(bits, array, packed) };
    }
    let elements = 64 / N.max(4);
    for first in (0..BLOCK).step_by(elements) {
        let own = bits >> first & ((1 << elements) - 1);
        let (lanes, spread) = (if N == 16 { doubled(own) } else { own }, array + first * N);
        // SAFETY: each access is of `elements` elements, and starts at most `first` into its block.
        // The forms that compress straight to memory are very slow on AMD's Zen 4.
        unsafe {
            let from = _mm512_loadu_si512(if EXPAND { packed } else { spread } as _);
            match (EXPAND, N) {
                (false, 4) => {
                    _mm512_storeu_si512(packed as _, _mm512_maskz_compress_epi32(lanes as _, from));
                }
                (false, _) => {
                    _mm512_storeu_si512(packed as _, _mm512_maskz_compress_epi64(lanes as _, from));
                }
                (true, 4) => {
                    let moved = _mm512_maskz_expand_epi32(lanes as _, from);
                    _mm512_mask_storeu_epi32(spread as _, lanes as _, moved);
                }
                (true, _) => {
                    let moved = _mm512_maskz_expand_epi64(lanes as _, from);
                    _mm512_mask_storeu_epi64(spread as _, lanes as _, moved);
                }
            }
        }
        packed += own.count_ones() as usize * N;
    }
}

impl BlockCompactor for Avx2 {
    #[inline(always)]
    fn bits(self, truths: &[u8; BLOCK]) -> u64 {
        // SAFETY: `self` shows that there is AVX2, and the loads are the halves of the block.
        unsafe {
            let (halves, zero) = (truths.as_ptr().cast::<__m256i>(), _mm256_setzero_si256());
            let low = _mm256_movemask_epi8(_mm256_cmpeq_epi8(_mm256_loadu_si256(halves), zero));
            let high =
                _mm256_movemask_epi8(_mm256_cmpeq_epi8(_mm256_loadu_si256(halves.add(1)), zero));
            !(u64::from(high as u32) << 32 | u64::from(low as u32))
        }
    }

    #[inline(always)]
    unsafe fn compress<const N: usize>(self, bits: u64, array: usize, packed: usize) {
        // SAFETY: `self` shows that there is AVX2, and the caller vouches for both blocks.
        unsafe { by_table::<N, false>(bits, array, packed) }
    }

    #[inline(always)]
    unsafe fn expand<const N: usize>(self, bits: u64, array: usize, packed: usize) {
        // SAFETY: `self` shows that there is AVX2, and the caller vouches for both blocks.
        unsafe { by_table::<N, true>(bits, array, packed) }
    }
}

impl BlockCompactor for Avx512 {
    #[inline(always)]
    fn bits(self, truths: &[u8; BLOCK]) -> u64 {
        // SAFETY: `self` shows that there is AVX-512, and the load is of the block.
        unsafe {
            let truths = _mm512_loadu_si512(truths.as_ptr().cast());
            _mm512_test_epi8_mask(truths, truths)
        }
    }

    #[inline(always)]
    unsafe fn compress<const N: usize>(self, bits: u64, array: usize, packed: usize) {
        // SAFETY: `self` shows that there is AVX-512, and the caller vouches for both blocks.
        unsafe { by_mask::<N, false>(bits, array, packed) }
    }

    #[inline(always)]
    unsafe fn expand<const N: usize>(self, bits: u64, array: usize, packed: usize) {
        // SAFETY: `self` shows that there is AVX-512, and the caller vouches for both blocks.
        unsafe { by_mask::<N, true>(bits, array, packed) }
    }
}
