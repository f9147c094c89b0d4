//! OpenCL queues and markers.
//!
//! Each command has an event, because only that tells whether the command ran: neither `clFinish`
//! nor a later event need report its failure. The last event then serves as a marker for free.

use super::api::{self, Api, Handle, Owned};
use super::handles::Context;
use super::program::Kernel;
use crate::waiter::Waiter;
use crate::{Arg, Error, NdRange, Result, error, ours};
use smallvec::SmallVec;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

const PROFILING_ENABLE: u64 = 1 << 1;
const EVENT_COMMAND_EXECUTION_STATUS: u32 = 0x11D3;
const PROFILING_COMMAND_END: u32 = 0x1283;

/// The status that Intel's GPU driver gives an event when a wait for it finds the device hung.
const ABORTED_BY_HANG: i32 = -777;

/// How long a wait polls before it goes on in the driver. Intel's CPU driver leaves one core to
/// whoever waits there, so polling would leave that core idle.
const CPU_POLLING: Duration = Duration::from_micros(200);
/// Intel's GPU driver looks for a hang only within a wait, never when it is polled.
const INTEL_GPU_POLLING: Duration = Duration::from_millis(10);

type EventList = SmallVec<[Owned; 2]>;

pub(super) struct Queue {
    /// The events of the commands since the last marker.
    events: EventList,
    owned: Owned,
    profiling: bool,
    /// Profiling is fixed when a driver's queue is made, so changing it takes a second one.
    other: Option<Owned>,
    /// The place of the device in the context.
    index: usize,
    progress: Arc<Progress>,
    context: Context,
}

/// What the markers of a queue share.
struct Progress {
    /// How long a wait polls before it goes on in the driver, if it ever does.
    polling: Option<Duration>,
    /// The driver fails only the event that was waited for, and leaves the others pending.
    hang: OnceLock<Error>,
}

impl Queue {
    pub fn new(context: &Context, index: usize, profiling: bool) -> Result<Self> {
        const INTEL: u32 = 0x8086;
        let device = &context.devices[index];
        let polling = match device.info.host_reads_device_memory {
            true => device.lineage.is_none().then_some(CPU_POLLING),
            false => (device.info.vendor_id == Some(INTEL)).then_some(INTEL_GPU_POLLING),
        };
        let progress = Arc::new(Progress { polling, hang: OnceLock::new() });
        let (events, owned) = (EventList::new(), Self::create(context, index, profiling)?);
        let context = context.clone();
        Ok(Self { events, owned, profiling, other: None, index, progress, context })
    }

    fn create(context: &Context, index: usize, profiling: bool) -> Result<Owned> {
        let (api, device) = (context.api, context.devices[index].handle());
        let properties = if profiling { PROFILING_ENABLE } else { 0 };
        // SAFETY: the device is in the context, and the new reference is ours.
        unsafe {
            let made = api.clCreateCommandQueue(context.handle(), device, properties)?;
            Ok(api.own(made, Api::clReleaseCommandQueue))
        }
    }

    /// Keeps the event that `command` returns.
    ///
    /// # Safety
    /// That event is a new reference.
    unsafe fn enqueue(
        &mut self,
        command: impl FnOnce(&Api, Handle) -> Result<Handle>,
    ) -> Result<()> {
        let Owned { api, handle, .. } = self.owned;
        let event = command(api, handle)?;
        // SAFETY: the event is a new reference, which nothing else releases.
        self.events.push(unsafe { api.own(event, Api::clReleaseEvent) });
        Ok(())
    }
}

impl crate::Queue for Queue {
    unsafe fn copy(&mut self, to: *mut u8, from: *const u8, bytes: usize) -> Result<()> {
        let usm = self.context.usm;
        let copy = if usm { Api::clEnqueueMemcpyINTEL } else { Api::clEnqueueSVMMemcpy };
        // SAFETY: the caller keeps both ranges valid until the copy is done.
        unsafe { self.enqueue(|api, queue| copy(api, queue, 0, to, from, bytes, None)) }
    }

    unsafe fn fill(&mut self, to: *mut u8, pattern: &[u8], bytes: usize) -> Result<()> {
        let usm = self.context.usm;
        let fill = if usm { Api::clEnqueueMemFillINTEL } else { Api::clEnqueueSVMMemFill };
        let (pattern, length) = (pattern.as_ptr(), pattern.len());
        // SAFETY: the caller keeps the range valid, and the driver copies the pattern at once.
        unsafe { self.enqueue(|api, queue| fill(api, queue, to, pattern, length, bytes, None)) }
    }

