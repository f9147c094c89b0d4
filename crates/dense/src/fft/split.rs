//! One long transform on many threads, by Bailey's four steps.
//!
//! The points are a matrix. Its columns are transformed, multiplied by twiddle factors and written
//! as rows; then the columns of that are transformed in place.

use super::transform::{RowRunner, row};
use super::{ForEach, RowTransform};
use rustfft::num_complex::Complex;
use rustfft::{Fft, FftDirection, FftNum, FftPlanner};
use std::sync::{Arc, Mutex, PoisonError};

/// A transform of fewer complex points stays in one core's cache, and is faster whole.
const LONG: usize = 1 << 17;
/// The least rows of the matrix.
const LEAST_ROWS: usize = 32;
/// The bytes of the columns that are moved together.
const STRIP: usize = 256;
/// The pairs of frequencies in a task of a real transform's extra pass.
const PAIRS: usize = 1 << 13;

/// The rows and columns of the squarest matrix for a transform, if it is worth splitting.
pub fn matrix(len: usize, real: bool) -> Option<[usize; 2]> {
    let points = if real { len / 2 } else { len };
    if points < LONG || real && len % 2 == 1 {
        return None;
    }
    let rows = (LEAST_ROWS..=points.isqrt()).rfind(|&rows| points.is_multiple_of(rows))?;
    Some([rows, points / rows])
}

/// The powers of a root of unity, each as the product of entries of two short tables.
struct Roots<T> {
    shift: u32,
    low: Vec<Complex<T>>,
    high: Vec<Complex<T>>,
}

impl<T: FftNum> Roots<T> {
    fn new(order: usize, inverse: bool) -> Self {
        let power = |exponent: usize| {
            // The least angle has the least error.
            let exponent = exponent as f64 - if 2 * exponent > order { order as f64 } else { 0.0 };
            let (sin, cos) = (std::f64::consts::TAU * (exponent / order as f64)).sin_cos();
            Complex::new(number(cos), number(if inverse { sin } else { -sin }))
        };
        let shift = order.ilog2() / 2;
        let high = (0..order).step_by(1 << shift).map(power).collect();
        Self { shift, low: (0..1 << shift).map(power).collect(), high }
    }

    #[inline(always)]
    fn power(&self, exponent: usize) -> Complex<T> {
        self.low[exponent & (self.low.len() - 1)] * self.high[exponent >> self.shift]
    }
}

fn number<T: FftNum>(value: f64) -> T {
    T::from_f64(value).expect("both precisions are floating-point")
}

struct Split<T> {
    /// The transforms of the columns of the input, and of those of the output.
    passes: [Arc<dyn Fft<T>>; 2],
    roots: Roots<T>,
}

/// The plan of a transform whose points make a `matrix`.
pub fn plan<T: FftNum>(transform: RowTransform, matrix: [usize; 2]) -> Arc<RowRunner> {
    let (RowTransform { len, inverse, real, .. }, points) = (transform, matrix[0] * matrix[1]);
    let direction = if inverse { FftDirection::Inverse } else { FftDirection::Forward };
    let mut planner = FftPlanner::<T>::new();
    let passes = matrix.map(|len| planner.plan_fft(len, direction));
    let split = Split { passes, roots: Roots::new(points, inverse) };
    let real_roots = real.then(|| Roots::new(len, inverse));
    // A real row is taken as half as many complex numbers, and its spectrum has one more.
    let pitches = [inverse, !inverse].map(|is_spectrum| points + usize::from(real && is_spectrum));
    Arc::new(move |input, output, rows, for_each| {
        for at in rows {
            let [from, to] = [(input, pitches[0]), (output, pitches[1])]
                .map(|(matrix, pitch)| row::<Complex<T>>(matrix, pitch, at).cast::<Complex<T>>());
            // SAFETY: `FftPlan::run` vouches for both rows, and lets a real inverse write its input.
            unsafe {
                if let (Some(roots), true) = (&real_roots, inverse) {
                    pair_up(from, points, roots, inverse, for_each);
                }
                split.run(from, to, for_each);
                if let (Some(roots), false) = (&real_roots, inverse) {
                    *to.add(points) = *to;
                    pair_up(to, points, roots, inverse, for_each);
                }
            }
        }
    })
}

