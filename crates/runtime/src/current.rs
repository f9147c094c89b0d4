//! The current queue: each thread's stack of active queues, over one default for the process.

use crate::{Device, DeviceType, Lock, Queue, Result, bail};
use std::cell::RefCell;
use std::marker::PhantomData;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::{Acquire, Release};

static DEFAULT: Lock<Option<Queue>> = Lock::new(None);
/// The same queue if it is permanent, where it can be read with no lock. Otherwise null.
static PERMANENT_DEFAULT: AtomicPtr<Queue> = AtomicPtr::new(std::ptr::null_mut());

thread_local! {
    static STACK: RefCell<Vec<Queue>> = const { RefCell::new(Vec::new()) };
}

/// Keeps a queue current on this thread. Dropping it undoes that, and every later activation.
#[must_use = "the queue is current only while the guard lives"]
pub struct QueueGuard {
    depth: usize,
    this_thread: PhantomData<*const ()>,
}

impl Drop for QueueGuard {
    fn drop(&mut self) {
        while Queue::active_count() > self.depth {
            _ = Queue::pop();
        }
    }
}

impl Device {
    /// What `DPNPC_QUEUE_GPU` asks for, if it is set: a GPU for an integer other than 0, else a CPU.
    #[doc(hidden)]
    pub fn for_dpnp() -> Option<Result<Self>> {
        let value = std::env::var("DPNPC_QUEUE_GPU").ok().filter(|text| !text.trim().is_empty())?;
        let gpu = value.trim().parse::<i128>().is_ok_and(|number| number != 0);
        let device = Self::select(if gpu { "gpu" } else { "cpu" });
        Some(device.map_err(|error| error.during(format_args!("DPNPC_QUEUE_GPU is {value:?}"))))
    }
}

impl Queue {
    /// Where new memory and arrays go: this thread's active queue, else the default one.
    pub fn current() -> Result<Self> {
        let active = STACK.try_with(|stack| stack.borrow().last().cloned());
        // SAFETY: the pointer is null, or to a handle that is never freed.
        let permanent = || unsafe { PERMANENT_DEFAULT.load(Acquire).as_ref() }.cloned();
        let known = active.ok().flatten().or_else(permanent).or_else(|| DEFAULT.lock().clone());
        if let Some(queue) = known {
            return Ok(queue);
        }
        let best = Device::for_dpnp().unwrap_or_else(Device::best)?.default_queue()?.clone();
        Ok(DEFAULT.lock().get_or_insert_with(|| best.publish()).clone())
    }

    /// A handle for `DEFAULT`, whose lock the caller holds.
    fn publish(&self) -> Self {
        let permanent = self.permanent().map_or(std::ptr::null(), std::ptr::from_ref);
        PERMANENT_DEFAULT.store(permanent.cast_mut(), Release);
        self.clone()
    }

    /// The default queue of the device with `number` among the visible ones of its type.
    #[doc(hidden)]
    pub fn numbered(device_type: DeviceType, number: usize) -> Result<Self> {
        Device::select(&format!("{device_type}:{number}"))?.default_queue().cloned()
    }

    /// Makes this the default queue of the whole process. Active queues stay active.
    pub fn set_as_default(&self) {
        let old = DEFAULT.lock().replace(self.publish());
        drop(old);
    }

    /// Makes this the thread's current queue while the guard lives.
    pub fn activate(&self) -> QueueGuard {
        let depth = Self::active_count();
        self.push();
        QueueGuard { depth, this_thread: PhantomData }
    }

    /// How many queues this thread has activated.
    pub fn active_count() -> usize {
        STACK.try_with(|stack| stack.borrow().len()).unwrap_or(0)
    }

    /// [`activate`](Self::activate) for languages without guards.
    #[doc(hidden)]
    pub fn push(&self) {
        _ = STACK.try_with(|stack| stack.borrow_mut().push(self.clone()));
    }

    /// Undoes the last [`push`](Self::push).
    #[doc(hidden)]
    pub fn pop() -> Result<Self> {
        match STACK.try_with(|stack| stack.borrow_mut().pop()) {
            Ok(Some(queue)) => Ok(queue),
            _ => bail!(Value, "there is no queue to pop: this thread has activated none"),
        }
    }
}
