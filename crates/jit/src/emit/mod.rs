//! Writes a [`KernelPlan`] as Cranelift functions: the loop over work-items here, its [`entries`], the
//! operations of one work-item in [`scalar`], and those of several in lockstep in [`vector`].

mod agreement;
mod emitter;
mod entries;
mod lanes;
mod scalar;
mod values;
mod vector;

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{self, AbiParam, InstBuilder};
use cranelift_codegen::isa::TargetIsa;
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use self::emitter::{CONSTANT, FunctionEmitter, MEMORY};
use self::values::LaneValues;
use crate::context::{GroupContext, ItemRun, LANES, WASTED};
use crate::graph::{Exit, ScalarOp, SsaValue};
use crate::lockstep::{LanePattern, UNIFORM};
use crate::plan::{KernelPlan, Lockstep, VirtualRegister};

/// So many loads may be ahead of the arithmetic that uses them.
const MOST_LOADS: usize = 8;

/// The [`Code`](crate::context::GroupFunction) that runs work-items one at a time, or in `lockstep`. The
/// latter needs rows of at least [`LANES`], and leaves the rest of each to the former.
pub fn function(
    plan: &KernelPlan,
    lockstep: Option<&Lockstep>,
    isa: &dyn TargetIsa,
) -> ir::Function {
    let mut function = ir::Function::new();
    function.signature = ir::Signature::new(isa.default_call_conv());
    function.signature.params.push(AbiParam::new(I64));
    function.signature.returns.push(AbiParam::new(I64));
    let mut scratch = FunctionBuilderContext::new();
    let mut b = FunctionBuilder::new(&mut function, &mut scratch);
    let [start, row, items, next_items, next_row, end] = [(); 6].map(|()| b.create_block());
    let [leave, again] = [(); 2].map(|()| b.create_block());
    let [context, run, x] = [start, row, items].map(|block| b.append_block_param(block, I64));
    let status = b.declare_var(I64);

    b.switch_to_block(start);
    let zero = b.ins().iconst(I64, 0);
    b.def_var(status, zero);
    let first_run = b.ins().load(I64, MEMORY, context, offset_of!(GroupContext, runs) as i32);
    b.ins().jump(row, &[first_run.into()]);
    b.switch_to_block(row);
    let [first, last, y, z, row_index] = [
        offset_of!(ItemRun, start),
        offset_of!(ItemRun, end),
        offset_of!(ItemRun, y),
        offset_of!(ItemRun, z),
        offset_of!(ItemRun, row),
    ]
    .map(|field| b.ins().load(I64, CONSTANT, run, field as i32));
    b.ins().jump(items, &[first.into()]);
    b.switch_to_block(items);
    let index = b.ins().iadd(row_index, x);
    let mut this = FunctionEmitter {
        b,
        isa,
        plan,
        lockstep,
        context,
        run,
        ids: [x, y, z],
        index,
        status,
        next_items,
        leave,
        again,
        blocks: FxHashMap::default(),
        values: vec![None; plan.graph.nodes.len()],
        proofs: FxHashMap::default(),
        registers: FxHashMap::default(),
        current: usize::MAX,
    };
    this.body();

    let step = if lockstep.is_some() { LANES as i64 } else { 1 };
    if lockstep.is_some() {
        [again, leave].into_iter().for_each(|block| this.b.set_cold_block(block));
        this.b.switch_to_block(again);
        this.add_to_status(WASTED);
        this.b.ins().jump(leave, &[]);
        this.b.switch_to_block(leave);
        let after = this.b.ins().iadd_imm_s(x, step);
        this.list(x, after);
        this.b.ins().jump(next_items, &[]);
    }
    this.b.switch_to_block(next_items);
    let (x, latest) = (this.b.ins().iadd_imm_s(x, step), this.b.ins().iadd_imm_s(last, -step));
    let is_over = this.b.ins().icmp(IntCC::UnsignedGreaterThan, x, latest);
    let over = this.b.create_block();
    this.b.ins().brif(is_over, over, &[], items, &[x.into()]);
    this.b.switch_to_block(over);
    if lockstep.is_some() {
        let has_rest = this.b.ins().icmp(IntCC::NotEqual, x, last);
        this.require(has_rest, next_row);
        this.list(x, last);
    }
    let mut b = this.b;
    b.ins().jump(next_row, &[]);
    b.switch_to_block(next_row);
    let run = b.ins().iadd_imm_s(run, size_of::<ItemRun>() as i64);
    let no_run = b.ins().load(I64, MEMORY, context, offset_of!(GroupContext, runs) as i32 + 8);
    let more = b.ins().icmp(IntCC::NotEqual, run, no_run);
    b.ins().brif(more, row, &[run.into()], end, &[]);
    b.switch_to_block(end);
    let status = b.use_var(status);
    b.ins().return_(&[status]);
    b.seal_all_blocks();
    b.finalize(isa.frontend_config());
    function
}

