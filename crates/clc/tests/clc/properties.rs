//! Properties of the translator over generated and damaged source.

use std::sync::LazyLock;

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use crate::{kernels, log, translate};

static SOURCES: LazyLock<Vec<String>> = LazyLock::new(|| {
    [kernels("portable"), kernels("semantics")]
        .concat()
        .into_iter()
        .map(|kernel| kernel.1)
        .collect()
});

const FRAGMENTS: &str = "( ) { } [ ] , ; . -> = += <<= ++ ? : * & ! - << / ## # \\ \" ' /* // ... \n \
    \r \n#define \n#if \n#else \n#endif \n#line \n#pragma _Pragma defined __VA_ARGS__ 0 1 -1 1.5f \
    0x 4294967296 18446744073709551615 \"%v2d\" '\\x' é \u{feff} \0 void bool half int float4 uchar3 \
    struct union enum typedef local constant kernel const volatile sizeof case return zero .xy .hi \
    printf( max( vload4( as_int( __attribute__((aligned( (int[]){ (void) (int2)(";

fn fragment() -> impl Strategy<Value = &'static str> {
    select(FRAGMENTS.split(' ').collect::<Vec<_>>())
}

/// Whatever the input, the result is a program or a build log.
fn survives(source: &str, options: &[&str]) -> bool {
    translate(source, options).err().is_none_or(|error| error.build_log().is_some())
}

/// A constant expression of `long`, and its value.
fn arithmetic() -> impl Strategy<Value = (String, i64)> {
    let leaf = (-99i64..99).prop_map(|n| (format!("({n}L)"), n));
    leaf.prop_recursive(4, 24, 2, |inner| {
        (inner.clone(), 0..8usize, inner).prop_map(|((x, a), choice, (y, b))| {
            let (text, value) = [
                (format!("{x} + {y} * 3"), a.wrapping_add(b.wrapping_mul(3))),
                (format!("{x} - {y} - 1"), a.wrapping_sub(b).wrapping_sub(1)),
                (format!("{x} / ({y} | 1)"), a.wrapping_div(b | 1)),
                (format!("{x} >> ({y} & 7)"), a >> (b & 7)),
                (format!("{x} ^ ~{y} & 60"), a ^ !b & 60),
                (format!("{x} < {y} ? {x} : {y}"), a.min(b)),
                (format!("{x} && !{y} || 0"), (a != 0 && b == 0).into()),
                (format!("{x} + 0ul > {y}"), (a as u64 > b as u64).into()),
            ][choice]
                .clone();
            (format!("({text})"), value)
        })
    })
}

/// The line that a C++ compiler gives to the first use of `word` in `output`.
fn line_of(output: &str, word: &str) -> usize {
    let mut number = 1;
    for line in output.lines().take_while(|line| !line.contains(word)) {
        let set = line.strip_prefix("#line ").and_then(|rest| rest.split(' ').next()?.parse().ok());
        number = set.unwrap_or(number + 1);
    }
    number
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn fragments_never_panic(parts in prop::collection::vec(fragment(), 0..12), gap in " ?") {
        let text = parts.join(&gap);
        let in_kernel = format!("kernel void f(int zero) {{ {text}; }}");
        let option = format!("-DA={text}");
        prop_assert!(survives(&text, &[]) && survives(&in_kernel, &[]) && survives("A", &[&option]));
    }

    #[test]
    fn damaged_kernels_never_panic(which: Index, at: Index, cut in 0..3usize, new in fragment()) {
        let mut words: Vec<_> = which.get(&SOURCES).split_inclusive([' ', '(', ',']).collect();
        let at = at.index(words.len() - cut);
        words.splice(at..at + cut, [new, " "]);
        prop_assert!(survives(&words.concat(), &[]));
    }

    #[test]
    fn lines_are_kept(
        before in prop::collection::vec(select(vec![
            "\n", "\n\n\n\n\n\n\n\n\n", "/* a\nb */", "// é \\\n n++;\n", "n +=\n 1;", "TWICE(n\n++;\n)",
            "\n#if 0\n(\n#endif\n", "\n#pragma unroll\nfor (;;)\n{}", "{ constant int k =\n1; }",
        ]), 0..8),
        end in select(vec!["\n", "\r\n", "\r"]),
    ) {
        let head = format!("#define TWICE(x) x \\\n x\nkernel void f(int n) {{{}", before.concat());
        let line = head.matches('\n').count() + 1;
        let source = |statement| format!("{head}{statement}\n}}").replace('\n', end);
        prop_assert_eq!(line_of(&translate(&source("int marker;"), &[]).unwrap().source, "marker"), line);
        let place = format!("<source>:{line}:");
        prop_assert!(log(&source("marker;"), &[]).starts_with(&place));
    }

    #[test]
    fn constants_fold_as_in_c((text, value) in arithmetic()) {
        let source = format!("#if {text} != {value}\n#error\n#endif\nint a[{text} == {value}];");
        prop_assert!(translate(&source, &[]).is_ok());
    }
}
