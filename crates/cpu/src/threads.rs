//! Sharing work between threads.

use std::ops::Range;
use std::sync::{Mutex, PoisonError};

/// The nanoseconds of work below which waking another thread costs more than it saves.
const WORTH_SHARING: f32 = 50_000.0;
/// The least nanoseconds of work for each thread, if the threads are awake already.
const WORTH_HANDING_OVER: f32 = 4_000.0;
/// The least nanoseconds of work in a task.
const TASK: f32 = 15_000.0;
/// The most, since work can be interrupted only between tasks.
const LONGEST_TASK: f32 = 5_000_000.0;

/// A pool of threads.
pub trait Threads: Sync {
    /// How many work at once.
    fn count(&self) -> usize;

    /// Whether work comes in such quick succession that the threads stay awake. It is asked once
    /// for each piece of work that is too brief to wake them for.
    fn is_busy(&self) -> bool {
        false
    }

    /// Calls `task` once for each index below `count`, and returns when all calls have. A call
    /// may wait for those with lower indices, so they must be started in order.
    ///
    /// An interrupt unwinds out of this, once the calls that have started are over.
    fn for_each(&self, count: usize, task: &(dyn Fn(usize) + Sync));
}

impl dyn Threads + '_ {
    /// Into how many tasks to divide work that takes one thread about `nanoseconds`.
    pub(crate) fn tasks(&self, nanoseconds: f32) -> usize {
        if nanoseconds < WORTH_SHARING {
            return 1;
        }
        // Several for each thread, so that one that starts late or is interrupted delays nobody.
        let most = if self.count() == 1 { 1 } else { 16 * self.count() };
        ((nanoseconds / TASK) as usize).min(most).max((nanoseconds / LONGEST_TASK) as usize)
    }

    /// Calls `task` on ranges that together make up `0..items`; an item takes about `nanoseconds`.
    pub fn share(&self, items: usize, nanoseconds: f32, task: &(dyn Fn(Range<usize>) + Sync)) {
        let total = items as f32 * nanoseconds;
        let tasks = match self.tasks(total) {
            // With one task each, a thread tends to get the part that is still in its cache.
            1 if total >= 2.0 * WORTH_HANDING_OVER && items > 1 && self.is_busy() => {
                ((total / WORTH_HANDING_OVER) as usize).min(self.count())
            }
            tasks => tasks,
        };
        match tasks.min(items) {
            0 | 1 => task(0..items),
            tasks => {
                let each = items.div_ceil(tasks);
                self.for_each(items.div_ceil(each), &|at| task(part(at, each, items)));
            }
        }
    }
}

/// Calls `task` on each of `items`, which are tasks of their own, and returns the results in order.
pub fn map<T: Send, R: Send>(
    threads: &dyn Threads,
    items: impl IntoIterator<Item = T>,
    task: impl Fn(T) -> R + Sync,
) -> Vec<R> {
    let slots: Vec<_> = items.into_iter().map(|item| Mutex::new((Some(item), None))).collect();
    threads.for_each(slots.len(), &|at| {
        let mut slot = slots[at].lock().unwrap_or_else(PoisonError::into_inner);
        slot.1 = slot.0.take().map(&task);
    });
    slots.into_iter().filter_map(|slot| slot.into_inner().ok()?.1).collect()
}

/// Part number `index` of `0..total`, in parts of `each`.
#[inline]
pub fn part(index: usize, each: usize, total: usize) -> Range<usize> {
    index * each..total.min((index + 1) * each)
}

/// The calling thread alone.
pub struct Alone;

impl Threads for Alone {
    fn count(&self) -> usize {
        1
    }

    fn for_each(&self, count: usize, task: &(dyn Fn(usize) + Sync)) {
        (0..count).for_each(task);
    }
}
