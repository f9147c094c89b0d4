"""anyq's compiler and Intel's CPU driver agree on random kernels.

`ANYQ_TEST_KERNELS` sets how many are tried.
"""

import os

import numpy as np
import pytest

import anyq

from .generator import GROUP, RESULTS, SIZE, Generator
from .launching import build, is_reference, run, uses_own_compiler

pytestmark = pytest.mark.needs("online_compiler")


@pytest.fixture(scope="module")
def reference():
    devices = [device for device in anyq.get_devices() if is_reference(device)]
    if not devices:
        pytest.skip("Intel's CPU OpenCL driver is not installed")
    return anyq.SyclQueue(devices[0])


def results(queue, source, seed, options=""):
    words = np.random.default_rng(seed).integers(0, 2**32, SIZE, np.uint32)
    arguments = [words, np.zeros((RESULTS, SIZE), np.uint64), np.uint32(seed * 7 + 2)]
    return run(queue, build(queue, source, "random", options), arguments, (SIZE,), (GROUP,))[-1]


@pytest.mark.parametrize("seed", range(int(os.environ.get("ANYQ_TEST_KERNELS", "12"))))
def test_a_random_kernel(queue, reference, seed):
    if not uses_own_compiler(queue.sycl_device):
        pytest.skip(f"{queue.sycl_device.filter_string} has a compiler of its own")
    source = Generator(seed).kernel(queue.sycl_device.has_aspect_fp64)
    ours, theirs = results(queue, source, seed), results(reference, source, seed)
    if not np.array_equal(ours, theirs):  # Intel's vectoriser misses some integers that wrap
        theirs = results(reference, source, seed, "-cl-opt-disable")
    np.testing.assert_array_equal(ours, theirs, source)
