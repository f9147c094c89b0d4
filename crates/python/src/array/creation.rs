//! New arrays.

use super::arguments::{Diagonal, Ints, Named, Truth, order_or};
use super::dtype::{DTypeArg, has_fp64};
use super::input::{PythonNumber, input, own_dtype};
use super::operands::{ArrayArg, with_assigned};
use super::order::{Model, laid_out};
use super::output::natives;
use super::place::{Request, place_of};
use crate::convert::Object;
use crate::error::{Result, raise};
use crate::memory::UsmObject;
use anyq_array::{Array, DType, Indexing, Input, Kind, Order, Place, default_dtype};
use pyo3::prelude::*;

/// The type that was asked for, or else the default one of `kind`.
pub fn chosen(dtype: Option<DTypeArg>, kind: Kind, place: &Place) -> DType {
    dtype.map_or_else(|| default_dtype(kind, place.queue.device()), |it| it.on(&place.queue))
}

/// The widest kind among `numbers`, and at least `least`.
fn kind_of(numbers: &[PythonNumber], least: Kind) -> Kind {
    numbers.iter().map(|number| number.0.default_dtype(true).kind()).fold(least, Ord::max)
}

/// The constructor of `ndarray`. The layout is the strides, the offset in elements, and the order.
pub fn construct(
    shape: &[usize],
    dtype: Option<DTypeArg>,
    buffer: Option<&Object<'_>>,
    (strides, offset, order): (Option<&[isize]>, isize, Option<Named<Order>>),
    request: &Request,
) -> Result<Array> {
    let order = order_or(order, Order::C);
    let Some(buffer) = buffer else {
        if offset != 0 {
            raise!(Value, "an offset describes a buffer, and none was given");
        }
        let place = request.place(None)?;
        let dtype = chosen(dtype, Kind::Float, &place);
        let new = laid_out(shape, order, None, |shape, _| Ok(Array::empty(shape, dtype, &place)?))?;
        return Ok(strides.map_or(Ok(new.clone()), |strides| new.as_strided(shape, strides, 0))?);
    };
    let (memory, queue, own) = match super::ndarray::array_of(buffer) {
        Some(array) => (super::exposure::kept(array)?, array.queue().clone(), Some(array)),
        None => UsmObject::of(buffer).and_then(|memory| Ok((memory.usm()?, memory.queue, None)))?,
    };
    let queue = request.queue.as_ref().unwrap_or(&queue);
    let usual = own.map_or_else(|| default_dtype(Kind::Float, queue.device()), Array::dtype);
    let dtype = dtype.map_or(usual, |dtype| dtype.on(queue));
    let start = offset.checked_mul(dtype.size().cast_signed());
    let Some(start) = start.and_then(|it| own.map_or(0, Array::offset).checked_add_signed(it))
    else {
        raise!(Value, "the offset {offset} is outside the buffer");
    };
    // SAFETY: a program that names a buffer must order its own uses of it, as with NumPy.
    let view = |shape: &[usize], _: &[isize]| unsafe {
        Ok(Array::from_usm(memory, queue, dtype, shape, strides, start)?)
    };
    let view = laid_out(shape, if strides.is_some() { Order::C } else { order }, None, view)?;
    Ok(if own.is_none_or(Array::is_writable) { view } else { view.read_only() })
}

/// See `create`.
pub fn new_array(
    shape: Option<Ints>,
    value: Option<&Object<'_>>,
    dtype: Option<DTypeArg>,
    order: Option<Named<Order>>,
    model: Option<&Array>,
    request: &Request,
    infer: bool,
) -> Result<Array> {
    let number = value.map(input).transpose()?.flatten();
    let filler = if let Some(Input::Array(array)) = number { Some(array) } else { None };
    let place = request.place(model.map(Array::place).or_else(|| place_of(value?)))?;
    let fp64 = has_fp64(&place.queue);
    let dtype = match (dtype, model, number.filter(|_| infer)) {
        (None, Some(model), _) | (None, _, Some(Input::Array(model))) => {
            model.dtype().on_device(fp64)
        }
        (None, _, Some(Input::Value(number))) => number.dtype().on_device(fp64),
        (None, _, Some(Input::Scalar(number))) => own_dtype(number, fp64),
        _ => chosen(dtype, Kind::Float, &place),
    };
    let shape = match (shape, model) {
        (Some(shape), _) => shape.sizes()?,
        (None, Some(model)) => model.shape().into(),
        (None, None) => raise!(Type, "a shape is an integer or a sequence of them, not None"),
    };
    let order = order_or(order, if model.is_some() { Order::Keep } else { Order::C });
    let array = laid_out(&shape, order, model.map(Model::from), |shape, _| match number {
        Some(number @ (Input::Scalar(_) | Input::Value(_))) => {
            Ok(Array::full(shape, number, dtype, &place)?)
        }
        _ => Ok(Array::empty(shape, dtype, &place)?),
    })?;
    if let Some(filler) = filler {
        array.assign(&filler.to_device(&place)?)?;
    } else if let (Some(value), None) = (value, number) {
        with_assigned(value, &array, |value| array.assign(value))?;
    }
    Ok(array)
}

/// The numbers of a range, given by its start, stop and step.
pub fn new_arange(
    range: [PythonNumber; 3],
    dtype: Option<DTypeArg>,
    request: &Request,
) -> Result<Array> {
    let place = request.place(None)?;
    let dtype = chosen(dtype, kind_of(&range, Kind::Signed), &place);
    Ok(Array::arange(range[0].0, range[1].0, range[2].0, dtype, place)?)
}

natives! {
    /// An array filled with `value`, or with `None`, not filled. Whatever is not given is taken
    /// from `model`, or else has its default; with `infer`, the default type is that of `value`.
    #[allow(clippy::too_many_arguments, reason = "it serves eight functions of NumPy")]
    fn create(
        shape: Option<Ints>,
        value: Option<&Object<'py>>,
        dtype: Option<DTypeArg>,
        order: Option<Named<Order>>,
        model: Option<ArrayArg<'py>>,
        request: Request,
        infer: bool,
    ) {
        new_array(shape, value, dtype, order, model.as_deref(), &request, infer)
    }

    fn arange(
        start: PythonNumber,
        stop: PythonNumber,
        step: PythonNumber,
        dtype: Option<DTypeArg>,
        request: Request,
    ) {
        new_arange([start, stop, step], dtype, &request)
    }

    fn linspace(
        start: PythonNumber,
        stop: PythonNumber,
        count: usize,
        endpoint: Truth,
        dtype: Option<DTypeArg>,
        request: Request,
    ) {
        let place = request.place(None)?;
        let dtype = chosen(dtype, kind_of(&[start, stop], Kind::Float), &place);
        Array::linspace(start.0, stop.0, count, endpoint.0, dtype, place)
    }

    fn eye(shape: Ints, diagonal: Diagonal, dtype: Option<DTypeArg>, request: Request) {
        let [rows, columns] = shape.sizes()?[..] else { raise!(Value, "a matrix has two extents") };
        let place = request.place(None)?;
        Array::eye(rows, columns, diagonal.0, chosen(dtype, Kind::Float, &place), place)
    }

    fn tril(x: ArrayArg<'py>, diagonal: Diagonal) { x.tril(diagonal.0) }

    fn triu(x: ArrayArg<'py>, diagonal: Diagonal) { x.triu(diagonal.0) }

    fn meshgrid(vectors: Vec<ArrayArg<'py>>, indexing: Named<Indexing>) {
        anyq_array::meshgrid(&vectors, indexing.0)
    }
}
