//! Queues, their copies and fills, and the current queue.

use crate::context::adapt;
use crate::convert::{Handler, List, null};
use crate::enums::{Code, Enumerated, Property};
use crate::memory::{find, require};
use anyq_runtime::{
    Backend, Context, Device, Event, HostMemory, Memory, Queue, QueueOptions, Result, Usm, error,
};
use std::ffi::c_int;
use std::sync::Arc;

/// The events that work waits for.
pub(crate) type EventList = List<Option<&'static Event>>;

fn create(
    context: &Context,
    device: &Device,
    handler: Handler,
    properties: c_int,
) -> Result<Queue> {
    let has = |property: Property| properties & property.code() != 0;
    let options = QueueOptions::default().in_order(has(Property::InOrder));
    let queue = Queue::with_options(context, device, options.profiling(has(Property::Profiling)))?;
    if let Some(handler) = handler {
        queue.set_error_handler(adapt(handler));
    }
    Ok(queue)
}

/// One end of a copy.
enum End {
    Usm(Usm),
    Host(HostMemory),
}

impl End {
    fn new(pointer: *const u8, bytes: usize, writable: bool, name: &str) -> Result<Self> {
        if pointer.is_null() && bytes > 0 {
            return Err(null(name));
        }
        // SAFETY: the header asks for host memory that stays valid until the copy is complete.
        let host = || unsafe { HostMemory::new(pointer.cast_mut(), bytes, writable, Arc::new(())) };
        Ok(find(pointer).map_or_else(|| Self::Host(host()), Self::Usm))
    }

    fn memory(&self) -> Memory<'_> {
        match self {
            Self::Usm(memory) => memory.into(),
            Self::Host(memory) => memory.into(),
        }
    }
}

fn copy(
    queue: &Queue,
    to: *mut u8,
    from: *const u8,
    bytes: usize,
    after: &[Event],
) -> Result<Event> {
    let (to, from) = (End::new(to, bytes, true, "to")?, End::new(from, bytes, false, "from")?);
    queue.copy(to.memory(), from.memory(), bytes, after)
}

fn range(pointer: *const u8, bytes: usize) -> Result<Usm> {
    require(pointer, "memory")?.slice(0, bytes)
}

fn fill(
    queue: &Queue,
    pointer: *mut u8,
    pattern: &[u8],
    count: usize,
    after: &[Event],
) -> Result<Event> {
    let too_many = || error!(Value, "{count} values do not fit any memory");
    let bytes = count.checked_mul(pattern.len()).ok_or_else(too_many)?;
    queue.fill(&range(pointer, bytes)?, pattern, after)
}

fn wide(halves: &[u64]) -> Vec<u8> {
    halves.iter().flat_map(|half| half.to_ne_bytes()).collect()
}

