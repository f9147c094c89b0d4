//! A piece of work together with the memory that it runs on.

use anyq_codegen::{Executor, KernelGenerator};
use anyq_ir::*;
use anyq_runtime::Result;

pub enum Job {
    Run(ArrayProgram, Box<Launch>),
    Pipeline(Pipeline),
    Scan(Scan),
    Sort(Sort),
    Select(Select<'static>),
    Search(Search),
    Histogram([Binning; 1], Histogram<'static>),
    Segments(Segments),
    Sparse(SparseProduct),
    Random(Random),
    Compact(Compact),
    Scatter(Scatter),
    Matmul(Matmul),
}

struct OneThread;

impl anyq_cpu::Threads for OneThread {
    fn count(&self) -> usize {
        1
    }

    fn for_each(&self, count: usize, task: &(dyn Fn(usize) + Sync)) {
        (0..count).for_each(task);
    }
}

impl Job {
    pub fn generate(
        &self,
        generator: &mut KernelGenerator,
        device: &mut dyn Executor,
    ) -> Result<()> {
        match self {
            Self::Run(program, launch) => generator.run(device, program, launch),
            Self::Pipeline(pipeline) => generator.pipeline(device, pipeline),
            Self::Scan(scan) => generator.scan(device, scan),
            Self::Sort(sort) => generator.sort(device, sort),
            Self::Select(select) => generator.select(device, select),
            Self::Histogram(axes, job) => generator.histogram(device, &Histogram { axes, ..*job }),
            Self::Segments(segments) => generator.segments(device, segments),
            Self::Sparse(product) => generator.sparse_product(device, product),
            Self::Random(random) => generator.random(device, random),
            Self::Search(search) => generator.search(device, search),
            Self::Compact(compact) => generator.compact(device, compact),
            Self::Scatter(scatter) => generator.scatter(device, scatter),
            Self::Matmul(matmul) => generator.matmul(device, matmul),
        }
    }
}

/// An array in an [`Arena`].
struct Region {
    name: String,
    dtype: DType,
    start: usize,
    len: usize,
    tolerance: Tolerance,
}

/// How far a floating-point result may be from the right one.
#[derive(Clone, Copy, Default)]
pub struct Tolerance {
    /// In steps of the type at the size of the right value, or at `floor` if that is larger.
    pub ulps: f64,
    pub floor: f64,
    /// Whether a zero may have the other sign.
    pub any_zero: bool,
    /// Whether the part beside a NaN may have the other sign.
    pub any_sign_with_nan: bool,
}

/// All the arrays of a case, with gaps between them that show a stray write.
#[derive(Default)]
pub struct Arena {
    pub bytes: Vec<u8>,
    regions: Vec<Region>,
}

impl Arena {
    /// Adds an array, and returns its offset, a multiple of 16.
    pub fn add(&mut self, dtype: DType, len: usize, element: impl FnMut(usize) -> Scalar) -> usize {
        let start = self.output("input", dtype, len);
        let places = self.bytes[start..].chunks_mut(dtype.size());
        for (scalar, place) in (0..len).map(element).zip(places) {
            place.copy_from_slice(scalar.cast(dtype).as_bytes());
        }
        start
    }

    pub fn output(&mut self, name: &str, dtype: DType, len: usize) -> usize {
        let start = self.bytes.len() + 64;
        self.bytes.resize((start + len * dtype.size()).next_multiple_of(16) + 64, 0xa5);
        self.regions.push(Region {
            name: name.into(),
            dtype,
            start,
            len,
            tolerance: Tolerance::default(),
        });
        start
    }

    /// Sets the tolerance of the last array, which is otherwise none.
    pub fn allow(&mut self, tolerance: Tolerance) {
        self.regions.last_mut().unwrap().tolerance = tolerance;
    }

    /// Lines that say how `got` differs from `wanted`, a few for each array.
    pub fn differences(&self, got: &[u8], wanted: &[u8]) -> Vec<String> {
        let (mut lines, mut end) = (Vec::new(), 0);
        for region in self.regions.iter().filter(|_| got != wanted) {
            if got[end..region.start] != wanted[end..region.start] {
                lines.push(format!("a stray write before {}", region.name));
            }
            end = region.start + region.len * region.dtype.size();
            let wrong = (0..region.len).filter(|&at| !region.agrees(got, wanted, at));
            lines.extend(wrong.take(3).map(|at| {
                let inputs =
                    self.regions.iter().filter(|r| r.name == "input" && r.len == region.len);
                let inputs: Vec<_> = inputs.map(|r| r.get(&self.bytes, at).to_string()).collect();
                let (name, got, wanted) =
                    (&region.name, region.get(got, at), region.get(wanted, at));
                format!("{name}[{at}] is {got}, not {wanted}; the inputs there are {inputs:?}")
            }));
        }
        if got != wanted && got[end..] != wanted[end..] {
            lines.push("a stray write at the end".into());
        }
        lines
    }
}

impl Region {
    fn bytes<'a>(&self, arena: &'a [u8], at: usize) -> &'a [u8] {
        &arena[self.start + at * self.dtype.size()..][..self.dtype.size()]
    }

    fn get(&self, arena: &[u8], at: usize) -> Scalar {
        Value::from_bytes(self.dtype, self.bytes(arena, at)).to_scalar()
    }

