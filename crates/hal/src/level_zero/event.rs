//! Markers, as events that are used again and again.

use super::Device;
use super::api::{Api, Owned, one};
use super::context::Context;
use super::sys::*;
use crate::{Result, error};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

const POOL_SIZE: u32 = 64;

/// The events of one queue.
pub(super) struct Events {
    stock: Mutex<Stock>,
    /// Only for a profiling queue.
    clock: Option<Clock>,
    context: Context,
}

#[derive(Default)]
struct Stock {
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

    fn stock(&self) -> MutexGuard<'_, Stock> {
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

/// Turns an event's ticks into nanoseconds. On many devices they wrap within minutes, so the
/// host's clock tells which round they are in.
struct Clock {
    /// What both clocks showed at one moment.
    origin: (Instant, u64),
    ticks_per_second: u64,
    bits: u32,
}

impl Clock {
    fn read(device: &Device) -> Result<Self> {
        let api = device.driver.api;
        // SAFETY: the device is valid.
        let ticks =
            one(|ticks| unsafe { api.zeDeviceGetGlobalTimestamps(device.handle, &mut 0, ticks) })?;
        let (ticks_per_second, bits) =
            (device.details.ticks_per_second, device.details.timestamp_bits);
        Ok(Self { origin: (Instant::now(), ticks), ticks_per_second, bits })
    }

    /// The time of `ticks`, recorded less than 7/8 of a round after `queued`. The other eighth
    /// allows for the drift between the clocks.
    fn nanoseconds(&self, ticks: u64, queued: Instant) -> u64 {
        const BILLION: i128 = 1_000_000_000;
        let (rate, round) = (i128::from(self.ticks_per_second), 1_i128 << self.bits.min(64));
        let since = queued.duration_since(self.origin.0).as_nanos() as i128;
        let earliest = i128::from(self.origin.1) + since * rate / BILLION - round / 8;
        let whole = earliest + (i128::from(ticks) - earliest).rem_euclid(round);
        (whole * BILLION / rate) as u64
    }
}

pub(super) struct Marker {
    event: Handle,
    queued: Instant,
    events: Arc<Events>,
}

impl Marker {
    /// `signal` appends the command that signals the event.
    pub fn new(events: &Arc<Events>, signal: impl FnOnce(Handle) -> Result<()>) -> Result<Self> {
        let (event, queued) = (events.take()?, Instant::now());
        signal(event)?;
        Ok(Self { event, queued, events: Arc::clone(events) })
    }

    pub fn event(&self) -> Handle {
        self.event
    }
}

fn is_signalled(status: Result<()>) -> Result<bool> {
    match status {
        Err(error) if error.native_code() == Some(RESULT_NOT_READY.into()) => Ok(false),
        status => status.map(|()| true),
    }
}

impl crate::Marker for Marker {
    fn is_done(&self) -> Result<bool> {
        // SAFETY: the event is valid.
        is_signalled(unsafe { self.events.context.api.zeEventQueryStatus(self.event) })
    }

    fn wait(&self, timeout: Duration) -> Result<bool> {
        let nanoseconds = timeout.as_nanos().try_into().unwrap_or(u64::MAX);
        // SAFETY: the event is valid.
        is_signalled(unsafe {
            self.events.context.api.zeEventHostSynchronize(self.event, nanoseconds)
        })
    }

    fn time(&self) -> Result<u64> {
        let Events { clock, context, .. } = &*self.events;
        let clock = clock.as_ref().ok_or_else(|| error!(Value, "the queue keeps no times"))?;
        // SAFETY: the event is valid, and of a pool with timestamps.
        let ticks = one(|to| unsafe { context.api.zeEventQueryKernelTimestamp(self.event, to) })?;
        Ok(clock.nanoseconds(ticks.global.kernelEnd, self.queued))
    }
}

impl Drop for Marker {
    fn drop(&mut self) {
        // SAFETY: the event is valid. Once it is signalled, no command will touch it again.
        let reset = || unsafe { self.events.context.api.zeEventHostReset(self.event) }.is_ok();
        if matches!(crate::Marker::is_done(self), Ok(true)) && reset() {
            self.events.stock().free.push(self.event);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_go_on_rising_when_the_counter_wraps() {
        let (start, first) = (Instant::now(), (5 << 32) - 1000);
        for bits in [32, 36, 64] {
            let clock = Clock { origin: (start, first), ticks_per_second: 12_500_000, bits };
            for (queued, waited) in [(0, 0), (0, 1), (0, 250), (400, 3), (86_400, 100)] {
                let ticks = first + (queued + waited) * 12_500_000;
                let shown = ticks & (u64::MAX >> (64 - bits));
                let time = clock.nanoseconds(shown, start + Duration::from_secs(queued));
                assert_eq!(time, ticks * 80, "{bits} bits, {queued} s + {waited} s");
            }
        }
    }
}
