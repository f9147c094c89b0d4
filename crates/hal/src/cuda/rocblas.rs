//! Whether rocBLAS, which does hipBLAS's work, has kernels for a card. It keeps them in files of
//! its Tensile library, and if it finds none for the card, its first product aborts the process.

use crate::system;
use libloading::Library;
use std::path::{Path, PathBuf};

/// Where rocBLAS looks from its own folder. It takes the first that exists.
const FOLDERS: [&str; 5] = [
    "../../Tensile/library",
    "library",
    "../rocblas/library",
    "../Tensile/library",
    "rocblas/library",
];

/// Succeeds if the rocBLAS that `hipblas` links to has kernels for `architecture`.
pub(super) fn check_kernels(hipblas: &'static Library, architecture: &str) -> Result<(), String> {
    let processor = architecture.split(':').next().unwrap_or_default();
    let chosen = std::env::var_os("ROCBLAS_TENSILE_LIBPATH").map(PathBuf::from);
    let usual = || {
        let rocblas = system::file_with(hipblas, "rocblas_create_handle")?;
        let mut folders = FOLDERS.iter().map(|folder| rocblas.with_file_name(folder));
        let folder = folders.find(|folder| folder.exists())?;
        Some(folder.join(processor)).filter(|own| own.exists()).or(Some(folder))
    };
    match chosen.or_else(usual) {
        Some(folder) if has_kernels(&folder, processor) => Ok(()),
        _ => Err(format!("rocBLAS has no kernels for {processor}")),
    }
}

fn has_kernels(folder: &Path, processor: &str) -> bool {
    let has_index = |suffix: &str| {
        let name = format!("TensileLibrary{suffix}");
        ["dat", "yaml"].iter().any(|format| folder.join(format!("{name}.{format}")).exists())
    };
    let has_code = || folder.join(format!("TensileLibrary_{processor}.co")).exists();
    has_index(&format!("_lazy_{processor}"))
        || has_index(&format!("_{processor}"))
        // An index for all cards need not include this one.
        || (has_index("") && has_code())
}
