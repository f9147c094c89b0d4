"""Sorting, searching and sets. NaNs sort last, and complex numbers by their real parts first."""

import operator
from typing import NamedTuple

import numpy
from numpy.lib.array_utils import normalize_axis_index

from .._errors import both
from . import _native
from ._creation import asnumpy
from ._native import asarrays, ndarray
from ._support import along, in_order
from ._typing import ArrayLike

__all__ = [
    "argpartition",
    "argsort",
    "argwhere",
    "isin",
    "lexsort",
    "partition",
    "searchsorted",
    "sort",
    "sort_complex",
    "top_k",
    "unique_all",
    "unique_counts",
    "unique_inverse",
    "unique_values",
]

#: Any start of one of these names it.
_KINDS = ("heapsort", "mergesort", "quicksort", "radixsort", "stable")


def _sortable(
    a: ArrayLike, axis: int | None, kind: str | None, order: None, stable: bool | None
) -> ArrayLike:
    """Checks NumPy's keywords, which cannot change a result that is always stable."""
    if kind is not None and not any(it.startswith(str(kind).lower() or "?") for it in _KINDS):
        raise ValueError(f"{kind!r} is not a kind of sort")
    if kind is not None and stable is not None:
        raise ValueError("give either kind or stable, not both")
    if order is not None:
        asarrays(a)  # Its error for records is what leaves them to NumPy.
        message = "order names fields, and arrays of numbers have none"
        raise both(ValueError, NotImplementedError)(message)
    return _native.reshape(a, -1, None, None) if axis is None else a


def _mirrored(a: ArrayLike) -> ndarray:
    """Values whose order is the reverse, but with NaN still last. Doing it twice gives `a`."""
    (x,) = asarrays(a)
    return asarrays(-x if x.dtype.kind in "fc" else ~x)[0]


def sort(
    a: ArrayLike,
    axis: int | None = -1,
    kind: str | None = None,
    order: None = None,
    *,
    descending: bool = False,
    stable: bool | None = None,
) -> ndarray:
    """A sorted copy, along `axis`. With `axis=None` it is flattened first. Every sort is stable.

    >>> np.sort([3, 1, 2])
    array([1, 2, 3])
    """
    a = _sortable(a, axis, kind, order, stable)
    if descending:
        return _mirrored(_native.sort(_mirrored(a), axis or 0, False))
    return _native.sort(a, axis or 0, False)


def argsort(
    a: ArrayLike,
    axis: int | None = -1,
    kind: str | None = None,
    order: None = None,
    *,
    descending: bool = False,
    stable: bool | None = None,
) -> ndarray:
    """The indices that sort the array along `axis`. Equal elements keep their order.

    >>> np.argsort([30, 10, 20])
    array([1, 2, 0])
    """
    (x,) = asarrays(_sortable(a, axis, kind, order, stable))
    x = _mirrored(x) if descending else x
    return _native.argsort(x if x.ndim else x[None], axis or 0, False)


def searchsorted(
    a: ArrayLike, v: ArrayLike, side: str = "left", sorter: ArrayLike = None
) -> ndarray:
    """The indices at which to insert each of `v` in the sorted vector `a`, to keep it sorted.

    `side` puts it to the `"left"` or `"right"` of equal elements. If `a` is not sorted, `sorter`
    has the indices that sort it.

    >>> np.searchsorted([10, 20, 30], [5, 25])
    array([0, 2])
    """
    x, values = asarrays(a, v)
    if sorter is not None:
        sorter = asarrays(x, sorter)[1]
        if sorter.dtype.kind not in "iu":
            raise both(TypeError, ValueError)(f"sorter must hold integers, not {sorter.dtype}")
        if sorter.shape != x.shape:
            raise ValueError(f"sorter has shape {sorter.shape}, but the array has {x.shape}")
        x = _native.take(x, sorter, 0)
    return _native.to_scalar(_native.searchsorted(x, values, side))


def isin(
    element: ArrayLike,
    test_elements: ArrayLike,
    assume_unique: bool = False,
    invert: bool = False,
    *,
    kind: str | None = None,
) -> ndarray:
    """Whether each element is, or with `invert` is not, among `test_elements`.

    `assume_unique` and `kind` choose among NumPy's algorithms, and do not change the result.

    >>> np.isin([1, 2, 3], [2, 5])
    array([False,  True, False])
    """
    if kind not in (None, "sort", "table"):
        raise ValueError(f"kind is None, 'sort' or 'table', not {kind!r}")
    found = in_order(_native.isin(*asarrays(element, test_elements)), "C")
    return ~found if invert else found


class UniqueAllResult(NamedTuple):
    """What :func:`unique_all` finds."""

    values: ndarray
    indices: ndarray
    inverse_indices: ndarray
    counts: ndarray


class UniqueCountsResult(NamedTuple):
    """What :func:`unique_counts` finds."""

    values: ndarray
    counts: ndarray


class UniqueInverseResult(NamedTuple):
    """What :func:`unique_inverse` finds."""

    values: ndarray
    inverse_indices: ndarray


