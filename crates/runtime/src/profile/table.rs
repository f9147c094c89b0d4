//! Like records added up, and their text.

use super::{Clock, Kind, Record, Recording};
use rustc_hash::FxHashMap;
use std::cmp::Reverse;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

/// Past so many rows, new sorts of record share one for each kind and device.
const MAX_ROWS: usize = 4096;

/// What the records of one row have in common.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Key {
    kind: Kind,
    clock: Clock,
    device: usize,
    name: Arc<str>,
    operations: Arc<[&'static str]>,
    reason: Option<&'static str>,
    dtype: Option<&'static str>,
    cached: bool,
}

#[derive(Clone, Debug)]
pub(super) struct Row {
    key: Key,
    /// The first of its records, which keeps the device that the key names.
    first: Record,
    /// Array work counts once, in however many parts it ran.
    calls: u64,
    bytes: u64,
    time: Duration,
    /// The records whose duration is not in `time`.
    untimed: u64,
}

#[derive(Default)]
pub(super) struct Table {
    rows: Vec<Row>,
    places: FxHashMap<Key, usize>,
}

impl Table {
    /// Counts `record`. Returns its row, and whether that is of its sort alone; if so, the record
    /// now shares the row's text.
    pub fn count(&mut self, record: &mut Record) -> (usize, bool) {
        let Record { kind, clock, reason, dtype, cached, .. } = *record;
        let (name, operations) = (record.name.clone(), record.operations.clone());
        let device = record.device.id();
        let mut key = Key { kind, clock, device, name, operations, reason, dtype, cached };
        let fits = self.rows.len() < MAX_ROWS || self.places.contains_key(&key);
        if !fits {
            (key.operations, key.reason, key.dtype, key.cached) = Default::default();
            key.name = "(all others)".into();
        }
        let at = *self.places.entry(key).or_insert_with_key(|key| {
            let (calls, bytes, time, untimed) = Default::default();
            let (key, first) = (key.clone(), record.clone());
            self.rows.push(Row { key, first, calls, bytes, time, untimed });
            self.rows.len() - 1
        });
        let row = &mut self.rows[at];
        row.calls += u64::from(record.part == 0);
        row.bytes = row.bytes.saturating_add(record.bytes as u64);
        row.untimed += 1;
        (record.name, record.operations) = (row.key.name.clone(), row.key.operations.clone());
        (at, fits)
    }

    /// Gives one of the records of a row its duration.
    pub fn add_time(&mut self, row: usize, duration: Duration) {
        self.rows[row].time += duration;
        self.rows[row].untimed -= 1;
    }

    /// The devices' rows and then the host's, each with the longest first.
    pub fn into_rows(mut self) -> Vec<Row> {
        self.rows.sort_by_key(|row| (row.key.clock == Clock::Host, Reverse(row.time)));
        self.rows
    }
}

const HEADINGS: [&str; 9] =
    ["KIND", "CALLS", "DEVICE MS", "HOST MS", "BYTES", "DEVICE", "CLOSED BY", "DTYPE", "NAME"];
/// The columns of numbers, which are aligned on the right.
const NUMBERS: std::ops::Range<usize> = 1..5;

fn milliseconds(time: Duration) -> String {
    format!("{:.3}", time.as_secs_f64() * 1e3)
}

impl Row {
    fn cells(&self) -> [String; 9] {
        let Key { kind, clock, reason, dtype, cached, ref name, .. } = self.key;
        let time_on = |column| match (clock == column, self.untimed, self.time) {
            (false, ..) => String::new(),
            (true, 0, time) => milliseconds(time),
            (true, _, Duration::ZERO) => "?".into(),
            (true, _, time) => format!(">{}", milliseconds(time)),
        };
        // A kernel's name may hold anything, which must not steer the terminal.
        let name = name.replace(char::is_control, "\u{fffd}");
        [
            kind.name().into(),
            self.calls.to_string(),
            time_on(Clock::Device),
            time_on(Clock::Host),
            if self.bytes > 0 { self.bytes.to_string() } else { String::new() },
            self.first.device_name(),
            reason.unwrap_or_default().into(),
            dtype.unwrap_or_default().into(),
            if cached { name + " (cached)" } else { name },
        ]
    }
}

impl fmt::Display for Recording {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut lines = vec![HEADINGS.map(String::from)];
        lines.extend(self.rows.iter().map(Row::cells));
        let widths: [usize; 8] = std::array::from_fn(|column| {
            lines.iter().map(|cells| cells[column].chars().count()).max().unwrap_or(0)
        });
        for [cells @ .., name] in &lines {
            for (column, (cell, width)) in cells.iter().zip(widths).enumerate() {
                match NUMBERS.contains(&column) {
                    true => write!(f, "{cell:>width$}  ")?,
                    false => write!(f, "{cell:width$}  ")?,
                }
            }
            writeln!(f, "{name}")?;
        }
        let on_devices = self.rows.iter().filter(|row| row.key.clock == Clock::Device);
        let busy = milliseconds(on_devices.map(|row| row.time).sum());
        write!(f, "{busy} ms on devices, in {} ms", milliseconds(self.elapsed))?;
        match self.rows.iter().map(|row| row.untimed).sum::<u64>() {
            0 => {}
            untimed => write!(f, "\n{untimed} failed, had not finished or could not be timed")?,
        }
        match self.dropped {
            0 => Ok(()),
            dropped => write!(f, "\n{dropped} are counted here but not in the records or trace"),
        }
    }
}
