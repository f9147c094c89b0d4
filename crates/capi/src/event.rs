//! Events.

use crate::enums::Code;
use anyq_runtime::{Backend, Device, Event, EventStatus, Result};

fn backend(event: &Event) -> Result<Backend> {
    Ok(event.queue().map_or_else(Device::best, |queue| Ok(queue.device().clone()))?.backend())
}

exports! {
    /// An event that stands for no work, and is complete.
    fn DPCTLEvent_Create() -> Event = Event::default();
    /// Another handle to the same event.
    fn DPCTLEvent_Copy(event: &Event) -> Event = event.clone();
    /// Frees a handle. The work goes on.
    fn DPCTLEvent_Delete(event: Option<Box<Event>>) -> () = drop(event);
    /// Waits for the work. Its failure goes to the queue's handler and to `anyq_last_error`.
    fn DPCTLEvent_Wait(event: &Event) -> () = event.wait()?;
    /// The same as `DPCTLEvent_Wait`.
    fn DPCTLEvent_WaitAndThrow(event: &Event) -> () = event.wait()?;
    /// The back end of its queue, or if it has none, of the default device.
    fn DPCTLEvent_GetBackend(event: &Event) -> Code<Backend> = backend(event)?.into();
    /// How far the work has got.
    fn DPCTLEvent_GetCommandExecutionStatus(event: &Event) -> Code<EventStatus> =
        event.status()?.into();
    /// When the work was queued, in nanoseconds. This waits, and needs a profiling queue.
    fn DPCTLEvent_GetProfilingInfoSubmit(event: &Event) -> u64 = event.profile()?.submit;
    /// When the work started.
    fn DPCTLEvent_GetProfilingInfoStart(event: &Event) -> u64 = event.profile()?.start;
    /// When the work ended.
    fn DPCTLEvent_GetProfilingInfoEnd(event: &Event) -> u64 = event.profile()?.end;
    /// The events that the work was told to wait for. Complete ones may be left out.
    fn DPCTLEvent_GetWaitList(event: &Event) -> Vec<Event> = event.wait_list();
}
