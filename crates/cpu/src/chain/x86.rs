//! Chains in the vectors of AVX2 and AVX-512.

use std::arch::x86_64::*;

use super::blocks::ChainVector;
use super::{BLOCK_ROWS, Link, LinkOp, RowPointer};

vector!(__m256, "avx2", f32, 8 x 8, 3,
    [_mm256_set1_ps _mm256_add_ps _mm256_sub_ps _mm256_mul_ps _mm256_div_ps _mm256_sqrt_ps
        _mm256_xor_ps _mm256_andnot_ps],
    _mm256_loadu_ps, _mm256_storeu_ps,
    |n| _mm256_cmpgt_epi32(_mm256_set1_epi32(n as i32), _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7)),
    _mm256_maskload_ps, _mm256_maskstore_ps);
vector!(__m256d, "avx2", f64, 8 x 4, 3,
    [_mm256_set1_pd _mm256_add_pd _mm256_sub_pd _mm256_mul_pd _mm256_div_pd _mm256_sqrt_pd
        _mm256_xor_pd _mm256_andnot_pd],
    _mm256_loadu_pd, _mm256_storeu_pd,
    |n| _mm256_cmpgt_epi64(_mm256_set1_epi64x(n as i64), _mm256_setr_epi64x(0, 1, 2, 3)),
    _mm256_maskload_pd, _mm256_maskstore_pd);
vector!(__m512, "avx512bw,avx512dq,avx512vl", f32, 16 x 16, 5,
    [_mm512_set1_ps _mm512_add_ps _mm512_sub_ps _mm512_mul_ps _mm512_div_ps _mm512_sqrt_ps
        _mm512_xor_ps _mm512_andnot_ps],
    _mm512_loadu_ps, _mm512_storeu_ps, |n| ((1u32 << n) - 1) as __mmask16,
    |from, mask| _mm512_maskz_loadu_ps(mask, from), _mm512_mask_storeu_ps);
vector!(__m512d, "avx512bw,avx512dq,avx512vl", f64, 16 x 8, 5,
    [_mm512_set1_pd _mm512_add_pd _mm512_sub_pd _mm512_mul_pd _mm512_div_pd _mm512_sqrt_pd
        _mm512_xor_pd _mm512_andnot_pd],
    _mm512_loadu_pd, _mm512_storeu_pd, |n| ((1u32 << n) - 1) as __mmask8,
    |from, mask| _mm512_maskz_loadu_pd(mask, from), _mm512_mask_storeu_pd);
