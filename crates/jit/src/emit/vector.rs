//! The operations of work-items in lockstep, on values that differ between them.

use anyq_clc::ir::ScalarType;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{F32X4, F64X2, I8X16, I16X8, I32, I32X4, I64X2};
use cranelift_codegen::ir::{BlockArg, InstBuilder, Value};
use smallvec::{SmallVec, smallvec};

use super::emitter::{FunctionEmitter, MEMORY};
use super::values;
use super::values::{LaneValues, Parts, vector_type};
use crate::context::LANES;
use crate::graph::{FlowNode, ScalarOp, ValueType, is_signed};
use crate::lockstep::LanePattern;

impl FunctionEmitter<'_> {
    /// With SIMD instructions where those pay, and else lane by lane.
    pub(super) fn operate_on_lanes(
        &mut self,
        node: &FlowNode,
        args: &[LaneValues],
    ) -> Option<LaneValues> {
        if let (ScalarOp::Load { ty, .. } | ScalarOp::Store(ty), Some(lockstep)) =
            (node.op, self.lockstep)
        {
            let form = lockstep.forms.of(node.args[0]);
            let is_plain = match args.get(1) {
                None => node.class != ValueType::I64,
                Some(value) => ty.size() >= 4 && !matches!(value, LaneValues::Scalars(..)),
            };
            return match form {
                LanePattern::Strided(_) | LanePattern::Extended(_)
                    if !is_plain || form.stride() != Some(ty.size() as i64) =>
                {
                    self.each_lane(node, args)
                }
                LanePattern::Strided(_) => self.access_row(ty, args),
                LanePattern::Extended(_) => self.access_checked_row(node, ty, args),
                LanePattern::Varying => self.each_lane(node, args),
            };
        }
        match self.simd(node, args) {
            Some(parts) => Some(LaneValues::Vectors(node.class, parts)),
            None => self.each_lane(node, args),
        }
    }

    fn each_lane(&mut self, node: &FlowNode, args: &[LaneValues]) -> Option<LaneValues> {
        // All operands first, so that no vector has to outlive a call.
        let operands: [SmallVec<[_; 3]>; LANES] =
            std::array::from_fn(|lane| args.iter().map(|arg| self.lane(arg, lane)).collect());
        let [a, b, c, d] = operands.map(|operands| self.operate(node.op, node.class, &operands));
        Some(LaneValues::Scalars(node.class, [a?, b?, c?, d?]))
    }

    /// A load or a store of scalars that lie side by side.
    fn access_row(&mut self, ty: ScalarType, args: &[LaneValues]) -> Option<LaneValues> {
        let address = self.lane(&args[0], 0);
        if let Some(value) = args.get(1) {
            self.store_row(value, address);
            return None;
        }
        let (whole, lanes) = match ty.size() {
            1 => (I32X4, I8X16),
            2 => (I64X2, I16X8),
            _ => return Some(self.load_row(ValueType::of(ty), address)),
        };
        let bits = self.b.ins().load(whole.lane_type(), MEMORY, address, 0);
        let vector = self.b.ins().scalar_to_vector(whole, bits);
        let mut vector = self.cast(lanes, vector);
        while self.type_of(vector) != I32X4 {
            vector = if is_signed(ty) {
                self.b.ins().swiden_low(vector)
            } else {
                self.b.ins().uwiden_low(vector)
            };
        }
        Some(LaneValues::Vectors(ValueType::I32, smallvec![vector]))
    }

    /// The same at an address that is [`LanePattern::Extended`], which the last lane shows to be a row.
    fn access_checked_row(
        &mut self,
        node: &FlowNode,
        ty: ScalarType,
        args: &[LaneValues],
    ) -> Option<LaneValues> {
        let (first, last) = (self.lane(&args[0], 0), self.lane(&args[0], LANES - 1));
        let distance = self.b.ins().isub(last, first);
        let is_row =
            self.b.ins().icmp_imm_s(IntCC::Equal, distance, ((LANES - 1) * ty.size()) as i64);
        let (row, scattered, end) =
            (self.b.create_block(), self.cold_block(), self.b.create_block());
        self.b.ins().brif(is_row, row, &[], scattered, &[]);
        for block in [row, scattered] {
            self.b.switch_to_block(block);
            let held =
                if block == row { self.access_row(ty, args) } else { self.each_lane(node, args) };
            let parts = held.map(|held| self.vectors(&held)).unwrap_or_default();
            self.b.ins().jump(end, &parts.into_iter().map(BlockArg::from).collect::<Vec<_>>());
        }
        self.b.switch_to_block(end);
        (node.class != ValueType::Void).then(|| {
            let (ty, count) = values::parts(node.class, LanePattern::Varying);
            LaneValues::Vectors(
                node.class,
                (0..count).map(|_| self.b.append_block_param(end, ty)).collect(),
            )
        })
    }

    fn simd(&mut self, node: &FlowNode, args: &[LaneValues]) -> Option<Parts> {
        let operands = if node.op == ScalarOp::Select { &args[1..] } else { args };
        let class = operands.first()?.class();
        // Wide integers and conditions stay scalars, unless they come from SIMD instructions.
        let in_vectors = |arg: &LaneValues| matches!(arg, LaneValues::Vectors(..));
        if matches!(class, ValueType::I64 | ValueType::Bool) && !operands.iter().any(in_vectors) {
            return None;
        }
        let wide = class.is_wide() || args.iter().any(|arg| matches!(arg, LaneValues::Vectors(ValueType::Bool, parts) if class == ValueType::Bool && parts.len() == 2));
        let vectors = |this: &mut Self, arg: &LaneValues| match arg.class() {
            ValueType::Bool => this.masks(arg, wide),
            _ => this.vectors(arg),
        };
        let mut all: SmallVec<[Parts; 3]> = SmallVec::new();
        match (node.op, args) {
            (ScalarOp::Shl | ScalarOp::Shr { .. }, [value, LaneValues::Strided(_, count, 0)]) => {
                all.extend([self.vectors(value), smallvec![*count; 2]]);
            }
            (ScalarOp::Shl | ScalarOp::Shr { .. } | ScalarOp::Math(_), _) => return None,
            (ScalarOp::Mul | ScalarOp::Min { .. } | ScalarOp::Max { .. }, _)
                if class == ValueType::I64 =>
            {
                return None;
            }
            (ScalarOp::Convert { signed }, [value]) => {
                return self.convert_lanes(value, node.class, signed);
            }
            _ => all.extend(args.iter().map(|arg| vectors(self, arg))),
        }
        let operate = |part: usize| {
            let args: SmallVec<[Value; 3]> = all.iter().map(|parts| parts[part]).collect();
            Some(match (node.op, &args[..]) {
                (ScalarOp::Select, &[mask, yes, no]) => {
                    let mask = self.cast(self.type_of(yes), mask);
                    self.b.ins().bitselect(mask, yes, no)
                }
                (ScalarOp::Bitcast, &[value]) => self.cast(vector_type(node.class), value),
                (ScalarOp::Wrap(ty), &[value]) => {
                    let unused = self.b.ins().iconst(I32, 32 - 8 * ty.size() as i64);
                    let high = self.b.ins().ishl(value, unused);
                    self.arithmetic(ScalarOp::Shr { signed: is_signed(ty) }, &[high, unused])?
                }
                (op, args) => self.arithmetic(op, args)?,
            })
        };
        (0..=usize::from(wide)).map(operate).collect()
    }

    fn convert_lanes(&mut self, value: &LaneValues, to: ValueType, signed: bool) -> Option<Parts> {
        use ValueType::{F32, F64, I32, I64};
        let (from, parts) = (value.class(), self.vectors(value));
        Some(match (from, to) {
            (I32, F32) | (F32, I32) => smallvec![self.convert(parts[0], vector_type(to), signed)],
            (I64, I32) => smallvec![self.low_words(&parts)],
            (F64, F32) => {
                let halves = [parts[0], parts[1]].map(|part| self.b.ins().fvdemote(part));
                smallvec![self.shuffle(F32X4, halves, [0, 1, 4, 5])]
            }
            (F32 | I32, F64) if signed || from == F32 => {
                let high = self.shuffle(vector_type(from), [parts[0]; 2], [2, 3, 2, 3]);
                let widen = |half| match from {
                    F32 => self.b.ins().fvpromote_low(half),
                    _ => {
                        let wide = self.b.ins().swiden_low(half);
                        self.b.ins().fcvt_from_sint(F64X2, wide)
                    }
                };
                [parts[0], high].into_iter().map(widen).collect()
            }
            _ => return None,
        })
    }
}
