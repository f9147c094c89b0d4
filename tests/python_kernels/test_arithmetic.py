"""Operators and functions of numbers, against NumPy and Python."""

import cmath
import itertools
import math

import numpy
import pytest

import anyq
import anyq.numpy as xp
from anyq._compiler import executable, mathematics, specialiser
from anyq._compiler.arithmetic import UFUNCS
from anyq.kernel_api import CompilationError

REALS = [0.0, -0.0, 0.25, -0.75, 1.0, -1.0, 2.0, 3.5, -7.0, 20.5, math.inf, -math.inf, math.nan]


def samples(dtype):
    if dtype.kind in "iu":
        limits = numpy.iinfo(dtype)
        some = [0, 1, 2, 3, 7, 8, 31, 64, 100, -1, -2, -7, limits.min, limits.max]
        return numpy.array([it for it in some if it >= limits.min], dtype)
    return numpy.array(
        {"b": [0, 1], "f": REALS, "c": [0.5 + 0.25j, -2 + 3j, 1.5j, 2]}[dtype.kind], dtype
    )


def pairs(first, second):
    return [it.ravel() for it in numpy.meshgrid(first, second)]


def each(define, expressions, checks=True):
    """A vectorised function of `x` and `y` that returns all of `expressions`."""
    names = define(f"def f(x, y):\n    return {', '.join(expressions)},")
    return anyq.vectorize(names["f"], checks=checks)


def assert_agrees(result, expected, name):
    result = xp.asnumpy(result)
    assert result.dtype == expected.dtype, name
    if expected.dtype.kind in "fc":
        tolerance = 16 * numpy.finfo(expected.dtype).eps if expected.itemsize > 2 else 2e-3
        numpy.testing.assert_allclose(result, expected, rtol=tolerance, err_msg=name)
    else:
        numpy.testing.assert_array_equal(result, expected, err_msg=name)


@pytest.mark.parametrize("dtype", [numpy.dtype(it) for it in "?bHiqQefdFD"], ids=str)
def test_ufuncs_agree_with_numpy(dtype, define, put, precision):
    precision.allow(dtype.name)
    x, y = pairs(samples(dtype), samples(dtype))
    expected = {}
    for name in sorted(UFUNCS):
        ufunc = getattr(numpy, name)
        args = (
            "x, abs(y) % 8"
            if name == "power" and dtype.kind == "i"
            else "x, y"[: 3 * ufunc.nin - 2]
        )
        try:
            with numpy.errstate(all="ignore"):
                result = eval(f"numpy.{name}({args})", {"numpy": numpy, "x": x, "y": y})
            anyq.vectorize(define(f"f = lambda x, y: np.{name}({args})")["f"]).source(
                put(x), put(y)
            )
        except CompilationError:
            assert dtype.kind == "c" or name == "reciprocal", name
        except TypeError:
            continue
        else:
            # Integers reach the loops of floats by a conversion, and one function shows that.
            if dtype.kind in "fc" or result.dtype.kind != "f" or name in ("sqrt", "divide"):
                expected[f"np.{name}({args})"] = result
    assert len(expected) > 20
    for (name, wanted), result in zip(
        expected.items(), each(define, expected)(put(x), put(y)), strict=True
    ):
        assert_agrees(result, precision.of(wanted), name)


@pytest.mark.parametrize("types", ["i8 u8", "u1 i1", "i4 f4", "f4 c16"])
def test_operators_promote_as_numpy_does(types, define, put, precision):
    types = precision.spell(types)
    x, y = pairs(*(samples(numpy.dtype(it)) for it in types.split()))
    if "c" in types:
        x, y = x[numpy.isfinite(x)], y[numpy.isfinite(x)]
    expressions = ["x + y", "x * y", "x == y", "x != y", "x + 1", "y * 0.1", "x * 1j", "x + True"]
    expressions += ["x < y", "y <= x", "x // y", "x % y", "x < -1", "y > 300"] * ("c" not in types)
    for name, result in zip(expressions, each(define, expressions)(put(x), put(y)), strict=True):
        with numpy.errstate(all="ignore"):
            assert_agrees(result, precision.evaluate(name, {"x": x, "y": y}), name)


