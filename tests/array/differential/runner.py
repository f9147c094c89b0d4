"""Runs a program unfused, in NumPy and fused, and compares what it reads and what it leaves.

The unfused run notes the result of each function that `rounding` knows. NumPy's run checks its own
against that, and goes on from ours. The fused run is left alone, so that nothing makes it compute
early. Bits must then agree, except that all NaNs count as one.

If the current device lacks fp64, NumPy's run has none either: see `single`.
"""

import functools
import operator
import types
from typing import NamedTuple

import numpy

import anyq.numpy
from anyq import fusion

from ... import single
from . import rounding

# With this before it, a program runs by itself.
PRELUDE = """\
import functools, math, operator, numpy
import anyq.numpy as np

@functools.cache
def noise(dtype):
    x, y = numpy.random.default_rng(0).uniform(-2, 2, (2, 2**21))
    kinds = {"b": x > 0, "i": x * 5, "u": abs(x) * 5, "f": x, "c": x + 1j * y}
    return kinds[dtype[0]].astype(dtype)

def data(start, shape, dtype, **place):
    return np.array(noise(dtype)[start : start + math.prod(shape)].reshape(shape), **place)

shared, look, read_first = functools.partial(data, usm_type="shared"), print, lambda x: x
"""
FOR_ANYQ = {}
exec(PRELUDE, FOR_ANYQ)
# The same `data`, making NumPy's arrays.
numpy_data = types.FunctionType(FOR_ANYQ["data"].__code__, FOR_ANYQ | {"np": numpy})
FOR_NUMPY = FOR_ANYQ | {"np": numpy, "data": numpy_data, "shared": numpy_data} | single.NAMES
# Between vectors with unequal steps, as in `a[0:9:2] = a[1:6]`, NumPy reads its own writes.
FOR_NUMPY["read_first"] = numpy.copy
INVALID = "NumPy refuses the program"


class Failure(NamedTuple):
    kind: str
    """What went wrong, in words that stay the same while the program is shrunk."""
    detail: str

    def __str__(self):
        return f"{self.kind}: {self.detail}"


class Mismatch(Exception):
    """Its arguments are those of a `Failure`."""


class Stepping:
    """A module, with `step` called in the place of each function that has a rule."""

    def __init__(self, module, rules, step):
        self.module, self.rules, self.step = module, rules, step

    def __getattr__(self, name):
        function, rule = getattr(self.module, name), self.rules.get(name)
        if not rule:
            return function
        stand_in = functools.partial(self.step, name, rule, function)
        stand_in.stands_for = function
        return stand_in


def on_host(value):
    """A copy of an array or a scalar of either library."""
    if isinstance(value, anyq.numpy.ndarray):
        return anyq.numpy.asnumpy(value)
    return numpy.array(value)


def stepping_in(np, step, notes):
    modules, step = {"np": np, "operator": operator}, functools.partial(step, notes)
    return {name: Stepping(it, rounding.RULES[name], step) for name, it in modules.items()}


def note(notes, name, rule, function, /, *operands, **options):
    result = function(*operands, **options)
    notes.append(on_host(result))
    return result


def adopt(notes, name, rule, function, /, *operands, **options):
    result, got = numpy.asarray(function(*operands, **options)), next(notes)
    if (got.dtype, got.shape) != (result.dtype, result.shape):
        raise Mismatch(*difference(f"unfused {name}", "NumPy", "it", got, result))
    if got.tobytes() != result.tobytes():
        wrong = rounding.too_far(rule, function, got, result, operands, options)
        if wrong.any():
            raise Mismatch(f"unfused {name} is too far from NumPy's", first(wrong, got, result))
    return got if got.ndim else got[()]


def first(wrong, got, expected):
    at = tuple(map(int, numpy.argwhere(wrong)[0]))
    return f"{wrong.sum()} of {wrong.size} differ; at {at} is {got[at]}, not {expected[at]}"


def difference(run, oracle, name, got, expected):
    if (got.dtype, got.shape) != (expected.dtype, expected.shape):
        detail = f"{name} is {got.dtype}{got.shape}, not {expected.dtype}{expected.shape}"
        return Failure(f"{run} differs from {oracle} in type or shape", detail)
    if got.tobytes() == expected.tobytes():
        return None
    wrong = numpy.zeros(got.shape, bool)
    for a, b in (got.real, expected.real), (got.imag, expected.imag):
        wrong |= ((a != b) | (numpy.signbit(a) != numpy.signbit(b))) & ((a == a) | (b == b))
    if not wrong.any():
        return None
    how = " slightly" * numpy.allclose(got, expected, 1e-5, 1e-5, equal_nan=True)
    return Failure(f"{run} differs from {oracle}{how}", f"in {name}, {first(wrong, got, expected)}")


def compare(run, oracle, got, expected):
    for name, value in expected.items():
        if failure := difference(run, oracle, name, got[name], value):
            return failure
    return None


def execute(code, scope):
    """What the program looked at, and its variables at the end."""
    seen, names = {}, {}

    def look(value):
        seen[f"look {len(seen)}"] = on_host(value)

    exec(code, scope | {"look": look}, names)
    # The newest first, so that a read must find the work that it depends on.
    return seen | {name: on_host(value) for name, value in reversed(names.items())}


def attempt(run, code, scope):
    """The program's results, or why it has none."""
    try:
        return execute(code, scope)
    except Mismatch as mismatch:
        return Failure(*mismatch.args)
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # a Rust panic is no `Exception`
        if run == "NumPy":
            return Failure(INVALID, repr(error))
        return Failure(f"{run} raises {type(error).__name__}", str(error))


@functools.lru_cache(1)
def compiled(source):
    return compile(source, "<program>", "exec")


def for_numpy(source):
    """The code that NumPy must run to have the types of the current device."""
    has_doubles = anyq.get_current_queue().sycl_device.has_aspect_fp64
    return compiled(source) if has_doubles else single.compiled(source)


def unfused(source):
    """The results without fusion if they are NumPy's, or else a failure. Not for threads."""
    notes, code, numpys = [], compiled(source), for_numpy(source)
    with fusion.disabled():
        ours = attempt("unfused", code, FOR_ANYQ | stepping_in(anyq.numpy, note, notes))
    if isinstance(ours, Failure):
        theirs = attempt("NumPy", numpys, FOR_NUMPY)
        return theirs if isinstance(theirs, Failure) else ours
    theirs = attempt("NumPy", numpys, FOR_NUMPY | stepping_in(numpy, adopt, iter(notes)))
    if isinstance(theirs, Failure):
        return theirs
    return compare("unfused", "NumPy", ours, theirs) or ours


def fused(source, expected):
    """How the results with fusion differ from `expected`, or None."""
    ours = attempt("fused", compiled(source), FOR_ANYQ)
    return ours if isinstance(ours, Failure) else compare("fused", "unfused", ours, expected)


def check(source):
    """What is wrong with a program on the current queue, or None."""
    with numpy.errstate(all="ignore"):
        expected = unfused(source)
        return expected if isinstance(expected, Failure) else fused(source, expected)
