"""Arrays under many threads, in worker processes, in long runs and with too little memory."""

import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import anyq
import anyq.numpy as xp

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")

# For programs that watch their own memory.
STATUS = """
    def status(field):
        with open("/proc/self/status") as file:
            return next(int(line.split()[1]) << 10 for line in file if line.startswith(field))
"""


def test_sixteen_threads_share_queues_and_arrays(device):
    # Long enough for an operation to let the other threads run.
    size, rounds = 1 << 16, 8
    queues = [anyq.SyclQueue(device) for _ in range(2)]
    totals = [xp.zeros(size, dtype="i4", device=queue) for queue in queues]
    ramp = xp.arange(size, dtype="i4", device=queues[0])
    rows = xp.zeros((16, size), dtype="i4", device=queues[1])

    def work(me):
        total = totals[me % 2]
        for _ in range(rounds):
            total += 1
            rows[me] += xp.asarray(ramp * me, device=queues[1])
            assert int(total.max()) >= 1
            queues[me % 2].sycl_context.trim_memory()
        assert int(rows[me, -1]) == (size - 1) * me * rounds

    with ThreadPoolExecutor(16) as pool:
        list(pool.map(work, range(16)))
    assert all((xp.asnumpy(total) == 8 * rounds).all() for total in totals)
    assert np.array_equal(xp.asnumpy(rows), np.outer(np.arange(16), np.arange(size)) * rounds)


WORKERS = """
    import multiprocessing, sys
    import numpy as np
    import anyq.numpy as xp

    # Each is large enough to be shared among the device's threads.
    TASKS = [
        lambda xp, a: xp.sort(xp.exp(a).ravel()),
        lambda xp, a: a @ a,
        lambda xp, a: xp.linalg.solve(a, a.T),
        lambda xp, a: xp.linalg.eigvalsh(a + a.T),
        lambda xp, a: xp.fft.fft2(a),
    ]
    VALUES = np.random.default_rng(0).random((160, 160)) + 9 * np.eye(160)
    INHERITED = xp.asarray(VALUES, device="native_cpu") * 2

    def work(index, given):
        return TASKS[index](xp, INHERITED - given)

    if __name__ == "__main__":
        jobs = [(index, xp.asarray(VALUES, device="native_cpu")) for index in range(len(TASKS))]
        results = [work(*job) for job in jobs]
        with multiprocessing.get_context(sys.argv[1]).Pool(2) as pool:
            results += pool.starmap_async(work, jobs, 1).get(100)
        results += [work(*job) for job in jobs]
        for result, task in zip(results, TASKS * 3, strict=True):
            close = 1e-9 if result.real.dtype == "f8" else 1e-2
            np.testing.assert_allclose(xp.asnumpy(result), task(np, VALUES), atol=close)
        print("right")
"""


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_workers_compute_what_their_parent_has(python, tmp_path, method):
    script = tmp_path / "workers.py"
    script.write_text(textwrap.dedent(WORKERS))
    assert python([script, method], ONEAPI_DEVICE_SELECTOR="native_cpu:*") == "right"


def test_a_child_forked_amid_other_threads_operations_finds_none_half_done(python):
    code = """
    import os, signal, threading, time
    import anyq.numpy as xp
    x = xp.zeros(1 << 18, device="native_cpu")
    def count(x):
        while True:
            x += 1
            float(x[0])
    for _ in range(2):
        threading.Thread(target=count, args=[x], daemon=True).start()
    for _ in range(10):
        time.sleep(0.005)
        if not (child := os.fork()):
            signal.alarm(20)
            os._exit(int(x.min() != x.max()))
        assert os.waitpid(child, 0)[1] == 0
    print(bool(x[0] > 0))
    """
    assert python(code) == "True"


def test_exit_with_operations_deferred_and_threads_computing(python, device):
    code = f"""
    import itertools, threading
    import anyq.numpy as xp
    x = xp.ones(1 << 18, dtype="f4", device={device.filter_string!r})
    started = threading.Semaphore(0)
    def forever():
        for depth in itertools.cycle(range(1, 50)):  # Each is another kernel to compile.
            float(sum([x] * depth).sum())
            started.release()
    for _ in range(2):
        threading.Thread(target=forever, daemon=True).start()
        started.acquire()
    deferred = x * 2
    print("done")
    """
    assert python(code) == "done"


