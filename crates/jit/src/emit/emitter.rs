//! The state of a function that is being written.

use cranelift_codegen::ir::{self, Block, InstBuilder, MemFlagsData};
use cranelift_codegen::isa::TargetIsa;
use cranelift_frontend::{FunctionBuilder, Variable};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::values::LaneValues;
use crate::context::LANES;
use crate::lockstep::{LanePattern, UNIFORM};
use crate::plan::{KernelPlan, Lockstep, ResumePoint, VirtualRegister};

/// For any memory: a bad address is the kernel's fault, and alignment is not promised.
pub const MEMORY: MemFlagsData = MemFlagsData::new().with_notrap();

/// For the [`GroupContext`](crate::context::GroupContext), whose fields may be loaded anywhere, or
/// not at all.
pub const CONSTANT: MemFlagsData = MEMORY.with_readonly().with_can_move();

/// If all of these hold, all lanes of a `Bool` are alike. They fail only near an edge.
pub type Proof = SmallVec<[ir::Value; MOST_TESTS]>;

const MOST_TESTS: usize = 8;

pub struct FunctionEmitter<'a> {
    pub b: FunctionBuilder<'a>,
    pub isa: &'a dyn TargetIsa,
    pub plan: &'a KernelPlan,
    /// With this, each value is that of [`LANES`] work-items.
    pub lockstep: Option<&'a Lockstep>,
    pub context: ir::Value,
    /// The address of the current [`ItemRun`](crate::context::ItemRun).
    pub run: ir::Value,
    /// The position of the first work-item in its group, and its index.
    pub ids: [ir::Value; 3],
    pub index: ir::Value,
    /// What the function returns.
    pub status: Variable,
    /// Goes on with the next work-items.
    pub next_items: Block,
    /// These do so too, but leave the current ones to go on one at a time: at the state that they
    /// have been given, or at the start of their round.
    pub leave: Block,
    pub again: Block,
    pub blocks: FxHashMap<usize, Block>,
    /// The result of each node, and the block that computed it.
    pub values: Vec<Option<(usize, LaneValues)>>,
    pub proofs: FxHashMap<usize, Proof>,
    /// The variables, and the nodes that an entry may skip.
    pub registers: FxHashMap<VirtualRegister, SmallVec<[Variable; LANES]>>,
    pub current: usize,
}

impl FunctionEmitter<'_> {
    /// Whether this version of the code has a block.
    pub fn runs(&self, block: usize) -> bool {
        self.lockstep.is_none_or(|lockstep| lockstep.blocks[block])
    }

    /// Whether this version of the code can be entered there.
    pub fn enters(&self, entry: &ResumePoint) -> bool {
        self.runs(entry.block) && (entry.is_common || self.lockstep.is_none())
    }

    pub fn form(&self, register: VirtualRegister) -> LanePattern {
        self.lockstep.map_or(UNIFORM, |Lockstep { forms, .. }| match register {
            VirtualRegister::Node(id) => forms.nodes[id],
            VirtualRegister::Variable(variable) => forms.variables[variable],
        })
    }

    pub fn block(&mut self, block: usize) -> Block {
        *self.blocks.entry(block).or_insert_with(|| self.b.create_block())
    }

    pub fn cold_block(&mut self) -> Block {
        let block = self.b.create_block();
        self.b.set_cold_block(block);
        block
    }

    /// Goes on in a new block if `condition` is not zero, and else at `otherwise`.
    pub fn require(&mut self, condition: ir::Value, otherwise: Block) {
        let next = self.b.create_block();
        self.b.ins().brif(condition, next, &[], otherwise, &[]);
        self.b.switch_to_block(next);
    }
}
