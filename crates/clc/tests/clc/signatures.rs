//! What the runtime is told of each kernel, and what a program pays for.

use anyq_hal::{DataType, NumberClass, Param, ParamKind};

use crate::translate;

#[test]
fn parameters_are_described_through_macros_and_typedefs() {
    let source = "
        #define SHARED __local
        typedef float3 point;
        typedef struct { char tag; double value[2]; } Entry;
        kernel __attribute__((reqd_work_group_size(4 * 8, 2, 1))) void f();
        kernel void f() {}
        int helper(void);
        kernel void g(constant point *a, SHARED uchar b[], Entry c, unsigned long d, global void *e) {}";
    let program = translate(source, &[]).unwrap();
    let [f, g] = &program.kernels[..] else { panic!("{:?}", program.kernels) };
    assert_eq!((&*f.name, f.required_local, f.takes_dimensions), ("f", Some([32, 2, 1]), false));
    assert!(program.source.contains("__launch_bounds__(64) cl_f()"));
    let number = |class, bytes, lanes| DataType::Number { class, bytes, lanes };
    let expected = [
        Param::new("a", ParamKind::Pointer, number(NumberClass::Float, 4, 3)),
        Param::new("b", ParamKind::Local, number(NumberClass::Unsigned, 1, 1)),
        Param::new("c", ParamKind::Value, DataType::Opaque { bytes: Some(24) }),
        Param::new("d", ParamKind::Value, number(NumberClass::Unsigned, 8, 1)),
        Param::new("e", ParamKind::Pointer, DataType::Opaque { bytes: None }),
    ];
    assert_eq!(g.params, expected);
}

#[test]
fn only_what_is_used_is_written() {
    let plain =
        translate("kernel void f(global int *p) { p[get_global_id(0)] = 1; }", &[]).unwrap();
    assert!(plain.source.len() < 4000, "{}", plain.source);
    let asks = translate("kernel void f(global int *p) { *p = get_work_dim(); }", &[]).unwrap();
    assert!(asks.kernels[0].takes_dimensions);
}
