//! OpenCL queues and markers.
//!
//! Each command has an event, because only that tells whether the command ran: neither `clFinish`
//! nor a later event need report its failure. The last event then serves as a marker for free.

use super::api::{self, Api, Handle, Owned};
use super::context::Context;
use super::program::Kernel;
use crate::{Arg, NdRange, Result, error, ours};
use smallvec::SmallVec;
use std::sync::{Arc, Condvar, Mutex, OnceLock, PoisonError};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

const PROFILING_ENABLE: u64 = 1 << 1;
const EVENT_COMMAND_EXECUTION_STATUS: u32 = 0x11D3;
const PROFILING_COMMAND_END: u32 = 0x1283;

/// How long a wait polls before it is worth starting a thread.
const BRIEF: Duration = Duration::from_micros(200);

type Events = SmallVec<[Owned; 2]>;

pub(super) struct Queue {
    /// The events of the commands since the last marker.
    events: Events,
    owned: Owned,
    profiling: bool,
    /// Profiling is fixed when a driver's queue is made, so changing it takes a second one.
    other: Option<Owned>,
    /// The place of the device in the context.
    index: usize,
    /// Whether the device is a CPU, and not a part of one.
    is_whole_cpu: bool,
    context: Context,
}

impl Queue {
    pub fn new(context: &Context, index: usize, profiling: bool) -> Result<Self> {
        let device = &context.devices[index];
        let is_whole_cpu = device.info.host_reads_device_memory && device.lineage.is_none();
        let (events, owned) = (Events::new(), Self::create(context, index, profiling)?);
        let context = context.clone();
        Ok(Self { events, owned, profiling, other: None, index, is_whole_cpu, context })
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
        // SAFETY: as the caller promises.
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
        // SAFETY: the queue is valid, and the caller vouches for the launch.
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
            is_whole_cpu: self.is_whole_cpu,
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
    events: Events,
    outcome: OnceLock<Result<()>>,
    is_whole_cpu: bool,
    _context: Context,
}

impl Marker {
    fn last(&self) -> &Owned {
        &self.events[self.events.len() - 1]
    }
}

/// A thread that waits in the driver, where no wait has a time limit. Intel's CPU driver leaves
/// one core to whoever waits there, so polling would leave that core idle.
struct Waiter {
    thread: Option<JoinHandle<()>>,
    returned: Arc<(Mutex<bool>, Condvar)>,
}

impl Waiter {
    /// # Safety
    /// `event` outlives the result.
    unsafe fn start(event: &Owned) -> Option<Self> {
        let (&Owned { api, handle, .. }, returned) = (event, Arc::<(Mutex<_>, Condvar)>::default());
        let shared = Arc::clone(&returned);
        let wait = move || {
            // SAFETY: the event outlives this thread. Its status tells more than this call's.
            let _ = unsafe { api.clWaitForEvents(1, &handle) };
            *shared.0.lock().unwrap_or_else(PoisonError::into_inner) = true;
            shared.1.notify_all();
        };
        let thread = std::thread::Builder::new().stack_size(super::STACK_SIZE).spawn(wait).ok()?;
        Some(Self { thread: Some(thread), returned })
    }

    fn sleep(&self, timeout: Duration) {
        let returned = self.returned.0.lock().unwrap_or_else(PoisonError::into_inner);
        drop(self.returned.1.wait_timeout_while(returned, timeout, |returned| !*returned));
    }
}

impl Drop for Waiter {
    fn drop(&mut self) {
        drop(self.thread.take().map(JoinHandle::join));
    }
}

/// Whether a command has finished, or how it failed.
fn finished(event: &Owned) -> Result<bool> {
    // SAFETY: the event is valid, and the answer is a `cl_int`.
    match unsafe { event.api.clGetEventInfo::<i32>(event.handle, EVENT_COMMAND_EXECUTION_STATUS) }?
    {
        code @ ..0 => {
            let error = error!(Execution, "a command failed: {}", api::explain(code).1);
            Err(error.with_native("the command's event", code.into()))
        }
        status => Ok(status == 0),
    }
}

impl crate::Marker for Marker {
    fn is_done(&self) -> Result<bool> {
        if self.outcome.get().is_none() && matches!(finished(self.last()), Ok(false)) {
            return Ok(false);
        }
        let first_failure = || self.events.iter().try_for_each(|event| finished(event).map(drop));
        self.outcome.get_or_init(first_failure).clone().map(|()| true)
    }

    fn wait(&self, timeout: Duration) -> Result<bool> {
        let (start, event) = (Instant::now(), self.last());
        if self.is_whole_cpu && timeout == Duration::MAX {
            // SAFETY: the event is valid. Its status tells more than this call's.
            let _ = unsafe { event.api.clWaitForEvents(1, &event.handle) };
        } else if self.is_whole_cpu && timeout > BRIEF && !crate::poll(BRIEF, || self.is_done())? {
            // SAFETY: the marker drops its waiter before its events.
            let waiter = self.waiter.get_or_init(|| unsafe { Waiter::start(event) });
            waiter.iter().for_each(|waiter| waiter.sleep(timeout - BRIEF));
        }
        crate::poll(timeout.saturating_sub(start.elapsed()), || self.is_done())
    }

    fn time(&self) -> Result<u64> {
        let event = self.last();
        // SAFETY: the event is valid, and the answer is a `cl_ulong`.
        unsafe { event.api.clGetEventProfilingInfo(event.handle, PROFILING_COMMAND_END) }
    }
}
