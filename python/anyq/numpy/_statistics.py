"""Reductions, running results and differences.

`axis` is one axis, several, or `None` for all; `keepdims` leaves them with extent 1; `initial` is a
first element; and `where` marks the elements that count.
"""

import operator

from numpy.lib.array_utils import normalize_axis_index

from .._errors import both
from . import _native
from ._native import asarrays, ndarray
from ._operations import TABLE, add, logical_and, logical_or, maximum, minimum, multiply, sqrt
from ._support import accumulator, check_cast, check_out, default_float, into, kept_scalar, reduced
from ._typing import ArrayLike, DTypeLike, Ints, Number

__all__ = [
    "all",
    "any",
    "argmax",
    "argmin",
    "count_nonzero",
    "cumprod",
    "cumsum",
    "cumulative_prod",
    "cumulative_sum",
    "diff",
    "max",
    "mean",
    "min",
    "minmax",
    "prod",
    "std",
    "sum",
    "var",
]


def sum(
    a: ArrayLike,
    axis: Ints | None = None,
    dtype: DTypeLike = None,
    out: ndarray | None = None,
    keepdims: bool = False,
    initial: Number = None,
    where: ArrayLike = True,
) -> ndarray:
    """The sum of the elements, or the sums along `axis`.

    Args:
        a: the array.
        axis: one axis, a tuple of them, or `None` for all.
        dtype: the type to add in. By default integers are widened to 64 bits.
        out: an array to write the result to.
        keepdims: keeps the summed axes, with length 1. The result is then always an array, so the
            call does not wait for the device as it does for a scalar.
        initial: a number to start from.
        where: a mask of the elements to include.

    >>> m = np.array([[1, 2], [3, 4]])
    >>> np.sum(m)
    np.int64(10)
    >>> np.sum(m, axis=0)
    array([4, 6])
    """
    return add.reduce(a, axis, dtype, out, keepdims, initial, where)


def prod(
    a: ArrayLike,
    axis: Ints | None = None,
    dtype: DTypeLike = None,
    out: ndarray | None = None,
    keepdims: bool = False,
    initial: Number = None,
    where: ArrayLike = True,
) -> ndarray:
    """The product of the elements, or along `axis`. The arguments are those of :func:`sum`.

    >>> np.prod([2, 3, 4])
    np.int64(24)
    """
    return multiply.reduce(a, axis, dtype, out, keepdims, initial, where)


def min(
    a: ArrayLike,
    axis: Ints | None = None,
    out: ndarray | None = None,
    keepdims: bool = False,
    initial: Number = None,
    where: ArrayLike = True,
) -> ndarray:
    """The smallest element, or NaN if there is one. The arguments are as for :func:`sum`.

    >>> np.min([[1, 4], [3, 2]], axis=0)
    array([1, 2])
    """
    return minimum.reduce(a, axis, None, out, keepdims, initial, where)


def max(
    a: ArrayLike,
    axis: Ints | None = None,
    out: ndarray | None = None,
    keepdims: bool = False,
    initial: Number = None,
    where: ArrayLike = True,
) -> ndarray:
    """The largest element, or NaN if there is one. The arguments are as for :func:`sum`.

    >>> np.max([[1, 4], [3, 2]], axis=0)
    array([3, 4])
    """
    return maximum.reduce(a, axis, None, out, keepdims, initial, where)


def minmax(
    a: ArrayLike,
    axis: Ints | None = None,
    out: tuple[ndarray | None, ndarray | None] | None = None,
    keepdims: bool = False,
    initial: Number | tuple[Number, Number] = None,
    where: ArrayLike = True,
) -> tuple[ndarray, ndarray]:
    """:func:`min` and :func:`max`. `out` is a pair, and `initial` may be one.

    >>> np.minmax([[1, 4], [3, 2]], axis=0)
    (array([1, 2]), array([3, 4]))
    """
    if out is not None and not isinstance(out, tuple):
        raise TypeError("'out' must be a tuple of two arrays")
    (x,), (low, high) = asarrays(a), out or (None, None)
    first, second = initial if isinstance(initial, tuple) else (initial, initial)
    return min(x, axis, low, keepdims, first, where), max(x, axis, high, keepdims, second, where)


def any(
    a: ArrayLike,
    axis: Ints | None = None,
    out: ndarray | None = None,
    keepdims: bool = False,
    *,
    where: ArrayLike = True,
) -> ndarray:
    """Whether any element is true, or not zero. The arguments are as for :func:`sum`.

    >>> np.any([[0, 1], [0, 0]], axis=1)
    array([ True, False])
    """
    return logical_or.reduce(a, axis, None if out is None else bool, out, keepdims, None, where)


