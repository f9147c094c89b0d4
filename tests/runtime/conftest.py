import os
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import pytest

import anyq
from anyq.memory import MemoryUSMDevice, MemoryUSMHost, MemoryUSMShared

# One program for all the tests, because a build is slow on some drivers.
SOURCE = """
typedef struct { int scale; int shift; } affine;

kernel void fill(global int *out, int value) { out[get_global_id(0)] = value; }
kernel void fill_float(global float *out, float value) { out[get_global_id(0)] = value; }
kernel void increment(global int *data) { data[get_global_id(0)] += 1; }
kernel void transform(global int *data, affine f) {
    data[get_global_id(0)] = data[get_global_id(0)] * f.scale + f.shift;
}
kernel void widths(global long *out, char a, uchar b, short c, ushort d, uint e, long f, ulong g) {
    out[0] = a; out[1] = b; out[2] = c; out[3] = d; out[4] = e; out[5] = f; out[6] = g;
}
kernel void store_vector(global float4 *out, float4 value) { out[0] = value; }
kernel void is_null(global int *out, global int *pointer) { out[0] = pointer == 0; }
kernel void sizes(global int *out) {
    for (int d = 0; d < 3; d++) { out[d] = get_global_size(d); out[3 + d] = get_local_size(d); }
}
kernel void reverse_groups(global int *data, local int *tile) {
    size_t i = get_local_id(0);
    tile[i] = data[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    data[get_global_id(0)] = tile[get_local_size(0) - 1 - i];
}
kernel void mark_last(global ulong *out, ulong last) {
    if (get_global_id(0) == last) out[0] = get_global_id(0);
}
kernel void spin(global uint *out, ulong rounds) {
    uint x = out[0];
    for (ulong i = 0; i < rounds; i++) x = (x ^ (x >> 7)) * 1664525u + 1;
    out[0] = x;
}
"""


@pytest.fixture
def program(queue, require, built={}):  # noqa: B006 - the default is the cache
    require("online_compiler")
    if queue not in built:
        built[queue] = anyq.program.create_program_from_source(queue, SOURCE)
    return built[queue]


@pytest.fixture
def kernel(program):
    return program.get_sycl_kernel


@pytest.fixture
def occupy(queue, kernel):
    """`occupy(q, seconds)` gives `q` about that much work, and returns its event."""
    spin, word = kernel("spin"), MemoryUSMDevice(4, queue=queue)

    def duration(rounds):
        start = time.perf_counter()
        queue.submit(spin, [word, rounds], 1)
        return time.perf_counter() - start

    # The least of three, since a busy machine stretches some of them.
    rounds = 1 << 16
    while (elapsed := min(duration(rounds) for _ in range(3))) < 0.003:
        rounds *= 4
    return lambda q, seconds: q.submit_async(spin, [word, int(rounds * seconds / elapsed)], 1)


@pytest.fixture(params=["device", "shared", "host"])
def memory_type(request, require):
    require(f"usm_{request.param}_allocations")
    types = {"device": MemoryUSMDevice, "shared": MemoryUSMShared, "host": MemoryUSMHost}
    return types[request.param]


@pytest.fixture
def upload(queue):
    """Copies a NumPy array to new device memory."""

    def upload(array):
        memory = MemoryUSMDevice(array.nbytes, queue=queue)
        queue.memcpy(memory, array, array.nbytes)
        return memory

    return upload


@pytest.fixture(scope="session")
def python():
    """Runs code, or with a list those arguments, in a new Python that also sees `compat/`."""

    def python(code, **variables):
        arguments = ["-c", textwrap.dedent(code)] if isinstance(code, str) else code
        environment = {k: v for k, v in os.environ.items() if k != "ONEAPI_DEVICE_SELECTOR"}
        folders = [str(Path(__file__).parents[2] / "compat"), os.environ.get("PYTHONPATH")]
        environment["PYTHONPATH"] = os.pathsep.join(filter(None, folders))
        result = subprocess.run(
            [sys.executable, *arguments],
            env=environment | variables,
            capture_output=True,
            text=True,
            timeout=120,
            check=False,
        )
        assert result.returncode == 0, f"status {result.returncode}\n{result.stdout}{result.stderr}"
        return result.stdout.strip()

    return python
