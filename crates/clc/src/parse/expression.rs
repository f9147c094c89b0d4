//! The grammar of expressions.

use super::{Parser, Symbol, half, keywords};
use crate::fault::{Fault, Result, fail};
use crate::ir::{Expr, ExprKind, Operator, Prefix};
use crate::lex::{Token, TokenKind};
use crate::limits;
use crate::literal::{self, NumberLiteral};
use crate::types::{ScalarType, Type, TypeKind};

impl Parser<'_> {
    pub(super) fn check_chain(&self, links: usize) -> Result<()> {
        if links > limits::CHAIN {
            return Err(Fault::limit(self.at, "operators or branches in a row", limits::CHAIN));
        }
        Ok(())
    }

    /// Reads an integer constant. `what` names it in a fault.
    pub(super) fn constant(&mut self, what: &str) -> Result<i128> {
        let at = self.peek().at;
        match self.conditional()?.value {
            Some(value) => Ok(value),
            None => fail!(at, "{what} must be an integer constant"),
        }
    }

    /// Reads an expression without commas, for its value.
    pub(super) fn operand(&mut self) -> Result<Expr> {
        let expr = self.assignment()?;
        Ok(expr.read())
    }

    /// Reads an expression for its value.
    pub(super) fn full_operand(&mut self) -> Result<Expr> {
        let expr = self.expression()?;
        Ok(expr.read())
    }

    pub(super) fn expression(&mut self) -> Result<Expr> {
        let mut parts = vec![self.assignment()?];
        while self.eat(",") {
            self.check_chain(parts.len())?;
            parts.push(self.operand()?);
        }
        let last = parts[parts.len() - 1].clone();
        Ok(if parts.len() == 1 { last } else { Expr::new(ExprKind::Sequence(parts), last.ty) })
    }

    pub(super) fn assignment(&mut self) -> Result<Expr> {
        let target = self.conditional()?;
        let operator = match self.peek().text.strip_suffix('=') {
            Some(symbol @ ("" | "+" | "-" | "*" | "/" | "%" | "&" | "|" | "^" | "<<" | ">>")) => {
                Operator::from_symbol(symbol)
            }
            _ => return Ok(target),
        };
        self.next();
        let value = self.nested(Self::operand)?;
        match operator {
            Some(operator) => self.update(target, operator, value, false),
            None => self.assign(target, value),
        }
    }

    fn conditional(&mut self) -> Result<Expr> {
        let condition = self.binary_chain(1)?;
        if !self.eat("?") {
            return Ok(condition);
        }
        let yes = self.nested(Self::full_operand)?;
        self.expect(":")?;
        let no = self.nested(Self::conditional)?;
        self.choose(condition.read(), yes, no.read())
    }

    /// Reads operands joined by operators of at least the precedence `weakest`.
    fn binary_chain(&mut self, weakest: u8) -> Result<Expr> {
        let mut left = self.nested(Self::unary)?;
        let mut links = 0;
        while let Some(operator) = Operator::from_symbol(&self.peek().text)
            && operator.precedence() >= weakest
        {
            self.next();
            links += 1;
            self.check_chain(links)?;
            let right = self.binary_chain(operator.precedence() + 1)?;
            left = self.binary(left.read(), operator, right.read())?;
        }
        Ok(left)
    }

    /// Reads `(type)`, if that is next.
    fn parenthesized_type(&mut self) -> Result<Option<Type>> {
        if !(self.peek().is("(") && self.starts_type(self.peek_second())) {
            return Ok(None);
        }
        self.next();
        let ty = self.type_name()?;
        self.expect(")")?;
        Ok(Some(ty))
    }

    fn unary(&mut self) -> Result<Expr> {
        if let Some(ty) = self.parenthesized_type()? {
            let literal = if self.peek().is("{") {
                self.compound_literal(ty)?
            } else if ty.as_vector().is_some()
                && !self.starts_type(self.peek_second())
                && self.eat("(")
            {
                self.vector_literal(&ty)?
            } else {
                let value = self.nested(Self::unary)?;
                return self.cast(value.read(), &ty);
            };
            return self.postfix(literal);
        }
        match &*self.peek().text {
            operator @ ("+" | "-" | "~" | "!" | "*" | "&" | "++" | "--") => {
                self.next();
                let operand = self.nested(Self::unary)?;
                match operator {
                    "*" => self.dereference(operand),
                    "&" if operand.is_place && !matches!(operand.bare(), ExprKind::Swizzle(..)) => {
                        let pointer = operand.ty.clone().pointer();
                        self.check_nesting(pointer.depth())?;
                        self.note_writes(&operand, usize::MAX);
                        Ok(Expr::new(ExprKind::Address(operand), pointer))
                    }
                    "&" => fail!(self.at, "the expression has no address"),
                    "++" | "--" => self.step(operand, operator, false),
                    "+" => self.prefix(Prefix::Plus, operand.read()),
                    "-" => self.prefix(Prefix::Minus, operand.read()),
                    "~" => self.prefix(Prefix::Complement, operand.read()),
                    _ => self.prefix(Prefix::Not, operand.read()),
                }
            }
            operator @ ("sizeof" | "vec_step" | "_Alignof" | "__alignof__" | "__alignof") => {
                self.next();
                let ty = match self.parenthesized_type()? {
                    Some(ty) if self.peek().is("{") => self.compound_literal(ty)?.ty,
                    Some(ty) => ty,
                    None => self.nested(Self::unary)?.ty,
                };
                let layout = self.layout(&ty)?;
                let (value, scalar) = match (operator, ty.number()) {
                    ("sizeof", _) => (layout.size, ScalarType::ULong),
                    ("vec_step", Some((lane, _))) => (layout.size / lane.size(), ScalarType::Int),
                    ("vec_step", None) => fail!(self.at, "vec_step needs a scalar or a vector"),
                    _ => (layout.align, ScalarType::ULong),
                };
                Ok(Expr::integer(value as i128, scalar))
            }
            _ => {
                let primary = self.primary()?;
                self.postfix(primary)
            }
        }
    }

    fn dereference(&self, pointer: Expr) -> Result<Expr> {
        let pointer = pointer.read();
        match pointer.ty.pointee().cloned() {
            Some(ty) => Ok(Expr::place(ExprKind::Dereference(pointer), ty)),
            None => fail!(self.at, "'{}' is not a pointer", pointer.ty.name()),
        }
    }

    fn postfix(&mut self, mut expr: Expr) -> Result<Expr> {
        for links in 0.. {
            self.check_nesting(links)?;
            let operator = &*self.peek().text;
            if !matches!(operator, "[" | "." | "->" | "++" | "--") {
                break;
            }
            self.next();
            expr = match operator {
                "[" => self.subscript(expr)?,
                "." => self.member(expr)?,
                "->" => self.member(self.dereference(expr)?)?,
                _ => self.step(expr, operator, true)?,
            };
        }
        Ok(expr)
    }

    fn subscript(&mut self, base: Expr) -> Result<Expr> {
        let index = self.full_operand()?;
        self.expect("]")?;
        if let Some((scalar, _)) = base.ty.as_vector().filter(|_| index.ty.is_integer()) {
            let is_place = base.is_place && !matches!(base.bare(), ExprKind::Swizzle(..));
            return Ok(Expr {
                is_place,
                ..base.part(|it| ExprKind::Lane(it, index), &scalar.into())
            });
        }
        let base = base.read();
        let element = match (base.ty.pointee(), index.ty.pointee()) {
            (Some(element), _) if index.ty.is_integer() => element.clone(),
            (_, Some(element)) if base.ty.is_integer() => element.clone(),
            _ => fail!(self.at, "'{}' cannot be indexed by '{}'", base.ty.name(), index.ty.name()),
        };
        Ok(Expr::place(ExprKind::Index(base, index), element))
    }

    fn member(&mut self, mut expr: Expr) -> Result<Expr> {
        let name = self.expect_name()?;
        if let Some((scalar, lanes)) = expr.ty.as_vector() {
            return self.swizzle(expr, scalar, lanes, name);
        }
        for index in self.member_path(&expr.ty, name)? {
            if let TypeKind::Record(record, _) = expr.ty.shape {
                let member = &self.module.records[record].members[index];
                expr = expr.part(|it| ExprKind::Member(it, index), &member.ty);
            }
        }
        Ok(expr)
    }

    fn primary(&mut self) -> Result<Expr> {
        if let Some(name) = self.name() {
            return if self.eat("(") { self.call(name) } else { self.named_value(name) };
        }
        let token = self.peek();
        match token.kind {
            TokenKind::Number => Ok(match literal::number(self.next(), self.real)? {
                NumberLiteral::Integer(value, scalar) if self.int == ScalarType::Long => {
                    let unsigned = scalar == ScalarType::ULong || token.text.contains(['u', 'U']);
                    Expr::integer(value, ScalarType::integer(8, !unsigned))
                }
                NumberLiteral::Integer(value, scalar) => Expr::integer(value, scalar),
                NumberLiteral::Real(value, ScalarType::Half) => half::constant(value),
                NumberLiteral::Real(value, scalar) => Expr::new(ExprKind::Real(value), scalar),
            }),
            TokenKind::Char => match literal::bytes(self.next())?[..] {
                [byte] => Ok(Expr::integer(ScalarType::Char.wrap(byte.into()), self.int)),
                _ => Err(Fault::refused(token.at, "a character literal that is not one byte")),
            },
            TokenKind::String => {
                let mut bytes = Vec::new();
                while self.peek().kind == TokenKind::String {
                    bytes.extend(literal::bytes(self.next())?);
                }
                Ok(Expr::string(bytes))
            }
            _ if token.is("^") => Err(Fault::refused(token.at, "a block (device enqueue)")),
            _ if self.eat("(") => {
                if self.peek().is("{") {
                    return Err(Fault::refused(token.at, "a statement expression"));
                }
                let inner = self.expression()?;
                self.expect(")")?;
                Ok(inner.parenthesized())
            }
            _ => Err(self.expected("an expression")),
        }
    }

    fn named_value(&self, name: &Token) -> Result<Expr> {
        match (self.lookup(&name.text), &self.body) {
            (Some(Symbol::Value(value)), _) => Ok(value.clone()),
            (Some(Symbol::Functions(_)), _) => {
                Err(Fault::refused(name.at, format!("a pointer to the function {name}")))
            }
            _ if self.starts_type(name) => fail!(name.at, "expected a value, not the type {name}"),
            _ if name.is("true") || name.is("false") => {
                Ok(Expr::integer(name.is("true").into(), ScalarType::Bool))
            }
            _ if name.is("__infinity") => {
                Ok(Expr::new(ExprKind::Real(f64::INFINITY), ScalarType::Float))
            }
            _ if name.is("__not_a_number") => {
                Ok(Expr::new(ExprKind::Real(f64::NAN), ScalarType::Float))
            }
            (_, Some(body)) if name.is("__func__") => {
                Ok(Expr::string(self.module.functions[*body].name.as_bytes().into()))
            }
            _ => match keywords::refusal(name) {
                Some(fault) => Err(fault),
                None => fail!(name.at, "use of the undeclared identifier {name}"),
            },
        }
    }
}
