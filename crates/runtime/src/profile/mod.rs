//! The profiler: what every queue and thread of the process did, and for how long.

pub mod probe;
mod record;
mod session;
mod table;
mod trace;

pub use record::{Clock, Kind, Record};

use crate::{ErrorKind, Lock, Queue, Result, WeakQueue};
use session::Session;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::Duration;

/// The most records that a [`Recording`] keeps. Its table counts the later ones too.
pub const MAX_RECORDS: usize = 100_000;

/// Whether `SESSIONS` has any.
static ON: AtomicBool = AtomicBool::new(false);
/// It is taken under the locks of queues, so none of those may be taken under it.
static SESSIONS: Lock<Vec<Session>> = Lock::new(Vec::new());
static QUEUES: Lock<Vec<WeakQueue>> = Lock::new(Vec::new());

/// Records the launches, copies, compiles and allocations of the whole process while it lives.
///
/// Several may run at once, and each records all that happens in its own time.
#[derive(Debug)]
#[must_use = "dropping a profiler discards its records"]
pub struct Profiler(u64);

impl Profiler {
    /// Launches and waits for the pending work of every queue, so that none of it is recorded, and
    /// starts. Only an interrupt fails this: failed work is reported by its own queue or array.
    pub fn start() -> Result<Self> {
        static STARTED: AtomicU64 = AtomicU64::new(0);
        settle_queues()?;
        let id = STARTED.fetch_add(1, Relaxed);
        let mut sessions = SESSIONS.lock();
        sessions.push(Session::new(id));
        ON.store(true, Relaxed);
        Ok(Self(id))
    }

    /// Launches and waits for the pending work of every queue, and stops.
    pub fn finish(self) -> Result<Recording> {
        let (recording, waited) = self.finish_or_stop();
        waited.map(|()| recording)
    }

    /// As [`finish`](Self::finish), but an interrupt leaves what there is.
    #[doc(hidden)]
    pub fn finish_or_stop(self) -> (Recording, Result<()>) {
        let settled = settle_queues();
        let session = self.into_session();
        // Other threads may have submitted since, and a queue that was dropped may still be busy.
        let waited = settled.and_then(|()| session.wait());
        (session.close(), waited)
    }

    /// Stops without waiting. Work that has not finished has no duration.
    pub fn stop(self) -> Recording {
        self.into_session().close()
    }

    fn into_session(self) -> Session {
        self.withdraw().expect("a profiler has its session until it is dropped")
    }

    fn withdraw(&self) -> Option<Session> {
        let mut sessions = SESSIONS.lock();
        let session = sessions.extract_if(.., |session| session.id == self.0).next();
        ON.store(!sessions.is_empty(), Relaxed);
        session
    }
}

impl Drop for Profiler {
    fn drop(&mut self) {
        self.withdraw();
    }
}

/// What a [`Profiler`] saw. It displays as a table, with like records added up in one row.
#[derive(Clone, Debug)]
pub struct Recording {
    records: Vec<Record>,
    dropped: u64,
    rows: Vec<table::Row>,
    elapsed: Duration,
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

/// Makes a new queue known, so that profilers can settle its work.
pub(crate) fn track(queue: &Queue) {
    let mut queues = QUEUES.lock();
    if queues.len() == queues.capacity() {
        queues.retain(WeakQueue::is_alive);
    }
    queues.push(queue.downgrade());
}

fn settle_queues() -> Result<()> {
    let queues = QUEUES.lock().clone();
    let mut queues: Vec<_> = queues.iter().filter_map(WeakQueue::upgrade).collect();
    queues.retain(|queue| queue.context().origin().is_usable());
    let launch = queues.iter().map(Queue::flush);
    let wait = queues.iter().map(|queue| queue.timeline().settle(queue.timeline().last(), true));
    let mut failures = launch.chain(wait).filter_map(Result::err);
    failures.find(|error| error.kind() == ErrorKind::Interrupted).map_or(Ok(()), Err)
}
