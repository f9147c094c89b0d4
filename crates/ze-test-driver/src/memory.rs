//! Contexts and their memory.

use crate::devices::{CPU, MAX_ALLOCATION};
use crate::objects::{SUCCESS, get, given, publish, withdraw};
use crate::sys::*;
use anyq_hal::UsmKind;
use std::collections::BTreeMap;
use std::sync::Mutex;

pub struct Context {
    pub cpu: Box<dyn anyq_hal::Context>,
    devices: Vec<Handle>,
    /// The size, the alignment and the kind of the allocation at each address.
    blocks: Mutex<BTreeMap<usize, (usize, usize, UsmKind)>>,
}

impl Context {
    pub fn check_device(&self, device: Handle) {
        assert!(self.devices.contains(&device), "{device:?} is not in the context");
    }

    /// The kind of the allocation that holds the whole range, if one does.
    pub fn kind_of(&self, start: *const u8, bytes: usize) -> Option<UsmKind> {
        let blocks = self.blocks.lock().unwrap();
        let (base, &(size, _, kind)) = blocks.range(..=start as usize).next_back()?;
        (start as usize + bytes <= base + size).then_some(kind)
    }

    fn allocate(&self, kind: UsmKind, size: usize, align: usize, made: &mut *mut u8) -> u32 {
        assert!(align <= 64 << 10, "the alignment is above a page");
        if size > MAX_ALLOCATION {
            return RESULT_ERROR_UNSUPPORTED_SIZE;
        }
        let Ok(pointer) = self.cpu.allocate(0, kind, size, align.max(1)) else {
            return RESULT_ERROR_OUT_OF_DEVICE_MEMORY;
        };
        self.blocks.lock().unwrap().insert(pointer as usize, (size, align.max(1), kind));
        *made = pointer;
        SUCCESS
    }
}

pub unsafe extern "C" fn create_context(
    _: Handle,
    _: &context_desc,
    count: u32,
    devices: *const Handle,
    made: &mut Handle,
) -> u32 {
    // SAFETY: the caller gives that many devices.
    let devices = unsafe { given(count as usize, devices) }.to_vec();
    let cpu = CPU.open(std::slice::from_ref(&*CPU)).unwrap();
    publish(Context { cpu, devices, blocks: Mutex::default() }, made)
}

pub extern "C" fn destroy_context(context: Handle) -> u32 {
    let blocks = withdraw::<Context>(context).blocks.into_inner().unwrap();
    assert!(blocks.is_empty(), "a context is destroyed before its memory");
    SUCCESS
}

pub extern "C" fn shared(
    context: Handle,
    _: &device_mem_alloc_desc,
    _: &host_mem_alloc_desc,
    size: usize,
    align: usize,
    device: Handle,
    made: &mut *mut u8,
) -> u32 {
    let context = get::<Context>(context);
    context.check_device(device);
    context.allocate(UsmKind::Shared, size, align, made)
}

pub extern "C" fn device(
    context: Handle,
    _: &device_mem_alloc_desc,
    size: usize,
    align: usize,
    device: Handle,
    made: &mut *mut u8,
) -> u32 {
    let context = get::<Context>(context);
    context.check_device(device);
    context.allocate(UsmKind::Device, size, align, made)
}

pub extern "C" fn host(
    context: Handle,
    _: &host_mem_alloc_desc,
    size: usize,
    align: usize,
    made: &mut *mut u8,
) -> u32 {
    get::<Context>(context).allocate(UsmKind::Host, size, align, made)
}

pub unsafe extern "C" fn free(context: Handle, pointer: *mut u8) -> u32 {
    let context = get::<Context>(context);
    let block = context.blocks.lock().unwrap().remove(&(pointer as usize));
    let (size, align, kind) = block.expect("the pointer is not an allocation of the context");
    // SAFETY: the block was made with these arguments, and the caller has stopped using it.
    unsafe { context.cpu.free(0, kind, pointer, size, align) };
    SUCCESS
}
