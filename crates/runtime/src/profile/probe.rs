//! How the runtime and the arrays tell profilers what they do. While none runs, each call here is
//! one relaxed load.

use super::session::{ON, SESSIONS, Timing};
use super::{Clock, Kind, Record};
use crate::timeline::Submission;
use crate::{Aspect, Queue, Result};
use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// What a copy calls ordinary host memory, as opposed to host USM.
pub const PAGEABLE: &str = "pageable";

/// Whether any profiler is running.
#[inline]
pub fn is_on() -> bool {
    ON.load(Relaxed)
}

/// A piece of array work. The fields are those of [`Record`].
#[allow(missing_docs)]
pub struct WorkLabel {
    pub name: Arc<str>,
    pub operations: Arc<[&'static str]>,
    pub reason: Option<&'static str>,
    pub dtype: Option<&'static str>,
    pub shape: Vec<usize>,
}

static THREADS: AtomicU64 = AtomicU64::new(0);

thread_local! {
    static THREAD: u64 = THREADS.fetch_add(1, Relaxed) + 1;
    /// The array work that this thread is submitting, and its launches so far.
    static LABEL: RefCell<Option<(WorkLabel, usize)>> = const { RefCell::new(None) };
}

/// While this lives, the thread's commands and compiles are parts of one piece of array work.
pub struct LabelGuard(());

/// Opens a [`LabelGuard`], if a profiler is running. They do not nest.
#[inline]
#[must_use]
pub fn label(describe: impl FnOnce() -> WorkLabel) -> Option<LabelGuard> {
    is_on().then(|| {
        _ = LABEL.try_with(|label| label.replace(Some((describe(), 0))));
        LabelGuard(())
    })
}

impl Drop for LabelGuard {
    #[cold]
    fn drop(&mut self) {
        _ = LABEL.try_with(RefCell::take);
    }
}

/// What the code that does something knows of it.
pub struct Activity {
    kind: Kind,
    name: Arc<str>,
    shape: Vec<usize>,
    bytes: usize,
    cached: bool,
}

impl Activity {
    /// Something of `kind`. Within a [`LabelGuard`] the name is that of a kernel, and may be empty.
    pub fn new(kind: Kind, name: impl Into<Arc<str>>) -> Self {
        Self { kind, name: name.into(), shape: Vec::new(), bytes: 0, cached: false }
    }

    /// A copy between two kinds of memory.
    pub fn copy(to: &str, from: &str, bytes: usize) -> Self {
        Self::new(Kind::Copy, format!("{from} to {to}")).of_bytes(bytes)
    }

    pub(crate) fn of_bytes(self, bytes: usize) -> Self {
        Self { bytes, ..self }
    }

    pub(crate) fn of_shape(self, shape: Vec<usize>) -> Self {
        Self { shape, ..self }
    }

    pub(crate) fn cached(self, cached: bool) -> Self {
        Self { cached, ..self }
    }

    /// Tells every running profiler.
    fn report(self, queue: &Queue, clock: Clock, began: Instant, timing: &Timing) {
        let Self { kind, name, shape, bytes, cached } = self;
        let mut record = Record {
            kind,
            name,
            operations: Arc::default(),
            reason: None,
            dtype: None,
            shape,
            kernel: None,
            part: 0,
            bytes,
            cached,
            device: queue.device().clone(),
            queue: queue.number(),
            thread: THREAD.with(|number| *number),
            clock,
            submitted: Duration::ZERO,
            start: Duration::ZERO,
            duration: None,
        };
        _ = LABEL.try_with(|label| {
            let mut label = label.borrow_mut();
            let Some((label, parts)) = label.as_mut().filter(|_| kind != Kind::Allocation) else {
                return;
            };
            let kernel = std::mem::replace(&mut record.name, label.name.clone());
            record.kernel = Some(kernel).filter(|name| !name.is_empty());
            (record.operations, record.dtype) = (label.operations.clone(), label.dtype);
            (record.shape, record.bytes) = (label.shape.clone(), 0);
            if kind != Kind::Compile {
                (record.kind, record.reason, record.part) = (Kind::Launch, label.reason, *parts);
                *parts += 1;
            }
        });
        for session in SESSIONS.lock().iter_mut() {
            session.add(record.clone(), began, timing);
        }
    }
}

/// Times work that the calling thread does itself.
pub struct Stopwatch(Option<Instant>);

impl Stopwatch {
    /// Reads the time, if a profiler is running.
    #[inline]
    pub fn start() -> Self {
        Self(is_on().then(Instant::now))
    }

    /// Records the work. It is the device's time if the device is the host and this is its work.
    #[inline]
    pub fn stop(self, queue: &Queue, describe: impl FnOnce() -> Activity) {
        #[cold]
        fn record(queue: &Queue, began: Instant, describe: impl FnOnce() -> Activity) {
            let (timing, action) = (Timing::Measured(began.elapsed()), describe());
            let is_work = !matches!(action.kind, Kind::Compile | Kind::Allocation);
            let is_host = queue.device().hal().threads().is_some();
            let clock = if is_work && is_host { Clock::Device } else { Clock::Host };
            action.report(queue, clock, began, &timing);
        }
        if let Some(began) = self.0 {
            record(queue, began, describe);
        }
    }
}

impl Submission<'_> {
    /// Calls `commands`. If a profiler is running, the device times what they submit.
    #[inline]
    pub(crate) fn timed<R>(
        &mut self,
        describe: impl FnOnce() -> Activity,
        commands: impl FnOnce(&mut Self) -> Result<R>,
    ) -> Result<R> {
        if is_on() { self.record(describe(), commands) } else { commands(self) }
    }

    #[cold]
    fn record<R>(
        &mut self,
        action: Activity,
        commands: impl FnOnce(&mut Self) -> Result<R>,
    ) -> Result<R> {
        let (queue, began) = (self.owner, Instant::now());
        let (result, timing) = if queue.device().has(Aspect::QueueProfiling) {
            self.queue().set_profiling(true)?;
            let marked = self.mark_within().and_then(|start| {
                let result = commands(self)?;
                let markers = queue.context().origin().guard([start, self.mark_within()?]);
                Ok((result, Timing::Between(Arc::new(markers))))
            });
            let restored = self.queue().set_profiling(queue.options().profiling);
            marked.and_then(|marked| restored.map(|()| marked))?
        } else {
            (commands(self)?, Timing::Unknown)
        };
        action.report(queue, Clock::Device, began, &timing);
        Ok(result)
    }
}
