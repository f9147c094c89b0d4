"""Weighted averages, ranges and covariances."""

import functools
import math
import operator

from .._errors import both
from . import _native, _statistics
from ._creation import full_like
from ._dtypes import result_type
from ._elementwise import where
from ._native import asarrays, ndarray, to_scalar
from ._operations import TABLE, rint, sqrt, subtract
from ._support import axes_of, default_float, into, reduced, widest
from ._typing import ArrayLike, DTypeLike, Ints

__all__ = ["amax", "amin", "average", "corrcoef", "cov", "ptp"]

amax, amin = _statistics.max, _statistics.min


def ptp(
    a: ArrayLike, axis: Ints | None = None, out: ndarray | None = None, keepdims: bool = False
) -> ndarray:
    """The largest element along `axis` minus the smallest.

    >>> print(np.ptp([4, 9, 2]))
    7
    """
    (x,) = asarrays(a)
    found = subtract(x.max(axis, keepdims=True), x.min(axis, keepdims=True))
    return into(out, reduced(found, axis, keepdims))


def spread_weights(weights: ndarray, x: ndarray, axis: Ints | None) -> ndarray:
    """`weights`, which have the shape of `x` or of its axes `axis`, as a view of the former."""
    if weights.shape == x.shape:
        return weights
    if axis is None:
        raise TypeError("an axis must be given when the array and the weights differ in shape")
    axes = axes_of(axis, x.ndim)
    if weights.shape != tuple(x.shape[at] for at in axes):
        error = both(ValueError, TypeError) if weights.ndim != len(axes) else ValueError
        raise error(f"weights of shape {weights.shape} do not fit axes {axes} of {x.shape}")
    padded = weights[(...,) + (None,) * (x.ndim - len(axes))]
    return _native.broadcast_to(_native.moveaxis(padded, range(len(axes)), axes), x.shape)


def average(
    a: ArrayLike,
    axis: Ints | None = None,
    weights: ArrayLike = None,
    returned: bool = False,
    *,
    keepdims: bool = False,
) -> ndarray | tuple[ndarray, ndarray]:
    """The mean along `axis`, and with `returned` the sum of the weights too.

    `weights` have the shape of `a` or of those axes. With them it waits, to raise
    `ZeroDivisionError` if they sum to 0.

    >>> np.average([1, 5], weights=[3, 1])
    np.float64(2.0)
    """
    if weights is None:
        (x,) = asarrays(a)
        mean = x.mean(axis, keepdims=keepdims)
        count = math.prod(x.shape[at] for at in axes_of(axis, x.ndim))
        return (mean, to_scalar(full_like(mean, count))) if returned else mean
    x, given = asarrays(a, weights)
    dtype = result_type(x, given, *([] if x.dtype.kind in "fc" else [default_float(x)]))
    given = spread_weights(given.astype(dtype, copy=False), x, axis)
    total = given.sum(axis, keepdims=keepdims)
    if not total.all():
        raise ZeroDivisionError("the weights sum to zero")
    mean = (x * given).sum(axis, keepdims=keepdims) / total
    return (mean, total) if returned else mean


def _variables(x: ndarray, name: str, rowvar: bool) -> ndarray:
    """`x` with a row for each variable."""
    if x.ndim > 2:
        raise ValueError(f"{name} has more than 2 dimensions")
    return x.reshape(1, x.size) if x.ndim < 2 else x if rowvar else x.T


def _observation_weights(given: ArrayLike, name: str, x: ndarray) -> ndarray:
    weights = widest(asarrays(x, given)[1])
    if name == "fweights" and (weights != rint(weights)).any():
        raise TypeError("fweights must be whole numbers")
    if not weights.ndim:
        raise both(IndexError, TypeError)(f"{name} must be a vector, not one number")
    if weights.shape != x.shape[1:]:
        raise RuntimeError(f"{name} of shape {weights.shape} do not fit {x.shape[1]} observations")
    if (weights < 0).any():
        raise ValueError(f"{name} cannot be negative")
    return weights


def cov(
    m: ArrayLike,
    y: ArrayLike = None,
    rowvar: bool = True,
    bias: bool = False,
    ddof: int | None = None,
    fweights: ArrayLike = None,
    aweights: ArrayLike = None,
    *,
    dtype: DTypeLike = None,
) -> ndarray:
    """The covariances of the variables in the rows of `m` and `y`, or without `rowvar` the columns.

    Sums are divided by the number of observations minus `ddof`, which is 1, or with `bias` 0.
    `fweights` count how often each observation was made, and `aweights` say how much it matters.

    >>> np.cov([[1, 2, 3], [6, 4, 2]])
    array([[ 1., -2.],
           [-2.,  4.]])
    """
    if ddof is not None and ddof != int(ddof):
        raise ValueError(f"ddof must be a whole number, not {ddof}")
    given = asarrays(m) if y is None else asarrays(m, y)
    rows = [_variables(x, name, rowvar) for x, name in zip(given, "my", strict=False)]
    x = rows[0] if y is None else _native.concat(rows, 0)
    x = widest(x) if dtype is None or not len(x) else x.astype(dtype, copy=False)
    if x.dtype.kind not in "fc":
        raise TypeError(f"a covariance is computed in floating point, not in {x.dtype}")
    lost = int(not bias) if ddof is None else ddof
    named = {"fweights": fweights, "aweights": aweights}
    factors = [_observation_weights(w, name, x) for name, w in named.items() if w is not None]
    if factors:
        weights = functools.reduce(operator.mul, factors)
        total = weights.sum(keepdims=True)
        centred = x - (x * weights).sum(1, keepdims=True) / total
        freedom = total - lost * (
            1 if aweights is None else (weights * factors[-1]).sum(keepdims=True) / total
        )
        found = centred @ (centred * weights).conj().T / where(freedom > 0, freedom, 0)
    else:
        centred = x - x.mean(1, keepdims=True)
        other = centred.conj() if x.dtype.kind == "c" else centred
        found = centred @ other.T / max(x.shape[1] - lost, 0)
    return found.astype(x.dtype, copy=False).squeeze()  # type: ignore[no-any-return]


def corrcoef(
    x: ArrayLike, y: ArrayLike = None, rowvar: bool = True, *, dtype: DTypeLike = None
) -> ndarray:
    """Pearson's correlation coefficients of the variables, which are given as for :func:`cov`.

    >>> np.corrcoef([1, 2, 3], [6, 4, 2])
    array([[ 1., -1.],
           [-1.,  1.]])
    """
    found = cov(x, y, rowvar, dtype=dtype)
    if not found.ndim:
        return found / found
    deviations = sqrt(found.diagonal().real)
    found = found / deviations[:, None] / deviations
    if found.dtype.kind == "c":
        return TABLE["complex"](found.real.clip(-1, 1), found.imag.clip(-1, 1))
    return found.clip(-1, 1)
