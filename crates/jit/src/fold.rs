//! Adds operations to a graph, doing at once what needs no work-item. Cranelift simplifies much
//! more, but too late for what decides the shape of the code: indices into private memory, the
//! rounds of loops, and conditions.

use std::cmp::Ordering;

use anyq_clc::ir::{Operator, ScalarType};

use crate::graph::{FlowGraph, FlowNode, ScalarOp, SsaValue, ValueType, is_signed};

/// A constant integer, whatever its width.
fn integer(class: ValueType, bits: u64, signed: bool) -> i128 {
    match (class, signed) {
        (ValueType::I32, true) => (bits as i32).into(),
        (_, true) => (bits as i64).into(),
        (_, false) => bits.into(),
    }
}

fn real(class: ValueType, bits: u64) -> f64 {
    if class.is_wide() { f64::from_bits(bits) } else { f32::from_bits(bits as u32).into() }
}

fn holds(operator: Operator, order: Option<Ordering>) -> bool {
    match operator {
        Operator::Unequal => order != Some(Ordering::Equal),
        Operator::Equal => order.is_some_and(Ordering::is_eq),
        Operator::Less => order.is_some_and(Ordering::is_lt),
        Operator::Greater => order.is_some_and(Ordering::is_gt),
        Operator::AtMost => order.is_some_and(Ordering::is_le),
        _ => order.is_some_and(Ordering::is_ge),
    }
}

/// The low bits of an integer of the type `ty`, extended.
pub fn wrap(ty: ScalarType, bits: u64) -> SsaValue {
    let exact = ScalarType::integer(ty.size(), is_signed(ty)).wrap(bits.into());
    SsaValue::constant(ValueType::of(ty), exact as u64)
}

/// The result of an operation of one or two constants, the first of the class `from`.
fn evaluate(op: ScalarOp, class: ValueType, from: ValueType, a: u64, b: u64) -> Option<SsaValue> {
    let width = if class.is_wide() { 64 } else { 32 };
    if from.is_real() {
        // `double` has enough digits that rounding twice gives the correctly rounded `float`.
        let (x, y) = (real(from, a), real(from, b));
        let result = match op {
            ScalarOp::Add => x + y,
            ScalarOp::Sub => x - y,
            ScalarOp::Mul => x * y,
            ScalarOp::Div { .. } => x / y,
            ScalarOp::Convert { .. } if class.is_real() => x,
            ScalarOp::Convert { signed } => {
                let (low, high) =
                    if signed { (-1 << (width - 1), 1 << (width - 1)) } else { (0, 1 << width) };
                return Some(SsaValue::constant(class, (x as i128).clamp(low, high - 1) as u64));
            }
            ScalarOp::Neg => return Some(SsaValue::Const(class, a ^ 1 << (width - 1))),
            ScalarOp::Abs => return Some(SsaValue::Const(class, a & !(1 << (width - 1)))),
            ScalarOp::Bitcast => return Some(SsaValue::Const(class, a)),
            ScalarOp::Compare { operator, .. } => {
                return Some(SsaValue::Const(class, holds(operator, x.partial_cmp(&y)).into()));
            }
            _ => return None,
        };
        return Some(SsaValue::real(class, result));
    }
    let exact = |signed| (integer(from, a, signed), integer(from, b, signed));
    let bits = match op {
        ScalarOp::Add => a.wrapping_add(b),
        ScalarOp::Sub => a.wrapping_sub(b),
        ScalarOp::Mul => a.wrapping_mul(b),
        ScalarOp::Div { signed } => exact(signed).0.checked_div(exact(signed).1)? as u64,
        ScalarOp::Rem { signed } => exact(signed).0.checked_rem(exact(signed).1)? as u64,
        ScalarOp::Min { signed } => exact(signed).0.min(exact(signed).1) as u64,
        ScalarOp::Max { signed } => exact(signed).0.max(exact(signed).1) as u64,
        ScalarOp::And => a & b,
        ScalarOp::Or => a | b,
        ScalarOp::Xor => a ^ b,
        ScalarOp::Shl => a << (b % width),
        ScalarOp::Shr { signed } => (exact(signed).0 >> (b % width)) as u64,
        ScalarOp::Compare { operator, signed } => {
            holds(operator, exact(signed).0.partial_cmp(&exact(signed).1)).into()
        }
        ScalarOp::Wrap(ty) => return Some(wrap(ty, a)),
        ScalarOp::Convert { signed } => match class {
            ValueType::F32 => (exact(signed).0 as f32).to_bits().into(),
            ValueType::F64 => (exact(signed).0 as f64).to_bits(),
            _ => exact(signed).0 as u64,
        },
        ScalarOp::Bitcast => a,
        _ => return None,
    };
    Some(SsaValue::constant(class, bits))
}

fn of_constants(op: ScalarOp, class: ValueType, args: &[SsaValue]) -> Option<SsaValue> {
    match *args {
        [SsaValue::Const(from, a)] => evaluate(op, class, from, a, 0),
        [SsaValue::Const(from, a), SsaValue::Const(_, b)] => evaluate(op, class, from, a, b),
        _ => None,
    }
}

