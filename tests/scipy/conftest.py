"""Compares `anyq.numpy.scipy` with SciPy, on arguments drawn from seeded generators.

A test takes the fixture `draws`, and makes one call for each generator in it. Devices that compile
kernels get few, and a CPU's OpenCL driver runs only the `SAMPLE` unless
`ANYQ_TEST_ALL` is set. `ANYQ_TEST_DRAWS` sets the number.
"""

import functools
import operator
import os
import warnings
import zlib

import numpy
import pytest
import scipy

import anyq
import anyq.numpy as xp

#: The least tolerance on a device without fp64, where SciPy still works in double precision.
SINGLE_TOLERANCE = 1e-4
SAMPLE = {
    "test_any_dimensions[convolve-direct]",
    "test_differences[sobel]",
    "test_functions_of_one_number[gamma-f8]",
    "test_functions_of_one_number[j1-f4]",
    "test_interpolation[zoom-1]",
    "test_median_of_a_box[3]",
    "test_metrics[euclidean]",
    "test_morphology[erosion]",
}


@pytest.fixture(autouse=True)
def _on_each_device(request, device, queue):
    is_slow = device.is_cpu and device.backend != anyq.backend_type.native_cpu
    is_sampled = request.node.name.replace(f"{device.filter_string}-", "") in SAMPLE
    if is_slow and not is_sampled and not os.environ.get("ANYQ_TEST_ALL"):
        pytest.skip("not in the sample for slow compilers; ANYQ_TEST_ALL=1 runs it")
    with anyq.device_context(queue):
        yield


@pytest.fixture
def draws(request, device):
    usual = 20 if device.backend == anyq.backend_type.native_cpu else 1 if device.is_cpu else 3
    seed = zlib.crc32(request.node.name.replace(device.filter_string, "").encode())
    count = int(os.environ.get("ANYQ_TEST_DRAWS", usual))
    return [numpy.random.default_rng([seed, at]) for at in range(count)]


def assert_same(precision, ours, expected, tolerance=None):
    """Shapes, types and values agree. Errors count against the greatest finite value.

    Integers must be equal, or with a `tolerance` of 1, neighbours.
    """
    if isinstance(expected, tuple):
        for pair in zip(ours, expected, strict=True):
            assert_same(precision, *pair, tolerance)
        return
    assert hasattr(ours, "sycl_queue"), "the result is on the host"
    assert isinstance(ours, xp.ndarray) == isinstance(expected, numpy.ndarray)
    ours, expected = xp.asnumpy(ours), precision.of(numpy.asarray(expected))
    assert (ours.shape, ours.dtype) == (expected.shape, expected.dtype)
    if ours.dtype.kind in "fc":
        close = tolerance or numpy.finfo(ours.dtype).eps ** 0.75
        if not precision.device.has_aspect_fp64:
            close = max(close, SINGLE_TOLERANCE)
        scale = abs(expected[numpy.isfinite(expected)]).max(initial=1)
        numpy.testing.assert_allclose(ours, expected, close, close * scale)
    elif tolerance == 1:
        assert abs(ours.astype(int) - expected).max(initial=0) <= 1
    else:
        numpy.testing.assert_array_equal(ours, expected)


@pytest.fixture
def same(precision):
    return functools.partial(assert_same, precision)


@pytest.fixture
def agree(same, precision):
    """`agree("ndimage.sobel", x)` checks the result of that call, and that `x` is left alone."""

    def check(path, *args, tolerance=None, **kwargs):
        kwargs = {k: precision.spell(v) if isinstance(v, str) else v for k, v in kwargs.items()}
        find = operator.attrgetter(path)
        args = [precision.of(it) if isinstance(it, numpy.ndarray) else it for it in args]
        with warnings.catch_warnings(action="ignore"):
            expected = find(scipy)(*args, **kwargs)
        moved = [xp.array(it) if isinstance(it, numpy.ndarray) else it for it in args]
        try:
            same(find(xp.scipy)(*moved, **kwargs), expected, tolerance)
        except Exception as error:
            shown = [(it.shape, it.dtype) if isinstance(it, numpy.ndarray) else it for it in args]
            error.add_note(f"in {path} of {shown} with {kwargs}")
            raise
        for ours, given in zip(moved, args, strict=True):
            if ours is not given:
                numpy.testing.assert_array_equal(xp.asnumpy(ours), given)

    return check
