//! The shortcuts. Each takes a call only if its arrays are already ours.

use super::arguments::{Arguments, ShortcutBody};
use crate::array::arguments::{Ints, Truth, axes, integer};
use crate::array::creation::{chosen, new_arange, new_array};
use crate::array::dtype::{DTypeArg, has_fp64};
use crate::array::elementwise::apply_to_objects;
use crate::array::index::value_at;
use crate::array::input::{PythonNumber, is_plain, own_dtype, warn_of_lost_parts};
use crate::array::ndarray::array_of;
use crate::array::output::{Computed, Output};
use crate::array::place::Request;
use crate::array::{literal, scalar};
use crate::convert::Object;
use crate::error::{Error, Result};
use anyq_array::linalg::vector_norm;
use anyq_array::{
    Array, Axes, DType, Input, Kind, Op, Order, Reducer, Scalar, Side, apply, concat, stack,
};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyBytes, PyList, PyString, PyTuple};
use smallvec::SmallVec;
use std::borrow::Cow;

type Answer<'py> = Option<Result<Object<'py>>>;

/// The keys that a shortcut serves, the names of its parameters, and its body.
pub static TABLE: &[(&[&str], &[&str], ShortcutBody)] = &[
    (&["empty"], &["_", "dtype"], |it| new(it, None)),
    (&["zeros"], &["_", "dtype"], |it| new(it, Some(false))),
    (&["ones"], &["_", "dtype"], |it| new(it, Some(true))),
    (&["full"], &["_", "_", "dtype"], full),
    (&["empty_like"], &["_", "dtype"], |it| new_like(it, None)),
    (&["zeros_like"], &["_", "dtype"], |it| new_like(it, Some(false))),
    (&["ones_like"], &["_", "dtype"], |it| new_like(it, Some(true))),
    (&["arange"], &["start", "stop", "step", "dtype"], arange),
    (&["array"], &["_", "dtype"], |it| convert(it, true)),
    (&["asarray", "asanyarray"], &["_", "dtype"], |it| convert(it, false)),
    (&["ascontiguousarray"], &["_", "dtype"], |it| {
        with_axes(it, 0)?.is_c_contiguous().then(|| cast(it, false))?
    }),
    (&["atleast_1d"], &[], |it| at_least(it, 1)),
    (&["atleast_2d"], &[], |it| at_least(it, 2)),
    (&["copyto"], &["_", "_"], copy_to),
    (&["fill_diagonal"], &["_", "_"], |it| {
        let (x, value) = (it.array(0).filter(|x| x.ndim() == 2)?, number(it, 1)?);
        give(it, x.diagonal(0, 0, 1).and_then(|it| it.assign(value)))
    }),
    (&["diag"], &["_"], diag),
    (&["shape"], &["_"], |it| attribute(it, intern!(it.py, "shape"))),
    (&["ndim"], &["_"], |it| attribute(it, intern!(it.py, "ndim"))),
    (&["size"], &["_"], |it| attribute(it, intern!(it.py, "size"))),
    (&["real"], &["_"], |it| attribute(it, intern!(it.py, "real"))),
    (&["imag"], &["_"], |it| attribute(it, intern!(it.py, "imag"))),
    (&[".tobytes"], &["_"], |it| {
        let x = it.array(0)?;
        let read = |bytes: &mut [u8]| Ok(x.read_bytes(bytes).map_err(Error::from)?);
        let bytes = PyBytes::new_with(it.py, x.size() * x.dtype().size(), read);
        Some(bytes.map(Bound::into_any).map_err(Into::into))
    }),
    (&["astype", ".astype"], &["_", "dtype"], |it| {
        it.optional::<DTypeArg>(1)?.and_then(|_| cast(it, true))
    }),
    (&["copy"], &["_"], |it| give(it, it.array(0)?.copy(Order::Keep))),
    (&[".copy"], &["_"], |it| give(it, it.array(0)?.copy(Order::C))),
    (&[".fill"], &["_", "_"], fill),
    (&[".item"], &["_"], item),
    (&[".tolist"], &["_"], |it| literal::to_list(it.py, it.array(0)?)),
    (&["eye", "identity"], &["_", "dtype"], eye),
    (&["trace", ".trace"], &["_"], |it| {
        compute(it, it.array(0)?.diagonal(0, 0, 1).and_then(|it| it.sum(-1)))
    }),
    (&[".__array_ufunc__"], &["_", "_", "_"], numpys_ufunc),
    // Reductions.
    (&["sum", ".sum"], REDUCTION, |it| reduce(it, Reducer::Sum)),
    (&["prod", ".prod"], REDUCTION, |it| reduce(it, Reducer::Prod)),
    (&["min", "amin", ".min"], REDUCTION, |it| reduce(it, Reducer::Min)),
    (&["max", "amax", ".max"], REDUCTION, |it| reduce(it, Reducer::Max)),
    (&["any", ".any"], REDUCTION, |it| reduce(it, Reducer::Any)),
    (&["all", ".all"], REDUCTION, |it| reduce(it, Reducer::All)),
    (&["argmin", ".argmin"], REDUCTION, |it| reduce(it, Reducer::ArgMin)),
    (&["argmax", ".argmax"], REDUCTION, |it| reduce(it, Reducer::ArgMax)),
    (&["mean", ".mean"], REDUCTION, |it| along(it, |x, axes, dtype| x.mean_as(&axes, dtype))),
    (&["var", ".var"], DEVIATION, |it| deviation(it, |x, axes, ddof| x.var(axes, ddof))),
    (&["std", ".std"], DEVIATION, |it| deviation(it, |x, axes, ddof| x.std(axes, ddof))),
    (&["count_nonzero"], REDUCTION, count_nonzero),
    (&["linalg.norm"], &["_", "axis", "keepdims", "ord"], norm),
    (&["cumsum", ".cumsum"], &["_", "axis"], cumsum),
    (&["diff"], &["_", "axis"], |it| give(it, it.array(0)?.diff(it.or(1, -1)?, 1))),
    // Products.
    (&["matmul"], &["_", "_"], |it| compute(it, it.array(0)?.matmul(it.array(1)?))),
    (&["dot", ".dot"], &["_", "_"], |it| product(it, 2)),
    (&["inner"], &["_", "_"], |it| product(it, 1)),
    (&["outer"], &["_", "_"], outer),
    (&["vdot"], &["_", "_"], |it| {
        it.array(0).filter(|x| x.ndim() == 1 && !x.dtype().is_complex())?;
        product(it, 1)
    }),
    (&["convolve"], &["_", "_"], convolve),
    (&["interp"], &["_", "_", "_"], |it| {
        let (knots, values) = (it.array(1)?, it.array(2)?);
        compute(it, on_queue_of(it, 0, knots)?.interp(knots, values))
    }),
    // Selection.
    (&["where"], &["_", "_", "_"], select),
    (&["clip", ".clip"], &["_", "min", "max"], clip),
    (&["nonzero", ".nonzero"], &["_"], |it| give(it, it.array(0)?.nonzero())),
    (&["flatnonzero"], &["_"], |it| give(it, it.array(0)?.flatnonzero())),
    (&["take", ".take"], &["_", "_", "axis"], take),
    (&["sort"], &["_", "axis"], |it| give(it, with_axes(it, 0)?.sort(it.or(1, -1)?, false))),
    (&["argsort", ".argsort"], &["_", "axis"], |it| {
        give(it, with_axes(it, 0)?.argsort(it.or(1, -1)?, false))
    }),
    (&[".sort"], &["_", "axis"], |it| {
        let x = with_axes(it, 0)?;
        give(it, x.sort(it.or(1, -1)?, false).and_then(|sorted| x.assign(&sorted)))
    }),
    (&["searchsorted", ".searchsorted"], &["_", "_"], |it| {
        let x = it.array(0)?;
        compute(it, x.searchsorted(&*on_queue_of(it, 1, x)?, Side::Left))
    }),
    (&["bincount"], &["_", "minlength"], |it| {
        let x = it.array(0).filter(|x| x.dtype().kind() == Kind::Signed)?;
        give(it, x.bincount(None, it.or(1, 0)?))
    }),
    // Shapes.
    (&[".diagonal"], &["_"], |it| give(it, it.array(0)?.diagonal(0, 0, 1))),
    (&["repeat", ".repeat"], &["_", "_", "axis"], |it| {
        give(it, it.array(0)?.repeat(number(it, 1)?, it.optional(2)?))
    }),
    (&["append"], &["_", "_", "axis"], |it| {
        let x = it.array(0)?;
        give(it, concat(&[x, &*on_queue_of(it, 1, x)?], it.optional(2)?))
    }),
    (&["column_stack"], &["_"], |it| {
        join(it, |parts| {
            Some(if common_rank(parts)? == 1 { stack(parts, 1) } else { concat(parts, Some(1)) })
        })
    }),
    (&["reshape"], &["_", "shape"], |it| give(it, it.array(0)?.reshape(&it.required::<Ints>(1)?))),
    (&[".reshape"], &["_"], |it| give(it, it.array(0)?.reshape(&spread(it)?))),
    (&["ravel", ".ravel"], &["_"], |it| flatten(it, false)),
    (&[".flatten"], &["_"], |it| flatten(it, true)),
    (&["transpose"], &["_", "axes"], |it| transpose(it, it.optional(1)?)),
    (&[".transpose"], &["_"], |it| {
        transpose(it, if it.rest().len() == 0 { None } else { Some(spread(it)?) })
    }),
    (&["flip"], &["_", "axis"], |it| {
        give(it, with_axes(it, 0)?.flip(it.optional::<Ints>(1)?.as_deref()))
    }),
    (&["squeeze", ".squeeze"], &["_", "axis"], |it| {
        give(it, with_axes(it, 0)?.squeeze(it.optional::<Ints>(1)?.as_deref()))
    }),
    (&["expand_dims"], &["_", "axis"], |it| {
        give(it, it.array(0)?.expand_dims(&it.required::<Ints>(1)?))
    }),
    (&["swapaxes", ".swapaxes"], &["_", "_", "_"], |it| {
        give(it, it.array(0)?.swapaxes(it.required(1)?, it.required(2)?))
    }),
    (&["roll"], &["_", "shift", "axis"], roll),
    (&["concat", "concatenate"], &["_", "axis"], |it| {
        join(it, |parts| Some(concat(parts, it.or(1, Some(0))?)))
    }),
    (&["stack"], &["_", "axis"], |it| join(it, |parts| Some(stack(parts, it.or(1, 0)?)))),
    (&["hstack"], &["_"], |it| {
        join(it, |parts| Some(concat(parts, Some((common_rank(parts)? > 1).into()))))
    }),
    (&["vstack"], &["_"], |it| join(it, vstack)),
];

