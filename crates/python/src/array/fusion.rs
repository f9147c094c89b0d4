//! The switch and the counters of fusion.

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

/// Operations, launches, stored bytes and compiles; then each reason for closing, with its count.
type Counts = ([u64; 4], Vec<(&'static str, u64)>);

#[pyfunction]
fn fusion_counts(device: Option<&Object<'_>>) -> Result<Counts> {
    let counters = fusion::counters(&queue_of(device)?);
    let builds = anyq_runtime::Program::build_counts();
    let compiles = builds.compiled + builds.from_cache;
    let closes = Reason::ALL.iter().map(|&reason| (reason.name(), counters.closed_by(reason)));
    Ok((
        [counters.operations, counters.launches, counters.stored_bytes, compiles],
        closes.collect(),
    ))
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    add_functions!(module: set_fusion, is_fusing, fusion_counts);
    Ok(())
}
