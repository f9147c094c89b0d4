//! Operations of the table on Python's objects, and the native base of `ufunc`.

use super::arguments::Named;
use super::dtype::{dtype_object, has_fp64};
use super::index::with_index;
use super::input::{input, is_plain, small_integer};
use super::ndarray::{Ndarray, array_of};
use super::operands::{with_assigned, with_inputs};
use super::output::{Computed, Output};
use super::scalar;
use super::scalar::ScalarRef;
use crate::add_functions;
use crate::convert::Object;
use crate::error::{Result, raise};
use anyq_array::{Casting, Input, Op, apply, apply_into};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyFloat, PyInt, PyTuple};
use smallvec::SmallVec;

/// `object` as a number, if it is one of the commonest kinds, with the scalar that it is.
#[inline(always)]
fn common_number<'a>(object: &'a Object<'_>) -> Option<(Input<'static>, Option<ScalarRef<'a>>)> {
    if let Ok(float) = object.cast_exact::<PyFloat>() {
        Some((float.value().into(), None))
    } else if object.is_exact_instance_of::<PyInt>() {
        Some((small_integer(object)?.into(), None))
    } else {
        ScalarRef::of(object).map(|scalar| (scalar.value().into(), Some(scalar)))
    }
}

/// `op` of two numbers, or of one given twice, if no conversion is needed.
#[inline(always)]
fn apply_to_like_numbers<'py>(
    op: Op,
    a: &Object<'py>,
    b: &Object<'py>,
) -> Option<Result<Object<'py>>> {
    let ((x, first), (y, second)) = (common_number(a)?, common_number(b)?);
    let value = anyq_array::apply_to_like_numbers(op, x, y)?;
    let origin = first.and_then(ScalarRef::origin).or_else(|| second?.origin());
    Some(scalar::new(a.py(), value, origin).map_err(Into::into))
}

/// `op` of `objects`, computed on the host, if all of them are numbers.
#[inline(never)]
pub fn apply_to_numbers<'py>(op: Op, objects: &[&Object<'py>]) -> Result<Option<Object<'py>>> {
    if let [a] | [a, _] = objects
        && let Some(result) = apply_to_like_numbers(op, a, objects[objects.len() - 1])
    {
        return result.map(Some);
    }
    let mut inputs = [Input::from(false); 3];
    for (slot, object) in inputs.iter_mut().zip(objects) {
        match input(object)? {
            Some(Input::Array(_)) | None => return Ok(None),
            Some(number) => *slot = number,
        }
    }
    let origin = objects.iter().find_map(|object| ScalarRef::of(object)?.origin());
    let fp64 = origin.is_none_or(|(queue, _)| has_fp64(queue));
    let value = anyq_array::apply_to_numbers(op, &inputs[..objects.len()], fp64)?;
    Ok(Some(scalar::new(objects[0].py(), value, origin)?))
}

/// `op` of `objects`: an array, or as in NumPy a scalar if it would have no axes.
#[inline(never)]
pub fn apply_to_objects<'py>(op: Op, objects: &[&Object<'py>]) -> Result<Object<'py>> {
    let py = objects[0].py();
    if op != Op::Where
        && !objects.iter().any(|object| object.is_exact_instance_of::<Ndarray>())
        && let Some(result) = apply_to_numbers(op, objects)?
    {
        return Ok(result);
    }
    let result = with_inputs(objects, |inputs| apply(op, inputs))
        .or_else(|error| super::ufuncs::apply_to_huge(op, objects)?.ok_or(error));
    match result? {
        array if array.ndim() > 0 || op == Op::Where => array.into_object(py),
        element => Computed(element).into_object(py),
    }
}

/// Runs the operation of the table called `name`. The subclass's method `_call` gets any call that
/// has other keywords than `out` or operands of another library, and every call if there is no name.
#[pyclass(module = "anyq.numpy._native", frozen, subclass)]
pub struct Elementwise(Option<Op>);

impl Elementwise {
    fn op(&self) -> Result<Op> {
        let Some(op) = self.0 else { raise!(Type, "this function is not one operation") };
        Ok(op)
    }
}

