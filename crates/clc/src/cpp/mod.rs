//! Prints a [`Module`] as CUDA or HIP C++.
//!
//! Whatever the two languages would read differently is spelled out, so the C++ compiler is left no
//! choice of meaning. Structures move to the top. Every name of the user's gets a prefix, so none
//! can clash with a C++ keyword, the prelude, or the compiler's own macros. Each statement stays on
//! its line.

mod expression;
mod names;
mod prelude;
mod statement;

use anyq_hal::{Language, Signature};

use self::names::mangle;
pub use self::prelude::LIBRARY;
use crate::fault::{Fault, Files, Position, Result};
use crate::ir::{AddressSpace, Definition, Expr, Kernel, Module, Qualifiers};
use crate::limits;

/// The most work-items in a group on any CUDA or HIP device.
pub const LARGEST_GROUP: usize = 1024;

struct Printer<'a> {
    module: &'a Module,
    files: &'a Files,
    /// The name of each function.
    functions: Vec<String>,
    /// The C++ of the variables and functions.
    out: String,
    /// The place in the source that the end of `out` stands for.
    at: Position,
    /// Declarations to put at the start of the current function.
    temporaries: String,
    /// Declarations to put before it.
    statics: String,
    /// The number of names made up so far.
    fresh: usize,
    /// The text of the target, and the operand, of each update that is being written.
    updates: Vec<(String, Expr)>,
}

/// The C++ of a whole program, and its kernels.
pub fn print(module: &Module, files: &Files, target: Language) -> Result<(String, Vec<Signature>)> {
    let mut printer = Printer {
        module,
        files,
        functions: names::of_functions(module),
        out: String::new(),
        at: Position { line: 1, offset: 0, file: 0 },
        temporaries: String::new(),
        statics: String::new(),
        fresh: 0,
        updates: Vec::new(),
    };
    let mut head = String::new();
    for (index, record) in module.records.iter().enumerate() {
        head += &format!("{} record{index};\n", if record.union { "union" } else { "struct" });
    }
    for definition in &module.definitions {
        match *definition {
            Definition::Record(index) => head += &record(module, index),
            Definition::Variable(index) => printer.declare(index)?,
            Definition::Function(index) => printer.function(index)?,
        }
        printer.check_size(head.len())?;
    }
    for (function, name) in module.functions.iter().zip(&printer.functions) {
        let params: Vec<_> = function.params.iter().map(ToString::to_string).collect();
        head += &format!("static __device__ {} {name}({});\n", function.result, params.join(", "));
        printer.check_size(head.len())?;
    }
    let kernels = module.kernels.iter().map(|kernel| printer.entry_point(kernel));
    let kernels = kernels.collect::<Result<_>>()?;
    let (out, file) = (printer.out, files.quoted(0));
    let prelude = prelude::write(&module.builtins, target, [&head, &out]);
    Ok((format!("namespace cl {{\n{prelude}{head}#line 1 {file}\n{out} }}\n"), kernels))
}

/// The definition of a structure or a union.
fn record(module: &Module, index: usize) -> String {
    let record = &module.records[index];
    let mut text = String::new();
    for (position, member) in record.members.iter().enumerate() {
        text += &format!("{} {}", member.ty.writable(), names::of_member(record, position));
        if member.packed {
            text += " __attribute__((packed))";
        }
        if member.ty.aligned.max(member.ty.innermost().aligned) > 0 {
            text += &format!(" __attribute__((aligned({})))", member.align);
        }
        text += "; ";
    }
    let layout = record.layout.expect("a record that is defined has a layout");
    let (keyword, size) = (if record.union { "union" } else { "struct" }, layout.size);
    format!(
        "{keyword} alignas({}) record{index} {{ {text}}};\n\
         static_assert(sizeof(record{index}) == {size}, \"layout differs from OpenCL's\");\n",
        layout.align
    )
}

