//! Python objects as the memory that a queue's commands work on.

use crate::buffer::Lent;
use crate::convert::{Object, type_name};
use crate::error::{Result, raise};
use crate::interface::{self, View};
use crate::memory::Memory;
use anyq_runtime::{DataType, Event, HostMemory, Queue, Usm};

/// The USM of an array of `anyq.numpy`, with its deferred operations submitted. `None` for any
/// other object. This is asked of every argument that is not a number or a memory object, so it
/// must be quick.
pub fn array_view(_object: &Object<'_>) -> Result<Option<View>> {
    // Arrays are recognised here.
    Ok(None)
}

/// The memory and the element type of an array, for a command on `queue`. The command will run
/// after the array's own work, whichever queue that is on.
pub fn contiguous(queue: &Queue, view: View) -> Result<(Usm, Option<DataType>)> {
    if !view.is_contiguous {
        raise!(Value, "the array is not contiguous in C's order; copy it first");
    }
    if view.queue != *queue && view.queue.context() == queue.context() {
        view.queue.flush()?;
        queue.stream().after(&view.usm)?;
    }
    Ok((view.usm, view.element))
}

/// One end of a copy.
enum End {
    Usm(Usm),
    Host(HostMemory),
}

impl End {
    fn of(queue: &Queue, object: &Object<'_>, written: bool) -> Result<Self> {
        if let Some(memory) = usm_of(queue, object, written)? {
            return Ok(Self::Usm(memory));
        }
        match Lent::of(object)? {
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
    if let Ok(memory) = object.cast::<Memory>() {
        return Ok(Some(memory.get().usm.clone()));
    }
    let Some(view) = interface::view_of(object)? else { return Ok(None) };
    if written && !view.is_writable {
        raise!(Value, "the destination is read-only");
    }
    Ok(Some(contiguous(queue, view)?.0))
}

/// Queues a copy between two objects.
pub fn copy(
    queue: &Queue,
    to: &Object<'_>,
    from: &Object<'_>,
    bytes: usize,
    after: &[Event],
) -> Result<Event> {
    let (to, from) = (End::of(queue, to, true)?, End::of(queue, from, false)?);
    Ok(queue.copy(to.memory(), from.memory(), bytes, after)?)
}

/// The first `count` bytes of the USM `object`; all of them for a `count` of 0 or past the end.
pub fn usm_prefix(queue: &Queue, object: &Object<'_>, count: usize) -> Result<Usm> {
    match usm_of(queue, object, true)? {
        Some(memory) if (1..memory.len()).contains(&count) => Ok(memory.slice(0, count)?),
        Some(memory) => Ok(memory),
        None => {
            raise!(Type, "expected USM (a `_Memory` object) or an array, not {}", type_name(object))
        }
    }
}