/// Calls `then` with the first `count` items of `tuple`, which has so many, from 1 to 3.
#[inline]
fn with_items<'py, R>(
    tuple: &Bound<'py, PyTuple>,
    count: usize,
    then: impl FnOnce(&[&Object<'py>]) -> Result<R>,
) -> Result<R> {
    let first = tuple.get_borrowed_item(0)?;
    let item = |at: usize| if at < count { tuple.get_borrowed_item(at) } else { Ok(first) };
    let (second, third) = (item(1)?, item(2)?);
    then(&[&*first, &*second, &*third][..count])
}

#[pymethods]
impl Elementwise {
    #[new]
    fn new(name: Option<&str>) -> Result<Self> {
        match name.map(|name| (name, Op::from_name(name))) {
            Some((name, None)) => raise!(Value, "there is no operation called {name}"),
            found => Ok(Self(found.and_then(|(_, op)| op))),
        }
    }

    #[pyo3(signature = (*args, **kwargs))]
    fn __call__<'py>(
        this: &Bound<'py, Self>,
        args: &Bound<'py, PyTuple>,
        kwargs: Option<&Bound<'py, PyDict>>,
    ) -> Result<Object<'py>> {
        let (py, count) = (this.py(), args.len());
        let general = || Ok(this.call_method(intern!(py, "_call"), args, kwargs)?);
        let Some(op) = this.get().0 else { return general() };
        let out = match (count.checked_sub(op.arity()), kwargs.map_or(0, |it| it.len()), kwargs) {
            (Some(0), 0, _) => None,
            // For these two, NumPy warns that a third argument may be meant as an operand.
            (Some(1), 0, _) if !matches!(op, Op::Maximum | Op::Minimum) => {
                Some(args.get_item(count - 1)?)
            }
            (Some(0), 1, Some(it)) if let Some(out) = it.get_item(intern!(py, "out"))? => Some(out),
            _ => return general(),
        };
        with_items(args, op.arity(), |objects| match &out {
            _ if !objects.iter().all(|object| is_plain(object)) => general(),
            None => apply_to_objects(op, objects),
            Some(out)
                if let Some(output) = array_of(out)
                    && objects.iter().any(|object| array_of(object).is_some()) =>
            {
                with_inputs(objects, |inputs| apply_into(op, inputs, output, Casting::SameKind))?;
                Ok(out.clone())
            }
            Some(_) => general(),
        })
    }

    /// Writes the results to `out`.
    fn _into(
        &self,
        inputs: &Bound<'_, PyTuple>,
        out: &Ndarray,
        casting: Named<Casting>,
    ) -> Result<()> {
        let op = self.op()?;
        with_tuple(inputs, |inputs| apply_into(op, inputs, out.array(), casting.0))
    }

    /// The dtypes to which `inputs` are converted, and then that of the result.
    fn _resolve<'py>(&self, inputs: &Bound<'py, PyTuple>) -> Result<Vec<Object<'py>>> {
        let (py, op) = (inputs.py(), self.op()?);
        let types = with_tuple(inputs, |inputs| anyq_array::signature(op, inputs))?;
        let types = types.inputs().iter().copied().chain([types.output]);
        Ok(types.map(|dtype| dtype_object(py, dtype).cloned()).collect::<PyResult<_>>()?)
    }

    /// Combines `value` into the elements `x[key]`, once for each time that one is named.
    fn _update(&self, x: &Ndarray, key: &Object<'_>, value: &Object<'_>) -> Result<()> {
        let (array, op) = (x.array(), self.op()?);
        with_index(array, key, |index| {
            with_assigned(value, array, |it| array.update(index, op, it))
        })
    }
}

fn with_tuple<R>(
    objects: &Bound<'_, PyTuple>,
    then: impl FnOnce(&[Input<'_>]) -> anyq_runtime::Result<R>,
) -> Result<R> {
    let items: SmallVec<[_; 3]> = objects.iter_borrowed().collect();
    with_inputs(&items.iter().map(|item| &**item).collect::<SmallVec<[_; 3]>>(), then)
}

/// The name, the number of operands and the description of each operation.
#[pyfunction]
fn operations() -> Vec<(&'static str, usize, &'static str)> {
    Op::ALL.iter().map(|op| (op.name(), op.arity(), op.doc())).collect()
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    add_functions!(module: operations);
    module.add_class::<Elementwise>()
}
