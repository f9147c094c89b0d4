//! Joins blocks, and turns short branches into selections: work-items stay in lockstep only while
//! they agree on every branch.

use std::collections::BTreeMap;

use crate::graph::{Exit, FlowGraph, FlowNode, ScalarOp, SsaValue, ValueType};

/// The most that both arms may cost together, since both will always run.
const MOST_COST: usize = 64;
/// The most checks in an arm.
const MOST_CHECKS: usize = 3;

pub fn flatten(graph: &mut FlowGraph) {
    let order = graph.order();
    let mut entries: Vec<_> = graph.predecessors(&order).iter().map(|all| all.len()).collect();
    // Forwards first, so that no block of a long row is copied twice.
    for &block in &order {
        while join(graph, block, &mut entries) {}
    }
    for &block in order.iter().rev() {
        while join(graph, block, &mut entries) || select(graph, block, &mut entries) {}
    }
}

/// Takes a block that only one other leads to out of the graph, and gives its nodes.
fn take(graph: &mut FlowGraph, block: usize, entries: &mut [usize]) -> Vec<usize> {
    entries[block] = 0;
    std::mem::take(&mut graph.blocks[block]).nodes
}

/// Appends to `block` the one that it jumps to, if nothing else leads there.
fn join(graph: &mut FlowGraph, block: usize, entries: &mut [usize]) -> bool {
    match graph.blocks[block].exit {
        Exit::Jump(next) if entries[next] == 1 && next != block => {
            graph.blocks[block].exit = graph.blocks[next].exit;
            let nodes = take(graph, next, entries);
            graph.blocks[block].nodes.extend(nodes);
            true
        }
        _ => false,
    }
}

/// What running a node for nothing costs, if that is allowed.
fn cost(node: &FlowNode) -> Option<usize> {
    match node.op {
        ScalarOp::Get(_) | ScalarOp::Input { .. } | ScalarOp::Id { .. } => Some(0),
        ScalarOp::Math(_) => None,
        ScalarOp::Div { .. } | ScalarOp::Rem { .. } | ScalarOp::Sqrt => Some(8),
        op => (op.is_pure() || matches!(op, ScalarOp::Set(_))).then_some(1),
    }
}

/// A short way from one side of a branch to the block `next`.
#[derive(Clone)]
struct Arm {
    /// The blocks at its start that may leave it, each with the block that stays on it.
    checks: Vec<(usize, usize)>,
    /// The block that jumps to `next`, unless the branch leads straight there.
    last: Option<usize>,
    next: usize,
    cost: usize,
}

/// The arms that start at `block`, with at most so many `checks`.
fn arms(graph: &FlowGraph, block: usize, checks: usize, entries: &[usize]) -> Vec<Arm> {
    let is_short = entries[block] == 1 && graph.blocks[block].nodes.len() <= 4 * MOST_COST;
    let costs = graph.nodes_of(block).map(|(_, node)| cost(node));
    let Some(cost) = is_short.then(|| costs.sum()).flatten() else { return Vec::new() };
    let sets = || graph.nodes_of(block).any(|(_, node)| matches!(node.op, ScalarOp::Set(_)));
    match graph.blocks[block].exit {
        Exit::Jump(next) => vec![Arm { checks: Vec::new(), last: Some(block), next, cost }],
        Exit::Branch(_, yes, no) if checks > 0 && !sets() => {
            let through = |stay| {
                arms(graph, stay, checks - 1, entries).into_iter().map(move |mut arm| {
                    arm.checks.insert(0, (block, stay));
                    Arm { cost: arm.cost + cost, ..arm }
                })
            };
            [no, yes].into_iter().flat_map(through).collect()
        }
        _ => Vec::new(),
    }
}

/// Turns the branch that ends `block` into selections, if its arms are short and meet again. Their
/// checks come first, and fail only if their side is the one taken.
fn select(graph: &mut FlowGraph, mut block: usize, entries: &mut [usize]) -> bool {
    let Exit::Branch(condition, yes, no) = graph.blocks[block].exit else { return false };
    let [first, second] = [yes, no].map(|next| {
        let mut all = arms(graph, next, MOST_CHECKS, entries);
        all.push(Arm { checks: Vec::new(), last: None, next, cost: 0 });
        all
    });
    let fits = |[a, b]: &[&Arm; 2]| {
        a.next == b.next && a.cost + b.cost <= MOST_COST && a.last.or(b.last).is_some()
    };
    let Some(both) = first.iter().flat_map(|a| second.iter().map(move |b| [a, b])).find(fits)
    else {
        return false;
    };
    graph.current = block;
    for (side, arm) in both.into_iter().enumerate() {
        for &(check, stay) in &arm.checks {
            let Exit::Branch(test, yes, no) = graph.blocks[check].exit else { continue };
            let nodes = std::mem::take(&mut graph.blocks[check].nodes);
            graph.blocks[block].nodes.extend(nodes);
            let [is_taken, fails] =
                [(condition, side == 1), (test, yes == stay)].map(|(it, flips)| {
                    graph.binary(ScalarOp::Xor, it, SsaValue::Const(ValueType::Bool, flips.into()))
                });
            let fails = graph.binary(ScalarOp::And, is_taken, fails);
            graph.end(Exit::Branch(fails, if yes == stay { no } else { yes }, check), check);
            block = check;
        }
    }
    let (arms, next) = (both.map(|arm| arm.last), both[0].next);
    // What each arm leaves in a variable.
    let mut results = BTreeMap::<usize, [Option<SsaValue>; 2]>::new();
    for (side, arm) in arms.into_iter().enumerate() {
        for id in arm.map(|arm| take(graph, arm, entries)).unwrap_or_default() {
            let node = &mut graph.nodes[id];
            match node.op {
                ScalarOp::Set(variable) => {
                    results.entry(variable).or_default()[side] = Some(node.args[0]);
                    continue;
                }
                ScalarOp::Get(variable) => {
                    // A selection between equals, which the next pass removes.
                    if let Some(value) = results.get(&variable).and_then(|both| both[side]) {
                        (node.op, node.args) = (ScalarOp::Select, [condition, value, value].into());
                    }
                }
                _ => {}
            }
            graph.blocks[block].nodes.push(id);
        }
    }
    for (variable, both) in results {
        let class = graph.variables[variable];
        let [yes, no] =
            both.map(|it| it.unwrap_or_else(|| graph.push(ScalarOp::Get(variable), class, &[])));
        let chosen = graph.push(ScalarOp::Select, class, &[condition, yes, no]);
        graph.push(ScalarOp::Set(variable), ValueType::Void, &[chosen]);
    }
    entries[next] -= 1;
    graph.end(Exit::Jump(next), block);
    while join(graph, block, entries) {}
    true
}
