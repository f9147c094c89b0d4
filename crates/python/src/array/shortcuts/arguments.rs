//! The arguments that the body of a shortcut is given.

use crate::array::input::input;
use crate::array::ndarray::array_of;
use crate::convert::Object;
use crate::error::Result;
use anyq_array::{Array, Input};
use pyo3::ffi::PyObject;
use pyo3::prelude::*;

/// The most parameters that a shortcut knows.
pub(super) const PARAMETERS: usize = 4;

/// The arguments of a call, in the order of a shortcut's own parameters.
pub struct Arguments<'a, 'py> {
    pub py: Python<'py>,
    pub(super) given: [Option<Borrowed<'a, 'py, PyAny>>; PARAMETERS],
    /// What `*args` would get.
    pub(super) rest: &'a [*mut PyObject],
}

/// Each method gives `None` for an argument that is to be left to the Python function.
impl<'a, 'py> Arguments<'a, 'py> {
    /// The argument, even if it is `None`.
    #[inline]
    pub fn raw(&self, at: usize) -> Option<&Object<'py>> {
        self.given[at].as_deref()
    }

    #[inline]
    pub fn array(&self, at: usize) -> Option<&Array> {
        array_of(self.raw(at)?)
    }

    /// An array or a number.
    #[inline]
    pub fn input(&self, at: usize) -> Option<Input<'_>> {
        input(self.raw(at)?).ok()?
    }

    #[inline]
    pub fn required<T: for<'b> FromPyObject<'b, 'py>>(&self, at: usize) -> Option<T> {
        self.given[at]?.extract().ok()
    }

    /// An argument for which `None` is the default.
    #[inline]
    pub fn optional<T: for<'b> FromPyObject<'b, 'py>>(&self, at: usize) -> Option<Option<T>> {
        self.or(at, None)
    }

    #[inline]
    pub fn or<T: for<'b> FromPyObject<'b, 'py>>(&self, at: usize, default: T) -> Option<T> {
        self.given[at].map_or(Some(default), |it| it.extract().ok())
    }

    /// What `*args` would get.
    pub fn rest(&self) -> impl ExactSizeIterator<Item = Borrowed<'a, 'py, PyAny>> {
        // SAFETY: these are arguments of the call, which Python keeps alive.
        self.rest.iter().map(|&it| unsafe { Borrowed::from_ptr(self.py, it) })
    }
}

/// Gives the result of a call, or `None` if it has done nothing.
pub type ShortcutBody = for<'a, 'py> fn(&Arguments<'a, 'py>) -> Option<Result<Object<'py>>>;
