//! Why kernels are launched, and the counts of what a queue has done.

macro_rules! reasons {
    ($($(#[$doc:meta])* $reason:ident $name:literal,)+) => {
        /// Why a kernel was launched, rather than fused with what followed.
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
    /// What followed had another shape, or read the result in a way that does not fuse.
    Shape "shape",
    /// What followed touched the same bytes through another view, and one of the two wrote.
    Overlap "overlap",
    /// The kernel ended in a reduction, and other work followed.
    Reduction "reduction",
    /// The host read an array, or was to replace one.
    Host "host",
    /// The queue was waited for, or given a kernel, a copy or an event.
    Flush "flush",
    /// An operation that does not fuse, such as a sort or a matrix product, needed the result.
    Unfusable "unfusable",
    /// Memory was exposed, or an operation used exposed memory.
    Exposed "exposed",
    /// The kernel or the tape was full, or the tape kept too much memory alive.
    Cap "cap",
    /// The work was small and ran on the host, or on the built-in CPU, small work needed it.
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
    /// The kernels and unfusable operations launched. A device may run one in several passes.
    /// Small work that the calling thread does is not a launch.
    pub launches: u64,
    /// The bytes that those kernels wrote.
    pub stored_bytes: u64,
    /// The plans that were made, because none in the cache fitted.
    pub plans: u64,
    pub(super) closes: [u64; Reason::ALL.len()],
}

impl Counters {
    /// How many kernels, or small operations, ran for `reason`.
    pub fn closed_by(&self, reason: Reason) -> u64 {
        self.closes[reason as usize]
    }

    pub(super) fn add(&mut self, other: &Self) {
        self.launches += other.launches;
        self.stored_bytes += other.stored_bytes;
        self.closes.iter_mut().zip(other.closes).for_each(|(own, other)| *own += other);
    }
}
