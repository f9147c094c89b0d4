"""New arrays that follow a pattern: matrices, ranges, grids and the indices of triangles."""

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any, Self, Unpack

import numpy

from .._errors import both
from . import _native
from ._creation import arange, asarray, empty, eye, linspace, ones, tril, triu, zeros
from ._dtypes import result_type
from ._native import asarrays, ndarray
from ._operations import log10, sign
from ._support import Placement, on_host, placement_of, portable
from ._typing import ArrayLike, DTypeLike

__all__ = [
    "diag",
    "diag_indices",
    "diag_indices_from",
    "diagflat",
    "fromfunction",
    "geomspace",
    "identity",
    "indices",
    "ix_",
    "logspace",
    "mask_indices",
    "mgrid",
    "ogrid",
    "tri",
    "tril_indices",
    "tril_indices_from",
    "triu_indices",
    "triu_indices_from",
    "vander",
]


def identity(n: int, dtype: DTypeLike = None, **place: Unpack[Placement]) -> ndarray:
    """The square matrix with ones on its diagonal.

    >>> np.identity(2)
    array([[1., 0.],
           [0., 1.]])
    """
    return eye(n, dtype=dtype, **place)


def tri(
    N: int, M: int | None = None, k: int = 0, dtype: DTypeLike = float, **place: Unpack[Placement]
) -> ndarray:
    """`N` rows of `M` columns, with ones on and below diagonal `k`."""
    if numpy.ndim(N) or numpy.ndim(M):  # type: ignore[arg-type]
        raise both(ValueError, TypeError)("N and M are integers, not arrays")
    return tril(ones((max(N, 0), max(N if M is None else M, 0)), dtype, **place), k)


def diag(v: ArrayLike, k: int = 0, **place: Unpack[Placement]) -> ndarray:
    """The matrix with a vector on diagonal `k`, or a view of that diagonal of a matrix.

    >>> np.diag([1, 2])
    array([[1, 0],
           [0, 2]])
    """
    x = asarray(v, **place)
    if x.ndim == 2:
        return x.diagonal(k)
    if x.ndim != 1:
        raise ValueError(f"diag takes a vector or a matrix, not an array of {x.ndim} axes")
    matrix = zeros((len(x) + abs(k),) * 2, x.dtype, **placement_of(x))
    matrix.diagonal(k)[...] = x
    return matrix


def diagflat(v: ArrayLike, k: int = 0, **place: Unpack[Placement]) -> ndarray:
    """The matrix with all the elements of `v` on diagonal `k`."""
    return diag(asarray(v, **place).reshape(-1), k)


def vander(
    x: ArrayLike, N: int | None = None, increasing: bool = False, **place: Unpack[Placement]
) -> ndarray:
    """The powers of a vector below `N`, one in each column: the highest first, or the lowest."""
    x = asarray(x, **place)
    if x.ndim != 1:
        raise ValueError(f"vander takes a vector, not an array of {x.ndim} axes")
    dtype = {"f": float, "c": complex}.get(
        x.dtype.kind, portable(numpy.promote_types(x.dtype, int))
    )
    factors = ones((len(x), len(x) if N is None else N), dtype, **placement_of(x))
    factors[:, 1:] = x[:, None]
    powers = factors.cumprod(1)
    return powers if increasing else powers[:, ::-1].copy()


def _placed(values: Sequence[ArrayLike], place: Placement) -> tuple[ndarray, ...]:
    """`values` as arrays in `place`, or by default beside those that are arrays already."""
    if any(it is not None for it in place.values()):
        return tuple(asarray(value, **place) for value in values)
    return asarrays(*values)


def logspace(
    start: ArrayLike,
    stop: ArrayLike,
    num: int = 50,
    endpoint: bool = True,
    base: ArrayLike = 10.0,
    dtype: DTypeLike = None,
    axis: int = 0,
    **place: Unpack[Placement],
) -> ndarray:
    """`base` to the power of each number of :func:`linspace`.

    >>> np.logspace(0, 3, 4)
    array([   1.,   10.,  100., 1000.])
    """
    first, last, bases = _native.broadcast_arrays(_placed((start, stop, base), place))
    exponents = linspace(first, last, num, endpoint)
    result = (base if isinstance(base, int | float) else bases) ** exponents
    return _native.moveaxis(result if dtype is None else result.astype(dtype), 0, axis)


