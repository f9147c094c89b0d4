//! What the rewrites ask of the views on a tape, and how they add operations to it.

use crate::tape::{Operation, Tape, TapeAccess, TapeSource};
use anyq_ir::Footprint;
use smallvec::SmallVec;

/// Positions on the tape.
pub(super) type ViewPositions = SmallVec<[u32; 2]>;

#[derive(Clone, Default)]
pub(super) struct BufferWrites {
    /// Whether it need not get memory, and leads only through pointwise operations to what does.
    pub may_vanish: bool,
    /// Its writes so far, if it may vanish.
    pub writes: ViewPositions,
}

pub(super) fn footprint<'a>(
    tape: &'a Tape,
    operation: &Operation,
    access: &TapeAccess,
) -> Footprint<'a> {
    Footprint {
        start: access.offset,
        shape: tape.shape(operation),
        strides: tape.strides_of(access, operation.rank),
        size: access.dtype.size(),
    }
}

pub(super) fn written<'a>(tape: &'a Tape, operation: &Operation) -> Footprint<'a> {
    footprint(tape, operation, &operation.output)
}

pub(super) fn is_same(a: &Footprint<'_>, b: &Footprint<'_>) -> bool {
    (a.start, a.shape, a.strides, a.size) == (b.start, b.shape, b.strides, b.size)
}

/// Each view that `operation` reads of a buffer that may vanish, with that buffer's writes.
pub(super) fn vanishing<'a>(
    tape: &'a Tape,
    operation: &'a Operation,
    buffers: &'a [BufferWrites],
) -> impl Iterator<Item = (Footprint<'a>, &'a [u32])> {
    operation.arrays().filter_map(|(_, access)| {
        let buffer = buffers.get(access.buffer? as usize).filter(|it| it.may_vanish)?;
        Some((footprint(tape, operation, access), &buffer.writes[..]))
    })
}

/// Appends a pointwise operation over a box of its points that starts at `corner`. Each of the
/// `axes` of the box is an extent, an axis of the operation, and the points of that in a step.
pub(super) fn push_box(
    tape: &mut Tape,
    mut operation: Operation,
    corner: &[usize],
    axes: &[(usize, usize, usize)],
) -> u32 {
    let inputs = operation.inputs.iter_mut().filter_map(|source| match source {
        TapeSource::Array(access) => Some(access),
        _ => None,
    });
    for access in inputs.chain([&mut operation.output]) {
        let (old, new) = (access.strides as usize, tape.strides.len());
        for (axis, &count) in corner.iter().enumerate() {
            let bytes = tape.strides[old + axis].wrapping_mul(count as isize);
            access.offset = access.offset.wrapping_add_signed(bytes);
        }
        for &(extent, axis, step) in axes {
            let stride = tape.strides[old + axis].wrapping_mul(step as isize);
            tape.strides.push(if extent == 1 { 0 } else { stride });
        }
        access.strides = new as u32;
    }
    (operation.rank, operation.shape) = (axes.len() as u8, tape.extents.len() as u32);
    tape.extents.extend(axes.iter().map(|axis| axis.0));
    tape.operations.push(operation);
    tape.operations.len() as u32 - 1
}
