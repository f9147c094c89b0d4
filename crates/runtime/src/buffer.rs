//! Typed memory with one owner.

use crate::command::for_each_index;
use crate::{Event, KernelArg, KernelNumber, Queue, Result, Usm, UsmKind, bail};
use bytemuck::Pod;
use std::marker::PhantomData;

/// Values of `T` in unified shared memory, bound to a queue. It lends slices only after waiting
/// for the work that uses it, and queued work never borrows it.
pub struct Buffer<T> {
    // Never handed out in safe code, so nothing can write here behind a slice.
    memory: Usm,
    queue: Queue,
    len: usize,
    element: PhantomData<T>,
}

impl<T: Pod> Buffer<T> {
    /// `len` values whose bytes are zero.
    pub fn zeroed(queue: &Queue, len: usize, kind: UsmKind) -> Result<Self> {
        let buffer = Self::unfilled(queue, len, kind)?;
        queue.stream().fill(&buffer.memory, &[0])?;
        Ok(buffer)
    }

    /// A copy of `values`.
    pub fn from_slice(queue: &Queue, values: &[T], kind: UsmKind) -> Result<Self> {
        let mut buffer = Self::unfilled(queue, values.len(), kind)?;
        buffer.write(values)?;
        Ok(buffer)
    }

    fn unfilled(queue: &Queue, len: usize, kind: UsmKind) -> Result<Self> {
        let memory =
            queue.allocate_aligned(len.saturating_mul(size_of::<T>()), kind, align_of::<T>())?;
        Ok(Self { memory, queue: queue.clone(), len, element: PhantomData })
    }

    /// The number of values.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The queue that runs this buffer's operations.
    pub fn queue(&self) -> &Queue {
        &self.queue
    }

    /// Overwrites the values with as many others.
    pub fn write(&mut self, values: &[T]) -> Result<()> {
        self.check_len(values.len())?;
        self.queue.write(&self.memory, bytemuck::cast_slice(values))
    }

    /// Overwrites the values with those of a buffer of the same length, on any device.
    pub fn copy_from(&mut self, other: &Self) -> Result<()> {
        self.check_len(other.len)?;
        self.queue.import(&self.memory, &other.memory, &other.queue)
    }

    fn check_len(&self, len: usize) -> Result<()> {
        if len != self.len {
            bail!(Value, "cannot copy {len} values into a buffer of {}", self.len);
        }
        Ok(())
    }

    /// Copies the values out, once the work that uses them is done.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        self.queue.stream().check_available(self.memory.len())?;
        let mut values = vec![T::zeroed(); self.len];
        self.queue.read(bytemuck::cast_slice_mut(&mut values), &self.memory)?;
        Ok(values)
    }

    /// The values in place, once the work that uses them is done. The host must be able to reach
    /// the memory.
    pub fn as_slice(&self) -> Result<&[T]> {
        // SAFETY: the values are initialised and idle, and writing them takes `&mut self`.
        Ok(unsafe { std::slice::from_raw_parts(self.on_host()?, self.len) })
    }

    /// Like [`as_slice`](Self::as_slice), for writing.
    pub fn as_mut_slice(&mut self) -> Result<&mut [T]> {
        // SAFETY: the values are initialised and idle, and this is their only handle.
        Ok(unsafe { std::slice::from_raw_parts_mut(self.on_host()?, self.len) })
    }

    fn on_host(&self) -> Result<*mut T> {
        if !self.memory.is_host_accessible() {
            let device = self.queue.device();
            bail!(Unsupported, "the host cannot reach device memory on {device}; use to_vec");
        }
        self.memory.wait()?;
        Ok(self.memory.as_ptr().cast())
    }

    /// Queues a call of `body` with each index and its value, spread over the threads of a
    /// `native_cpu` device.
    pub fn parallel_for(
        &mut self,
        body: impl Fn(usize, &mut T) + Send + Sync + 'static,
    ) -> Result<Event> {
        self.queue.stream().after(&self.memory)?;
        let (address, len) = (self.memory.as_ptr().expose_provenance(), self.len);
        self.queue.run_on_host(&[], Some(&self.memory), move |threads| {
            for_each_index(threads, len, |index| {
                let values = std::ptr::with_exposed_provenance_mut::<T>(address);
                // SAFETY: each index comes once, and every other use waits for this submission.
                body(index, unsafe { &mut *values.add(index) });
            });
        })
    }

    /// Gives up the type and the right to lend slices, for a handle that can be shared.
    pub fn into_usm(self) -> Usm {
        self.memory
    }
}

impl<'a, T: KernelNumber> From<&'a Buffer<T>> for KernelArg<'a> {
    fn from(buffer: &'a Buffer<T>) -> Self {
        Self::typed_memory(&buffer.memory, T::TYPE)
    }
}

impl<'a, T: Pod> From<&'a mut Buffer<T>> for KernelArg<'a> {
    /// A buffer of any type, such as a structure, which is not checked against the kernel's.
    fn from(buffer: &'a mut Buffer<T>) -> Self {
        Self::from(&buffer.memory)
    }
}

impl<T> std::fmt::Debug for Buffer<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Buffer<{}>({} on {})", std::any::type_name::<T>(), self.len, self.queue.device())
    }
}
