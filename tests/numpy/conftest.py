"""Compares `anyq.numpy` with NumPy, from tables of expressions.

A module has a string `CASES` with one case a line, and `def test_cases(case, compare)`. A case is
evaluated with `xp` as each library, on the `INPUTS` below in each of the `LAYOUTS`:

    xp.rot90(x, 3)                      the same result, and the same inputs afterwards
    xp.rsqrt(p) => 1 / xp.sqrt(p)       ours on the left, for what NumPy spells differently
    raises xp.rot90(v)                  the same class of exception

A result must be a scalar where NumPy's is, and an array where NumPy's is.
On a device without fp64, both libraries get the inputs, and the types that a case names, in single
precision.
Where NumPy refuses an empty input, so must we. An OpenCL driver for the CPU takes 0.1 s or more for
each kernel, so there a fixed fifth of the cases runs, in one layout, unless `ANYQ_TEST_ALL` is set.
"""

import os
import warnings
import zlib

import numpy
import pytest

import anyq
import anyq.numpy
from anyq.numpy._scalars import CLASSES

_random = numpy.random.default_rng(0)
INPUTS = {
    "x": _random.normal(size=(3, 4)),
    "y": _random.normal(size=(3, 4)),
    "p": _random.uniform(0.1, 0.9, (3, 4)),  # positive, and below 1
    "n": numpy.array([[1, numpy.nan, -2, 0], [numpy.inf, 3, 3, numpy.nan], [0, -numpy.inf, 5, 4]]),
    "z": _random.normal(size=(3, 4)) + 1j * _random.normal(size=(3, 4)),
    "i": numpy.array([[2, 0, 1, 2], [1, 1, 0, 2], [2, 0, 1, 2]]),  # indices of either axis
    "b": numpy.array([[1, 0, 0, 1], [0, 0, 1, 1], [1, 0, 1, 0]], bool),
    "v": _random.normal(size=6),
    "w": _random.uniform(0.5, 2, 6),
    "k": numpy.array([0, 2, 1, 2, 2, 0]),
    "s": _random.normal(size=(4, 4)),
    "t": _random.normal(size=(2, 3, 4)),
}


def _sliced(xp, values):
    larger = numpy.zeros([2 * extent + 1 for extent in values.shape], values.dtype)
    view = (slice(-2, None, -2),) * values.ndim
    larger[view] = values
    return xp.array(larger)[view]


LAYOUTS = {
    "contiguous": lambda xp, values: xp.array(values),
    "sliced": _sliced,
    "transposed": lambda xp, values: xp.array(values.T, order="C").T,
    "empty": lambda xp, values: xp.array(values[:0]),
}


def pytest_generate_tests(metafunc):
    if "case" in metafunc.fixturenames:
        lines = map(str.strip, metafunc.module.CASES.splitlines())
        metafunc.parametrize("case", [line for line in lines if line and not line.startswith("#")])


def evaluate(xp, expression, layout, precision):
    """The value of `expression`, and then the inputs that it names."""
    code = compile(expression, "<case>", "eval")
    named = [name for name in code.co_names if name in INPUTS]
    inputs = {name: LAYOUTS[layout](xp, precision.of(INPUTS[name])) for name in named}
    with warnings.catch_warnings(action="ignore"):
        return eval(code, {"xp": xp, "numpy": numpy, **inputs}), inputs


def assert_same(ours, expected, queue):
    if isinstance(ours, (anyq.numpy.ndarray, *CLASSES)):
        assert isinstance(expected, numpy.generic if type(ours) in CLASSES else numpy.ndarray)
        assert ours.sycl_queue == queue
        ours, expected = anyq.numpy.asnumpy(ours), numpy.asarray(expected)
        assert (ours.shape, ours.dtype) == (expected.shape, expected.dtype)
        if ours.dtype.kind in "fc":
            close = numpy.finfo(ours.dtype).eps ** 0.7
            numpy.testing.assert_allclose(ours, expected, rtol=close, atol=close)
        else:
            numpy.testing.assert_array_equal(ours, expected)
    elif isinstance(expected, tuple | list):
        assert isinstance(ours, tuple | list)
        for pair in zip(ours, expected, strict=True):
            assert_same(*pair, queue)
    else:
        assert not isinstance(ours, numpy.ndarray), "the result is on the host"
        assert type(ours) is type(expected)
        assert ours == expected or (ours != ours and expected != expected)


def compare_in(layout, case, queue, precision):
    ours, _, theirs = case.removeprefix("raises ").partition(" => ")
    try:
        expected, expected_inputs = evaluate(numpy, theirs or ours, layout, precision)
    except (ArithmeticError, LookupError, TypeError, ValueError) as error:
        if layout == "empty" or case.startswith("raises "):
            kind = next(it for it in type(error).__mro__ if not it.__name__.startswith(("_", "UF")))
            with pytest.raises(Exception if layout == "empty" else kind):
                evaluate(anyq.numpy, ours, layout, precision)
            return
        raise
    assert not case.startswith("raises "), "NumPy does not raise"
    result, inputs = evaluate(anyq.numpy, ours, layout, precision)
    assert_same(result, precision.of(expected), queue)
    for name in inputs.keys() & expected_inputs.keys():
        assert_same(inputs[name], expected_inputs[name], queue)


@pytest.fixture
def compare(device, queue, precision):
    """`compare(case)` checks one line of a table on the device."""
    is_slow = device.is_cpu and device.backend != anyq.backend_type.native_cpu

    def check(case):
        case = precision.spell(case)
        layouts = ["contiguous"] if case.startswith("raises ") else list(LAYOUTS)
        if is_slow and not os.environ.get("ANYQ_TEST_ALL"):
            draw, share = divmod(zlib.crc32(case.encode()), 5)
            if share:
                pytest.skip("not in the sample for slow compilers; ANYQ_TEST_ALL=1 runs it")
            layouts = [layouts[draw % min(len(layouts), 3)]]
        with anyq.device_context(queue):
            for layout in layouts:
                print(layout)
                compare_in(layout, case, queue, precision)

    return check
