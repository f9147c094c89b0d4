//! Tests of whether work-items in lockstep agree on a condition.

use anyq_clc::ir::Operator;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self, Block, InstBuilder};
use smallvec::{SmallVec, smallvec};

use super::emitter::{FunctionEmitter, Proof};
use super::values::LaneValues;
use crate::context::LANES;
use crate::graph::{FlowNode, ScalarOp, SsaValue, ValueType};
use crate::lockstep::{LanePatterns, UNIFORM};
use crate::plan::VirtualRegister;

impl FunctionEmitter<'_> {
    /// The proof for a comparison of two values, of which `args[side]` moves and the other not.
    fn prove_comparison(
        &mut self,
        op: ScalarOp,
        args: &[LaneValues],
        side: usize,
    ) -> Option<Proof> {
        let (ScalarOp::Compare { operator, signed }, LaneValues::Strided(.., stride)) =
            (op, &args[side])
        else {
            return None;
        };
        let [low, high] = if *stride > 0 { [0, LANES - 1] } else { [LANES - 1, 0] };
        let [low, high] = [low, high].map(|lane| self.lane(&args[side], lane));
        let (bound, span) = (self.lane(&args[1 - side], 0), stride.abs() * (LANES as i64 - 1));
        let mut distance = self.b.ins().isub(bound, low);
        match (operator, side) {
            (Operator::Equal | Operator::Unequal, _) => {
                return Some(smallvec![self.b.ins().icmp_imm_s(
                    IntCC::UnsignedGreaterThan,
                    distance,
                    span
                )]);
            }
            // The answer changes just below the bound, and for the others just above it.
            (Operator::Less | Operator::AtLeast, 0) | (Operator::Greater | Operator::AtMost, 1) => {
                distance = self.b.ins().iadd_imm_s(distance, -1);
            }
            _ => {}
        }
        let is_clear = self.b.ins().icmp_imm_s(IntCC::UnsignedGreaterThanOrEqual, distance, span);
        let rises =
            self.arithmetic(ScalarOp::Compare { operator: Operator::Less, signed }, &[low, high])?;
        Some(smallvec![is_clear, rises])
    }

    /// The proof for the result of `node`, if there is one.
    pub(super) fn prove(
        &mut self,
        forms: &LanePatterns,
        node: &FlowNode,
        args: &[LaneValues],
    ) -> Option<Proof> {
        match node.op {
            ScalarOp::Compare { .. } => {
                self.prove_comparison(node.op, args, forms.moving(&node.args)?)
            }
            ScalarOp::And | ScalarOp::Or | ScalarOp::Xor if node.class == ValueType::Bool => {
                let both = [self.proof(forms, node.args[0])?, self.proof(forms, node.args[1])?];
                Some(both.into_iter().flatten().collect::<Proof>()).filter(|all| !all.spilled())
            }
            _ => None,
        }
    }

    /// A value that is restored at an entry comes without its proof.
    fn proof(&self, forms: &LanePatterns, condition: SsaValue) -> Option<Proof> {
        match condition {
            SsaValue::Node(id) if forms.nodes[id] != UNIFORM => self
                .proofs
                .get(&id)
                .filter(|_| !self.registers.contains_key(&VirtualRegister::Node(id)))
                .cloned(),
            _ => Some(Proof::new()),
        }
    }

    /// Ends the block with a jump to `yes` or to `no` if the work-items agree, and else to `apart`.
    pub(super) fn branch(&mut self, condition: SsaValue, [yes, no]: [Block; 2], apart: Block) {
        let held = self.value(condition);
        if let Some(proof) =
            self.lockstep.map_or(Some(Proof::new()), |it| self.proof(&it.forms, condition))
        {
            proof.into_iter().for_each(|test| self.require(test, apart));
            let first = self.lane(&held, 0);
            self.b.ins().brif(first, yes, &[], no, &[]);
            return;
        }
        let (count, all) = self.count(&held);
        self.require(count, no);
        let all = self.b.ins().icmp_imm_s(IntCC::Equal, count, all);
        self.b.ins().brif(all, yes, &[], apart, &[]);
    }

    /// The first lane of a node whose form is a guess. If that is wrong, the round starts again.
    pub(super) fn check_guess(
        &mut self,
        forms: &LanePatterns,
        node: &FlowNode,
        args: &[LaneValues],
    ) -> Option<ir::Value> {
        let first: SmallVec<[_; 3]> = args.iter().map(|arg| self.lane(arg, 0)).collect();
        if let ScalarOp::Min { signed } | ScalarOp::Max { signed } = node.op {
            let side = forms.moving(&node.args)?;
            let wins_if_less = matches!(node.op, ScalarOp::Min { .. }) == (side == 0);
            let operator = if wins_if_less { Operator::AtMost } else { Operator::AtLeast };
            let wins = ScalarOp::Compare { operator, signed };
            let mut tests = self.prove_comparison(wins, args, side)?;
            tests.push(self.arithmetic(wins, &first)?);
            tests.into_iter().for_each(|test| self.require(test, self.again));
            return Some(first[side]);
        }
        let (side, next) = (forms.moving(&node.args[1..]), self.b.create_block());
        let targets =
            [0, 1].map(|own| if side.is_none_or(|it| it == own) { next } else { self.again });
        self.branch(node.args[0], targets, self.again);
        self.b.switch_to_block(next);
        side.map(|side| first[1 + side]).or_else(|| self.operate(node.op, node.class, &first))
    }
}
