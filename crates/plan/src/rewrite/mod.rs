//! Replaces selected operations with others that give the same results and fuse better.
//!
//! | Rule | Lets fusion through |
//! |---|---|
//! | `repeats` | a reduction that is asked for twice, as by `m.mean(0)` and `m.std(0)` |
//! | `axes` | reshapes that join axes, as in `ravel`, `tile` and `repeat` |
//! | `pieces` | arrays that are written in parts, as by `concat` and `pad` |
//!
//! New operations go at the end of the tape, and are dropped with the flush. The last two rules are
//! right for any axes and any cuts, so a bad guess costs only time.

mod axes;
mod pieces;
mod repeats;
mod views;

use crate::cost::Limits;
use crate::dataflow::MOST_PIECES;
use crate::selection::{BufferStatus, Selection};
use crate::tape::{Operation, OperationKind, Tape};
use views::{BufferWrites, ViewPositions, is_same, written};

/// Its vectors are kept from one flush to the next.
#[derive(Default)]
pub(crate) struct Rewriter {
    /// The positions on the tape of the operations to plan, in order.
    pub operations: Vec<u32>,
    /// For each of them, the number of the selected operation that it stands for.
    pub origins: Vec<u16>,
    buffers: Vec<BufferWrites>,
}

impl Rewriter {
    pub fn rewrite(
        &mut self,
        tape: &mut Tape,
        selection: &Selection,
        statuses: &[BufferStatus],
        limits: &Limits,
    ) {
        let selected = &selection.operations;
        // Cutting some of a buffer's readers and not the others would gain nothing.
        for least_points in [limits.points_to_cut, usize::MAX] {
            self.find_vanishing(tape, selection, statuses);
            if self.reshape(tape, selected, least_points).is_some() {
                break;
            }
        }
        repeats::share(tape, &mut self.operations);
    }

    fn find_vanishing(&mut self, tape: &Tape, selection: &Selection, statuses: &[BufferStatus]) {
        self.buffers.clear();
        self.buffers.extend(statuses.iter().zip(0..).map(|(status, buffer)| BufferWrites {
            may_vanish: !status.allocated && !selection.is_stored(buffer),
            writes: ViewPositions::new(),
        }));
        for operation in selection.operations.iter().rev().map(|&at| &tape.operations[at as usize])
        {
            let output = operation.written();
            let passes = is_pointwise(operation)
                && (self.buffers[output].may_vanish
                    || statuses[output].allocated
                    || selection.is_stored(output as u32));
            for (index, access) in operation.arrays() {
                if let Some(buffer) = access.buffer {
                    self.buffers[buffer as usize].may_vanish &=
                        passes && operation.kind.reads_pointwise(index);
                }
            }
        }
    }

    /// Applies `axes` and `pieces`, unless an operation that has to be cut cannot be.
    fn reshape(&mut self, tape: &mut Tape, selected: &[u32], least_points: usize) -> Option<()> {
        self.operations.clear();
        self.origins.clear();
        for (origin, &at) in selected.iter().enumerate() {
            let at = axes::split(tape, at, &self.buffers).unwrap_or(at);
            let pieces = pieces::cut(tape, at, &self.buffers, least_points)?;
            let operation = &tape.operations[at as usize];
            let output = &mut self.buffers[operation.written()];
            if output.may_vanish && !operation.kind.is_reduction() {
                let part = |at: u32| written(tape, &tape.operations[at as usize]);
                let stays = |old: u32| !pieces.iter().any(|&new| is_same(&part(old), &part(new)));
                output.writes.retain(|old| stays(*old));
                output.writes.extend_from_slice(&pieces);
                output.may_vanish = output.writes.len() <= MOST_PIECES;
            }
            self.operations.extend_from_slice(&pieces);
            self.origins.resize(self.operations.len(), origin as u16);
        }
        (self.operations.len() <= selected.len() + Tape::CAPACITY).then_some(())
    }
}

/// Whether each point of an operation is independent of its shape.
fn is_pointwise(operation: &Operation) -> bool {
    !matches!(operation.kind, OperationKind::Roll | OperationKind::Reduce { .. })
}
