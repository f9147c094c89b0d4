//! The kernels that anyq's own compiler does not take, such as SPIR-V. An installed OpenCL driver
//! for the CPU compiles and runs them, in place on the device's own memory. It is loaded when its
//! compiler is first asked for.

use crate::{
    Arg, Compiler, Context, Device, HostTask, KernelLimits, NdRange, Result, Signature, error,
    opencl,
};
use smallvec::SmallVec;
use std::any::Any;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::Duration;

struct CpuOpenCl {
    device: Arc<dyn Device>,
    context: Box<dyn Context>,
    process: u32,
}

fn driver() -> Result<&'static CpuOpenCl> {
    static DRIVER: OnceLock<Result<CpuOpenCl>> = OnceLock::new();
    let start = || {
        let device = opencl::cpu_device()?;
        let context = device.open(std::slice::from_ref(&device))?;
        Ok(CpuOpenCl { device, context, process: std::process::id() })
    };
    let driver = match DRIVER.get_or_init(start) {
        Ok(driver) if driver.process == std::process::id() => Ok(driver),
        Ok(_) => Err(opencl::forked()),
        Err(error) => Err(error.clone()),
    };
    driver.map_err(|error| error.during("native_cpu needs an OpenCL driver for SPIR-V"))
}

pub(super) fn compiler() -> Result<&'static Compiler> {
    driver()?.device.compiler()
}

/// The context that compiles and loads for every native device. Its only device is number 0.
pub(super) fn context() -> Result<&'static dyn Context> {
    Ok(&*driver()?.context)
}

/// The driver's module.
pub(super) struct Module(pub Box<dyn crate::Module>);

impl crate::Module for Module {
    fn kernel(&self, signature: &Signature) -> Result<Arc<dyn crate::Kernel>> {
        driver()?;
        let inner = self.0.kernel(signature)?;
        let mut limits = inner.limits().clone();
        limits.work_group_size = limits.work_group_size.min(super::info::WORK_GROUP_SIZE);
        Ok(Arc::new(Kernel { inner, limits }))
    }
}

struct Kernel {
    inner: Arc<dyn crate::Kernel>,
    limits: KernelLimits,
}

impl crate::Kernel for Kernel {
    fn limits(&self) -> &KernelLimits {
        &self.limits
    }
}

/// An [`Arg`] that can wait for its turn.
enum Saved {
    Pointer(usize, usize),
    Value(SmallVec<[u8; 16]>),
    Local(usize),
}

impl Saved {
    fn new(arg: &Arg<'_>) -> Self {
        match *arg {
            Arg::Pointer(address, bytes) => Self::Pointer(address as usize, bytes),
            Arg::Value(bytes) => Self::Value(bytes.into()),
            Arg::Local(bytes) => Self::Local(bytes),
        }
    }

    fn arg(&self) -> Arg<'_> {
        match *self {
            Self::Pointer(address, bytes) => Arg::Pointer(address as *mut u8, bytes),
            Self::Value(ref bytes) => Arg::Value(bytes),
            Self::Local(bytes) => Arg::Local(bytes),
        }
    }
}

/// The driver's queue behind a native one, made at the first launch.
#[derive(Clone, Default)]
pub(super) struct Launcher(Arc<Mutex<Option<Box<dyn crate::Queue>>>>);

impl Launcher {
    /// Returns the task that sees a launch through. If it is the launch's turn `now`, the kernel
    /// starts at once, and the task only waits for it.
    ///
    /// # Safety
    /// As for [`crate::Queue::launch`], until the task has run.
    pub unsafe fn task(
        &self,
        kernel: &dyn crate::Kernel,
        range: NdRange,
        args: &[Arg<'_>],
        now: bool,
    ) -> Result<HostTask> {
        let context = context()?;
        let kernel = (kernel as &dyn Any).downcast_ref::<Kernel>();
        let kernel =
            kernel.ok_or_else(|| error!(Placement, "the kernel is of another back end"))?;
        let (launcher, kernel) = (self.clone(), Arc::clone(&kernel.inner));
        let start = move |args: &[Arg<'_>]| {
            let mut slot = launcher.0.lock().unwrap_or_else(PoisonError::into_inner);
            let queue = match &mut *slot {
                Some(queue) => queue,
                none => none.insert(context.queue(0, false)?),
            };
            // SAFETY: the caller checked the arguments and the range against this kernel, and
            // this device takes any host pointer.
            unsafe { queue.launch(&*kernel, &range, args) }?;
            queue.mark()
        };
        let finish = |marker: Arc<dyn crate::Marker>| marker.wait(Duration::MAX).map(drop);
        if now {
            let marker = start(args)?;
            return Ok(Box::new(move || finish(marker)));
        }
        let saved: Vec<_> = args.iter().map(Saved::new).collect();
        Ok(Box::new(move || finish(start(&saved.iter().map(Saved::arg).collect::<Vec<_>>())?)))
    }
}
