//! The results of `anyq-array` as Python objects.

use super::input::PythonNumber;
use super::ndarray::Ndarray;
use super::scalar;
use crate::convert::Object;
use crate::error::Result;
use anyq_array::Array;
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::PyTuple;

/// A result of `anyq-array` that becomes a Python object.
pub trait Output {
    fn into_object(self, py: Python<'_>) -> Result<Object<'_>>;

    /// The same, for a result that may be a view of `source`.
    #[inline(always)]
    fn into_view<'py>(self, source: &Object<'py>) -> Result<Object<'py>>
    where
        Self: Sized,
    {
        let made = self.into_object(source.py())?;
        if let (Ok(made), Ok(source)) = (made.cast_exact::<Ndarray>(), source.cast::<Ndarray>())
            && made.get().array().shares_storage(source.get().array())
        {
            made.get().set_base(source);
        }
        Ok(made)
    }
}

impl Output for Ndarray {
    fn into_object(self, py: Python<'_>) -> Result<Object<'_>> {
        Ok(self.into_bound_py_any(py)?)
    }
}

impl Output for Vec<Ndarray> {
    fn into_object(self, py: Python<'_>) -> Result<Object<'_>> {
        Ok(PyTuple::new(py, self)?.into_any())
    }
}

impl Output for Array {
    #[inline(always)]
    fn into_object(self, py: Python<'_>) -> Result<Object<'_>> {
        Ok(Ndarray::from(self).into_bound_py_any(py)?)
    }
}

/// An array that, as in NumPy, becomes a scalar if it has no axes. That waits for its value.
pub struct Computed(pub Array);

impl Output for Computed {
    #[inline(always)]
    fn into_object(self, py: Python<'_>) -> Result<Object<'_>> {
        match self.0.ndim() {
            0 => Ok(scalar::new(py, self.0.item()?, scalar::origin_of(&self.0))?),
            _ => self.0.into_object(py),
        }
    }
}

impl Output for Option<Array> {
    fn into_object(self, py: Python<'_>) -> Result<Object<'_>> {
        self.map_or_else(|| ().into_object(py), |array| array.into_object(py))
    }
}

impl Output for Vec<Array> {
    fn into_object(self, py: Python<'_>) -> Result<Object<'_>> {
        Ok(PyTuple::new(py, self.into_iter().map(Ndarray::from))?.into_any())
    }
}

impl Output for PythonNumber {
    fn into_object(self, py: Python<'_>) -> Result<Object<'_>> {
        Ok(self.into_bound_py_any(py)?)
    }
}

impl Output for () {
    fn into_object(self, py: Python<'_>) -> Result<Object<'_>> {
        Ok(py.None().into_bound(py))
    }
}

/// Defines Python functions that return arrays, and the `register` that adds them to the module.
/// Each body gives a `Result` of anything that is [`Output`].
macro_rules! natives {
    ($($(#[$attribute:meta])* fn $name:ident($($argument:ident: $type:ty),* $(,)?) $body:block)+) => {
        $(
            $(#[$attribute])*
            #[pyfunction]
            #[allow(clippy::too_many_arguments, reason = "the arguments are Python's")]
            fn $name<'py>(
                py: Python<'py>,
                $($argument: $type),*
            ) -> $crate::error::Result<$crate::convert::Object<'py>> {
                $crate::array::output::Output::into_object($body?, py)
            }
        )+

        pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
            $crate::add_functions!(module: $($name),+);
            Ok(())
        }
    };
}
pub(super) use natives;
