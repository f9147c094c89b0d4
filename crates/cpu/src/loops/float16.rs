//! Conversions between `float16` and `float32`, through which every `float16` operation goes.

use anyq_ir::f16;
use half::slice::HalfFloatSliceExt;

use super::build::erase;
use super::{ErasedLoop, Level};

/// The loops from `float16` and to it.
pub fn conversions(level: Level) -> [ErasedLoop; 2] {
    #[cfg(target_arch = "x86_64")]
    if level >= Level::Fma && is_x86_feature_detected!("f16c") {
        return [erase(x86::widen), erase(x86::narrow)];
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = level;
    [
        erase::<f32, f16, (), ()>(|to, from, _, _| from.convert_to_f32_slice(to)),
        erase::<f16, f32, (), ()>(|to, from, _, _| to.convert_from_f32_slice(from)),
    ]
}

/// `half` has these instructions too, but makes a call for each vector.
#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;

    use super::{HalfFloatSliceExt, f16};

    #[target_feature(enable = "avx,f16c")]
    pub fn widen(to: &mut [f32], from: &[f16], _: &[()], _: &[()]) {
        let ((to, to_rest), (from, from_rest)) = (to.as_chunks_mut::<8>(), from.as_chunks::<8>());
        for (to, from) in to.iter_mut().zip(from) {
            // SAFETY: each chunk is as long as its vector.
            unsafe {
                let narrow = _mm_loadu_si128(from.as_ptr().cast());
                _mm256_storeu_ps(to.as_mut_ptr(), _mm256_cvtph_ps(narrow));
            }
        }
        from_rest.convert_to_f32_slice(to_rest);
    }

    #[target_feature(enable = "avx,f16c")]
    pub fn narrow(to: &mut [f16], from: &[f32], _: &[()], _: &[()]) {
        let ((to, to_rest), (from, from_rest)) = (to.as_chunks_mut::<8>(), from.as_chunks::<8>());
        for (to, from) in to.iter_mut().zip(from) {
            // SAFETY: each chunk is as long as its vector.
            unsafe {
                let narrow =
                    _mm256_cvtps_ph::<_MM_FROUND_TO_NEAREST_INT>(_mm256_loadu_ps(from.as_ptr()));
                _mm_storeu_si128(to.as_mut_ptr().cast(), narrow);
            }
        }
        to_rest.convert_from_f32_slice(from_rest);
    }
}
