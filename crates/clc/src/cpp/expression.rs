//! Expressions. On scalars C++ agrees with OpenCL C, but for the count of a shift. On vectors the
//! prelude's operators take two operands of one type. What is written binds at least as tightly as
//! the source did.

use std::collections::BTreeMap;

use super::names::{is_class, is_volatile_class};
use super::{Printer, names, prelude};
use crate::escape::write_string;
use crate::fault::Result;
use crate::ir::{
    CompoundAssignment, Expr, ExprKind, Operator, PrintfPiece, ScalarType, Type, TypeKind,
};

fn indices(lanes: &[u8]) -> String {
    lanes.iter().map(u8::to_string).collect::<Vec<_>>().join(", ")
}

/// The type of a lane of a scalar or a vector.
fn lane(ty: &Type) -> ScalarType {
    ty.number().expect("the expression is a number").0
}

/// What goes before and after a value that is stored in `target`, an object of the type `ty`.
pub fn store(target: &str, ty: &Type) -> (String, &'static str) {
    if is_volatile_class(ty) {
        (format!("poke({target}, "), ")")
    } else {
        (format!("{target} = "), "")
    }
}

impl Printer<'_> {
    pub(super) fn between(&mut self, before: &str, inner: &Expr, after: &str) -> Result<()> {
        self.put(before);
        self.expression(inner)?;
        self.put(after);
        Ok(())
    }

    fn list(&mut self, before: &str, items: &[Expr], after: &str) -> Result<()> {
        self.put(before);
        for (index, item) in items.iter().enumerate() {
            self.between(if index > 0 { ", " } else { "" }, item, "")?;
        }
        self.put(after);
        Ok(())
    }

    /// Long rows of operators recurse through this function alone, so its frame is kept small.
    pub(super) fn expression(&mut self, expr: &Expr) -> Result<()> {
        match &*expr.node {
            ExprKind::Promote(inner) | ExprKind::Decay(inner) => self.expression(inner),
            ExprKind::Binary(operator, left, right) => {
                // The difference of two pointers has the host's type.
                let is_distance = *operator == Operator::Subtract && right.ty.pointee().is_some();
                self.put(if is_distance { "slong(" } else { "" });
                self.expression(left)?;
                self.out.extend([" ", operator.symbol(), " "]);
                self.right_operand(*operator, &left.ty, right)?;
                self.put(if is_distance { ")" } else { "" });
                Ok(())
            }
            ExprKind::Builtin(index, arguments) => {
                self.put(&prelude::spelling(&self.module.builtins[*index]));
                self.list("(", arguments, ")")
            }
            _ => self.other(expr),
        }
    }

    /// The count of a shift of a scalar is reduced modulo its width.
    fn right_operand(&mut self, operator: Operator, left: &Type, right: &Expr) -> Result<()> {
        let Some(shifted) = left.scalar().filter(|_| operator.shifts()) else {
            return self.expression(right);
        };
        let mask = 8 * shifted.max(ScalarType::Int).size() as i128 - 1;
        let Some(count) = right.value else {
            return self.between("((", right, &format!(") & {mask})"));
        };
        self.put(&(count & mask).to_string());
        Ok(())
    }

    fn other(&mut self, expr: &Expr) -> Result<()> {
        self.check_size(0)?;
        let ty = &expr.ty;
        match &*expr.node {
            ExprKind::Swizzle(vector, lanes) => {
                let (peek, end) =
                    if is_volatile_class(&vector.ty) { ("peek(", "))") } else { ("", ")") };
                self.between(&format!("pick<{}>({peek}", indices(lanes)), vector, end)?;
            }
            _ if !expr.is_place && is_class(ty) && self.module.is_volatile(expr) => {
                self.between("peek(", &Expr { is_place: true, ..expr.clone() }, ")")?;
            }
            ExprKind::Promote(_)
            | ExprKind::Decay(_)
            | ExprKind::Binary(..)
            | ExprKind::Builtin(..) => {
                self.expression(expr)?;
            }
            ExprKind::Integer => self.put(&names::integer(expr.value.unwrap_or(0), lane(ty))),
            ExprKind::Real(value) => self.put(&names::real(*value, lane(ty))),
            ExprKind::Text(bytes) => {
                self.put(&format!("((schar const*){})", write_string(bytes)));
            }
            ExprKind::Variable(index) => self.put(&names::of_variable(self.module, *index)),
            ExprKind::Parenthesized(inner) => self.between("(", inner, ")")?,
            ExprKind::Cast(inner) if ty.as_vector().is_some() => {
                self.between(&format!("cast_lanes<{}>(", lane(ty)), inner, ")")?;
            }
            ExprKind::Cast(inner) => self.between(&format!("({ty})("), inner, ")")?,
            ExprKind::Splat(inner) => {
                let (scalar, lanes) = ty.as_vector().expect("a splat is a vector");
                self.between(&format!("splat<{scalar}, {lanes}>("), inner, ")")?;
            }
            ExprKind::Join(parts) if parts.iter().all(|part| part.ty.scalar().is_some()) => {
                self.list(&format!("{ty}{{{{"), parts, "}}")?;
            }
            ExprKind::Join(parts) => self.list(&format!("join<{ty}>("), parts, ")")?,
            ExprKind::Aggregate(parts) => {
                self.put(&if ty.is_array() { String::new() } else { ty.to_string() });
                self.braces(ty, parts)?;
            }
            // It lives to the end of its block, where a C++ temporary would die with its expression.
            ExprKind::Object(value) => {
                let boxed = format!("box<{}>", value.ty);
                let object = self.temporary(&boxed);
                self.between(&format!("({object} = {boxed}{{"), value, "}).value")?;
            }
            ExprKind::Address(place) => self.between("&", place, "")?,
            ExprKind::Dereference(pointer) => self.between("(*", pointer, ")")?,
            ExprKind::Index(base, index) => {
                self.expression(base)?;
                self.between("[", index, "]")?;
            }
            ExprKind::Member(whole, index) => {
                let TypeKind::Record(record, _) = whole.ty.shape else { unreachable!("no record") };
                let name = names::of_member(&self.module.records[record], *index);
                self.between("", whole, &format!(".{name}"))?;
            }
            ExprKind::Lane(vector, index) => {
                self.expression(vector)?;
                self.between(".s[", index, "]")?;
            }
            ExprKind::Prefix(operator, operand) => {
                self.between(&format!("{} ", operator.symbol()), operand, "")?;
            }
            ExprKind::Choose(condition, yes, no) if condition.ty.as_vector().is_some() => {
                self.list("blend(", &[condition, yes, no].map(Expr::clone), ")")?;
            }
            ExprKind::Choose(condition, yes, no) => {
                self.expression(condition)?;
                self.between(" ? ", yes, " : ")?;
                self.expression(no)?;
            }
            ExprKind::Sequence(parts) => self.list("(", parts, ")")?,
            ExprKind::Assign(target, value) => match target.bare() {
                ExprKind::Swizzle(vector, lanes) => {
                    self.between(&format!("put<{}>(", indices(lanes)), vector, ", ")?;
                    self.between("", value, ")")?;
                }
                _ if is_volatile_class(&target.ty) => {
                    self.list("poke(", &[target, value].map(Expr::clone), ")")?;
                }
                _ => {
                    self.expression(target)?;
                    self.between(" = ", value, "")?;
                }
            },
            ExprKind::Update(update) => self.update(update)?,
            ExprKind::Old | ExprKind::Operand => {
                let (old, operand) = self.updates.last().cloned().expect("it is in an update");
                match *expr.node {
                    ExprKind::Old => self.put(&old),
                    _ => self.between("(", &operand, ")")?,
                }
            }
            ExprKind::Call(index, arguments) => {
                self.list(&format!("{}(", self.functions[*index]), arguments, ")")?;
            }
            ExprKind::Print(pieces, unused) => self.printf(pieces, unused)?,
        }
        Ok(())
    }

    /// C++ has neither C's designators nor its conversions inside braces, so all is in order.
    fn braces(&mut self, ty: &Type, parts: &BTreeMap<usize, Expr>) -> Result<()> {
        self.put("{");
        let mut next = 0;
        for (&index, part) in parts {
            match ty.shape {
                TypeKind::Record(record, _) if self.module.records[record].union && index > 0 => {
                    let name = names::of_member(&self.module.records[record], index);
                    self.put(&format!(".{name} = "));
                }
                _ => {
                    self.check_size(3 * (index - next))?;
                    self.put(&"{},".repeat(index - next));
                }
            }
            match &*part.node {
                ExprKind::Aggregate(inner) => self.braces(&part.ty, inner)?,
                _ => self.expression(part)?,
            }
            self.put(",");
            next = index + 1;
        }
        self.put("}");
        Ok(())
    }

    fn update(&mut self, update: &CompoundAssignment) -> Result<()> {
        let CompoundAssignment { target, operator, operand, new, gives_old } = update;
        let symbol = operator.symbol();
        if target.ty.as_vector().is_none() && !target.ty.is_half() && !operand.ty.is_half() {
            if *gives_old {
                return self.between("", target, &symbol.repeat(2));
            }
            self.between("", target, &format!(" {symbol}= "))?;
            return self.right_operand(*operator, &target.ty, operand);
        }
        // The prelude's types have no compound assignment, so a pointer keeps the target.
        let (object, lanes) = match target.bare() {
            ExprKind::Swizzle(vector, lanes) => (vector, Some(indices(lanes))),
            _ => (target, None),
        };
        let pointer = self.temporary(object.ty.clone().pointer());
        let whole =
            format!("{}(*{pointer})", if is_volatile_class(&object.ty) { "peek" } else { "" });
        let (old, (store, end)) = match lanes {
            Some(lanes) => {
                (format!("pick<{lanes}>({whole})"), (format!("put<{lanes}>(*{pointer}, "), ")"))
            }
            None => (whole, store(&format!("*{pointer}"), &object.ty)),
        };
        self.between(&format!("({pointer} = &"), object, ", ")?;
        let mut result = String::new();
        if *gives_old {
            let saved = self.temporary(target.ty.unqualified());
            self.put(&format!("{saved} = {old}, "));
            result = format!(", {saved}");
        }
        self.updates.push((old, operand.clone()));
        self.between(&store, new, &format!("{end}{result})"))?;
        self.updates.pop();
        Ok(())
    }

    /// CUDA and HIP know neither vectors nor `hh`.
    fn printf(&mut self, pieces: &[PrintfPiece], unused: &[Expr]) -> Result<()> {
        let (mut whole, mut values) = (Vec::new(), Vec::new());
        self.put("(");
        for piece in pieces {
            let (format, scalar, value) = match piece {
                PrintfPiece::Text(text) => {
                    whole.extend(
                        text.split(|byte| *byte == b'%').collect::<Vec<_>>().join(&b"%%"[..]),
                    );
                    continue;
                }
                PrintfPiece::Value { format, scalar, value } => (format, scalar, value),
            };
            let cast = scalar.map_or(String::new(), |scalar| format!("({scalar})"));
            let lanes = value.ty.as_vector().map_or(1, |(_, lanes)| lanes);
            whole.extend(vec![&**format; lanes.into()].join(",").bytes());
            if lanes == 1 {
                values.push((cast, Some(value)));
            } else {
                let vector = self.temporary(&value.ty);
                self.between(&format!("{vector} = "), value, ", ")?;
                values.extend((0..lanes).map(|i| (format!("{cast}{vector}.s[{i}]"), None)));
            }
        }
        unused.iter().try_for_each(|value| self.between("(void)(", value, "), "))?;
        self.put(&format!("::printf({}", write_string(&whole)));
        for (text, value) in values {
            self.put(&format!(", {text}"));
            value.into_iter().try_for_each(|value| self.between("(", value, ")"))?;
        }
        self.put(") < 0 ? -1 : 0)");
        Ok(())
    }
}
