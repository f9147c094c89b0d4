//! Reads OpenCL C into a typed tree, and prints that as CUDA or HIP C++.
//!
//! The source is preprocessed, then parsed and typed in one pass that builds an [`ir::Module`].
//! [`translate`] prints it, and [`compile`] hands it to another back end. Built-in functions are
//! rows of a [`Library`], and only those that a program calls become part of it.

mod builtin;
mod cpp;
mod depth;
mod escape;
mod fault;
pub mod ir;
mod lex;
pub mod limits;
mod literal;
mod options;
mod parse;
mod preprocess;
mod target;
mod types;

use anyq_hal::{Error, Language, Result, Signature, bail, error};

pub use crate::builtin::Library;
pub use crate::fault::Fault;
use crate::fault::{Files, Position};
use crate::options::BuildOptions;
pub use crate::target::{CUDA, Read, Target};

/// Enough to recurse through a tree within the [`limits`] in a debug build. It is only address
/// space until a program is that deep.
const STACK_BYTES: usize = if cfg!(debug_assertions) { 256 << 20 } else { 64 << 20 };

static HIP: Target = Target { macro_name: "__ANYQ_HIP__", ..CUDA };

/// Why a program did not compile.
#[derive(Debug)]
pub struct Failure {
    /// An [`ErrorKind::Build`](anyq_hal::ErrorKind::Build), with a build log.
    pub error: Error,
    /// Whether the program is outside the subset, and not known to be wrong.
    pub is_refusal: bool,
}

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
/// let program = anyq_clc::translate(source, &["-DFACTOR=2".into()], Language::Cuda, &|_| None)?;
/// assert_eq!(program.kernels[0].name, "scale");
/// # Ok::<(), anyq_hal::Error>(())
/// ```
///
/// # Errors
/// [`ErrorKind::Build`](anyq_hal::ErrorKind::Build), with a build log, if the source or an option
/// is malformed or outside the subset.
pub fn translate(
    source: &str,
    options: &[String],
    language: Language,
    read: Read<'_>,
) -> Result<Translation> {
    let target = match language {
        Language::Cuda => &CUDA,
        Language::Hip => &HIP,
        _ => bail!(Unsupported, "OpenCL C cannot be translated to {language}"),
    };
    let work = |files: &mut Files| {
        let (module, options) = front_end(source, options, target, read, files)?;
        let (source, kernels) = cpp::print(&module, files, language)?;
        Ok(Translation { source, options: options.for_compiler(language), kernels })
    };
    on_deep_stack(source, target, work).map_err(|failure| failure.error)
}

/// Reads `source` for a `target` whose library is written in OpenCL C, and calls `back_end` with the
/// tree, on a stack that is deep enough to recurse through it.
pub fn compile<T: Send>(
    source: &str,
    options: &[String],
    target: &Target,
    read: Read<'_>,
    back_end: impl FnOnce(&ir::Module) -> Result<T, Fault> + Send,
) -> Result<T, Failure> {
    on_deep_stack(source, target, |files| {
        let (module, _) = front_end(source, options, target, read, files)?;
        back_end(&parse::define_builtins(module, target)?)
    })
}

/// Checks OpenCL C that is for a driver's own compiler against the [`limits`], but for that on the
/// size of the source. Compilers recurse, and overflow their stack on what is far past them.
///
/// What the translator does not understand is left to the driver.
///
/// # Errors
/// [`ErrorKind::Build`](anyq_hal::ErrorKind::Build), with a build log, if a limit is exceeded.
pub fn check_limits(source: &str, options: &[String], read: Read<'_>) -> Result<()> {
    let work = |files: &mut Files| {
        let mut options = BuildOptions::parse_leniently(options);
        depth::check(&preprocess::run(source, &mut options, None, read, files)?)
    };
    on_deep_stack(source, &CUDA, work).map_err(|failure| failure.error)
}

/// The parser recurses, and the caller's stack may be small.
fn on_deep_stack<T: Send>(
    source: &str,
    target: &Target,
    work: impl FnOnce(&mut Files) -> fault::Result<T> + Send,
) -> Result<T, Failure> {
    let work = || {
        let mut files = Files::default();
        work(&mut files).map_err(|fault| Failure {
            is_refusal: fault.is_refusal,
            error: fault.into_error(source, &files, target.devices),
        })
    };
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work);
        let thread = thread.map_err(|e| Failure {
            error: error!(Build, "cannot start the translator: {e}"),
            is_refusal: false,
        })?;
        thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

fn front_end(
    source: &str,
    words: &[String],
    target: &Target,
    read: Read<'_>,
    files: &mut Files,
) -> fault::Result<(ir::Module, BuildOptions)> {
    let option_bytes = words.iter().map(String::len).sum();
    if source.len().max(option_bytes) > limits::SOURCE_BYTES {
        let what = format!("more than {} bytes of source or options", limits::SOURCE_BYTES);
        return Err(Fault::refused(Position::NONE, what));
    }
    let mut options = BuildOptions::parse(words)?;
    let tokens = preprocess::run(source, &mut options, Some(target), read, files)?;
    Ok((parse::program(&tokens, &options, target)?, options))
}
