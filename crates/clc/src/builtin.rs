//! Built-in functions: their tables, and the choice of an overload.
//!
//! Each part of a [`Library`] is text with rows of the form `//: names | types | signature | body`.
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
//!   `Result` and its `Lane`. It is in the language of the back end. A row without one is left to
//!   the back end itself.

use std::collections::HashMap;
use std::rc::Rc;
use std::sync::OnceLock;

use anyq_hal::NumberClass;

use crate::fault::{Fault, Result};
use crate::lex::Token;
use crate::types::{AddressSpace, Qualifiers, ScalarType, Type, TypeKind};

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
pub(crate) struct BuiltinRow {
    /// The index of the text that it is in.
    pub part: usize,
    types: Vec<ScalarType>,
    pub result: String,
    params: Vec<String>,
    pub body: String,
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

fn read_rows(parts: &[&str]) -> HashMap<String, Vec<BuiltinRow>> {
    let mut rows: HashMap<String, Vec<BuiltinRow>> = HashMap::new();
    for (part, text) in parts.iter().enumerate() {
        let text = text.lines().collect::<Vec<_>>().join("\n").replace("\n//+", "");
        for line in text.lines().filter_map(|line| line.strip_prefix("//:")) {
            let fields: Vec<_> = line.splitn(4, '|').map(str::trim).collect();
            let types: Vec<_> = (expand_list(fields[1]).into_iter())
                .map(|name| ScalarType::named(name).expect("a row names known types"))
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
                let row = BuiltinRow { part, types: types.clone(), result, params, body };
                rows.entry(name).or_default().push(row);
            }
        }
    }
    rows
}

/// A row with its types settled, and how well it fits a call.
struct Candidate {
    row: &'static BuiltinRow,
    t: ScalarType,
    n: u8,
    result: Type,
    params: Vec<Type>,
    /// The cost of converting each argument.
    costs: Vec<u8>,
}

impl Candidate {
    fn new(row: &'static BuiltinRow, t: ScalarType, arguments: &[&Type]) -> Option<Self> {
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
}

/// The type that `spelling` means in a signature.
fn settle(spelling: &str, t: ScalarType, n: u8, m: u8) -> Type {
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
        "void" => return TypeKind::Void.into(),
        "T" => t,
        "B" if lanes == 1 => ScalarType::Int,
        "U" | "I" | "B" => ScalarType::integer(t.size(), stem != "U"),
        "W" => ScalarType::integer(2 * t.size(), t.class() == NumberClass::Signed),
        name => ScalarType::named(name).expect("a row names known types"),
    };
    Type::vector(scalar, lanes)
}

/// How far an argument is from a parameter, in the order of overload resolution, if it converts.
fn cost(from: &Type, to: &Type) -> Option<u8> {
    match (&from.shape, &to.shape) {
        (TypeKind::Pointer(a), TypeKind::Pointer(b))
            if a.qualifiers.constant && !b.qualifiers.constant =>
        {
            None
        }
        _ if from == to => Some(0),
        (TypeKind::Pointer(a), TypeKind::Pointer(_)) if a.is_void() => Some(2),
        (&TypeKind::Number(a, 1), &TypeKind::Number(b, lanes)) => {
            let promotes = matches!(
                (a, b),
                (ScalarType::Float, ScalarType::Double) | (ScalarType::Half, ScalarType::Float)
            ) || a < ScalarType::Int && b == ScalarType::Int;
            let rank = if a == b { 0 } else { 2 - u8::from(promotes) };
            Some(rank + if lanes > 1 { 3 } else { 0 })
        }
        _ => None,
    }
}

/// As [`cost`], for the program's own overloads: those may differ in what a pointer points to.
pub(crate) fn cost_with_qualifiers(from: &Type, to: &Type) -> Option<u8> {
    let (Some(a), Some(b)) = (from.pointee(), to.pointee()) else { return cost(from, to) };
    let spaces =
        [a, b].map(|ty| ty.qualifiers.space.filter(|space| *space != AddressSpace::Private));
    match spaces {
        [Some(own), Some(wanted)] if own != wanted => None,
        _ if b.is_void() && !a.is_void() => Some(8),
        [own, wanted] => {
            let space = if own == wanted { 0 } else { 2 + u8::from(wanted.is_some()) };
            Some(2 * cost(from, to)? + space + u8::from(!a.is_identical(b)))
        }
    }
}

/// The fault of a call that no overload fits, or that several fit equally well.
pub(crate) fn no_overload(name: &Token, arguments: &[&Type], is_ambiguous: bool) -> Fault {
    let types = arguments.iter().map(|ty| ty.name()).collect::<Vec<_>>().join(", ");
    let message = match is_ambiguous {
        true => format!("the call of {name} with ({types}) is ambiguous: cast an argument"),
        false => format!("no overload of {name} takes ({types})"),
    };
    Fault::new(name.at, message)
}

