//! Device memory shared between processes.

use crate::convert::{Address, HandleData, List, Owned, null};
use crate::memory::require;
use anyq_runtime::{Context, Device, Lock, Result, Usm, bail};
use std::ffi::{c_char, c_int};

/// What C has opened and not closed. A handle that is opened twice gives one address twice.
static OPEN: Lock<Vec<Usm>> = Lock::new(Vec::new());

fn export(
    pointer: *mut u8,
    context: &Context,
    data: *mut *mut c_char,
    size: *mut usize,
) -> Result<()> {
    let memory = require(pointer, "memory")?;
    if data.is_null() || size.is_null() {
        return Err(null(if data.is_null() { "data" } else { "size" }));
    } else if memory.context() != context {
        bail!(Value, "{pointer:p} belongs to another context, on {}", memory.device());
    }
    // SAFETY: the header asks that nothing else writes the memory meanwhile.
    let handle = unsafe { memory.ipc_handle() }?;
    // SAFETY: the copy has the handle's size, and the header says that both results can be written.
    unsafe {
        let copy = libc::malloc(handle.len()).cast::<u8>();
        if copy.is_null() {
            bail!(OutOfMemory, "there is no room for an IPC handle");
        }
        copy.copy_from_nonoverlapping(handle.as_ptr(), handle.len());
        data.write(copy.cast());
        size.write(handle.len());
    }
    Ok(())
}

fn open(handle: &[u8], context: &Context, device: &Device) -> Result<Owned<u8>> {
    // SAFETY: the header leaves it to the program to order the work of its processes.
    let memory = unsafe { context.cached_queue(device)?.open_ipc_handle(handle) }?;
    let pointer = memory.expose();
    OPEN.lock().push(memory);
    Ok(Owned(pointer))
}

fn close(Owned(pointer): Owned<u8>, context: &Context) -> Result<()> {
    if pointer.is_null() {
        return Ok(());
    }
    let mut open = OPEN.lock();
    let Some(at) = open.iter().position(|it| it.as_ptr() == pointer && it.context() == context)
    else {
        bail!(Value, "{pointer:p} is not an open IPC mapping of this context");
    };
    let memory = open.swap_remove(at);
    drop(open);
    memory.wait()
}

exports! {
    /// Whether the library has these functions. A device needs the aspect `ext_oneapi_ipc_memory`.
    fn DPCTLIPCMem_Available() -> bool = true;
    /// Lets other processes map memory from `DPCTLmalloc_device`, until it is freed. The handle goes
    /// to `data` and its length to `size`. No other thread may write the memory during the call.
    /// Returns 0, or 1 on failure.
    fn DPCTLIPCMem_GetHandle(
        memory: Address, context: &Context, data: *mut *mut c_char, size: *mut usize
    ) -> c_int, else 1 = export(memory.0, context, data, size).map(|()| 0)?;
    /// Maps the memory of a handle of `size` bytes. Nothing orders the work of different processes.
    fn DPCTLIPCMem_OpenHandle(
        data: List<u8>, size: usize, context: &Context, device: &Device
    ) -> Owned<u8> = open(data.of(size)?, context, device)?;
    /// Waits for the work on a mapping, and closes it.
    fn DPCTLIPCMem_CloseHandle(memory: Owned<u8>, context: &Context) -> () = close(memory, context)?;
    /// Frees the bytes of a handle.
    fn DPCTLIPCMem_FreeHandleData(data: Owned<HandleData>) -> () =
        // SAFETY: the pointer is null, or is the copy that `export` made.
        unsafe { libc::free(data.0.cast()) };
}
