//! Indexing that the host does at once: single elements, and a few elements picked by arrays.

use crate::allocation::{PlaceRef, checked_shape};
use crate::axes::out_of_bounds;
use crate::fusion::{Access, OperationName, Reason, StepSource, Workload};
use crate::{Array, DType, Input, Value, axes};
use anyq_cpu::{OutOfRange, Picked, Positions, Strided};
use anyq_ir::{Layout, Shape, broadcast_into, size_of_shape};
use anyq_runtime::{Result, bail};
use smallvec::SmallVec;
use std::slice::from_raw_parts;

impl Array {
    /// The bytes from the start of the storage to the element at `index`.
    #[inline(always)]
    fn offset_of(&self, index: &[isize]) -> Result<usize> {
        let Layout { shape, strides, offset } = &self.layout;
        if index.len() != shape.len() {
            bail!(Index, "an element has {} coordinates, not {}", shape.len(), index.len());
        }
        let mut offset = *offset;
        for (axis, ((&at, &extent), &stride)) in index.iter().zip(shape).zip(strides).enumerate() {
            let Some(at) = axes::wrap(at, extent) else {
                return out_of_bounds(at as i128, axis, extent);
            };
            offset = offset.wrapping_add_signed(at as isize * stride);
        }
        Ok(offset)
    }

    /// Waits for the element at `index`, which has a coordinate for each axis, and returns it.
    ///
    /// ```
    /// # use anyq_array::{Array, DType};
    /// # let queue = anyq_array::doc_queue();
    /// let x = Array::zeros(&[2, 3], DType::I32, &queue)?;
    /// x.set_element(&[1, 2], 7)?;
    /// assert_eq!(x.element(&[-1, -1])?.get::<i32>(), 7);
    /// # Ok::<_, anyq_runtime::Error>(())
    /// ```
    #[inline]
    pub fn element(&self, index: &[isize]) -> Result<Value> {
        self.element_at(self.offset_of(index)?)
    }

    /// The element at `index`, if there is one and the host could read it, or if it `writes`, write
    /// it, at once. The pointer may be used until any thread next calls on the array's queue.
    #[doc(hidden)]
    #[inline(always)]
    pub fn element_at_hand(&self, index: &[isize], writes: bool) -> Option<*mut u8> {
        (self.is_at_hand(writes) && (!writes || self.is_writable())).then_some(())?;
        let offset = self.offset_of(index).ok()?;
        Some(std::ptr::with_exposed_provenance_mut(self.storage.host_address() + offset))
    }

    /// Waits for the element at `offset` in the storage, which is one of this array's.
    #[inline]
    pub(crate) fn element_at(&self, offset: usize) -> Result<Value> {
        let size = self.dtype.size();
        let read = || {
            let first = std::ptr::with_exposed_provenance(self.storage.host_address() + offset);
            // SAFETY: the element is in the host's memory, and the lock keeps writers out.
            Value::from_bytes(self.dtype, unsafe { from_raw_parts(first, size) })
        };
        if self.scheduler().is_eager(1) {
            let read = || self.queue.stream().wait_if_busy().map(|()| read());
            return self.settled(Reason::Host, false, read);
        } else if let Some(value) =
            self.with_copies(&[(&self.storage, false)], Workload::Number(1), read)?
        {
            return Ok(value);
        }
        let bytes = &mut [0; 16][..size];
        self.view(Layout { offset, ..Layout::default() }).read_bytes(bytes)?;
        Ok(Value::from_bytes(self.dtype, bytes))
    }

