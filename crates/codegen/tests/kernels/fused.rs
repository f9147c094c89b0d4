//! Maps and reductions over all kinds of layout.

use crate::bench::{Bench, Guise, check};
use crate::case::{Arena, Case, dense, noise, whole};
use anyq_ir::DType::*;
use anyq_ir::*;

/// How an input is laid out.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Order {
    Dense,
    /// Dense, from one element past an aligned address.
    Shifted,
    /// With the dimensions in the opposite order, each walked backwards.
    Twisted,
    /// One row for all.
    Repeated,
}

/// Adds an input of `shape`, whose element at each C-ordered position is that of `element`.
fn input(
    arena: &mut Arena,
    dtype: DType,
    shape: &[usize],
    order: Order,
    element: impl Fn(usize) -> Scalar,
) -> Binding {
    let (len, size) = (shape.iter().product::<usize>(), dtype.size());
    let mut strides = dense(shape, dtype);
    let address = match order {
        Order::Dense => arena.add(dtype, len, element),
        Order::Shifted => arena.add(dtype, len + 1, |at| element(at.max(1) - 1)) + size,
        Order::Twisted => {
            let reversed: Vec<_> = shape.iter().rev().copied().collect();
            strides = dense(&reversed, dtype).iter().rev().map(|stride| -stride).collect();
            let position = |at: usize| {
                let step = |(rest, sum), extent| (rest / extent, sum * extent + rest % extent);
                shape.iter().fold((len - 1 - at, 0), step).1
            };
            arena.add(dtype, len, |at| element(position(at))) + (len - 1) * size
        }
        Order::Repeated => {
            strides[..shape.len() - 1].fill(0);
            arena.add(dtype, shape[shape.len() - 1], element)
        }
    };
    Binding { address, strides }
}

/// `a = a * b + s`, and besides `a < b`, the point's number, and an entry of a table chosen by it.
fn map(dtype: DType, shape: &[usize], orders: [Order; 2]) -> Case {
    let (mut arena, mut program, len) =
        (Arena::default(), ArrayProgram::default(), shape.iter().product());
    // Thirds are inexact, so a contraction of the product and the sum would change bits.
    let thirds = |seed| move |at| Scalar::Complex(whole(seed)(at).to_complex() * 3.3);
    let everywhere = |address| Binding { address, strides: shape.iter().map(|_| 0).collect() };
    let mut bindings = vec![
        input(&mut arena, dtype, shape, orders[0], thirds(1)),
        input(&mut arena, dtype, shape, orders[1], thirds(2)),
        Binding { address: 16, strides: dense(shape, C128) },
        everywhere(arena.add(I16, 1024, |at| Scalar::Int(at as i128))),
    ];
    let [a, b] = [0, 1].map(|slot| program.push(Expr::Load(slot), dtype));
    let [scalar, mask] =
        [(0, dtype), (1, I64)].map(|(at, dtype)| program.push(Expr::Scalar(at), dtype));
    let product = program.push(Expr::Apply(Op::Multiply, [a, b, 0]), dtype);
    let value = program.push(Expr::Apply(Op::Add, [product, scalar, 0]), dtype);
    program.stores.push(Store { slot: 0, value });
    let less = program.push(Expr::Apply(Op::Less, [a, b, 0]), Bool);
    let number = program.push(Expr::Index(2), I64);
    let offset = program.push(Expr::Apply(Op::BitwiseAnd, [number, mask, 0]), I64);
    let entry = program.push(Expr::Gather(3, offset), I16);
    for (name, value) in [("less", less), ("entry", entry)] {
        let dtype = program.dtype(value);
        program.stores.push(Store { slot: bindings.len() as Slot, value });
        let address = arena.output(name, dtype, len);
        bindings.push(Binding { address, strides: dense(shape, dtype) });
    }
    let scalars = [thirds(3)(1).cast(dtype), Value::new(2046i64)].into();
    let launch = Launch { shape: shape.into(), reduced: 0, bindings: bindings.into(), scalars };
    Case::program(format!("map of {dtype} {shape:?} {orders:?}"), arena, program, launch)
}