const DEVIATION: &[&str] = &["_", "axis", "keepdims", "ddof"];
const REDUCTION: &[&str] = &["_", "axis", "keepdims", "dtype"];

#[inline(always)]
fn give<'py>(
    it: &Arguments<'_, 'py>,
    result: Result<impl Output, impl Into<Error>>,
) -> Answer<'py> {
    Some(result.map_err(Into::into).and_then(|output| match it.raw(0) {
        Some(source) => output.into_view(source),
        None => output.into_object(it.py),
    }))
}

/// As [`give`], for a function that gives a scalar in place of an array with no axes.
#[inline]
fn compute<'py>(it: &Arguments<'_, 'py>, result: anyq_runtime::Result<Array>) -> Answer<'py> {
    give(it, result.map(Computed))
}

/// An array that has at least one axis.
#[inline]
fn with_axes<'a>(it: &'a Arguments<'_, '_>, at: usize) -> Option<&'a Array> {
    it.array(at).filter(|array| array.ndim() > 0)
}

#[inline]
fn number(it: &Arguments<'_, '_>, at: usize) -> Option<Input<'static>> {
    match it.input(at)? {
        Input::Scalar(number) => Some(number.into()),
        Input::Value(number) => Some(number.into()),
        Input::Array(_) => None,
    }
}

