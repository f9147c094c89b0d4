//! The devices that this workspace's tests run on.

use crate::{Device, Result};

/// Every visible device, or the ones that the comma-separated filters in `ANYQ_TEST_DEVICES`
/// select. A filter that selects none is an error, so a missing driver cannot pass unnoticed.
pub fn devices() -> Result<Vec<Device>> {
    match std::env::var("ANYQ_TEST_DEVICES").ok().filter(|filters| !filters.trim().is_empty()) {
        Some(filters) => filters.split(',').map(Device::select).collect(),
        None => Device::all(),
    }
}
