//! An immediate command list, which a queue and its markers share.

use super::api::{Api, Owned};
use super::handles::Context;
use super::module::NativeKernel;
use super::sys::*;
use crate::{Error, ErrorKind, Result};
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

/// How long a list may take to be seen idle once its last event is signalled, in nanoseconds.
const LAG: u64 = 10_000_000;

pub(super) struct CommandList {
    owned: Owned,
    /// Locked during any call on the list.
    state: Mutex<History>,
    /// The driver tells of a hang only in one long wait, and leaves every event pending.
    loss: OnceLock<Error>,
    _context: Context,
}

#[derive(Default)]
struct History {
    appended: u64,
    /// How many commands there were when the list was last synchronised.
    synchronised: u64,
    /// The kernels launched since then, by address. Intel's driver of 2023 keeps plain pointers to
    /// those that print, and follows them when it synchronises.
    kernels: BTreeMap<usize, Arc<NativeKernel>>,
}

impl CommandList {
    pub fn new(context: &Context, device: Handle, desc: &command_queue_desc) -> Result<Self> {
        let api = context.api;
        // SAFETY: the context is valid, and the device is one of its own.
        let owned = unsafe {
            api.create(Api::zeCommandListDestroy, |made| {
                api.zeCommandListCreateImmediate(context.handle(), device, desc, made)
            })
        }?;
        let (state, loss) = Default::default();
        Ok(Self { owned, state, loss, _context: context.clone() })
    }

    pub fn handle(&self) -> Handle {
        self.owned.handle
    }

    fn state(&self) -> MutexGuard<'_, History> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Calls `command` while no other thread uses the list, and gives the command's number.
    pub fn append(&self, command: impl FnOnce(&Api, Handle) -> Result<()>) -> Result<u64> {
        let mut state = self.state();
        command(self.owned.api, self.owned.handle)?;
        state.appended += 1;
        Ok(state.appended)
    }

    /// Keeps `kernel` until the list is synchronised.
    pub fn keep(&self, kernel: &Arc<NativeKernel>) {
        self.state().kernels.entry(Arc::as_ptr(kernel).addr()).or_insert_with(|| kernel.clone());
    }

    /// Takes note that command `number` is done. If it is the last, this synchronises the list:
    /// only then does Intel's driver print what kernels wrote, and free the patterns of fills.
    pub fn passed(&self, number: u64) {
        let mut state = self.state();
        if state.appended == number && state.synchronised < number {
            state.synchronised = number;
            // SAFETY: the list is valid and locked. An old driver lacks the function, and what a
            // call leaves undone, the next one does.
            let done = unsafe { self.owned.api.zeCommandListHostSynchronize(self.handle(), LAG) };
            if done.err().is_none_or(|error| error.kind() == ErrorKind::Unsupported) {
                state.kernels.clear();
            }
        }
    }

    /// What the status of a query or a wait says of an event of this list.
    pub fn is_signalled(&self, status: Result<()>) -> Result<bool> {
        let Err(error) = status else { return Ok(true) };
        match error.native_code().and_then(|code| code.try_into().ok()) {
            Some(RESULT_NOT_READY) => self.loss.get().cloned().map_or(Ok(false), Err),
            Some(RESULT_ERROR_DEVICE_LOST) => Err(self.loss.get_or_init(|| error).clone()),
            _ => Err(error),
        }
    }
}