/// An array, or a number as an array of its own type where `other` is.
fn on_queue_of<'a>(it: &'a Arguments<'_, '_>, at: usize, other: &Array) -> Option<Cow<'a, Array>> {
    let dtype = match it.input(at)? {
        Input::Array(array) => return Some(Cow::Borrowed(array)),
        Input::Scalar(number) => own_dtype(number, has_fp64(other.queue())),
        Input::Value(number) => number.dtype(),
    };
    Array::full(&[], it.input(at)?, dtype, other.place()).ok().map(Cow::Owned)
}

fn attribute<'py>(it: &Arguments<'_, 'py>, name: &Bound<'py, PyString>) -> Answer<'py> {
    it.array(0).and(it.raw(0)).map(|x| Ok(x.getattr(name)?))
}

fn at_least<'py>(it: &Arguments<'_, 'py>, rank: usize) -> Answer<'py> {
    let object = it.rest().next().filter(|_| it.rest().len() == 1)?;
    match array_of(&object)? {
        x if x.ndim() >= rank => Some(Ok(object.to_owned())),
        x => Some(x.expand_dims(&[0, 1][..rank - x.ndim()]).ok()?.into_view(&object)),
    }
}

fn copy_to<'py>(it: &Arguments<'_, 'py>) -> Answer<'py> {
    let (target, source) = (it.array(0)?, it.array(1)?);
    (target.dtype() == source.dtype()).then(|| give(it, target.assign(source)))?
}

