"""The elementwise functions that are not plain ufuncs."""

import operator
from typing import Any

import numpy

from . import _native
from ._native import asarrays, ndarray, operands, to_scalar
from ._operations import TABLE
from ._support import coerced, default_float, into
from ._typing import ArrayLike
from ._ufuncs import ufunc

__all__ = ["clip", "imag", "real", "round", "ufunc", "where"]

_choose, _nearest = TABLE["where"], TABLE["round"]
_NUMBERS: Any = (int, float, complex, numpy.number, numpy.bool)


def real(val: ArrayLike) -> ndarray:
    """A view of the real parts.

    >>> np.real([1 + 2j, 3j])
    array([1., 0.])
    """
    return val.real if isinstance(val, _NUMBERS) else asarrays(val)[0].real


def imag(val: ArrayLike) -> ndarray:
    """A view of the imaginary parts; for a real array, read-only zeros.

    >>> np.imag([1 + 2j, 3j])
    array([2., 3.])
    """
    return val.imag if isinstance(val, _NUMBERS) else asarrays(val)[0].imag


def where(
    condition: ArrayLike,
    x: ArrayLike = None,
    y: ArrayLike = None,
    /,
    *,
    order: str | None = "K",
    out: ndarray | None = None,
) -> Any:
    """`x` where `condition` is true and `y` elsewhere. With neither, :func:`nonzero` of it.

    >>> x = np.array([-1, 2, -3])
    >>> np.where(x > 0, x, 0)
    array([0, 2, 0])
    """
    if x is None or y is None:
        if x is not y or out is not None:
            raise ValueError("either both or neither of x and y should be given")
        return _native.nonzero(condition)
    if out is None and order == "K":
        return _choose(condition, x, y)
    return _choose(condition, x, y, out=... if out is None else out, order=order)


def clip(
    a: ArrayLike,
    min: ArrayLike = None,
    max: ArrayLike = None,
    out: ndarray | None = None,
    *,
    a_min: ArrayLike = None,
    a_max: ArrayLike = None,
    **kwargs: Any,
) -> ndarray:
    """Limits the elements to the range from `min` to `max`. Other keywords are a ufunc's.

    >>> np.clip([1, 5, 9], 2, 7)
    array([2, 5, 7])
    """
    if a_min is not None or a_max is not None:
        if (a_min is not None and min is not None) or (a_max is not None and max is not None):
            raise ValueError("a_min and a_max are other names for min and max; give each once")
        min, max = (min if a_min is None else a_min), (max if a_max is None else a_max)
    x, *bounds = operands(a, *(0 if bound is None else bound for bound in (min, max)))
    x = asarrays(x, *bounds)[0] if not isinstance(x, ndarray) else x
    result = _native.clip(x, None if min is None else bounds[0], None if max is None else bounds[1])
    if out is None and not kwargs:
        return result
    return TABLE["maximum"](result, result, out=out, **kwargs)


def round(a: ArrayLike, decimals: int = 0, out: ndarray | None = None) -> ndarray:
    """Rounds to `decimals` places, which may be negative. A tie goes to the even number.

    >>> np.round([0.5, 1.5, 2.7])
    array([0., 2., 3.])
    """
    x, decimals = coerced(asarrays(a)[0], decimals), operator.index(decimals)
    if decimals == 0 or (decimals > 0 and x.dtype.kind in "iu"):
        result = _nearest(x.astype("float16") if x.dtype.kind == "b" else x)
    elif x.dtype.kind == "c":
        result = TABLE["complex"](round(x.real, decimals), round(x.imag, decimals))
    else:
        work = x if x.dtype.kind == "f" else x.astype(default_float(x))
        scale = 10.0 ** abs(decimals) if abs(decimals) <= 308 else float("inf")
        result = _nearest(work * scale) / scale if decimals > 0 else _nearest(work / scale) * scale
        result = result.astype(x.dtype, copy=False)
    return into(out, result)


def divide_whole(x1: ArrayLike, x2: ArrayLike) -> tuple[ndarray, ndarray]:
    """`divmod`. At infinities the quotient is NumPy's, which fits the remainder; `//` does not."""
    x1, x2 = operands(x1, x2)
    quotient, rest = x1 // x2, x1 % x2
    if quotient.dtype.kind == "f":
        quotient = _choose(TABLE["isinf"](rest), -1, quotient)
        quotient = _choose(TABLE["isnan"](rest) & (x2 != 0), rest, quotient)
    return to_scalar(quotient), rest


#: What operators take. Anything else is left to the other operand.
_OPERANDS = (ndarray, int, float, complex, list, tuple, range, numpy.ndarray, numpy.generic)


def divmod_method(self: ndarray, other: ArrayLike) -> Any:
    """`divmod(self, other)`."""
    return divide_whole(self, other) if isinstance(other, _OPERANDS) else NotImplemented


def rdivmod_method(self: ndarray, other: ArrayLike) -> Any:
    """`divmod(other, self)`."""
    return divide_whole(other, self) if isinstance(other, _OPERANDS) else NotImplemented
