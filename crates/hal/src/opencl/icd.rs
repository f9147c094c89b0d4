//! Finds and loads OpenCL drivers, in place of an ICD loader. A loader would read its
//! configuration once, know nothing of Python environments, and hide why a driver failed.

use super::api::{self, Api, Handle};
use crate::library::{self, entries, installed};
use crate::{Result, bail, error, system};
use std::ffi::{c_char, c_void};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

/// The libraries to try, in order.
pub(super) fn candidates() -> Vec<PathBuf> {
    if let Some(loader) = system::OPENCL_LOADER {
        // pip cannot put Intel's driver in the registry.
        let packaged = installed(system::LIBRARY_FOLDER, system::INTEL_CPU_DRIVER).into_iter();
        return [loader.into()].into_iter().chain(packaged.take(1)).collect();
    }
    let variable = |name| std::env::var_os(name).filter(|value| !value.is_empty());
    let named = variable("OCL_ICD_FILENAMES").unwrap_or_default();
    let mut libraries: Vec<_> = std::env::split_paths(&named).collect();
    // A relative path starts at the system's folder, never at the current one.
    let vendors =
        Path::new("/etc/OpenCL/vendors").join(variable("OCL_ICD_VENDORS").unwrap_or_default());
    let files = if vendors.is_file() { vec![vendors] } else { entries(&vendors, "") };
    libraries.extend(files.iter().filter_map(|file| library_in(file)));
    for (folder, home) in [("etc/OpenCL/vendors", "../../../lib"), ("pyopencl/.libs", "")] {
        libraries.extend(installed(folder, "").iter().filter_map(|file| packaged(file, home)));
    }
    let mut seen = std::collections::HashSet::new();
    libraries.retain(|path| !path.as_os_str().is_empty() && seen.insert(path.clone()));
    libraries
}

/// The library that an `.icd` file names.
fn library_in(file: &Path) -> Option<PathBuf> {
    file.extension().filter(|extension| *extension == "icd")?;
    let text = std::fs::read_to_string(file).ok()?;
    Some(text.trim_start_matches('\u{feff}').trim().lines().next()?.into())
}

/// The library of a package's `.icd` file. Wheels name the folder that they were built in, so
/// the file is first looked for in `home`, relative to the `.icd` file.
fn packaged(file: &Path, home: &str) -> Option<PathBuf> {
    let named = library_in(file)?;
    let moved = file.parent()?.join(home).canonicalize().ok()?.join(named.file_name()?);
    [moved, named].into_iter().find(|path| path.is_absolute() && path.exists())
}

/// What two builds of one driver have in common: `libpocl` for `/usr/lib/libpocl.so.2`.
pub(super) fn family(library: &Path) -> String {
    let name = library.file_name().unwrap_or_default().to_string_lossy();
    name.split(".so").next().unwrap_or_default().to_owned()
}

/// A platform and its functions.
pub(super) type BoundPlatform = (Handle, &'static Api);

/// The platforms of the driver at `path`, which is loaded at most once.
pub(super) fn load(path: &Path) -> Result<Vec<BoundPlatform>> {
    static LOADED: Mutex<Vec<(PathBuf, Result<Vec<BoundPlatform>>)>> = Mutex::new(Vec::new());
    let mut loaded = LOADED.lock().unwrap_or_else(PoisonError::into_inner);
    match loaded.iter().find(|(other, _)| family(other) == family(path)) {
        // The system would resolve one build's symbols and plug-ins to the other's.
        Some((other, _)) if other != path => {
            bail!(Driver, "another build of this driver is in use: {}", other.display())
        }
        Some((_, Ok(platforms))) if platforms.iter().any(|(_, api)| api.is_inherited()) => {
            Err(forked())
        }
        Some((_, platforms)) => platforms.clone(),
        None => {
            let library = library::open(path.as_os_str()).map_err(|why| error!(Driver, "{why}"))?;
            system::spare_children_the_exit_handlers();
            let platforms = platforms(library, system::OPENCL_LOADER.is_some_and(|it| path == it));
            loaded.push((path.into(), platforms.clone()));
            platforms
        }
    }
}

/// The error for using a parent's driver.
pub(crate) fn forked() -> crate::Error {
    error!(
        Fork,
        "the OpenCL driver was started before fork and cannot run in the child: start processes \
         with the \"spawn\" or \"forkserver\" method"
    )
}

fn platforms(library: &'static libloading::Library, is_loader: bool) -> Result<Vec<BoundPlatform>> {
    type GetPlatforms = unsafe extern "system" fn(u32, *mut Handle, *mut u32) -> i32;
    type Find = unsafe extern "system" fn(*const c_char) -> *mut c_void;
    // SAFETY: these are the types of the functions, and a null address becomes `None`.
    let list = unsafe {
        if is_loader {
            library::symbol::<GetPlatforms>(library, "clGetPlatformIDs").ok()
        } else {
            library::symbol::<Find>(library, "clGetExtensionFunctionAddress").ok().and_then(
                |find| {
                    let address = find(c"clIcdGetPlatformIDsKHR".as_ptr());
                    std::mem::transmute::<*mut c_void, Option<GetPlatforms>>(address)
                },
            )
        }
    };
    let list = list.ok_or_else(|| error!(Driver, "it is not an installable OpenCL driver"))?;
    let call = |capacity, all, count| {
        // SAFETY: `api::list` passes a buffer of `capacity` handles.
        api::check("clGetPlatformIDs", unsafe { list(capacity, all, count) })
    };
    // SAFETY: each handle is a platform of an installable driver.
    api::list(call)?.into_iter().map(|handle| Ok((handle, unsafe { Api::bind(handle) }?))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wheels_driver_is_found_where_it_was_installed() {
        let prefix = tempfile::tempdir().unwrap();
        let prefix = prefix.path().canonicalize().unwrap();
        let (vendors, driver) = (prefix.join("vendors"), prefix.join("libdriver.so"));
        let file = vendors.join("driver.icd");
        std::fs::create_dir(&vendors).unwrap();
        std::fs::write(&file, "\u{feff} /opt/build/lib/libdriver.so \r\n").unwrap();
        assert_eq!(packaged(&file, ".."), None);
        std::fs::write(&driver, "").unwrap();
        assert_eq!(packaged(&file, ".."), Some(driver));
    }

    #[test]
    fn builds_of_one_driver_are_one_family() {
        assert_eq!(family("/env/lib/libpocl.so.2.15".as_ref()), family("libpocl.so".as_ref()));
        assert_ne!(family("libintelocl.so".as_ref()), family("libintelocl_emu.so".as_ref()));
    }

    #[test]
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    fn a_library_that_is_no_driver_gives_a_reason() {
        let reason = |path: &str| load(path.as_ref()).err().unwrap().to_string();
        assert!(reason("libm.so.6").contains("not an installable OpenCL driver"));
        assert!(reason("/absent/libabsent.so").contains("/absent/libabsent.so"));
    }
}
