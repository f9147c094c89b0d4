//! The operations that will become one kernel, and what may join them.

use super::Reason;
use super::step::{Action, Source, Step};
use crate::{Array, DType, Value, storage::Storage};
use anyq_ir::{
    AxisOrder, Expr, Footprint, Instruction, Reduction, Register, Shape, Slot, Strides, Walk,
};
use anyq_runtime::Error;
use std::sync::Arc;

/// Compile time grows faster than the gain beyond about so many operations.
const MAX_OPERATIONS: usize = 96;
/// Registers and slots are bytes, and a step adds at most 8 of either.
const MAX_NAMES: usize = 256 - 8;
/// The most streams of memory that one kernel should follow.
const MAX_BINDINGS: usize = 48;

/// One way in which the batch addresses memory, or with no storage, an index.
pub(super) struct View {
    pub storage: Option<Arc<Storage>>,
    pub offset: usize,
    pub dtype: DType,
    /// Over the batch's shape, with 0 wherever an extent is 1.
    pub strides: Strides,
    /// The register that holds the elements now. `None` for what is not read element by element:
    /// an index, a table, or the result of the reduction.
    pub value: Option<Register>,
    pub read: bool,
    pub written: bool,
}

impl View {
    fn of(array: &Array, strides: Strides) -> Self {
        let (storage, offset) = (Some(array.storage.clone()), array.layout.offset);
        Self {
            storage,
            offset,
            dtype: array.dtype,
            strides,
            value: None,
            read: false,
            written: false,
        }
    }

    #[inline]
    pub fn is_on(&self, storage: &Arc<Storage>) -> bool {
        self.storage.as_ref().is_some_and(|own| Arc::ptr_eq(own, storage))
    }

    fn is_same(&self, array: &Array, strides: &Strides) -> bool {
        self.is_on(&array.storage)
            && self.value.is_some()
            && (self.offset, self.dtype) == (array.layout.offset, array.dtype)
            && self.strides == *strides
    }
}

/// Instructions in program order over one shape. Their slots are positions in `views`.
pub(super) struct Batch {
    pub shape: Shape,
    pub code: Vec<Instruction>,
    pub scalars: Vec<Value>,
    pub views: Vec<View>,
    /// With the order of the axes in the launch, and how many of them are reduced.
    pub reduction: Option<(Reduction, AxisOrder, usize)>,
    pub operations: usize,
    /// Why it was closed, once it has been.
    pub reason: Reason,
}

impl Default for Batch {
    fn default() -> Self {
        let (shape, code, scalars, views) = Default::default();
        Self { shape, code, scalars, views, reduction: None, operations: 0, reason: Reason::Flush }
    }
}

