//! The class `ndarray`: attributes, operators and indexing. `_methods.py` adds the methods that
//! forward to functions of the namespace.

#![allow(unsafe_op_in_unsafe_fn, reason = "the slots that PyO3 generates inside our macro trip it")]

use super::arguments::{ArrayArg, Ints, Named, Truth};
use super::dtype::{DTypeArg, Numpy, dtype_object};
use super::elementwise::apply_to_objects;
use super::index::{coordinates, element, set_element, with_index};
use super::input::{Number, is_operand, with_assigned, with_inputs};
use super::output::{Computed, Output};
use super::place::{Device, Request};
use super::rows::Rows;
use super::transfer::to_array;
use super::versions::{Change, Versions};
use super::{creation, exposure};
use crate::context::SyclContext;
use crate::convert::{Object, type_name};
use crate::device::SyclDevice;
use crate::error::{Error, Result, raise};
use crate::queue::SyclQueue;
use anyq_array::{Array, Casting, DType, Index, Op, Order, apply_into};
use anyq_runtime::{Lock, UsmKind};
use pyo3::exceptions::{PyIndexError, PyTypeError};
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::{PyComplex, PyFloat, PyInt, PyString, PyTuple};
use std::ffi::c_int;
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
    base: OnceLock<Py<PyAny>>,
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

    fn redefine(&self, change: Change<'_>) -> Result<()> {
        let mut later = self.later.get_or_init(Box::default).lock();
        let version = later.change(&self.first, self.array(), change)?;
        self.latest.store(std::ptr::from_ref(version).cast_mut(), Release);
        Ok(())
    }

    /// The value of an array with no axes, converted by the Python type `T`.
    fn number<'py, T: pyo3::PyTypeInfo>(this: &Bound<'py, Self>) -> PyResult<Object<'py>> {
        this.py().get_type::<T>().call1((this.extract::<Number>()?,))
    }
}

/// What `compute` gives, or `NotImplemented` if `other` is not for us to deal with.
#[inline]
fn if_operand<'py>(
    other: &Object<'py>,
    compute: impl FnOnce() -> Result<Object<'py>>,
) -> Result<Object<'py>> {
    if is_operand(other)? {
        compute()
    } else {
        Ok(other.py().NotImplemented().into_bound(other.py()))
    }
}

#[inline(never)]
fn binary<'py>(op: Op, left: &Object<'py>, right: &Object<'py>) -> Result<Object<'py>> {
    apply_to_objects(op, &[left, right])
}

#[inline]
fn compare<'py>(op: Op, this: &Bound<'py, Ndarray>, other: &Object<'py>) -> Result<Object<'py>> {
    if is_operand(other)? {
        return binary(op, this, other);
    } else if !matches!(op, Op::Equal | Op::NotEqual) {
        return Ok(this.py().NotImplemented().into_bound(this.py()));
    }
    let foreign = this.py().import("anyq.numpy._foreign")?;
    Ok(foreign.call_method1("compare", (this, other, op == Op::Equal))?)
}

fn in_place(op: Op, this: &Bound<'_, Ndarray>, other: &Object<'_>) -> Result<()> {
    let py = other.py();
    if !is_operand(other)? && !other.is_instance(Numpy::get(py)?.ndarray.bind(py))? {
        raise!(Type, "cannot {op} an array and {} in place", type_name(other));
    }
    let output = this.get().array();
    with_inputs(&[this, other], |inputs| apply_into(op, inputs, output, Casting::SameKind))
}

/// `pow` of two objects, of which `other` is not known to be an operand. Arrays take no modulus.
fn power<'py>(
    [left, right]: [&Object<'py>; 2],
    other: &Object<'py>,
    modulus: &Object<'py>,
) -> Result<Object<'py>> {
    match modulus.is_none() {
        true => if_operand(other, || binary(Op::Pow, left, right)),
        false => Ok(other.py().NotImplemented().into_bound(other.py())),
    }
}

