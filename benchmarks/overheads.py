"""Times the small things, anyq and a peer in the same run: calls, launches, allocations, copies.

python benchmarks/overheads.py [--device FILTER]
"""

import argparse
import ctypes
import importlib
import statistics
import time
from collections.abc import Callable

import numpy
from peers import LIBRARIES, usual_peers

import anyq
import anyq.memory
import anyq.program

Call = Callable[[], object]


def per_call(call: Call, wait: Call, repeats: int) -> float:
    """The median over several rounds of the time of one call, in microseconds."""
    rounds = []
    for _ in range(8):
        start = time.perf_counter()
        for _ in range(repeats):
            call()
        wait()
        rounds.append((time.perf_counter() - start) / repeats)
    return statistics.median(rounds[1:]) * 1e6


def report(what: str, times: dict[str, float]) -> None:
    ours = times.pop("anyq")
    peers = "".join(f"   {name} {t:.2f} us, ratio {t / ours:.2f}" for name, t in times.items())
    print(f"{what:28}{ours:10.2f} us{peers}", flush=True)


def arrays(name: str, device: anyq.SyclDevice, size: int) -> dict[str, float]:
    library, queue = LIBRARIES[name](device), anyq.get_device_cached_queue(device)
    a, kept = library.upload(numpy.ones(size)), []

    def wait() -> None:
        library.wait(kept[-1] if kept else a)
        queue.wait()
        kept.clear()

    # Each sum is kept, so it must be computed. anyq may still fuse several into one launch.
    times = {f"a + a on {size} elements": per_call(lambda: kept.append(a + a), wait, 2000)}
    if device.is_gpu:
        host = numpy.random.default_rng(0).random(1 << 25)
        large = library.upload(host)
        times["256 MiB up"] = per_call(lambda: library.upload(host), wait, 1)
        times["256 MiB down"] = per_call(lambda: library.download(large), wait, 1)
    return times


def launches(device: anyq.SyclDevice) -> None:
    queue = anyq.SyclQueue(device)
    source = "kernel void put(global int *p, int v) { p[get_global_id(0)] = v; }"
    kernel = anyq.program.create_program_from_source(queue, source).get_sycl_kernel("put")
    args = [anyq.memory.MemoryUSMDevice(128, queue=queue), ctypes.c_int(1)]
    launch = {"anyq": per_call(lambda: queue.submit_async(kernel, args, [32]), queue.wait, 2000)}
    allocate = {
        "anyq": per_call(lambda: anyq.memory.MemoryUSMDevice(4096, queue=queue), queue.wait, 2000)
    }
    if device.backend == anyq.backend_type.cuda and "cupy" in usual_peers(device):
        cupy = importlib.import_module("cupy")
        source = 'extern "C" __global__ void put(int *p, int v) { p[threadIdx.x] = v; }'
        raw, theirs = cupy.RawKernel(source, "put"), (cupy.empty(32, "i4"), numpy.int32(1))
        wait = cupy.cuda.get_current_stream().synchronize
        launch["cupy"] = per_call(lambda: raw((1,), (32,), theirs), wait, 2000)
        allocate["cupy"] = per_call(lambda: cupy.cuda.alloc(4096), wait, 2000)
    report("kernel launch", launch)
    report(
        "launch and wait", {"anyq": per_call(lambda: queue.submit(kernel, args, [32]), int, 500)}
    )
    report("cached allocation", allocate)


def main() -> None:
    parser = argparse.ArgumentParser(description="Times small calls on anyq and its peers.")
    parser.add_argument("--device", help="a filter string (default: the best device)")
    chosen = parser.parse_args().device
    device = anyq.SyclDevice(chosen) if chosen else anyq.select_default_device()
    print(f"{device.filter_string}, {device.name}")
    names = ["anyq", *(peer for peer in usual_peers(device) if peer != "jax")]
    times = {name: arrays(name, device, 32 if device.is_gpu else 8) for name in names}
    for what in times["anyq"]:
        report(what, {name: times[name][what] for name in names})
    if device.has_aspect_online_compiler:
        launches(device)


if __name__ == "__main__":
    main()
