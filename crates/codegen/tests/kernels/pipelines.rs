//! Several programs over the same rows.

use crate::bench::{Guise, check};
use crate::case::{Arena, Case, Job, dense, whole};
use anyq_ir::DType::*;
use anyq_ir::*;

/// The sums of the last axis of an array, the array less those, and where each row of that is least.
fn centred(dtype: DType, shape @ [rows, middle, last]: [usize; 3]) -> Case {
    let (mut arena, len) = (Arena::default(), shape.iter().product());
    let whole = Binding { address: arena.add(dtype, len, whole(1)), strides: dense(&shape, dtype) };
    let rests = Binding { address: arena.output("rests", dtype, len), ..whole.clone() };
    let mut reduced = |name, dtype, shape: [usize; 3]| {
        let mut strides = dense(&shape, dtype);
        (1..3).filter(|&axis| shape[axis] == 1).for_each(|axis| strides[axis] = 0);
        Binding { address: arena.output(name, dtype, shape.iter().product()), strides }
    };
    let (sums, least) =
        (reduced("sums", dtype, [rows, middle, 1]), reduced("least", I64, [rows, 1, 1]));

    let reduction = |reducer| {
        let mut program = ArrayProgram::default();
        let value = program.push(Expr::Load(0), dtype);
        ArrayProgram {
            reduction: Some(Reduction { reducer, value, slot: 1, walk: Walk::Rows }),
            ..program
        }
    };
    let mut subtract = ArrayProgram::default();
    let [a, b] = [0, 1].map(|slot| subtract.push(Expr::Load(slot), dtype));
    let value = subtract.push(Expr::Apply(Op::Subtract, [a, b, 0]), dtype);
    subtract.stores.push(Store { slot: 2, value });
    let stages = [
        (reduction(Reducer::Sum), 1, vec![whole.clone(), sums.clone()]),
        (subtract, 0, vec![whole, sums, rests.clone()]),
        (reduction(Reducer::ArgMin), 2, vec![rests, least]),
    ];
    Case::new(format!("pipeline of {dtype} {rows} x {middle} x {last}"), arena, move |base| {
        let stage = |(program, reduced, mut bindings): (_, _, Vec<Binding>)| {
            bindings.iter_mut().for_each(|binding| binding.address += base);
            let (shape, bindings) = (shape[..].into(), bindings.into());
            let mut launch = Launch { shape, reduced, bindings, ..Launch::default() };
            launch.collapse();
            Stage { program, launch, temporaries: Default::default() }
        };
        Job::Pipeline(Pipeline {
            rows,
            stages: stages.clone().map(stage).into(),
            temporaries: vec![],
        })
    })
}

pub fn pipelines() -> Vec<Case> {
    let shapes = [[2, 2, 2], [3001, 3, 5], [70, 16, 8], [9, 2, 1000], [13, 700, 2]];
    shapes.map(|shape| centred(F32, shape)).into()
}

#[test]
#[ignore = "needs a driver"]
fn pipelines_agree_with_the_cpu() {
    check(&[Guise::Gpu, Guise::ModestGpu], F32, pipelines());
}
