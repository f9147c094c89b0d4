//! Queues: what one holds, and its life. Its commands are in `command.rs`, `transfer.rs` and `argument.rs`.

use crate::anchor::{Anchor, anchored};
use crate::timeline::Timeline;
use crate::{Aspect, Context, Device, Error, Lock, Result, bail};
use std::any::{Any, TypeId};
use std::mem::ManuallyDrop;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock, Weak};

/// Runs work on one device, in the order of submission. Overlap comes from several queues.
///
/// Clones are the same queue. Work goes on, and keeps its memory, after the last is dropped.
pub struct Queue(QueueArc);

/// An `Arc` whose clones are not counted once the queue is permanent. Every array and scalar has
/// one, and counting would be a fifth of the time of the smallest operations.
struct QueueArc(ManuallyDrop<Arc<Inner>>);

impl std::ops::Deref for QueueArc {
    type Target = Inner;

    #[inline]
    fn deref(&self) -> &Inner {
        &self.0
    }
}

impl Clone for Queue {
    #[inline]
    fn clone(&self) -> Self {
        match self.0.is_permanent.load(Relaxed) {
            // SAFETY: the queue stays permanent, so neither handle will ever give up a count.
            true => unsafe { std::ptr::read(self) },
            false => Self::of(Arc::clone(&self.0.0)),
        }
    }
}

impl Drop for QueueArc {
    #[inline]
    fn drop(&mut self) {
        if !self.is_permanent.load(Relaxed) {
            // SAFETY: a handle that was made before the queue became permanent has a count.
            unsafe { ManuallyDrop::drop(&mut self.0) }
        }
    }
}

struct Inner {
    context: Context,
    device: Device,
    device_index: usize,
    number: u64,
    options: QueueOptions,
    timeline: Arc<Timeline>,
    deferred: OnceLock<(TypeId, Box<dyn Deferred>)>,
    anchor: Anchor<Queue>,
    is_permanent: AtomicBool,
}

crate::identity!(Queue);
anchored!(Queue);

/// The properties of a queue.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct QueueOptions {
    /// Whether order was asked for. It is kept either way, which SYCL allows.
    pub in_order: bool,
    /// Whether events have a [`Profile`](crate::Profile).
    pub profiling: bool,
}

impl QueueOptions {
    /// Sets [`in_order`](Self#structfield.in_order).
    #[must_use]
    pub fn in_order(self, in_order: bool) -> Self {
        Self { in_order, ..self }
    }

    /// Sets [`profiling`](Self#structfield.profiling).
    #[must_use]
    pub fn profiling(self, profiling: bool) -> Self {
        Self { profiling, ..self }
    }
}

/// Work that a higher layer has accepted for a queue and not yet submitted.
pub trait Deferred: Any + Send + Sync {
    /// Submits it through [`Queue::stream`]. Called before every public submission and wait.
    fn flush(&self, queue: &Queue) -> Result<()>;
}

/// A handle that does not keep its queue alive.
#[derive(Clone, Default)]
pub struct WeakQueue(Weak<Inner>);

impl WeakQueue {
    /// The queue, unless it is gone.
    pub fn upgrade(&self) -> Option<Queue> {
        self.0.upgrade().map(Queue::of)
    }

    pub(crate) fn is_alive(&self) -> bool {
        self.0.strong_count() > 0
    }
}

impl Queue {
    fn of(inner: Arc<Inner>) -> Self {
        Self(QueueArc(ManuallyDrop::new(inner)))
    }

