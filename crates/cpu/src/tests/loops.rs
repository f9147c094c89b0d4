use anyq_ir::{Complex64, DType, Kind, Op, OperandType, Scalar, f16};
use fastrand::Rng;

use super::Vector;
use crate::chain::{self, Link, LinkOp, RowPointer};
use crate::loops::{Level, LoopTable, stopover, widens};

/// The tables of the levels above the base that this processor has.
fn faster_tables() -> Vec<LoopTable> {
    let mut levels = vec![Level::Fma, Level::of_processor()];
    assert!(levels[1] > Level::Base, "comparing levels needs a processor with AVX2 or NEON");
    levels.dedup();
    levels.into_iter().map(LoopTable::new).collect()
}

fn apply(table: &LoopTable, op: Op, inputs: &[Vector], dtype: DType) -> Vector {
    let input = |index: usize| &inputs[index.min(inputs.len() - 1)];
    let mut output = Vector::blank(dtype, inputs[0].len);
    let loops = table.get(op, input(0).dtype, input(1).dtype);
    // SAFETY: the vectors have the loop's types and one length.
    unsafe { loops.plain.call(output.slice_mut(), [0, 1, 2].map(|index| input(index).slice())) };
    output
}

/// Every combination of the edge values of the first two types.
fn combinations(dtypes: &[DType]) -> Vec<Vector> {
    let edges: Vec<_> = dtypes.iter().map(|&dtype| Vector::edges(dtype)).collect();
    let len = edges.iter().take(2).map(|edges| edges.len).product();
    let column = |(index, edges): (usize, &Vector)| {
        let pick =
            |at: usize| if index == 1 { at * edges.len / len } else { (at + index) % edges.len };
        Vector::new(edges.dtype, (0..len).map(|at| edges.get(pick(at)).to_scalar()))
    };
    edges.iter().enumerate().map(column).collect()
}

/// How many values of the type lie between two, which must agree in being NaN and in sign.
fn distance(a: f64, b: f64, dtype: DType) -> u64 {
    match dtype {
        _ if a.is_nan() || b.is_nan() => {
            if a.is_nan() == b.is_nan() {
                0
            } else {
                u64::MAX
            }
        }
        _ if a.is_infinite() != b.is_infinite() || (a == 0.0 && b.abs() > 1e-44) => u64::MAX,
        DType::F32 => (a as f32).to_bits().abs_diff((b as f32).to_bits()).into(),
        _ => a.to_bits().abs_diff(b.to_bits()),
    }
}

/// Whether the levels above the base have a function of their own.
fn is_approximated(op: Op, dtype: DType) -> bool {
    let range = Op::Exp as u8..=Op::Erfc as u8;
    dtype.is_float()
        && (range.contains(&(op as u8)) || matches!(op, Op::Pow | Op::Cbrt | Op::Hypot))
}

#[test]
fn every_signature_has_a_loop_that_agrees_at_every_level() {
    let (base, tables) = (LoopTable::new(Level::Base), faster_tables());
    for &op in Op::ALL {
        let pairs = DType::ALL.map(|dtype| [dtype; 3]).into_iter();
        let mixed = [[DType::I64, DType::U64], [DType::U64, DType::I64], [DType::F32, DType::I64]];
        let all = pairs.chain(mixed.map(|[a, b]| [a, b, b]));
        let resolve = |dtypes: [DType; 3]| {
            op.resolve(&dtypes.map(OperandType::from)[..op.arity()], true).ok()
        };
        let signatures: std::collections::HashSet<_> = all.filter_map(resolve).collect();
        assert!(!signatures.is_empty(), "{op} takes nothing");
        for signature in signatures.iter().filter(|signature| !widens(op, signature.inputs()[0])) {
            assert!(op.c_expression(signature.inputs()).is_some());
            let (inputs, dtype) = (combinations(signature.inputs()), signature.output);
            let expected = apply(&base, op, &inputs, dtype);
            for actual in tables.iter().map(|table| apply(table, op, &inputs, dtype)) {
                match (op, inputs[0].dtype.is_complex()) {
                    (Op::Abs | Op::Exp, true) => {
                        assert_parts_close(op, &inputs, &actual, &expected)
                    }
                    _ if is_approximated(op, dtype) => {
                        assert_close(op, &inputs, &actual, &expected)
                    }
                    _ => actual.assert_is(&expected, signature),
                }
            }
        }
    }
}

