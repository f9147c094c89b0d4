//! A stand-in for `libcuda` with two cards whose memory is the host's. It runs work as late as it
//! may, and refuses calls that the real driver needs a current context for.

use crate::cuda::api::{Api, Handle, KernelNode};
use crate::cuda::card::Card;
use crate::cuda::constants::*;
use crate::cuda::{Vendor, list};
use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::ffi::c_void;
use std::sync::{LazyLock, Mutex, MutexGuard};

pub const FREE: usize = 40 << 20;
pub const TOTAL: usize = 64 << 20;
/// No real card has it, so no installed rocBLAS has kernels for it.
pub const AMD_ARCHITECTURE: &str = "gfx0001";
const INVALID_CONTEXT: i32 = 201;
const HOST_MEMORY: i32 = 1;

thread_local! {
    /// The compute capability of the cards that this thread finds.
    pub static CAPABILITY: Cell<(i32, i32)> = const { Cell::new((9, 0)) };
    /// Whether they have `concurrentManagedAccess`, which Windows and WSL 2 lack.
    pub static CONCURRENT: Cell<bool> = const { Cell::new(true) };
    /// The managed allocations that this thread has made.
    pub static MANAGED_MEMORY: RefCell<Vec<usize>> = const { RefCell::new(Vec::new()) };
    /// The statuses of this thread's calls that freed memory.
    pub static FREES: RefCell<Vec<i32>> = const { RefCell::new(Vec::new()) };
    pub static CONTEXTS: RefCell<Vec<Handle>> = const { RefCell::new(Vec::new()) };
    /// What the card's clock shows to events that this thread records.
    pub static NANOSECONDS: Cell<u64> = const { Cell::new(0) };
    /// What this thread's queries of events return.
    pub static FAULT: Cell<i32> = const { Cell::new(0) };
    /// The grid, the block, the shared bytes and the first word of four arguments.
    pub static LAUNCH: Cell<[u32; 11]> = const { Cell::new([0; 11]) };
    /// For each kernel so far: whether a graph ran it, its grid's width and its first argument.
    pub static KERNELS: RefCell<Vec<(bool, u32, u32)>> = const { RefCell::new(Vec::new()) };
    /// The same for the nodes of the latest graph.
    static GRAPH: RefCell<Vec<(bool, u32, u32)>> = const { RefCell::new(Vec::new()) };
    /// How many nodes have been updated.
    pub static UPDATES: Cell<usize> = const { Cell::new(0) };
    /// The graphs, their executables and the modules that this thread has destroyed, in order.
    pub static DESTROYED: RefCell<Vec<&'static str>> = const { RefCell::new(Vec::new()) };
    static DYNAMIC_LIMIT: Cell<u32> = const { Cell::new(48 << 10) };
}

#[derive(Default)]
pub struct Machine {
    /// Each allocation, with its memory type.
    memory: Vec<(Vec<u128>, i32)>,
    /// The work of all streams, in order.
    pending: VecDeque<Box<dyn FnOnce() + Send>>,
    finished: usize,
    /// For each event, how much work came before it, and its time.
    events: Vec<(usize, u64)>,
    /// The copies that reached the driver with a pageable end.
    pub pageable_copies: usize,
}

pub fn state() -> MutexGuard<'static, Machine> {
    static STATE: LazyLock<Mutex<Machine>> = LazyLock::new(Mutex::default);
    STATE.lock().unwrap()
}

impl Machine {
    fn run_until(&mut self, count: usize) {
        while let Some(work) = (self.finished < count).then(|| self.pending.pop_front()).flatten() {
            work();
            self.finished += 1;
        }
    }

    fn memory_type(&self, address: usize) -> i32 {
        let holds = |words: &[u128]| words.as_ptr_range().contains(&(address as *const u128));
        self.memory.iter().find(|(words, _)| holds(words)).map_or(0, |(_, kind)| *kind)
    }

    fn allocate(&mut self, bytes: usize, kind: i32) -> usize {
        self.memory.push((vec![0; bytes.div_ceil(16)], kind));
        self.memory.last_mut().unwrap().0.as_mut_ptr() as usize
    }
}

fn set<T: Copy + Send + 'static>(to: usize, value: T, count: usize) {
    // SAFETY: the test's memory is never freed, and `fill` aligns the address.
    let work = move || unsafe { std::slice::from_raw_parts_mut(to as *mut T, count).fill(value) };
    state().pending.push_back(Box::new(work));
}

/// Each type of memory has its own function to free it.
fn free(address: usize, memory_type: i32) -> i32 {
    let status = if state().memory_type(address) == memory_type { 0 } else { INVALID_VALUE };
    FREES.with_borrow_mut(|all| all.push(status));
    status
}

