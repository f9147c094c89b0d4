//! A driver that runs work as late as it may, fails on request, and poisons freed memory.

use anyq_runtime::hal::{self, Arg, Binary, Compiler, NdRange, Signature, Source};
use anyq_runtime::{
    Aspect, Backend, Context, DataType, DeviceInfo, KernelLimits, Language, Param, ParamKind,
    Platform, Queue, QueueOptions, Result, UsmKind, bail, error,
};
use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

pub const MEMORY: usize = 1 << 20;
const POISON: u8 = 0xdd;

/// What the tests see of the driver, and how they steer it.
#[derive(Default)]
pub struct State {
    /// The size of each live allocation, by address.
    pub live: BTreeMap<usize, usize>,
    pub allocations: usize,
    /// Calls that can fail, so far.
    pub calls: usize,
    /// The call with this number fails.
    pub fail_at: Option<usize>,
    /// Kernels fail when they run.
    pub kernels_fault: bool,
    /// Freed memory stays mapped, so that a late use reads poison instead of crashing.
    arena: Vec<Vec<u128>>,
}

#[derive(Clone, Default)]
pub struct Mock(Arc<Mutex<State>>);

impl Mock {
    pub fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap()
    }

    /// A queue in a new context of a new device.
    pub fn queue(&self) -> Result<Queue> {
        let mut info = DeviceInfo::default();
        info.name = "mock".into();
        info.aspects =
            vec![Aspect::Gpu, Aspect::UsmDeviceAllocations, Aspect::UsmSharedAllocations];
        (info.global_mem_size, info.usm_alignment) = (MEMORY as u64, 16);
        let compiler = Compiler { identity: "mock".into(), languages: vec![Language::OpenClC] };
        let device = Arc::new(Device { mock: self.clone(), info, compiler });
        let found = hal::Platform { info: Default::default(), devices: vec![device] };
        let devices = Platform::unlisted(Backend::OpenCl, found).devices();
        Queue::with_options(&Context::new(devices)?, &devices[0], QueueOptions::default())
    }

    fn call(&self, name: &'static str) -> Result<()> {
        let mut state = self.state();
        state.calls += 1;
        match state.fail_at == Some(state.calls) {
            true => Err(error!(Driver, "failed on request").with_native(name, -1)),
            false => Ok(()),
        }
    }
}

struct Device {
    mock: Mock,
    info: DeviceInfo,
    compiler: Compiler,
}

impl hal::Device for Device {
    fn info(&self) -> &DeviceInfo {
        &self.info
    }

    fn free_memory(&self) -> Option<u64> {
        Some((MEMORY - self.mock.state().live.values().sum::<usize>()) as u64)
    }

    fn compiler(&self) -> Result<&Compiler> {
        self.mock.call("compiler").map(|()| &self.compiler)
    }

    fn open(&self, _: &[Arc<dyn hal::Device>]) -> Result<Box<dyn hal::Context>> {
        self.mock.call("open")?;
        Ok(Box::new(self.mock.clone()))
    }

    fn native(&self) -> usize {
        0
    }
}

impl hal::Context for Mock {
    fn allocate(&self, _: usize, _: UsmKind, bytes: usize, _: usize) -> Result<*mut u8> {
        self.call("allocate")?;
        let mut state = self.state();
        if state.live.values().sum::<usize>() + bytes > MEMORY {
            bail!(OutOfMemory, "the mock is full");
        }
        let mut block = vec![0u128; bytes.div_ceil(16)];
        let pointer = block.as_mut_ptr().cast::<u8>();
        state.arena.push(block);
        state.live.insert(pointer.addr(), bytes);
        state.allocations += 1;
        Ok(pointer)
    }

    unsafe fn free(&self, _: usize, _: UsmKind, pointer: *mut u8, bytes: usize, _: usize) {
        assert_eq!(self.state().live.remove(&pointer.addr()), Some(bytes));
        // SAFETY: the arena still holds the block.
        unsafe { pointer.write_bytes(POISON, bytes) }
    }

    fn queue(&self, _: usize, _: bool) -> Result<Box<dyn hal::Queue>> {
        self.call("queue")?;
        Ok(Box::new(LateQueue { mock: self.clone(), work: Arc::default() }))
    }

    /// Any source is one kernel, `increment`, which adds 1 to each byte in its range.
    fn compile(&self, _: usize, _: &Source<'_>) -> Result<Binary> {
        self.call("compile")?;
        let params =
            vec![Param::new("bytes", ParamKind::Pointer, DataType::Opaque { bytes: None })];
        let kernel = Signature { name: "increment".into(), params, ..Signature::default() };
        Ok(Binary { image: Vec::new(), kernels: vec![kernel] })
    }

