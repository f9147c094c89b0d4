"""Elementwise functions and reductions that are a few operations each, which fuse."""

import math
from types import EllipsisType

import numpy

from .._errors import CastingError
from . import _native, _statistics
from ._creation import full
from ._elementwise import divide_whole, round, where
from ._interchange import adopt
from ._native import asarrays, ndarray, to_scalar
from ._operations import (
    TABLE,
    atan2,
    cbrt,
    copysign,
    exp,
    hypot,
    isfinite,
    isinf,
    isnan,
    log,
    logaddexp,
    sin,
    sqrt,
    trunc,
)
from ._support import accumulator, inexact, into, on_host, placement_of, reduced, widest
from ._typing import ArrayLike, DTypeLike, Ints, Number
from ._ufuncs import ufunc

__all__ = [
    "angle",
    "around",
    "cumlogsumexp",
    "divmod",
    "fix",
    "float_power",
    "frexp",
    "i0",
    "logsumexp",
    "modf",
    "nan_to_num",
    "proj",
    "real_if_close",
    "reduce_hypot",
    "rsqrt",
    "sinc",
]


def floating(x: ndarray) -> ndarray:
    """`x` in the type that a ufunc of real numbers computes in. Complex is a `TypeError`."""
    if x.dtype.kind == "c":
        raise CastingError(f"the function is not defined for {x.dtype}")
    return x.astype(cbrt._resolve((x,))[-1], copy=False)


def _float_power(x1: Number, x2: Number) -> ndarray:
    base, exponent = asarrays(x1, x2)
    return widest(base) ** widest(exponent)


def _frexp(x: ndarray) -> tuple[ndarray, ndarray]:
    return TABLE["frexp_mantissa"](x), TABLE["frexp_exponent"](x)


def _modf(x: ndarray) -> tuple[ndarray, ndarray]:
    x = floating(x)
    whole = trunc(x)
    return copysign(where(isinf(x), 0, x - whole), x), whole


def _proj(x: ndarray) -> ndarray:
    z = x.astype(numpy.promote_types(inexact(x).dtype, "complex64"), copy=False)
    pole = TABLE["complex"](
        full((), math.inf, z.real.dtype, **placement_of(z)), copysign(0, z.imag)
    )
    projected: ndarray = where(isinf(z), pole, z)
    return projected


around = round
divmod = ufunc("divmod", 2, "The quotient, rounded down, and the remainder.", divide_whole, 2)
fix = trunc
float_power = ufunc("float_power", 2, "A power, in the device's widest precision.", _float_power)
frexp = ufunc("frexp", 1, "The `m` and `e` of `m * 2**e`, with `abs(m)` in [0.5, 1).", _frexp, 2)
modf = ufunc("modf", 1, "The fractional and the whole part, with the number's sign.", _modf, 2)
proj = ufunc("proj", 1, "The projection on the Riemann sphere: all infinities are one.", _proj)
rsqrt = ufunc("rsqrt", 1, "One over the square root.", lambda x: 1 / sqrt(floating(x)))


def _deliver(result: ndarray, out: ndarray | EllipsisType | None, order: str | None) -> ndarray:
    return into(out, result.astype(result.dtype, order=order, copy=False))


def angle(
    z: ArrayLike, deg: bool = False, *, out: ndarray | None = None, order: str | None = "K"
) -> ndarray:
    """The angle from the positive real axis, from -pi to pi, or with `deg` in degrees.

    >>> np.angle([1j, -1], deg=True)
    array([ 90., 180.])
    """
    (x,) = asarrays(z)
    found = atan2(x.imag if x.dtype.kind == "c" else 0, x.real)
    return _deliver(found * (180 / math.pi) if deg else found, out, order)


def i0(x: ArrayLike, *, out: ndarray | None = None, order: str | None = "K") -> ndarray:
    """The modified Bessel function of the first kind and order 0."""
    return _deliver(TABLE["i0"](inexact(asarrays(x)[0])), ... if out is None else out, order)


def sinc(x: ArrayLike, *, out: ndarray | None = None, order: str | None = "K") -> ndarray:
    """`sin(pi x) / (pi x)`, and 1 at 0."""
    turned = inexact(asarrays(x)[0]) * math.pi
    return _deliver(where(turned == 0, 1, sin(turned) / turned), out, order)


