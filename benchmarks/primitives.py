"""Times the functions that do not fuse, and checks each result against the first library's."""

import functools
from collections.abc import Callable
from typing import Any

import numpy
from peers import Library
from timing import measure, report


def _assigned(target: Any, key: Any, values: Any) -> Any:
    target[key] = values
    return target


def _added(np: Any, target: Any, key: Any, values: Any) -> Any:
    np.add.at(target, key, values)
    return target


#: Each takes a namespace and the `inputs`, by name.
CASES: dict[str, Callable[..., Any]] = {
    "x[mask], half": lambda np, x, half: x[half],
    "x[mask], 1%": lambda np, x, rare: x[rare],
    "x[mask], 99%": lambda np, x, most: x[most],
    "x[mask], half, float32": lambda np, single, half: single[half],
    "x[mask], half, uint8": lambda np, byte, half: byte[half],
    "y[mask] = x[mask], half": lambda np, x, y, half: _assigned(y, half, x[half]),
    "count_nonzero": lambda np, half: np.asarray(np.count_nonzero(half)),
    "flatnonzero, half": lambda np, half: np.flatnonzero(half),
    "flatnonzero, 1%": lambda np, rare: np.flatnonzero(rare),
    "x[indices]": lambda np, x, order: x[order],
    "table[indices]": lambda np, x, label: x[label],
    "rows[indices]": lambda np, rows, chosen: rows[chosen],
    "y[indices] = x": lambda np, x, y, order: _assigned(y, order, x),
    "add.at": lambda np, x, label: _added(np, np.zeros_like(x[:1000]), label, x),
    "bincount": lambda np, label: np.bincount(label),
    "bincount, weights": lambda np, label, x: np.bincount(label, x),
    "histogram": lambda np, x: np.histogram(x, 1000)[0],
    "histogram, weights": lambda np, x, y: np.histogram(x, 1000, weights=y)[0],
    "histogram, uneven bins": lambda np, x, knots: np.histogram(x, knots)[0],
    "histogram2d": lambda np, x, y: np.histogram2d(x, y, 100)[0],
    "sort": lambda np, x: np.sort(x),
    "sort, float32": lambda np, single: np.sort(single),
    "sort, 1,000 values": lambda np, label: np.sort(label),
    "sort, rows of 100": lambda np, rows: np.sort(rows),
    "argsort": lambda np, x: np.argsort(x),
    "argsort, rows of 100": lambda np, rows: np.argsort(rows),
    "partition": lambda np, x: np.partition(x, x.size // 3)[x.size // 3, ...],
    "argpartition": lambda np, x: np.argpartition(x, 10)[10, ...],
    "median": lambda np, x: np.median(x, keepdims=True),
    "median, rows of 100": lambda np, rows: np.median(rows, 1),
    "percentile, three": lambda np, x: np.percentile(x, [25, 50, 75]),
    "unique, counts": lambda np, label: np.unique(label, return_counts=True)[1],
    "searchsorted": lambda np, knots, x: np.searchsorted(knots, x),
    "add.reduceat": lambda np, x, starts: np.add.reduceat(x, starts),
    "cumsum": lambda np, x: np.cumsum(x),
    "fft": lambda np, pairs: np.fft.fft(pairs),
    "rfft": lambda np, x: np.fft.rfft(x),
    "interp": lambda np, x, knots: np.interp(x, knots, knots * knots),
    "interp, sorted": lambda np, ramp, knots: np.interp(ramp, knots, knots * knots),
    "convolve, 5 taps": lambda np, x: np.convolve(x, x[:5]),
    "convolve, 100 taps": lambda np, x: np.convolve(x, x[:100]),
}


def inputs(size: int) -> dict[str, Any]:
    random = numpy.random.default_rng(0)
    x, y, share = random.normal(size=size), random.random(size), random.random(size)
    return {
        "x": x,
        "y": y,
        "single": x.astype("float32"),
        "pairs": x + 1j * y,
        "byte": random.integers(0, 256, size, "uint8"),
        "rows": x[: size // 100 * 100].reshape(-1, 100),
        "chosen": random.integers(0, size // 100, size // 100),
        "rare": share < 0.01,
        "half": share < 0.5,
        "most": share < 0.99,
        "order": random.permutation(size),
        "label": random.integers(0, min(size, 1000), size),
        "knots": numpy.sort(x[:1000]),
        "ramp": numpy.linspace(-3, 3, size),
        "starts": numpy.flatnonzero(share < 0.05),
    }


def time_all(libraries: dict[str, Library], size: int) -> dict[str, Any]:
    data, rows = inputs(size), {}
    for what, case in CASES.items():
        names = case.__code__.co_varnames[1 : case.__code__.co_argcount]
        times, expected = {}, None
        for name, library in libraries.items():
            call = functools.partial(case, library.np, *(library.upload(data[it]) for it in names))
            result, _, times[name] = measure(call, library.wait)
            found = library.download(result)
            expected = found if expected is None else expected
            numpy.testing.assert_allclose(found, expected, 1e-9, 1e-8, err_msg=f"{what} on {name}")
        rows |= report(what, times)
    return rows
