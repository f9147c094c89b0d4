//! Parses and types OpenCL C, writing C++ in the same pass.
//!
//! Type definitions and enumerations are resolved here and never reach the output. Structures move
//! to the top. Every name of the user's gets a prefix, so none can clash with a C++ keyword, the
//! prelude, or the compiler's own macros. Each statement stays on its line.

mod declaration;
mod declarator;
mod expression;
mod function;
mod initializer;
mod operator;
mod printf;
mod specifier;
mod statement;
mod value;
mod vector;

use std::collections::HashMap;
use std::rc::Rc;

use anyq_hal::{Language, Signature};

pub use self::expression::precedence;
use self::function::{Function, Kernel};
use self::value::Expr;
use crate::builtin::Builtins;
use crate::fault::{FILE, Fault, Position, Result, fail};
use crate::lex::{Kind, Token};
use crate::limits;
use crate::options::Options;
use crate::types::{Layout, Record, Scalar, Type};

/// What a name stands for.
enum Symbol {
    Type(Type),
    /// A variable or an enumerator.
    Value(Expr),
    /// An index into [`Parser::functions`].
    Function(usize),
}

#[derive(Default)]
struct Scope {
    names: HashMap<Rc<str>, Symbol>,
    tags: HashMap<Rc<str>, Type>,
}

/// The function whose body is being read.
struct Body {
    name: Rc<str>,
    result: Type,
    /// Declarations to put at its start.
    temporaries: String,
    /// Declarations to put before it.
    statics: String,
}

struct Parser<'a> {
    /// What is left to read. The closing [`Kind::End`] is never taken off.
    tokens: &'a [Token],
    /// The place of the last token read.
    at: Position,
    options: &'a Options,
    /// The type of truth values and small literals: `int`, or `long` in `#if`.
    int: Scalar,
    depth: usize,
    scopes: Vec<Scope>,
    records: Vec<Record>,
    functions: Vec<Function>,
    kernels: Vec<Kernel>,
    builtins: Builtins,
    body: Option<Body>,
    /// The number of names made up so far.
    fresh: usize,
    /// The C++ of the structures and unions.
    definitions: String,
    /// The C++ of the variables and functions.
    out: String,
    /// The line of the source that the end of `out` stands for.
    line: u32,
}

/// The C++ of a whole program, and its kernels.
pub fn program(
    tokens: &[Token],
    options: &Options,
    target: Language,
) -> Result<(String, Vec<Signature>)> {
    let mut parser = Parser::new(tokens, options, Scalar::Int);
    while parser.peek().kind != Kind::End {
        if !parser.eat(";") {
            parser.declaration()?;
        }
    }
    let kernels = parser.entry_points()?;
    let prelude = parser.builtins.prelude(target, [&parser.definitions, &parser.out]);
    let Parser { definitions, out, .. } = parser;
    Ok((format!("namespace cl {{\n{prelude}{definitions}#line 1 \"{FILE}\"\n{out} }}\n"), kernels))
}

/// Whether the expression of an `#if`, in which no name is left, holds.
pub fn condition(tokens: &[Token], options: &Options) -> Result<bool> {
    let mut parser = Parser::new(tokens, options, Scalar::Long);
    let value = parser.constant("the condition of #if")?;
    if parser.peek().kind != Kind::End {
        return Err(parser.expected("the end of the condition"));
    }
    Ok(value != 0)
}

/// The C++ name for one of the user's: distinct names stay distinct, and all are ASCII.
fn mangle(prefix: &str, name: &str) -> String {
    if name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_') {
        return format!("{prefix}_{name}");
    }
    name.bytes().fold(format!("{prefix}x_"), |text, byte| text + &format!("{byte:02x}"))
}

impl<'a> Parser<'a> {
    fn new(tokens: &'a [Token], options: &'a Options, int: Scalar) -> Self {
        Self {
            tokens,
            at: tokens[0].at,
            options,
            int,
            depth: 0,
            scopes: vec![Scope::default()],
            records: Vec::new(),
            functions: Vec::new(),
            kernels: Vec::new(),
            builtins: Builtins::default(),
            body: None,
            fresh: 0,
            definitions: String::new(),
            out: String::new(),
            line: 1,
        }
    }