def nan_to_num(
    x: ArrayLike,
    copy: bool | None = True,
    nan: Number = 0.0,
    posinf: Number = None,
    neginf: Number = None,
) -> ndarray:
    """Replaces NaN by `nan`, and infinities by `posinf` and `neginf` or else the type's extremes.

    The parts of a complex number are replaced apart. Without `copy`, `x` itself is changed.

    >>> np.nan_to_num([1, np.nan])
    array([1., 0.])
    """
    if not copy and not isinstance(x, ndarray) and hasattr(x, "__array__") and adopt(x) is None:
        # Converting host memory would copy it.
        return numpy.nan_to_num(x, copy, *on_host([nan, posinf, neginf]))  # type: ignore[arg-type, no-any-return]
    result = asarrays(x)[0].copy("K") if copy else asarrays(x)[0]
    if result.dtype.kind in "fc":
        top = float(numpy.finfo(result.dtype).max)
        high, low = top if posinf is None else posinf, -top if neginf is None else neginf
        for part in (result.real, result.imag) if result.dtype.kind == "c" else (result,):
            bounded = where(part == math.inf, high, where(part == -math.inf, low, part))
            into(part, where(isnan(part), nan, bounded))
    return to_scalar(result)


def real_if_close(a: ArrayLike, tol: float = 100) -> ndarray:
    """The real parts if every imaginary part is below `tol`, and else `a`. It waits for the device.

    A `tol` above 1 counts the type's epsilons.
    """
    (x,) = asarrays(a)
    if x.dtype.kind != "c":
        return x
    bound = tol * float(numpy.finfo(x.dtype).eps) if tol > 1 else tol
    return x.real if _statistics.all(abs(x.imag) < bound) else x


def _terms(x: ArrayLike, dtype: DTypeLike, out: ndarray | None) -> ndarray:
    """`x` in the type to compute in, which is no less precise than `out`."""
    terms = floating(inexact(asarrays(x)[0]))
    dtype = accumulator(terms, dtype, out)
    is_real = dtype is not None and numpy.dtype(dtype).kind == "f"
    return terms.astype(dtype, copy=False) if is_real else terms


def _result(result: ndarray, dtype: DTypeLike, out: ndarray | None) -> ndarray:
    return into(out, result if dtype is None else result.astype(dtype, copy=False), "unsafe")


def logsumexp(
    x: ArrayLike,
    /,
    *,
    axis: Ints | None = None,
    dtype: DTypeLike = None,
    keepdims: bool = False,
    out: ndarray | None = None,
) -> ndarray:
    """The logarithm of the sum of exponentials along `axis`, without overflow."""
    terms = _terms(x, dtype, out)
    top = _statistics.max(terms, axis, keepdims=True, initial=-math.inf)
    shift = where(isfinite(top), top, 0)
    found = log(_statistics.sum(exp(terms - shift), axis, keepdims=True)) + shift
    return _result(reduced(found, axis, keepdims), dtype, out)


def cumlogsumexp(
    x: ArrayLike,
    /,
    *,
    axis: int | None = None,
    dtype: DTypeLike = None,
    include_initial: bool = False,
    out: ndarray | None = None,
) -> ndarray:
    """The running :func:`logsumexp` along `axis`, or of the flattened array.

    With `include_initial`, minus infinity comes first.
    """
    terms = _terms(x, dtype, out)
    if axis is None:
        terms, axis = terms.reshape(-1), 0
    found = logaddexp.accumulate(terms, axis)
    if include_initial:
        shape = list(found.shape)
        shape[axis] = 1
        found = _native.concat(
            [full(shape, -math.inf, found.dtype, **placement_of(found)), found], axis
        )
    return _result(found, dtype, out)


def reduce_hypot(
    x: ArrayLike,
    /,
    *,
    axis: Ints | None = None,
    dtype: DTypeLike = None,
    keepdims: bool = False,
    out: ndarray | None = None,
) -> ndarray:
    """The square root of the sum of squares along `axis`, without overflow."""
    found = hypot.reduce(_terms(x, dtype, out), axis, keepdims=True)
    return _result(reduced(found, axis, keepdims), dtype, out)
