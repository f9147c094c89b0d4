"""Functions that apply the caller's functions to parts of an array."""

import functools
import operator
from collections.abc import Callable
from typing import Any

import numpy
from numpy.lib.array_utils import normalize_axis_index

from . import _native
from ._creation import asarray, empty, zeros_like
from ._kinds import ndim
from ._native import asarrays, ndarray
from ._support import coerced, placement_of
from ._typing import ArrayLike

__all__ = ["apply_along_axis", "apply_over_axes", "piecewise"]


def apply_along_axis(
    func1d: Callable[..., Any], axis: int, arr: ArrayLike, *args: Any, **kwargs: Any
) -> ndarray:
    """`func1d` of each vector along `axis`, whose place the axes of the results take.

    It is a loop in Python: an operation on the whole array is far faster.

    >>> np.apply_along_axis(np.ptp, 1, np.array([[1, 5], [2, 3]]))
    array([4, 1])
    """
    (x,) = asarrays(arr)
    axis = normalize_axis_index(axis, x.ndim)
    vectors, result = _native.moveaxis(x, axis, -1), None
    for at in numpy.ndindex(vectors.shape[:-1]):
        part = asarray(func1d(vectors[at], *args, **kwargs), **placement_of(x))
        if result is None:
            result = empty(vectors.shape[:-1] + part.shape, part.dtype, **placement_of(x))
        result[at] = part
    if result is None:
        raise ValueError("there is no vector to apply the function to")
    own = range(x.ndim - 1, result.ndim)
    return _native.moveaxis(result, own, range(axis, axis + len(own)))


def apply_over_axes(func: Callable[[ndarray, int], ndarray], a: ArrayLike, axes: Any) -> ndarray:
    """`func(array, axis)` for each of `axes` in turn. An axis that it drops is put back."""
    (x,) = asarrays(a)
    for given in numpy.atleast_1d(axes).tolist():
        result = func(x, axis := normalize_axis_index(given, x.ndim))
        if result.ndim not in (x.ndim, x.ndim - 1):
            raise ValueError("the function must keep the number of axes, or drop one")
        x = result if result.ndim == x.ndim else _native.expand_dims(result, axis)
    return x


def piecewise(x: ArrayLike, condlist: ArrayLike, funclist: Any, *args: Any, **kw: Any) -> ndarray:
    """For each condition, its function or constant on the elements where it holds; else zero.

    Later conditions win. One function more than conditions applies where none holds.
    """
    (x,) = asarrays(x)
    is_list = isinstance(condlist, list | tuple) and (not x.ndim or ndim(condlist[0]) > 0)
    is_stack = getattr(condlist, "ndim", 0) > x.ndim
    conditions = [
        it.astype(bool)
        for it in asarrays(x, *(condlist if is_list or is_stack else [condlist]))[1:]
    ]
    if len(funclist) == len(conditions) + 1:
        conditions.append(~functools.reduce(operator.or_, conditions))
    if len(funclist) != len(conditions):
        raise ValueError(f"{len(conditions)} conditions need as many functions, or one more")
    result = coerced(zeros_like(x), *conditions, funclist, *funclist)
    for condition, piece in zip(conditions, funclist, strict=True):
        if not callable(piece):
            result[condition] = piece
        elif (chosen := x[condition]).size:
            result[condition] = piece(chosen, *args, **kw)
    return result