/// The C library is itself some units off in places; docs/accuracy.md has the true bounds.
fn assert_close(op: Op, inputs: &[Vector], actual: &Vector, expected: &Vector) {
    for (at, (ours, theirs)) in actual.values().zip(expected.values()).enumerate() {
        let (a, b) = (ours.get::<f64>(), theirs.get::<f64>());
        // Near zero, the sum of exponentials cancels and the error is absolute.
        let shift = if op == Op::Logaddexp && b.abs() < 1.0 { 2.0 } else { 0.0 };
        let (a, b) = if shift == 0.0 { (a, b) } else { (a + shift, b + shift) };
        let operands = || inputs.iter().map(|input| input.get(at)).collect::<Vec<_>>();
        assert!(
            distance(a, b, actual.dtype) <= 4,
            "{op}{:?} is {ours:?}, not {theirs:?}",
            operands()
        );
    }
}

fn assert_parts_close(op: Op, inputs: &[Vector], actual: &Vector, expected: &Vector) {
    for part in [|z: Complex64| z.re, |z: Complex64| z.im] {
        let [actual, expected] = [actual, expected].map(|vector| {
            let parts = vector.values().map(|value| part(value.to_scalar().to_complex()));
            Vector::new(vector.dtype.real(), parts)
        });
        assert_close(op, inputs, &actual, &expected);
    }
}

/// One element that a fast loop does not handle hides what it does with the others, so each list
/// here has numbers of one magnitude.
#[test]
fn fast_divisions_powers_and_truncations_are_exact_at_every_magnitude() {
    use Op::*;
    let (base, tables, mut rng) = (LoopTable::new(Level::Base), faster_tables(), Rng::with_seed(2));
    let reals = DType::ALL.into_iter().filter(|it| it.is_integer() || it.is_float());
    for (dtype, bits) in
        reals.flat_map(|it| [2, 7, 15, 23, 31, 32, 49, 50, 51, 53, 63].map(|bits| (it, bits)))
    {
        let least = |bits: u32| if dtype.kind() == Kind::Unsigned { 0 } else { -1 << bits };
        let scale = |whole: i128| match dtype.is_float() {
            true => Scalar::Float(whole as f64 * 0.1),
            false => Scalar::Int(whole),
        };
        let divisors: Vec<i128> =
            (0..100).map(|at| rng.i128(least(at % bits)..=1 << (at % bits))).collect();
        // Next to a multiple of the divisor, the quotient is nearly whole.
        let near = |&divisor: &i128| {
            let whole = rng.i128(least(bits) + 1..1 << bits);
            scale(whole - whole.checked_rem(divisor).unwrap_or(0) + rng.i128(least(0)..2))
        };
        let a = Vector::new(dtype, divisors.iter().map(near));
        let b = Vector::new(dtype, divisors.iter().map(|&divisor| scale(divisor)));
        let exponents = Vector::new(dtype, (0..100).map(|at| at % 8));
        let mut cases = vec![(FloorDivide, &b), (Remainder, &b), (Fmod, &b)];
        cases.extend(dtype.is_integer().then_some((Pow, &exponents)));
        for table in tables.iter().filter(|_| dtype != DType::F16) {
            for &(op, b) in &cases {
                let inputs = [a.clone(), b.clone()];
                let expected = apply(&base, op, &inputs, dtype);
                apply(table, op, &inputs, dtype).assert_is(&expected, (op, dtype, bits));
            }
            for to in DType::ALL.into_iter().filter(|&to| to != dtype) {
                let expected = Vector::new(to, a.values().map(|value| value.to_scalar()));
                convert(table, &a, to).assert_is(&expected, (dtype, to, bits));
            }
        }
    }
}

#[test]
fn vector_functions_follow_the_c_library() {
    let (base, tables, mut rng) = (LoopTable::new(Level::Base), faster_tables(), Rng::with_seed(1));
    let mut sample = |at: usize| match at % 4 {
        0 => f64::from_bits(rng.u64(..)),
        1 => 2f64.powf(rng.f64() * 24.0 - 14.0) * f64::from(rng.i8(0..2) * 2 - 1),
        2 => rng.f64() * 4.0 - 2.0,
        _ => f64::from(rng.i32(-60_000..60_000)) * std::f64::consts::FRAC_PI_2,
    };
    for dtype in [DType::F32, DType::F64] {
        let inputs =
            [0, 1].map(|index| Vector::new(dtype, (0..4000).map(|at| sample(at >> (2 * index)))));
        for &op in Op::ALL.iter().filter(|&&op| is_approximated(op, dtype)) {
            let inputs = &inputs[..op.arity()];
            let expected = apply(&base, op, inputs, dtype);
            tables.iter().for_each(|table| {
                assert_close(op, inputs, &apply(table, op, inputs, dtype), &expected)
            });
        }
    }
}

