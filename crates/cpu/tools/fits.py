"""Prints src/math/fits.rs: `python tools/fits.py > src/math/fits.rs`. Needs mpmath."""

from collections.abc import Callable
from typing import Any, NamedTuple

import mpmath as mp

mp.mp.dps = 100
Function = Callable[[Any], Any]


class Target(NamedTuple):
    """A function to approximate on an interval, and the weight of an error at each point."""

    function: Function
    low: float
    high: float
    terms: int
    weight: Function = mp.sign


def fit(target: Target, bits: int) -> list[float]:
    """Least squares at Chebyshev nodes, refitting the higher terms as each lower one is rounded."""
    count = 6 * target.terms
    middle, radius = (target.high + target.low) / 2, (target.high - target.low) / 2
    nodes = [middle + radius * mp.cospi(mp.mpf(2 * i + 1) / (2 * count)) for i in range(count)]
    weights = [abs(target.weight(x)) for x in nodes]
    rows = mp.matrix(
        [[w * x**k for k in range(target.terms)] for x, w in zip(nodes, weights, strict=True)]
    )
    rest = mp.matrix([w * target.function(x) for x, w in zip(nodes, weights, strict=True)])
    normal, terms = rows.T * rows, []
    for k in range(target.terms):
        exact = mp.lu_solve(normal[k:, k:], rows[:, k:].T * rest)[0]
        with mp.workprec(bits):
            terms.append(float(+exact))
        rest -= rows[:, k] * terms[-1]
    return terms


def of_square(function: Function) -> Function:
    """The function of `z` that `function` is of its square root."""
    return lambda z: function(mp.sqrt(z))


def both(function: Function, low: float, high: float, *terms: int) -> list[Target]:
    """The same target with each number of terms, for a result that is about `x` times it."""
    return [Target(function, low, high, count, lambda x: abs(x) + high / 8) for count in terms]


def log_erfc(high: float, terms: int, floor: float) -> Target:
    """Errors matter in proportion to erfc, down to a floor that keeps the fit bounded."""
    return Target(
        lambda u: mp.log(mp.erfc(1 + u)), 0, high - 1, terms, lambda u: mp.erfc(1 + u) + floor
    )


def erfc(pivot: float, high: float, terms: int) -> Target:
    """The scaled erfc, in the variable that maps the half line to an interval."""

    def function(u: Any) -> Any:
        t = u + 0.5
        a = pivot * t / (1 - t)
        return ((1 + 2 * a) * mp.exp(a * a) * mp.erfc(a) - 1) / t

    return Target(function, -0.5, high / (high + pivot) - 0.5, terms, lambda u: u + 0.55)


FITS = {
    "EXP": (
        "(exp(x) - 1 - x) / x^2",
        both(lambda x: (mp.expm1(x) - x) / x**2, -0.347, 0.347, 5, 11),
    ),
    "LOG": (
        "(2 atanh(s) - 2s) / s^3, in s^2",
        both(of_square(lambda s: 2 * (mp.atanh(s) - s) / s**3), 0, 0.0295, 3, 7),
    ),
    "LONG_LOG": (
        "(2 atanh(t / 2) - t - t^3 / 12) / t^5, in t^2",
        both(of_square(lambda t: (2 * mp.atanh(t / 2) - t - t**3 / 12) / t**5), 0, 0.118, 3, 8),
    ),
    "SIN": (
        "(sin(x) - x) / x^3, in x^2",
        both(of_square(lambda x: (mp.sin(x) - x) / x**3), 0, 0.63, 3, 6),
    ),
    "COS": (
        "(cos(x) - 1 + x^2 / 2) / x^4, in x^2",
        both(of_square(lambda x: (mp.cos(x) - 1 + x * x / 2) / x**4), 0, 0.63, 3, 6),
    ),
    "ASIN": (
        "(asin(x) - x) / x^3, in x^2",
        both(of_square(lambda x: (mp.asin(x) - x) / x**3), 0, 0.25, 5, 12),
    ),
    "ATAN": (
        "(atan(x) - x) / x^3, in x^2",
        both(of_square(lambda x: (mp.atan(x) - x) / x**3), 0, 1, 8, 20),
    ),
    "ERF": (
        "erf(x) / x - 1, in x^2",
        [Target(of_square(lambda x: mp.erf(x) / x - 1), 0, 1, n) for n in (7, 12)],
    ),
    "LOG_ERFC": ("log(erfc(1 + x))", [log_erfc(4, 7, 1e-7), log_erfc(6, 16, 1e-15)]),
    "ERFC": ("((1 + 2a) exp(a^2) erfc(a) - 1) / t, in t - 1/2", [erfc(2, 11, 10), erfc(4, 28, 22)]),
}

print("""//! Polynomial approximations, lowest term first. `tools/fits.py` writes this file.

/// One approximation at two precisions.
#[derive(Clone, Copy)]
pub struct Fit {
    pub single: &'static [f64],
    pub double: &'static [f64],
}""")
for name, (formula, (single, double)) in FITS.items():
    print(f"\n/// `{formula}`.\n#[rustfmt::skip]\npub const {name}: Fit = Fit {{")
    for field, terms in (("single", fit(single, 24)), ("double", fit(double, 53))):
        lines = (", ".join(map(repr, terms[at : at + 3])) for at in range(0, len(terms), 3))
        print(f"    {field}: &[", *(f"        {line}," for line in lines), "    ],", sep="\n")
    print("};")
