//! Values of type `half`. Each operation on them is done in `float`, and its result is rounded.
//! For the operators and `sqrt` that is the correctly rounded result, since `float` has more than
//! twice the digits.

use super::Parser;
use crate::fault::Result;
use crate::ir::{Expr, ExprKind};
use crate::lex::{Token, TokenKind};
use crate::types::{ScalarType, Type};

/// The `half` that is nearest to `value`.
pub fn constant(value: f64) -> Expr {
    // The last of a half's 11 digits is worth this much, and adding `shift` rounds to that.
    let unit = f64::from_bits(value.abs().clamp(2f64.powi(-14), 65536.0).to_bits() >> 52 << 52);
    let shift = unit * 2f64.powi(52 - 10);
    let rounded = (value.abs() + shift - shift).copysign(value);
    Expr::new(ExprKind::Real(half::f16::from_f64(rounded).to_f64()), ScalarType::Half)
}

impl Parser<'_> {
    /// Calls the built-in function `name`, whatever the program means by that name.
    fn apply(&mut self, name: &str, value: Expr) -> Result<Expr> {
        self.call_builtin(&Token::new(TokenKind::Name, name, self.at), vec![value])
    }

    /// A value with `float` in place of `half`.
    pub(super) fn widen(&mut self, value: Expr) -> Result<Expr> {
        match value.literal() {
            _ if !value.ty.is_half() => Ok(value),
            Some(real) => Ok(Expr::new(ExprKind::Real(real), ScalarType::Float)),
            None => self.apply("__from_half", value),
        }
    }

    /// A number or a vector, rounded to `half`.
    pub(super) fn narrow(&mut self, value: Expr) -> Result<Expr> {
        match (value.literal(), value.ty.number()) {
            (Some(real), _) => Ok(constant(real)),
            (_, Some((ScalarType::Bool, _))) => self.narrow(value.cast(ScalarType::Int.into())),
            (_, number) => {
                let lanes = number.map_or(1, |(_, lanes)| lanes);
                self.apply(
                    &format!("convert_{}", Type::vector(ScalarType::Half, lanes).name()),
                    value,
                )
            }
        }
    }

    /// What an operation gives on `half`, from what it gave on `float`. If it `tests`, a vector
    /// of truth values gets the width of the operands.
    pub(super) fn half_result(&mut self, wide: Expr, tests: bool) -> Result<Expr> {
        match wide.ty.number() {
            Some((ScalarType::Float, _)) => self.narrow(wide),
            Some((ScalarType::Int, lanes @ 2..)) if tests => {
                Ok(wide.cast(Type::vector(ScalarType::Short, lanes)))
            }
            _ => Ok(wide),
        }
    }
}
