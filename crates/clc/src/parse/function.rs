//! Functions, calls, and the entry points of kernels.

use anyq_hal::{DataType, Param, ParamKind, Signature};

use super::declarator::{Attributes, Declarator};
use super::value::Expr;
use super::{Body, Parser, Symbol, mangle, specifier};
use crate::builtin;
use crate::fault::{Position, Result, fail};
use crate::lex::Token;
use crate::types::{Qualifiers, Scalar, Space, Type};

pub struct Function {
    result: Type,
    params: Vec<Type>,
    kernel: bool,
    attributes: Attributes,
    defined: bool,
    first_call: Option<Token>,
}

/// A kernel is an ordinary function, which others may call, behind an entry point.
pub struct Kernel {
    at: Position,
    signature: Signature,
    params: Vec<Type>,
}

/// The most work-items in a group on any CUDA or HIP device.
const LARGEST_GROUP: usize = 1024;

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
        let index = match self.scopes[0].names.get(&name.text) {
            Some(Symbol::Function(index)) => *index,
            Some(_) => fail!(name.at, "redefinition of {name}"),
            None => {
                let spelled = params.iter().map(Type::to_string).collect::<Vec<_>>().join(", ");
                let spelling = mangle("u", &name.text);
                self.definitions += &format!("static __device__ {result} {spelling}({spelled});\n");
                self.functions.push(Function {
                    result: result.clone(),
                    params: params.clone(),
                    kernel,
                    attributes: *attributes,
                    defined: false,
                    first_call: None,
                });
                self.functions.len() - 1
            }
        };
        let function = &mut self.functions[index];
        let same = |a: &Type, b: &Type| a.to_string() == b.to_string();
        if !same(&function.result, &result)
            || function.params.len() != params.len()
            || !function.params.iter().zip(&params).all(|(a, b)| same(a, b))
        {
            fail!(name.at, "{name} was declared before with other types");
        }
        function.kernel |= kernel;
        let merged = &mut function.attributes;
        merged.required_local = attributes.required_local.or(merged.required_local);
        merged.inlining = attributes.inlining.or(merged.inlining);
        self.scopes[0].names.insert(name.text.clone(), Symbol::Function(index));
        self.declare(name, Symbol::Function(index))?;
        Ok(index)
    }

    /// Reads the body of the function at `index`.
    pub(super) fn definition(
        &mut self,
        index: usize,
        name: &Token,
        params: &[Declarator],
    ) -> Result<()> {
        let function = &mut self.functions[index];
        if std::mem::replace(&mut function.defined, true) {
            fail!(name.at, "redefinition of {name}");
        }
        let Function { kernel, attributes, .. } = *function;
        let result = function.result.clone();
        if kernel {
            self.add_kernel(name, params, attributes.required_local)?;
        }
        let inlining =
            if kernel { "__forceinline__" } else { attributes.inlining.unwrap_or("inline") };
        self.scoped(|this| {
            let mut spelled = Vec::new();
            for Declarator { name: param, ty, .. } in params {
                let Some(param) = param else {
                    fail!(name.at, "a parameter of {name} has no name")
                };
                this.layout(ty)?;
                let spelling = mangle("u", &param.text);
                spelled.push(format!("{} {spelling}", ty.writable()));
                this.declare(param, Symbol::Value(Expr::object(spelling, ty.clone())))?;
            }
            let (spelling, spelled) = (mangle("u", &name.text), spelled.join(", "));
            this.emit(name.at, "")?;
            let before = this.out.len();
            this.emit(
                name.at,
                &format!("__device__ {inlining} {result} {spelling}({spelled}) {{"),
            )?;
            let inside = this.out.len();
            // Only C lets a function end without the result that nobody reads.
            let end = if result.is_void() { "}" } else { "return {}; }" };
            let (temporaries, statics) = Default::default();
            this.body = Some(Body { name: name.text.clone(), result, temporaries, statics });
            this.expect("{")?;
            this.block_items()?;
            if let Some(body) = this.body.take() {
                this.out.insert_str(inside, &body.temporaries);
                this.out.insert_str(before, &body.statics);
            }
            this.emit(this.at, end)
        })
    }

    fn add_kernel(
        &mut self,
        name: &Token,
        declared: &[Declarator],
        required_local: Option<[usize; 3]>,
    ) -> Result<()> {
        if required_local.is_some_and(|size| group_size(size) > LARGEST_GROUP) {
            fail!(name.at, "{name} demands a work-group of more than {LARGEST_GROUP} work-items");
        }
        let mut params = Vec::new();
        for Declarator { name: param, ty, .. } in declared {
            let param = param.unwrap_or(name);
            let kind = match ty.pointee().map(|pointee| pointee.qualifiers.space) {
                None if ty.scalar() == Some(Scalar::Bool) => {
                    fail!(param.at, "the kernel parameter {param} cannot be a bool: use int")
                }
                None => ParamKind::Value,
                Some(Some(Space::Local)) => ParamKind::Local,
                Some(Some(Space::Global | Space::Constant)) => ParamKind::Pointer,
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
                None => DataType::Opaque { bytes: data.layout(&self.records).map(|l| l.size) },
            };
            params.push(Param::new(&*param.text, kind, data));
        }
        let signature = Signature {
            name: name.text.to_string(),
            symbol: mangle("cl", &name.text),
            params,
            required_local,
            takes_dimensions: false,
        };
        let params = declared.iter().map(|param| param.ty.writable()).collect();
        self.kernels.push(Kernel { at: name.at, signature, params });
        Ok(())
    }

    /// Writes the `__global__` function of each kernel, once the whole program has been read.
    pub(super) fn entry_points(&mut self) -> Result<Vec<Signature>> {
        let mut undefined = self.functions.iter().filter(|function| !function.defined);
        if let Some(call) = undefined.find_map(|function| function.first_call.as_ref()) {
            fail!(call.at, "the function {call} is declared but never defined");
        }
        let takes_dimensions = self.builtins.calls("get_work_dim");
        let mut signatures = Vec::new();
        for Kernel { at, signature, params: types } in std::mem::take(&mut self.kernels) {
            let (mut params, mut arguments) = (Vec::new(), Vec::new());
            for (i, ty) in types.iter().enumerate() {
                let space = ty.pointee().and_then(|pointee| pointee.qualifiers.space);
                if space == Some(Space::Local) {
                    params.push(format!("uint p{i}"));
                    arguments.push(format!("({})(local_block + p{i})", ty.unqualified()));
                } else {
                    // Nothing may write constant memory, so it can go through the read-only cache.
                    let restrict = space == Some(Space::Constant);
                    let ty = ty.qualify(Qualifiers { restrict, ..Qualifiers::default() });
                    params.push(format!("{ty} p{i}"));
                    arguments.push(format!("p{i}"));
                }
            }
            params.extend(takes_dimensions.then(|| "uint dimensions".into()));
            let setup = if takes_dimensions { "work_dimensions() = dimensions; " } else { "" };
            let bounds = signature
                .required_local
                .map_or(String::new(), |size| format!("__launch_bounds__({}) ", group_size(size)));
            let (params, arguments) = (params.join(", "), arguments.join(", "));
            let (symbol, body) = (&signature.symbol, mangle("u", &signature.name));
            let text = format!(
                "extern \"C\" __global__ void {bounds}{symbol}({params}) \
                 {{ {setup}{body}({arguments}); }}"
            );
            self.emit(at, &text)?;
            signatures.push(Signature { takes_dimensions, ..signature });
        }
        Ok(signatures)
    }

    /// Reads a call of `name`, whose `(` has been read.
    pub(super) fn call(&mut self, name: &Token) -> Result<Expr> {
        let declared = match self.lookup(&name.text) {
            Some(Symbol::Function(index)) => Some(*index),
            Some(_) => fail!(name.at, "{name} is not a function"),
            None if name.is("printf") => return self.printf(),
            None if builtin::exists(&name.text) => None,
            None => match specifier::refusal(name) {
                Some(fault) => return Err(fault),
                None => fail!(name.at, "call of the undeclared function {name}"),
            },
        };
        let arguments = self.list(")", Self::operand)?;
        let Some(index) = declared else { return self.call_builtin(name, arguments) };
        let function = &mut self.functions[index];
        function.first_call.get_or_insert_with(|| name.clone());
        let (result, params) = (function.result.clone(), function.params.clone());
        if arguments.len() != params.len() {
            fail!(name.at, "{name} takes {} arguments, not {}", params.len(), arguments.len());
        }
        self.write_call(&mangle("u", &name.text), &params, arguments, result)
    }

    pub(super) fn call_builtin(&mut self, name: &Token, arguments: Vec<Expr>) -> Result<Expr> {
        let types: Vec<_> = arguments.iter().map(|argument| &argument.ty).collect();
        let instance = self.builtins.instantiate(name, &types)?;
        self.write_call(&instance.spelling, &instance.params, arguments, instance.result)
    }

    fn write_call(
        &self,
        callee: &str,
        params: &[Type],
        arguments: Vec<Expr>,
        result: Type,
    ) -> Result<Expr> {
        let converted =
            arguments.into_iter().zip(params).map(|(a, ty)| Ok(self.convert(a, ty)?.text));
        let arguments = converted.collect::<Result<Vec<_>>>()?.join(", ");
        Ok(Expr::new(format!("{callee}({arguments})"), result))
    }
}

fn group_size(size: [usize; 3]) -> usize {
    size.into_iter().fold(1, usize::saturating_mul)
}
