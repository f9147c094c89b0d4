//! The list of back ends, and what each finds in this machine.

use crate::{Device, PlatformInfo};
use std::sync::Arc;

/// A way of reaching devices.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Backend {
    /// NVIDIA's driver API.
    Cuda,
    /// Intel's GPU API.
    LevelZero,
    /// AMD's GPU API.
    Hip,
    /// Any installed OpenCL driver.
    #[serde(rename = "opencl")]
    OpenCl,
    /// The built-in CPU device, which needs no driver.
    NativeCpu,
}

impl Backend {
    /// Every back end, in the order in which devices are listed.
    pub const ALL: &[Self] =
        &[Self::Cuda, Self::LevelZero, Self::Hip, Self::NativeCpu, Self::OpenCl];

    /// The name in filter strings.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Cuda => "cuda",
            Self::LevelZero => "level_zero",
            Self::Hip => "hip",
            Self::OpenCl => "opencl",
            Self::NativeCpu => "native_cpu",
        }
    }

    /// Whether this back end's code has been run on real hardware.
    pub const fn is_tested_on_hardware(self) -> bool {
        !matches!(self, Self::LevelZero | Self::Hip)
    }

    /// Whether a forked child can go on using what its parent opened.
    #[doc(hidden)]
    pub const fn survives_fork(self) -> bool {
        matches!(self, Self::NativeCpu)
    }

    /// What the back end adds to a device's default score: a card's own API ranks above its
    /// OpenCL twin, unless it has never run on hardware.
    #[doc(hidden)]
    pub const fn score(self) -> i32 {
        match self {
            Self::OpenCl => 0,
            _ if self.is_tested_on_hardware() => 50,
            _ => -50,
        }
    }

    /// Loads the back end and lists its devices. A missing or broken driver is no error: it
    /// gives no platforms and a reason. Calling this again is harmless.
    #[doc(hidden)]
    pub fn discover(self) -> Discovery {
        match self {
            Self::Cuda => crate::cuda::discover(crate::cuda::Vendor::Nvidia),
            Self::Hip => crate::cuda::discover(crate::cuda::Vendor::Amd),
            Self::OpenCl => crate::opencl::discover(),
            Self::NativeCpu => crate::native_cpu::discover(),
            Self::LevelZero => crate::level_zero::discover(),
        }
    }
}

impl std::fmt::Display for Backend {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(self.name())
    }
}

/// What a back end found, and how it looked.
#[derive(Default)]
pub struct Discovery {
    /// The platforms that have at least one device.
    pub platforms: Vec<Platform>,
    /// The account of the search.
    pub report: Report,
}

/// One driver's devices. Any of them can share a context, unless the driver says otherwise.
pub struct Platform {
    /// What the driver says of itself.
    pub info: PlatformInfo,
    /// The root devices, in the driver's order.
    pub devices: Vec<Arc<dyn Device>>,
}

/// How a back end looked for devices.
#[derive(Clone, Debug, Default, serde::Serialize)]
#[non_exhaustive]
pub struct Report {
    /// Each library that was tried, in order.
    pub attempts: Vec<Attempt>,
    /// Why there is no device, if there is none.
    pub reason: Option<String>,
    /// What to install or change in order to get one.
    pub advice: Option<String>,
}

/// One try at loading a library.
#[derive(Clone, Debug, serde::Serialize)]
#[non_exhaustive]
pub struct Attempt {
    /// The name or path that was tried.
    pub library: String,
    /// Why it is not in use, or `None` if it is.
    pub failure: Option<String>,
}
