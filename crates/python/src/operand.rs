//! Python objects as the memory that a queue's commands work on.

use crate::buffer::BorrowedBuffer;
use crate::convert::{Object, type_name};
use crate::error::{Result, raise};
use crate::interface::{self, UsmView};
use crate::memory::UsmObject;
use anyq_runtime::{DataType, Event, HostMemory, Queue, Usm};

/// The memory and the element type of an array, for a command on `queue`. The command will run
/// after the array's own work, whichever queue that is on.
pub fn contiguous(queue: &Queue, view: UsmView) -> Result<(Usm, Option<DataType>)> {
    if !view.is_contiguous {
        raise!(Value, "the array is not contiguous in C's order; copy it first");
    }
    follow(queue, &view.queue, &view.usm)?;
    Ok((view.usm, view.element))
}

/// Does the same for a memory object that is a view of an array. Plain USM is ordered by events.
#[inline]
pub fn follow_base(queue: &Queue, memory: &UsmObject) -> Result<Usm> {
    let usm = memory.usm()?;
    if memory.base.is_some() {
        follow(queue, &memory.queue, &usm)?;
    }
    Ok(usm)
}

/// Holds later commands of `queue` until the work on `memory`, an array's of `home`, is done.
fn follow(queue: &Queue, home: &Queue, memory: &Usm) -> Result<()> {
    if home != queue && home.context() == queue.context() {
        home.flush()?;
        queue.stream().after(memory)?;
    }
    Ok(())
}

/// One end of a copy.
pub enum End {
    Usm(Usm),
    Host(HostMemory),
}

impl End {
    fn of(queue: &Queue, object: &Object<'_>, written: bool) -> Result<Self> {
        if let Some(memory) = usm_of(queue, object, written)? {
            return Ok(Self::Usm(memory));
        }
        match BorrowedBuffer::of(object)? {
            Some(buffer) => Ok(Self::Host(buffer.into_host(written)?)),
            None => {
                let wanted = "USM (a `_Memory` object), an array or a host buffer";
                raise!(Type, "a copy takes {wanted}, not {}", type_name(object))
            }
        }
    }

    fn memory(&self) -> anyq_runtime::Memory<'_> {
        match self {
            Self::Usm(memory) => memory.into(),
            Self::Host(memory) => memory.into(),
        }
    }
}

/// The USM that `object` is or describes.
fn usm_of(queue: &Queue, object: &Object<'_>, written: bool) -> Result<Option<Usm>> {
    if let Ok(memory) = object.cast::<UsmObject>() {
        return follow_base(queue, memory.get()).map(Some);
    }
    let Some(view) = interface::view_of(object)? else { return Ok(None) };
    if written && !view.is_writable {
        raise!(Value, "the destination is read-only");
    }
    Ok(Some(contiguous(queue, view)?.0))
}

/// A copy that has not been queued yet.
pub struct Transfer {
    pub to: End,
    pub from: End,
}

impl Transfer {
    pub fn new(queue: &Queue, to: &Object<'_>, from: &Object<'_>) -> Result<Self> {
        Ok(Self { to: End::of(queue, to, true)?, from: End::of(queue, from, false)? })
    }

    pub fn submit(&self, queue: &Queue, bytes: usize, after: &[Event]) -> Result<Event> {
        Ok(queue.copy(self.to.memory(), self.from.memory(), bytes, after)?)
    }

    /// Copies and waits.
    pub fn finish(&self, queue: &Queue, bytes: usize) -> Result<()> {
        // In a copy of host memory a driver may wait for earlier work itself, deaf to Ctrl-C.
        queue.wait()?;
        Ok(self.submit(queue, bytes, &[])?.wait()?)
    }
}

/// The first `count` bytes of the USM `object`; all of them for a `count` of 0 or past the end.
pub fn usm_prefix(queue: &Queue, object: &Object<'_>, count: usize, written: bool) -> Result<Usm> {
    match usm_of(queue, object, written)? {
        Some(memory) if (1..memory.len()).contains(&count) => Ok(memory.slice(0, count)?),
        Some(memory) => Ok(memory),
        None => {
            raise!(Type, "expected USM (a `_Memory` object) or an array, not {}", type_name(object))
        }
    }
}
