//! What one work-item does, as a control-flow graph of operations on scalars.
//!
//! A node is computed in one place, before its uses. What changes is in memory or in a *variable*.
//! Integers narrower than 32 bits, and the bits of a `half`, are held extended to 32.

use anyq_clc::ir::{Operator, ScalarType, TypeLayout};
use anyq_hal::NumberClass;
use smallvec::SmallVec;

/// The type of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ValueType {
    Void,
    Bool,
    I32,
    I64,
    F32,
    F64,
}

impl ValueType {
    pub fn of(scalar: ScalarType) -> Self {
        match scalar {
            ScalarType::Long | ScalarType::ULong => Self::I64,
            ScalarType::Float => Self::F32,
            ScalarType::Double => Self::F64,
            _ => Self::I32,
        }
    }

    pub fn is_real(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }

    /// Whether it has 64 bits.
    pub fn is_wide(self) -> bool {
        matches!(self, Self::I64 | Self::F64)
    }
}

pub fn is_signed(scalar: ScalarType) -> bool {
    scalar.class() == NumberClass::Signed
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SsaValue {
    /// The result of the node with this index.
    Node(usize),
    /// These bits. Those that the class does not have are zero.
    Const(ValueType, u64),
    /// An address so many bytes into a slot of private memory.
    Slot(usize, u64),
}

impl SsaValue {
    pub fn constant(class: ValueType, bits: u64) -> Self {
        Self::Const(class, if class.is_wide() { bits } else { bits & u64::from(u32::MAX) })
    }

    pub fn size(bytes: usize) -> Self {
        Self::Const(ValueType::I64, bytes as u64)
    }

    pub fn real(class: ValueType, value: f64) -> Self {
        let single = || (value as f32).to_bits().into();
        Self::Const(class, if class.is_wide() { value.to_bits() } else { single() })
    }

    pub fn bits(self) -> Option<u64> {
        if let Self::Const(_, bits) = self { Some(bits) } else { None }
    }
}

/// What an atomic operation stores.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Atomic {
    Add,
    And,
    Or,
    Xor,
    Min { signed: bool },
    Max { signed: bool },
    Exchange,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScalarOp {
    Add,
    Sub,
    Mul,
    /// The quotient of integers must exist, as for `Rem`.
    Div {
        signed: bool,
    },
    Rem {
        signed: bool,
    },
    MulHigh {
        signed: bool,
    },
    Min {
        signed: bool,
    },
    Max {
        signed: bool,
    },
    And,
    Or,
    Xor,
    /// The count is an `I32`, taken modulo the width.
    Shl,
    Shr {
        signed: bool,
    },
    LeadingZeros,
    Popcount,
    Neg,
    Abs,
    Sqrt,
    Floor,
    Ceil,
    Trunc,
    Rint,
    Fma,
    /// `Fma` if the processor has it, and else a product and a sum.
    Mad,
    Compare {
        operator: Operator,
        signed: bool,
    },
    Select,
    /// Extends the low bits, as a narrow integer is held.
    Wrap(ScalarType),
    /// To another class. `signed` is about the narrower integer. Real numbers saturate, and NaN
    /// becomes 0.
    Convert {
        signed: bool,
    },
    Bitcast,
    /// A call of the pure C function at this address.
    Math(usize),
    /// The work-item's position on an axis, in its group or in the whole range.
    Id {
        axis: usize,
        global: bool,
    },
    /// What is at this offset in the [`GroupContext`](crate::context::GroupContext).
    Input {
        offset: usize,
        ty: ScalarType,
        points_to_local: bool,
    },
    /// The address of the work-item's private memory.
    Frame,
    Get(usize),
    Set(usize),
    Load {
        ty: ScalarType,
        volatile: bool,
    },
    /// Takes the address and the value.
    Store(ScalarType),
    Atomic(Atomic),
    /// Takes the address, the expected value and the new one.
    CompareExchange,
    Fence,
    /// A call of the C function at this address.
    Call(usize),
}

impl ScalarOp {
    /// Whether its result depends only on its arguments and on the work-item, and it cannot fail.
    pub fn is_pure(self) -> bool {
        !self.has_effect() && !matches!(self, Self::Get(_) | Self::Set(_) | Self::Load { .. })
    }

    /// Whether it must run even if nothing uses its result.
    pub fn has_effect(self) -> bool {
        self.is_serial() || matches!(self, Self::Store(_) | Self::Fence)
    }

    /// Whether work-items may use it to wait for each other, or must do it one after another.
    pub fn is_serial(self) -> bool {
        matches!(
            self,
            Self::Load { volatile: true, .. }
                | Self::Atomic(_)
                | Self::CompareExchange
                | Self::Call(_)
        )
    }
}

#[derive(Clone, Debug)]
pub struct FlowNode {
    pub op: ScalarOp,
    pub class: ValueType,
    pub args: SmallVec<[SsaValue; 3]>,
}

/// How a block ends.
#[derive(Clone, Copy, Debug, Default)]
pub enum Exit {
    #[default]
    Return,
    Jump(usize),
    /// To the first block if the `Bool` holds.
    Branch(SsaValue, usize, usize),
    /// To a block that nothing else leads to, once the whole group has come to a barrier.
    Barrier(usize),
}

impl Exit {
    pub fn targets(self) -> impl DoubleEndedIterator<Item = usize> {
        let targets = match self {
            Self::Return => [None, None],
            Self::Jump(next) | Self::Barrier(next) => [Some(next), None],
            Self::Branch(_, yes, no) => [Some(yes), Some(no)],
        };
        targets.into_iter().flatten()
    }

    pub fn condition(self) -> Option<SsaValue> {
        if let Self::Branch(condition, ..) = self { Some(condition) } else { None }
    }
}

#[derive(Debug, Default)]
pub struct BasicBlock {
    pub nodes: Vec<usize>,
    pub exit: Exit,
}

#[derive(Debug)]
pub struct FlowGraph {
    pub nodes: Vec<FlowNode>,
    /// Work starts at the first, which nothing leads to.
    pub blocks: Vec<BasicBlock>,
    /// The block that new nodes go to.
    pub current: usize,
    pub variables: Vec<ValueType>,
    pub slots: Vec<TypeLayout>,
}

impl FlowGraph {
    pub fn new() -> Self {
        let blocks = vec![BasicBlock::default()];
        Self { nodes: Vec::new(), blocks, current: 0, variables: Vec::new(), slots: Vec::new() }
    }

    pub fn class(&self, value: SsaValue) -> ValueType {
        match value {
            SsaValue::Node(id) => self.nodes[id].class,
            SsaValue::Const(class, _) => class,
            SsaValue::Slot(..) => ValueType::I64,
        }
    }

    pub fn node(&self, value: SsaValue) -> Option<&FlowNode> {
        if let SsaValue::Node(id) = value { Some(&self.nodes[id]) } else { None }
    }

    /// Adds a node to the current block as it is. [`FlowGraph::add`] simplifies it first.
    pub fn push(&mut self, op: ScalarOp, class: ValueType, args: &[SsaValue]) -> SsaValue {
        self.blocks[self.current].nodes.push(self.nodes.len());
        self.nodes.push(FlowNode { op, class, args: args.into() });
        SsaValue::Node(self.nodes.len() - 1)
    }

    pub fn new_block(&mut self) -> usize {
        self.blocks.push(BasicBlock::default());
        self.blocks.len() - 1
    }

    /// Ends the current block, and makes `next` the current one.
    pub fn end(&mut self, exit: Exit, next: usize) {
        self.blocks[self.current].exit = match exit {
            Exit::Branch(SsaValue::Const(_, bits), yes, no) => {
                Exit::Jump(if bits != 0 { yes } else { no })
            }
            Exit::Branch(condition, yes, no) => match self.node(condition) {
                Some(FlowNode { op: ScalarOp::Xor, args, .. }) if args[1].bits() == Some(1) => {
                    Exit::Branch(args[0], no, yes)
                }
                _ => exit,
            },
            _ => exit,
        };
        self.current = next;
    }

    /// The blocks that can be reached, each after those that all paths to it pass.
    pub fn order(&self) -> Vec<usize> {
        let (mut seen, mut order) = (vec![false; self.blocks.len()], Vec::new());
        let mut path = vec![(0, self.blocks[0].exit.targets())];
        while let Some((block, targets)) = path.last_mut() {
            match targets.rfind(|target| !seen[*target]) {
                Some(target) => {
                    seen[target] = true;
                    path.push((target, self.blocks[target].exit.targets()));
                }
                None => {
                    order.push(*block);
                    path.pop();
                }
            }
        }
        order.reverse();
        order
    }

    /// Whether the blocks that have been ended so far make a path between these two.
    pub fn leads(&self, from: usize, to: usize) -> bool {
        let (mut seen, mut pending) = (rustc_hash::FxHashSet::default(), vec![from]);
        while let Some(block) = pending.pop() {
            pending.extend(self.blocks[block].exit.targets().filter(|it| seen.insert(*it)));
        }
        seen.contains(&to)
    }

    /// For each block, those in `order` that lead to it.
    pub fn predecessors(&self, order: &[usize]) -> Vec<SmallVec<[usize; 2]>> {
        let mut predecessors = vec![SmallVec::new(); self.blocks.len()];
        for &block in order {
            self.blocks[block].exit.targets().for_each(|target| predecessors[target].push(block));
        }
        predecessors
    }

    /// The nodes of a block, with their indices.
    pub fn nodes_of(&self, block: usize) -> impl Iterator<Item = (usize, &FlowNode)> {
        self.blocks[block].nodes.iter().map(|&id| (id, &self.nodes[id]))
    }

    /// Builds every block again. `rewrite` gets each node's old index, and the node with its new
    /// arguments. It adds what takes the node's place to the current block, and gives the result.
    pub fn rebuild(&mut self, mut rewrite: impl FnMut(&mut Self, usize, FlowNode) -> SsaValue) {
        let (order, old) = (self.order(), std::mem::take(&mut self.nodes));
        let empty = self.blocks.iter().map(|_| BasicBlock::default()).collect();
        let blocks = std::mem::replace(&mut self.blocks, empty);
        // A `case` label can lead past an initializer, and what is read then is undefined.
        let mut new: Vec<_> = old.iter().map(|node| SsaValue::Const(node.class, 0)).collect();
        let renew =
            |value, new: &[SsaValue]| if let SsaValue::Node(id) = value { new[id] } else { value };
        for block in order {
            self.current = block;
            for &id in &blocks[block].nodes {
                let args = old[id].args.iter().map(|arg| renew(*arg, &new)).collect();
                new[id] = rewrite(self, id, FlowNode { args, ..old[id] });
            }
            let exit = match blocks[block].exit {
                Exit::Branch(condition, yes, no) => Exit::Branch(renew(condition, &new), yes, no),
                exit => exit,
            };
            self.end(exit, block);
        }
    }
}
