//! The operators and conversions of scalars.

use super::object;
use super::object::{FREE, ScalarObject, ScalarOrigin, ScalarRef, scalar_of};
use crate::array::dtype::Numpy;
use crate::array::elementwise::{apply_to_numbers, apply_to_objects};
use crate::array::input::{PythonNumber, is_sequence, numpys_value, small_integer, to_numpy};
use crate::array::ndarray::Ndarray;
use crate::array::transfer::to_array;
use crate::convert::Object;
use crate::entry::enter;
use crate::error::Result;
use anyq_array::{DType, NativeArithmetic, Op};
use pyo3::ffi::{self, PyObject};
use pyo3::prelude::*;
use pyo3::pyclass::CompareOp;
use pyo3::types::{PyFloat, PyInt, PyRange};
use pyo3::{Borrowed, IntoPyObjectExt};
use std::ffi::{c_int, c_void};

/// Borrows an argument of a slot.
///
/// # Safety
/// Python passed the pointer to the slot that is running.
#[inline]
unsafe fn borrow(py: Python<'_>, object: *mut PyObject) -> Borrowed<'_, '_, PyAny> {
    // SAFETY: Python keeps a slot's arguments alive, and they are not null.
    unsafe { Borrowed::from_ptr(py, object) }
}

/// `op` of two objects, or of one given twice, if it is one instruction on `T`.
#[inline(always)]
fn instruction<'py, T: NativeArithmetic>(
    op: Op,
    a: &Object<'py>,
    b: &Object<'py>,
) -> Option<Result<Object<'py>>> {
    #[inline(always)]
    fn number<'a, T: NativeArithmetic>(object: &'a Object<'_>) -> Option<(T, ScalarOrigin<'a>)> {
        if let Some(scalar) = ScalarRef::of_type(object, T::DTYPE) {
            Some((scalar.value().get(), scalar.origin()))
        } else if object.is_exact_instance_of::<PyInt>() {
            Some((T::from_int(small_integer(object)?)?, None))
        } else if let Ok(float) = object.cast_exact::<PyFloat>() {
            Some((T::from_float(float.value())?, None))
        } else {
            Some((numpys_value(object, T::DTYPE)?.get(), None))
        }
    }
    let ((x, first), (y, second)) = (number::<T>(a)?, number::<T>(b)?);
    Some(object::new(a.py(), T::instruction(op, x, y)?, first.or(second)).map_err(Into::into))
}

/// `op` of two objects, of which one is a scalar of `T`. `theirs` is the same operator for any objects.
#[inline(always)]
fn binary<'py, T: NativeArithmetic>(
    op: Op,
    [a, b]: [&Object<'py>; 2],
    theirs: &dyn Fn(&Object<'py>, &Object<'py>) -> PyResult<Object<'py>>,
) -> Result<Object<'py>> {
    instruction::<T>(op, a, b).unwrap_or_else(|| rarer_binary(op, [a, b], theirs))
}

#[inline(never)]
fn rarer_binary<'py>(
    op: Op,
    operands: [&Object<'py>; 2],
    theirs: &dyn Fn(&Object<'py>, &Object<'py>) -> PyResult<Object<'py>>,
) -> Result<Object<'py>> {
    let py = operands[0].py();
    let is_listed = |it: &&Object<'_>| is_sequence(it) || it.is_instance_of::<PyRange>();
    if operands.iter().any(|it| it.is_instance_of::<Ndarray>()) {
        return apply_to_objects(op, &operands);
    } else if op == Op::Multiply && operands.iter().any(|it| is_sequence(it)) {
        // Python then repeats the sequence.
        return Ok(py.NotImplemented().into_bound(py));
    } else if let Some(result) = apply_to_numbers(op, &operands)? {
        return Ok(result);
    } else if operands.iter().any(is_listed)
        && let Ok(result) = apply_to_objects(op, &operands)
    {
        return Ok(result);
    }
    // With anything else, a scalar does what NumPy's would.
    let [a, b] = operands
        .map(|it| ScalarRef::of(it).map_or_else(|| Ok(it.clone()), |it| to_numpy(py, it.value())));
    Ok(theirs(&a?, &b?)?)
}

macro_rules! binary_slots {
    ($($slot:ident $op:ident $method:ident),+) => {[$({
        unsafe extern "C" fn slot<T: NativeArithmetic>(a: *mut PyObject, b: *mut PyObject) -> *mut PyObject {
            // SAFETY: Python calls this as a slot, with these arguments.
            unsafe { enter(|py| binary::<T>(Op::$op, [&borrow(py, a), &borrow(py, b)], &|a, b| a.$method(b))) }
        }
        (ffi::$slot, slot::<T> as *mut c_void)
    }),+]};
}