fn diag<'py>(it: &Arguments<'_, 'py>) -> Answer<'py> {
    let x = it.array(0)?;
    match *x.shape() {
        [len] => give(
            it,
            Array::zeros(&[len; 2], x.dtype(), x.place())
                .and_then(|matrix| matrix.diagonal(0, 0, 1)?.assign(x).map(|()| matrix)),
        ),
        [_, _] => give(it, x.diagonal(0, 0, 1)),
        _ => None,
    }
}

fn convolve<'py>(it: &Arguments<'_, 'py>) -> Answer<'py> {
    let (long, short) = (it.array(0)?, it.array(1)?);
    let fits = (long.ndim(), short.ndim()) == (1, 1) && (1..=long.size()).contains(&short.size());
    fits.then(|| give(it, short.flip(..).and_then(|it| long.correlate(&it, [it.size() - 1; 2]))))?
}

/// The integers that are given as one sequence or as separate arguments.
fn spread(it: &Arguments<'_, '_>) -> Option<Ints> {
    match it.rest().len() {
        0 => None,
        1 => it.rest().next()?.extract().ok(),
        _ => it.rest().map(|item| integer(&item).ok()).collect::<Option<_>>().map(Ints),
    }
}

fn new<'py>(it: &Arguments<'_, 'py>, value: Option<bool>) -> Answer<'py> {
    let (shape, dtype) = (it.required::<Ints>(0)?.sizes().ok()?, it.optional(1)?);
    let place = Request::default().place(None).ok()?;
    let dtype = chosen(dtype, Kind::Float, &place);
    give(
        it,
        match value {
            Some(value) => Array::full(&shape, f64::from(value), dtype, place),
            None => Array::empty(&shape, dtype, place),
        },
    )
}

fn eye<'py>(it: &Arguments<'_, 'py>) -> Answer<'py> {
    let (len, place) = (it.required(0)?, Request::default().place(None).ok()?);
    give(it, Array::eye(len, len, 0, chosen(it.optional(1)?, Kind::Float, &place), place))
}

fn full<'py>(it: &Arguments<'_, 'py>) -> Answer<'py> {
    let (shape, dtype) = (it.required(0)?, it.optional(2)?);
    let is_plain = matches!(number(it, 1)?, Input::Scalar(Scalar::Float(_) | Scalar::Int(_)));
    is_plain.then(|| {
        give(it, new_array(Some(shape), it.raw(1), dtype, None, None, &Request::default(), true))
    })?
}

fn new_like<'py>(it: &Arguments<'_, 'py>, value: Option<bool>) -> Answer<'py> {
    let (model, dtype) = (it.array(0)?, it.optional::<DTypeArg>(1)?);
    let dtype = dtype.map_or(model.dtype(), |dtype| dtype.on(model.queue()));
    give(
        it,
        match value {
            _ if !model.is_c_contiguous() => return None,
            Some(value) => Array::full(model.shape(), value, dtype, model.place()),
            None => Array::empty(model.shape(), dtype, model.place()),
        },
    )
}

fn arange<'py>(it: &Arguments<'_, 'py>) -> Answer<'py> {
    let weak = |at: usize, default: Option<i128>| match it.raw(at) {
        None => default.map(|whole| PythonNumber(Scalar::Int(whole))),
        _ if let Some(Input::Scalar(number)) = it.input(at) => Some(PythonNumber(number)),
        _ => None,
    };
    let range = match it.raw(1) {
        None => [PythonNumber(Scalar::Int(0)), weak(0, None)?, weak(2, Some(1))?],
        _ => [weak(0, None)?, weak(1, None)?, weak(2, Some(1))?],
    };
    give(it, new_arange(range, it.optional(3)?, &Request::default()))
}

fn convert<'py>(it: &Arguments<'_, 'py>, copies: bool) -> Answer<'py> {
    if it.array(0).is_some() {
        return cast(it, copies);
    } else if it.raw(1).is_none()
        && let Some(stacked) = join(it, |parts| {
            let is_alike = |part: &&Array| {
                part.place() == parts[0].place() && part.shape() == parts[0].shape()
            };
            (!parts.is_empty() && parts.iter().all(is_alike)).then(|| stack(parts, 0))
        })
    {
        return Some(stacked);
    }
    let dtype = it.optional::<DTypeArg>(1)?;
    give(
        it,
        literal::array(it.raw(0)?, |place| Some(dtype?.on(&place.queue)), &Request::default())?,
    )
}

