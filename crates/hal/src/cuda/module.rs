//! A module on a card, which its kernels and held launches keep loaded, and the graphs that use it.

use super::api::{Graphs, Handle};
use super::card::Card;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

pub(super) struct LoadedModule {
    pub card: &'static Card,
    pub handle: Handle,
    /// HIP may read the image again when a kernel is first used.
    pub _image: Option<Box<[u8]>>,
    /// The graphs with its kernels. They do not keep it loaded: unloading waits for the card, and a
    /// queue drops graphs while it is locked.
    pub graphs: Mutex<Vec<Arc<NativeGraph>>>,
}

impl LoadedModule {
    /// Has `graph` destroyed before the module is unloaded.
    pub fn add_graph(&self, graph: &Arc<NativeGraph>) {
        let mut graphs = self.graphs.lock().unwrap_or_else(PoisonError::into_inner);
        if !graphs.last().is_some_and(|last| Arc::ptr_eq(last, graph)) {
            graphs.retain(|other| other.executable() != 0);
            graphs.push(Arc::clone(graph));
        }
    }
}

impl Drop for LoadedModule {
    fn drop(&mut self) {
        let graphs = self.graphs.get_mut().unwrap_or_else(PoisonError::into_inner);
        graphs.iter().for_each(|graph| graph.destroy());
        // SAFETY: the module is live, and queued launches keep their kernels, which keep it.
        self.card.release(|api| unsafe { api.unload_module(self.handle) });
    }
}

/// The driver's objects for a graph. Its queue destroys them, or the first of its modules to go.
pub(super) struct NativeGraph {
    pub card: &'static Card,
    pub api: &'static Graphs,
    /// The description, which owns the nodes, and the executable. Each is 0 unless it is live.
    handles: Mutex<[Handle; 2]>,
}

impl NativeGraph {
    pub fn new(card: &'static Card, api: &'static Graphs) -> Self {
        Self { card, api, handles: Mutex::default() }
    }

    pub fn handles(&self) -> MutexGuard<'_, [Handle; 2]> {
        self.handles.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn executable(&self) -> Handle {
        self.handles()[1]
    }

    pub fn destroy(&self) {
        // The lock is kept, so that a module is not unloaded while another thread is in here.
        let mut handles = self.handles();
        let [chain, executable] = std::mem::take(&mut *handles);
        if executable != 0 {
            // SAFETY: it is live, and the driver keeps what queued launches of it need.
            self.card.release(|_| unsafe { self.api.destroy_executable(executable) });
        }
        if chain != 0 {
            // SAFETY: it is live, and its nodes are not used again.
            self.card.release(|_| unsafe { self.api.destroy(chain) });
        }
    }
}
