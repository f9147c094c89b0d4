//! A reduction that repeats an earlier one becomes a copy of its result.

use anyq_ir::Shape;
use smallvec::SmallVec;

use super::views::{footprint, is_same};
use crate::tape::{Operation, OperationKind, Tape, TapeAccess, TapeSource};

/// How many of the latest reductions are remembered.
const RECENT: usize = 8;

/// Replaces such reductions among `operations`, which are positions on the tape.
pub(super) fn share(tape: &mut Tape, operations: &mut [u32]) {
    let mut known = SmallVec::<[u32; RECENT]>::new();
    for at in operations {
        let operation = &tape.operations[*at as usize];
        let earlier = |at: u32| &tape.operations[at as usize];
        let output = operation.written();
        known.retain(|&mut it| {
            earlier(it).written() != output && earlier(it).read().all(|input| input != output)
        });
        let OperationKind::Reduce { reduced, .. } = operation.kind else { continue };
        match known.iter().map(|&it| earlier(it)).find(|it| is_repeat(tape, it, operation)) {
            Some(first) => *at = push_copy(tape, first.output, *operation, reduced.into()),
            None => {
                known.drain(..known.len().saturating_sub(RECENT - 1));
                known.push(*at);
            }
        }
    }
}

fn is_repeat(tape: &Tape, first: &Operation, second: &Operation) -> bool {
    let (TapeSource::Array(a), TapeSource::Array(b)) = (&first.inputs[0], &second.inputs[0]) else {
        return false;
    };
    (first.kind, a.buffer, a.dtype) == (second.kind, b.buffer, b.dtype)
        && first.output.dtype == second.output.dtype
        && tape.parameters(first) == tape.parameters(second)
        && is_same(&footprint(tape, first, a), &footprint(tape, second, b))
}

/// Appends a copy of `result` to the output of `reduction`, which reduces so many axes.
fn push_copy(tape: &mut Tape, result: TapeAccess, reduction: Operation, reduced: usize) -> u32 {
    let mut shape = Shape::from_slice(tape.shape(&reduction));
    tape.parameters(&reduction).iter().rev().take(reduced).for_each(|&axis| shape[axis] = 1);
    let inputs = [TapeSource::Array(result), TapeSource::None, TapeSource::None];
    let copy = Operation {
        kind: OperationKind::Copy,
        shape: tape.extents.len() as u32,
        inputs,
        ..reduction
    };
    tape.extents.extend(shape);
    tape.operations.push(copy);
    tape.operations.len() as u32 - 1
}
