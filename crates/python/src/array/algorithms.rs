//! Selection, histograms, segments, signals and sparse products. Arguments are all positional.

use super::arguments::{Ints, Named, Truth};
use super::dtype::DTypeArg;
use super::operands::ArrayArg;
use super::output::natives;
use anyq_array::Reducer;
use pyo3::prelude::*;

natives! {
    fn take_along_axis_clipped(x: ArrayArg<'py>, indices: ArrayArg<'py>, axis: isize) {
        x.take_along_axis_clipped(&indices, axis)
    }

    fn partition(x: ArrayArg<'py>, ranks: Ints, axis: isize) { x.partition(&ranks, axis) }

    fn argpartition(x: ArrayArg<'py>, ranks: Ints, axis: isize) { x.argpartition(&ranks, axis) }

    fn order_statistics(x: ArrayArg<'py>, ranks: Ints, axis: isize) {
        x.order_statistics(&ranks, axis)
    }

    fn unique_counts(x: ArrayArg<'py>, equal_nan: Truth) {
        x.unique_counts(equal_nan.0).map(Vec::from)
    }

    fn histogram(
        samples: Vec<ArrayArg<'py>>,
        edges: Vec<ArrayArg<'py>>,
        weights: Option<ArrayArg<'py>>,
    ) {
        anyq_array::histogram(&samples, &edges, weights.as_deref())
    }

    fn bincount(x: ArrayArg<'py>, weights: Option<ArrayArg<'py>>, least: usize) {
        x.bincount(weights.as_deref(), least)
    }

    fn reduce_segments(
        x: ArrayArg<'py>,
        reducer: Named<Reducer>,
        starts: ArrayArg<'py>,
        axis: isize,
        dtype: Option<DTypeArg>,
    ) {
        x.reduce_segments(reducer.0, &starts, axis, dtype.map(|dtype| dtype.on(x.queue())))
    }

    fn sparse_product(parts: [ArrayArg<'py>; 3], rows: usize, by_columns: Truth, x: ArrayArg<'py>) {
        x.sparse_product(parts.each_ref().map(|it| &**it), rows, by_columns.0)
    }

    fn interp(x: ArrayArg<'py>, knots: ArrayArg<'py>, values: ArrayArg<'py>) {
        x.interp(&knots, &values)
    }

    fn correlate(x: ArrayArg<'py>, taps: ArrayArg<'py>, before: usize, after: usize) {
        x.correlate(&taps, [before, after])
    }
}
