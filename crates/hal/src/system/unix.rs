//! Linux and macOS. The vendors' libraries have Linux's names, since macOS has none of them.

use super::portable::{entries, symbol};
use libloading::Library;
use std::ffi::{CStr, OsStr, c_void};
use std::fs::{DirBuilder, Metadata};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};

/// Where the prefix of a Python environment has libraries.
pub(crate) const LIBRARY_FOLDER: &str = "lib";
/// How many folders lie between that prefix and a package: `lib/python3.N/site-packages`.
pub const PACKAGE_DEPTH: usize = 3;
/// How the name of a Python extension ends.
pub const EXTENSION_SUFFIX: &str = ".so";

/// The system's OpenCL loader, where drivers cannot be found without it.
pub(crate) const OPENCL_LOADER: Option<&str> = None;
pub(crate) const INTEL_CPU_DRIVER: &str = "libintelocl.so";
pub(crate) const LEVEL_ZERO_LOADER: &str = "libze_loader.so.1";
pub(crate) const OCLOC: &str = "libocloc.so";
/// The toolkit's `libcuda.so` is a stub for linkers.
pub(crate) const CUDA_DRIVER: &str = "libcuda.so.1";
/// Where a toolkit of CUDA or ROCm, or one of their wheels, has libraries.
pub(crate) const TOOLKIT_FOLDERS: &[&str] = &["lib64", "lib"];

// What a user without each of these should do.
pub(crate) const LEVEL_ZERO_LOADER_ADVICE: &str =
    "for an Intel GPU, install the loader and the driver (libze1 and libze-intel-gpu1)";
pub(crate) const LEVEL_ZERO_DRIVER_ADVICE: &str =
    "for an Intel GPU, install its driver (libze-intel-gpu1) and join the group `render`";
pub(crate) const OCLOC_ADVICE: &str = "install intel-ocloc or intel-opencl-icd";
pub(crate) const HIP_ADVICE: &str = "for an AMD GPU, install ROCm 6 or 7, set ROCM_PATH if it is \
    not in /opt/rocm, and join the group that owns /dev/kfd";

/// The name of a toolkit's library of this major version, or how the name starts.
pub(crate) fn toolkit_library(name: &str, version: i32) -> String {
    format!("lib{name}.so.{version}")
}

/// The folders of packages in the Python environment at `prefix`.
pub(crate) fn site_packages(prefix: &Path) -> Vec<PathBuf> {
    entries(&prefix.join("lib"), "python").iter().map(|it| it.join("site-packages")).collect()
}

/// Loads a library by absolute path, or by name from the system's folders.
///
/// # Safety
/// As for [`Library::new`].
pub unsafe fn load_library(name: &OsStr) -> Result<Library, libloading::Error> {
    // SAFETY: the caller trusts the library's initialisers.
    unsafe { Library::new(name) }
}

/// The loaded file that holds `address`.
fn file_at(address: *const c_void) -> Option<PathBuf> {
    // SAFETY: `Dl_info` is only pointers, and `dladdr` takes any address. The name that it gives
    // is a string for as long as the file is loaded.
    unsafe {
        let mut info = std::mem::zeroed();
        let is_found = libc::dladdr(address, &raw mut info) != 0 && !info.dli_fname.is_null();
        let file = is_found.then(|| CStr::from_ptr(info.dli_fname))?;
        Some(OsStr::from_bytes(file.to_bytes()).into())
    }
}

/// The file that defines the function `name`: `library`, or one that it links to.
pub(crate) fn file_with(library: &'static Library, name: &str) -> Option<PathBuf> {
    // SAFETY: any symbol has an address.
    file_at(unsafe { symbol(library, name) }.ok()?)
}

/// The program or library that holds this copy of the code.
pub fn own_file() -> Option<PathBuf> {
    file_at(own_file as *const _)?.canonicalize().ok()
}

/// Whether the process has a Python interpreter.
pub fn is_in_python() -> bool {
    // SAFETY: this only looks a name up.
    unsafe { !libc::dlsym(libc::RTLD_DEFAULT, c"Py_IsInitialized".as_ptr()).is_null() }
}

/// Makes `exit` call `handler`, if the process's other threads still run then.
pub fn at_exit(handler: extern "C" fn()) {
    // SAFETY: the handler is an ordinary function of this library, which is never unloaded.
    unsafe { libc::atexit(handler) };
}

/// Makes each forked child call `handler`.
///
/// # Safety
/// The handler does only what a signal handler may.
pub unsafe fn after_fork(handler: extern "C" fn()) {
    // SAFETY: the caller vouches for the handler, and this library is never unloaded.
    unsafe { libc::pthread_atfork(None, None, Some(handler)) };
}

/// Makes a folder, and those above it, for this user alone.
pub fn create_private_folder(folder: &Path) -> std::io::Result<()> {
    DirBuilder::new().mode(0o700).recursive(true).create(folder)
}

/// Whether nobody else can write a file or a folder.
pub fn is_private(found: &Metadata) -> bool {
    // SAFETY: `geteuid` has no requirements.
    found.uid() == unsafe { libc::geteuid() } && found.mode() & 0o022 == 0
}

/// The bytes of physical memory.
pub(crate) fn total_memory() -> Option<u64> {
    // SAFETY: `sysconf` takes any name and touches no memory.
    let ask = |name| u64::try_from(unsafe { libc::sysconf(name) }).ok();
    Some(ask(libc::_SC_PHYS_PAGES)? * ask(libc::_SC_PAGESIZE)?)
}

/// The resolution, in nanoseconds, of the clock behind [`std::time::Instant`].
pub(crate) fn timer_resolution() -> Option<usize> {
    let mut step = libc::timespec::default();
    // SAFETY: `step` is valid for writing.
    let known = unsafe { libc::clock_getres(libc::CLOCK_MONOTONIC, &mut step) } == 0;
    known.then_some(step.tv_nsec as usize)
}
