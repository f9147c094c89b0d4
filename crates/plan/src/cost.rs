//! What a kernel can hold, and what computing a value costs against storing it.
//!
//! Costs are for one element, in the time that it takes to move a byte through memory.

use anyq_ir::{DType, Op};

use crate::dataflow::Dataflow;
use crate::graph::{Graph, Node};
use crate::tape::OperationKind;

/// What a device's kernels can hold.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// The most work in a kernel, where an addition counts 1 and a logarithm 8.
    pub work: usize,
    /// The most bytes of a kernel's arguments.
    pub argument_bytes: usize,
    /// Whether a few operations on a broadcast operand are better repeated at every point than
    /// launched by themselves.
    pub launches_are_dear: bool,
    /// The points past which storing an array costs more than running its readers in pieces.
    pub points_to_cut: usize,
}

impl Limits {
    /// The most streams of memory that one kernel follows.
    const BINDINGS: usize = 64;

    /// Whether a kernel over `rank` axes can take so many bindings and words of scalars.
    pub(crate) fn allow(&self, rank: usize, bindings: usize, words: usize) -> bool {
        // An engine adds the extents, and a few arguments of its own.
        bindings <= Self::BINDINGS
            && 8 * ((bindings + 2) * (rank + 1) + words + 8) <= self.argument_bytes
    }

    /// Whether a value of this cost is computed again for each point that it is broadcast to.
    pub(crate) fn repeat(&self, cost: u32) -> bool {
        cost <= if self.launches_are_dear { 24 } else { 0 }
    }
}

/// About the instructions that a node takes, against those of an addition.
pub(crate) fn work(node: &Node) -> u32 {
    use Op::*;
    let OperationKind::Apply(op, signature) = node.kind else {
        return if node.kind == OperationKind::Gather { 8 } else { 1 };
    };
    let dtype = signature.inputs()[0];
    match op {
        Abs | Sign | Divide | Reciprocal | Sqrt if dtype.is_complex() => 8,
        Add | Subtract | Multiply | Negative | Positive | Abs | Sign | Square | Where | Maximum
        | Minimum | Fmax | Fmin | Equal | NotEqual | Less | LessEqual | Greater | GreaterEqual
        | IsNan | IsInf | IsFinite | Signbit | LogicalAnd | LogicalOr | LogicalXor | LogicalNot
        | BitwiseAnd | BitwiseOr | BitwiseXor | BitwiseInvert | BitwiseLeftShift
        | BitwiseRightShift | Floor | Ceil | Trunc | Rint | Copysign | Real | Imag | Conj
        | Complex | Deg2rad | Rad2deg | Fabs => 1,
        Divide | Reciprocal | Sqrt => 2,
        _ => 8,
    }
}

/// For each node, the cost of computing it from what is known to be in memory.
pub(crate) fn costs(graph: &Graph, flow: &Dataflow) -> Vec<u32> {
    let mut costs: Vec<u32> = Vec::with_capacity(graph.nodes.len());
    for (node, edges) in graph.nodes.iter().zip(&flow.edges) {
        let mut cost = match node.kind {
            OperationKind::Copy | OperationKind::Roll => 0,
            _ => (work(node).pow(2) * graph.view(node.output).dtype.size() as u32).div_ceil(8),
        };
        for (index, view) in node.views() {
            let is_new = !node.inputs[..index].contains(&node.inputs[index]);
            let computed = edges[index].producer().map(usize::from);
            cost = cost.saturating_add(match computed.filter(|&it| flow.required[it].is_none()) {
                _ if !is_new || node.kind == OperationKind::Index => 0,
                Some(producer) => costs[producer],
                // Operands often share cache lines with one another.
                None => graph.view(view).dtype.size() as u32 / 2 + 1,
            });
        }
        costs.push(cost);
    }
    costs
}

/// Whether computing a value of `dtype` for each of `uses` costs no more than computing it once,
/// writing it to new memory, and reading it for each.
pub(crate) fn recompute(cost: u32, dtype: DType, uses: usize) -> bool {
    const MOST_USES: usize = 16;
    uses <= MOST_USES && (uses - 1) * cost as usize <= (2 + uses) * dtype.size()
}
