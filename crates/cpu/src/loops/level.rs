//! Which SIMD instructions are used.

use std::sync::LazyLock;

/// The instructions that loops may use.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    /// Those of every processor of the architecture, with no fused multiply-add.
    Base,
    /// AVX2 and FMA; NEON on 64-bit Arm.
    Fma,
    /// AVX-512.
    #[cfg(target_arch = "x86_64")]
    Avx512,
}

/// The values of `ANYQ_SIMD`.
const NAMES: &[(&str, Level)] = &[
    ("base", Level::Base),
    #[cfg(target_arch = "aarch64")]
    ("neon", Level::Fma),
    #[cfg(target_arch = "x86_64")]
    ("avx2", Level::Fma),
    #[cfg(target_arch = "x86_64")]
    ("avx512", Level::Avx512),
];

static CHOSEN: LazyLock<Result<Level, String>> = LazyLock::new(|| {
    let setting = std::env::var_os("ANYQ_SIMD").unwrap_or_default();
    Level::of_processor().capped(&setting.to_string_lossy())
});

/// The name of the SIMD level in use: the processor's best, or `ANYQ_SIMD` if that is lower.
///
/// # Errors
/// A message, if the variable names no level. Every function that computes would then panic.
pub fn simd_level() -> Result<&'static str, String> {
    let level = CHOSEN.clone()?;
    Ok(NAMES.iter().find(|(_, named)| *named == level).map_or("base", |(name, _)| name))
}

/// Calls `work`, compiled for AVX2 if the level allows. It and what it calls must be inlined.
#[inline(always)]
pub fn with_avx2<R>(work: impl FnOnce() -> R) -> R {
    #[cfg(target_arch = "x86_64")]
    if Level::detect() >= Level::Fma {
        #[target_feature(enable = "avx2,fma")]
        fn call<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        // SAFETY: the processor has this level.
        return unsafe { call(work) };
    }
    work()
}

impl Level {
    /// The best that this processor has and `ANYQ_SIMD` allows.
    #[inline]
    pub fn detect() -> Self {
        *CHOSEN.as_ref().unwrap_or_else(|message| panic!("{message}"))
    }

    /// This level, or the one that `setting` names if that is lower. An empty one names none.
    pub fn capped(self, setting: &str) -> Result<Self, String> {
        match NAMES.iter().find(|(name, _)| name.eq_ignore_ascii_case(setting)) {
            Some(&(_, cap)) => Ok(self.min(cap)),
            None if setting.is_empty() => Ok(self),
            None => {
                let choices = NAMES.iter().map(|(name, _)| *name).collect::<Vec<_>>().join(", ");
                Err(format!("ANYQ_SIMD is {setting:?}, but must be one of: {choices}"))
            }
        }
    }

    /// The best that this processor has.
    pub(crate) fn of_processor() -> Self {
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma") {
            let wide = is_x86_feature_detected!("avx512bw")
                && is_x86_feature_detected!("avx512dq")
                && is_x86_feature_detected!("avx512vl");
            return if wide { Self::Avx512 } else { Self::Fma };
        }
        if cfg!(target_arch = "aarch64") { Self::Fma } else { Self::Base }
    }
}