/// Whether the host would fault at the start of an allocation while any kernel runs.
pub fn faults_during_kernels(memory: *mut u8) -> bool {
    !CONCURRENT.get() && MANAGED_MEMORY.with_borrow(|all| all.contains(&memory.addr()))
}

fn attribute(which: i32) -> i32 {
    let known = [
        (THREADS, 1024),
        (BLOCK_X, 1024),
        (BLOCK_Y, 1024),
        (BLOCK_Z, 64),
        (GRID_X, i32::MAX),
        (GRID_Y, 65535),
        (GRID_Z, 65535),
        (SHARED, 48 << 10),
        (SHARED_OPT_IN, 227 << 10),
        (WARP, 32),
        (MAJOR, CAPABILITY.get().0),
        (MINOR, CAPABILITY.get().1),
        (MAPS_HOST_MEMORY, 1),
        (CONCURRENT_MANAGED, CONCURRENT.get().into()),
        (MANAGED, 1),
    ];
    known.iter().find(|(attribute, _)| attribute.0[0] == which).map_or(0, |(_, value)| *value)
}

/// Defines `symbol`. A function in the second group fails without a current context, and one that
/// is in neither does nothing.
macro_rules! driver {
    ($(if $allowed:expr => { $($name:literal ($($arg:tt: $type:ty),*) $body:block)+ })+) => {
        #[allow(unreachable_code, unused_unsafe)]
        fn symbol(name: &'static str) -> *const c_void {
            extern "C" fn nothing() -> i32 {
                0
            }
            match name {
                $($($name => {
                    extern "C" fn function($($arg: $type),*) -> i32 {
                        if !$allowed {
                            return INVALID_CONTEXT;
                        }
                        // SAFETY: the code under test passes pointers that are valid for the real
                        // function, and the body uses them as that does.
                        unsafe { $body };
                        0
                    }
                    function as *const c_void
                })+)+
                _ => nothing as *const c_void,
            }
        }
    };
}

