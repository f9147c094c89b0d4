"""Other shapes for an array's elements: views, and joined or repeated copies."""

import operator
from collections.abc import Sequence

import numpy
from numpy import broadcast_shapes
from numpy.exceptions import AxisError

from .._errors import both
from . import _native
from ._native import asarrays, ndarray, operands, to_scalar
from ._support import check_subok, into, kept_scalar, on_host, portable
from ._typing import ArrayLike, DTypeLike, Ints

__all__ = [
    "broadcast_arrays",
    "broadcast_shapes",
    "broadcast_to",
    "concat",
    "concatenate",
    "diagonal",
    "expand_dims",
    "flip",
    "matrix_transpose",
    "moveaxis",
    "permute_dims",
    "ravel",
    "repeat",
    "reshape",
    "roll",
    "squeeze",
    "stack",
    "swapaxes",
    "tile",
    "transpose",
    "unstack",
]


def reshape(
    a: ArrayLike, /, shape: Ints, order: str | None = "C", *, copy: bool | None = None
) -> ndarray:
    """The same elements in another shape. One length may be -1, and is then worked out.

    The result is a view if possible. `copy=True` always copies, and `copy=False` never does.

    >>> np.reshape(np.arange(6), (2, -1))
    array([[0, 1, 2],
           [3, 4, 5]])
    """
    if copy is False:  # converting host memory would copy it
        a = _native.asarray(a, None, None, False, (None, None, None, None))
    return kept_scalar(a, _native.reshape(a, shape, order, copy))


def ravel(a: ArrayLike, order: str | None = "C") -> ndarray:
    """Flattens `a` to one axis, row by row unless `order` is given. It is a view if possible.

    >>> np.ravel([[1, 2], [3, 4]])
    array([1, 2, 3, 4])
    """
    (x,) = asarrays(a)
    if order in ("K", "k"):
        strides = x.strides
        x, order = transpose(x, sorted(range(x.ndim), key=lambda axis: -abs(strides[axis]))), "C"
    flat = _native.reshape(x, -1, order, None)
    return flat if flat._flags()[0] else flat.copy()


def transpose(a: ArrayLike, axes: Ints | None = None) -> ndarray:
    """A view whose axis `i` is `axes[i]` of `a`. By default the axes are reversed.

    >>> np.transpose([[1, 2, 3], [4, 5, 6]])
    array([[1, 4],
           [2, 5],
           [3, 6]])
    """
    return kept_scalar(a, asarrays(a)[0].T if axes is None else _native.permute_dims(a, axes))


permute_dims = transpose


def matrix_transpose(x: ArrayLike, /) -> ndarray:
    """A view with the last two axes exchanged."""
    return asarrays(x)[0].mT


def swapaxes(a: ArrayLike, axis1: int, axis2: int) -> ndarray:
    """A view with two axes exchanged.

    >>> np.swapaxes(np.ones((2, 3, 4)), 0, 1).shape
    (3, 2, 4)
    """
    return _native.swapaxes(a, axis1, axis2)


def moveaxis(a: ArrayLike, source: Ints, destination: Ints) -> ndarray:
    """A view with the axes `source` at the positions `destination`, and the others in order.

    >>> np.moveaxis(np.ones((2, 3, 4)), 0, -1).shape
    (3, 4, 2)
    """
    return _native.moveaxis(a, source, destination)


def expand_dims(a: ArrayLike, axis: Ints = 0) -> ndarray:
    """A view with new axes of length 1, at these positions of the result.

    >>> np.expand_dims(np.ones(3), 0).shape
    (1, 3)
    """
    return _native.expand_dims(a, axis)


def squeeze(a: ArrayLike, axis: Ints | None = None) -> ndarray:
    """A view without these axes of length 1, or by default without any such.

    >>> np.squeeze(np.ones((1, 3, 1))).shape
    (3,)
    """
    return kept_scalar(a, _native.squeeze(a, axis))


def flip(m: ArrayLike, axis: Ints | None = None) -> ndarray:
    """A view that runs backwards along `axis`, or by default along all.

    >>> np.flip([1, 2, 3])
    array([3, 2, 1])
    """
    return to_scalar(_native.flip(m, axis))


def diagonal(a: ArrayLike, offset: int = 0, axis1: int = 0, axis2: int = 1) -> ndarray:
    """A view of the elements whose position on `axis2` is `offset` more than that on `axis1`.

    They lie along a new last axis. Unlike NumPy's, the view can be written.

    >>> np.diagonal([[1, 2], [3, 4]])
    array([1, 4])
    """
    return _native.diagonal(a, offset, axis1, axis2)