/// `where(a < b, a % b, where(b < a, b // a, b))`, whose arms are costly enough to be branches.
fn choice(len: usize) -> Case {
    let (mut arena, mut program) = (Arena::default(), ArrayProgram::default());
    let mut bindings =
        Vec::from([1, 2].map(|seed| input(&mut arena, I32, &[len], Order::Dense, whole(seed))));
    let [a, b] = [0, 1].map(|slot| program.push(Expr::Load(slot), I32));
    let [less, greater] =
        [[a, b, 0], [b, a, 0]].map(|it| program.push(Expr::Apply(Op::Less, it), Bool));
    let mut apply = |op, inputs| program.push(Expr::Apply(op, inputs), I32);
    let (rest, quotient) = (apply(Op::Remainder, [a, b, 0]), apply(Op::FloorDivide, [b, a, 0]));
    let inner = apply(Op::Where, [greater, quotient, b]);
    let value = apply(Op::Where, [less, rest, inner]);
    program.stores.push(Store { slot: 2, value });
    bindings
        .push(Binding { address: arena.output("chosen", I32, len), strides: dense(&[len], I32) });
    let launch = Launch {
        shape: [len][..].into(),
        reduced: 0,
        bindings: bindings.into(),
        scalars: Default::default(),
    };
    Case::program(format!("choice among {len}"), arena, program, launch)
}

pub fn maps() -> Vec<Case> {
    use Order::*;
    let mut cases = vec![choice(9001)];
    for dtype in [I8, F32, C128] {
        for len in [1, 2, 1023, 4096, 9001] {
            cases.extend([[Dense; 2], [Dense, Shifted]].map(|orders| map(dtype, &[len], orders)));
        }
    }
    for shape in [[3, 5], [70, 33], [2, 2500], [1500, 3]] {
        cases.extend([[Dense, Repeated], [Twisted, Dense]].map(|orders| map(F64, &shape, orders)));
    }
    cases.push(map(F32, &[777], [Dense, Twisted]));
    cases.push(map(F32, &[3, 4, 5, 7], [Shifted, Twisted]));
    cases.push(map(I8, &[3, 700, 501], [Twisted, Dense]));
    // So many strides do not fit among the arguments of every device.
    cases.push(map(F32, &[2; 16], [Twisted, Repeated]));
    cases
}

#[test]
#[ignore = "needs a driver"]
fn maps_agree_with_the_cpu() {
    check(Guise::ALL, F32, maps());
}

/// A reduction of the last `reduced` dimensions. With `fused`, of a copy that is stored too.
struct Reduce<'a> {
    reducer: Reducer,
    dtype: DType,
    shape: &'a [usize],
    reduced: usize,
    walk: Walk,
    order: Order,
    fused: bool,
}

impl Reduce<'_> {
    fn case(&self, element: impl Fn(usize) -> Scalar) -> Case {
        let Self { reducer, dtype, shape, reduced, walk, order, fused } = *self;
        let (mut arena, mut program) = (Arena::default(), ArrayProgram::default());
        let (kept, output) = (&shape[..shape.len() - reduced], reducer.output(dtype));
        let mut strides = dense(kept, output);
        strides.resize(shape.len(), 0);
        let address = arena.output("result", output, kept.iter().product());
        let mut bindings =
            vec![input(&mut arena, dtype, shape, order, element), Binding { address, strides }];
        let mut value = program.push(Expr::Load(0), dtype);
        if fused {
            value = program.push(Expr::Apply(Op::Negative, [value, 0, 0]), dtype);
            value = program.push(Expr::Apply(Op::Negative, [value, 0, 0]), dtype);
            program.stores.push(Store { slot: 2, value });
            let address = arena.output("copy", dtype, shape.iter().product());
            bindings.push(Binding { address, strides: dense(shape, dtype) });
        }
        program.reduction = Some(Reduction { reducer, value, slot: 1, walk });
        let launch =
            Launch { shape: shape.into(), reduced, bindings: bindings.into(), ..Launch::default() };
        let name =
            format!("{reducer:?} of {dtype} {shape:?} over {reduced} by {walk:?}, {order:?}");
        Case::program(name, arena, program, launch)
    }
}

/// Elements that make the result depend on few of them, and be exact in any order.
pub fn telling(reducer: Reducer, dtype: DType, count: usize) -> impl Fn(usize) -> Scalar {
    move |at| {
        let (bits, rare) = (noise(at, 5), noise(at, 6).is_multiple_of(count as u64 + 1));
        match reducer {
            Reducer::Sum => whole(1)(at),
            Reducer::Prod => Scalar::Int(if rare { 2 } else { bits as i128 % 2 * 2 - 1 }),
            Reducer::Any | Reducer::All => Scalar::Bool(rare == (reducer == Reducer::Any)),
            Reducer::BitAnd => Scalar::Int(!(i128::from(rare) << (bits % 8))),
            Reducer::BitOr | Reducer::BitXor => Scalar::Int(i128::from(rare) << (bits % 8)),
            _ if rare && dtype.is_float() => Scalar::Float(f64::NAN),
            _ => Scalar::Int((bits % count.min(2000) as u64) as i128 + 1),
        }
    }
}

