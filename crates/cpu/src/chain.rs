//! Runs of floating-point arithmetic whose running value stays in registers.
//!
//! A loop for each operation stores every intermediate value and loads it again, and takes one
//! stream of memory at a time. A chain takes as many vectors as fit the registers through all of
//! its links, so a formula costs about what a compiled loop would. Each link rounds as its row of
//! the table does.

use anyq_ir::{DType, Op};

use crate::loops::Level;
use crate::plan::Place;

/// What a link does with the running value and its operand.
#[derive(Clone, Copy, PartialEq)]
pub enum Action {
    Store,
    Negative,
    Abs,
    Square,
    Sqrt,
    /// The operand is a tile.
    Tile(Combine),
    /// The operand is one element.
    Single(Combine),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Combine {
    Replace,
    Add,
    Subtract,
    SubtractFrom,
    Multiply,
    Divide,
    DivideInto,
}

impl Action {
    /// The link for an operation of one operand, if there is one.
    pub fn unary(op: Op) -> Option<Self> {
        Some(match op {
            Op::Negative => Self::Negative,
            Op::Abs => Self::Abs,
            Op::Square => Self::Square,
            Op::Sqrt => Self::Sqrt,
            _ => return None,
        })
    }
}

impl Combine {
    /// The same for two operands, where the running value is the first and where it is the second.
    pub fn binary(op: Op) -> Option<[Self; 2]> {
        Some(match op {
            Op::Add => [Self::Add; 2],
            Op::Subtract => [Self::Subtract, Self::SubtractFrom],
            Op::Multiply => [Self::Multiply; 2],
            Op::Divide => [Self::Divide, Self::DivideInto],
            _ => return None,
        })
    }
}

#[derive(Clone, Copy)]
pub struct Link {
    pub action: Action,
    pub place: Place,
}

/// Runs links on so many elements, given the address of each place. The places are valid for that
/// many, or for one, and two that overlap are the same.
pub type Chain = unsafe fn(&[Link], &[usize], usize);

/// What runs chains of `dtype` at `level`, if anything does.
pub fn for_type(level: Level, dtype: DType) -> Option<Chain> {
    cfg_select! {
        target_arch = "x86_64" => match (level, dtype) {
            (Level::Fma, DType::F32) => Some(x86::narrow_f32),
            (Level::Fma, DType::F64) => Some(x86::narrow_f64),
            (Level::Avx512, DType::F32) => Some(x86::wide_f32),
            (Level::Avx512, DType::F64) => Some(x86::wide_f64),
            _ => None,
        },
        _ => Some((level, dtype)).and(None),
    }
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;

    use super::{Action, Combine, Link};

    /// Runs `$links` on the `$count` vectors from element `$at` on. `$load` and `$store` take the
    /// address and the number of a vector.
    macro_rules! block {
        ($links:ident, $places:ident, $at:ident, $T:ty, $lanes:literal, $count:expr, $load:expr,
            $store:expr, [$splat:ident $add:ident $sub:ident $mul:ident $div:ident $sqrt:ident
            $xor:ident $andnot:ident]) => {{
            let (mut values, sign) = ([$splat(0.0); $count], $splat(-0.0));
            for &Link { action, place } in $links {
                let start = *$places.get_unchecked(usize::from(place)) as *mut $T;
                let address = |vector: usize| start.wrapping_add($at + vector * $lanes);
                macro_rules! each {
                    ($vector:ident, $value:ident => $new:expr) => {
                        for ($vector, value) in values.iter_mut().enumerate() {
                            let $value = *value;
                            *value = $new;
                        }
                    };
                }
                macro_rules! combine {
                    ($how:ident, $k:ident => $other:expr) => {
                        match $how {
                            Combine::Replace => each!($k, _a => $other),
                            Combine::Add => each!($k, a => $add(a, $other)),
                            Combine::Subtract => each!($k, a => $sub(a, $other)),
                            Combine::SubtractFrom => each!($k, a => $sub($other, a)),
                            Combine::Multiply => each!($k, a => $mul(a, $other)),
                            Combine::Divide => each!($k, a => $div(a, $other)),
                            Combine::DivideInto => each!($k, a => $div($other, a)),
                        }
                    };
                }
                match action {
                    Action::Store => each!(k, a => { $store(address(k), k, a); a }),
                    Action::Negative => each!(_k, a => $xor(sign, a)),
                    Action::Abs => each!(_k, a => $andnot(sign, a)),
                    Action::Square => each!(_k, a => $mul(a, a)),
                    Action::Sqrt => each!(_k, a => $sqrt(a)),
                    Action::Tile(how) => combine!(how, k => $load(address(k), k)),
                    Action::Single(how) => {
                        let single = $splat(*start);
                        combine!(how, _k => single)
                    }
                }
            }
        }};
    }

    /// Defines a [`Chain`](super::Chain) that keeps `$count` vectors in registers. What is left
    /// after whole blocks goes through masks, which `$mask` makes for so many lanes.
    macro_rules! chain {
        ($name:ident, $features:literal, $T:ty, $count:literal x $lanes:literal, $operations:tt,
            $load:ident, $store:ident, $mask:expr, $load_some:expr, $store_some:expr) => {
            #[target_feature(enable = $features)]
            pub unsafe fn $name(links: &[Link], places: &[usize], len: usize) {
                const FEW: usize = $count / 2;
                let mut at = 0;
                // SAFETY: the contract of a chain. No element from `len` on is touched.
                unsafe {
                    while len - at >= $count * $lanes {
                        let (load, store) = (|from, _| $load(from), |to, _, a| $store(to, a));
                        block!(links, places, at, $T, $lanes, $count, load, store, $operations);
                        at += $count * $lanes;
                    }
                    while at < len {
                        let masks: [_; FEW] = std::array::from_fn(|k| {
                            $mask(len.saturating_sub(at + k * $lanes).min($lanes))
                        });
                        let load = |from, k: usize| $load_some(from, masks[k]);
                        let store = |to, k: usize, a| $store_some(to, masks[k], a);
                        block!(links, places, at, $T, $lanes, FEW, load, store, $operations);
                        at += FEW * $lanes;
                    }
                }
            }
        };
    }

    chain!(narrow_f32, "avx2", f32, 8 x 8,
        [_mm256_set1_ps _mm256_add_ps _mm256_sub_ps _mm256_mul_ps _mm256_div_ps _mm256_sqrt_ps
            _mm256_xor_ps _mm256_andnot_ps],
        _mm256_loadu_ps, _mm256_storeu_ps,
        |n| _mm256_cmpgt_epi32(_mm256_set1_epi32(n as i32), _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7)),
        _mm256_maskload_ps, _mm256_maskstore_ps);
    chain!(narrow_f64, "avx2", f64, 8 x 4,
        [_mm256_set1_pd _mm256_add_pd _mm256_sub_pd _mm256_mul_pd _mm256_div_pd _mm256_sqrt_pd
            _mm256_xor_pd _mm256_andnot_pd],
        _mm256_loadu_pd, _mm256_storeu_pd,
        |n| _mm256_cmpgt_epi64(_mm256_set1_epi64x(n as i64), _mm256_setr_epi64x(0, 1, 2, 3)),
        _mm256_maskload_pd, _mm256_maskstore_pd);
    chain!(wide_f32, "avx512bw,avx512dq,avx512vl", f32, 16 x 16,
        [_mm512_set1_ps _mm512_add_ps _mm512_sub_ps _mm512_mul_ps _mm512_div_ps _mm512_sqrt_ps
            _mm512_xor_ps _mm512_andnot_ps],
        _mm512_loadu_ps, _mm512_storeu_ps, |n| ((1u32 << n) - 1) as __mmask16,
        |from, mask| _mm512_maskz_loadu_ps(mask, from), _mm512_mask_storeu_ps);
    chain!(wide_f64, "avx512bw,avx512dq,avx512vl", f64, 16 x 8,
        [_mm512_set1_pd _mm512_add_pd _mm512_sub_pd _mm512_mul_pd _mm512_div_pd _mm512_sqrt_pd
            _mm512_xor_pd _mm512_andnot_pd],
        _mm512_loadu_pd, _mm512_storeu_pd, |n| ((1u32 << n) - 1) as __mmask8,
        |from, mask| _mm512_maskz_loadu_pd(mask, from), _mm512_mask_storeu_pd);
}
