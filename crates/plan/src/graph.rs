//! The selected operations in two parts: their structure, which is the key of a plan, and their
//! extents, offsets and strides, which are not.

use anyq_ir::{DType, Footprint, Value};

use crate::selection::Selection;
use crate::tape::{BufferId, Operation, OperationKind, Tape, TapeAccess, TapeSource};

/// A position in [`Graph::nodes`].
pub(crate) type NodeId = u16;
/// A position in [`Graph::views`].
pub(crate) type ViewId = u16;
/// A position in [`Graph::ranks`]. Nodes with the same one have the same shape.
pub(crate) type ShapeId = u16;

/// How many of the latest shapes, and of a buffer's latest views, are searched for an equal one.
/// Missing one only loses fusion, and the bound keeps planning linear.
const RECENT: usize = 16;
const NONE: u16 = u16::MAX;

/// Elements of a buffer at each point of a shape. Operands with the same one are the same elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct OperandView {
    /// A position in [`Graph::stored`]. Each index has a buffer of its own, which nothing writes.
    pub buffer: u16,
    pub shape: ShapeId,
    pub dtype: DType,
    /// Whether this is the table of a gather, which may read anywhere in the buffer.
    pub is_table: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum NodeInput {
    None,
    View(ViewId),
    Scalar(DType),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Node {
    pub kind: OperationKind,
    pub inputs: [NodeInput; 3],
    pub output: ViewId,
    /// The number of pieces of its operation.
    pub pieces: u8,
}

impl Node {
    /// The views that it reads, each with its position among the inputs.
    pub fn views(&self) -> impl Iterator<Item = (usize, ViewId)> + use<> {
        self.inputs.into_iter().enumerate().filter_map(|(index, input)| match input {
            NodeInput::View(view) => Some((index, view)),
            _ => None,
        })
    }
}

/// Operations and their wiring, with no extents, offsets, strides or scalar values.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Graph {
    pub nodes: Vec<Node>,
    pub views: Vec<OperandView>,
    /// The number of axes of each shape.
    pub ranks: Vec<u8>,
    /// For each buffer, whether its final contents must be in memory.
    pub stored: Vec<bool>,
}

impl Graph {
    pub fn node(&self, node: NodeId) -> &Node {
        &self.nodes[usize::from(node)]
    }

    pub fn view(&self, view: ViewId) -> &OperandView {
        &self.views[usize::from(view)]
    }

    pub fn buffer(&self, view: ViewId) -> usize {
        self.view(view).buffer.into()
    }
}

/// Makes the [`Graph`] of a selection, and remembers where on the tape each part of it is.
#[derive(Default)]
pub(crate) struct Builder {
    pub graph: Graph,
    /// For each view, its place on the tape and the view of the same buffer before it.
    accesses: Vec<(TapeAccess, ViewId)>,
    /// Where each shape starts among the tape's extents.
    shapes: Vec<u32>,
    /// For each buffer of the tape, its latest view.
    latest: Vec<ViewId>,
}

impl Builder {
    pub fn build(
        &mut self,
        tape: &Tape,
        operations: &[u32],
        selection: &Selection,
        buffers: usize,
    ) {
        let Graph { nodes, views, ranks, stored } = &mut self.graph;
        nodes.clear();
        views.clear();
        ranks.clear();
        stored.clear();
        self.accesses.clear();
        self.shapes.clear();
        self.latest.clear();
        self.latest.resize(buffers, NONE);
        for operation in operations.iter().map(|&at| &tape.operations[at as usize]) {
            let shape = self.shape(tape, operation);
            let mut view = |access: &TapeAccess, is_table| {
                let view = OperandView { buffer: 0, shape, dtype: access.dtype, is_table };
                self.view(tape, selection, access, view)
            };
            let mut inputs = [NodeInput::None; 3];
            for (index, source) in operation.inputs.iter().enumerate() {
                inputs[index] = match source {
                    TapeSource::None => break,
                    TapeSource::Scalar(value) => NodeInput::Scalar(value.dtype()),
                    TapeSource::Array(it) => NodeInput::View(view(
                        it,
                        index == 1 && operation.kind == OperationKind::Gather,
                    )),
                };
            }
            let output = view(&operation.output, false);
            self.graph.nodes.push(Node {
                kind: operation.kind,
                inputs,
                output,
                pieces: operation.pieces,
            });
        }
    }

