"""Fixtures that run the same code under NumPy and under anyq.numpy, and compare."""

import ast
import os
import warnings

import numpy
import pytest

import anyq
import anyq.numpy
from anyq.numpy._scalars import CLASSES


@pytest.fixture
def np(queue):
    """`anyq.numpy`, with each device under test as the current one."""
    with anyq.device_context(queue):
        yield anyq.numpy


@pytest.fixture
def many_kernels(device):
    """For tests that build hundreds of kernels, which takes a CPU's OpenCL driver minutes."""
    if device.is_cpu and device.backend.name == "opencl" and not os.environ.get("ANYQ_TEST_ALL"):
        pytest.skip(f"{device.filter_string} compiles slowly: set ANYQ_TEST_ALL")


def operands():
    return {
        "a": numpy.array([[3, -1, 4, 1.5], [-5, 9, 2, 6], [5, 3, -5.5, 8]], "f4"),
        "v": numpy.array([2, -7, 1, 2], "f4"),
        "n": numpy.array([[2, 7, 1, 8], [2, 8, 1, 8], [4, 5, 9, 0]], "i4"),
        "t": numpy.arange(24, dtype="f4").reshape(2, 3, 4),
        "z": numpy.array([1 + 2j, -3j, 4], "c8"),
        "i": numpy.array([2, 0, -1]),
        "m": numpy.array([True, False, True, True]),
    }


def evaluate(source, module):
    """Runs statements on the operands, and returns the value of the last."""
    names = {name: module.asarray(value) for name, value in operands().items()}
    names |= {"np": module, "numpy": numpy}
    *statements, last = ast.parse(source).body
    exec(compile(ast.Module(statements, []), "<case>", "exec"), names)
    return eval(compile(ast.Expression(last.value), "<case>", "eval"), names)


def assert_same(found, expected):
    if isinstance(expected, tuple | list):
        assert isinstance(found, tuple | list)
        for pair in zip(found, expected, strict=True):
            assert_same(*pair)
    elif isinstance(expected, numpy.ndarray | numpy.generic):
        is_scalar = isinstance(expected, numpy.generic)
        assert type(found) in (CLASSES if is_scalar else [anyq.numpy.ndarray])
        assert (found.dtype, found.shape) == (expected.dtype, expected.shape)
        if expected.dtype.kind in "fc":
            tolerance = 16 * numpy.finfo(expected.dtype).eps
            numpy.testing.assert_allclose(found.asnumpy(), expected, tolerance, tolerance)
        else:
            numpy.testing.assert_array_equal(found.asnumpy(), expected)
    else:
        assert (found, type(found)) == (expected, type(expected))


@pytest.fixture
def same():
    """`same(ours, numpys)` compares types, shapes and values."""
    return assert_same


@pytest.fixture
def agrees(np, precision):
    """`agrees(source)` checks that statements give what they give under NumPy."""

    def check(source):
        if "math.trunc" in source:  # which NumPy has for no other float
            precision.allow("double")
        source = precision.spell(source)
        with warnings.catch_warnings(action="ignore"):
            expected = evaluate(source, numpy)
        assert_same(evaluate(source, np), precision.of(expected))

    return check


@pytest.fixture
def refuses(np):
    """`refuses(source)` checks that statements fail, with a message, as they do under NumPy."""

    def check(source):
        with pytest.raises((ArithmeticError, LookupError, TypeError, ValueError)) as expected:
            evaluate(source, numpy)
        public = next(it for it in expected.type.__mro__ if not it.__module__.startswith("numpy._"))
        with pytest.raises(public, match=r"\w+ \w+"):
            evaluate(source, np)

    return check