def unstack(x: ArrayLike, /, *, axis: int = 0) -> tuple[ndarray, ...]:
    """One view for each entry along `axis`, without that axis; of a vector, its scalars."""
    return tuple(map(to_scalar, _native.unstack(x, axis)))


def broadcast_to(array: ArrayLike, shape: Ints, subok: bool = False) -> ndarray:
    """A view that repeats `array` to fill `shape`. It is read-only if anything is repeated.

    >>> np.broadcast_to([1, 2], (2, 2))
    array([[1, 2],
           [1, 2]])
    """
    check_subok(subok, array)
    return _native.broadcast_to(array, shape)


def broadcast_arrays(*args: ArrayLike, subok: bool = False) -> tuple[ndarray, ...]:
    """Views of the arrays that all have their common shape.

    >>> [x.shape for x in np.broadcast_arrays(np.ones(3), np.ones((2, 1)))]
    [(2, 3), (2, 3)]
    """
    check_subok(subok, *args)
    return _native.broadcast_arrays(asarrays(*args))


def _parts(
    arrays: Sequence[ArrayLike], out: ndarray | None, dtype: DTypeLike, casting: str
) -> Sequence[ndarray]:
    """The arrays to be joined, in the type that was asked for."""
    if not hasattr(arrays, "__getitem__"):
        raise TypeError(f"the arrays to join must be a sequence, not {type(arrays).__name__}")
    if not (parts := asarrays(*arrays)):
        raise both(ValueError, TypeError)("need at least one array to join")
    if out is not None and dtype is not None:
        raise TypeError("give either out or dtype, not both")
    if out is None and dtype is None and casting == "same_kind":
        return parts
    if dtype is None:
        dtype = numpy.result_type(*(part.dtype for part in parts)) if out is None else out.dtype
        dtype = portable(dtype)
    return [part.astype(dtype, casting=casting, copy=False) for part in parts]


def concat(
    arrays: Sequence[ArrayLike],
    /,
    axis: int | None = 0,
    out: ndarray | None = None,
    *,
    dtype: DTypeLike = None,
    casting: str = "same_kind",
) -> ndarray:
    """Joins arrays along an existing axis. With `axis=None` it flattens them first.

    >>> np.concatenate([[1, 2], [3]])
    array([1, 2, 3])
    """
    parts = _parts(arrays, out, dtype, casting)
    if axis is not None and not parts[0].ndim:
        raise both(AxisError, TypeError)("zero-dimensional arrays cannot be concatenated")
    return into(out, _native.concat(parts, axis))


concatenate = concat


def stack(
    arrays: Sequence[ArrayLike],
    axis: int = 0,
    out: ndarray | None = None,
    *,
    dtype: DTypeLike = None,
    casting: str = "same_kind",
) -> ndarray:
    """Joins arrays of one shape along a new axis.

    >>> np.stack([[1, 2], [3, 4]], axis=1)
    array([[1, 3],
           [2, 4]])
    """
    return into(out, _native.stack(_parts(arrays, out, dtype, casting), axis))


def roll(a: ArrayLike, shift: Ints, axis: Ints | None = None) -> ndarray:
    """Shifts the elements along `axis`. Those that fall off one end come back at the other.

    Without `axis`, it shifts the flattened array and keeps the shape.

    >>> np.roll([1, 2, 3, 4], 1)
    array([4, 1, 2, 3])
    """
    (x,), steps = asarrays(a), on_host(shift)
    if (rank := numpy.ndim(steps)) > 1:
        raise ValueError(f"shift is a number or a sequence of them, not of {rank} dimensions")
    steps = steps if rank else [steps]
    # Any integer will do, and every extent divides the size.
    return _native.roll(x, [operator.index(step) % (x.size or 1) for step in steps], axis)


def tile(A: ArrayLike, reps: Ints) -> ndarray:
    """The whole array repeated so many times along each axis, counted from the last.

    >>> np.tile([1, 2], 3)
    array([1, 2, 1, 2, 1, 2])
    """
    return _native.tile(A, reps)


def repeat(a: ArrayLike, repeats: ArrayLike, axis: int | None = None) -> ndarray:
    """Repeats each element, or each entry along `axis`. `repeats` is one count, or one for each.

    >>> np.repeat([1, 2], 3)
    array([1, 1, 1, 2, 2, 2])
    """
    x, counts = operands(a, repeats)
    if not isinstance(x, ndarray):
        x, counts = asarrays(x, counts)
    if isinstance(counts, ndarray) and counts.size == 0:
        counts = counts.astype("int64")
    return _native.repeat(x, counts, axis)