pub fn reductions() -> Vec<Case> {
    let mut cases = Vec::new();
    let mut add = |reducer, dtype, shape: &[usize], reduced: usize, walk, fused| {
        let order =
            if walk == Walk::Rows && shape.len() == 2 { Order::Dense } else { Order::Twisted };
        let count = shape[shape.len() - reduced..].iter().product();
        let reduce = Reduce { reducer, dtype, shape, reduced, walk, order, fused };
        cases.push(reduce.case(telling(reducer, dtype, count)));
    };
    for (reducer, dtype) in [(Reducer::Sum, F32), (Reducer::ArgMax, F64)] {
        for shape in [[1, 1], [1, 77], [1, 70001], [500, 3], [37, 129], [5, 20000], [300, 700]] {
            for walk in [Walk::Rows, Walk::Columns] {
                add(reducer, dtype, &shape, 1, walk, false);
            }
        }
    }
    add(Reducer::Sum, I64, &[3, 5, 70, 130], 2, Walk::Rows, true);
    add(Reducer::ArgMin, I16, &[6, 7, 9, 30], 2, Walk::Columns, true);
    for (reducer, dtype) in [
        (Reducer::Prod, F64),
        (Reducer::Min, F16),
        (Reducer::Fmax, F32),
        (Reducer::All, Bool),
        (Reducer::BitAnd, U16),
    ] {
        add(reducer, dtype, &[6, 9000], 1, Walk::Rows, false);
    }
    cases
}

#[test]
#[ignore = "needs a driver"]
fn reductions_agree_with_the_cpu() {
    check(Guise::ALL, F32, reductions());
}

#[test]
#[ignore = "needs a driver"]
fn neither_fusion_nor_strides_change_the_bits_of_a_sum() {
    let rough = |at| Scalar::Float(noise(at, 1) as i64 as f64);
    for mut bench in Bench::all(&[Guise::Own, Guise::Gpu]) {
        for (shape, walk) in [([2, 3, 130, 170], Walk::Rows), ([5, 9, 21, 50], Walk::Columns)] {
            let (reducer, dtype, shape) = (Reducer::Sum, F32, &shape);
            let [plain, fused] =
                [(Order::Dense, false), (Order::Twisted, true)].map(|(order, fused)| {
                    let case = Reduce { reducer, dtype, shape, reduced: 2, walk, order, fused }
                        .case(rough);
                    bench.run(&case)[..64 + 4 * shape[0] * shape[1]].to_vec()
                });
            assert_eq!(plain, fused, "{walk:?} on {}", bench.name);
        }
    }
}

#[test]
#[ignore = "needs a driver"]
fn new_sizes_and_alignments_build_nothing() {
    for mut bench in Bench::all(&[Guise::Own, Guise::Gpu]) {
        let mut warm = None;
        for (len, order) in [(40, Order::Dense), (1, Order::Dense), (70001, Order::Shifted)] {
            let (reducer, dtype, walk) = (Reducer::Sum, F32, Walk::Rows);
            let sum =
                Reduce { reducer, dtype, shape: &[1, len], reduced: 1, walk, order, fused: true };
            bench.run(&sum.case(whole(1)));
            bench.run(&map(F32, &[len], [order; 2]));
            let built = bench.kernels_built();
            assert_eq!(built, *warm.get_or_insert(built), "{len} on {}", bench.name);
        }
    }
}

#[test]
#[ignore = "needs a driver"]
fn a_reduction_counts_past_2_to_the_32() {
    // The greatest number is the last, and there is no array to allocate.
    let (shape, mut arena, mut program) =
        ([1, (1 << 32) + 77], Arena::default(), ArrayProgram::default());
    let value = program.push(Expr::Index(0), I64);
    program.reduction =
        Some(Reduction { reducer: Reducer::ArgMax, value, slot: 1, walk: Walk::Rows });
    let address = arena.output("result", I64, 1);
    let bindings = [(0, [0, 1]), (address, [0, 0])]
        .map(|(address, strides)| Binding { address, strides: strides[..].into() });
    let launch = Launch {
        shape: shape[..].into(),
        reduced: 1,
        bindings: bindings[..].into(),
        ..Launch::default()
    };
    let case = Case::program("argmax".into(), arena, program, launch);
    for mut bench in Bench::all(&[Guise::Own]) {
        let result = bench.run(&case);
        assert_eq!(result[address..][..8], (shape[1] - 1).to_ne_bytes(), "{}", bench.name);
    }
}