def all(
    a: ArrayLike,
    axis: Ints | None = None,
    out: ndarray | None = None,
    keepdims: bool = False,
    *,
    where: ArrayLike = True,
) -> ndarray:
    """Whether every element is true, or not zero. The arguments are as for :func:`sum`.

    >>> np.all([[1, 1], [0, 1]], axis=1)
    array([ True, False])
    """
    return logical_and.reduce(a, axis, None if out is None else bool, out, keepdims, None, where)


def argmin(
    a: ArrayLike, axis: int | None = None, out: ndarray | None = None, *, keepdims: bool = False
) -> ndarray:
    """The index of the first minimum or NaN along `axis`, or by default in the flattened array.

    >>> np.argmin([4, 1, 7])
    np.int64(1)
    """
    return _position("argmin", a, axis, out, keepdims)


def _position(
    name: str, a: ArrayLike, axis: int | None, out: ndarray | None, keepdims: bool
) -> ndarray:
    axis = None if axis is None else operator.index(axis)
    if out is not None:  # NumPy's rule, which lets a position be cut short
        check_cast("out", check_out(out).dtype, "int64", "safe")
    return into(out, reduced(_native.reduce(a, name, axis, None, True), axis, keepdims), "unsafe")


def argmax(
    a: ArrayLike, axis: int | None = None, out: ndarray | None = None, *, keepdims: bool = False
) -> ndarray:
    """The index of the first maximum or NaN along `axis`, or by default in the flattened array.

    >>> np.argmax([4, 1, 7])
    np.int64(2)
    """
    return _position("argmax", a, axis, out, keepdims)


def count_nonzero(
    a: ArrayLike, axis: Ints | None = None, *, keepdims: bool = False, out: ndarray | None = None
) -> ndarray:
    """The number of elements along `axis` that are not zero.

    >>> np.count_nonzero([0, 3, 4])
    np.int64(2)
    """
    if out is None:
        return _native.count_nonzero(a, axis, keepdims)
    if check_out(out).dtype.kind not in "iu":
        raise both(TypeError, ValueError)(f"out must hold integers, not {out.dtype}")
    return into(out, reduced(_native.count_nonzero(a, axis, True), axis, keepdims))


def _mean_type(a: ArrayLike, dtype: DTypeLike, out: ndarray | None) -> DTypeLike:
    """As `accumulator`, except that integers are averaged in the widest real type."""
    if out is None or asarrays(a, out)[0].dtype.kind not in "fc":
        return dtype
    return accumulator(a, dtype, out)


def _masked_mean(
    x: ndarray,
    axis: Ints | None,
    dtype: DTypeLike,
    where: ArrayLike,
    correction: float,
) -> ndarray:
    """The sum of the marked elements, over their count less `correction`. The axes are kept."""
    if dtype is None:
        dtype = x.dtype if x.dtype.kind in "fc" else default_float(x)
    dtype = _native.dtype_for(dtype, x)
    total = sum(x, axis, "float32" if dtype == "float16" else dtype, None, True, None, where)
    count = count_nonzero(_native.broadcast_to(asarrays(x, where)[1], x.shape), axis, keepdims=True)
    return (total / maximum(count - correction, 0)).astype(dtype)


def mean(
    a: ArrayLike,
    axis: Ints | None = None,
    dtype: DTypeLike = None,
    out: ndarray | None = None,
    keepdims: bool = False,
    *,
    where: ArrayLike = True,
) -> ndarray:
    """The mean of the elements, or the means along `axis`. The arguments are as for :func:`sum`.

    >>> np.mean([[1, 2], [3, 4]], axis=0)
    array([2., 3.])
    """
    dtype = _mean_type(a, dtype, out)
    if where is True:
        found = _native.mean(a, axis, dtype, True)
    else:
        found = _masked_mean(asarrays(a, where)[0], axis, dtype, where, 0)
    return into(out, reduced(found, axis, keepdims), "unsafe")


