//! Markers, as events that are used again and again.

use super::api::{Api, Owned, one};
use super::clock::Clock;
use super::handles::{Context, Device};
use super::list::CommandList;
use super::sys::*;
use crate::waiter::Waiter;
use crate::{Result, error};
use std::ptr::null;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError, Weak};
use std::time::{Duration, Instant};

const POOL_SIZE: u32 = 64;

/// The events of one queue.
pub(super) struct Events {
    stock: Mutex<EventPools>,
    /// Only for a profiling queue.
    clock: Option<Clock>,
    context: Context,
}

#[derive(Default)]
struct EventPools {
    /// The events that are not signalled, and that no command names.
    free: Vec<Handle>,
    /// Every event, in the order of the places in `pools`.
    events: Vec<Owned>,
    pools: Vec<Owned>,
}

impl Events {
    pub fn new(context: &Context, device: &Device, profiling: bool) -> Result<Self> {
        let clock = profiling.then(|| Clock::read(device)).transpose()?;
        Ok(Self { stock: Mutex::default(), clock, context: context.clone() })
    }

    pub fn are_timed(&self) -> bool {
        self.clock.is_some()
    }

    /// New events for device `index` of the context, which have times if these do not.
    pub fn of_other_sort(&self, index: usize) -> Result<Self> {
        Self::new(&self.context, &self.context.devices[index], !self.are_timed())
    }

    fn stock(&self) -> MutexGuard<'_, EventPools> {
        self.stock.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn take(&self) -> Result<Handle> {
        let (api, mut stock) = (self.context.api, self.stock());
        if let Some(event) = stock.free.pop() {
            return Ok(event);
        }
        let made = stock.events.len() as u32;
        let (pool, index) = ((made / POOL_SIZE) as usize, made % POOL_SIZE);
        if pool == stock.pools.len() {
            stock.pools.push(self.pool()?);
        }
        // The widest scope: what was written before the event, the host and all devices see.
        let (signal, wait) = (EVENT_SCOPE_FLAG_HOST, EVENT_SCOPE_FLAG_HOST);
        let (desc, pool) =
            (event_desc { index, signal, wait, ..event_desc::default() }, &stock.pools[pool]);
        // SAFETY: the pool is valid and locked, and that place in it is free.
        let event = unsafe {
            api.create(Api::zeEventDestroy, |made| api.zeEventCreate(pool.handle, &desc, made))
        }?;
        let handle = event.handle;
        stock.events.push(event);
        Ok(handle)
    }

    /// A pool whose events any device of the context can wait for.
    fn pool(&self) -> Result<Owned> {
        let (api, context) = (self.context.api, self.context.handle());
        let timed = if self.clock.is_some() { EVENT_POOL_FLAG_KERNEL_TIMESTAMP } else { 0 };
        let flags = EVENT_POOL_FLAG_HOST_VISIBLE | timed;
        let desc = event_pool_desc { flags, count: POOL_SIZE, ..event_pool_desc::default() };
        let devices: Vec<_> = self.context.devices.iter().map(|device| device.handle).collect();
        // SAFETY: the context is valid, and the devices are in it.
        unsafe {
            api.create(Api::zeEventPoolDestroy, |made| {
                api.zeEventPoolCreate(context, &desc, devices.len() as u32, devices.as_ptr(), made)
            })
        }
    }
}

pub(super) struct Marker {
    /// It uses the event, so it is dropped before that is reset.
    waiter: OnceLock<Option<Waiter>>,
    event: Handle,
    /// The number in `list` of the command that signals the event.
    number: u64,
    /// The last moment at which it was known to be pending, and the first at which it was not.
    pending_at: Mutex<Instant>,
    done_at: OnceLock<Instant>,
    /// The marker before it, which in a profile is the start of the same work.
    previous: Weak<Self>,
    list: Arc<CommandList>,
    events: Arc<Events>,
}

impl Marker {
    /// Appends a barrier to `list`, which is of the same context as `events`.
    pub fn new(
        list: &Arc<CommandList>,
        events: &Arc<Events>,
        previous: Weak<Self>,
    ) -> Result<Self> {
        let (event, pending_at) = (events.take()?, Mutex::new(Instant::now()));
        // SAFETY: the list is valid and locked, and the event is of its context and unused.
        let number = list.append(|api, list| unsafe {
            api.zeCommandListAppendBarrier(list, event, 0, null())
        })?;
        let (waiter, done_at) = Default::default();
        let (list, events) = (Arc::clone(list), Arc::clone(events));
        Ok(Self { waiter, event, number, pending_at, done_at, previous, list, events })
    }

    pub fn event(&self) -> Handle {
        self.event
    }

    fn pending_at(&self) -> MutexGuard<'_, Instant> {
        self.pending_at.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Asks the driver whether the event is signalled, and takes note of the answer.
    fn observe(&self, ask: impl FnOnce(&Api) -> Result<()>) -> Result<bool> {
        let asked = Instant::now();
        let is_done = self.list.is_signalled(ask(self.events.context.api))?;
        if is_done {
            self.done_at.get_or_init(Instant::now);
            self.list.passed(self.number);
        } else {
            *self.pending_at() = asked;
        }
        Ok(is_done)
    }

    /// Intel's driver looks for a hang only when one wait has lasted 500 ms.
    fn start_waiter(&self) -> Option<Waiter> {
        let (api, event, list) = (self.events.context.api, self.event, Arc::clone(&self.list));
        // SAFETY: the marker drops its waiter before it gives up the event.
        let wait = move || unsafe { api.zeEventHostSynchronize(event, u64::MAX) };
        Waiter::start(move || drop(list.is_signalled(wait())))
    }
}

impl crate::Marker for Marker {
    fn is_done(&self) -> Result<bool> {
        // SAFETY: the event is valid.
        self.observe(|api| unsafe { api.zeEventQueryStatus(self.event) })
    }

    fn wait(&self, timeout: Duration) -> Result<bool> {
        // This keeps the start of long work from losing its time. A failure is its own to report.
        if let Some(previous) = self.previous.upgrade().filter(|_| self.events.are_timed()) {
            _ = previous.is_done();
        }
        if let Some(Some(waiter)) = self.waiter.get() {
            waiter.sleep(timeout);
            return self.is_done();
        }
        let nanoseconds = timeout.as_nanos().try_into().unwrap_or(u64::MAX);
        // SAFETY: the event is valid.
        let is_done =
            self.observe(|api| unsafe { api.zeEventHostSynchronize(self.event, nanoseconds) })?;
        if !is_done {
            self.waiter.get_or_init(|| self.start_waiter());
        }
        Ok(is_done)
    }

    fn time(&self) -> Result<u64> {
        let Events { clock, context, .. } = &*self.events;
        let clock = clock.as_ref().ok_or_else(|| error!(Value, "the queue keeps no times"))?;
        // SAFETY: the event is valid, and of a pool with timestamps.
        let ticks = one(|to| unsafe { context.api.zeEventQueryKernelTimestamp(self.event, to) })?;
        let within = *self.pending_at()..*self.done_at.get_or_init(Instant::now);
        clock.nanoseconds(ticks.global.kernelEnd, within)
    }
}

impl Drop for Marker {
    fn drop(&mut self) {
        self.waiter.take();
        let (api, event) = (self.events.context.api, self.event);
        // SAFETY: the event is valid. Once it is signalled, no command will touch it again.
        if unsafe { api.zeEventQueryStatus(event).and_then(|()| api.zeEventHostReset(event)) }
            .is_ok()
        {
            self.events.stock().free.push(event);
        }
    }
}
