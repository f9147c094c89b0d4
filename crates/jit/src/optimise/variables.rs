//! Takes values out of private memory, and out of variables where a node can hold them.

use std::collections::BTreeMap;

use anyq_clc::ir::ScalarType;
use rustc_hash::FxHashMap;

use crate::graph::{FlowGraph, ScalarOp, SsaValue, ValueType};

/// Makes a variable of each scalar in a slot that is only loaded and stored, at constant offsets
/// and always in the same pieces.
pub fn promote(graph: &mut FlowGraph) {
    // For each slot that may still qualify, the type and the variable at each offset.
    let mut cells = vec![Some(BTreeMap::<u64, (ScalarType, usize)>::new()); graph.slots.len()];
    let mut classes = Vec::new();
    for (_, node) in graph.order().into_iter().flat_map(|block| graph.nodes_of(block)) {
        for (position, arg) in node.args.iter().enumerate() {
            let SsaValue::Slot(slot, offset) = *arg else { continue };
            let fits = match (node.op, position, &mut cells[slot]) {
                (ScalarOp::Load { ty, .. } | ScalarOp::Store(ty), 0, Some(known)) => {
                    let end = offset.saturating_add(ty.size() as u64);
                    match known.range(..end).next_back() {
                        Some((start, (own, _))) if start + own.size() as u64 > offset => {
                            (*start, own.size()) == (offset, ty.size())
                        }
                        _ => {
                            known.insert(offset, (ty, classes.len()));
                            classes.push(ValueType::of(ty));
                            end <= graph.slots[slot].size as u64
                        }
                    }
                }
                _ => false,
            };
            cells[slot].take_if(|_| !fits);
        }
    }
    graph.variables = classes;
    graph.rebuild(|graph, _, node| {
        let cell = match node.args.first() {
            Some(SsaValue::Slot(slot, offset)) => cells[*slot].as_ref().map(|known| known[offset]),
            _ => None,
        };
        match (node.op, cell) {
            (ScalarOp::Load { ty, .. }, Some((own, variable))) => {
                let value = graph.push(ScalarOp::Get(variable), ValueType::of(own), &[]);
                graph.reinterpret(value, own, ty)
            }
            (ScalarOp::Store(ty), Some((own, variable))) => {
                let value = graph.reinterpret(node.args[1], ty, own);
                graph.push(ScalarOp::Set(variable), ValueType::Void, &[value])
            }
            _ => graph.add(node.op, node.class, &node.args),
        }
    });
}

/// Disjoint sets of numbers.
struct Sets(Vec<usize>);

impl Sets {
    fn find(&mut self, mut member: usize) -> usize {
        while self.0[member] != member {
            self.0[member] = self.0[self.0[member]];
            member = self.0[member];
        }
        member
    }

    fn join(&mut self, a: usize, b: usize) {
        let (a, b) = (self.find(a), self.find(b));
        self.0[a] = b;
    }
}

/// A *web* is the nodes that set a variable and the nodes that may get what they set.
#[derive(Clone, Default)]
struct Web {
    sets: usize,
    /// Whether a get may come before any set.
    may_be_unset: bool,
    is_read: bool,
    /// What its only set gives it.
    value: Option<SsaValue>,
    variable: Option<usize>,
}

/// The web of each node that gets or sets a variable, as an index into the list of webs.
fn find_webs(graph: &FlowGraph) -> (Sets, Vec<Web>) {
    let order = graph.order();
    let predecessors = graph.predecessors(&order);
    let (mut last_set, mut exposed) = (FxHashMap::default(), Vec::new());
    for &block in &order {
        for (id, node) in graph.nodes_of(block) {
            match node.op {
                ScalarOp::Set(variable) => _ = last_set.insert((block, variable), id),
                ScalarOp::Get(variable) if !last_set.contains_key(&(block, variable)) => {
                    exposed.push((variable, block, id));
                }
                _ => {}
            }
        }
    }
    let mut sets = Sets((0..graph.nodes.len()).collect());
    // For each block, the last variable that was followed to its start, and from which get.
    let (mut reached, mut unset) = (vec![None; graph.blocks.len()], Vec::new());
    exposed.sort_unstable();
    for &(variable, block, get) in &exposed {
        let mut pending = vec![block];
        while let Some(block) = pending.pop() {
            match reached[block].replace((variable, get)) {
                Some((earlier, other)) if earlier == variable => sets.join(get, other),
                _ if block == 0 => unset.push(get),
                _ => {
                    for &before in &predecessors[block] {
                        match last_set.get(&(before, variable)) {
                            Some(&set) => sets.join(get, set),
                            None => pending.push(before),
                        }
                    }
                }
            }
        }
    }
    let mut webs = vec![Web::default(); graph.nodes.len()];
    last_set.into_values().for_each(|set| webs[sets.find(set)].sets += 1);
    exposed.into_iter().for_each(|(.., get)| webs[sets.find(get)].is_read = true);
    unset.into_iter().for_each(|get| webs[sets.find(get)].may_be_unset = true);
    (sets, webs)
}

/// Gives each web a variable of its own, or none if it has only one value.
pub fn split(graph: &mut FlowGraph) {
    let (mut sets, mut webs) = find_webs(graph);
    let classes = std::mem::take(&mut graph.variables);
    // What each old variable holds, and in which block that is known.
    let mut known = vec![None; classes.len()];
    graph.rebuild(|graph, id, node| {
        let (ScalarOp::Get(old) | ScalarOp::Set(old)) = node.op else {
            return graph.add(node.op, node.class, &node.args);
        };
        let web = &mut webs[sets.find(id)];
        let variable = |graph: &mut FlowGraph, web: &mut Web| {
            *web.variable.get_or_insert_with(|| {
                graph.variables.push(classes[old]);
                graph.variables.len() - 1
            })
        };
        let value = match (node.args.first(), known[old], web.value) {
            (Some(&value), ..) => {
                if web.sets == 1 && !web.may_be_unset {
                    web.value = Some(value);
                } else if web.is_read {
                    let set = ScalarOp::Set(variable(graph, web));
                    graph.push(set, ValueType::Void, &[value]);
                }
                value
            }
            (None, Some((block, value)), _) if block == graph.current => value,
            (None, _, Some(value)) => value,
            (None, ..) => {
                let get = ScalarOp::Get(variable(graph, web));
                graph.push(get, node.class, &[])
            }
        };
        known[old] = Some((graph.current, value));
        value
    });
}
