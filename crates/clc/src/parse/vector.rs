//! Vector literals and swizzles.

use super::Parser;
use super::value::{Expr, Place};
use crate::fault::{Result, fail};
use crate::lex::Token;
use crate::types::{LANES, Scalar, Type};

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

fn indices(lanes: &[u8]) -> String {
    lanes.iter().map(u8::to_string).collect::<Vec<_>>().join(", ")
}

impl Expr {
    /// The given lanes of this vector of `scalar`.
    fn pick(self, scalar: Scalar, lanes: Vec<u8>) -> Self {
        if let [lane] = lanes[..] {
            return self.part(&format!(".s[{lane}]"), &scalar.into());
        }
        let text = format!("pick<{}>({})", indices(&lanes), self.text);
        let ty = Type::vector(scalar, lanes.len() as u8).qualify(self.ty.qualifiers);
        Self { place: Place::Lanes(self.into(), lanes), ..Self::new(text, ty) }
    }

    /// C++ that assigns `value` to this place.
    pub fn store(&self, value: &str) -> String {
        match &self.place {
            Place::Lanes(vector, lanes) => {
                format!("put<{}>({}, {value})", indices(lanes), vector.text)
            }
            _ => format!("{} = {value}", self.text),
        }
    }
}

impl Parser<'_> {
    pub(super) fn swizzle(
        &self,
        of: Expr,
        scalar: Scalar,
        length: u8,
        name: &Token,
    ) -> Result<Expr> {
        let Some(lanes) = selected(&name.text, length) else {
            fail!(name.at, "'{}' has no components {name}", of.ty.name())
        };
        if let Place::Lanes(vector, outer) = &of.place
            && let Some(lanes) = lanes.iter().map(|i| outer.get(usize::from(*i)).copied()).collect()
        {
            return Ok(vector.clone().pick(scalar, lanes));
        }
        Ok(of.pick(scalar, lanes))
    }

    /// Reads the parts of `(ty)(...)`, whose second `(` has been read.
    pub(super) fn vector_literal(&mut self, ty: &Type) -> Result<Expr> {
        let mut parts = self.list(")", Self::operand)?;
        match parts.len() {
            1 => {
                let value = self.cast(parts.remove(0), ty)?;
                Ok(Expr { text: format!("({})", value.text), ..value })
            }
            _ => self.join(ty, parts),
        }
    }

    /// The vector `ty` made of scalars and shorter vectors.
    pub(super) fn join(&self, ty: &Type, parts: Vec<Expr>) -> Result<Expr> {
        let (ty, mut given, mut texts) = (ty.unqualified(), 0, Vec::new());
        let (scalar, length) = ty.as_vector().expect("callers pass a vector type");
        for part in parts {
            let lanes = part.ty.as_vector().map_or(1, |(_, lanes)| lanes);
            given += usize::from(lanes);
            texts.push(self.convert(self.read(part)?, &Type::vector(scalar, lanes))?.text);
        }
        if given != usize::from(length) {
            fail!(self.at, "'{}' has {length} components, not {given}", ty.name());
        }
        let text = match texts.join(", ") {
            scalars if texts.len() == given => format!("{ty}{{{{{scalars}}}}}"),
            mixed => format!("join<{ty}>({mixed})"),
        };
        Ok(Expr::new(text, ty))
    }

    /// `target operator= value` on a vector or some of its lanes, evaluating `target` once. The
    /// result is the new value, or on request the old one.
    pub(super) fn update_vector(
        &mut self,
        target: Expr,
        operator: &str,
        value: Expr,
        gives_old: bool,
    ) -> Result<Expr> {
        let ty = target.ty.unqualified();
        let (scalar, _) = ty.as_vector().expect("callers pass a vector");
        let (vector, lanes) = match target.place {
            Place::Lanes(vector, lanes) => (*vector, Some(lanes)),
            _ => (target, None),
        };
        let pointer = self.temporary(vector.ty.clone().pointer())?;
        let mut place = Expr::object(format!("(*{pointer})"), vector.ty);
        if let Some(lanes) = lanes {
            place = place.pick(scalar, lanes);
        }
        let (mut before, mut after) = (format!("{pointer} = &{}", vector.text), String::new());
        if gives_old {
            let old = self.temporary(&ty)?;
            before += &format!(", {old} = {}", place.text);
            after = format!(", {old}");
        }
        let value = Expr { text: format!("({})", value.text), ..value };
        let new = self.binary(self.read(place.clone())?, operator, value)?;
        Ok(Expr::new(format!("({before}, {}{after})", place.store(&new.text)), ty))
    }
}