/// A built-in function for particular types.
pub struct Builtin {
    /// Its name, which its overloads share.
    pub name: Rc<str>,
    /// The type of its result.
    pub result: Type,
    /// The types of its parameters.
    pub params: Vec<Type>,
    /// The `T` of its row.
    pub t: ScalarType,
    /// The index of the function that defines it, if its row has a body in OpenCL C.
    pub function: Option<usize>,
    pub(crate) n: u8,
    pub(crate) row: &'static BuiltinRow,
}

impl PartialEq for Builtin {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.row, other.row) && self.params == other.params
    }
}

impl Builtin {
    /// For how many lanes of a vector the body is evaluated, unless it is for the whole result.
    pub(crate) fn lanes(&self) -> Option<u8> {
        self.result.as_vector().map(|(_, lanes)| lanes).filter(|_| !self.row.body.starts_with('{'))
    }

    /// A program whose first function defines it, if its row has a body.
    pub(crate) fn in_opencl_c(&self) -> Option<String> {
        let Self { row, t, n, result, .. } = self;
        let body = Some(&row.body).filter(|body| !body.is_empty())?;
        let (lanes, mut params, mut bindings) = (self.lanes(), Vec::new(), String::new());
        for (ty, whole) in self.params.iter().zip('A'..) {
            params.push(format!("{} {whole}", ty.name()));
            let split = |ty: &Type| ty.as_vector().filter(|(_, own)| Some(*own) == lanes);
            let part = whole.to_ascii_lowercase();
            bindings += &match (split(ty), ty.pointee().and_then(split)) {
                (Some((lane, _)), _) => format!("{} {part} = {whole}[i]; ", lane.name()),
                (_, Some((lane, _))) => format!("{} *{part} = &(*{whole})[i]; ", lane.name()),
                _ => format!("{} {part} = {whole}; ", ty.name()),
            };
        }
        let sign = if row.result.starts_with('B') { "-" } else { "" };
        let body = match lanes {
            Some(lanes) => format!(
                "Result r; for (int i = 0; i < {lanes}; i++) {{ {bindings}r[i] = {sign}({body}); }} \
                 return r;"
            ),
            None if body.starts_with('{') => bindings + body,
            None if result.is_void() => format!("{bindings}{body};"),
            None => format!("const int i = 0; {bindings}return {body};"),
        };
        let [u, i] = [false, true].map(|signed| ScalarType::integer(t.size(), signed).name());
        let lane = result.number().map_or(*t, |(lane, _)| lane).name();
        let (result, params, bits, t) = (result.name(), params.join(", "), 8 * t.size(), t.name());
        Some(format!(
            "typedef {t} T; typedef {u} U; typedef {i} I; typedef {result} Result; \
             typedef {lane} Lane; enum {{ N = {n}, BITS = {bits} }}; Result f({params}) {{ {body} }}"
        ))
    }
}

/// The built-in functions of one back end.
pub struct Library {
    parts: &'static [&'static str],
    rows: OnceLock<HashMap<String, Vec<BuiltinRow>>>,
}

impl Library {
    /// The library with the rows in these texts, which are read when first needed.
    pub const fn new(parts: &'static [&'static str]) -> Self {
        Self { parts, rows: OnceLock::new() }
    }

    fn all_rows(&self) -> &HashMap<String, Vec<BuiltinRow>> {
        self.rows.get_or_init(|| read_rows(self.parts))
    }

    fn rows(&self, name: &str) -> &[BuiltinRow] {
        self.all_rows().get(name).map_or(&[], Vec::as_slice)
    }

    /// Each name, `T` and signature: what must be the same in every library, but for helpers.
    pub fn overloads(&self) -> impl Iterator<Item = (&str, ScalarType, &str, &[String])> {
        let rows =
            self.all_rows().iter().flat_map(|(name, rows)| rows.iter().map(move |row| (name, row)));
        rows.flat_map(|(name, row)| {
            row.types.iter().map(move |t| (&**name, *t, &*row.result, &*row.params))
        })
    }

    pub(crate) fn has(&self, name: &str) -> bool {
        !self.rows(name).is_empty()
    }

    /// Whether `name` has overloads for `half`. Other functions take it as `float`.
    pub(crate) fn takes_half(&self, name: &str) -> bool {
        self.rows(name).iter().any(|row| row.types.contains(&ScalarType::Half))
    }

    /// The overload of `name` that a call means.
    pub(crate) fn choose(&'static self, name: &Token, arguments: &[&Type]) -> Result<Builtin> {
        let candidates: Vec<_> = (self.rows(&name.text).iter())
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
        let Some(&&Candidate { row, t, n, ref result, ref params, .. }) = best.first() else {
            return Err(no_overload(name, arguments, !candidates.is_empty()));
        };
        let (name, result, params) = (name.text.clone(), result.clone(), params.clone());
        Ok(Builtin { name, result, params, t, function: None, n, row })
    }
}

/// Whether an `as_` function has as many bytes to give as its argument has.
fn same_size(candidate: &Candidate, argument: &Type) -> bool {
    let size = |ty: &Type| ty.layout(&[]).map(|layout| layout.size);
    candidate.params[0] == *argument && size(&candidate.result) == size(argument)
}
