//! Reading and writing the elements that arrays of positions pick.

use super::eager::{Indexer, Indexers, Picking};
use crate::allocation::PlaceRef;
use crate::axes::{self, out_of_bounds, tuple};
use crate::fusion::{Action, StepSource};
use crate::{Array, DType, Input, Op, Value, engine, views::common_shape};
use anyq_ir::{Collision, HostPrimitive, Layout, Scatter, Shape, Strides};
use anyq_runtime::{Result, bail};
use std::cell::Cell;

/// The host copies contiguous rows of so many elements whole, which beats a fused gather.
const WHOLE_ROW: usize = 8;

/// Positions along one axis.
pub(super) struct Pick {
    positions: Array,
    extent: usize,
    stride: isize,
    /// The axis, if the positions are the user's, and so may be negative or out of range.
    unchecked: Option<usize>,
    /// Whether the check has found a negative one.
    wraps: Cell<bool>,
    /// Whether anyq made them, all in range and no two alike, and nobody else can change them.
    distinct: bool,
}

impl Pick {
    fn valid(layout: &Layout, axis: usize, positions: Array) -> Self {
        let (extent, stride) = (layout.shape[axis], layout.strides[axis]);
        Self {
            positions,
            extent,
            stride,
            unchecked: None,
            wraps: Cell::new(false),
            distinct: false,
        }
    }

    pub(super) fn distinct(layout: &Layout, axis: usize, positions: Array) -> Self {
        Self { distinct: true, ..Self::valid(layout, axis, positions) }
    }

    pub(super) fn unchecked(array: &Array, axis: usize, positions: &Array) -> Result<Self> {
        array.check_same_queue(positions)?;
        if !positions.dtype.is_integer() {
            bail!(Index, "arrays used as indices must be of integer type, not {}", positions.dtype);
        }
        Ok(Self { unchecked: Some(axis), ..Self::valid(&array.layout, axis, positions.clone()) })
    }

    /// Waits to see that every position is in range.
    fn check(&self) -> Result<()> {
        let Some(axis) = self.unchecked else { return Ok(()) };
        let greatest = self.positions.greatest_unsigned()?;
        if greatest < self.extent as u64 {
            return Ok(());
        } else if greatest <= i64::MAX as u64 || self.positions.dtype == DType::U64 {
            return out_of_bounds(greatest.into(), axis, self.extent);
        }
        self.wraps.set(true);
        // Counted from the least valid position and unsigned, any invalid one is the greatest.
        let shifted = self.positions.add(Value::new(self.extent as i64))?.greatest_unsigned()?;
        match i128::from(shifted) - self.extent as i128 {
            position if position < self.extent as i128 => Ok(()),
            position => out_of_bounds((position as i64).into(), axis, self.extent),
        }
    }

    /// The positions as `int64`, counted from the start of the axis.
    fn counted_from_start(&self) -> Result<Array> {
        let positions = self.positions.converted(DType::I64)?;
        if !self.wraps.get() {
            return Ok(positions);
        }
        positions.less(0)?.select(&positions.add(self.extent as i64)?, &positions)
    }

    /// The bytes from position 0 to each position.
    fn offsets(&self) -> Result<Array> {
        let mut positions = self.counted_from_start()?;
        if !self.distinct {
            // Whatever another thread does to the positions after the check, stay within the array.
            positions = positions.maximum(0)?.minimum(self.extent as i64 - 1)?;
        }
        positions.multiply(self.stride as i64)
    }

    /// The same positions, of which one beyond either end means that end, with no wait.
    fn clipped(mut self) -> Result<Self> {
        let Some(last) = self.extent.checked_sub(1) else { return Ok(self) };
        self.unchecked = None;
        if self.positions.dtype == DType::U64 {
            self.positions = self.positions.minimum(last as u64)?;
        }
        if self.positions.scheduler().is_eager(self.positions.size()) {
            // Few elements are picked at once, which checks positions and does not clamp them.
            let positions = self.positions.converted(DType::I64)?;
            (self.positions, self.unchecked) =
                (positions.maximum(0)?.minimum(last as i64)?, Some(0));
        }
        Ok(self)
    }
}

