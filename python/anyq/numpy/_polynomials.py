"""Polynomials as vectors of coefficients, the highest power first."""

import functools
import itertools
import operator
import warnings
from collections.abc import Callable
from typing import Any

import numpy

from . import _native
from ._calculus import convolve
from ._creation import arange, ones, zeros
from ._editing import trim_zeros
from ._grids import diag
from ._native import asarrays, ndarray, to_scalar
from ._sorting import sort
from ._support import inexact, placement_of, vector, widest
from ._typing import ArrayLike

__all__ = [
    "poly",
    "polyadd",
    "polyder",
    "polydiv",
    "polyfit",
    "polyint",
    "polymul",
    "polysub",
    "polyval",
    "roots",
]


def _coefficients(*polynomials: ArrayLike) -> list[ndarray]:
    arrays = asarrays(*(p.coeffs if isinstance(p, numpy.poly1d) else p for p in polynomials))
    return [x if x.ndim else x[None] for x in arrays]


def _like(result: ndarray, *given: ArrayLike) -> Any:
    """`result`, as a `poly1d` if one of the `given` polynomials is."""
    is_object = any(isinstance(p, numpy.poly1d) for p in given)
    return numpy.poly1d(result.asnumpy()) if is_object else result


def _real_if_exact(x: ndarray) -> ndarray:
    return x if x.imag.any() else x.real.copy()


def polyval(p: ArrayLike, x: ArrayLike) -> Any:
    """The polynomial `p` at each of `x`, by Horner's rule.

    >>> np.polyval([1, 0, -1], [2, 3])
    array([3, 8])
    """
    if isinstance(x, numpy.poly1d):
        return numpy.polyval(p if isinstance(p, numpy.poly1d) else _coefficients(p)[0].asnumpy(), x)
    terms, points = asarrays(p.coeffs if isinstance(p, numpy.poly1d) else p, x)
    # A further axis keeps single numbers from becoming scalars, which would wait.
    points = points[..., None]
    value = zeros(points.shape, points.dtype, **placement_of(points))
    for term in terms[..., None]:
        value = value * points + term
    return to_scalar(value[..., 0])


def _aligned(combine: Callable[[ndarray, ndarray], ndarray], a1: ArrayLike, a2: ArrayLike) -> Any:
    pair = _coefficients(a1, a2)
    length = max(map(len, pair))
    left, right = (
        _native.concat([zeros(length - len(p), p.dtype, **placement_of(p)), p], 0)
        if len(p) < length
        else p
        for p in pair
    )
    return _like(combine(left, right), a1, a2)


def polyadd(a1: ArrayLike, a2: ArrayLike) -> Any:
    """The sum of two polynomials."""
    return _aligned(operator.add, a1, a2)


def polysub(a1: ArrayLike, a2: ArrayLike) -> Any:
    """The first polynomial minus the second."""
    return _aligned(operator.sub, a1, a2)


def polymul(a1: ArrayLike, a2: ArrayLike) -> Any:
    """The product of two polynomials, whose leading zeros are dropped. It waits for the device."""
    trimmed = (trim_zeros(vector(p, "a polynomial"), "f") for p in _coefficients(a1, a2))
    left, right = (p if p.size else zeros(1, p.dtype, **placement_of(p)) for p in trimmed)
    return _like(convolve(left, right), a1, a2)


def polydiv(u: ArrayLike, v: ArrayLike) -> tuple[Any, Any]:
    """The quotient, and the remainder without leading terms of 1e-8 or less.

    It waits for the device.
    """
    rest, divisor = map(inexact, _coefficients(u, v))
    rest = rest.astype(numpy.result_type(rest.dtype, divisor.dtype))
    steps = len(rest) - len(divisor) + 1
    quotient, scale = zeros(max(steps, 1), rest.dtype, **placement_of(rest)), 1 / divisor[:1]
    for at in range(steps):
        quotient[at : at + 1] = factor = scale * rest[at : at + 1]
        rest[at : at + len(divisor)] -= factor * divisor
    kept = _native.flatnonzero(~(abs(rest) <= 1e-8))
    return _like(quotient, u, v), _like(rest[int(kept[0]) if kept.size else -1 :], u, v)


def _order(m: int) -> int:
    if (m := int(m)) < 0:
        raise ValueError(f"the order must not be negative, as {m} is")
    return m


def polyder(p: ArrayLike, m: int = 1) -> Any:
    """The derivative of order `m`."""
    (terms,) = _coefficients(p)
    for _ in range(_order(m)):
        terms = terms[:-1] * arange(len(terms) - 1, 0, -1, **placement_of(terms))
    return _like(terms, p)


