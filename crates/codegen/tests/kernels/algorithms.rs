//! Scans, sorts, searches, compaction, scatter and matrix products.

use crate::bench::{Guise, check};
use crate::case::{Arena, Case, Job, Tolerance, noise, whole};
use crate::fused::telling;
use anyq_ir::DType::*;
use anyq_ir::*;

fn scan(reducer: Reducer, dtype: DType, shape: [usize; 3]) -> Case {
    let (mut arena, len) = (Arena::default(), shape.iter().product());
    let input = arena.add(dtype, len, telling(reducer, dtype, shape[1]));
    let output = if len % 2 == 0 { input } else { arena.output("output", dtype, len) };
    Case::new(format!("{reducer:?} scan of {dtype} {shape:?}"), arena, move |base| {
        Job::Scan(Scan { reducer, dtype, shape, input: base + input, output: base + output })
    })
}

pub fn scans() -> Vec<Case> {
    let shapes = [[1, 1, 1], [300, 7, 1], [3, 9001, 1], [70, 300, 1], [1, 2001, 3], [2, 70, 300]];
    let mut cases = Vec::new();
    for (reducer, dtype) in [(Reducer::Sum, F32), (Reducer::Sum, C128), (Reducer::Max, F16)] {
        cases.extend(shapes.map(|shape| scan(reducer, dtype, shape)));
    }
    // More chunks than a group has items, twice over.
    cases.push(scan(Reducer::Sum, F32, [1, 2_200_001, 1]));
    cases
}

#[test]
#[ignore = "needs a driver"]
fn scans_agree_with_the_cpu() {
    check(Guise::ALL, F32, scans());
}

/// Elements of all sizes, with many ties and special values.
fn unsorted(dtype: DType, at: usize) -> Scalar {
    let bits = noise(at, 1);
    let specials = [0.0, -0.0, f64::NAN, -f64::NAN, f64::INFINITY, f64::NEG_INFINITY, 3.0];
    match specials.get(noise(at, 2) as usize % 40) {
        Some(&special) => Scalar::Float(special),
        None if dtype.is_float() => Scalar::Float((bits as i64 >> (bits % 64)) as f64 / 1024.0),
        None => Scalar::Int((bits as i64 >> (bits % 64)).into()),
    }
}

fn sort(dtype: DType, shape: [usize; 2], indices: bool) -> Case {
    let (mut arena, len) = (Arena::default(), shape[0] * shape[1]);
    let input = arena.add(dtype, len, |at| unsorted(dtype, at));
    let output = arena.output("output", if indices { I64 } else { dtype }, len);
    Case::new(format!("sort of {dtype} {shape:?}, indices {indices}"), arena, move |base| {
        Job::Sort(Sort { dtype, shape, input: base + input, output: base + output, indices })
    })
}

fn search(len: usize, right: bool) -> Case {
    let (mut arena, dtype, count) = (Arena::default(), F32, 1500);
    let rising = |at| Scalar::Float(if at + 2 < len { (at / 3) as f64 - 4.0 } else { f64::NAN });
    let sorted = arena.add(dtype, len, rising);
    let values = arena.add(dtype, count, |at| unsorted(dtype, at));
    let output = arena.output("output", I64, count);
    Case::new(format!("search of {len}, right {right}"), arena, move |base| {
        let [sorted, values, output] = [sorted, values, output].map(|offset| base + offset);
        Job::Search(Search { dtype, sorted, len, values, count, right, output })
    })
}

pub fn sorts() -> Vec<Case> {
    let mut cases = Vec::new();
    for flag in [false, true] {
        for dtype in [I8, F16, F64] {
            let shapes = [[5, 1], [700, 5], [9, 777], [3, 1500], [2, 5000]];
            cases.extend(shapes.map(|shape| sort(dtype, shape, flag)));
        }
        cases.push(sort(F16, [1, 140_000], flag));
        cases.extend([1, 4, 1000].map(|len| search(len, flag)));
    }
    cases
}

#[test]
#[ignore = "needs a driver"]
fn sorts_and_searches_agree_with_the_cpu() {
    check(Guise::ALL, F64, sorts());
}

fn compact(len: usize, one_in: u64) -> Case {
    let mut arena = Arena::default();
    let is_set = |at| at == 0 || noise(at, 1).is_multiple_of(one_in);
    let mask = arena.add(U8, len, |at| Scalar::Int(i128::from(is_set(at)) << (at % 8)));
    let count = (0..len).filter(|&at| is_set(at)).count();
    let output = arena.output("output", I64, count);
    Case::new(format!("compaction of one in {one_in} of {len}"), arena, move |base| {
        Job::Compact(Compact { mask: base + mask, len, output: base + output, count })
    })
}

