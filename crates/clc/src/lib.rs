//! Rewrites OpenCL C as CUDA or HIP C++.
//!
//! The source is preprocessed, then parsed and typed in one pass that writes C++ as it goes.
//! Knowing the type of every expression lets that pass spell out whatever the two languages would
//! read differently, so the C++ compiler is left no choice of meaning. Built-in functions are rows
//! of the tables in `prelude/`, and only those that a program calls are written out.

mod builtin;
mod fault;
mod lex;
mod literal;
mod options;
mod parse;
mod preprocess;
mod types;

use anyq_hal::{Language, Result, Signature, bail, error};

use crate::fault::{Fault, Position};
use crate::options::Options;

/// Bounds on a program, far above real use. A program past one is refused.
pub mod limits {
    /// Bytes of source, and bytes of options.
    pub const SOURCE_BYTES: usize = 8 << 20;
    /// Tokens that macros take and give, over the whole program.
    pub const EXPANDED_TOKENS: usize = 4 << 20;
    /// Bytes that macros expand to, and bytes of translated source.
    pub const EXPANDED_BYTES: usize = 64 << 20;
    /// Depth of brackets, statements, types, conditionals and macro arguments.
    pub const NESTING: usize = 256;
    /// Operators in a row, as in one long sum.
    pub const CHAIN: usize = 4096;
}

/// Enough for [`limits::NESTING`] levels of recursion in a debug build.
const STACK_BYTES: usize = 32 << 20;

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
/// ```
/// use anyq_hal::Language;
///
/// let source = "kernel void scale(global float4 *x) { x[get_global_id(0)].xy *= FACTOR; }";
/// let program = anyq_clc::translate(source, &["-DFACTOR=2".into()], Language::Cuda)?;
/// assert_eq!(program.kernels[0].name, "scale");
/// # Ok::<(), anyq_hal::Error>(())
/// ```
///
/// # Errors
/// [`ErrorKind::Build`](anyq_hal::ErrorKind::Build), with a build log, if the source or an option
/// is malformed or outside the subset.
pub fn translate(source: &str, options: &[String], target: Language) -> Result<Translation> {
    if !matches!(target, Language::Cuda | Language::Hip) {
        bail!(Unsupported, "OpenCL C cannot be translated to {target}");
    }
    let work = || run(source, options, target).map_err(|fault| fault.into_error(source));
    // The parser recurses, and the caller's stack may be small.
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work);
        let thread = thread.map_err(|e| error!(Build, "cannot start the translator: {e}"))?;
        thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

fn run(source: &str, words: &[String], target: Language) -> fault::Result<Translation> {
    let option_bytes = words.iter().map(String::len).sum();
    if source.len().max(option_bytes) > limits::SOURCE_BYTES {
        return Err(Fault::limit(
            Position::NONE,
            "bytes of source or options",
            limits::SOURCE_BYTES,
        ));
    }
    let mut options = Options::parse(words)?;
    let tokens = preprocess::run(source, &mut options, target)?;
    let (source, kernels) = parse::program(&tokens, &options, target)?;
    Ok(Translation { source, options: options.for_compiler(target), kernels })
}
