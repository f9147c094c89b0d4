//! What starts a declaration: qualifiers, type names, structures, unions and enumerations.

use super::attribute::Attributes;
use super::keywords::{is_specifier, plain, refusal};
use super::{Parser, Symbol};
use crate::fault::{Fault, Result, fail};
use crate::ir::{Definition, Expr};
use crate::lex::{Token, TokenKind};
use crate::types::{
    AddressSpace, Member, Qualifiers, RecordType, ScalarType, Type, TypeKind, TypeLayout,
};

#[derive(Clone)]
pub struct Specifiers {
    pub ty: Type,
    pub typedef: bool,
    pub is_static: bool,
    pub is_extern: bool,
    pub kernel: bool,
    pub attributes: Attributes,
}

/// The types that OpenCL C names without a keyword.
fn predefined_type(name: &str) -> Option<Type> {
    match name.strip_prefix("atomic_").unwrap_or(name) {
        "size_t" | "uintptr_t" => Some(ScalarType::ULong.into()),
        "ptrdiff_t" | "intptr_t" => Some(ScalarType::Long.into()),
        "event_t" | "cl_mem_fence_flags" | "memory_order" | "memory_scope" => {
            Some(ScalarType::UInt.into())
        }
        _ if name == "atomic_flag" => Some(ScalarType::Int.into()),
        bare => Type::named(bare),
    }
}

/// The type that keywords such as `unsigned long int` name together.
fn combine(mut words: Vec<&str>) -> Option<Type> {
    words.sort_unstable();
    let sign = words.pop_if(|word| matches!(*word, "signed" | "unsigned"));
    let size = match words[..] {
        ["void"] if sign.is_none() => return Some(TypeKind::Void.into()),
        ["_Bool"] if sign.is_none() => return Some(ScalarType::Bool.into()),
        [name @ ("bool" | "float" | "double")] if sign.is_none() => return Type::named(name),
        ["char"] => 1,
        ["short"] | ["int", "short"] => 2,
        [] | ["int"] => 4,
        ["long"] | ["int", "long"] | ["long", "long"] | ["int", "long", "long"] => 8,
        _ => return None,
    };
    Some(ScalarType::integer(size, sign != Some("unsigned")).into())
}

