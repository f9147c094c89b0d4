//! `anyq doctor`.

use crate::output::{CommandResult, listed};
use anyq_runtime::{Backend, Device, Platform};
use std::env::consts::{ARCH, OS};
use std::io::{self, Write};

/// The variables that change what is found.
const VARIABLES: [&str; 12] = [
    "ONEAPI_DEVICE_SELECTOR",
    "VIRTUAL_ENV",
    "CONDA_PREFIX",
    "LD_LIBRARY_PATH",
    "CUDA_VISIBLE_DEVICES",
    "CUDA_HOME",
    "CUDA_PATH",
    "ZE_AFFINITY_MASK",
    "HIP_VISIBLE_DEVICES",
    "ROCM_PATH",
    "OCL_ICD_VENDORS",
    "OCL_ICD_FILENAMES",
];

/// The version, the system and the settings: the start of a bug report.
pub fn heading(out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "anyq {} on {OS} {ARCH}", env!("CARGO_PKG_VERSION"))?;
    for name in VARIABLES {
        if let Some(value) = std::env::var_os(name) {
            writeln!(out, "{name}={value:?}")?;
        }
    }
    Ok(())
}

pub fn report(out: &mut dyn Write) -> CommandResult {
    heading(out)?;
    for &backend in Backend::ALL {
        // Printed first, so that a driver that hangs or crashes is named.
        writeln!(out, "\n{backend}")?;
        let report = Platform::report(backend)?;
        for attempt in &report.attempts {
            let library = &attempt.library;
            match &attempt.failure {
                None => line(out, "loaded", library)?,
                Some(failure) if failure.starts_with(library) => line(out, "tried", failure)?,
                Some(failure) => line(out, "tried", format!("{library}: {failure}"))?,
            }
        }
        for device in Device::matching(Some(backend), None)? {
            examine(out, &device)?;
        }
        for (label, text) in [("no device", &report.reason), ("to get one", &report.advice)] {
            text.iter().try_for_each(|text| line(out, label, text))?;
        }
    }
    Ok(writeln!(out, "\nThe default device is {}.", Device::best()?)?)
}

fn examine(out: &mut dyn Write, device: &Device) -> io::Result<()> {
    line(out, "device", device)?;
    if !device.backend().is_tested_on_hardware() {
        line(out, "note", "this back end has never been run on hardware: try `anyq selftest`")?;
    }
    if let Err(error) = device.default_queue() {
        line(out, "unusable", error)?;
    }
    match device.compiler().and_then(|compiler| Ok((compiler, device.languages()?))) {
        Ok((compiler, languages)) => {
            line(out, "kernels", format!("{}, by {}", listed(languages), compiler.identity))
        }
        Err(error) => line(out, "no kernels", error),
    }
}

/// A labelled line. Further lines of the text are indented to match.
pub fn line(out: &mut dyn Write, label: &str, text: impl ToString) -> io::Result<()> {
    writeln!(out, "  {label:12}{}", text.to_string().replace('\n', &format!("\n{:14}", "")))
}
