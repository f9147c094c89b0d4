//! The array type, and what it knows of itself.

use crate::axes::{self, tuple};
use crate::{DType, storage::Storage};
use anyq_ir::{Footprint, Layout};
use anyq_runtime::{Error, Queue, Result, UsmKind, bail};
use std::sync::Arc;

/// A strided view of device memory, with NumPy's semantics.
///
/// Clones and views share their elements, and any of them can write. An operation checks its
/// arguments at once, and runs on its operands' queue, in order, at the latest when its result is
/// read: see [`fusion`](crate::fusion).
///
/// ```
/// use anyq_array::{Array, DType, ix};
/// # let queue = anyq_array::doc_queue();
/// let x = Array::linspace(0.0, 1.0, 1001, true, DType::F64, &queue)?;
/// let y = 4.0 / (1.0 + &x * &x);
/// let pi = ((y.get(ix![1..])? + y.get(ix![..-1])?) / 2.0).mean(..)?;
/// assert!((pi.item()?.get::<f64>() - std::f64::consts::PI).abs() < 1e-6);
/// # Ok::<_, anyq_runtime::Error>(())
/// ```
///
/// Operators cannot return an error, so their result carries it, and computing with that array or
/// reading it fails. [`check`](Self::check) asks at once, as do methods such as
/// [`add`](Self::add).
#[derive(Clone)]
pub struct Array {
    pub(crate) storage: Arc<Storage>,
    // The tape holds storage and the queue holds the tape, so storage cannot hold the queue.
    pub(crate) queue: Queue,
    pub(crate) layout: Layout,
    pub(crate) dtype: DType,
    pub(crate) writable: bool,
}

/// The order of a new array's axes in memory: NumPy's `order`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    /// The last axis is fastest.
    C,
    /// The first axis is fastest.
    F,
    /// `F` if the source is contiguous that way only, and else `C`.
    Any,
    /// That of the source.
    Keep,
}

/// Where a new array goes. A reference to a queue converts to device memory on that queue.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    /// The queue on which operations on the array run.
    pub queue: Queue,
    /// The kind of its memory.
    pub usm: UsmKind,
}

impl From<&Queue> for Place {
    fn from(queue: &Queue) -> Self {
        Self { queue: queue.clone(), usm: UsmKind::Device }
    }
}

impl From<&Place> for Place {
    fn from(place: &Place) -> Self {
        place.clone()
    }
}

impl Array {
    /// The extents.
    #[inline]
    pub fn shape(&self) -> &[usize] {
        &self.layout.shape
    }

    /// The bytes between neighbours along each axis.
    #[inline]
    pub fn strides(&self) -> &[isize] {
        &self.layout.strides
    }

    /// The bytes from the start of the allocation to the element at the origin.
    pub fn offset(&self) -> usize {
        self.layout.offset
    }

    /// The number of axes.
    #[inline]
    pub fn ndim(&self) -> usize {
        self.layout.shape.len()
    }

    /// The number of elements.
    #[inline]
    pub fn size(&self) -> usize {
        self.layout.size()
    }

    /// The type of the elements.
    #[inline]
    pub fn dtype(&self) -> DType {
        self.dtype
    }

    /// The queue on which operations on the array run.
    #[inline]
    pub fn queue(&self) -> &Queue {
        &self.queue
    }

    /// The kind of its memory.
    #[inline]
    pub fn usm_kind(&self) -> UsmKind {
        self.storage.kind
    }

    /// Its queue and kind of memory.
    #[inline]
    pub fn place(&self) -> Place {
        Place { queue: self.queue.clone(), usm: self.usm_kind() }
    }

    /// Whether the elements follow one another with the last axis fastest.
    #[inline]
    pub fn is_c_contiguous(&self) -> bool {
        self.layout.is_c_contiguous(self.dtype.size())
    }

    /// Whether the elements follow one another with the first axis fastest.
    pub fn is_f_contiguous(&self) -> bool {
        self.layout.is_f_contiguous(self.dtype.size())
    }