exports! {
    /// A new queue for a device of `context`. `properties` are `DPCTLQueuePropertyType` values,
    /// combined with `|`. `handler`, if not null, is told of each failure of queued work.
    fn DPCTLQueue_Create(context: &Context, device: &Device, handler: Handler, properties: c_int)
        -> Queue = create(context, device, handler, properties)?;
    /// A new queue in the device's default context.
    fn DPCTLQueue_CreateForDevice(device: &Device, handler: Handler, properties: c_int) -> Queue =
        create(&Context::for_device(device)?, device, handler, properties)?;
    /// Another handle to the same queue.
    fn DPCTLQueue_Copy(queue: &Queue) -> Queue = queue.clone();
    /// Frees a handle. Queued work goes on.
    fn DPCTLQueue_Delete(queue: Option<Box<Queue>>) -> () = drop(queue);
    /// Whether two handles name one queue.
    fn DPCTLQueue_AreEq(first: &Queue, second: &Queue) -> bool = first == second;
    /// A number that equal queues share.
    fn DPCTLQueue_Hash(queue: &Queue) -> usize = queue.id();
    /// The back end of its device.
    fn DPCTLQueue_GetBackend(queue: &Queue) -> Code<Backend> = queue.device().backend().into();
    /// Its context.
    fn DPCTLQueue_GetContext(queue: &Queue) -> Context = queue.context().clone();
    /// Its device.
    fn DPCTLQueue_GetDevice(queue: &Queue) -> Device = queue.device().clone();
    /// Whether order was asked for. It is kept either way.
    fn DPCTLQueue_IsInOrder(queue: &Queue) -> bool = queue.options().in_order;
    /// Whether its events have times.
    fn DPCTLQueue_HasEnableProfiling(queue: &Queue) -> bool = queue.options().profiling;
    /// Waits for all its work.
    fn DPCTLQueue_Wait(queue: &Queue) -> () = queue.wait()?;
    /// An event that is complete once all earlier work of the queue is.
    fn DPCTLQueue_SubmitBarrier(queue: &Queue) -> Event = queue.barrier(&[])?;
    /// Holds later work until `count` events are complete too.
    fn DPCTLQueue_SubmitBarrierForEvents(queue: &Queue, after: EventList, count: usize) -> Event =
        queue.barrier(&after.objects(count)?)?;

    /// Queues a copy between any two of USM and ordinary memory. Ordinary memory must stay valid
    /// until the event is complete.
    fn DPCTLQueue_Memcpy(queue: &Queue, to: *mut u8, from: *const u8, bytes: usize) -> Event =
        copy(queue, to, from, bytes, &[])?;
    /// Queues such a copy, to run after `count` events.
    fn DPCTLQueue_MemcpyWithEvents(
        queue: &Queue, to: *mut u8, from: *const u8, bytes: usize, after: EventList, count: usize
    ) -> Event = copy(queue, to, from, bytes, &after.objects(count)?)?;
    /// Hints that USM will soon be used on the queue's device.
    fn DPCTLQueue_Prefetch(queue: &Queue, memory: *const u8, bytes: usize) -> Event =
        queue.prefetch(&range(memory, bytes)?)?;
    /// Tells the driver how USM will be used, in the driver's own code.
    fn DPCTLQueue_MemAdvise(queue: &Queue, memory: *const u8, bytes: usize, advice: c_int)
        -> Event = queue.advise(&range(memory, bytes)?, advice)?;
    /// The same as `DPCTLQueue_Fill8`.
    fn DPCTLQueue_Memset(queue: &Queue, memory: *mut u8, value: u8, count: usize) -> Event =
        fill(queue, memory, &[value], count, &[])?;
    /// Queues a fill of USM with `count` bytes.
    fn DPCTLQueue_Fill8(queue: &Queue, memory: *mut u8, value: u8, count: usize) -> Event =
        fill(queue, memory, &[value], count, &[])?;
    /// Queues a fill with `count` values of 16 bits.
    fn DPCTLQueue_Fill16(queue: &Queue, memory: *mut u8, value: u16, count: usize) -> Event =
        fill(queue, memory, &value.to_ne_bytes(), count, &[])?;
    /// Queues a fill with `count` values of 32 bits.
    fn DPCTLQueue_Fill32(queue: &Queue, memory: *mut u8, value: u32, count: usize) -> Event =
        fill(queue, memory, &value.to_ne_bytes(), count, &[])?;
    /// Queues a fill with `count` values of 64 bits.
    fn DPCTLQueue_Fill64(queue: &Queue, memory: *mut u8, value: u64, count: usize) -> Event =
        fill(queue, memory, &value.to_ne_bytes(), count, &[])?;
    /// Queues a fill with `count` values of 128 bits. `value` points to the two halves.
    fn DPCTLQueue_Fill128(queue: &Queue, memory: *mut u8, value: List<u64>, count: usize) -> Event =
        fill(queue, memory, &wide(value.of(2)?), count, &[])?;
    /// As `DPCTLQueue_Memset`, to run after `events` events.
    fn DPCTLQueue_MemsetWithEvents(
        queue: &Queue, memory: *mut u8, value: u8, count: usize, after: EventList, events: usize
    ) -> Event = fill(queue, memory, &[value], count, &after.objects(events)?)?;
    /// As `DPCTLQueue_Fill8`, to run after `events` events.
    fn DPCTLQueue_Fill8WithEvents(
        queue: &Queue, memory: *mut u8, value: u8, count: usize, after: EventList, events: usize
    ) -> Event = fill(queue, memory, &[value], count, &after.objects(events)?)?;
    /// As `DPCTLQueue_Fill16`, to run after `events` events.
    fn DPCTLQueue_Fill16WithEvents(
        queue: &Queue, memory: *mut u8, value: u16, count: usize, after: EventList, events: usize
    ) -> Event = fill(queue, memory, &value.to_ne_bytes(), count, &after.objects(events)?)?;
    /// As `DPCTLQueue_Fill32`, to run after `events` events.
    fn DPCTLQueue_Fill32WithEvents(
        queue: &Queue, memory: *mut u8, value: u32, count: usize, after: EventList, events: usize
    ) -> Event = fill(queue, memory, &value.to_ne_bytes(), count, &after.objects(events)?)?;
    /// As `DPCTLQueue_Fill64`, to run after `events` events.
    fn DPCTLQueue_Fill64WithEvents(
        queue: &Queue, memory: *mut u8, value: u64, count: usize, after: EventList, events: usize
    ) -> Event = fill(queue, memory, &value.to_ne_bytes(), count, &after.objects(events)?)?;
    /// As `DPCTLQueue_Fill128`, to run after `events` events.
    fn DPCTLQueue_Fill128WithEvents(
        queue: &Queue, memory: *mut u8, value: List<u64>, count: usize, after: EventList,
        events: usize
    ) -> Event = fill(queue, memory, &wide(value.of(2)?), count, &after.objects(events)?)?;

    /// The top of this thread's stack of queues, else the default queue of the process.
    fn DPCTLQueueMgr_GetCurrentQueue() -> Queue = Queue::current()?;
    /// Whether `queue` is that one.
    fn DPCTLQueueMgr_IsCurrentQueue(queue: &Queue) -> bool = Queue::current()? == *queue;
    /// Whether this thread's stack is empty.
    fn DPCTLQueueMgr_GlobalQueueIsCurrent() -> bool = Queue::active_count() == 0;
    /// Replaces the default queue of the process.
    fn DPCTLQueueMgr_SetGlobalQueue(queue: &Queue) -> () = queue.set_as_default();
    /// Makes `queue` this thread's current one.
    fn DPCTLQueueMgr_PushQueue(queue: &Queue) -> () = queue.push();
    /// Undoes this thread's last push.
    fn DPCTLQueueMgr_PopQueue() -> () = drop(Queue::pop()?);
    /// The depth of this thread's stack.
    fn DPCTLQueueMgr_GetQueueStackSize() -> usize = Queue::active_count();
}
