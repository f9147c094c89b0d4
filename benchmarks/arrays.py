"""Times array programs on anyq and its peers in one run, and checks every result.

    python benchmarks/arrays.py [--device FILTER] [--log2-size N] [--dtype DTYPE] [PROGRAM ...]

Each timed call keeps its result and waits for it. A time is the median of the warm calls, and
`first` is anyq's first call, which compiles. `of copy` compares the bytes of a program's inputs
and output per second with those that a copy on the device reads and writes. `memory` is what anyq
holds after the calls, cached blocks included, over the size of the inputs and the output.
"""

import argparse
import functools
import json
import os
import statistics
import time
from collections.abc import Callable
from typing import Any

import numpy
from peers import LIBRARIES, Library, usual_peers
from programs import PROGRAMS

import anyq
import anyq.memory

# JAX would take most of the card at once.
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")


def measure(call: Callable[[], Any], wait: Callable[[Any], object]) -> tuple[Any, float, float]:
    """A result, the time of the first call, and the median time of the later ones."""
    times: list[float] = []
    while len(times) < 6 or (sum(times[1:]) < 0.2 and len(times) < 200):
        result = None
        start = time.perf_counter()
        result = call()
        wait(result)
        times.append(time.perf_counter() - start)
    return result, times[0], statistics.median(times[1:])


def copy_rate(queue: anyq.SyclQueue, size: int) -> float:
    """Bytes read and written per second by the driver's copy between two device allocations."""
    one, other = (anyq.memory.MemoryUSMDevice(size, queue=queue) for _ in range(2))
    one.copy_from_host(numpy.random.default_rng(0).integers(256, size=size, dtype="u1"))
    return 2 * size / measure(lambda: queue.memcpy(other, one, size), lambda _: None)[2]


def check(name: str, got: Any, expected: Any, dtype: str) -> None:
    assert got.shape == expected.shape, f"{name} has the shape {got.shape}"
    if expected.dtype.kind in "fc":
        error = numpy.linalg.norm(got - expected) / numpy.linalg.norm(expected)
    else:  # Rounding may decide a near tie either way.
        error = numpy.mean(got != expected)
    limit = 1e-10 if dtype == "float64" else 2e-3
    assert error <= limit, f"{name} is off by {error:.2g}"


@functools.cache
def random_input(position: int, size: int, dtype: str) -> Any:
    return (numpy.random.default_rng(position).random(size) + 0.5).astype(dtype)


def run(name: str, libraries: dict[str, Library], size: int, dtype: str) -> dict[str, Any]:
    program, row, expected = PROGRAMS[name], {}, None
    inputs = [
        random_input(at, size, dtype)[: numpy.prod(shape)].reshape(shape)
        for at, shape in enumerate(program.shapes(size))
    ]
    for peer, library in libraries.items():
        arrays = [library.upload(x) for x in inputs]
        function = library.prepare(functools.partial(program.run, library.np))
        result, first, warm = measure(functools.partial(function, *arrays), library.wait)
        row[peer] = {"first": first, "warm": warm}
        got = library.download(result)
        expected = got if expected is None else expected
        check(f"{name} on {peer}", got, expected, dtype)
        row["bytes"] = got.nbytes + sum(x.nbytes for x in inputs)
    return row


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("programs", nargs="*", metavar="PROGRAM", help=", ".join(PROGRAMS))
    parser.add_argument("--device", help="a filter string (default: the best device)")
    parser.add_argument("--log2-size", type=int, help="default: 26 on a GPU, else 22")
    parser.add_argument("--dtype", choices=["float64", "float32"], default="float64")
    parser.add_argument("--peers", help=f"some of {','.join(LIBRARIES)} (default: those installed)")
    parser.add_argument("--json", metavar="FILE", help="also write the times here")
    args = parser.parse_args()
    if unknown := set(args.programs) - set(PROGRAMS):
        parser.error(f"there is no program {unknown.pop()!r}")

    device = anyq.SyclDevice(args.device) if args.device else anyq.select_default_device()
    queue = anyq.get_device_cached_queue(device)
    size = 1 << (args.log2_size or (26 if device.is_gpu else 22))
    peers = args.peers.split(",") if args.peers else usual_peers(device)
    libraries = {name: LIBRARIES[name](device) for name in [*peers, "anyq"]}
    rate = copy_rate(queue, size * numpy.dtype(args.dtype).itemsize)
    print(
        f"{device.filter_string}, {device.name}: {size:,} {args.dtype}, copy {rate / 1e9:.0f} GB/s"
    )
    header = f"{'':16}{'first ms':>9}{'anyq ms':>9}{'of copy':>8}{'memory':>7}"
    print(header + "".join(f"{peer + ' ms':>10}{'ratio':>7}" for peer in peers))

    rows = {}
    for name in args.programs or PROGRAMS:
        queue.sycl_context.trim_memory()
        row = rows[name] = run(name, libraries, size, args.dtype)
        first, warm = row["anyq"]["first"], row["anyq"]["warm"]
        held = sum(queue.sycl_context.memory_usage().values()) / row["bytes"]
        line = f"{name:16}{first * 1e3:9.1f}{warm * 1e3:9.3f}{row['bytes'] / warm / rate:8.0%}{held:7.1f}"
        times = [row[peer]["warm"] for peer in peers]
        print(line + "".join(f"{t * 1e3:10.3f}{t / warm:7.2f}" for t in times), flush=True)

    if core := [row for name, row in rows.items() if PROGRAMS[name].group == "core"]:
        ratios = [[row[peer]["warm"] / row["anyq"]["warm"] for row in core] for peer in peers]
        means = "".join(f"{statistics.geometric_mean(each):17.2f}" for each in ratios)
        print(f"{'geometric mean':{len(header)}}{means}")
    if args.json:
        with open(args.json, "w") as file:
            json.dump({"device": device.name, "copy_rate": rate, "programs": rows}, file, indent=1)


if __name__ == "__main__":
    main()
