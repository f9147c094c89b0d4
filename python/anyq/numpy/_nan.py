"""Reductions that leave NaNs out. Their arguments are those of the plain ones.

Where nothing else is left they give NumPy's result without its warning, which would take a wait.
"""

import math

import numpy

from . import _native, _statistics
from ._elementwise import where as choose
from ._native import asarrays, ndarray
from ._operations import fmax, fmin, isnan, sqrt
from ._support import into, reduced
from ._typing import ArrayLike, DTypeLike, Ints, Number

__all__ = [
    "nanargmax",
    "nanargmin",
    "nancumprod",
    "nancumsum",
    "nanmax",
    "nanmean",
    "nanmin",
    "nanprod",
    "nanstd",
    "nansum",
    "nanvar",
]


def _filled(a: ArrayLike, value: float) -> ndarray:
    """`a` with `value` for each NaN. An infinity fills both parts of a complex number."""
    (x,) = asarrays(a)
    filler = complex(value, value) if x.dtype.kind == "c" and math.isinf(value) else value
    return choose(isnan(x), filler, x) if x.dtype.kind in "fc" else x


def nansum(
    a: ArrayLike,
    axis: Ints | None = None,
    dtype: DTypeLike = None,
    out: ndarray | None = None,
    keepdims: bool = False,
    initial: Number = None,
    where: ArrayLike = True,
) -> ndarray:
    """The sum along `axis`, in which NaN counts as 0.

    >>> np.nansum([1, np.nan, 3])
    np.float64(4.0)
    """
    return _statistics.sum(_filled(a, 0), axis, dtype, out, keepdims, initial, where)


def nanprod(
    a: ArrayLike,
    axis: Ints | None = None,
    dtype: DTypeLike = None,
    out: ndarray | None = None,
    keepdims: bool = False,
    initial: Number = None,
    where: ArrayLike = True,
) -> ndarray:
    """The product along `axis`, in which NaN counts as 1."""
    return _statistics.prod(_filled(a, 1), axis, dtype, out, keepdims, initial, where)


def nancumsum(
    a: ArrayLike, axis: int | None = None, dtype: DTypeLike = None, out: ndarray | None = None
) -> ndarray:
    """The running sums along `axis`, in which NaN counts as 0."""
    return _statistics.cumsum(_filled(a, 0), axis, dtype, out)


def nancumprod(
    a: ArrayLike, axis: int | None = None, dtype: DTypeLike = None, out: ndarray | None = None
) -> ndarray:
    """The running products along `axis`, in which NaN counts as 1."""
    return _statistics.cumprod(_filled(a, 1), axis, dtype, out)


def nanmax(
    a: ArrayLike,
    axis: Ints | None = None,
    out: ndarray | None = None,
    keepdims: bool = False,
    initial: Number = None,
    where: ArrayLike = True,
) -> ndarray:
    """The largest element along `axis` that is not NaN.

    >>> np.nanmax([1, np.nan, 3])
    np.float64(3.0)
    """
    return fmax.reduce(a, axis, None, out, keepdims, initial, where)


def nanmin(
    a: ArrayLike,
    axis: Ints | None = None,
    out: ndarray | None = None,
    keepdims: bool = False,
    initial: Number = None,
    where: ArrayLike = True,
) -> ndarray:
    """The smallest element along `axis` that is not NaN.

    >>> print(np.nanmin([2, np.nan, 1]))
    1.0
    """
    return fmin.reduce(a, axis, None, out, keepdims, initial, where)


def _contenders(a: ArrayLike, axis: int | None, loser: float) -> ndarray:
    (x,) = asarrays(a)
    if x.dtype.kind in "fc" and x.size and isnan(x).all(axis, keepdims=True).any():
        raise ValueError("All-NaN slice encountered")
    return _filled(x, loser)


def nanargmax(
    a: ArrayLike, axis: int | None = None, out: ndarray | None = None, *, keepdims: bool = False
) -> ndarray:
    """The position of :func:`nanmax`.

    It waits for the device, to raise `ValueError` if there are only NaNs.

    >>> print(np.nanargmax([1, np.nan, 3]))
    2
    """
    return _statistics.argmax(_contenders(a, axis, -math.inf), axis, out, keepdims=keepdims)


def nanargmin(
    a: ArrayLike, axis: int | None = None, out: ndarray | None = None, *, keepdims: bool = False
) -> ndarray:
    """The position of :func:`nanmin`.

    It waits for the device, to raise `ValueError` if there are only NaNs.
    """
    return _statistics.argmin(_contenders(a, axis, math.inf), axis, out, keepdims=keepdims)


def _counted(x: ndarray, dtype: DTypeLike, out: ndarray | None, where: ArrayLike) -> ArrayLike:
    """The `where` that also leaves out the NaNs of `x`."""
    if x.dtype.kind not in "fc":
        return where
    for asked in (dtype, getattr(out, "dtype", None)):
        if asked is not None and numpy.dtype(asked).kind not in "fc":
            raise TypeError(f"the result for {x.dtype} cannot be {numpy.dtype(asked)}")
    return ~isnan(x) & where


def nanmean(
    a: ArrayLike,
    axis: Ints | None = None,
    dtype: DTypeLike = None,
    out: ndarray | None = None,
    keepdims: bool = False,
    *,
    where: ArrayLike = True,
) -> ndarray:
    """The mean of the elements along `axis` that are not NaN.

    >>> np.nanmean([1, np.nan, 3])
    np.float64(2.0)
    """
    (x,) = asarrays(a)
    return _statistics.mean(x, axis, dtype, out, keepdims, where=_counted(x, dtype, out, where))


def nanvar(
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
    """The variance of the elements along `axis` that are not NaN; NaN for `ddof` or fewer.

    >>> print(np.nanvar([1, np.nan, 5]))
    4.0
    """
    (x,) = asarrays(a)
    where = _counted(x, dtype, out, where)
    found = _statistics.var(
        x, axis, dtype, None, ddof, True, where=where, mean=mean, correction=correction
    )
    if x.dtype.kind in "fc":
        count = _native.count_nonzero(where, axis, True)
        found = choose(count > (correction or ddof), found, math.nan)
    return into(out, reduced(found, axis, keepdims), "unsafe")


def nanstd(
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
    """The standard deviation of the elements along `axis` that are not NaN. See :func:`nanvar`.

    >>> print(np.nanstd([1, np.nan, 3]))
    1.0
    """
    found = nanvar(
        a, axis, dtype, out, ddof, keepdims, where=where, mean=mean, correction=correction
    )
    if isinstance(found, ndarray):
        sqrt(found[None], out=found[None], casting="unsafe")  # with an axis, it does not wait
        return found
    return sqrt(found).astype(found.dtype)