macro_rules! unary_slots {
    ($($slot:ident $op:ident),+) => {[$({
        unsafe extern "C" fn slot<T: NativeArithmetic>(a: *mut PyObject) -> *mut PyObject {
            // SAFETY: Python calls this as a slot, with this argument.
            unsafe { enter(|py| {
                let a = &*borrow(py, a);
                instruction::<T>(Op::$op, a, a).unwrap_or_else(|| apply_to_objects(Op::$op, &[a]))
            }) }
        }
        (ffi::$slot, slot::<T> as *mut c_void)
    }),+]};
}

unsafe extern "C" fn power(
    a: *mut PyObject,
    b: *mut PyObject,
    modulus: *mut PyObject,
) -> *mut PyObject {
    // SAFETY: Python calls this as a slot, with these arguments.
    unsafe {
        enter(|py| match borrow(py, modulus).is_none() {
            true => {
                rarer_binary(Op::Pow, [&borrow(py, a), &borrow(py, b)], &|a, b| a.pow(b, py.None()))
            }
            false => Ok(py.NotImplemented().into_bound(py)),
        })
    }
}

unsafe extern "C" fn compare<T: NativeArithmetic>(
    a: *mut PyObject,
    b: *mut PyObject,
    how: c_int,
) -> *mut PyObject {
    let how = CompareOp::from_raw(how).unwrap_or(CompareOp::Eq);
    let op = match how {
        CompareOp::Lt => Op::Less,
        CompareOp::Le => Op::LessEqual,
        CompareOp::Eq => Op::Equal,
        CompareOp::Ne => Op::NotEqual,
        CompareOp::Gt => Op::Greater,
        CompareOp::Ge => Op::GreaterEqual,
    };
    // SAFETY: Python calls this as a slot, with these arguments.
    unsafe {
        enter(|py| {
            binary::<T>(op, [&borrow(py, a), &borrow(py, b)], &|a, b| a.rich_compare(b, how))
        })
    }
}

/// Calls `convert` with the Python number that has the value of the scalar `this`.
///
/// # Safety
/// Python passed `this` to the slot that is running, of one of the classes of scalars.
#[inline]
unsafe fn with_item(
    this: *mut PyObject,
    convert: impl for<'py> FnOnce(Object<'py>) -> PyResult<Object<'py>>,
) -> *mut PyObject {
    // SAFETY: Python holds its lock while a slot runs, and keeps `this` alive.
    unsafe {
        enter(|py| {
            let value = scalar_of(&borrow(py, this))?.value();
            Ok(convert(PythonNumber(value.to_scalar()).into_bound_py_any(py)?)?)
        })
    }
}

unsafe extern "C" fn index(this: *mut PyObject) -> *mut PyObject {
    // SAFETY: Python calls this as a slot of a scalar.
    unsafe { with_item(this, |item| Ok(item)) }
}

