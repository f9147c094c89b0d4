"""Times array programs on anyq and its peers, and checks every result against the first peer's."""

import functools
import math
import statistics
from typing import Any

import numpy
from peers import Library
from programs import PROGRAMS, Program
from timing import measure

import anyq


@functools.lru_cache(maxsize=4)
def random_input(position: int, size: int, dtype: str) -> Any:
    values = numpy.random.default_rng(position).random(size, dtype=dtype)
    return numpy.add(values, 0.5, out=values)


def check(name: str, np: Any, got: Any, expected: Any, limit: float) -> None:
    assert got.shape == expected.shape, f"{name} has the shape {got.shape}"
    if expected.dtype.kind in "fc":
        error = np.linalg.norm((got - expected).ravel()) / np.linalg.norm(expected.ravel())
    else:  # Rounding may decide a near tie either way.
        error = np.mean(got != expected)
    assert float(error) <= limit, f"{name} is off by {float(error):.2g}"


def time_one(program: Program, libraries: dict[str, Library], size: int, dtype: str) -> Any:
    """Each library's `first` and `warm` seconds, and the `bytes` of the inputs and the output."""
    shapes = enumerate(program.shapes(size))
    inputs = [random_input(at, size, dtype)[: math.prod(it)].reshape(it) for at, it in shapes]
    row: dict[str, Any] = {"first": {}, "warm": {}}
    judge, expected = next(iter(libraries.values())), None
    limit = max(program.tolerance, 1e-10 if dtype == "float64" else 2e-3)
    for peer, library in libraries.items():
        arrays = [library.upload(x) for x in inputs]
        function = library.prepare(functools.partial(program.run, library.np))
        call = functools.partial(function, *arrays)
        result, row["first"][peer], row["warm"][peer] = measure(call, library.wait)
        got = judge.adopt(library, result)
        if expected is None:
            expected = got
        else:
            check(f"{program.run.__name__} on {peer}", judge.np, got, expected, limit)
        row["bytes"] = got.nbytes + sum(x.nbytes for x in inputs)
    return row


def time_all(
    names: list[str],
    libraries: dict[str, Library],
    device: anyq.SyclDevice,
    size: int,
    dtype: str,
    limits: dict[str, float],
) -> dict[str, Any]:
    """Prints a table. `limits` has the device's bytes per second, and its flops for `dtype`."""
    context = anyq.get_device_cached_queue(device).sycl_context
    peers, rows = [peer for peer in libraries if peer != "anyq"], {}
    header = f"{dtype:16}{'first ms':>9}{'anyq ms':>9}{'of limit':>9}{'memory':>7}"
    print(header + "".join(f"{peer + ' ms':>10}{'ratio':>7}" for peer in peers))
    for name in names:
        context.trim_memory()
        row = rows[name] = time_one(PROGRAMS[name], libraries, size, dtype)
        first, warm = row["first"]["anyq"], row["warm"]["anyq"]
        least = max(row["bytes"] / limits["bytes"], PROGRAMS[name].flops(size) / limits[dtype])
        row["share"] = least / warm
        row["memory"] = sum(context.memory_usage().values()) / row["bytes"]
        line = (
            f"{name:16}{first * 1e3:9.1f}{warm * 1e3:9.3f}{row['share']:9.0%}{row['memory']:7.1f}"
        )
        times = [row["warm"][peer] for peer in peers]
        print(line + "".join(f"{t * 1e3:10.3f}{t / warm:7.2f}" for t in times), flush=True)
    ratios = [[row["warm"][peer] / row["warm"]["anyq"] for row in rows.values()] for peer in peers]
    means = "".join(f"{statistics.geometric_mean(each):17.2f}" for each in ratios)
    print(f"{'geometric mean':{len(header)}}{means}")
    return rows
