//! NVRTC and hipRTC. Neither needs a card or its driver.

use super::api::{Handle, functions};
use super::constants::{COMPILATION_FAILED, INVALID_OPTION};
use super::signatures;
use super::status::Status;
use super::vendor::{Vendor, capability, symbols};
use crate::{
    Binary, Compiler, Error, ErrorKind, Language, Result, Signature, c_string, error, library, text,
};
use libloading::Library;
use std::ffi::c_char;
use std::ptr::null;

functions! {
    /// What the two compilers have in common.
    Functions {
        version = "nvrtcVersion" | "hiprtcVersion" (major: *mut i32, minor: *mut i32);
        create = "nvrtcCreateProgram" | "hiprtcCreateProgram" (
            program: *mut Handle, source: *const c_char, name: *const c_char,
            header_count: i32, headers: *const *const c_char, header_names: *const *const c_char);
        destroy = "nvrtcDestroyProgram" | "hiprtcDestroyProgram" (program: *mut Handle);
        compile = "nvrtcCompileProgram" | "hiprtcCompileProgram" (program: Handle, count: i32, options: *const *const c_char);
        log_size = "nvrtcGetProgramLogSize" | "hiprtcGetProgramLogSize" (program: Handle, size: *mut usize);
        log = "nvrtcGetProgramLog" | "hiprtcGetProgramLog" (program: Handle, log: *mut u8);
        code_size = "nvrtcGetCUBINSize" | "hiprtcGetCodeSize" (program: Handle, size: *mut usize);
        code = "nvrtcGetCUBIN" | "hiprtcGetCode" (program: Handle, code: *mut u8);
    }
}

functions! {
    /// NVRTC's own.
    Nvrtc {
        target_count = "nvrtcGetNumSupportedArchs" (count: *mut i32);
        targets = "nvrtcGetSupportedArchs" (targets: *mut i32);
        ptx_size = "nvrtcGetPTXSize" (program: Handle, size: *mut usize);
        ptx = "nvrtcGetPTX" (program: Handle, ptx: *mut u8);
    }
}

/// A compiler, set up for one architecture.
pub(super) struct Rtc {
    pub compiler: Compiler,
    vendor: Vendor,
    functions: Functions,
    nvrtc: Option<Nvrtc>,
    /// The option that names the architecture.
    target: String,
}

/// Compiles CUDA C++ for an architecture such as `sm_90`, or HIP C++ for one such as `gfx90a`, on
/// a machine that need have no GPU.
///
/// # Errors
/// [`ErrorKind::Unsupported`] if the compiler is not installed, else [`ErrorKind::Build`].
#[doc(hidden)]
pub fn compile_for(architecture: &str, source: &str, options: &[String]) -> Result<Binary> {
    let vendor = if architecture.starts_with("gfx") { Vendor::Amd } else { Vendor::Nvidia };
    Rtc::load(vendor, vendor.newest(), architecture)?.compile(source, options, None)
}

impl Rtc {
    /// Finds a compiler whose output a driver of `release` can load.
    pub(super) fn load(vendor: Vendor, release: i32, architecture: &str) -> Result<Self> {
        let name = vendor.compiler();
        let (candidates, mut attempts) =
            (vendor.libraries(&name.to_lowercase(), release), Vec::new());
        let bind = |library| Self::bind(vendor, library, architecture);
        library::open_first(candidates, &mut attempts, bind).ok_or_else(|| {
            let fix = match vendor {
                Vendor::Amd => "install ROCm's HIP runtime, and set ROCM_PATH to its folder",
                _ if release < vendor.oldest() => "update NVIDIA's driver to 525 or later",
                _ if vendor.release_for(release, architecture) == 12 => {
                    "pip install \"anyq[cuda12]\""
                }
                _ => "pip install \"anyq[cuda13]\"",
            };
            let failures = attempts.iter().filter_map(|attempt| attempt.failure.as_ref());
            let tried: String = failures.map(|failure| format!("\n  {failure}")).collect();
            error!(
                Unsupported,
                "kernels for {architecture} need {name}, which was not found: {fix}{tried}"
            )
        })
    }

    fn bind(vendor: Vendor, library: &'static Library, architecture: &str) -> Result<Self, String> {
        let (symbols, mut major, mut minor) = (symbols(library), 0, 0);
        // SAFETY: the library has the name of the vendor's compiler, and `version` writes two
        // integers.
        let (functions, nvrtc) = unsafe {
            let functions = Functions::bind(vendor, &symbols)?;
            functions.version(&mut major, &mut minor).ignore();
            (
                functions,
                (vendor == Vendor::Nvidia).then(|| Nvrtc::bind(vendor, &symbols)).transpose()?,
            )
        };
        let name = format!("{} {major}.{minor}", vendor.compiler());
        let mut languages = vec![vendor.language()];
        let target = match &nvrtc {
            None => format!("--offload-arch={architecture}"),
            Some(nvrtc) => {
                languages.push(Language::Ptx);
                let target = nvrtc.target(capability(architecture));
                let target =
                    target.ok_or_else(|| format!("{name} does not know {architecture}"))?;
                format!("--gpu-architecture={target}")
            }
        };
        let compiler = Compiler { identity: format!("{name} {target}"), languages };
        Ok(Self { compiler, vendor, functions, nvrtc, target })
    }