    fn agrees(&self, got: &[u8], wanted: &[u8], at: usize) -> bool {
        if self.bytes(got, at) == self.bytes(wanted, at) {
            return true;
        }
        let (epsilon, tiny) = match self.dtype.real() {
            DType::F16 => (f16::EPSILON.into(), f16::MIN_POSITIVE.into()),
            DType::F32 => (f32::EPSILON.into(), f32::MIN_POSITIVE.into()),
            DType::F64 => (f64::EPSILON, f64::MIN_POSITIVE),
            _ => return false,
        };
        let [got, wanted] = [got, wanted].map(|arena| self.get(arena, at).to_complex());
        let sizes = [wanted.re, wanted.im].into_iter().filter(|part| part.is_finite());
        let Tolerance { ulps, floor, any_zero, any_sign_with_nan } = self.tolerance;
        let unsigned = any_sign_with_nan && wanted.is_nan();
        let allowed = ulps * epsilon * sizes.map(f64::abs).fold(floor.max(tiny), f64::max);
        [(got.re, wanted.re), (got.im, wanted.im)].into_iter().all(|(got, wanted)| {
            let got = if unsigned { got.copysign(wanted) } else { got };
            let both_zero = got == 0.0 && wanted == 0.0 && !any_zero;
            let close = (got - wanted).abs() <= allowed && !both_zero;
            close || got.to_bits() == wanted.to_bits() || got.is_nan() && wanted.is_nan()
        })
    }
}

pub struct Case {
    pub name: String,
    pub arena: Arena,
    /// The work, given the address of the arena.
    pub job: Box<dyn Fn(usize) -> Job>,
}

impl Case {
    pub fn new(name: String, arena: Arena, job: impl Fn(usize) -> Job + 'static) -> Self {
        Self { name, arena, job: Box::new(job) }
    }

    /// A program, whose launch has offsets in the arena for addresses.
    pub fn program(name: String, arena: Arena, program: ArrayProgram, mut launch: Launch) -> Self {
        launch.collapse();
        Self::new(name, arena, move |base| {
            let mut launch = launch.clone();
            for (slot, binding) in launch.bindings.iter_mut().enumerate() {
                binding.address += program.slot_dtype(slot as Slot).map_or(0, |_| base);
            }
            Job::Run(program.clone(), launch.into())
        })
    }

    pub fn dtype(&self) -> DType {
        self.arena.regions[0].dtype
    }

    pub fn needs_fp64(&self) -> bool {
        self.arena.regions.iter().any(|region| region.dtype.needs_fp64())
    }

    /// The arena after the CPU's loops have done the work.
    pub fn expected(&self) -> Vec<u8> {
        let mut words = vec![0u128; self.arena.bytes.len() / 16];
        bytemuck::cast_slice_mut(&mut words).copy_from_slice(&self.arena.bytes);
        // SAFETY: the job names only arrays of the arena, of which this is an aligned copy.
        unsafe {
            match (self.job)(words.as_mut_ptr() as usize) {
                Job::Run(program, launch) => anyq_cpu::run(&program, &launch, &OneThread).unwrap(),
                Job::Pipeline(pipeline) => anyq_cpu::pipeline(&pipeline, &OneThread).unwrap(),
                Job::Scan(scan) => anyq_cpu::scan(&scan, &OneThread).unwrap(),
                Job::Sort(sort) => anyq_cpu::sort(&sort, &OneThread).unwrap(),
                Job::Select(select) => anyq_cpu::select(&select, &OneThread).unwrap(),
                Job::Histogram(axes, job) => {
                    anyq_cpu::histogram(&Histogram { axes: &axes, ..job }, &OneThread).unwrap();
                }
                Job::Segments(segments) => anyq_cpu::segments(&segments, &OneThread),
                Job::Sparse(product) => anyq_cpu::sparse_product(&product, &OneThread),
                Job::Random(random) => anyq_cpu::random(&random, &OneThread),
                Job::Search(search) => anyq_cpu::search(&search, &OneThread),
                Job::Compact(compact) => anyq_cpu::compact(&compact, &OneThread),
                Job::Scatter(scatter) => anyq_cpu::scatter(&scatter, &OneThread),
                Job::Matmul(matmul) => anyq_cpu::matmul(&matmul, &OneThread).unwrap(),
            }
        }
        bytemuck::cast_slice(&words).to_vec()
    }
}

/// Scrambled bits that are the same in every run.
pub fn noise(at: usize, seed: usize) -> u64 {
    let mut bits = (at as u64).wrapping_add((seed as u64) << 40).wrapping_add(1);
    for _ in 0..3 {
        bits = (bits ^ bits >> 29).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    }
    bits ^ bits >> 32
}

/// Small whole numbers, whose sums are exact in any order.
pub fn whole(seed: usize) -> impl Fn(usize) -> Scalar {
    move |at| {
        let [re, im] = [seed, seed + 99].map(|seed| (noise(at, seed) % 9) as f64 - 4.0);
        Scalar::Complex(Complex64::new(re, im))
    }
}

/// The strides of a C-ordered array.
pub fn dense(shape: &[usize], dtype: DType) -> Strides {
    let stride =
        |axis: usize| (shape[axis + 1..].iter().product::<usize>() * dtype.size()) as isize;
    (0..shape.len()).map(stride).collect()
}
