//! `SyclQueue`, the cached queues and the current queue.

use crate::add_functions;
use crate::context::SyclContext;
use crate::convert::{Capsuled, Object, choose, handle, member_name, reduce, type_name};
use crate::device::{SyclDevice, select};
use crate::enums::EnumMember;
use crate::error::{OrRaise, Result, raise};
use crate::event::{SyclEvent, events_of};
use crate::interface::{bytes_of, item_size};
use crate::launch::launch;
use crate::operand::{Transfer, usm_prefix};
use crate::program::SyclKernel;
use anyq_array::startup::{self, Selector};
use anyq_runtime::{Context, Queue, QueueOptions};
use pyo3::prelude::*;
use pyo3::types::{PyCapsule, PyList, PySet, PyTuple};
use std::sync::Arc;

const CREATION_ERROR: &str = "SyclQueueCreationError";

/// Runs work on one device, in the order of submission.
///
/// The arguments are a filter string, a `SyclDevice`, a `SyclContext` and one of its devices, or a
/// queue's capsule; with none, the queue is on the default device. `property` is `"in_order"`,
/// `"enable_profiling"` or a list of both.
///
/// Methods that end in `_async` return an event at once, and the queue keeps their arguments alive.
/// Their `dEvents` are events, of any queue, that must complete first. The other methods wait.
///
/// >>> SyclQueue("native_cpu", property="enable_profiling").has_enable_profiling
/// True
#[pyclass(module = "anyq", frozen, subclass, eq, hash)]
#[derive(PartialEq, Hash)]
pub struct SyclQueue(pub Queue);

#[pymethods]
#[allow(non_snake_case, reason = "the names of the arguments are dpctl's")]
impl SyclQueue {
    #[new]
    #[pyo3(signature = (*args, property=None))]
    fn new(args: &Bound<'_, PyTuple>, property: Option<&Object<'_>>) -> Result<Self> {
        let bits = property.map_or(Ok(0), property_bits)?;
        let options = QueueOptions::default().profiling(bits & 1 != 0).in_order(bits & 2 != 0);
        let first = args.iter().next();
        let queue = if let Some((context, device)) = context_and_device(args) {
            Queue::with_options(&context, &device, options)
        } else if let Some(queue) =
            first.as_ref().filter(|_| args.len() == 1).and_then(Queue::from_capsule)
        {
            Ok(queue)
        } else if let Some(device) = (args.len() <= 1).then(|| select(first.as_ref())).flatten() {
            device.and_then(|device| {
                Queue::with_options(&Context::for_device(&device)?, &device, options)
            })
        } else {
            let given: Vec<_> = args.iter().map(|arg| type_name(&arg)).collect();
            let wanted = "a filter string, a SyclDevice, or a SyclContext and a SyclDevice";
            raise!(Type, "expected {wanted}, not ({})", given.join(", "))
        };
        Ok(Self(queue.or_raise(CREATION_ERROR)?))
    }

    /// Launches `kernel`, waits for it, and returns its event.
    ///
    /// `gS` is the global range and `lS` the local one: an int, or one to three of them with the
    /// fastest dimension last, which the kernel sees as dimension 0.
    ///
    /// Each of `args` is checked against its parameter, and a mismatch raises
    /// `SyclKernelSubmitError`. A pointer takes USM, an array of `anyq.numpy`, `None`, or a NumPy
    /// array, which is copied to the device and back. A number takes a Python, NumPy or ctypes one
    /// that fits. A structure or a vector takes a `RawKernelArg` or a buffer of its size. A
    /// `__local` pointer takes `WorkGroupMemory` or a `LocalAccessor`.
    #[pyo3(signature = (kernel, args, gS, lS=None, dEvents=None))]
    fn submit(
        &self,
        kernel: &SyclKernel,
        args: &Object<'_>,
        gS: &Object<'_>,
        lS: Option<&Object<'_>>,
        dEvents: Option<&Object<'_>>,
    ) -> Result<SyclEvent> {
        let submitted = self.submit_async(kernel, args, gS, lS, dEvents)?;
        submitted.0.wait()?;
        Ok(submitted)
    }

    /// Like `submit`, without waiting.
    #[pyo3(signature = (kernel, args, gS, lS=None, dEvents=None))]
    fn submit_async(
        &self,
        kernel: &SyclKernel,
        args: &Object<'_>,
        gS: &Object<'_>,
        lS: Option<&Object<'_>>,
        dEvents: Option<&Object<'_>>,
    ) -> Result<SyclEvent> {
        launch(&self.0, &kernel.kernel, args, gS, lS, &events_of(dEvents)?).map(SyclEvent)
    }

