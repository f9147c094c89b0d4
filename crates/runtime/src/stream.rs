//! A queue as the array layer sees it: no events, no checks, and no flush of deferred work.

use crate::profile::{Kind, probe::Activity};
use crate::timeline::{Submission, Ticket};
use crate::{ErrorKind, Kernel, Queue, Result, Usm, UsmKind, bail, hal};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::Ordering::Relaxed;

/// The raw side of a [`Queue`]. Its methods may be called from [`Deferred::flush`](crate::Deferred).
#[derive(Clone, Copy)]
pub struct Stream<'a>(pub(crate) &'a Queue);

impl Queue {
    #[doc(hidden)]
    #[inline]
    pub fn stream(&self) -> Stream<'_> {
        Stream(self)
    }
}

impl Submission<'_> {
    /// # Safety
    /// That of [`hal::Queue::launch`], but the submission keeps the kernel.
    pub(crate) unsafe fn launch(
        &mut self,
        kernel: &Kernel,
        range: &hal::NdRange,
        args: &[hal::Arg<'_>],
    ) -> Result<()> {
        self.keep(kernel.hal().clone());
        let describe = || {
            let as_given = range.global[..range.dimensions as usize].iter().rev();
            Activity::new(Kind::Launch, kernel.name()).of_shape(as_given.copied().collect())
        };
        // SAFETY: the caller vouches for the kernel and its arguments, and the kernel is kept above
        // until the launch is done.
        self.timed(describe, |this| unsafe { this.queue().launch(&**kernel.hal(), range, args) })
    }
}

impl<'a> Stream<'a> {
    /// Memory for work on this queue. Earlier work here may still be using it, so the host and
    /// other queues wait first, as for any memory: [`Usm::wait`], [`after`](Self::after).
    #[inline]
    pub fn allocate(self, bytes: usize, kind: UsmKind) -> Result<Usm> {
        Usm::allocate(self.0, bytes, kind, 1, Some(self.0.timeline()))
    }

    /// Holds later work until what other queues have submitted on `memory` is done. Across
    /// contexts, and so always for memory of another context, the caller waits.
    #[inline]
    pub fn after(self, memory: &Usm) -> Result<()> {
        let native = memory.context() == self.0.context();
        let pending = memory.pending_elsewhere(self.0.timeline());
        pending.iter().try_for_each(|ticket| self.after_ticket(ticket, native))
    }

    /// Holds later work until all that `other` has submitted is done.
    pub fn after_queue(self, other: &Queue) -> Result<()> {
        let ticket = Ticket { timeline: other.timeline().clone(), number: other.timeline().last() };
        self.after_ticket(&ticket, other.context() == self.0.context())
    }

    /// `native` says that the ticket's queue is in this context.
    pub(crate) fn after_ticket(self, ticket: &Ticket, native: bool) -> Result<()> {
        if ticket.is_on(self.0.timeline()) {
            return Ok(());
        }
        if !native {
            return ticket.timeline.wait(ticket.number);
        }
        let Some((_, marker)) = ticket.timeline.marker(ticket.number)? else { return Ok(()) };
        let mut submission = self.begin([])?;
        submission.keep(marker.clone());
        submission.queue().wait_for(&marker)
    }

