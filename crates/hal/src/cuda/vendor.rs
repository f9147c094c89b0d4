//! What differs between the two vendors besides symbols and constants: names, versions, and where
//! their libraries are.

use crate::{Language, library, system};
use libloading::Library;
use std::ffi::c_void;
use std::path::PathBuf;

/// The discriminant is the vendor's column in each table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Vendor {
    Nvidia,
    Amd,
}

/// The newest major releases of CUDA and of ROCm whose libraries are looked for.
const NEWEST: [i32; 2] = [13, 7];
/// The oldest that will do.
const OLDEST: [i32; 2] = [12, 6];
/// The oldest compute capability that the compiler and the libraries of CUDA 13 have code for.
const OLDEST_OF_CUDA_13: i32 = 75;

/// The 90 of `sm_90`.
pub(super) fn capability(architecture: &str) -> i32 {
    architecture.trim_start_matches("sm_").parse().unwrap_or(0)
}

impl Vendor {
    fn pick<T>(self, nvidia: T, amd: T) -> T {
        if self == Self::Nvidia { nvidia } else { amd }
    }

    pub(super) fn api(self) -> &'static str {
        self.pick("CUDA", "HIP")
    }

    pub(super) fn company(self) -> &'static str {
        self.pick("NVIDIA Corporation", "Advanced Micro Devices, Inc.")
    }

    pub(super) fn brand(self) -> &'static str {
        self.pick("NVIDIA", "AMD")
    }

    pub(super) fn pci_id(self) -> u32 {
        self.pick(0x10de, 0x1002)
    }

    pub(super) fn language(self) -> Language {
        self.pick(Language::Cuda, Language::Hip)
    }

    pub(super) fn compiler(self) -> &'static str {
        self.pick("NVRTC", "hipRTC")
    }

    /// The setting that makes a launch report its own fault.
    pub(super) fn blocking_launches(self) -> &'static str {
        self.pick("CUDA_LAUNCH_BLOCKING=1", "HIP_LAUNCH_BLOCKING=1")
    }

    /// The variable that hides cards.
    pub(super) fn visible_devices(self) -> &'static str {
        self.pick("CUDA_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES")
    }

    pub(super) fn how_to_install(self) -> &'static str {
        self.pick(
            "for an NVIDIA GPU, install NVIDIA's driver, 525 or later; in a container, pass the \
             card in (docker run --gpus all)",
            system::HIP_ADVICE,
        )
    }

    pub(super) fn newest(self) -> i32 {
        NEWEST[self as usize]
    }

    pub(super) fn oldest(self) -> i32 {
        OLDEST[self as usize]
    }

    /// The latest major release, up to the driver's, that has not dropped `architecture`.
    pub(super) fn release_for(self, driver: i32, architecture: &str) -> i32 {
        let is_dropped = self == Self::Nvidia && capability(architecture) < OLDEST_OF_CUDA_13;
        if is_dropped { driver.min(12) } else { driver }
    }

    /// The major and the minor number in the version that the driver reports.
    pub(super) fn split_version(self, version: i32) -> (i32, i32) {
        let (major, minor) = self.pick((1000, 10), (10_000_000, 100_000));
        (version / major, version % major / minor)
    }

    /// Where the driver may be, best first.
    pub(super) fn drivers(self) -> Vec<PathBuf> {
        match self {
            Self::Nvidia => vec![system::CUDA_DRIVER.into()],
            Self::Amd => self.libraries("amdhip64", self.newest()),
        }
    }

    /// Where a library of the toolkit may be, best first, for a driver of release `major`. Such a
    /// driver runs what earlier releases make, but not later ones.
    pub(super) fn libraries(self, name: &str, major: i32) -> Vec<PathBuf> {
        let variables = self.pick(&["CUDA_HOME", "CUDA_PATH"], &["ROCM_PATH", "HIP_PATH"]);
        let chosen = variables.iter().filter_map(std::env::var_os).map(PathBuf::from);
        let chosen: Vec<_> = chosen.filter(|home| home.is_absolute()).collect();
        let usual = PathBuf::from(self.pick("/usr/local/cuda", "/opt/rocm"));
        let usual = usual.is_absolute().then_some(usual);
        let mut found = Vec::new();
        for release in (self.oldest()..=major).rev() {
            // hipBLAS 2 belongs to ROCm 6, and cuFFT and cuSOLVER 12 to CUDA 13.
            let behind = match name {
                "hipblas" => 4,
                "cufft" | "cusolver" => 1,
                _ => 0,
            };
            let file = system::toolkit_library(name, release - behind);
            let under = |home: &PathBuf| {
                let folders = system::TOOLKIT_FOLDERS.iter().map(|folder| home.join(folder));
                let files = folders.map(|folder| library::entries(&folder, &file));
                files.filter_map(|files| files.into_iter().next()).collect::<Vec<_>>()
            };
            let wheels = match self {
                Self::Nvidia => [&format!("cu{release}"), &format!("cuda_{name}"), name]
                    .map(|wheel| format!("nvidia/{wheel}"))
                    .into(),
                Self::Amd => vec!["_rocm_sdk_core".to_owned()],
            };
            let folders = wheels.iter().flat_map(|wheel| {
                system::TOOLKIT_FOLDERS.iter().map(move |folder| format!("{wheel}/{folder}"))
            });
            for folder in folders.chain([system::LIBRARY_FOLDER.into()]) {
                found.extend(library::installed(&folder, &file).into_iter().take(1));
            }
            found.extend(chosen.iter().flat_map(under));
            found.push(file.as_str().into());
            found.extend(usual.iter().flat_map(under));
            // An earlier hipBLAS would load its own HIP runtime, which does not know our streams.
            if name == "hipblas" {
                break;
            }
        }
        found
    }
}

/// The functions of `library`, by name.
pub(super) fn symbols(
    library: &'static Library,
) -> impl Fn(&'static str) -> Result<*const c_void, String> {
    // SAFETY: any symbol has an address.
    move |name| unsafe { library::symbol(library, name) }
}
