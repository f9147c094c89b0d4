//! The engine for devices that compile kernels: it carries out what `anyq-codegen` decides.

mod ahead;
mod compile;

use super::{Engine, Work, labels};
use anyq_codegen::{Executor, KernelGenerator, KernelId, Target};
use anyq_ir::{
    ArrayProgram, Compact, Histogram, Launch, Matmul, Pipeline, Random, Scan, Scatter, Search,
    Segments, Select, Sort, SparseProduct,
};
use anyq_plan::{SharedRows, Task};
use anyq_runtime::hal::{Arg, DeviceType, Factorisation, Fourier, Gemm, NdRange};
use anyq_runtime::host::uninterruptible;
use anyq_runtime::{Error, Kernel, Queue, Result, Usm, UsmKind, blocking, error};
use compile::{PRINT, build};
use std::convert::Infallible;

/// Makes a CPU run the kernels that a GPU would, so that tests reach them without one.
const AS_GPU: &str = "ANYQ_TEST_GPU_KERNELS";
/// The most kernels that a queue keeps loaded, and the most programs that it remembers. Past that it
/// starts afresh, and those that are still in use come back from the context or from the disk.
const CAPACITY: usize = 4096;

fn is_set(variable: &str) -> bool {
    std::env::var(variable).is_ok_and(|value| !matches!(value.trim(), "" | "0"))
}

/// Whether `queue`, which is not the host's, is to run the kernels that only pay on a GPU.
pub(crate) fn is_like_gpu(queue: &Queue) -> bool {
    queue.device().info().device_type() != DeviceType::Cpu || is_set(AS_GPU)
}

pub(crate) struct GeneratedEngine {
    /// `None` until the first kernel, since it takes the compiler to know the language.
    generator: Option<KernelGenerator>,
    kernels: Vec<Kernel>,
    /// The sources that could not be built ahead, each for the launch that needs it to report.
    failed: Vec<(String, Error)>,
    /// The same for the compiler itself, and the next launch.
    unready: Option<Error>,
    capacity: usize,
    /// Whether the queue has a vendor's matrix products, once that has been asked.
    has_blas: Option<bool>,
    /// The same for Fourier transforms.
    has_fft: Option<bool>,
}

impl GeneratedEngine {
    pub(crate) fn new(_queue: &Queue) -> Self {
        Self {
            generator: None,
            kernels: Vec::new(),
            failed: Vec::new(),
            unready: None,
            capacity: CAPACITY,
            has_blas: None,
            has_fft: None,
        }
    }

    /// # Safety
    /// `work` names only memory that is valid until what it launches is done.
    unsafe fn submit(
        &mut self,
        Work { queue, memory }: Work<'_>,
        work: impl FnOnce(&mut KernelGenerator, &mut dyn Executor) -> Result<()>,
    ) -> Result<()> {
        self.unready.take().map_or(Ok(()), Err)?;
        let remembered = self.generator.as_ref().map_or(0, KernelGenerator::remembered);
        if remembered.max(self.kernels.len()) > self.capacity {
            self.generator = None;
            // Queued work keeps its own kernels. A driver may wait for it to unload the others.
            blocking(|| self.kernels.clear());
        }
        let generator = ready(&mut self.generator, queue)?;
        let (kernels, failed, has_blas) = (&mut self.kernels, &mut self.failed, &mut self.has_blas);
        work(
            generator,
            &mut EngineCall {
                queue,
                memory,
                kernels,
                failed,
                has_blas,
                scratch: Vec::new(),
                has_begun: false,
            },
        )
    }
}

/// The generator, which is made if there is none yet.
fn ready<'a>(
    generator: &'a mut Option<KernelGenerator>,
    queue: &Queue,
) -> Result<&'a mut KernelGenerator> {
    match generator {
        Some(generator) => Ok(generator),
        None => {
            let device = queue.device();
            let mut target = Target::new(device.compiler()?.languages[0], device.info())?;
            target.cpu &= !is_set(AS_GPU);
            Ok(generator.insert(KernelGenerator::new(target)))
        }
    }
}

/// One call of the engine.
struct EngineCall<'a> {
    queue: &'a Queue,
    memory: &'a [&'a Usm],
    kernels: &'a mut Vec<Kernel>,
    failed: &'a mut Vec<(String, Error)>,
    has_blas: &'a mut Option<bool>,
    scratch: Vec<Usm>,
    /// Whether a kernel has been launched. The call then cannot stop, for it may have changed an operand.
    has_begun: bool,
}

