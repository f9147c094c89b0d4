"""Python's threads on shared objects. `make test-free-threaded` runs these with no global lock."""

import ctypes
import sys
import sysconfig
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy
import pytest

import anyq
import anyq.numpy as np

THREADS = 6
IS_FREE_THREADED = bool(sysconfig.get_config_var("Py_GIL_DISABLED"))
ROUNDS = 20_000 if IS_FREE_THREADED else 500


@pytest.fixture(autouse=True)
def _frequent_switches():
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    yield
    sys.setswitchinterval(interval)


def together(work):
    """What `work(0)`, `work(1)` and so on give, started at once on a thread each."""
    start = threading.Barrier(THREADS)

    def run(me):
        with anyq.device_context("native_cpu"):
            start.wait()
            return work(me)

    with ThreadPoolExecutor(THREADS) as pool:
        return list(pool.map(run, range(THREADS)))


@pytest.mark.skipif(not IS_FREE_THREADED, reason="needs a free-threaded Python")
def test_the_import_leaves_the_global_lock_off():
    assert not sys._is_gil_enabled()


def test_the_c_library_has_each_threads_current_queue():
    library = ctypes.CDLL(str(Path(anyq.__file__).with_name("libDPCTLSyclInterface.so")))
    assert together(lambda _: library.DPPLQueueMgr_GetNumActivatedQueues()) == [1] * THREADS
    assert library.DPPLQueueMgr_GetNumActivatedQueues() == 0


def test_scalars_are_made_on_one_thread_and_dropped_on_another():
    x, passed = np.arange(THREADS, dtype=float, device="native_cpu"), [None] * THREADS

    def work(me):
        total = x[0]
        for at in range(ROUNDS):
            total += x[me] * 2 + 1
            passed[at % THREADS] = -total
        return total

    assert together(work) == [(2 * me + 1) * ROUNDS for me in range(THREADS)]


def test_elements_are_not_torn_or_lost_under_whole_updates():
    x = np.zeros((2, 40), complex, device="native_cpu")

    def work(me):
        for at in range(ROUNDS):
            if me < 2:
                x[1] = x[1].conj() * 1j  # which exchanges the parts
            else:
                x[0, me] += 1
                x[1, 0] = x.dtype.type(complex(at, at))
                assert (seen := x[1, 0]).real == seen.imag

    together(work)
    assert x[0, 2:THREADS].tolist() == [ROUNDS] * (THREADS - 2)


@pytest.mark.parametrize("size", [4, 3000])
def test_updates_in_place_all_count(size):
    x = np.zeros(size, "i8", device="native_cpu")

    def work(me):
        for _ in range(ROUNDS // 10):
            np.add(x, me, out=x)
            assert (x[::-1] * 2)[0] % 2 == 0

    together(work)
    assert (x == sum(range(THREADS)) * (ROUNDS // 10)).all()


def test_a_shape_is_assigned_while_others_take_views():
    x = np.ones(12, device="native_cpu")

    def work(me):
        for at in range(ROUNDS // 4):
            if me == 0:
                x.shape = [(12,), (3, 4), (2, 6)][at % 3]
            view = x.T
            assert (view.base is x, view.sum()) == (True, 12)

    together(work)


@pytest.mark.parametrize("kind", ["module", "RandomState", "default_rng"])
def test_threads_divide_one_random_stream(cpu_precision, kind):
    def seeded(random):
        return random.seed(5) or random if kind == "module" else getattr(random, kind)(5)

    with anyq.device_context("native_cpu"):
        source = seeded(np.random)

    def work(me):
        sizes = [1, 3, 5000 if me == 0 else 2] * 20
        return [source.random(), *(it for n in sizes for it in source.random(n).tolist())]

    drawn = sorted(it for part in together(work) for it in part)
    cpu_precision.assert_drawn(drawn, sorted(seeded(numpy.random).random(len(drawn))))


def test_first_uses_race(python):
    code = """
    import threading
    from concurrent.futures import ThreadPoolExecutor
    import anyq.numpy as np
    start = threading.Barrier(8)
    def work(me):
        start.wait()
        x = np.linspace(0, 1, 9)
        total = np.median(x) + np.linalg.norm(x[-1:]) + np.fft.fft(x)[0].real + np.r_[x, 2][-1]
        return round(float(total + np.random.default_rng(me).random(3).size), 9), np.median
    with ThreadPoolExecutor(8) as pool:
        (total, median), = set(pool.map(work, range(8)))
    print(total, median is np.median)
    """
    assert python(code, ONEAPI_DEVICE_SELECTOR="native_cpu:*") == "11.0 True"
