//! The operations of one work-item.

use std::mem::offset_of;

use anyq_clc::ir::{Operator, ScalarType};
use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::immediates::{Ieee32, Ieee64};
use cranelift_codegen::ir::types::{I8, I16, I32, I64};
use cranelift_codegen::ir::{
    AbiParam, AtomicRmwOp, InstBuilder, MemFlagsData, Signature, Type, Value,
};

use super::emitter::{CONSTANT, FunctionEmitter, MEMORY};
use super::values::type_of;
use crate::context::GroupContext;
use crate::graph::{Atomic, ScalarOp, ValueType, is_signed};
use crate::host;

/// The type of a scalar in memory.
fn stored(ty: ScalarType) -> Type {
    match ty.size() {
        1 => I8,
        2 => I16,
        _ => type_of(ValueType::of(ty)),
    }
}

fn conditions(operator: Operator, signed: bool) -> (IntCC, FloatCC) {
    let (integer, real) = match operator {
        Operator::Equal => (IntCC::Equal, FloatCC::Equal),
        Operator::Unequal => (IntCC::NotEqual, FloatCC::NotEqual),
        Operator::Less => (IntCC::SignedLessThan, FloatCC::LessThan),
        Operator::Greater => (IntCC::SignedGreaterThan, FloatCC::GreaterThan),
        Operator::AtMost => (IntCC::SignedLessThanOrEqual, FloatCC::LessThanOrEqual),
        _ => (IntCC::SignedGreaterThanOrEqual, FloatCC::GreaterThanOrEqual),
    };
    (if signed { integer } else { integer.unsigned() }, real)
}

fn read_modify_write(atomic: Atomic) -> AtomicRmwOp {
    match atomic {
        Atomic::Add => AtomicRmwOp::Add,
        Atomic::And => AtomicRmwOp::And,
        Atomic::Or => AtomicRmwOp::Or,
        Atomic::Xor => AtomicRmwOp::Xor,
        Atomic::Min { signed: true } => AtomicRmwOp::Smin,
        Atomic::Min { signed: false } => AtomicRmwOp::Umin,
        Atomic::Max { signed: true } => AtomicRmwOp::Smax,
        Atomic::Max { signed: false } => AtomicRmwOp::Umax,
        Atomic::Exchange => AtomicRmwOp::Xchg,
    }
}