/// PyO3 takes one block of methods, so this puts the operators' slots into it.
macro_rules! with_operators {
    (
        unary: $($unary:ident $unary_op:ident),+;
        comparison: $($compare:ident $compare_op:ident),+;
        binary: $($forward:ident $reflected:ident $in_place:ident $op:ident),+;
        impl Ndarray { $($methods:tt)* }
    ) => {
        #[pymethods]
        impl Ndarray {
            $(fn $unary<'py>(this: &Bound<'py, Self>) -> Result<Object<'py>> {
                apply_to_objects(Op::$unary_op, &[this])
            })+

            $(fn $compare<'py>(this: &Bound<'py, Self>, other: &Object<'py>) -> Result<Object<'py>> {
                compare(Op::$compare_op, this, other)
            })+

            $(
                fn $forward<'py>(this: &Bound<'py, Self>, other: &Object<'py>) -> Result<Object<'py>> {
                    if_operand(other, || binary(Op::$op, this, other))
                }

                fn $reflected<'py>(this: &Bound<'py, Self>, other: &Object<'py>) -> Result<Object<'py>> {
                    if_operand(other, || binary(Op::$op, other, this))
                }

                fn $in_place(this: &Bound<'_, Self>, other: &Object<'_>) -> Result<()> {
                    in_place(Op::$op, this, other)
                }
            )+

            $($methods)*
        }
    };
}