impl Batch {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.operations == 0
    }

    /// The number of points.
    #[inline]
    pub fn size(&self) -> usize {
        self.shape.iter().product()
    }

    /// The slots that must be stored.
    pub fn outputs(&self) -> impl Iterator<Item = Slot> {
        let views = self.views.iter().enumerate();
        views.filter(|(_, view)| view.written && self.is_held(view)).map(|(slot, _)| slot as Slot)
    }

    /// The bytes of the elements of a slot.
    pub fn bytes(&self, slot: Slot) -> usize {
        let view = &self.views[usize::from(slot)];
        let extents = self.shape.iter().zip(&view.strides).filter(|(_, stride)| **stride != 0);
        extents.map(|(extent, _)| extent).product::<usize>() * view.dtype.size()
    }

    /// Leaves `error` in all that the batch was to write.
    pub fn fail(&self, error: &Error) {
        let written = self.views.iter().filter(|view| view.written);
        written.filter_map(|view| view.storage.as_ref()).for_each(|storage| storage.fail(error));
    }

    pub fn clear(&mut self) {
        self.code.clear();
        self.scalars.clear();
        self.views.clear();
        self.reduction = None;
        self.operations = 0;
    }

    fn strides(&self, array: &Array) -> Strides {
        array
            .layout
            .broadcast_strides(&self.shape)
            .expect("the operands of a step broadcast to its shape")
    }

    /// Whether anything outside the batch holds the storage of `view`. Once false, it stays so.
    pub fn is_held(&self, view: &View) -> bool {
        view.storage.as_ref().is_some_and(|storage| match Arc::strong_count(storage) {
            1 => false,
            count => count > self.views.iter().filter(|view| view.is_on(storage)).count(),
        })
    }

    /// Why `step` cannot join, if it cannot. Its kernel would have `budget` bytes for arguments.
    pub fn obstacle(&self, step: &Step<'_>, budget: usize) -> Option<Reason> {
        if self.shape[..] != *step.shape() {
            Some(Reason::Shape)
        } else if step.inputs().any(|input| self.conflicts(input, false))
            || step.table().is_some_and(|table| self.writes(table))
            || self.conflicts(step.output, true)
        {
            Some(Reason::Overlap)
        } else {
            self.is_full(budget).then_some(Reason::Cap)
        }
    }

    /// Whether reading or `writing` `array` in the same kernel could see or make another order than
    /// that of the program.
    fn conflicts(&self, array: &Array, writing: bool) -> bool {
        let rivals = self
            .views
            .iter()
            .filter(|view| view.is_on(&array.storage) && (writing || view.written));
        #[cfg(test)]
        let rivals = rivals.filter(|view| super::Rule::after(view.written).is_kept());
        rivals.into_iter().any(|view| {
            let strides = self.strides(array);
            let footprint = |start, strides, dtype: DType| Footprint {
                start,
                shape: &self.shape,
                strides,
                size: dtype.size(),
            };
            let own = footprint(view.offset, &view.strides, view.dtype);
            // A table can be read anywhere.
            view.value.is_none()
                || !view.is_same(array, &strides)
                    && own.may_overlap(&footprint(array.layout.offset, &strides, array.dtype))
        })
    }

    /// Whether the batch writes any of the storage of `array`.
    pub fn writes(&self, array: &Array) -> bool {
        self.views.iter().any(|view| view.written && view.is_on(&array.storage))
    }

    /// Whether `step` could as well run before the batch.
    pub fn commutes_with(&self, step: &Step<'_>) -> bool {
        !step.arrays().any(|array| self.writes(array))
            && !self.views.iter().any(|view| view.is_on(&step.output.storage))
    }

    fn is_full(&self, budget: usize) -> bool {
        let rank = self.shape.len();
        // With room for the operands of one more step, and for the extents.
        let exceeds = |bindings: usize| {
            bindings + 4 > MAX_BINDINGS
                || 8 * ((bindings + 6) * (rank + 1) + self.scalars.len() + 6) > budget
        };
        let bound = || self.views.iter().filter(|view| view.read || self.is_held(view)).count();
        self.operations >= MAX_OPERATIONS
            || self.code.len().max(self.views.len()) > MAX_NAMES
            || exceeds(self.views.len()) && exceeds(bound())
    }

    /// Adds a step that has no [`obstacle`](Self::obstacle).
    pub fn append(&mut self, step: &Step<'_>) {
        if self.is_empty() {
            self.shape = Shape::from_slice(step.shape());
        }
        self.operations += 1;
        let output = step.output;
        let value = match step.action {
            Action::Copy => self.read(step.sources[0], output.dtype),
            Action::Apply(op, signature) => {
                let mut inputs = [0; 3];
                for (at, (&source, &dtype)) in
                    step.sources.iter().zip(signature.inputs()).enumerate()
                {
                    inputs[at] = self.read(source, dtype);
                }
                self.push(Expr::Apply(op, inputs), signature.output)
            }
            Action::Index { start, steps } => {
                let like = View::of(output, Strides::from_slice(steps));
                let slot =
                    self.add(View { storage: None, offset: start as usize, read: true, ..like });
                self.push(Expr::Index(slot), DType::I64)
            }
            Action::Gather { table, strides } => {
                let offsets = self.read(step.sources[0], DType::I64);
                let slot =
                    self.add(View { read: true, ..View::of(table, Strides::from_slice(strides)) });
                self.push(Expr::Gather(slot, offsets), table.dtype)
            }
            Action::Reduce { reducer, dtype, order, reduced, columns } => {
                let value = self.read(step.sources[0], dtype);
                let slot =
                    self.add(View { written: true, ..View::of(output, self.strides(output)) });
                let walk = if columns { Walk::Columns } else { Walk::Rows };
                self.reduction =
                    Some((Reduction { reducer, value, slot, walk }, order.into(), reduced));
                return;
            }
        };
        let value = self.convert(value, output.dtype);
        let slot = self.slot(output);
        let view = &mut self.views[usize::from(slot)];
        (view.value, view.written) = (Some(value), true);
    }

    fn push(&mut self, expr: Expr, dtype: DType) -> Register {
        self.code.push(Instruction { expr, dtype });
        (self.code.len() - 1) as Register
    }

    fn add(&mut self, view: View) -> Slot {
        self.views.push(view);
        (self.views.len() - 1) as Slot
    }

    fn slot(&mut self, array: &Array) -> Slot {
        let strides = self.strides(array);
        match self.views.iter().rposition(|view| view.is_same(array, &strides)) {
            Some(slot) => slot as Slot,
            None => self.add(View::of(array, strides)),
        }
    }

    fn read(&mut self, source: Source<'_>, dtype: DType) -> Register {
        let array = match source {
            Source::Array(array) => array,
            // Equal constants are not merged, or the kernel would depend on their values.
            Source::Value(value) => {
                self.scalars.push(value.cast(dtype));
                return self.push(Expr::Scalar((self.scalars.len() - 1) as u16), dtype);
            }
        };
        let slot = self.slot(array);
        let value = self.views[usize::from(slot)].value.unwrap_or_else(|| {
            let value = self.push(Expr::Load(slot), array.dtype);
            let view = &mut self.views[usize::from(slot)];
            (view.value, view.read) = (Some(value), true);
            value
        });
        self.convert(value, dtype)
    }

    fn convert(&mut self, value: Register, dtype: DType) -> Register {
        if self.code[usize::from(value)].dtype == dtype {
            return value;
        }
        let cast = Instruction { expr: Expr::Cast(value), dtype };
        match self.code.iter().rposition(|known| *known == cast) {
            Some(register) => register as Register,
            None => self.push(cast.expr, dtype),
        }
    }
}