impl EngineCall<'_> {
    /// The operands and the scratch memory.
    fn owned(&self) -> impl Iterator<Item = &Usm> {
        self.memory.iter().copied().chain(&self.scratch)
    }
}

impl Executor for EngineCall<'_> {
    fn build(&mut self, target: &Target, source: &str, names: &[&str]) -> Result<KernelId> {
        if is_set(PRINT) {
            eprintln!("// {} in {}\n{source}", names.join(", "), target.language());
        }
        if let Some(at) = self.failed.iter().position(|(failed, _)| failed == source) {
            return Err(self.failed.swap_remove(at).1);
        }
        let program = build(self.queue, target, source)?;
        let kernels = names.iter().map(|name| program.kernel(name)).collect::<Result<Vec<_>>>()?;
        self.kernels.extend(kernels);
        Ok(self.kernels.len() - names.len())
    }

    fn scratch(&mut self, bytes: usize) -> Result<usize> {
        let memory = self.queue.stream().allocate(bytes, UsmKind::Device)?;
        let address = memory.as_ptr() as usize;
        self.scratch.push(memory);
        Ok(address)
    }

    fn table(&mut self, bytes: &[u8]) -> Result<usize> {
        let address = self.scratch(bytes.len())?;
        self.queue.stream().write(&self.scratch[self.scratch.len() - 1], bytes).map(|()| address)
    }

    fn zero(&mut self, address: usize, bytes: usize) -> Result<()> {
        // SAFETY: the range is scratch memory, and a whole number of 32-bit words.
        self.queue.stream().submit_work("fill", &self.scratch, |queue| unsafe {
            queue.fill(address as _, &[0; 4], bytes)
        })
    }

    fn launch(&mut self, kernel: KernelId, range: &NdRange, args: &[Arg<'_>]) -> Result<()> {
        let (has_begun, stream) =
            (std::mem::replace(&mut self.has_begun, true), self.queue.stream());
        // SAFETY: the generator wrote the kernel for these arguments, which lead to scratch memory
        // or to what the caller of `submit` vouches for.
        let launch = || unsafe { stream.launch(&self.kernels[kernel], range, args, self.owned()) };
        if has_begun { uninterruptible(launch) } else { launch() }
    }

    fn has_blas(&mut self) -> Result<bool> {
        let load =
            || blocking(|| self.queue.stream().submit([], |queue| Ok(queue.blas()?.is_some())));
        let known = self.has_blas.map_or_else(load, Ok)?;
        Ok(*self.has_blas.insert(known))
    }

    fn gemm(&mut self, gemm: &Gemm) -> Result<()> {
        self.queue.stream().submit_work("gemm", self.owned(), |queue| {
            let blas = queue.blas()?.ok_or_else(|| error!(Unsupported, "no BLAS is installed"))?;
            // SAFETY: the generator's addresses lead to scratch memory or to what the caller of
            // `submit` vouches for, and the submission keeps both alive.
            unsafe { blas.gemm(gemm) }
        })
    }
}

/// Each method hands its description to the generator's method of the same name.
macro_rules! forward {
    ($($method:ident($type:ty);)+) => {$(
        unsafe fn $method(&mut self, work: Work<'_>, what: $type) -> Result<()> {
            let _label = labels::primitive(what);
            // SAFETY: the description's addresses are valid, and lie in `work.memory`, which each
            // submission keeps alive.
            unsafe { self.submit(work, |generator, work| generator.$method(work, what)) }
        }
    )+};
}

impl Engine for GeneratedEngine {
    unsafe fn run(
        &mut self,
        work: Work<'_>,
        program: &ArrayProgram,
        launch: &Launch,
    ) -> Result<()> {
        // SAFETY: the bindings are valid, and lie in `work.memory`, which each launch keeps alive.
        unsafe { self.submit(work, |generator, work| generator.run(work, program, launch)) }
    }

