"""Data types and constants, which are NumPy's own objects, and questions about types."""

import builtins
from typing import Any

import numpy
from numpy import (
    bool,
    complex64,
    complex128,
    dtype,
    e,
    float16,
    float32,
    float64,
    inf,
    int8,
    int16,
    int32,
    int64,
    isdtype,
    nan,
    newaxis,
    pi,
    uint8,
    uint16,
    uint32,
    uint64,
)

from . import _native
from ._native import ndarray
from ._support import is_ours, kept_scalar
from ._typing import ArrayLike, DeviceLike, DTypeLike

__all__ = [
    "astype",
    "bool",
    "can_cast",
    "complex64",
    "complex128",
    "dtype",
    "e",
    "finfo",
    "float16",
    "float32",
    "float64",
    "iinfo",
    "inf",
    "int8",
    "int16",
    "int32",
    "int64",
    "isdtype",
    "nan",
    "newaxis",
    "pi",
    "result_type",
    "uint8",
    "uint16",
    "uint32",
    "uint64",
]


def _type_of(x: ArrayLike) -> Any:
    return x.dtype if isinstance(x, ndarray | numpy.ndarray | numpy.generic) else x


def _check_values(x: ndarray, dtype: DTypeLike) -> None:
    """Raises unless `dtype` holds every element of `x` exactly. It waits."""
    target = _native.dtype_for(dtype, x)
    source = x if target.kind == "c" else x.real
    converted = _native.astype(source, target, None, "unsafe")
    back = converted if x.dtype.kind == "c" else converted.real
    # The first comparison finds a change of sign, and the second digits that it would round away.
    is_kept = (converted == x) & (_native.astype(back, x.dtype, None, "unsafe") == x)
    if not (is_kept | (x != x) & (converted != converted)).all():
        raise ValueError(f"casting is 'same_value', but {target} does not hold every element")


def astype(
    x: ArrayLike,
    dtype: DTypeLike,
    /,
    *,
    order: str | None = "K",
    casting: str = "unsafe",
    copy: builtins.bool = True,
    device: DeviceLike = None,
) -> ndarray:
    """`x` with its elements converted to `dtype`, which the rule `casting` must allow.

    Integers wrap and fractions are dropped. With `copy=False`, an array that needs no change is
    returned itself.

    >>> np.astype(np.array([1.7, -1.7]), int)
    array([ 1, -1])
    """
    dtype = float if dtype is None else dtype
    request = (device, None, None, None)
    if casting == "same_value":
        _check_values(_native.asarrays(x)[0], dtype)
        casting = "unsafe"
    if copy and device is None:
        return kept_scalar(x, _native.astype(x, dtype, order, casting))
    (array,) = _native.asarrays(x)
    if casting != "unsafe" and array.dtype != dtype:
        array, copy = _native.astype(array, dtype, order, casting), False
    return kept_scalar(x, _native.asarray(array, dtype, order, copy or None, request))


def can_cast(from_: DTypeLike, to: DTypeLike, casting: str = "safe") -> builtins.bool:
    """Whether the rule `casting` allows a conversion from a type, or an array's, to another."""
    return numpy.can_cast(_type_of(from_), to, casting)  # type: ignore[arg-type]


def result_type(*arrays_and_dtypes: Any) -> numpy.dtype[Any]:
    """The type in which arrays, types and numbers combine, as far as the arrays' device has it.

    >>> np.result_type(np.int8, np.float32)
    dtype('float32')
    """
    result = numpy.result_type(*map(_type_of, arrays_and_dtypes))
    if widest := {"d": float, "D": complex}.get(result.char):
        for x in arrays_and_dtypes:
            if is_ours(x):
                return _native.dtype_for(widest, x)
    return result


class finfo:
    """The limits of a floating-point type, or of an array's; for a complex type, of its parts.

    It has the attributes of `numpy.finfo`, as Python's numbers.

    >>> np.finfo(np.float32).eps
    1.1920928955078125e-07
    """

    bits: int
    eps: float
    max: float
    min: float
    smallest_normal: float
    dtype: numpy.dtype[Any]

    def __init__(self, dtype: DTypeLike) -> None:
        self._limits = numpy.finfo(_type_of(dtype))

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        value = getattr(self._limits, name)
        return value.item() if isinstance(value, numpy.generic) else value

    def __repr__(self) -> str:
        return repr(self._limits)


def iinfo(int_type: DTypeLike) -> "numpy.iinfo[Any]":
    """The limits of an integer type, or of an array's: `bits`, `min`, `max` and `dtype`.

    >>> np.iinfo(np.int8).max
    127
    """
    return numpy.iinfo(_type_of(int_type))
