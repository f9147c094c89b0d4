import math
import pickle

import numpy
import pytest
import scipy.special

import anyq.numpy as xp
from anyq import fusion
from anyq.numpy.scipy import special

RANDOM = numpy.random.default_rng(0)
TINY = numpy.geomspace(1e-300, 1, 200)
EDGES = [0, -0.0, 1, -1, 2, -2, 0.5, -0.5, 8, 12, 30, 171.5, 172, -180.5, 800, -800, 1e20]
EDGES += [numpy.inf, -numpy.inf, numpy.nan]
LINE = [*EDGES, *TINY, *-TINY, *RANDOM.uniform(-13, 13, 4000), *RANDOM.uniform(-170, 170, 1000)]
UNIT = [*EDGES, *TINY, *(1 - TINY), *(0.5 + TINY / 2), *RANDOM.random(5000)]

#: For each function of one number: where it is tested, and the absolute error allowed by its roots.
UNARY = {
    **dict.fromkeys(["gamma", "i0", "i1", "i0e", "i1e", "expit", "log_expit", "ndtr"], (LINE, 0)),
    **dict.fromkeys(["gammaln", "digamma", "psi", "j0", "j1"], (LINE, 1)),
    **dict.fromkeys(["logit", "ndtri", "erfinv", "erfcinv"], (UNIT, 0)),
    **dict.fromkeys(["erf", "erfc", "erfcx"], (EDGES, 0)),
}
BINARY = ["beta", "betaln", "xlogy", "xlog1py"]


def assert_close(name, arrays, ulps, floor=0):
    found, dtype = getattr(special, name)(*map(xp.asarray, arrays)), arrays[0].dtype
    with numpy.errstate(all="ignore"):
        expected = getattr(scipy.special, name)(*(x.astype(float) for x in arrays)).astype(dtype)
    error, tiny = ulps * numpy.finfo(dtype).eps, numpy.finfo(dtype).tiny
    assert found.dtype == dtype
    numpy.testing.assert_allclose(xp.asnumpy(found), expected, error, floor * error + tiny)


@pytest.mark.parametrize("dtype", ["f8", "f4"])
@pytest.mark.parametrize("name", UNARY)
def test_functions_of_one_number(name, dtype, precision):
    precision.allow(dtype)
    points, floor = UNARY[name]
    x = numpy.array(points, dtype)
    x = x[~((abs(x) < numpy.finfo(dtype).tiny) & (x != 0))]
    x = x[x != 1e20] if name in ("j0", "j1") else x  # whose phase is lost in rounding
    # SciPy itself loses digits in the tail of the one, and beside the poles of the others.
    is_loose = name in ("ndtr", "digamma", "psi") and dtype == "f8"
    # The tail magnifies the rounding of its argument.
    ulps = precision.pick(40, 400) if name == "ndtr" else 40
    assert_close(name, [x], 4000 if is_loose else ulps, floor)


@pytest.mark.parametrize("dtype", ["f8", "f4"])
@pytest.mark.parametrize("name", BINARY)
def test_functions_of_two_numbers(name, dtype, precision):
    precision.allow(dtype)
    random = numpy.random.default_rng(1)
    edges = [0, 1, 2, 3, -2, -4, 0.5, -0.5, numpy.inf] + [numpy.nan, -1] * name.startswith("x")
    parts = [random.uniform(-9, 9, (2, 4000)), random.uniform(0, 80, (2, 1000))]
    pairs = numpy.hstack([*parts, numpy.reshape(numpy.meshgrid(edges, edges), (2, -1))])
    # Where no wider type is at hand, the rounding of `a + b` shows beside the poles.
    ulps = 4000 if dtype == "f8" else precision.pick(8, 40_000) if "beta" in name else 8
    assert_close(name, pairs.astype(dtype), ulps, name == "betaln")


def test_beta_keeps_its_digits_where_gamma_overflows(precision):
    a, close = (
        numpy.array([1e3, 1e6, 1e12, precision.pick(1e100, 1e18)]),
        precision.pick(1e-13, 1e-5),
    )
    numpy.testing.assert_allclose(xp.asnumpy(special.beta(a, 2)), 1 / (a * (a + 1)), close)


def test_gamma_gives_small_factorials_exactly(precision):
    count = precision.pick(16, 12)
    assert special.gamma(xp.arange(count) + 1).tolist() == [*map(math.factorial, range(count))]


def test_types_and_shapes(agree, same):
    x = numpy.array([1, 2, 3])
    for operand in (x, x[:0], numpy.array(2.5), 3, 0.5):
        agree("special.gamma", operand)
    # SciPy's type for these depends on its version.
    for narrow in (x.astype("i1"), x.astype("f2"), x > 1):
        same(special.gamma(xp.asarray(narrow)), scipy.special.gamma(narrow.astype(float)))
    agree("special.beta", x[:, None].astype("f4"), x)
    agree("special.xlogy", 2, x)
    agree("special.xlogy", x - 1, x * 1j)
    with pytest.raises(TypeError, match="complex"):
        special.gamma(1j)


def test_they_are_ufuncs():
    x, out = xp.asarray([0.0, 0.0]), xp.zeros(2)
    assert special.expit(x, out=out, where=[True, False]).tolist() == [0.5, 0]
    assert all(pickle.loads(pickle.dumps(it)) is it for it in (special.psi, special.erfinv))


@pytest.mark.parametrize("name", ["gamma", "digamma", "ndtri", "i1", "j0", "logit"])
def test_they_fuse(name, queue):
    x = xp.linspace(0.1, 0.9, 10_000)
    queue.wait()
    before = fusion.counters(queue).launches
    found = getattr(special, name)(x * x) + 1
    queue.wait()
    assert (fusion.counters(queue).launches - before, found.shape) == (1, x.shape)


@pytest.mark.parametrize("name", ["logsumexp", "softmax", "log_softmax"])
def test_sums_of_exponentials(name, draws, agree):
    for random in draws:
        x = random.normal(0, random.choice([1, 300]), random.integers(1, 30, 3))
        x = x.astype(random.choice(["f8", "f4", "i8"]))
        if x.dtype.kind == "f":
            x.flat[random.integers(x.size)] = random.choice([0, numpy.inf, -numpy.inf, numpy.nan])
        axis = [None, 0, -1, (0, 2)][random.integers(4)]
        agree(f"special.{name}", x, axis)


def test_logsumexp_with_weights(draws, agree):
    for random in draws:
        x, weights = random.normal(0, 9, (5, 4)), random.integers(-1, 3, 4)
        options = {"keepdims": random.random() < 0.5, "return_sign": random.random() < 0.5}
        agree("special.logsumexp", x, [None, 0, 1][random.integers(3)], weights, **options)
    agree("special.logsumexp", numpy.array([1, numpy.inf, numpy.nan]), b=[1, 0, 0])
    agree("special.logsumexp", numpy.ones(3, "f4"), b=2)


def test_logsumexp_at_its_edges(agree):
    for x in ([], [-numpy.inf] * 2, [numpy.inf, -numpy.inf], 3.0):
        agree("special.logsumexp", numpy.array(x))
    assert special.logsumexp([0, -100.0]) == pytest.approx(math.exp(-100), rel=1e-14, abs=0)


def test_every_function_is_tested():
    assert {*UNARY, *BINARY, "logsumexp", "softmax", "log_softmax"} == set(special.__all__)
