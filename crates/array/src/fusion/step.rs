//! One operation, as the functions of this crate hand it to the scheduler.

use crate::{Array, DType, Op, Reducer, Value, storage::Storage};
use anyq_ir::{OpSignature, Walk};
use smallvec::SmallVec;
use std::sync::Arc;

/// An operand whose type is settled.
#[derive(Clone, Copy)]
pub(crate) enum StepSource<'a> {
    /// An array on the output's queue that broadcasts to the step's shape.
    Array(&'a Array),
    /// A constant, which becomes an argument of the kernel.
    Value(Value),
}

/// Up to three sources.
pub(crate) struct StepSources<'a>([StepSource<'a>; 3], usize);

impl Default for StepSources<'_> {
    #[inline(always)]
    fn default() -> Self {
        Self([StepSource::Value(Value::new(false)); 3], 0)
    }
}

impl<'a> StepSources<'a> {
    #[inline(always)]
    pub fn push(&mut self, source: StepSource<'a>) {
        self.0[self.1] = source;
        self.1 += 1;
    }
}

impl<'a> std::ops::Deref for StepSources<'a> {
    type Target = [StepSource<'a>];

    #[inline(always)]
    fn deref(&self) -> &Self::Target {
        &self.0[..self.1]
    }
}

impl<'a> StepSource<'a> {
    #[inline]
    pub fn array(&self) -> Option<&'a Array> {
        if let Self::Array(array) = self { Some(array) } else { None }
    }
}

/// What a step computes. Sources and results are converted as needed.
#[derive(Clone, Copy)]
pub(crate) enum Action<'a> {
    /// The one source.
    Copy,
    /// A row of the table.
    Apply(Op, OpSignature),
    /// `start` plus the sum of coordinate times step, in a new C-ordered array. It has no source.
    Index { start: i64, steps: &'a [isize] },
    /// The element of the storage of `table` at its origin, plus coordinate times stride, plus as
    /// many bytes as the source says.
    Gather { table: &'a Array, strides: &'a [isize] },
    /// The one source, which has the output's shape, moved along each axis by less than its extent.
    /// What leaves one end comes in at the other.
    Roll { shifts: &'a [usize] },
    /// The source's elements as `dtype`, combined along the last `reduced` axes of `order`. The
    /// output has extent 1 on those, and is dense over the others in that order.
    Reduce { reducer: Reducer, dtype: DType, order: &'a [usize], reduced: usize, walk: Walk },
}

/// A storage, and whether it is to be written.
pub(crate) type Access<'a> = (&'a Arc<Storage>, bool);

/// An action with its operands. The output overlaps a source only by being the same view.
pub(super) struct Step<'a> {
    pub action: Action<'a>,
    pub sources: &'a [StepSource<'a>],
    pub output: &'a Array,
}

impl<'a> Step<'a> {
    /// The iteration space.
    #[inline]
    pub fn shape(&self) -> &'a [usize] {
        match (self.action, self.sources) {
            (Action::Reduce { .. }, [StepSource::Array(input)]) => input.shape(),
            _ => self.output.shape(),
        }
    }

    /// Calls `visit` with each storage that the step touches, until it returns false.
    #[inline(always)]
    pub fn all(&self, mut visit: impl FnMut(Access<'a>) -> bool) -> bool {
        self.sources.iter().all(|it| it.array().is_none_or(|array| visit((&array.storage, false))))
            && match self.action {
                Action::Gather { table, .. } => visit((&table.storage, false)),
                _ => true,
            }
            && visit((&self.output.storage, true))
    }

    /// Each storage that the step touches.
    pub fn accesses(&self) -> SmallVec<[Access<'a>; 4]> {
        let mut accesses = SmallVec::new();
        self.all(|access| {
            accesses.push(access);
            true
        });
        accesses
    }
}
