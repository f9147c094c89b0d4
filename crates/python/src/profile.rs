//! The profiler, which `anyq.Profile` wraps.

use crate::error::{Result, raise};
use anyq_runtime::Lock;
use anyq_runtime::profile::{self, Record};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};

/// Records from when it is made until `finish`.
#[pyclass(module = "anyq._anyq", frozen)]
pub struct Profiler {
    running: Lock<Option<profile::Profiler>>,
    recording: std::sync::OnceLock<profile::Recording>,
}

impl Profiler {
    fn recording(&self) -> Result<&profile::Recording> {
        let Some(recording) = self.recording.get() else {
            raise!(Value, "the profile is still running: read it after its `with` block");
        };
        Ok(recording)
    }
}

#[pymethods]
impl Profiler {
    #[new]
    fn new() -> Result<Self> {
        let running = Lock::new(Some(profile::Profiler::start()?));
        Ok(Self { running, recording: Default::default() })
    }

    /// Stops, with `wait` after the pending work. Ctrl-C ends the wait and keeps the records.
    fn finish(&self, wait: bool) -> Result<()> {
        let Some(profiler) = self.running.lock().take() else { return Ok(()) };
        let (recording, waited) =
            if wait { profiler.finish_or_stop() } else { (profiler.stop(), Ok(())) };
        self.recording.get_or_init(|| recording);
        Ok(waited?)
    }

    /// The table, or `None` before `finish`.
    fn table(&self) -> Option<String> {
        self.recording.get().map(ToString::to_string)
    }

    /// The text of the trace.
    fn trace(&self, py: Python<'_>) -> Result<String> {
        let recording = self.recording()?;
        Ok(py.detach(|| recording.trace()))
    }

    /// How many records were not kept, and the seconds that the profiler ran.
    fn totals(&self) -> Result<(u64, f64)> {
        let recording = self.recording()?;
        Ok((recording.dropped(), recording.elapsed().as_secs_f64()))
    }

    /// Calls `make` with the fields of each record as keywords, and lists the results.
    fn records<'py>(&self, make: &Bound<'py, PyAny>) -> Result<Vec<Bound<'py, PyAny>>> {
        let convert = |record| make.call((), Some(&fields(make.py(), record)?));
        Ok(self.recording()?.records().iter().map(convert).collect::<PyResult<_>>()?)
    }
}

fn fields<'py>(py: Python<'py>, record: &Record) -> PyResult<Bound<'py, PyDict>> {
    let fields = PyDict::new(py);
    fields.set_item("kind", record.kind.name())?;
    fields.set_item("name", &*record.name)?;
    fields.set_item("duration", record.duration.map(|duration| duration.as_secs_f64()))?;
    fields.set_item("clock", record.clock.name())?;
    fields.set_item("start", record.start.as_secs_f64())?;
    fields.set_item("submitted", record.submitted.as_secs_f64())?;
    fields.set_item("device", record.device_name())?;
    fields.set_item("queue", record.queue)?;
    fields.set_item("thread", record.thread)?;
    fields.set_item("operations", PyTuple::new(py, &*record.operations)?)?;
    fields.set_item("reason", record.reason)?;
    fields.set_item("dtype", record.dtype)?;
    fields.set_item("shape", PyTuple::new(py, &record.shape)?)?;
    fields.set_item("kernel", record.kernel.as_deref())?;
    fields.set_item("part", record.part)?;
    fields.set_item("bytes", record.bytes)?;
    fields.set_item("cached", record.cached)?;
    Ok(fields)
}
