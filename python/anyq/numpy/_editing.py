"""Copies of an array with entries added or left out."""

import math
import operator
from typing import Any

import numpy
from numpy.lib.array_utils import normalize_axis_index

from .._errors import both
from . import _native
from ._creation import arange, array, empty, ones, zeros
from ._native import asarrays, ndarray
from ._support import along, axes_of, coerced, on_host, ordered_as, placement_of
from ._typing import ArrayLike, Ints

__all__ = ["delete", "insert", "resize", "trim_zeros", "unique"]


def _target(arr: ArrayLike, others: tuple[Any, ...], axis: int | None) -> tuple[ndarray, int]:
    """The array, beside any other operand and flattened if there is no axis, and the axis."""
    x = coerced(asarrays(arr, *(it for it in others if isinstance(it, ndarray)))[0], *others)
    return (x.reshape(-1), 0) if axis is None else (x, normalize_axis_index(axis, x.ndim))


def _entries(x: ndarray, obj: Any, extent: int) -> ndarray:
    """A slice, numbers or a mask, as positions or a mask beside `x`."""
    if isinstance(obj, slice):
        return arange(*obj.indices(extent), **placement_of(x))
    found = asarrays(x, obj)[1]
    if found.dtype.kind in "fc" and (found.size or hasattr(obj, "dtype")):
        raise IndexError(f"positions must be integers, not {found.dtype}")
    return found if found.dtype == bool else found.astype(int, copy=False)


def delete(arr: ArrayLike, obj: Any, axis: int | None = None) -> ndarray:
    """A copy without the entries at `obj` along `axis`. `obj` is a slice, indices or a mask.

    >>> np.delete([5, 6, 7], 1)
    array([5, 7])
    """
    x, axis = _target(arr, (obj,), axis)
    extent = x.shape[axis]
    if (
        isinstance(obj, int | numpy.integer)
        and not isinstance(obj, bool)
        and -extent <= obj < extent
    ):
        at = int(obj) % extent
        parts = [x[along(axis, slice(at))], x[along(axis, slice(at + 1, None))]]
        return ordered_as(x, _native.concat(parts, axis))
    keep = ones(extent, bool, **placement_of(x))
    entries = _entries(x, obj, extent)
    if entries.dtype == bool and entries.shape != (extent,):
        raise ValueError(f"a mask for this axis has shape {(extent,)}, not {entries.shape}")
    keep[entries] = False
    return ordered_as(x, x[along(axis, keep)])


def insert(arr: ArrayLike, obj: Any, values: ArrayLike, axis: int | None = None) -> ndarray:
    """A copy with `values` inserted before the entries at `obj`: a slice, indices or a mask.

    >>> np.insert([5, 7], 1, 6)
    array([5, 6, 7])
    """
    x, axis = _target(arr, (obj, values), axis)
    extent = x.shape[axis]
    if numpy.ndim(obj) > 1 or (
        (before := _entries(x, obj, extent)).dtype == bool and not before.ndim
    ):
        raise ValueError("the positions must be a number, a slice or a vector")
    before = _native.flatnonzero(before) if before.dtype == bool else before
    if ((before < -extent) | (before > extent)).any():
        raise IndexError(f"a position is out of bounds for axis {axis} with size {extent}")
    before = before + (before < 0) * extent
    new = array(values, x.dtype, copy=None, ndmin=x.ndim * (before.size == 1), **placement_of(x))
    if before.size == 1:
        new = new if before.ndim else _native.moveaxis(new, 0, axis)
        places = before.reshape(-1) + arange(new.shape[axis], **placement_of(x))
    else:
        # Each is pushed along by those that go in before it.
        places = before + before.argsort().argsort()
    shape = (*x.shape[:axis], extent + places.size, *x.shape[axis + 1 :])
    result = empty(shape, x.dtype, "F" if x.flags.fnc else "C", **placement_of(x))
    is_old = ones(extent + places.size, bool, **placement_of(x))
    is_old[places] = False
    result[along(axis, places)] = new
    result[along(axis, is_old)] = x
    return result


