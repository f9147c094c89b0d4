//! Built-in functions: their tables, the choice of an overload, and its C++.
//!
//! Each part of the prelude is C++ with rows of the form `//: names | types | signature | body`.
//! A row may go on in lines that start with `//+`.
//!
//! - **names** are separated by spaces. `{a,b}` stands for each choice in turn, which the signature
//!   and the body get as `@1`, `@2` and so on; `@0` is the whole name.
//! - **types** are those that `T` may be, or words for groups of them, such as `real`.
//! - In the **signature**, `U` and `I` are the unsigned and signed integers of the size of `T`, `W`
//!   is twice as wide, and `B` is a truth value. After a type, `n` or `m` is any number of lanes.
//!   A parameter marked `?` may be left out, and is then all ones.
//! - The **body** is a block, or an expression for lane `i` of the result. It sees the arguments as
//!   `A`, `B`, ..., their lane `i` as `a`, `b`, ..., and `T`, `U`, `I`, `N` (which is `n`), `BITS`,
//!   `Result` and its `Lane`. A `$` is `f` if `T` is `float`.

use std::collections::{BTreeSet, HashMap};
use std::sync::LazyLock;

use anyq_hal::{Language, NumberClass};

use crate::fault::{Result, fail};
use crate::lex::Token;
use crate::types::{Qualifiers, Scalar, Shape, Type};

/// The first is part of every program, and the others of those that call one of their rows.
const PARTS: [&str; 7] = [
    include_str!("prelude/work_item.hpp"),
    include_str!("prelude/math.hpp"),
    include_str!("prelude/integer.hpp"),
    include_str!("prelude/convert.hpp"),
    include_str!("prelude/memory.hpp"),
    include_str!("prelude/atomic.hpp"),
    include_str!("prelude/group.hpp"),
];

/// Words that stand for lists in a row.
const LISTS: [(&str, &str); 6] = [
    ("number", "integer,real"),
    ("integer", "char,uchar,short,ushort,int,uint,long,ulong"),
    ("real", "float,double"),
    ("word", "int,uint,long,ulong"),
    ("lanes", "2,3,4,8,16"),
    ("rounding", ",_rte,_rtz,_rtp,_rtn"),
];

/// A row, for one of its names.
struct Row {
    part: usize,
    types: Vec<Scalar>,
    result: String,
    params: Vec<String>,
    body: String,
}

fn expand_list(list: &str) -> Vec<&str> {
    let expand = |word| match LISTS.iter().find(|(name, _)| *name == word) {
        Some((_, members)) => expand_list(members),
        None => vec![word],
    };
    list.split(',').flat_map(expand).collect()
}

/// Each name that `pattern` stands for, with the choices that make it.
fn expand_name(pattern: &str) -> Vec<(String, Vec<&str>)> {
    let Some((head, (list, tail))) =
        pattern.split_once('{').and_then(|(head, rest)| Some((head, rest.split_once('}')?)))
    else {
        return vec![(pattern.into(), Vec::new())];
    };
    let (tails, mut names) = (expand_name(tail), Vec::new());
    for choice in expand_list(list) {
        for (tail, choices) in &tails {
            names.push((format!("{head}{choice}{tail}"), [&[choice], &choices[..]].concat()));
        }
    }
    names
}

static ROWS: LazyLock<HashMap<String, Vec<Row>>> = LazyLock::new(|| {
    let mut rows: HashMap<String, Vec<Row>> = HashMap::new();
    for (part, text) in PARTS.iter().enumerate() {
        let text = text.lines().collect::<Vec<_>>().join("\n").replace("\n//+", "");
        for line in text.lines().filter_map(|line| line.strip_prefix("//:")) {
            let fields: Vec<_> = line.splitn(4, '|').map(str::trim).collect();
            let types: Vec<_> = (expand_list(fields[1]).into_iter())
                .map(|name| Scalar::named(name).expect("a row names known types"))
                .collect();
            for (name, choices) in fields[0].split_whitespace().flat_map(expand_name) {
                let fill = |text: &str| {
                    let choices = [&*name].into_iter().chain(choices.iter().copied()).enumerate();
                    choices.fold(text.to_owned(), |text, (i, c)| text.replace(&format!("@{i}"), c))
                };
                let mut params: Vec<_> = (fill(fields[2]).split(['(', ',', ')']))
                    .map(|ty| ty.trim().to_owned())
                    .filter(|ty| !ty.is_empty())
                    .collect();
                let (result, body) = (params.remove(0), fill(fields[3]));
                let row = Row { part, types: types.clone(), result, params, body };
                rows.entry(name).or_default().push(row);
            }
        }
    }
    rows
});

