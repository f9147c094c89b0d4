//! The built-in functions.

use std::collections::BTreeSet;

use anyq_clc::Library;
use anyq_clc::ir::ScalarType;
use anyq_hal::NumberClass;
use anyq_jit::TARGET;

type Overload = (&'static str, ScalarType, &'static str, &'static [String]);

fn public(library: &'static Library) -> BTreeSet<Overload> {
    library.overloads().filter(|overload| !overload.0.starts_with("__")).collect()
}

/// The type that a signature spells, with `lanes` for any number of them.
fn settle(spelled: &str, t: ScalarType, lanes: &str) -> String {
    let signed = t.class() == NumberClass::Signed;
    let (bare, star) = spelled.strip_suffix('*').map_or((spelled, ""), |bare| (bare, "*"));
    let bare = bare.trim_start_matches("const ").trim_end_matches('?');
    let (stem, lanes) = bare.strip_suffix(['n', 'm']).map_or((bare, ""), |stem| (stem, lanes));
    let stem =
        (stem.replace('T', t.name()).replace('U', ScalarType::integer(t.size(), false).name()))
            .replace('I', ScalarType::integer(t.size(), true).name())
            .replace('W', ScalarType::integer(2 * t.size(), signed).name());
    format!("{stem}{lanes}{star}")
}

/// A kernel that calls an overload.
fn caller(index: usize, (name, t, _, params): &Overload, lanes: &str) -> String {
    let load = |param: &String| format!("*({} global *)p", settle(param, *t, lanes));
    let arguments: Vec<_> = params.iter().map(load).collect();
    format!("kernel void f{index}(global void *p) {{ {name}({}); }}\n", arguments.join(", "))
}

#[test]
fn it_has_the_overloads_that_cuda_has() {
    let (ours, theirs) = (public(TARGET.library), public(anyq_clc::CUDA.library));
    let differences: Vec<_> = ours.symmetric_difference(&theirs).take(9).collect();
    assert!(ours.len() > 5000 && differences.is_empty(), "{differences:?}");
}

/// Conversions differ only in a number or a name of their rows, so a sample of them is enough.
#[test]
fn its_bodies_are_well_typed() {
    let is_conversion = |name: &str| name.starts_with("convert_") || name.contains("_half");
    let mut overloads = public(TARGET.library);
    overloads.retain(|overload| !overload.0.starts_with("as_"));
    let sample = overloads.iter().enumerate().filter(|(i, it)| !is_conversion(it.0) || i % 13 == 0);
    let source: String = sample.map(|(i, it)| caller(i, it, ["", "4", "2"][i % 3])).collect();
    let count =
        anyq_clc::compile(&source, &[], &TARGET, &|_| None, |module| Ok(module.builtins.len()));
    assert!(count.unwrap_or_else(|failure| panic!("{}", failure.error)) > 1500);
}

#[test]
fn each_function_without_a_body_is_known() {
    let mut names = BTreeSet::new();
    let mut overloads = public(TARGET.library);
    overloads.retain(|it| !it.0.contains(['2', '3', '4', '8', '6']) || it.0.len() < 6);
    overloads.retain(|it| {
        !it.0.starts_with("as_") && !it.0.starts_with("convert_") && names.insert(it.0)
    });
    let calls = overloads.iter().enumerate().map(|(index, overload)| caller(index, overload, ""));
    let kernels = (0..overloads.len()).map(|index| format!("f{index}(p);"));
    let source = calls.collect::<String>().replace("kernel void", "void");
    crate::compile(&format!(
        "{source} kernel void all(global void *p) {{ {} }}",
        kernels.collect::<String>()
    ));
    assert!(names.len() > 200);
}
