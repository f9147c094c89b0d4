"""Each built-in shortcut agrees with the Python function behind it."""

import inspect
import itertools
import operator
import pickle
import warnings

import numpy
import pytest

import anyq.numpy as xp
from anyq.numpy import _native, _shortcuts

KEYS = sorted(_native.shortcut_keys())


def both(key):
    """The shortcut, and the Python function."""
    shortcut = operator.attrgetter(f"ndarray{key}" if key.startswith(".") else key)(xp)
    return shortcut, _shortcuts.GENERAL[shortcut]


@pytest.mark.parametrize("key", KEYS)
def test_it_looks_like_the_function(key):
    shortcut, general = both(key)
    assert not inspect.isfunction(shortcut)
    assert pickle.loads(pickle.dumps(shortcut)) is shortcut
    assert shortcut.__doc__ == general.__doc__
    first = key.startswith(".")  # a built-in method takes its array by position alone
    found, expected = (
        [(it.name, it.kind, it.default) for it in inspect.signature(f).parameters.values()][first:]
        for f in (shortcut, general)
    )
    assert found == expected


ARRAYS = ["m", "m.T", "m[::-1, ::2]", "v", "i", "i > 0", "v * 1j", "v[0, ...]", "m[:0]"]
FIRST = [*ARRAYS, "v[0]", "3", "2.5", "(2, 3)", "-1", "[1, 2.5]", "[v, v]", "(m, m)", "[m, v]"]
SECOND = ["0", "1", "-1", "5", "None", "True", "(1, 0)", "()", "1.5", "'f4'", "int", "v", "m", "i"]
SECOND += ["i[0]", "[0, 1]", "300"]
THIRD = ["0", "None", "2.5", "'i1'", "v"]
KEYWORDS = [f"axis={it}" for it in ("0", "-1", "2", "None", "(0, 1)", "0, keepdims=True")]
KEYWORDS += ["keepdims=1", "dtype='f4'", "dtype=None", "dtype=bool", "min=1", "max=2", "other=1"]
KEYWORDS += ["ddof=1", "ord=1"]
#: What follows the array in a call of `__array_ufunc__`.
UFUNCS = ["add, '__call__', numpy.float32(2), v", "sqrt, '__call__', i", "add, 'reduce', m"]
UFUNCS += ["less, '__call__', numpy.ones(3), v", "add, '__call__', v, 1, out=(v,)"]
CALLS = [
    *FIRST,
    *(f"v, numpy.{it}" for it in UFUNCS),
    *map(", ".join, itertools.product(FIRST, SECOND + KEYWORDS)),
    *map(", ".join, itertools.product(["m", "i", "v", "3"], SECOND, THIRD + KEYWORDS[:1])),
]


def described(result, inputs, has_values):
    if isinstance(result, tuple):
        return [described(it, inputs, has_values) for it in result]
    if not isinstance(result, xp.ndarray):
        return type(result), repr(result)
    views = [result is it or xp.may_share_memory(result, it) for it in inputs]
    layout = result.flags.c_contiguous, result.flags.f_contiguous, result.flags.writeable
    values = has_values and repr(result.tolist())
    return result.dtype, result.shape, result.sycl_queue, layout, views, values


def outcome(function, code, has_values):
    inputs = {
        "m": xp.asarray(numpy.array([[3, -1, 4], [0, 5, 9], [2, 6, 5]], "f4")),
        "v": xp.asarray(numpy.array([2, 0, -7], "f4")),
        "i": xp.asarray(numpy.array([1, 0, 2], "i2")),
    }
    try:
        with warnings.catch_warnings(action="ignore"):
            result = eval(code, {"f": function, "numpy": numpy, **inputs})
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
        return type(error)
    return described(result, inputs.values(), has_values), [it.tolist() for it in inputs.values()]


@pytest.mark.parametrize("key", KEYS)
def test_it_gives_what_the_function_gives(np, many_kernels, key):
    shortcut, general = both(key)
    wrong, answered = [], 0
    for call in CALLS:
        if key.startswith(".") and not any(f"{call}, ".startswith(f"{it}, ") for it in ARRAYS):
            continue
        code, has_values = compile(f"f({call})", "<case>", "eval"), "empty" not in key
        found, expected = outcome(shortcut, code, has_values), outcome(general, code, has_values)
        answered += not isinstance(expected, type)
        if found != expected:
            wrong.append((call, found, expected))
    assert (wrong, answered > 0) == ([], True)
