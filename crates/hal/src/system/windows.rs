//! Windows.

use super::portable::entries;
use libloading::Library;
use libloading::os::windows::{
    LOAD_LIBRARY_SEARCH_DEFAULT_DIRS, LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR, Library as Dll,
};
use std::ffi::{OsStr, OsString};
use std::fs::Metadata;
use std::os::windows::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::ptr::{null, null_mut};
use windows_sys::Win32::Foundation::HMODULE;
use windows_sys::Win32::System::LibraryLoader::{
    GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, GET_MODULE_HANDLE_EX_FLAG_PIN, GetModuleFileNameW,
    GetModuleHandleExW, GetModuleHandleW,
};
use windows_sys::Win32::System::Performance::QueryPerformanceFrequency;
use windows_sys::Win32::System::SystemInformation::{GlobalMemoryStatusEx, MEMORYSTATUSEX};

/// Where the prefix of a Python environment has libraries.
pub(crate) const LIBRARY_FOLDER: &str = "Library/bin";
/// How many folders lie between that prefix and a package: `Lib/site-packages`.
pub const PACKAGE_DEPTH: usize = 2;
/// How the name of a Python extension ends.
pub const EXTENSION_SUFFIX: &str = ".pyd";

/// The system's OpenCL loader. It finds the drivers in the registry.
pub(crate) const OPENCL_LOADER: Option<&str> = Some("OpenCL.dll");
pub(crate) const INTEL_CPU_DRIVER: &str = "intelocl64.dll";
pub(crate) const LEVEL_ZERO_LOADER: &str = "ze_loader.dll";
pub(crate) const OCLOC: &str = "ocloc64.dll";
pub(crate) const CUDA_DRIVER: &str = "nvcuda.dll";
/// Where a toolkit of CUDA or ROCm, or one of their wheels, has libraries.
pub(crate) const TOOLKIT_FOLDERS: &[&str] = &["bin/x64", "bin/x86_64", "bin"];

// What a user without each of these should do.
pub(crate) const LEVEL_ZERO_LOADER_ADVICE: &str = LEVEL_ZERO_DRIVER_ADVICE;
pub(crate) const LEVEL_ZERO_DRIVER_ADVICE: &str =
    "for an Intel GPU, install Intel's graphics driver";
pub(crate) const OCLOC_ADVICE: &str = "install it, and add the folder of ocloc64.dll to PATH";
pub(crate) const HIP_ADVICE: &str =
    "for an AMD GPU, install AMD's graphics driver and HIP SDK 6 or 7, which sets HIP_PATH";

/// The name of a toolkit's library of this major version, or how the name starts.
pub(crate) fn toolkit_library(name: &str, version: i32) -> String {
    match name {
        "nvrtc" => format!("nvrtc64_{version}0_0.dll"),
        "amdhip64" => format!("amdhip64_{version}.dll"),
        // The minor version follows.
        "hiprtc" => format!("hiprtc{version:02}"),
        _ => format!("{name}64_{version}.dll"),
    }
}

/// The folders of packages in the Python environment at `prefix`.
pub(crate) fn site_packages(prefix: &Path) -> Vec<PathBuf> {
    vec![prefix.join("Lib/site-packages")]
}

/// Loads a library by absolute path, or by name from the system's folders or those in `PATH`.
/// What it links to may lie beside it. Windows's own order would include the current folder.
///
/// # Safety
/// As for [`Library::new`].
pub unsafe fn load_library(name: &OsStr) -> Result<Library, libloading::Error> {
    // SAFETY: the caller trusts the initialisers of the library, and so of its parts.
    let load = |name: &OsStr, flags| unsafe { Dll::load_with_flags(name, flags) };
    let at = |path: &Path| {
        // These flags take no forward slashes.
        let path: PathBuf = path.components().collect();
        load(path.as_os_str(), LOAD_LIBRARY_SEARCH_DEFAULT_DIRS | LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR)
    };
    let with_parts = |path: &Path| {
        siblings_of(path).iter().for_each(|part| std::mem::forget(at(part)));
        let library = at(path)?;
        builtins_of(path).iter().for_each(|part| std::mem::forget(at(part)));
        Ok(library)
    };
    let loaded = match Path::new(name).is_absolute() {
        true => with_parts(name.as_ref()),
        false => load(name, LOAD_LIBRARY_SEARCH_DEFAULT_DIRS).or_else(|error| {
            let folders = std::env::var_os("PATH").unwrap_or_default();
            let mut paths = std::env::split_paths(&folders).map(|folder| folder.join(name));
            with_parts(&paths.find(|path| path.is_absolute() && path.is_file()).ok_or(error)?)
        }),
    };
    loaded.map(Library::from)
}

/// What cuSOLVER or cuFFT at `path` links to in other wheels, each after what it links to itself.
/// CUDA 12 has a folder for each wheel, `nvidia/<wheel>/bin`, and Windows looks in only one.
fn siblings_of(path: &Path) -> Vec<PathBuf> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let parts: &[_] = match name.split_once("64_") {
        Some(("cusolver", _)) => &[
            ("nvjitlink", "nvJitLink_"),
            ("cublas", "cublasLt64_"),
            ("cublas", "cublas64_"),
            ("cusparse", "cusparse64_"),
        ],
        Some(("cufft", _)) => &[("nvjitlink", "nvJitLink_")],
        _ => &[],
    };
    let Some(wheels) = path.ancestors().nth(3).filter(|folder| folder.ends_with("nvidia")) else {
        return Vec::new();
    };
    parts.iter().flat_map(|(wheel, name)| entries(&wheels.join(wheel).join("bin"), name)).collect()
}

