//! Statements.

use super::attribute::Attributes;
use super::{Parser, keywords};
use crate::fault::{Position, Result, fail};
use crate::ir::{Branch, Expr, Label, Loop, Statement, StatementKind};
use crate::lex::TokenKind;
use crate::types::ScalarType;

impl Parser<'_> {
    /// Reads declarations and statements, and the `}` after them.
    pub(super) fn block_items(&mut self) -> Result<Vec<Statement>> {
        let mut statements = Vec::new();
        while !self.eat("}") {
            if self.peek().kind == TokenKind::End {
                self.expect("}")?;
            } else if self.starts_declaration()? {
                statements.extend(self.declaration()?);
            } else {
                statements.push(self.statement()?);
            }
        }
        Ok(statements)
    }

    fn starts_declaration(&mut self) -> Result<bool> {
        // Attributes can start a statement too, so look past them.
        let start = self.tokens;
        self.attributes(&mut Attributes::default())?;
        let (first, second) = (self.peek(), self.peek_second());
        self.tokens = start;
        // Two names in a row are a declaration with an unknown type.
        let unknown = [first, second].iter().all(|token| token.kind == TokenKind::Name)
            && !keywords::is_keyword(&first.text)
            && self.lookup(&first.text).is_none();
        Ok(unknown || self.starts_type(first) && !second.is(":"))
    }

    fn statement(&mut self) -> Result<Statement> {
        let (at, labels) = (self.peek().at, self.labels()?);
        if labels.is_empty() {
            return self.nested(Self::unlabelled);
        }
        let inner = match self.peek().is("}") || self.starts_declaration()? {
            true => Statement { at: self.at, kind: StatementKind::Evaluate(None) },
            false => self.nested(Self::unlabelled)?,
        };
        Ok(Statement { at, kind: StatementKind::Labelled(labels, inner.into()) })
    }

    fn labels(&mut self) -> Result<Vec<(Position, Label)>> {
        let mut labels = Vec::new();
        loop {
            let token = self.peek();
            let label = if self.eat("case") {
                Label::Case(self.constant("a case label")?)
            } else if self.eat("default") {
                Label::Default
            } else if self.peek_second().is(":") && self.name().is_some() {
                Label::Named(token.text.clone())
            } else {
                return Ok(labels);
            };
            self.expect(":")?;
            labels.push((token.at, label));
        }
    }

    fn unlabelled(&mut self) -> Result<Statement> {
        let mut attributes = Attributes::default();
        self.attributes(&mut attributes)?;
        let (start, token) = (self.tokens, self.next());
        let (at, unroll) = (token.at, attributes.unroll);
        let kind = match &*token.text {
            "{" => StatementKind::Block(self.scoped(Self::block_items)?),
            "if" => self.if_chain(at)?,
            "for" => self.scoped(|this| this.for_loop(at, unroll))?,
            "switch" => self.switch(at)?,
            "while" => {
                let (condition, body) = (Some(self.parenthesized_condition()?), self.statement()?);
                StatementKind::Loop(
                    Loop { condition, tests_after: None, step: None, body, unroll }.into(),
                )
            }
            "do" => {
                let body = self.statement()?;
                self.expect("while")?;
                let (tests_after, condition) =
                    (Some(self.at), Some(self.parenthesized_condition()?));
                StatementKind::Loop(
                    Loop { condition, tests_after, step: None, body, unroll }.into(),
                )
            }
            "break" => StatementKind::Break,
            "continue" => StatementKind::Continue,
            "goto" => StatementKind::Goto(self.expect_name()?.text.clone()),
            "return" => StatementKind::Return(self.returned()?),
            _ => {
                self.tokens = start;
                StatementKind::Evaluate(self.effect(";")?)
            }
        };
        if !matches!(&*token.text, "{" | "if" | "for" | "switch" | "while") {
            self.expect(";")?;
        }
        Ok(Statement { at, kind })
    }

    /// Reads an expression whose value is not used, unless `end` is next.
    fn effect(&mut self, end: &str) -> Result<Option<Expr>> {
        (!self.peek().is(end)).then(|| self.expression()).transpose()
    }

    fn returned(&mut self) -> Result<Option<Expr>> {
        let result =
            self.module.functions[self.body.expect("statements are in functions")].result.clone();
        if !self.peek().is(";") {
            let value = self.full_operand()?;
            return self.convert(value, &result).map(Some);
        }
        if !result.is_void() {
            fail!(self.at, "the function must return '{}'", result.name());
        }
        Ok(None)
    }

    fn condition(&mut self) -> Result<Expr> {
        let condition = self.full_operand()?;
        self.truth(condition)
    }

    fn parenthesized_condition(&mut self) -> Result<Expr> {
        self.expect("(")?;
        let condition = self.condition()?;
        self.expect(")")?;
        Ok(condition)
    }

    fn if_chain(&mut self, mut at: Position) -> Result<StatementKind> {
        let mut branches = Vec::new();
        loop {
            let condition = self.parenthesized_condition()?;
            branches.push(Branch { at, condition, body: self.statement()? });
            if !self.eat("else") {
                return Ok(StatementKind::If(branches, None));
            }
            if !self.eat("if") {
                return Ok(StatementKind::If(branches, Some(self.statement()?.into())));
            }
            at = self.at;
            self.check_chain(branches.len())?;
        }
    }

    fn for_loop(&mut self, at: Position, unroll: Option<usize>) -> Result<StatementKind> {
        self.expect("(")?;
        let mut statements = if self.starts_declaration()? {
            self.declaration()?
        } else {
            let kind = StatementKind::Evaluate(self.effect(";")?);
            self.expect(";")?;
            vec![Statement { at, kind }]
        };
        let condition = (!self.peek().is(";")).then(|| self.condition()).transpose()?;
        self.expect(";")?;
        let step = self.effect(")")?;
        self.expect(")")?;
        let repeated = Loop { condition, tests_after: None, step, body: self.statement()?, unroll };
        statements.push(Statement { at, kind: StatementKind::Loop(repeated.into()) });
        Ok(StatementKind::Block(statements))
    }

    fn switch(&mut self, at: Position) -> Result<StatementKind> {
        self.expect("(")?;
        let choice = self.full_operand()?;
        self.expect(")")?;
        let Some(scalar) = choice.ty.scalar().filter(|scalar| scalar.is_integer()) else {
            fail!(at, "switch needs an integer, not '{}'", choice.ty.name())
        };
        Ok(StatementKind::Switch(
            choice.promoted(scalar.max(ScalarType::Int)),
            self.statement()?.into(),
        ))
    }
}
