//! Reductions, running results and statistics.

use crate::axes::Axes;
use crate::fusion::{Action, StepSource};
use crate::{Array, DType, Kind, Reducer, Value};
use anyq_cpu::OutOfMemory;
use anyq_ir::{AxisOrder, Scan, Shape, Walk, memory_order};
use anyq_runtime::{Result, bail, out_of_host_memory};

/// The type of the elements that NumPy combines when none is asked for.
#[inline]
pub(super) fn default_dtype(reducer: Reducer, input: DType) -> DType {
    match (reducer, input.kind()) {
        (Reducer::Sum | Reducer::Prod, Kind::Bool | Kind::Signed) => DType::I64,
        (Reducer::Sum | Reducer::Prod, Kind::Unsigned) => DType::U64,
        (Reducer::Any | Reducer::All, _) => DType::Bool,
        _ => input,
    }
}

/// The reducer and the type with which an engine gives the result of `reducer` on `dtype`.
#[inline]
pub(super) fn lower(reducer: Reducer, dtype: DType) -> Result<(Reducer, DType)> {
    use Reducer::*;
    Ok(match (reducer, dtype) {
        (Fmin, _) if !dtype.is_inexact() => return lower(Min, dtype),
        (Fmax, _) if !dtype.is_inexact() => return lower(Max, dtype),
        (Any, _) | (Sum | Max | BitOr, DType::Bool) => (Any, DType::Bool),
        (All, _) | (Prod | Min | BitAnd, DType::Bool) => (All, DType::Bool),
        (_, DType::Bool) => (reducer, DType::U8),
        (Sum | Prod, DType::F16) => (reducer, DType::F32),
        (BitAnd | BitOr | BitXor, _) if dtype.is_inexact() => {
            bail!(Cast, "{} is not defined for {dtype}", reducer.op())
        }
        _ => (reducer, dtype),
    })
}

/// The result of `reducer` on no elements.
fn identity(reducer: Reducer, dtype: DType) -> Result<Value> {
    let op = reducer.op();
    let Some(number) = crate::identity(op) else {
        bail!(Value, "zero-size array to reduction operation {op} which has no identity");
    };
    Ok(number.cast(dtype))
}