    /// Writes `value`, converted, to the element at `index`, which has a coordinate for each axis.
    #[inline]
    pub fn set_element<'a>(&self, index: &[isize], value: impl Into<Input<'a>>) -> Result<()> {
        self.check_writable()?;
        let (offset, value) = (self.offset_of(index)?, value.into());
        let assign = || self.view(Layout { offset, ..Layout::default() }).assign(value);
        let StepSource::Value(number) = value.assigned(self.dtype)? else { return assign() };
        let write = || {
            let first =
                std::ptr::with_exposed_provenance_mut::<u8>(self.storage.host_address() + offset);
            // SAFETY: the element is in the host's memory, and the lock keeps other users out.
            anyq_ir::with_element!(self.dtype, T => unsafe {
                first.copy_from_nonoverlapping(number.as_bytes().as_ptr(), size_of::<T>());
            });
        };
        if self.scheduler().is_eager(1) {
            let write = || self.queue.stream().wait_if_busy().map(|()| write());
            return self.settled(Reason::Small, true, write);
        }
        self.with_copies(&[(&self.storage, true)], Workload::Work(1), write)?
            .map_or_else(assign, Ok)
    }

    /// As [`flatnonzero`](Self::flatnonzero), if the array is small enough to be done at once.
    pub(crate) fn flatnonzero_now(&self) -> Option<Result<Array>> {
        (self.size() > 0 && self.scheduler().is_eager(self.size())).then(|| {
            self.eagerly(&[(&self.storage, false)], |executor| {
                // SAFETY: the array is small, and in the host's memory.
                let found = unsafe { executor.nonzero(&self.strided_operand()) };
                let output = self.site().pending(&[found.len()], DType::I64)?;
                output.storage.allocate(&self.queue, true)?;
                let first = std::ptr::with_exposed_provenance_mut::<i64>(output.address());
                // SAFETY: the new array has room for the positions, and nobody else has it.
                unsafe { first.copy_from_nonoverlapping(found.as_ptr(), found.len()) };
                Ok(output)
            })?
        })
    }
}

/// An array of integers, or a mask, and the axis that it picks from.
#[derive(Clone, Copy)]
pub(super) struct Indexer<'a> {
    pub by: &'a Array,
    pub axis: usize,
    pub extent: usize,
    pub stride: isize,
}

pub(super) type Indexers<'a> = SmallVec<[Indexer<'a>; 2]>;

/// What an index names, with nothing copied.
#[derive(Clone, Copy)]
pub(super) struct Picking<'a> {
    /// The array that is indexed.
    pub array: &'a Array,
    /// The axes that are not picked from, at position 0 of those that are.
    pub rest: &'a Layout,
    pub indexers: &'a [Indexer<'a>],
    /// Where the axes of the indexers go among the rest.
    pub position: usize,
}