with_operators! {
    unary: __neg__ Negative, __pos__ Positive, __abs__ Abs, __invert__ BitwiseInvert;
    comparison: __eq__ Equal, __ne__ NotEqual, __lt__ Less, __le__ LessEqual, __gt__ Greater,
        __ge__ GreaterEqual;
    binary:
        __add__ __radd__ __iadd__ Add,
        __sub__ __rsub__ __isub__ Subtract,
        __mul__ __rmul__ __imul__ Multiply,
        __truediv__ __rtruediv__ __itruediv__ Divide,
        __floordiv__ __rfloordiv__ __ifloordiv__ FloorDivide,
        __mod__ __rmod__ __imod__ Remainder,
        __and__ __rand__ __iand__ BitwiseAnd,
        __or__ __ror__ __ior__ BitwiseOr,
        __xor__ __rxor__ __ixor__ BitwiseXor,
        __lshift__ __rlshift__ __ilshift__ BitwiseLeftShift,
        __rshift__ __rrshift__ __irshift__ BitwiseRightShift;

    impl Ndarray {
        #[new]
        #[pyo3(signature = (
            shape, dtype=None, buffer=None, offset=0, strides=None, order=None, device=None,
            usm_type=None, sycl_queue=None
        ))]
        #[allow(clippy::too_many_arguments, reason = "the signature is dpnp's")]
        fn new(
            shape: Ints,
            dtype: Option<DTypeArg>,
            buffer: Option<&Object<'_>>,
            offset: isize,
            strides: Option<Ints>,
            order: Option<Named<Order>>,
            device: Option<&Object<'_>>,
            usm_type: Option<Named<UsmKind>>,
            sycl_queue: Option<&SyclQueue>,
        ) -> Result<Self> {
            // `usm_ndarray` takes the kind of new memory in place of a buffer.
            let (buffer, usm_type) = match (buffer, usm_type) {
                (Some(kind), None) if kind.is_instance_of::<PyString>() => (None, Some(kind.extract()?)),
                given => given,
            };
            let request = Request::new(device, usm_type, sycl_queue)?;
            let layout = (strides.as_deref(), offset, order);
            let made = Self::from(creation::construct(&shape.sizes()?, dtype, buffer, layout, &request)?);
            buffer.inspect(|buffer| made.set_base(buffer));
            Ok(made)
        }

        /// The extent of each axis. Assigning to it reshapes the array in place.
        #[getter]
        fn shape<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
            PyTuple::new(py, self.array().shape())
        }

        #[setter]
        fn set_shape(&self, shape: Ints) -> Result<()> {
            self.redefine(Change::Shape(&shape))
        }

        /// The bytes between neighbours along each axis.
        #[getter]
        fn strides<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
            PyTuple::new(py, self.array().strides())
        }

        #[setter]
        fn set_strides(&self, strides: Ints) -> Result<()> {
            self.redefine(Change::Strides(&strides))
        }

        /// The number of axes.
        #[getter]
        fn ndim(&self) -> usize {
            self.array().ndim()
        }

        /// The number of elements.
        #[getter]
        fn size(&self) -> usize {
            self.array().size()
        }

        /// The type of the elements, as NumPy's own object.
        #[getter]
        fn dtype<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
            dtype_object(py, self.array().dtype()).cloned()
        }

        /// The bytes in one element.
        #[getter]
        fn itemsize(&self) -> usize {
            self.array().dtype().size()
        }

        /// The bytes in all the elements.
        #[getter]
        fn nbytes(&self) -> usize {
            self.size() * self.itemsize()
        }

        /// Where the array is, in the form that `device=` takes.
        #[getter]
        fn device(&self) -> Device {
            Device(self.array().queue().clone())
        }

        /// The queue on which operations on the array run.
        #[getter]
        fn sycl_queue(&self) -> SyclQueue {
            SyclQueue(self.array().queue().clone())
        }

        /// The device of `sycl_queue`.
        #[getter]
        fn sycl_device(&self) -> SyclDevice {
            SyclDevice(self.array().queue().device().clone())
        }

        /// The context of `sycl_queue`.
        #[getter]
        fn sycl_context(&self) -> SyclContext {
            SyclContext(self.array().queue().context().clone())
        }

        /// The kind of memory: `"device"`, `"shared"` or `"host"`.
        #[getter]
        fn usm_type(&self) -> &'static str {
            self.array().usm_kind().name()
        }

        /// The USM from the view's lowest byte to its highest. While that object lives, operations
        /// on the array are not deferred.
        #[getter]
        fn data<'py>(&self, py: Python<'py>) -> Result<Object<'py>> {
            Ok(exposure::memory(py, self)?.into_object(py)?)
        }

        /// A view with the axes reversed.
        #[getter(T)]
        fn transposed(this: &Bound<'_, Self>) -> Self {
            Self::derived(this.get().array().transpose(), this)
        }

        /// A view with the last two axes exchanged.
        #[getter(mT)]
        fn matrix_transposed(this: &Bound<'_, Self>) -> Result<Self> {
            Ok(Self::derived(this.get().array().matrix_transpose()?, this))
        }

        /// The object that owns the memory, if this array is a view, and else `None`.
        #[getter]
        pub fn base(&self) -> Option<&Py<PyAny>> {
            self.base.get()
        }

        /// A view of the real parts; for a real array, the array itself.
        #[getter]
        fn real<'py>(this: &Bound<'py, Self>) -> Result<Object<'py>> {
            match this.get().array() {
                array if array.dtype().is_complex() => array.real_view().into_view(this),
                _ => Ok(this.clone().into_any()),
            }
        }

        #[setter]
        fn set_real(&self, value: &Object<'_>) -> Result<()> {
            let parts = self.array().real_view();
            with_assigned(value, &parts, |value| parts.assign(value))
        }

        /// A view of the imaginary parts; for a real array, read-only zeros.
        #[getter]
        fn imag(this: &Bound<'_, Self>) -> Result<Self> {
            Ok(Self::derived(this.get().array().imag_view()?, this))
        }

        #[setter]
        fn set_imag(&self, value: &Object<'_>) -> Result<()> {
            if !self.array().dtype().is_complex() {
                raise!(Type, "an array of {} has no imaginary parts to set", self.array().dtype());
            }
            let parts = self.array().imag_view()?;
            with_assigned(value, &parts, |value| parts.assign(value))
        }

        /// Whether the array is contiguous in C's order, in Fortran's, and writable.
        fn _flags(&self) -> (bool, bool, bool) {
            let array = self.array();
            (array.is_c_contiguous(), array.is_f_contiguous(), array.is_writable())
        }

        fn _set_writable(&self, writable: Truth) -> Result<()> {
            self.redefine(Change::Writable(writable.0))
        }

        fn _set_base(&self, source: &Object<'_>) {
            self.set_base(source);
        }

        /// Waits for the only element.
        fn _item(&self) -> Result<Number> {
            Ok(Number(self.array().item()?.to_scalar()))
        }

        fn __len__(&self) -> Result<usize> {
            let Some(&len) = self.array().shape().first() else { raise!(Type, "len() of a 0-d array") };
            Ok(len)
        }

        fn __iter__(this: &Bound<'_, Self>) -> Result<Rows> {
            if this.get().ndim() == 0 {
                raise!(Type, "iteration over a 0-d array");
            }
            Ok(Rows::new(this))
        }

        fn __getitem__<'py>(this: &Bound<'py, Self>, key: &Object<'py>) -> Result<Object<'py>> {
            let (py, array) = (key.py(), this.get().array());
            if let Some(index) = coordinates(key, array.ndim(), &mut Default::default()) {
                return element(py, array, index);
            }
            with_index(array, key, |index| match array.slice(index) {
                Some(view) => Computed(view).into_view(this),
                None if index.iter().any(|it| matches!(it, Index::Ellipsis)) => array.get(index)?.into_view(this),
                None => Computed(array.get(index)?).into_view(this),
            })
        }

        fn __setitem__(&self, key: &Object<'_>, value: &Object<'_>) -> Result<()> {
            let array = self.array();
            if let Some(index) = coordinates(key, array.ndim(), &mut Default::default()) {
                return set_element(array, index, value);
            }
            with_index(array, key, |index| with_assigned(value, array, |it| array.set(index, it)))
        }

        fn __delitem__(&self, _key: &Object<'_>) -> Result<()> {
            raise!(Value, "cannot delete elements of an array; delete() makes one without them")
        }

        fn __bool__(&self) -> Result<bool> {
            match self.size() {
                1 => Ok(self.array().item()?.get()),
                size => raise!(Value, "the truth value of an array of {size} elements is ambiguous; use any() or all()"),
            }
        }

        fn __int__<'py>(this: &Bound<'py, Self>) -> PyResult<Object<'py>> {
            Self::number::<PyInt>(this)
        }

        fn __float__<'py>(this: &Bound<'py, Self>) -> PyResult<Object<'py>> {
            Self::number::<PyFloat>(this)
        }

        fn __complex__<'py>(this: &Bound<'py, Self>) -> PyResult<Object<'py>> {
            Self::number::<PyComplex>(this)
        }

        fn __index__(this: &Bound<'_, Self>) -> Result<Number> {
            let dtype = this.get().array().dtype();
            if !dtype.is_integer() {
                let message = format!("only an array of integers can be an index, not one of {dtype}");
                return Err(Error::both::<PyTypeError, PyIndexError>(message));
            }
            this.extract()
        }

        fn __pow__<'py>(this: &Bound<'py, Self>, other: &Object<'py>, modulus: &Object<'py>) -> Result<Object<'py>> {
            // NumPy's operator squares, which for booleans gives another type than `pow`.
            let is_two = || other.is_exact_instance_of::<PyInt>() && super::input::small_integer(other) == Some(2);
            if this.get().array().dtype() == DType::Bool && modulus.is_none() && is_two() {
                return apply_to_objects(Op::Square, &[this]);
            }
            power([this, other], other, modulus)
        }

        fn __rpow__<'py>(this: &Bound<'py, Self>, other: &Object<'py>, modulus: &Object<'py>) -> Result<Object<'py>> {
            power([other, this], other, modulus)
        }

        fn __ipow__(this: &Bound<'_, Self>, other: &Object<'_>, modulus: &Object<'_>) -> Result<()> {
            if !modulus.is_none() {
                raise!(Type, "pow() of an array takes no modulus");
            }
            in_place(Op::Pow, this, other)
        }

        fn __matmul__<'py>(&self, other: &Object<'py>) -> Result<Object<'py>> {
            if_operand(other, || Computed(self.array().matmul(&*self.as_operand(other)?)?).into_object(other.py()))
        }

        fn __rmatmul__<'py>(&self, other: &Object<'py>) -> Result<Object<'py>> {
            if_operand(other, || Computed(self.as_operand(other)?.matmul(self.array())?).into_object(other.py()))
        }

        fn __imatmul__(&self, other: &Object<'_>) -> Result<()> {
            let (array, product) = (self.array(), self.array().matmul(&*self.as_operand(other)?)?);
            if product.shape() != array.shape() {
                raise!(Value, "a product of shape {:?} cannot replace an array of {:?}", product.shape(), array.shape());
            } else if !product.dtype().can_cast(array.dtype(), Casting::SameKind) {
                raise!(Type, "a product of {} cannot replace an array of {}", product.dtype(), array.dtype());
            }
            Ok(array.assign(&product)?)
        }

        unsafe fn __getbuffer__(this: Bound<'_, Self>, view: *mut ffi::Py_buffer, flags: c_int) -> Result<()> {
            // SAFETY: Python passes a view to fill in.
            unsafe { exposure::lend(&this, view, flags) }
        }

        unsafe fn __releasebuffer__(&self, view: *mut ffi::Py_buffer) {
            // SAFETY: Python passes, once, a view that `lend` filled in.
            unsafe { exposure::release(view) }
        }
    }
}

impl Ndarray {
    /// `object` as an array, which if new is where this one is.
    #[inline]
    fn as_operand<'py>(&self, object: &Object<'py>) -> Result<ArrayArg<'py>> {
        to_array(object, None, Some(self.array())).map(ArrayArg)
    }
}
