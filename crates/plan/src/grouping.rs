//! Assigns nodes to kernels, from the last node to the first.
//!
//! A node is *inlined* in every kernel that uses it, unless a rule in [`Grouping::obstacle`] says
//! that it must be stored. A stored node joins a kernel of its shape, or else starts a new one.
//! Kernels are numbered from the last to run, so a new one runs before all that exist.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::cost::{self, Limits};
use crate::dataflow::{Cause, Dataflow, Edge, MOST_PIECES};
use crate::graph::{Graph, NodeId, NodeInput, ShapeId, ViewId};
use crate::guards::{MapId, Oracle};
use crate::tape::OperationKind;

/// How many of a buffer's reads, and of its writes, are told apart. Older ones conflict with all.
const RECENT: usize = 16;
/// How many of the latest kernels are tried for a node that none of them uses.
const NEIGHBOURS: usize = 4;
/// The most nodes that are looked at to see where an expression can run.
const DEPTH: usize = 128;
/// The most rolls in a kernel. Each may multiply the pieces in which it is launched.
const ROLLS: usize = 12;

/// A path from the points of a kernel to those of an inlined node, through [`Frame`]s.
pub(crate) type FrameId = u32;
/// The points of the kernel itself.
pub(crate) const ROOT: FrameId = 0;

/// The points of `parent`, taken through a map.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Frame {
    pub parent: FrameId,
    pub map: MapId,
    /// The number of axes of the parent's points.
    pub rank: u8,
}

/// Where a node is computed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct EvaluationSite {
    pub kernel: usize,
    pub frame: FrameId,
}

/// A request for a node's result.
#[derive(Clone, Copy)]
struct Use {
    context: EvaluationSite,
    /// The binding through which the user reads the result if it is stored.
    binding: (FrameId, ViewId),
    repeats: bool,
    /// Whether the user is stored.
    is_final: bool,
}

/// A read or a write that has been given a kernel.
#[derive(Clone, Copy)]
struct PlacedAccess {
    view: ViewId,
    kernel: usize,
    /// Whether another access through the same view may share its kernel.
    pointwise: bool,
}

#[derive(Clone, Default)]
struct GroupAccesses {
    recent: SmallVec<[PlacedAccess; 2]>,
    /// The first kernel that runs before all accesses that were forgotten.
    floor: usize,
}

impl GroupAccesses {
    fn add(&mut self, access: PlacedAccess) {
        let is_same =
            |it: &&mut PlacedAccess| (it.view, it.pointwise) == (access.view, access.pointwise);
        if let Some(known) = self.recent.iter_mut().find(is_same) {
            known.kernel = known.kernel.max(access.kernel);
            return;
        }
        if self.recent.len() == RECENT {
            self.floor = self.floor.max(self.recent.remove(0).kernel + 1);
        }
        self.recent.push(access);
    }

    /// The last kernel to run in which an earlier access through `view` still comes before these.
    fn bound(&self, oracle: &mut Oracle<'_>, view: ViewId, pointwise: bool) -> usize {
        self.recent.iter().fold(self.floor, |bound, later| {
            let own =
                later.kernel + usize::from(!(pointwise && later.pointwise && later.view == view));
            if own > bound && oracle.overlap(later.view, view) { own } else { bound }
        })
    }
}

/// The nodes that become one kernel.
pub(crate) struct Group {
    pub shape: ShapeId,
    /// The stored nodes, from the last to the first.
    pub stores: Vec<(NodeId, Cause)>,
    pub reduction: Option<NodeId>,
    /// Why it is not part of a later kernel.
    pub cause: Cause,
    work: usize,
    words: usize,
    rolls: usize,
    /// What it reads from memory, as far as that is known.
    bindings: FxHashSet<(FrameId, ViewId)>,
}

pub(crate) struct Grouping<'a> {
    pub graph: &'a Graph,
    pub flow: &'a Dataflow,
    limits: &'a Limits,
    /// Whether a value counts as a binding of its kernel until it is inlined. Without that a long
    /// formula fits one kernel, but a kernel may end up with too many bindings.
    cautious: bool,
    costs: Vec<u32>,
    pub groups: Vec<Group>,
    /// Each node with each context in which it is computed.
    pub members: FxHashSet<(NodeId, EvaluationSite)>,
    /// The frames after the root.
    pub frames: Vec<Frame>,
    frame_numbers: FxHashMap<Frame, FrameId>,
    uses: Vec<SmallVec<[Use; 2]>>,
    /// By buffer.
    reads: Vec<GroupAccesses>,
    writes: Vec<GroupAccesses>,
}

