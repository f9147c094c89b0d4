//! Queues, as immediate command lists.

use super::api::{Api, Owned};
use super::context::Context;
use super::event::{Events, Marker};
use super::module::Kernel;
use super::sys::*;
use crate::{Arg, NdRange, Result, UsmKind, bail, ours};
use std::ptr::null;
use std::sync::Arc;

const NO_EVENT: Handle = Handle(std::ptr::null_mut());

pub(super) struct Queue {
    list: Owned,
    device: Handle,
    /// Whether the driver keeps commands in order. If not, barriers do.
    in_order: bool,
    /// Whether a command has been appended since the last barrier.
    unfenced: bool,
    /// It also keeps the context alive.
    events: Arc<Events>,
    /// The events of the other sort, with times or without, once they have been asked for.
    other_events: Option<Arc<Events>>,
    /// The place of the device in the context.
    index: usize,
}

impl Queue {
    pub fn new(context: &Context, index: usize, profiling: bool) -> Result<Self> {
        let (api, device) = (context.api, &context.devices[index]);
        // An older driver would ignore the flag without a word.
        let in_order = device.driver.api_version >= (1, 7);
        let desc = command_queue_desc {
            ordinal: device.details.compute_group,
            flags: if in_order { COMMAND_QUEUE_FLAG_IN_ORDER } else { 0 },
            mode: COMMAND_QUEUE_MODE_ASYNCHRONOUS,
            ..command_queue_desc::default()
        };
        let events = Arc::new(Events::new(context, device, profiling)?);
        // SAFETY: the device is in the context.
        let list = unsafe {
            api.create(Api::zeCommandListDestroy, |made| {
                api.zeCommandListCreateImmediate(context.handle(), device.handle, &desc, made)
            })
        }?;
        let (device, other_events) = (device.handle, None);
        Ok(Self { list, device, in_order, unfenced: false, events, other_events, index })
    }

    /// The list, ready for a command that must follow all earlier ones.
    fn next(&mut self) -> Result<(&'static Api, Handle)> {
        let Owned { api, handle, .. } = self.list;
        if self.unfenced && !self.in_order {
            // SAFETY: the list is valid, and ours alone.
            unsafe { api.zeCommandListAppendBarrier(handle, NO_EVENT, 0, null()) }?;
        }
        self.unfenced = true;
        Ok((api, handle))
    }
}

impl crate::Queue for Queue {
    unsafe fn copy(&mut self, to: *mut u8, from: *const u8, bytes: usize) -> Result<()> {
        let (api, list) = self.next()?;
        // SAFETY: the caller keeps both ranges valid until the copy is done.
        unsafe { api.zeCommandListAppendMemoryCopy(list, to, from, bytes, NO_EVENT, 0, null()) }
    }

    unsafe fn fill(&mut self, to: *mut u8, pattern: &[u8], bytes: usize) -> Result<()> {
        let ((api, list), length, pattern) = (self.next()?, pattern.len(), pattern.as_ptr());
        // SAFETY: the caller keeps the range valid, and the driver copies the pattern at once.
        unsafe {
            api.zeCommandListAppendMemoryFill(list, to, pattern, length, bytes, NO_EVENT, 0, null())
        }
    }

    unsafe fn launch(
        &mut self,
        kernel: &dyn crate::Kernel,
        range: &NdRange,
        args: &[Arg<'_>],
    ) -> Result<()> {
        // SAFETY: the list is valid and ours alone, and the caller vouches for the launch.
        unsafe { ours::<Kernel>(kernel)?.launch(self.next()?.1, range, args) }
    }

    unsafe fn advise(
        &mut self,
        pointer: *mut u8,
        bytes: usize,
        kind: UsmKind,
        advice: Option<i32>,
    ) -> Result<()> {
        // Only shared memory moves.
        if kind != UsmKind::Shared {
            return Ok(());
        }
        let (api, list) = self.next()?;
        // SAFETY: the range is shared memory of the list's context.
        unsafe {
            match advice.map(i32::cast_unsigned) {
                None => api.zeCommandListAppendMemoryPrefetch(list, pointer, bytes),
                Some(advice @ ..=MEMORY_ADVICE_BIAS_UNCACHED) => {
                    api.zeCommandListAppendMemAdvise(list, self.device, pointer, bytes, advice)
                }
                Some(_) => bail!(Value, "advice is a ze_memory_advice_t, from 0 to 7"),
            }
        }
    }

    fn mark(&mut self) -> Result<Arc<dyn crate::Marker>> {
        let Owned { api, handle, .. } = self.list;
        // SAFETY: the list is valid and ours alone, and the event is of its context and unused.
        let signal = |event| unsafe { api.zeCommandListAppendBarrier(handle, event, 0, null()) };
        let marker = Marker::new(&self.events, signal)?;
        self.unfenced = false;
        Ok(Arc::new(marker))
    }

    fn set_profiling(&mut self, profiling: bool) -> Result<()> {
        if profiling != self.events.are_timed() {
            let make = || self.events.of_other_sort(self.index).map(Arc::new);
            let other = self.other_events.take().map_or_else(make, Ok)?;
            self.other_events = Some(std::mem::replace(&mut self.events, other));
        }
        Ok(())
    }

    fn wait_for(&mut self, marker: &Arc<dyn crate::Marker>) -> Result<()> {
        // A marker that failed may never be signalled.
        if !matches!(marker.is_done(), Ok(false)) {
            return Ok(());
        }
        let (Owned { api, handle, .. }, event) = (&self.list, ours::<Marker>(&**marker)?.event());
        // SAFETY: the event is of the list's context, and the caller keeps it from being reused.
        unsafe { api.zeCommandListAppendWaitOnEvents(*handle, 1, &event) }
    }

    fn native(&self) -> usize {
        self.list.handle.0 as usize
    }
}
