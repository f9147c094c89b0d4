//! New arrays. All but `empty` go on the tape, so one that is only read may never be stored.

use crate::allocation::PlaceRef;
use crate::fusion::{Action, StepSource};
use crate::{Array, DType, Input, Order, Place, Scalar, Value, refusal};
use anyq_ir::{Shape, Strides};
use anyq_runtime::{Result, bail};
use std::borrow::Borrow;
use std::mem::MaybeUninit;
use std::slice::from_raw_parts_mut;

/// The order of the axes of a [`meshgrid`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Indexing {
    /// Cartesian: the first vector runs along the second axis, and the second along the first.
    Xy,
    /// Each vector runs along its own axis.
    Ij,
}

/// For each of `vectors`, a read-only view that repeats it over the grid that they span.
pub fn meshgrid(vectors: &[impl Borrow<Array>], indexing: Indexing) -> Result<Vec<Array>> {
    let swaps = indexing == Indexing::Xy && vectors.len() > 1;
    let along_own_axis = |(axis, vector): (usize, &Array)| {
        let mut shape = Shape::from_elem(1, vectors.len());
        shape[if swaps && axis < 2 { 1 - axis } else { axis }] = vector.size();
        vector.with_shape(&shape)
    };
    let sparse = vectors.iter().map(Borrow::borrow).enumerate().map(along_own_axis);
    crate::broadcast_arrays(&sparse.collect::<Result<Vec<_>>>()?)
}

impl PlaceRef<'_> {
    /// The `int64` array whose elements are `start` plus the sum of coordinate times step.
    pub(crate) fn linear(self, shape: &[usize], start: i64, steps: &[isize]) -> Result<Array> {
        let output = self.pending(shape, DType::I64)?;
        output.compute(Action::Index { start, steps }, &[])?;
        Ok(output)
    }

    pub(crate) fn full(self, shape: &[usize], value: Value) -> Result<Array> {
        self.pending(shape, value.dtype())?.filled(StepSource::Value(value))
    }
}

impl Array {
    #[inline]
    fn filled(self, value: StepSource<'_>) -> Result<Array> {
        self.check_feasible()?;
        if let StepSource::Value(number) = value
            && self.scheduler().is_eager(self.size())
            && self.storage.allocate(&self.queue, true).is_ok()
            && self.storage.usm().is_none()
        {
            let first = self.storage.address();
            // SAFETY: the array fills its local memory, which is aligned, and nobody else has it yet.
            anyq_ir::with_element!(self.dtype, T => unsafe {
                let elements = std::ptr::with_exposed_provenance_mut::<MaybeUninit<T>>(first);
                from_raw_parts_mut(elements, self.storage.bytes / size_of::<T>())
                    .fill(MaybeUninit::new(number.get()));
            });
            return Ok(self);
        }
        match value {
            StepSource::Value(_) => self.compute(Action::Copy, &[value]),
            StepSource::Array(_) => self.write(Action::Copy, &[value]),
        }?;
        Ok(self)
    }

    /// A C-ordered array whose elements are whatever its memory held.
    pub fn empty(shape: &[usize], dtype: DType, place: impl Into<Place>) -> Result<Array> {
        place.into().site().pending(shape, dtype)?.allocated()
    }

    /// A C-ordered array of zeros.
    pub fn zeros(shape: &[usize], dtype: DType, place: impl Into<Place>) -> Result<Array> {
        Self::full(shape, false, dtype, place)
    }

    /// A C-ordered array of ones.
    pub fn ones(shape: &[usize], dtype: DType, place: impl Into<Place>) -> Result<Array> {
        Self::full(shape, true, dtype, place)
    }