impl Picking<'_> {
    /// Calls `then` with the shape to which the indexers broadcast and that of the selection, if
    /// they are arrays of integers that select few enough elements to be done at once.
    #[inline(always)]
    fn if_small<R>(&self, then: impl FnOnce(&[usize], &[usize]) -> Option<R>) -> Option<R> {
        let (mut picked, mut common, mut whole) = (self.indexers[0].by.shape(), None, Shape::new());
        for Indexer { by, .. } in self.indexers {
            (by.dtype.is_integer() && by.queue == self.array.queue).then_some(())?;
            if !by.shape().iter().eq(picked) {
                broadcast_into(common.get_or_insert_with(|| Shape::from_slice(picked)), by.shape())
                    .then_some(())?;
            }
        }
        picked = common.as_deref().unwrap_or(picked);
        let mut shape = picked;
        if !self.rest.shape.is_empty() {
            let (before, after) = self.rest.shape.split_at(self.position);
            before.iter().chain(picked).chain(after).for_each(|&extent| whole.push(extent));
            shape = &whole;
        }
        checked_shape(shape, self.array.dtype).ok()?;
        let (count, scheduler) = (size_of_shape(shape), self.array.scheduler());
        let is_small = scheduler.is_eager(count) || scheduler.may_use_copies(count);
        ((count > 0 || picked.contains(&0)) && is_small).then(|| then(picked, shape))?
    }

    /// Calls `work` once the host may read the selection, or if it `writes`, write it, and may make
    /// the `other` access. `None` if the work is left to the device.
    #[inline(always)]
    fn with_picked(
        &self,
        [picked, shape]: [&[usize]; 2],
        writes: bool,
        other: Option<Access<'_>>,
        work: impl FnOnce(&mut anyq_cpu::EagerExecutor, &Picked<'_>) -> Result<(), OutOfRange>,
    ) -> Option<Result<()>> {
        let Self { array, rest, indexers, position: axis } = *self;
        let mut accesses = SmallVec::<[_; 4]>::new();
        accesses.push((&array.storage, writes));
        other.into_iter().for_each(|access| accesses.push(access));
        indexers.iter().for_each(|it| accesses.push((&it.by.storage, false)));
        let name = if writes { "scatter" } else { "gather" };
        let what = OperationName { name, dtype: array.dtype, shape };
        let outcome = array.try_eagerly(&accesses, what, |executor| {
            if picked.contains(&0) {
                return Ok(());
            }
            let mut positions = SmallVec::<[_; 2]>::new();
            for &Indexer { by, extent, stride, .. } in indexers {
                positions.push(Positions { values: by.strided_operand(), extent, stride });
            }
            let (address, dtype) = (array.storage.host_address() + rest.offset, array.dtype);
            let view = Strided { address, dtype, shape: &rest.shape, strides: &rest.strides };
            work(executor, &Picked { view, positions: &positions, shape: picked, axis })
        });
        Some(outcome.transpose()?.and_then(|outcome| {
            outcome.or_else(|OutOfRange(at, position)| {
                out_of_bounds(position, indexers[at].axis, indexers[at].extent)
            })
        }))
    }

    /// The selected elements, if they can be had at once.
    #[inline(always)]
    pub fn gather(&self) -> Option<Result<Array>> {
        self.if_small(|picked, shape| {
            let operands = self.indexers.iter().map(|it| it.by).chain([self.array]);
            let result =
                PlaceRef::common(operands).and_then(|it| it.pending(shape, self.array.dtype));
            let Ok(output) = &result else { return Some(result) };
            let other = Some((&output.storage, true));
            let outcome = self.with_picked([picked, shape], false, other, |executor, picked| {
                // SAFETY: the operands are in the host's memory, and the output is new and C-ordered.
                unsafe { executor.gather(picked, output.host_address()) }
            })?;
            if let Err(error) = outcome { Some(Err(error)) } else { Some(result) }
        })
    }

    /// Writes `values` to the selected elements, if that can be done at once.
    pub fn scatter(&self, values: StepSource<'_>) -> Option<Result<()>> {
        self.if_small(|picked, shape| {
            let fits = |values: &Array| {
                let mut extents = values.shape().iter().rev().zip(shape.iter().rev());
                values.queue == self.array.queue
                    && values.ndim() <= shape.len()
                    && extents.all(|(own, to)| own == to || *own == 1)
            };
            values.array().is_none_or(fits).then_some(())?;
            let other = values.array().map(|array| (&array.storage, false));
            self.with_picked([picked, shape], true, other, |executor, picked| {
                let values = match &values {
                    StepSource::Array(array) => array.strided_operand(),
                    StepSource::Value(number) => Strided::from(number),
                };
                // SAFETY: the operands are in the host's memory, and nothing else is using them.
                unsafe { executor.scatter(picked, shape, &values) }
            })
        })
    }

    /// Calls `then` with this selection, in which a small mask along one axis has become positions.
    #[inline(always)]
    pub fn with_positions<R>(
        &self,
        then: impl FnOnce(&Picking<'_>) -> Option<Result<R>>,
    ) -> Option<Result<R>> {
        match *self.indexers {
            [mask @ Indexer { by, extent, .. }]
                if by.dtype == DType::Bool && *by.shape() == [extent] =>
            {
                match by.flatnonzero_now()? {
                    Ok(by) => then(&Picking { indexers: &[Indexer { by: &by, ..mask }], ..*self }),
                    Err(error) => Some(Err(error)),
                }
            }
            _ => then(self),
        }
    }
}
