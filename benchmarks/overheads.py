"""Times the small things: calls, launches, allocations, copies and the import."""

import collections
import ctypes
import functools
import importlib
import importlib.util
import itertools
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy
from peers import Library
from timing import measure, per_call, report

import anyq
import anyq.fusion
import anyq.numpy

SOURCE = "kernel void put(global int *p, int v) { p[get_global_id(0)] = v; }"
Times = dict[str, float]


def arrays(library: Library, is_gpu: bool) -> Times:
    size = 32 if is_gpu else 8
    a, kept = library.upload(numpy.ones(size)), []

    def wait() -> None:
        library.wait(kept[-1])
        kept.clear()

    times = {f"a + a on {size} elements, kept": per_call(lambda: kept.append(a + a), wait)}
    assert library.download(a + a).tolist() == [2] * size
    if is_gpu:
        queue = a.sycl_queue if isinstance(a, anyq.numpy.ndarray) else None
        anyq.fusion.set_small_on_host(False, queue)
        with anyq.fusion.disabled():
            times["the same, each launched"] = per_call(lambda: kept.append(a + a), wait)
        anyq.fusion.set_small_on_host(True, queue)
        host = numpy.random.default_rng(0).random(1 << 25)
        large, _, times["256 MiB up"] = measure(lambda: library.upload(host), library.wait)
        back, _, times["256 MiB down"] = measure(lambda: library.download(large), len)
        assert numpy.array_equal(back, host)
    return times


def conjugate_gradients(library: Library) -> Times:
    """A step on a tridiagonal system, whose sums are scalars or, with `keepdims`, arrays."""
    np, steps, times = library.np, 50, {}

    def solve(b: Any, keepdims: bool) -> Any:
        x, r, p = np.zeros_like(b), b, b
        squared = (r * r).sum(keepdims=keepdims)
        for _ in range(steps):
            product = 2.1 * p - np.roll(p, 1) - np.roll(p, -1)
            length = squared / (p * product).sum(keepdims=keepdims)
            x, r = x + length * p, r - length * product
            earlier, squared = squared, (r * r).sum(keepdims=keepdims)
            p = r + squared / earlier * p
        return x

    for size, keepdims in itertools.product([10**5, 10**7], [False, True]):
        b = numpy.random.default_rng(0).random(size)
        x, _, seconds = measure(functools.partial(solve, library.upload(b), keepdims), library.wait)
        x = library.download(x)
        assert numpy.allclose(2.1 * x - numpy.roll(x, 1) - numpy.roll(x, -1), b, atol=1e-4)
        times[f"a step of CG on {size:,}, {keepdims=}"] = seconds / steps
    return times


def with_sycl(package: str, device: anyq.SyclDevice) -> Times:
    """anyq and dpctl have one interface."""
    parts = ("", ".memory", ".program")
    sycl, memory, program = (importlib.import_module(package + part) for part in parts)
    queue = sycl.SyclQueue(device.filter_string)
    kernel = program.create_program_from_source(queue, SOURCE).get_sycl_kernel("put")
    args, size = [memory.MemoryUSMDevice(128, queue=queue), ctypes.c_int(7)], [32]
    latest = collections.deque(maxlen=1)
    times = {
        "launch": per_call(lambda: queue.submit_async(kernel, args, size), queue.wait),
        "launch, event kept": per_call(
            lambda: latest.append(queue.submit_async(kernel, args, size)), queue.wait
        ),
        "launch and wait": per_call(lambda: queue.submit(kernel, args, size), int, 500),
        "allocation": per_call(lambda: memory.MemoryUSMDevice(4096, queue=queue), int),
    }
    assert args[0].copy_to_host().view("i4").tolist() == [7] * 32
    return times


def with_pyopencl(device: anyq.SyclDevice) -> Times:
    cl = importlib.import_module("pyopencl")
    devices = (it for platform in cl.get_platforms() for it in platform.get_devices())
    context = cl.Context([next(it for it in devices if it.name.strip() == device.name)])
    queue, kernel = cl.CommandQueue(context), cl.Program(context, SOURCE).build().put
    args = queue, (32,), None, cl.Buffer(context, cl.mem_flags.READ_WRITE, 128), numpy.int32(7)
    return {
        "launch": per_call(lambda: kernel(*args), queue.finish),
        "launch and wait": per_call(lambda: kernel(*args).wait(), int, 500),
    }


def with_cupy() -> Times:
    cupy = importlib.import_module("cupy")
    source = 'extern "C" __global__ void put(int *p, int v) { p[threadIdx.x] = v; }'
    kernel, args = cupy.RawKernel(source, "put"), (cupy.empty(32, "i4"), numpy.int32(7))
    wait = cupy.cuda.get_current_stream().synchronize
    return {
        "launch": per_call(lambda: kernel((1,), (32,), args), wait),
        "launch and wait": per_call(lambda: (kernel((1,), (32,), args), wait()), int, 500),
        "allocation": per_call(lambda: cupy.cuda.alloc(4096), int),
    }


def with_c() -> Times:
    with tempfile.TemporaryDirectory() as folder:
        program, source = Path(folder, "launch"), Path(__file__).with_name("launch.cu")
        subprocess.run(["nvcc", "-O2", "-arch=native", "-o", program, source], check=True)
        alone, with_event = map(float, subprocess.check_output([program]).split())
        return {"launch": alone, "launch, event kept": with_event}


def launches(device: anyq.SyclDevice, libraries: dict[str, Library]) -> dict[str, Times]:
    times = {"anyq": with_sycl("anyq", device)}
    if device.backend == anyq.backend_type.cuda:
        times |= {"cupy": with_cupy()} if "cupy" in libraries else {}
        times |= {"C": with_c()} if shutil.which("nvcc") else {}
    elif device.backend == anyq.backend_type.opencl:
        times |= {"dpctl": with_sycl("dpctl", device)} if "dpnp" in libraries else {}
        times |= {"pyopencl": with_pyopencl(device)} if importlib.util.find_spec("pyopencl") else {}
    return times


def importing(module: str) -> Times:
    code = f"import numpy, timeit; print(timeit.timeit('import {module}', number=1))"
    runs = [float(subprocess.check_output([sys.executable, "-c", code])) for _ in range(5)]
    return {"import after NumPy": statistics.median(runs)}


def time_all(device: anyq.SyclDevice, libraries: dict[str, Library]) -> dict[str, Any]:
    eager = {name: library for name, library in libraries.items() if name != "jax"}
    tables = [{name: arrays(library, device.is_gpu) for name, library in eager.items()}]
    if device.is_gpu:
        tables.append({n: conjugate_gradients(eager[n]) for n in eager if n in ("anyq", "cupy")})
    if device.has_aspect_online_compiler:
        tables.append(launches(device, libraries))
    tables.append({n: importing(eager[n].np.__name__) for n in eager if n in ("anyq", "dpnp")})
    rows = {}
    for table in tables:
        for what in table["anyq"]:
            rows |= report(what, {name: it[what] for name, it in table.items() if what in it})
    return rows
