//! Matrix products at each level, against sums of small whole numbers, which are exact.

use anyq_ir::{Complex64, DType, DType::*, Matmul, Matrices, Scalar};
use fastrand::Rng;

use super::{Team, Vector};
use crate::loops::Level;
use crate::matmul::matmul_at;
use crate::{Alone, Threads};

/// The elements around an output, which must not be written.
const GUARD: usize = 20;

pub fn levels() -> impl Iterator<Item = Level> {
    let all = [Level::Base, Level::Fma, Level::detect()];
    (0..3)
        .filter(move |&at| all[at] <= all[2] && !all[..at].contains(&all[at]))
        .map(move |at| all[at])
}

/// A stack of matrices within a vector. The offset and the strides count elements.
#[derive(Clone)]
struct Factor {
    elements: Vector,
    numbers: Vec<Complex64>,
    offset: isize,
    strides: [isize; 3],
}

impl Factor {
    /// By rows or by columns, and at times with gaps, reversed or repeated.
    fn new(dtype: DType, shape: [usize; 3], scale: f64, rng: &mut Rng) -> Self {
        let (mut strides, mut offset, mut len) = ([0; 3], rng.isize(0..9), 1);
        for axis in if rng.bool() { [2, 1, 0] } else { [1, 2, 0] } {
            let stride = len * rng.choice([1, 1, 1, 1, 1, 1, 1, 1, 1, 2, -1, -1, 0]).unwrap();
            offset += (-stride).max(0) * (shape[axis] as isize - 1);
            len = len.max(stride.abs() * shape[axis] as isize) + isize::from(rng.u8(..4) == 0);
            strides[axis] = stride;
        }
        let imaginary = if dtype.is_complex() { scale } else { 0.0 };
        let number =
            |_| Complex64::new(scale * rng.i8(-5..6) as f64, imaginary * rng.i8(-3..4) as f64);
        let numbers: Vec<_> = (0..len + 9).map(number).collect();
        Self { elements: vector(dtype, &numbers), numbers, offset, strides }
    }

    fn transposed(&self) -> Self {
        Self { strides: [0, 2, 1].map(|axis| self.strides[axis]), ..self.clone() }
    }

    fn get(&self, index: [usize; 3]) -> Complex64 {
        let [pair, row, column] = index.map(|index| index as isize);
        let [between, down, across] = self.strides;
        self.numbers[(self.offset + pair * between + row * down + column * across) as usize]
    }

    /// The stack, in `elements` or a copy of them.
    fn matrices(&self, elements: &Vector) -> Matrices {
        let size = elements.dtype.size() as isize;
        let address = elements.slice().0 + (self.offset * size) as usize;
        Matrices { address, strides: self.strides.map(|stride| stride * size) }
    }
}

/// Integers wrap.
fn vector(dtype: DType, numbers: &[Complex64]) -> Vector {
    let scalar = |&number: &Complex64| match dtype.is_integer() {
        true => Scalar::Int(number.re as _),
        false => Scalar::Complex(number),
    };
    Vector::new(dtype, numbers.iter().map(scalar))
}

/// The bytes of the products.
fn multiply(
    level: Level,
    [batch, m, n, k]: [usize; 4],
    dtype: DType,
    [left, right]: [Matrices; 2],
    threads: &dyn Threads,
) -> Vec<u8> {
    let (guard, bytes) = (GUARD * dtype.size(), batch * m * n * dtype.size());
    let mut all = Vector::blank(dtype, batch * m * n + 2 * GUARD);
    let output = all.slice_mut().0 + guard;
    let matmul = Matmul { dtype, batch, m, n, k, left, right, output };
    // SAFETY: the factors are within their vectors, and the processor has the level.
    unsafe { matmul_at(level, &matmul, threads) }.unwrap();
    let all: &[u8] = bytemuck::cast_slice(&all.words);
    assert!(all[..guard].iter().chain(&all[guard + bytes..]).all(|&byte| byte == u8::MAX / 3));
    all[guard..][..bytes].to_vec()
}

