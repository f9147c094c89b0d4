"""The error function and its relatives, as ufuncs of real numbers."""

import math

from .._elementwise import where
from .._mathematics import floating
from .._native import ndarray
from .._operations import TABLE, copysign, exp, isfinite, log, maximum, minimum, sqrt
from .._ufuncs import ufunc

__all__ = ["erf", "erfc", "erfcinv", "erfcx", "erfinv"]

erf, erfc = TABLE["erf"], TABLE["erfc"]

_ROOT_PI = math.sqrt(math.pi)


def _working(x: ndarray) -> ndarray:
    """`x` in at least single precision."""
    x = floating(x)
    return x.astype("float32") if x.dtype == "float16" else x


def _erfcx(given: ndarray) -> ndarray:
    # Laplace's continued fraction takes over well before `erfc` underflows.
    x = fraction = _working(given)
    for depth in range(16, 0, -1):
        fraction = x + (depth / 2) / fraction
    found: ndarray = where(x > 5, 1 / _ROOT_PI / fraction, exp(x * x) * erfc(x))
    return found


def _invert(y: ndarray, rest: ndarray) -> ndarray:
    """The `x` of at least 0 with `erf(x) == y`, given `rest = 1 - y` in its own precision."""
    # Winitzki's approximation is good to three digits, and each Newton step doubles them. In the
    # tail the steps are on the logarithm of `erfc`, which is nearly straight.
    level = log(rest * (2 - rest))
    middle = 2 / (math.pi * 0.147) + level / 2
    x = sqrt(maximum(sqrt(middle * middle - level / 0.147) - middle, 0))
    for _ in range(3):
        tail = log(erfc(x))
        step = where(y < 0.5, (y - erf(x)) * exp(x * x), (tail - log(rest)) * exp(x * x + tail))
        x = x + where(isfinite(step), step * (_ROOT_PI / 2), 0)
    found: ndarray = where(rest == 0, math.inf, where(y == 0, 0, x))
    return found


def _erfinv(given: ndarray) -> ndarray:
    y = _working(given)
    return copysign(_invert(abs(y), 1 - abs(y)), y)


def _erfcinv(given: ndarray) -> ndarray:
    y = _working(given)
    return copysign(_invert(abs(1 - y), minimum(y, 2 - y)), 1 - y)


erfcx = ufunc("erfcx", 1, "`exp(x**2) * erfc(x)`, without overflow for large `x`.", _erfcx)
erfinv = ufunc("erfinv", 1, "The inverse of `erf`, on [-1, 1].", _erfinv)
erfcinv = ufunc("erfcinv", 1, "The inverse of `erfc`, on [0, 2].", _erfcinv)
