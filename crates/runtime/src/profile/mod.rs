//! The profiler: what every queue and thread of the process did, and for how long.

pub mod probe;
mod record;
mod recording;
mod session;
mod table;
mod trace;

pub use record::{Clock, Kind, Record};
pub use recording::{MAX_RECORDS, Recording};

use crate::queue::QUEUES;
use crate::{ErrorKind, Queue, Result, WeakQueue};
use session::{ON, ProfilerSession, SESSIONS};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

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
        sessions.push(ProfilerSession::new(id));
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

    fn into_session(self) -> ProfilerSession {
        self.withdraw().expect("a profiler has its session until it is dropped")
    }

    fn withdraw(&self) -> Option<ProfilerSession> {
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

fn settle_queues() -> Result<()> {
    let queues = QUEUES.lock().clone();
    let mut queues: Vec<_> = queues.iter().filter_map(WeakQueue::upgrade).collect();
    queues.retain(|queue| queue.context().origin().is_usable());
    let launch = queues.iter().map(Queue::flush);
    let wait = queues.iter().map(|queue| queue.timeline().settle(queue.timeline().last(), true));
    let mut failures = launch.chain(wait).filter_map(Result::err);
    failures.find(|error| error.kind() == ErrorKind::Interrupted).map_or(Ok(()), Err)
}