    fn peek(&self) -> &'a Token {
        &self.tokens[0]
    }

    fn peek_second(&self) -> &'a Token {
        self.tokens.get(1).unwrap_or(self.peek())
    }

    fn next(&mut self) -> &'a Token {
        let token = self.peek();
        self.at = token.at;
        self.tokens = &self.tokens[usize::from(token.kind != Kind::End)..];
        token
    }

    fn eat(&mut self, text: &str) -> bool {
        self.peek().is(text) && self.next().is(text)
    }

    fn expect(&mut self, text: &str) -> Result<()> {
        if self.eat(text) {
            return Ok(());
        }
        // What is missing at the end of a line is reported on that line.
        let fault = self.expected(&format!("'{text}'"));
        Err(if fault.at.line == self.at.line { fault } else { Fault { at: self.at, ..fault } })
    }

    fn expected(&self, what: &str) -> Fault {
        Fault { at: self.peek().at, message: format!("expected {what} before {}", self.peek()) }
    }

    /// Reads a name that is not a keyword, if one is next.
    fn name(&mut self) -> Option<&'a Token> {
        let token = self.peek();
        (token.kind == Kind::Name && !specifier::is_keyword(&token.text)).then(|| self.next())
    }

    fn expect_name(&mut self) -> Result<&'a Token> {
        self.name().ok_or_else(|| self.expected("a name"))
    }

    /// Reads items separated by commas, and the `close` after them.
    fn list<T>(
        &mut self,
        close: &str,
        mut item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut items = Vec::new();
        // Only braces allow a comma at the end.
        while !((items.is_empty() || close == "}") && self.eat(close)) {
            items.push(item(self)?);
            if !self.eat(",") {
                self.expect(close)?;
                break;
            }
        }
        Ok(items)
    }

    /// Runs `inner` one level deeper. Every cycle of the parser's recursion passes through here.
    fn nested<T>(&mut self, inner: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.depth += 1;
        self.check_nesting(self.depth)?;
        let result = inner(self);
        self.depth -= 1;
        result
    }

    fn check_nesting(&self, depth: usize) -> Result<()> {
        if depth > limits::NESTING {
            return Err(Fault::limit(self.at, "levels of nesting", limits::NESTING));
        }
        Ok(())
    }

    fn check_size(&self, bytes: usize) -> Result<()> {
        if bytes > limits::EXPANDED_BYTES {
            return Err(Fault::limit(self.at, "bytes of translation", limits::EXPANDED_BYTES));
        }
        Ok(())
    }

    fn scoped<T>(&mut self, inner: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.scopes.push(Scope::default());
        let result = inner(self);
        self.scopes.pop();
        result
    }

    fn scope(&mut self) -> &mut Scope {
        self.scopes.last_mut().expect("the program's scope is never closed")
    }

    fn lookup(&self, name: &str) -> Option<&Symbol> {
        self.scopes.iter().rev().find_map(|scope| scope.names.get(name))
    }

    fn declare(&mut self, name: &Token, symbol: Symbol) -> Result<()> {
        let allowed = match (self.scope().names.get(&name.text), &symbol) {
            (None, _) | (Some(Symbol::Function(_)), Symbol::Function(_)) => true,
            (Some(Symbol::Type(old)), Symbol::Type(new)) => old == new,
            _ => false,
        };
        if !allowed {
            fail!(name.at, "redefinition of {name}");
        }
        self.scope().names.insert(name.text.clone(), symbol);
        Ok(())
    }

    fn layout(&self, ty: &Type) -> Result<Layout> {
        match ty.layout(&self.records) {
            Some(layout) => Ok(layout),
            None => fail!(self.at, "the type '{}' is incomplete or too large", ty.name()),
        }
    }

    fn fresh_name(&mut self, stem: &str) -> String {
        self.fresh += 1;
        format!("{stem}{}", self.fresh)
    }

    /// Declares a variable for the translation's own use in the current function.
    fn temporary(&mut self, ty: impl std::fmt::Display) -> Result<String> {
        let name = self.fresh_name("temporary");
        let Some(body) = &mut self.body else { fail!(self.at, "the expression is not constant") };
        body.temporaries += &format!("{ty} {name}; ");
        Ok(name)
    }

    /// Writes `text`, which has no line end, on the line of `at`.
    fn emit(&mut self, at: Position, text: &str) -> Result<()> {
        let line = at.line.clamp(1, i32::MAX as u32);
        match line.checked_sub(self.line) {
            Some(gap @ ..8) => self.out.extend((0..gap).map(|_| '\n')),
            _ => self.out += &format!("\n#line {line}\n"),
        }
        self.line = line;
        self.out.extend([text, " "]);
        self.check_size(self.out.len() + self.definitions.len())
    }
}
