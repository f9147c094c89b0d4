//! [`Folds::rows`](crate::loops::Folds::rows) for real floating-point types, in the order of the
//! portable loop. The compiler does not keep that one's lanes in vectors.

use std::arch::x86_64::*;

use anyq_ir::Op;

use super::order::{LANES, SETS, each_row};
use crate::loops::build::{LoopElement, erase};
use crate::loops::{ErasedLoop, Level};

pub trait RowFolds: LoopElement {
    /// The loop of operation number `OP`, whose body is `F`, for a level above the base.
    fn rows<F: Fn(Self, Self, ()) -> Self + Copy, const OP: u8>(level: Level) -> ErasedLoop;
}

/// Defines the loop for one type of vector. `$halves` move the upper half of a vector's first
/// lanes to the lower half: of all lanes, then of half of them, and so on. `$if_nan` gives its
/// second vector where its first is NaN, and elsewhere its third.
macro_rules! rows {
    ($name:ident, $features:literal, $T:ty, $V:ty, [$add:ident $mul:ident $max:ident $min:ident],
        $if_nan:expr, [$($halves:expr),*]) => {
        #[target_feature(enable = $features)]
        fn $name<F: Fn($T, $T, ()) -> $T + Copy, const OP: u8>(
            out: &mut [$T],
            values: &[$T],
            _: &[()],
            _: &[()],
        ) {
            const VECTORS: usize = LANES * size_of::<$T>() / size_of::<$V>();
            let one = |a: $V, b: $V| match const { Op::ALL[OP as usize] } {
                Op::Add => $add(a, b),
                Op::Multiply => $mul(a, b),
                Op::Maximum => $if_nan(a, a, $max(a, b)),
                Op::Minimum => $if_nan(a, a, $min(a, b)),
                Op::Fmax => $if_nan(b, a, $max(a, b)),
                Op::Fmin => $if_nan(b, a, $min(a, b)),
                op => unreachable!("{op} reduces no real numbers"),
            };
            let combine = |mut a: [$V; VECTORS], b: [$V; VECTORS]| {
                (0..VECTORS).for_each(|at| a[at] = one(a[at], b[at]));
                a
            };
            // SAFETY: the two arrays are of one size, and every pattern of bits is allowed in both.
            let load = |chunk: &[$T; LANES]| unsafe { std::mem::transmute::<[$T; LANES], _>(*chunk) };
            let whole = |chunks: &[[$T; LANES]]| {
                let (mut lanes, mut rest) = (load(&chunks[0]), &chunks[1..]);
                if let ([[a, b, c, d], groups @ ..], last) = chunks.as_chunks::<SETS>() {
                    let (mut a, mut b, mut c, mut d) = (load(a), load(b), load(c), load(d));
                    for [e, f, g, h] in groups {
                        (a, b) = (combine(a, load(e)), combine(b, load(f)));
                        (c, d) = (combine(c, load(g)), combine(d, load(h)));
                    }
                    (lanes, rest) = (combine(combine(a, c), combine(b, d)), last);
                }
                for chunk in rest {
                    lanes = combine(lanes, load(chunk));
                }
                for half in [2, 1].into_iter().filter(|&half| half < VECTORS) {
                    (0..half).for_each(|at| lanes[at] = one(lanes[at], lanes[at + half]));
                }
                let mut total = lanes[0];
                $(total = one(total, $halves(total));)*
                // SAFETY: a vector starts with an element.
                unsafe { std::mem::transmute_copy::<$V, $T>(&total) }
            };
            each_row::<$T, F, OP>(out, values, whole);
        }
    };
}

rows!(narrow_f32, "avx2", f32, __m256, [_mm256_add_ps _mm256_mul_ps _mm256_max_ps _mm256_min_ps],
    |x, a, b| _mm256_blendv_ps(b, a, _mm256_cmp_ps::<_CMP_UNORD_Q>(x, x)),
    [|a| _mm256_permute2f128_ps::<1>(a, a), _mm256_permute_ps::<0b1110>, _mm256_permute_ps::<1>]);
rows!(narrow_f64, "avx2", f64, __m256d, [_mm256_add_pd _mm256_mul_pd _mm256_max_pd _mm256_min_pd],
    |x, a, b| _mm256_blendv_pd(b, a, _mm256_cmp_pd::<_CMP_UNORD_Q>(x, x)),
    [|a| _mm256_permute2f128_pd::<1>(a, a), _mm256_permute_pd::<1>]);
rows!(wide_f32, "avx512bw,avx512dq,avx512vl", f32, __m512,
    [_mm512_add_ps _mm512_mul_ps _mm512_max_ps _mm512_min_ps],
    |x, a, b| _mm512_mask_mov_ps(a, _mm512_cmp_ps_mask::<_CMP_ORD_Q>(x, x), b),
    [|a| _mm512_shuffle_f32x4::<0b1110>(a, a), |a| _mm512_shuffle_f32x4::<1>(a, a),
        _mm512_permute_ps::<0b1110>, _mm512_permute_ps::<1>]);
rows!(wide_f64, "avx512bw,avx512dq,avx512vl", f64, __m512d,
    [_mm512_add_pd _mm512_mul_pd _mm512_max_pd _mm512_min_pd],
    |x, a, b| _mm512_mask_mov_pd(a, _mm512_cmp_pd_mask::<_CMP_ORD_Q>(x, x), b),
    [|a| _mm512_shuffle_f64x2::<0b1110>(a, a), |a| _mm512_shuffle_f64x2::<1>(a, a),
        _mm512_permute_pd::<1>]);

macro_rules! choose {
    ($($T:ty: $narrow:ident $wide:ident),*) => {$(
        impl RowFolds for $T {
            fn rows<F: Fn($T, $T, ()) -> $T + Copy, const OP: u8>(level: Level) -> ErasedLoop {
                if level == Level::Avx512 { erase($wide::<F, OP>) } else { erase($narrow::<F, OP>) }
            }
        }
    )*};
}
choose!(f32: narrow_f32 wide_f32, f64: narrow_f64 wide_f64);