    #[inline]
    fn shape(&mut self, tape: &Tape, operation: &Operation) -> ShapeId {
        let (shape, ranks) = (tape.shape(operation), &mut self.graph.ranks);
        let is_same = |&known: &usize| {
            let extents = &tape.extents[self.shapes[known] as usize..];
            ranks[known] == operation.rank && extents.iter().zip(shape).all(|(a, b)| a == b)
        };
        (0..ranks.len()).rev().take(RECENT).find(is_same).unwrap_or_else(|| {
            ranks.push(operation.rank);
            self.shapes.push(operation.shape);
            ranks.len() - 1
        }) as ShapeId
    }

    /// The number of the view that `access` is. `view` describes it, but for its buffer.
    #[inline]
    fn view(
        &mut self,
        tape: &Tape,
        selection: &Selection,
        access: &TapeAccess,
        view: OperandView,
    ) -> ViewId {
        let Graph { views, ranks, stored, .. } = &mut self.graph;
        let latest = access.buffer.map_or(NONE, |buffer| self.latest[buffer as usize]);
        let buffer = views.get(usize::from(latest)).map(|view| view.buffer).unwrap_or_else(|| {
            stored.push(access.buffer.is_some_and(|buffer| selection.is_stored(buffer)));
            (stored.len() - 1) as u16
        });
        let (view, rank) = (OperandView { buffer, ..view }, ranks[usize::from(view.shape)]);
        let (mut known, strides) = (latest, tape.strides_of(access, rank));
        for _ in 0..RECENT {
            let Some((other, before)) = self.accesses.get(usize::from(known)) else { break };
            if views[usize::from(known)] == view
                && other.offset == access.offset
                && tape.strides_of(other, rank).iter().zip(strides).all(|(a, b)| a == b)
            {
                return known;
            }
            known = *before;
        }
        views.push(view);
        self.accesses.push((*access, latest));
        let new = (views.len() - 1) as ViewId;
        if let Some(buffer) = access.buffer {
            self.latest[buffer as usize] = new;
        }
        new
    }
}

/// What a [`Graph`] leaves out.
#[derive(Clone, Copy)]
pub(crate) struct GraphGeometry<'a> {
    pub tape: &'a Tape,
    /// The position on the tape of each node.
    pub operations: &'a [u32],
    pub builder: &'a Builder,
}

impl<'a> GraphGeometry<'a> {
    pub fn operation(&self, node: NodeId) -> &'a Operation {
        &self.tape.operations[self.operations[usize::from(node)] as usize]
    }

    pub fn scalar(&self, node: NodeId, index: u8) -> Value {
        match self.operation(node).inputs[usize::from(index)] {
            TapeSource::Scalar(value) => value,
            _ => unreachable!("the graph says that this input is a scalar"),
        }
    }

    pub fn buffer(&self, view: ViewId) -> Option<BufferId> {
        self.builder.accesses[usize::from(view)].0.buffer
    }

    #[inline]
    pub fn footprint(&self, view: ViewId) -> Footprint<'a> {
        let Builder { graph, accesses, shapes, .. } = self.builder;
        let (access, shape) = (&accesses[usize::from(view)].0, usize::from(graph.view(view).shape));
        Footprint {
            start: access.offset,
            shape: &self.tape.extents[shapes[shape] as usize..][..graph.ranks[shape].into()],
            strides: self.tape.strides_of(access, graph.ranks[shape]),
            size: access.dtype.size(),
        }
    }
}
