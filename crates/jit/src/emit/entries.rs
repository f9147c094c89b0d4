//! How work-items stop before their end, and how they go on.

use std::mem::offset_of;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I32, I32X4, I64};
use cranelift_codegen::ir::{self, Block, InstBuilder};
use cranelift_frontend::Switch;

use super::emitter::{FunctionEmitter, MEMORY};
use super::values::{LaneValues, type_of};
use crate::context::{GroupContext, ItemRun, LANES, LEFT, TOGETHER, WAITING};
use crate::graph::ValueType;
use crate::lockstep::LanePattern;
use crate::plan::{ResumePoint, VirtualRegister};

/// Up to so many cases, comparisons are quicker than a table.
const FEW_CASES: usize = 3;

impl FunctionEmitter<'_> {
    /// The address of the first work-item's state, in the list at this field of the context.
    fn state_address(&mut self, field: usize) -> ir::Value {
        let (list, offset) = (self.field(field), self.b.ins().ishl_imm_s(self.index, 2));
        self.b.ins().iadd(list, offset)
    }

    fn set_state(&mut self, field: usize, state: u32) {
        let mut state = self.b.ins().iconst(I32, i64::from(state));
        if self.lockstep.is_some() {
            state = self.b.ins().splat(I32X4, state);
        }
        let address = self.state_address(field);
        self.b.ins().store(MEMORY, state, address, 0);
    }

    pub(super) fn add_to_status(&mut self, amount: u64) {
        let status = self.b.use_var(self.status);
        let status = self.b.ins().iadd_imm_s(status, amount as i64);
        self.b.def_var(self.status, status);
    }

    /// Lists the work-items of this row from `start` to `end` as left by lockstep.
    pub(super) fn list(&mut self, start: ir::Value, end: ir::Value) {
        let (list, status) =
            (self.field(offset_of!(GroupContext, left)), self.b.use_var(self.status));
        let offset = self.b.ins().band_imm_s(status, LEFT as i64);
        let run = self.b.ins().iadd(list, offset);
        self.b.ins().store(MEMORY, start, run, offset_of!(ItemRun, start) as i32);
        self.b.ins().store(MEMORY, end, run, offset_of!(ItemRun, end) as i32);
        for field in [offset_of!(ItemRun, y), offset_of!(ItemRun, z), offset_of!(ItemRun, row)] {
            let value = self.b.ins().load(I64, MEMORY, self.run, field as i32);
            self.b.ins().store(MEMORY, value, run, field as i32);
        }
        self.add_to_status(size_of::<ItemRun>() as u64);
    }

    fn switch(&mut self, state: ir::Value, cases: &[(u32, Block)], otherwise: Block) {
        if cases.len() > FEW_CASES {
            let mut switch = Switch::new();
            cases.iter().for_each(|(case, block)| switch.set_entry((*case).into(), *block));
            return switch.emit(&mut self.b, state, otherwise);
        }
        for &(case, block) in cases.iter().rev() {
            let differs = self.b.ins().icmp_imm_s(IntCC::NotEqual, state, i64::from(case));
            self.require(differs, block);
        }
        self.b.ins().jump(otherwise, &[]);
    }

    /// Goes to the entry that the work-items' state names.
    pub(super) fn dispatch(&mut self) {
        let entries = (1..).zip(&self.plan.entries).filter(|(_, entry)| self.enters(entry));
        let entries: Vec<_> = entries.collect();
        if !self.plan.entries[1..].iter().any(|entry| entry.is_common || self.lockstep.is_none()) {
            let start = self.block(0);
            self.b.ins().jump(start, &[]);
            return;
        }
        let starts: Vec<_> = entries.iter().map(|it| (it.0, self.b.create_block())).collect();
        let address = self.state_address(offset_of!(GroupContext, now));
        let state = self.b.ins().load(I32, MEMORY, address, 0);
        if self.lockstep.is_none() {
            let state = self.b.ins().band_imm_s(state, i64::from(TOGETHER - 1));
            self.switch(state, &starts, self.next_items);
        } else {
            let together: Vec<_> = starts.iter().map(|it| (it.0 | TOGETHER, it.1)).collect();
            let checks: Vec<_> = starts.iter().map(|it| (it.0, self.cold_block())).collect();
            let apart = self.cold_block();
            self.switch(state, &together, apart);
            self.b.switch_to_block(apart);
            let (all, first) =
                (self.b.ins().load(I32X4, MEMORY, address, 0), self.b.ins().splat(I32X4, state));
            let same = self.b.ins().icmp(IntCC::Equal, all, first);
            let same = self.b.ins().vall_true(same);
            self.require(same, self.again);
            self.require(state, self.next_items);
            self.switch(state, &checks, self.again);
            for (((_, entry), (_, check)), (_, start)) in entries.iter().zip(checks).zip(&starts) {
                self.b.switch_to_block(check);
                let misfit = self.misfit(entry);
                self.b.ins().brif(misfit, self.again, &[], *start, &[]);
            }
        }
        for ((_, entry), (_, start)) in entries.into_iter().zip(starts) {
            self.b.switch_to_block(start);
            for &(register, offset) in &entry.saved {
                let (held, _) = self.restore(register, offset);
                self.write(register, &held);
            }
            let block = self.block(entry.block);
            self.b.ins().jump(block, &[]);
        }
    }

    /// Where the first work-item saves values of this class, but for their offset in the record.
    fn saved_address(&mut self, class: ValueType) -> ir::Value {
        let records = self.field(offset_of!(GroupContext, saved));
        let record = self.b.ins().ushr_imm_s(self.index, i64::from(LANES.ilog2()));
        let offset = self.b.ins().imul_imm_s(record, self.plan.record as i64);
        let start = self.b.ins().iadd(records, offset);
        if self.lockstep.is_some() {
            return start;
        }
        let lane = self.b.ins().band_imm_s(self.index, LANES as i64 - 1);
        let offset = self.b.ins().imul_imm_s(lane, if class.is_wide() { 8 } else { 4 });
        self.b.ins().iadd(start, offset)
    }

    /// What was saved at this offset in the record, and its address.
    fn restore(&mut self, register: VirtualRegister, offset: usize) -> (LaneValues, ir::Value) {
        let class = self.plan.class(register);
        let start = self.saved_address(class);
        let address = self.b.ins().iadd_imm_s(start, offset as i64);
        let LanePattern::Strided(stride) = self.form(register) else {
            return (self.load_row(class, address), address);
        };
        let ty = if class == ValueType::Bool { I32 } else { type_of(class) };
        let mut first = self.b.ins().load(ty, MEMORY, address, 0);
        if class == ValueType::Bool {
            first = self.b.ins().icmp_imm_s(IntCC::NotEqual, first, 0);
        }
        (LaneValues::Strided(class, first, stride), address)
    }

    /// Whether the values of work-items that have been apart no longer fit their forms.
    fn misfit(&mut self, entry: &ResumePoint) -> ir::Value {
        let zero = self.b.ins().iconst(I32, 0);
        let mut misfit = self.b.ins().splat(I32X4, zero);
        for &(register, offset) in &entry.saved {
            let Some(stride) = self.form(register).stride() else { continue };
            let (held, address) = self.restore(register, offset);
            let held = LaneValues::Strided(held.class(), self.lane(&held, 0), stride);
            for (part, expected) in (0..).zip(self.vectors(&held)) {
                let found = self.b.ins().load(I32X4, MEMORY, address, 16 * part);
                let expected = self.cast(I32X4, expected);
                let wrong = self.b.ins().bxor(found, expected);
                misfit = self.b.ins().bor(misfit, wrong);
            }
        }
        self.b.ins().vany_true(misfit)
    }

    /// Saves what the entry at `block` needs, and gives its state.
    fn save(&mut self, block: usize) -> u32 {
        let index = self.plan.entry_at[&block];
        for &(register, offset) in &self.plan.entries[index].saved {
            let (held, start) =
                (self.read(register), self.saved_address(self.plan.class(register)));
            let address = self.b.ins().iadd_imm_s(start, offset as i64);
            if self.lockstep.is_some() {
                self.store_row(&held, address);
            } else {
                let mut value = self.lane(&held, 0);
                if held.class() == ValueType::Bool {
                    value = self.b.ins().bmask(I32, value);
                }
                self.b.ins().store(MEMORY, value, address, 0);
            }
        }
        index as u32 + 1
    }

    /// Leaves the work-items to go on one at a time at `block`, or at the start of their round.
    pub(super) fn end_lockstep(&mut self, block: usize) {
        if self.lockstep.is_some_and(|lockstep| lockstep.early[self.current]) {
            self.b.ins().jump(self.again, &[]);
        } else {
            let state = self.save(block);
            self.set_state(offset_of!(GroupContext, now), state);
            self.b.ins().jump(self.leave, &[]);
        }
    }

    /// Leaves the work-items to go on at `block` in the next round.
    pub(super) fn wait(&mut self, block: usize) {
        let state = self.save(block) | if self.lockstep.is_some() { TOGETHER } else { 0 };
        self.set_state(offset_of!(GroupContext, next), state);
        let status = self.b.use_var(self.status);
        let status = self.b.ins().bor_imm_s(status, WAITING as i64);
        self.b.def_var(self.status, status);
        self.b.ins().jump(self.next_items, &[]);
    }
}
