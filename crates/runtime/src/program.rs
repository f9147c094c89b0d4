//! Building kernels from source or SPIR-V.

use crate::cache::CacheEntry;
use crate::fork::Native;
use crate::hal::{Binary, Module, Signature, Source};
use crate::profile::Kind;
use crate::profile::probe::{Activity, Stopwatch};
use crate::program_cache::BuiltProgram;
use crate::{
    Context, Device, KernelLimits, Language, Param, Queue, Result, bail, blocking, error, hal,
    listed,
};
use anyq_clc::Failure;
use std::hash::Hash;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use xxhash_rust::xxh3::Xxh3;

/// The largest source text or SPIR-V module.
pub const MAX_SOURCE_BYTES: usize = 64 << 20;

/// The stack that a compiler gets. It is only address space until a program is that deep.
const COMPILER_STACK: usize = 256 << 20;

/// The most programs that a context keeps for its queues. Past that it starts afresh.
const MOST_SHARED: usize = 4096;

static COMPILED: AtomicU64 = AtomicU64::new(0);
static FROM_CACHE: AtomicU64 = AtomicU64::new(0);

/// How the programs of this process were built.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct BuildCounts {
    /// By a compiler.
    pub compiled: u64,
    /// From the cache on disk.
    pub from_cache: u64,
}

/// Kernels that were built together, for the device and the context of one queue.
#[derive(Clone)]
pub struct Program(Arc<Built>);

struct Built {
    code: Arc<BuiltProgram>,
    context: Context,
    device: Device,
}

/// The key of `source` among the shared programs of the context of `queue`.
fn shared_key(queue: &Queue, source: &Source<'_>) -> u128 {
    let mut key = Xxh3::new();
    (queue.device_index(), source).hash(&mut key);
    key.digest128()
}

crate::identity!(Program);

impl Program {
    /// Builds source text with compiler options such as `"-D N=4"`, quoted as in a shell. It is
    /// OpenCL C, unless it has PTX's `.version` and `.target` or CUDA's `__global__`.
    pub fn from_source(queue: &Queue, source: &str, options: &str) -> Result<Self> {
        let language = match recognise(source) {
            Language::Cuda if queue.device().languages()?.contains(&Language::Hip) => Language::Hip,
            language => language,
        };
        Self::from_text(queue, language, source, options)
    }

    /// Builds source text in the given language.
    pub fn from_text(
        queue: &Queue,
        language: Language,
        source: &str,
        options: &str,
    ) -> Result<Self> {
        check_size(source.len())?;
        if language == Language::SpirV {
            bail!(Value, "SPIR-V is not text: use from_spirv");
        }
        // Editors add a byte-order mark, and C strings end in NUL. Some compilers refuse both.
        let source = source.trim_start_matches('\u{feff}').trim_end_matches('\0');
        let source = source.replace("\r\n", "\n").replace('\r', "\n");
        if let Some(at) = source.find('\0') {
            let line = source[..at].matches('\n').count() + 1;
            bail!(Build, "line {line} of the source has a NUL character; save it as UTF-8");
        }
        let options = split(options)?;
        let for_driver = || Self::for_driver(queue, language, &source, &options);
        if language != Language::OpenClC || queue.device().own_compiler().is_none() {
            return for_driver();
        }
        // A driver may know more of the language. Where both fail, ours has the plainer log, unless
        // it only names something that is outside its subset.
        Self::for_host(queue, &source, &options).or_else(
            |Failure { error, is_refusal }| match queue.device().driver_compiler() {
                Ok(_) => for_driver().map_err(|theirs| if is_refusal { theirs } else { error }),
                Err(_) => Err(error),
            },
        )
    }

    /// Builds text with the driver's compiler, after translating it if that is needed.
    fn for_driver(
        queue: &Queue,
        language: Language,
        source: &str,
        options: &[String],
    ) -> Result<Self> {
        let native = (language == Language::OpenClC).then(|| queue.device().driver_compiler());
        match native.transpose()?.and_then(|compiler| compiler.languages.first()) {
            Some(&target @ (Language::Cuda | Language::Hip)) => {
                let out = blocking(|| anyq_clc::translate(source, options, target, &read_header))?;
                Self::build(queue, &text(target, &out.source, &out.options, Some(&out.kernels)))
            }
            native => {
                if native.is_some() {
                    blocking(|| anyq_clc::check_limits(source, options, &read_header))?;
                }
                Self::build(queue, &text(language, source, options, None))
            }
        }
    }

    /// Builds OpenCL C with anyq's own compiler, which is too quick to need the cache on disk.
    fn for_host(queue: &Queue, source: &str, options: &[String]) -> Result<Self, Failure> {
        let stopwatch = Stopwatch::start();
        let module = blocking(|| anyq_jit::Module::compile(source, options, &read_header))?;
        COMPILED.fetch_add(1, Relaxed);
        Ok(Self::finish(queue, module.kernels(), Box::new(module), stopwatch, false))
    }