fn check(dtype: DType, shape @ [batch, m, n, k]: [usize; 4], symmetric: bool, rng: &mut Rng) {
    let left = Factor::new(dtype, [batch, m, k], 1.0, rng);
    let right =
        if symmetric { left.transposed() } else { Factor::new(dtype, [batch, k, n], 1.0, rng) };
    let element = |at: usize| {
        let (pair, row, column) = (at / n / m, at / n % m, at % n);
        let terms =
            (0..k).map(|term| left.get([pair, row, term]) * right.get([pair, term, column]));
        terms.fold(Complex64::ZERO, |sum, term| sum + term)
    };
    let expected = vector(dtype, &(0..batch * m * n).map(element).collect::<Vec<_>>());
    let expected: &[u8] = bytemuck::cast_slice(&expected.words);
    let factors = [
        left.matrices(&left.elements),
        right.matrices(if symmetric { &left.elements } else { &right.elements }),
    ];
    for level in levels() {
        let ours = multiply(level, shape, dtype, factors, &Team(3));
        assert!(ours == expected[..ours.len()], "{level:?} {dtype:?} {shape:?} {factors:?}");
    }
}

const DTYPES: [DType; 8] = [F32, F64, C64, C128, I8, U16, I32, I64];

#[test]
fn small_products_cover_every_edge() {
    let rng = &mut Rng::with_seed(6);
    for _ in 0..300 {
        for dtype in DTYPES {
            let [m, n, k] = [20, 60, 40].map(|most| {
                let most = rng.choice([1, 4, most, most]).unwrap();
                rng.usize(1..=most)
            });
            check(dtype, [rng.usize(1..3), m, n, k], false, rng);
        }
    }
}

/// Dot products, matrices with vectors, thin and square products, and stacks.
const LARGE: [[usize; 4]; 13] = [
    [1, 1, 1, 300],
    [1, 1, 1, 170_001],
    [1, 301, 1, 703],
    [1, 1, 1301, 301],
    [1, 20_001, 1, 3],
    [1, 7, 530, 270],
    [1, 530, 3, 270],
    [1, 5, 6, 20_003],
    [1, 2, 40_001, 2],
    [1, 700, 301, 1],
    [2, 101, 75, 263],
    [1, 19, 601, 259],
    [3001, 3, 4, 5],
];

#[test]
fn large_products_cross_blocks_and_tasks() {
    let rng = &mut Rng::with_seed(7);
    for shape in LARGE {
        for dtype in [F32, F64, C64, C128, I32] {
            check(dtype, shape, false, rng);
        }
    }
}

#[test]
fn a_matrix_times_its_transpose_is_exactly_symmetric() {
    let rng = &mut Rng::with_seed(8);
    for [batch, n, k] in
        [[1, 2, 2], [3, 7, 100], [1, 9, 5000], [1, 50, 9], [2, 70, 60], [1, 131, 300]]
    {
        for dtype in [F32, F64, C64, C128] {
            check(dtype, [batch, n, n, k], true, rng);
            let left = Factor::new(dtype, [1, n, k], 0.1, rng);
            let factors = [&left, &left.transposed()].map(|it| it.matrices(&left.elements));
            for level in levels() {
                let bytes = multiply(level, [1, n, n, k], dtype, factors, &Alone);
                let elements: Vec<_> = bytes.chunks(dtype.size()).collect();
                assert!((0..n * n).all(|at| elements[at] == elements[at % n * n + at / n]));
            }
        }
    }
}

#[test]
fn bits_depend_on_neither_threads_nor_alignment() {
    let rng = &mut Rng::with_seed(9);
    for shape @ [batch, m, n, k] in LARGE {
        for dtype in [F32, C128] {
            let factors = [[m, k], [k, n]]
                .map(|[rows, columns]| Factor::new(dtype, [batch, rows, columns], 0.1, rng));
            let moved = factors.each_ref().map(|factor| {
                let numbers = [&[Complex64::ZERO], &factor.numbers[..]].concat();
                Factor {
                    elements: vector(dtype, &numbers),
                    offset: factor.offset + 1,
                    ..factor.clone()
                }
            });
            let [factors, moved] =
                [&factors, &moved].map(|pair| pair.each_ref().map(|it| it.matrices(&it.elements)));
            for level in levels() {
                let alone = multiply(level, shape, dtype, factors, &Alone);
                assert!(alone == multiply(level, shape, dtype, moved, &Team(5)), "{shape:?}");
            }
        }
    }
}