/// As in NumPy, a complex scalar converts to a real number with a warning.
fn real_part(item: Object<'_>) -> PyResult<Object<'_>> {
    if !item.is_exact_instance_of::<pyo3::types::PyComplex>() {
        return Ok(item);
    }
    crate::array::input::warn_of_lost_parts(item.py(), DType::C128, DType::F64)?;
    item.getattr("real")
}

unsafe extern "C" fn int(this: *mut PyObject) -> *mut PyObject {
    // SAFETY: Python calls this as a slot of a scalar, and the conversion gives a new reference.
    unsafe {
        with_item(this, |it| {
            Bound::from_owned_ptr_or_err(it.py(), ffi::PyNumber_Long(real_part(it)?.as_ptr()))
        })
    }
}

unsafe extern "C" fn float(this: *mut PyObject) -> *mut PyObject {
    // SAFETY: Python calls this as a slot of a scalar, and the conversion gives a new reference.
    unsafe {
        with_item(this, |it| {
            Bound::from_owned_ptr_or_err(it.py(), ffi::PyNumber_Float(real_part(it)?.as_ptr()))
        })
    }
}

unsafe extern "C" fn truth<T: NativeArithmetic>(this: *mut PyObject) -> c_int {
    // SAFETY: Python calls this as a slot, and so with its lock, on a live object.
    let this = unsafe { borrow(Python::assume_attached(), this) };
    ScalarRef::of_type(&this, T::DTYPE).is_some_and(|it| it.value().get::<T>() != T::default())
        as c_int
}

/// That of the equal Python number. A NaN equals nothing, so as in Python it hashes by identity.
unsafe extern "C" fn hash(this: *mut PyObject) -> ffi::Py_hash_t {
    // SAFETY: Python calls this as a slot of a scalar. `index` gives a new reference or an error.
    unsafe {
        let object = borrow(Python::assume_attached(), this);
        if ScalarRef::of(&object).is_some_and(|it| it.value().to_scalar().to_complex().is_nan()) {
            return (this.addr() >> 4) as ffi::Py_hash_t;
        }
        let item = Bound::from_owned_ptr_or_opt(object.py(), index(this));
        item.map_or(-1, |item| ffi::PyObject_Hash(item.as_ptr()))
    }
}

/// Indexes the array with no axes. This is no sequence's slot, which would make scalars iterable.
unsafe extern "C" fn subscript(this: *mut PyObject, key: *mut PyObject) -> *mut PyObject {
    // SAFETY: Python calls this as a slot, with these arguments.
    unsafe { enter(|py| Ok(to_array(&borrow(py, this), None, None)?.get_item(borrow(py, key))?)) }
}

unsafe extern "C" fn deallocate<T: NativeArithmetic>(this: *mut PyObject) {
    // SAFETY: Python calls this once, for a scalar of `T` whose memory is from `PyObject_Malloc`, and
    // which owns a reference to its class.
    unsafe {
        let (py, queue) = (Python::assume_attached(), (*this.cast::<ScalarObject>()).queue.take());
        if !FREE[T::DTYPE as usize].push(py, this) {
            let class = ffi::Py_TYPE(this);
            ffi::PyObject_Free(this.cast());
            ffi::Py_DECREF(class.cast());
        }
        drop(queue);
    }
}

/// `isinstance` asks an object for its `__class__`, so with this it takes a scalar for NumPy's.
unsafe extern "C" fn numpy_class(this: *mut PyObject, _: *mut c_void) -> *mut PyObject {
    // SAFETY: Python calls this as the getter of an attribute of `this`.
    unsafe {
        enter(|py| {
            let dtype = scalar_of(&borrow(py, this))?.dtype;
            Ok(Numpy::get(py)?.scalar_type(py, dtype).clone())
        })
    }
}

/// The slots of the class for `T`, with the entry that ends such a list.
pub(super) fn of<T: NativeArithmetic>(extends_numpy: bool) -> Vec<ffi::PyType_Slot> {
    let mut slots = vec![
        (ffi::Py_tp_dealloc, deallocate::<T> as *mut c_void),
        (ffi::Py_tp_richcompare, compare::<T> as *mut c_void),
        (ffi::Py_tp_hash, hash as *mut c_void),
        (ffi::Py_nb_power, power as *mut c_void),
        (ffi::Py_nb_bool, truth::<T> as *mut c_void),
        (ffi::Py_nb_int, int as *mut c_void),
        (ffi::Py_nb_float, float as *mut c_void),
        (ffi::Py_mp_subscript, subscript as *mut c_void),
    ];
    slots.extend(T::DTYPE.is_integer().then_some((ffi::Py_nb_index, index as *mut c_void)));
    if !extends_numpy {
        let (name, end) = (c"__class__".as_ptr(), ffi::PyGetSetDef::default());
        // The class keeps a pointer to the list.
        let getters = Box::new([ffi::PyGetSetDef { name, get: Some(numpy_class), ..end }, end]);
        slots.push((ffi::Py_tp_getset, Box::into_raw(getters).cast()));
    }
    slots.extend(unary_slots!(
        Py_nb_negative Negative, Py_nb_positive Positive, Py_nb_absolute Abs, Py_nb_invert BitwiseInvert
    ));
    slots.extend(binary_slots!(
        Py_nb_add Add add, Py_nb_subtract Subtract sub, Py_nb_multiply Multiply mul,
        Py_nb_true_divide Divide div, Py_nb_floor_divide FloorDivide floor_div,
        Py_nb_remainder Remainder rem, Py_nb_and BitwiseAnd bitand, Py_nb_or BitwiseOr bitor,
        Py_nb_xor BitwiseXor bitxor, Py_nb_lshift BitwiseLeftShift lshift,
        Py_nb_rshift BitwiseRightShift rshift
    ));
    slots.push((0, std::ptr::null_mut()));
    slots.into_iter().map(|(slot, pfunc)| ffi::PyType_Slot { slot, pfunc }).collect()
}
