"""Operations on the sets of the elements of two arrays. Each waits for the size of its result."""

from typing import Any

from . import _native
from ._editing import unique
from ._native import asarrays, ndarray
from ._typing import ArrayLike

__all__ = ["intersect1d", "setdiff1d", "setxor1d", "union1d"]


def _members(x: ndarray, assume_unique: bool) -> ndarray:
    members: ndarray = x.reshape(-1) if assume_unique else unique(x)
    return members


def union1d(ar1: ArrayLike, ar2: ArrayLike) -> ndarray:
    """The distinct elements of either array, ascending.

    >>> np.union1d([3, 1], [2, 3])
    array([1, 2, 3])
    """
    return _members(_native.concat(asarrays(ar1, ar2), None), False)


def intersect1d(
    ar1: ArrayLike, ar2: ArrayLike, assume_unique: bool = False, return_indices: bool = False
) -> Any:
    """The distinct elements of both arrays, ascending; on request, where each first is in them.

    >>> np.intersect1d([3, 1, 2], [2, 3, 4])
    array([2, 3])
    """
    arrays = asarrays(ar1, ar2)
    if not return_indices:
        merged = _native.concat([_members(x, assume_unique) for x in arrays], 0)
        merged = _native.sort(merged, 0, False)
        return merged[:-1][merged[1:] == merged[:-1]]
    members, places = zip(*(unique(x, return_index=True) for x in arrays), strict=True)
    merged, firsts = _native.concat(members, 0), _native.concat(places, 0)
    order = merged.argsort()  # It is stable, so of two equal elements, that of `ar1` comes first.
    merged, firsts = (_native.take_clipped(it, order, 0) for it in (merged, firsts))
    pairs = _native.flatnonzero(merged[1:] == merged[:-1])
    return tuple(_native.take_clipped(it, pairs, 0) for it in (merged, firsts, firsts[1:]))


def setdiff1d(ar1: ArrayLike, ar2: ArrayLike, assume_unique: bool = False) -> ndarray:
    """The distinct elements that only `ar1` has: ascending, or with `assume_unique`, as given.

    >>> np.setdiff1d([3, 1, 2], [2])
    array([1, 3])
    """
    x, others = asarrays(ar1, ar2)
    x = _members(x, assume_unique)
    return x[~_native.isin(x, others)]


def setxor1d(ar1: ArrayLike, ar2: ArrayLike, assume_unique: bool = False) -> ndarray:
    """The distinct elements that are in one array and not the other, ascending."""
    merged = _native.concat([_members(x, assume_unique) for x in asarrays(ar1, ar2)], 0)
    values, counts = _native.unique_counts(merged, False)
    return values[counts == 1]
