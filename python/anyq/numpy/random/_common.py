"""What the two kinds of generator share."""

import math
import numbers
import operator
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy

from ..._anyq import SyclQueue
from .. import _native
from .._native import ndarray
from .._support import SCALARS, portable
from .._typing import ArrayLike, DTypeLike, Ints, Number

#: The types of number that NumPy's generators take as they are.
NUMBERS = frozenset({int, float, *SCALARS})

# SciPy, pandas and scikit-learn take only a generator that extends NumPy's. Every method is ours,
# with other types, so type checkers are not told.
if TYPE_CHECKING:
    NumpysGenerator: TypeAlias = object
    NumpysRandomState: TypeAlias = object
else:
    NumpysGenerator, NumpysRandomState = numpy.random.Generator, numpy.random.RandomState


def on_queue(x: ArrayLike, queue: SyclQueue, usm_type: str, dtype: DTypeLike = None) -> ndarray:
    """Host data, copied to `queue`. An array of ours stays where it is."""
    place = (None, None, None, None) if isinstance(x, ndarray) else (queue, usm_type, None, None)
    return _native.asarray(x, dtype, None, None, place)


def operand(x: ArrayLike, queue: SyclQueue, usm_type: str) -> Number:
    """A parameter as a number, or else as an array."""
    if type(x) in (float, int):
        return x
    if isinstance(x, numpy.generic | numpy.ndarray) and x.ndim == 0:
        x = x.item()
    return x if isinstance(x, numbers.Number) else on_queue(x, queue, usm_type)


def on_host(x: Any) -> Any:
    return _native.download(x) if isinstance(x, ndarray) else x


def delivered(drawn: Any, queue: SyclQueue, usm_type: str, dtype: DTypeLike = None) -> Any:
    """What NumPy has drawn, as ours: an array or a scalar on `queue`, or else a Python number."""
    if type(drawn) in (numpy.float64, numpy.complex128) and dtype is None:
        dtype = None if queue.sycl_device.has_aspect_fp64 else portable(drawn.dtype)
    if dtype is None:
        return _native.delivered(drawn, (queue, usm_type, None, None))
    array = on_queue(drawn, queue, usm_type, dtype)
    return array if isinstance(drawn, numpy.ndarray) else _native.to_scalar(array)


def is_few(size: Ints, queue: SyclQueue) -> bool:
    """Whether so many uniform `float64` numbers are quicker drawn on the host."""
    return math.prod(shape_of(size)) <= _native.FEW_DRAWS and queue.sycl_device.has_aspect_fp64


def is_single(size: Ints | None, *parameters: Number) -> bool:
    """Whether NumPy would draw one number, and not an array."""
    return size is None and not any(getattr(x, "ndim", 0) for x in parameters)


def shape_of(size: Ints | None, *parameters: Number) -> tuple[int, ...]:
    """The shape that `size` names, or without one, that of the parameters together."""
    if type(size) is int and size >= 0:
        return (size,)
    if size is None:
        return numpy.broadcast_shapes(*(x.shape for x in parameters if isinstance(x, ndarray)))
    extents: Any = size if numpy.iterable(size) else [size]
    shape = tuple(map(operator.index, extents))
    if any(extent < 0 for extent in shape):
        raise ValueError(f"negative dimensions are not allowed: {shape}")
    return shape


def has_no_numbers(x: Any) -> bool:
    """Whether `x` holds what no device array can, such as strings."""
    return not isinstance(x, ndarray) and numpy.asarray(x).dtype.kind not in "biufc"
