//! Sharing an array's memory with code that the tape cannot see.

use crate::fusion::Reason;
use crate::{Array, DType, storage::Storage};
use anyq_ir::{Layout, reach};
use anyq_runtime::{Queue, Result, Usm, bail};
use std::sync::Arc;

/// Access to an array's memory from outside. While one exists, every operation on that memory is
/// launched by the call that asks for it, and where the host can read the memory, finished too.
///
/// Safe code cannot reach an array's memory past its lock:
///
/// ```compile_fail,E0133
/// fn race(x: &anyq_array::Array, other: &anyq_runtime::Queue) { x.share_with(other); }
/// ```
/// ```compile_fail,E0133
/// fn race(x: &anyq_array::Array) { x.expose(); }
/// ```
/// ```compile_fail,E0133
/// fn race(memory: anyq_runtime::Usm, queue: &anyq_runtime::Queue) {
///     anyq_array::Array::from_usm(memory, queue, anyq_array::DType::U8, &[1], None, 0);
/// }
/// ```
#[derive(Debug)]
pub struct Exposure {
    array: Array,
    allocation: Usm,
}

impl Array {
    /// Launches the deferred work that uses the memory, and gives access to it.
    ///
    /// ```
    /// # use anyq_array::{Array, DType};
    /// # let queue = anyq_array::doc_queue();
    /// let x = Array::zeros(&[4], DType::U8, &queue)?;
    /// // SAFETY: only this thread and this queue use the memory.
    /// let exposure = unsafe { x.expose() }?;
    /// queue.fill(&exposure.usm()?, &[7], &[])?;
    /// assert_eq!(x.to_vec::<u8>()?, [7; 4]);
    /// # Ok::<_, anyq_runtime::Error>(())
    /// ```
    ///
    /// # Safety
    /// An array's lock does not cover what is done through the exposure. Such a use must not run at
    /// the same time as an operation on an array of this memory, if either of them writes. That
    /// holds if one thread asks for both, and either on one queue or with a wait between them.
    pub unsafe fn expose(&self) -> Result<Exposure> {
        self.pin()?;
        self.settled(Reason::Exposed, true, || {
            let allocation = self.storage.allocate_usm(&self.queue)?.clone();
            self.storage.add_exposure();
            Ok(Exposure { array: self.clone(), allocation })
        })
    }

    /// A view of memory that something else has too, such as another library's array. The element
    /// at the origin is `offset` bytes into it, and `strides` are in bytes, C order if `None`.
    ///
    /// The memory counts as exposed for good, so operations on it are never deferred.
    ///
    /// # Safety
    /// That of [`expose`](Self::expose), for every other use of `memory`, by another array too.
    pub unsafe fn from_usm(
        memory: Usm,
        queue: &Queue,
        dtype: DType,
        shape: &[usize],
        strides: Option<&[isize]>,
        offset: usize,
    ) -> Result<Array> {
        if memory.context() != queue.context() {
            let (there, here) = (memory.device(), queue.device());
            bail!(
                Placement,
                "memory on {there} is of another context than the queue on {here}; copy it"
            );
        }
        crate::allocation::checked_shape(shape, dtype)?;
        let dense = Layout::c_order(shape, dtype.size());
        let (storage, queue) = (Storage::foreign(memory), queue.clone());
        let whole = Array { storage, queue, layout: Layout::default(), dtype, writable: true };
        whole.strided(
            dtype,
            shape,
            strides.unwrap_or(&dense.strides),
            offset.try_into().unwrap_or(isize::MAX),
        )
    }

    /// A view of the same memory whose operations run on `queue`, of the same context, after all
    /// that has been asked of this array so far. Both stay exposed while the view lives.
    ///
    /// # Safety
    /// Each queue has its own lock. So two threads must not use the two arrays, or views of them,
    /// at the same time if either writes. [`to_device`](Self::to_device) makes a copy, and is safe.
    pub unsafe fn share_with(&self, queue: &Queue) -> Result<Array> {
        let (strides, offset) = (Some(self.strides()), self.offset());
        // SAFETY: only the view gets the memory, and the caller keeps its uses apart from ours.
        let view = unsafe {
            let memory = self.expose()?.into_allocation()?;
            Self::from_usm(memory, queue, self.dtype, self.shape(), strides, offset)
        }?;
        queue.stream().after_queue(&self.queue)?;
        Ok(if self.writable { view } else { view.read_only() })
    }
}

impl Exposure {
    /// The view that was exposed.
    pub fn array(&self) -> &Array {
        &self.array
    }

    /// The address of the element at the origin. Work on it may still be queued.
    pub fn as_ptr(&self) -> *mut u8 {
        self.allocation.expose().wrapping_add(self.array.offset())
    }

    /// The whole allocation, in which the origin is at [`Array::offset`]. Use it only while the
    /// exposure lives; work that was submitted by then stays ordered with the array's own.
    pub fn allocation(&self) -> &Usm {
        &self.allocation
    }

    /// The part of the [`allocation`](Self::allocation) from the view's lowest byte to its highest.
    pub fn usm(&self) -> Result<Usm> {
        let array = &self.array;
        let bytes = reach(array.shape(), array.strides(), array.dtype.size()).unwrap_or(0..0);
        self.allocation.slice(array.offset().wrapping_add_signed(bytes.start), bytes.len())
    }

    /// Waits until the host, or a stream that anyq does not know, can use the memory.
    pub fn wait(&self) -> Result<()> {
        self.array.queue.stream().wait()?;
        self.allocation.wait()
    }

    /// The whole allocation, as a handle that keeps the exposure for as long as it lives.
    pub fn into_allocation(self) -> Result<Usm> {
        if self.allocation.is_host_accessible() {
            self.wait()?;
        }
        let (queue, memory) = (self.array.queue.clone(), self.allocation.clone());
        // SAFETY: the new owner holds this very memory.
        Ok(unsafe {
            Usm::from_raw(&queue, memory.expose(), memory.len(), memory.kind(), Arc::new(self))
        })
    }

    /// Leaves the memory exposed for the rest of its life, which this does not prolong. For
    /// protocols that hand out an address and never say when they are done with it.
    pub fn persist(self) {
        self.array.storage.add_exposure();
    }
}

impl Drop for Exposure {
    fn drop(&mut self) {
        self.array.storage.remove_exposure();
    }
}
