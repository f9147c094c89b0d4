//! Work that has left the tape and is not done: other threads are running it outside the
//! scheduler's lock, or an interrupt stopped it. Each job claims the storage that it uses.

use super::counters::Counters;
use super::job::{Job, JobStats};
use super::step::Access;
use crate::{engine::Engine, storage::Storage};
use anyq_runtime::{ErrorKind, Lock, Queue, Result};
use std::sync::{Arc, Weak};

/// A job, which is locked by the thread that runs it, and what it reads and writes.
pub(super) struct Claim {
    job: Arc<Lock<Job>>,
    /// These keep no memory alive. They are sorted by address, with each storage once.
    accesses: Vec<(Weak<Storage>, bool)>,
}

impl Claim {
    /// Whether any of `accesses` must wait for the job.
    pub fn conflicts<'a>(&self, mut accesses: impl Iterator<Item = Access<'a>>) -> bool {
        accesses.any(|(storage, writes)| {
            let found =
                self.accesses.binary_search_by_key(&Arc::as_ptr(storage), |it| it.0.as_ptr());
            found.is_ok_and(|at| writes || self.accesses[at].1)
        })
    }
}

/// Claims of which no two conflict.
#[derive(Default)]
pub(super) struct Running(Vec<Claim>);

impl Running {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    #[inline]
    pub fn conflicts(&self, access: Access<'_>) -> bool {
        !self.0.is_empty() && self.0.iter().any(|claim| claim.conflicts([access].into_iter()))
    }

    /// Claims all that `job` uses.
    pub fn claim(&mut self, job: Job) -> Arc<Lock<Job>> {
        let accesses = weakly(job.tasks.iter().flat_map(|ready| ready.accesses()));
        self.0.push_mut(Claim { job: Arc::new(Lock::new(job)), accesses }).job.clone()
    }

    /// Claims `accesses`, for work that is done while the result is locked.
    pub fn claim_for<'a>(&mut self, accesses: impl Iterator<Item = Access<'a>>) -> Arc<Lock<Job>> {
        self.0.push_mut(Claim { job: Arc::default(), accesses: weakly(accesses) }).job.clone()
    }

    /// Ends the claim of `job`, unless some of it is left to run.
    pub fn release(&mut self, job: &Arc<Lock<Job>>) {
        self.0.retain(|claim| !Arc::ptr_eq(&claim.job, job) || !job.lock().tasks.is_empty());
    }

    /// Waits for each job that `is_awaited`, and runs what is left of it.
    pub fn finish(
        &mut self,
        queue: &Queue,
        engine: &mut dyn Engine,
        counters: &mut Counters,
        is_awaited: impl Fn(&Claim) -> bool,
    ) -> Result<()> {
        while let Some(at) = self.0.iter().position(&is_awaited) {
            let (mut job, mut tally) = (self.0[at].job.lock(), JobStats::default());
            job.drop_unwanted();
            let outcome = job.run(queue, engine, &mut tally);
            drop(job);
            counters.add(&tally.counters);
            if !outcome.as_ref().is_err_and(|error| error.kind() == ErrorKind::Interrupted) {
                self.0.remove(at);
            }
            outcome?;
        }
        Ok(())
    }
}

fn weakly<'a>(accesses: impl Iterator<Item = Access<'a>>) -> Vec<(Weak<Storage>, bool)> {
    let mut accesses: Vec<_> = accesses.collect();
    accesses.sort_unstable_by_key(|&(storage, writes)| (Arc::as_ptr(storage), !writes));
    accesses.dedup_by_key(|(storage, _)| Arc::as_ptr(storage));
    accesses.into_iter().map(|(storage, writes)| (Arc::downgrade(storage), writes)).collect()
}
