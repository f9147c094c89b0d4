//! Contexts: devices that share an address space.

use crate::anchor::{Anchor, anchored};
use crate::fork::{Native, OriginProcess};
use crate::pool::Pool;
use crate::program_cache::ProgramCache;
use crate::timeline::ErrorHandler;
use crate::{
    Device, Error, Lock, MemoryUsage, Platform, Queue, QueueOptions, Result, UsmKind, WeakQueue,
    bail, blocking, hal, listed,
};
use std::sync::Arc;

/// Devices of one platform that share memory and kernels.
#[derive(Clone)]
pub struct Context(Arc<Inner>);

struct Inner {
    devices: Vec<Device>,
    /// For each device, a pool for each kind of memory.
    pools: Native<Vec<[Pool; 3]>>,
    programs: ProgramCache,
    hal: Native<Arc<dyn hal::Context>>,
    /// The queues of [`Context::cached_queue`], which must not keep their context alive.
    queues: Lock<Vec<WeakQueue>>,
    handler: Lock<Option<ErrorHandler>>,
    anchor: Anchor<Context>,
}

crate::identity!(Context);
anchored!(Context);

impl Context {
    /// A new context. A device that is named twice counts once.
    pub fn new(devices: &[Device]) -> Result<Self> {
        let Some(first) = devices.first() else { bail!(Value, "a context needs a device") };
        if let Some(other) = devices.iter().find(|device| device.platform() != first.platform()) {
            bail!(
                Value,
                "{first} and {other} are of different platforms and cannot share a context"
            );
        }
        let origin = first.platform().origin();
        origin.check()?;
        let firsts = devices.iter().enumerate().filter(|(at, d)| !devices[..*at].contains(d));
        let devices: Vec<_> = firsts.map(|(_, device)| device.clone()).collect();
        let natives: Vec<_> = devices.iter().map(|device| device.hal().clone()).collect();
        let hal: Arc<dyn hal::Context> = blocking(|| first.hal().open(&natives))?.into();
        let pools = devices.iter().enumerate().map(|(index, device)| {
            [UsmKind::Device, UsmKind::Shared, UsmKind::Host]
                .map(|kind| Pool::new(hal.clone(), index, device.clone(), kind))
        });
        let pools = origin.guard(pools.collect());
        Ok(Self(Arc::new(Inner {
            devices,
            pools,
            programs: ProgramCache::default(),
            hal: origin.guard(hal),
            queues: Lock::default(),
            handler: Lock::default(),
            anchor: Anchor::new(),
        })))
    }

    /// The context that the device's queues have by default: its platform's default context, or a
    /// new one for a device outside it. Each of several AMD GPUs on OpenCL keeps one of its own.
    pub fn for_device(device: &Device) -> Result<Self> {
        let listed = device.platform().devices();
        if !listed.contains(device) {
            Self::new(std::slice::from_ref(device))
        } else if listed.len() > 1 && device.hal().needs_own_context() {
            device.own_context().cloned()
        } else {
            device.platform().default_context().cloned()
        }
    }

    /// Gives each queue that is made from now on this [error handler](Queue::set_error_handler).
    pub fn set_error_handler(&self, handler: impl Fn(&Error) + Send + Sync + 'static) {
        let earlier = self.0.handler.lock().replace(Arc::new(handler));
        drop(earlier);
    }

    pub(crate) fn error_handler(&self) -> Option<ErrorHandler> {
        self.0.handler.lock().clone()
    }

    /// The devices, in the order given.
    pub fn devices(&self) -> &[Device] {
        &self.0.devices
    }

    /// Their platform.
    pub fn platform(&self) -> Platform {
        self.0.devices[0].platform()
    }

    /// The one queue for a device of this context: the same for as long as anybody holds it. In
    /// the device's default context, that is its [default queue](Device::default_queue).
    pub fn cached_queue(&self, device: &Device) -> Result<Queue> {
        self.index_of(device)?;
        if device.default_queue()?.context() == self {
            return device.default_queue().cloned();
        }
        let mut known = self.0.queues.lock();
        let mut live: Vec<Queue> = known.iter().filter_map(WeakQueue::upgrade).collect();
        if let Some(queue) = live.iter().find(|queue| queue.device() == device) {
            return Ok(queue.clone());
        }
        let queue = Queue::with_options(self, device, QueueOptions::default())?;
        live.push(queue.clone());
        *known = live.iter().map(Queue::downgrade).collect();
        Ok(queue)
    }

    /// How much memory the context holds, of all kinds together.
    pub fn memory_usage(&self) -> MemoryUsage {
        self.pools().map(Pool::usage).fold(MemoryUsage::default(), |sum, usage| MemoryUsage {
            in_use: sum.in_use + usage.in_use,
            cached: sum.cached + usage.cached,
        })
    }

    /// Gives cached memory back to the driver, waiting for the queued work that still uses it.
    pub fn trim(&self) -> Result<()> {
        self.origin().check()?;
        self.pools().try_for_each(Pool::trim)
    }

    /// The driver's context.
    #[doc(hidden)]
    pub fn hal(&self) -> &dyn hal::Context {
        &**self.0.hal
    }

    pub(crate) fn index_of(&self, device: &Device) -> Result<usize> {
        match self.0.devices.iter().position(|member| member == device) {
            Some(index) => Ok(index),
            None => bail!(Value, "{device} is not in the context of {}", listed(self.devices())),
        }
    }

    #[inline]
    pub(crate) fn pool(&self, device: usize, kind: UsmKind) -> &Pool {
        &self.0.pools[device][kind as usize]
    }

    pub(crate) fn shared_programs(&self) -> &ProgramCache {
        &self.0.programs
    }

    fn pools(&self) -> impl Iterator<Item = &Pool> {
        self.0.pools.iter().flatten()
    }

    #[inline]
    pub(crate) fn origin(&self) -> OriginProcess {
        self.0.hal.origin()
    }
}

impl std::fmt::Debug for Context {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Context({})", listed(self.devices()))
    }
}