impl<T: FftNum> Split<T> {
    /// # Safety
    /// Both have a number for each point, and they are apart.
    unsafe fn run(&self, input: *const Complex<T>, output: *mut Complex<T>, for_each: ForEach<'_>) {
        let [rows, columns] = self.passes.each_ref().map(|pass| pass.len());
        let output = output.expose_provenance();
        let twiddle = |first: usize, strip: &[Complex<T>], pitch: usize| {
            for (column, spectrum) in (first..).zip(strip.chunks(pitch)) {
                // SAFETY: the output has a row for each column, and only this task has the column.
                let to = unsafe { &mut *row::<Complex<T>>(output, rows, column) };
                for (at, (to, from)) in to.iter_mut().zip(spectrum).enumerate() {
                    *to = from * self.roots.power(column * at);
                }
            }
        };
        let put_back = |first: usize, strip: &[Complex<T>], pitch: usize| {
            for at in 0..columns {
                let to = row::<Complex<T>>(output, rows, at).cast::<Complex<T>>();
                for column in 0..strip.len() / pitch {
                    // SAFETY: these columns are within the row, and only this task has them.
                    unsafe { *to.add(first + column) = strip[column * pitch + at] };
                }
            }
        };
        // SAFETY: each matrix has the points, and the second pass writes only what it has read.
        unsafe {
            each_strip(input.expose_provenance(), columns, &*self.passes[0], for_each, &twiddle);
            each_strip(output, rows, &*self.passes[1], for_each, &put_back);
        }
    }
}

/// Takes the first column of a strip, its transformed columns, and the pitch of those.
type Finish<'a, T> = &'a (dyn Fn(usize, &[Complex<T>], usize) + Sync);

/// Transforms copies of the columns of a matrix, and hands each strip of them to `finish`.
///
/// # Safety
/// The matrix has a row for each point of `fft`, and a column is not written before it is read.
unsafe fn each_strip<T: FftNum>(
    matrix: usize,
    columns: usize,
    fft: &dyn Fft<T>,
    for_each: ForEach<'_>,
    finish: Finish<'_, T>,
) {
    // The gap keeps the columns out of each other's sets of the cache.
    let (rows, width, pitch) = (fft.len(), STRIP / size_of::<Complex<T>>(), fft.len() + 8);
    let buffers = Mutex::new(Vec::new());
    let spare = || buffers.lock().unwrap_or_else(PoisonError::into_inner);
    for_each(columns.div_ceil(width), &|number| {
        let (first, count) = (number * width, width.min(columns - number * width));
        let known = spare().pop();
        let len = width * pitch + fft.get_inplace_scratch_len();
        let mut buffer = known.unwrap_or_else(|| vec![Complex::from(T::zero()); len]);
        let (strip, scratch) = buffer.split_at_mut(width * pitch);
        let strip = &mut strip[..count * pitch];
        for at in 0..rows {
            let from = row::<Complex<T>>(matrix, columns, at).cast::<Complex<T>>();
            for column in 0..count {
                // SAFETY: the row and the column are within the matrix.
                strip[column * pitch + at] = unsafe { *from.add(first + column) };
            }
        }
        for column in strip.chunks_mut(pitch) {
            fft.process_with_scratch(&mut column[..rows], scratch);
        }
        finish(first, strip, pitch);
        spare().push(buffer);
    });
}

/// Turns the spectrum of real numbers that were paired as complex ones into their own, or back.
///
/// # Safety
/// The spectrum has one more number than `points`.
unsafe fn pair_up<T: FftNum>(
    spectrum: *mut Complex<T>,
    points: usize,
    roots: &Roots<T>,
    inverse: bool,
    for_each: ForEach<'_>,
) {
    let (spectrum, pairs) = (spectrum.expose_provenance(), points / 2 + 1);
    let [scale, turn]: [T; 2] = if inverse { [1.0, 1.0] } else { [0.5, -0.5] }.map(number);
    for_each(pairs.div_ceil(PAIRS), &|task| {
        let spectrum = std::ptr::with_exposed_provenance_mut::<Complex<T>>(spectrum);
        for at in task * PAIRS..pairs.min((task + 1) * PAIRS) {
            // SAFETY: both frequencies are from 0 to `points`, and belong to this pair alone.
            unsafe {
                let (low, high) = (spectrum.add(at), spectrum.add(points - at));
                let (even, odd) = ((*low + (*high).conj()) * scale, (*low - (*high).conj()) * turn);
                let odd = Complex::new(-odd.im, odd.re) * roots.power(at);
                (*low, *high) = (even + odd, (even - odd).conj());
            }
        }
    });
}
