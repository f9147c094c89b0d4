//! Every operation and conversion, for every type, on special and ordinary values.

use crate::bench::{Guise, check};
use crate::case::{Arena, Case, Tolerance, dense, noise};
use anyq_ir::*;

const LEN: usize = 4096;

/// Operand `which` of three. The first points pair every special value with every other.
fn operand(dtype: DType, which: usize, at: usize) -> Scalar {
    let special = |count: usize| (at < count * count).then(|| [at / count, at % count][which % 2]);
    let bits = noise(at, which);
    if let Some((least, most)) = dtype.integer_range() {
        let edges = [0, 1, -1, 2, -2, 3, 7, 8, 15, 16, 31, 32, 63, 64, least, least + 1, most];
        let ordinary = i128::from(bits as i64 >> (bits % 64));
        return Scalar::Int(special(edges.len()).map_or(ordinary, |pick| edges[pick]));
    }
    let (tiny, huge, exp_limit) = match dtype.real() {
        DType::F16 => (6e-8, 65504.0, 11.0),
        DType::F32 => (1e-44, 3e38, 88.9),
        _ => (1e-322, 1.7e308, 709.9),
    };
    let sizes = [0.0, 1.0, f64::INFINITY, 0.5, 2.0, 2.5, 3.0, tiny, huge, exp_limit, 1e-9, 1.5e19];
    let edges: Vec<_> =
        sizes.into_iter().flat_map(|size| [size, -size]).chain([f64::NAN]).collect();
    let ordinary = |bits: u64| (bits as i32 as f64) * 0.5f64.powi(26 + (bits >> 60) as i32 / 2);
    let (re, im) = match special(edges.len()) {
        // Two complex operands have too many pairs, so the second is one of the first at random.
        Some(_) if dtype.is_complex() => {
            let pick = if which == 0 { at } else { bits as usize % edges.len().pow(2) };
            (edges[pick / edges.len()], edges[pick % edges.len()])
        }
        Some(pick) => (edges[pick], 0.0),
        None => (ordinary(bits), ordinary(noise(at, which + 7))),
    };
    Scalar::Complex(Complex64::new(re, im))
}

/// What OpenCL allows its functions, and a little for the CPU's own error.
fn tolerance(op: Op, dtype: DType) -> Tolerance {
    use Op::*;
    let ulps = match op {
        Pow | Exp2 if dtype.is_complex() => 100.0,
        Pow | Erf | Erfc | I0 | Lgamma => 18.0,
        Exp | Exp2 | Expm1 | Log | Log2 | Log10 | Log1p | Cbrt | Hypot | Logaddexp | Logaddexp2 => {
            5.0
        }
        Sin | Cos | Tan | Asin | Acos | Atan | Atan2 | Sinh | Cosh | Tanh | Asinh | Acosh
        | Atanh => 7.0,
        Abs | Sign | Sqrt if dtype.is_complex() => 5.0,
        _ => 0.0,
    };
    Tolerance {
        ulps: if dtype == DType::F16 { f64::min(ulps, 1.0) } else { ulps },
        // These cancel near their roots.
        floor: if matches!(op, Logaddexp | Logaddexp2 | Lgamma) { 1.0 } else { 0.0 },
        any_zero: dtype.is_complex() && matches!(op, Pow | Expm1),
        // The standard leaves it open, and here it follows the sign of a negated NaN.
        any_sign_with_nan: matches!(op, Cos | Acos),
    }
}

/// The number with its large finite parts made small: a complex power of those is all rounding.
fn tame(scalar: Scalar) -> Scalar {
    let z = scalar.to_complex();
    let [re, im] = [z.re, z.im].map(|x| match x.abs() {
        size if size.is_finite() && size > 4.0 => x % 3.7,
        size if size > 0.0 && size < 1e-3 => 0.25f64.copysign(x),
        _ => x,
    });
    Scalar::Complex(Complex64::new(re, im))
}

/// One program that stores each operation that takes these types as they are, and each conversion.
fn case(first: DType, second: DType, fp64: bool) -> Case {
    let (mut arena, mut program) = (Arena::default(), ArrayProgram::default());
    let mut launch = Launch { shape: [LEN][..].into(), ..Launch::default() };
    let mut bind = |address, dtype| {
        launch.bindings.push(Binding { address, strides: dense(&[LEN], dtype) });
        launch.bindings.len() as Slot - 1
    };
    let [a, b] = [(0, first), (1, second)].map(|(which, dtype)| {
        let slot = bind(arena.add(dtype, LEN, |at| operand(dtype, which, at)), dtype);
        program.push(Expr::Load(slot), dtype)
    });
    let tamed = first.is_complex().then(|| {
        [0, 1].map(|which| {
            let slot = bind(arena.add(first, LEN, |at| tame(operand(first, which, at))), first);
            program.push(Expr::Load(slot), first)
        })
    });
    let mut results = Vec::new();
    for to in DType::ALL.into_iter().filter(|&to| to != first && to.on_device(fp64) == to) {
        results.push((
            format!("cast to {to}"),
            program.push(Expr::Cast(a), to),
            Tolerance::default(),
        ));
    }
    let [truth, count] = [DType::Bool, DType::I64]
        .map(|to| if to == second { b } else { program.push(Expr::Cast(b), to) });
    for &op in Op::ALL {
        let mut inputs = match (op, tamed) {
            (Op::Where, _) => [truth, a, b],
            (Op::Ldexp, _) => [a, count, 0],
            (Op::Pow | Op::Exp2, Some([a, b])) => [a, b, 0],
            _ => [a, b, 0],
        };
        inputs[op.arity()..].fill(0);
        let types: Vec<_> =
            inputs[..op.arity()].iter().map(|&input| program.dtype(input)).collect();
        let operands: Vec<_> = types.iter().map(|&dtype| OperandType::Typed(dtype)).collect();
        if let Ok(signature) = op.resolve(&operands, true)
            && signature.inputs() == types
        {
            let value = program.push(Expr::Apply(op, inputs), signature.output);
            results.push((op.to_string(), value, tolerance(op, first)));
        }
    }
    for (name, value, tolerance) in results {
        let dtype = program.dtype(value);
        let slot = bind(arena.output(&name, dtype, LEN), dtype);
        arena.allow(tolerance);
        program.stores.push(Store { slot, value });
    }
    Case::program(format!("{first} and {second}"), arena, program, launch)
}

pub fn cases(fp64: bool) -> impl Iterator<Item = Case> {
    let same = DType::ALL.into_iter().filter(move |&dtype| dtype.on_device(fp64) == dtype);
    let mixed = [(DType::I64, DType::U64), (DType::U64, DType::I64)];
    same.map(|dtype| (dtype, dtype)).chain(mixed).map(move |(a, b)| case(a, b, fp64))
}

#[test]
#[ignore = "needs a driver"]
fn operations_and_conversions_agree_with_the_cpu() {
    check(&[Guise::Own], DType::Bool, cases(true));
}
