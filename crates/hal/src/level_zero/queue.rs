//! Queues, as immediate command lists.

use super::api::Api;
use super::event::{Events, Marker};
use super::handles::Context;
use super::list::CommandList;
use super::module::Kernel;
use super::sys::*;
use crate::{Arg, NdRange, Result, UsmKind, bail, ours};
use std::ptr::null;
use std::sync::{Arc, Weak};

const NO_EVENT: Handle = Handle(std::ptr::null_mut());

pub(super) struct Queue {
    list: Arc<CommandList>,
    device: Handle,
    /// Whether the driver keeps commands in order. If not, barriers do.
    in_order: bool,
    /// Whether a command has been appended since the last barrier.
    unfenced: bool,
    last_marker: Weak<Marker>,
    events: Arc<Events>,
    /// The events of the other sort, with times or without, once they have been asked for.
    other_events: Option<Arc<Events>>,
    /// The place of the device in the context.
    index: usize,
}

impl Queue {
    pub fn new(context: &Context, index: usize, profiling: bool) -> Result<Self> {
        let device = &context.devices[index];
        // An older driver would ignore the flag without a word.
        let in_order = device.driver.api_version >= (1, 7);
        let desc = command_queue_desc {
            ordinal: device.details.compute_group,
            flags: if in_order { COMMAND_QUEUE_FLAG_IN_ORDER } else { 0 },
            mode: COMMAND_QUEUE_MODE_ASYNCHRONOUS,
            ..command_queue_desc::default()
        };
        let events = Arc::new(Events::new(context, device, profiling)?);
        let list = Arc::new(CommandList::new(context, device.handle, &desc)?);
        let (device, last_marker, other_events) = (device.handle, Weak::new(), None);
        Ok(Self {
            list,
            device,
            in_order,
            unfenced: false,
            last_marker,
            events,
            other_events,
            index,
        })
    }

    /// Appends a command that must follow all earlier ones.
    fn append(&mut self, command: impl FnOnce(&Api, Handle) -> Result<()>) -> Result<()> {
        let appended = self.list.append(|api, list| {
            if self.unfenced && !self.in_order {
                // SAFETY: the list is valid and locked.
                unsafe { api.zeCommandListAppendBarrier(list, NO_EVENT, 0, null()) }?;
            }
            self.unfenced = true;
            command(api, list)
        });
        appended.map(drop)
    }
}

impl crate::Queue for Queue {
    unsafe fn copy(&mut self, to: *mut u8, from: *const u8, bytes: usize) -> Result<()> {
        // SAFETY: the caller keeps both ranges valid until the copy is done.
        self.append(|api, list| unsafe {
            api.zeCommandListAppendMemoryCopy(list, to, from, bytes, NO_EVENT, 0, null())
        })
    }

    unsafe fn fill(&mut self, to: *mut u8, pattern: &[u8], bytes: usize) -> Result<()> {
        let (length, pattern) = (pattern.len(), pattern.as_ptr());
        // SAFETY: the caller keeps the range valid, and the driver copies the pattern at once.
        self.append(|api, list| unsafe {
            api.zeCommandListAppendMemoryFill(list, to, pattern, length, bytes, NO_EVENT, 0, null())
        })
    }

    unsafe fn launch(
        &mut self,
        kernel: &dyn crate::Kernel,
        range: &NdRange,
        args: &[Arg<'_>],
    ) -> Result<()> {
        let kernel = ours::<Kernel>(kernel)?;
        // SAFETY: the list is valid and locked, and `Queue::launch` requires arguments that
        // match the signature, and a range within the limits.
        self.append(|_, list| unsafe { kernel.launch(list, range, args) })?;
        self.list.keep(&kernel.native);
        Ok(())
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
        let device = self.device;
        // SAFETY: the range is shared memory of the list's context.
        self.append(|api, list| unsafe {
            match advice.map(i32::cast_unsigned) {
                None => api.zeCommandListAppendMemoryPrefetch(list, pointer, bytes),
                Some(advice @ ..=MEMORY_ADVICE_BIAS_UNCACHED) => {
                    api.zeCommandListAppendMemAdvise(list, device, pointer, bytes, advice)
                }
                Some(_) => bail!(Value, "advice is a ze_memory_advice_t, from 0 to 7"),
            }
        })
    }

    fn mark(&mut self) -> Result<Arc<dyn crate::Marker>> {
        let marker = Arc::new(Marker::new(&self.list, &self.events, self.last_marker.clone())?);
        (self.unfenced, self.last_marker) = (false, Arc::downgrade(&marker));
        Ok(marker)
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
        let event = ours::<Marker>(&**marker)?.event();
        // SAFETY: the event is of the list's context, and the caller keeps it from being reused.
        self.list
            .append(|api, list| unsafe { api.zeCommandListAppendWaitOnEvents(list, 1, &event) })
            .map(drop)
    }

    fn native(&self) -> usize {
        self.list.handle().0 as usize
    }
}
