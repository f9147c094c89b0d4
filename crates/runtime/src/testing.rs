//! What this workspace's tests and fuzzers need.

use crate::visibility::Visibility;
use crate::{Backend, Device, Result, bail};

/// Every visible device, or the ones that the comma-separated filters in `ANYQ_TEST_DEVICES`
/// select. Finding none, for a filter or at all, is an error, so that no test passes on nothing.
pub fn devices() -> Result<Vec<Device>> {
    match std::env::var("ANYQ_TEST_DEVICES").ok().filter(|filters| !filters.trim().is_empty()) {
        Some(filters) => filters.split(',').map(Device::select).collect(),
        None => match Device::all()? {
            none if none.is_empty() => {
                bail!(NoDevice, "no device is visible, so none can be tested")
            }
            all => Ok(all),
        },
    }
}

/// The back ends that would be loaded if `ONEAPI_DEVICE_SELECTOR` were `text`.
pub fn admitted_backends(text: &str) -> Result<Vec<Backend>> {
    let visibility = Visibility::parse(text)?;
    Ok(Backend::ALL.iter().copied().filter(|&backend| visibility.admits(backend)).collect())
}