/// The libraries that NVRTC or hipRTC at `path` loads later, by name alone. Windows does not look
/// for those beside it, but takes one that is loaded already.
fn builtins_of(path: &Path) -> Vec<PathBuf> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    match (["nvrtc", "hiprtc"].into_iter().find(|it| name.starts_with(it)), path.parent()) {
        (Some(compiler), Some(folder)) => entries(folder, &format!("{compiler}-builtins")),
        _ => Vec::new(),
    }
}

/// Windows does not look for a function in the libraries that `library` links to.
pub(crate) fn file_with(_library: &'static Library, _name: &str) -> Option<PathBuf> {
    None
}

/// The module that holds this code. It stays loaded from now on, since its threads would outlive a
/// `FreeLibrary`.
fn own_module() -> Option<HMODULE> {
    let flags = GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN;
    let mut module = null_mut();
    // SAFETY: with the first flag, the name is any address within a module.
    (unsafe { GetModuleHandleExW(flags, own_module as *const u16, &mut module) } != 0)
        .then_some(module)
}

/// The program or library that holds this copy of the code.
pub fn own_file() -> Option<PathBuf> {
    let mut name = vec![0; 1 << 15];
    // SAFETY: the module is loaded, and the buffer has this much room.
    let length = unsafe { GetModuleFileNameW(own_module()?, name.as_mut_ptr(), name.len() as u32) };
    (length > 0).then(|| OsString::from_wide(&name[..length as usize]).into())
}

/// Whether the process has a Python interpreter. Each release has a library of its own name.
pub fn is_in_python() -> bool {
    let names = (11..40).flat_map(|minor| ["", "t"].map(|abi| format!("python3{minor}{abi}.dll")));
    names.into_iter().any(|name| Dll::open_already_loaded(name.as_str()).is_ok())
}

/// Makes `exit` call `handler`, if the process's other threads still run then. They do not by the
/// time that a DLL's handlers are called.
pub fn at_exit(handler: extern "C" fn()) {
    // SAFETY: null names the program, and the handler is an ordinary function of that.
    unsafe {
        if own_module() == Some(GetModuleHandleW(null())) {
            libc::atexit(handler);
        }
    }
}

/// Windows has no `fork`.
///
/// # Safety
/// The handler does only what a signal handler may.
pub unsafe fn after_fork(_handler: extern "C" fn()) {}

/// Makes a folder, and those above it. They get the rights of the folder that they are in.
pub fn create_private_folder(folder: &Path) -> std::io::Result<()> {
    std::fs::create_dir_all(folder)
}

/// Access lists are not read. A user's local application data is private unless that was changed.
pub fn is_private(_found: &Metadata) -> bool {
    true
}

/// The bytes of physical memory.
pub(crate) fn total_memory() -> Option<u64> {
    let mut status =
        MEMORYSTATUSEX { dwLength: size_of::<MEMORYSTATUSEX>() as u32, ..Default::default() };
    // SAFETY: the structure is valid for writing, and gives its own size.
    (unsafe { GlobalMemoryStatusEx(&mut status) } != 0).then_some(status.ullTotalPhys)
}

/// The resolution, in nanoseconds, of the clock behind [`std::time::Instant`].
pub(crate) fn timer_resolution() -> Option<usize> {
    let mut hertz = 0;
    // SAFETY: `hertz` is valid for writing.
    unsafe { QueryPerformanceFrequency(&mut hertz) };
    (hertz > 0).then(|| 1_000_000_000_usize.div_ceil(hertz as usize))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn open(name: &OsStr) -> Result<(), libloading::Error> {
        // SAFETY: these tests load only copies of one of Windows's own libraries.
        unsafe { load_library(name) }.map(std::mem::forget)
    }

    #[test]
    fn a_library_is_never_taken_from_the_current_folder() {
        let folder = tempfile::tempdir().unwrap();
        let system = PathBuf::from(std::env::var_os("SystemRoot").unwrap()).join("System32");
        std::fs::copy(system.join("version.dll"), folder.path().join("planted.dll")).unwrap();
        let before = std::env::current_dir().unwrap();
        std::env::set_current_dir(&folder).unwrap();
        let by_name = open("planted.dll".as_ref());
        std::env::set_current_dir(before).unwrap();
        assert!(by_name.is_err());
        let with_slash = format!("{}/planted.dll", folder.path().display());
        open(with_slash.as_ref()).unwrap();
        open("version.dll".as_ref()).unwrap();
    }

    #[test]
    fn cusolver_brings_the_libraries_of_other_wheels() {
        let packages = tempfile::tempdir().unwrap();
        let system = PathBuf::from(std::env::var_os("SystemRoot").unwrap()).join("System32");
        let install = |wheel: &str, name: &str| {
            let folder = packages.path().join(format!("nvidia/{wheel}/bin"));
            std::fs::create_dir_all(&folder).unwrap();
            std::fs::copy(system.join("version.dll"), folder.join(name)).unwrap();
            folder.join(name)
        };
        install("cusparse", "cusparse64_0.dll");
        install("curand", "curand64_0.dll");
        open(install("cusolver", "cusolver64_0.dll").as_ref()).unwrap();
        assert!(Dll::open_already_loaded("cusparse64_0.dll").is_ok());
        assert!(Dll::open_already_loaded("curand64_0.dll").is_err());
    }
}
