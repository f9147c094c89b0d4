//! When array operations run.
//!
//! Each queue has one open *batch*: elementwise operations over one shape, in program order,
//! perhaps ended by a reduction. Closing it launches one kernel, which stores only the results that
//! somebody still holds. The [`Reason`]s say when that happens. A large reduction of rows waits for
//! the next few batches, and those that work on the same rows are launched with it. Fusion changes
//! no bit of any result.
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

mod batch;
mod lane;
mod lowering;
mod pipeline;
mod rows;
mod step;
#[cfg(test)]
mod tests;

pub(crate) use lane::Lane;
pub(crate) use step::{Action, Source, Sources};
#[cfg(test)]
pub(crate) use tests::Rule;

use anyq_runtime::Queue;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

static ENABLED: AtomicBool = AtomicBool::new(true);

/// Turns fusion on or off for the whole process. When off, each operation is launched by its call.
pub fn set_enabled(enabled: bool) {
    ENABLED.store(enabled, Relaxed);
}

/// Whether operations are fused, as they are at first.
#[inline]
pub fn is_enabled() -> bool {
    ENABLED.load(Relaxed)
}

macro_rules! reasons {
    ($($(#[$doc:meta])* $reason:ident $name:literal,)+) => {
        /// Why a batch was closed.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Reason {
            $($(#[$doc])* $reason,)+
        }

        impl Reason {
            /// Every reason.
            pub const ALL: &[Self] = &[$(Self::$reason),+];

            /// The reason in lower case.
            pub const fn name(self) -> &'static str {
                [$($name),+][self as usize]
            }
        }
    };
}

reasons! {
    /// The next operation had another shape.
    Shape "shape",
    /// The next operation and the batch touched the same bytes through different views, and one of
    /// them wrote.
    Overlap "overlap",
    /// The batch ended in a reduction, and another operation followed.
    Reduction "reduction",
    /// The host read an array.
    Host "host",
    /// The queue was waited for, or given a kernel, a copy or an event.
    Flush "flush",
    /// The next operation was of a kind that does not fuse, such as a sort or a matrix product.
    Unfusable "unfusable",
    /// Memory was exposed, or an operation used exposed memory.
    Exposed "exposed",
    /// The batch had as many operations or arguments as a kernel should.
    Cap "cap",
    /// One operation ran alone, being too small to be worth deferring or to close a batch for.
    Small "small",
    /// Fusion was off.
    Disabled "disabled",
}

/// What the arrays of a queue have done. For compiles, see
/// [`Program::build_counts`](anyq_runtime::Program::build_counts).
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counters {
    /// The elementwise operations, copies and reductions asked for.
    pub operations: u64,
    /// The batches and unfusable operations launched. A device may run one in several passes.
    pub launches: u64,
    /// The bytes that batches wrote.
    pub stored_bytes: u64,
    closes: [u64; Reason::ALL.len()],
}

impl Counters {
    /// How many of the batches launched were closed for `reason`.
    pub fn closed_by(&self, reason: Reason) -> u64 {
        self.closes[reason as usize]
    }
}

/// The counts since `queue` was made. This closes no batch.
pub fn counters(queue: &Queue) -> Counters {
    Lane::of(queue).counters()
}