def resize(a: ArrayLike, new_shape: Ints) -> ndarray:
    """An array of `new_shape` that repeats the elements of `a` as often as it needs.

    >>> np.resize([1, 2], 5)
    array([1, 2, 1, 2, 1])
    """
    (x,) = asarrays(a)
    extents = [operator.index(extent) for extent in numpy.atleast_1d(on_host(new_shape))]
    if min(extents, default=0) < 0:
        raise ValueError(f"the extents must not be negative: {new_shape}")
    if not x.size:
        return zeros(extents, x.dtype, **placement_of(x))
    size = math.prod(extents)
    return _native.tile(x.reshape(-1), -(-size // x.size))[:size].reshape(extents)


def trim_zeros(filt: ArrayLike, trim: str = "fb", axis: Ints | None = None) -> Any:
    """A view without the zeros at the front (`"f"`) and back (`"b"`) of each `axis`.

    It waits for the device.
    """
    (x,) = asarrays(filt)
    if not isinstance(trim, str):
        raise both(AttributeError, TypeError)(f"trim is a str, not {type(trim).__name__}")
    if (trim := trim.lower()) not in ("fb", "bf", "f", "b"):
        raise ValueError(f"trim is 'fb', 'f' or 'b', not {trim!r}")
    key = [slice(None)] * x.ndim
    for at in axes_of(axis, x.ndim):
        kept = _native.flatnonzero(x.any(tuple(other for other in range(x.ndim) if other != at)))
        if kept.size:
            key[at] = slice(
                int(kept[0]) if "f" in trim else None, int(kept[-1]) + 1 if "b" in trim else None
            )
        else:
            key[at] = slice(0)
    return filt[key[0]] if isinstance(filt, list | tuple) and x.ndim == 1 else x[(*key, ...)]


def unique(
    ar: ArrayLike,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    axis: int | None = None,
    *,
    equal_nan: bool = True,
    sorted: bool = True,
) -> Any:
    """The distinct elements, or the distinct entries along `axis`, always in ascending order.

    `return_index` adds where each first occurs, `return_inverse` the indices that rebuild `ar`,
    and `return_counts` how often each occurs.

    >>> np.unique([3, 1, 3], return_counts=True)
    (array([1, 3]), array([1, 2]))
    """
    (x,) = asarrays(ar)
    wanted = (bool(return_index), bool(return_inverse), bool(return_counts))
    if axis is not None:
        axis = normalize_axis_index(axis, x.ndim)
    if axis is None or x.ndim == 1:
        if wanted == (False, False, True):
            return _native.unique_counts(x, equal_nan)
        found = _native.unique(x, equal_nan, *wanted)
    else:
        _, first, inverse, counts = _native.unique(_ranks(x, axis), False, True, True, True)
        found = (
            _native.take_clipped(x, first, axis),
            *(it for it, want in zip((first, inverse, counts), wanted, strict=True) if want),
        )
    return found if any(wanted) else found[0]


def _ranks(x: ndarray, axis: int) -> ndarray:
    """For each entry along `axis`, an integer that compares as the entry does, element by element.

    The ranks of neighbouring columns merge in pairs, so the sorts are logarithmic in number.
    """
    count = x.shape[axis]
    if not x.size:
        return zeros(count, int, **placement_of(x))
    ranks = _native.moveaxis(x, axis, 0).reshape(count, -1)
    if x.dtype.kind in "fc":  # NaNs tie in the order, but an entry that has one equals no other
        own = (ranks != ranks).any(1) * arange(1, count + 1, **placement_of(x))
        ranks = _native.unique(ranks, True, False, True, False)[1].reshape(count, -1)
        ranks = _native.concat([ranks, own[:, None]], 1)
    while True:
        distinct, inverse = _native.unique(ranks, False, False, True, False)
        ranks = inverse.reshape(count, -1)
        if ranks.shape[1] == 1:
            return ranks[:, 0]
        low, ranks = ranks[:, 1::2], ranks[:, ::2] * distinct.size
        ranks[:, : low.shape[1]] += low
