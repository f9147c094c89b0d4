//! Holds back a run of launches, and submits one that keeps coming as a CUDA graph.
//!
//! Runs are the same if their kernels are. Sizes and arguments may differ: a graph is told of the
//! launches that have changed since it last ran.

use super::api::{Graphs, Handle, KernelNode};
use super::card::Card;
use super::module::{LoadedModule, NativeGraph};
use crate::Result;
use std::collections::HashMap;
use std::ffi::c_void;
use std::ops::Range;
use std::ptr::null_mut;
use std::sync::Arc;

/// A graph of fewer launches saves nothing.
const SHORTEST: usize = 4;
/// Making a graph costs about as much as launching its kernels so many times.
const PATIENCE: u32 = 3;
/// The most launches in the runs that are remembered. Past that, all are forgotten.
const CAPACITY: usize = 1 << 14;

/// The kernel, the grid and the block.
pub(super) type KernelCall = (Handle, [u32; 3], [u32; 3]);

/// Launches, with copies of their arguments.
#[derive(Default)]
struct LaunchSequence {
    /// Each with its part of `arguments`.
    calls: Vec<(KernelCall, Range<usize>)>,
    /// Each argument's part of `bytes`.
    arguments: Vec<Range<usize>>,
    bytes: Vec<u8>,
}

impl LaunchSequence {
    fn arguments(&self, at: usize) -> impl Iterator<Item = &[u8]> {
        self.arguments[self.calls[at].1.clone()].iter().map(|range| &self.bytes[range.clone()])
    }

    /// The driver's description of a launch, which points into `self` and `pointers`.
    fn node(&self, at: usize, pointers: &mut Vec<*const c_void>) -> KernelNode {
        pointers.clear();
        pointers.extend(self.arguments(at).map(|bytes| bytes.as_ptr().cast::<c_void>()));
        let ((function, grid, block), arguments) = (self.calls[at].0, pointers.as_mut_ptr());
        KernelNode { function, grid, block, shared: 0, arguments, unused: [0; 3] }
    }

    fn clear(&mut self) {
        self.calls.clear();
        self.arguments.clear();
        self.bytes.clear();
    }
}

/// A chain of kernels that is ready to launch.
struct Graph {
    native: Arc<NativeGraph>,
    nodes: Vec<Handle>,
    /// What the executable does.
    run: LaunchSequence,
}

impl Graph {
    /// Takes `run`, and leaves it empty, unless this fails. The card is current.
    fn new(card: &'static Card, api: &'static Graphs, run: &mut LaunchSequence) -> Result<Self> {
        let native = Arc::new(NativeGraph::new(card, api));
        let mut graph = Self { native, nodes: Vec::new(), run: LaunchSequence::default() };
        // SAFETY: the call writes one handle.
        let chain = card.api.ask(|out| unsafe { api.create(out, 0) })?;
        graph.native.handles()[0] = chain;
        let mut pointers = Vec::new();
        for at in 0..run.calls.len() {
            let (node, before) =
                (run.node(at, &mut pointers), &graph.nodes[at.saturating_sub(1)..]);
            // SAFETY: the graph and the earlier node are live, and the call copies the arguments.
            let add = |out| unsafe { api.add(out, chain, before.as_ptr(), before.len(), &node) };
            graph.nodes.push(card.api.ask(add)?);
        }
        // SAFETY: the graph is live, and the call writes one handle.
        let executable = card.api.ask(|out| unsafe { api.instantiate(out, chain, 0) })?;
        graph.native.handles()[1] = executable;
        std::mem::swap(&mut graph.run, run);
        Ok(graph)
    }

    /// Exchanges its run for another of the same kernels. Launches that are queued do not change.
    fn update(&mut self, run: &mut LaunchSequence) -> Result<()> {
        let (NativeGraph { card, api, .. }, executable) = (&*self.native, self.native.executable());
        let mut pointers = Vec::new();
        for (at, &handle) in self.nodes.iter().enumerate() {
            let old = &self.run;
            if run.calls[at].0 != old.calls[at].0 || run.arguments(at).ne(old.arguments(at)) {
                let node = run.node(at, &mut pointers);
                // SAFETY: the node is of the executable's graph, and the call copies the arguments.
                card.api.check(unsafe { api.update(executable, handle, &node) })?;
            }
        }
        std::mem::swap(&mut self.run, run);
        Ok(())
    }
}

