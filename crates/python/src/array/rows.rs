//! Iteration over an array.

use super::index::element;
use super::ndarray::Ndarray;
use super::output::Output;
use crate::convert::Object;
use crate::error::Result;
use anyq_array::Index;
use pyo3::prelude::*;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Gives `x[0]`, `x[1]` and so on, each as it is when it is asked for.
#[pyclass(name = "iterator", module = "anyq.numpy._native", frozen)]
pub struct RowIterator {
    of: Py<Ndarray>,
    next: AtomicUsize,
}

impl RowIterator {
    pub fn new(array: &Bound<'_, Ndarray>) -> Self {
        Self { of: array.clone().unbind(), next: 0.into() }
    }
}

#[pymethods]
impl RowIterator {
    fn __iter__(this: Bound<'_, Self>) -> Bound<'_, Self> {
        this
    }

    fn __next__<'py>(&self, py: Python<'py>) -> Result<Option<Object<'py>>> {
        if self.__length_hint__() == 0 {
            return Ok(None);
        }
        let (array, at) = (self.of.get().array(), self.next.load(Relaxed));
        self.next.store(at + 1, Relaxed);
        Ok(Some(match (array.ndim(), at.cast_signed()) {
            (1, at) => element(py, array, &[at])?,
            (_, at) => array.get(&[Index::At(at)])?.into_view(self.of.bind(py))?,
        }))
    }

    fn __length_hint__(&self) -> usize {
        let len = self.of.get().array().shape().first();
        len.map_or(0, |len| len.saturating_sub(self.next.load(Relaxed)))
    }
}