def test_an_exit_handler_may_wait_for_a_thread_that_computes(python):
    code = """
    import atexit, threading
    go = threading.Event()
    def compute():
        go.wait()
        print(sum(int(xp.ones(2, device="native_cpu").sum()) for _ in range(500)))
    thread = threading.Thread(target=compute, daemon=True)
    atexit.register(lambda: (go.set(), thread.join()))  # It runs after anyq's.
    import anyq.numpy as xp
    thread.start()
    """
    assert python(code) == "1000"


@on_linux
def test_a_million_operations_take_no_more_memory_than_the_first_few(python):
    code = """
    import anyq
    import anyq.numpy as xp
    queue = anyq.SyclQueue("native_cpu")
    small, large = (xp.zeros(size, dtype="i4", device=queue) for size in (4, 5000))
    memory = anyq.memory.MemoryUSMDevice(64, queue=queue)
    def run(rounds):
        global small, large
        for _ in range(rounds):
            for _ in range(45):
                small = small + 3 - 2
            large = large[::-1] + 1
            large.sum()
            done = queue.memset_async(memory, 0)
            queue.memcpy_async(bytearray(64), memory, 64, [done])
            anyq.SyclQueue(queue.sycl_device).submit_barrier([done])
            bytes(large[:2].data)
    run(500)
    before = status("VmRSS")
    run(10_000)
    print(int(small[0]), int(large[0]), status("VmRSS") - before)
    """
    small, large, growth = map(int, python(STATUS + code).split())
    assert (small, large) == (45 * 10_500, 10_500)
    assert growth < 256 << 10


@on_linux
@pytest.mark.usefixtures("cpu_doubles")
def test_running_out_of_memory_is_an_error_that_the_program_survives(python):
    code = """
    import resource
    import anyq.numpy as xp
    # The libraries start their threads and take their fixed buffers first.
    warm = xp.linalg.eigh(xp.eye(130) @ xp.eye(130))
    ramp, square = xp.arange(1_000_003.0), xp.eye(1000)
    float(ramp[-1] + square[0, 0])
    ramp.sycl_context.trim_memory()
    limit = status("VmData") + (45 << 20)
    resource.setrlimit(resource.RLIMIT_DATA, (limit, resource.RLIM_INFINITY))

    def refused(work):
        try:
            work()
        except MemoryError as error:
            return "bytes" in str(error)
        return False

    # The results would fit, but not with the working memory.
    assert refused(lambda: xp.fft.rfft(ramp)[0].item())
    assert refused(lambda: xp.linalg.svd(square)[1][0].item())
    kept = []
    def hoard():
        for value in range(100):
            kept.append(xp.full(1 << 20, value))
            kept[-1][0].item()
    assert refused(hoard)
    assert [int(array[-1]) for array in kept[:3]] == [0, 1, 2]
    # What this frees is cached, and the sort needs it back for its working memory.
    kept.clear()
    print(int(xp.sort(ramp[::-1])[7]))
    """
    assert python(STATUS + code, ONEAPI_DEVICE_SELECTOR="native_cpu:*") == "7"


@on_linux
@pytest.mark.parametrize(
    "work", ["a @ a", "a.T @ a", "xp.linalg.inv(a)", "xp.linalg.inv(a[:40, :40])"]
)
def test_a_first_product_with_no_address_space_is_an_error(python, work):
    code = f"""
    import resource
    import anyq.numpy as xp
    import anyq.numpy.linalg
    a = xp.eye(500)
    a.sycl_queue.wait()
    for room in [*range(1, 32), *range(32, 16_000, 24)]:
        limit = status("VmSize") + (room << 17)
        resource.setrlimit(resource.RLIMIT_AS, (limit, resource.RLIM_INFINITY))
        try:
            first = float(({work}).flat[0])
            break
        except MemoryError:
            pass
        finally:
            resource.setrlimit(resource.RLIMIT_AS, (resource.RLIM_INFINITY,) * 2)
    else:
        first = float(({work}).flat[0])
    print(room > 1, first)
    """
    assert python(STATUS + code, ONEAPI_DEVICE_SELECTOR="native_cpu:*") == "True 1.0"


@on_linux
def test_growing_arrays_do_not_pile_up_in_the_cache(python):
    code = """
    import anyq.numpy as xp
    float(xp.ones(1 << 20)[0])
    before = status("VmRSS")
    for megabytes in range(8, 69):
        x = xp.ones(megabytes << 17)
        float(x[0])
    print((status("VmHWM") - before) >> 20)
    """
    growth = int(python(STATUS + code, ONEAPI_DEVICE_SELECTOR="native_cpu:*"))
    assert growth < 1.5 * (67 + 68) + 64
