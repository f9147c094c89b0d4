//! The types of the arguments that array functions share.

use super::input::small_integer;
use super::scalar::ScalarRef;
use crate::convert::{Object, choose, type_name};
use crate::error::{Error, Result, raise};
use anyq_array::fft::{Norm, Transform};
use anyq_array::{Axes, Casting, Indexing, Order, Reducer, Side};
use anyq_runtime::UsmKind;
use pyo3::Borrowed;
use pyo3::exceptions::PyOverflowError;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyInt, PyTuple};
use smallvec::SmallVec;
use std::ops::Deref;

/// One integer or a sequence of them: a shape, or axes.
pub struct Ints(pub SmallVec<[isize; 4]>);

impl Ints {
    /// The integers as extents or counts.
    #[inline]
    pub fn sizes(&self) -> Result<SmallVec<[usize; 4]>> {
        let mut sizes = SmallVec::new();
        for &extent in self.iter() {
            let Ok(size) = extent.try_into() else {
                raise!(Value, "negative dimensions are not allowed: {extent}")
            };
            sizes.push(size);
        }
        Ok(sizes)
    }
}

#[inline]
pub fn integer(object: &Object<'_>) -> Result<isize> {
    if object.is_exact_instance_of::<PyInt>()
        && let Some(whole) = small_integer(object).and_then(|whole| whole.try_into().ok())
    {
        return Ok(whole);
    } else if object.is_instance_of::<PyBool>() {
        raise!(Type, "an extent or an axis is an integer, not {object}");
    }
    match object.extract::<isize>() {
        Err(error) if error.is_instance_of::<PyOverflowError>(object.py()) => {
            raise!(Value, "{object} is too big for an extent or an axis")
        }
        result => Ok(result?),
    }
}

impl FromPyObject<'_, '_> for Ints {
    type Error = Error;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> Result<Self> {
        let mut all = SmallVec::new();
        if object.is_exact_instance_of::<PyInt>() || ScalarRef::of(&object).is_some() {
            all.push(integer(&object)?);
        } else if let Ok(tuple) = object.cast::<PyTuple>() {
            for item in tuple.iter_borrowed() {
                all.push(integer(&item)?);
            }
        } else if object.len().is_err() {
            all.push(integer(&object)?);
        } else {
            all = object.try_iter()?.map(|item| integer(&item?)).collect::<Result<_>>()?;
        }
        Ok(Self(all))
    }
}

impl Deref for Ints {
    type Target = [isize];

    fn deref(&self) -> &[isize] {
        &self.0
    }
}

/// An `axis` argument for which `None` means all.
pub fn axes(axis: Option<Ints>, keepdims: Truth) -> Axes {
    Axes::from(axis.as_deref()).keepdims(keepdims.0)
}

/// The number of a diagonal. Any integer will do: all that are past a corner mean the same.
pub struct Diagonal(pub isize);

impl FromPyObject<'_, '_> for Diagonal {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        match object.extract() {
            Err::<isize, PyErr>(error) if error.is_instance_of::<PyOverflowError>(object.py()) => {
                Ok(Self(if object.gt(0)? { isize::MAX } else { isize::MIN }))
            }
            result => result.map(Self),
        }
    }
}

/// A flag. As in NumPy, anything with a truth value will do.
#[derive(Clone, Copy)]
pub struct Truth(pub bool);

impl FromPyObject<'_, '_> for Truth {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        object.is_truthy().map(Self)
    }
}

/// One of a few choices, given by name.
#[derive(Clone, Copy)]
pub struct Named<T>(pub T);

macro_rules! named {
    ($($type:ident, $what:literal: $($name:literal $value:ident),+;)+) => {$(
        impl FromPyObject<'_, '_> for Named<$type> {
            type Error = Error;

            fn extract(object: Borrowed<'_, '_, PyAny>) -> Result<Self> {
                let Ok(text) = object.extract::<&str>() else {
                    raise!(Type, "{} is a str, not {}", $what, type_name(&object));
                };
                let choices = [$(($name, $type::$value)),+];
                Ok(Self(choose($what, text, &choices, |choice| choice.0)?.1))
            }
        }
    )+};
}

named! {
    Order, "an order": "C" C, "F" F, "A" Any, "K" Keep;
    Casting, "a casting rule":
        "same_kind" SameKind, "unsafe" Unsafe, "safe" Safe, "equiv" Equiv, "no" No;
    UsmKind, "a usm_type": "device" Device, "shared" Shared, "host" Host;
    Norm, "a norm": "backward" Backward, "ortho" Ortho, "forward" Forward;
    Transform, "a transform":
        "fft" Fft, "ifft" Ifft, "rfft" Rfft, "irfft" Irfft, "hfft" Hfft, "ihfft" Ihfft;
    Side, "a side": "left" Left, "right" Right;
    Indexing, "an indexing": "xy" Xy, "ij" Ij;
    Reducer, "a reduction": "add" Sum, "maximum" Max, "minimum" Min, "multiply" Prod,
        "fmax" Fmax, "fmin" Fmin, "logical_or" Any, "logical_and" All,
        "argmax" ArgMax, "argmin" ArgMin,
        "bitwise_and" BitAnd, "bitwise_or" BitOr, "bitwise_xor" BitXor;
}

/// An `order` argument, for which `None` means the function's default.
pub fn order_or(order: Option<Named<Order>>, default: Order) -> Order {
    order.map_or(default, |order| order.0)
}
