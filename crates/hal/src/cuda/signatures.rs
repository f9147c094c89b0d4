//! Reads the names and parameters of kernels from PTX and from AMD's code objects.

use crate::{DataType, NumberClass, Param, ParamKind, Result, Signature, error};
use cpp_demangle::{DemangleOptions, Symbol};
use elf::{ElfBytes, endian::LittleEndian, note::Note};
use serde::Deserialize;

/// PTX with its comments and the contents of its file names made harmless. Lines keep their
/// numbers.
pub(super) fn without_comments(ptx: &str) -> String {
    let mut rest = ptx.trim_start_matches('\u{feff}');
    let mut clean = String::with_capacity(rest.len());
    while let Some(start) = rest.find(['/', '"']) {
        clean.push_str(&rest[..start]);
        rest = &rest[start..];
        let past = |from: usize, end: &str| rest[from..].find(end).map(|at| from + at + end.len());
        let length = match rest.as_bytes() {
            [b'/', b'/', ..] => rest.find('\n'),
            [b'/', b'*', ..] => past(2, "*/"),
            [b'"', ..] => past(1, "\""),
            _ => Some(1),
        };
        let (piece, after) = rest.split_at(length.unwrap_or(rest.len()));
        if piece.starts_with("//") || piece.starts_with("/*") {
            clean.push(' ');
            clean.extend(piece.matches('\n'));
        } else {
            // A string is a pragma or a file's name, which must not look like a directive.
            let plain = |c: char| if c.is_ascii() { c } else { '_' };
            clean.extend(piece.replace(".entry", "_entry").chars().map(plain));
        }
        rest = after;
    }
    clean + rest
}

/// The kernels that PTX without comments defines.
pub(super) fn of_ptx(ptx: &str) -> Result<Vec<Signature>> {
    let mut kernels = Vec::new();
    for entry in ptx.split(".entry").skip(1).filter(|text| text.starts_with(char::is_whitespace)) {
        let head = &entry[..entry.find('{').unwrap_or(entry.len())];
        // What ends before any body is a declaration. A pragma has a semicolon of its own.
        if head.split(".pragma").next().is_some_and(|text| text.contains(';')) {
            continue;
        }
        let symbol = words(head).next().unwrap_or_default();
        let list = head.split_once('(').and_then(|(_, rest)| rest.split_once(')'));
        let declarations = list.map_or("", |(list, _)| list).split(',').map(str::trim);
        let params = declarations.filter(|text| !text.is_empty()).map(|text| {
            parameter(text).ok_or_else(|| {
                error!(Build, "kernel {symbol} has a parameter that anyq cannot pass: `{text}`")
            })
        });
        let required_local = head.split_once(".reqntid").map(|(_, sizes)| {
            let mut sizes = words(sizes).map_while(number).chain([1; 3]);
            [(); 3].map(|()| sizes.next().unwrap_or(1).max(1))
        });
        let params = params.collect::<Result<_>>()?;
        kernels.push(Signature {
            symbol: symbol.into(),
            params,
            required_local,
            ..Signature::default()
        });
    }
    Ok(named(kernels))
}

/// Names, numbers and directives, without the dots that start the last.
fn words(text: &str) -> impl Iterator<Item = &str> {
    let ends_word = |c: char| !(c.is_ascii_alphanumeric() || "_$%".contains(c));
    text.split(ends_word).filter(|word| !word.is_empty())
}

fn number(word: &str) -> Option<usize> {
    word.strip_prefix("0x").map_or_else(|| word.parse(), |hex| usize::from_str_radix(hex, 16)).ok()
}

