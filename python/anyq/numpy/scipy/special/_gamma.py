"""The gamma function and its relatives.

Stirling's formula, times a fitted polynomial, serves every positive argument. Euler's reflection
formula, `gamma(x) * gamma(1 - x) == pi / sin(pi * x)`, gives the negative ones.
"""

from math import e, inf, nan, pi

from ..._native import ndarray
from ..._operations import TABLE, copysign, exp, log, log1p, maximum, minimum, rint, sin, sqrt, tan
from ._fits import DIGAMMA, ROOT, STIRLING
from ._formulas import polynomial, special, where


def _folded(z: ndarray) -> ndarray:
    """The variable of the fits, which goes from -1 to 1 as `z` goes from 0 to infinity."""
    return 1 - 4 / (z + 2)


def _stirling(z: ndarray) -> ndarray:
    """`gamma(t) * exp(t) / t**(t - 1/2)` for `t = z + 1`."""
    return polynomial(STIRLING, _folded(z))


def _sin_pi(x: ndarray) -> ndarray:
    """`sin(pi * x)`. The argument is reduced exactly, so it is 0 at whole numbers."""
    whole = rint(x)
    is_odd = abs(whole - 2 * rint(whole * 0.5))
    return sin((x - whole) * pi) * (1 - 2 * is_odd)


@special(widens=True)
def gamma(x: ndarray) -> ndarray:
    """The gamma function, which is `(x - 1)!` at whole numbers, and NaN at negative ones.

    >>> gamma([1, 4, 5])
    array([ 1.,  6., 24.])
    """
    # The power is taken in two halves, neither of which overflows below this limit.
    z = minimum(abs(x), 200 if x.dtype == "float64" else 42)
    t = z + 1
    half = t ** (z * 0.5 - 0.25)
    rest = half * exp(-t) * t * _stirling(z)  # gamma(z + 1) / half
    is_whole = x == rint(x)
    above = rest / copysign(z, x) * half
    below = where(is_whole, nan, pi / (_sin_pi(x) * rest) / half)
    return where(x < 0, below, where(is_whole, rint(above), above))


@special()
def gammaln(x: ndarray) -> ndarray:
    """`log(abs(gamma(x)))`, without overflow.

    >>> gammaln([200, 1000]).round(2)
    array([ 857.93, 5905.22])
    """
    return where(x == -inf, x, TABLE["lgamma"](x))


@special(widens=True)
def digamma(x: ndarray) -> ndarray:
    """The derivative of `gammaln`. It is NaN at negative whole numbers."""
    z = where(x < 0, 1 - x, x)
    # Both terms vanish at the root, which keeps the relative error small there.
    offset = z - ROOT[0] - ROOT[1]
    above = log1p(offset * (1 / (ROOT[0] + 1))) + offset / z * polynomial(DIGAMMA, _folded(z))
    fraction = x - rint(x)
    below = where(fraction == 0, nan, above - pi / tan(fraction * pi))
    return where(x < 0, below, where(x == inf, x, above))


psi = digamma


def _positive_beta(a: ndarray, b: ndarray) -> tuple[ndarray, ndarray]:
    """`(power, factor)` with `beta(a, b) == exp(power) * factor`, for positive arguments."""
    # The large powers of three Stirling's formulas cancel on paper.
    power = (-0.5 - a) * log1p(b / (a + 1)) - (b + 0.5) * log1p(a / (b + 1))
    fits = _stirling(a) * _stirling(b) / _stirling(a + b)
    return power, (1 / a + 1 / b) * sqrt(a + b + 1) * fits * (1 / e)


def _beta(a: ndarray, b: ndarray) -> tuple[ndarray, ndarray]:
    """`(power, factor)` with `beta(a, b) == exp(power) * factor`."""
    low, high, total = minimum(a, b), maximum(a, b), a + b
    # Reflecting each gamma function of a negative number leaves one beta function of positive ones:
    #   only `low` is negative         pi / (sin(pi low) * -low * beta(-low, total))
    #   `total` is too, or is zero     sin(pi total) / sin(pi low) * beta(1 - total, high)
    #   all three are                  the first with `-high`, times sin(pi total) / sin(pi high)
    #                                  and total / high
    reflects, one, three = low <= 0, (low <= 0) & (total > 0), high < 0
    two = reflects & ~(one | three)
    power, factor = _positive_beta(where(two, 1 - total, abs(low)), where(one, total, abs(high)))
    sine_low, sine_high, sine_total = _sin_pi(low), _sin_pi(high), _sin_pi(total)
    inverse = pi / (sine_low * -low * factor)
    inverse = where(three, inverse * sine_total / sine_high * (total / high), inverse)
    # Where the poles of `gamma(low)` and `gamma(total)` cancel, the sines' ratio is (-1)**high.
    cancels = two & (sine_low == 0) & (sine_high == 0) & (high > 0)
    ratio = where(cancels, _sin_pi(high + 0.5), sine_total / sine_low)
    factor = where(one | three, inverse, where(two, ratio * factor, factor))
    power = where(one | three, -power, power)

    is_pole = ((reflects & (low == rint(low))) | ((high <= 0) & (sine_high == 0))) & ~cancels
    is_limit = (high == inf) & (low < inf)
    limit = where(is_pole, inf, where(reflects, sine_low * inf, 0))
    return where(is_pole | is_limit, 0, power), where(is_pole | is_limit, limit, factor)


@special(widens=True)
def beta(a: ndarray, b: ndarray) -> ndarray:
    """`gamma(a) * gamma(b) / gamma(a + b)`, without undue overflow."""
    power, factor = _beta(a, b)
    half = exp(power * 0.5)
    return half * factor * half


@special(widens=True)
def betaln(a: ndarray, b: ndarray) -> ndarray:
    """`log(abs(beta(a, b)))`, without overflow or underflow."""
    power, factor = _beta(a, b)
    return power + log(abs(factor))