    /// Keeps the queue until the process ends.
    pub(crate) fn make_permanent(&self) -> &'static Self {
        self.0.is_permanent.store(true, Relaxed);
        // SAFETY: this handle's count is now never given up, so the anchor is never freed.
        unsafe { &*std::ptr::from_ref(self.lasting()) }
    }

    /// The queue, if it lives until the process ends.
    pub(crate) fn permanent(&self) -> Option<&'static Self> {
        self.0.is_permanent.load(Relaxed).then(|| self.make_permanent())
    }

    /// A new queue in the device's default context.
    pub fn new(device: &Device) -> Result<Self> {
        Self::with_options(&Context::for_device(device)?, device, QueueOptions::default())
    }

    /// A new queue for a device of `context`.
    pub fn with_options(context: &Context, device: &Device, options: QueueOptions) -> Result<Self> {
        let device_index = context.index_of(device)?;
        context.origin().check()?;
        if options.profiling && !device.has(Aspect::QueueProfiling) {
            bail!(Unsupported, "{device} cannot profile its queues");
        }
        close_orphans(None);
        let native = crate::blocking(|| context.hal().queue(device_index, options.profiling))?;
        let timeline = Arc::new(Timeline::new(native, context.origin()));
        crate::exit::track(&timeline, device.hal().threads().is_some());
        context.error_handler().into_iter().for_each(|handler| timeline.set_handler(handler));
        static MADE: AtomicU64 = AtomicU64::new(0);
        let queue = Self::of(Arc::new(Inner {
            number: MADE.fetch_add(1, Relaxed) + 1,
            context: context.clone(),
            device: device.clone(),
            device_index,
            options,
            timeline,
            deferred: OnceLock::new(),
            anchor: Anchor::new(),
            is_permanent: false.into(),
        }));
        track(&queue);
        Ok(queue)
    }

    /// The device that runs the work.
    #[inline]
    pub fn device(&self) -> &Device {
        &self.0.device
    }

    /// The context whose memory and kernels the queue can use.
    #[inline]
    pub fn context(&self) -> &Context {
        &self.0.context
    }

    /// The properties that the queue was made with.
    pub fn options(&self) -> QueueOptions {
        self.0.options
    }

    /// The driver's own handle, such as a `CUstream`, or 0 if it has none.
    pub fn native_handle(&self) -> usize {
        self.0.timeline.native()
    }

    /// Calls `handler` with each failure of queued work, on the thread that notices it. The next
    /// wait reports the failure too.
    pub fn set_error_handler(&self, handler: impl Fn(&Error) + Send + Sync + 'static) {
        self.0.timeline.set_handler(Arc::new(handler));
    }

    /// Submits the array operations that have been deferred, without waiting for them.
    #[inline]
    pub fn flush(&self) -> Result<()> {
        self.0.deferred.get().map_or(Ok(()), |(_, deferred)| deferred.flush(self))
    }

    /// The queue's one piece of deferred work, made by `make` at first use.
    ///
    /// # Panics
    /// If an earlier call had another `T`.
    #[doc(hidden)]
    #[inline]
    pub fn deferred<T: Deferred>(&self, make: impl FnOnce() -> T) -> &T {
        let (id, deferred) = self.0.deferred.get_or_init(|| (TypeId::of::<T>(), Box::new(make())));
        assert!(*id == TypeId::of::<T>(), "a queue has one type of deferred work");
        // SAFETY: the box holds a `T`. `downcast_ref` would make a virtual call to learn that.
        unsafe { &*std::ptr::from_ref(&**deferred).cast() }
    }

    #[doc(hidden)]
    pub fn downgrade(&self) -> WeakQueue {
        WeakQueue(Arc::downgrade(&self.0.0))
    }

    /// The place of the device in the context, as the driver's methods take it.
    #[doc(hidden)]
    #[inline]
    pub fn device_index(&self) -> usize {
        self.0.device_index
    }

    /// Its place among the queues that the process has made, from 1.
    pub(crate) fn number(&self) -> u64 {
        self.0.number
    }

    #[inline]
    pub(crate) fn timeline(&self) -> &Arc<Timeline> {
        &self.0.timeline
    }
}

/// Every live queue, and some that are gone.
pub(crate) static QUEUES: Lock<Vec<WeakQueue>> = Lock::new(Vec::new());

/// Makes a new queue known, so that profilers can settle its work.
fn track(queue: &Queue) {
    let mut queues = QUEUES.lock();
    if queues.len() == queues.capacity() {
        queues.retain(WeakQueue::is_alive);
    }
    queues.push(queue.downgrade());
}

/// Closes the timelines of dropped queues whose work is done, and remembers the others with their
/// contexts. So dropping a queue never blocks, and nothing is freed under running work.
fn close_orphans(new: Option<(Arc<Timeline>, Context)>) {
    static ORPHANS: Lock<Vec<(Arc<Timeline>, Context)>> = Lock::new(Vec::new());
    let mut orphans = std::mem::take(&mut *ORPHANS.lock());
    orphans.extend(new);
    orphans.retain(|(timeline, _)| !timeline.try_close());
    ORPHANS.lock().append(&mut orphans);
}

impl Drop for Inner {
    fn drop(&mut self) {
        drop(self.deferred.take());
        close_orphans(Some((self.timeline.clone(), self.context.clone())));
    }
}

impl std::fmt::Debug for Queue {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Queue({})", self.device())
    }
}