impl<'a> Grouping<'a> {
    pub fn new(
        graph: &'a Graph,
        flow: &'a Dataflow,
        limits: &'a Limits,
        oracle: &mut Oracle<'_>,
        cautious: bool,
    ) -> Self {
        let (groups, members, frames, frame_numbers) = Default::default();
        let mut this = Self {
            graph,
            flow,
            limits,
            cautious,
            costs: cost::costs(graph, flow),
            groups,
            members,
            frames,
            frame_numbers,
            uses: vec![SmallVec::new(); graph.nodes.len()],
            reads: vec![GroupAccesses::default(); graph.stored.len()],
            writes: vec![GroupAccesses::default(); graph.stored.len()],
        };
        (0..graph.nodes.len() as NodeId).rev().for_each(|node| this.assign(node, oracle));
        this
    }

    fn assign(&mut self, node: NodeId, oracle: &mut Oracle<'_>) {
        let uses = std::mem::take(&mut self.uses[usize::from(node)]);
        let mut contexts: SmallVec<[EvaluationSite; 2]> =
            uses.iter().map(|it| it.context).collect();
        contexts.sort_unstable_by_key(|it| (it.kernel, it.frame));
        contexts.dedup();
        let required = self.flow.required[usize::from(node)];
        let Some(cause) = required.or_else(|| self.obstacle(node, &uses, &contexts, oracle)) else {
            for it in &uses {
                self.groups[it.context.kernel].bindings.remove(&it.binding);
            }
            return contexts.into_iter().for_each(|context| self.place(node, context, false));
        };
        for it in &uses {
            self.groups[it.context.kernel].bindings.insert(it.binding);
        }
        self.store(node, cause, &contexts, oracle);
    }

    /// Why `node` cannot be inlined in all of `contexts`, if it cannot.
    fn obstacle(
        &self,
        node: NodeId,
        uses: &[Use],
        contexts: &[EvaluationSite],
        oracle: &mut Oracle<'_>,
    ) -> Option<Cause> {
        let (kind, cost) = (self.graph.node(node).kind, self.costs[usize::from(node)]);
        let dtype = self.graph.view(self.graph.node(node).output).dtype;
        // Storing the whole of an expression is better than storing each of its parts.
        let depth = if uses.iter().any(|it| it.is_final) { DEPTH } else { 1 };
        // The pieces of an operation make up one use between them.
        let share = |it: &EvaluationSite| {
            MOST_PIECES / usize::from(self.graph.node(self.groups[it.kernel].stores[0].0).pieces)
        };
        let times = contexts.iter().map(share).sum::<usize>().div_ceil(MOST_PIECES);
        let mut by_kernel = contexts.chunk_by(|a, b| a.kernel == b.kernel);
        if times > 1 && !cost::recompute(cost, dtype, times) {
            Some(Cause::Reused)
        } else if uses.iter().any(|it| it.repeats) && !self.limits.repeat(cost)
            || kind == OperationKind::Roll && !contexts.iter().all(|it| self.takes_roll(*it))
        {
            Some(Cause::Shape)
        } else if contexts
            .iter()
            .any(|it| self.read_bound(node, it.frame, depth, oracle) > it.kernel)
        {
            Some(Cause::Overlap)
        } else if !by_kernel.all(|same| self.has_capacity(same[0].kernel, node, same.len())) {
            Some(Cause::Capacity)
        } else {
            None
        }
    }

    /// A roll cuts its kernel's launch into pieces, which would change the order of a reduction.
    fn takes_roll(&self, EvaluationSite { kernel, frame }: EvaluationSite) -> bool {
        let group = &self.groups[kernel];
        frame == ROOT && group.reduction.is_none() && group.rolls < ROLLS
    }

    /// Whether a kernel can take `node` so many `times`.
    fn has_capacity(&self, kernel: usize, node: NodeId, times: usize) -> bool {
        let (group, node) = (&self.groups[kernel], self.graph.node(node));
        let rank = self.graph.ranks[usize::from(group.shape)].into();
        let bindings = group.bindings.len() + group.stores.len() + group.rolls;
        group.work + times * cost::work(node) as usize <= self.limits.work
            && self.limits.allow(rank, bindings + 3 * times + 1, group.words + 6 * times)
    }

    /// The last kernel to run that can read the operands of `node`, and of up to `depth` nodes in
    /// all that may be inlined in it, before a later node overwrites them.
    fn read_bound(
        &self,
        node: NodeId,
        frame: FrameId,
        depth: usize,
        oracle: &mut Oracle<'_>,
    ) -> usize {
        let (mut bound, mut at) = (0, 0);
        let mut found = SmallVec::<[NodeId; 16]>::from_slice(&[node]);
        while let Some(&id) = found.get(at) {
            let node = self.graph.node(id);
            for (index, view) in node.views() {
                let pointwise = frame == ROOT && node.kind.reads_pointwise(index);
                bound =
                    bound.max(self.writes[self.graph.buffer(view)].bound(oracle, view, pointwise));
                if let Edge::Same(producer) = self.flow.edges[usize::from(id)][index]
                    && found.len() < depth
                    && self.flow.required[usize::from(producer)].is_none()
                    && !found.contains(&producer)
                {
                    found.push(producer);
                }
            }
            at += 1;
        }
        bound
    }

