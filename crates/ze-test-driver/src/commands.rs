//! Immediate command lists.

use crate::control::{HANGS, HELD};
use crate::devices::{COMPUTE_GROUP, IS_OLD, ticks};
use crate::events::Event;
use crate::kernels::Kernel;
use crate::memory::Context;
use crate::objects::{SUCCESS, get, given, publish, withdraw};
use crate::sys::*;
use anyq_hal::{Queue, UsmKind};
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Mutex};
use std::time::Duration;

pub struct List {
    context: Arc<Context>,
    device: Handle,
    in_order: bool,
    state: Mutex<ListState>,
}

struct ListState {
    queue: Box<dyn Queue>,
    /// Whether a command has been appended since the last barrier, or since the last signal.
    unfenced: bool,
    unsignalled: bool,
    /// The launches and fills since the list was synchronised.
    held: usize,
    /// The kernels of those launches. Intel's driver of 2023 reads them when it synchronises.
    kernels: Vec<Handle>,
}

impl List {
    fn with<R>(&self, work: impl FnOnce(&mut ListState) -> R) -> R {
        work(&mut self.state.try_lock().expect("two threads use one command list"))
    }

    /// Appends a command that, on a GPU, could overlap its neighbours.
    fn append(&self, command: impl FnOnce(&mut dyn Queue) -> anyq_hal::Result<()>) -> u32 {
        self.with(|state| {
            assert!(self.in_order || !state.unfenced, "nothing orders this command after the last");
            (state.unfenced, state.unsignalled) = (true, true);
            command(&mut *state.queue).unwrap();
            SUCCESS
        })
    }

    /// Intel's driver keeps a launch's `printf` output and a fill's pattern until the list is
    /// synchronised. The event of a later barrier does not release them.
    fn hold(&self) {
        if !*IS_OLD {
            self.with(|state| state.held += 1);
            HELD.fetch_add(1, SeqCst);
        }
    }

    fn event(&self, event: Handle) -> Arc<Event> {
        let event = get::<Event>(event);
        assert!(Arc::ptr_eq(&event.pool.context, &self.context), "the event is of another context");
        assert!(event.pool.devices.contains(&self.device), "the device cannot see the event");
        event
    }

    fn check_shared(&self, pointer: *const u8, bytes: usize) -> u32 {
        assert_eq!(self.context.kind_of(pointer, bytes), Some(UsmKind::Shared));
        SUCCESS
    }
}

fn without_events(list: Handle, signal: Handle, waits: u32) -> Arc<List> {
    assert!(signal.0.is_null() && waits == 0, "this driver has events only on barriers");
    get(list)
}

pub extern "C" fn create(
    context: Handle,
    device: Handle,
    desc: &command_queue_desc,
    made: &mut Handle,
) -> u32 {
    let context = get::<Context>(context);
    context.check_device(device);
    assert_eq!((desc.ordinal, desc.index), (COMPUTE_GROUP, 0), "that engine runs no kernels");
    let in_order = desc.flags & COMMAND_QUEUE_FLAG_IN_ORDER != 0 && !*IS_OLD;
    let queue = context.cpu.queue(0, false).unwrap();
    let state =
        ListState { queue, unfenced: false, unsignalled: false, held: 0, kernels: Vec::new() };
    publish(List { context, device, in_order, state: Mutex::new(state) }, made)
}

pub extern "C" fn destroy(list: Handle) -> u32 {
    let unsignalled = withdraw::<List>(list).with(|state| state.unsignalled);
    assert!(!unsignalled, "a command list is destroyed with work that nobody has waited for");
    SUCCESS
}

pub extern "C" fn synchronize(list: Handle, nanoseconds: u64) -> u32 {
    if *IS_OLD {
        return RESULT_ERROR_UNSUPPORTED_FEATURE;
    }
    get::<List>(list).with(|state| {
        if !state.queue.mark().unwrap().wait(Duration::from_nanos(nanoseconds)).unwrap() {
            return RESULT_NOT_READY;
        }
        state.kernels.drain(..).for_each(|kernel| drop(get::<Kernel>(kernel)));
        HELD.fetch_sub(std::mem::take(&mut state.held), SeqCst);
        SUCCESS
    })
}

