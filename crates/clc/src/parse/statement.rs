//! Statements.

use super::declarator::Attributes;
use super::value::Expr;
use super::{Parser, mangle, specifier};
use crate::fault::{Position, Result, fail};
use crate::lex::Kind;
use crate::literal;
use crate::types::Scalar;

impl Parser<'_> {
    /// Reads declarations and statements, and the `}` after them.
    pub(super) fn block_items(&mut self) -> Result<()> {
        while !self.eat("}") {
            if self.peek().kind == Kind::End {
                return self.expect("}");
            } else if self.starts_declaration()? {
                self.declaration()?;
            } else {
                self.statement()?;
            }
        }
        Ok(())
    }

    fn starts_declaration(&mut self) -> Result<bool> {
        // Attributes can start a statement too, so look past them.
        let start = self.tokens;
        self.attributes(&mut Attributes::default())?;
        let (first, second) = (self.peek(), self.peek_second());
        self.tokens = start;
        // Two names in a row are a declaration with an unknown type.
        let unknown = [first, second].iter().all(|token| token.kind == Kind::Name)
            && !specifier::is_keyword(&first.text)
            && self.lookup(&first.text).is_none();
        Ok(unknown || self.starts_type(first) && !second.is(":"))
    }

    /// Reads one statement and writes exactly one.
    fn statement(&mut self) -> Result<()> {
        if self.labels()? && (self.peek().is("}") || self.starts_declaration()?) {
            return self.emit(self.at, ";");
        }
        self.nested(Self::unlabelled)
    }

    /// Reads labels, and tells whether there were any.
    fn labels(&mut self) -> Result<bool> {
        let mut any = false;
        loop {
            let token = self.peek();
            let label = if self.eat("case") {
                let value = self.constant("a case label")?;
                let scalar = if value < 0 { Scalar::Long } else { Scalar::ULong };
                format!("case (choice){}:", literal::write_integer(value, scalar))
            } else if self.eat("default") {
                "default:".into()
            } else if self.peek_second().is(":") && self.name().is_some() {
                mangle("u", &token.text) + ":"
            } else {
                return Ok(any);
            };
            self.expect(":")?;
            self.emit(token.at, &label)?;
            any = true;
        }
    }

    fn unlabelled(&mut self) -> Result<()> {
        let mut attributes = Attributes::default();
        self.attributes(&mut attributes)?;
        let unroll = match attributes.unroll {
            None => String::new(),
            Some(0) => "_Pragma(\"unroll\") ".into(),
            Some(count) => format!("_Pragma(\"unroll {count}\") "),
        };
        let (start, token) = (self.tokens, self.next());
        let at = token.at;
        let text = match &*token.text {
            "{" => {
                self.emit(at, "{")?;
                self.scoped(Self::block_items)?;
                return self.emit(self.at, "}");
            }
            "if" => return self.if_chain(at),
            "for" => return self.scoped(|this| this.for_loop(at, &unroll)),
            "switch" => return self.switch(at),
            "while" => {
                let condition = self.parenthesized_condition()?;
                self.emit(at, &format!("{unroll}while ({condition})"))?;
                return self.statement();
            }
            "do" => {
                self.emit(at, &format!("{unroll}do"))?;
                self.statement()?;
                self.expect("while")?;
                let (at, condition) = (self.at, self.parenthesized_condition()?);
                self.expect(";")?;
                return self.emit(at, &format!("while ({condition});"));
            }
            "break" | "continue" => token.text.to_string(),
            "goto" => format!("goto {}", mangle("u", &self.expect_name()?.text)),
            "return" => format!("return {}", self.returned()?),
            _ => {
                self.tokens = start;
                self.effect(";")?
            }
        };
        self.expect(";")?;
        self.emit(at, &(text + ";"))
    }

    /// Reads an expression whose value is not used, unless `end` is next.
    fn effect(&mut self, end: &str) -> Result<String> {
        Ok(if self.peek().is(end) { String::new() } else { self.expression()?.text })
    }

    fn returned(&mut self) -> Result<String> {
        let result = self.body.as_ref().expect("statements are in functions").result.clone();
        if !self.peek().is(";") {
            let value = self.full_operand()?;
            return Ok(self.convert(value, &result)?.text);
        }
        if !result.is_void() {
            fail!(self.at, "the function must return '{}'", result.name());
        }
        Ok(String::new())
    }

    fn condition(&mut self) -> Result<Expr> {
        let condition = self.full_operand()?;
        self.check_truth(&condition)?;
        Ok(condition)
    }

    fn parenthesized_condition(&mut self) -> Result<String> {
        self.expect("(")?;
        let condition = self.condition()?;
        self.expect(")")?;
        Ok(condition.text)
    }

    fn if_chain(&mut self, mut at: Position) -> Result<()> {
        for links in 1.. {
            let condition = self.parenthesized_condition()?;
            self.emit(at, &format!("if ({condition})"))?;
            self.statement()?;
            if !self.eat("else") {
                break;
            }
            self.emit(self.at, "else")?;
            if !self.eat("if") {
                return self.statement();
            }
            at = self.at;
            self.check_chain(links)?;
        }
        Ok(())
    }

    /// The first clause goes before the loop, as it may take several C++ statements.
    fn for_loop(&mut self, at: Position, unroll: &str) -> Result<()> {
        self.expect("(")?;
        self.emit(at, "{")?;
        if self.starts_declaration()? {
            self.declaration()?;
        } else {
            let first = self.effect(";")?;
            self.expect(";")?;
            self.emit(at, &(first + ";"))?;
        }
        let condition = if self.peek().is(";") { String::new() } else { self.condition()?.text };
        self.expect(";")?;
        let step = self.effect(")")?;
        self.expect(")")?;
        self.emit(at, &format!("{unroll}for (; {condition}; {step})"))?;
        self.statement()?;
        self.emit(self.at, "}")
    }

    /// C converts the labels to the type of the choice; C++ must be told to.
    fn switch(&mut self, at: Position) -> Result<()> {
        self.expect("(")?;
        let choice = self.full_operand()?;
        self.expect(")")?;
        let Some(scalar) = choice.ty.scalar().filter(|scalar| scalar.is_integer()) else {
            fail!(at, "switch needs an integer, not '{}'", choice.ty.name())
        };
        let scalar = scalar.max(Scalar::Int);
        self.emit(at, &format!("{{ typedef {scalar} choice; switch ((choice)({}))", choice.text))?;
        self.statement()?;
        self.emit(self.at, "}")
    }
}
