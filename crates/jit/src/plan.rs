//! Decides where a kernel's code can be left and entered, and what is saved there.
//!
//! The code is a loop over the work-items of a group. A work-item runs until it returns or meets a
//! barrier, where it saves the values that it still needs; the next round of the loop enters the
//! code after the barrier. A second version of the loop runs [`LANES`] work-items in lockstep, with
//! SIMD instructions, and goes first. Where they disagree on a branch, or come to an operation that
//! they must do in turn, they save their values in the same way, and the first version goes on.
//! If that is [`Restartable`], they save nothing, and the first version starts their round again.

use std::mem::offset_of;

use anyq_clc::ir::TypeLayout;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::context::{GroupContext, LANES};
use crate::graph::{BasicBlock, Exit, FlowGraph, ScalarOp, SsaValue, ValueType};
use crate::lockstep::{LanePatterns, Restartable, UNIFORM};

/// The most operations that are done again after a barrier, so that their result need not be saved.
const MOST_REPEATED: usize = 24;
/// The most operations in a kernel that runs in lockstep, which doubles the time to compile it.
const MOST_IN_LOCKSTEP: usize = 20_000;
/// The most private memory in such a kernel, as each work-item then needs its own.
const LARGEST_FRAME: usize = 512;

/// The most operations on a way out of the kernel that is taken for an exception.
const SHORT_EXIT: usize = 24;

/// What holds a value from one block to another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum VirtualRegister {
    Node(usize),
    Variable(usize),
}

/// A block at which a work-item can start or go on.
pub struct ResumePoint {
    pub block: usize,
    /// What it needs there, and where that is in the record of its [`LANES`] work-items.
    pub saved: Vec<(VirtualRegister, usize)>,
    /// Whether whole groups start here: it is the first block, or follows a barrier.
    pub is_common: bool,
}

pub struct Lockstep {
    pub forms: LanePatterns,
    /// Which blocks run in lockstep.
    pub blocks: Vec<bool>,
    /// The blocks whose end is [`Restartable`].
    pub early: Vec<bool>,
}

pub struct KernelPlan {
    pub graph: FlowGraph,
    pub order: Vec<usize>,
    /// Which blocks are best placed out of the way.
    pub rare: Vec<bool>,
    /// The nodes that depend only on the work-item and the arguments. They are in no block.
    pub prologue: Vec<usize>,
    /// The first is the start of the kernel, where nothing has been saved.
    pub entries: Vec<ResumePoint>,
    /// What may be read before it is written, and is then undefined.
    pub unset: Vec<VirtualRegister>,
    /// The index of the entry at a block.
    pub entry_at: FxHashMap<usize, usize>,
    /// The bytes that [`LANES`] work-items save.
    pub record: usize,
    pub frame: TypeLayout,
    pub lockstep: Option<Lockstep>,
    /// Whether the kernel could tell how its range is divided into groups.
    pub sees_groups: bool,
}

impl KernelPlan {
    pub fn new(mut graph: FlowGraph, frame: TypeLayout) -> Self {
        let mut order = graph.order();
        let sees_groups = order.iter().any(|block| sees_groups(&graph, *block));
        let size: usize = order.iter().map(|block| graph.blocks[*block].nodes.len()).sum();
        let mut common = vec![0];
        common.extend(order.iter().filter_map(|block| match graph.blocks[*block].exit {
            Exit::Barrier(next) => Some(next),
            _ => None,
        }));
        let (mut lockstep, mut exits) = (None, Vec::new());
        if size <= MOST_IN_LOCKSTEP && frame.size <= LARGEST_FRAME {
            let early = Restartable::new(&graph, &order);
            let forms = LanePatterns::new(&graph, &order, frame.size, &early);
            let blocks = vec![false; graph.blocks.len()];
            let mut own = Lockstep { forms, blocks, early: early.ends };
            exits = own.find_blocks(&mut graph, &common);
            lockstep = own.blocks.contains(&true).then_some(own);
            order = graph.order();
        }
        let guessed = lockstep.as_ref().map_or(&[][..], |it| &it.forms.guessed);
        let prologue = take_prologue(&mut graph, &order, guessed);
        let blocks: Vec<_> = common.iter().chain(&exits).copied().collect();
        let mut live = live_at(&graph, &order, &blocks);
        // Each way out of lockstep has code to save and to restore, which must not outgrow the rest.
        if live[common.len()..].iter().map(|all| 4 + all.len()).sum::<usize>() > 1000 + 2 * size {
            lockstep = None;
            live.truncate(common.len());
        }
        let mut plan = Self {
            entry_at: blocks[..live.len()].iter().copied().zip(0..).collect(),
            unset: std::mem::take(&mut live[0]),
            entries: Vec::new(),
            record: 0,
            rare: rare_blocks(&graph, &order),
            graph,
            order,
            prologue,
            frame,
            lockstep,
            sees_groups,
        };
        plan.lay_out_record(&blocks, live, common.len());
        plan
    }

