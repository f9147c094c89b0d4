//! `anyq ls` and `anyq info`.

use crate::output::{CommandResult, listed};
use crate::table;
use anyq_runtime::{Aspect, Device, Filter, Result};
use serde_json::{Value, json};
use std::io::Write;

/// The devices that `filter` names, or all of them. That there is none is an error, which says why.
pub fn matching(filter: Option<&str>) -> Result<Vec<Device>> {
    one(filter)?;
    filter.map_or_else(Device::all, |filter| filter.parse::<Filter>()?.devices())
}

fn one(filter: Option<&str>) -> Result<Device> {
    filter.map_or_else(Device::best, Device::select)
}

pub fn list(out: &mut dyn Write, filter: Option<&str>, as_json: bool) -> CommandResult {
    let devices = matching(filter)?;
    // What a program gets that names the same filter.
    let chosen = one(filter)?;
    if as_json {
        let entries = devices.iter().map(|device| {
            let mut entry = summary(device);
            entry["default"] = (*device == chosen).into();
            entry
        });
        return Ok(writeln!(out, "{:#}", Value::from_iter(entries))?);
    }
    let mut rows = vec![["", "FILTER", "NAME", "UNITS", "MEMORY", "DRIVER"].map(String::from)];
    rows.extend(devices.iter().map(|device| {
        let info = device.info();
        [
            if *device == chosen { "*" } else { "" }.into(),
            device.filter_string().unwrap_or_default(),
            info.name.clone(),
            info.max_compute_units.to_string(),
            table::size(info.global_mem_size),
            info.driver_version.clone(),
        ]
    }));
    table::write(out, &rows)?;
    Ok(writeln!(out, "\n* is the default choice")?)
}

/// What is known of a device without loading its compiler.
fn summary(device: &Device) -> Value {
    let info = device.info();
    json!({
        "filter": device.filter_string(),
        "backend": device.backend(),
        "type": device.device_type(),
        "name": info.name,
        "vendor": info.vendor,
        "platform": device.platform().info().name,
        "driver_version": info.driver_version,
        "max_compute_units": info.max_compute_units,
        "global_mem_size": info.global_mem_size,
        "tested_on_hardware": device.backend().is_tested_on_hardware(),
    })
}

pub fn describe(out: &mut dyn Write, filter: Option<&str>, as_json: bool) -> CommandResult {
    let device = one(filter)?;
    let aspects: Vec<_> = Aspect::ALL.iter().filter(|&&aspect| device.has(aspect)).collect();
    let languages = device.languages().unwrap_or_default();
    let loaded = json!({
        "aspects": aspects,
        "score": device.score(),
        "compiler": device.compiler().ok().map(|compiler| &compiler.identity),
        "languages": Value::from_iter(languages.iter().map(ToString::to_string)),
    });
    let mut properties = serde_json::Map::new();
    for mut part in [summary(&device), serde_json::to_value(device.info())?, loaded] {
        properties.extend(part.as_object_mut().map(std::mem::take).unwrap_or_default());
    }
    if as_json {
        return Ok(writeln!(out, "{:#}", Value::Object(properties))?);
    }
    let rows = properties.iter().map(|(name, value)| [name.clone(), plain(name, value)]);
    let known: Vec<_> = rows.filter(|[_, text]| !text.is_empty()).collect();
    Ok(table::write(out, &known)?)
}

/// A property without JSON's punctuation. It is empty if the driver does not report it.
fn plain(name: &str, value: &Value) -> String {
    match (value, value.as_u64()) {
        (_, Some(bytes @ 1024..)) if name.contains("_mem_") && name.ends_with("_size") => {
            format!("{bytes} ({})", table::size(bytes))
        }
        (_, Some(id)) if name == "vendor_id" => format!("{id:#06x}"),
        (Value::Null, _) => String::new(),
        (Value::String(text), _) => text.clone(),
        (Value::Array(items), _) => listed(items.iter().map(|item| plain("", item))),
        (Value::Object(fields), _) => {
            listed(fields.iter().map(|(key, item)| format!("{key} {item}")))
        }
        _ => value.to_string(),
    }
}
