//! The types and values of operators. On scalars C++ agrees with OpenCL C, but for the count of a
//! shift. On vectors the prelude's operators take two operands of one type.

use super::Parser;
use super::value::{Expr, Place};
use crate::fault::{Result, fail};
use crate::types::{Scalar, Shape, Type};

fn compares(operator: &str) -> bool {
    matches!(operator, "==" | "!=" | "<" | ">" | "<=" | ">=")
}

/// The result of an operator on two constants of one type, before it wraps.
fn fold(a: i128, operator: &str, b: i128) -> Option<i128> {
    Some(match operator {
        "+" => a + b,
        "-" => a - b,
        "*" => a.wrapping_mul(b),
        "/" => a.checked_div(b)?,
        "%" => a.checked_rem(b)?,
        "&" => a & b,
        "|" => a | b,
        "^" => a ^ b,
        "<<" => a << b,
        ">>" => a >> b,
        "==" => (a == b).into(),
        "!=" => (a != b).into(),
        "<" => (a < b).into(),
        ">" => (a > b).into(),
        "<=" => (a <= b).into(),
        ">=" => (a >= b).into(),
        _ => return None,
    })
}

/// The count of a shift of a `shifted`, reduced modulo its width.
fn shift_count(count: Expr, shifted: Scalar) -> Expr {
    let mask = 8 * shifted.size() as i128 - 1;
    match count.value {
        Some(value) => Expr::integer(value & mask, Scalar::Int),
        None => Expr::new(format!("(({}) & {mask})", count.text), Scalar::Int),
    }
}

