//! Which queue's host task a thread is running. That queue cannot move on until the task returns,
//! so the thread must never wait for it.

use std::cell::Cell;

thread_local! {
    static CURRENT: Cell<Option<HostTaskId>> = const { Cell::new(None) };
}

/// Host code of one timeline, which is known by its address.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct HostTaskId(pub usize);

impl HostTaskId {
    /// The task that this thread runs, or helps with.
    pub fn current() -> Option<Self> {
        CURRENT.get()
    }

    /// Calls `work` as a part of `task`.
    pub fn run(task: Option<Self>, work: impl FnOnce()) {
        struct RestoreTask(Option<HostTaskId>);
        impl Drop for RestoreTask {
            fn drop(&mut self) {
                CURRENT.set(self.0);
            }
        }
        let _restore = RestoreTask(CURRENT.replace(task));
        work();
    }
}
