//! Compaction, sorting, selection and histograms, with each set of instructions and several teams.

use anyq_ir::DType::{self, *};
use anyq_ir::{Binning, Column, Compact, Histogram, Packing, Selected};
use fastrand::Rng;

use super::Team;
use crate::compact::compact_with;
use crate::simd::Simd;
use crate::sort::SortJob;

/// Bytes that only say where they belong, of which no two neighbouring elements are alike.
fn numbered(len: usize, salt: u8) -> Vec<u8> {
    (0..len).map(|at| (at % 251) as u8 ^ salt).collect()
}

#[test]
fn marked_elements_move_both_ways() {
    let rng = &mut Rng::with_seed(7);
    for (len, percent) in [(1, 100), (63, 50), (700, 3), (700, 60), (700, 100), (60_001, 50)] {
        let mask: Vec<u8> =
            (0..len).map(|_| u8::from(rng.u8(..100) < percent) << rng.u8(..8)).collect();
        let marked: Vec<usize> = (0..len).filter(|&at| mask[at] != 0).collect();
        assert_eq!(crate::compact::count(&mask, &Team(2)), marked.len());
        for simd in Simd::each() {
            let run = |packed: usize, packing| {
                let (mask, count) = (mask.as_ptr() as usize, marked.len());
                let compact = Compact { mask, len, packed, count, packing };
                // SAFETY: the vectors below have these lengths, in elements of the packing's type.
                unsafe { compact_with(simd, &compact, &Team(3)) };
            };
            let mut positions = vec![0; marked.len()];
            run(positions.as_mut_ptr() as usize, Packing::Positions);
            assert_eq!(positions, marked, "{simd:?}");

            for dtype in [U8, F16, F32, I64, C128] {
                let size = dtype.size();
                let (source, mut target) = (numbered(len * size, 0), numbered(len * size, 0xff));
                let (mut packed, mut expected) = (vec![0u8; marked.len() * size], target.clone());
                let cells = packed.as_mut_ptr() as usize;
                run(cells, Packing::Read { dtype, array: source.as_ptr() as usize });
                run(cells, Packing::Write { dtype, array: target.as_mut_ptr() as usize });
                for (element, at) in packed.chunks(size).zip(&marked) {
                    assert_eq!(element, &source[at * size..][..size], "{simd:?} {dtype}");
                    expected[at * size..][..size].copy_from_slice(element);
                }
                assert!(target == expected, "{simd:?} {dtype} {len}");
            }
        }
    }
}

/// Keys in the patterns that trouble quicksorts, and that packing beside positions cuts short.
fn patterns(len: usize, rng: &mut Rng) -> [Vec<i64>; 4] {
    let extremes = [i64::MIN, i64::MAX, i32::MAX.into(), i32::MIN.into()];
    [
        (0..len).map(|_| rng.i64(..)).collect(),
        (0..len).map(|_| extremes[rng.usize(..4)]).collect(),
        (0..len).map(|at| at.min(len - at) as i64).collect(),
        (0..len).map(|_| rng.i64(..) >> rng.u8(..64)).collect(),
    ]
}

/// Orders one row of `int32` or `int64` keys, and returns the elements or their positions.
fn ordered(
    (simd, threads): (Simd, usize),
    dtype: DType,
    keys: &[i64],
    ranks: Option<&[usize]>,
    result: Selected,
) -> Vec<i64> {
    let narrow: Vec<i32> = keys.iter().map(|&key| key as i32).collect();
    let input = if dtype == I32 { narrow.as_ptr() as usize } else { keys.as_ptr() as usize };
    let mut found = vec![0i64; keys.len()];
    let (shape, output) = ([1, keys.len()], found.as_mut_ptr() as usize);
    // SAFETY: the input has the type, and the output has eight bytes for each element.
    unsafe { SortJob { simd, dtype, shape, input, ranks, result, output }.run(&Team(threads)) }
        .unwrap();
    if dtype == I64 || result == Selected::PartitionIndices {
        return found;
    }
    bytemuck::cast_slice::<_, i32>(&found)[..keys.len()].iter().map(|&key| key.into()).collect()
}

#[test]
fn every_set_of_instructions_sorts_and_selects() {
    let rng = &mut Rng::with_seed(8);
    for len in (1..=40).chain((41..600).step_by(23)).chain([5000]) {
        let cases = [I64, I32].map(|dtype| patterns(len, rng).map(|keys| (keys, dtype)));
        for (mut keys, dtype) in cases.into_iter().flatten() {
            if dtype == I32 {
                keys.iter_mut().for_each(|key| *key = (*key as i32).into());
            }
            let mut order: Vec<i64> = (0..len as i64).collect();
            order.sort_by_key(|&at| keys[at as usize]);
            let pick =
                |order: &[i64]| order.iter().map(|&at| keys[at as usize]).collect::<Vec<_>>();
            let (sorted, rank) = (pick(&order), rng.usize(..len));
            for simd in Simd::each() {
                let run = |ranks, result| ordered((simd, 1), dtype, &keys, ranks, result);
                let context = (simd, dtype, len);
                assert!(run(None, Selected::Partition) == sorted, "{context:?}");
                assert!(run(None, Selected::PartitionIndices) == order, "{context:?}");
                let ranks = Some(std::slice::from_ref(&rank));
                assert_eq!(run(ranks, Selected::Ranked)[0], sorted[rank], "{context:?}");
                let by_position = pick(&run(ranks, Selected::PartitionIndices));
                for mut found in [run(ranks, Selected::Partition), by_position] {
                    found[..rank].sort_unstable();
                    found[rank + 1..].sort_unstable();
                    assert!(found == sorted, "{context:?}");
                }
            }
        }
    }
}

#[test]
fn a_partition_is_the_same_on_any_number_of_threads() {
    let [keys, ..] = patterns(300_000, &mut Rng::with_seed(9));
    let run = |threads| {
        ordered((Simd::best(), threads), I64, &keys, Some(&[7, 100_000]), Selected::Partition)
    };
    let found = run(1);
    assert!(found == run(5));
    let (below, above) = found.split_at(100_000);
    assert!(below.iter().max() <= above.first() && above.iter().min() == above.first());
}

#[test]
fn sums_of_weights_are_the_same_on_any_number_of_threads() {
    let (rng, len) = (&mut Rng::with_seed(10), 140_000);
    let samples: Vec<f64> = (0..len).map(|_| rng.f64() * 5.0).collect();
    let edges = [0.0, 1.0, 2.0, 3.0, 4.0f64];
    let values = Column { dtype: F64, address: samples.as_ptr() as usize, stride: 8 };
    let axes = &[Binning { values, bins: 4, edges: Some(edges.as_ptr() as usize) }];
    let [alone, together] = [1, 3].map(|threads| {
        let mut sums = [0.0f64; 4];
        let job =
            Histogram { len, axes, weights: Some(values), output: sums.as_mut_ptr() as usize };
        // SAFETY: the samples, the edges and the sums have the lengths that the job gives.
        unsafe { crate::histogram(&job, &Team(threads)) }.unwrap();
        sums
    });
    assert_eq!(alone, together);
    let second: f64 = samples.iter().filter(|it| (1.0..2.0).contains(*it)).sum();
    assert!((alone[1] - second).abs() < 1e-6);
}