pub fn exists(name: &str) -> bool {
    ROWS.contains_key(name)
}

/// A row with its types settled, and how well it fits a call.
struct Candidate {
    row: &'static Row,
    t: Scalar,
    n: u8,
    result: Type,
    params: Vec<Type>,
    /// The cost of converting each argument.
    costs: Vec<u8>,
}

impl Candidate {
    fn new(row: &'static Row, t: Scalar, arguments: &[&Type]) -> Option<Self> {
        let lanes = |letter: char| {
            let pairs = row.params.iter().zip(arguments);
            let mut bound =
                pairs.filter(|(param, _)| param.trim_end_matches('*').ends_with(letter));
            bound.find_map(|(_, ty)| ty.pointee().unwrap_or(ty).as_vector()).map_or(1, |v| v.1)
        };
        let required = row.params.iter().filter(|param| !param.ends_with('?')).count();
        if !(required..=row.params.len()).contains(&arguments.len()) {
            return None;
        }
        let (n, m) = (lanes('n'), lanes('m'));
        let params: Vec<_> =
            row.params.iter().map(|param| settle(param.trim_end_matches('?'), t, n, m)).collect();
        let costs = arguments.iter().zip(&params).map(|(from, to)| cost(from, to));
        let costs = costs.collect::<Option<_>>()?;
        let result = settle(&row.result, t, n, m);
        Some(Self { row, t, n, result, params, costs })
    }

    fn is_no_worse_than(&self, other: &Self) -> bool {
        self.costs.iter().zip(&other.costs).all(|(own, other)| own <= other)
    }

    /// Its C++ definition under the name `spelling`.
    fn definition(&self, spelling: &str) -> String {
        let Self { row, t, n, result, .. } = self;
        let lanes =
            result.as_vector().map(|(_, lanes)| lanes).filter(|_| !row.body.starts_with('{'));
        let (mut params, mut bindings) = (Vec::new(), String::new());
        for ((ty, whole), spelled) in self.params.iter().zip('A'..).zip(&row.params) {
            params
                .push(format!("{ty} {whole}{}", if spelled.ends_with('?') { " = ~0" } else { "" }));
            let splits = |ty: &Type| ty.as_vector().is_some_and(|(_, own)| Some(own) == lanes);
            let lane = match ty.pointee() {
                Some(pointee) if splits(pointee) => format!("&{whole}->s[i]"),
                None if splits(ty) => format!("{whole}.s[i]"),
                _ => whole.into(),
            };
            bindings += &format!("auto {} = {lane}; ", whole.to_ascii_lowercase());
        }
        let body = row.body.replace('$', if *t == Scalar::Float { "f" } else { "" });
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
        let [u, i] = [false, true].map(|signed| Scalar::integer(t.size(), signed));
        let lane = result.number().map_or(*t, |(lane, _)| lane);
        format!(
            "DEVICE {result} {spelling}({params}) {{ typedef {t} T; typedef {u} U; typedef {i} I; \
             typedef {result} Result; typedef {lane} Lane; const int N = {n}, BITS = {bits}; {body} }}\n"
        )
    }
}

/// The type that `spelling` means in a signature.
fn settle(spelling: &str, t: Scalar, n: u8, m: u8) -> Type {
    if let Some(pointee) = spelling.strip_suffix('*') {
        let bare = pointee.strip_prefix("const ");
        let qualifiers = Qualifiers { constant: bare.is_some(), ..Qualifiers::default() };
        return settle(bare.unwrap_or(pointee), t, n, m).qualify(qualifiers).pointer();
    }
    let stem = spelling.trim_end_matches(|c: char| c.is_ascii_digit() || c == 'n' || c == 'm');
    let lanes = match &spelling[stem.len()..] {
        "n" => n,
        "m" => m,
        digits => digits.parse().unwrap_or(1),
    };
    let scalar = match stem {
        "void" => return Shape::Void.into(),
        "T" => t,
        "B" if lanes == 1 => Scalar::Int,
        "U" | "I" | "B" => Scalar::integer(t.size(), stem != "U"),
        "W" => Scalar::integer(2 * t.size(), t.class() == NumberClass::Signed),
        name => Scalar::named(name).expect("a row names known types"),
    };
    Type::vector(scalar, lanes)
}

