//! Runs an [`ArrayProgram`] as one kernel, and a long reduction's partial results through more.

mod branches;
pub(crate) mod compiled;
mod cost;
mod kernel;
mod pipeline;
mod schedule;
mod slots;
mod source;
mod strips;

use crate::{Algorithm, Executor, KernelGenerator};
use anyq_hal::{NdRange, Result};
use anyq_ir::{ArrayProgram, Binding, DType, Expr, Launch, Reduction, Walk};
use compiled::Compiled;
use schedule::{Schedule, Sizes, Variant};
use smallvec::{SmallVec, smallvec};

/// A program that reduces slot 0 into slot 1: what the partial results of `program` go through.
fn finisher(program: &ArrayProgram, reduction: Reduction, schedule: Schedule) -> ArrayProgram {
    let mut finisher = ArrayProgram::default();
    let value = finisher.push(Expr::Load(0), program.dtype(reduction.value));
    let walk = if schedule == Schedule::Lanes { Walk::Rows } else { reduction.walk };
    finisher.reduction = Some(Reduction { value, slot: 1, walk, ..reduction });
    finisher
}

/// The launch of a [`finisher`] on `splits` values for each of `results`, side by side in the
/// direction of its walk.
fn partials(
    finisher: &ArrayProgram,
    [results, splits]: [usize; 2],
    addresses: [usize; 2],
) -> Launch {
    let size = finisher.dtype(0).size();
    let by_rows = finisher.reduction.is_some_and(|reduction| reduction.walk == Walk::Rows);
    let strides = if by_rows { [splits * size, size] } else { [size, results * size] };
    let values = Binding { address: addresses[0], strides: strides.map(|s| s as isize)[..].into() };
    let output = Binding { address: addresses[1], strides: smallvec![0; 2] };
    Launch {
        shape: smallvec![results, splits],
        reduced: 1,
        bindings: smallvec![values, output],
        scalars: SmallVec::new(),
    }
}

/// What a reduction over partial results inherits from the pass that made them.
#[derive(Clone, Copy)]
struct Resumed {
    schedule: Schedule,
    /// For an index, the address of the index that goes with each partial value.
    indices: usize,
}

impl KernelGenerator {
    /// Runs `program` at every point of `launch`, which is collapsed.
    pub fn run(
        &mut self,
        device: &mut dyn Executor,
        program: &ArrayProgram,
        launch: &Launch,
    ) -> Result<()> {
        let is_gpu_map = !self.target.cpu && program.reduction.is_none();
        match is_gpu_map.then(|| strips::split(launch)).flatten() {
            Some(mut parts) => parts.try_for_each(|part| self.pass(device, program, &part, None)),
            None => self.pass(device, program, launch, None),
        }
    }

    fn pass(
        &mut self,
        device: &mut dyn Executor,
        program: &ArrayProgram,
        launch: &Launch,
        resumed: Option<Resumed>,
    ) -> Result<()> {
        let target = &self.target;
        let Some(compiled) = self.programs.get_mut(program) else {
            let compiled = Compiled::new(self.programs.len(), program, launch.bindings.len());
            self.programs.insert(program.clone(), compiled);
            return self.pass(device, program, launch, resumed);
        };
        let inherited = resumed.map(|resumed| resumed.schedule);
        let variant = Variant::new(target, program, &compiled.operands, launch, inherited);
        let known = compiled.kernels.len();
        let found = compiled.find(device, target, program, variant)?;
        let (variant, kernel) = &compiled.kernels[found];
        let schedule = variant.schedule;
        let (mut sizes, range) =
            Sizes::new(target, program, &compiled.operands, launch, schedule, kernel.unroll);

        let mut pointers = SmallVec::<[usize; 16]>::new();
        for (operand, binding) in compiled.operands.iter().zip(&launch.bindings) {
            if operand.is_pointer() {
                pointers.push(binding.address);
            }
        }
        let mut next = None;
        if let Some(reduction) = program.reduction {
            let output = launch.bindings[usize::from(reduction.slot)].address;
            let is_index = reduction.reducer.is_index();
            let (mut values, mut indices) = if is_index { (0, output) } else { (output, 0) };
            if sizes.splits > 1 {
                let finisher = finisher(program, reduction, schedule);
                let size = finisher.dtype(0).size();
                values = device.scratch(sizes.results * sizes.splits * size)?;
                if is_index {
                    indices = device.scratch(sizes.results * sizes.splits * 8)?;
                }
                let rest = partials(&finisher, [sizes.results, sizes.splits], [values, output]);
                [sizes.result_step, sizes.split_step] = element_steps(&rest, size);
                next = Some((finisher, rest, Resumed { schedule, indices }));
            }
            pointers.push(values);
            if is_index {
                pointers.extend([indices, resumed.map_or(0, |resumed| resumed.indices)]);
                if resumed.is_some() {
                    [sizes.earlier_result_step, sizes.earlier_split_step] =
                        element_steps(launch, program.dtype(0).size());
                }
            }
        }

        let values = kernel.words.iter().map(|word| word.value(launch, &sizes, variant.wide));
        let mut words: SmallVec<[usize; 32]> = values.collect();
        let id = kernel.id;
        if kernel.indirect {
            pointers.push(self.upload(device, &words)?);
            words.truncate(1);
        }
        crate::launch(device, id, range, &pointers, &words)?;

        match (next, program.reduction) {
            (Some((finisher, rest, resumed)), _) => {
                self.pass(device, &finisher, &rest, Some(resumed))
            }
            (None, Some(reduction)) if found == known => {
                self.prepare(device, &finisher(program, reduction, schedule), schedule)
            }
            _ => Ok(()),
        }
    }

    /// Builds a finisher before it is needed, so that a loop whose sizes grow compiles nothing.
    fn prepare(
        &mut self,
        device: &mut dyn Executor,
        finisher: &ArrayProgram,
        schedule: Schedule,
    ) -> Result<()> {
        let launch = partials(finisher, [2, 2], [0, 0]);
        let number = self.programs.len();
        let compiled = self.programs.entry(finisher.clone());
        let compiled = compiled.or_insert_with(|| Compiled::new(number, finisher, 2));
        let walk = finisher.reduction.map(|reduction| reduction.walk);
        if schedule == Schedule::Items && walk == Some(Walk::Rows) {
            // Rows that are short enough for one item are never split.
            return Ok(());
        }
        let variant =
            Variant::new(&self.target, finisher, &compiled.operands, &launch, Some(schedule));
        compiled.find(device, &self.target, finisher, variant).map(drop)
    }

    /// Puts words in device memory, a kernel's arguments at a time, so that the host need not
    /// keep them.
    fn upload(&mut self, device: &mut dyn Executor, words: &[usize]) -> Result<usize> {
        const BLOCK: usize = 64;
        let [kernel] = self.kernels(device, Algorithm::Upload, ["upload"], |writer| {
            writer.define("BLOCK", BLOCK);
            writer.append(include_str!("../kernels/upload.h"), DType::U64);
        })?;
        let address = device.scratch(8 * words.len().next_multiple_of(BLOCK))?;
        for (number, words) in words.chunks(BLOCK).enumerate() {
            let mut block = [0; BLOCK];
            block[..words.len()].copy_from_slice(words);
            let to = address + 8 * BLOCK * number;
            crate::launch(device, kernel, NdRange::groups(1, 1), &[to], &block)?;
        }
        Ok(address)
    }
}

/// The strides of a finisher's values, in elements of `size` bytes.
fn element_steps(launch: &Launch, size: usize) -> [usize; 2] {
    [0, 1].map(|axis| launch.bindings[0].strides[axis] as usize / size)
}
