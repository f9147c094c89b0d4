//! Initializers and compound literals. A list is read into a tree, with every brace and conversion
//! that C lets the source leave out.

use std::collections::BTreeMap;

use super::Parser;
use crate::fault::{Fault, Result, fail};
use crate::ir::{Expr, ExprKind};
use crate::lex::TokenKind;
use crate::types::{ScalarType, Type, TypeKind};

enum Tree {
    Value(Expr),
    /// By the index of the element or member. The rest is zero.
    Parts(BTreeMap<usize, Tree>),
}

fn is_aggregate(ty: &Type) -> bool {
    matches!(ty.shape, TypeKind::Array(..) | TypeKind::Record(..))
}

fn holds_text(ty: &Type) -> bool {
    matches!(&ty.shape, TypeKind::Array(element, _)
        if matches!(element.scalar(), Some(ScalarType::Char | ScalarType::UChar)))
}

impl Parser<'_> {
    /// Reads the initial value of an object, and gives `ty` its length if it had none.
    pub(super) fn initializer(&mut self, ty: &mut Type) -> Result<Expr> {
        let tree = if self.eat("{") {
            self.braces(ty)?
        } else {
            let value = self.assignment()?;
            if !ty.is_array() {
                return self.convert(value.read(), ty);
            }
            self.leaf(value, ty)?
        };
        if let (TypeKind::Array(_, length @ None), Tree::Parts(parts)) = (&mut ty.shape, &tree) {
            *length = parts.last_key_value().map(|(last, _)| last + 1);
        }
        self.finish(tree, ty)
    }

    /// Reads the braces of `(ty){...}`.
    pub(super) fn compound_literal(&mut self, mut ty: Type) -> Result<Expr> {
        let value = self.initializer(&mut ty)?;
        self.layout(&ty)?;
        if self.body.is_none() || ty.number().is_some() {
            return Ok(value.parenthesized());
        }
        Ok(Expr::place(ExprKind::Object(value), ty))
    }

    /// The type of the element or member at `index`.
    fn part(&self, ty: &Type, index: usize) -> Option<Type> {
        match &ty.shape {
            TypeKind::Array(element, length) if length.is_none_or(|length| index < length) => {
                Some((**element).clone())
            }
            TypeKind::Record(record, _) => {
                Some(self.module.records[*record].members.get(index)?.ty.clone())
            }
            _ => None,
        }
    }

    fn part_at(&self, ty: &Type, path: &[usize]) -> Result<Type> {
        match path.iter().try_fold(ty.clone(), |ty, index| self.part(&ty, *index)) {
            Some(part) if !path.is_empty() || is_aggregate(&part) => Ok(part),
            _ => fail!(self.at, "the initializer goes past the end of '{}'", ty.name()),
        }
    }

    fn is_union(&self, ty: &Type) -> bool {
        matches!(ty.shape, TypeKind::Record(record, _) if self.module.records[record].union)
    }

    /// Reads a list whose `{` has been read.
    fn braces(&mut self, ty: &Type) -> Result<Tree> {
        if !is_aggregate(ty) || holds_text(ty) && self.peek().kind == TokenKind::String {
            let mut values = self.list("}", Self::assignment)?;
            if values.is_empty() {
                values.push(Expr::integer(0, ScalarType::Int));
            } else if ty.as_vector().is_some() && (values.len() > 1 || values[0].value != Some(0)) {
                return Ok(Tree::Value(self.join(ty, values)?));
            } else if values.len() > 1 {
                fail!(self.at, "the initializer goes past the end of '{}'", ty.name());
            }
            return self.leaf(values.remove(0), ty);
        }
        let mut tree = Tree::Parts(BTreeMap::new());
        // The indices that lead to the part that the next value goes to.
        let mut path = vec![0];
        self.list("}", |this| {
            if this.peek().is("[") || this.peek().is(".") {
                path = this.designators(ty)?;
            }
            let part = if this.eat("{") {
                let target = this.part_at(ty, &path)?;
                this.nested(|this| this.braces(&target))?
            } else {
                let value = this.assignment()?;
                let is_text = value.text().is_some();
                loop {
                    let target = this.part_at(ty, &path)?;
                    if !is_aggregate(&target)
                        || value.ty == target
                        || is_text && holds_text(&target)
                    {
                        break this.leaf(value, &target)?;
                    }
                    path.push(0);
                }
            };
            this.insert(&mut tree, ty, &path, part)?;
            this.advance(ty, &mut path)
        })?;
        Ok(tree)
    }

    fn designators(&mut self, ty: &Type) -> Result<Vec<usize>> {
        let mut path = Vec::new();
        while !self.eat("=") {
            let outer = self.part_at(ty, &path)?;
            if outer.is_array() && self.eat("[") {
                path.push(self.count("the index in an initializer")?);
                self.expect("]")?;
            } else if self.eat(".") {
                let name = self.expect_name()?;
                path.extend(self.member_path(&outer, name)?);
            } else {
                return Err(self.expected("'='"));
            }
        }
        Ok(path)
    }

    /// Moves `path` to the next part, leaving the inner aggregates that are full.
    fn advance(&self, ty: &Type, path: &mut Vec<usize>) -> Result<()> {
        while let Some(index) = path.pop() {
            let outer = self.part_at(ty, path)?;
            let next = if self.is_union(&outer) { usize::MAX } else { index.saturating_add(1) };
            if path.is_empty() || self.part(&outer, next).is_some() {
                path.push(next);
                break;
            }
        }
        Ok(())
    }

    fn insert(&self, tree: &mut Tree, ty: &Type, path: &[usize], part: Tree) -> Result<()> {
        let Some((&index, rest)) = path.split_first() else {
            *tree = part;
            return Ok(());
        };
        let Tree::Parts(parts) = tree else {
            return Err(Fault::refused(self.at, "overriding a part of an initialized structure"));
        };
        if self.is_union(ty) {
            parts.retain(|member, _| *member == index);
        }
        let below = parts.entry(index).or_insert_with(|| Tree::Parts(BTreeMap::new()));
        self.insert(below, &self.part_at(ty, &[index])?, rest, part)
    }

    /// One expression as the value of a whole `ty`.
    fn leaf(&mut self, value: Expr, ty: &Type) -> Result<Tree> {
        match (value.text(), &ty.shape, ty.innermost().scalar()) {
            (Some(bytes), TypeKind::Array(_, length), Some(scalar)) if holds_text(ty) => {
                let bytes = bytes.iter().chain(&[0]).take(length.unwrap_or(usize::MAX));
                let cast =
                    |byte: &u8| Tree::Value(Expr::integer(scalar.wrap((*byte).into()), scalar));
                Ok(Tree::Parts(bytes.map(cast).enumerate().collect()))
            }
            _ => Ok(Tree::Value(self.convert(value.read(), ty)?)),
        }
    }

    fn finish(&self, tree: Tree, ty: &Type) -> Result<Expr> {
        let parts = match tree {
            Tree::Value(value) => return Ok(value),
            Tree::Parts(parts) => parts.into_iter(),
        };
        let parts = parts.map(|(i, part)| Ok((i, self.finish(part, &self.part_at(ty, &[i])?)?)));
        Ok(Expr::new(ExprKind::Aggregate(parts.collect::<Result<_>>()?), ty.unqualified()))
    }
}
