use anyq_ir::DType::{F64, I64};
use anyq_ir::{ArrayProgram, Binding, Expr, Launch, Op, Store};
use smallvec::SmallVec;

use crate::chain;
use crate::chain::LinkOperand;
use crate::loops::{Level, TABLE};
use crate::plan::allocate::{ValuePlaces, allocate};
use crate::plan::strides::{TileStride, classify};
use crate::plan::verify::{Violation, verify};
use crate::plan::{
    Arrangement, Capacity, Location, PlanValue, TilePlan, TileProgram, TileStep, lower::lower,
};

/// The classes of bindings with these strides, in a launch of this shape.
fn classes(shape: &[usize], strides: &[&[isize]]) -> Vec<TileStride> {
    let binding = |strides: &&[isize]| Binding { address: 0, strides: (*strides).into() };
    let bindings = strides.iter().map(binding).collect();
    let mut classes = SmallVec::new();
    classify(&Launch { shape: shape.into(), bindings, ..Launch::default() }, &mut classes);
    classes.to_vec()
}

/// A right allocation, which a test then spoils.
fn allocated(
    program: &ArrayProgram,
    classes: &[TileStride],
) -> (TileProgram, Vec<PlanValue>, ValuePlaces) {
    let (code, values) = lower(program, classes);
    let allocation = allocate(&code, &values, classes.len(), 1);
    assert_eq!(verify(&code, &values, &allocation), Ok(()));
    (code, values, allocation)
}

fn find(values: &[PlanValue], form: Arrangement, home: Location) -> usize {
    values.iter().rposition(|value| (value.form, value.home) == (form, home)).unwrap()
}

/// Moves the values to one new buffer that holds a tile of `float64`.
fn share(allocation: &mut ValuePlaces, values: [usize; 2]) {
    let place = allocation.first_buffer + allocation.buffers.len();
    allocation.buffers.push(Capacity::Tile(8));
    values.into_iter().for_each(|value| allocation.places[value] = place as LinkOperand);
}

/// `y = exp(y + c * x)`, with slots in the order `c`, `x`, `y`, and `c` an integer.
fn scaled_sum() -> ArrayProgram {
    let mut program = ArrayProgram::default();
    let c = program.push(Expr::Load(0), I64);
    let c = program.push(Expr::Cast(c), F64);
    let [x, y] = [1, 2].map(|slot| program.push(Expr::Load(slot), F64));
    let product = program.push(Expr::Apply(Op::Multiply, [c, x, 0]), F64);
    let sum = program.push(Expr::Apply(Op::Add, [y, product, 0]), F64);
    let value = program.push(Expr::Apply(Op::Exp, [sum, 0, 0]), F64);
    program.stores.push(Store { slot: 2, value });
    program
}

#[test]
fn a_chain_may_not_store_over_a_single_element_that_its_next_block_reads() {
    let (code, values, mut allocation) =
        allocated(&scaled_sum(), &classes(&[1000], &[&[0], &[8], &[8]]));
    let factor = find(&values, Arrangement::Single, Location::Kept);
    share(&mut allocation, [factor, find(&values, Arrangement::Dense, Location::Temporary)]);
    // One loop after another has finished with the factor by then.
    let chained = chain::for_type(TABLE.level, F64).is_some();
    let expected =
        if chained { Err(Violation::Overwritten(factor as LinkOperand)) } else { Ok(()) };
    assert_eq!(verify(&code, &values, &allocation), expected);
}

#[test]
fn what_the_next_tile_reads_may_not_be_overwritten() {
    // The repeated row is loaded once, and has had its last use in a tile when the sum is stored.
    let (code, values, mut allocation) =
        allocated(&scaled_sum(), &classes(&[1000, 3], &[&[0, 0], &[0, 8], &[24, 8]]));
    let row = find(&values, Arrangement::Dense, Location::Kept);
    assert!(code.steps.iter().any(|step| matches!(step, TileStep::Reload { .. })));
    share(&mut allocation, [row, find(&values, Arrangement::Dense, Location::Temporary)]);
    assert_eq!(
        verify(&code, &values, &allocation),
        Err(Violation::Overwritten(row as LinkOperand))
    );
}

#[test]
fn a_loop_may_not_write_over_its_input_nor_a_store_over_what_is_still_read() {
    let mut program = ArrayProgram::default();
    let x = program.push(Expr::Load(0), F64);
    let sine = program.push(Expr::Apply(Op::Sin, [x, 0, 0]), F64);
    let power = program.push(Expr::Apply(Op::Exp, [sine, 0, 0]), F64);
    let value = program.push(Expr::Apply(Op::Hypot, [x, power, 0]), F64);
    program.stores.push(Store { slot: 0, value });
    let classes = classes(&[1000], &[&[8]]);

    let (code, values, mut allocation) = allocated(&program, &classes);
    share(&mut allocation, [1, 2]);
    assert_eq!(verify(&code, &values, &allocation), Err(Violation::Aliased(2)));

    let (code, mut values, mut allocation) = allocated(&program, &classes);
    (values[2].home, allocation.places[2]) = (Location::Output(0), 0);
    assert_eq!(verify(&code, &values, &allocation), Err(Violation::Overwritten(0)));
}

#[test]
fn a_long_program_with_many_scalars_takes_few_tiles() {
    let mut program = ArrayProgram::default();
    let mut value = program.push(Expr::Load(0), I64);
    for index in 0..5000 {
        let scalar = program.push(Expr::Scalar(index), I64);
        value = program.push(Expr::Apply(Op::Gcd, [value, scalar, 0]), I64);
    }
    program.stores.push(Store { slot: 1, value });
    let plan = TilePlan::new(&program, &classes(&[1 << 20], &[&[8], &[8]]), 5000);
    assert!(plan.buffers.len() <= 8, "{:?}", plan.buffers);
}

#[test]
fn the_setting_caps_the_level_and_a_wrong_one_is_told_the_choices() {
    assert_eq!(Level::Fma.capped(""), Ok(Level::Fma));
    assert_eq!(Level::Fma.capped("base"), Ok(Level::Base));
    #[cfg(target_arch = "x86_64")]
    assert_eq!(Level::Fma.capped("avx512"), Ok(Level::Fma));
    let message = Level::Fma.capped("mmx").unwrap_err();
    assert!(message.contains("ANYQ_SIMD") && message.contains("base"), "{message}");
}
