//! Choosing devices: by a filter string, by aspects, or by score.

use crate::visibility::{VARIABLE, Visibility};
use crate::{Aspect, Backend, Device, Error, Filter, Platform, Result, error, hal, listed};
use std::fmt::Write;

impl Device {
    /// The device with the best [`score`](Self::score).
    pub fn best() -> Result<Self> {
        Self::best_of(Self::all()?).ok_or_else(|| Self::absent("is visible", Backend::ALL.to_vec()))
    }

    /// The best device that matches a [`Filter`] string.
    pub fn select(filter: &str) -> Result<Self> {
        let parsed: Filter = filter.parse()?;
        let absent = || Self::absent(&format!("matches {filter:?}"), parsed.backends().collect());
        Self::best_of(parsed.devices()?).ok_or_else(absent)
    }

    /// The best device that has all of `required` and none of `excluded`.
    pub fn with_aspects(required: &[Aspect], excluded: &[Aspect]) -> Result<Self> {
        let mut devices = Self::all()?;
        devices
            .retain(|d| required.iter().all(|&a| d.has(a)) && !excluded.iter().any(|&a| d.has(a)));
        let wish = || format!("has [{}] and lacks [{}]", listed(required), listed(excluded));
        Self::best_of(devices).ok_or_else(|| Self::absent(&wish(), Vec::new()))
    }

    /// The first of those with the best score.
    fn best_of(devices: Vec<Self>) -> Option<Self> {
        devices.into_iter().filter(|d| d.score() >= 0).min_by_key(|d| std::cmp::Reverse(d.score()))
    }

    /// Says that no device fulfils `wish`, why `backends` have none, and which devices there are.
    fn absent(wish: &str, backends: Vec<Backend>) -> Error {
        let mut message = format!("no device {wish}");
        for backend in backends {
            if let Ok(hal::Report { reason: Some(reason), advice, .. }) = Platform::report(backend)
            {
                _ = write!(message, "\n  {backend}: {reason}");
                message.extend(advice.iter().map(|advice| format!("; {advice}")));
            }
        }
        let devices = Self::all().unwrap_or_default();
        if !devices.is_empty() {
            _ = write!(message, "\n  the devices are: {}", listed(devices));
        }
        if let Some(visibility) = Visibility::get().ok().filter(|v| !v.text.is_empty()) {
            _ = write!(message, "\n  {VARIABLE} is {:?}", visibility.text);
        }
        error!(NoDevice, "{message}\n  `anyq doctor` tells what each back end found")
    }
}

impl Filter {
    /// The devices that match any alternative, in the order of [`Device::all`]. Only the back
    /// ends that can match are loaded.
    pub fn devices(&self) -> Result<Vec<Device>> {
        let mut found = Vec::new();
        for fields in &self.0 {
            let devices = Device::matching(fields.backend, fields.device_type)?;
            match fields.index {
                Some(index) => found.extend(devices.into_iter().nth(index)),
                None => found.extend(devices),
            }
        }
        found.sort_by_key(Device::listing_order);
        found.dedup();
        Ok(found)
    }
}
