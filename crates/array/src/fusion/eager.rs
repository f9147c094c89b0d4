//! Runs one small step at once on the host.

use super::step::{Action, Source, Step};
use anyq_cpu::{Alone, Executor, OutOfMemory, Strided};
use anyq_ir::{Binding, Expr, Launch, Program, Reduction};
use anyq_runtime::{Result, no_room};

/// Whether [`run`] can do `step`.
#[inline]
pub(super) fn takes(step: &Step<'_>) -> bool {
    !matches!(step.action, Action::Gather { .. } | Action::Roll { .. })
}

/// Does a step that this module [`takes`], with the bits that a kernel would give.
///
/// # Safety
/// The step has 1 to [`SMALL`](anyq_cpu::SMALL) points. Its operands have memory on the host, and no
/// other work is using them.
#[inline]
pub(super) unsafe fn run(executor: &mut Executor, step: &Step<'_>) -> Result<()> {
    let output = step.output.strided_operand();
    let mut inputs = [output; 3];
    for (input, source) in inputs.iter_mut().zip(step.sources) {
        *input = match source {
            Source::Array(array) => array.strided_operand(),
            Source::Value(value) => value.into(),
        };
    }
    let inputs = &inputs[..step.sources.len()];
    // SAFETY: the caller vouches for the memory, and a step's operands overlap as the executor allows.
    unsafe {
        match &step.action {
            Action::Apply(op, signature) => executor.apply(Some((*op, signature)), inputs, &output),
            Action::Index { start, steps } => anyq_cpu::index(*start, steps, &output),
            Action::Reduce { .. } => return reduce(step.action, &inputs[0], &output),
            _ => executor.apply(None, inputs, &output),
        }
    }
    Ok(())
}

/// Goes through a program, because the order in which elements are combined is the engine's own.
///
/// # Safety
/// Both operands are valid, and are those of a step with this action.
unsafe fn reduce(action: Action<'_>, input: &Strided<'_>, output: &Strided<'_>) -> Result<()> {
    let Action::Reduce { reducer, dtype, order, reduced, walk } = action else { return Ok(()) };
    let mut program = Program::default();
    let mut value = program.push(Expr::Load(0), input.dtype);
    if dtype != input.dtype {
        value = program.push(Expr::Cast(value), dtype);
    }
    program.reduction = Some(Reduction { reducer, value, slot: 1, walk });
    let mut launch = Launch { reduced, ..Launch::default() };
    order.iter().for_each(|&axis| launch.shape.push(input.shape[axis]));
    for it in [input, output] {
        let strides =
            order.iter().map(|&axis| if it.shape[axis] == 1 { 0 } else { it.strides[axis] });
        launch.bindings.push(Binding { address: it.address, strides: strides.collect() });
    }
    launch.collapse();
    // SAFETY: the bindings lead to the elements of the two operands.
    unsafe { anyq_cpu::run(&program, &launch, &Alone) }.map_err(|OutOfMemory(bytes)| no_room(bytes))
}
