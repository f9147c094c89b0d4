//! Passes over a [`FlowGraph`] that prepare it for running work-items in lockstep, and for saving as
//! little as possible at a barrier. Ordinary optimisation is left to Cranelift.

mod branches;
mod variables;

use anyq_clc::ir::TypeLayout;

use crate::graph::{FlowGraph, ScalarOp, SsaValue, ValueType};

/// Optimises `graph`, in which no [`SsaValue::Slot`] is then left. Gives the private memory that a
/// work-item needs.
pub fn run(graph: &mut FlowGraph) -> TypeLayout {
    variables::promote(graph);
    variables::split(graph);
    remove_unused(graph);
    branches::flatten(graph);
    variables::split(graph);
    remove_unused(graph);
    lay_out_frame(graph)
}

fn remove_unused(graph: &mut FlowGraph) {
    let (mut pending, mut sets) = (Vec::new(), vec![Vec::new(); graph.variables.len()]);
    for block in graph.order() {
        pending.extend(graph.blocks[block].exit.condition());
        for (id, node) in graph.nodes_of(block) {
            match node.op {
                ScalarOp::Set(variable) => sets[variable].push(SsaValue::Node(id)),
                op if op.has_effect() => pending.push(SsaValue::Node(id)),
                _ => {}
            }
        }
    }
    let mut used = vec![false; graph.nodes.len()];
    while let Some(value) = pending.pop() {
        if let SsaValue::Node(id) = value
            && !std::mem::replace(&mut used[id], true)
        {
            pending.extend(graph.nodes[id].args.iter().copied());
            if let ScalarOp::Get(variable) = graph.nodes[id].op {
                pending.append(&mut sets[variable]);
            }
        }
    }
    graph.blocks.iter_mut().for_each(|block| block.nodes.retain(|id| used[*id]));
}

/// Gives each slot that is still used a place in the work-item's frame.
fn lay_out_frame(graph: &mut FlowGraph) -> TypeLayout {
    let (mut frame, mut starts) = (TypeLayout { size: 0, align: 1 }, vec![None; graph.slots.len()]);
    graph.rebuild(|graph, _, mut node| {
        for arg in &mut node.args {
            let SsaValue::Slot(slot, offset) = *arg else { continue };
            let start = *starts[slot].get_or_insert_with(|| {
                let TypeLayout { size, align } = graph.slots[slot];
                let start = frame.size.next_multiple_of(align);
                frame = TypeLayout { size: start + size, align: frame.align.max(align) };
                start as u64
            });
            let base = graph.push(ScalarOp::Frame, ValueType::I64, &[]);
            *arg = graph.binary(
                ScalarOp::Add,
                base,
                SsaValue::Const(ValueType::I64, start.wrapping_add(offset)),
            );
        }
        graph.push(node.op, node.class, &node.args)
    });
    TypeLayout { size: frame.size.next_multiple_of(frame.align), ..frame }
}
