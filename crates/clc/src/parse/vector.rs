//! Vector literals and swizzles.

use super::Parser;
use crate::fault::{Result, fail};
use crate::ir::{Expr, ExprKind};
use crate::lex::Token;
use crate::types::{LANES, ScalarType, Type};

/// The lanes that `name` selects from a vector of `length`. A vector of three has a hidden fourth,
/// which only `hi` and `odd` reach.
fn selected(name: &str, length: u8) -> Option<Vec<u8>> {
    let half = length.div_ceil(2);
    let lanes: Vec<u8> = match name {
        "lo" => return Some((0..half).collect()),
        "hi" => return Some((half..2 * half).collect()),
        "even" => return Some((0..half).map(|i| 2 * i).collect()),
        "odd" => return Some((0..half).map(|i| 2 * i + 1).collect()),
        _ => match name.strip_prefix(['s', 'S']) {
            Some(digits) => digits.chars().map(|c| Some(c.to_digit(16)? as u8)).collect(),
            None => ["xyzw", "rgba"].iter().find_map(|letters| {
                name.chars().map(|c| Some(letters.find(c)? as u8)).collect::<Option<_>>()
            }),
        }?,
    };
    let count = u8::try_from(lanes.len()).ok()?;
    let valid = (count == 1 || LANES.contains(&count)) && lanes.iter().all(|lane| *lane < length);
    valid.then_some(lanes)
}

impl Expr {
    /// The given lanes of this vector of `scalar`.
    pub(crate) fn pick(self, scalar: ScalarType, lanes: Vec<u8>) -> Self {
        let ty = Type::vector(scalar, lanes.len() as u8);
        match lanes[..] {
            [lane] => {
                self.part(|it| ExprKind::Lane(it, Self::integer(lane.into(), ScalarType::Int)), &ty)
            }
            _ => self.part(|it| ExprKind::Swizzle(it, lanes), &ty),
        }
    }
}

impl Parser<'_> {
    pub(super) fn swizzle(
        &self,
        of: Expr,
        scalar: ScalarType,
        length: u8,
        name: &Token,
    ) -> Result<Expr> {
        let Some(lanes) = selected(&name.text, length) else {
            fail!(name.at, "'{}' has no components {name}", of.ty.name())
        };
        if let ExprKind::Swizzle(vector, outer) = of.bare()
            && let Some(lanes) = lanes.iter().map(|i| outer.get(usize::from(*i)).copied()).collect()
        {
            return Ok(Expr { is_place: of.is_place, ..vector.clone().pick(scalar, lanes) });
        }
        Ok(of.pick(scalar, lanes))
    }

    /// Reads the parts of `(ty)(...)`, whose second `(` has been read.
    pub(super) fn vector_literal(&mut self, ty: &Type) -> Result<Expr> {
        let mut parts = self.list(")", Self::operand)?;
        match parts.len() {
            1 => Ok(self.cast(parts.remove(0), ty)?.parenthesized()),
            _ => self.join(ty, parts),
        }
    }

    /// The vector `ty` made of scalars and shorter vectors.
    pub(super) fn join(&mut self, ty: &Type, parts: Vec<Expr>) -> Result<Expr> {
        let (ty, mut given, mut converted) = (ty.unqualified(), 0, Vec::new());
        let (scalar, length) = ty.as_vector().expect("callers pass a vector type");
        for part in parts {
            let lanes = part.ty.as_vector().map_or(1, |(_, lanes)| lanes);
            given += usize::from(lanes);
            converted.push(self.convert(part.read(), &Type::vector(scalar, lanes))?);
        }
        if given != usize::from(length) {
            fail!(self.at, "'{}' has {length} components, not {given}", ty.name());
        }
        Ok(Expr::new(ExprKind::Join(converted), ty))
    }
}
