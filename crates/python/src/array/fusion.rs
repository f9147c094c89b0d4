//! The switch, the counters and the explanation of fusion.

use super::place::queue_of;
use crate::add_functions;
use crate::convert::Object;
use crate::error::Result;
use anyq_array::fusion::{self, Reason};
use pyo3::prelude::*;

#[pyfunction]
fn set_fusion(enabled: bool) {
    fusion::set_enabled(enabled);
}

#[pyfunction]
fn is_fusing() -> bool {
    fusion::is_enabled()
}

#[pyfunction]
fn set_small_on_host(enabled: bool, device: Option<&Object<'_>>) -> Result<()> {
    fusion::set_small_on_host(&queue_of(device)?, enabled);
    Ok(())
}

/// Operations, launches, stored bytes, compiles and plans; then each reason, with its count.
type Counts = ([u64; 5], Vec<(&'static str, u64)>);

#[pyfunction]
fn fusion_counts(device: Option<&Object<'_>>) -> Result<Counts> {
    let counters = fusion::counters(&queue_of(device)?);
    let builds = anyq_runtime::Program::build_counts();
    let compiles = builds.compiled + builds.from_cache;
    let closes = Reason::ALL.iter().map(|&reason| (reason.name(), counters.closed_by(reason)));
    Ok((
        [counters.operations, counters.launches, counters.stored_bytes, compiles, counters.plans],
        closes.collect(),
    ))
}

/// The operations, shape, lines, stores and reason of a launch.
type LaunchReport =
    (Vec<&'static str>, Vec<usize>, Vec<String>, Vec<(usize, &'static str)>, &'static str);

/// Notes the launches of a queue, from when it is made until `finish`.
#[pyclass(module = "anyq.numpy._native")]
struct Explanation(Option<fusion::Explanation>);

#[pymethods]
impl Explanation {
    #[new]
    fn new(device: Option<&Object<'_>>) -> Result<Self> {
        fusion::set_locator(|| {
            let line = |py: Python<'_>| py.import("anyq.fusion")?.call_method0("_line")?.extract();
            Python::try_attach(|py| line(py).ok())?
        });
        Ok(Self(Some(fusion::Explanation::start(&queue_of(device)?)?)))
    }

    fn finish(&mut self) -> Result<Vec<LaunchReport>> {
        let reports = self.0.take().map(fusion::Explanation::finish).transpose()?;
        let launch = |it: fusion::Report| {
            let stored = it.stored.iter().map(|&(bytes, cause)| (bytes, cause.name())).collect();
            (it.operations, it.shape, it.sites, stored, it.reason.name())
        };
        Ok(reports.into_iter().flatten().map(launch).collect())
    }
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    add_functions!(module: set_fusion, is_fusing, set_small_on_host, fusion_counts);
    module.add_class::<Explanation>()
}
