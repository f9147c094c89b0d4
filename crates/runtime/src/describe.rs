//! Platforms and devices as text, laid out as dpctl prints them.

use crate::{Device, Platform, Result};
use std::fmt::Write;

/// One line for each row, with the values in a column.
fn table(indent: usize, width: usize, rows: &[(&str, &str)]) -> String {
    rows.iter().map(|(key, value)| format!("{:indent$}{key:width$}{value}\n", "")).collect()
}

impl Device {
    /// The name, the driver's version, the vendor and any filter string, a line each.
    pub fn describe(&self) -> String {
        let (info, filter) = (self.info(), self.filter_string());
        let mut rows = vec![
            ("Name", info.name.as_str()),
            ("Driver version", &info.driver_version),
            ("Vendor", &info.vendor),
        ];
        rows.extend(filter.as_deref().map(|filter| ("Filter string", filter)));
        table(4, 16, &rows)
    }
}

impl Platform {
    /// Lines with the name (`verbosity` 0), the properties (1), or the devices as well (2).
    pub fn describe(&self, verbosity: usize) -> String {
        let info = self.info();
        if verbosity == 0 {
            return format!("{} {}\n", info.name, info.version);
        }
        let rows = [
            ("Name", info.name.as_str()),
            ("Version", &info.version),
            ("Vendor", &info.vendor),
            ("Backend", self.backend().name()),
            ("Num Devices", &self.devices().len().to_string()),
        ];
        let mut text = table(4, 12, &rows);
        for (number, device) in self.devices().iter().enumerate().filter(|_| verbosity > 1) {
            let rows = [
                ("Name", device.name()),
                ("Version", &device.info().driver_version),
                ("Filter string", &device.filter_string().unwrap_or_default()),
            ];
            _ = write!(text, "      # {number}\n{}", table(8, 20, &rows));
        }
        text
    }

    /// [`describe`](Self::describe) of every platform.
    pub fn describe_all(verbosity: usize) -> Result<String> {
        let entry = |(number, platform): (usize, Self)| match verbosity {
            0 => platform.describe(0),
            _ => format!("Platform  {number} ::\n{}", platform.describe(verbosity)),
        };
        Ok(Self::all()?.into_iter().enumerate().map(entry).collect())
    }
}
