//! Finds the costly work that only one arm of a `where` needs, so that a point can skip it.

use super::cost::arithmetic;
use anyq_ir::{ArrayProgram, Expr, Op, Register};

/// An arm that costs fewer additions than this is computed sooner than it is skipped.
const WORTH_A_BRANCH: usize = 32;

/// The register of a `where`, and which of its inputs: 1 if the condition holds, or 2.
pub(super) type SelectArm = (Register, usize);

/// For each register, the innermost arm that is a branch and holds all of its uses.
pub(super) fn branches(program: &ArrayProgram) -> Vec<Option<SelectArm>> {
    let every = arms(program, |_| true);
    let mut costs = vec![[0; 3]; every.len()];
    for (instruction, &arm) in program.instructions.iter().zip(&every) {
        for (register, input) in outwards(&every, arm) {
            costs[usize::from(register)][input] += arithmetic(program, instruction);
        }
    }
    arms(program, |(register, input)| costs[usize::from(register)][input] >= WORTH_A_BRANCH)
}

/// `arm` and those around it.
fn outwards(arms: &[Option<SelectArm>], arm: Option<SelectArm>) -> impl Iterator<Item = SelectArm> {
    std::iter::successors(arm, |&(register, _)| arms[usize::from(register)])
}

fn arms(program: &ArrayProgram, is_branch: impl Fn(SelectArm) -> bool) -> Vec<Option<SelectArm>> {
    let count = program.instructions.len();
    let (mut arms, mut is_used) = (vec![None; count], vec![false; count]);
    let results = program.stores.iter().map(|store| store.value);
    for result in results.chain(program.reduction.map(|it| it.value)) {
        is_used[usize::from(result)] = true;
    }
    for (register, instruction) in program.instructions.iter().enumerate().rev() {
        let is_where = matches!(instruction.expr, Expr::Apply(Op::Where, _));
        for (index, &input) in instruction.expr.inputs().iter().enumerate() {
            let (input, own) = (usize::from(input), (register as Register, index));
            let mut arm =
                if is_where && index > 0 && is_branch(own) { Some(own) } else { arms[register] };
            if std::mem::replace(&mut is_used[input], true) {
                let others: Vec<_> = outwards(&arms, arms[input]).collect();
                arm = outwards(&arms, arm).find(|it| others.contains(it));
            }
            arms[input] = arm;
        }
    }
    arms
}

#[cfg(test)]
mod tests {
    use super::*;
    use anyq_ir::{DType, Store};

    #[test]
    fn an_arm_takes_the_costly_work_that_nothing_else_needs() {
        let mut program = ArrayProgram::default();
        let [x, mask] = [DType::F64, DType::Bool]
            .map(|dtype| program.push(Expr::Load(program.instructions.len() as u8), dtype));
        let mut apply = |op, inputs| program.push(Expr::Apply(op, inputs), DType::F64);
        let shared = apply(Op::Pow, [x, x, 0]);
        let (costly, cheap) = (apply(Op::Pow, [shared, x, 0]), apply(Op::Add, [shared, x, 0]));
        let inner = apply(Op::Where, [mask, costly, cheap]);
        let stored = apply(Op::Tan, [x, 0, 0]);
        let outer = apply(Op::Where, [mask, stored, inner]);
        program.stores.extend([Store { slot: 2, value: outer }, Store { slot: 3, value: stored }]);

        let found = branches(&program);
        let arms = [x, mask, shared, costly, cheap, inner, stored].map(|it| found[usize::from(it)]);
        let (first, second) = (Some((inner, 1)), Some((outer, 2)));
        assert_eq!(arms, [None, None, second, first, second, second, None]);
    }
}
