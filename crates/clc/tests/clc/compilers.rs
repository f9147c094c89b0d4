//! NVRTC and hipRTC take what the translator writes.

use anyq_hal::{ErrorKind, Language, compile_for};

use crate::{absent, kernels, translate};

/// A program with every option that reaches the compiler, and what no test kernel has.
const REST: (&str, [&str; 4]) = (
    r#"#pragma OPENCL FP_CONTRACT OFF
    __attribute__((noinline)) float far(float x) { static int calls; return x * 0.1 + calls++; }
    kernel void größe(global float *out, float16 v, global int (*rows)[]) {
        global atomic_float *sum = out;
        atomic_fetch_add(sum, far(v.sf) + sub_group_shuffle_xor(v.x, 1) + ctz((*rows)[0]));
        printf("%v2hhx %lu %s %p 100%%\n", convert_uchar2(v.xy), get_global_id(0), __func__, out);
    }"#,
    [
        "-cl-fast-relaxed-math",
        "-cl-denorms-are-zero",
        "-cl-single-precision-constant",
        "-cl-nv-maxrregcount=64",
    ],
);

fn compiles(compiler: &str, architecture: &str, target: Language, programs: Vec<(String, String)>) {
    let programs = programs.into_iter().map(|(name, source)| (name, source, Vec::new()));
    let rest = ("rest".into(), REST.0.into(), REST.1.map(String::from).into());
    for (name, source, options) in std::iter::once(rest).chain(programs) {
        let program = anyq_clc::translate(&source, &options, target)
            .unwrap_or_else(|e| panic!("{name}: {e}"));
        let binary = match compile_for(architecture, &program.source, &program.options) {
            Err(error) if error.kind() == ErrorKind::Unsupported => return absent(compiler, error),
            result => result.unwrap_or_else(|error| panic!("{name}: {error}")),
        };
        // The compiler agrees on each entry point and on the size of each value.
        assert_eq!(binary.kernels.len(), program.kernels.len(), "{name}");
        for ours in &program.kernels {
            let theirs = binary.kernels.iter().find(|kernel| kernel.symbol == ours.symbol).unwrap();
            assert_eq!(theirs.params.len(), ours.params.len() + usize::from(ours.takes_dimensions));
            for (a, b) in ours.params.iter().zip(&theirs.params) {
                if a.kind == anyq_hal::ParamKind::Value {
                    assert_eq!(a.data.size(), b.data.size(), "{name}: {}", a.name);
                }
            }
        }
    }
}

#[test]
fn nvrtc() {
    compiles(
        "nvrtc",
        "sm_90",
        Language::Cuda,
        [kernels("portable"), kernels("semantics")].concat(),
    );
}

/// The portable kernels as one program, since hipRTC is slow to start.
fn together() -> Vec<(String, String)> {
    vec![("portable".into(), kernels("portable").into_iter().map(|kernel| kernel.1).collect())]
}

#[test]
fn hiprtc_with_wavefronts_of_64() {
    compiles("hiprtc", "gfx90a", Language::Hip, [together(), kernels("semantics")].concat());
}

#[test]
fn hiprtc_with_wavefronts_of_32() {
    let mut semantics = kernels("semantics");
    semantics.retain(|(name, _)| name == "collectives");
    compiles("hiprtc", "gfx1100", Language::Hip, [together(), semantics].concat());
}

#[test]
fn a_fault_left_to_the_compiler_is_on_the_users_line() {
    let program =
        translate("#define STOP \\\n break\nkernel void f() {\n\n STOP;\n}", &[]).unwrap();
    match compile_for("sm_90", &program.source, &program.options).unwrap_err() {
        error if error.kind() == ErrorKind::Unsupported => absent("nvrtc", error),
        error => assert!(error.build_log().unwrap().contains("<source>(5)"), "{error}"),
    }
}
