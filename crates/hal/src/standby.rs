//! Workers that spin briefly after a job, so that the next one need not wake them.
//!
//! Waking a thread takes tens of microseconds, and handing a job to one that spins less than one.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// How long a worker spins before it goes to sleep.
const LINGER: Duration = Duration::from_micros(100);
/// Spinning that helps with fewer jobs than this was not worth it: they were too far apart, or the
/// worker took the core of the thread that makes them.
const WORTHWHILE: usize = 4;
/// For how long no worker spins after that. It bounds the waste.
const BACKOFF: Duration = Duration::from_millis(4);
/// The most workers that spin at once.
const MOST_SPINNING: usize = 7;

/// The spinning workers of one pool, which are handed jobs of type `J`.
pub struct Standby<J> {
    /// Jobs that spinning workers are bound to take. The next two change only under this lock.
    jobs: Mutex<Vec<J>>,
    /// The length of that list.
    posted: AtomicUsize,
    /// The workers that spin, less those that the list will use up.
    idle: AtomicUsize,
    /// The jobs that wait in the pool's own queue, or that use it. No worker spins meanwhile.
    queued: AtomicUsize,
    /// When [`is_busy`](Self::is_busy) was last asked, in nanoseconds from `start`.
    asked: AtomicU64,
    /// When the latest backoff ends, likewise.
    resumes: AtomicU64,
    start: Instant,
}

impl<J: Clone> Standby<J> {
    pub fn new() -> Self {
        let (jobs, posted, idle, queued, asked, resumes) = Default::default();
        Self { jobs, posted, idle, queued, asked, resumes, start: Instant::now() }
    }

    fn jobs(&self) -> MutexGuard<'_, Vec<J>> {
        // The lock is held too briefly to be worth sleeping for.
        for _ in 0..100 {
            match self.jobs.try_lock() {
                Ok(jobs) => return jobs,
                Err(_) => std::hint::spin_loop(),
            }
        }
        self.jobs.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Hands `job` to up to `wanted` spinning workers, and returns to how many.
    pub fn post(&self, job: &J, wanted: usize) -> usize {
        let mut jobs = self.jobs();
        let count = self.idle.load(Relaxed).min(wanted);
        jobs.extend(std::iter::repeat_n(job, count).cloned());
        self.idle.fetch_sub(count, Relaxed);
        self.posted.store(jobs.len(), Relaxed);
        count
    }

    /// Calls `work` on each job that this worker is handed, until none has come for [`LINGER`].
    /// `work` says whether it was in time to help.
    pub fn serve(&self, mut work: impl FnMut(J) -> bool) {
        if self.is_suspended(self.now()) {
            return;
        }
        let helped = std::iter::from_fn(|| self.wait()).map(|job| usize::from(work(job)));
        if helped.sum::<usize>() < WORTHWHILE && self.idle.load(Relaxed) == 0 {
            self.resumes.store(self.now() + BACKOFF.as_nanos() as u64, Relaxed);
        }
    }

    fn now(&self) -> u64 {
        self.start.elapsed().as_nanos() as u64
    }

    fn is_suspended(&self, now: u64) -> bool {
        self.queued.load(Relaxed) > 0 || now < self.resumes.load(Relaxed)
    }

    /// Spins until this worker is handed a job, or for [`LINGER`] at most.
    fn wait(&self) -> Option<J> {
        let jobs = self.jobs();
        if self.idle.load(Relaxed) >= MOST_SPINNING {
            return None;
        }
        self.idle.fetch_add(1, Relaxed);
        drop(jobs);
        let start = Instant::now();
        loop {
            let over = start.elapsed() >= LINGER || self.queued.load(Relaxed) > 0;
            if over || self.posted.load(Relaxed) > 0 {
                let mut jobs = self.jobs();
                if let Some(job) = jobs.pop() {
                    self.posted.store(jobs.len(), Relaxed);
                    return Some(job);
                } else if over {
                    self.idle.fetch_sub(1, Relaxed);
                    return None;
                }
            }
            std::hint::spin_loop();
        }
    }

    /// Whether a worker is spinning, or one that was woken now would probably go on to: this was
    /// last asked a moment ago.
    pub fn is_busy(&self) -> bool {
        let now = self.now();
        let since = now.saturating_sub(self.asked.swap(now, Relaxed));
        self.idle.load(Relaxed) > 0
            || (u128::from(since) < LINGER.as_nanos() && !self.is_suspended(now))
    }

    /// Keeps workers from spinning, and so from neglecting the pool's queue, while the result lives.
    pub fn dismiss(self: &Arc<Self>) -> Dismissal<J> {
        self.queued.fetch_add(1, Relaxed);
        Dismissal(Arc::clone(self))
    }
}

/// See [`Standby::dismiss`].
pub struct Dismissal<J>(Arc<Standby<J>>);

impl<J> Dismissal<J> {
    /// Lets workers spin again.
    pub fn end(self) -> Arc<Standby<J>> {
        Arc::clone(&self.0)
    }
}

impl<J> Drop for Dismissal<J> {
    fn drop(&mut self) {
        self.0.queued.fetch_sub(1, Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::AtomicBool;

    use super::*;

    #[test]
    fn a_worker_that_gets_no_job_stops_spinning() {
        let standby = Standby::new();
        assert_eq!((standby.wait(), standby.post(&1, 4)), (None, 0));
    }

    #[test]
    fn a_pool_with_queued_jobs_is_never_busy() {
        let standby = Arc::new(Standby::<u8>::new());
        let _dismissal = standby.dismiss();
        assert!((0..9).all(|_| !standby.is_busy()));
    }

    #[test]
    fn each_job_that_is_handed_over_is_taken_once() {
        let (standby, taken, done) = (Standby::new(), AtomicUsize::new(0), AtomicBool::new(false));
        let mut posted = 0;
        std::thread::scope(|scope| {
            for _ in 0..3 {
                scope.spawn(|| {
                    while !done.load(Relaxed) {
                        taken.fetch_add(standby.wait().unwrap_or(0), Relaxed);
                    }
                });
            }
            while posted < 50 {
                posted += standby.post(&1, 2);
                std::thread::yield_now();
            }
            done.store(true, Relaxed);
        });
        assert_eq!(taken.into_inner(), posted);
    }
}