driver! {
    if true => {
        "hipRuntimeGetVersion"(out: &mut i32) { *out = 70_100_000 }
        "hipGetDeviceCount"(out: &mut i32) { *out = 1 }
        "hipGetDevicePropertiesR0600"(out: &mut [u8; HIP_PROPERTIES_SIZE]) {
            let name = AMD_ARCHITECTURE.as_bytes();
            out[HIP_ARCHITECTURE_OFFSET..][..name.len()].copy_from_slice(name)
        }
        "cuDriverGetVersion"(out: &mut i32) { *out = 13020 }
        "cuDeviceGetCount"(out: &mut i32) { *out = 2 }
        "cuDeviceGet"(out: &mut i32, ordinal: i32) { *out = ordinal }
        "cuDeviceTotalMem_v2"(out: &mut usize) { *out = TOTAL }
        "cuDeviceGetAttribute"(out: &mut i32, which: i32) { *out = attribute(which) }
        "cuDevicePrimaryCtxRetain"(out: &mut Handle, device: i32) { *out = 100 + device as Handle }
        "cuCtxGetCurrent"(out: &mut Handle) {
            *out = CONTEXTS.with_borrow(|all| *all.last().unwrap_or(&0))
        }
        "cuCtxPushCurrent_v2"(context: Handle) { CONTEXTS.with_borrow_mut(|all| all.push(context)) }
        "cuCtxPopCurrent_v2"() { CONTEXTS.with_borrow_mut(Vec::pop) }
        "cuCtxSetCurrent"(context: Handle) {
            CONTEXTS.with_borrow_mut(|all| (all.pop(), all.push(context)))
        }
    }
    if CONTEXTS.with_borrow(|all| !all.is_empty()) => {
        "cuMemGetInfo_v2"(free: &mut usize) { *free = FREE }
        "cuMemAlloc_v2"(out: &mut usize, bytes: usize) {
            *out = state().allocate(bytes, DEVICE_MEMORY)
        }
        "cuMemAllocManaged"(out: &mut usize, bytes: usize) {
            *out = state().allocate(bytes, DEVICE_MEMORY);
            MANAGED_MEMORY.with_borrow_mut(|all| all.push(*out))
        }
        "cuMemHostAlloc"(out: &mut usize, bytes: usize) {
            *out = state().allocate(bytes, HOST_MEMORY)
        }
        "cuMemFree_v2"(at: usize) { return free(at, DEVICE_MEMORY) }
        "cuMemFreeHost"(at: usize) { return free(at, HOST_MEMORY) }
        "cuPointerGetAttributes"(_: u32, _: usize, out: &mut &mut i32, at: usize) {
            **out = state().memory_type(at)
        }
        "cuMemsetD8Async"(to: usize, value: u8, count: usize) { set(to, value, count) }
        "cuMemsetD16Async"(to: usize, value: u16, count: usize) { set(to, value, count) }
        "cuMemsetD32Async"(to: usize, value: u32, count: usize) { set(to, value, count) }
        "cuMemcpyAsync"(to: usize, from: usize, bytes: usize) {
            let mut state = state();
            let work = move || (to as *mut u8).copy_from_nonoverlapping(from as _, bytes);
            state.pending.push_back(Box::new(work));
            if state.memory_type(to) == 0 || state.memory_type(from) == 0 {
                state.pageable_copies += 1;
                state.run_until(usize::MAX);
            }
        }
        "cuStreamSynchronize"() { state().run_until(usize::MAX) }
        "cuEventCreate"(out: &mut Handle) {
            let mut state = state();
            *out = state.events.len();
            state.events.push((0, 0));
        }
        "cuEventRecord"(event: Handle) {
            let mut state = state();
            state.events[event] = (state.finished + state.pending.len(), NANOSECONDS.get());
        }
        "cuEventSynchronize"(event: Handle) { finish(event) }
        "cuEventQuery"(event: Handle) {
            finish(event);
            return FAULT.get();
        }
        "cuEventElapsedTime"(out: &mut f32, start: Handle, end: Handle) {
            let events = &state().events;
            *out = ((events[end].1 as f64 - events[start].1 as f64) / 1e6) as f32;
        }
        "cuFuncGetAttribute"(out: &mut i32, which: i32) {
            *out = if which == KERNEL_THREADS { 512 } else { 0 }
        }
        "cuFuncSetAttribute"(_: Handle, _: i32, bytes: u32) { DYNAMIC_LIMIT.set(bytes) }
        "cuLaunchKernel"(
            _: Handle, gx: u32, gy: u32, gz: u32, bx: u32, by: u32, bz: u32, shared: u32, _: Handle,
            args: &[*const u32; 4]
        ) {
            let [a, b, c, d] = args.map(|arg| arg.read_unaligned());
            LAUNCH.set([gx, gy, gz, bx, by, bz, shared, a, b, c, d]);
            KERNELS.with_borrow_mut(|all| all.push((false, gx, a)));
            return if shared > DYNAMIC_LIMIT.get() { INVALID_VALUE } else { 0 };
        }
        "cuModuleUnload"() { DESTROYED.with_borrow_mut(|all| all.push("module")) }
        "cuGraphDestroy"() { DESTROYED.with_borrow_mut(|all| all.push("graph")) }
        "cuGraphExecDestroy"() { DESTROYED.with_borrow_mut(|all| all.push("executable")) }
        "cuGraphCreate"(out: &mut Handle) {
            *out = 1;
            GRAPH.take()
        }
        "cuGraphInstantiateWithFlags"(out: &mut Handle) { *out = 2 }
        "cuGraphAddKernelNode_v2"(
            out: &mut Handle, _: Handle, before: *const Handle, count: usize, node: &KernelNode
        ) {
            *out = GRAPH.with_borrow(Vec::len);
            assert_eq!((count > 0).then(|| *before), out.checked_sub(1), "nodes make a chain");
            GRAPH.with_borrow_mut(|all| all.push(in_graph(node)))
        }
        "cuGraphExecKernelNodeSetParams_v2"(_: Handle, at: Handle, node: &KernelNode) {
            UPDATES.set(UPDATES.get() + 1);
            GRAPH.with_borrow_mut(|all| all[at] = in_graph(node))
        }
        "cuGraphLaunch"() { KERNELS.with_borrow_mut(|all| all.extend(GRAPH.with_borrow(Vec::clone))) }
    }
}

/// # Safety
/// The kernel's first argument has at least four bytes.
unsafe fn in_graph(node: &KernelNode) -> (bool, u32, u32) {
    // SAFETY: the list of arguments has an address of such a value first.
    (true, node.grid[0], unsafe { (*node.arguments).cast::<u32>().read_unaligned() })
}

fn finish(event: Handle) {
    let mut state = state();
    let (before, _) = state.events[event];
    state.run_until(before);
}

/// Two new cards.
pub fn cards() -> Vec<&'static Card> {
    cards_of(Vendor::Nvidia)
}

/// A new card of ROCm 7, which has an architecture and does nothing.
#[cfg(target_os = "linux")]
pub fn amd_cards() -> Vec<&'static Card> {
    cards_of(Vendor::Amd)
}

fn cards_of(vendor: Vendor) -> Vec<&'static Card> {
    // SAFETY: each function reads a prefix of the real one's arguments, which C's calling
    // convention allows.
    list(unsafe { Api::bind(vendor, &|name| Ok(symbol(name))) }.unwrap()).unwrap()
}
