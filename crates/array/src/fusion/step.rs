//! One operation, as the batch takes it.

use crate::{Array, DType, Op, Reducer, Value};
use anyq_ir::Signature;
use smallvec::SmallVec;

/// An operand whose type is settled.
#[derive(Clone, Copy)]
pub(crate) enum Source<'a> {
    /// An array on the output's queue that broadcasts to the step's shape.
    Array(&'a Array),
    /// A constant, which becomes an argument of the kernel.
    Value(Value),
}

pub(crate) type Sources<'a> = SmallVec<[Source<'a>; 3]>;

impl<'a> Source<'a> {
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
    Apply(Op, Signature),
    /// `start` plus the sum of coordinate times step. It has no source.
    Index { start: i64, steps: &'a [isize] },
    /// The element of the storage of `table` at its origin, plus coordinate times stride, plus as
    /// many bytes as the source says.
    Gather { table: &'a Array, strides: &'a [isize] },
    /// The source's elements as `dtype`, combined along the last `reduced` axes of `order`. The
    /// output has extent 1 on those, and is dense over the others in that order.
    Reduce { reducer: Reducer, dtype: DType, order: &'a [usize], reduced: usize, columns: bool },
}

/// An action with its operands. The output overlaps a source only by being the same view.
pub(super) struct Step<'a> {
    pub action: Action<'a>,
    pub sources: &'a [Source<'a>],
    pub output: &'a Array,
}

impl<'a> Step<'a> {
    /// The iteration space.
    #[inline]
    pub fn shape(&self) -> &'a [usize] {
        match (self.action, self.sources) {
            (Action::Reduce { .. }, [Source::Array(input)]) => input.shape(),
            _ => self.output.shape(),
        }
    }

    #[inline]
    pub fn inputs(&self) -> impl Iterator<Item = &'a Array> {
        self.sources.iter().filter_map(Source::array)
    }

    #[inline]
    pub fn table(&self) -> Option<&'a Array> {
        if let Action::Gather { table, .. } = self.action { Some(table) } else { None }
    }

    /// Every array that the step touches.
    #[inline]
    pub fn arrays(&self) -> impl Iterator<Item = &'a Array> {
        self.inputs().chain(self.table()).chain([self.output])
    }

    /// A byte that is the same whenever a loop comes round to this step.
    pub fn fingerprint(&self) -> u8 {
        if let Action::Apply(op, _) = self.action { op as u8 } else { u8::MAX }
    }
}