    /// An event that completes after this queue's earlier work and `dependent_events`.
    #[pyo3(signature = (dependent_events=None))]
    fn submit_barrier(&self, dependent_events: Option<&Object<'_>>) -> Result<SyclEvent> {
        Ok(SyclEvent(self.0.barrier(&events_of(dependent_events)?)?))
    }

    /// Keeps `args` alive until `dEvents` are complete. Submissions do so for their own arguments.
    fn _submit_keep_args_alive(&self, args: Py<PyAny>, dEvents: &Object<'_>) -> Result<SyclEvent> {
        Ok(SyclEvent(self.0.keep_alive(Arc::new(args), &events_of(Some(dEvents))?)?))
    }

    /// Waits for all work, and raises its failure. Other threads run meanwhile, and Ctrl-C works.
    ///
    /// >>> y = np.exp(np.ones(100_000))  # returns before it is computed
    /// >>> y.sycl_queue.wait()
    fn wait(&self) -> Result<()> {
        Ok(self.0.wait()?)
    }

    /// Copies `count` bytes. Each end is USM, an array of `anyq.numpy` or a contiguous host buffer,
    /// and they may overlap. If either is too small, this raises `ValueError` and writes nothing.
    ///
    /// >>> data = anyq.memory.MemoryUSMDevice(3)
    /// >>> data.sycl_queue.memcpy(data, b"abc", 3)
    /// >>> bytes(data)
    /// b'abc'
    fn memcpy(&self, dest: &Object<'_>, src: &Object<'_>, count: usize) -> Result<()> {
        Transfer::new(&self.0, dest, src)?.finish(&self.0, count)
    }

    /// Like `memcpy`, without waiting.
    #[pyo3(signature = (dest, src, count, dEvents=None))]
    fn memcpy_async(
        &self,
        dest: &Object<'_>,
        src: &Object<'_>,
        count: usize,
        dEvents: Option<&Object<'_>>,
    ) -> Result<SyclEvent> {
        let after = events_of(dEvents)?;
        Ok(SyclEvent(Transfer::new(&self.0, dest, src)?.submit(&self.0, count, &after)?))
    }

    /// Like `memcpy`, with `count` in elements of `dtype`.
    #[pyo3(signature = (dest, src, count, dtype=None), text_signature = "($self, dest, src, count, dtype='u1')")]
    fn copy(
        &self,
        dest: &Object<'_>,
        src: &Object<'_>,
        count: usize,
        dtype: Option<&Object<'_>>,
    ) -> Result<()> {
        self.memcpy(dest, src, count.saturating_mul(dtype.map_or(Ok(1), item_size)?))
    }

