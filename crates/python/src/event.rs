//! `SyclEvent`.

use crate::convert::{Capsuled, Object, handle, member, type_name};
use crate::enums::EnumMember;
use crate::error::{Result, raise};
use anyq_runtime::{Event, EventStatus, Queue};
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

/// Completes when one submission to a queue has finished.
///
/// Queues return events. `SyclEvent()` is one that is already complete; `arg` is an event's capsule.
#[pyclass(module = "anyq", frozen, subclass)]
pub struct SyclEvent(pub Event);

/// The events of a `dEvents` argument: a list of them, one, or none.
pub fn events_of(given: Option<&Object<'_>>) -> Result<Vec<Event>> {
    let event_of = |item: &Object<'_>| match item.cast::<SyclEvent>() {
        Ok(event) => Ok(event.get().0.clone()),
        Err(_) => raise!(Type, "expected a SyclEvent or a list of them, not {}", type_name(item)),
    };
    match given.map(|given| (given, given.try_iter())) {
        None => Ok(Vec::new()),
        Some((_, Ok(items))) => items.map(|item| event_of(&item?)).collect(),
        Some((one, Err(_))) => Ok(vec![event_of(one)?]),
    }
}

#[pymethods]
impl SyclEvent {
    #[new]
    #[pyo3(signature = (arg=None))]
    fn new(arg: Option<&Object<'_>>) -> Result<Self> {
        let Some(arg) = arg else { return Ok(Self(Event::default())) };
        match Event::from_capsule(arg) {
            Some(event) => Ok(Self(event)),
            None => raise!(Type, "expected the capsule of an event, not this {}", type_name(arg)),
        }
    }

    /// Waits for the work, and raises its failure. Other threads run meanwhile, and Ctrl-C works.
    fn wait(&self) -> Result<()> {
        Ok(self.0.wait()?)
    }

    /// Waits for an event, or for each in a list.
    #[staticmethod]
    fn wait_for(event: &Object<'_>) -> Result<()> {
        Ok(events_of(Some(event))?.iter().try_for_each(Event::wait)?)
    }

    /// The events that the submission was told to wait for.
    fn get_wait_list(&self) -> Vec<Self> {
        self.0.wait_list().into_iter().map(Self).collect()
    }

    /// The `event_status_type` of the work now. Failed work is complete too: `wait` tells.
    #[getter]
    fn execution_status<'py>(&self, py: Python<'py>) -> Result<Object<'py>> {
        let name = match self.0.status()? {
            EventStatus::Submitted => "submitted",
            EventStatus::Running => "running",
            EventStatus::Complete => "complete",
        };
        Ok(member(py, "event_status_type", name)?)
    }

    /// The `backend_type` of the event's queue, or without one, of the current queue.
    #[getter]
    fn backend<'py>(&self, py: Python<'py>) -> Result<Object<'py>> {
        let queue = self.0.queue().cloned().map_or_else(Queue::current, Ok)?;
        Ok(queue.device().backend().to_python(py)?)
    }

    /// When the work was queued, in nanoseconds on the device's clock. Like the other two times,
    /// it waits for the work, and raises `ValueError` unless the queue has `"enable_profiling"`.
    #[getter]
    fn profiling_info_submit(&self) -> Result<u64> {
        Ok(self.0.profile()?.submit)
    }

    /// When the work started, in nanoseconds on the device's clock.
    #[getter]
    fn profiling_info_start(&self) -> Result<u64> {
        Ok(self.0.profile()?.start)
    }

    /// When the work ended, in nanoseconds on the device's clock.
    #[getter]
    fn profiling_info_end(&self) -> Result<u64> {
        Ok(self.0.profile()?.end)
    }

    /// The `DPCTLSyclEventRef` of this event, lent to the C interface while this object lives.
    fn addressof_ref(&self) -> usize {
        handle(&self.0)
    }

    /// A capsule named `"SyclEventRef"` with a new handle of this event.
    fn _get_capsule<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyCapsule>> {
        self.0.to_capsule(py)
    }
}
