//! Making expressions, and converting them between types.

use super::Parser;
use crate::fault::{Result, fail};
use crate::ir::{Expr, ExprKind, Prefix};
use crate::types::{Qualifiers, ScalarType, Type, TypeKind};

impl Expr {
    pub(crate) fn new(node: ExprKind, ty: impl Into<Type>) -> Self {
        Self { node: node.into(), ty: ty.into(), value: None, is_place: false }
    }

    pub(super) fn place(node: ExprKind, ty: Type) -> Self {
        Self { is_place: true, ..Self::new(node, ty) }
    }

    pub(super) fn integer(value: i128, scalar: ScalarType) -> Self {
        Self { value: Some(value), ..Self::new(ExprKind::Integer, scalar) }
    }

    pub(super) fn string(bytes: Vec<u8>) -> Self {
        let constant = Qualifiers { constant: true, ..Qualifiers::default() };
        let ty = Type::from(ScalarType::Char).qualify(constant).array(Some(bytes.len() + 1));
        Self::new(ExprKind::Text(bytes), ty)
    }

    /// The bytes of a string literal.
    pub(super) fn text(&self) -> Option<&[u8]> {
        if let ExprKind::Text(bytes) = self.bare() { Some(bytes) } else { None }
    }

    /// Its value: an array becomes a pointer, and qualifiers go.
    pub(super) fn read(self) -> Self {
        match self.ty.shape.clone() {
            TypeKind::Array(element, _) => {
                Self::new(ExprKind::Decay(self), TypeKind::Pointer(element))
            }
            shape => Self { ty: shape.into(), is_place: false, ..self },
        }
    }

    pub(super) fn parenthesized(self) -> Self {
        Self { node: ExprKind::Parenthesized(self.clone()).into(), ..self }
    }

    /// A member or lanes of this expression: `select` makes the node, and it has the type `ty`.
    pub(super) fn part(self, select: impl FnOnce(Self) -> ExprKind, ty: &Type) -> Self {
        let (is_place, ty) = (self.is_place, ty.qualify(self.ty.qualifiers));
        Self { is_place, ..Self::new(select(self), ty) }
    }

    fn converted(self, node: fn(Self) -> ExprKind, to: Type) -> Self {
        let value = self.value.zip(to.scalar().filter(|scalar| scalar.is_integer()));
        Self { value: value.map(|(value, scalar)| scalar.wrap(value)), ..Self::new(node(self), to) }
    }

    pub(super) fn cast(self, to: Type) -> Self {
        self.converted(ExprKind::Cast, to)
    }

    /// This scalar after one of the usual arithmetic conversions.
    pub(super) fn promoted(self, to: ScalarType) -> Self {
        if self.ty.scalar() == Some(to) {
            self
        } else {
            self.converted(ExprKind::Promote, to.into())
        }
    }

    /// The value of a number that is written out, with or without a sign.
    pub(super) fn literal(&self) -> Option<f64> {
        match self.bare() {
            ExprKind::Real(value) => Some(*value),
            ExprKind::Prefix(Prefix::Minus, inner) if self.value.is_none() => {
                Some(-inner.literal()?)
            }
            _ => self.value.map(|value| value as f64),
        }
    }
}

impl Parser<'_> {
    /// A value as a condition.
    pub(super) fn truth(&mut self, value: Expr) -> Result<Expr> {
        if value.ty.scalar().is_none() && value.ty.pointee().is_none() {
            fail!(self.at, "a condition must be a scalar or a pointer, not '{}'", value.ty.name());
        }
        self.widen(value)
    }

    /// Converts a value as an assignment does.
    pub(super) fn convert(&mut self, value: Expr, to: &Type) -> Result<Expr> {
        let to = to.unqualified();
        match (&value.ty.shape, &to.shape) {
            (TypeKind::Pointer(from), TypeKind::Pointer(target)) => {
                if let (Some(a), Some(b)) = (from.qualifiers.space, target.qualifiers.space)
                    && a != b
                {
                    let change = format!("{a:?} memory to one to {b:?}").to_lowercase();
                    fail!(self.at, "cannot convert a pointer to {change} memory");
                }
                let same = value.ty.is_identical(&to);
                Ok(if same { Expr { ty: to, ..value } } else { value.cast(to) })
            }
            _ if value.ty == to && !to.is_array() => Ok(value),
            (TypeKind::Number(ScalarType::Half, 1), TypeKind::Number(_, 1)) => {
                let wide = self.widen(value)?;
                self.convert(wide, &to)
            }
            (TypeKind::Number(_, 1), TypeKind::Number(ScalarType::Half, 1)) => self.narrow(value),
            (TypeKind::Number(_, 1), TypeKind::Number(_, 1))
            | (TypeKind::Pointer(_), TypeKind::Number(ScalarType::Bool, 1)) => Ok(value.cast(to)),
            (TypeKind::Number(..), TypeKind::Pointer(_)) if value.value == Some(0) => {
                Ok(Expr::integer(0, ScalarType::Int).cast(to))
            }
            (TypeKind::Number(_, 1), &TypeKind::Number(scalar, _)) => {
                Ok(Expr::new(ExprKind::Splat(self.convert(value, &scalar.into())?), to))
            }
            (TypeKind::Number(_, m), TypeKind::Number(_, n)) if m == n => {
                let (from, to) = (value.ty.name(), to.name());
                fail!(self.at, "cannot convert '{from}' to '{to}': use convert_{to} or as_{to}")
            }
            _ => fail!(self.at, "cannot convert '{}' to '{}'", value.ty.name(), to.name()),
        }
    }

    /// Converts a value as a cast does.
    pub(super) fn cast(&mut self, value: Expr, to: &Type) -> Result<Expr> {
        let to = to.unqualified();
        match (&value.ty.shape, &to.shape) {
            (_, TypeKind::Void) | (TypeKind::Pointer(_), TypeKind::Pointer(_)) => {
                Ok(value.cast(to))
            }
            (TypeKind::Pointer(_), _) if to.is_integer() => {
                Ok(value.cast(ScalarType::ULong.into()).cast(to))
            }
            (_, TypeKind::Pointer(_)) if value.ty.is_integer() && value.value != Some(0) => {
                Ok(value.cast(ScalarType::ULong.into()).cast(to))
            }
            // A cast makes true all ones in a vector.
            (TypeKind::Number(ScalarType::Bool, _), TypeKind::Number(_, 2..)) => {
                let ones = self.prefix(Prefix::Minus, value.cast(ScalarType::Int.into()))?;
                self.convert(ones, &to)
            }
            _ => self.convert(value, &to),
        }
    }
}
