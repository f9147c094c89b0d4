"""Times anyq against itself: at ten times the size, and on more and more of a CPU's cores."""

import os
import statistics
import subprocess
import sys
from pathlib import Path

from arrays import time_one
from peers import LIBRARIES
from programs import PROGRAMS, names_in

import anyq


def warm(device: anyq.SyclDevice, name: str, size: int) -> tuple[float, int, int]:
    """The seconds of a program, the bytes that anyq holds after it, and those of its arrays."""
    context = anyq.get_device_cached_queue(device).sycl_context
    context.trim_memory()
    row = time_one(PROGRAMS[name], {"anyq": LIBRARIES["anyq"](device)}, size, "float64")
    return row["warm"]["anyq"], sum(context.memory_usage().values()), row["bytes"]


def sizes(device: anyq.SyclDevice, size: int) -> dict[str, dict[str, float]]:
    print(f"{f'{size:,} to {10 * size:,}':28}{'work':>8}{'time':>8}{'memory':>8}")
    rows = {}
    for name in names_in("core"):
        small, large = (warm(device, name, n) for n in (size, 10 * size))
        time, memory, work = (b / a for a, b in zip(small, large, strict=True))
        if flops := PROGRAMS[name].flops(size):
            work = PROGRAMS[name].flops(10 * size) / flops
        rows[name] = {"work": work, "time": time, "memory": memory}
        print(f"{name:28}{work:8.1f}{time:8.1f}{memory:8.1f}", flush=True)
    return rows


def cores(size: int) -> dict[int, list[float]]:
    """The seconds of each core program in processes that have 1, 2, 4, ... cores."""
    allowed, rows = sorted(os.sched_getaffinity(0)), {}
    print(f"{'cores':>5}{'mean':>6}  speed-ups of {', '.join(names_in('core'))}")
    for count in (1 << power for power in range(len(allowed).bit_length())):
        command = [sys.executable, Path(__file__), str(size), *map(str, allowed[:count])]
        rows[count] = list(map(float, subprocess.check_output(command).split()))
        gains = [one / many for one, many in zip(rows[1], rows[count], strict=True)]
        each = "".join(f"{gain:6.1f}" for gain in gains)
        print(f"{count:5}{statistics.geometric_mean(gains):6.1f}{each}", flush=True)
    return rows


if __name__ == "__main__":
    os.sched_setaffinity(0, map(int, sys.argv[2:]))
    cpu = anyq.SyclDevice("native_cpu")
    print(*(warm(cpu, name, int(sys.argv[1]))[0] for name in names_in("core")))
