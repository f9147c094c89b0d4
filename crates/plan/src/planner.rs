//! Turns a part of the tape into tasks, by a plan that is made once for each structure.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::cost::Limits;
use crate::dataflow::Dataflow;
use crate::emit::{PlannedKernel, emit};
use crate::graph::{Builder, Graph, GraphGeometry};
use crate::grouping::{Frame, Grouping};
use crate::guards::{Guards, IndexMap, Oracle};
use crate::rewrite::Rewriter;
use crate::selection::{BufferStatus, Goal, Selection};
use crate::tape::{BufferId, Tape};
use crate::task::Task;

/// The most nodes in all cached plans, at which the cache is emptied.
const CACHED_NODES: usize = 1 << 16;
/// The most plans for one structure.
const VARIANTS: usize = 4;

/// The kernels for a graph, in the order in which they run.
struct FusionPlan {
    guards: Guards,
    kernels: Vec<Arc<PlannedKernel>>,
    frames: Vec<Frame>,
    /// For each node, whether its result is stored.
    stored: Vec<bool>,
}

impl FusionPlan {
    fn new(geometry: GraphGeometry<'_>, limits: &Limits) -> Self {
        let (graph, mut oracle) = (&geometry.builder.graph, Oracle::new(geometry));
        let flow = Dataflow::new(graph, &mut oracle);
        let mut attempt = |cautious: bool| {
            let grouping = Grouping::new(graph, &flow, limits, &mut oracle, cautious);
            let kernels = (0..grouping.groups.len()).rev().map(|number| {
                let (kernel, fits) = emit(&grouping, number, limits);
                (fits || cautious).then(|| Arc::new(kernel))
            });
            Some((kernels.collect::<Option<Vec<_>>>()?, grouping))
        };
        let (kernels, grouping) =
            attempt(false).or_else(|| attempt(true)).expect("a cautious grouping is accepted");
        let mut stored = vec![false; graph.nodes.len()];
        for &(node, _) in grouping.groups.iter().flat_map(|group| &group.stores) {
            stored[usize::from(node)] = true;
        }
        Self { guards: oracle.guards, kernels, frames: grouping.frames, stored }
    }
}

/// Plans the operations of one tape.
pub struct Planner {
    limits: Limits,
    selection: Selection,
    rewriter: Rewriter,
    builder: Builder,
    plans: FxHashMap<Graph, Vec<FusionPlan>>,
    cached_nodes: usize,
    /// How many plans were made, rather than found.
    pub misses: u64,
    maps: Vec<IndexMap>,
    spare: Tape,
}

/// The operations that a goal needs. Nothing has changed until [`plan`](Self::plan) is called.
pub struct Flush<'a> {
    planner: &'a mut Planner,
    tape: &'a mut Tape,
    statuses: &'a [BufferStatus],
    may_stay: bool,
}

impl Planner {
    /// A planner for a device with these limits.
    pub fn new(limits: Limits) -> Self {
        let (selection, rewriter, builder, plans, maps, spare) = Default::default();
        Self {
            limits,
            selection,
            rewriter,
            builder,
            plans,
            cached_nodes: 0,
            misses: 0,
            maps,
            spare,
        }
    }

    /// Selects what `goal` needs of `tape`. There is a status for each buffer.
    pub fn select<'a>(
        &'a mut self,
        tape: &'a mut Tape,
        statuses: &'a [BufferStatus],
        goal: Goal<'_>,
    ) -> Flush<'a> {
        self.selection.select(tape, statuses, goal);
        Flush { planner: self, tape, statuses, may_stay: matches!(goal, Goal::Buffers(_)) }
    }
}

impl Flush<'_> {
    /// The buffers that the operations use, each with whether they write it.
    pub fn buffers(&self) -> impl Iterator<Item = (BufferId, bool)> {
        self.planner.selection.buffers()
    }

    /// Gives `run` the tasks, in order, and leaves on the tape only what is still to run. `rename`
    /// gives the new number of each buffer in that, and is told whether it is written.
    pub fn plan(self, mut run: impl FnMut(Task), rename: impl FnMut(BufferId, bool) -> BufferId) {
        let Self { planner, tape, statuses, may_stay } = self;
        let Planner {
            limits, selection, rewriter, builder, plans, cached_nodes, maps, spare, ..
        } = planner;
        selection.choose_stores(tape, statuses, may_stay);
        rewriter.rewrite(tape, selection, statuses, limits);
        let Rewriter { operations, origins, .. } = rewriter;
        builder.build(tape, operations, selection, statuses.len());

        let (graph, geometry) = (&builder.graph, GraphGeometry { tape, operations, builder });
        let known = plans.get(graph).and_then(|variants| {
            variants.iter().rev().find(|plan| plan.guards.hold(&geometry, maps))
        });
        let plan = match known {
            Some(plan) => plan,
            None => {
                if *cached_nodes > CACHED_NODES {
                    plans.clear();
                    *cached_nodes = 0;
                }
                *cached_nodes += graph.nodes.len() + 8;
                planner.misses += 1;
                let variants = plans.entry(graph.clone()).or_default();
                variants.drain(..variants.len().saturating_sub(VARIANTS - 1));
                let plan = variants.push_mut(FusionPlan::new(geometry, limits));
                let holds = plan.guards.hold(&geometry, maps);
                debug_assert!(holds, "a plan fits the operations that it was made for");
                plan
            }
        };
        plan.kernels.iter().for_each(|it| run(Task::bind(it, &geometry, &plan.frames, maps)));
        let is_stored = |index: usize| {
            let nodes =
                origins.partition_point(|&origin| usize::from(origin) < index)..origins.len();
            nodes.take_while(|&node| usize::from(origins[node]) == index).all(|it| plan.stored[it])
        };
        selection.keep_rest(tape, is_stored, spare, rename);
        std::mem::swap(tape, spare);
        spare.clear();
    }
}
