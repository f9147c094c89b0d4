//! dpnp's back end.

use crate::convert::{Owned, null};
use crate::enums::Code;
use crate::memory::{allocate, find, free};
use crate::service::print;
use anyq_array::random::Twister;
use anyq_array::startup::{self, Selector};
use anyq_array::{Array, DType};
use anyq_runtime::{Aspect, HostMemory, Queue, Result, Usm, UsmKind, error};
use std::ffi::c_void;
use std::sync::Arc;

/// What an allocation of no bytes points to.
static NOTHING: u128 = 0;

fn nothing() -> *mut c_void {
    (&raw const NOTHING).cast_mut().cast()
}

fn allocate_shared(bytes: usize) -> Result<Owned<c_void>> {
    let Owned(pointer) = allocate(&startup::queue()?, UsmKind::Shared, bytes, 0)?;
    Ok(Owned(if bytes == 0 { nothing() } else { pointer.cast() }))
}

/// The memory may be of an earlier queue's context.
fn free_shared(Owned(pointer): Owned<c_void>) -> Result<()> {
    if pointer == nothing() { Ok(()) } else { free(Owned(pointer.cast()), None) }
}

fn reseed(seed: usize) -> Result<()> {
    let seed = seed.try_into().map_err(|_| error!(Value, "a seed is below 2^32, unlike {seed}"))?;
    Twister::with_shared(|engine| *engine = Twister::new(seed));
    Ok(())
}

/// An operand, which is anywhere that a C program can have memory.
struct DpnpOperand {
    memory: Usm,
    /// The program's own memory, if the queue cannot use that in place.
    host: Option<HostMemory>,
}

impl DpnpOperand {
    fn new(queue: &Queue, pointer: *const u8, bytes: usize, name: &str) -> Result<Self> {
        match find(pointer).map(|memory| memory.slice(0, bytes)).transpose()? {
            Some(memory) if memory.context() == queue.context() || !memory.is_host_accessible() => {
                Ok(Self { memory, host: None })
            }
            _ if pointer.is_null() => Err(null(name)),
            other => {
                other.map_or(Ok(()), |memory| memory.wait())?;
                // SAFETY: the header asks for so many bytes, and `square` waits for its copies.
                let host =
                    unsafe { HostMemory::new(pointer.cast_mut(), bytes, true, Arc::new(())) };
                Ok(Self { memory: queue.allocate(bytes, UsmKind::Device)?, host: Some(host) })
            }
        }
    }
}

fn square(dtype: DType, input: *const u8, output: *mut u8, count: usize) -> Result<()> {
    if count == 0 {
        return Ok(());
    }
    let too_many = || error!(Value, "{count} values do not fit any memory");
    let (queue, bytes) = (startup::queue()?, count.checked_mul(dtype.size()).ok_or_else(too_many)?);
    let input = DpnpOperand::new(&queue, input, bytes, "input")?;
    let output = DpnpOperand::new(&queue, output, bytes, "output")?;
    // SAFETY: the C caller lends both operands for the call, and all uses here are on one queue.
    let array = |of: &DpnpOperand| unsafe {
        Array::from_usm(of.memory.clone(), &queue, dtype, &[count], None, 0)
    };
    let (from, to) = (array(&input)?, array(&output)?);
    if let Some(host) = &input.host {
        queue.copy(&input.memory, host, bytes, &[])?.wait()?;
    }
    let time = startup::square(&from, &to)?;
    if let Some(host) = &output.host {
        queue.copy(host, &output.memory, bytes, &[])?.wait()?;
    }
    let name = dtype.name();
    time.map_or(Ok(()), |time| print(&format!("square of {count} {name}: {time:?}\n")))
}

exports! {
    /// Creates the back end's queue in place of any earlier one, makes it the default of the
    /// process, compiles its first kernels and prints a report. `AUTO_SELECTOR` takes a CPU, unless
    /// `DPNPC_QUEUE_GPU` is an integer other than 0. Until this is called the current queue serves.
    fn dpnp_queue_initialize_c(selector: Code<Selector>) -> () =
        print(&format!("{}\n", startup::initialize(selector.meaning()?)?))?;
    /// 1 if the queue's device is a CPU, else 0.
    fn dpnp_queue_is_cpu_c() -> usize = startup::queue()?.device().has(Aspect::Cpu).into();
    /// Re-creates the MT19937 engine of the process from a seed below 2^32. Python's
    /// `anyq.numpy.random` draws from it. The initialisation gives an unused engine the seed 1.
    fn dpnp_rng_srand_c(seed: usize) -> () = reseed(seed)?;
    /// Allocates shared USM on the queue. No bytes give a pointer that is not null.
    fn dpnp_memory_alloc_c(bytes: usize) -> Owned<c_void> = allocate_shared(bytes)?;
    /// Frees that memory.
    fn dpnp_memory_free_c(memory: Owned<c_void>) -> () = free_shared(memory)?;
    /// Squares `count` 32-bit integers and waits. Both arrays are USM or ordinary memory.
    fn dpnp_square_c_i32(input: *const u8, output: *mut u8, count: usize) -> () =
        square(DType::I32, input, output, count)?;
    /// Squares 64-bit integers in the same way.
    fn dpnp_square_c_i64(input: *const u8, output: *mut u8, count: usize) -> () =
        square(DType::I64, input, output, count)?;
    /// Squares floats in the same way.
    fn dpnp_square_c_f32(input: *const u8, output: *mut u8, count: usize) -> () =
        square(DType::F32, input, output, count)?;
    /// Squares doubles in the same way.
    fn dpnp_square_c_f64(input: *const u8, output: *mut u8, count: usize) -> () =
        square(DType::F64, input, output, count)?;
}