impl Parser<'_> {
    fn named_type(&self, token: &Token) -> Option<Type> {
        match self.lookup(&token.text) {
            Some(Symbol::Type(ty)) => Some(ty.clone()),
            Some(_) => None,
            None => predefined_type(&token.text),
        }
    }

    pub(super) fn starts_type(&self, token: &Token) -> bool {
        token.kind == TokenKind::Name
            && (is_specifier(&token.text) || self.named_type(token).is_some())
    }

    /// Reads one qualifier into `qualifiers`, if one is next.
    pub(super) fn qualifier(&mut self, qualifiers: &mut Qualifiers) -> bool {
        match plain(&self.peek().text) {
            "const" => qualifiers.constant = true,
            "volatile" => qualifiers.volatile = true,
            "restrict" => qualifiers.restrict = true,
            "global" => qualifiers.space = Some(AddressSpace::Global),
            "local" => qualifiers.space = Some(AddressSpace::Local),
            "private" => qualifiers.space = Some(AddressSpace::Private),
            "constant" => {
                (qualifiers.space, qualifiers.constant) = (Some(AddressSpace::Constant), true)
            }
            "generic" if self.peek().is("__generic") || self.starts_type(self.peek_second()) => {}
            _ => return false,
        }
        self.next();
        true
    }

    pub(super) fn specifiers(&mut self) -> Result<Specifiers> {
        let mut found = Specifiers {
            ty: TypeKind::Void.into(),
            typedef: false,
            is_static: false,
            is_extern: false,
            kernel: false,
            attributes: Attributes::default(),
        };
        let (mut qualifiers, mut words, mut named) = (Qualifiers::default(), Vec::new(), None);
        loop {
            self.attributes(&mut found.attributes)?;
            if self.qualifier(&mut qualifiers) {
                continue;
            }
            let token = self.peek();
            match plain(&token.text) {
                "typedef" => found.typedef = true,
                "static" => found.is_static = true,
                "extern" => found.is_extern = true,
                "kernel" => found.kernel = true,
                "inline" | "register" => {}
                "struct" | "union" | "enum" if named.is_none() => {
                    named = Some(self.nested(Self::tagged)?);
                    continue;
                }
                word if is_specifier(word) => words.push(word),
                _ if named.is_some() || !words.is_empty() => break,
                _ => match self.named_type(token) {
                    Some(ty) => named = Some(ty),
                    None if token.kind != TokenKind::Name => return Err(self.expected("a type")),
                    None => match refusal(token) {
                        Some(fault) => return Err(fault),
                        None => fail!(token.at, "unknown type name {token}"),
                    },
                },
            }
            self.next();
        }
        let ty = match named {
            Some(ty) => Some(ty).filter(|_| words.is_empty()),
            None => combine(words.clone()),
        };
        let Some(ty) = ty else {
            fail!(self.at, "the type specifiers '{:.80}' cannot be used here", words.join(" "))
        };
        Ok(Specifiers { ty: ty.qualify(qualifiers), ..found })
    }

    /// Reads a `struct`, `union` or `enum`, with or without a definition.
    fn tagged(&mut self) -> Result<Type> {
        let keyword = self.next();
        let mut attributes = Attributes::default();
        self.attributes(&mut attributes)?;
        let tag = self.name();
        let defines = self.eat("{");
        if tag.is_none() && !defines {
            return Err(self.expected("a name or '{'"));
        }
        let reach = if defines || self.peek().is(";") { 1 } else { self.scopes.len() };
        let mut visible = self.scopes.iter().rev().take(reach);
        let known = tag.and_then(|tag| visible.find_map(|scope| scope.tags.get(&tag.text)));
        let name = format!("{} {}", keyword.text, tag.map_or("(unnamed)", |tag| &tag.text));
        let ty = match known {
            Some(ty) if !defines => return Ok(ty.clone()),
            Some(ty) if ty.name() == name => ty.clone(),
            Some(_) => fail!(keyword.at, "redefinition of '{name}'"),
            None if keyword.is("enum") && defines => self.enumerators(attributes)?,
            None if keyword.is("enum") => fail!(keyword.at, "'{name}' is not defined"),
            None => {
                let index = self.module.records.len();
                self.module
                    .records
                    .push(RecordType { union: keyword.is("union"), ..RecordType::default() });
                TypeKind::Record(index, name.into()).into()
            }
        };
        self.scope().tags.extend(tag.map(|tag| (tag.text.clone(), ty.clone())));
        if let (TypeKind::Record(index, name), true) = (&ty.shape, defines) {
            let members = self.members()?;
            self.attributes(&mut attributes)?;
            if self.module.records[*index].layout.is_some() {
                fail!(keyword.at, "redefinition of '{name}'");
            }
            self.define_record(*index, members, attributes)?;
        }
        Ok(ty)
    }

    fn enumerators(&mut self, mut attributes: Attributes) -> Result<Type> {
        let mut value = -1;
        let values = self.list("}", |this| {
            let name = this.expect_name()?;
            value = if this.eat("=") { this.constant("an enumerator")? } else { value + 1 };
            let Some(scalar) =
                [ScalarType::Int, ScalarType::UInt].iter().find(|s| s.wrap(value) == value)
            else {
                return Err(Fault::refused(name.at, "an enumerator of more than 32 bits"));
            };
            this.declare(name, Symbol::Value(Expr::integer(value, *scalar)))?;
            Ok(value)
        })?;
        self.attributes(&mut attributes)?;
        if attributes.packed {
            return Err(Fault::refused(self.at, "a packed enumeration"));
        }
        Ok(ScalarType::integer(4, values.iter().any(|value| *value < 0)).into())
    }

    /// Reads members up to the closing brace.
    fn members(&mut self) -> Result<Vec<Member>> {
        let member = |name, ty, packed| Member { name, ty, packed, align: 1, offset: 0 };
        let mut members = Vec::new();
        while !self.eat("}") {
            if self.eat(";") {
                continue;
            }
            let (records, specifiers) = (self.module.records.len(), self.specifiers()?);
            let is_anonymous = matches!(&specifiers.ty.shape,
                TypeKind::Record(index, name) if *index >= records && name.ends_with(')'));
            if is_anonymous && self.eat(";") {
                members.push(member(None, specifiers.ty, false));
                continue;
            }
            members.extend(self.list(";", |this| {
                let declarator = this.object_declarator(&specifiers)?;
                if this.peek().is(":") {
                    return Err(Fault::refused(this.at, "a bit-field"));
                }
                let Some(name) = declarator.name else { return Err(this.expected("a name")) };
                if matches!(declarator.ty.shape, TypeKind::Array(_, None)) {
                    return Err(Fault::refused(name.at, "a flexible array member"));
                }
                Ok(member(Some(name.text.clone()), declarator.ty, declarator.attributes.packed))
            })?);
        }
        Ok(members)
    }

    /// Lays out a record.
    fn define_record(
        &mut self,
        index: usize,
        mut members: Vec<Member>,
        attributes: Attributes,
    ) -> Result<()> {
        let union = self.module.records[index].union;
        let (mut size, mut align, mut depth) = (0usize, attributes.aligned.max(1), 0);
        for member in &mut members {
            let ty = &member.ty;
            let mut layout = self.layout(ty)?;
            let inner = ty.innermost();
            member.packed |= attributes.packed;
            if member.packed {
                // Vectors and records are handled through references, which promise alignment.
                if inner.scalar().is_none() && inner.pointee().is_none() && layout.align > 1 {
                    let what = format!("a packed member of type '{}'", ty.name());
                    return Err(Fault::refused(self.at, what));
                }
                layout.align = ty.aligned.max(1);
            }
            let offset = if union { 0 } else { size.next_multiple_of(layout.align) };
            (member.offset, member.align) = (offset, layout.align);
            (size, align) = (size.max(offset + layout.size), align.max(layout.align));
            let below = if let TypeKind::Record(i, _) = inner.shape {
                self.module.records[i].depth
            } else {
                0
            };
            depth = depth.max(1 + ty.depth() + below);
            self.check_nesting(depth)?;
        }
        if size == 0 {
            return Err(Fault::refused(self.at, "an empty structure"));
        }
        let size = size.next_multiple_of(align);
        self.module.definitions.push(Definition::Record(index));
        self.module.records[index] =
            RecordType { union, members, layout: Some(TypeLayout { size, align }), depth };
        Ok(())
    }

    /// The indices that lead to the member `name` of `ty`, through anonymous members.
    pub(super) fn member_path(&self, ty: &Type, name: &Token) -> Result<Vec<usize>> {
        fn find(records: &[RecordType], ty: &Type, name: &Token) -> Option<Vec<usize>> {
            let TypeKind::Record(record, _) = ty.shape else { return None };
            records[record].members.iter().enumerate().find_map(|(index, member)| {
                let below = match &member.name {
                    Some(own) => name.is(own).then(Vec::new)?,
                    None => find(records, &member.ty, name)?,
                };
                Some([vec![index], below].concat())
            })
        }
        match find(&self.module.records, ty, name) {
            Some(path) => Ok(path),
            None => fail!(name.at, "'{}' has no member {name}", ty.name()),
        }
    }
}
