//! What a profiler saw, and its text.

use super::record::{Clock, Record};
use super::table::{SummaryKey, SummaryRow};
use std::fmt;
use std::time::Duration;

/// The most records that a [`Recording`] keeps. Its table counts the later ones too.
pub const MAX_RECORDS: usize = 100_000;

/// What a [`Profiler`](super::Profiler) saw. It displays as a table, with like records added up in one row.
#[derive(Clone, Debug)]
pub struct Recording {
    pub(super) records: Vec<Record>,
    pub(super) dropped: u64,
    pub(super) rows: Vec<SummaryRow>,
    pub(super) elapsed: Duration,
}

impl Recording {
    /// The records, in the order in which the host began or submitted their work.
    pub fn records(&self) -> &[Record] {
        &self.records
    }

    /// How many more there were, which only the table counts.
    pub fn dropped(&self) -> u64 {
        self.dropped
    }

    /// How long the profiler ran, on the host's clock.
    pub fn elapsed(&self) -> Duration {
        self.elapsed
    }
}

const HEADINGS: [&str; 9] =
    ["KIND", "CALLS", "DEVICE MS", "HOST MS", "BYTES", "DEVICE", "CLOSED BY", "DTYPE", "NAME"];

/// The columns of numbers, which are aligned on the right.
const NUMBERS: std::ops::Range<usize> = 1..5;

fn milliseconds(time: Duration) -> String {
    format!("{:.3}", time.as_secs_f64() * 1e3)
}

impl SummaryRow {
    fn cells(&self) -> [String; 9] {
        let SummaryKey { kind, clock, reason, dtype, cached, ref name, .. } = self.key;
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
        lines.extend(self.rows.iter().map(SummaryRow::cells));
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
