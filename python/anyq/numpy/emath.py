"""Functions that give complex results where a real argument is outside their real domain.

>>> import anyq.numpy as np
>>> np.emath.sqrt([4, -4]).tolist()
[(2+0j), 2j]

The type of a result depends on the values, so each waits for the device.
"""

from . import _operations
from ._native import asarrays, ndarray
from ._support import default_float
from ._typing import ArrayLike

__all__ = ["arccos", "arcsin", "arctanh", "log", "log2", "log10", "logn", "power", "sqrt"]


def _complex_if(x: ndarray, is_outside: ndarray) -> ndarray:
    return x.astype("complex64" if x.dtype.char in "bhBHf" else complex) if is_outside.any() else x


def _for_negatives(given: ArrayLike) -> ndarray:
    (x,) = asarrays(given)
    return x if x.dtype.kind in "buc" else _complex_if(x, x < 0)


def _beyond_one(given: ArrayLike) -> ndarray:
    (x,) = asarrays(given)
    return x if x.dtype.kind == "c" else _complex_if(x, abs(x) > 1)


def sqrt(x: ArrayLike) -> ndarray:
    """The square root, complex if any element is negative."""
    return _operations.sqrt(_for_negatives(x))


def log(x: ArrayLike) -> ndarray:
    """The natural logarithm, complex if any element is negative."""
    return _operations.log(_for_negatives(x))


def log2(x: ArrayLike) -> ndarray:
    """The logarithm to base 2, complex if any element is negative."""
    return _operations.log2(_for_negatives(x))


def log10(x: ArrayLike) -> ndarray:
    """The logarithm to base 10, complex if any element is negative."""
    return _operations.log10(_for_negatives(x))


def logn(n: ArrayLike, x: ArrayLike) -> ndarray:
    """The logarithm to base `n`, complex if any element of either is negative."""
    base, number = asarrays(n, x)
    return log(number) / log(base)


def power(x: ArrayLike, p: ArrayLike) -> ndarray:
    """`x ** p`: complex if any of `x` is negative, and never integers if any of `p` is."""
    base, exponent = asarrays(x, p)
    if exponent.dtype.kind == "i" and (exponent < 0).any():
        exponent = exponent.astype(default_float(exponent))
    return _operations.pow(_for_negatives(base), exponent)


def arccos(x: ArrayLike) -> ndarray:
    """The inverse cosine, complex if any element is outside -1 to 1."""
    return _operations.acos(_beyond_one(x))


def arcsin(x: ArrayLike) -> ndarray:
    """The inverse sine, complex if any element is outside -1 to 1."""
    return _operations.asin(_beyond_one(x))


def arctanh(x: ArrayLike) -> ndarray:
    """The inverse hyperbolic tangent, complex if any element is outside -1 to 1."""
    return _operations.atanh(_beyond_one(x))