def test_math_and_cmath_agree_with_python(define, put, precision):
    two = ["atan2", "copysign", "fmod", "remainder", "pow", "nextafter", "hypot", "isclose", "log"]
    special = {it: "math.{}(int(x * 40), int(y * 40))" for it in ("gcd", "lcm")}
    special |= {"isqrt": "math.isqrt(int(x * 1e18))", "ldexp": "math.ldexp(x, int(y * 9))"}
    special |= {"acosh": "math.acosh(x + 1)", "modf": "math.modf(-9 * x)[0]"}
    special |= {it: "math.{}(x, y)" for it in two}
    expressions = ["round(x * 10)", "cmath.rect(x, y)", "cmath.polar(complex(x, y))[1]"]
    for function in mathematics.FUNCTIONS:
        name = function.__name__
        if function is getattr(math, name, None):
            expressions.append(special.get(name, "math.{}(x)").format(name))
        elif name not in ("rect", "polar"):
            expressions.append(f"cmath.{name}(complex(x, -y))")
    x, y = pairs([0.05, 0.25, 0.5, 0.9], [0.25, 0.7])
    if not precision.device.has_aspect_fp64:  # numbers whose products need no rounding
        x, y = precision.of(pairs([0.0625, 0.25, 0.5, 0.875], [0.25, 0.75]))
        expressions = [it.replace("1e18", "2.0**60") for it in expressions]
    for name, result in zip(expressions, each(define, expressions)(put(x), put(y)), strict=True):
        values = [
            eval(name, {"math": math, "cmath": cmath, "x": a, "y": b})
            for a, b in zip(x.astype(float), y.astype(float), strict=True)
        ]
        assert_agrees(result, precision.of(numpy.array(values)), name)


