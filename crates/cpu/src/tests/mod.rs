//! Seeded comparisons of the loops, the interpreter and the algorithms with naive versions.

mod algorithms;
mod loops;
mod plans;
mod primitives;
mod products;
mod programs;

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use anyq_ir::{Complex64, DType, Scalar, Value};
use fastrand::Rng;

use crate::Threads;

/// So many threads, started for each call.
struct Team(usize);

impl Threads for Team {
    fn count(&self) -> usize {
        self.0
    }

    fn is_busy(&self) -> bool {
        true
    }

    fn for_each(&self, count: usize, task: &(dyn Fn(usize) + Sync)) {
        let next = AtomicUsize::new(0);
        let indices = || std::iter::repeat_with(|| next.fetch_add(1, Relaxed));
        let work = || indices().take_while(|&index| index < count).for_each(task);
        std::thread::scope(|scope| (0..self.0).for_each(|_| drop(scope.spawn(work))));
    }
}

/// Contiguous elements.
#[derive(Clone)]
struct Vector {
    dtype: DType,
    len: usize,
    words: Vec<u128>,
}

impl Vector {
    fn new(dtype: DType, scalars: impl IntoIterator<Item = impl Into<Scalar>>) -> Self {
        let values: Vec<_> = scalars.into_iter().map(|scalar| scalar.into().cast(dtype)).collect();
        let mut vector = Self::blank(dtype, values.len());
        values.iter().enumerate().for_each(|(at, &value)| vector.set(at, value));
        vector
    }

    /// Elements that no test expects.
    fn blank(dtype: DType, len: usize) -> Self {
        Self { dtype, len, words: vec![u128::MAX / 3; (len * dtype.size()).div_ceil(16)] }
    }

    /// Small whole numbers, whose sums are exact in any order.
    fn random(dtype: DType, len: usize, rng: &mut Rng) -> Self {
        Self::new(
            dtype,
            (0..len).map(|_| Complex64::new(rng.i8(-9..9).into(), rng.i8(-1..2).into())),
        )
    }

    /// The values at which operations have special cases.
    fn edges(dtype: DType) -> Self {
        let reals =
            [0.0, 5e-324, 1e-40, 0.3, 0.5, 1.0, 2.0, 2.5, 7.0, 64.0, 89.0, 710.0, 3e9, 1e19];
        let reals = reals.into_iter().chain([f32::MAX.into(), f64::MAX, f64::INFINITY, f64::NAN]);
        let reals: Vec<f64> = reals.flat_map(|real| [real, -real]).collect();
        let pairs = reals.iter().zip(reals.iter().cycle().step_by(5));
        let limits = dtype.integer_range().into_iter().flat_map(|(least, most)| [least, most]);
        let numbers = pairs.map(|(&re, &im)| Scalar::Complex(Complex64::new(re, im)));
        Self::new(dtype, numbers.chain(limits.map(Scalar::Int)))
    }

    fn slice(&self) -> (usize, usize) {
        (self.words.as_ptr() as usize, self.len)
    }

    fn slice_mut(&mut self) -> (usize, usize) {
        (self.words.as_mut_ptr() as usize, self.len)
    }

    fn get(&self, at: usize) -> Value {
        Value::from_bytes(self.dtype, &bytemuck::cast_slice(&self.words)[at * self.dtype.size()..])
    }

    fn set(&mut self, at: usize, value: Value) {
        let size = self.dtype.size();
        bytemuck::cast_slice_mut(&mut self.words)[at * size..][..size]
            .copy_from_slice(value.as_bytes());
    }

    fn values(&self) -> impl Iterator<Item = Value> {
        (0..self.len).map(|at| self.get(at))
    }

    fn indices(&self) -> Vec<usize> {
        self.values().map(|value| value.get::<i64>() as usize).collect()
    }

    /// Panics unless the bits are the same, but for those of NaNs.
    #[track_caller]
    fn assert_is(&self, expected: &Self, context: impl std::fmt::Debug) {
        assert_eq!(self.len, expected.len);
        for (at, (ours, theirs)) in self.values().zip(expected.values()).enumerate() {
            let same = ours == theirs || format!("{ours:?}") == format!("{theirs:?}");
            assert!(same, "element {at} is {ours:?}, not {theirs:?}, in {context:?}");
        }
    }
}
