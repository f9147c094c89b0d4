//! How C++ writes types, names and literals.

use std::collections::HashSet;
use std::fmt;

use crate::ir::{AddressSpace, Module, Qualifiers, RecordType, ScalarType, Type, TypeKind};

/// Whether it is a class in C++, which copies none that is `volatile`.
pub fn is_class(ty: &Type) -> bool {
    ty.as_vector().is_some() || ty.is_half() || matches!(ty.shape, TypeKind::Record(..))
}

/// Whether only the prelude's `peek` and `poke` can copy it.
pub fn is_volatile_class(ty: &Type) -> bool {
    ty.qualifiers.volatile && is_class(ty)
}

/// The C++ name for one of the user's: distinct names stay distinct, and all are ASCII.
pub fn mangle(prefix: &str, name: &str) -> String {
    if name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_') {
        return format!("{prefix}_{name}");
    }
    name.bytes().fold(format!("{prefix}x_"), |text, byte| text + &format!("{byte:02x}"))
}

/// Overloads get names of their own, since C++ cannot tell address spaces apart.
pub fn of_functions(module: &Module) -> Vec<String> {
    let mut seen = HashSet::new();
    let names = module.functions.iter().map(|function| &function.name).enumerate();
    names
        .map(|(index, name)| match seen.insert(name) {
            true => mangle("u", name),
            false => mangle(&format!("overload{index}"), name),
        })
        .collect()
}

/// Whether a variable is declared before its function, as it outlasts a call.
pub fn moves_out(module: &Module, variable: usize) -> bool {
    let variable = &module.variables[variable];
    variable.in_function && matches!(variable.space, AddressSpace::Global | AddressSpace::Constant)
}

pub fn of_variable(module: &Module, index: usize) -> String {
    let name = &module.variables[index].name;
    if moves_out(module, index) {
        mangle(&format!("static{index}"), name)
    } else {
        mangle("u", name)
    }
}

pub fn of_member(record: &RecordType, index: usize) -> String {
    match &record.members[index].name {
        Some(name) => mangle("u", name),
        None => format!("anonymous{index}"),
    }
}

/// A primary expression of exactly the type `scalar`.
pub fn integer(value: i128, scalar: ScalarType) -> String {
    match scalar {
        ScalarType::Int if value >= 0 => format!("{value}"),
        ScalarType::UInt => format!("{value}u"),
        ScalarType::ULong => format!("{value}ull"),
        _ => format!("{scalar}({}ull)", value as u64),
    }
}

/// Likewise. Rust writes as many digits as give the same number back.
pub fn real(value: f64, scalar: ScalarType) -> String {
    match scalar {
        ScalarType::Half => format!("half{{{}}}", half::f16::from_f64(value).to_bits()),
        _ if value.is_nan() => format!("{scalar}(not_a_number)"),
        _ if value.is_sign_negative() => format!("(-{})", real(-value, scalar)),
        _ if value.is_infinite() => format!("{scalar}(infinity)"),
        ScalarType::Float => format!("{:?}f", value as f32),
        _ => format!("{value:?}"),
    }
}

/// Its name in the prelude. C++ leaves the sign of `char` and the size of `long` to the host, so
/// neither name is used.
impl fmt::Display for ScalarType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Char => "schar",
            Self::Long => "slong",
            _ => self.name(),
        })
    }
}

/// Its name in C++, after which a declared name can follow as it is.
impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Qualifiers { constant, volatile, restrict, .. } = self.qualifiers;
        match &self.shape {
            TypeKind::Void => write!(f, "void")?,
            TypeKind::Number(scalar, 1) => write!(f, "{scalar}")?,
            TypeKind::Number(scalar, lanes) => write!(f, "vec<{scalar}, {lanes}>")?,
            TypeKind::Pointer(to) => {
                write!(f, "{to}*{}", if restrict { " __restrict__" } else { "" })?
            }
            TypeKind::Array(element, Some(length)) => {
                return write!(f, "array<{element}, {length}>");
            }
            TypeKind::Array(element, None) => return write!(f, "unsized<{element}>"),
            TypeKind::Record(index, _) => write!(f, "record{index}")?,
        }
        f.write_str(if constant { " const" } else { "" })?;
        f.write_str(if volatile { " volatile" } else { "" })
    }
}