def test_pythons_errors_are_raised_where_python_raises_them(put):
    @anyq.vectorize
    def f(which, x, y):
        a, b = int(x), int(y)
        if which == 0:
            return float(a // b)
        if which == 1:
            return float(x) % float(y)
        if which == 2:
            return float(a >> b)
        if which == 3:
            return math.sqrt(x) + math.log(y)
        if which == 4:
            return float(abs(x)) ** float(y)
        if which == 5:
            return float(numpy.uint8(a * 100) // b)
        if which == 6:
            return float(math.floor(x / y))
        if which == 7:
            return math.pow(x, y / 2) + math.asin(y)
        return float(len(range(a, 5, b)))

    numbers = map(numpy.float64, [-7, -1, 0, 2, 3])
    seen = set()
    for which, (x, y) in itertools.product(range(9), itertools.product(numbers, repeat=2)):
        try:
            with numpy.errstate(all="ignore"):
                expected = f.py_func(which, x, y)
        except (ArithmeticError, ValueError) as error:
            seen.add(type(error))
            with pytest.raises(type(error), match="test_arithmetic"):
                f(which, put([x]), put([y]))
        else:
            assert f(which, put([x]), put([y])).item() == pytest.approx(expected), (which, x, y)
    assert seen == {OverflowError, ValueError, ZeroDivisionError}


def test_a_power_whose_type_depends_on_the_values_is_refused(put):
    @anyq.vectorize
    def f(x, y):
        return int(x) ** int(y), float(x) ** (float(y) / 2), int(x) ** -1

    assert [it.item() for it in f(put([4]), put([3]))] == [64, 8.0, 0.25]
    with pytest.raises(ValueError, match="negative power -1; make the base a float"):
        f(put([4]), put([-1]))
    with pytest.raises(ValueError, match="make the base complex"):
        f(put([-4]), put([1]))


def test_a_python_integer_is_exact_or_raises(define, put):
    expressions = ["a + b", "a - b", "a * b", "3 * a", "a * -2", "a + 1", "-a", "abs(a)", "a // b"]
    expressions += ["a << b % 70", "a ** (b % 70)", "a**2", "math.lcm(a, b)", "int(np.uint64(x))"]
    expressions += ["(a * b + (a << 40)) & 0xFFFFFFFFFF", "a * b % 2**62", "a * b % 1000"]
    cases = "".join(f"    if which == {at}: return {it}\n" for at, it in enumerate(expressions))
    names = define(f"def f(which, x, y):\n    a, b = int(x), int(y)\n{cases}    return 0")
    f = anyq.vectorize(names["f"])
    numbers = numpy.array([-(2**63), -(2**62), -2, -1, 3, 63, 3037000500, 2**63 - 1])
    for (which, text), x, y in itertools.product(enumerate(expressions), numbers, numbers):
        exact = f.py_func(which, x, y)
        largest = int(x) * int(y) if text.endswith("1000") else exact
        if -(2**63) <= largest < 2**63:
            assert f(which, put([x]), put([y])).item() == exact, (text, x, y)
        else:
            with pytest.raises(OverflowError, match="has 64 bits"):
                f(which, put([x]), put([y]))


def test_counting_is_not_checked_and_growth_is(put):
    @anyq.vectorize
    def fibonacci(n):
        a, b = 0, 1
        for _ in range(n):
            a, b = b, a + b
        return a

    @anyq.vectorize
    def digits(n):
        count = 0
        while n > 0:
            n, count = n // 10, count + 1
        return count

    assert fibonacci(put([91])) == fibonacci.py_func(91)
    with pytest.raises(OverflowError):
        fibonacci(put([92]))
    assert "fault" not in digits.source(put([1]))


def test_division_by_zero_does_not_trap_without_checks(define, put):
    f = each(define, ["int(x) // int(y)", "int(x) % int(y)", "x // y"], checks=False)
    results = f(put([5, -(2**63)]), put([0, -1]))
    assert [it.tolist() for it in results] == [[0, -(2**63)], [0, 0], [0, -(2**63)]]


def test_a_product_is_rounded_before_it_is_added(define, put):
    x = numpy.array([1 + 2.0**-12], "f4")
    f = each(define, ["x * x - y", "(x * 1j * x).imag - y"])
    assert [it.item() for it in f(put(x), put(x * x))] == [0, 0]


def test_types_widen_where_paths_meet(put):
    @anyq.vectorize
    def f(small, single, count):
        total, best, mixed, late = 0, -1, 1, 0
        for k in range(count):
            total += single
            best = max(best, small)
            late = mixed  # a float only from the second turn on
            mixed = mixed / 2
            if k > 0:
                total += previous  # noqa: F821
            previous = single * k  # noqa: F841
        return total, best, late

    total, best, late = f(put(200, "u1"), put(0.1, "f4"), put([0, 1, 3]))
    assert (total.dtype, best.tolist(), late.tolist()) == ("f4", [-1, 200, 200], [0, 1, 0.25])
    assert total[2] == f.py_func(200, numpy.float32(0.1), 3)[0]


def test_a_device_without_double_precision_gets_none(put, monkeypatch):
    def single(device, checks):
        return executable.target_of(device, checks)._replace(fp64=False)

    monkeypatch.setattr(specialiser, "target_of", single)

    @anyq.vectorize
    def f(n, scale):
        return (
            n / 3 + math.exp(scale) + 1e300 * (n < 0 and scale < 1.0),
            cmath.sqrt(-n) * scale,
            n // 2.5,
        )

    n = put([4, 9], "i4")
    assert "double" not in f.source(n, 0.5)
    _, root, quotient = f(n, 0.5)
    assert (root.dtype, quotient.dtype) == ("c8", "f4")
    assert (root.tolist(), quotient.tolist()) == (pytest.approx([1j, 1.5j]), [1, 3])
    with pytest.raises(CompilationError, match="no float64; use float32"):
        anyq.vectorize(lambda x: numpy.float64(x))(n)


def test_conversions_of_a_text(define, put, precision):
    texts = ["float('-inf')", "float('nan')", "int('12')", "complex('1+2j')"]
    texts += ["numpy.float32('inf')", "numpy.uint8('200')"]
    for text, result in zip(texts, each(define, texts)(put([0]), 0), strict=True):
        assert_agrees(result, precision.of(numpy.array([eval(text)])), text)