impl FunctionEmitter<'_> {
    pub(super) fn type_of(&self, value: Value) -> Type {
        self.b.func.dfg.value_type(value)
    }

    /// A word of the [`GroupContext`].
    pub(super) fn field(&mut self, offset: usize) -> Value {
        self.b.ins().load(I64, CONSTANT, self.context, offset as i32)
    }

    pub(super) fn constant(&mut self, class: ValueType, bits: u64) -> Value {
        match class {
            ValueType::F32 => self.b.ins().f32const(Ieee32::with_bits(bits as u32)),
            ValueType::F64 => self.b.ins().f64const(Ieee64::with_bits(bits)),
            _ => self.b.ins().iconst(type_of(class), bits as i64),
        }
    }

    /// The same bits as another type.
    pub(super) fn cast(&mut self, to: Type, value: Value) -> Value {
        if self.type_of(value) == to {
            return value;
        }
        let flags = MemFlagsData::new().with_endianness(cranelift_codegen::ir::Endianness::Little);
        self.b.ins().bitcast(to, flags, value)
    }

    /// A value as it is held, from its bits in memory.
    fn extend(&mut self, ty: ScalarType, value: Value) -> Value {
        match ty.size() {
            4.. => self.cast(type_of(ValueType::of(ty)), value),
            _ if is_signed(ty) => self.b.ins().sextend(I32, value),
            _ => self.b.ins().uextend(I32, value),
        }
    }

    fn call(&mut self, address: usize, class: ValueType, args: &[Value]) -> Value {
        let mut signature = Signature::new(self.isa.default_call_conv());
        signature.params.extend(args.iter().map(|arg| AbiParam::new(self.type_of(*arg))));
        signature.returns.push(AbiParam::new(type_of(class)));
        let (signature, callee) =
            (self.b.import_signature(signature), self.b.ins().iconst(I64, address as i64));
        let call = self.b.ins().call_indirect(signature, callee, args);
        self.b.inst_results(call)[0]
    }

    /// The operations that Cranelift writes alike for scalars and for vectors, if the processor
    /// has them.
    pub(super) fn arithmetic(&mut self, op: ScalarOp, args: &[Value]) -> Option<Value> {
        let (a, b) = (*args.first()?, args[args.len().min(2) - 1]);
        let real = self.type_of(a).lane_type().is_float();
        let (fuses, rounds) = (self.isa.has_native_fma(), self.isa.has_round());
        let ins = self.b.ins();
        Some(match op {
            ScalarOp::Add if real => ins.fadd(a, b),
            ScalarOp::Sub if real => ins.fsub(a, b),
            ScalarOp::Mul if real => ins.fmul(a, b),
            ScalarOp::Div { .. } if real => ins.fdiv(a, b),
            ScalarOp::Add => ins.iadd(a, b),
            ScalarOp::Sub => ins.isub(a, b),
            ScalarOp::Mul => ins.imul(a, b),
            ScalarOp::Min { signed: true } => ins.smin(a, b),
            ScalarOp::Min { signed: false } => ins.umin(a, b),
            ScalarOp::Max { signed: true } => ins.smax(a, b),
            ScalarOp::Max { signed: false } => ins.umax(a, b),
            ScalarOp::And => ins.band(a, b),
            ScalarOp::Or => ins.bor(a, b),
            ScalarOp::Xor => ins.bxor(a, b),
            ScalarOp::Shl => ins.ishl(a, b),
            ScalarOp::Shr { signed: true } => ins.sshr(a, b),
            ScalarOp::Shr { signed: false } => ins.ushr(a, b),
            ScalarOp::Neg => ins.fneg(a),
            ScalarOp::Abs => ins.fabs(a),
            ScalarOp::Sqrt => ins.sqrt(a),
            ScalarOp::Floor if rounds => ins.floor(a),
            ScalarOp::Ceil if rounds => ins.ceil(a),
            ScalarOp::Trunc if rounds => ins.trunc(a),
            ScalarOp::Rint if rounds => ins.nearest(a),
            ScalarOp::Fma | ScalarOp::Mad if fuses => ins.fma(a, b, args[2]),
            ScalarOp::Mad => {
                let product = ins.fmul(a, b);
                self.b.ins().fadd(product, args[2])
            }
            ScalarOp::Compare { operator, signed } if real => {
                ins.fcmp(conditions(operator, signed).1, a, b)
            }
            ScalarOp::Compare { operator, signed } => {
                ins.icmp(conditions(operator, signed).0, a, b)
            }
            _ => return None,
        })
    }

    /// A conversion between integers, between real numbers, or from one to the other.
    pub(super) fn convert(&mut self, value: Value, to: Type, signed: bool) -> Value {
        let from = self.type_of(value);
        let (widens, ins) = (to.bits() > from.bits(), self.b.ins());
        match (from.lane_type().is_float(), to.lane_type().is_float()) {
            (false, false) if !widens => ins.ireduce(to, value),
            (false, false) if signed => ins.sextend(to, value),
            (false, false) => ins.uextend(to, value),
            (false, true) if signed => ins.fcvt_from_sint(to, value),
            (false, true) => ins.fcvt_from_uint(to, value),
            (true, false) if signed => ins.fcvt_to_sint_sat(to, value),
            (true, false) => ins.fcvt_to_uint_sat(to, value),
            (true, true) if widens => ins.fpromote(to, value),
            (true, true) => ins.fdemote(to, value),
        }
    }

    /// Any operation but those on variables, for the first work-item. Gives its result, if any.
    pub(super) fn operate(
        &mut self,
        op: ScalarOp,
        class: ValueType,
        args: &[Value],
    ) -> Option<Value> {
        if let Some(result) = self.arithmetic(op, args) {
            return Some(result);
        }
        let to = type_of(class);
        Some(match (op, args) {
            (ScalarOp::Div { signed: true }, &[a, b]) => self.b.ins().sdiv(a, b),
            (ScalarOp::Div { signed: false }, &[a, b]) => self.b.ins().udiv(a, b),
            (ScalarOp::Rem { signed: true }, &[a, b]) => self.b.ins().srem(a, b),
            (ScalarOp::Rem { signed: false }, &[a, b]) => self.b.ins().urem(a, b),
            (ScalarOp::MulHigh { signed: true }, &[a, b]) => self.b.ins().smulhi(a, b),
            (ScalarOp::MulHigh { signed: false }, &[a, b]) => self.b.ins().umulhi(a, b),
            (ScalarOp::LeadingZeros, &[a]) => self.b.ins().clz(a),
            (ScalarOp::Popcount, &[a]) => self.b.ins().popcnt(a),
            (ScalarOp::Select, &[condition, yes, no]) => self.b.ins().select(condition, yes, no),
            (ScalarOp::Wrap(ty), &[a]) => {
                let narrow = self.b.ins().ireduce(stored(ty), a);
                self.extend(ty, narrow)
            }
            (ScalarOp::Convert { signed }, &[a]) => self.convert(a, to, signed),
            (ScalarOp::Bitcast, &[a]) => self.cast(to, a),
            (
                ScalarOp::Floor | ScalarOp::Ceil | ScalarOp::Trunc | ScalarOp::Rint | ScalarOp::Fma,
                _,
            ) => self.call(
                host::math(&format!("{op:?}").to_lowercase(), class.is_wide())?,
                class,
                args,
            ),
            (ScalarOp::Math(address) | ScalarOp::Call(address), _) => {
                self.call(address, class, args)
            }
            (ScalarOp::Id { axis, global: false }, _) => self.ids[axis],
            (ScalarOp::Id { axis, global: true }, _) => {
                let origin = self.field(offset_of!(GroupContext, origin) + 8 * axis);
                self.b.ins().iadd(origin, self.ids[axis])
            }
            (ScalarOp::Input { offset, ty, .. }, _) => {
                let bits = self.b.ins().load(stored(ty), CONSTANT, self.context, offset as i32);
                self.extend(ty, bits)
            }
            (ScalarOp::Frame, _) => {
                let stride = if self.plan.shares_frame() { 0 } else { self.plan.frame.size };
                let frames = self.field(offset_of!(GroupContext, frames));
                let offset = self.b.ins().imul_imm_s(self.index, stride as i64);
                self.b.ins().iadd(frames, offset)
            }
            (ScalarOp::Load { ty, volatile }, &[address]) => {
                // An atomic load is the only kind that Cranelift never leaves out.
                let bits = match volatile {
                    true => self.b.ins().atomic_load(stored(ty).as_int(), MEMORY, address),
                    false => self.b.ins().load(stored(ty), MEMORY, address, 0),
                };
                self.extend(ty, bits)
            }
            (ScalarOp::Store(ty), &[address, mut value]) => {
                if ty.size() < 4 {
                    value = self.b.ins().ireduce(stored(ty), value);
                }
                self.b.ins().store(MEMORY, value, address, 0);
                return None;
            }
            (ScalarOp::Atomic(atomic), &[address, value]) => {
                self.b.ins().atomic_rmw(to, MEMORY, read_modify_write(atomic), address, value)
            }
            (ScalarOp::CompareExchange, &[address, expected, new]) => {
                self.b.ins().atomic_cas(MEMORY, address, expected, new)
            }
            (ScalarOp::Fence, _) => {
                self.b.ins().fence();
                return None;
            }
            _ => unreachable!("{op:?} does not take {} arguments", args.len()),
        })
    }
}
