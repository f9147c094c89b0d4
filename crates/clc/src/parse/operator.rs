//! The types and values of operators.

use super::Parser;
use crate::fault::{Result, fail};
use crate::ir::{CompoundAssignment, Expr, ExprKind, Operator, Prefix};
use crate::types::{ScalarType, Type, TypeKind};

/// The result of an operator on two constants, before it wraps.
fn fold(a: i128, operator: Operator, b: i128, common: ScalarType) -> Option<i128> {
    let count = b & (8 * common.size() as i128 - 1);
    Some(match operator {
        Operator::Add => a + b,
        Operator::Subtract => a - b,
        Operator::Multiply => a.wrapping_mul(b),
        Operator::Divide => a.checked_div(b)?,
        Operator::Remainder => a.checked_rem(b)?,
        Operator::And => a & b,
        Operator::Or => a | b,
        Operator::Xor => a ^ b,
        Operator::ShiftLeft => a << count,
        Operator::ShiftRight => a >> count,
        Operator::Equal => (a == b).into(),
        Operator::Unequal => (a != b).into(),
        Operator::Less => (a < b).into(),
        Operator::Greater => (a > b).into(),
        Operator::AtMost => (a <= b).into(),
        Operator::AtLeast => (a >= b).into(),
        Operator::LogicalAnd | Operator::LogicalOr => return None,
    })
}