    /// Starts a submission that owns `memory` until it has finished.
    pub(crate) fn begin<'m>(
        self,
        memory: impl IntoIterator<Item = &'m Usm>,
    ) -> Result<Submission<'a>> {
        let timeline = self.0.timeline();
        let submission = timeline.begin(self.0)?;
        memory.into_iter().for_each(|memory| memory.used_by(timeline, submission.number));
        Ok(submission)
    }

    /// Gives `commands` the driver's queue, locked. They must use no memory but `memory`, and
    /// must not call back into this queue.
    pub fn submit<'m, R>(
        self,
        memory: impl IntoIterator<Item = &'m Usm>,
        commands: impl FnOnce(&mut dyn hal::Queue) -> Result<R>,
    ) -> Result<R> {
        commands(self.begin(memory)?.queue())
    }

    /// As [`submit`](Self::submit), for commands that keep the device busy. Profilers time them as
    /// a launch of `name`.
    pub fn submit_work<'m, R>(
        self,
        name: &str,
        memory: impl IntoIterator<Item = &'m Usm>,
        commands: impl FnOnce(&mut dyn hal::Queue) -> Result<R>,
    ) -> Result<R> {
        let describe = || Activity::new(Kind::Launch, name);
        self.begin(memory)?.timed(describe, |submission| commands(submission.queue()))
    }

    /// Launches a kernel of this queue's context and device.
    ///
    /// # Safety
    /// That of [`hal::Queue::launch`]. Every pointer in `args` lies in `memory`.
    pub unsafe fn launch<'m>(
        self,
        kernel: &Kernel,
        range: &hal::NdRange,
        args: &[hal::Arg<'_>],
        memory: impl IntoIterator<Item = &'m Usm>,
    ) -> Result<()> {
        // SAFETY: the caller vouches for the kernel and its arguments. Their pointers lie in
        // `memory`, which the submission keeps alive.
        unsafe { self.begin(memory)?.launch(kernel, range, args) }
    }

    /// Runs `work`, whose launches the driver may hold back and submit as one. `work` is told whether
    /// it may: a command that it cannot hold cuts the run short. An interrupt comes before `work`.
    pub fn holding_launches<R>(self, work: impl FnOnce(bool) -> R) -> Result<R> {
        match self.submit([], |queue| queue.hold_launches(true)) {
            Ok(true) => self.0.timeline().is_holding.store(true, Relaxed),
            Err(error) if error.kind() == ErrorKind::Interrupted => return Err(error),
            // After a failure each submission of `work` fails too, and marks what it would have written.
            Ok(false) | Err(_) => return Ok(work(false)),
        }
        let result = catch_unwind(AssertUnwindSafe(|| work(true)));
        let released = self.submit([], |queue| queue.hold_launches(false));
        self.0.timeline().is_holding.store(false, Relaxed);
        let result = result.unwrap_or_else(|panic| resume_unwind(panic));
        released.map(|_| result)
    }

    /// Copies all of `from` to the start of `to`. They may overlap.
    pub fn copy(self, to: &Usm, from: &Usm) -> Result<()> {
        self.prepare_copy(to.into(), from.into(), from.len())?.run(self, |_| Ok(()))
    }

    /// Fills all of `to` with a pattern of 1, 2, 4, 8 or 16 bytes.
    pub fn fill(self, to: &Usm, pattern: &[u8]) -> Result<()> {
        self.check_fill(to, pattern)?;
        self.begin([to])?.fill(to, pattern)
    }

    /// Waits for all that has been submitted, and reports its failure.
    pub fn wait(self) -> Result<()> {
        self.0.timeline().wait(self.0.timeline().last())
    }

    /// Makes sure that what has been submitted starts, without waiting for it.
    pub fn start(self) -> Result<()> {
        self.0.timeline().marker(self.0.timeline().last()).map(drop)
    }

    /// The threads of a device that is the host, once the queue is idle: work done on them before
    /// the next submission is in the queue's order.
    #[inline]
    pub fn threads(self) -> Result<&'a hal::ThreadPool> {
        let Some(threads) = self.0.device().hal().threads() else {
            bail!(Unsupported, "{} does not run host code; native_cpu does", self.0.device());
        };
        self.wait_if_busy().map(|()| threads)
    }

    /// Whether all that has been submitted is known to be done.
    #[inline]
    pub fn is_idle(self) -> bool {
        self.0.timeline().is_idle()
    }

    /// Waits for all that has been submitted, if any of it is not known to be done.
    #[inline]
    pub fn wait_if_busy(self) -> Result<()> {
        if self.is_idle() { Ok(()) } else { self.wait() }
    }
}
