//! Typed expressions, and conversions between types.

use super::Parser;
use crate::fault::{Fault, Result, fail};
use crate::literal;
use crate::types::{Qualifiers, Scalar, Shape, Type};

/// A translated expression.
#[derive(Clone)]
pub struct Expr {
    /// C++ that binds at least as tightly as the source did.
    pub text: String,
    pub ty: Type,
    /// Its value, if it is an integer constant.
    pub value: Option<i128>,
    pub place: Place,
}

/// What an expression refers to.
#[derive(Clone)]
pub enum Place {
    /// Nothing: it is a value.
    None,
    /// The object that its text refers to in C++.
    Object,
    /// Several lanes of a vector.
    Lanes(Box<Expr>, Vec<u8>),
    /// A string literal with these bytes before its NUL.
    Text(Vec<u8>),
}

impl Expr {
    pub fn new(text: String, ty: impl Into<Type>) -> Self {
        Self { text, ty: ty.into(), value: None, place: Place::None }
    }

    pub fn object(text: String, ty: Type) -> Self {
        Self { place: Place::Object, ..Self::new(text, ty) }
    }

    pub fn integer(value: i128, scalar: Scalar) -> Self {
        Self { value: Some(value), ..Self::new(literal::write_integer(value, scalar), scalar) }
    }

    pub fn string(bytes: Vec<u8>) -> Self {
        let constant = Qualifiers { constant: true, ..Qualifiers::default() };
        let ty = Type::from(Scalar::Char).qualify(constant).array(Some(bytes.len() + 1));
        let text = format!("((schar const*){})", literal::write_string(&bytes));
        Self { place: Place::Text(bytes), ..Self::new(text, ty) }
    }

    /// A member or lane of this expression: `suffix` selects it, and it has the type `ty`.
    pub fn part(self, suffix: &str, ty: &Type) -> Self {
        let place = if matches!(self.place, Place::Object) { Place::Object } else { Place::None };
        Self { place, ..Self::new(self.text + suffix, ty.qualify(self.ty.qualifiers)) }
    }

    fn cast(self, to: Type) -> Self {
        let value = self.value.zip(to.scalar().filter(|scalar| scalar.is_integer()));
        let value = value.map(|(value, scalar)| scalar.wrap(value));
        Self { value, ..Self::new(format!("({to})({})", self.text), to) }
    }
}

impl Parser<'_> {
    /// Refuses to load or store a `ty` that the prelude's types cannot express.
    pub(super) fn check_access(&self, ty: &Type) -> Result<()> {
        if ty.number().is_some_and(|(scalar, _)| scalar == Scalar::Half) {
            let what = "a value of type half (cl_khr_fp16; use vload_half and vstore_half)";
            return Err(Fault::refused(self.at, what));
        }
        let is_class = ty.as_vector().is_some() || matches!(ty.shape, Shape::Record(..));
        if is_class && ty.qualifiers.volatile {
            return Err(Fault::refused(self.at, format!("copying a volatile '{}'", ty.name())));
        }
        Ok(())
    }

    /// The value of `expr`: an array becomes a pointer, and qualifiers go.
    pub(super) fn read(&self, expr: Expr) -> Result<Expr> {
        self.check_access(&expr.ty)?;
        let ty = match expr.ty.shape {
            Shape::Array(element, _) => Shape::Pointer(element),
            shape => shape,
        };
        Ok(Expr { ty: ty.into(), place: Place::None, ..expr })
    }

    /// Checks that a value can be a condition.
    pub(super) fn check_truth(&self, value: &Expr) -> Result<()> {
        if value.ty.scalar().is_none() && value.ty.pointee().is_none() {
            fail!(self.at, "a condition must be a scalar or a pointer, not '{}'", value.ty.name());
        }
        Ok(())
    }

    /// Converts a value as an assignment does.
    pub(super) fn convert(&self, value: Expr, to: &Type) -> Result<Expr> {
        let to = to.unqualified();
        self.check_access(&to)?;
        match (&value.ty.shape, &to.shape) {
            (Shape::Pointer(from), Shape::Pointer(target)) => {
                if let (Some(a), Some(b)) = (from.qualifiers.space, target.qualifiers.space)
                    && a != b
                {
                    let change = format!("{a:?} memory to one to {b:?}").to_lowercase();
                    fail!(self.at, "cannot convert a pointer to {change} memory");
                }
                let same = value.ty.to_string() == to.to_string();
                Ok(if same { Expr { ty: to, ..value } } else { value.cast(to) })
            }
            _ if value.ty == to && !to.is_array() => Ok(value),
            (Shape::Number(_, 1), Shape::Number(_, 1))
            | (Shape::Pointer(_), Shape::Number(Scalar::Bool, 1)) => Ok(value.cast(to)),
            (Shape::Number(..), Shape::Pointer(_)) if value.value == Some(0) => {
                Ok(Expr::integer(0, Scalar::Int).cast(to))
            }
            (Shape::Number(_, 1), &Shape::Number(scalar, lanes)) => {
                let lane = self.convert(value, &scalar.into())?.text;
                Ok(Expr::new(format!("splat<{scalar}, {lanes}>({lane})"), to))
            }
            (Shape::Number(_, m), Shape::Number(_, n)) if m == n => {
                let (from, to) = (value.ty.name(), to.name());
                fail!(self.at, "cannot convert '{from}' to '{to}': use convert_{to} or as_{to}")
            }
            _ => fail!(self.at, "cannot convert '{}' to '{}'", value.ty.name(), to.name()),
        }
    }

    /// Converts a value as a cast does.
    pub(super) fn cast(&self, value: Expr, to: &Type) -> Result<Expr> {
        let to = to.unqualified();
        match (&value.ty.shape, &to.shape) {
            (_, Shape::Void) | (Shape::Pointer(_), Shape::Pointer(_)) => Ok(value.cast(to)),
            (Shape::Pointer(_), _) if to.is_integer() => {
                Ok(value.cast(Scalar::ULong.into()).cast(to))
            }
            (_, Shape::Pointer(_)) if value.ty.is_integer() && value.value != Some(0) => {
                Ok(value.cast(Scalar::ULong.into()).cast(to))
            }
            // A cast makes true all ones in a vector.
            (Shape::Number(Scalar::Bool, _), Shape::Number(_, 2..)) => {
                self.convert(Expr::new(format!("-int({})", value.text), Scalar::Int), &to)
            }
            _ => self.convert(value, &to),
        }
    }
}
