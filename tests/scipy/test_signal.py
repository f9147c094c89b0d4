import numpy
import pytest

import anyq.numpy as xp
from anyq.numpy.scipy import signal

MODES = ["full", "same", "valid"]


def operands(random, ndim, mode, dtypes=("f8", "f4", "i8", "i2", "c16")):
    shapes = random.integers(1, 9, (2, ndim))
    if random.random() < 0.3:
        shapes[0] += [5000, 65, 16][ndim - 1]
    shapes = random.permutation(numpy.sort(shapes, 0) if mode == "valid" else shapes)
    for shape in shapes:
        x, dtype = random.uniform(-5, 5, shape), random.choice(dtypes)
        yield (x + 1j * random.normal(size=shape) if dtype == "c16" else x).astype(dtype)


def tolerance(*arrays):
    """SciPy transforms each operand in its own precision."""
    return 1e-5 if any(x.dtype == "f4" for x in arrays) else None


@pytest.mark.parametrize("method", ["auto", "direct", "fft"])
@pytest.mark.parametrize("name", ["convolve", "correlate"])
def test_any_dimensions(name, method, draws, agree):
    for random in draws:
        mode = random.choice(MODES)
        x, y = operands(random, random.integers(1, 4), mode)
        agree(f"signal.{name}", x, y, mode, method, tolerance=tolerance(x, y))


def test_fftconvolve(draws, agree):
    for random in draws:
        mode = random.choice(MODES)
        x, y = operands(random, random.integers(1, 4), mode)
        agree("signal.fftconvolve", x, y, mode, tolerance=tolerance(x, y))
        x, y = random.normal(size=(3, 9, 1)), random.normal(size=(random.choice([1, 3]), 4, 5))
        agree("signal.fftconvolve", x, y, mode, [1, (-2, 2)][random.integers(2)])


@pytest.mark.parametrize("name", ["convolve2d", "correlate2d"])
def test_two_dimensions(name, draws, agree):
    for random in draws:
        mode, boundary = random.choice(MODES), random.choice(["fill", "wrap", "symm"])
        x, y = operands(random, 2, mode)
        if (name, mode) == ("correlate2d", "valid") and x.size < y.size:
            x, y = x.real, y.real  # SciPy's result is then the conjugate of its own `correlate`'s
        agree(f"signal.{name}", x, y, mode, boundary, random.choice([0, 3]))


def test_long_operands_stay_exact(agree):
    random = numpy.random.default_rng(0)
    for top in (100, 2**28):
        x, y = random.integers(top, size=(2, 3000))
        assert signal.convolve(x, y).tolist() == numpy.convolve(x, y).tolist()
    agree("signal.convolve", *random.normal(size=(2, 40, 40)))
    agree("signal.convolve2d", *random.normal(size=(2, 40, 40)), "same")


def test_edges(agree):
    agree("signal.convolve", numpy.array([1, numpy.nan, 1, 1, numpy.inf]), numpy.array([0.0, 1]))
    agree("signal.convolve2d", numpy.array([[1, numpy.nan, 1, numpy.inf]]), numpy.eye(2))
    agree("signal.convolve", numpy.array([True, False, True]), numpy.array([True, True]))
    agree("signal.convolve", 2, 3)
    agree("signal.fftconvolve", numpy.ones(0), numpy.ones(3))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: signal.convolve(x, x[0]), "dimensions"),
        (lambda x: signal.convolve(x, x, "middle"), "'middle'"),
        (lambda x: signal.convolve(x, x, method="quick"), "'quick'"),
        (lambda x: signal.convolve(x, x.T, "valid"), "every axis"),
        (lambda x: signal.convolve(x, x[:0]), "empty"),
        (lambda x: signal.fftconvolve(x, x.T, axes=0), "broadcast"),
        (lambda x: signal.convolve2d(x[0], x[0]), "two dimensions"),
        (lambda x: signal.convolve2d(x, x, boundary="edge"), "'edge'"),
        (lambda x: signal.convolve2d(x, x, fillvalue=1j), "fillvalue"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises(ValueError, match=message):
        call(xp.ones((2, 3)))