def var(
    a: ArrayLike,
    axis: Ints | None = None,
    dtype: DTypeLike = None,
    out: ndarray | None = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    where: ArrayLike = True,
    mean: ArrayLike = None,
    correction: float | None = None,
) -> ndarray:
    """The variance: the sum of squared deviations from the mean, divided by `n - ddof`.

    `correction` is another name for `ddof`. Passing `mean`, computed with `keepdims`, saves work.
    The other arguments are as for :func:`sum`.

    >>> np.var([1, 3, 5], ddof=1)
    np.float64(4.0)
    """
    if correction is None:
        correction = ddof
    elif ddof != 0:
        raise ValueError("ddof and correction are the same thing; give only one of them")
    if where is True and mean is None:
        found = _native.var(a, axis, dtype, correction, True)
    else:
        x = asarrays(a, where)[0]
        deviation = x - (_masked_mean(x, axis, dtype, where, 0) if mean is None else mean)
        squares = TABLE["real"](deviation * deviation.conj())
        found = _masked_mean(squares, axis, dtype, where, correction)
    return into(out, reduced(found, axis, keepdims), "unsafe")


def std(
    a: ArrayLike,
    axis: Ints | None = None,
    dtype: DTypeLike = None,
    out: ndarray | None = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    where: ArrayLike = True,
    mean: ArrayLike = None,
    correction: float | None = None,
) -> ndarray:
    """The standard deviation along `axis`: the square root of :func:`var`.

    >>> np.std([1, 3, 5], ddof=1)
    np.float64(2.0)
    """
    variance = var(a, axis, dtype, None, ddof, True, where=where, mean=mean, correction=correction)
    found = sqrt(variance).astype(variance.dtype, copy=False)
    return into(out, reduced(found, axis, keepdims), "unsafe")


def _running(
    reducer: str,
    x: ArrayLike,
    axis: int | None,
    dtype: DTypeLike,
    out: ndarray | None,
    include_initial: bool,
) -> ndarray:
    (x,) = asarrays(x)
    if axis is None and x.ndim > 1:
        raise ValueError("an array of more than one dimension needs an axis")
    dtype = accumulator(x, dtype, out)
    result = _native.scan(x if x.ndim else x[None], reducer, axis or 0, dtype, include_initial)
    return into(out, result, "unsafe")


def cumulative_sum(
    x: ArrayLike,
    /,
    *,
    axis: int | None = None,
    dtype: DTypeLike = None,
    out: ndarray | None = None,
    include_initial: bool = False,
) -> ndarray:
    """The running sums along `axis`; with `include_initial`, a 0 comes first."""
    return _running("add", x, axis, dtype, out, include_initial)


def cumsum(
    a: ArrayLike, axis: int | None = None, dtype: DTypeLike = None, out: ndarray | None = None
) -> ndarray:
    """The running sums along `axis`, or of all the elements in row-major order.

    >>> np.cumsum([1, 2, 3])
    array([1, 3, 6])
    """
    x = _native.reshape(a, -1, None, None) if axis is None else a
    return _running("add", x, axis, dtype, out, False)


def cumulative_prod(
    x: ArrayLike,
    /,
    *,
    axis: int | None = None,
    dtype: DTypeLike = None,
    out: ndarray | None = None,
    include_initial: bool = False,
) -> ndarray:
    """The running products along `axis`; with `include_initial`, a 1 comes first."""
    return _running("multiply", x, axis, dtype, out, include_initial)


def cumprod(
    a: ArrayLike, axis: int | None = None, dtype: DTypeLike = None, out: ndarray | None = None
) -> ndarray:
    """The running products along `axis`, or of all the elements in row-major order.

    >>> np.cumprod([1, 2, 3])
    array([1, 2, 6])
    """
    x = _native.reshape(a, -1, None, None) if axis is None else a
    return _running("multiply", x, axis, dtype, out, False)


def diff(
    a: ArrayLike, n: int = 1, axis: int = -1, prepend: ArrayLike = None, append: ArrayLike = None
) -> ndarray:
    """The differences between neighbours along `axis`, taken `n` times.

    `prepend` and `append` are joined to the ends first.

    >>> np.diff([1, 4, 9])
    array([3, 5])
    """
    if n < 0:
        raise ValueError(f"the order of a difference must not be negative, as {n} is")
    (x,) = asarrays(a)
    if n and x.ndim and (prepend is not None or append is not None):
        axis = normalize_axis_index(axis, x.ndim)
        edge = (*x.shape[:axis], 1, *x.shape[axis + 1 :])
        parts = asarrays(*(part for part in (prepend, x, append) if part is not None))
        x = _native.concat(
            [it if it.ndim else _native.broadcast_to(it, edge) for it in parts], axis
        )
    return _native.diff(x, axis, n) if n else kept_scalar(a, x)
