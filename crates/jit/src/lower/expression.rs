//! Expressions.

use anyq_clc::ir::{
    CompoundAssignment, Expr, ExprKind, Operator, Prefix, ScalarType, Type, TypeKind,
};
use smallvec::smallvec;

use super::{Lowerer, Result, Values, VariableBinding};
use crate::graph::{Exit, ScalarOp, SsaValue, ValueType, is_signed};

/// The type of a scalar, of a vector's lanes, or of a pointer as a number.
pub fn lane(ty: &Type) -> ScalarType {
    ty.number().map_or(ScalarType::ULong, |(scalar, _)| scalar)
}

fn zero(ty: ScalarType) -> SsaValue {
    SsaValue::Const(ValueType::of(ty), 0)
}

impl Lowerer<'_> {
    /// Long rows of operators recurse through this function, so its frame is kept small.
    pub(super) fn value(&mut self, expr: &Expr) -> Result<Values> {
        self.nested(|this| match (&*expr.node, expr.value) {
            (_, Some(value)) => {
                Ok(smallvec![SsaValue::constant(ValueType::of(lane(&expr.ty)), value as u64)])
            }
            (ExprKind::Parenthesized(inner), _) => this.value(inner),
            (ExprKind::Binary(operator, left, right), _) => {
                let first = this.value(left)?;
                this.binary(*operator, (left, first), right, &expr.ty)
            }
            _ => this.other(expr),
        })
    }

    pub(super) fn scalar(&mut self, expr: &Expr) -> Result<SsaValue> {
        Ok(self.value(expr)?[0])
    }

    /// Whether a scalar or a pointer is not zero, as a `Bool`.
    pub(super) fn condition(&mut self, expr: &Expr) -> Result<SsaValue> {
        let value = self.scalar(expr)?;
        Ok(self.truth(value))
    }

    fn truth(&mut self, value: SsaValue) -> SsaValue {
        let zero = SsaValue::Const(self.graph.class(value), 0);
        self.graph.compare(Operator::Unequal, false, value, zero)
    }

    /// A `Bool` as a number of the type `ty`: true is 1 in a scalar, and -1 in a vector.
    fn truth_value(&mut self, condition: SsaValue, ty: &Type) -> SsaValue {
        let yes = if ty.as_vector().is_some() { u64::MAX } else { 1 };
        self.graph.select(
            condition,
            SsaValue::constant(ValueType::of(lane(ty)), yes),
            zero(lane(ty)),
        )
    }

    #[inline(never)]
    fn other(&mut self, expr: &Expr) -> Result<Values> {
        let ty = &expr.ty;
        if let Some(values) = self.bound(expr) {
            return Ok(values.clone());
        }
        Ok(match &*expr.node {
            ExprKind::Real(value) if lane(ty) == ScalarType::Half => {
                smallvec![SsaValue::Const(
                    ValueType::I32,
                    half::f16::from_f64(*value).to_bits().into()
                )]
            }
            ExprKind::Real(value) => smallvec![SsaValue::real(ValueType::of(lane(ty)), *value)],
            ExprKind::Decay(object) | ExprKind::Address(object) => smallvec![self.address(object)?],
            ExprKind::Cast(inner) if matches!(ty.shape, TypeKind::Void) => {
                self.value(inner).map(|_| Values::new())?
            }
            ExprKind::Promote(inner) | ExprKind::Cast(inner) => {
                let values = self.value(inner)?.into_iter();
                values.map(|value| self.convert(value, lane(&inner.ty), lane(ty))).collect()
            }
            ExprKind::Splat(inner) => {
                smallvec![self.scalar(inner)?; ty.number().map_or(1, |(_, lanes)| lanes.into())]
            }
            ExprKind::Join(parts) => {
                let parts = parts.iter().map(|part| self.value(part));
                parts.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect()
            }
            ExprKind::Lane(vector, index) if !self.is_object(vector) => {
                let (values, index) = (self.value(vector)?, (self.scalar(index)?, lane(&index.ty)));
                let mut chosen = zero(lane(ty));
                for (position, value) in values.into_iter().enumerate() {
                    let position = SsaValue::Const(ValueType::of(index.1), position as u64);
                    let is_it = self.graph.compare(Operator::Equal, false, index.0, position);
                    chosen = self.graph.select(is_it, value, chosen);
                }
                smallvec![chosen]
            }
            ExprKind::Swizzle(vector, lanes) if !self.is_object(vector) => {
                let values = self.value(vector)?;
                let pick = |index: &u8| values.get(usize::from(*index)).copied();
                lanes.iter().map(|index| pick(index).unwrap_or(zero(lane(ty)))).collect()
            }
            ExprKind::Prefix(operator, operand) => {
                let values = self.value(operand)?.into_iter();
                values.map(|value| self.prefix(*operator, value, ty)).collect()
            }
            ExprKind::Choose(mask, yes, no) if mask.ty.as_vector().is_some() => {
                let (masks, yes, no) = (self.value(mask)?, self.value(yes)?, self.value(no)?);
                let signed = ScalarType::integer(lane(ty).size(), true);
                let choose = |(mask_lane, (yes, no))| {
                    let bits = self.graph.reinterpret(mask_lane, lane(&mask.ty), signed);
                    let is_set = self.graph.compare(Operator::Less, true, bits, zero(signed));
                    self.graph.select(is_set, yes, no)
                };
                masks.into_iter().zip(yes.into_iter().zip(no)).map(choose).collect()
            }
            ExprKind::Choose(condition, yes, no) => {
                let condition = self.condition(condition)?;
                self.choose(condition, ty, |this, holds| this.value(if holds { yes } else { no }))?
            }
            ExprKind::Sequence(parts) => {
                parts.iter().try_fold(Values::new(), |_, part| self.value(part))?
            }
            ExprKind::Assign(target, value) => {
                let (values, place) = (self.value(value)?, self.place(target)?);
                self.store(&place, &values);
                values
            }
            ExprKind::Update(update) => self.update(update)?,
            ExprKind::Old | ExprKind::Operand => {
                let both = self.updates.last().expect("it is in an update");
                both[usize::from(matches!(*expr.node, ExprKind::Operand))].clone()
            }
            ExprKind::Call(function, arguments) => self.call(*function, arguments)?,
            ExprKind::Builtin(index, arguments) => {
                self.builtin(&self.module.builtins[*index], arguments)?
            }
            ExprKind::Print(pieces, unused) => smallvec![self.printf(pieces, unused)?],
            ExprKind::Aggregate(_) => {
                let address = self.address(expr)?;
                self.load(&self.place_at(address, ty))
            }
            _ => {
                let place = self.place(expr)?;
                self.load(&place)
            }
        })
    }

    /// The value of the type `ty` that `arm` gives for a condition that holds, or that does not.
    fn choose(
        &mut self,
        condition: SsaValue,
        ty: &Type,
        mut arm: impl FnMut(&mut Self, bool) -> Result<Values>,
    ) -> Result<Values> {
        if let Some(bits) = condition.bits() {
            return arm(self, bits != 0);
        }
        let address = self.slot(ty)?;
        let place = self.place_at(address, ty);
        let [yes, no, end] = [(); 3].map(|()| self.graph.new_block());
        self.graph.end(Exit::Branch(condition, yes, no), yes);
        for (holds, next) in [(true, no), (false, end)] {
            let values = arm(self, holds)?;
            self.store(&place, &values);
            self.graph.end(Exit::Jump(end), next);
        }
        Ok(self.load(&place))
    }

    fn update(&mut self, update: &CompoundAssignment) -> Result<Values> {
        let operand = self.value(&update.operand)?;
        let (old, place) = match self.bound(&update.target) {
            Some(counter) => (counter.clone(), None),
            None => {
                let place = self.place(&update.target)?;
                (self.load(&place), Some(place))
            }
        };
        self.updates.push([old.clone(), operand]);
        let new = self.value(&update.new)?;
        self.updates.pop();
        if let Some(place) = place {
            self.store(&place, &new);
        } else if let ExprKind::Variable(counter) = update.target.bare() {
            self.bindings.insert(*counter, VariableBinding::Values(new.clone()));
        }
        Ok(if update.gives_old { old } else { new })
    }

    /// Brings a result that may have left the range of a narrow `ty` back into it.
    pub(super) fn wrap(&mut self, value: SsaValue, ty: ScalarType) -> SsaValue {
        if ty.size() < 4 {
            self.graph.add(ScalarOp::Wrap(ty), ValueType::I32, &[value])
        } else {
            value
        }
    }

    pub(super) fn convert(
        &mut self,
        value: SsaValue,
        from: ScalarType,
        to: ScalarType,
    ) -> SsaValue {
        if from == to {
            return value;
        }
        if to == ScalarType::Bool {
            let holds = self.truth(value);
            return self.truth_value(holds, &to.into());
        }
        let integer = if from.is_integer() { from } else { to };
        let signed = is_signed(integer) || integer.size() < 4;
        let value = match ValueType::of(from) == ValueType::of(to) {
            true => value,
            false => self.graph.add(ScalarOp::Convert { signed }, ValueType::of(to), &[value]),
        };
        self.wrap(value, to)
    }

    fn prefix(&mut self, operator: Prefix, value: SsaValue, ty: &Type) -> SsaValue {
        let class = self.graph.class(value);
        let result = match operator {
            Prefix::Plus => return value,
            Prefix::Not => {
                let is_zero =
                    self.graph.compare(Operator::Equal, false, value, SsaValue::Const(class, 0));
                return self.truth_value(is_zero, ty);
            }
            Prefix::Minus if class.is_real() => self.graph.add(ScalarOp::Neg, class, &[value]),
            Prefix::Minus => self.graph.binary(ScalarOp::Sub, SsaValue::Const(class, 0), value),
            Prefix::Complement => {
                self.graph.binary(ScalarOp::Xor, value, SsaValue::constant(class, u64::MAX))
            }
        };
        self.wrap(result, lane(ty))
    }

    #[inline(never)]
    fn binary(
        &mut self,
        operator: Operator,
        (left, first): (&Expr, Values),
        right: &Expr,
        ty: &Type,
    ) -> Result<Values> {
        if operator.is_logical() && ty.as_vector().is_none() {
            let holds = self.truth(first[0]);
            return self.choose(holds, ty, |this, holds| {
                let settled = holds == (operator == Operator::LogicalOr);
                let result = if settled {
                    SsaValue::Const(ValueType::Bool, holds.into())
                } else {
                    this.condition(right)?
                };
                Ok(smallvec![this.truth_value(result, ty)])
            });
        }
        let op = if operator == Operator::Add { ScalarOp::Add } else { ScalarOp::Sub };
        let result = match (left.ty.pointee(), right.ty.pointee()) {
            (Some(to), Some(_)) if operator == Operator::Subtract => {
                let second = self.scalar(right)?;
                let bytes = self.graph.binary(ScalarOp::Sub, first[0], second);
                self.graph.binary(
                    ScalarOp::Div { signed: true },
                    bytes,
                    SsaValue::size(self.layout(to).size),
                )
            }
            (Some(to), None) => self.element(op, first[0], right, to)?,
            (None, Some(to)) => {
                let (base, count) =
                    (self.scalar(right)?, self.convert(first[0], lane(&left.ty), ScalarType::Long));
                let bytes =
                    self.graph.binary(ScalarOp::Mul, count, SsaValue::size(self.layout(to).size));
                self.graph.binary(ScalarOp::Add, base, bytes)
            }
            _ => {
                let pairs = first.into_iter().zip(self.value(right)?);
                return Ok(pairs
                    .map(|(a, b)| self.arithmetic(operator, lane(&left.ty), a, b, ty))
                    .collect());
            }
        };
        Ok(smallvec![result])
    }

    /// One lane of an operator on operands of the type `of`.
    fn arithmetic(
        &mut self,
        operator: Operator,
        of: ScalarType,
        a: SsaValue,
        mut b: SsaValue,
        ty: &Type,
    ) -> SsaValue {
        let signed = is_signed(of);
        if operator.shifts() {
            if self.graph.class(b).is_wide() {
                b = self.convert(b, ScalarType::Long, ScalarType::Int);
            }
            if of.size() < 4 {
                b = self.graph.binary(
                    ScalarOp::And,
                    b,
                    SsaValue::Const(ValueType::I32, 8 * of.size() as u64 - 1),
                );
            }
        } else if of.is_integer() && matches!(operator, Operator::Divide | Operator::Remainder) {
            b = self.divisor(a, b, of);
        }
        let op = match operator {
            Operator::Add => ScalarOp::Add,
            Operator::Subtract => ScalarOp::Sub,
            Operator::Multiply => ScalarOp::Mul,
            Operator::Divide => ScalarOp::Div { signed },
            Operator::Remainder => ScalarOp::Rem { signed },
            Operator::ShiftLeft => ScalarOp::Shl,
            Operator::ShiftRight => return self.graph.binary(ScalarOp::Shr { signed }, a, b),
            Operator::And => return self.graph.binary(ScalarOp::And, a, b),
            Operator::Or => return self.graph.binary(ScalarOp::Or, a, b),
            Operator::Xor => return self.graph.binary(ScalarOp::Xor, a, b),
            Operator::LogicalAnd | Operator::LogicalOr => {
                let (a, b) = (self.truth(a), self.truth(b));
                let op =
                    if operator == Operator::LogicalAnd { ScalarOp::And } else { ScalarOp::Or };
                let holds = self.graph.binary(op, a, b);
                return self.truth_value(holds, ty);
            }
            _ => {
                let holds = self.graph.compare(operator, signed, a, b);
                return self.truth_value(holds, ty);
            }
        };
        let result = self.graph.binary(op, a, b);
        self.wrap(result, of)
    }

    /// `b`, or 1 where the processor would trap. OpenCL leaves the result open, but allows no trap.
    fn divisor(&mut self, a: SsaValue, b: SsaValue, of: ScalarType) -> SsaValue {
        let class = ValueType::of(of);
        let mut equals = |value, bits| {
            self.graph.compare(Operator::Equal, false, value, SsaValue::constant(class, bits))
        };
        let mut traps = equals(b, 0);
        if is_signed(of) && of.size() >= 4 {
            let (lowest, minus_one) = (equals(a, 1 << (8 * of.size() - 1)), equals(b, u64::MAX));
            let overflows = self.graph.binary(ScalarOp::And, lowest, minus_one);
            traps = self.graph.binary(ScalarOp::Or, traps, overflows);
        }
        self.graph.select(traps, SsaValue::Const(class, 1), b)
    }
}