impl Drop for Graph {
    fn drop(&mut self) {
        self.native.destroy();
    }
}

/// One stream's held launches, and the runs that it has seen.
#[derive(Default)]
pub(super) struct Replay {
    pub is_holding: bool,
    held: LaunchSequence,
    /// Those of the held launches, whose callers keep them loaded for longer.
    modules: Vec<Arc<LoadedModule>>,
    /// By their kernels: how often each run has come, and its graph.
    known: HashMap<Vec<Handle>, (u32, Option<Graph>)>,
    remembered: usize,
    /// Why held launches were lost. Later work would read what they never wrote, so it fails too.
    failure: Option<crate::Error>,
}

impl Replay {
    /// Adds a launch with no dynamic shared memory.
    pub fn hold<'a>(
        &mut self,
        module: &Arc<LoadedModule>,
        call: KernelCall,
        arguments: impl Iterator<Item = &'a [u8]>,
    ) {
        let run = &mut self.held;
        let first = run.arguments.len();
        for bytes in arguments {
            run.arguments.push(run.bytes.len()..run.bytes.len() + bytes.len());
            run.bytes.extend_from_slice(bytes);
        }
        run.calls.push((call, first..run.arguments.len()));
        self.modules.push(module.clone());
    }

    /// Submits what is held. Every other command on the stream must come after a call of this.
    ///
    /// # Safety
    /// The stream is live and of `card`, and the held launches keep the contract of a launch.
    #[inline]
    pub unsafe fn release(&mut self, card: &'static Card, stream: Handle) -> Result<()> {
        if !self.held.calls.is_empty() && self.failure.is_none() {
            // SAFETY: the stream is live and of `card`, and the kernels and memory of the held
            // launches are still alive.
            self.failure = unsafe { self.submit(card, stream) }.err();
        }
        self.held.clear();
        self.modules.clear();
        self.failure.clone().map_or(Ok(()), Err)
    }

    /// # Safety
    /// That of [`release`](Self::release).
    unsafe fn submit(&mut self, card: &'static Card, stream: Handle) -> Result<()> {
        let (api, _current) = (card.api, card.enter()?);
        // SAFETY: the executable holds the launches that the caller vouches for.
        let launch = |graph: &NativeGraph| unsafe { graph.api.launch(graph.executable(), stream) };
        let run = match self.graph(card) {
            Some(graph) if launch(&graph.native).is_ok() => return Ok(()),
            // Its first launch needs memory, which single launches do not.
            Some(graph) => &graph.run,
            None => &self.held,
        };
        let mut pointers = Vec::new();
        (0..run.calls.len()).try_for_each(|at| {
            let node = run.node(at, &mut pointers);
            let (f, [gx, gy, gz], [bx, by, bz]) = (node.function, node.grid, node.block);
            // SAFETY: the caller vouches for the arguments, which the call copies.
            api.check(unsafe {
                api.launch(f, gx, gy, gz, bx, by, bz, 0, stream, node.arguments, null_mut())
            })
        })
    }

    /// A graph that has taken over the held launches, if they are worth one and there is memory.
    fn graph(&mut self, card: &'static Card) -> Option<&Graph> {
        let api = card.api.graphs.as_ref().filter(|_| self.held.calls.len() >= SHORTEST)?;
        if self.remembered > CAPACITY {
            (self.known, self.remembered) = Default::default();
        }
        let kernels = self.held.calls.iter().map(|((kernel, ..), _)| *kernel).collect();
        let (seen, graph) = self.known.entry(kernels).or_insert_with(|| {
            self.remembered += self.held.calls.len();
            (0, None)
        });
        // A module of the graph was unloaded, and other kernels now have these handles.
        if graph.take_if(|graph| graph.native.executable() == 0).is_some() {
            *seen = 0;
        }
        *seen = seen.saturating_add(1);
        *graph = match graph.take() {
            Some(mut graph) => graph.update(&mut self.held).ok().map(|()| graph),
            None if *seen == PATIENCE => {
                Graph::new(card, api, &mut self.held).ok().inspect(|graph| {
                    self.modules.iter().for_each(|module| module.add_graph(&graph.native));
                })
            }
            None => None,
        };
        graph.as_ref()
    }
}
