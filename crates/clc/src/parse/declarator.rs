//! Declarators.

use super::Parser;
use super::attribute::Attributes;
use super::specifier::Specifiers;
use crate::fault::{Fault, Result, fail};
use crate::lex::Token;
use crate::types::{Qualifiers, Type, TypeKind};

pub struct Declarator<'a> {
    pub name: Option<&'a Token>,
    /// For a function, the type of its result.
    pub ty: Type,
    pub params: Option<Vec<Declarator<'a>>>,
    pub attributes: Attributes,
}

/// One step from a type to a type derived from it.
enum Derivation<'a> {
    Pointer(Qualifiers),
    Array(Option<usize>),
    Function(Vec<Declarator<'a>>),
}

impl<'a> Parser<'a> {
    /// Reads a constant that is a length or an index.
    pub(super) fn count(&mut self, what: &str) -> Result<usize> {
        match self.constant(what)? {
            value @ 0..=0x7fff_ffff => Ok(value as usize),
            value => fail!(self.at, "{what} cannot be {value}"),
        }
    }

    /// Reads a type as in a cast.
    pub(super) fn type_name(&mut self) -> Result<Type> {
        let specifiers = self.specifiers()?;
        let declarator = self.object_declarator(&specifiers)?;
        match declarator.name {
            Some(name) => fail!(name.at, "expected ')' before {name}"),
            None => Ok(declarator.ty),
        }
    }

    /// Reads a declarator that must not declare a function.
    pub(super) fn object_declarator(&mut self, specifiers: &Specifiers) -> Result<Declarator<'a>> {
        let declarator = self.declarator(specifiers)?;
        if declarator.params.is_some() {
            return Err(Fault::refused(self.at, "a function type"));
        }
        Ok(declarator)
    }

    /// Reads a declarator, with or without a name.
    pub(super) fn declarator(&mut self, specifiers: &Specifiers) -> Result<Declarator<'a>> {
        let Specifiers { mut ty, mut attributes, .. } = specifiers.clone();
        let (name, steps) = self.steps(&mut attributes)?;
        let mut params = None;
        for step in steps {
            match step {
                _ if params.is_some() => {
                    return Err(Fault::refused(self.at, "a pointer to a function"));
                }
                Derivation::Pointer(qualifiers) => ty = ty.pointer().qualify(qualifiers),
                Derivation::Array(length) => {
                    let layout = self.layout(&ty)?;
                    if layout.size % layout.align != 0 {
                        fail!(self.at, "the elements' size is not a multiple of their alignment");
                    }
                    ty = ty.array(length);
                }
                Derivation::Function(list) => params = Some(list),
            }
            self.check_nesting(ty.depth())?;
        }
        if attributes.aligned > 0 && params.is_none() {
            let natural =
                ty.innermost().layout(&self.module.records).map_or(1, |layout| layout.align);
            if specifiers.typedef && attributes.aligned < natural {
                return Err(Fault::refused(self.at, "lowering the alignment of a type"));
            }
            ty.aligned = ty.aligned.max(attributes.aligned);
        }
        Ok(Declarator { name, ty, params, attributes })
    }

    /// The declared name, and the steps from the specified type to its type.
    fn steps(
        &mut self,
        attributes: &mut Attributes,
    ) -> Result<(Option<&'a Token>, Vec<Derivation<'a>>)> {
        let mut steps = Vec::new();
        while self.eat("*") {
            let mut qualifiers = Qualifiers::default();
            while self.qualifier(&mut qualifiers) {}
            self.attributes(attributes)?;
            steps.push(Derivation::Pointer(qualifiers));
        }
        if self.peek().is("^") {
            return Err(Fault::refused(self.peek().at, "a block (device enqueue)"));
        }
        let second = self.peek_second();
        let (name, inner) = if !second.is(")") && !self.starts_type(second) && self.eat("(") {
            let inner = self.nested(|this| this.steps(attributes))?;
            self.expect(")")?;
            inner
        } else {
            (self.name(), Vec::new())
        };
        let pointers = steps.len();
        loop {
            if self.eat("[") {
                while self.qualifier(&mut Qualifiers::default()) || self.eat("static") {}
                let sized = !self.peek().is("]");
                let length = sized.then(|| self.count("the length of an array")).transpose()?;
                if length == Some(0) {
                    fail!(self.at, "the length of an array cannot be 0");
                }
                self.expect("]")?;
                steps.push(Derivation::Array(length));
            } else if self.eat("(") {
                if self.peek_second().is(")") {
                    self.eat("void");
                }
                steps.push(Derivation::Function(
                    self.nested(|this| this.list(")", Self::parameter))?,
                ));
            } else {
                break;
            }
        }
        self.attributes(attributes)?;
        steps[pointers..].reverse();
        steps.extend(inner);
        Ok((name, steps))
    }

    fn parameter(&mut self) -> Result<Declarator<'a>> {
        if self.eat("...") {
            return Err(Fault::refused(self.at, "a variadic function"));
        }
        let specifiers = self.specifiers()?;
        let mut param = self.object_declarator(&specifiers)?;
        if let TypeKind::Array(element, _) = param.ty.shape {
            param.ty = TypeKind::Pointer(element).into();
        }
        Ok(param)
    }
}