impl FlowGraph {
    /// Adds an operation to the current block, unless something simpler gives its result.
    pub fn add(&mut self, op: ScalarOp, class: ValueType, args: &[SsaValue]) -> SsaValue {
        let simpler = op.is_pure().then(|| self.simplify(op, class, args)).flatten();
        simpler.unwrap_or_else(|| self.push(op, class, args))
    }

    /// An operation whose result has the class of its operands.
    pub fn binary(&mut self, op: ScalarOp, a: SsaValue, b: SsaValue) -> SsaValue {
        self.add(op, self.class(a), &[a, b])
    }

    pub fn compare(
        &mut self,
        operator: Operator,
        signed: bool,
        a: SsaValue,
        b: SsaValue,
    ) -> SsaValue {
        self.add(ScalarOp::Compare { operator, signed }, ValueType::Bool, &[a, b])
    }

    pub fn select(&mut self, condition: SsaValue, yes: SsaValue, no: SsaValue) -> SsaValue {
        self.add(ScalarOp::Select, self.class(yes), &[condition, yes, no])
    }

    /// The same bits as the type `to` of the same size holds them.
    pub fn reinterpret(&mut self, value: SsaValue, from: ScalarType, to: ScalarType) -> SsaValue {
        if ValueType::of(from) != ValueType::of(to) {
            self.add(ScalarOp::Bitcast, ValueType::of(to), &[value])
        } else if to.size() < 4 && is_signed(from) != is_signed(to) {
            self.add(ScalarOp::Wrap(to), ValueType::I32, &[value])
        } else {
            value
        }
    }

    /// The arguments of `value`, if it is a selection.
    fn selection(&self, value: SsaValue) -> Option<[SsaValue; 3]> {
        let FlowNode { args, .. } = self.node(value).filter(|node| node.op == ScalarOp::Select)?;
        Some([args[0], args[1], args[2]])
    }

    fn simplify(&mut self, op: ScalarOp, class: ValueType, args: &[SsaValue]) -> Option<SsaValue> {
        use SsaValue::{Const, Slot};
        if let (ScalarOp::Select, &[condition, yes, no]) = (op, args) {
            return self.simplify_selection(condition, yes, no);
        }
        if let Some(value) = of_constants(op, class, args) {
            return Some(value);
        }
        // C's truth values are selections of constants, and this turns them back into conditions.
        for (index, arg) in args.iter().enumerate() {
            if let Some([condition, yes, no]) = self.selection(*arg) {
                let with = |choice| {
                    let mut args = smallvec::SmallVec::<[SsaValue; 3]>::from(args);
                    args[index] = choice;
                    of_constants(op, class, &args)
                };
                if let Some((yes, no)) = with(yes).zip(with(no)) {
                    return Some(self.select(condition, yes, no));
                }
            }
        }
        if class.is_real() {
            return None;
        }
        Some(match (op, args) {
            (
                ScalarOp::Add | ScalarOp::Mul | ScalarOp::And | ScalarOp::Or | ScalarOp::Xor,
                &[a @ Const(..), b],
            ) => self.binary(op, b, a),
            (ScalarOp::Sub, &[a, Const(_, b)]) => {
                self.binary(ScalarOp::Add, a, SsaValue::constant(class, b.wrapping_neg()))
            }
            (ScalarOp::Add, &[Slot(slot, a), Const(_, b)]) => Slot(slot, a.wrapping_add(b)),
            (
                ScalarOp::Add | ScalarOp::Or | ScalarOp::Xor | ScalarOp::Shl | ScalarOp::Shr { .. },
                &[a, Const(_, 0)],
            )
            | (ScalarOp::Mul | ScalarOp::Div { .. }, &[a, Const(_, 1)])
            | (ScalarOp::And, &[a, Const(ValueType::Bool, 1)])
            | (ScalarOp::Mul | ScalarOp::And, &[_, a @ Const(_, 0)])
            | (ScalarOp::Or, &[_, a @ Const(ValueType::Bool, 1)]) => a,
            _ => return None,
        })
    }

    fn simplify_selection(
        &mut self,
        condition: SsaValue,
        yes: SsaValue,
        no: SsaValue,
    ) -> Option<SsaValue> {
        use SsaValue::Const;
        Some(match (condition, yes, no) {
            (Const(_, bits), ..) => [no, yes][usize::from(bits != 0)],
            _ if yes == no => yes,
            (_, Const(ValueType::Bool, 1), Const(..)) => condition,
            (_, Const(ValueType::Bool, 0), Const(..)) => self.binary(ScalarOp::Xor, condition, no),
            _ => match (self.selection(yes), self.selection(no)) {
                (Some([inner, yes, other]), _) if other == no => {
                    let both = self.binary(ScalarOp::And, condition, inner);
                    self.push(ScalarOp::Select, self.class(no), &[both, yes, no])
                }
                (_, Some([inner, other, no])) if other == yes => {
                    let either = self.binary(ScalarOp::Or, condition, inner);
                    self.push(ScalarOp::Select, self.class(no), &[either, yes, no])
                }
                _ => return None,
            },
        })
    }
}
