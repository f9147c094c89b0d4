//! Parses and types OpenCL C into a [`Module`]. Type definitions and enumerations are resolved here,
//! and leave no trace in it.

mod attribute;
mod declaration;
mod declarator;
mod expression;
mod function;
mod half;
mod initializer;
mod keywords;
mod operator;
mod printf;
mod specifier;
mod statement;
mod value;
mod vector;

use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use crate::builtin::Library;
use crate::fault::{Fault, Position, Result, fail};
use crate::ir::{Expr, Module};
use crate::lex::{self, Token, TokenKind};
use crate::options::BuildOptions;
use crate::types::{ScalarType, Type, TypeLayout};
use crate::{Target, depth, limits};

/// What a name stands for.
enum Symbol {
    Type(Type),
    /// A variable or an enumerator.
    Value(Expr),
    /// A function and its overloads.
    Functions(Vec<usize>),
}

#[derive(Default)]
struct Scope {
    names: HashMap<Rc<str>, Symbol>,
    tags: HashMap<Rc<str>, Type>,
}

/// What only the parser needs to know of a function.
struct Declared {
    kernel: bool,
    overloadable: bool,
    required_local: Option<[usize; 3]>,
    first_call: Option<Position>,
}

struct Parser<'a> {
    /// What is left to read. The closing [`TokenKind::End`] is never taken off.
    tokens: &'a [Token],
    /// The place of the last token read.
    at: Position,
    library: &'static Library,
    largest_group: usize,
    /// The type of truth values and small literals: `int`, or `long` in `#if`.
    int: ScalarType,
    /// The type of floating-point literals without a suffix.
    real: ScalarType,
    depth: usize,
    scopes: Vec<Scope>,
    module: Module,
    /// By the index of the function.
    declared: BTreeMap<usize, Declared>,
    /// The function whose body is being read.
    body: Option<usize>,
}

/// A whole program.
pub fn program(tokens: &[Token], options: &BuildOptions, target: &Target) -> Result<Module> {
    // First, since this also bounds the depth of the tree.
    depth::check(tokens)?;
    let real =
        if options.single_precision_constants { ScalarType::Float } else { ScalarType::Double };
    Parser { real, ..Parser::new(tokens, target, Module::default()) }.declarations()
}

/// Defines each built-in function that `module` calls, and each that those call in turn, for a
/// library that is written in OpenCL C.
pub fn define_builtins(mut module: Module, target: &Target) -> Result<Module> {
    let mut index = 0;
    while let Some(builtin) = module.builtins.get(index) {
        if let Some(source) = builtin.in_opencl_c() {
            let (name, function) = (builtin.name.clone(), module.functions.len());
            let mut tokens = lex::tokens(&source, 0)?;
            tokens.push(Token::new(TokenKind::End, "", Position::NONE));
            tokens.iter_mut().for_each(|token| token.at = Position::NONE);
            module = Parser::new(&tokens, target, module).declarations().map_err(|fault| {
                Fault::new(fault.at, format!("in the built-in function {name}: {}", fault.message))
            })?;
            module.builtins[index].function = Some(function);
        }
        index += 1;
    }
    Ok(module)
}

/// Whether the expression of an `#if`, in which no name is left, holds.
pub fn condition(tokens: &[Token]) -> Result<bool> {
    depth::check(tokens)?;
    let parser = Parser::new(tokens, &crate::CUDA, Module::default());
    let mut parser = Parser { int: ScalarType::Long, ..parser };
    let value = parser.constant("the condition of #if")?;
    if parser.peek().kind != TokenKind::End {
        return Err(parser.expected("the end of the condition"));
    }
    Ok(value != 0)
}

impl<'a> Parser<'a> {
    fn new(tokens: &'a [Token], target: &Target, module: Module) -> Self {
        Self {
            tokens,
            at: tokens[0].at,
            library: target.library,
            largest_group: target.largest_group,
            int: ScalarType::Int,
            real: ScalarType::Double,
            depth: 0,
            scopes: vec![Scope::default()],
            module,
            declared: BTreeMap::new(),
            body: None,
        }
    }

    /// Reads all that is left.
    fn declarations(mut self) -> Result<Module> {
        while self.peek().kind != TokenKind::End {
            if !self.eat(";") {
                self.declaration()?;
            }
        }
        self.check_calls()?;
        Ok(self.module)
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
        self.tokens = &self.tokens[usize::from(token.kind != TokenKind::End)..];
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
        Fault::new(self.peek().at, format!("expected {what} before {}", self.peek()))
    }

    /// Reads a name that is not a keyword, if one is next.
    fn name(&mut self) -> Option<&'a Token> {
        let token = self.peek();
        (token.kind == TokenKind::Name && !keywords::is_keyword(&token.text)).then(|| self.next())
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
            (None, _) | (Some(Symbol::Functions(_)), Symbol::Functions(_)) => true,
            (Some(Symbol::Type(old)), Symbol::Type(new)) => old == new,
            _ => false,
        };
        if !allowed {
            fail!(name.at, "redefinition of {name}");
        }
        self.scope().names.insert(name.text.clone(), symbol);
        Ok(())
    }

    fn layout(&self, ty: &Type) -> Result<TypeLayout> {
        match ty.layout(&self.module.records) {
            Some(layout) => Ok(layout),
            None => fail!(self.at, "the type '{}' is incomplete or too large", ty.name()),
        }
    }
}
