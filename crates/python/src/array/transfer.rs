//! Arrays from whatever NumPy takes, and back to NumPy.

use super::arguments::{Ints, Named, Truth, order_or};
use super::dtype::{self, DTypeArg, Numpy, dtype_object, has_fp64};
use super::input::{input, is_sequence, own_dtype, warn_of_lost_parts};
use super::literal;
use super::ndarray::{Ndarray, array_of};
use super::order::{Model, laid_out};
use super::place::{Request, place_of};
use crate::add_functions;
use crate::buffer::BorrowedBuffer;
use crate::convert::{Object, type_name};
use crate::error::{Result, raise};
use anyq_array::{Array, DType, Input, MAX_RANK, Order, Place, stack};
use anyq_runtime::error;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::PyInt;

/// The module that adopts the memory of other libraries.
const INTERCHANGE: &str = "anyq.numpy._interchange";

/// `object` if it is an array, and else a new one of `dtype`, where `like` is.
#[inline]
pub fn to_array<'py>(
    object: &Object<'py>,
    dtype: Option<DType>,
    like: Option<&Array>,
) -> Result<Bound<'py, Ndarray>> {
    if let Ok(array) = object.cast::<Ndarray>() {
        return Ok(array.clone());
    }
    to_array_at(object, dtype, &like.map(Array::place).map(Request::from).unwrap_or_default())
}

/// A new array of `dtype` with the elements of `object`, which is none of ours.
pub fn to_array_at<'py>(
    object: &Object<'py>,
    dtype: Option<DType>,
    request: &Request,
) -> Result<Bound<'py, Ndarray>> {
    let array = match adopt(object)? {
        Some(view) => view.to_device(request.place(Some(view.place()))?)?,
        None => new_array(object, |_| dtype, request)?,
    };
    Ok(Bound::new(object.py(), Ndarray::from(array))?)
}

/// An array with the elements of an object that is none. `dtype` chooses its type for its place.
fn new_array(
    object: &Object<'_>,
    dtype: impl Fn(&Place) -> Option<DType>,
    request: &Request,
) -> Result<Array> {
    literal::array(object, &dtype, request).unwrap_or_else(|| {
        let place =
            request.place(find_place(object, 0, |it| place_of(it).or_else(|| array_place(it)))?)?;
        build(object, dtype(&place), &place, 0)
    })
}