    /// Builds a SPIR-V module, setting the specialization constants with the given ids to the
    /// given bytes.
    pub fn from_spirv(
        queue: &Queue,
        module: &[u8],
        options: &str,
        constants: &[(u32, Vec<u8>)],
    ) -> Result<Self> {
        check_size(module.len())?;
        let (kernels, options) = (hal::spirv::read(module, constants)?, &split(options)?);
        let language = Language::SpirV;
        Self::build(
            queue,
            &Source { language, code: module, options, constants, kernels: Some(&kernels) },
        )
    }

    /// Builds source that the device's compiler takes as it is, through the cache on disk.
    #[doc(hidden)]
    pub fn build(queue: &Queue, source: &Source<'_>) -> Result<Self> {
        let (context, device, index) = (queue.context(), queue.device(), queue.device_index());
        context.origin().check()?;
        let assembled = device.hal().assembles(source.language);
        let compiler = (!assembled).then(|| device.driver_compiler()).transpose();
        let is_foreign = match &compiler {
            Ok(compiler) => compiler.is_some_and(|it| !it.languages.contains(&source.language)),
            Err(_) => source.language != Language::SpirV && device.own_compiler().is_some(),
        };
        if is_foreign {
            let (language, offered) = (source.language, listed(device.languages()?));
            bail!(Build, "{device} does not take {language}; it takes {offered}");
        }
        let (compiler, stopwatch, mut cached) = (compiler?, Stopwatch::start(), false);
        let (binary, module) = blocking(|| -> Result<(Binary, Box<dyn Module>)> {
            let entry = compiler.and_then(|compiler| CacheEntry::new(&compiler.identity, source));
            if let Some(binary) = entry.as_ref().and_then(CacheEntry::load)
                && let Ok(module) = context.hal().load(index, &binary)
            {
                FROM_CACHE.fetch_add(1, Relaxed);
                cached = true;
                return Ok((binary, module));
            }
            let built = on_compiler_stack(|| context.hal().build(index, source))?;
            COMPILED.fetch_add(1, Relaxed);
            entry.inspect(|entry| entry.store(&built.0));
            Ok(built)
        })?;
        Ok(Self::finish(queue, binary.kernels, module, stopwatch, cached))
    }

    fn finish(
        queue: &Queue,
        kernels: Vec<Signature>,
        module: Box<dyn Module>,
        stopwatch: Stopwatch,
        cached: bool,
    ) -> Self {
        let names = kernels.iter().map(|kernel| &kernel.name);
        stopwatch.stop(queue, || Activity::new(Kind::Compile, listed(names)).cached(cached));
        crate::exit::finish_work_at_exit();
        let module = queue.context().origin().guard(module);
        Self::of(queue, Arc::new(BuiltProgram { module, kernels }))
    }

    /// As [`build`](Self::build), but once for all the queues of a device in a context. The source
    /// must have no variables at program scope, since they would be shared too.
    #[doc(hidden)]
    pub fn build_shared(queue: &Queue, source: &Source<'_>) -> Result<Self> {
        if let Some(program) = Self::shared(queue, source) {
            return Ok(program);
        }
        let (program, key) = (Self::build(queue, source)?, shared_key(queue, source));
        let mut shared = queue.context().shared_programs().0.lock();
        let forgotten = (shared.len() >= MOST_SHARED).then(|| std::mem::take(&mut *shared));
        shared.entry(key).or_insert_with(|| program.0.code.clone());
        drop(shared);
        if forgotten.is_some() {
            // A driver may wait for queued work before it unloads anything.
            blocking(|| drop(forgotten));
        }
        Ok(program)
    }

    /// What [`build_shared`](Self::build_shared) gives, if that needs no build.
    #[doc(hidden)]
    pub fn shared(queue: &Queue, source: &Source<'_>) -> Option<Self> {
        let key = shared_key(queue, source);
        let code = queue.context().shared_programs().0.lock().get(&key)?.clone();
        Some(Self::of(queue, code))
    }

    fn of(queue: &Queue, code: Arc<BuiltProgram>) -> Self {
        let (context, device) = (queue.context().clone(), queue.device().clone());
        Self(Arc::new(Built { code, context, device }))
    }

    /// How many programs this process has compiled, and how many it found on disk.
    pub fn build_counts() -> BuildCounts {
        BuildCounts { compiled: COMPILED.load(Relaxed), from_cache: FROM_CACHE.load(Relaxed) }
    }

    /// The names of the kernels.
    pub fn kernel_names(&self) -> impl Iterator<Item = &str> {
        self.0.code.kernels.iter().map(|signature| signature.name.as_str())
    }

    /// The kernel called `name`, which for C++ may also be the mangled name.
    pub fn kernel(&self, name: &str) -> Result<Kernel> {
        let origin = self.0.context.origin();
        origin.check()?;
        let Some(index) =
            self.0.code.kernels.iter().position(|k| k.name == name || k.symbol == name)
        else {
            bail!(
                Value,
                "the program has no kernel {name:?}; it has [{}]",
                listed(self.kernel_names())
            );
        };
        let hal = origin.guard(self.0.code.module.kernel(&self.0.code.kernels[index])?);
        let kernel = Kernel(Arc::new(LoadedKernel { hal, program: self.clone(), index }));
        // A GPU's compiler refuses such a kernel itself. PoCL ends the process when it is launched.
        let (bytes, info) = (kernel.limits().local_mem_size, self.0.device.info());
        let most = info.local_mem_size;
        if info.host_reads_device_memory && bytes > most {
            bail!(
                Build,
                "kernel {name} declares {bytes} bytes of local memory, and the device has {most}"
            );
        }
        Ok(kernel)
    }

