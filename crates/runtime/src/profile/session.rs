//! What one profiler has gathered so far, in bounded memory.

use super::Record;
use super::recording::{MAX_RECORDS, Recording};
use super::table::SummaryTable;
use crate::fork::Native;
use crate::hooks::check_interrupt;
use crate::task::HostTaskId;
use crate::timeline::{Marker, SLICE};
use crate::{Lock, Result, blocking};
use rustc_hash::FxHashMap;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

/// The fewest pending commands that are worth asking the drivers about.
const SWEEP: usize = 64;

/// Whether `SESSIONS` has any.
pub(super) static ON: AtomicBool = AtomicBool::new(false);

/// It is taken under the locks of queues, so none of those may be taken under it.
pub(super) static SESSIONS: Lock<Vec<ProfilerSession>> = Lock::new(Vec::new());

type Markers = Arc<Native<[Marker; 2]>>;

/// How the duration of a record is known.
pub(super) enum Timing {
    Measured(Duration),
    /// From the markers before and after the work, once they are done.
    Between(Markers),
    Unknown,
}

/// Work whose markers are not known to be done. Queues bound their backlog, and so this too.
struct PendingTiming {
    markers: Markers,
    row: usize,
    /// Its place among the records, if it has one.
    record: Option<usize>,
}

impl PendingTiming {
    fn is_running(&self) -> bool {
        self.markers.origin().is_usable() && matches!(self.markers[1].is_done(), Ok(false))
    }

    /// The times of the markers on the device's clock, unless the work failed or is running.
    fn times(&self) -> Option<(u64, u64)> {
        let [start, end] = &**self.markers;
        (self.markers.origin().is_usable() && end.is_done().ok()?).then_some(())?;
        start.time().ok().zip(end.time().ok())
    }
}

pub(super) struct ProfilerSession {
    pub id: u64,
    began: Instant,
    records: Vec<Record>,
    dropped: u64,
    table: SummaryTable,
    pending: Vec<PendingTiming>,
    /// How many may be pending before the next sweep.
    patience: usize,
    /// Places among the records, each with its start on its device's clock.
    starts: Vec<(usize, u64)>,
}

impl ProfilerSession {
    pub fn new(id: u64) -> Self {
        let (records, dropped, table, pending, starts) = Default::default();
        let began = Instant::now();
        Self { id, began, records, dropped, table, pending, patience: SWEEP, starts }
    }

    pub fn add(&mut self, mut record: Record, began: Instant, timing: &Timing) {
        // Another profiler was running when this began.
        let Some(submitted) = began.checked_duration_since(self.began) else { return };
        (record.submitted, record.start) = (submitted, submitted);
        let (row, has_own_row) = self.table.count(&mut record);
        if let Timing::Measured(duration) = *timing {
            record.duration = Some(duration);
            self.table.add_time(row, duration);
        }
        // Records share the text of their row, so those without one would have no bound.
        let place = Some(self.records.len()).filter(|&at| has_own_row && at < MAX_RECORDS);
        match place {
            Some(_) => self.records.push(record),
            None => self.dropped += 1,
        }
        if let Timing::Between(markers) = timing {
            self.pending.push(PendingTiming { markers: markers.clone(), row, record: place });
            if self.pending.len() >= self.patience {
                self.sweep();
            }
        }
    }

    /// Reads the times of the work that has ended.
    fn sweep(&mut self) {
        for work in self.pending.extract_if(.., |work| !work.is_running()) {
            let Some((start, end)) = work.times() else { continue };
            let duration = Duration::from_nanos(end.saturating_sub(start));
            self.table.add_time(work.row, duration);
            if let Some(at) = work.record {
                self.records[at].duration = Some(duration);
                self.starts.push((at, start));
            }
        }
        self.patience = SWEEP.max(2 * self.pending.len());
    }

    /// Waits until all that was recorded has ended, unless that may be waiting for this thread.
    pub fn wait(&self) -> Result<()> {
        for work in self.pending.iter().filter(|_| HostTaskId::current().is_none()) {
            while work.is_running() {
                // A failure is for the queue to report.
                _ = blocking(|| work.markers[1].wait(SLICE));
                check_interrupt()?;
            }
        }
        Ok(())
    }

    pub fn close(mut self) -> Recording {
        let elapsed = self.began.elapsed();
        self.sweep();
        self.align_clocks();
        self.records.sort_by_key(|record| record.submitted);
        let Self { records, dropped, table, .. } = self;
        Recording { records, dropped, rows: table.into_rows(), elapsed }
    }

    /// Puts each device's times on the host's axis. No work starts before it is submitted, and the
    /// first on an idle queue starts at once, so the least shift that keeps that order is close.
    fn align_clocks(&mut self) {
        let mut shifts = FxHashMap::<usize, i128>::default();
        for &(at, start) in &self.starts {
            let Record { device, submitted, .. } = &self.records[at];
            let least = submitted.as_nanos() as i128 - i128::from(start);
            let shift = shifts.entry(device.id()).or_insert(least);
            *shift = least.max(*shift);
        }
        for &(at, start) in &self.starts {
            let record = &mut self.records[at];
            record.start =
                Duration::from_nanos((i128::from(start) + shifts[&record.device.id()]) as u64);
        }
    }
}
