//! Functions, kernels and calls.

use anyq_hal::{DataType, Param, ParamKind, Signature};

use super::attribute::Attributes;
use super::declarator::Declarator;
use super::{Declared, Parser, Symbol, keywords};
use crate::builtin;
use crate::fault::{Result, fail};
use crate::ir::{Body, Definition, Expr, ExprKind, Function, Kernel};
use crate::lex::Token;
use crate::types::{AddressSpace, ScalarType, Type, TypeKind};

/// Whether two parameters tell overloads apart.
fn differ(a: &Type, b: &Type) -> bool {
    let space = |ty: &Type| ty.pointee().and_then(|pointee| pointee.qualifiers.space);
    !a.is_identical(b) || space(a) != space(b)
}

impl Parser<'_> {
    /// Declares a function, or checks it against its earlier declaration, and gives its index.
    pub(super) fn prototype(
        &mut self,
        name: &Token,
        result: &Type,
        params: &[Declarator],
        attributes: &Attributes,
        kernel: bool,
    ) -> Result<usize> {
        let result = result.unqualified();
        let params: Vec<_> = params.iter().map(|param| param.ty.unqualified()).collect();
        if result.is_array() || kernel && !result.is_void() {
            fail!(name.at, "{name} cannot return '{}'", result.name());
        }
        let mut overloads = match self.scopes[0].names.get(&name.text) {
            Some(Symbol::Functions(overloads)) => overloads.clone(),
            Some(_) => fail!(name.at, "redefinition of {name}"),
            None => Vec::new(),
        };
        let takes = |function: &Function, differ: fn(&Type, &Type) -> bool| {
            function.params.len() == params.len()
                && !function.params.iter().zip(&params).any(|(a, b)| differ(a, b))
        };
        let earlier = overloads.iter().copied().find(|index| {
            !attributes.overloadable && !self.declared[index].overloadable
                || takes(&self.module.functions[*index], differ)
        });
        let index = earlier.unwrap_or(self.module.functions.len());
        if earlier.is_none() {
            let (name, result, params) = (name.text.clone(), result.clone(), params.clone());
            self.module.functions.push(Function { name, result, params, inline: None, body: None });
            overloads.push(index);
        }
        let function = &mut self.module.functions[index];
        if !function.result.is_identical(&result) || !takes(function, |a, b| !a.is_identical(b)) {
            fail!(name.at, "{name} was declared before with other types");
        }
        function.inline = attributes.inline.or(function.inline);
        let declared = self.declared.entry(index).or_insert(Declared {
            kernel,
            overloadable: attributes.overloadable,
            required_local: None,
            first_call: None,
        });
        declared.kernel |= kernel;
        declared.required_local = attributes.required_local.or(declared.required_local);
        self.scopes[0].names.insert(name.text.clone(), Symbol::Functions(overloads.clone()));
        self.declare(name, Symbol::Functions(overloads))?;
        Ok(index)
    }

    /// Reads the body of the function at `index`.
    pub(super) fn definition(
        &mut self,
        index: usize,
        name: &Token,
        declared: &[Declarator],
    ) -> Result<()> {
        if self.module.functions[index].body.is_some() {
            fail!(name.at, "redefinition of {name}");
        }
        if self.declared[&index].kernel {
            self.add_kernel(index, name, declared)?;
        }
        self.body = Some(index);
        let body = self.scoped(|this| {
            let mut params = Vec::new();
            for Declarator { name: param, ty, .. } in declared {
                let Some(param) = param else {
                    fail!(name.at, "a parameter of {name} has no name")
                };
                this.layout(ty)?;
                params.push(this.add_variable(param, ty, AddressSpace::Private)?);
            }
            this.expect("{")?;
            Ok(Body { at: name.at, params, statements: this.block_items()? })
        })?;
        self.body = None;
        self.module.functions[index].body = Some(body);
        self.module.definitions.push(Definition::Function(index));
        Ok(())
    }

    fn add_kernel(&mut self, function: usize, name: &Token, declared: &[Declarator]) -> Result<()> {
        let Declared { required_local, overloadable, .. } = self.declared[&function];
        if overloadable && self.module.kernels.iter().any(|other| name.is(&other.signature.name)) {
            fail!(name.at, "redefinition of the kernel {name}");
        }
        let most = self.largest_group;
        if required_local.is_some_and(|size| size.into_iter().fold(1, usize::saturating_mul) > most)
        {
            fail!(name.at, "{name} demands a work-group of more than {most} work-items");
        }
        let mut params = Vec::new();
        for Declarator { name: param, ty, .. } in declared {
            let param = param.unwrap_or(name);
            let kind = match ty.pointee().map(|pointee| pointee.qualifiers.space) {
                None if ty.scalar() == Some(ScalarType::Bool) => {
                    fail!(param.at, "the kernel parameter {param} cannot be a bool: use int")
                }
                None => ParamKind::Value,
                Some(Some(AddressSpace::Local)) => ParamKind::Local,
                Some(Some(AddressSpace::Global | AddressSpace::Constant)) => ParamKind::Pointer,
                Some(_) => fail!(
                    param.at,
                    "the kernel parameter {param} must point to global, constant or local memory"
                ),
            };
            let data = ty.pointee().unwrap_or(ty).innermost();
            let data = match data.number() {
                Some((scalar, lanes)) => {
                    DataType::Number { class: scalar.class(), bytes: scalar.size() as u8, lanes }
                }
                None => {
                    DataType::Opaque { bytes: data.layout(&self.module.records).map(|l| l.size) }
                }
            };
            params.push(Param::new(&*param.text, kind, data));
        }
        let (name, symbol) = (name.text.to_string(), name.text.to_string());
        let signature = Signature { name, symbol, params, required_local, takes_dimensions: false };
        self.module.kernels.push(Kernel { function, signature });
        self.module.functions[function].inline = Some(true);
        Ok(())
    }

    /// Checks, once the whole program has been read, that what is called is defined.
    pub(super) fn check_calls(&self) -> Result<()> {
        for (index, declared) in &self.declared {
            let Function { name, body, .. } = &self.module.functions[*index];
            if let (Some(at), None) = (declared.first_call, body) {
                fail!(at, "the function '{name:.80}' is declared but never defined");
            }
        }
        Ok(())
    }

    /// Reads a call of `name`, whose `(` has been read.
    pub(super) fn call(&mut self, name: &Token) -> Result<Expr> {
        let overloads = match self.lookup(&name.text) {
            Some(Symbol::Functions(overloads)) => overloads.clone(),
            Some(_) => fail!(name.at, "{name} is not a function"),
            None if name.is("printf") => return self.printf(),
            None if self.library.has(&name.text) => Vec::new(),
            None => match keywords::refusal(name) {
                Some(fault) => return Err(fault),
                None => fail!(name.at, "call of the undeclared function {name}"),
            },
        };
        let arguments = self.list(")", Self::operand)?;
        let Some(index) = self.choose_overload(name, &overloads, &arguments)? else {
            return self.call_builtin(name, arguments);
        };
        if let Some(declared) = self.declared.get_mut(&index) {
            declared.first_call.get_or_insert(name.at);
        }
        let function = &self.module.functions[index];
        let (result, params) = (function.result.clone(), function.params.clone());
        if arguments.len() != params.len() {
            fail!(name.at, "{name} takes {} arguments, not {}", params.len(), arguments.len());
        }
        Ok(Expr::new(ExprKind::Call(index, self.pass(arguments, &params)?), result))
    }

    /// The program's own function that a call means, or `None` for a built-in one. An overload of
    /// a built-in function wins if it fits exactly, or if none of the built-in ones fits.
    fn choose_overload(
        &self,
        name: &Token,
        overloads: &[usize],
        arguments: &[Expr],
    ) -> Result<Option<usize>> {
        match *overloads {
            [] => return Ok(None),
            [only] if !self.declared[&only].overloadable => return Ok(Some(only)),
            _ => {}
        }
        let costs = |index: &usize| {
            let params = &self.module.functions[*index].params;
            let costs = arguments.iter().zip(params).map(|(from, to)| match to.shape {
                TypeKind::Pointer(_) if from.value == Some(0) => Some(2),
                _ => builtin::cost_with_qualifiers(&from.ty, to),
            });
            let costs = costs.collect::<Option<Vec<_>>>()?;
            (params.len() == arguments.len()).then_some((*index, costs))
        };
        let fitting: Vec<_> = overloads.iter().filter_map(costs).collect();
        let wins = |(index, own): &&(usize, Vec<u8>)| {
            let mut others = fitting.iter().filter(|(other, _)| other != index);
            others.all(|(_, other)| own != other && own.iter().zip(other).all(|(a, b)| a <= b))
        };
        let types: Vec<_> = arguments.iter().map(|argument| &argument.ty).collect();
        let is_builtin = self.library.has(&name.text);
        match fitting.iter().find(wins) {
            Some((index, costs)) if costs.iter().all(|cost| *cost == 0) => Ok(Some(*index)),
            None if is_builtin && fitting.is_empty() => Ok(None),
            _ if is_builtin && self.library.choose(name, &types).is_ok() => Ok(None),
            Some((index, _)) => Ok(Some(*index)),
            None => Err(builtin::no_overload(name, &types, !fitting.is_empty())),
        }
    }

    pub(super) fn call_builtin(&mut self, name: &Token, mut arguments: Vec<Expr>) -> Result<Expr> {
        let lanes = || arguments.iter().filter_map(|argument| Some(argument.ty.number()?.0));
        if lanes().any(|lane| lane == ScalarType::Half) && !self.library.takes_half(&name.text) {
            let gives_half =
                lanes().max() == Some(ScalarType::Half) && !name.text.starts_with("convert_");
            let wide = arguments.into_iter().map(|it| self.widen(it)).collect::<Result<_>>()?;
            let result = self.call_builtin(name, wide)?;
            let tests = name.text.starts_with("is") || name.is("signbit");
            return if gives_half { self.half_result(result, tests) } else { Ok(result) };
        }
        let types: Vec<_> = arguments.iter().map(|argument| &argument.ty).collect();
        let chosen = self.library.choose(name, &types)?;
        let (result, params) = (chosen.result.clone(), chosen.params.clone());
        let builtins = &mut self.module.builtins;
        let index = builtins.iter().position(|known| *known == chosen).unwrap_or_else(|| {
            builtins.push(chosen);
            builtins.len() - 1
        });
        arguments.resize(params.len(), Expr::integer(u32::MAX.into(), ScalarType::UInt));
        Ok(Expr::new(ExprKind::Builtin(index, self.pass(arguments, &params)?), result))
    }

    fn pass(&mut self, arguments: Vec<Expr>, params: &[Type]) -> Result<Vec<Expr>> {
        arguments.into_iter().zip(params).map(|(argument, ty)| self.convert(argument, ty)).collect()
    }
}
