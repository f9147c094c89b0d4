//! Chains in the vectors of NEON. It has no masks, so a partial vector goes through an array.

use std::arch::aarch64::*;

use super::blocks::ChainVector;
use super::{BLOCK_ROWS, Link, LinkOp, RowPointer};

macro_rules! neon {
    ($module:ident: $V:ty, $T:ty, $lanes:literal, $load:ident $store:ident $negate:ident
        $abs:ident, [$($arithmetic:ident)+]) => {
        mod $module {
            use super::*;

            /// # Safety
            /// `from` has `count` elements, which are at most a vector.
            #[inline(always)]
            unsafe fn load_some(from: *const $T, count: usize) -> $V {
                // SAFETY: only the first `count` are read, and the array is a whole vector.
                unsafe {
                    let lanes: [$T; $lanes] =
                        std::array::from_fn(|k| if k < count { *from.add(k) } else { 0.0 });
                    $load(lanes.as_ptr())
                }
            }

            /// # Safety
            /// `to` has room for `count` elements.
            #[inline(always)]
            unsafe fn store_some(to: *mut $T, count: usize, vector: $V) {
                let mut lanes = [0.0; $lanes];
                // SAFETY: the array is a whole vector, and only the first `count` are written.
                unsafe {
                    $store(lanes.as_mut_ptr(), vector);
                    (0..$lanes).filter(|&k| k < count).for_each(|k| *to.add(k) = lanes[k]);
                }
            }

            #[target_feature(enable = "neon")]
            fn flip_sign(_sign: $V, vector: $V) -> $V {
                $negate(vector)
            }

            #[target_feature(enable = "neon")]
            fn clear_sign(_sign: $V, vector: $V) -> $V {
                $abs(vector)
            }

            vector!($V, "neon", $T, 16 x $lanes, 5, [$($arithmetic)+ flip_sign clear_sign],
                $load, $store, std::convert::identity::<usize>, load_some, store_some);
        }
    };
}

neon!(single: float32x4_t, f32, 4, vld1q_f32 vst1q_f32 vnegq_f32 vabsq_f32,
    [vdupq_n_f32 vaddq_f32 vsubq_f32 vmulq_f32 vdivq_f32 vsqrtq_f32]);
neon!(double: float64x2_t, f64, 2, vld1q_f64 vst1q_f64 vnegq_f64 vabsq_f64,
    [vdupq_n_f64 vaddq_f64 vsubq_f64 vmulq_f64 vdivq_f64 vsqrtq_f64]);
