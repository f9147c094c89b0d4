//! Unified shared memory, which C knows by its address alone.

use crate::convert::{Address, Owned, null};
use crate::enums::Code;
use anyq_runtime::{Context, Device, Lock, Queue, Result, Usm, UsmKind, bail, error};
use std::collections::BTreeMap;

/// What C has allocated and not freed, by address.
static OWNED: Lock<BTreeMap<usize, Usm>> = Lock::new(BTreeMap::new());

/// As in SYCL, no bytes give null and an alignment of 0 is the default.
pub(crate) fn allocate(
    queue: &Queue,
    kind: UsmKind,
    bytes: usize,
    align: usize,
) -> Result<Owned<u8>> {
    if bytes == 0 {
        return Ok(Owned(std::ptr::null_mut()));
    }
    let memory = queue.allocate_exportable(bytes, kind, align.max(1))?;
    let pointer = memory.expose();
    OWNED.lock().insert(pointer.addr(), memory);
    Ok(Owned(pointer))
}

/// Queued work keeps the memory for as long as it needs it.
pub(crate) fn free(Owned(pointer): Owned<u8>, context: Option<&Context>) -> Result<()> {
    if pointer.is_null() {
        return Ok(());
    }
    let mut owned = OWNED.lock();
    let Some(memory) = owned.get(&pointer.addr()) else {
        bail!(Value, "{pointer:p} is not the start of live memory that this library allocated");
    };
    if context.is_some_and(|context| context != memory.context()) {
        bail!(Value, "{pointer:p} belongs to another context, on {}", memory.device());
    }
    let memory = owned.remove(&pointer.addr());
    drop((owned, memory));
    Ok(())
}

/// Gives up C's claim on the allocation that starts at `pointer`, if it has one. The memory lives
/// on for as long as the caller's own handle to it.
pub fn disown(pointer: *const u8) {
    let memory = OWNED.lock().remove(&pointer.addr());
    drop(memory);
}

/// The USM from `pointer` to the end of its allocation, which may also be Python's.
pub(crate) fn find(pointer: *const u8) -> Option<Usm> {
    Usm::containing(pointer).filter(|memory| !memory.is_empty())
}

/// Like [`find`], for a parameter called `name` that must be USM.
pub(crate) fn require(pointer: *const u8, name: &str) -> Result<Usm> {
    if pointer.is_null() {
        return Err(null(name));
    }
    find(pointer).ok_or_else(|| error!(Value, "`{name}` ({pointer:p}) is not in USM"))
}

/// `None` for memory that is not USM of `context`.
pub(crate) fn kind(Address(pointer): Address, context: &Context) -> Option<UsmKind> {
    find(pointer).filter(|memory| memory.context() == context).map(|memory| memory.kind())
}

fn device(Address(pointer): Address, context: &Context) -> Result<Device> {
    match require(pointer, "memory")? {
        memory if memory.context() == context => Ok(memory.device().clone()),
        memory => bail!(Value, "{pointer:p} belongs to another context, on {}", memory.device()),
    }
}

exports! {
    /// Allocates memory that moves between the host and the queue's device. No bytes give null.
    fn DPCTLmalloc_shared(bytes: usize, queue: &Queue) -> Owned<u8> =
        allocate(queue, UsmKind::Shared, bytes, 0)?;
    /// Allocates host memory that the devices of the queue's context can use.
    fn DPCTLmalloc_host(bytes: usize, queue: &Queue) -> Owned<u8> =
        allocate(queue, UsmKind::Host, bytes, 0)?;
    /// Allocates memory on the queue's device.
    fn DPCTLmalloc_device(bytes: usize, queue: &Queue) -> Owned<u8> =
        allocate(queue, UsmKind::Device, bytes, 0)?;
    /// Like `DPCTLmalloc_shared`, at a multiple of `alignment`: a power of two, or 0.
    fn DPCTLaligned_alloc_shared(alignment: usize, bytes: usize, queue: &Queue) -> Owned<u8> =
        allocate(queue, UsmKind::Shared, bytes, alignment)?;
    /// Like `DPCTLmalloc_host`, at a multiple of `alignment`.
    fn DPCTLaligned_alloc_host(alignment: usize, bytes: usize, queue: &Queue) -> Owned<u8> =
        allocate(queue, UsmKind::Host, bytes, alignment)?;
    /// Like `DPCTLmalloc_device`, at a multiple of `alignment`.
    fn DPCTLaligned_alloc_device(alignment: usize, bytes: usize, queue: &Queue) -> Owned<u8> =
        allocate(queue, UsmKind::Device, bytes, alignment)?;
    /// Frees memory of the queue's context, once queued work is done with it. Null is ignored.
    fn DPCTLfree_with_queue(memory: Owned<u8>, queue: &Queue) -> () =
        free(memory, Some(queue.context()))?;
    /// Frees memory of the context in the same way.
    fn DPCTLfree_with_context(memory: Owned<u8>, context: &Context) -> () =
        free(memory, Some(context))?;
    /// The kind of the context's memory that an address lies in.
    fn DPCTLUSM_GetPointerType(memory: Address, context: &Context) -> Code<UsmKind> =
        kind(memory, context).into();
    /// The device that this memory was allocated for.
    fn DPCTLUSM_GetPointerDevice(memory: Address, context: &Context) -> Device =
        device(memory, context)?;
}