    fn expect(&mut self, queue: &Queue, mut tasks: &[&Task]) {
        // A plain fill or copy may be left to the driver, which needs no compiler for it.
        let computes =
            |program: &ArrayProgram| program.instructions.len() > 1 || program.reduction.is_some();
        // A source that is printed comes before its build, which may be what crashes.
        if !tasks.iter().any(|task| computes(&task.kernel.program)) || is_set(PRINT) {
            return;
        }
        let generator = match ready(&mut self.generator, queue) {
            Ok(generator) => generator,
            Err(error) => return self.unready = Some(error),
        };
        let mut launches = Vec::new();
        while let Some(&task) = tasks.first() {
            // A pipeline is one kernel, which depends on where its temporaries go.
            let pipeline = SharedRows::find(tasks.iter().copied(), || generator.longest_row());
            let program = &task.kernel.program;
            if pipeline.is_none() && computes(program) && !generator.knows(program) {
                let Ok(()) = task.clone().for_each_piece(&mut |launch| {
                    launches.push((program, launch.clone()));
                    Ok::<_, Infallible>(())
                });
            }
            tasks = &tasks[pipeline.map_or(1, |rows| rows.tasks)..];
        }
        self.failed = ahead::build_all(queue, generator.target(), &launches);
    }

    fn longest_row(&mut self, queue: &Queue) -> usize {
        // Without a compiler, it is the launch that says so.
        ready(&mut self.generator, queue).map_or(0, |generator| generator.longest_row())
    }

    unsafe fn pipeline(&mut self, work: Work<'_>, pipeline: &Pipeline) -> Result<()> {
        // SAFETY: each stage's bindings are valid, and lie in `work.memory`, which each launch
        // keeps alive.
        unsafe { self.submit(work, |generator, work| generator.pipeline(work, pipeline)) }
    }

    fn fourier_rank(&mut self, queue: &Queue) -> Result<usize> {
        let load = || blocking(|| queue.stream().submit([], |queue| Ok(queue.fft().is_some())));
        let known = self.has_fft.map_or_else(load, Ok)?;
        Ok(if *self.has_fft.insert(known) { 3 } else { 0 })
    }

    unsafe fn fourier(
        &mut self,
        work: Work<'_>,
        fourier: &Fourier,
        input: usize,
        output: usize,
    ) -> Result<()> {
        let (stream, absent) =
            (work.queue.stream(), || error!(Unsupported, "no FFT library is installed"));
        let prepare =
            || stream.submit([], |queue| queue.fft().ok_or_else(absent)?.prepare(fourier));
        let workspace = stream.allocate(blocking(prepare)?, UsmKind::Device)?;
        let _label = labels::primitive(fourier);
        stream.submit_work("fft", work.memory.iter().copied().chain([&workspace]), |queue| {
            let (fft, workspace) = (queue.fft().ok_or_else(absent)?, workspace.as_ptr() as usize);
            // SAFETY: the input and the output are valid on the device, the workspace has the size
            // that `prepare` asked for, and the submission keeps all three alive.
            unsafe { fft.run(fourier, input, output, workspace) }
        })
    }

    forward! {
        scan(&Scan);
        sort(&Sort);
        select(&Select<'_>);
        search(&Search);
        compact(&Compact);
        histogram(&Histogram<'_>);
        segments(&Segments);
        sparse_product(&SparseProduct);
        scatter(&Scatter);
        random(&Random);
        matmul(&Matmul);
        factorise(&Factorisation);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use anyq_ir::{DType, Reducer};
    use anyq_runtime::testing;

    #[test]
    #[ignore = "needs a driver"]
    fn a_full_engine_unloads_its_kernels_and_goes_on() -> Result<()> {
        let mut devices = testing::devices()?;
        devices.retain(|device| device.hal().threads().is_none());
        assert!(!devices.is_empty(), "no tested device runs generated kernels");
        for device in devices {
            let queue = Queue::new(&device)?;
            let mut engine = GeneratedEngine { capacity: 0, ..GeneratedEngine::new(&queue) };
            let allocate = || queue.allocate(12, UsmKind::Device);
            let memory = [allocate()?, allocate()?, allocate()?];
            queue.write(&memory[0], bytemuck::cast_slice(&[2, 3, 4]))?;
            let mut loaded = Vec::new();
            for (at, reducer) in [Reducer::Sum, Reducer::Max].into_iter().enumerate() {
                let [input, output] = [at, at + 1].map(|at| memory[at].as_ptr() as usize);
                let scan = Scan { reducer, dtype: DType::I32, shape: [1, 3, 1], input, output };
                // SAFETY: both addresses are of three elements in the memory that is named.
                unsafe { engine.scan(Work { queue: &queue, memory: &memory.each_ref() }, &scan) }?;
                loaded.push(engine.kernels.len());
            }
            let mut result = [0; 3];
            queue.read(bytemuck::cast_slice_mut(&mut result), &memory[2])?;
            assert_eq!((result, loaded[1]), ([2, 5, 9], loaded[0]));
        }
        Ok(())
    }
}
