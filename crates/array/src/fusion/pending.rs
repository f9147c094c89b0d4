//! A queue's tape, with the storage that each of its buffers stands for.

use super::job::Ready;
use super::step::{Access, Action, Step, StepSource};
use crate::{Array, DType, storage::Storage};
use anyq_plan::{BufferId, BufferStatus, Goal, Limits, Operand, OperationKind, Planner, Tape};
use anyq_runtime::Result;
use std::collections::VecDeque;
use std::sync::Arc;

/// Lists the accesses that some operations make.
pub(super) type Accesses<'a> = &'a dyn Fn() -> Box<dyn Iterator<Item = Access<'a>> + 'a>;

pub(super) struct PendingOperations {
    tape: Tape,
    /// Each is here once, so it is held elsewhere if its count is above 1.
    buffers: Vec<Arc<Storage>>,
    planner: Box<Planner>,
    /// Kept from one flush to the next for their memory.
    statuses: Vec<BufferStatus>,
    spare: Vec<Arc<Storage>>,
    /// The memory that only the tape holds may be so many bytes, or half of the rest that it uses.
    held_bytes: usize,
    /// The bytes of memory that the tape has come to use since it was last measured.
    added_bytes: usize,
    /// How many operations flushes have passed over since the tape was last empty.
    skipped: usize,
}

/// The number of `storage` among `buffers`, to which it is added if it is new.
#[inline]
fn enter(buffers: &mut Vec<Arc<Storage>>, storage: &Arc<Storage>, writes: bool) -> BufferId {
    let (buffer, written) = storage.on_tape().unwrap_or_else(|| {
        buffers.push(storage.clone());
        (buffers.len() as BufferId - 1, false)
    });
    storage.set_on_tape(Some((buffer, written || writes)));
    buffer
}

impl PendingOperations {
    pub fn new(limits: Limits, held_bytes: usize) -> Self {
        let (tape, buffers, statuses, spare, added_bytes, skipped) = Default::default();
        let planner = Box::new(Planner::new(limits));
        Self { tape, buffers, planner, statuses, spare, held_bytes, added_bytes, skipped }
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.tape.is_empty()
    }

    #[inline]
    pub fn is_full(&self) -> bool {
        self.tape.len() >= Tape::CAPACITY
    }

    /// Whether passing over the operations that nothing has needed is starting to cost.
    pub fn is_stale(&self) -> bool {
        self.skipped > 4 * Tape::CAPACITY
    }

    /// Whether it is time to ask [`holds_too_much`](Self::holds_too_much).
    #[inline]
    pub fn has_grown(&self) -> bool {
        self.added_bytes >= self.held_bytes / 2
    }

    /// Whether the tape alone keeps too much memory alive.
    pub fn holds_too_much(&mut self) -> bool {
        self.added_bytes = 0;
        let mut bytes = [0; 2];
        for storage in self.buffers.iter().filter(|storage| storage.is_allocated()) {
            bytes[usize::from(Arc::strong_count(storage) > 1)] += storage.bytes;
        }
        bytes[0] >= self.held_bytes.max(bytes[1] / 2)
    }

    #[inline]
    fn operand<'a>(&mut self, array: &'a Array, writes: bool) -> anyq_plan::BufferView<'a> {
        let Array { storage, layout, dtype, .. } = array;
        if storage.on_tape().is_none() && storage.is_allocated() {
            self.added_bytes += storage.bytes;
        }
        let (buffer, offset) = (Some(enter(&mut self.buffers, storage, writes)), layout.offset);
        anyq_plan::BufferView {
            buffer,
            dtype: *dtype,
            offset,
            shape: &layout.shape,
            strides: &layout.strides,
        }
    }

    /// Appends a step that is not empty.
    pub fn record(&mut self, step: &Step<'_>, site: u32) {
        let (shape, output) = (step.shape(), self.operand(step.output, true));
        let (mut inputs, mut count) = ([Operand::Array(output); 3], step.sources.len());
        for (input, source) in inputs.iter_mut().zip(step.sources) {
            *input = match source {
                StepSource::Array(array) => Operand::Array(self.operand(array, false)),
                StepSource::Value(value) => Operand::Scalar(*value),
            };
        }
        let mut add = |array| {
            inputs[count] = Operand::Array(array);
            count += 1;
        };
        let (kind, parameters) = match step.action {
            Action::Copy => (OperationKind::Copy, &[][..]),
            Action::Apply(op, signature) => (OperationKind::Apply(op, signature), &[][..]),
            Action::Index { start, steps: strides } => {
                let (dtype, offset) = (DType::I64, start as usize);
                add(anyq_plan::BufferView { buffer: None, dtype, offset, shape, strides });
                (OperationKind::Index, &[][..])
            }
            Action::Gather { table, strides } => {
                add(anyq_plan::BufferView { shape, strides, ..self.operand(table, false) });
                (OperationKind::Gather, &[][..])
            }
            Action::Roll { shifts } => (OperationKind::Roll, shifts),
            Action::Reduce { reducer, dtype, order, reduced, walk } => {
                (OperationKind::Reduce { reducer, dtype, walk, reduced: reduced as u8 }, order)
            }
        };
        self.tape.push(kind, [shape, parameters], &inputs[..count], &output, site);
    }

    /// Takes off the tape what `goal` needs, as tasks. `wait` is first given their accesses, and if
    /// it fails, nothing has changed.
    pub fn take(
        &mut self,
        goal: Goal<'_>,
        wait: impl for<'a> FnOnce(Accesses<'a>) -> Result<()>,
    ) -> Result<VecDeque<Ready>> {
        let Self { tape, buffers, planner, statuses, spare, .. } = self;
        statuses.clear();
        statuses.extend(buffers.iter().map(|storage| BufferStatus {
            held: Arc::strong_count(storage) > 1,
            allocated: storage.is_allocated(),
        }));
        let flush = planner.select(tape, statuses, goal);
        let storage = |buffer: BufferId| &buffers[buffer as usize];
        wait(&|| Box::new(flush.buffers().map(|(buffer, writes)| (storage(buffer), writes))))?;

        let mut tasks = VecDeque::new();
        buffers.iter().for_each(|storage| storage.set_on_tape(None));
        flush.plan(
            |task| {
                let storages = task.buffers.iter().map(|it| it.map(storage).cloned()).collect();
                tasks.push_back(Ready { task, storages });
            },
            |buffer, writes| enter(spare, storage(buffer), writes),
        );
        buffers.clear();
        std::mem::swap(buffers, spare);
        self.skipped = match goal {
            Goal::Buffers(_) if !tape.is_empty() => self.skipped + tape.len(),
            _ => 0,
        };
        Ok(tasks)
    }

    /// How many plans were made, rather than found in the cache.
    pub fn plans(&self) -> u64 {
        self.planner.misses
    }
}