    unsafe fn launch(
        &mut self,
        kernel: &dyn crate::Kernel,
        range: &NdRange,
        args: &[Arg<'_>],
    ) -> Result<()> {
        let kernel = ours::<Kernel>(kernel)?;
        // SAFETY: the queue is valid, and `Queue::launch` requires arguments that
        // match the signature, and a range within the limits.
        unsafe { self.enqueue(|_, queue| kernel.launch(queue, range, args)) }
    }

    fn mark(&mut self) -> Result<Arc<dyn crate::Marker>> {
        // SAFETY: the queue is valid.
        unsafe {
            // The last command may have ended long ago, so its time is not the marker's.
            if self.profiling || self.events.is_empty() {
                self.enqueue(|api, queue| api.clEnqueueMarkerWithWaitList(queue, None))?;
            }
            self.owned.api.clFlush(self.owned.handle)?;
        }
        Ok(Arc::new(Marker {
            waiter: OnceLock::new(),
            events: std::mem::take(&mut self.events),
            outcome: OnceLock::new(),
            progress: Arc::clone(&self.progress),
            _context: self.context.clone(),
        }))
    }

    fn set_profiling(&mut self, profiling: bool) -> Result<()> {
        if profiling == self.profiling {
            return Ok(());
        }
        let create = || Self::create(&self.context, self.index, profiling);
        let other = self.other.take().map_or_else(create, Ok)?;
        let next = self.other.insert(other).handle;
        // SAFETY: both queues are valid and of one context, and the event has been flushed by the
        // time that the other waits for it.
        unsafe {
            self.enqueue(|api, queue| api.clEnqueueMarkerWithWaitList(queue, None))?;
            self.owned.api.clFlush(self.owned.handle)?;
            let last = self.events[self.events.len() - 1].handle;
            self.enqueue(|api, _| api.clEnqueueBarrierWithWaitList(next, Some(&last)))?;
        }
        self.other.iter_mut().for_each(|other| std::mem::swap(other, &mut self.owned));
        self.profiling = profiling;
        Ok(())
    }

    fn wait_for(&mut self, marker: &Arc<dyn crate::Marker>) -> Result<()> {
        // A failure there is for the other queue to report, and could make this one unusable.
        if !matches!(marker.is_done(), Ok(false)) {
            return Ok(());
        }
        let event = ours::<Marker>(&**marker)?.last().handle;
        // SAFETY: the queue is valid, and the event is of its context and has been flushed.
        unsafe { self.enqueue(|api, queue| api.clEnqueueBarrierWithWaitList(queue, Some(&event))) }
    }

    fn native(&self) -> usize {
        self.owned.handle.0 as usize
    }
}

struct Marker {
    /// It uses the last event, so it is dropped first.
    waiter: OnceLock<Option<Waiter>>,
    /// The events since the previous marker: at least one.
    events: EventList,
    outcome: OnceLock<Result<()>>,
    progress: Arc<Progress>,
    _context: Context,
}

impl Marker {
    fn last(&self) -> &Owned {
        &self.events[self.events.len() - 1]
    }
}

/// Whether a command has finished, or how it failed.
fn finished(event: &Owned) -> Result<bool> {
    // SAFETY: the event is valid, and the answer is a `cl_int`.
    match unsafe { event.api.clGetEventInfo::<i32>(event.handle, EVENT_COMMAND_EXECUTION_STATUS) }?
    {
        code @ ..0 => {
            let hung = (code == ABORTED_BY_HANG).then_some("the device hung, and was reset");
            let error =
                error!(Execution, "a command failed: {}", hung.unwrap_or(api::explain(code).1));
            Err(error.with_native("the command's event", code.into()))
        }
        status => Ok(status == 0),
    }
}

impl crate::Marker for Marker {
    fn is_done(&self) -> Result<bool> {
        if self.outcome.get().is_none() {
            match finished(self.last()) {
                Ok(false) => return self.progress.hang.get().cloned().map_or(Ok(false), Err),
                Err(error) if error.native_code() == Some(ABORTED_BY_HANG.into()) => {
                    self.progress.hang.get_or_init(|| error);
                }
                _ => {}
            }
        }
        let first_failure = || self.events.iter().try_for_each(|event| finished(event).map(drop));
        self.outcome.get_or_init(first_failure).clone().map(|()| true)
    }

    fn wait(&self, timeout: Duration) -> Result<bool> {
        let (start, &Owned { api, handle, .. }) = (Instant::now(), self.last());
        // SAFETY: the marker drops its waiter before its events. The event's status tells more
        // than this call's.
        let wait = move || drop(unsafe { api.clWaitForEvents(1, &handle) });
        if let Some(polling) = self.progress.polling.filter(|&polling| polling < timeout) {
            if timeout == Duration::MAX {
                wait();
            } else if !crate::poll(polling, || self.is_done())? {
                let waiter = self.waiter.get_or_init(|| Waiter::start(wait));
                waiter.iter().for_each(|waiter| waiter.sleep(timeout - polling));
            }
        }
        crate::poll(timeout.saturating_sub(start.elapsed()), || self.is_done())
    }

    fn time(&self) -> Result<u64> {
        let event = self.last();
        // SAFETY: the event is valid, and the answer is a `cl_ulong`.
        unsafe { event.api.clGetEventProfilingInfo(event.handle, PROFILING_COMMAND_END) }
    }
}