def polyint(p: ArrayLike, m: int = 1, k: ArrayLike = None) -> Any:
    """The antiderivative of order `m`. `k` has the constant of each step, or one for all."""
    terms, constants = _coefficients(p, 0.0 if k is None else k)
    if 1 != len(constants) < (m := _order(m)):
        raise ValueError(f"k must be one constant, or at least {m}, not {len(constants)}")
    for step in range(m):
        raised = terms / arange(len(terms), 0, -1, **placement_of(terms))
        terms = _native.concat([raised, constants[step % len(constants), None]], 0)
    return _like(terms, p)


def poly(seq_of_zeros: ArrayLike) -> Any:
    """The monic polynomial with these roots, or the characteristic one of a square matrix.

    It is real if the roots come in conjugate pairs.
    """
    (found,) = _coefficients(seq_of_zeros)
    if found.ndim == 2 and found.shape[0] == found.shape[1] != 0:
        found = _native.eigvals(found)
    elif found.ndim != 1:
        raise ValueError(f"poly takes a vector or a square matrix, not the shape {found.shape}")
    if not found.size:
        return 1.0
    found = found if found.dtype.char in "fFD" else widest(found)
    one = ones(1, found.dtype, **placement_of(found))
    factors = (_native.concat([one, -root], 0) for root in found[:, None])
    product = functools.reduce(convolve, factors)
    is_paired = found.dtype.kind == "c" and (sort(found) == sort(found.conj())).all()
    return product.real.copy() if is_paired else product


def roots(p: ArrayLike) -> ndarray:
    """The roots, as the eigenvalues of the companion matrix. They are real if all can be.

    >>> np.sort(np.roots([1, -3, 2]))
    array([1., 2.])
    """
    terms = vector(_coefficients(p)[0], "p")
    present = _native.flatnonzero(terms).tolist()
    if not present:
        return zeros(0, **placement_of(terms))
    at_zero = len(terms) - 1 - present[-1]
    terms = inexact(terms[present[0] : present[-1] + 1])
    if len(terms) == 1:
        return zeros(at_zero, **placement_of(terms))
    companion = diag(ones(len(terms) - 2, terms.dtype, **placement_of(terms)), -1)
    companion[0] = -terms[1:] / terms[:1]
    found = _native.eigvals(companion)
    found = found if terms.dtype.kind == "c" else _real_if_exact(found)
    return _native.concat([found, zeros(at_zero, found.dtype, **placement_of(found))], 0)


def polyfit(
    x: ArrayLike,
    y: ArrayLike,
    deg: int,
    rcond: float | None = None,
    full: bool = False,
    w: ArrayLike = None,
    cov: bool | str = False,
) -> Any:
    """The polynomial of degree `deg` that is nearest to `y` at `x`, by least squares.

    Each column of `y` is fitted apart, and `w` multiplies the errors. `full` adds the squared
    error, the rank, the singular values and `rcond`. `cov` adds the covariance of the coefficients,
    scaled by the error unless it is `"unscaled"`. It waits for the device.

    >>> np.polyfit([0, 1, 2], [1, 3, 5], 1)
    array([2., 1.])
    """
    from . import linalg  # like every submodule, loaded when it is first used

    points, values, weights = map(inexact, asarrays(x, y, 1.0 if w is None else w))
    count = _order(deg) + 1
    if points.ndim != 1 or not points.size:
        raise TypeError(f"x must be a vector with elements, not of shape {points.shape}")
    if values.ndim not in (1, 2) or len(values) != len(points):
        raise TypeError(f"y must have {len(points)} entries or rows, not the shape {values.shape}")
    if rcond is None:
        rcond = len(points) * numpy.finfo(points.dtype).eps
    # Vandermonde's matrix, by columns, which is the order that factorises fastest.
    points = widest(points)
    one = ones(points.shape, points.dtype, **placement_of(points))
    columns = itertools.accumulate([points] * (count - 1), operator.mul, initial=one)
    powers = _native.stack(list(columns)[::-1], 0).T
    per_row = (slice(None), None)[: values.ndim]
    if w is not None:
        if weights.shape != points.shape:
            raise TypeError(f"w must have the shape {points.shape}, not {weights.shape}")
        powers, values = powers * weights[:, None], values * weights[per_row]
    # Columns of equal length make the problem better conditioned.
    lengths = (powers * powers).sum(0) ** 0.5
    powers = powers / lengths
    solution, errors, rank, singular = linalg.lstsq(powers, values, rcond)
    terms = solution / lengths[per_row]
    if full:
        return terms, errors, rank, singular, rcond
    if rank != count:
        warnings.warn("the fit is poorly conditioned", numpy.exceptions.RankWarning, stacklevel=3)
    if not cov:
        return terms
    spread = _native.inv(powers.T @ powers) / (lengths[:, None] * lengths)
    spread = spread[:, :, None] if values.ndim == 2 else spread
    if cov == "unscaled":
        return terms, spread
    if len(points) <= count:
        raise ValueError(f"scaling the covariance takes more than {count} points")
    return terms, spread * (errors / (len(points) - count))
