"""Prints the polynomials of `anyq.numpy.scipy.special`. Needs mpmath.

    python scripts/special_fits.py > python/anyq/numpy/scipy/special/_fits.py

Each interpolates a smooth function at Chebyshev's points, and drops the negligible terms.
"""

import importlib
import textwrap
from collections.abc import Callable
from typing import Any

mp: Any = importlib.import_module("mpmath")
mp.mp.dps = 60
Function = Callable[[Any], Any]
POINTS = 64


def fit(function: Function, low: Any = -1, high: Any = 1, scale: Any = None) -> list[float]:
    """The terms from the highest power down, exact in float64 to `scale` or the least value."""
    middle, radius = (mp.mpf(high) + low) / 2, (mp.mpf(high) - low) / 2
    angles = [mp.mpf(2 * at + 1) / (2 * POINTS) for at in range(POINTS)]
    values = [function(middle + radius * mp.cospi(angle)) for angle in angles]
    series = [
        mp.fdot(values, [mp.cospi(k * angle) for angle in angles]) * (2 if k else 1) / POINTS
        for k in range(POINTS)
    ]
    while abs(series[-1]) < (scale or min(map(abs, values))) * 2**-54:
        series.pop()
    assert len(series) < POINTS - 8, "the series converges too slowly"
    # The powers of the truncated series follow from as many of its values.
    nodes = [mp.cospi(mp.mpf(2 * at + 1) / (2 * len(series))) for at in range(len(series))]
    powers = [[(middle + radius * u) ** k for k in range(len(series))] for u in nodes]
    sums = [mp.fdot(series, [mp.chebyt(k, u) for k in range(len(series))]) for u in nodes]
    return [float(it) for it in mp.lu_solve(powers, sums)][::-1]


def unfolded(function: Function, middle: float) -> Function:
    """A function of `z` from 0 to infinity as one of `(z - middle) / (z + middle)`."""
    return lambda u: function(middle * (1 + u) / (1 - u))


def stirling(z: Any) -> Any:
    return mp.exp(mp.loggamma(z + 1) + z + 1 - (z + 0.5) * mp.log(z + 1))


ROOT = mp.findroot(mp.digamma, 1.5)


def digamma(z: Any) -> Any:
    return (mp.digamma(z) - mp.log((z + 1) / (ROOT + 1))) * z / (z - ROOT)


def inverse_erf(level: Any) -> Any:
    y = mp.sqrt(-mp.expm1(-level))
    tail = -level - mp.log1p(y)  # the logarithm of 1 - y
    return mp.findroot(lambda x: mp.log(mp.erfc(x)) - tail, mp.sqrt(level)) / y


def far_i(order: int) -> Function:
    return lambda r: mp.besseli(order, 1 / r) * mp.exp(-1 / r) / mp.sqrt(r)


def hankel(order: int, v: Any) -> Any:
    """`J + iY` at `x = v**-0.5`, without its leading decay and oscillation."""
    x = 1 / mp.sqrt(v)
    return mp.hankel1(order, x) * mp.sqrt(x) * mp.expj((2 * order + 1) * mp.pi / 4 - x)


def near(bessel: Any, order: int) -> Function:
    """The power series in `y = x * x` after its first term, which stays exact."""
    return lambda y: (bessel(order, mp.sqrt(y)) * (2 / mp.sqrt(y)) ** order - 1) / y


def show(name: str, meaning: str, terms: list[float]) -> None:
    lines = textwrap.indent(textwrap.fill(", ".join(map(repr, terms)) + ",", 96), "    ")
    print(f"\n#: {meaning}\n{name} = (\n{lines}\n)  # fmt: skip")


def main() -> None:
    print('"""Polynomials, highest power first. `scripts/special_fits.py` writes this file."""')
    show(
        "STIRLING",
        "`gamma(t) * exp(t) / t**(t - 1/2)` for `t = z + 1`, in `(z - 2) / (z + 2)`.",
        fit(unfolded(stirling, 2)),
    )
    show(
        "ROOT",
        "The positive root of `digamma`, as a sum.",
        [float(ROOT), float(ROOT - float(ROOT))],
    )
    show(
        "DIGAMMA",
        "`(digamma(z) - log((z + 1) / (root + 1))) * z / (z - root)`, in `(z - 2) / (z + 2)`.",
        fit(unfolded(digamma, 2)),
    )
    show(
        "ERFINV_NEAR",
        "`erfinv(y) / y` for `w = -log(1 - y * y)` up to 12, in `(w - 3.5) / (w + 8)`.",
        fit(lambda u: inverse_erf((3.5 + 8 * u) / (1 - u)), -3.5 / 8, 8.5 / 20),
    )
    show(
        "ERFINV_FAR",
        "`erfinv(y) / y / sqrt(w)` from 12 to 745, in `w**-0.5 - 0.16`.",
        fit(
            lambda u: inverse_erf((u + 0.16) ** -2) * (u + 0.16), 745**-0.5 - 0.16, 12**-0.5 - 0.16
        ),
    )
    for n in (0, 1):
        rest = "(2 * {}1(x) / x - 1)" if n else "({}0(x) - 1)"
        series, polar = near(mp.besselj, n), f"`(j{n} + i y{n})(x) * sqrt(x)`"
        show(
            f"I{n}_NEAR",
            f"`{rest.format('i')} / x**2` up to 12, in `x**2`.",
            fit(near(mp.besseli, n), 0, 144),
        )
        show(f"I{n}_FAR", f"`i{n}e(x) * sqrt(x)` from 12, in `1 / x`.", fit(far_i(n), 0, 1 / 12))
        show(
            f"J{n}_NEAR",
            f"`{rest.format('j')} / x**2` up to 8, in `x**2 / 32 - 1`.",
            fit(lambda u: series(32 * (u + 1))),  # noqa: B023
        )
        show(
            f"J{n}_MODULUS",
            f"The modulus of {polar} from 8, in `x**-2`.",
            fit(lambda v: abs(hankel(n, v)), 0, 1 / 64),  # noqa: B023
        )
        show(
            f"J{n}_PHASE",
            f"Its phase less `x - {2 * n + 1} * pi / 4`, times `x`.",
            fit(lambda v: mp.arg(hankel(n, v)) / mp.sqrt(v), 0, 1 / 64, 8),  # noqa: B023
        )


if __name__ == "__main__":
    main()
