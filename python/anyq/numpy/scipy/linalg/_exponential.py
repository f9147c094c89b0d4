"""The matrix exponential: the matrix is halved, and its Padé approximant squared as often."""

import math

from .... import numpy as np
from ..._native import asarrays, ndarray
from ..._support import inexact, placement_of
from ..._typing import ArrayLike
from ._checks import square

#: The numerator of the approximant of degree 13, from the lowest power up.
_PADE = [math.comb(13, k) / math.perm(26, k) for k in range(14)]
#: Up to this norm, the first neglected term, 13!**2 / (26! 27!) * x**27, is below 2**-53.
_REACH = 4.25


def _norm(a: ndarray) -> ndarray:
    return abs(a).sum(-2, keepdims=True).max(-1, keepdims=True)


def _even_powers(a: ndarray) -> list[ndarray]:
    second = a @ a
    fourth = second @ second
    return [second, fourth, fourth @ second]


def expm(A: ArrayLike) -> ndarray:
    """The sum of `matrix_power(A, k) / k!` over all `k`. It is NaN unless `A` is finite.

    >>> expm([[1, 2], [0, 1]]).round(3)[0]
    array([2.718, 5.437])
    """
    a = inexact(asarrays(A)[0])
    a = square(a.reshape(1, 1) if a.size == 1 and a.ndim < 2 else a)
    a = a.astype("float32") if a.dtype == "float16" else a
    if a.shape[-1] == 1 or not a.size:
        return np.exp(a)
    is_finite = np.isfinite(a).all((-2, -1), keepdims=True)
    a = np.where(is_finite, a, 0)

    # Powers of a matrix that is far from normal grow more slowly than its norm says, and each
    # needless halving costs accuracy. The norm stands in where a power has overflowed.
    powers = _even_powers(a)
    size = np.maximum(_norm(powers[1]) ** (1 / 4), _norm(powers[2]) ** (1 / 6))
    halvings = np.ceil(np.log2(np.fmin(size, _norm(a)) / _REACH)).clip(0, np.finfo(a.dtype).maxexp)
    if most := int(halvings.max()):
        scale = np.exp2(-halvings)
        a = a * scale
        if most < np.finfo(a.dtype).maxexp // 8:
            powers = [it * scale ** (2 * at) for at, it in enumerate(powers, 1)]
        else:
            powers = _even_powers(a)

    def series(terms: list[float]) -> ndarray:
        """The polynomial in `a @ a` with these seven terms."""
        low, high = (
            powers[0] * terms[at] + powers[1] * terms[at + 1] + powers[2] * terms[at + 2]
            for at in (1, 4)
        )
        return (
            powers[2] @ high
            + low
            + np.eye(a.shape[-1], dtype=a.dtype, **placement_of(a)) * terms[0]
        )

    even, odd = series(_PADE[::2]), a @ series(_PADE[1::2])
    found = np.linalg.solve(even - odd, even + odd)
    for done in range(most):
        found = found @ found if a.ndim == 2 else np.where(halvings > done, found @ found, found)
    result: ndarray = np.where(is_finite, found, math.nan)
    return result
