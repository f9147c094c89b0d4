//! When array operations run.
//!
//! An operation on a few elements runs at once on the host, if its operands are there: see
//! [`set_small_on_host`]. Any other is recorded on its queue's *tape*. When a result is needed, the
//! operations that it depends on are planned together and become a few kernels, which store only
//! what must be in memory. Fusion changes no bit of any result.
//!
//! ```
//! # use anyq_array::{Array, DType, fusion};
//! # let queue = anyq_array::doc_queue();
//! let x = Array::arange(0, 100_000, 1, DType::F64, &queue)?;
//! let total = (x.sin()? * 2.0 + 1.0).sum(..)?;
//! drop(x);
//! total.item()?;
//! let counters = fusion::counters(&queue);
//! assert_eq!((counters.launches, counters.stored_bytes), (1, 8));
//! # Ok::<_, anyq_runtime::Error>(())
//! ```

mod counters;
mod dispatch;
mod eager;
mod explain;
mod job;
mod notes;
mod pending;
mod placement;
mod running;
mod scheduler;
mod step;
#[cfg(test)]
mod tests;

pub use anyq_plan::Cause;
pub use counters::{Counters, Reason};
pub(crate) use dispatch::PrimitiveOptions;
pub use explain::Explanation;
pub use notes::{Report, set_locator};
pub(crate) use placement::{OperationName, Workload};
pub(crate) use scheduler::Scheduler;
pub use scheduler::{is_enabled, set_enabled};
pub(crate) use step::{Access, Action, StepSource, StepSources};

use anyq_runtime::Queue;
use std::sync::atomic::Ordering::Relaxed;

/// Says whether small work on the arrays of `queue` may run on the host, on copies of them that are
/// kept in step with the device. At first it may, unless the environment had `ANYQ_SMALL_ON_HOST=0`
/// when the queue got its first array. This has no effect on the built-in CPU.
pub fn set_small_on_host(queue: &Queue, enabled: bool) {
    let scheduler = Scheduler::of(queue);
    scheduler.uses_copies.store(enabled && !scheduler.on_host, Relaxed);
}

/// The counts since `queue` was made. This launches nothing.
pub fn counters(queue: &Queue) -> Counters {
    let state = Scheduler::of(queue).state.lock();
    Counters { plans: state.pending.plans(), ..state.counters.clone() }
}