def geomspace(
    start: ArrayLike,
    stop: ArrayLike,
    num: int = 50,
    endpoint: bool = True,
    dtype: DTypeLike = None,
    axis: int = 0,
    **place: Unpack[Placement],
) -> ndarray:
    """`num` numbers from `start` to `stop`, each a constant multiple of the one before.

    >>> np.geomspace(1, 8, 4)
    array([1., 2., 4., 8.])
    """
    ends = _placed((start, stop), place)
    if any((end == 0).any() for end in ends):
        raise ValueError("a geometric sequence cannot include zero")
    kinds = [end.dtype.kind for end in ends] + [numpy.dtype(dtype).kind]
    first, last = (end.astype(complex if "c" in kinds else float) for end in ends)
    # Turning `first` to the positive axis keeps the logarithms away from their branch cut.
    turn = sign(first)
    result = logspace(log10(first / turn), log10(last / turn), num, endpoint) * turn
    result[:1] = first
    if endpoint and num > 1:
        result[-1] = last
    return _native.moveaxis(result if dtype is None else result.astype(dtype), 0, axis)


def _spread(vectors: Sequence[ndarray]) -> tuple[ndarray, ...]:
    """Each vector along an axis of its own, so that they broadcast to a grid."""
    count = len(vectors)
    return tuple(
        x.reshape((1,) * at + (x.size,) + (1,) * (count - at - 1)) for at, x in enumerate(vectors)
    )


def indices(
    dimensions: Sequence[int],
    dtype: DTypeLike = int,
    sparse: bool = False,
    **place: Unpack[Placement],
) -> Any:
    """For each axis of a grid, the coordinates along it: stacked, or if `sparse`, apart.

    >>> rows, columns = np.indices((2, 3))
    >>> columns
    array([[0, 1, 2],
           [0, 1, 2]])
    """
    extents = on_host(tuple(dimensions))
    axes = _spread([arange(extent, dtype=dtype, **place) for extent in extents])
    grid = empty((0 if sparse else len(extents), *extents), dtype, **place)
    for plane, coordinates in zip(grid, axes, strict=False):
        plane[...] = coordinates
    return axes if sparse else grid


def fromfunction(
    function: Callable[..., Any], shape: Sequence[int], *, dtype: DTypeLike = float, **kwargs: Any
) -> Any:
    """`function` of the coordinates of a grid. Keywords but those of placement go to it.

    >>> np.fromfunction(lambda i, j: 10 * i + j, (2, 2), dtype=int)
    array([[ 0,  1],
           [10, 11]])
    """
    place = {name: kwargs.pop(name) for name in Placement.__annotations__ if name in kwargs}
    return function(*indices(shape, dtype, **place), **kwargs)


def ix_(*args: ArrayLike) -> tuple[ndarray, ...]:
    """Indices that pick every combination of the given positions, or of the masks' true ones.

    >>> np.arange(9).reshape(3, 3)[np.ix_([0, 2], [0, 2])]
    array([[0, 2],
           [6, 8]])
    """
    vectors = []
    for given, x in zip(args, asarrays(*args), strict=True):
        if x.ndim != 1:
            raise ValueError("each index of a cross must have one axis")
        if not x.size and not hasattr(given, "dtype"):
            x = x.astype(int)
        vectors.append(_native.flatnonzero(x) if x.dtype == bool else x)
    return _spread(vectors)


