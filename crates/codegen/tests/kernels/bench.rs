//! Runs cases on devices.

use crate::case::Case;
use anyq_codegen::{Executor, KernelGenerator, KernelId, Target};
use anyq_ir::DType;
use anyq_runtime::hal::{Arg, Gemm, NdRange, Source};
use anyq_runtime::{Kernel, Program, Queue, Result, Usm, UsmKind, testing};

struct OnQueue {
    queue: Queue,
    blas: bool,
    kernels: Vec<Kernel>,
    memory: Vec<Usm>,
}

impl Executor for OnQueue {
    fn build(&mut self, target: &Target, source: &str, names: &[&str]) -> Result<KernelId> {
        let (language, code, options) = (target.language(), source.as_bytes(), target.options());
        let input = Source { language, code, options, constants: &[], kernels: None };
        let program = Program::build(&self.queue, &input).map_err(|error| error.during(source))?;
        self.kernels.extend(names.iter().map(|name| program.kernel(name).unwrap()));
        Ok(self.kernels.len() - names.len())
    }

    fn scratch(&mut self, bytes: usize) -> Result<usize> {
        let memory = self.queue.allocate(bytes, UsmKind::Device)?;
        self.queue.fill(&memory, &[0x5a], &[])?;
        self.memory.push(memory.clone());
        Ok(memory.as_ptr() as usize)
    }

    fn table(&mut self, bytes: &[u8]) -> Result<usize> {
        let address = self.scratch(bytes.len())?;
        self.queue.write(self.memory.last().unwrap(), bytes).map(|()| address)
    }

    fn zero(&mut self, address: usize, bytes: usize) -> Result<()> {
        // SAFETY: the range is scratch memory.
        self.queue
            .stream()
            .submit(&self.memory, |queue| unsafe { queue.fill(address as _, &[0], bytes) })
    }

    fn launch(&mut self, kernel: KernelId, range: &NdRange, args: &[Arg<'_>]) -> Result<()> {
        // SAFETY: a case names only its arena.
        unsafe { self.queue.stream().launch(&self.kernels[kernel], range, args, &self.memory) }
    }

    fn has_blas(&mut self) -> Result<bool> {
        self.queue.stream().submit([], |queue| Ok(self.blas && queue.blas()?.is_some()))
    }

    fn gemm(&mut self, gemm: &Gemm) -> Result<()> {
        // SAFETY: a case names only its arena.
        self.queue
            .stream()
            .submit(&self.memory, |queue| unsafe { queue.blas()?.unwrap().gemm(gemm) })
    }
}

/// A change to what a device says of itself, which selects other kernels.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Guise {
    /// None.
    Own,
    /// A GPU on which groups may wait for others, as far as that is safe.
    Gpu,
    /// A GPU with the least that OpenCL promises, no BLAS, and indices of 64 bits.
    ModestGpu,
}

impl Guise {
    pub const ALL: &[Self] = &[Self::Own, Self::Gpu, Self::ModestGpu];

    pub fn change(self, target: &mut Target) {
        match self {
            Self::Own => {}
            Self::Gpu => {
                target.groups_may_wait |= target.cpu;
                target.cpu = false;
            }
            Self::ModestGpu => {
                (target.cpu, target.groups_may_wait, target.atomic64) = (false, false, false);
                (target.max_group, target.local_bytes) = (64, 32 << 10);
                (target.always_wide, target.argument_bytes) = (true, 1024);
            }
        }
    }
}

pub struct Bench {
    pub name: String,
    guise: Guise,
    fp64: bool,
    generator: KernelGenerator,
    device: OnQueue,
}

impl Bench {
    /// One for each guise of each tested device that runs generated kernels.
    pub fn all(guises: &[Guise]) -> Vec<Self> {
        let mut all = Vec::new();
        for device in testing::devices().unwrap() {
            for &guise in guises.iter().filter(|_| device.hal().threads().is_none()) {
                let language = device.compiler().unwrap().languages[0];
                let mut target = Target::new(language, device.info()).unwrap();
                if guise == Guise::Gpu && !target.cpu && guises.contains(&Guise::Own) {
                    continue;
                }
                guise.change(&mut target);
                let (queue, blas) = (Queue::new(&device).unwrap(), guise != Guise::ModestGpu);
                all.push(Self {
                    name: format!("{device} as {guise:?}"),
                    guise,
                    fp64: target.fp64,
                    generator: KernelGenerator::new(target),
                    device: OnQueue { queue, blas, kernels: Vec::new(), memory: Vec::new() },
                });
            }
        }
        assert!(!all.is_empty(), "no tested device runs generated kernels: install a driver");
        all
    }

    /// The arena after the device has done the work.
    pub fn run(&mut self, case: &Case) -> Vec<u8> {
        let (queue, mut bytes) = (self.device.queue.clone(), case.arena.bytes.clone());
        let memory = queue.allocate(bytes.len(), UsmKind::Device).unwrap();
        queue.write(&memory, &bytes).unwrap();
        self.device.memory = vec![memory.clone()];
        let job = (case.job)(memory.as_ptr() as usize);
        let done = job.generate(&mut self.generator, &mut self.device);
        if let Err(error) = done.and_then(|()| queue.read(&mut bytes, &memory)) {
            panic!("{} on {}: {error}", case.name, self.name);
        }
        bytes
    }

    pub fn kernels_built(&self) -> usize {
        self.device.kernels.len()
    }
}

/// Fails, listing the differences, unless every device agrees with the CPU's loops on every case.
/// Compiling is slow, so the modest GPU gets only the cases whose first array is of type `modest`.
pub fn check(guises: &[Guise], modest: DType, cases: impl IntoIterator<Item = Case>) {
    let (mut benches, mut report) = (Bench::all(guises), String::new());
    let mut runs = 0;
    for case in cases {
        let expected = case.expected();
        for bench in benches.iter_mut().filter(|bench| bench.fp64 || !case.needs_fp64()) {
            if bench.guise == Guise::ModestGpu && case.dtype() != modest {
                continue;
            }
            runs += 1;
            for line in case.arena.differences(&bench.run(&case), &expected) {
                report += &format!("{} on {}: {line}\n", case.name, bench.name);
            }
        }
    }
    assert!(runs > 0, "no case suits a tested device");
    assert!(report.is_empty(), "\n{report}");
}
