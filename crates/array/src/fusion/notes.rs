//! What the scheduler notes of each launch while a queue is being explained.

use super::counters::Reason;
use crate::Array;
use crate::engine::labels;
use anyq_plan::{Cause, Task};
use std::collections::HashMap;
use std::sync::OnceLock;

/// The most launches that are described.
const MAX_REPORTS: usize = 100_000;

static LOCATE: OnceLock<fn() -> Option<String>> = OnceLock::new();

/// Sets the function that names the line of the user's program that is running. The first call wins.
#[doc(hidden)]
pub fn set_locator(locate: fn() -> Option<String>) {
    LOCATE.get_or_init(|| locate);
}

pub(super) fn locate() -> Option<String> {
    LOCATE.get()?()
}

/// One launch.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Report<Site = String> {
    /// Its operations, in order. There are none for one that does not fuse, such as a sort.
    pub operations: Vec<&'static str>,
    /// The extents of its points, from the slowest axis to the fastest.
    pub shape: Vec<usize>,
    /// The lines of the program that asked for its operations, if the host language knows them.
    pub sites: Vec<Site>,
    /// The bytes of each result that it wrote to memory, and why.
    pub stored: Vec<(usize, Cause)>,
    /// Why it was launched. With [`Reason::Small`], it ran on the host.
    pub reason: Reason,
}

impl Report<u32> {
    pub(super) fn of<'a>(
        tasks: impl Iterator<Item = &'a Task>,
        stored: Vec<(usize, Cause)>,
        reason: Reason,
    ) -> Self {
        let mut report = Self { operations: vec![], shape: vec![], sites: vec![], stored, reason };
        for task in tasks {
            report.operations.extend(labels::fused(&task.kernel.program).0);
            report.sites.extend(&task.sites);
            if report.shape.is_empty() {
                report.shape = task.shape().to_vec();
            }
        }
        report.sites.sort_unstable();
        report.sites.dedup();
        report
    }
}

/// What has been noted since [`Explanation::start`](super::Explanation::start).
#[derive(Default)]
pub(super) struct Notes {
    /// Each site, with its number. They count from 1 in the order in which they were met.
    pub sites: HashMap<String, u32>,
    pub reports: Vec<Report<u32>>,
}

impl Notes {
    pub fn number(&mut self, site: String) -> u32 {
        let next = self.sites.len() as u32 + 1;
        *self.sites.entry(site).or_insert(next)
    }

    pub fn add(&mut self, reports: impl IntoIterator<Item = Report<u32>>) {
        self.reports.extend(reports.into_iter().take(MAX_REPORTS - self.reports.len()));
    }

    /// Notes work that runs on the host's copies.
    #[cold]
    pub fn add_small(
        &mut self,
        operations: &[&'static str],
        shape: &[usize],
        site: Option<String>,
    ) {
        let sites = site.map(|site| self.number(site)).into_iter().collect();
        let (operations, shape) = (operations.to_vec(), shape.to_vec());
        self.add([Report { operations, shape, sites, stored: Vec::new(), reason: Reason::Small }]);
    }

    pub fn add_primitive(&mut self, output: &Array, site: Option<String>) {
        let report = Report {
            operations: Vec::new(),
            shape: output.shape().to_vec(),
            sites: site.map(|site| self.number(site)).into_iter().collect(),
            stored: vec![(output.size() * output.dtype.size(), Cause::Held)],
            reason: Reason::Unfusable,
        };
        self.add([report]);
    }
}
