//! The layout of a scalar object, and how one is recognised and made.

use crate::convert::Object;
use crate::error::{Result, raise};
use anyq_array::{Array, DType, Place, Value};
use anyq_runtime::{Queue, UsmKind};
use pyo3::exceptions::{PyImportError, PyMemoryError};
use pyo3::ffi;
use pyo3::prelude::*;
use std::cell::UnsafeCell;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicPtr, AtomicU64, Ordering::Relaxed};

/// The value follows the header, where `float`, `complex` and NumPy's scalars keep theirs.
#[repr(C)]
pub struct ScalarObject {
    header: ffi::PyObject,
    /// Only `replace_scalar` changes them.
    pub(super) words: [AtomicU64; 2],
    /// `None` for the result of numbers that came from no array. Zeros, as `float.__new__` leaves
    /// them, mean that too.
    pub(super) queue: Option<Queue>,
    usm: UsmKind,
}

/// The data types in the order in which their classes are looked for.
const BY_FREQUENCY: [DType; 14] = {
    use DType::*;
    [F64, I64, Bool, F32, I32, U8, C128, U32, U64, I16, U16, I8, C64, F16]
};

/// The class of each data type. Each is set once, and never freed.
pub(super) static CLASSES: [AtomicPtr<ffi::PyTypeObject>; 14] =
    [const { AtomicPtr::new(null_mut()) }; 14];

/// Where a scalar came from, if from an array.
pub type ScalarOrigin<'a> = Option<(&'a Queue, UsmKind)>;

/// The place of `array`.
#[inline]
pub fn origin_of(array: &Array) -> ScalarOrigin<'_> {
    Some((array.queue(), array.usm_kind()))
}

/// A borrowed scalar.
#[derive(Clone, Copy)]
pub struct ScalarRef<'a> {
    pub(super) object: &'a ScalarObject,
    pub(super) dtype: DType,
}

impl<'a> ScalarRef<'a> {
    /// The scalar that `object` is, if it is one of ours.
    #[inline(always)]
    pub fn of(object: &'a Object<'_>) -> Option<Self> {
        BY_FREQUENCY.into_iter().find_map(|dtype| Self::of_type(object, dtype))
    }

    /// The scalar that `object` is, if it is one of ours of this type.
    #[inline(always)]
    pub fn of_type(object: &'a Object<'_>, dtype: DType) -> Option<Self> {
        (CLASSES[dtype as usize].load(Relaxed) == object.get_type_ptr()).then_some(())?;
        // SAFETY: instances of these classes have this layout, and change only in their atomics.
        Some(Self { object: unsafe { &*object.as_ptr().cast() }, dtype })
    }

    #[inline]
    pub fn value(self) -> Value {
        Value::from_words(self.dtype, self.object.words.each_ref().map(|word| word.load(Relaxed)))
    }

    #[inline]
    pub fn origin(self) -> ScalarOrigin<'a> {
        self.object.queue.as_ref().map(|queue| (queue, self.object.usm))
    }

    /// Where an array that is made of it goes, unless that is the current queue.
    pub fn place(self) -> Option<Place> {
        self.origin().map(|(queue, usm)| Place { queue: queue.clone(), usm })
    }
}

/// A new scalar.
#[inline(always)]
pub fn new<'py>(py: Python<'py>, value: Value, origin: ScalarOrigin<'_>) -> PyResult<Object<'py>> {
    let class = CLASSES[value.dtype() as usize].load(Relaxed);
    // SAFETY: the object is a new instance of the class, and each field is written before its use.
    unsafe {
        let object = match FREE[value.dtype() as usize].pop(py) {
            Some(object) => object,
            None => allocate(class)?,
        };
        let object = object.cast::<ScalarObject>();
        (&raw mut (*object).words).write(value.words().map(AtomicU64::new));
        (&raw mut (*object).queue).write(origin.map(|it| it.0.clone()));
        (&raw mut (*object).usm).write(origin.map_or(UsmKind::Device, |it| it.1));
        Ok(Bound::from_owned_ptr(py, object.cast()))
    }
}

/// An instance of `class` with only its header written.
#[cold]
fn allocate(class: *mut ffi::PyTypeObject) -> PyResult<*mut ffi::PyObject> {
    if class.is_null() {
        return Err(PyImportError::new_err("anyq.numpy is still being imported"));
    }
    // SAFETY: the memory has the size of an instance, and the deallocator frees it the same way.
    unsafe {
        match ffi::PyObject_Malloc(size_of::<ScalarObject>()).cast::<ffi::PyObject>() {
            object if object.is_null() => Err(PyMemoryError::new_err(())),
            object => Ok(ffi::PyObject_Init(object, class)),
        }
    }
}

/// Dead instances of one class, which keep their header. Python's lock guards the list, so a
/// free-threaded Python leaves it alone; there the allocator has a list for each thread.
pub(super) struct FreeList(UnsafeCell<([*mut ffi::PyObject; 16], usize)>);

// SAFETY: each method takes the proof that this thread holds Python's lock, or does nothing.
unsafe impl Sync for FreeList {}

pub(super) static FREE: [FreeList; 14] =
    [const { FreeList(UnsafeCell::new(([null_mut(); 16], 0))) }; 14];

impl FreeList {
    /// An instance with one reference, whose other fields are still to be written.
    #[inline(always)]
    fn pop(&self, _: Python<'_>) -> Option<*mut ffi::PyObject> {
        if cfg!(Py_GIL_DISABLED) {
            return None;
        }
        // SAFETY: the lock keeps other threads out, and an object in the list is nobody else's.
        unsafe {
            let (objects, len) = &mut *self.0.get();
            *len = len.checked_sub(1)?;
            let object = *objects.get(*len)?;
            ffi::Py_INCREF(object);
            Some(object)
        }
    }

    /// Keeps a dead instance, or returns false if the list is full.
    #[inline(always)]
    pub(super) fn push(&self, _: Python<'_>, object: *mut ffi::PyObject) -> bool {
        if cfg!(Py_GIL_DISABLED) {
            return false;
        }
        // SAFETY: the lock keeps other threads out.
        let (objects, len) = unsafe { &mut *self.0.get() };
        objects.get_mut(*len).map(|slot| *slot = object).inspect(|()| *len += 1).is_some()
    }
}

pub(super) fn scalar_of<'a>(object: &'a Object<'_>) -> Result<ScalarRef<'a>> {
    let Some(scalar) = ScalarRef::of(object) else {
        raise!(Type, "expected a scalar of anyq.numpy")
    };
    Ok(scalar)
}
