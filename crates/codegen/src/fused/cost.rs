//! Estimates of the code that a program becomes.

use super::schedule::{Schedule, widest};
use super::slots::SlotUse;
use crate::target::floor_power;
use anyq_ir::{ArrayProgram, Expr, Instruction, Op};

/// The points that an item takes at a time: enough to keep 32 bytes of each operand in flight,
/// unless that much code would take too many registers, or too long to compile.
pub(super) fn unroll(program: &ArrayProgram, operands: &[SlotUse], schedule: Schedule) -> usize {
    let most = match schedule {
        Schedule::Items | Schedule::Lanes => return 1,
        Schedule::Packed => 16,
        Schedule::Flat | Schedule::Tree => 8,
    };
    let cost = |instruction: &Instruction| match instruction.expr {
        Expr::Load(_) | Expr::Gather(..) => 12,
        Expr::Apply(..) => arithmetic(program, instruction),
        _ => 1,
    };
    let cost = program.instructions.iter().map(cost).sum::<usize>() + 4 * program.stores.len();
    floor_power((32 / widest(operands)).min(most).min(512 / cost))
}

/// Roughly how much code an instruction's operation is, in additions of 32 bits.
pub(super) fn arithmetic(program: &ArrayProgram, instruction: &Instruction) -> usize {
    let Expr::Apply(op, inputs) = instruction.expr else { return 0 };
    weight(op) * (program.dtype(inputs[0]).size() / 4).max(1)
}

fn weight(op: Op) -> usize {
    use Op::*;
    match op {
        Divide | Reciprocal | Sqrt | Hypot => 4,
        Exp | Exp2 | Expm1 | Log | Log2 | Log10 | Log1p | Cbrt | Tanh | Erf | Sinh | Cosh => 12,
        Sin | Cos | Tan | Asin | Acos | Atan | Atan2 | Asinh | Acosh | Atanh | Erfc => 16,
        FloorDivide | Remainder | Fmod | Pow | Logaddexp | Logaddexp2 => 32,
        Gcd | Lcm | Lgamma | I0 => 128,
        _ => 1,
    }
}
