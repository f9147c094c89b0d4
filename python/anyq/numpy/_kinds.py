"""NumPy's other names for types, its abstract types, and questions about what an object is."""

import math
from typing import Any

import numpy
from numpy import (
    False_,
    True_,
    bool_,
    byte,
    cdouble,
    complexfloating,
    csingle,
    double,
    euler_gamma,
    floating,
    generic,
    half,
    inexact,
    int_,
    intc,
    integer,
    intp,
    isscalar,
    issubdtype,
    iterable,
    longlong,
    ndindex,
    number,
    promote_types,
    short,
    signedinteger,
    single,
    ubyte,
    uint,
    uintc,
    uintp,
    ulonglong,
    unsignedinteger,
    ushort,
)

from . import _native
from ._native import asarrays, ndarray
from ._support import axes_of, default_float, on_host
from ._typing import ArrayLike, Ints

__all__ = [
    "False_",
    "True_",
    "binary_repr",
    "bool_",
    "byte",
    "byte_bounds",
    "cdouble",
    "common_type",
    "complexfloating",
    "csingle",
    "double",
    "euler_gamma",
    "floating",
    "generic",
    "half",
    "inexact",
    "int_",
    "intc",
    "integer",
    "intp",
    "iscomplexobj",
    "isfortran",
    "isrealobj",
    "isscalar",
    "issubdtype",
    "iterable",
    "longlong",
    "ndim",
    "ndindex",
    "number",
    "promote_types",
    "shape",
    "short",
    "signedinteger",
    "single",
    "size",
    "ubyte",
    "uint",
    "uintc",
    "uintp",
    "ulonglong",
    "unsignedinteger",
    "ushort",
]


def shape(a: ArrayLike) -> tuple[int, ...]:
    """The lengths of an array, or of what :func:`asarray` would make of `a`.

    >>> np.shape([[1, 2, 3]])
    (1, 3)
    """
    if isinstance(a, list | tuple) and any(isinstance(it, ndarray | list | tuple) for it in a):
        first, *others = map(shape, a)
        if any(other != first for other in others):
            raise ValueError("the sequence has an inhomogeneous shape")
        return (len(a), *first)
    return a.shape if isinstance(a, ndarray) else numpy.shape(a)


def ndim(a: ArrayLike) -> int:
    """The number of axes.

    >>> np.ndim([[1, 2, 3]])
    2
    """
    return len(shape(a))


def size(a: ArrayLike, axis: Ints | None = None) -> int:
    """The number of elements, or of entries along `axis`.

    >>> np.size([[1, 2, 3]])
    3
    """
    extents = shape(a)
    return math.prod(extents[at] for at in axes_of(axis, len(extents)))


def iscomplexobj(x: ArrayLike) -> bool:
    """Whether the type is complex, whatever the values."""
    return numpy.dtype(getattr(x, "dtype", None) or asarrays(x)[0].dtype).kind == "c"


def isrealobj(x: ArrayLike) -> bool:
    """Whether the type is not complex, whatever the values."""
    return not iscomplexobj(x)


def isfortran(a: ndarray) -> bool:
    """Whether the array is contiguous in column-major order and not in row-major order."""
    return bool(a.flags.fnc)


def common_type(*arrays: ndarray) -> Any:
    """The floating-point type that holds all the arrays. Integers count as the widest."""
    types = (default_float(x) if x.dtype.kind in "iu" else x.dtype for x in asarrays(*arrays))
    return numpy.common_type(*(numpy.empty(0, dtype) for dtype in types))


def binary_repr(num: Any, width: int | None = None) -> str:
    """An integer in base 2. With `width`, a negative one is in two's complement."""
    return numpy.binary_repr(on_host(num), width)


def byte_bounds(a: ndarray) -> tuple[int, int]:
    """The address of the array's lowest byte, and the one after its highest.

    Like any address that leaves anyq, this ends fusion for the array's memory.
    """
    lowest = _native.addresses(a)[0]
    steps = ((extent - 1) * abs(stride) for extent, stride in zip(a.shape, a.strides, strict=True))
    return lowest, lowest + (sum(steps) + a.itemsize if a.size else 0)