impl FunctionEmitter<'_> {
    fn body(&mut self) {
        let plan = self.plan;
        let entries = plan.entries.iter().filter(|entry| self.enters(entry));
        let saved: Vec<_> =
            entries.flat_map(|entry| &entry.saved).map(|(register, _)| *register).collect();
        let variables = (0..plan.graph.variables.len()).map(VirtualRegister::Variable);
        for register in variables.chain(saved).chain(plan.unset.iter().copied()) {
            if !self.registers.contains_key(&register) {
                let (ty, count) = values::parts(plan.class(register), self.form(register));
                self.registers
                    .insert(register, (0..count).map(|_| self.b.declare_var(ty)).collect());
            }
        }
        plan.prologue.iter().for_each(|id| self.node(*id));
        self.dispatch();
        for &block in &plan.order {
            if self.runs(block) {
                let own = self.block(block);
                self.b.switch_to_block(own);
                self.current = block;
                if plan.rare[block] {
                    self.b.set_cold_block(own);
                }
                self.nodes(block);
                self.exit(plan.graph.blocks[block].exit);
            }
        }
    }

    /// Cranelift keeps loads in order, but puts arithmetic off until something needs its result, so
    /// all terms of a long sum would be spilled. Storing the sum now and then makes it keep up.
    fn nodes(&mut self, block: usize) {
        let (mut loads, mut unused) = (0, Vec::new());
        for (id, node) in self.plan.graph.nodes_of(block) {
            if let ScalarOp::Load { .. } = node.op {
                loads += 1;
                if loads % MOST_LOADS == 0 {
                    std::mem::take(&mut unused).into_iter().for_each(|value| self.force(value));
                }
            }
            self.node(id);
            unused.retain(|value| !node.args.contains(value));
            if loads > 0
                && node.op.is_pure()
                && node.class.is_real()
                && unused.len() < 2 * MOST_LOADS
            {
                unused.push(SsaValue::Node(id));
            }
        }
    }

    fn force(&mut self, value: SsaValue) {
        let (held, sink) = (self.value(value), self.field(offset_of!(GroupContext, sink)));
        match held {
            LaneValues::Strided(_, first, _) => _ = self.b.ins().store(MEMORY, first, sink, 0),
            _ => self.store_row(&held, sink),
        }
    }

    fn node(&mut self, id: usize) {
        let node = &self.plan.graph.nodes[id];
        let args: SmallVec<[LaneValues; 3]> =
            node.args.iter().map(|arg| self.value(*arg)).collect();
        let forms = self.lockstep.map(|lockstep| &lockstep.forms);
        if let Some(proof) = forms.and_then(|forms| self.prove(forms, node, &args)) {
            self.proofs.insert(id, proof);
        }
        let held = match (node.op, self.form(VirtualRegister::Node(id))) {
            (ScalarOp::Get(variable), _) => Some(self.read(VirtualRegister::Variable(variable))),
            (ScalarOp::Set(variable), _) => {
                return self.write(VirtualRegister::Variable(variable), &args[0]);
            }
            (_, LanePattern::Strided(stride)) => {
                let first = match forms.filter(|forms| forms.guessed[id]) {
                    Some(forms) => self.check_guess(forms, node, &args),
                    None => {
                        let first: SmallVec<[_; 3]> =
                            args.iter().map(|arg| self.lane(arg, 0)).collect();
                        self.operate(node.op, node.class, &first)
                    }
                };
                first.map(|value| LaneValues::Strided(node.class, value, stride))
            }
            _ => self.operate_on_lanes(node, &args),
        };
        if let Some(held) = &held
            && self.registers.contains_key(&VirtualRegister::Node(id))
        {
            self.write(VirtualRegister::Node(id), held);
        }
        self.values[id] = held.map(|held| (self.current, held));
    }

    fn value(&mut self, value: SsaValue) -> LaneValues {
        match value {
            SsaValue::Const(class, bits) => {
                LaneValues::Strided(class, self.constant(class, bits), 0)
            }
            SsaValue::Node(id) => self.read(VirtualRegister::Node(id)),
            SsaValue::Slot(..) => unreachable!("slots have been placed in the frame"),
        }
    }

    fn read(&mut self, register: VirtualRegister) -> LaneValues {
        let variables = self.registers.get(&register);
        if let VirtualRegister::Node(id) = register
            && let Some((block, held)) = &self.values[id]
            && (*block == self.current || variables.is_none())
        {
            return held.clone();
        }
        let variables = variables.expect("any other node is computed before its uses");
        let parts: SmallVec<[_; LANES]> = variables.iter().map(|it| self.b.use_var(*it)).collect();
        LaneValues::from_parts(self.plan.class(register), self.form(register), &parts)
    }

    fn write(&mut self, register: VirtualRegister, held: &LaneValues) {
        let parts = self.split(held, self.form(register));
        for (variable, part) in self.registers[&register].iter().zip(parts) {
            self.b.def_var(*variable, part);
        }
    }

    fn exit(&mut self, exit: Exit) {
        if let Exit::Barrier(next) = exit {
            return self.wait(next);
        }
        let target = |block| {
            (block, if self.runs(block) { self.block(block) } else { self.b.create_block() })
        };
        let targets: SmallVec<[_; 2]> = exit.targets().map(target).collect();
        if let Some(condition) = exit.condition() {
            let apart = self.cold_block();
            self.branch(condition, [targets[0].1, targets[1].1], apart);
            if self.lockstep.is_some_and(|lockstep| lockstep.forms.of(condition) != UNIFORM) {
                self.b.switch_to_block(apart);
                self.end_lockstep(self.current);
            }
        } else {
            self.b.ins().jump(targets.first().map_or(self.next_items, |it| it.1), &[]);
        }
        for (block, own) in targets {
            if !self.runs(block) {
                self.b.switch_to_block(own);
                self.end_lockstep(block);
            }
        }
    }
}