macro_rules! reductions {
    ($($(#[$doc:meta])* $name:ident $reducer:ident,)+) => {$(
        $(#[$doc])*
        pub fn $name(&self, axes: impl Into<Axes>) -> Result<Array> {
            self.reduce(Reducer::$reducer, &axes.into(), None)
        }
    )+};
}

impl Array {
    reductions! {
        /// The sum along `axes`. Integers are widened to 64 bits.
        sum Sum,
        /// The product along `axes`. Integers are widened to 64 bits.
        prod Prod,
        /// The least element along `axes`, or NaN if there is one.
        min Min,
        /// The greatest element along `axes`, or NaN if there is one.
        max Max,
        /// Whether any element along `axes` is not zero.
        any Any,
        /// Whether no element along `axes` is zero.
        all All,
        /// The position of the first least element, counted in C order over `axes`.
        argmin ArgMin,
        /// The position of the first greatest element, counted in C order over `axes`.
        argmax ArgMax,
    }

    /// Combines the elements along `axes`, converted to `dtype` if one is given.
    ///
    /// The result depends on neither fusion nor the number of threads.
    pub fn reduce(&self, reducer: Reducer, axes: &Axes, dtype: Option<DType>) -> Result<Array> {
        let dtype = dtype.unwrap_or(default_dtype(reducer, self.dtype));
        let (lowered, work) = lower(reducer, dtype)?;
        if reducer.is_index() && dtype.is_complex() {
            let extreme = if reducer == Reducer::ArgMin { Reducer::Min } else { Reducer::Max };
            let extreme = self.reduce(extreme, &axes.clone().keepdims(true), Some(dtype))?;
            return self.equal(&extreme)?.logical_or(&self.isnan()?)?.argmax(axes.clone());
        }
        // Widening is part of the reduction; rounding to `dtype` first is not.
        let rounded = if work == dtype { None } else { Some(self.converted(dtype)?) };
        let input = rounded.as_ref().unwrap_or(self);
        let reduced = axes.resolve(self.ndim())?;
        if self.count(&reduced) == 0 {
            // The reducer that stands in for `min` or `max` of truth values has an identity.
            identity(reducer, dtype)?;
        }
        let mut result = input.reduce_as(lowered, work, &reduced)?;
        if !axes.keepdims {
            for axis in (0..self.ndim()).rev().filter(|axis| reduced.contains(axis)) {
                result.layout.shape.remove(axis);
                result.layout.strides.remove(axis);
            }
        }
        if result.dtype == reducer.output(dtype) {
            Ok(result)
        } else {
            result.astype(reducer.output(dtype))
        }
    }

    /// Waits for [`reduce`](Self::reduce) along all axes, and returns the result.
    #[inline]
    pub fn reduce_all(&self, reducer: Reducer, dtype: Option<DType>) -> Result<Value> {
        let work = dtype.unwrap_or(default_dtype(reducer, self.dtype));
        let is_in_order = self.ndim() == 1 || self.is_c_contiguous();
        let is_eager = self.size() > 1 && self.scheduler().is_eager(self.size());
        let is_direct = lower(reducer, work)? == (reducer, work) && !work.is_complex();
        if !(is_in_order && is_eager && is_direct) {
            return self.reduce(reducer, &Axes::default(), dtype)?.item();
        }
        let mut result = [0u64; 2];
        let outcome = self.eagerly(&[(&self.storage, false)], |executor| {
            let (how, output) = ((reducer, work, Walk::Rows), result.as_mut_ptr() as usize);
            // SAFETY: the array is small and in the host's memory, and any one result fits.
            unsafe { executor.reduce(how, &self.strided_operand(), (None, self.ndim()), output) }
        })?;
        outcome.map_err(|OutOfMemory(bytes)| out_of_host_memory(bytes))?;
        Ok(Value::from_words(reducer.output(work), result))
    }

    /// The type in which [`reduce`](Self::reduce) combines the elements when it is given none.
    #[doc(hidden)]
    pub fn reduction_dtype(&self, reducer: Reducer) -> DType {
        default_dtype(reducer, self.dtype)
    }

    /// One reduction as an engine does it. The axes are kept.
    pub(crate) fn reduce_as(
        &self,
        reducer: Reducer,
        dtype: DType,
        reduced: &[usize],
    ) -> Result<Array> {
        self.scheduler().check_dtype(dtype)?;
        let mut shape = Shape::from_slice(self.shape());
        reduced.iter().for_each(|&axis| shape[axis] = 1);
        match self.count(reduced) {
            0 => return self.site().full(&shape, identity(reducer, dtype)?),
            1 if reducer.is_index() => return self.site().full(&shape, Value::new(0i64)),
            1 => return self.astype(dtype),
            _ => {}
        }
        // The layout of an array does not depend on fusion, so neither does the order of combining.
        let by_stride = match self.is_c_contiguous() {
            true => (0..self.ndim()).collect(),
            false => memory_order(&self.layout.broadcast_strides(self.shape()).unwrap_or_default()),
        };
        let (mut combined, mut order): (AxisOrder, AxisOrder) =
            by_stride.iter().copied().partition(|axis| reduced.contains(axis));
        if reducer.is_index() {
            combined.sort_unstable();
        }
        let fastest = by_stride.iter().rfind(|&&axis| self.shape()[axis] > 1);
        let walk =
            if fastest.is_none_or(|it| reduced.contains(it)) { Walk::Rows } else { Walk::Columns };
        order.extend_from_slice(&combined);
        let output = self.site().pending_in(&shape, reducer.output(dtype), &by_stride)?;
        let action =
            Action::Reduce { reducer, dtype, order: &order, reduced: combined.len(), walk };
        output.compute(action, &[StepSource::Array(self)])?;
        Ok(output)
    }

    /// The number of elements in each result of a reduction.
    fn count(&self, reduced: &[usize]) -> usize {
        reduced.iter().map(|&axis| self.shape()[axis]).product()
    }

    /// The number of elements along `axes` that are not zero.
    pub fn count_nonzero(&self, axes: impl Into<Axes>) -> Result<Array> {
        let (truths, axes) = (self.converted(DType::Bool)?, axes.into());
        let is_whole = axes.is_all() && !axes.keepdims && truths.is_c_contiguous();
        if is_whole { truths.count_true() } else { truths.sum(axes) }
    }

    /// The arithmetic mean along `axes`.
    pub fn mean(&self, axes: impl Into<Axes>) -> Result<Array> {
        self.mean_as(&axes.into(), None)
    }

    /// As [`mean`](Self::mean), summed in and returned as `dtype` if one is given.
    pub fn mean_as(&self, axes: &Axes, dtype: Option<DType>) -> Result<Array> {
        self.sum_over(axes, 0.0, dtype.unwrap_or(self.floating()))
    }

    /// The variance along `axes`: the sum of squared deviations over the count less `correction`.
    pub fn var(&self, axes: impl Into<Axes>, correction: f64) -> Result<Array> {
        self.var_as(&axes.into(), correction, None)
    }

    /// As [`var`](Self::var), summed in and returned as `dtype` if one is given.
    pub fn var_as(&self, axes: &Axes, correction: f64, dtype: Option<DType>) -> Result<Array> {
        let work = match self.floating() {
            DType::F16 => DType::F32,
            other => other,
        };
        let work = dtype.map_or(work, |dtype| dtype.promote(work));
        let deviation =
            self.subtract(&self.sum_over(&axes.clone().keepdims(true), 0.0, work)?)?;
        let squares = match work.is_complex() {
            true => deviation.real()?.square()?.add(&deviation.imag()?.square()?)?,
            false => deviation.square()?,
        };
        squares.sum_over(axes, correction, dtype.unwrap_or(self.floating().real()))
    }

    /// The square root of [`var`](Self::var).
    pub fn std(&self, axes: impl Into<Axes>, correction: f64) -> Result<Array> {
        self.var(axes, correction)?.sqrt()
    }

    /// The type of this array's statistics.
    fn floating(&self) -> DType {
        if self.dtype.is_inexact() {
            self.dtype
        } else {
            DType::F64.on_device(self.scheduler().fp64)
        }
    }

    /// The sum along `axes`, over the count less `correction`.
    fn sum_over(&self, axes: &Axes, correction: f64, dtype: DType) -> Result<Array> {
        let count = self.count(&axes.resolve(self.ndim())?) as f64;
        let work = if dtype == DType::F16 { DType::F32 } else { dtype };
        let sum = self.reduce(Reducer::Sum, axes, Some(work))?;
        sum.divide((count - correction).max(0.0))?.converted(dtype)
    }

    /// The running sums along `axis`.
    pub fn cumulative_sum(&self, axis: isize) -> Result<Array> {
        self.scan(Reducer::Sum, axis, None, false)
    }

    /// The running products along `axis`.
    pub fn cumulative_prod(&self, axis: isize) -> Result<Array> {
        self.scan(Reducer::Prod, axis, None, false)
    }

    /// The running results of `reducer` along `axis`, with types as in [`reduce`](Self::reduce).
    /// With `include_initial`, the result of no elements comes first.
    pub fn scan(
        &self,
        reducer: Reducer,
        axis: isize,
        dtype: Option<DType>,
        include_initial: bool,
    ) -> Result<Array> {
        if reducer.is_index() {
            bail!(Value, "there is no running {reducer:?}");
        }
        let axis = self.axis(axis)?;
        let dtype = dtype.unwrap_or(default_dtype(reducer, self.dtype));
        let (reducer, work) = lower(reducer, dtype)?;
        let input = self.converted(dtype)?.contiguous(work)?;
        // A copy that was made only for this can be scanned in place.
        let output = match input.shares_storage(self) {
            true => self.site().pending(self.shape(), work)?,
            false => input.clone(),
        };
        let (before, after) = (&self.shape()[..axis], &self.shape()[axis + 1..]);
        let shape = [before.iter().product(), self.shape()[axis], after.iter().product()];
        output.run_primitive([&input], |engine, on, [input], output| {
            // SAFETY: both arrays are C-ordered, with this shape and type.
            unsafe { engine.scan(on, &Scan { reducer, dtype: work, shape, input, output }) }
        })?;
        let output = output.converted(dtype)?;
        if !include_initial {
            return Ok(output);
        }
        let mut edge: Shape = self.shape().into();
        edge[axis] = 1;
        crate::concat(
            &[self.site().full(&edge, identity(reducer, dtype)?)?, output],
            Some(axis as isize),
        )
    }

    /// The differences between neighbours along `axis`, taken `times` times. For `Bool`, whether
    /// they differ.
    pub fn diff(&self, axis: isize, times: usize) -> Result<Array> {
        if self.ndim() == 0 {
            bail!(Value, "diff requires input that is at least one dimensional");
        }
        let axis = self.axis(axis)?;
        let mut result = self.clone();
        for len in (0..self.shape()[axis]).rev().take(times) {
            let (later, earlier) = (result.narrow(axis, 1, len), result.narrow(axis, 0, len));
            result = match self.dtype {
                DType::Bool => later.not_equal(&earlier)?,
                _ => later.subtract(&earlier)?,
            };
        }
        Ok(result)
    }
}
