"""The error function, its relatives, and the normal distribution."""

import math

from ..._mathematics import floating
from ..._native import ndarray
from ..._operations import TABLE, exp, log, sqrt
from ..._ufuncs import ufunc
from ._fits import ERFINV_FAR, ERFINV_NEAR
from ._formulas import polynomial, published, special, where

erf, erfc = TABLE["erf"], TABLE["erfc"]


def _working(x: ndarray) -> ndarray:
    """`x` in at least single precision."""
    x = floating(x)
    return x.astype("float32") if x.dtype == "float16" else x


def _erfcx(given: ndarray) -> ndarray:
    # Laplace's continued fraction takes over well before `erfc` underflows.
    x = fraction = _working(given)
    for depth in range(16, 0, -1):
        fraction = x + (depth / 2) / fraction
    return where(x > 5, 1 / math.sqrt(math.pi) / fraction, exp(x * x) * erfc(x))


def _invert(y: ndarray, rest: ndarray) -> ndarray:
    """The `x` with `erf(x) == y`, given `rest = 1 - y * y` in its own precision."""
    # Against this level the inverse is smooth enough for two fitted polynomials.
    level = -log(rest)
    near = polynomial(ERFINV_NEAR, (level - 3.5) / (level + 8))
    root = sqrt(level)
    return y * where(level <= 12, near, root * polynomial(ERFINV_FAR, 1 / root - 0.16))


def _erfinv(given: ndarray) -> ndarray:
    y = _working(given)
    return _invert(y, (1 - y) * (1 + y))


def _erfcinv(given: ndarray) -> ndarray:
    y = _working(given)
    return _invert(1 - y, y * (2 - y))


erfcx = published(
    ufunc("erfcx", 1, "`exp(x**2) * erfc(x)`, without overflow for large `x`.", _erfcx)
)
erfinv = published(ufunc("erfinv", 1, "The inverse of `erf`, on [-1, 1].", _erfinv))
erfcinv = published(ufunc("erfcinv", 1, "The inverse of `erfc`, on [0, 2].", _erfcinv))


@special(widens=True)
def ndtr(x: ndarray) -> ndarray:
    """The probability that a standard normal variable is below `x`.

    >>> ndtr([0, 1.96]).round(3)
    array([0.5  , 0.975])
    """
    return erfc(x * -math.sqrt(0.5)) * 0.5


@special()
def ndtri(p: ndarray) -> ndarray:
    """The quantile of the standard normal distribution: the inverse of `ndtr`, on [0, 1].

    >>> ndtri([0.025, 0.975]).round(2)
    array([-1.96,  1.96])
    """
    return _invert(2 * p - 1, 4 * p * (1 - p)) * math.sqrt(2)
