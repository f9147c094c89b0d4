//! New arrays: where they go, and when they get memory.

use crate::axes::tuple;
use crate::fusion::Scheduler;
use crate::host_copy::Current;
use crate::storage::Storage;
use crate::{Array, DType, Order, Place};
use anyq_ir::{Layout, MAX_RANK, dense_bytes, memory_order};
use anyq_runtime::{Queue, Result, UsmKind, bail};

impl Place {
    #[inline]
    pub(crate) fn site(&self) -> PlaceRef<'_> {
        PlaceRef { queue: &self.queue, scheduler: Scheduler::of(&self.queue), usm: self.usm }
    }
}

/// A borrowed [`Place`].
#[derive(Clone, Copy)]
pub(crate) struct PlaceRef<'a> {
    pub queue: &'a Queue,
    pub scheduler: &'a Scheduler,
    pub usm: UsmKind,
}

impl<'a> PlaceRef<'a> {
    /// Where the result of an operation on `arrays` goes: to their queue, in the kind of memory
    /// among theirs that is closest to the device.
    #[inline(always)]
    pub fn common(mut arrays: impl Iterator<Item = &'a Array>) -> Result<Self> {
        let Some(first) = arrays.next() else {
            bail!(Type, "at least one operand must be an array");
        };
        let mut site = first.site();
        for array in arrays {
            first.check_same_queue(array)?;
            if site.usm == UsmKind::Host || array.usm_kind() == UsmKind::Device {
                site.usm = array.usm_kind();
            }
        }
        Ok(site)
    }

    /// A C-ordered array that has no memory yet.
    #[inline(always)]
    pub fn pending(self, shape: &[usize], dtype: DType) -> Result<Array> {
        self.scheduler.check_dtype(dtype)?;
        let storage = Storage::new(checked_shape(shape, dtype)?, self.usm);
        let layout = Layout::c_order(shape, dtype.size());
        Ok(Array { storage, queue: self.queue.clone(), layout, dtype, writable: true })
    }

    /// As `pending`, with the axes in memory in `order`.
    pub fn pending_in(self, shape: &[usize], dtype: DType, order: &[usize]) -> Result<Array> {
        match order.is_sorted() {
            true => self.pending(shape, dtype),
            false => self.pending_with(shape, dtype, order.iter().copied()),
        }
    }

    #[inline]
    fn pending_with(
        self,
        shape: &[usize],
        dtype: DType,
        order: impl DoubleEndedIterator<Item = usize>,
    ) -> Result<Array> {
        let array = self.pending(shape, dtype)?;
        Ok(Array { layout: Layout::dense(shape, dtype.size(), order), ..array })
    }
}

/// The bytes of a dense array, if there can be one of this shape.
#[inline]
pub(crate) fn checked_shape(shape: &[usize], dtype: DType) -> Result<usize> {
    if shape.len() > MAX_RANK {
        bail!(Value, "an array has at most {MAX_RANK} dimensions, not {}", shape.len());
    }
    match dense_bytes(shape, dtype.size()) {
        Some(bytes) => Ok(bytes),
        None => bail!(
            Value,
            "an array of shape {} and type {dtype} is too big to address",
            tuple(shape)
        ),
    }
}

impl Array {
    #[inline]
    pub(crate) fn site(&self) -> PlaceRef<'_> {
        PlaceRef { queue: &self.queue, scheduler: self.scheduler(), usm: self.usm_kind() }
    }

    /// An array with this one's shape and place that has no memory yet.
    #[inline]
    pub(crate) fn pending_like(&self, dtype: DType, order: Order) -> Result<Array> {
        let (site, shape) = (self.site(), self.shape());
        if order == Order::Keep && !self.is_c_contiguous() && !self.strides().contains(&0) {
            site.pending_in(shape, dtype, &memory_order(self.strides()))
        } else if self.prefers_f(order) {
            site.pending_with(shape, dtype, (0..shape.len()).rev())
        } else {
            site.pending(shape, dtype)
        }
    }

    /// Gives a new array its memory. That of a small one starts on the host, on any device.
    pub(crate) fn allocated(self) -> Result<Array> {
        let scheduler = self.scheduler();
        if scheduler.may_use_copies(self.size()) && self.queue.device().has_usm(self.usm_kind()) {
            self.storage.allocate_copy()?;
            self.storage.copy.set_current(Current::Both);
            return Ok(self);
        }
        scheduler.before_allocating(&self.queue, self.storage.bytes)?;
        self.storage.allocate(&self.queue, scheduler.on_host)?;
        self.storage.copy.set_current(Current::Device);
        Ok(self)
    }

    /// Gives a new array its memory now if that is bound to fail, so that the call that asked for
    /// it has the error.
    pub(crate) fn check_feasible(&self) -> Result<()> {
        if self.scheduler().is_eager(self.size()) {
            return Ok(());
        }
        let device = self.queue.device();
        if self.storage.bytes as u64 > device.info().global_mem_size
            || !device.has_usm(self.usm_kind())
        {
            self.queue.allocate(self.storage.bytes, self.usm_kind())?;
        }
        Ok(())
    }
}