    /// The context that the program was built in.
    pub fn context(&self) -> &Context {
        &self.0.context
    }
}

fn text<'a>(
    language: Language,
    source: &'a str,
    options: &'a [String],
    kernels: Option<&'a [Signature]>,
) -> Source<'a> {
    Source { language, code: source.as_bytes(), options, constants: &[], kernels }
}

fn read_header(path: &Path) -> Option<String> {
    let found = std::fs::metadata(path).ok()?;
    let is_plain = found.is_file() && found.len() <= MAX_SOURCE_BYTES as u64;
    Some(String::from_utf8_lossy(&is_plain.then(|| std::fs::read(path))?.ok()?).into_owned())
}

/// Compilers recurse on the calling thread, whose stack may be too small for a program within the
/// limits. That thread is used only if the system refuses another.
fn on_compiler_stack<T: Send>(build: impl Fn() -> T + Sync) -> T {
    let builder = std::thread::Builder::new().name("anyq-compiler".into());
    std::thread::scope(|scope| {
        match builder.stack_size(COMPILER_STACK).spawn_scoped(scope, &build) {
            Ok(thread) => thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            Err(_) => build(),
        }
    })
}

fn check_size(bytes: usize) -> Result<()> {
    if bytes > MAX_SOURCE_BYTES {
        bail!(Build, "the source has {bytes} bytes, and the limit is {MAX_SOURCE_BYTES}");
    }
    Ok(())
}

fn split(options: &str) -> Result<Vec<String>> {
    let words = shlex::split(&options.replace('\r', " ")).filter(|_| !options.contains('\0'));
    words.ok_or_else(|| {
        error!(Build, "the options {options:?} have an open quote or a NUL character")
    })
}

/// Tells the languages apart by words outside comments.
fn recognise(source: &str) -> Language {
    let (mut rest, mut words) = (source, Vec::new());
    while !rest.is_empty() && source.len() <= MAX_SOURCE_BYTES {
        let opening =
            rest.match_indices('/').find_map(|(at, _)| match rest.as_bytes().get(at + 1) {
                Some(b'/') => Some((at, "\n")),
                Some(b'*') => Some((at, "*/")),
                _ => None,
            });
        let (code, after) = match opening {
            Some((at, end)) => (&rest[..at], rest[at + 2..].split_once(end).map_or("", |(_, r)| r)),
            None => (rest, ""),
        };
        let all = code.split(|c: char| !c.is_ascii_alphanumeric() && !matches!(c, '_' | '.'));
        words.extend(
            all.filter(|w| matches!(*w, ".version" | ".target" | "__global__" | "__kernel")),
        );
        rest = after;
    }
    match words.first() {
        Some(&".version") if words.contains(&".target") => Language::Ptx,
        _ if words.contains(&"__global__") && !words.contains(&"__kernel") => Language::Cuda,
        _ => Language::OpenClC,
    }
}

impl std::fmt::Debug for Program {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Program([{}] on {})", listed(self.kernel_names()), self.0.device)
    }
}

/// A function that [`Queue::launch`] runs on a device.
#[derive(Clone)]
pub struct Kernel(Arc<LoadedKernel>);

struct LoadedKernel {
    hal: Native<Arc<dyn hal::Kernel>>,
    program: Program,
    index: usize,
}

impl Kernel {
    /// The name in the source.
    pub fn name(&self) -> &str {
        &self.signature().name
    }

    /// The parameters, in order.
    pub fn params(&self) -> &[Param] {
        &self.signature().params
    }

    /// What the device allows and recommends for this kernel.
    pub fn limits(&self) -> &KernelLimits {
        self.0.hal.limits()
    }

    /// The device that the kernel was built for.
    pub fn device(&self) -> &Device {
        &self.0.program.0.device
    }

    /// The context that it was built in.
    pub fn context(&self) -> &Context {
        self.0.program.context()
    }

    pub(crate) fn signature(&self) -> &Signature {
        &self.0.program.0.code.kernels[self.0.index]
    }

    pub(crate) fn hal(&self) -> &Arc<dyn hal::Kernel> {
        &self.0.hal
    }
}

impl std::fmt::Debug for Kernel {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Kernel({} on {})", self.name(), self.device())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comments_do_not_decide_the_language() {
        for (source, language) in [
            ("// was __global__\nkernel void f() { a / b; } /* __global__ */", Language::OpenClC),
            ("/* __kernel */ extern \"C\" __global__ void f() {}", Language::Cuda),
            ("// made by nvcc\n.version 8.0\n.target sm_80\n", Language::Ptx),
            ("kernel void f() { s.version = s.target; } /* open", Language::OpenClC),
        ] {
            assert_eq!(recognise(source), language, "{source}");
        }
    }
}
