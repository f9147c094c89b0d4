//! A queue's waits, barriers and host tasks, and the steps that all of its commands share.

use crate::profile::Kind;
use crate::profile::probe::Activity;
use crate::task::HostTaskId;
use crate::timeline::Submission;
use crate::{Event, Owner, Queue, Result, Usm, bail};

impl Queue {
    /// Waits for all work, and reports the first failure that has not been reported yet.
    pub fn wait(&self) -> Result<()> {
        self.flush()?;
        self.stream().wait()
    }

    /// An event that is complete once `after` and all earlier work of this queue are.
    pub fn barrier(&self, after: &[Event]) -> Result<Event> {
        self.command(after, [], |_| Ok(()))
    }

    /// Keeps `owner` alive until `after` and all earlier work of this queue are complete. It is
    /// dropped by a later submission or wait.
    pub fn keep_alive(&self, owner: Owner, after: &[Event]) -> Result<Event> {
        self.command(after, [], |submission| {
            submission.keep(owner);
            Ok(())
        })
    }

    /// Queues a closure, on a `native_cpu` queue. A panic in it is reported by the next wait. It
    /// must not use arrays of its own queue, and a wait for that queue in it is an error.
    pub fn host_task(
        &self,
        after: &[Event],
        task: impl FnOnce() + Send + 'static,
    ) -> Result<Event> {
        self.run_on_host(after, None, move |_| task())
    }

    /// Queues a call of `body` for each index below `count`, spread over the threads of a
    /// `native_cpu` device.
    pub fn parallel_for(
        &self,
        count: usize,
        after: &[Event],
        body: impl Fn(usize) + Send + Sync + 'static,
    ) -> Result<Event> {
        self.run_on_host(after, None, move |threads| for_each_index(threads, count, body))
    }

    pub(crate) fn run_on_host(
        &self,
        after: &[Event],
        memory: Option<&Usm>,
        task: impl FnOnce(&crate::hal::ThreadPool) + Send + 'static,
    ) -> Result<Event> {
        let device = self.device().hal().clone();
        if device.threads().is_none() {
            bail!(Unsupported, "{} does not run Rust closures; native_cpu does", self.device());
        }
        let own = Some(self.timeline().task());
        let task = Box::new(move || {
            HostTaskId::run(own, || _ = device.threads().map(task));
            Ok(())
        });
        let describe = || Activity::new(Kind::Launch, "closure");
        self.command(after, memory, |submission| {
            submission.timed(describe, |s| s.queue().run(task))
        })
    }

    /// One public submission: after the deferred work and `after`, and followed by a marker.
    pub(crate) fn command<'m>(
        &self,
        after: &[Event],
        memory: impl IntoIterator<Item = &'m Usm>,
        commands: impl FnOnce(&mut Submission) -> Result<()>,
    ) -> Result<Event> {
        self.flush()?;
        after.iter().try_for_each(|event| event.order_before(self))?;
        let mut submission = self.stream().begin(memory)?;
        let start = self.options().profiling.then(|| submission.mark_within()).transpose()?;
        commands(&mut submission)?;
        let end = submission.mark(start.is_some())?;
        Ok(Event::new(self.clone(), submission.number, start, end, after))
    }
}

/// Spreads indices over the threads in runs, several for each so that uneven work balances.
pub(crate) fn for_each_index(
    threads: &crate::hal::ThreadPool,
    count: usize,
    body: impl Fn(usize) + Sync,
) {
    let run = count.div_ceil(threads.threads() * 8).max(1);
    let task = HostTaskId::current();
    threads.for_each(count.div_ceil(run), &|at| {
        HostTaskId::run(task, || (at * run..count).take(run).for_each(&body));
    });
}
