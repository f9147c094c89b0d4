//! The threads of the built-in CPU device.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};

/// Worker threads, started at first use and again in a forked child.
pub struct ThreadPool {
    threads: usize,
    /// The cores to which the workers are confined; empty for a root device.
    cores: Vec<usize>,
    /// The workers, and the process that they live in.
    workers: Mutex<Option<(u32, Arc<rayon::ThreadPool>)>>,
}

impl ThreadPool {
    /// A pool of `threads` threads that run anywhere, or with `cores`, only on those.
    pub fn new(threads: usize, cores: Vec<usize>) -> Self {
        Self { threads: threads.max(1), cores, workers: Mutex::new(None) }
    }

    /// How many threads work at once.
    pub fn threads(&self) -> usize {
        self.threads
    }

    /// Calls `task` once for each index below `count`, in parallel, and returns when all calls
    /// have. Indices are handed out in order, one at a time, so each should be worth microseconds.
    pub fn for_each(&self, count: usize, task: &(dyn Fn(usize) + Sync)) {
        let next = AtomicUsize::new(0);
        let work = || {
            let indices = std::iter::repeat_with(|| next.fetch_add(1, Relaxed));
            indices.take_while(|&index| index < count).for_each(task);
        };
        // The caller lends a hand, which hides the time that workers take to wake, unless that
        // would leave the pool's cores.
        let caller_works = self.cores.is_empty();
        let helpers = self.threads.min(count).saturating_sub(caller_works.into());
        match (helpers > 0).then(|| self.workers()).flatten() {
            Some(workers) => workers.in_place_scope(|scope| {
                (0..helpers).for_each(|_| scope.spawn(|_| work()));
                if caller_works {
                    work();
                }
            }),
            None => work(),
        }
    }

    /// Runs `work` so that the `rayon` calls in it use this pool.
    pub fn install<R: Send>(&self, work: impl FnOnce() -> R + Send) -> R {
        match self.workers() {
            Some(workers) => workers.install(work),
            None => work(),
        }
    }

    /// `None` if the system refuses to start threads: the caller then does the work alone.
    fn workers(&self) -> Option<Arc<rayon::ThreadPool>> {
        let process = std::process::id();
        let mut slot = self.workers.lock().unwrap_or_else(PoisonError::into_inner);
        if slot.as_ref().is_none_or(|(owner, _)| *owner != process) {
            // A parent's workers do not exist here, and stopping them could block.
            std::mem::forget(slot.take());
            let cores = self.cores.clone();
            let builder = rayon::ThreadPoolBuilder::new()
                .num_threads(self.threads)
                .thread_name(|index| format!("anyq-{index}"))
                .start_handler(move |_| confine(&cores));
            *slot = builder.build().ok().map(|workers| (process, Arc::new(workers)));
        }
        slot.as_ref().map(|(_, workers)| Arc::clone(workers))
    }
}

impl Drop for ThreadPool {
    fn drop(&mut self) {
        let slot = self.workers.get_mut().unwrap_or_else(PoisonError::into_inner);
        std::mem::forget(slot.take_if(|(owner, _)| *owner != std::process::id()));
    }
}

/// Keeps the calling thread on `cores`, on systems that allow it.
fn confine(cores: &[usize]) {
    #[cfg(target_os = "linux")]
    if !cores.is_empty() {
        // SAFETY: an all-zero set is valid, each index is within it, and the call only reads it.
        unsafe {
            let mut set: libc::cpu_set_t = std::mem::zeroed();
            for &core in cores.iter().filter(|&&core| core < libc::CPU_SETSIZE as usize) {
                libc::CPU_SET(core, &mut set);
            }
            libc::sched_setaffinity(0, size_of_val(&set), &set);
        }
    }
}
