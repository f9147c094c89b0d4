//! One thing that happened.

use crate::Device;
use std::sync::Arc;
use std::time::Duration;

/// What a [`Record`] is of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Kind {
    /// Array work, a user's kernel or a closure.
    Launch,
    /// A copy or a prefetch.
    Copy,
    /// A fill of memory with a pattern.
    Fill,
    /// The building of a program.
    Compile,
    /// An allocation of USM.
    Allocation,
}

impl Kind {
    /// The kind in lower case.
    pub const fn name(self) -> &'static str {
        ["launch", "copy", "fill", "compile", "allocation"][self as usize]
    }
}

/// Whose time a [`Record`] gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Clock {
    /// The device's, from when the queue reached the work until it was done.
    Device,
    /// That of a thread of the host, which did the work itself.
    Host,
}

impl Clock {
    /// `"device"` or `"host"`.
    pub const fn name(self) -> &'static str {
        ["device", "host"][self as usize]
    }
}

/// A launch, copy, fill, compile or allocation.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Record {
    /// Which of those.
    pub kind: Kind,
    /// For array work and its compiles, a summary of the operations. Otherwise the names of the
    /// kernels, the direction of a copy, or the kind of memory.
    pub name: Arc<str>,
    /// The array operations that were fused, in order, or the one that does not fuse.
    pub operations: Arc<[&'static str]>,
    /// Why deferred work ran, if this is the launch of a fused kernel.
    pub reason: Option<&'static str>,
    /// The type of a fused kernel's last result, or that in which other array work computes.
    pub dtype: Option<&'static str>,
    /// The extents of array work, or the global range of a user's kernel.
    pub shape: Vec<usize>,
    /// For array work, the generated kernel or the driver's routine, if there is one.
    pub kernel: Option<Arc<str>>,
    /// A device may run array work in several launches. This counts them from 0.
    pub part: usize,
    /// The size of a copy, fill or allocation, and otherwise 0.
    pub bytes: usize,
    /// Whether a program came from the cache on disk, or memory from the pool.
    pub cached: bool,
    /// The device of the queue.
    pub device: Device,
    /// The queue. Those of a process are numbered from 1 as they are made.
    pub queue: u64,
    /// The thread that began or submitted the work, numbered from 1 as profilers meet them.
    pub thread: u64,
    /// Whose time `start` and `duration` are.
    pub clock: Clock,
    /// When the host began or submitted the work, from the start of the profiler.
    pub submitted: Duration,
    /// When the work started, from the same moment. A device's clock is shifted just far enough
    /// that nothing starts before it was submitted.
    pub start: Duration,
    /// How long it took. `None` if it failed or had not finished, or the device keeps no times.
    pub duration: Option<Duration>,
}

impl Record {
    /// The filter string of the device, or a description if it has none.
    pub fn device_name(&self) -> String {
        self.device.filter_string().unwrap_or_else(|| self.device.to_string())
    }
}
