//! Which tasks can run as a [`Pipeline`](anyq_ir::Pipeline): those over the same rows, where no row
//! depends on another. A *row* is one step along the outermost axis of a launch.

use anyq_ir::{Expr, Slot, Walk};
use smallvec::SmallVec;

use crate::tape::BufferId;
use crate::task::Task;

/// With fewer points, arrays stay in the cache from one launch to the next anyway.
const LEAST_POINTS: usize = 1 << 15;
/// The most tasks in a pipeline.
const STAGES: usize = 9;

/// The first tasks of a list, which have the same independent rows.
pub struct SharedRows {
    /// The number of tasks, which is at least 2.
    pub tasks: usize,
    /// The number of rows.
    pub count: usize,
    bands: SmallVec<[RowFootprint; 16]>,
}

/// The bytes of one buffer that the first row touches, in all the tasks so far.
#[derive(Clone)]
struct RowFootprint {
    buffer: BufferId,
    /// How far the band moves from row to row. `None` if its views disagree, or one is a table.
    pitch: Option<isize>,
    start: isize,
    end: isize,
    written: bool,
    /// The first and the last task that use it.
    users: [usize; 2],
}

impl SharedRows {
    /// The longest run of `tasks` that starts with a large reduction of rows, if there is one.
    /// `longest` gives the most points that a row may have.
    pub fn find<'a>(
        tasks: impl Iterator<Item = &'a Task> + Clone,
        longest: impl FnOnce() -> usize,
    ) -> Option<Self> {
        let first = tasks.clone().next()?;
        if first.kernel.program.reduction.is_none() || first.launch.size() < LEAST_POINTS {
            return None;
        }
        let (longest, mut rows) = (longest(), Self { tasks: 0, count: 0, bands: SmallVec::new() });
        for (at, task) in tasks.take(STAGES).enumerate() {
            let same = |&axis: &usize| at == 0 || task.launch.shape[axis] == rows.count;
            let Some(axis) = row_axis(task, longest).filter(same) else { break };
            let mut bands = rows.bands.clone();
            for band in (0..task.buffers.len())
                .filter_map(|it| RowFootprint::of(task, it as Slot, axis, at))
            {
                match bands.iter_mut().find(|known| known.buffer == band.buffer) {
                    Some(known) => known.merge(&band),
                    None => bands.push(band),
                }
            }
            if bands.iter().any(RowFootprint::crosses_rows) {
                break;
            }
            rows = Self { tasks: at + 1, count: task.launch.shape[axis], bands };
        }
        (rows.tasks > 1).then_some(rows)
    }

    /// The buffers of which each row has a part of its own, with the bytes of that part.
    pub fn divided(&self) -> impl Iterator<Item = (BufferId, usize)> {
        self.bands.iter().filter_map(|&RowFootprint { buffer, pitch, start, end, .. }| {
            Some((buffer, pitch.filter(|&pitch| start >= 0 && end <= pitch)?.unsigned_abs()))
        })
    }
}

/// The axis of a task's rows, if there are several, and they have at most `longest` points.
fn row_axis(task: &Task, longest: usize) -> Option<usize> {
    let by_columns = task.kernel.program.reduction.is_some_and(|it| it.walk == Walk::Columns);
    let shape = &task.launch.shape;
    let axis = shape[..task.launch.kept()].iter().position(|&extent| extent > 1)?;
    let fits = task.launch.size() / shape[axis] <= longest;
    (fits && !by_columns && task.rolls.is_empty()).then_some(axis)
}

impl RowFootprint {
    fn of(task: &Task, slot: Slot, axis: usize, user: usize) -> Option<Self> {
        let (program, binding) = (&task.kernel.program, &task.launch.bindings[usize::from(slot)]);
        let (buffer, dtype) = (task.buffers[usize::from(slot)]?, program.slot_dtype(slot)?);
        let (mut start, mut end) =
            (binding.address as isize, (binding.address + dtype.size()) as isize);
        for other in (0..task.launch.shape.len()).filter(|&other| other != axis) {
            let span = binding.strides[other] * (task.launch.shape[other] - 1) as isize;
            (start, end) = (start + span.min(0), end + span.max(0));
        }
        let mut instructions = program.instructions.iter();
        let is_table =
            instructions.any(|it| matches!(it.expr, Expr::Gather(from, _) if from == slot));
        let pitch = (!is_table).then_some(binding.strides[axis]);
        let written = task.kernel.outputs.iter().any(|&(output, _)| output == slot);
        Some(Self { buffer, pitch, start, end, written, users: [user; 2] })
    }

    fn merge(&mut self, other: &Self) {
        self.pitch = self.pitch.filter(|_| self.pitch == other.pitch);
        (self.start, self.end) = (self.start.min(other.start), self.end.max(other.end));
        self.written |= other.written;
        self.users[1] = other.users[1];
    }

    /// Whether one task may write, in one row, what another touches in another row.
    fn crosses_rows(&self) -> bool {
        let apart = self.pitch.is_some_and(|pitch| self.end - self.start <= pitch.abs());
        self.written && self.users[0] != self.users[1] && !apart
    }
}