    pub fn class(&self, register: VirtualRegister) -> ValueType {
        match register {
            VirtualRegister::Node(id) => self.graph.nodes[id].class,
            VirtualRegister::Variable(variable) => self.graph.variables[variable],
        }
    }

    /// Whether a work-item can stop before its end.
    pub fn has_states(&self) -> bool {
        self.entries.len() > 1
    }

    /// Whether each work-item is done with its private memory before the next one starts.
    pub fn shares_frame(&self) -> bool {
        !self.has_states() && self.lockstep.is_none()
    }

    /// Wide values come first. Neighbours may wait at different entries, so a part of the record
    /// holds values of one width only.
    fn lay_out_record(&mut self, blocks: &[usize], live: Vec<Vec<VirtualRegister>>, common: usize) {
        let wide =
            |all: &Vec<VirtualRegister>| all.iter().filter(|it| self.class(**it).is_wide()).count();
        let narrow_start = 8 * LANES * live.iter().map(wide).max().unwrap_or(0);
        for (index, (&block, registers)) in blocks.iter().zip(live).enumerate() {
            let mut ends = [narrow_start, 0];
            let place = |register| {
                let is_wide = usize::from(self.class(register).is_wide());
                let start = ends[is_wide];
                ends[is_wide] += (4 * LANES) << is_wide;
                (register, start)
            };
            let saved = registers.into_iter().map(place).collect();
            self.entries.push(ResumePoint { block, saved, is_common: index < common });
            self.record = self.record.max(ends[0]);
        }
    }
}

fn sees_groups(graph: &FlowGraph, block: usize) -> bool {
    let fields = offset_of!(GroupContext, extent)..offset_of!(GroupContext, global_size);
    matches!(graph.blocks[block].exit, Exit::Barrier(_))
        || graph.nodes_of(block).any(|(_, node)| match node.op {
            ScalarOp::Id { global, .. } => !global,
            ScalarOp::Input { offset, points_to_local, .. } => {
                points_to_local || fields.contains(&offset)
            }
            _ => false,
        })
}

/// The blocks that lead straight out of the kernel, from a branch whose other side has more to do.
fn rare_blocks(graph: &FlowGraph, order: &[usize]) -> Vec<bool> {
    // The most operations that are still to come. A loop or a barrier has no bound.
    let mut rest = vec![usize::MAX; graph.blocks.len()];
    for &block in order.iter().rev() {
        let BasicBlock { nodes, exit } = &graph.blocks[block];
        if !matches!(exit, Exit::Barrier(_)) {
            let later = exit.targets().map(|target| rest[target]).max().unwrap_or(0);
            rest[block] = later.saturating_add(nodes.len());
        }
    }
    let (predecessors, mut rare) = (graph.predecessors(order), vec![false; graph.blocks.len()]);
    for &block in &order[1..] {
        let avoids =
            |before: usize| graph.blocks[before].exit.targets().any(|it| rest[it] > rest[block]);
        rare[block] = rest[block] <= SHORT_EXIT
            && predecessors[block].iter().all(|it| rare[*it] || avoids(*it));
    }
    rare
}

impl Lockstep {
    /// Marks the blocks that run in lockstep, and gives those at which it may end with values
    /// saved. A branch on which work-items may disagree gets a block of its own for that.
    fn find_blocks(&mut self, graph: &mut FlowGraph, common: &[usize]) -> Vec<usize> {
        let (mut pending, mut exits) =
            (Vec::from_iter(common.iter().map(|it| (*it, true))), Vec::new());
        while let Some((block, is_early)) = pending.pop() {
            if self.blocks[block] {
                continue;
            }
            if graph.nodes_of(block).any(|(_, node)| node.op.is_serial()) {
                exits.extend((!is_early).then_some(block));
                continue;
            }
            self.blocks[block] = true;
            let (exit, is_early) = (graph.blocks[block].exit, self.early[block]);
            if !matches!(exit, Exit::Barrier(_)) {
                pending.extend(exit.targets().map(|target| (target, is_early)));
            }
            if !is_early && exit.condition().is_some_and(|it| self.forms.of(it) != UNIFORM) {
                exits.push(split_off_branch(graph, block));
                self.blocks.push(true);
                self.early.push(false);
            }
        }
        exits.sort_unstable();
        exits.dedup();
        exits
    }
}

