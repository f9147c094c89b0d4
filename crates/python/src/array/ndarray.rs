//! What an `ndarray` object holds. Its Python methods are in `class.rs`.

use super::versions::{Change, Versions};
use crate::convert::Object;
use crate::error::Result;
use anyq_array::{Array, Exposure};
use anyq_runtime::Lock;
use pyo3::prelude::*;
use std::sync::OnceLock;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::{Acquire, Release};

/// An array of numbers on a device, with NumPy's semantics.
///
/// Operations check their arguments at once and run later, fused, on the array's queue. Reading
/// the values waits for them.
///
/// Arrays usually come from `asarray`, `zeros` and the like. The constructor makes one with
/// unspecified contents, or with `buffer` (an array or USM), a view of that memory: `offset` is in
/// elements and `strides` are in bytes.
///
/// >>> x = np.array([[1, 2, 3], [4, 5, 6]])
/// >>> x.shape, x.dtype
/// ((2, 3), dtype('int64'))
/// >>> x[:, 1] * 10
/// array([20, 50])
#[pyclass(name = "ndarray", module = "anyq.numpy", frozen, sequence, subclass, weakref)]
pub struct Ndarray {
    first: Array,
    /// Null, or the version that assigning to `shape`, `strides` or `flags` last chose. Being frozen
    /// spares every operation the counting of borrows, so no version is dropped before the object.
    latest: AtomicPtr<Array>,
    /// Those versions. Most arrays have none.
    later: OnceLock<Box<Lock<Versions>>>,
    /// The object that owns the memory, if this is a view.
    pub base: OnceLock<Py<PyAny>>,
}

impl From<Array> for Ndarray {
    #[inline]
    fn from(first: Array) -> Self {
        Self { first, latest: AtomicPtr::default(), later: OnceLock::new(), base: OnceLock::new() }
    }
}

impl Ndarray {
    #[inline]
    pub fn array(&self) -> &Array {
        // SAFETY: a pointer in `latest` is to an entry of `later`, which lives as long as `self`.
        unsafe { self.latest.load(Acquire).as_ref() }.unwrap_or(&self.first)
    }

    /// Records that this new array is a view of the memory of `source`.
    #[inline]
    pub fn set_base(&self, source: &Object<'_>) {
        let owner = source.cast::<Self>().ok().and_then(|source| source.get().base.get());
        // Only the first call counts.
        _ = self.base.set(owner.unwrap_or(source.as_unbound()).clone_ref(source.py()));
    }

    /// A new object for `array`, which was made from `source`, and may be a view of it.
    #[inline]
    pub fn derived(array: Array, source: &Bound<'_, Self>) -> Self {
        let made = Self::from(array);
        if made.first.shares_storage(source.get().array()) {
            made.set_base(source);
        }
        made
    }

    pub(super) fn redefine(&self, change: Change<'_>) -> Result<()> {
        let mut later = self.later.get_or_init(Box::default).lock();
        let version = later.change(&self.first, self.array(), change)?;
        self.latest.store(std::ptr::from_ref(version).cast_mut(), Release);
        Ok(())
    }
}

/// The array that `object` is, if it is one.
#[inline]
pub fn array_of<'a>(object: &'a Object<'_>) -> Option<&'a Array> {
    object.cast::<Ndarray>().ok().map(|array| array.get().array())
}

/// Gives Python access to the memory of `array`.
pub fn expose(array: &Array) -> Result<Exposure> {
    // SAFETY: as with NumPy's buffers, the program must order its own uses of shared memory.
    Ok(unsafe { array.expose() }?)
}
