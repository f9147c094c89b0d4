//! Declarations, and the variables among them.

use super::declarator::Declarator;
use super::specifier::Specifiers;
use super::value::Expr;
use super::{Parser, Symbol, mangle};
use crate::fault::{Fault, Result, fail};
use crate::lex::Token;
use crate::types::{Space, Type};

impl Parser<'_> {
    /// Reads a declaration with its `;`, or a function with its body.
    pub(super) fn declaration(&mut self) -> Result<()> {
        let specifiers = self.specifiers()?;
        if self.eat(";") {
            return Ok(());
        }
        loop {
            let declarator = match specifiers.typedef {
                true => self.object_declarator(&specifiers)?,
                false => self.declarator(&specifiers)?,
            };
            let Some(name) = declarator.name else { return Err(self.expected("a name")) };
            if specifiers.typedef {
                self.declare(name, Symbol::Type(declarator.ty))?;
            } else if let Declarator { params: Some(params), ty, attributes, .. } = &declarator {
                let index = self.prototype(name, ty, params, attributes, specifiers.kernel)?;
                if self.body.is_none() && self.peek().is("{") {
                    return self.definition(index, name, params);
                }
            } else {
                self.variable(name, declarator.ty, &specifiers)?;
            }
            if !self.eat(",") {
                return self.expect(";");
            }
        }
    }

    fn variable(&mut self, name: &Token, mut ty: Type, specifiers: &Specifiers) -> Result<()> {
        if specifiers.is_extern || specifiers.kernel {
            return Err(Fault::refused(name.at, format!("the extern or kernel variable {name}")));
        }
        let lasts = self.body.is_none() || specifiers.is_static;
        let space = match ty.qualifiers.space {
            Some(Space::Local | Space::Private) if self.body.is_none() => {
                fail!(name.at, "{name} is outside a function, so it must be constant or global")
            }
            Some(space) => space,
            None if lasts && ty.qualifiers.constant => Space::Constant,
            None if lasts => Space::Global,
            None => Space::Private,
        };
        if space == Space::Global && !lasts {
            fail!(name.at, "the variable {name} cannot be global inside a function");
        }
        let moves_out = matches!(space, Space::Global | Space::Constant) && self.body.is_some();
        let prefix = if moves_out { self.fresh_name("static") } else { "u".into() };
        let spelling = mangle(&prefix, &name.text);

        // The name is in scope in its own initializer, which may in turn complete its type.
        self.declare(name, Symbol::Value(Expr::object(spelling.clone(), ty.clone())))?;
        let initial = self.eat("=").then(|| self.initializer(&mut ty)).transpose()?;
        let layout = self.layout(&ty)?;
        let known = ty.qualifiers.constant && !ty.qualifiers.volatile;
        let value = initial.as_ref().and_then(|initial| initial.value).filter(|_| known);
        let symbol = Symbol::Value(Expr { value, ..Expr::object(spelling.clone(), ty.clone()) });
        self.scope().names.insert(name.text.clone(), symbol);

        let aligned = match ty.aligned.max(ty.innermost().aligned) {
            0 => String::new(),
            _ => format!(" __attribute__((aligned({})))", layout.align),
        };
        let (exact, writable) =
            (format!("{ty} {spelling}{aligned}"), format!("{} {spelling}{aligned}", ty.writable()));
        let text = match (space, initial.map(|initial| initial.text)) {
            (Space::Local, None) => format!("__shared__ {writable};"),
            (Space::Local, Some(_)) => {
                fail!(name.at, "the local variable {name} has an initializer")
            }
            (Space::Constant, None) => fail!(name.at, "the constant {name} needs an initializer"),
            (Space::Constant, Some(initial)) if ty.number().is_some() => {
                format!("__constant__ constexpr {writable} = {initial};")
            }
            (Space::Constant, Some(initial)) => format!("__constant__ {exact} = {initial};"),
            (Space::Global, None) => format!("__device__ {writable};"),
            (Space::Global, Some(initial)) => format!("__device__ {exact} = {initial};"),
            (Space::Private, None) => format!("{writable};"),
            (Space::Private, Some(initial)) if ty.is_array() => format!("{exact} = {initial};"),
            // C++ lets `goto` and `case` jump past an assignment, but not past an initializer.
            (Space::Private, Some(initial)) => format!("{writable}; {spelling} = {initial};"),
        };
        match self.body.as_mut().filter(|_| moves_out) {
            Some(body) => body.statics.extend([&text, " "]),
            None => self.emit(name.at, &text)?,
        }
        Ok(())
    }
}
