"""NumPy's shorthands for joining, splitting and turning arrays."""

import itertools
import operator
from collections.abc import Sequence
from typing import Any

import numpy
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from .._errors import both
from . import _native
from ._manipulation import concat
from ._native import asarrays, ndarray
from ._support import along, on_host
from ._typing import ArrayLike, DTypeLike

__all__ = [
    "append",
    "array_split",
    "atleast_1d",
    "atleast_2d",
    "atleast_3d",
    "block",
    "column_stack",
    "dsplit",
    "dstack",
    "fliplr",
    "flipud",
    "hsplit",
    "hstack",
    "rollaxis",
    "rot90",
    "row_stack",
    "split",
    "vsplit",
    "vstack",
]

#: For each least number of axes, the index that gives them to an array with 0, 1 or 2.
_GROWTH: dict[int, list[Any]] = {
    1: [None],
    2: [(None, None), None],
    3: [(None, None, None), (None, ..., None), (..., None)],
}


def _at_least(ndim: int, arrays: Sequence[ArrayLike]) -> list[ndarray]:
    if not hasattr(arrays, "__getitem__"):
        raise TypeError(f"the arrays must be a sequence, not {type(arrays).__name__}")
    return [x if x.ndim >= ndim else x[_GROWTH[ndim][x.ndim]] for x in asarrays(*arrays)]


def _each(ndim: int, arrays: Sequence[ArrayLike]) -> Any:
    grown = tuple(_at_least(ndim, [x])[0] for x in arrays)
    return grown[0] if len(grown) == 1 else grown


def atleast_1d(*arys: ArrayLike) -> Any:
    """Each array, viewed with one axis if it has none. Several come as a tuple.

    >>> np.atleast_1d(5)
    array([5])
    """
    return _each(1, arys)


def atleast_2d(*arys: ArrayLike) -> Any:
    """Each array, viewed as a row if it has fewer than two axes. Several come as a tuple.

    >>> np.atleast_2d([1, 2])
    array([[1, 2]])
    """
    return _each(2, arys)


def atleast_3d(*arys: ArrayLike) -> Any:
    """Each array with three axes or more: `(n,)` becomes `(1, n, 1)`, and `(m, n)` `(m, n, 1)`."""
    return _each(3, arys)


def hstack(
    tup: Sequence[ArrayLike], *, dtype: DTypeLike = None, casting: str = "same_kind"
) -> ndarray:
    """Joins vectors end to end, and other arrays along their second axis.

    >>> np.hstack([[1, 2], [3]])
    array([1, 2, 3])
    """
    parts = _at_least(1, tup)
    return concat(parts, int(bool(parts) and parts[0].ndim > 1), dtype=dtype, casting=casting)


def vstack(
    tup: Sequence[ArrayLike], *, dtype: DTypeLike = None, casting: str = "same_kind"
) -> ndarray:
    """Joins arrays along their first axis. A vector is a row.

    >>> np.vstack([[1, 2], [3, 4]])
    array([[1, 2],
           [3, 4]])
    """
    return concat(_at_least(2, tup), 0, dtype=dtype, casting=casting)


row_stack = vstack


def dstack(tup: Sequence[ArrayLike]) -> ndarray:
    """Joins arrays along their third axis, which :func:`atleast_3d` gives them.

    >>> np.dstack([np.zeros((4, 5)), np.ones((4, 5))]).shape
    (4, 5, 2)
    """
    return concat(_at_least(3, tup), 2)


def column_stack(tup: Sequence[ArrayLike]) -> ndarray:
    """Joins arrays along their second axis. A vector is a column.

    >>> np.column_stack([[1, 2], [3, 4]])
    array([[1, 3],
           [2, 4]])
    """
    return concat([x if x.ndim > 1 else x[:, None] for x in _at_least(1, tup)], 1)


def append(arr: ArrayLike, values: ArrayLike, axis: int | None = None) -> ndarray:
    """A copy with `values` after the end of `axis`, or by default with both flattened.

    >>> np.append([1, 2], 3)
    array([1, 2, 3])
    """
    return concat([arr, values], axis)