impl Parser<'_> {
    pub(super) fn prefix(&self, operator: &str, operand: Expr) -> Result<Expr> {
        let ty: Type = match (operator, &operand.ty.shape) {
            ("!", Shape::Number(_, 1) | Shape::Pointer(_)) => self.int.into(),
            ("!", &Shape::Number(scalar, lanes)) => {
                Type::vector(Scalar::integer(scalar.size(), true), lanes)
            }
            (_, &Shape::Number(scalar, lanes)) if operator != "~" || scalar.is_integer() => {
                Type::vector(if lanes == 1 { scalar.max(Scalar::Int) } else { scalar }, lanes)
            }
            _ => fail!(self.at, "'{operator}' cannot take '{}'", operand.ty.name()),
        };
        let value = operand.value.zip(ty.scalar()).map(|(value, scalar)| match operator {
            "-" => scalar.wrap(-value),
            "~" => scalar.wrap(!value),
            "!" => (value == 0).into(),
            _ => value,
        });
        Ok(Expr { value, ..Expr::new(format!("{operator} {}", operand.text), ty) })
    }

    pub(super) fn binary(&self, mut left: Expr, operator: &str, mut right: Expr) -> Result<Expr> {
        let logical = matches!(operator, "&&" | "||");
        let shifts = matches!(operator, "<<" | ">>");
        let needs_integers = shifts || matches!(operator, "%" | "&" | "|" | "^");
        let fits = |scalar: &Scalar| !needs_integers || scalar.is_integer();
        let mut value = None;
        let ty: Type = match (&left.ty.shape, &right.ty.shape) {
            (Shape::Number(_, 1) | Shape::Pointer(_), Shape::Number(_, 1) | Shape::Pointer(_))
                if logical =>
            {
                let settled = left.value.filter(|value| (*value != 0) == (operator == "||"));
                value = settled.or(left.value.and(right.value)).map(|value| (value != 0).into());
                self.int.into()
            }
            (&Shape::Number(a, 1), &Shape::Number(b, 1)) if fits(&a) && fits(&b) => {
                let common = a.common(if shifts { a } else { b });
                if shifts {
                    right = shift_count(right, common);
                }
                let result = if compares(operator) { self.int } else { common };
                if let Some((a, b)) = left.value.zip(right.value) {
                    value = fold(common.wrap(a), operator, common.wrap(b)).map(|v| result.wrap(v));
                }
                result.into()
            }
            (Shape::Number(a, m), Shape::Number(b, n))
                if fits(a) && fits(b) && (!shifts || m == n || *n == 1) =>
            {
                if shifts && m == n {
                    right.text = format!("shift_counts<{a}>({})", right.text);
                    right.ty = left.ty.clone();
                }
                let (scalar, lanes) = self.unify_vectors(&mut left, &mut right)?;
                let tests = logical || compares(operator);
                Type::vector(
                    if tests { Scalar::integer(scalar.size(), true) } else { scalar },
                    lanes,
                )
            }
            (Shape::Pointer(_), _) | (_, Shape::Pointer(_)) if compares(operator) => {
                self.unify_pointers(&mut left, &mut right)?;
                self.int.into()
            }
            (Shape::Pointer(a), Shape::Pointer(b)) if operator == "-" && a == b => {
                self.layout(a)?;
                let text = format!("slong({} - {})", left.text, right.text);
                return Ok(Expr::new(text, Scalar::Long));
            }
            (Shape::Pointer(to), _) if matches!(operator, "+" | "-") && right.ty.is_integer() => {
                self.layout(to)?;
                left.ty
            }
            (_, Shape::Pointer(to)) if operator == "+" && left.ty.is_integer() => {
                self.layout(to)?;
                right.ty
            }
            _ => {
                let (a, b) = (left.ty.name(), right.ty.name());
                fail!(self.at, "'{operator}' cannot take '{a}' and '{b}'")
            }
        };
        left.text.extend([" ", operator, " ", &right.text]);
        Ok(Expr { value, ..Expr::new(left.text, ty) })
    }

    /// Converts `value` in place, if it is not a `ty` already.
    fn coerce(&self, value: &mut Expr, ty: &Type) -> Result<()> {
        let taken = std::mem::replace(value, Expr::new(String::new(), Shape::Void));
        *value = self.convert(taken, ty)?;
        Ok(())
    }

    /// Gives two numbers, of which one at least is a vector, the type of that vector.
    fn unify_vectors(&self, a: &mut Expr, b: &mut Expr) -> Result<(Scalar, u8)> {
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
    fn unify_pointers(&self, a: &mut Expr, b: &mut Expr) -> Result<()> {
        let first = a.ty.pointee().or(b.ty.pointee()).expect("one of the two is a pointer");
        let second = b.ty.pointee().unwrap_or(first);
        let (kept, other) = if first.is_void() { (second, first) } else { (first, second) };
        let ty = kept.qualify(other.qualifiers).requalify(&|own| own.space = None).pointer();
        self.coerce(a, &ty)?;
        self.coerce(b, &ty)
    }

    /// `condition ? yes : no`.
    pub(super) fn choose(&self, condition: Expr, mut yes: Expr, mut no: Expr) -> Result<Expr> {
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
        if let Some((mask, lanes)) = condition.ty.as_vector() {
            let fits = |(lane, n): (Scalar, u8)| lane.size() == mask.size() && n == lanes;
            if !mask.is_integer() || !yes.ty.as_vector().is_some_and(fits) {
                let (mask, ty) = (condition.ty.name(), yes.ty.name());
                fail!(self.at, "a '{mask}' cannot choose the lanes of a '{ty}'");
            }
            let text = format!("blend({}, {}, {})", condition.text, yes.text, no.text);
            return Ok(Expr::new(text, yes.ty));
        }
        self.check_truth(&condition)?;
        let value = condition.value.and_then(|value| if value != 0 { yes.value } else { no.value });
        let text = format!("{} ? {} : {}", condition.text, yes.text, no.text);
        Ok(Expr { value, ..Expr::new(text, yes.ty) })
    }

    fn check_writable(&self, target: &Expr) -> Result<()> {
        let object = match &target.place {
            Place::Lanes(_, lanes) if (1..lanes.len()).any(|i| lanes[..i].contains(&lanes[i])) => {
                fail!(self.at, "cannot assign to the same lane twice")
            }
            Place::Lanes(vector, _) => vector,
            _ => target,
        };
        if !matches!(object.place, Place::Object) || object.ty.is_array() {
            fail!(self.at, "the expression cannot be assigned to");
        }
        if object.ty.qualifiers.constant {
            fail!(self.at, "cannot assign to a read-only '{}'", target.ty.name());
        }
        self.check_access(&object.ty)
    }

    /// `target = value`, or with an `operator` that is not empty, `target operator= value`.
    pub(super) fn assign(&mut self, target: Expr, operator: &str, value: Expr) -> Result<Expr> {
        self.check_writable(&target)?;
        let ty = target.ty.unqualified();
        if operator.is_empty() {
            let value = self.convert(value, &ty)?;
            return Ok(Expr::new(target.store(&value.text), ty));
        }
        if ty.as_vector().is_some() {
            return self.update_vector(target, operator, value, false);
        }
        let value = match ty.scalar().filter(|_| value.ty.is_integer()) {
            Some(scalar) if matches!(operator, "<<" | ">>") => {
                shift_count(value, scalar.max(Scalar::Int))
            }
            _ => value,
        };
        let text = format!("{} {operator}= {}", target.text, value.text);
        // Only to check the types.
        self.convert(self.binary(self.read(target)?, operator, value)?, &ty)?;
        Ok(Expr::new(text, ty))
    }

    /// `++` or `--`, before or `after` its operand.
    pub(super) fn step(&mut self, target: Expr, operator: &str, after: bool) -> Result<Expr> {
        self.check_writable(&target)?;
        let text = match target.ty.shape {
            Shape::Number(_, 2..) => {
                let one = Expr::integer(1, Scalar::Int);
                return self.update_vector(target, &operator[..1], one, after);
            }
            Shape::Number(..) | Shape::Pointer(_) if after => format!("{}{operator}", target.text),
            Shape::Number(..) | Shape::Pointer(_) => format!("{operator}{}", target.text),
            _ => fail!(self.at, "'{operator}' cannot take '{}'", target.ty.name()),
        };
        Ok(Expr::new(text, target.ty.unqualified()))
    }
}