    fn load(&self, _: usize, _: &Binary) -> Result<Box<dyn hal::Module>> {
        self.call("load")?;
        Ok(Box::new(self.clone()))
    }
}

impl hal::Module for Mock {
    fn kernel(&self, _: &Signature) -> Result<Arc<dyn hal::Kernel>> {
        self.call("kernel")?;
        Ok(Arc::new(Increment(KernelLimits::default())))
    }
}

struct Increment(KernelLimits);

impl hal::Kernel for Increment {
    fn limits(&self) -> &KernelLimits {
        &self.0
    }
}

#[derive(Default)]
struct Work {
    waiting: VecDeque<hal::HostTask>,
    /// The outcome of each command that has run.
    done: Vec<Result<()>>,
    marked: usize,
}

struct LateQueue {
    mock: Mock,
    work: Arc<Mutex<Work>>,
}

impl LateQueue {
    fn push(
        &self,
        name: &'static str,
        command: impl FnOnce() -> Result<()> + Send + 'static,
    ) -> Result<()> {
        self.mock.call(name)?;
        self.work.lock().unwrap().waiting.push_back(Box::new(command));
        Ok(())
    }
}

/// # Safety
/// The runtime keeps the memory of a queued command alive: that is what is being tested.
unsafe fn bytes_at<'a>(address: usize, len: usize) -> &'a mut [u8] {
    // SAFETY: the caller's contract.
    unsafe { std::slice::from_raw_parts_mut(std::ptr::with_exposed_provenance_mut(address), len) }
}

impl hal::Queue for LateQueue {
    unsafe fn copy(&mut self, to: *mut u8, from: *const u8, bytes: usize) -> Result<()> {
        let (to, from) = (to.expose_provenance(), from.expose_provenance());
        assert!(to.abs_diff(from) >= bytes, "the ranges of a copy overlap");
        self.push("copy", move || {
            let from = std::ptr::with_exposed_provenance(from);
            // SAFETY: the contract of `hal::Queue::copy`.
            unsafe { bytes_at(to, bytes).as_mut_ptr().copy_from(from, bytes) };
            Ok(())
        })
    }

    unsafe fn fill(&mut self, to: *mut u8, pattern: &[u8], bytes: usize) -> Result<()> {
        let (to, filled) = (to.expose_provenance(), pattern.repeat(bytes / pattern.len()));
        self.push("fill", move || {
            // SAFETY: the contract of `hal::Queue::fill`.
            unsafe { bytes_at(to, bytes) }.copy_from_slice(&filled);
            Ok(())
        })
    }

    unsafe fn launch(
        &mut self,
        _: &dyn hal::Kernel,
        range: &NdRange,
        args: &[Arg<'_>],
    ) -> Result<()> {
        let &[Arg::Pointer(pointer, _)] = args else { panic!("unchecked arguments") };
        let (address, len) = (pointer.expose_provenance(), range.global[0]);
        let fault = self.mock.state().kernels_fault;
        self.push("launch", move || {
            if fault {
                bail!(Execution, "the kernel faulted");
            }
            // SAFETY: the contract of `hal::Queue::launch`.
            unsafe { bytes_at(address, len) }.iter_mut().for_each(|byte| *byte += 1);
            Ok(())
        })
    }

    fn mark(&mut self) -> Result<Arc<dyn hal::Marker>> {
        self.mock.call("mark")?;
        let mut work = self.work.lock().unwrap();
        let covers = work.marked..work.done.len() + work.waiting.len();
        work.marked = covers.end;
        Ok(Arc::new(Marker { work: self.work.clone(), covers }))
    }

    fn wait_for(&mut self, marker: &Arc<dyn hal::Marker>) -> Result<()> {
        let marker = marker.clone();
        self.push("wait_for", move || marker.wait(Duration::MAX).map(drop))
    }

    fn native(&self) -> usize {
        0
    }
}

struct Marker {
    work: Arc<Mutex<Work>>,
    covers: std::ops::Range<usize>,
}

impl hal::Marker for Marker {
    fn is_done(&self) -> Result<bool> {
        match self.work.lock().unwrap().done.get(self.covers.clone()) {
            Some(outcomes) => outcomes.iter().cloned().collect::<Result<()>>().map(|()| true),
            None => Ok(false),
        }
    }

    fn wait(&self, _: Duration) -> Result<bool> {
        // Unlocked while a command runs, since it may wait for a queue that waits for this one.
        let next = || {
            let mut work = self.work.lock().unwrap();
            (work.done.len() < self.covers.end).then(|| work.waiting.pop_front()).flatten()
        };
        while let Some(command) = next() {
            let outcome = command();
            self.work.lock().unwrap().done.push(outcome);
        }
        self.is_done()
    }

    fn time(&self) -> Result<u64> {
        bail!(Unsupported, "the mock has no clock")
    }
}
