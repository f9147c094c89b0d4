//! The native base of `ufunc`, which runs the operations of the table.

use super::arguments::Named;
use super::class::{Ndarray, Output};
use super::dtype::dtype_object;
use super::index::with_index;
use super::input::{array_of, with_assigned, with_inputs};
use crate::add_functions;
use crate::convert::Object;
use crate::error::{Result, raise};
use anyq_array::{Casting, Input, Op, apply, apply_into};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};
use smallvec::SmallVec;

/// Runs the operation of the table called `name`. A call with other keywords than `out`, and any
/// call if there is no name, goes to the subclass's method `_call`.
#[pyclass(module = "anyq.numpy._native", frozen, subclass)]
pub struct Elementwise(Option<Op>);

impl Elementwise {
    fn op(&self) -> Result<Op> {
        let Some(op) = self.0 else { raise!(Type, "this function is not one operation") };
        Ok(op)
    }
}

#[inline]
fn with_tuple<R>(
    objects: &Bound<'_, PyTuple>,
    then: impl FnOnce(&[Input<'_>]) -> anyq_runtime::Result<R>,
) -> Result<R> {
    let items: SmallVec<[_; 3]> = objects.iter_borrowed().collect();
    with_inputs(&items.iter().map(|item| &**item).collect::<SmallVec<[_; 3]>>(), then)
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
        let py = this.py();
        match (
            this.get().0.filter(|op| op.arity() == args.len()),
            kwargs.filter(|it| !it.is_empty()),
        ) {
            (Some(op), None) => Ok(with_tuple(args, |inputs| apply(op, inputs))?.into_object(py)?),
            (Some(op), Some(kwargs))
                if kwargs.len() == 1
                    && let Some(out) = kwargs.get_item(intern!(py, "out"))?
                    && let Some(output) = array_of(&out)
                    && args.iter_borrowed().any(|arg| array_of(&arg).is_some()) =>
            {
                with_tuple(args, |inputs| apply_into(op, inputs, output, Casting::SameKind))?;
                Ok(out)
            }
            _ => Ok(this.call_method(intern!(py, "_call"), args, kwargs)?),
        }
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

/// The name, the number of operands and the description of each operation.
#[pyfunction]
fn operations() -> Vec<(&'static str, usize, &'static str)> {
    Op::ALL.iter().map(|op| (op.name(), op.arity(), op.doc())).collect()
}

pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    add_functions!(module: operations);
    module.add_class::<Elementwise>()
}
