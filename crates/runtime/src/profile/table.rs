//! Like records added up.

use super::{Clock, Kind, Record};
use rustc_hash::FxHashMap;
use std::cmp::Reverse;
use std::sync::Arc;
use std::time::Duration;

/// Past so many rows, new sorts of record share one for each kind and device.
const MAX_ROWS: usize = 4096;

/// What the records of one row have in common.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct SummaryKey {
    pub kind: Kind,
    pub clock: Clock,
    pub device: usize,
    pub name: Arc<str>,
    pub operations: Arc<[&'static str]>,
    pub reason: Option<&'static str>,
    pub dtype: Option<&'static str>,
    pub cached: bool,
}

#[derive(Clone, Debug)]
pub(super) struct SummaryRow {
    pub key: SummaryKey,
    /// The first of its records, which keeps the device that the key names.
    pub first: Record,
    /// Array work counts once, in however many parts it ran.
    pub calls: u64,
    pub bytes: u64,
    pub time: Duration,
    /// The records whose duration is not in `time`.
    pub untimed: u64,
}

#[derive(Default)]
pub(super) struct SummaryTable {
    rows: Vec<SummaryRow>,
    places: FxHashMap<SummaryKey, usize>,
}

impl SummaryTable {
    /// Counts `record`. Returns its row, and whether that is of its sort alone; if so, the record
    /// now shares the row's text.
    pub fn count(&mut self, record: &mut Record) -> (usize, bool) {
        let Record { kind, clock, reason, dtype, cached, .. } = *record;
        let (name, operations) = (record.name.clone(), record.operations.clone());
        let device = record.device.id();
        let mut key = SummaryKey { kind, clock, device, name, operations, reason, dtype, cached };
        let fits = self.rows.len() < MAX_ROWS || self.places.contains_key(&key);
        if !fits {
            (key.operations, key.reason, key.dtype, key.cached) = Default::default();
            key.name = "(all others)".into();
        }
        let at = *self.places.entry(key).or_insert_with_key(|key| {
            let (calls, bytes, time, untimed) = Default::default();
            let (key, first) = (key.clone(), record.clone());
            self.rows.push(SummaryRow { key, first, calls, bytes, time, untimed });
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
    pub fn into_rows(mut self) -> Vec<SummaryRow> {
        self.rows.sort_by_key(|row| (row.key.clock == Clock::Host, Reverse(row.time)));
        self.rows
    }
}