class _Grid:
    """Indexed by slices, gives the coordinates of the grid that they span.

    An imaginary step is a number of points, and then the end is included. Calling it with
    `device=`, `usm_type=` or `sycl_queue=` gives one whose grids go there.

    >>> np.mgrid[0:1:3j]
    array([0. , 0.5, 1. ])
    """

    def __init__(self, sparse: bool, place: Placement) -> None:
        self._sparse, self._place = sparse, place

    def __call__(self, **place: Unpack[Placement]) -> Self:
        return type(self)(self._sparse, place)

    def _axis(self, span: slice, dtype: DTypeLike, key: Any = ...) -> ndarray:
        """The coordinates along one axis. `key` spreads the counts, and array bounds broadcast."""
        start, stop = 0 if span.start is None else span.start, span.stop
        start, stop = (0, start) if stop is None else (start, stop)
        step = 1 if span.step is None else span.step
        if isinstance(step, complex | numpy.complexfloating):
            count = int(abs(complex(step)))
            step = (stop - start) / max(count - 1, 1)
        else:
            count = math.ceil((stop - start) / step)
        counts = arange(count, dtype=dtype, **self._place)[key]
        return (counts * step + start).astype(dtype, copy=False)

    def __getitem__(self, key: slice | tuple[slice, ...]) -> Any:
        spans = key if isinstance(key, tuple) else (key,)
        parts = [part for span in spans for part in (span.start, span.stop, span.step)]
        common = result_type(0, *(abs(it) for it in parts if it is not None))
        dtype = portable(common)
        if isinstance(key, slice):  # NumPy gives one axis its default types
            return self._axis(key, float if common.kind == "f" else int)
        places = range(len(spans))
        keys = [tuple(slice(None) if it == at else None for it in places) for at in places]
        if self._sparse:
            return tuple(self._axis(spans[at], dtype)[keys[at]] for at in places)
        axes = [self._axis(spans[at], dtype, keys[at]) for at in places]
        return _native.stack(_native.broadcast_arrays(axes), 0)


mgrid = _Grid(False, {})
ogrid = _Grid(True, {})


def diag_indices(n: int, ndim: int = 2, **place: Unpack[Placement]) -> tuple[ndarray, ...]:
    """The indices of the main diagonal of an array with `ndim` axes of length `n`."""
    return (arange(operator.index(n), **place),) * ndim


def diag_indices_from(arr: ndarray) -> tuple[ndarray, ...]:
    """The indices of the main diagonal of `arr`."""
    if arr.ndim < 2 or len(set(arr.shape)) != 1:
        raise ValueError(f"the array must have two or more axes of one extent, not {arr.shape}")
    return diag_indices(len(arr), arr.ndim, **placement_of(asarray(arr)))


def mask_indices(
    n: int, mask_func: Callable[[ndarray, int], ndarray], k: int = 0, **place: Unpack[Placement]
) -> tuple[ndarray, ...]:
    """The indices of the elements of a square matrix that `mask_func(matrix, k)` keeps."""
    return _native.nonzero(mask_func(ones((n, n), int, **place), k))


def tril_indices(
    n: int, k: int = 0, m: int | None = None, **place: Unpack[Placement]
) -> tuple[ndarray, ...]:
    """The indices on and below diagonal `k` of a matrix with `n` rows and `m` columns."""
    return _native.nonzero(tri(n, m, k, bool, **place))


def triu_indices(
    n: int, k: int = 0, m: int | None = None, **place: Unpack[Placement]
) -> tuple[ndarray, ...]:
    """The indices on and above diagonal `k` of a matrix with `n` rows and `m` columns.

    >>> np.triu_indices(3, k=1)
    (array([0, 0, 1]), array([1, 2, 2]))
    """
    return _native.nonzero(~tri(n, m, k - 1, bool, **place))


def _trues(matrix: ndarray) -> ndarray:
    if matrix.ndim != 2:
        raise ValueError(f"the array must be a matrix, not of shape {matrix.shape}")
    return ones(matrix.shape, bool, **placement_of(asarray(matrix)))


def tril_indices_from(arr: ndarray, k: int = 0) -> tuple[ndarray, ...]:
    """The indices on and below diagonal `k` of a matrix."""
    return _native.nonzero(tril(_trues(arr), k))


def triu_indices_from(arr: ndarray, k: int = 0) -> tuple[ndarray, ...]:
    """The indices on and above diagonal `k` of a matrix."""
    return _native.nonzero(triu(_trues(arr), k))
