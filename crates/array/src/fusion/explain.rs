//! Says which kernels some code became, from which of its lines, and what they stored.

use super::Scheduler;
use super::notes::{Notes, Report};
use anyq_runtime::{Queue, Result, bail};
use std::collections::HashMap;
use std::sync::atomic::Ordering::Relaxed;

/// Notes the launches of one queue, up to 100,000 of them.
///
/// ```
/// # use anyq_array::{Array, DType, fusion::Explanation};
/// # let queue = anyq_array::doc_queue();
/// let x = Array::ones(&[100_000], DType::F64, &queue)?;
/// let explanation = Explanation::start(&queue)?;
/// let y = (&x * 2.0).exp()?;
/// let reports = explanation.finish()?;
/// assert_eq!(reports[0].operations, ["multiply", "exp"]);
/// # Ok::<_, anyq_runtime::Error>(())
/// ```
#[derive(Debug)]
pub struct Explanation(Queue);

impl Explanation {
    /// Launches the work that `queue` has put off, and starts to take notes.
    pub fn start(queue: &Queue) -> Result<Self> {
        let scheduler = Scheduler::of(queue);
        anyq_runtime::Deferred::flush(scheduler, queue)?;
        if scheduler.explaining.swap(true, Relaxed) {
            bail!(Value, "the work of this queue is already being explained");
        }
        scheduler.state.lock().notes = Some(Notes::default());
        Ok(Self(queue.clone()))
    }

    /// Launches the work that the queue has put off, and describes each launch since the start.
    pub fn finish(self) -> Result<Vec<Report>> {
        let scheduler = Scheduler::of(&self.0);
        anyq_runtime::Deferred::flush(scheduler, &self.0)?;
        let Notes { sites, reports } = scheduler.state.lock().notes.take().unwrap_or_default();
        let names: HashMap<_, _> = sites.into_iter().map(|(site, number)| (number, site)).collect();
        let named = |Report { operations, shape, sites, stored, reason }: Report<u32>| {
            let sites = sites.iter().filter_map(|site| names.get(site).cloned()).collect();
            Report { operations, shape, sites, stored, reason }
        };
        Ok(reports.into_iter().map(named).collect())
    }
}

impl Drop for Explanation {
    fn drop(&mut self) {
        let scheduler = Scheduler::of(&self.0);
        scheduler.state.lock().notes = None;
        scheduler.explaining.store(false, Relaxed);
    }
}