    /// Whether the elements can be written through this view.
    pub fn is_writable(&self) -> bool {
        self.writable
    }

    /// The same view, which neither it nor its own views can write.
    #[must_use]
    pub fn read_only(self) -> Self {
        Self { writable: false, ..self }
    }

    /// Whether the two are views of one allocation.
    #[inline]
    pub fn shares_storage(&self, other: &Array) -> bool {
        Arc::ptr_eq(&self.storage, &other.storage)
    }

    /// False only if the two have no byte in common.
    pub fn may_share_memory(&self, other: &Array) -> bool {
        let bases = match self.shares_storage(other) {
            true => [0; 2],
            // Only exposed memory can have been imported as another array's.
            false if self.storage.is_exposed() && other.storage.is_exposed() => {
                [self.storage.address(), other.storage.address()]
            }
            false => return false,
        };
        self.size() > 0
            && other.size() > 0
            && self.footprint(bases[0]).may_overlap(&other.footprint(bases[1]))
    }

    fn footprint(&self, base: usize) -> Footprint<'_> {
        let (shape, strides) = (self.shape(), self.strides());
        Footprint { start: base + self.layout.offset, shape, strides, size: self.dtype.size() }
    }

    /// The error that the array carries instead of elements, if it does: that of the operator that
    /// made it, or of a launch that was to write it. This does not wait.
    pub fn check(&self) -> Result<()> {
        self.storage.check()
    }

    /// An array like this one that carries `error`.
    pub(crate) fn failed(&self, error: Error) -> Array {
        let storage = Storage::new(self.storage.bytes, self.usm_kind());
        storage.fail(&error);
        Array { storage, ..self.clone() }
    }

    /// The address of the element at the origin, once there is memory.
    #[inline]
    pub(crate) fn address(&self) -> usize {
        self.storage.address() + self.layout.offset
    }

    /// The same on the host, where that may be in a copy.
    #[inline]
    pub(crate) fn host_address(&self) -> usize {
        self.storage.host_address() + self.layout.offset
    }

    /// The elements as the eager executor takes them, once there is memory on the host.
    #[inline]
    pub(crate) fn strided_operand(&self) -> anyq_cpu::Strided<'_> {
        let (shape, strides) = (self.shape(), self.strides());
        anyq_cpu::Strided { address: self.host_address(), dtype: self.dtype, shape, strides }
    }

    /// Another view of the same storage. The caller keeps `layout` within it.
    #[inline(always)]
    pub(crate) fn view(&self, layout: Layout) -> Array {
        Array { storage: self.storage.clone(), queue: self.queue.clone(), layout, ..*self }
    }

    pub(crate) fn axis(&self, axis: isize) -> Result<usize> {
        axes::normalize(axis, self.ndim())
    }

    pub(crate) fn prefers_f(&self, order: Order) -> bool {
        order == Order::F
            || order == Order::Any && self.is_f_contiguous() && !self.is_c_contiguous()
    }

    #[inline]
    pub(crate) fn check_writable(&self) -> Result<()> {
        if !self.writable {
            bail!(Value, "assignment destination is read-only");
        }
        Ok(())
    }

    #[inline]
    pub(crate) fn check_same_queue(&self, other: &Array) -> Result<()> {
        if self.queue == other.queue { Ok(()) } else { self.refuse_queue(other) }
    }

    #[cold]
    fn refuse_queue(&self, other: &Array) -> Result<()> {
        let (here, there) = (self.queue.device(), other.queue.device());
        let whose = match here == there {
            true => format!("both of {here}"),
            false => format!("of {here} and of {there}"),
        };
        bail!(Placement, "the operands are on different queues, {whose}; move one with to_device")
    }
}

impl std::fmt::Debug for Array {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Array({}, {}, on {})", tuple(self.shape()), self.dtype, self.queue.device())
    }
}
