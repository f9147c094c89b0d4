//! What this workspace's tests and fuzzers need.

use crate::visibility::Visibility;
use crate::{Backend, Device, Result};

/// Every visible device, or the ones that the comma-separated filters in `ANYQ_TEST_DEVICES`
/// select. A filter that selects none is an error, so a missing driver cannot pass unnoticed.
pub fn devices() -> Result<Vec<Device>> {
    match std::env::var("ANYQ_TEST_DEVICES").ok().filter(|filters| !filters.trim().is_empty()) {
        Some(filters) => filters.split(',').map(Device::select).collect(),
        None => Device::all(),
    }
}

/// The back ends that would be loaded if `ONEAPI_DEVICE_SELECTOR` were `text`.
pub fn admitted_backends(text: &str) -> Result<Vec<Backend>> {
    let visibility = Visibility::parse(text)?;
    Ok(Backend::ALL.iter().copied().filter(|&backend| visibility.admits(backend)).collect())
}