/// What an index names.
pub(super) struct IndexSelection {
    /// The axes that are not picked from, at position 0 of those that are.
    pub view: Array,
    pub picks: Vec<Pick>,
    /// Where the axes of the picks go among those of the view.
    pub position: usize,
}

impl IndexSelection {
    /// The shape to which the picks broadcast.
    #[inline]
    fn picked_shape(&self) -> Result<Shape> {
        let shapes = self.picks.iter().map(|pick| pick.positions.shape());
        let Ok(shape) = common_shape(shapes.clone()) else {
            let shapes = shapes.map(tuple).collect::<Vec<_>>().join(" ");
            bail!(Index, "indexing arrays could not be broadcast together with shapes {shapes}");
        };
        Ok(shape)
    }

    /// Offers the selection to the host, which checks positions and so takes none that are clamped.
    fn eagerly<R>(&self, work: impl FnOnce(&Picking<'_>) -> Option<R>) -> Option<R> {
        let indexers = self.picks.iter().map(
            |&Pick { ref positions, extent, stride, unchecked, distinct, .. }| {
                let axis = unchecked.or(distinct.then_some(0))?;
                Some(Indexer { by: positions, axis, extent, stride })
            },
        );
        let (indexers, view) = (indexers.collect::<Option<Indexers<'_>>>()?, &self.view);
        work(&Picking {
            array: view,
            rest: &view.layout,
            indexers: &indexers,
            position: self.position,
        })
    }

    /// Waits to see that the picks, which broadcast to `picked`, are in range.
    fn check(&self, picked: &[usize]) -> Result<()> {
        if picked.contains(&0) { Ok(()) } else { self.picks.iter().try_for_each(Pick::check) }
    }

    fn shape(&self, picked: &[usize]) -> Shape {
        let mut shape = self.view.layout.shape.clone();
        shape.insert_from_slice(self.position, picked);
        shape
    }

    fn offsets(&self) -> Result<Array> {
        let first = self.picks[0].offsets()?;
        self.picks[1..].iter().try_fold(first, |sum, pick| sum.add(&pick.offsets()?))
    }

    pub(super) fn gather(&self) -> Result<Array> {
        let picked = self.picked_shape()?;
        let shape = self.shape(&picked);
        if let Some(result) = self.eagerly(|picking| picking.gather()) {
            return result;
        }
        self.check(&picked)?;
        let view = &self.view;
        let has_whole_rows =
            self.position == 0 && view.size() >= WHOLE_ROW && view.is_c_contiguous();
        if has_whole_rows && !picked.contains(&0) && engine::is_host(&view.queue) {
            return self.gather_rows(&shape);
        }
        let after = self.view.ndim() - self.position;
        let mut strides = self.view.layout.strides.clone();
        strides.insert_many(self.position, picked.iter().map(|_| 0));
        self.gather_as(&shape, &strides, after)
    }

    fn pending(&self, shape: &[usize]) -> Result<Array> {
        let operands = self.picks.iter().map(|pick| &pick.positions).chain([&self.view]);
        PlaceRef::common(operands)?.pending(shape, self.view.dtype)
    }

    /// Copies the view, which is contiguous, from each offset of the picks.
    fn gather_rows(&self, shape: &[usize]) -> Result<Array> {
        let (output, offsets) = (self.pending(shape)?, self.offsets()?.contiguous(DType::I64)?);
        let shape = [offsets.size(), self.view.size() * self.view.dtype.size()];
        output.run_primitive(
            [&self.view, &offsets],
            |engine, work, [table, offsets], output| {
                let job = HostPrimitive::GatherRows { table, offsets, shape, output };
                // SAFETY: each offset is that of a position of the array that the view is part of,
                // and the output has a row for each.
                unsafe { engine.host_primitive(work, &job) }
            },
        )?;
        Ok(output)
    }

    /// Reads at the view's origin, plus coordinate times stride, plus the offset of the picks,
    /// which line up with `shape` but for its last `after` axes.
    fn gather_as(&self, shape: &[usize], strides: &[isize], after: usize) -> Result<Array> {
        let output = self.pending(shape)?;
        if output.size() == 0 {
            return output.allocated();
        }
        let offsets = self.offsets()?;
        let padded: Shape = offsets.shape().iter().copied().chain((0..after).map(|_| 1)).collect();
        let offsets = offsets.with_shape(&padded)?;
        output.compute(
            Action::Gather { table: &self.view, strides },
            &[StepSource::Array(&offsets)],
        )?;
        Ok(output)
    }

    pub(super) fn scatter(&self, value: Input<'_>, combine: Option<Op>) -> Result<()> {
        let (view, dtype) = (&self.view, self.view.dtype);
        let picked = self.picked_shape()?;
        let shape = self.shape(&picked);
        let value = value.assigned(dtype)?;
        if combine.is_none()
            && let Some(outcome) = self.eagerly(|picking| picking.scatter(value))
        {
            return outcome;
        }
        self.check(&picked)?;
        let mut values = match value {
            StepSource::Value(number) => view.site().full(&[], number)?,
            StepSource::Array(values) => {
                view.check_same_queue(values)?;
                values.apart_from(view, dtype)?
            }
        };
        while values.ndim() > shape.len() && values.shape()[0] == 1 {
            values = values.permuted(1..values.ndim());
        }
        let values = values.broadcast_to(&shape)?;
        if values.size() == 0 {
            return Ok(());
        }

        // A row is the view if that is evenly spaced, or else its last axis. Any other axes join
        // the picks.
        let (outer, row) = match view.layout.reshaped(&[view.size()], dtype.size()) {
            Some(flat) => (Layout::default(), flat),
            None => (
                view.layout.permuted(0..view.ndim() - 1),
                view.layout.permuted(view.ndim() - 1..view.ndim()),
            ),
        };
        let (positions, extent, step, start) = self.rows_for_scatter(&picked, &outer)?;
        let positions = positions.contiguous(DType::I64)?;

        let picked_axes = self.position..self.position + picked.len();
        let rest = (0..picked_axes.start).chain(picked_axes.end..shape.len());
        let shape = [positions.size(), row.shape[0]];
        let values = values.permuted(picked_axes.chain(rest)).with_shape(&shape)?;
        let collision = match combine {
            Some(op) => Collision::Combine(op),
            None if self.picks.iter().all(|pick| pick.distinct) => Collision::Impossible,
            None => Collision::Last,
        };
        let value_strides = [values.strides()[0], values.strides()[1]];
        view.run_primitive([&values, &positions], |engine, work, [values, positions], origin| {
            let (target, target_stride) = (origin.wrapping_add_signed(start), row.strides[0]);
            let scatter = Scatter {
                dtype,
                shape,
                values,
                value_strides,
                positions,
                extent,
                step,
                target,
                target_stride,
                collision,
            };
            // SAFETY: each position leads to a row of the array that the view is part of: one
            // axis's are clamped by the engine, and offsets were clamped before they were added.
            unsafe { engine.scatter(work, &scatter) }
        })
    }

    /// A position for each row that the picks and the `outer` axes name, with their extent, their
    /// step, and the bytes from the view's origin to position 0.
    fn rows_for_scatter(
        &self,
        picked: &[usize],
        outer: &Layout,
    ) -> Result<(Array, usize, isize, isize)> {
        if let ([pick], []) = (&self.picks[..], &outer.shape[..])
            && pick.stride.unsigned_abs() >= self.view.dtype.size()
        {
            let positions = pick.counted_from_start()?.apart_from(&self.view, DType::I64)?;
            return Ok((positions, pick.extent, pick.stride, 0));
        }
        // Positions are then bytes from the lowest address that a row can have.
        let extents = self.picks.iter().map(|pick| pick.extent).chain(outer.shape.iter().copied());
        let strides =
            self.picks.iter().map(|pick| pick.stride).chain(outer.strides.iter().copied());
        let reach = anyq_ir::reach(&extents.collect::<Shape>(), &strides.collect::<Strides>(), 1)
            .unwrap_or(0..1);
        let mut offsets = self.offsets()?;
        if !outer.shape.is_empty() || reach.start != 0 {
            let padded: Shape =
                picked.iter().copied().chain(outer.shape.iter().map(|_| 1)).collect();
            let within =
                self.view.site().linear(&outer.shape, -reach.start as i64, &outer.strides)?;
            offsets = offsets.with_shape(&padded)?.add(&within)?;
        }
        Ok((offsets, reach.len(), 1, reach.start))
    }
}

impl Array {
    /// Waits for the greatest of these integers as a `u64`, in which a negative one is from 2^63
    /// up.
    pub(crate) fn greatest_unsigned(&self) -> Result<u64> {
        let (dtype, len) = (self.dtype, self.size());
        if dtype.is_integer() && self.is_c_contiguous() && engine::is_host(&self.queue) {
            let greatest = self.site().pending(&[], DType::U64)?;
            greatest.run_primitive([self], |engine, work, [values], output| {
                let job = HostPrimitive::Greatest { dtype, values, len, output };
                // SAFETY: the integers are contiguous, and the output is one `uint64`.
                unsafe { engine.host_primitive(work, &job) }
            })?;
            return Ok(greatest.item()?.get());
        }
        let is_signed = self.dtype.kind() == crate::Kind::Signed;
        let unsigned = if is_signed { self.astype(DType::U64)? } else { self.clone() };
        Ok(unsigned.max(..)?.item()?.get())
    }

    /// The elements as `dtype`, in memory that writing to `target` cannot change.
    pub(super) fn apart_from(&self, target: &Array, dtype: DType) -> Result<Array> {
        let aliases = self.shares_storage(target) || self.storage.is_exposed();
        if aliases { self.astype(dtype) } else { self.converted(dtype) }
    }

    /// Writes or combines `values` at positions in this vector that are known to be valid, with no
    /// wait.
    pub(crate) fn put_valid(
        &self,
        positions: &Array,
        values: &Array,
        op: Option<Op>,
    ) -> Result<()> {
        self.picking(0, Pick::valid(&self.layout, 0, positions.clone())).scatter(values.into(), op)
    }

    /// Writes `values` at valid positions in this vector, of which no two are alike.
    pub(crate) fn put_distinct(&self, positions: &Array, values: &Array) -> Result<()> {
        let pick = Pick::distinct(&self.layout, 0, positions.clone());
        self.picking(0, pick).scatter(values.into(), None)
    }

    /// The vector that gives this one when it is indexed by the permutation `order`.
    pub(crate) fn unpermuted(&self, order: &Array) -> Result<Array> {
        let output = self.empty_like(self.dtype, crate::Order::C)?;
        output.put_distinct(order, self).map(|()| output)
    }

    fn picking(&self, axis: usize, pick: Pick) -> IndexSelection {
        let view = self.permuted(axes::others(&[axis], self.ndim()));
        IndexSelection { view, picks: vec![pick], position: axis }
    }

    /// The entries at `indices` along `axis`, whose place the axes of `indices` take. With no axis,
    /// the entries are the elements in C order.
    pub fn take(&self, indices: &Array, axis: Option<isize>) -> Result<Array> {
        if self.ndim() == 1 && matches!(axis, None | Some(0)) && indices.dtype.is_integer() {
            return self.get(&[indices.into()]);
        }
        let (source, axis) = self.taken_from(axis)?;
        source.picking(axis, Pick::unchecked(&source, axis, indices)?).gather()
    }

    /// As [`take`](Self::take), but a position beyond either end means that end, so it never waits.
    pub fn take_clipped(&self, indices: &Array, axis: Option<isize>) -> Result<Array> {
        let (source, axis) = self.taken_from(axis)?;
        source.picking(axis, Pick::unchecked(&source, axis, indices)?.clipped()?).gather()
    }

    fn taken_from(&self, axis: Option<isize>) -> Result<(Array, usize)> {
        let source = if axis.is_none() || self.ndim() == 0 { self.ravel()? } else { self.clone() };
        source.axis(axis.unwrap_or(0)).map(|axis| (source, axis))
    }

    /// As `take`, with no wait: positions are clamped to the axis, which must then not be empty.
    pub(crate) fn take_valid(&self, positions: &Array, axis: usize) -> Result<Array> {
        self.picking(axis, Pick::valid(&self.layout, axis, positions.clone()).clipped()?).gather()
    }

    /// For each element of `indices`, the element of this array that has that position along `axis`
    /// and the same coordinates otherwise. The other axes broadcast.
    pub fn take_along_axis(&self, indices: &Array, axis: isize) -> Result<Array> {
        let axis = self.axis(axis)?;
        self.along(axis, Pick::unchecked(self, axis, indices)?)
    }

    /// As [`take_along_axis`](Self::take_along_axis), but a position beyond either end means that
    /// end, so it never waits.
    pub fn take_along_axis_clipped(&self, indices: &Array, axis: isize) -> Result<Array> {
        let axis = self.axis(axis)?;
        self.along(axis, Pick::unchecked(self, axis, indices)?.clipped()?)
    }

    /// As `take_along_axis` on the last axis, for positions that are known to be valid.
    pub(crate) fn along_rows(&self, positions: &Array) -> Result<Array> {
        self.along(self.ndim() - 1, Pick::valid(&self.layout, self.ndim() - 1, positions.clone()))
    }

    fn along(&self, axis: usize, pick: Pick) -> Result<Array> {
        let mut layout = self.layout.clone();
        layout.shape[axis] = 1;
        if pick.positions.ndim() != self.ndim() {
            bail!(
                Value,
                "indices must have the array's {} dimensions, not {}",
                self.ndim(),
                pick.positions.ndim()
            );
        }
        let Ok(shape) = common_shape([&layout.shape[..], pick.positions.shape()].into_iter())
        else {
            let (indices, array) = (tuple(pick.positions.shape()), tuple(self.shape()));
            bail!(
                Index,
                "indices of shape {indices} do not broadcast with shape {array} off axis {axis}"
            );
        };
        if !shape.contains(&0) {
            pick.check()?;
        }
        let strides = layout.broadcast_strides(&shape).unwrap_or_default();
        self.picking(axis, pick).gather_as(&shape, &strides, 0)
    }

    /// Writes `values` where [`take_along_axis`](Self::take_along_axis) would read.
    pub fn put_along_axis<'a>(
        &self,
        indices: &Array,
        values: impl Into<Input<'a>>,
        axis: isize,
    ) -> Result<()> {
        self.check_writable()?;
        let (axis, rank) = (self.axis(axis)?, self.ndim());
        if indices.ndim() != rank {
            bail!(Value, "indices must have the array's {rank} dimensions, not {}", indices.ndim());
        }
        let mut picks = vec![Pick::unchecked(self, axis, indices)?];
        for other in axes::others(&[axis], rank) {
            let shape: Shape =
                (0..rank).map(|at| if at == other { self.shape()[at] } else { 1 }).collect();
            let positions = self.site().linear(&shape, 0, &Strides::from_elem(1, rank))?;
            picks.push(Pick::valid(&self.layout, other, positions));
        }
        IndexSelection { view: self.permuted(0..0), picks, position: 0 }
            .scatter(values.into(), None)
    }
}