    /// Like `copy`, without waiting.
    #[pyo3(
        signature = (dest, src, count, dEvents=None, dtype=None),
        text_signature = "($self, dest, src, count, dEvents=None, dtype='u1')"
    )]
    fn copy_async(
        &self,
        dest: &Object<'_>,
        src: &Object<'_>,
        count: usize,
        dEvents: Option<&Object<'_>>,
        dtype: Option<&Object<'_>>,
    ) -> Result<SyclEvent> {
        self.memcpy_async(dest, src, count.saturating_mul(dtype.map_or(Ok(1), item_size)?), dEvents)
    }

    /// Sets the first `count` bytes of the USM `mem` to the low byte of `val`. A `count` of 0 or
    /// past the end means all of them.
    #[pyo3(signature = (mem, val, count=0))]
    fn memset(&self, mem: &Object<'_>, val: i128, count: usize) -> Result<()> {
        Ok(self.memset_async(mem, val, count, None)?.0.wait()?)
    }

    /// Like `memset`, without waiting.
    #[pyo3(signature = (mem, val, count=0, dEvents=None))]
    fn memset_async(
        &self,
        mem: &Object<'_>,
        val: i128,
        count: usize,
        dEvents: Option<&Object<'_>>,
    ) -> Result<SyclEvent> {
        let memory = usm_prefix(&self.0, mem, count, true)?;
        Ok(SyclEvent(self.0.fill(&memory, &[val as u8], &events_of(dEvents)?)?))
    }

    /// Sets the first `count` elements of `dtype` in the USM `dest` to `value`.
    #[pyo3(
        signature = (dest, value, count, dtype=None),
        text_signature = "($self, dest, value, count, dtype='u1')"
    )]
    fn fill(
        &self,
        dest: &Object<'_>,
        value: &Object<'_>,
        count: usize,
        dtype: Option<&Object<'_>>,
    ) -> Result<()> {
        Ok(self.fill_async(dest, value, count, None, dtype)?.0.wait()?)
    }

    /// Like `fill`, without waiting.
    #[pyo3(
        signature = (dest, value, count, dEvents=None, dtype=None),
        text_signature = "($self, dest, value, count, dEvents=None, dtype='u1')"
    )]
    fn fill_async(
        &self,
        dest: &Object<'_>,
        value: &Object<'_>,
        count: usize,
        dEvents: Option<&Object<'_>>,
        dtype: Option<&Object<'_>>,
    ) -> Result<SyclEvent> {
        let pattern = bytes_of(value, dtype)?;
        let memory = usm_prefix(&self.0, dest, 0, true)?;
        let memory = memory.slice(0, count.saturating_mul(pattern.len()))?;
        Ok(SyclEvent(self.0.fill(&memory, &pattern, &events_of(dEvents)?)?))
    }

    /// Moves the first `count` bytes of shared USM to the device, where the driver can. A `count`
    /// of 0 or past the end means all of them.
    #[pyo3(signature = (mem, count=0))]
    fn prefetch(&self, mem: &Object<'_>, count: usize) -> Result<()> {
        Ok(self.0.prefetch(&usm_prefix(&self.0, mem, count, false)?)?.wait()?)
    }

    /// Tells the driver how the first `count` bytes of `mem` will be used, in its own code `advice`.
    fn mem_advise(&self, mem: &Object<'_>, count: usize, advice: i32) -> Result<()> {
        Ok(self.0.advise(&usm_prefix(&self.0, mem, count, false)?, advice)?.wait()?)
    }

    /// The device that runs the work.
    #[getter(sycl_device)]
    fn device(&self) -> SyclDevice {
        SyclDevice(self.0.device().clone())
    }

    /// The context whose memory and kernels the queue can use.
    #[getter(sycl_context)]
    fn context(&self) -> SyclContext {
        SyclContext(self.0.context().clone())
    }

    /// The older spelling of `sycl_device`.
    fn get_sycl_device(&self) -> SyclDevice {
        self.device()
    }

    /// The older spelling of `sycl_context`.
    fn get_sycl_context(&self) -> SyclContext {
        self.context()
    }

    /// The `backend_type` of the device.
    #[getter]
    fn backend<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        self.0.device().backend().to_python(py)
    }

    /// The name of the device.
    #[getter]
    fn name(&self) -> &str {
        self.0.device().name()
    }

    /// The version of the device's driver.
    #[getter]
    fn driver_version(&self) -> &str {
        &self.0.device().info().driver_version
    }

    /// Whether `"in_order"` was asked for. The order is kept either way.
    #[getter]
    fn is_in_order(&self) -> bool {
        self.0.options().in_order
    }

    /// Whether the queue's events have profiling times.
    #[getter]
    fn has_enable_profiling(&self) -> bool {
        self.0.options().profiling
    }

    /// Whether this is the queue that `get_device_cached_queue` gives for its device.
    #[getter]
    fn _is_cached(&self) -> Result<bool> {
        Ok(self.0.device().default_queue()? == &self.0)
    }

    /// Prints what `SyclDevice.print_device_info` prints.
    fn print_device_info(&self, py: Python<'_>) -> PyResult<()> {
        self.device().print_device_info(py)
    }

    /// The `DPCTLSyclQueueRef` of this queue, lent to the C interface while the queue is in use.
    fn addressof_ref(&self) -> usize {
        handle(self.0.lasting())
    }

    /// A capsule named `"SyclQueueRef"` with a new handle of this queue.
    fn _get_capsule<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyCapsule>> {
        self.0.to_capsule(py)
    }

    #[getter(__name__)]
    fn class_name(&self) -> &'static str {
        "SyclQueue"
    }

    fn __repr__(&self) -> String {
        let properties = match (self.is_in_order(), self.has_enable_profiling()) {
            (false, false) => "",
            (true, false) => ", property=['in_order']",
            (false, true) => ", property=['enable_profiling']",
            (true, true) => ", property=['in_order', 'enable_profiling']",
        };
        format!("<anyq.SyclQueue on {} at {:#x}{properties}>", self.0.device(), self.0.id())
    }

    fn __reduce__<'py>(this: &Bound<'py, Self>) -> PyResult<Object<'py>> {
        reduce("reduce_queue", this)
    }

    fn __copy__(this: Py<Self>) -> Py<Self> {
        this
    }

    fn __deepcopy__(this: Py<Self>, _memo: &Object<'_>) -> Py<Self> {
        this
    }
}

