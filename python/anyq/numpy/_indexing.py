"""Picking elements by their positions."""

import numpy
from numpy.lib.array_utils import normalize_axis_index

from . import _native
from ._native import asarrays, ndarray
from ._support import into, writable
from ._typing import ArrayLike

__all__ = ["flatnonzero", "nonzero", "put_along_axis", "take", "take_along_axis"]


def positions(x: ndarray, indices: ArrayLike, extent: int, mode: str) -> ndarray:
    """`indices` as integers beside `x`, wrapped or clipped to `length` if `mode` says so."""
    if mode not in ("raise", "wrap", "clip"):
        raise ValueError(f"mode is 'raise', 'wrap' or 'clip', not {mode!r}")
    found = asarrays(x, indices)[1]
    if found.dtype.kind in "fc" and (found.size or hasattr(indices, "dtype")):
        raise TypeError(f"indices must be integers, not {found.dtype}")
    if found.dtype.kind not in "iu" or mode != "raise":
        found = found.astype(numpy.int64, copy=False)
    if mode == "raise" or extent == 0:
        return found
    return found % extent if mode == "wrap" else found.clip(0, extent - 1)


def take(
    a: ArrayLike,
    indices: ArrayLike,
    axis: int | None = None,
    out: ndarray | None = None,
    mode: str = "raise",
) -> ndarray:
    """The entries at `indices` along `axis`, or the elements at those positions in row-major order.

    An index out of range raises `IndexError`, unless `mode` is `"wrap"` or `"clip"`.

    >>> np.take([5, 6, 7], [2, 0])
    array([7, 5])
    """
    x = a if isinstance(a, ndarray) else asarrays(a, indices)[0]
    extent = x.size if axis is None or not x.ndim else x.shape[normalize_axis_index(axis, x.ndim)]
    pick = _native.take if mode == "raise" else _native.take_clipped
    return into(out, pick(x, positions(x, indices, extent, mode), axis))


def _along(x: ndarray, indices: ArrayLike, axis: int | None, mode: str) -> ArrayLike:
    if mode == "raise":
        return indices
    return positions(x, indices, x.shape[normalize_axis_index(axis or 0, x.ndim)], mode)


def take_along_axis(
    arr: ArrayLike, indices: ArrayLike, axis: int | None = -1, mode: str = "raise"
) -> ndarray:
    """For each of `indices`, the element of `arr` at that position along `axis`.

    `mode` is as for :func:`take`.

    >>> np.take_along_axis(np.array([[5, 6], [7, 8]]), np.array([[1], [0]]), axis=1)
    array([[6],
           [7]])
    """
    x, indices = asarrays(arr, indices)
    x = x.reshape(-1) if axis is None else x
    return _native.take_along_axis(x, _along(x, indices, axis, mode), axis or 0)


def put_along_axis(
    arr: ndarray, indices: ArrayLike, values: ArrayLike, axis: int | None, mode: str = "raise"
) -> None:
    """Writes `values` where :func:`take_along_axis` would read."""
    target = writable(arr).reshape(-1) if axis is None else writable(arr)
    _native.put_along_axis(target, _along(target, indices, axis, mode), values, axis or 0)
    if not _native.may_share_memory(target, arr):
        arr[...] = target.reshape(arr.shape)


def nonzero(a: ArrayLike) -> tuple[ndarray, ...]:
    """For each axis, the coordinates of the elements that are not zero. It waits for the device.

    >>> np.nonzero([[0, 3], [4, 0]])
    (array([0, 1]), array([1, 0]))
    """
    return _native.nonzero(a)


def flatnonzero(a: ArrayLike) -> ndarray:
    """The positions, in row-major order, of the elements that are not zero.

    It waits for their count.

    >>> np.flatnonzero([[0, 5], [0, 6]])
    array([1, 3])
    """
    return _native.flatnonzero(a)
