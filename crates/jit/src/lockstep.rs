//! How values differ between [`LANES`](crate::context::LANES) neighbouring work-items that run in
//! lockstep. Such work-items all take the same path, so only the flow of data matters.

use crate::graph::{Exit, FlowGraph, FlowNode, ScalarOp, SsaValue, ValueType};

/// The most operations that work-items do again after they have left lockstep.
const MOST_REDONE: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LanePattern {
    /// Each lane is so much more than the one before, with wrapping. Only integers have a stride
    /// that is not 0.
    Strided(i64),
    /// An `I64` that has this stride unless the `I32` that it came from wrapped between two lanes.
    /// The lanes from there on are all off by one multiple of 2^32.
    Extended(i64),
    Varying,
}

pub const UNIFORM: LanePattern = LanePattern::Strided(0);

impl LanePattern {
    fn join(self, other: Self) -> Self {
        match (self, other) {
            _ if self == other => self,
            (Self::Strided(a), Self::Extended(b)) | (Self::Extended(a), Self::Strided(b))
                if a == b =>
            {
                Self::Extended(a)
            }
            _ => Self::Varying,
        }
    }

    pub fn stride(self) -> Option<i64> {
        if let Self::Strided(stride) | Self::Extended(stride) = self { Some(stride) } else { None }
    }
}

/// Where work-items have done little since their start or their last barrier, and nothing that
/// lasts. They can leave lockstep there by starting again, with nothing saved.
pub struct Restartable {
    /// Before each node.
    nodes: Vec<bool>,
    /// At the end of each block.
    pub ends: Vec<bool>,
}

impl Restartable {
    pub fn new(graph: &FlowGraph, order: &[usize]) -> Self {
        let predecessors = graph.predecessors(order);
        let (mut nodes, mut ends) =
            (vec![false; graph.nodes.len()], vec![None; graph.blocks.len()]);
        for &block in order {
            // The end of a loop has not been seen yet.
            let after = |before: &usize| match graph.blocks[*before].exit {
                Exit::Barrier(_) => Some(0),
                _ => ends[*before],
            };
            let mut done =
                predecessors[block].iter().try_fold(0, |most, it| Some(after(it)?.max(most)));
            for (id, node) in graph.nodes_of(block) {
                nodes[id] = done.is_some();
                let cost = if matches!(node.op, ScalarOp::Math(_)) { MOST_REDONE } else { 1 };
                done = done
                    .map(|it| it + cost)
                    .filter(|it| *it <= MOST_REDONE && !node.op.has_effect());
            }
            ends[block] = done;
        }
        Self { nodes, ends: ends.iter().map(Option::is_some).collect() }
    }
}

pub struct LanePatterns {
    pub nodes: Vec<LanePattern>,
    pub variables: Vec<LanePattern>,
    /// The nodes whose form is a [guess](Self::guess), which lockstep must check.
    pub guessed: Vec<bool>,
}

