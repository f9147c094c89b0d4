"""Fixtures that run a test on every device.

`ANYQ_TEST_DEVICES`, a comma-separated list of filter strings, names devices that must be present
and are then the only ones tested. Without it, every visible device is.

A test says what it needs of a device with `@pytest.mark.needs("fp64", ...)`, or from its body with
the fixture `require`. Either skips it, naming the aspect that is missing. Only a test of doubles
themselves needs fp64: the fixture `precision` fits any other to a device without it.
"""

import doctest
import functools
import os
import tempfile

import numpy
import pytest

import anyq

from . import sessions, single


def pytest_configure(config):
    config.addinivalue_line("markers", "needs(*aspects): skip on a device that lacks an aspect")
    os.environ["SCIPY_ARRAY_API"] = "1"  # read once, by whichever test first imports SciPy
    os.environ.setdefault("ANYQ_SMALL_ON_HOST", "0")  # or few tests would reach a device's kernels
    if not os.environ.get("ANYQ_CACHE_DIR"):
        cache = tempfile.TemporaryDirectory(prefix="anyq-kernels-")
        config.add_cleanup(cache.cleanup)
        os.environ["ANYQ_CACHE_DIR"] = cache.name
    try:
        devices_under_test()
    except anyq.SyclDeviceCreationError as error:
        raise pytest.UsageError(f"cannot find the devices to test: {error}") from None


@functools.cache
def devices_under_test():
    filters = [name for name in os.environ.get("ANYQ_TEST_DEVICES", "").split(",") if name.strip()]
    if filters:
        return list(dict.fromkeys(map(anyq.SyclDevice, filters)))
    anyq.select_default_device()  # raises, with the reason, if nothing is visible
    return anyq.get_devices()


def pytest_report_header():
    return [f"device {d.filter_string}: {d.name}" for d in devices_under_test()]


def pytest_generate_tests(metafunc):
    if "device" in metafunc.fixturenames:
        devices = devices_under_test()
        metafunc.parametrize("device", devices, ids=lambda d: d.filter_string, indirect=True)


def skip_without(device, *aspects):
    for aspect in aspects:
        if not getattr(device, f"has_aspect_{aspect}"):
            pytest.skip(f"{device.filter_string} lacks the aspect {aspect}")


class Precision:
    def __init__(self, device):
        self.device = device

    def of(self, value):
        """NumPy's `value`, with its arrays and scalars in the types that the device has."""
        return value if self.device.has_aspect_fp64 else single.rounded(value)

    def spell(self, text):
        """Source or the name of a type, with the device's widest types for the doubles it names."""
        return self.pick(text, single.spelled(text))

    def call(self, function, /, *operands):
        """What NumPy's function or Python's operator gives, in the types that the device has."""
        return (
            function(*operands) if self.device.has_aspect_fp64 else single.call(function, *operands)
        )

    def evaluate(self, expression, names):
        """As `eval`, with each of its operators and calls made as by `call`."""
        if self.device.has_aspect_fp64:
            return eval(expression, names)
        return eval(single.compiled(expression, "eval"), names | single.NAMES)

    def assert_drawn(self, found, expected):
        """Random numbers are NumPy's. Without fp64, they are so to 24 bits of their range."""
        close = self.pick(0, 2**-23 * numpy.abs(expected).max(initial=0.5))
        numpy.testing.assert_allclose(found, expected, 0, close)
        assert numpy.shape(found) == numpy.shape(expected)

    def pick(self, double, single):
        """The first on a device with fp64, else the second."""
        return double if self.device.has_aspect_fp64 else single

    def allow(self, name):
        """Skips a test that has a case for each type, if the device lacks the one of this name."""
        if name == "double" or single.spelled(name) != name:
            skip_without(self.device, "fp64")


@pytest.fixture
def device(request):
    """Each device under test in turn."""
    for mark in request.node.iter_markers("needs"):
        skip_without(request.param, *mark.args)
    return request.param


@pytest.fixture
def queue(device):
    """The device's cached queue, which is also where `device=device` puts an array."""
    return anyq.get_device_cached_queue(device)


@pytest.fixture
def require(device):
    """`require("fp64", ...)` skips the test if the device lacks one of the aspects."""
    return functools.partial(skip_without, device)


@pytest.fixture
def precision(device):
    """Fits a comparison with NumPy to the device, which may lack double precision."""
    return Precision(device)


@pytest.fixture
def cpu_precision():
    """`precision` for a test of `native_cpu` alone."""
    return Precision(anyq.SyclDevice("native_cpu"))


@pytest.fixture
def cpu_doubles():
    """For a test of `native_cpu`'s own doubles, which only `ANYQ_TEST_NO_FP64` takes from it."""
    for device in anyq.get_devices(backend="native_cpu"):
        skip_without(device, "fp64")


@pytest.fixture
def documented_device():
    """Makes current a device that prints what the manual shows, which is `float64`, if one does."""
    has_doubles = any(device.has_aspect_fp64 for device in anyq.get_devices())
    device = anyq.select_device_with_aspects(["online_compiler"] + ["fp64"] * has_doubles)
    with anyq.device_context(device):
        yield device


@pytest.fixture
def run_session(documented_device):
    """`run_session(text, names, title)` checks that the examples in a text print what it shows."""

    def run(text, names, title, flags=0):
        checker = None
        if not documented_device.has_aspect_fp64:
            text, checker = sessions.in_single_precision(text), sessions.Checker()
        session = doctest.DocTestParser().get_doctest(text, names, title, None, 0)
        failed, attempted = doctest.DocTestRunner(checker, False, flags).run(session)
        assert failed == 0 < attempted

    return run


@pytest.fixture(scope="session")
def devices():
    """All the devices under test, for a test that needs several at once."""
    return devices_under_test()
