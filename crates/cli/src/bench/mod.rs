//! `anyq bench`: how fast a device moves memory, computes and launches, with its results checked.

mod arithmetic;
mod latency;
mod memory;
mod timing;

use crate::output::CommandResult;
use crate::{devices, table};
use anyq_runtime::{Device, ErrorKind, Queue, Result};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde_json::{Value, json};
use std::io::Write;

struct Measure {
    title: &'static str,
    /// Its name in JSON, where it is in bytes, operations and seconds.
    key: &'static str,
    /// The unit for people, and its size in those.
    unit: (&'static str, f64),
    /// It fails with `Unsupported` if the device lacks what it needs.
    take: fn(&Queue) -> Result<f64>,
}

const MEASURES: [Measure; 6] = {
    let (gigabytes, gigaflops) = (("GB/s", 1e9), ("GFLOP/s", 1e9));
    [
        Measure::new("memory bandwidth", "memory_bytes_per_second", gigabytes, memory::bandwidth),
        Measure::new("float32 FMA", "float32_flops", gigaflops, arithmetic::rate::<f32>),
        Measure::new("float64 FMA", "float64_flops", gigaflops, arithmetic::rate::<f64>),
        Measure::new("host to device", "upload_bytes_per_second", gigabytes, memory::upload),
        Measure::new("device to host", "download_bytes_per_second", gigabytes, memory::download),
        Measure::new("launch and wait", "launch_seconds", ("us", 1e-6), latency::round_trip),
    ]
};

impl Measure {
    const fn new(
        title: &'static str,
        key: &'static str,
        unit: (&'static str, f64),
        take: fn(&Queue) -> Result<f64>,
    ) -> Self {
        Self { title, key, unit, take }
    }
}

type Results = [Result<f64>; MEASURES.len()];

pub fn report(out: &mut dyn Write, filter: Option<&str>, as_json: bool) -> CommandResult {
    let devices = devices::matching(filter)?;
    // It draws on standard error, and only if that is a terminal.
    let bar = ProgressBar::new((devices.len() * MEASURES.len()) as u64)
        .with_style(ProgressStyle::with_template("{bar:24} {pos}/{len} {wide_msg}")?)
        .with_finish(ProgressFinish::AndClear);
    let (mut entries, mut failed) = (Vec::new(), 0);
    for (at, device) in devices.iter().enumerate() {
        let results = MEASURES.each_ref().map(|measure| {
            bar.set_message(format!("{} on {device}", measure.title));
            let result = Queue::new(device).and_then(|queue| (measure.take)(&queue));
            bar.inc(1);
            result
        });
        // The next device may share this one's memory. A lost device has been reported above.
        _ = device.default_queue().and_then(|queue| queue.context().trim());
        let errors = results.iter().filter_map(|result| result.as_ref().err());
        failed += errors.filter(|error| error.kind() != ErrorKind::Unsupported).count();
        match as_json {
            true => entries.push(entry(device, &results)),
            false => bar.suspend(|| {
                writeln!(out, "{}{device}", if at > 0 { "\n" } else { "" })?;
                table::write(out, &rows(&results))
            })?,
        }
    }
    drop(bar);
    if as_json {
        writeln!(out, "{:#}", Value::Array(entries))?;
    }
    if failed > 0 { Err(format!("{failed} of the measurements failed").into()) } else { Ok(()) }
}

fn rows(results: &Results) -> Vec<[String; 2]> {
    let row = |(Measure { title, unit: (unit, size), .. }, result): (&Measure, &Result<f64>)| {
        let text = match result {
            Ok(value) => format!("{:9.1} {unit}", value / size),
            Err(error) if error.kind() == ErrorKind::Unsupported => format!("skipped: {error}"),
            Err(error) => format!("FAILED: {error}"),
        };
        [format!("  {title}"), text]
    };
    MEASURES.iter().zip(results).map(row).collect()
}

fn entry(device: &Device, results: &Results) -> Value {
    let mut entry = json!({
        "filter": device.filter_string(),
        "name": device.name(),
        "buffer_bytes": memory::size(device),
        "skipped": {},
        "failed": {},
    });
    for (Measure { key, .. }, result) in MEASURES.iter().zip(results) {
        entry[key] = result.as_ref().ok().copied().into();
        if let Err(error) = result {
            let list = if error.kind() == ErrorKind::Unsupported { "skipped" } else { "failed" };
            entry[list][key] = error.to_string().into();
        }
    }
    entry
}

#[test]
fn what_is_missing_or_wrong_gives_its_cause_and_no_number() -> Result<()> {
    use anyq_runtime::error;
    let (absent, wrong) = (error!(Unsupported, "no fp64"), error!(Execution, "element 3"));
    let results = [Ok(2e9), Ok(1.0), Err(absent), Err(wrong), Ok(1.0), Ok(4e-6)];
    let entry = entry(&Device::select("native_cpu")?, &results);
    assert_eq!(entry["skipped"], json!({"float64_flops": "no fp64"}));
    assert_eq!(entry["failed"], json!({"upload_bytes_per_second": "element 3"}));
    assert!(entry["float64_flops"].is_null() && entry["upload_bytes_per_second"].is_null());
    let texts: Vec<_> =
        rows(&results).into_iter().map(|[_, text]| text.trim().to_owned()).collect();
    assert_eq!(texts[..4], ["2.0 GB/s", "0.0 GFLOP/s", "skipped: no fp64", "FAILED: element 3"]);
    assert_eq!(texts[5], "4.0 us");
    Ok(())
}