pub extern "C" fn barrier(list: Handle, signal: Handle, waits: u32, _: *const Handle) -> u32 {
    let list = without_events(list, Handle::default(), waits);
    list.with(|state| {
        state.unfenced = false;
        if !signal.0.is_null() {
            let event = list.event(signal);
            event.is_stuck.store(HANGS.load(SeqCst), SeqCst);
            let time = Arc::clone(&event.ticks);
            let record = move || {
                time.store(ticks(), SeqCst);
                Ok(())
            };
            state.queue.run(Box::new(record)).unwrap();
            let earlier = event.marker.lock().unwrap().replace(state.queue.mark().unwrap());
            assert!(earlier.is_none(), "an event is signalled twice without a reset");
            state.unsignalled = false;
        }
    });
    SUCCESS
}

pub unsafe extern "C" fn wait(list: Handle, count: u32, events: *const Handle) -> u32 {
    let list = get::<List>(list);
    // SAFETY: the caller gives that many events.
    for event in unsafe { given(count as usize, events) }.iter().map(|&event| list.event(event)) {
        let marker =
            event.marker.lock().unwrap().clone().expect("no command will signal the event");
        let waiters = Arc::clone(&event.waiters);
        waiters.fetch_add(1, SeqCst);
        list.with(|state| {
            state.queue.wait_for(&marker).unwrap();
            state.queue.run(Box::new(move || Ok(_ = waiters.fetch_sub(1, SeqCst)))).unwrap();
        });
    }
    SUCCESS
}

pub unsafe extern "C" fn copy(
    list: Handle,
    to: *mut u8,
    from: *const u8,
    bytes: usize,
    signal: Handle,
    waits: u32,
    _: *const Handle,
) -> u32 {
    // SAFETY: the caller keeps both ranges valid until the copy is done.
    without_events(list, signal, waits).append(|queue| unsafe { queue.copy(to, from, bytes) })
}

pub unsafe extern "C" fn fill(
    list: Handle,
    to: *mut u8,
    pattern: *const u8,
    length: usize,
    bytes: usize,
    signal: Handle,
    waits: u32,
    _: *const Handle,
) -> u32 {
    let list = without_events(list, signal, waits);
    assert!(list.context.kind_of(to, bytes).is_some(), "the range is not memory of the context");
    assert!(
        length.is_power_of_two() && length <= 16 && (to as usize | bytes).is_multiple_of(length)
    );
    list.hold();
    // SAFETY: the pattern has that length, and the caller keeps the range valid.
    list.append(|queue| unsafe { queue.fill(to, given(length, pattern), bytes) })
}

pub extern "C" fn prefetch(list: Handle, pointer: *const u8, bytes: usize) -> u32 {
    get::<List>(list).check_shared(pointer, bytes)
}

pub extern "C" fn advise(list: Handle, _: Handle, pointer: *const u8, bytes: usize, _: u32) -> u32 {
    get::<List>(list).check_shared(pointer, bytes)
}

pub unsafe extern "C" fn launch(
    list: Handle,
    kernel: Handle,
    groups: &group_count,
    signal: Handle,
    waits: u32,
    _: *const Handle,
) -> u32 {
    let list = without_events(list, signal, waits);
    list.with(|state| state.kernels.extend((!*IS_OLD).then_some(kernel)));
    let kernel = get::<Kernel>(kernel);
    assert!(Arc::ptr_eq(&kernel.module.context, &list.context), "the kernel is of another context");
    assert_eq!(kernel.module.device, list.device, "the kernel is for another device");
    list.hold();
    // SAFETY: the caller vouches for the kernel and its arguments.
    list.append(|queue| unsafe { kernel.launch(queue, groups) })
}
