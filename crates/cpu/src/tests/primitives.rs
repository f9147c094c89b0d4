use anyq_ir::DType::*;
use anyq_ir::{Collision, Compact, Op, Packing, Reducer, Scalar, Scan, Scatter, Search, Sort};
use fastrand::Rng;

use super::{Team, Vector};

fn reals(vector: &Vector) -> Vec<f64> {
    vector.values().map(|value| value.get()).collect()
}

#[test]
fn scans_equal_naive_ones_in_place_too() {
    let rng = &mut Rng::with_seed(1);
    for shape in [[1, 1, 1], [3, 5, 1], [2, 9, 600], [2, 49_153, 1], [1, 300, 3]] {
        for (reducer, dtype) in [(Reducer::Sum, F32), (Reducer::Max, F16)] {
            let mut input = Vector::random(dtype, shape.iter().product(), rng);
            let mut expected = reals(&input);
            for at in (0..input.len).filter(|at| at / shape[2] % shape[1] > 0) {
                let (before, value) = (expected[at - shape[2]], expected[at]);
                expected[at] =
                    if reducer == Reducer::Sum { before + value } else { before.max(value) };
            }
            let (mut output, address) = (Vector::blank(dtype, input.len), input.slice_mut().0);
            for output in [output.slice_mut().0, address] {
                // SAFETY: both vectors have the shape's size.
                unsafe {
                    crate::scan(&Scan { reducer, dtype, shape, input: address, output }, &Team(3))
                }
                .unwrap();
            }
            let expected = Vector::new(dtype, expected);
            [input, output].iter().for_each(|actual| actual.assert_is(&expected, shape));
        }
    }
}

/// Numbers of every magnitude, with many repeats, zeros of both signs and NaNs.
fn unruly(dtype: anyq_ir::DType, len: usize, rng: &mut Rng) -> Vector {
    let edges = Vector::edges(dtype);
    let number = |_| match rng.u8(0..4) {
        0 => edges.get(rng.usize(..edges.len)).to_scalar(),
        1 => Scalar::Float(f64::from_bits(rng.u64(..))),
        _ => Scalar::Float(rng.f64() * 200.0 - 100.0),
    };
    Vector::new(dtype, (0..len).map(number))
}

fn precedes(a: Scalar, b: Scalar) -> std::cmp::Ordering {
    match (a, b) {
        (Scalar::Int(a), Scalar::Int(b)) => a.cmp(&b),
        (Scalar::Float(a), Scalar::Float(b)) => {
            a.partial_cmp(&b).unwrap_or(a.is_nan().cmp(&b.is_nan()))
        }
        _ => unreachable!("only real numbers are sorted"),
    }
}

#[test]
fn sorts_are_stable_and_put_nan_last() {
    let rng = &mut Rng::with_seed(2);
    let short = [I8, U16, I64, U64, F16, F32, F64]
        .map(|dtype| [(dtype, [3, 1]), (dtype, [4, 30]), (dtype, [2, 2000])]);
    for (dtype, shape) in short.into_iter().flatten().chain([(F64, [1, 70_000]), (I8, [1, 70_000])])
    {
        let input = unruly(dtype, shape[0] * shape[1], rng);
        let scalars: Vec<_> = input.values().map(|value| value.to_scalar()).collect();
        let mut order: Vec<_> = (0..input.len).collect();
        order
            .chunks_mut(shape[1])
            .for_each(|row| row.sort_by(|&a, &b| precedes(scalars[a], scalars[b])));
        let [values, indices] = [false, true].map(|indices| {
            let mut result = Vector::blank(if indices { I64 } else { dtype }, input.len);
            let sort = Sort {
                dtype,
                shape,
                input: input.slice().0,
                output: result.slice_mut().0,
                indices,
            };
            // SAFETY: both vectors have the shape's size.
            unsafe { crate::sort(&sort, &Team(3)) }.unwrap();
            result
        });
        assert!(values.values().eq(order.iter().map(|&at| input.get(at))), "{dtype} {shape:?}");
        assert!(
            indices.indices().into_iter().eq(order.iter().map(|at| at % shape[1])),
            "{dtype} {shape:?}"
        );
    }
}

