//! Rewrites OpenCL C as CUDA or HIP C++.
//!
//! The source is preprocessed, then parsed and typed in one pass that writes C++ as it goes.
//! Knowing the type of every expression lets that pass spell out whatever the two languages would
//! read differently, so the C++ compiler is left no choice of meaning. Built-in functions are rows
//! of the tables in `prelude/`, and only those that a program calls are written out.

mod builtin;
mod depth;
mod fault;
mod lex;
mod literal;
mod options;
mod parse;
mod preprocess;
mod types;

use std::path::Path;

use anyq_hal::{Language, Result, Signature, bail, error};

use crate::fault::{Fault, Position};
use crate::options::Options;
use crate::preprocess::Reader;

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
    /// Operators and branches in rows that lie inside one another, together.
    pub const DEPTH: usize = 4 * CHAIN;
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
    on_deep_stack(source, || run(source, options, target))
}

/// Checks OpenCL C that is for a driver's own compiler against the [`limits`], but for that on the
/// size of the source. Compilers recurse, and overflow their stack on what is far past them.
///
/// `read` gives the text of a header. What the translator does not understand is left to the driver.
///
/// # Errors
/// [`ErrorKind::Build`](anyq_hal::ErrorKind::Build), with a build log, if a limit is exceeded.
pub fn check_limits(
    source: &str,
    options: &[String],
    read: &(dyn Fn(&Path) -> Option<String> + Sync),
) -> Result<()> {
    on_deep_stack(source, || {
        let mut options = Options::parse_leniently(options);
        depth::check(&preprocess::run(source, &mut options, Reader::Driver(read))?)
    })
}

/// The parser recurses, and the caller's stack may be small.
fn on_deep_stack<T: Send>(
    source: &str,
    work: impl FnOnce() -> fault::Result<T> + Send,
) -> Result<T> {
    let work = || work().map_err(|fault| fault.into_error(source));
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
    let tokens = preprocess::run(source, &mut options, Reader::Translator(target))?;
    let (source, kernels) = parse::program(&tokens, &options, target)?;
    depth::check(&tokens)?;
    Ok(Translation { source, options: options.for_compiler(target), kernels })
}
