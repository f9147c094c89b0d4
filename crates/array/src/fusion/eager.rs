//! Runs one small step at once on the host.

use super::step::{Action, Step, StepSource};
use anyq_cpu::{EagerExecutor, OutOfMemory, Strided};
use anyq_runtime::{Result, out_of_host_memory};

/// Does a step, with the bits that the host's engine would give.
///
/// # Safety
/// The step has 1 to [`SMALL`](anyq_cpu::SMALL) points. Its operands have memory on the host, and no
/// other work is using them. Unless it `overlaps`, they overlap only as a [`Step`] allows.
#[inline(always)]
pub(super) unsafe fn run(
    executor: &mut EagerExecutor,
    step: &Step<'_>,
    overlaps: bool,
) -> Result<()> {
    let output = step.output.strided_operand();
    let mut inputs = [output; 3];
    for (input, source) in inputs.iter_mut().zip(step.sources) {
        *input = match source {
            StepSource::Array(array) => array.strided_operand(),
            StepSource::Value(value) => value.into(),
        };
    }
    let inputs = &inputs[..step.sources.len()];
    // SAFETY: the caller vouches for the memory, and a step's operands overlap as the executor allows.
    unsafe {
        match &step.action {
            Action::Apply(op, signature) if overlaps => {
                executor.apply_overlapping(Some((*op, signature)), inputs, &output);
            }
            Action::Copy if overlaps => executor.apply_overlapping(None, inputs, &output),
            Action::Apply(op, signature) => executor.apply(Some((*op, signature)), inputs, &output),
            Action::Index { start, steps } => anyq_cpu::index(*start, steps, &output),
            &Action::Reduce { reducer, dtype, order, reduced, walk } => {
                let (how, axes) = ((reducer, dtype, walk), (Some(order), reduced));
                let outcome = executor.reduce(how, &inputs[0], axes, output.address);
                return outcome.map_err(|OutOfMemory(bytes)| out_of_host_memory(bytes));
            }
            Action::Roll { shifts } => executor.roll(shifts, &inputs[0], &output),
            Action::Gather { table, strides } => {
                let table = Strided { shape: output.shape, strides, ..table.strided_operand() };
                executor.gather_at(&table, &inputs[0], &output);
            }
            Action::Copy => executor.apply(None, inputs, &output),
        }
    }
    Ok(())
}