fn cast<'py>(it: &Arguments<'_, 'py>, copies: bool) -> Answer<'py> {
    let (x, dtype) = (it.array(0)?, it.optional::<DTypeArg>(1)?);
    let dtype = dtype.map_or(x.dtype(), |dtype| dtype.on(x.queue()));
    if dtype == x.dtype() && !copies {
        return Some(Ok(it.raw(0)?.clone()));
    }
    let warned = warn_of_lost_parts(it.py, x.dtype(), dtype).map_err(Error::from);
    give(it, warned.and_then(|()| Ok(x.astype(dtype)?)))
}

/// A plain call of one of NumPy's ufuncs, such as its scalars make when they meet our arrays.
fn numpys_ufunc<'py>(it: &Arguments<'_, 'py>) -> Answer<'py> {
    static KNOWN: PyOnceLock<Vec<(Py<PyAny>, Op)>> = PyOnceLock::new();
    let known = KNOWN.get_or_try_init(it.py, || {
        let numpy = it.py.import("numpy")?;
        let entry = |&op: &Op| Some((numpy.getattr(op.name()).ok()?.unbind(), op));
        PyResult::Ok(Op::ALL.iter().filter_map(entry).collect())
    });
    let (ufunc, method) = (it.raw(1)?, it.raw(2)?.cast::<PyString>().ok()?);
    let op = known.ok()?.iter().find(|known| known.0.is(ufunc))?.1;
    let inputs: SmallVec<[_; 2]> = it.rest().collect();
    let inputs: SmallVec<[_; 2]> = inputs.iter().map(|input| &**input).collect();
    (method == "__call__" && inputs.len() == op.arity() && inputs.iter().all(|it| is_plain(it)))
        .then(|| apply_to_objects(op, &inputs))
}

fn fill<'py>(it: &Arguments<'_, 'py>) -> Answer<'py> {
    let value = number(it, 1).filter(|value| matches!(value, Input::Scalar(_)))?;
    give(it, it.array(0)?.assign(value))
}

fn item<'py>(it: &Arguments<'_, 'py>) -> Answer<'py> {
    let (x, mut index) = (it.array(0)?, [0; 4]);
    let index = index.get_mut(..x.ndim())?;
    (it.rest().len() == index.len() || it.rest().len() == 0 && x.size() == 1).then_some(())?;
    for (coordinate, at) in index.iter_mut().zip(it.rest()) {
        *coordinate = integer(&at).ok()?;
    }
    match value_at(it.py, x, index) {
        Ok(value) => Some(PythonNumber(value.to_scalar()).into_object(it.py)),
        Err(error) => Some(Err(error)),
    }
}

#[inline]
fn along<'py>(
    it: &Arguments<'_, 'py>,
    reduce: impl FnOnce(&Array, Axes, Option<DType>) -> anyq_runtime::Result<Array>,
) -> Answer<'py> {
    let (x, dtype) = (with_axes(it, 0)?, it.optional::<DTypeArg>(3)?);
    let axes = axes(it.optional(1)?, it.or(2, Truth(false))?);
    compute(it, reduce(x, axes, dtype.map(|dtype| dtype.on(x.queue()))))
}

fn reduce<'py>(it: &Arguments<'_, 'py>, reducer: Reducer) -> Answer<'py> {
    if let (None, None, None) = (it.raw(1), it.raw(2), it.raw(3)) {
        let x = it.array(0)?;
        let value = x.reduce_all(reducer, None).map_err(Error::from);
        return Some(value.and_then(|value| Ok(scalar::new(it.py, value, scalar::origin_of(x))?)));
    } else if reducer.is_index() {
        it.optional::<isize>(1)?;
    }
    along(it, |x, axes, dtype| x.reduce(reducer, &axes, dtype))
}

fn count_nonzero<'py>(it: &Arguments<'_, 'py>) -> Answer<'py> {
    match it.array(0)?.dtype() {
        DType::Bool => reduce(it, Reducer::Sum),
        _ => along(it, |x, axes, _| x.count_nonzero(axes)),
    }
}

