//! Fourier transforms, by rustfft and realfft.

mod split;
mod transform;

use realfft::RealFftPlanner;
use rustfft::num_complex::Complex;
use rustfft::{FftDirection, FftNum, FftPlanner};
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};
pub use transform::{ForEach, RowTransform};
use transform::{RowRunner, row};

/// The most plans that are kept.
const PLANS: usize = 8;
/// The points that they may have together, beyond a forward and an inverse plan of the longest.
/// A plan takes the memory of one to ten rows.
const POINTS: usize = 1 << 16;

/// Whether rows of `len` points are long enough, and `len` has the factors, for threads to share
/// one.
pub fn can_split(len: usize, real: bool) -> bool {
    split::matrix(len, real).is_some()
}

/// A transform with its tables made.
#[derive(Clone)]
pub struct FftPlan(Arc<RowRunner>);

impl FftPlan {
    /// Makes the plan, or finds it among those last used. `len` is not 0.
    pub fn new(transform: RowTransform) -> Self {
        static RECENT: Mutex<Vec<(RowTransform, FftPlan)>> = Mutex::new(Vec::new());
        let recent = || RECENT.lock().unwrap_or_else(PoisonError::into_inner);
        let known =
            recent().iter().find(|(key, _)| *key == transform).map(|(_, plan)| plan.clone());
        let make = if transform.double { plan::<f64> } else { plan::<f32> };
        let plan = known.unwrap_or_else(|| Self(make(transform)));
        let mut recent = recent();
        recent.retain(|(key, _)| *key != transform);
        recent.insert(0, (transform, plan.clone()));
        while is_too_much(recent.iter().map(|(key, _)| key.len)) {
            recent.pop();
        }
        plan
    }

    /// Transforms `rows`. An inverse real transform overwrites its input. Only a split one calls
    /// `for_each`.
    ///
    /// # Safety
    /// Those rows of both matrices are valid and apart, and nothing else writes them meanwhile.
    pub unsafe fn run(
        &self,
        input: usize,
        output: usize,
        rows: Range<usize>,
        for_each: ForEach<'_>,
    ) {
        self.0(input, output, rows, for_each);
    }
}

/// Whether plans of these lengths are more than is kept.
fn is_too_much(lengths: impl ExactSizeIterator<Item = usize> + Clone) -> bool {
    let longest = lengths.clone().max().unwrap_or(0);
    lengths.len() > PLANS || lengths.sum::<usize>() > 2 * longest + POINTS
}

fn plan<T: FftNum>(transform: RowTransform) -> Arc<RowRunner> {
    let RowTransform { len, inverse, real, split, .. } = transform;
    if split && let Some(matrix) = split::matrix(len, real) {
        return split::plan::<T>(transform, matrix);
    }
    let half = len / 2 + 1;
    match (real, inverse) {
        (false, _) => {
            let direction = if inverse { FftDirection::Inverse } else { FftDirection::Forward };
            let fft = FftPlanner::<T>::new().plan_fft(len, direction);
            Arc::new(move |input, output, rows, _| {
                let mut scratch = vec![Complex::from(T::zero()); fft.get_inplace_scratch_len()];
                for at in rows {
                    // SAFETY: only `FftPlan::run` calls this, with rows that are valid, apart and
                    // written by nothing else.
                    let (from, to) = unsafe { (&*row(input, len, at), &mut *row(output, len, at)) };
                    to.copy_from_slice(from);
                    fft.process_with_scratch(to, &mut scratch);
                }
            })
        }
        (true, false) => {
            let fft = RealFftPlanner::<T>::new().plan_fft_forward(len);
            Arc::new(move |input, output, rows, _| {
                let (mut copy, mut scratch) = (fft.make_input_vec(), fft.make_scratch_vec());
                for at in rows {
                    // SAFETY: only `FftPlan::run` calls this, with rows that are valid, apart and
                    // written by nothing else.
                    let (from, to) =
                        unsafe { (&*row(input, len, at), &mut *row(output, half, at)) };
                    copy.copy_from_slice(from);
                    fft.process_with_scratch(&mut copy, to, &mut scratch)
                        .expect("the lengths are the plan's");
                }
            })
        }
        (true, true) => {
            let fft = RealFftPlanner::<T>::new().plan_fft_inverse(len);
            Arc::new(move |input, output, rows, _| {
                let mut scratch = fft.make_scratch_vec();
                for at in rows {
                    // SAFETY: only `FftPlan::run` calls this, with rows that are valid, apart and
                    // written by nothing else.
                    let (from, to) =
                        unsafe { (&mut *row(input, half, at), &mut *row(output, len, at)) };
                    // With the right lengths, an error only says that imaginary parts were ignored.
                    _ = fft.process_with_scratch(from, to, &mut scratch);
                }
            })
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn few_plans_are_kept_and_fewer_long_ones() {
        let plan = |len| {
            FftPlan::new(RowTransform {
                len,
                double: false,
                inverse: false,
                real: false,
                split: false,
            })
        };
        let kept = |lengths: Vec<usize>| {
            let plans: Vec<_> = lengths.into_iter().map(|it| Arc::downgrade(&plan(it).0)).collect();
            plans.iter().filter(|plan| plan.strong_count() > 0).count()
        };
        assert_eq!(kept((1..100).collect()), PLANS);
        assert_eq!(kept([8, 9, 10, 12].map(|it| it * POINTS / 4).into()), 2);
    }
}
