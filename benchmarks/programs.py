"""The programs that are timed: plain NumPy-style code, the same for every library.

Each takes the library's namespace and its inputs. `n` is the size of the largest input.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

Shapes = Callable[[int], list[tuple[int, ...]]]


@dataclass(frozen=True)
class Program:
    run: Callable[..., Any]
    shapes: Shapes
    """The shapes of the inputs, which are drawn from [0.5, 1.5)."""
    group: str = "core"
    flops: Callable[[int], float] = lambda _: 0
    """The arithmetic, for a program that it limits."""
    tolerance: float = 0
    """The relative error allowed, where it is more than rounding."""


PROGRAMS: dict[str, Program] = {}


def program(*details: Any, **more: Any) -> Callable[[Callable[..., Any]], Any]:
    return lambda run: PROGRAMS.setdefault(run.__name__, Program(run, *details, **more))


def names_in(group: str) -> list[str]:
    return [name for name, program in PROGRAMS.items() if program.group == group]


def vectors(count: int) -> Shapes:
    return lambda n: [(n,)] * count


def grid(n: int) -> list[tuple[int, ...]]:
    return [(math.isqrt(n), math.isqrt(n))]


@program(vectors(1))
def square(np: Any, x: Any) -> Any:
    return np.square(x)


@program(vectors(2))
def axpy(np: Any, x: Any, y: Any) -> Any:
    return 2.5 * x + y


def normal_cdf(np: Any, x: Any) -> Any:
    k = 1 / (1 + 0.2316419 * np.abs(x))
    series = k * (
        0.319381530 + k * (-0.356563782 + k * (1.781477937 + k * (-1.821255978 + k * 1.330274429)))
    )
    tail = 0.3989422804014327 * np.exp(-0.5 * x * x) * series
    return np.where(x > 0, 1 - tail, tail)


@program(vectors(3))
def black_scholes(np: Any, spot: Any, strike: Any, expiry: Any) -> Any:
    rate, volatility = 0.03, 0.25
    spread = volatility * np.sqrt(expiry)
    d1 = (np.log(spot / strike) + (rate + 0.5 * volatility**2) * expiry) / spread
    d2 = d1 - spread
    return spot * normal_cdf(np, d1) - strike * np.exp(-rate * expiry) * normal_cdf(np, d2)


@program(vectors(4))
def haversine(np: Any, lat1: Any, lon1: Any, lat2: Any, lon2: Any) -> Any:
    across = np.cos(lat1) * np.cos(lat2) * np.sin((lon2 - lon1) / 2) ** 2
    return 2 * 6371.0 * np.arcsin(np.sqrt(np.sin((lat2 - lat1) / 2) ** 2 + across))


@program(grid)
def jacobi(np: Any, u: Any) -> Any:
    return 0.2 * (u[1:-1, 1:-1] + u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:])


@program(vectors(2))
def distance(np: Any, a: Any, b: Any) -> Any:
    return np.sqrt(np.sum((a - b) ** 2))


@program(lambda n: [(n // 1024, 1024)])
def softmax(np: Any, x: Any) -> Any:
    e = np.exp(x - np.amax(x, axis=1, keepdims=True))
    return e / np.sum(e, axis=1, keepdims=True)


@program(lambda n: [(n // 256, 256)])
def standardise(np: Any, x: Any) -> Any:
    centred = x - np.mean(x, axis=0)
    return centred / np.sqrt(np.mean(centred**2, axis=0))


@program(lambda n: [(n // 128, 8), (16, 8)])
def nearest_centre(np: Any, points: Any, centres: Any) -> Any:
    return np.argmin(np.sum((points[:, None, :] - centres[None, :, :]) ** 2, axis=2), axis=1)


@program(vectors(1))
def cumsum(np: Any, x: Any) -> Any:
    return np.cumsum(x, axis=0)


@program(lambda n: grid(n // 4) * 2, flops=lambda n: 2 * math.isqrt(n // 4) ** 3)
def matmul(np: Any, a: Any, b: Any) -> Any:
    return a @ b


@program(vectors(1), "other")
def sort(np: Any, x: Any) -> Any:
    return np.sort(x)


@program(vectors(2), "other")
def gather(np: Any, x: Any, where: Any) -> Any:
    return x[((where - 0.5) * (len(x) * 0.99)).astype("i8")]


@program(vectors(1), "other", tolerance=1e-2)
def monte_carlo(np: Any, like: Any) -> Any:
    random = np.random.default_rng(0)
    x, y = (random.random(len(like), dtype=like.dtype) for _ in range(2))
    return 4 * np.mean(x * x + y * y < 1)


@program(lambda n: [(n // 512, 512), (512,)], "other")
def layer_norm(np: Any, x: Any, gain: Any) -> Any:
    centred = x - np.mean(x, axis=1, keepdims=True)
    return centred / np.sqrt(np.mean(centred**2, axis=1, keepdims=True) + 1e-5) * gain


@program(lambda n: [(n // 4096, 4096)], "dense")
def fft(np: Any, x: Any) -> Any:
    return np.fft.fft(x, axis=1)


@program(grid, "dense")
def rfft2(np: Any, x: Any) -> Any:
    return np.fft.rfft2(x)


@program(lambda n: [*grid(n // 4), (math.isqrt(n // 4), 16)], "dense")
def solve(np: Any, a: Any, b: Any) -> Any:
    # A heavy diagonal keeps the system well conditioned, so that results can be compared.
    return np.linalg.solve(a + len(a) * np.diag(np.diagonal(a)), b)


@program(lambda n: grid(n // 16), "dense")
def svd(np: Any, a: Any) -> Any:
    u, s, vh = np.linalg.svd(a, full_matrices=False)
    return (u * s) @ vh