fn convert(table: &LoopTable, input: &Vector, to: DType) -> Vector {
    if let Some(between) = stopover(input.dtype, to) {
        return convert(table, &convert(table, input, between), to);
    }
    let mut output = Vector::blank(to, input.len);
    // SAFETY: the vectors have the loop's types and one length.
    unsafe { table.casts.get(input.dtype, to).unary(output.slice_mut(), input.slice()) };
    output
}

#[test]
fn conversions_agree_with_those_of_scalars() {
    for table in faster_tables().iter().chain([&LoopTable::new(Level::Base)]) {
        for input in DType::ALL.map(Vector::edges) {
            for to in DType::ALL.into_iter().filter(|&to| to != input.dtype) {
                let expected = Vector::new(to, input.values().map(|value| value.to_scalar()));
                convert(table, &input, to).assert_is(&expected, (input.dtype, to));
            }
        }
    }
}

#[test]
fn rows_are_combined_in_one_order_at_every_level() {
    let (base, tables, mut rng) = (LoopTable::new(Level::Base), faster_tables(), Rng::with_seed(3));
    let dtypes = [DType::F32, DType::F64, DType::C64, DType::I8, DType::U64];
    for (dtype, len) in
        dtypes.into_iter().flat_map(|it| (1..150).chain([512]).map(move |len| (it, len)))
    {
        let mut values = Vector::new(dtype, (0..3 * len).map(|_| (rng.f64() * 2.2 - 1.1).exp()));
        values.set(rng.usize(..len), Scalar::Float(f64::NAN).cast(dtype));
        for op in [Op::Add, Op::Multiply, Op::Minimum, Op::Maximum, Op::Fmin, Op::Fmax] {
            let fold = |table: &LoopTable| {
                let mut output = Vector::blank(dtype, 3);
                // SAFETY: the vectors have the loop's type, and there are three rows.
                unsafe { table.folds(op, dtype).rows.unary(output.slice_mut(), values.slice()) };
                output
            };
            tables.iter().for_each(|table| fold(table).assert_is(&fold(&base), (op, dtype, len)));
        }
    }
}

#[test]
fn float16_is_rounded_once() {
    let tie = 1.0 + f16::EPSILON.to_f64() / 2.0;
    let rounded = [tie, tie.next_up()].map(anyq_ir::round_to_f16);
    assert_eq!(rounded, [f16::ONE, f16::ONE + f16::EPSILON]);
}

#[test]
fn each_link_of_a_chain_rounds_as_its_loop_and_stays_within_its_length() {
    for (table, dtype) in faster_tables().iter().flat_map(|it| [(it, DType::F32), (it, DType::F64)])
    {
        let Some(run) = chain::for_type(table.level, dtype) else { continue };
        let inputs = combinations(&[dtype; 2]);
        let check = |op: Op, first: u32, action: LinkOp| {
            let expected = apply(table, op, &inputs[..op.arity()], dtype);
            for len in [1, 67, inputs[0].len - 3] {
                let mut output = Vector::blank(dtype, expected.len);
                let mut wanted = output.clone();
                (0..len).for_each(|at| wanted.set(at, expected.get(at)));
                let places = [inputs[0].slice().0, inputs[1].slice().0, output.slice_mut().0]
                    .map(|address| RowPointer { address, pitch: 0 });
                let links = [(LinkOp::Load, first), (action, 1 - first), (LinkOp::Store, 2)]
                    .map(|(action, operand)| Link::new(action, operand));
                // SAFETY: the vectors have the chain's type, and more than `len` elements.
                unsafe { run(&links, &places, 1, len) };
                output.assert_is(&wanted, (op, first, table.level, len));
            }
        };
        for &op in Op::ALL {
            for (first, action) in (0..).zip(LinkOp::of(op).into_iter().flatten().take(op.arity()))
            {
                check(op, first, action);
            }
        }
    }
}

#[test]
fn copies_are_whole_at_every_distance_within_a_page() {
    let source: Vec<u8> = (0..20_000u32).map(|at| (at % 251) as u8).collect();
    for distance in (0..40).chain(8190..8230) {
        for len in [2047, 2048, 5001] {
            let (mut found, mut expected) = (source.clone(), source.clone());
            expected.copy_within(..len, distance);
            let start = found.as_mut_ptr().expose_provenance();
            // SAFETY: both ranges end before the vector does.
            unsafe { crate::copy::bytes(start + distance, start, len) };
            assert!(found == expected, "{len} bytes, {distance} on");
        }
    }
}