impl Printer<'_> {
    fn put(&mut self, text: &str) {
        self.out += text;
    }

    /// Checks the size that the output has with `more` bytes.
    fn check_size(&self, more: usize) -> Result<()> {
        let bytes = self.out.len() + self.temporaries.len() + self.statics.len();
        if bytes.saturating_add(more) > limits::EXPANDED_BYTES {
            return Err(Fault::limit(self.at, "bytes of translation", limits::EXPANDED_BYTES));
        }
        Ok(())
    }

    /// Goes to the line of `at`.
    fn seek(&mut self, at: Position) -> Result<()> {
        let line = at.line.clamp(1, i32::MAX as u32);
        match line.checked_sub(self.at.line) {
            _ if at.file != self.at.file => {
                self.out += &format!("\n#line {line} {}\n", self.files.quoted(at.file));
            }
            Some(0) => self.out.push(' '),
            Some(gap @ ..8) => self.out.extend((0..gap).map(|_| '\n')),
            _ => self.out += &format!("\n#line {line}\n"),
        }
        self.at = Position { line, ..at };
        self.check_size(0)
    }

    /// Declares a variable for the translation's own use in the current function.
    fn temporary(&mut self, ty: impl std::fmt::Display) -> String {
        self.fresh += 1;
        let name = format!("temporary{}", self.fresh);
        self.temporaries += &format!("{ty} {name}; ");
        name
    }

    fn function(&mut self, index: usize) -> Result<()> {
        let function = &self.module.functions[index];
        let body = function.body.as_ref().expect("a function that is defined has a body");
        let inlining = match function.inline {
            Some(true) => "__forceinline__",
            Some(false) => "__noinline__",
            None => "inline",
        };
        let params = body.params.iter().map(|&param| {
            let ty = self.module.variables[param].ty.writable();
            format!("{ty} {}", names::of_variable(self.module, param))
        });
        let (params, result) = (params.collect::<Vec<_>>().join(", "), &function.result);
        self.seek(body.at)?;
        let before = self.out.len();
        self.out +=
            &format!("__device__ {inlining} {result} {}({params}) {{ ", self.functions[index]);
        let inside = self.out.len();
        body.statements.iter().try_for_each(|statement| self.statement(statement))?;
        // Only C lets a function end without the result that nobody reads.
        self.put(if result.is_void() { " }" } else { " return {}; }" });
        self.out.insert_str(inside, &std::mem::take(&mut self.temporaries));
        self.out.insert_str(before, &std::mem::take(&mut self.statics));
        Ok(())
    }

    /// Writes the `__global__` function through which a kernel is launched.
    fn entry_point(&mut self, kernel: &Kernel) -> Result<Signature> {
        let module = self.module;
        let body = module.functions[kernel.function].body.as_ref().expect("a kernel is defined");
        let takes_dimensions = module.builtins.iter().any(|it| &*it.name == "get_work_dim");
        let (mut params, mut arguments) = (Vec::new(), Vec::new());
        for (i, param) in body.params.iter().enumerate() {
            let ty = module.variables[*param].ty.writable();
            let space = ty.pointee().and_then(|pointee| pointee.qualifiers.space);
            if space == Some(AddressSpace::Local) {
                params.push(format!("uint p{i}"));
                arguments.push(format!("({})(local_block + p{i})", ty.unqualified()));
            } else {
                // Nothing may write constant memory, so it can go through the read-only cache.
                let restrict = space == Some(AddressSpace::Constant);
                let ty = ty.qualify(Qualifiers { restrict, ..Qualifiers::default() });
                params.push(format!("{ty} p{i}"));
                let peeks = names::is_volatile_class(&ty);
                arguments.push(if peeks { format!("peek(p{i})") } else { format!("p{i}") });
            }
        }
        params.extend(takes_dimensions.then(|| "uint dimensions".into()));
        let setup = if takes_dimensions { "work_dimensions() = dimensions; " } else { "" };
        let bounds = (kernel.signature.required_local)
            .map_or(String::new(), |[x, y, z]| format!("__launch_bounds__({}) ", x * y * z));
        let (params, arguments) = (params.join(", "), arguments.join(", "));
        let symbol = mangle("cl", &kernel.signature.name);
        self.seek(body.at)?;
        self.out += &format!(
            "extern \"C\" __global__ void {bounds}{symbol}({params}) {{ {setup}{}({arguments}); }}",
            self.functions[kernel.function]
        );
        Ok(Signature { symbol, takes_dimensions, ..kernel.signature.clone() })
    }
}