fn norm<'py>(it: &Arguments<'_, 'py>) -> Answer<'py> {
    let (x, axis, order) = (with_axes(it, 0)?, it.optional::<isize>(1)?, it.optional::<f64>(3)?);
    (order.is_none() || axis.is_some() || x.ndim() == 1).then_some(())?;
    compute(
        it,
        vector_norm(x, axes(it.optional(1)?, it.or(2, Truth(false))?), order.unwrap_or(2.0)),
    )
}

fn deviation<'py>(
    it: &Arguments<'_, 'py>,
    find: impl FnOnce(&Array, Axes, f64) -> anyq_runtime::Result<Array>,
) -> Answer<'py> {
    let axes = axes(it.optional(1)?, it.or(2, Truth(false))?);
    compute(it, find(with_axes(it, 0)?, axes, it.or(3, 0u32)?.into()))
}

fn cumsum<'py>(it: &Arguments<'_, 'py>) -> Answer<'py> {
    let (x, axis) = (with_axes(it, 0)?, it.optional(1)?);
    give(it, x.cumulative_sum(axis.or((x.ndim() == 1).then_some(0))?))
}

/// A product that is the matrix product if the second factor has at most `rank` axes.
fn product<'py>(it: &Arguments<'_, 'py>, rank: usize) -> Answer<'py> {
    compute(it, with_axes(it, 0)?.matmul(with_axes(it, 1).filter(|right| right.ndim() <= rank)?))
}

fn outer<'py>(it: &Arguments<'_, 'py>) -> Answer<'py> {
    let (left, right) = (it.array(0)?, it.array(1)?);
    (left.ndim() == 1 && right.ndim() == 1)
        .then(|| give(it, left.expand_dims(&[1]).and_then(|it| it.multiply(right))))?
}

fn select<'py>(it: &Arguments<'_, 'py>) -> Answer<'py> {
    let condition = it.array(0)?;
    if it.raw(1).is_none() && it.raw(2).is_none() {
        return give(it, condition.nonzero());
    }
    give(it, apply(Op::Where, &[condition.into(), it.input(1)?, it.input(2)?]))
}

fn clip<'py>(it: &Arguments<'_, 'py>) -> Answer<'py> {
    let bound = |at| {
        if it.raw(at).is_none_or(|it| it.is_none()) { Some(None) } else { it.input(at).map(Some) }
    };
    compute(it, it.array(0)?.clip(bound(1)?, bound(2)?))
}

fn take<'py>(it: &Arguments<'_, 'py>) -> Answer<'py> {
    let indices = it.array(1).filter(|indices| indices.dtype().is_integer())?;
    compute(it, it.array(0)?.take(indices, it.optional(2)?))
}

fn flatten<'py>(it: &Arguments<'_, 'py>, copies: bool) -> Answer<'py> {
    match it.array(0)? {
        x if !copies && let Some(line) = x.as_line() => Some(line.into_view(it.raw(0)?)),
        x => give(it, x.reshape_with(&[-1], Order::C, Some(true))),
    }
}

fn transpose<'py>(it: &Arguments<'_, 'py>, axes: Option<Ints>) -> Answer<'py> {
    let x = it.array(0)?;
    give(it, axes.map_or_else(|| Ok(x.transpose()), |axes| x.permute_dims(&axes)))
}

fn roll<'py>(it: &Arguments<'_, 'py>) -> Answer<'py> {
    give(it, it.array(0)?.roll(&it.required::<Ints>(1)?, it.optional::<Ints>(2)?.as_deref()))
}

fn join<'py>(
    it: &Arguments<'_, 'py>,
    join: impl FnOnce(&[&Array]) -> Option<anyq_runtime::Result<Array>>,
) -> Answer<'py> {
    let objects: SmallVec<[_; 4]> = match it.raw(0)?.cast_exact::<PyList>() {
        Ok(list) => list.iter().collect(),
        Err(_) => it.raw(0)?.cast_exact::<PyTuple>().ok()?.iter().collect(),
    };
    let parts: SmallVec<[_; 4]> = objects.iter().map(array_of).collect::<Option<_>>()?;
    (parts.first()?.ndim() > 0).then(|| give(it, join(&parts)?))?
}

/// The number of axes of all `parts`, if they agree and it is not 0.
fn common_rank(parts: &[&Array]) -> Option<usize> {
    let rank = parts.first()?.ndim();
    (rank > 0 && parts.iter().all(|part| part.ndim() == rank)).then_some(rank)
}

fn vstack(parts: &[&Array]) -> Option<anyq_runtime::Result<Array>> {
    Some(if common_rank(parts)? == 1 { stack(parts, 0) } else { concat(parts, Some(0)) })
}
