"""Logarithms and exponentials of probabilities, in forms that keep their digits."""

from math import inf
from typing import Any

from .... import numpy as np
from ..._native import asarrays, ndarray, operands, to_scalar
from ..._operations import exp, isfinite, isnan, log, log1p, minimum, sign
from ..._support import inexact, reduced
from ..._typing import ArrayLike, Ints
from ._formulas import special, where


@special()
def expit(x: ndarray) -> ndarray:
    """The logistic function, `1 / (1 + exp(-x))`.

    >>> expit([0, 100])
    array([0.5, 1. ])
    """
    return 1 / (1 + exp(-x))


@special()
def log_expit(x: ndarray) -> ndarray:
    """`log(expit(x))`, accurate for any `x`."""
    return minimum(x, 0) - log1p(exp(-abs(x)))


@special()
def logit(p: ndarray) -> ndarray:
    """`log(p / (1 - p))`, the inverse of `expit`.

    >>> logit([0.25, 0.75]).round(3)
    array([-1.099,  1.099])
    """
    rest = 1 - p
    return where(p < 0.25, log(p / rest), log1p((2 * p - 1) / rest))


@special(takes_complex=True)
def xlogy(x: ndarray, y: ndarray) -> ndarray:
    """`x * log(y)`, and 0 where `x` is 0 and `y` is not NaN.

    >>> xlogy([0, 2], [0, np.e])
    array([0., 2.])
    """
    return where((x == 0) & ~isnan(y), 0, x * log(y))


@special(takes_complex=True)
def xlog1py(x: ndarray, y: ndarray) -> ndarray:
    """`x * log1p(y)`, and 0 where `x` is 0 and `y` is not NaN."""
    return where((x == 0) & ~isnan(y), 0, x * log1p(y))


def _real(x: ndarray, name: str) -> ndarray:
    if x.dtype.kind == "c":
        raise TypeError(f"{name} takes real numbers, not complex ones")
    return inexact(x)


def _promoted(a: ArrayLike, b: ArrayLike) -> list[ndarray]:
    """Both as arrays of one type, to which a Python number yields."""
    dtype = np.result_type(*operands(a, b))
    return [it.astype(dtype, copy=False) for it in asarrays(a, b)]


def logsumexp(
    a: ArrayLike,
    axis: Ints | None = None,
    b: ArrayLike = None,
    keepdims: bool = False,
    return_sign: bool = False,
) -> Any:
    """`log(sum(b * exp(a)))` over `axis`, without overflow.

    A negative sum gives NaN, unless `return_sign` asks for the logarithm of its magnitude and its
    sign.

    >>> print(logsumexp([1000, 1000]).round(3))
    1000.693
    """
    x, *weights = (
        _real(np.atleast_1d(it), "logsumexp")
        for it in (asarrays(a) if b is None else np.broadcast_arrays(*_promoted(a, b)))
    )
    x = where(weights[0] == 0, -inf, x) if weights else x
    top = x.max(axis, keepdims=True, initial=-inf)
    shift = where(isfinite(top), top, 0)
    terms = exp(x - shift)
    if weights:
        total = (terms * weights[0]).sum(axis, keepdims=True)
        found = log(abs(total) if return_sign else total) + shift
    else:
        # The greatest term is 1. Summing the others apart from it keeps a result near 0 accurate.
        is_top = x == shift
        others = where(is_top, 0, terms).sum(axis, keepdims=True)
        tops = is_top.sum(axis, x.dtype, keepdims=True)
        total, found = others + tops, log1p(others + (tops - 1)) + shift
    results = [
        to_scalar(reduced(it, axis, keepdims)) for it in (found, sign(total))[: 1 + return_sign]
    ]
    return tuple(results) if return_sign else results[0]


def softmax(x: ArrayLike, axis: Ints | None = None) -> ndarray:
    """`exp(x) / sum(exp(x))` over `axis`, without overflow.

    >>> softmax([1000.0, 1000.0])
    array([0.5, 0.5])
    """
    values = _real(asarrays(x)[0], "softmax")
    terms = exp(values - values.max(axis, keepdims=True))
    return terms / terms.sum(axis, keepdims=True)


def log_softmax(x: ArrayLike, axis: Ints | None = None) -> ndarray:
    """`log(softmax(x))`, which stays finite where `softmax` underflows."""
    values = _real(asarrays(x)[0], "log_softmax")
    top = values.max(axis, keepdims=True)
    shifted = values - where(isfinite(top), top, 0)
    return shifted - log(exp(shifted).sum(axis, keepdims=True))
