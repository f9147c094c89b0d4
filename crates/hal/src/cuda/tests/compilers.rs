//! The real NVRTC and hipRTC, where they are installed.

use crate::cuda::rtc::Rtc;
use crate::cuda::{Vendor, compile_for};
use crate::{Binary, DataType, ErrorKind, ParamKind};

const SOURCE: &str = r#"
struct Pair { double x; int n; };
extern "C" __global__ void plain(float *out, float scale, Pair pair) { *out = scale * pair.x; }
namespace maths { __global__ void nested() {} }
__global__ void twice(char) {}
__global__ void twice(short) {}
template <class T> __global__ void generic(T) {}
template __global__ void generic<double>(double);
"#;

/// Each kernel as a line of text, in order of name.
pub fn outline(binary: &Binary) -> Vec<String> {
    let kernels = binary.kernels.iter().map(|kernel| {
        let params = kernel.params.iter().map(|param| match (param.kind, param.data) {
            (ParamKind::Pointer, _) => "pointer".into(),
            (ParamKind::Unknown, data) if data.size() == Some(8) => "pointer".into(),
            (_, DataType::Number { class, bytes, .. }) => format!("{class:?}{bytes}"),
            (_, data) => format!("{} bytes", data.size().unwrap()),
        });
        let local = kernel.required_local.map(|sizes| format!(" {sizes:?}")).unwrap_or_default();
        format!("{}({}){local}", kernel.name, params.collect::<Vec<_>>().join(", "))
    });
    let mut lines: Vec<_> = kernels.collect();
    lines.sort();
    lines
}

pub fn check_nvrtc() {
    let binary = compile_for("sm_90", SOURCE, &[]).unwrap();
    assert!(binary.image.starts_with(b"\x7fELF"));
    let expected = [
        "generic<double>(Float8)",
        "maths::nested()",
        "plain(pointer, Float4, 16 bytes)",
        "twice(char)(Integer1)",
        "twice(short)(Integer2)",
    ];
    assert_eq!(outline(&binary), expected);
    check_errors("sm_90");
}

pub fn check_hiprtc(architecture: &str) {
    let binary = compile_for(architecture, SOURCE, &[]).unwrap();
    let expected = [
        "generic<double>(8 bytes)",
        "maths::nested()",
        "plain(pointer, 4 bytes, 16 bytes)",
        "twice(char)(1 bytes)",
        "twice(short)(2 bytes)",
    ];
    assert_eq!(outline(&binary), expected);
    check_errors(architecture);
}

fn check_errors(architecture: &str) {
    let error = compile_for(architecture, "\n\n__global__ void k() { oops; }", &[]).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Build);
    let log = error.build_log().unwrap();
    assert!(
        log.contains("oops") && (log.contains("source(3)") || log.contains("source:3")),
        "{log}"
    );
    let error = compile_for(architecture, "", &["--no-such-option".into()]).unwrap_err();
    assert!(error.to_string().contains("--no-such-option"), "{error}");
}

#[test]
#[ignore = "needs NVRTC"]
fn nvrtc_gives_a_cubin_with_names_and_parameters() {
    check_nvrtc();
}

#[test]
#[ignore = "needs NVRTC"]
fn a_card_newer_than_nvrtc_gets_ptx() {
    let binary = compile_for("sm_990", SOURCE, &[]).unwrap();
    assert!(
        String::from_utf8_lossy(&binary.image).contains(".target") && binary.image.ends_with(&[0])
    );
    assert_eq!(binary.kernels.len(), 5);
}

#[test]
fn a_missing_nvrtc_names_the_fix() {
    // No NVRTC that anyq looks for knows these cards.
    for (release, fix) in [(13, "anyq[cuda12]"), (11, "update NVIDIA's driver")] {
        let error = Rtc::load(Vendor::Nvidia, release, "sm_30").err().unwrap();
        assert_eq!(error.kind(), ErrorKind::Unsupported);
        assert!(error.message().contains(fix), "{error}");
    }
}
