//! Rewrites OpenCL C as CUDA or HIP C++.

use anyq_hal::{Language, Result, Signature, bail};

/// A program in the target language.
#[derive(Clone, Debug)]
pub struct Translation {
    /// The source, which needs no header. Its line numbers are those of the original.
    pub source: String,
    /// The options that NVRTC or hipRTC must be given with it.
    pub options: Vec<String>,
    /// Its kernels, in the order of their definitions.
    pub kernels: Vec<Signature>,
}

/// Translates OpenCL C `source`, built with OpenCL's `options` (one word each), to `target`.
///
/// # Errors
/// [`ErrorKind::Build`](anyq_hal::ErrorKind::Build), with a build log, if the source or an option
/// is malformed or outside the subset.
pub fn translate(source: &str, options: &[String], target: Language) -> Result<Translation> {
    let _ = (source, options);
    bail!(Unsupported, "OpenCL C cannot be translated to {target} yet")
}