/// Rows go to `targets` places, which are `gap` rows apart.
fn scatter(
    dtype: DType,
    shape: [usize; 2],
    [targets, gap]: [usize; 2],
    collision: Collision,
) -> Case {
    let (mut arena, size, [rows, width]) = (Arena::default(), dtype.size(), shape);
    // Sums of these depend on their order.
    let values = arena.add(dtype, rows * width, |at| Scalar::Int((noise(at, 1) as i32).into()));
    let place = |at| match collision {
        Collision::Impossible => at * 7 % targets,
        _ => noise(at, 2) as usize % targets,
    };
    let offsets = arena.add(I64, rows, |at| Scalar::Int((place(at) * gap * width * size) as i128));
    let target = arena.add(dtype, targets * gap * width, whole(3));
    let span = ((targets - 1) * gap * width + 1) * size;
    let (value_strides, target_stride) = ([size, rows * size].map(|s| s as isize), size as isize);
    Case::new(
        format!("{collision:?} scatter of {dtype} {shape:?} to {targets}"),
        arena,
        move |base| {
            let [values, offsets, target] = [values, offsets, target].map(|offset| base + offset);
            Job::Scatter(Scatter {
                dtype,
                shape,
                values,
                value_strides,
                offsets,
                span,
                target,
                target_stride,
                collision,
            })
        },
    )
}

pub fn indexings() -> Vec<Case> {
    let mut cases = vec![compact(1, 1), compact(100, 1), compact(50_001, 3), compact(50_001, 999)];
    let add = Collision::Combine(Op::Add);
    for width in [1, 19] {
        cases.push(scatter(F32, [1000, width], [1000, 1], Collision::Impossible));
        for (dtype, collision) in [(F32, Collision::Last), (F32, add), (I64, add)] {
            cases.push(scatter(dtype, [5000, width], [90, 1], collision));
            cases.push(scatter(dtype, [20, width], [9, 9000 / width], collision));
        }
    }
    cases
}

#[test]
#[ignore = "needs a driver"]
fn compaction_and_scatter_agree_with_the_cpu() {
    check(Guise::ALL, I64, indexings());
}

/// Each factor is by rows (0), by columns (1), or one matrix for all with gaps and reversed (2).
fn matmul(dtype: DType, [batch, m, n, k]: [usize; 4], layouts: [usize; 2]) -> Case {
    let (mut arena, size) = (Arena::default(), dtype.size() as isize);
    let [left, right] = [(0, m, k), (1, k, n)].map(|(side, rows, columns)| {
        let len = 2 * batch * rows * columns;
        let mut address = arena.add(dtype, len, whole(side));
        let (rows, columns) = (rows as isize, columns as isize);
        let layout = layouts[side];
        let strides =
            [[rows * columns, columns, 1], [rows * columns, 1, rows], [0, -2 * columns, -2]];
        address += if layout == 2 { (len - 1) * dtype.size() } else { 0 };
        Matrices { address, strides: strides[layout].map(|stride| stride * size) }
    });
    let output = arena.output("output", dtype, batch * m * n);
    arena.allow(Tolerance { any_zero: true, ..Tolerance::default() });
    Case::new(format!("{dtype} product {:?} {layouts:?}", [batch, m, n, k]), arena, move |base| {
        let [left, right] =
            [left, right].map(|side| Matrices { address: base + side.address, ..side });
        Job::Matmul(Matmul { dtype, batch, m, n, k, left, right, output: base + output })
    })
}

pub fn matmuls() -> Vec<Case> {
    let mut cases = Vec::new();
    for dtype in [F32, C128, I16] {
        for layouts in [[0, 0], [1, 2], [2, 1]] {
            let sizes = [[1, 64, 64, 32], [3, 67, 21, 35], [2, 13, 130, 1]];
            cases.extend(sizes.map(|sizes| matmul(dtype, sizes, layouts)));
        }
    }
    let skinny = [[1, 1, 1, 9000], [1, 50, 1, 300], [1, 1, 50, 300], [40, 2, 2, 2]];
    cases.extend(skinny.map(|sizes| matmul(F64, sizes, [0, 0])));
    cases
}

#[test]
#[ignore = "needs a driver"]
fn matrix_products_agree_with_the_cpu() {
    check(Guise::ALL, F32, matmuls());
}