impl LanePatterns {
    /// `frame` is the distance between the private memory of two work-items.
    pub fn new(graph: &FlowGraph, order: &[usize], frame: usize, early: &Restartable) -> Self {
        let (nodes, guessed) = (vec![UNIFORM; graph.nodes.len()], vec![false; graph.nodes.len()]);
        let mut this = Self { nodes, variables: Vec::new(), guessed };
        let mut variables: Vec<Option<LanePattern>> = vec![None; graph.variables.len()];
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for (id, node) in order.iter().flat_map(|block| graph.nodes_of(*block)) {
                this.nodes[id] = match node.op {
                    ScalarOp::Get(variable) => *variables[variable].get_or_insert(UNIFORM),
                    ScalarOp::Set(variable) => {
                        let form = this.of(node.args[0]);
                        let old = variables[variable];
                        variables[variable] = Some(old.map_or(form, |old| old.join(form)));
                        changed |= old.is_some() && variables[variable] != old;
                        form
                    }
                    ScalarOp::Frame => LanePattern::Strided(frame as i64),
                    _ => {
                        let guess = this.guess(graph, node).filter(|_| early.nodes[id]);
                        this.guessed[id] = guess.is_some();
                        guess.unwrap_or_else(|| this.derive(graph, node))
                    }
                };
            }
        }
        Self { variables: variables.into_iter().map(|it| it.unwrap_or(UNIFORM)).collect(), ..this }
    }

    pub fn of(&self, value: SsaValue) -> LanePattern {
        if let SsaValue::Node(id) = value { self.nodes[id] } else { UNIFORM }
    }

    /// Which of two values has a small stride, if the other is uniform. Nearly all neighbours
    /// agree on a comparison of such values.
    pub fn moving(&self, pair: &[SsaValue]) -> Option<usize> {
        let moves =
            |form| matches!(form, LanePattern::Strided(-0xffff..=0xffff)) && form != UNIFORM;
        (0..2).find(|&side| moves(self.of(pair[side])) && self.of(pair[1 - side]) == UNIFORM)
    }

    /// The form that an index has away from the edge at which it is clamped or wraps around.
    fn guess(&self, graph: &FlowGraph, node: &FlowNode) -> Option<LanePattern> {
        let choices = match node.op {
            ScalarOp::Min { .. } | ScalarOp::Max { .. } => &node.args[..],
            ScalarOp::Select => {
                let test = graph.node(node.args[0])?;
                matches!(test.op, ScalarOp::Compare { .. }).then(|| self.moving(&test.args))??;
                &node.args[1..]
            }
            _ => return None,
        };
        match self.of(choices[0]) {
            form @ LanePattern::Strided(_) if form != UNIFORM && form == self.of(choices[1]) => {
                (node.op == ScalarOp::Select).then_some(form)
            }
            _ => Some(self.of(choices[self.moving(choices)?])),
        }
    }

    fn derive(&self, graph: &FlowGraph, node: &FlowNode) -> LanePattern {
        use LanePattern::{Extended, Strided, Varying};
        let form = |index: usize| node.args.get(index).map_or(UNIFORM, |arg| self.of(*arg));
        let factor = node.args.get(1).and_then(|arg| arg.bits());
        let width = if node.class.is_wide() { 64 } else { 32 };
        let combine = |a: i64, b: i64| match (node.op, factor) {
            (ScalarOp::Add, _) => Some(a.wrapping_add(b)),
            (ScalarOp::Sub, _) => Some(a.wrapping_sub(b)),
            (ScalarOp::Mul, Some(factor)) => Some(a.wrapping_mul(factor as i64)),
            (ScalarOp::Shl, Some(count)) => Some(a << (count % width)),
            _ => None,
        };
        let strided = |stride: i64| Strided(stride << (64 - width) >> (64 - width));
        match (node.op, form(0), form(1)) {
            (ScalarOp::Id { axis, .. }, ..) => Strided((axis == 0).into()),
            (op, ..) if op.is_serial() => Varying,
            _ if node.args.iter().all(|arg| self.of(*arg) == UNIFORM) => UNIFORM,
            _ if !matches!(node.class, ValueType::I32 | ValueType::I64) => Varying,
            (ScalarOp::Select, UNIFORM, yes) => yes.join(form(2)),
            (ScalarOp::Convert { .. }, Strided(a) | Extended(a), _) => {
                match graph.class(node.args[0]) {
                    ValueType::I64 => strided(a),
                    _ if a.abs() < 1 << 16 => Extended(a),
                    _ => Varying,
                }
            }
            (_, Strided(a), Strided(b)) => combine(a, b).map_or(Varying, strided),
            (_, Extended(a), Strided(b)) | (_, Strided(a), Extended(b)) => {
                combine(a, b).map_or(Varying, Extended)
            }
            _ => Varying,
        }
    }
}
