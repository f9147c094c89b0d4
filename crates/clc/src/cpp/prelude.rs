//! The C++ that goes before a program, with the built-in functions that it calls. In the body of a
//! row, a `$` is `f` if `T` is `float`.

use std::collections::BTreeSet;

use anyq_hal::Language;

use crate::builtin::Library;
use crate::ir::{Builtin, ScalarType, Type};

/// The first is part of every program, and the others of those that call one of their rows.
const PARTS: [&str; 7] = [
    include_str!("../prelude/work_item.hpp"),
    include_str!("../prelude/math.hpp"),
    include_str!("../prelude/integer.hpp"),
    include_str!("../prelude/convert.hpp"),
    include_str!("../prelude/memory.hpp"),
    include_str!("../prelude/atomic.hpp"),
    include_str!("../prelude/group.hpp"),
];

pub static LIBRARY: Library = Library::new(&PARTS);

/// The name of an overload.
pub fn spelling(builtin: &Builtin) -> String {
    let suffix: String = builtin.params.iter().map(|ty| "_".to_owned() + &ty.name()).collect();
    format!("{}_of{}", builtin.name, suffix.replace(' ', "_").replace('*', "p"))
}

/// The C++ definition of an overload.
fn definition(builtin: &Builtin) -> String {
    let (Builtin { row, t, n, result, .. }, spelling) = (builtin, spelling(builtin));
    let lanes = builtin.lanes();
    let (mut params, mut bindings) = (Vec::new(), String::new());
    for (ty, whole) in builtin.params.iter().zip('A'..) {
        params.push(format!("{ty} {whole}"));
        let splits = |ty: &Type| ty.as_vector().is_some_and(|(_, own)| Some(own) == lanes);
        let lane = match ty.pointee() {
            Some(pointee) if splits(pointee) => format!("&{whole}->s[i]"),
            None if splits(ty) => format!("{whole}.s[i]"),
            _ => whole.into(),
        };
        bindings += &format!("auto {} = {lane}; ", whole.to_ascii_lowercase());
    }
    let body = row.body.replace('$', if *t == ScalarType::Float { "f" } else { "" });
    let sign = if row.result.starts_with('B') { "-" } else { "" };
    let body = match lanes {
        Some(lanes) => {
            format!(
                "{result} r{{}}; EACH({lanes}) {{ {bindings}r.s[i] = {sign}({body}); }} return r;"
            )
        }
        None if body.starts_with('{') => bindings + &body,
        None if result.is_void() => format!("{bindings}{body};"),
        None => format!("const int i = 0; {bindings}return {body};"),
    };
    let (params, bits) = (params.join(", "), 8 * t.size());
    let [u, i] = [false, true].map(|signed| ScalarType::integer(t.size(), signed));
    let lane = result.number().map_or(*t, |(lane, _)| lane);
    format!(
        "DEVICE {result} {spelling}({params}) {{ typedef {t} T; typedef {u} U; typedef {i} I; \
             typedef {result} Result; typedef {lane} Lane; const int N = {n}, BITS = {bits}; {body} }}\n"
    )
}

/// The prelude of the program whose own text is `program`.
pub fn write(builtins: &[Builtin], target: Language, program: [&str; 2]) -> String {
    let definitions: String = builtins.iter().map(definition).collect();
    let dialect = match target {
        Language::Cuda => include_str!("../prelude/cuda.hpp"),
        _ => include_str!("../prelude/hip.hpp"),
    };
    let mut parts = vec![include_str!("../prelude/core.hpp"), dialect, PARTS[0]];
    let mut texts = program.into_iter().chain([&*definitions]);
    if texts.any(|text| text.contains("vec<") || text.contains("splat<")) {
        parts.push(include_str!("../prelude/vector.hpp"));
    }
    if program.iter().any(|text| text.contains(" volatile")) {
        parts.push(include_str!("../prelude/volatile.hpp"));
    }
    let used: BTreeSet<_> = builtins.iter().map(|builtin| builtin.row.part).collect();
    parts.extend(used.range(1..).map(|part| PARTS[*part]));
    let lines = parts.iter().flat_map(|part| part.lines());
    let code = lines.filter(|line| !line.is_empty() && !line.trim_start().starts_with("//"));
    code.flat_map(|line| [line, "\n"]).collect::<String>() + &definitions
}