#[test]
fn searches_count_the_elements_before() {
    let rng = &mut Rng::with_seed(3);
    for (dtype, len, right) in
        [(F32, 0, false), (F32, 1, true), (F64, 100, false), (F64, 77, true), (I8, 64, true)]
    {
        let mut scalars: Vec<_> =
            unruly(dtype, len, rng).values().map(|value| value.to_scalar()).collect();
        scalars.sort_by(|&a, &b| precedes(a, b));
        let (haystack, needles) = (Vector::new(dtype, scalars.clone()), unruly(dtype, 203, rng));
        let mut found = Vector::blank(I64, needles.len);
        let ((values, count), output) = (needles.slice(), found.slice_mut().0);
        let search =
            Search { dtype, sorted: haystack.slice().0, len, values, count, right, output };
        // SAFETY: the lengths are those of the vectors.
        unsafe { crate::search(&search, &Team(2)) };
        let before = |needle| {
            scalars
                .iter()
                .filter(|&&element| (precedes(element, needle) as i8) < i8::from(right))
                .count()
        };
        assert_eq!(
            found.indices(),
            needles.values().map(|needle| before(needle.to_scalar())).collect::<Vec<_>>()
        );
    }
}

#[test]
fn compaction_lists_true_positions_and_writes_no_more_than_it_is_told() {
    let rng = &mut Rng::with_seed(4);
    for (len, missing) in [(5, 0), (200_000, 0), (200_000, 40_000)] {
        let mask: Vec<u8> = (0..len).map(|at| rng.u8(0..3) + u8::from(at == 0)).collect();
        let mut expected: Vec<i64> = (0..len).filter(|&at| mask[at as usize] != 0).collect();
        let (count, mut found) = (expected.len() - missing, vec![-1; expected.len()]);
        expected[count..].fill(-1);
        let compact = Compact {
            mask: mask.as_ptr() as usize,
            len: mask.len(),
            packed: found.as_mut_ptr() as usize,
            count,
            packing: Packing::Positions,
        };
        // SAFETY: the lengths are those of the vectors, or less.
        unsafe { crate::compact(&compact, &Team(3)) };
        assert_eq!(found, expected);
    }
}

#[test]
fn colliding_rows_are_scattered_in_order() {
    let rng = &mut Rng::with_seed(5);
    let collisions =
        [Collision::Last, Collision::Combine(Op::Add), Collision::Combine(Op::Subtract)];
    for (dtype, rows, columns) in [(I32, 300, 1), (F16, 40, 3), (F64, 50, 1100)] {
        for collision in collisions {
            let (size, slots) =
                (dtype.size(), (0..rows).map(|_| rng.usize(..7)).collect::<Vec<_>>());
            let positions = Vector::new(I64, slots.iter().map(|&slot| slot as i64));
            let (values, mut target) = (
                Vector::random(dtype, rows * columns, rng),
                Vector::random(dtype, 7 * columns, rng),
            );
            let mut expected = reals(&target);
            for (at, value) in reals(&values).into_iter().enumerate() {
                let cell = &mut expected[slots[at / columns] * columns + at % columns];
                *cell = match collision {
                    Collision::Combine(Op::Add) => *cell + value,
                    Collision::Combine(_) => *cell - value,
                    _ => value,
                };
            }
            let scatter = Scatter {
                dtype,
                shape: [rows, columns],
                values: values.slice().0,
                value_strides: [(columns * size) as isize, size as isize],
                positions: positions.slice().0,
                extent: 7,
                step: (columns * size) as isize,
                target: target.slice_mut().0,
                target_stride: size as isize,
                collision,
            };
            // SAFETY: every position is that of one of the target's rows.
            unsafe { crate::scatter(&scatter, &Team(3)) };
            target.assert_is(&Vector::new(dtype, expected), (dtype, collision));
        }
    }
}