/// The first place that `place_of` gives for an item of nested lists and tuples.
fn find_place(
    object: &Object<'_>,
    depth: usize,
    place_of: fn(&Object<'_>) -> Option<Place>,
) -> Result<Option<Place>> {
    if !is_sequence(object) {
        return Ok(place_of(object));
    } else if depth == MAX_RANK {
        raise!(Value, "an array has at most {MAX_RANK} dimensions; this sequence nests deeper");
    }
    object
        .try_iter()?
        .find_map(|item| (|| find_place(&item?, depth + 1, place_of))().transpose())
        .transpose()
}

/// The place of one of our arrays, or of another library's in our USM.
fn array_place(object: &Object<'_>) -> Option<Place> {
    match input(object).ok()? {
        Some(Input::Array(array)) => Some(array.place()),
        Some(_) => None,
        None => {
            let view = crate::interface::view_of(object).ok()??;
            Some(Place { usm: view.usm.kind(), queue: view.queue })
        }
    }
}

/// Whether `object` may be another library's array on a device.
fn is_foreign(object: &Object<'_>) -> Result<bool> {
    let is_numpys = object.get_type().is(&Numpy::get(object.py())?.ndarray);
    Ok(!is_sequence(object) && !is_numpys && input(object)?.is_none())
}

/// A view of the device memory of another library's array, if `object` is one.
fn adopt(object: &Object<'_>) -> Result<Option<Array>> {
    let py = object.py();
    if !is_foreign(object)? {
        return Ok(None);
    }
    Ok(array_of(&py.import(INTERCHANGE)?.call_method1("adopt", (object,))?).cloned())
}

/// An array at `place` with the elements of `object`. Only arrays that are there already are not
/// copied.
fn build(object: &Object<'_>, dtype: Option<DType>, place: &Place, depth: usize) -> Result<Array> {
    let fp64 = has_fp64(&place.queue);
    let (number, own) = match input(object)? {
        Some(Input::Array(array)) => return moved(object.py(), array, dtype, place),
        Some(Input::Value(number)) => (number.into(), number.dtype().on_device(fp64)),
        Some(Input::Scalar(number)) => (Input::Scalar(number), own_dtype(number, fp64)),
        None if object.is_instance_of::<PyInt>() && dtype.is_none() => {
            raise!(Overflow, "the integer is too big for any integer type; make it a float")
        }
        None if depth > 0
            && let Some(view) = adopt(object)? =>
        {
            return moved(object.py(), &view, dtype, place);
        }
        None if is_sequence(object) && find_place(object, depth, array_place)?.is_some() => {
            let parts = object.try_iter()?.map(|item| build(&item?, dtype, place, depth + 1));
            return Ok(stack(&parts.collect::<Result<Vec<_>>>()?, 0)?);
        }
        None => return upload(object, dtype, place),
    };
    Ok(Array::full(&[], number, dtype.unwrap_or(own), place)?)
}

/// `array` at `place` and of `dtype`, converted on whichever side has both types.
fn moved(py: Python<'_>, array: &Array, dtype: Option<DType>, place: &Place) -> Result<Array> {
    let fp64 = has_fp64(&place.queue);
    let dtype = dtype.unwrap_or(array.dtype().on_device(fp64));
    warn_of_lost_parts(py, array.dtype(), dtype)?;
    Ok(match dtype == array.dtype() {
        true => array.to_device(place)?,
        false if fp64 => array.to_device(place)?.astype(dtype)?,
        false => array.astype(dtype)?.to_device(place)?,
    })
}

/// A copy of what NumPy makes of `object`, with its axes in the same order in memory.
fn upload(object: &Object<'_>, dtype: Option<DType>, place: &Place) -> Result<Array> {
    let py = object.py();
    if let Some(array) = upload_as_it_is(object, dtype, place) {
        return array;
    }
    let convert = Numpy::get(py)?.module.bind(py).getattr(intern!(py, "asarray"))?;
    if object.is_none() {
        raise!(Type, "an array cannot be made of {}", type_name(object));
    }
    let object = match is_foreign(object)? {
        true => &py.import(INTERCHANGE)?.call_method1("on_host", (object,))?,
        false => object,
    };
    let host = convert.call1((object, dtype.map(|dtype| dtype_object(py, dtype)).transpose()?))?;
    let found = dtype::parse(&host.getattr(intern!(py, "dtype"))?)?;
    let dtype = dtype.unwrap_or(found.on_device(has_fp64(&place.queue)));
    let shape: Vec<usize> = host.getattr(intern!(py, "shape"))?.extract()?;
    let strides: Vec<isize> = host.getattr(intern!(py, "strides"))?.extract()?;
    let flags = host.getattr(intern!(py, "flags"))?;
    let has = |flag| flags.getattr(flag)?.is_truthy();
    let contiguous = (has(intern!(py, "c_contiguous"))?, has(intern!(py, "f_contiguous"))?);
    laid_out(&shape, Order::Keep, Some(Model { strides: &strides, contiguous }), |extents, axes| {
        let host = host.call_method1(intern!(py, "transpose"), (axes,))?;
        let host = convert.call1((host, dtype_object(py, dtype)?, intern!(py, "C")))?;
        let buffer = BorrowedBuffer::of(&host)?;
        let bytes = buffer.as_deref().and_then(BorrowedBuffer::bytes).ok_or_else(no_buffer)?;
        Ok(Array::from_bytes(bytes, extents, dtype, place)?)
    })
}

/// A copy of a NumPy array that already has C's order and the type that it is to have.
fn upload_as_it_is(
    object: &Object<'_>,
    dtype: Option<DType>,
    place: &Place,
) -> Option<Result<Array>> {
    let py = object.py();
    object.get_type().is(&Numpy::get(py).ok()?.ndarray).then_some(())?;
    let own = object.getattr(intern!(py, "dtype")).ok()?;
    let dtype =
        dtype.or_else(|| Some(dtype::parse(&own).ok()?.on_device(has_fp64(&place.queue))))?;
    own.is(dtype_object(py, dtype).ok()?).then_some(())?;
    let buffer = BorrowedBuffer::of(object).ok()?.filter(|it| it.is_contiguous(b'C'))?;
    let shape = object.getattr(intern!(py, "shape")).ok()?.extract::<Ints>().ok()?.sizes().ok()?;
    Some(Array::from_bytes(buffer.bytes()?, &shape, dtype, place).map_err(Into::into))
}

fn no_buffer() -> anyq_runtime::Error {
    error!(Type, "NumPy did not lend the memory of a contiguous array")
}

/// Whether an array already lies in memory as `order` asks.
fn has_order(array: &Array, order: Order) -> bool {
    match order {
        Order::C => array.is_c_contiguous(),
        Order::F => array.is_f_contiguous(),
        Order::Any | Order::Keep => true,
    }
}

/// `object` as an array. With `copy`, the result always or never has memory of its own.
#[pyfunction]
fn asarray<'py>(
    object: &Object<'py>,
    dtype: Option<DTypeArg>,
    order: Option<Named<Order>>,
    copy: Option<Truth>,
    request: Request,
) -> Result<Object<'py>> {
    let (py, order, copy) = (object.py(), order_or(order, Order::Keep), copy.map(|copy| copy.0));
    let mut source = array_of(object).cloned().map_or_else(|| adopt(object), |it| Ok(Some(it)))?;
    if source.is_none() && copy == Some(false) {
        let queue = request.queue.clone().map(crate::queue::SyclQueue);
        source =
            array_of(&py.import(INTERCHANGE)?.call_method1("share", (object, queue))?).cloned();
    }
    let Some(mut source) = source else {
        let array = new_array(object, |place| Some(dtype?.on(&place.queue)), &request)?;
        let array = if has_order(&array, order) { array } else { array.copy(order)? };
        return Ok(Bound::new(py, Ndarray::from(array))?.into_any());
    };
    let place = request.place(Some(source.place()))?;
    let dtype = dtype.map(|dtype| dtype.on(&place.queue));
    let fits = dtype.is_none_or(|dtype| dtype == source.dtype())
        && place.usm == source.usm_kind()
        && has_order(&source, order);
    let (here, there, mut is_view) = (source.queue(), &place.queue, true);
    if fits && here == there && copy != Some(true) {
        if object.is_instance_of::<Ndarray>() {
            return Ok(object.clone());
        }
    } else if copy != Some(false) {
        let result = moved(py, &source, dtype, &place)?;
        let is_done = !result.shares_storage(&source) && has_order(&result, order);
        (source, is_view) = (if is_done { result } else { result.copy(order)? }, false);
    } else if fits && here.context() == there.context() && here.device() == there.device() {
        // SAFETY: a program that asks for a view on another queue must keep its threads apart.
        source = unsafe { source.share_with(there) }?;
    } else {
        raise!(Value, "copy=False, but another dtype, order, device or usm_type takes a copy");
    }
    let made = Ndarray::from(source);
    if is_view {
        // By this attribute, a wrapper names the array that it is.
        made.set_base(
            &object.getattr_opt(intern!(py, "__usm_ndarray__"))?.unwrap_or(object.clone()),
        );
    }
    Ok(Bound::new(py, made)?.into_any())
}

/// A new NumPy array with the elements of `x`, in C's order.
#[pyfunction]
fn download<'py>(py: Python<'py>, x: &Ndarray) -> Result<Object<'py>> {
    let (array, numpy) = (x.array(), Numpy::get(py)?.module.bind(py));
    let arguments = (array.shape(), dtype_object(py, array.dtype())?);
    let host = numpy.call_method1(intern!(py, "empty"), arguments)?;
    let mut buffer = BorrowedBuffer::of(&host)?;
    let bytes = buffer.as_mut().and_then(std::sync::Arc::get_mut).ok_or_else(no_buffer)?;
    // SAFETY: the NumPy array is new, so nothing else reads or writes it.
    array.read_bytes(unsafe { bytes.bytes_mut() }.ok_or_else(no_buffer)?)?;
    Ok(host)
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    add_functions!(module: asarray, download);
    Ok(())
}