/// Moves the end of `block` to a new block. Comparisons go along if they can, since Cranelift
/// joins one with a branch only if nothing enters between them.
fn split_off_branch(graph: &mut FlowGraph, block: usize) -> usize {
    let (mut needed, mut parts) = (FxHashSet::default(), [Vec::new(), Vec::new()]);
    for &id in graph.blocks[block].nodes.iter().rev() {
        let node = &graph.nodes[id];
        let moves = node.class == ValueType::Bool && node.op.is_pure() && !needed.contains(&id);
        parts[usize::from(moves)].push(id);
        for arg in node.args.iter().filter(|_| !moves) {
            needed.extend(if let SsaValue::Node(arg) = arg { Some(*arg) } else { None });
        }
    }
    let [stays, nodes] = parts.map(|part| part.into_iter().rev().collect());
    let (branch, exit) = (graph.blocks.len(), graph.blocks[block].exit);
    graph.blocks[block] = BasicBlock { nodes: stays, exit: Exit::Jump(branch) };
    graph.blocks.push(BasicBlock { nodes, exit });
    branch
}

/// Takes the nodes that are cheap to compute from the work-item's ids and the arguments out of
/// their blocks, unless their form is `guessed`. Cranelift moves each to where it is needed.
fn take_prologue(graph: &mut FlowGraph, order: &[usize], guessed: &[bool]) -> Vec<usize> {
    let (mut costs, mut prologue) = (vec![None; graph.nodes.len()], Vec::new());
    for &block in order {
        let FlowGraph { nodes, blocks, .. } = graph;
        blocks[block].nodes.retain(|&id| {
            let node = &nodes[id];
            let is_cheap =
                !matches!(node.op, ScalarOp::Div { .. } | ScalarOp::Rem { .. } | ScalarOp::Math(_))
                    && guessed.get(id) != Some(&true);
            let cost =
                |arg: &SsaValue| if let SsaValue::Node(arg) = arg { costs[*arg] } else { Some(0) };
            let total = node.args.iter().map(cost).chain([Some(1)]).sum::<Option<usize>>();
            costs[id] =
                total.filter(|total| node.op.is_pure() && is_cheap && *total <= MOST_REPEATED);
            prologue.extend(costs[id].map(|_| id));
            costs[id].is_none()
        });
    }
    prologue
}

/// The registers whose values are needed at the start of each of `blocks`.
fn live_at(graph: &FlowGraph, order: &[usize], blocks: &[usize]) -> Vec<Vec<VirtualRegister>> {
    let mut homes = vec![None; graph.nodes.len()];
    let (mut sets, mut reads) = (FxHashSet::default(), Vec::new());
    for &block in order {
        graph.blocks[block].nodes.iter().for_each(|id| homes[*id] = Some(block));
    }
    for &block in order {
        let args = graph.nodes_of(block).flat_map(|(_, node)| node.args.iter().copied());
        for arg in args.chain(graph.blocks[block].exit.condition()) {
            if let SsaValue::Node(id) = arg
                && homes[id].is_some_and(|home| home != block)
            {
                reads.push((VirtualRegister::Node(id), block));
            }
        }
        for (_, node) in graph.nodes_of(block) {
            match node.op {
                ScalarOp::Set(variable) => _ = sets.insert((block, variable)),
                ScalarOp::Get(variable) if !sets.contains(&(block, variable)) => {
                    reads.push((VirtualRegister::Variable(variable), block));
                }
                _ => {}
            }
        }
    }
    let predecessors = graph.predecessors(order);
    let wanted: FxHashMap<_, _> = blocks.iter().copied().zip(0..).collect();
    let (mut live, mut reached) = (vec![Vec::new(); blocks.len()], vec![None; graph.blocks.len()]);
    reads.sort_unstable();
    for (register, block) in reads {
        let defines = |block: usize| match register {
            VirtualRegister::Node(id) => homes[id] == Some(block),
            VirtualRegister::Variable(variable) => sets.contains(&(block, variable)),
        };
        let mut pending = vec![block];
        while let Some(block) = pending.pop() {
            if reached[block].replace(register) != Some(register) {
                wanted
                    .get(&block)
                    .into_iter()
                    .for_each(|index: &usize| live[*index].push(register));
                pending.extend(predecessors[block].iter().filter(|before| !defines(**before)));
            }
        }
    }
    live
}