impl Parser<'_> {
    pub(super) fn prefix(&mut self, operator: Prefix, mut operand: Expr) -> Result<Expr> {
        if operand.ty.is_half() && operator != Prefix::Complement {
            let wide = self.widen(operand)?;
            let result = self.prefix(operator, wide)?;
            return self.half_result(result, true);
        }
        let ty: Type = match (operator, &operand.ty.shape) {
            (Prefix::Not, TypeKind::Number(_, 1) | TypeKind::Pointer(_)) => self.int.into(),
            (Prefix::Not, &TypeKind::Number(scalar, lanes)) => {
                Type::vector(ScalarType::integer(scalar.size(), true), lanes)
            }
            (_, &TypeKind::Number(scalar, lanes))
                if operator != Prefix::Complement || scalar.is_integer() =>
            {
                if lanes == 1 {
                    operand = operand.promoted(scalar.max(ScalarType::Int));
                }
                operand.ty.clone()
            }
            _ => fail!(self.at, "'{}' cannot take '{}'", operator.symbol(), operand.ty.name()),
        };
        let value = operand.value.zip(ty.scalar()).map(|(value, scalar)| match operator {
            Prefix::Plus => value,
            Prefix::Minus => scalar.wrap(-value),
            Prefix::Complement => scalar.wrap(!value),
            Prefix::Not => (value == 0).into(),
        });
        Ok(Expr { value, ..Expr::new(ExprKind::Prefix(operator, operand), ty) })
    }

    pub(super) fn binary(
        &mut self,
        mut left: Expr,
        operator: Operator,
        mut right: Expr,
    ) -> Result<Expr> {
        use Operator::{Add, And, LogicalOr, Or, Remainder, Subtract, Xor};
        let (logical, shifts) = (operator.is_logical(), operator.shifts());
        let needs_integers = shifts || matches!(operator, Remainder | And | Or | Xor);
        let fits = |scalar: &ScalarType| !needs_integers || scalar.is_integer();
        let mut value = None;
        let ty: Type = match (&left.ty.shape, &right.ty.shape) {
            (
                TypeKind::Number(_, 1) | TypeKind::Pointer(_),
                TypeKind::Number(_, 1) | TypeKind::Pointer(_),
            ) if logical => {
                let settled = left.value.filter(|value| (*value != 0) == (operator == LogicalOr));
                value = settled.or(left.value.and(right.value)).map(|value| (value != 0).into());
                (left, right) = (self.widen(left)?, self.widen(right)?);
                self.int.into()
            }
            (&TypeKind::Number(a, 1), &TypeKind::Number(b, 1)) if fits(&a) && fits(&b) => {
                let common = a.common(if shifts { a } else { b });
                left = self.promote(left, common)?;
                if !shifts {
                    right = self.promote(right, common)?;
                }
                let result = if operator.compares() { self.int } else { common };
                if let Some((a, b)) = left.value.zip(right.value) {
                    value = fold(a, operator, b, common).map(|value| result.wrap(value));
                }
                result.into()
            }
            (TypeKind::Number(a, m), TypeKind::Number(b, n))
                if fits(a) && fits(b) && (!shifts || m == n || *n == 1) =>
            {
                if shifts && m == n {
                    right = right.cast(left.ty.clone());
                }
                let (scalar, lanes) = self.unify_vectors(&mut left, &mut right)?;
                let tests = logical || operator.compares();
                Type::vector(
                    if tests { ScalarType::integer(scalar.size(), true) } else { scalar },
                    lanes,
                )
            }
            (TypeKind::Pointer(_), _) | (_, TypeKind::Pointer(_)) if operator.compares() => {
                self.unify_pointers(&mut left, &mut right)?;
                self.int.into()
            }
            (TypeKind::Pointer(a), TypeKind::Pointer(b)) if operator == Subtract && a == b => {
                self.layout(a)?;
                ScalarType::Long.into()
            }
            (TypeKind::Pointer(to), _)
                if matches!(operator, Add | Subtract) && right.ty.is_integer() =>
            {
                self.layout(to)?;
                left.ty.clone()
            }
            (_, TypeKind::Pointer(to)) if operator == Add && left.ty.is_integer() => {
                self.layout(to)?;
                right.ty.clone()
            }
            _ => {
                let (a, b) = (left.ty.name(), right.ty.name());
                fail!(self.at, "'{}' cannot take '{a}' and '{b}'", operator.symbol())
            }
        };
        if left.ty.is_half() {
            let (left, right) = (self.widen(left)?, self.widen(right)?);
            let result = self.binary(left, operator, right)?;
            return self.half_result(result, true);
        }
        Ok(Expr { value, ..Expr::new(ExprKind::Binary(operator, left, right), ty) })
    }

    /// Applies one of the usual arithmetic conversions to a scalar.
    fn promote(&mut self, value: Expr, to: ScalarType) -> Result<Expr> {
        if to == ScalarType::Half || value.ty.is_half() {
            return self.convert(value, &to.into());
        }
        Ok(value.promoted(to))
    }

    /// Converts `value` in place, if it is not a `ty` already.
    fn coerce(&mut self, value: &mut Expr, ty: &Type) -> Result<()> {
        *value = self.convert(value.clone(), ty)?;
        Ok(())
    }

    /// Gives two numbers, of which one at least is a vector, the type of that vector.
    fn unify_vectors(&mut self, a: &mut Expr, b: &mut Expr) -> Result<(ScalarType, u8)> {
        let (vector, other) = if a.ty.as_vector().is_some() { (a, b) } else { (b, a) };
        match (vector.ty.as_vector(), other.ty.number()) {
            (Some((lane, lanes)), Some((scalar, _)))
                if scalar.is_integer() || !lane.is_integer() =>
            {
                self.coerce(other, &vector.ty)?;
                Ok((lane, lanes))
            }
            _ => fail!(self.at, "cannot mix '{}' and '{}'", vector.ty.name(), other.ty.name()),
        }
    }

    /// Gives two pointers, or a pointer and a null constant, one type.
    fn unify_pointers(&mut self, a: &mut Expr, b: &mut Expr) -> Result<()> {
        let first = a.ty.pointee().or(b.ty.pointee()).expect("one of the two is a pointer");
        let second = b.ty.pointee().unwrap_or(first);
        let (kept, other) = if first.is_void() { (second, first) } else { (first, second) };
        let ty = kept.qualify(other.qualifiers).requalify(&|own| own.space = None).pointer();
        self.coerce(a, &ty)?;
        self.coerce(b, &ty)
    }

    /// `condition ? yes : no`.
    pub(super) fn choose(&mut self, condition: Expr, mut yes: Expr, mut no: Expr) -> Result<Expr> {
        if yes.ty.as_vector().is_some() || no.ty.as_vector().is_some() {
            self.unify_vectors(&mut yes, &mut no)?;
        } else if yes.ty.pointee().is_some() || no.ty.pointee().is_some() {
            self.unify_pointers(&mut yes, &mut no)?;
        } else {
            let ty = match (yes.ty.scalar().zip(no.ty.scalar()), condition.ty.as_vector()) {
                (Some((a, b)), Some((_, lanes))) => Type::vector(a.max(b), lanes),
                (Some((a, b)), None) => a.common(b).into(),
                _ => yes.ty.clone(),
            };
            self.coerce(&mut yes, &ty)?;
            self.coerce(&mut no, &ty)?;
        }
        let ty = yes.ty.clone();
        if let Some((mask, lanes)) = condition.ty.as_vector() {
            let fits = |(lane, n): (ScalarType, u8)| lane.size() == mask.size() && n == lanes;
            if !mask.is_integer() || !ty.as_vector().is_some_and(fits) {
                let (mask, ty) = (condition.ty.name(), ty.name());
                fail!(self.at, "a '{mask}' cannot choose the lanes of a '{ty}'");
            }
            return Ok(Expr::new(ExprKind::Choose(condition, yes, no), ty));
        }
        let condition = self.truth(condition)?;
        let value = condition.value.and_then(|value| if value != 0 { yes.value } else { no.value });
        Ok(Expr { value, ..Expr::new(ExprKind::Choose(condition, yes, no), ty) })
    }

    /// Counts `writes` against the variable that `place` is, or is a part of.
    pub(super) fn note_writes(&mut self, place: &Expr, writes: usize) {
        match place.bare() {
            ExprKind::Variable(index) => {
                let count = &mut self.module.variables[*index].writes;
                *count = count.saturating_add(writes);
            }
            ExprKind::Member(whole, _) | ExprKind::Lane(whole, _) | ExprKind::Swizzle(whole, _) => {
                self.note_writes(whole, writes);
            }
            _ => {}
        }
    }

    fn check_writable(&mut self, target: &Expr) -> Result<()> {
        let object = match target.bare() {
            ExprKind::Swizzle(_, lanes)
                if (1..lanes.len()).any(|i| lanes[..i].contains(&lanes[i])) =>
            {
                fail!(self.at, "cannot assign to the same lane twice")
            }
            ExprKind::Swizzle(vector, _) => vector,
            _ => target,
        };
        if !target.is_place
            || matches!(object.bare(), ExprKind::Swizzle(..))
            || object.ty.is_array()
        {
            fail!(self.at, "the expression cannot be assigned to");
        }
        if object.ty.qualifiers.constant {
            fail!(self.at, "cannot assign to a read-only '{}'", target.ty.name());
        }
        if self.body.is_none() {
            fail!(self.at, "the expression is not constant");
        }
        self.note_writes(target, 1);
        Ok(())
    }

    /// `target = value`.
    pub(super) fn assign(&mut self, target: Expr, value: Expr) -> Result<Expr> {
        self.check_writable(&target)?;
        let ty = target.ty.unqualified();
        Ok(Expr::new(ExprKind::Assign(target, self.convert(value, &ty)?), ty))
    }

    /// `target operator= operand`. The result is the new value, or on request the old one.
    pub(super) fn update(
        &mut self,
        target: Expr,
        operator: Operator,
        operand: Expr,
        gives_old: bool,
    ) -> Result<Expr> {
        self.check_writable(&target)?;
        let ty = target.ty.unqualified();
        let given = Expr { node: ExprKind::Operand.into(), ..operand.clone() };
        let new = self.binary(Expr::new(ExprKind::Old, ty.clone()), operator, given)?;
        let new = self.convert(new, &ty)?;
        Ok(Expr::new(
            ExprKind::Update(CompoundAssignment { target, operator, operand, new, gives_old }),
            ty,
        ))
    }

    /// `++` or `--`, before or `after` its operand.
    pub(super) fn step(&mut self, target: Expr, symbol: &str, after: bool) -> Result<Expr> {
        if matches!(target.ty.shape, TypeKind::Void | TypeKind::Record(..)) {
            fail!(self.at, "'{symbol}' cannot take '{}'", target.ty.name());
        }
        let operator = if symbol == "++" { Operator::Add } else { Operator::Subtract };
        let update = self.update(target, operator, Expr::integer(1, ScalarType::Int), after)?;
        Ok(if after { update } else { update.parenthesized() })
    }
}