def block(arrays: ArrayLike) -> ndarray:
    """Joins nested lists of arrays: the innermost along the last axis, and so on outwards.

    >>> np.block([[np.eye(2), np.full((2, 1), 5.0)]])
    array([[1., 0., 5.],
           [0., 1., 5.]])
    """

    def leaves(node: Any, depth: int) -> list[tuple[ArrayLike, int]]:
        if isinstance(node, tuple):
            raise TypeError("blocks are arranged by lists, not by tuples")
        if not isinstance(node, list):
            return [(node, depth)]
        if not node:
            raise ValueError("a list of blocks cannot be empty")
        return [leaf for child in node for leaf in leaves(child, depth + 1)]

    given, depths = zip(*leaves(arrays, 0), strict=True)
    if len(set(depths)) > 1:
        raise ValueError(f"the blocks must be at one depth of lists, not at {sorted(set(depths))}")
    parts = asarrays(*given)
    ndim = max(depths[0], *(x.ndim for x in parts))
    grown = (x.reshape((1,) * (ndim - x.ndim) + x.shape) for x in parts)

    def join(node: Any, axis: int) -> ndarray:
        return concat([join(child, axis + 1) for child in node], axis) if axis else next(grown)

    return join(arrays, -depths[0]) if depths[0] else parts[0].copy()


def array_split(ary: ArrayLike, indices_or_sections: ArrayLike, axis: int = 0) -> list[ndarray]:
    """Views of the parts between the given positions, or of so many nearly equal parts.

    >>> np.array_split(np.arange(5), 2)
    [array([0, 1, 2]), array([3, 4])]
    """
    (x,) = asarrays(ary)
    axis, cuts = normalize_axis_index(axis, x.ndim), on_host(indices_or_sections)
    if numpy.ndim(cuts) > 1:
        raise both(TypeError, ValueError)("the places to cut must be a vector")
    if not numpy.ndim(cuts):
        if cuts <= 0:
            raise ValueError(f"the number of sections must be above 0, not {cuts}")
        each, longer = divmod(x.shape[axis], int(cuts))
        cuts = [part * each + min(part, longer) for part in range(1, int(cuts))]
    return [x[along(axis, slice(*ends))] for ends in itertools.pairwise([0, *cuts, None])]


def split(ary: ArrayLike, indices_or_sections: ArrayLike, axis: int = 0) -> list[ndarray]:
    """As :func:`array_split`, but a number of parts must divide the axis.

    >>> np.split(np.arange(4), 2)
    [array([0, 1]), array([2, 3])]
    """
    cuts = on_host(indices_or_sections)
    parts = array_split(ary, cuts, axis)
    if not numpy.ndim(cuts) and parts[0].shape != parts[-1].shape:
        raise ValueError(f"the axis does not split into {cuts} equal parts")
    return parts


def _with_axes(least: int, a: ArrayLike) -> ndarray:
    (x,) = asarrays(a)
    if x.ndim < least:
        raise ValueError(f"the array must have {least} or more axes, not {x.ndim}")
    return x


def hsplit(ary: ArrayLike, indices_or_sections: ArrayLike) -> list[ndarray]:
    """:func:`split` along the second axis, or along a vector."""
    x = _with_axes(1, ary)
    return split(x, indices_or_sections, int(x.ndim > 1))


def vsplit(ary: ArrayLike, indices_or_sections: ArrayLike) -> list[ndarray]:
    """:func:`split` along the first of two or more axes."""
    return split(_with_axes(2, ary), indices_or_sections, 0)


def dsplit(ary: ArrayLike, indices_or_sections: ArrayLike) -> list[ndarray]:
    """:func:`split` along the third axis."""
    return split(_with_axes(3, ary), indices_or_sections, 2)


def fliplr(m: ArrayLike) -> ndarray:
    """A view that runs backwards along the second axis.

    >>> np.fliplr([[1, 2, 3]])
    array([[3, 2, 1]])
    """
    return _with_axes(2, m)[:, ::-1]


def flipud(m: ArrayLike) -> ndarray:
    """A view that runs backwards along the first axis.

    >>> np.flipud([[1], [2]]).tolist()
    [[2], [1]]
    """
    return _with_axes(1, m)[::-1]


def rot90(m: ArrayLike, k: int = 1, axes: Sequence[int] = (0, 1)) -> ndarray:
    """A view turned by `k` right angles, from the first of `axes` towards the second.

    >>> np.rot90([[1, 2], [3, 4]])
    array([[2, 4],
           [1, 3]])
    """
    x = _with_axes(2, m)[...]
    first, second = normalize_axis_tuple(axes, x.ndim)
    for _ in range(operator.index(k) % 4):
        x = _native.flip(x, second).swapaxes(first, second)
    return x


def rollaxis(a: ArrayLike, axis: int, start: int = 0) -> ndarray:
    """A view with `axis` moved to just before the axis that is now at `start`."""
    (x,) = asarrays(a)
    axis = normalize_axis_index(axis, x.ndim)
    start = start if start == x.ndim else normalize_axis_index(start, x.ndim)
    return _native.moveaxis(x, axis, start - (axis < start))