    fn store(
        &mut self,
        id: NodeId,
        cause: Cause,
        users: &[EvaluationSite],
        oracle: &mut Oracle<'_>,
    ) {
        let node = self.graph.node(id);
        let (view, shape) = (node.output, self.graph.view(node.output).shape);
        let (buffer, pointwise) = (self.graph.buffer(view), !node.kind.is_reduction());
        let bound = (self.read_bound(id, ROOT, DEPTH, oracle))
            .max(self.reads[buffer].bound(oracle, view, pointwise))
            .max(self.writes[buffer].bound(oracle, view, pointwise));

        let count = self.groups.len();
        let is_used = |kernel: usize| users.iter().any(|it| it.kernel == kernel);
        let suits = |&kernel: &usize| {
            let group = &self.groups[kernel];
            let fits = match node.kind {
                OperationKind::Reduce { .. } => group.reduction.is_none() && group.rolls == 0,
                OperationKind::Roll => self.takes_roll(EvaluationSite { kernel, frame: ROOT }),
                _ => true,
            };
            // A kernel that does not use the node keeps room for all that the node is made of.
            let is_light = group.work <= self.limits.work / 4
                && group.bindings.len() + group.stores.len() <= 24;
            fits && group.shape == shape
                && self.has_capacity(kernel, id, 1)
                && (is_light || is_used(kernel))
        };
        let user = (bound < count && is_used(bound)).then_some(bound);
        let neighbours = bound.max(count.saturating_sub(NEIGHBOURS))..count;
        let kernel = user.into_iter().chain(neighbours).find(suits).unwrap_or_else(|| {
            let follows_its_like = self.groups.last().is_some_and(|group| group.shape == shape);
            let cause = match cause {
                Cause::Held if follows_its_like && bound == count => Cause::Overlap,
                Cause::Held if follows_its_like => Cause::Capacity,
                _ => cause,
            };
            let (stores, reduction, work, words, rolls, bindings) = Default::default();
            self.groups.push(Group {
                shape,
                stores,
                reduction,
                cause,
                work,
                words,
                rolls,
                bindings,
            });
            count
        });

        self.place(id, EvaluationSite { kernel, frame: ROOT }, true);
        self.writes[buffer].add(PlacedAccess { view, kernel, pointwise });
        let group = &mut self.groups[kernel];
        group.stores.push((id, cause));
        group.reduction = group.reduction.or(node.kind.is_reduction().then_some(id));
    }

    /// Makes `id` a member of a kernel, which then needs its operands.
    fn place(&mut self, id: NodeId, context: EvaluationSite, is_final: bool) {
        let (node, EvaluationSite { kernel, frame }) = (self.graph.node(id), context);
        self.members.insert((id, context));
        let group = &mut self.groups[kernel];
        group.work += cost::work(node) as usize;
        group.rolls += usize::from(node.kind == OperationKind::Roll);
        for input in node.inputs {
            group.words +=
                if let NodeInput::Scalar(dtype) = input { dtype.size().div_ceil(8) } else { 0 };
        }
        for (index, view) in node.views() {
            let (edge, binding) = (self.flow.edges[usize::from(id)][index], (frame, view));
            let pointwise = frame == ROOT && matches!(edge, Edge::Same(_));
            self.reads[self.graph.buffer(view)].add(PlacedAccess { view, kernel, pointwise });
            if self.cautious || edge == Edge::Memory {
                self.groups[kernel].bindings.insert(binding);
            }
            let Some(producer) = edge.producer() else { continue };
            let frame = self.step(frame, view, edge).map_or(frame, |step| {
                *self.frame_numbers.entry(step).or_insert_with(|| {
                    self.frames.push(step);
                    self.frames.len() as FrameId
                })
            });
            let repeats = matches!(edge, Edge::Within { repeats: true, .. });
            let context = EvaluationSite { kernel, frame };
            self.uses[usize::from(producer)].push(Use { context, binding, repeats, is_final });
        }
    }

    /// The frame that `edge` adds to `parent`, if it adds one.
    fn step(&self, parent: FrameId, view: ViewId, edge: Edge) -> Option<Frame> {
        let Edge::Within { map, .. } = edge else { return None };
        Some(Frame {
            parent,
            map,
            rank: self.graph.ranks[usize::from(self.graph.view(view).shape)],
        })
    }

    /// The node and the frame that give input number `index` of a member, unless it is loaded.
    pub fn inlined(
        &self,
        id: NodeId,
        context: EvaluationSite,
        index: usize,
    ) -> Option<(NodeId, FrameId)> {
        let NodeInput::View(view) = self.graph.node(id).inputs[index] else { return None };
        let edge = self.flow.edges[usize::from(id)][index];
        let step = self.step(context.frame, view, edge);
        let (producer, frame) =
            (edge.producer()?, step.map_or(context.frame, |it| self.frame_numbers[&it]));
        self.members
            .contains(&(producer, EvaluationSite { frame, ..context }))
            .then_some((producer, frame))
    }
}
