//! Turns anyq's array programs and algorithms into device source and launches.
//!
//! A [`KernelGenerator`] decides which kernels a piece of work needs and how they are launched, and
//! writes each the first time. It does no I/O: an [`Executor`] compiles, allocates and launches.
//! The source is one C that a [`Target`]'s macros make OpenCL C, CUDA or HIP. Every kernel takes
//! pointers and then one structure of 64-bit words, so sizes and scalars never cause a compile.
//!
//! This crate is an internal part of `anyq`. Depend on that crate instead.

mod executor;
mod factorise;
mod fused;
mod histogram;
mod indexing;
mod matmul;
mod random;
mod scan;
mod segments;
mod select;
mod sort;
mod sparse;
mod target;
mod twister_jumps;
mod writer;

pub use executor::{Executor, KernelId};
pub use target::Target;

use anyq_hal::{Arg, NdRange, Result};
use anyq_ir::{ArrayProgram, DType, Format, Op, Reducer};
use fused::compiled::{Compiled, Joined, PipelineKey};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use writer::Writer;

/// A module that is written from a template in `kernels/`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Algorithm {
    Scan(Reducer, DType),
    Sort(DType),
    Radix {
        dtype: DType,
        index: DType,
        has_positions: bool,
    },
    Search(DType),
    Select(DType),
    /// The packed type, and the text of `MOVE`.
    Compact(DType, &'static str),
    /// The type of the samples, and that in which they are binned.
    Histogram(DType, DType),
    Segments(Reducer, DType),
    Scatter(DType, Option<Op>),
    /// The type of the values, and whether indices take 64 bits.
    Sparse(DType, bool),
    Matmul(DType),
    Pcg64(Format),
    Twister(Format),
    /// The name of the first kernel.
    Factorise(&'static str, DType),
    Upload,
}

/// Plans work for one device, and remembers the kernels that it has had built.
pub struct KernelGenerator {
    target: Target,
    programs: FxHashMap<ArrayProgram, Compiled>,
    /// `None` for one whose stages must be launched apart.
    pipelines: FxHashMap<PipelineKey, Option<Joined>>,
    algorithms: FxHashMap<Algorithm, KernelId>,
}

impl KernelGenerator {
    /// A generator that has built nothing yet.
    pub fn new(target: Target) -> Self {
        let (programs, pipelines, algorithms) = Default::default();
        Self { target, programs, pipelines, algorithms }
    }

    /// What it writes kernels for.
    pub fn target(&self) -> &Target {
        &self.target
    }

    /// Whether it has run `program`.
    pub fn knows(&self, program: &ArrayProgram) -> bool {
        self.programs.contains_key(program)
    }

    /// How many programs and pipelines it remembers.
    pub fn remembered(&self) -> usize {
        self.programs.len() + self.pipelines.len()
    }

    /// The `kernels` of an algorithm, whose source `write` gives the first time.
    fn kernels<const N: usize>(
        &mut self,
        device: &mut dyn Executor,
        algorithm: Algorithm,
        kernels: [&str; N],
        write: impl FnOnce(&mut Writer<'_>),
    ) -> Result<[KernelId; N]> {
        let first = match self.algorithms.get(&algorithm) {
            Some(&first) => first,
            None => {
                let mut writer = Writer::new(&self.target);
                write(&mut writer);
                let first = device.build(&self.target, &writer.finish(), &kernels)?;
                self.algorithms.insert(algorithm, first);
                first
            }
        };
        Ok(std::array::from_fn(|position| first + position))
    }
}

/// Launches a kernel on addresses, of which 0 is null, and on the fields of its `Words`.
fn launch(
    device: &mut dyn Executor,
    kernel: KernelId,
    range: NdRange,
    pointers: &[usize],
    words: &[usize],
) -> Result<()> {
    let mut args = SmallVec::<[Arg<'_>; 16]>::new();
    args.extend(pointers.iter().map(|&address| Arg::Pointer(address as *mut u8, 0)));
    args.push(Arg::Value(bytemuck::cast_slice(words)));
    device.launch(kernel, &range, &args)
}

const _: () = assert!(usize::BITS == 64, "addresses and sizes are passed as 64-bit words");
