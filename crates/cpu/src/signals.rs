//! Linear interpolation and correlation of vectors.

use std::hint::select_unpredictable;
use std::slice::{from_raw_parts, from_raw_parts_mut};

use anyq_ir::{Correlate, DType, Interpolate};
use num_traits::Float;

use crate::Threads;
use crate::intervals::Intervals;
use crate::simd::{Simd, vectorised};

/// The points that are located together.
const TILE: usize = 128;
/// The sums that a correlation keeps side by side in registers.
const SUMS: usize = 32;
/// The most taps that are summed in order. More are split over the sums, which rounds better.
const FEW_TAPS: usize = 512;

/// Interpolates at each point.
///
/// # Safety
/// The four vectors are valid.
pub unsafe fn interpolate(job: &Interpolate, threads: &dyn Threads) {
    // SAFETY: the three inputs have these lengths.
    let [knots, values, points] =
        [(job.knots, job.len), (job.values, job.len), (job.points, job.count)]
            .map(|(address, len)| unsafe { from_raw_parts(address as *const f64, len) });
    let (intervals, simd) = (Intervals::new(knots, job.count), Simd::best());
    threads.share(job.count, 2.0 + intervals.nanoseconds(), &|range| {
        // SAFETY: each task has its own range of the output.
        let output =
            unsafe { from_raw_parts_mut((job.output as *mut f64).add(range.start), range.len()) };
        let (mut found, mut ends) = ([0; TILE], [[0.0; TILE]; 4]);
        for (points, output) in points[range].chunks(TILE).zip(output.chunks_mut(TILE)) {
            let (len, [x0, x1, y0, y1]) = (points.len().min(TILE), &mut ends);
            intervals.locate(simd, points, &mut found[..len]);
            for (lane, &at) in found[..len].iter().enumerate() {
                // SAFETY: an interval lies between two knots, each of which has a value.
                let [xs, ys] = [knots, values].map(|it| unsafe { it.get_unchecked(at..at + 2) });
                (x0[lane], x1[lane], y0[lane], y1[lane]) = (xs[0], xs[1], ys[0], ys[1]);
            }
            let output = &mut output[..len];
            let any_nan = vectorised!(simd, {
                let mut any_nan = false;
                for at in 0..len {
                    output[at] = on_line(points[at], [x0[at], x1[at]], [y0[at], y1[at]]);
                    any_nan |= output[at].is_nan();
                }
                any_nan
            });
            for at in (0..len).take_while(|_| any_nan) {
                // An infinite value spoils the line from one end only.
                if output[at].is_nan() && x0[at] < points[at] && points[at] < x1[at] {
                    let slope = (y1[at] - y0[at]) / (x1[at] - x0[at]);
                    let line = slope * (points[at] - x1[at]) + y1[at];
                    output[at] = if line.is_nan() && y0[at] == y1[at] { y0[at] } else { line };
                }
            }
        }
    });
}

/// The value at `x` of the line between two points, or beyond them that of the nearer.
#[inline(always)]
fn on_line(x: f64, [x0, x1]: [f64; 2], [y0, y1]: [f64; 2]) -> f64 {
    let line = (y1 - y0) / (x1 - x0) * (x - x0) + y0;
    select_unpredictable(x >= x1, y1, select_unpredictable(x <= x0, y0, line))
}

/// Correlates two vectors.
///
/// # Safety
/// The three vectors are valid.
pub unsafe fn correlate(job: &Correlate, threads: &dyn Threads) {
    // SAFETY: each arm has the job's own type.
    unsafe {
        match job.dtype {
            DType::F32 => correlate_as::<f32>(job, threads),
            _ => correlate_as::<f64>(job, threads),
        }
    }
}

/// # Safety
/// The three vectors are valid, with elements of `T`.
unsafe fn correlate_as<T: Float + Sync>(job: &Correlate, threads: &dyn Threads) {
    let Correlate { len, width, before, count, .. } = *job;
    // SAFETY: the inputs have these lengths.
    let [signal, taps] = [(job.signal, len), (job.taps, width)]
        .map(|(address, len)| unsafe { from_raw_parts(address as *const T, len) });
    let nanoseconds = (SUMS * (width + 4)) as f32 / 16.0;
    // Blocks start at fixed places, so how a result is summed does not depend on the threads.
    threads.share(count.div_ceil(SUMS), nanoseconds, &|blocks| {
        let (start, end) = (blocks.start * SUMS, count.min(blocks.end * SUMS));
        // SAFETY: each task has its own range of the output.
        let output = unsafe { from_raw_parts_mut((job.output as *mut T).add(start), end - start) };
        vectorised!(Simd::best(), {
            for (block, results) in output.chunks_mut(SUMS).enumerate() {
                let first = start + block * SUMS;
                let whole = first.checked_sub(before).filter(|at| at + SUMS + width - 1 <= len);
                if let (Some(at), SUMS, ..=FEW_TAPS) = (whole, results.len(), width) {
                    results.copy_from_slice(&slide(&signal[at..][..SUMS + width - 1], taps));
                    continue;
                }
                for (at, result) in (first..).zip(results) {
                    *result = dot(
                        &signal[at.saturating_sub(before)..],
                        &taps[before.saturating_sub(at)..],
                    );
                }
            }
        });
    });
}

/// The dot products of `taps` with neighbouring windows of `signal`.
#[inline(always)]
fn slide<T: Float>(signal: &[T], taps: &[T]) -> [T; SUMS] {
    let mut sums = [T::zero(); SUMS];
    for (window, &tap) in signal.array_windows::<SUMS>().zip(taps) {
        for lane in 0..SUMS {
            sums[lane] = sums[lane] + window[lane] * tap;
        }
    }
    sums
}

/// The dot product of as many elements as both have.
#[inline(always)]
fn dot<T: Float>(a: &[T], b: &[T]) -> T {
    let len = a.len().min(b.len());
    let ((a, a_rest), (b, b_rest)) = (a[..len].as_chunks::<SUMS>(), b[..len].as_chunks::<SUMS>());
    let mut total = T::zero();
    if !a.is_empty() {
        let mut sums = [T::zero(); SUMS];
        for (a, b) in a.iter().zip(b) {
            for lane in 0..SUMS {
                sums[lane] = sums[lane] + a[lane] * b[lane];
            }
        }
        // Seeing the tree below, the optimiser would split the sums into short vectors.
        let mut sums = std::hint::black_box(sums);
        for half in [16, 8, 4, 2, 1] {
            for lane in 0..half {
                sums[lane] = sums[lane] + sums[lane + half];
            }
        }
        total = sums[0];
    }
    a_rest.iter().zip(b_rest).fold(total, |total, (&a, &b)| total + a * b)
}