/// How far an argument is from a parameter, in the order of overload resolution, if it converts.
fn cost(from: &Type, to: &Type) -> Option<u8> {
    match (&from.shape, &to.shape) {
        (Shape::Pointer(a), Shape::Pointer(b))
            if a.qualifiers.constant && !b.qualifiers.constant =>
        {
            None
        }
        _ if from == to => Some(0),
        (Shape::Pointer(a), Shape::Pointer(_)) if a.is_void() => Some(2),
        (&Shape::Number(a, 1), &Shape::Number(b, lanes)) => {
            let promotes = matches!((a, b), (Scalar::Float, Scalar::Double))
                || a < Scalar::Int && b == Scalar::Int;
            let rank = if a == b { 0 } else { 2 - u8::from(promotes) };
            Some(rank + if lanes > 1 { 3 } else { 0 })
        }
        _ => None,
    }
}

/// A built-in function for particular types.
pub struct Instance {
    pub spelling: String,
    pub result: Type,
    pub params: Vec<Type>,
}

/// The built-in functions that a program calls.
#[derive(Default)]
pub struct Builtins {
    parts: BTreeSet<usize>,
    spellings: BTreeSet<String>,
    definitions: String,
}

impl Builtins {
    /// Chooses the overload of `name`, which [`exists`], and makes it part of the prelude.
    pub fn instantiate(&mut self, name: &Token, arguments: &[&Type]) -> Result<Instance> {
        let candidates: Vec<_> = (ROWS[&*name.text].iter())
            .flat_map(|row| {
                row.types.iter().filter_map(move |t| Candidate::new(row, *t, arguments))
            })
            .filter(|candidate| !name.text.starts_with("as_") || same_size(candidate, arguments[0]))
            .collect();
        let mut best: Vec<_> = (candidates.iter())
            .filter(|one| candidates.iter().all(|other| one.is_no_worse_than(other)))
            .collect();
        if best.len() != 1 {
            // Compilers differ on calls such as `max(x, 0)`. Those that take them use this type.
            let generic = |one: &Candidate| {
                let pairs = one.row.params.iter().zip(arguments);
                let generic = pairs.filter(|(param, _)| param.starts_with('T'));
                generic.filter_map(|(_, ty)| Some(ty.number()?.0)).max()
            };
            best = candidates.iter().filter(|one| generic(one) == Some(one.t)).collect();
        }
        let Some(&chosen) = best.first() else {
            let types = arguments.iter().map(|ty| ty.name()).collect::<Vec<_>>().join(", ");
            match candidates.len() {
                0 => fail!(name.at, "no overload of {name} takes ({types})"),
                _ => fail!(
                    name.at,
                    "the call of {name} with ({types}) is ambiguous: cast an argument"
                ),
            }
        };
        let suffix: String = chosen.params.iter().map(|ty| "_".to_owned() + &ty.name()).collect();
        let spelling = format!("{}_of{}", name.text, suffix.replace(' ', "_").replace('*', "p"));
        if self.spellings.insert(spelling.clone()) {
            self.parts.insert(chosen.row.part);
            self.definitions += &chosen.definition(&spelling);
        }
        Ok(Instance { spelling, result: chosen.result.clone(), params: chosen.params.clone() })
    }

    /// Whether the program calls `name`, a function without parameters.
    pub fn calls(&self, name: &str) -> bool {
        self.spellings.contains(&format!("{name}_of"))
    }

    /// The C++ that goes before the program, whose own text is `program`.
    pub fn prelude(&self, target: Language, program: [&str; 2]) -> String {
        let dialect = match target {
            Language::Cuda => include_str!("prelude/cuda.hpp"),
            _ => include_str!("prelude/hip.hpp"),
        };
        let mut parts = vec![include_str!("prelude/core.hpp"), dialect, PARTS[0]];
        let mut texts = program.into_iter().chain([&*self.definitions]);
        if texts.any(|text| text.contains("vec<") || text.contains("splat<")) {
            parts.push(include_str!("prelude/vector.hpp"));
        }
        parts.extend(self.parts.range(1..).map(|part| PARTS[*part]));
        let lines = parts.iter().flat_map(|part| part.lines());
        let code = lines.filter(|line| !line.is_empty() && !line.trim_start().starts_with("//"));
        code.flat_map(|line| [line, "\n"]).collect::<String>() + &self.definitions
    }
}

/// Whether an `as_` function has as many bytes to give as its argument has.
fn same_size(candidate: &Candidate, argument: &Type) -> bool {
    let size = |ty: &Type| ty.layout(&[]).map(|layout| layout.size);
    candidate.params[0] == *argument && size(&candidate.result) == size(argument)
}