    /// Compiles `source`. Its kernels are read from the output unless they are `known`.
    pub(super) fn compile(
        &self,
        source: &str,
        options: &[String],
        known: Option<&[Signature]>,
    ) -> Result<Binary> {
        const TARGETS: [&str; 3] = ["-arch", "--gpu-architecture", "--offload-arch"];
        let chosen =
            options.iter().any(|option| TARGETS.iter().any(|name| option.starts_with(name)));
        let options = options.iter().chain((!chosen).then_some(&self.target));
        let options = options.map(|option| c_string(option)).collect::<Result<Vec<_>>>()?;
        let options: Vec<_> = options.iter().map(|option| option.as_ptr()).collect();

        let (functions, program) = (&self.functions, Compilation::new(self, source)?);
        // SAFETY: the program is live, and each option is a string that outlives the call.
        let status =
            unsafe { functions.compile(program.handle, options.len() as i32, options.as_ptr()) };
        if !status.is_ok() {
            let log = program.read(functions, Functions::log_size, Functions::log)?;
            return Err(self.explain(status).with_build_log(text(&log)));
        }

        let mut image = program.read(functions, Functions::code_size, Functions::code)?;
        let ptx = |nvrtc| program.read(nvrtc, Nvrtc::ptx_size, Nvrtc::ptx);
        if let (Some(nvrtc), true) = (&self.nvrtc, image.is_empty()) {
            image = ptx(nvrtc)?;
        }
        let kernels = match (known, &self.nvrtc) {
            (Some(kernels), _) => kernels.to_vec(),
            (None, Some(nvrtc)) => {
                signatures::of_ptx(&signatures::without_comments(&text(&ptx(nvrtc)?)))?
            }
            (None, None) => signatures::of_code_object(&image)?,
        };
        Ok(Binary { image, kernels })
    }

    fn explain(&self, status: Status) -> Error {
        let name = self.vendor.compiler();
        let message = match status.code {
            COMPILATION_FAILED => return error!(Build, "{name} could not compile the source"),
            INVALID_OPTION => format!("{name} refused an option"),
            _ => format!("{name} failed"),
        };
        status.error(ErrorKind::Build, message)
    }

    fn check(&self, status: Status) -> Result<()> {
        if status.is_ok() { Ok(()) } else { Err(self.explain(status)) }
    }
}

impl Nvrtc {
    /// The card's own architecture, whose code loads at once. For a card that NVRTC does not know,
    /// the latest virtual one before it, which the driver finishes compiling.
    fn target(&self, capability: i32) -> Option<String> {
        let mut count = 0;
        // SAFETY: the first call writes one integer, and the second that many.
        let targets = unsafe {
            self.target_count(&mut count).is_ok().then_some(())?;
            let mut targets = vec![0; usize::try_from(count).ok()?];
            self.targets(targets.as_mut_ptr()).is_ok().then_some(targets)?
        };
        let best = targets.into_iter().filter(|&target| target <= capability).max()?;
        Some(format!("{}_{best}", if best == capability { "sm" } else { "compute" }))
    }
}

/// One compilation.
struct Compilation<'a> {
    rtc: &'a Rtc,
    handle: Handle,
}

impl<'a> Compilation<'a> {
    fn new(rtc: &'a Rtc, source: &str) -> Result<Self> {
        // hipRTC refuses an empty source.
        let source = if source.is_empty() { "\n" } else { source };
        let (source, name, mut handle) = (c_string(source)?, c"source".as_ptr(), 0);
        // SAFETY: the call copies both strings and writes one handle.
        rtc.check(unsafe {
            rtc.functions.create(&mut handle, source.as_ptr(), name, 0, null(), null())
        })?;
        Ok(Self { rtc, handle })
    }

    /// An output, by the pair of functions that give its size and its bytes.
    fn read<T>(
        &self,
        table: &T,
        size: unsafe fn(&T, Handle, *mut usize) -> Status,
        bytes: unsafe fn(&T, Handle, *mut u8) -> Status,
    ) -> Result<Vec<u8>> {
        let mut length = 0;
        // SAFETY: the program is live, and the call writes one size.
        self.rtc.check(unsafe { size(table, self.handle, &mut length) })?;
        let mut output = vec![0; length];
        if length > 0 {
            // SAFETY: the buffer has the size that the compiler asked for.
            self.rtc.check(unsafe { bytes(table, self.handle, output.as_mut_ptr()) })?;
        }
        Ok(output)
    }
}

impl Drop for Compilation<'_> {
    fn drop(&mut self) {
        // SAFETY: the program is live, and is not used again.
        unsafe { self.rtc.functions.destroy(&mut self.handle) }.ignore();
    }
}