/// From `.param .u64 .ptr .global name` or `.param .align 8 .b8 name[16]`.
fn parameter(declaration: &str) -> Option<Param> {
    let (declaration, count) = match declaration.split_once('[') {
        Some((declaration, count)) => (declaration, Some(words(count).next().and_then(number)?)),
        None => (declaration, None),
    };
    let words: Vec<_> = words(declaration).collect();
    let (name, attributes) = words.split_last()?;
    let (letter, bytes) = attributes.iter().find_map(|word| {
        let (letter, bits) = word.split_at(1);
        Some((letter, bits.parse::<u8>().ok()? / 8)).filter(|_| "bsuf".contains(letter))
    })?;
    let scalar = |class| DataType::Number { class, bytes, lanes: 1 };
    let opaque = DataType::Opaque { bytes: Some(count.unwrap_or(1).checked_mul(bytes.into())?) };
    // Compilers write `u` for signed integers too, and for most pointers.
    let (kind, data) = match (letter, bytes, count) {
        _ if attributes.contains(&"ptr") => (ParamKind::Pointer, DataType::Opaque { bytes: None }),
        ("f", _, None) => (ParamKind::Value, scalar(NumberClass::Float)),
        ("b", 4 | 8, None) => (ParamKind::Unknown, opaque),
        (_, 4 | 8, None) => (ParamKind::Unknown, scalar(NumberClass::Integer)),
        ("s" | "u", _, None) => (ParamKind::Value, scalar(NumberClass::Integer)),
        _ => (ParamKind::Value, opaque),
    };
    // A compiler's `kernel_param_0` is not the name in the source.
    Some(Param::new(if name.contains("_param_") { "" } else { name }, kind, data))
}

/// The type of the note that describes a code object's kernels, in MessagePack.
const NT_AMDGPU_METADATA: u64 = 32;

#[derive(Deserialize)]
struct Metadata {
    #[serde(rename = "amdhsa.kernels")]
    kernels: Vec<KernelMetadata>,
}

#[derive(Deserialize)]
struct KernelMetadata {
    #[serde(rename = ".name")]
    symbol: String,
    #[serde(rename = ".args", default)]
    args: Vec<ArgMetadata>,
    #[serde(rename = ".reqd_workgroup_size")]
    required_local: Option<[usize; 3]>,
}

#[derive(Deserialize)]
struct ArgMetadata {
    #[serde(rename = ".size")]
    size: usize,
    #[serde(rename = ".value_kind")]
    kind: String,
}

/// The kernels of a code object that hipRTC made.
pub(super) fn of_code_object(image: &[u8]) -> Result<Vec<Signature>> {
    let metadata = || {
        let file = ElfBytes::<LittleEndian>::minimal_parse(image).ok()?;
        let section = file.section_header_by_name(".note").ok()??;
        file.section_data_as_notes(&section).ok()?.find_map(|note| match note {
            Note::Unknown(note) if note.n_type == NT_AMDGPU_METADATA => {
                rmp_serde::from_slice::<Metadata>(note.desc).ok()
            }
            _ => None,
        })
    };
    let metadata =
        metadata().ok_or_else(|| error!(Build, "hipRTC did not describe its kernels"))?;
    let param = |arg: &ArgMetadata| match &*arg.kind {
        "global_buffer" => Param::new("", ParamKind::Pointer, DataType::Opaque { bytes: None }),
        _ if arg.size == 4 => {
            Param::new("", ParamKind::Unknown, DataType::Opaque { bytes: Some(4) })
        }
        _ => Param::new("", ParamKind::Value, DataType::Opaque { bytes: Some(arg.size) }),
    };
    let kernels =
        metadata.kernels.into_iter().map(|KernelMetadata { symbol, args, required_local }| {
            let params =
                args.iter().filter(|arg| !arg.kind.starts_with("hidden_")).map(param).collect();
            Signature { symbol, params, required_local, ..Signature::default() }
        });
    Ok(named(kernels.collect()))
}

/// Gives each kernel its name in C++: `scale<float>`, or for overloads `scale(float*, int)`.
fn named(mut kernels: Vec<Signature>) -> Vec<Signature> {
    let demangle = |symbol: &str, options: DemangleOptions| {
        let parsed = symbol.starts_with("_Z").then(|| Symbol::new(symbol).ok()).flatten();
        let name = parsed.and_then(|parsed| parsed.demangle_with_options(&options).ok());
        name.unwrap_or_else(|| symbol.into())
    };
    let full = DemangleOptions::new().no_return_type();
    let short: Vec<_> =
        kernels.iter().map(|kernel| demangle(&kernel.symbol, full.no_params())).collect();
    for (kernel, name) in kernels.iter_mut().zip(&short) {
        let overloaded = short.iter().filter(|other| *other == name).count() > 1;
        kernel.name = if overloaded { demangle(&kernel.symbol, full) } else { name.clone() };
    }
    kernels
}
