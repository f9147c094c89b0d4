//! The functions of `anyq-array` on existing arrays. Every argument is required and positional.

use super::arguments::{Diagonal, Ints, Named, Truth, axes, order_or};
use super::dtype::DTypeArg;
use super::input::{operand, warn_of_lost_parts};
use super::operands::{ArrayArg, with_assigned};
use super::output::{Computed, natives};
use super::transfer::to_array;
use crate::convert::Object;
use crate::error::{Result, raise};
use anyq_array::{Array, Casting, DType, Order, Reducer, Side};
use pyo3::prelude::*;

fn dtype_on(dtype: Option<DTypeArg>, x: &Array) -> Option<DType> {
    dtype.map(|dtype| dtype.on(x.queue()))
}

/// NumPy lets a single number be reduced or squeezed along its axis 0.
fn axis_of(x: &Array, axis: Option<Ints>) -> Option<Ints> {
    axis.filter(|axis| x.ndim() > 0 || !matches!(**axis, [0 | -1]))
}

natives! {
    fn astype(x: ArrayArg<'py>, dtype: DTypeArg, order: Option<Named<Order>>, casting: Named<Casting>) {
        let (from, to) = (x.dtype(), dtype.on(x.queue()));
        if !from.can_cast(to, casting.0) {
            raise!(Cast, "cannot cast {from} to {to} with casting rule '{}'", casting.0.name());
        }
        warn_of_lost_parts(x.0.py(), from, to)?;
        x.astype_in(to, order_or(order, Order::Keep))
    }

    fn clip(x: ArrayArg<'py>, min: Option<&Object<'py>>, max: Option<&Object<'py>>) {
        x.clip(min.map(operand).transpose()?, max.map(operand).transpose()?).map(Computed)
    }

    fn reshape(x: ArrayArg<'py>, shape: Ints, order: Option<Named<Order>>, copy: Option<Truth>) {
        x.view(x.reshape_with(&shape, order_or(order, Order::C), copy.map(|copy| copy.0)))
    }

    fn broadcast_to(x: ArrayArg<'py>, shape: Ints) { x.view(x.broadcast_to(&shape.sizes()?)) }

    fn broadcast_arrays(arrays: Vec<ArrayArg<'py>>) {
        let views = anyq_array::broadcast_arrays(&arrays)?.into_iter().zip(&arrays);
        views.map(|(view, x)| x.view(Ok(view))).collect::<Result<Vec<_>>>()
    }

    fn permute_dims(x: ArrayArg<'py>, axes: Ints) { x.view(x.permute_dims(&axes)) }

    fn swapaxes(x: ArrayArg<'py>, first: isize, second: isize) { x.view(x.swapaxes(first, second)) }

    fn moveaxis(x: ArrayArg<'py>, source: Ints, destination: Ints) {
        x.view(x.moveaxis(&source, &destination))
    }

    fn expand_dims(x: ArrayArg<'py>, axis: Ints) { x.view(x.expand_dims(&axis)) }

    fn squeeze(x: ArrayArg<'py>, axis: Option<Ints>) {
        x.view(x.squeeze(axis_of(&x, axis).as_deref()))
    }

    fn flip(x: ArrayArg<'py>, axis: Option<Ints>) { x.view(x.flip(axis.as_deref())) }

    fn unstack(x: ArrayArg<'py>, axis: isize) {
        x.unstack(axis)?.into_iter().map(|part| x.view(Ok(part))).collect::<Result<Vec<_>>>()
    }

    fn diagonal(x: ArrayArg<'py>, offset: Diagonal, first: isize, second: isize) {
        x.view(x.diagonal(offset.0, first, second))
    }

    fn as_strided(x: ArrayArg<'py>, shape: Ints, strides: Ints, offset: isize) {
        x.view(x.as_strided(&shape.sizes()?, &strides, offset))
    }

    fn reinterpret(x: ArrayArg<'py>, dtype: DTypeArg) { x.view(x.reinterpret(dtype.on(x.queue()))) }

    fn read_only(x: ArrayArg<'py>) { x.view(Ok(Array::clone(&x).read_only())) }

    fn concat(arrays: Vec<ArrayArg<'py>>, axis: Option<isize>) { anyq_array::concat(&arrays, axis) }

    fn stack(arrays: Vec<ArrayArg<'py>>, axis: isize) { anyq_array::stack(&arrays, axis) }

    fn roll(x: ArrayArg<'py>, shift: Ints, axis: Option<Ints>) { x.roll(&shift, axis.as_deref()) }

    fn tile(x: ArrayArg<'py>, repetitions: Ints) { x.tile(&repetitions.sizes()?) }

    fn repeat(x: ArrayArg<'py>, repeats: &Object<'py>, axis: Option<isize>) {
        x.repeat(operand(repeats)?, axis)
    }

    fn take(x: ArrayArg<'py>, indices: ArrayArg<'py>, axis: Option<isize>) { x.take(&indices, axis) }

    fn take_clipped(x: ArrayArg<'py>, indices: ArrayArg<'py>, axis: Option<isize>) {
        x.take_clipped(&indices, axis)
    }

    fn take_along_axis(x: ArrayArg<'py>, indices: ArrayArg<'py>, axis: isize) {
        x.take_along_axis(&indices, axis)
    }

    fn put_along_axis(x: ArrayArg<'py>, indices: &Object<'py>, values: &Object<'py>, axis: isize) {
        let indices = ArrayArg(to_array(indices, None, Some(&x))?);
        with_assigned(values, &x, |values| x.put_along_axis(&indices, values, axis))
    }

    fn reduce(
        x: ArrayArg<'py>,
        reducer: Named<Reducer>,
        axis: Option<Ints>,
        dtype: Option<DTypeArg>,
        keepdims: Truth,
    ) {
        x.reduce(reducer.0, &axes(axis_of(&x, axis), keepdims), dtype_on(dtype, &x)).map(Computed)
    }

    fn scan(
        x: ArrayArg<'py>,
        reducer: Named<Reducer>,
        axis: isize,
        dtype: Option<DTypeArg>,
        include_initial: Truth,
    ) {
        x.scan(reducer.0, axis, dtype_on(dtype, &x), include_initial.0)
    }

    fn mean(x: ArrayArg<'py>, axis: Option<Ints>, dtype: Option<DTypeArg>, keepdims: Truth) {
        x.mean_as(&axes(axis, keepdims), dtype_on(dtype, &x)).map(Computed)
    }

    fn var(
        x: ArrayArg<'py>,
        axis: Option<Ints>,
        dtype: Option<DTypeArg>,
        correction: f64,
        keepdims: Truth,
    ) {
        x.var_as(&axes(axis, keepdims), correction, dtype_on(dtype, &x)).map(Computed)
    }

    fn count_nonzero(x: ArrayArg<'py>, axis: Option<Ints>, keepdims: Truth) {
        x.count_nonzero(axes(axis, keepdims)).map(Computed)
    }

    fn diff(x: ArrayArg<'py>, axis: isize, times: usize) { x.diff(axis, times) }

    fn sort(x: ArrayArg<'py>, axis: isize, descending: Truth) { x.sort(axis, descending.0) }

    fn argsort(x: ArrayArg<'py>, axis: isize, descending: Truth) { x.argsort(axis, descending.0) }

    fn searchsorted(x: ArrayArg<'py>, values: ArrayArg<'py>, side: Named<Side>) {
        x.searchsorted(&values, side.0)
    }

    fn nonzero(x: ArrayArg<'py>) { x.nonzero() }

    fn flatnonzero(x: ArrayArg<'py>) { x.flatnonzero() }

    fn isin(x: ArrayArg<'py>, set: ArrayArg<'py>) { x.isin(&set) }

    /// The distinct values, followed by those of their first indices, the inverse indices and the
    /// counts that are asked for.
    fn unique(x: ArrayArg<'py>, equal_nan: Truth, indices: Truth, inverse: Truth, counts: Truth) {
        use anyq_array::Unique;
        let parts = [Unique::values, Unique::indices, Unique::inverse_indices, Unique::counts];
        match [true, indices.0, inverse.0, counts.0] {
            [_, false, false, false] => x.unique_values(equal_nan.0).map(|values| vec![values]),
            wanted => {
                let unique = x.unique(equal_nan.0)?;
                parts.iter().zip(wanted).filter(|it| it.1).map(|(part, _)| part(&unique)).collect()
            }
        }
    }

    fn matmul(x: ArrayArg<'py>, y: ArrayArg<'py>) { x.matmul(&y) }

    fn vecdot(x: ArrayArg<'py>, y: ArrayArg<'py>, axis: isize) { x.vecdot(&y, axis) }

    fn tensordot(x: ArrayArg<'py>, y: ArrayArg<'py>, axes: Ints, other_axes: Ints) {
        x.tensordot(&y, &axes, &other_axes)
    }
}
