"""Sparse matrices made from diagonals and from one another.

There are no diagonal or block formats, so the default is CSR, or COO for `kron`.
"""

import operator
from typing import Any, Unpack

import numpy

from .... import numpy as np
from ..._native import asarrays
from ..._support import Placement, inexact, on_host, placement_of, vector
from ..._typing import ArrayLike, DTypeLike
from ._base import Sparse, build
from ._entries import Entries
from ._formats import checked_shape, coo_array

_UNSET: Any = object()


def _band(shape: tuple[int, int], offset: int) -> range:
    """The rows that a diagonal crosses."""
    return range(max(-offset, 0), min(shape[0], shape[1] - offset))


def _eye(m: int, n: int | None, k: int, dtype: DTypeLike, place: Placement) -> Entries:
    shape = checked_shape((m, m if n is None else n))
    band = _band(shape, operator.index(k))
    rows = np.arange(band.start, band.stop, **place)
    return Entries(np.ones_like(rows, dtype), rows, rows + k, shape)


def eye_array(
    m: int,
    n: int | None = None,
    *,
    k: int = 0,
    dtype: DTypeLike = float,
    format: str | None = None,
    **place: Unpack[Placement],
) -> Any:
    """An `m` by `n` sparse array with ones on the diagonal that is `k` above the main one.

    >>> eye_array(2, k=1).toarray()
    array([[0., 1.],
           [0., 0.]])
    """
    return build(_eye(m, n, k, dtype, place), format or "csr", False)


def eye(
    m: int,
    n: int | None = None,
    k: int = 0,
    dtype: DTypeLike = float,
    format: str | None = None,
    **place: Unpack[Placement],
) -> Any:
    """A sparse matrix with ones on one diagonal: `eye_array`, as a `_matrix` class."""
    return build(_eye(m, n, k, dtype, place), format or "csr", True)


def identity(
    n: int, dtype: DTypeLike = float, format: str | None = None, **place: Unpack[Placement]
) -> Any:
    """The sparse identity matrix of `n` rows."""
    return eye(n, n, 0, dtype, format, **place)


def _diagonals(
    given: ArrayLike, offsets: Any, shape: Any, dtype: DTypeLike, place: Placement
) -> Entries:
    if not numpy.iterable(offsets := on_host(offsets)):
        if len(given) and np.ndim(given[0]):
            raise ValueError("one offset takes one diagonal; give a list of offsets")
        given, offsets = [given], [offsets]
    offsets = [operator.index(it) for it in offsets]
    if not len(given) == len(set(offsets)) == len(offsets) > 0:
        raise ValueError(f"{len(given)} diagonals need as many different offsets, not {offsets}")
    arrays = [np.asarray(it, **place) for it in given] if place else asarrays(*given)
    arrays = [vector(np.atleast_1d(it), "a diagonal") for it in arrays]
    shape = checked_shape((arrays[0].size + abs(offsets[0]),) * 2 if shape is None else shape)
    parts = []
    for values, offset in zip(arrays, offsets, strict=True):
        if (band := _band(shape, offset)).stop < band.start:
            raise ValueError(f"the offset {offset} is outside a matrix of shape {shape}")
        if values.size != 1 and values.size < len(band):
            raise ValueError(f"diagonal {offset} needs {len(band)} values, not {values.size}")
        rows = np.arange(band.start, band.stop, **placement_of(values))
        parts.append((np.broadcast_to(values[: len(band)], len(band)), rows, rows + offset))
    data, row, col = map(np.concat, zip(*parts, strict=True))
    data = inexact(data) if dtype is _UNSET else data.astype(data.dtype if dtype is None else dtype)
    return Entries(data, row, col, shape).only(data != 0)


def diags_array(
    diagonals: ArrayLike,
    /,
    *,
    offsets: Any = 0,
    shape: Any = None,
    format: str | None = None,
    dtype: DTypeLike = _UNSET,
    **place: Unpack[Placement],
) -> Any:
    """A sparse array with each of `diagonals` at its offset above the main one.

    A single number fills its diagonal. Integers become floating-point numbers unless `dtype` is
    given, where `None` keeps their type.

    >>> diags_array([2.0, -1.0], offsets=[0, 1], shape=(2, 3)).toarray()
    array([[ 2., -1.,  0.],
           [ 0.,  2., -1.]])
    """
    return build(_diagonals(diagonals, offsets, shape, dtype, place), format or "csr", False)


def diags(
    diagonals: ArrayLike,
    offsets: Any = 0,
    shape: Any = None,
    format: str | None = None,
    dtype: DTypeLike = _UNSET,
    **place: Unpack[Placement],
) -> Any:
    """A sparse matrix with the given diagonals: `diags_array`, as a `_matrix` class.

    >>> diags([1.0, 2.0], [0, 1], shape=(2, 2)).toarray()
    array([[1., 2.],
           [0., 1.]])
    """
    return build(_diagonals(diagonals, offsets, shape, dtype, place), format or "csr", True)


def _pair(A: Any, B: Any) -> tuple[Entries, Entries, bool]:
    """The entries of both in one place, and whether a result is of a `_matrix` class."""
    ours = [it.data if isinstance(it, Sparse) else it for it in (A, B)]
    place: Any = next((placement_of(it) for it in ours if isinstance(it, np.ndarray)), {})
    left, right = (
        (it if isinstance(it, Sparse) else coo_array(it, **place))._entries() for it in (A, B)
    )
    return left, right, not any(type(it).__name__.endswith("_array") for it in (A, B))


def _kron(left: Entries, right: Entries) -> Entries:
    rows, columns = right.shape
    return Entries(
        (left.data[:, None] * right.data).ravel(),
        (left.row.astype("int64")[:, None] * rows + right.row).ravel(),
        (left.col.astype("int64")[:, None] * columns + right.col).ravel(),
        (left.shape[0] * rows, left.shape[1] * columns),
    )


def kron(A: Any, B: Any, format: str | None = None) -> Any:
    """The Kronecker product: `B` times each element of `A`, in that element's place."""
    left, right, is_matrix = _pair(A, B)
    return build(_kron(left, right), format or "coo", is_matrix)


def kronsum(A: Any, B: Any, format: str | None = None) -> Any:
    """`kron(I, A) + kron(B, I)` for square matrices, as in the Laplacian of a grid."""
    left, right, is_matrix = _pair(A, B)
    if any(it.shape[0] != it.shape[1] for it in (left, right)):
        raise ValueError(f"the matrices must be square, not {left.shape} and {right.shape}")
    place: Any = placement_of(left.data)
    inner, outer = (_eye(it.shape[0], None, 0, bool, place) for it in (left, right))
    found = build(_kron(outer, left).joined(_kron(right, inner)), "csr", is_matrix)
    found.eliminate_zeros()
    return found.asformat(format)
