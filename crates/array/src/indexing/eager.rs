//! Indexing that the host does at once: single elements, and a few elements picked by arrays.

use super::out_of_bounds;
use super::picking::Selection;
use crate::fusion::{Access, Reason, Source};
use crate::{Array, DType, Input, Value, array::Site, axes};
use anyq_cpu::{OutOfRange, Picked, Positions, Strided};
use anyq_ir::Layout;
use anyq_runtime::{Result, bail};
use smallvec::SmallVec;
use std::slice::from_raw_parts;

impl Array {
    /// The bytes from the start of the storage to the element at `index`.
    #[inline]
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

    /// Waits for the element at `offset` in the storage, which is one of this array's.
    #[inline]
    pub(crate) fn element_at(&self, offset: usize) -> Result<Value> {
        let size = self.dtype.size();
        if !self.scheduler().is_eager(1) {
            let bytes = &mut [0; 16][..size];
            self.view(Layout { offset, ..Layout::default() }).read_bytes(bytes)?;
            return Ok(Value::from_bytes(self.dtype, bytes));
        }
        self.settled(Reason::Host, false, || {
            self.queue.stream().wait_if_busy()?;
            let first = std::ptr::with_exposed_provenance(self.storage.address() + offset);
            // SAFETY: the element is in the host's memory, and the lock keeps writers out.
            Ok(Value::from_bytes(self.dtype, unsafe { from_raw_parts(first, size) }))
        })
    }

    /// Writes `value`, converted, to the element at `index`, which has a coordinate for each axis.
    #[inline]
    pub fn set_element<'a>(&self, index: &[isize], value: impl Into<Input<'a>>) -> Result<()> {
        self.check_writable()?;
        let (offset, value) = (self.offset_of(index)?, value.into());
        let (Source::Value(number), true) =
            (value.assigned(self.dtype)?, self.scheduler().is_eager(1))
        else {
            return self.view(Layout { offset, ..Layout::default() }).assign(value);
        };
        self.settled(Reason::Small, true, || {
            self.queue.stream().wait_if_busy()?;
            let first =
                std::ptr::with_exposed_provenance_mut::<u8>(self.storage.address() + offset);
            // SAFETY: the element is in the host's memory, and the lock keeps other users out.
            anyq_ir::with_element!(self.dtype, T => unsafe {
                first.copy_from_nonoverlapping(number.as_bytes().as_ptr(), size_of::<T>());
            });
            Ok(())
        })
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

impl Selection {
    /// Whether elements of `shape` are picked at once. The host checks positions, and clamps none.
    #[inline]
    pub(super) fn is_eager(&self, shape: &[usize]) -> bool {
        let count = shape.iter().try_fold(1usize, |count, &extent| count.checked_mul(extent));
        count.is_some_and(|count| count > 0 && self.view.scheduler().is_eager(count))
            && self.picks.iter().all(|pick| pick.unchecked.is_some() || pick.distinct)
    }

    /// Calls `work` with the selection, whose picks broadcast to `picked`, once the host may read
    /// it, or if it `writes`, write it, and may make the `other` access.
    #[inline]
    fn with_picked(
        &self,
        picked: &[usize],
        writes: bool,
        other: Option<Access<'_>>,
        work: impl FnOnce(&mut anyq_cpu::Executor, &Picked<'_>) -> Result<(), OutOfRange>,
    ) -> Result<()> {
        let mut accesses = SmallVec::<[_; 4]>::new();
        accesses.push((&self.view.storage, writes));
        other.into_iter().for_each(|access| accesses.push(access));
        self.picks.iter().for_each(|pick| accesses.push((&pick.positions.storage, false)));
        let outcome = self.view.eagerly(&accesses, |executor| {
            let mut positions = SmallVec::<[_; 2]>::new();
            for pick in &self.picks {
                let values = pick.positions.strided_operand();
                positions.push(Positions { values, extent: pick.extent, stride: pick.stride });
            }
            let (view, axis) = (self.view.strided_operand(), self.position);
            work(executor, &Picked { view, positions: &positions, shape: picked, axis })
        })?;
        outcome.or_else(|OutOfRange(at, position)| {
            out_of_bounds(position, self.picks[at].unchecked.unwrap_or(0), self.picks[at].extent)
        })
    }

    /// The selected elements, of `shape`, for a selection that [`is_eager`](Self::is_eager).
    #[inline]
    pub(super) fn gather_now(&self, picked: &[usize], shape: &[usize]) -> Result<Array> {
        let operands = self.picks.iter().map(|pick| &pick.positions).chain([&self.view]);
        let output = Site::common(operands)?.pending(shape, self.view.dtype)?;
        self.with_picked(picked, false, Some((&output.storage, true)), |executor, picked| {
            // SAFETY: the operands are in the host's memory, and the output is new and C-ordered.
            unsafe { executor.gather(picked, output.address()) }
        })?;
        Ok(output)
    }

    /// Writes `values`, which broadcast to `shape`, to a selection that [`is_eager`](Self::is_eager).
    pub(super) fn scatter_now(
        &self,
        picked: &[usize],
        shape: &[usize],
        values: Source<'_>,
    ) -> Result<()> {
        let other = values.array().map(|array| (&array.storage, false));
        self.with_picked(picked, true, other, |executor, picked| {
            let values = match &values {
                Source::Array(array) => array.strided_operand(),
                Source::Value(number) => Strided::from(number),
            };
            // SAFETY: the operands are in the host's memory, and nothing else is using them.
            unsafe { executor.scatter(picked, shape, &values) }
        })
    }
}