/// The `property` argument as the C interface's bits: a name, the bits, or a list of either.
fn property_bits(property: &Object<'_>) -> Result<i64> {
    let one = |property: &Object<'_>| -> Result<i64> {
        let names = [("default", 0), ("enable_profiling", 1), ("in_order", 2)];
        match property.extract() {
            Ok(bits) => Ok(bits),
            Err(_) => {
                Ok(choose("a property of queues", &property.to_string(), &names, |row| row.0)?.1)
            }
        }
    };
    if property.is_instance_of::<PyList>()
        || property.is_instance_of::<PyTuple>()
        || property.is_instance_of::<PySet>()
    {
        return property.try_iter()?.try_fold(0, |bits, item| Ok(bits | one(&item?)?));
    }
    one(property)
}

fn context_and_device(pair: &Object<'_>) -> Option<(Context, anyq_runtime::Device)> {
    let (context, device): (Bound<'_, SyclContext>, Bound<'_, SyclDevice>) = pair.extract().ok()?;
    Some((context.get().0.clone(), device.get().0.clone()))
}

/// The queue that a placement argument names: a queue, the cached queue of a device or a filter
/// string, or with nothing or `None`, the current queue.
pub fn placement(given: Option<&Object<'_>>) -> Result<Queue> {
    match given.filter(|given| !given.is_none()) {
        None => Ok(Queue::current()?),
        Some(given) if let Ok(queue) = given.cast::<SyclQueue>() => Ok(queue.get().0.clone()),
        Some(given) => Ok(get_device_cached_queue(given)?.0),
    }
}

/// The one queue that work goes to when only a device is named. `key` is a `SyclDevice`, a filter
/// string, or a tuple of a `SyclContext` and one of its devices.
#[pyfunction]
fn get_device_cached_queue(key: &Object<'_>) -> Result<SyclQueue> {
    let queue = if let Some(device) = select(Some(key)) {
        device.and_then(|device| device.default_queue().cloned())
    } else if let Some((context, device)) = context_and_device(key) {
        context.cached_queue(&device)
    } else {
        raise!(
            Type,
            "a device is named by a SyclDevice or a filter string, not by {}",
            type_name(key)
        )
    };
    Ok(SyclQueue(queue.or_raise(CREATION_ERROR)?))
}

/// The queue of this thread's innermost `device_context`, or outside one, the default queue.
///
/// >>> np.ones(3).sycl_queue == anyq.get_current_queue()
/// True
#[pyfunction]
fn get_current_queue() -> Result<SyclQueue> {
    Ok(SyclQueue(Queue::current()?))
}

/// The number of `device_context` blocks that this thread is in.
#[pyfunction]
fn get_num_activated_queues() -> usize {
    Queue::active_count()
}

/// Makes `queue` this thread's current queue.
#[pyfunction]
fn push_queue(queue: &SyclQueue) {
    queue.0.push();
}

/// Undoes the last `push_queue`.
#[pyfunction]
fn pop_queue() -> Result<()> {
    Ok(Queue::pop().map(drop)?)
}

/// Makes `queue` the default queue of the process.
#[pyfunction]
fn set_default_queue(queue: &SyclQueue) {
    queue.0.set_as_default();
}

/// dpnp's start-up on a `"cpu"`, a `"gpu"` or, with `"automatic"`, as `DPNPC_QUEUE_GPU` says.
/// Returns the queue and the report.
#[pyfunction]
fn initialize_queue(selector: &Object<'_>) -> Result<(SyclQueue, String)> {
    let selectors = [("cpu", Selector::Cpu), ("gpu", Selector::Gpu), ("automatic", Selector::Auto)];
    let name = member_name(Some(selector), "device_type")?;
    let startup = startup::initialize(choose("a selector", &name, &selectors, |row| row.0)?.1)?;
    Ok((SyclQueue(startup.queue.clone()), startup.to_string()))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    add_functions!(module:
        get_device_cached_queue, get_current_queue, get_num_activated_queues, push_queue, pop_queue,
        set_default_queue, initialize_queue,
    );
    module.add_class::<SyclQueue>()
}