    /// A C-ordered array filled with a number, or with an array that broadcasts to `shape`.
    pub fn full<'a>(
        shape: &[usize],
        value: impl Into<Input<'a>>,
        dtype: DType,
        place: impl Into<Place>,
    ) -> Result<Array> {
        place.into().site().pending(shape, dtype)?.filled(value.into().assigned(dtype)?)
    }

    /// An array with this one's shape and place, and its order in memory under [`Order::Keep`].
    pub fn empty_like(&self, dtype: DType, order: Order) -> Result<Array> {
        self.pending_like(dtype, order)?.allocated()
    }

    /// An array like this one, filled with `value`.
    pub fn full_like<'a>(&self, value: impl Into<Input<'a>>) -> Result<Array> {
        self.pending_like(self.dtype, Order::Keep)?.filled(value.into().assigned(self.dtype)?)
    }

    /// The numbers from `start`, `step` apart, up to but excluding `stop`.
    ///
    /// ```
    /// # use anyq_array::{Array, DType};
    /// # let queue = anyq_array::doc_queue();
    /// assert_eq!(Array::arange(5, 0, -2, DType::I32, &queue)?.to_vec::<i32>()?, [5, 3, 1]);
    /// # Ok::<_, anyq_runtime::Error>(())
    /// ```
    pub fn arange(
        start: impl Into<Scalar>,
        stop: impl Into<Scalar>,
        step: impl Into<Scalar>,
        dtype: DType,
        place: impl Into<Place>,
    ) -> Result<Array> {
        arange([start.into(), stop.into(), step.into()], dtype, place.into().site())
    }

    /// `count` evenly spaced numbers from `start` to `stop`, or without `endpoint`, to just before.
    pub fn linspace(
        start: impl Into<Scalar>,
        stop: impl Into<Scalar>,
        count: usize,
        endpoint: bool,
        dtype: DType,
        place: impl Into<Place>,
    ) -> Result<Array> {
        linspace([start.into(), stop.into()], count, endpoint, dtype, place.into().site())
    }

    /// A matrix with ones where the column is `diagonal` more than the row, and zeros elsewhere.
    pub fn eye(
        rows: usize,
        columns: usize,
        diagonal: isize,
        dtype: DType,
        place: impl Into<Place>,
    ) -> Result<Array> {
        let diagonals = place.into().site().linear(&[rows, columns], 0, &[-1, 1])?;
        let eye = diagonals.equal(diagonal as i64)?.converted(dtype)?;
        eye.check_feasible()?;
        Ok(eye)
    }

    /// A copy of a stack of matrices with zeros above `diagonal`, numbered as in [`eye`](Self::eye).
    pub fn tril(&self, diagonal: isize) -> Result<Array> {
        self.diagonals()?.less_equal(diagonal as i64)?.select(self, false)
    }

    /// A copy of a stack of matrices with zeros below `diagonal`, numbered as in [`eye`](Self::eye).
    pub fn triu(&self, diagonal: isize) -> Result<Array> {
        self.diagonals()?.greater_equal(diagonal as i64)?.select(self, false)
    }

    /// The number of each element's diagonal. A vector stands for a square matrix of equal rows.
    fn diagonals(&self) -> Result<Array> {
        let shape: Shape = match *self.shape() {
            [] => bail!(Value, "a 0-d array has no triangles"),
            [len] => [len, len][..].into(),
            _ => self.shape().into(),
        };
        let mut steps = Strides::from_elem(0, shape.len() - 2);
        steps.extend([-1, 1]);
        self.site().linear(&shape, 0, &steps)
    }
}

fn arange(range: [Scalar; 3], dtype: DType, site: PlaceRef<'_>) -> Result<Array> {
    let range =
        range.map(|n| if let Scalar::Bool(truth) = n { Scalar::Int(truth.into()) } else { n });
    let [start, stop, step] = range.map(|number| number.to_complex().re);
    if range.iter().any(|number| matches!(number, Scalar::Complex(_))) {
        bail!(Type, "arange takes real numbers");
    } else if step == 0.0 {
        bail!(Value, "the step of arange cannot be zero");
    }
    let (len, second) = match range {
        [Scalar::Int(start), Scalar::Int(stop), Scalar::Int(step)] => {
            let steps = stop.abs_diff(start).div_ceil(step.unsigned_abs());
            (
                if (stop > start) == (step > 0) { steps } else { 0 },
                Scalar::Int(start.saturating_add(step)),
            )
        }
        _ => match (stop - start) / step {
            steps if steps.is_nan() => {
                bail!(Value, "arange cannot count from {start} to {stop} by {step}")
            }
            // The quotient underflows, or the step is infinite.
            0.0 => (u128::from(start != stop && (stop > start) == (step > 0.0)), range[0]),
            steps => (steps.ceil() as u128, Scalar::Float(start + step)),
        },
    };
    let Ok(len) = usize::try_from(len) else {
        bail!(Value, "arange from {start} to {stop} by {step} has too many elements");
    };
    if dtype == DType::Bool && len > 2 {
        bail!(Type, "arange of bool has at most 2 elements, not {len}");
    } else if len == 0 {
        return site.pending(&[0], dtype)?.allocated();
    }
    // As in NumPy, the step that counts is that between the first two elements.
    let first = range[0].to_value(dtype).map_err(refusal)?;
    let second = if len > 1 { second.to_value(dtype).map_err(refusal)? } else { first };
    let result = if dtype.is_inexact() {
        let work = dtype.real().promote(DType::F32);
        let step = Scalar::Float(second.get::<f64>() - first.get::<f64>()).cast(work);
        site.linear(&[len], 0, &[1])?.astype(work)?.multiply(step)?.add(first.cast(work))?
    } else {
        let step = second.get::<i64>().wrapping_sub(first.get());
        site.linear(&[len], first.get(), &[step as isize])?
    };
    result.check_feasible()?;
    result.converted(dtype)
}

fn linspace(
    ends: [Scalar; 2],
    count: usize,
    endpoint: bool,
    dtype: DType,
    site: PlaceRef<'_>,
) -> Result<Array> {
    let complex = ends.iter().any(|end| matches!(end, Scalar::Complex(_)));
    let work = if complex { DType::C128 } else { DType::F64 }.on_device(site.scheduler.fp64);
    let constant = |number| Scalar::Complex(number).cast(work);
    let [start, stop] = ends.map(Scalar::to_complex);
    let intervals = count.saturating_sub(endpoint.into());
    let step = (stop - start).unscale(intervals.max(1) as f64);
    let positions = site.linear(&[count], 0, &[1])?;
    positions.check_feasible()?;
    let mut result = positions.astype(work)?;
    result = match constant(step).get::<bool>() {
        true => result.multiply(constant(step))?,
        // A step that underflows would make all the numbers equal.
        false => result.divide(intervals.max(1) as f64)?.multiply(constant(stop - start))?,
    };
    result = result.add(constant(start))?;
    if endpoint && count > 1 {
        result = positions.equal(intervals as i64)?.select(constant(stop), &result)?;
    }
    if dtype.is_integer() { result.floor()?.astype(dtype) } else { result.converted(dtype) }
}