def unique_values(x: ArrayLike, /) -> ndarray:
    """The distinct elements, ascending. Each NaN is distinct. It waits for their count."""
    return _native.unique(x, False, False, False, False)[0]


def unique_counts(x: ArrayLike, /) -> UniqueCountsResult:
    """The :func:`unique_values`, and how often each occurs."""
    return UniqueCountsResult(*_native.unique_counts(x, False))


def unique_inverse(x: ArrayLike, /) -> UniqueInverseResult:
    """The :func:`unique_values`, and for each element of `x` its position among them."""
    return UniqueInverseResult(*_native.unique(x, False, False, True, False))


def unique_all(x: ArrayLike, /) -> UniqueAllResult:
    """The :func:`unique_values`, where each first occurs, the inverse indices and the counts."""
    return UniqueAllResult(*_native.unique(x, False, True, True, True))


def _ranks(kth: ArrayLike, kind: str) -> list[int]:
    if kind != "introselect":
        message = f"the only kind of partition is 'introselect', not {kind!r}"
        raise both(ValueError, NotImplementedError)(message)
    if type(kth) is int:
        return [kth]
    return [operator.index(rank) for rank in numpy.atleast_1d(asnumpy(kth))]


def partition(
    a: ArrayLike,
    kth: ArrayLike,
    axis: int | None = -1,
    kind: str = "introselect",
    order: None = None,
    descending: bool = False,
) -> ndarray:
    """A copy with no greater element before each position `kth`, and no lesser one after it.

    Within those limits the order is not NumPy's, and may differ between devices.

    >>> np.partition([30, 10, 20], 1)
    array([10, 20, 30])
    """
    a, ranks = _sortable(a, axis, None, order, None), _ranks(kth, kind)
    if descending:
        return _mirrored(_native.partition(_mirrored(a), ranks, axis or 0))
    return _native.partition(a, ranks, axis or 0)


def argpartition(
    a: ArrayLike,
    kth: ArrayLike,
    axis: int | None = -1,
    kind: str = "introselect",
    order: None = None,
    descending: bool = False,
) -> ndarray:
    """The positions along `axis` that :func:`partition` the array.

    >>> np.argpartition([30, 10, 20], 1)
    array([1, 2, 0])
    """
    (x,) = asarrays(_sortable(a, axis, None, order, None))
    x = _mirrored(x) if descending else x
    return _native.argpartition(x if x.ndim else x[None], _ranks(kth, kind), axis or 0)


def top_k(
    a: ArrayLike, k: int, /, *, axis: int | None = -1, mode: str = "largest", sorted: bool = True
) -> tuple[ndarray, ndarray]:
    """The `k` largest or `"smallest"` elements along `axis`, and their positions. NaN comes last.

    >>> np.top_k([10, 40, 20, 30], 2)
    (array([40, 30]), array([1, 3]))
    """
    if mode not in ("largest", "smallest"):
        raise ValueError(f"mode is 'largest' or 'smallest', not {mode!r}")
    (x,) = asarrays(_sortable(a, axis, None, None, None))
    axis, descending = normalize_axis_index(axis or 0, x.ndim), mode == "largest"
    if not 0 <= operator.index(k) <= x.shape[axis]:
        raise ValueError(f"k must be from 0 to {x.shape[axis]}, not {k}")
    kth = [k - 1] if k else []
    order = argpartition(x, kth, axis, descending=descending)[along(axis, slice(k))]
    if sorted:
        ranks = argsort(_native.take_along_axis(x, order, axis), axis, descending=descending)
        order = _native.take_along_axis(order, ranks, axis)
    return _native.take_along_axis(x, order, axis), order


def lexsort(keys: ArrayLike, axis: int = -1) -> ndarray:
    """The positions that sort by the last of `keys`, then by the one before it, and so on.

    >>> np.lexsort(([2, 1, 0], [5, 5, 9]))
    array([1, 0, 2])
    """
    if not len(keys):
        raise TypeError("lexsort needs at least one key")
    first, *rest = asarrays(*keys)
    order = argsort(first, axis)
    for key in rest:
        if key.shape != first.shape:
            raise ValueError(f"the keys differ in shape: {first.shape} and {key.shape}")
        ranks = argsort(_native.take_along_axis_clipped(key, order, axis), axis)
        order = _native.take_along_axis_clipped(order, ranks, axis)
    return order


def sort_complex(a: ArrayLike) -> ndarray:
    """A sorted copy as complex numbers: single precision for small integers, and else double."""
    ordered = sort(a)
    if ordered.dtype.kind == "c":
        return ordered
    return ordered.astype("complex64" if ordered.dtype.char in "bhBH" else complex)


def argwhere(a: ArrayLike) -> ndarray:
    """A row of coordinates for each element that is not zero. It waits for their count.

    >>> np.argwhere([[0, 3], [4, 0]])
    array([[0, 1],
           [1, 0]])
    """
    (x,) = asarrays(a)
    return _native.stack(_native.nonzero(x if x.ndim else x[None]), 1)[:, : x.ndim]
