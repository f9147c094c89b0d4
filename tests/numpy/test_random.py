"""Random numbers: NumPy's streams, the distributions' laws, and their sameness across devices."""

import copy
import ctypes
import pickle
import subprocess
import sys
from pathlib import Path

import numpy
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import anyq
import anyq.numpy as xp
from anyq.numpy import asnumpy

from .. import single

#: Streams are seeded, so this is the share of seeds for which a right law would fail its test.
LEVEL = 1e-4


@pytest.fixture
def cpu():
    """The device on which the laws are tested. The others are compared with it."""
    return anyq.get_device_cached_queue("native_cpu")


@pytest.fixture
def rng(cpu):
    return xp.random.default_rng(2024, sycl_queue=cpu)


def same(ours, theirs):
    """A device without fp64 has NumPy's doubles to 24 bits of their range."""
    is_single = hasattr(ours, "sycl_device") and not ours.sycl_device.has_aspect_fp64
    if is_single and (rounded := single.rounded(theirs)) is not theirs:
        close = 2**-22 * abs(theirs).max(initial=1)
        assert_allclose(asnumpy(ours), rounded, 0, close, strict=True)
    else:
        assert_array_equal(asnumpy(ours), theirs, strict=True)


def test_uniform_numbers_are_those_of_numpys_pcg64(queue, precision):
    ours, theirs = xp.random.default_rng(7, sycl_queue=queue), numpy.random.default_rng(7)
    # Odd counts of float32 leave half a word for later.
    for size in [(), 1, 0, (3, 5), 2, 8193, (1 << 22) + 77]:
        for dtype in ["float32", precision.pick("float64", float)]:
            same(ours.random(size, dtype), numpy.asarray(theirs.random(size, dtype)))
    same(ours.random(9), theirs.random(9))
    same(ours.uniform(-2, 5, 100), theirs.uniform(-2, 5, 100))
    low = numpy.arange(6.0).reshape(2, 3).T[::-1]
    same(ours.uniform(low, [7, 9]), theirs.uniform(low, [7, 9]))
    assert ours.bytes(7) == theirs.bytes(7)
    assert ours.bit_generator.state["state"] == theirs.bit_generator.state["state"]
    assert ours.random(()).sycl_queue == queue


def test_uniform_numbers_are_those_of_numpys_mt19937(queue):
    ours, theirs = xp.random.RandomState(7, sycl_queue=queue), numpy.random.RandomState(7)
    # The draws end within a block and at its end, from even and from odd positions.
    for size in [1, 311, 312, 0, (2, 3), 100_003, 113, 114]:
        same(ours.random_sample(size), theirs.random_sample(size))
        if size in (0, 113):
            assert ours.bytes(4) == theirs.bytes(4)
    same(ours.randn(3), theirs.randn(3))
    same(ours.uniform(5, [1, 9], (4, 2)), theirs.uniform(5, [1, 9], (4, 2)))
    same(ours.randn(2), theirs.randn(2))
    numpy.testing.assert_equal(ours.get_state(), theirs.get_state())


VECTOR = [0.2, 0.3, 0.5]
LEGACY = [
    (xp.random.beta, (2, 3)),
    (xp.random.binomial, (10, 0.3)),
    (xp.random.chisquare, (2.5,)),
    (xp.random.choice, (VECTOR,)),
    (xp.random.dirichlet, (VECTOR,)),
    (xp.random.exponential, (2.5,)),
    (xp.random.f, (2, 3)),
    (xp.random.gamma, (2, 3)),
    (xp.random.geometric, (0.3,)),
    (xp.random.gumbel, (2, 3)),
    (xp.random.hypergeometric, (2, 3, 4)),
    (xp.random.laplace, (2, 3)),
    (xp.random.logistic, (2, 3)),
    (xp.random.lognormal, (2, 3)),
    (xp.random.logseries, (0.3,)),
    (xp.random.multinomial, (9, VECTOR)),
    (xp.random.multivariate_normal, ([1, 2], [[2, 1], [1, 2]])),
    (xp.random.negative_binomial, (10, 0.3)),
    (xp.random.noncentral_chisquare, (2, 3)),
    (xp.random.noncentral_f, (2, 3, 4)),
    (xp.random.normal, ()),
    (xp.random.pareto, (2.5,)),
    (xp.random.poisson, (2.5,)),
    (xp.random.power, (2.5,)),
    (xp.random.randint, (2, 9)),
    (xp.random.random, ()),
    (xp.random.random_integers, (2, 9)),
    (xp.random.random_sample, ()),
    (xp.random.ranf, ()),
    (xp.random.rayleigh, (2.5,)),
    (xp.random.sample, ()),
    (xp.random.standard_cauchy, ()),
    (xp.random.standard_exponential, ()),
    (xp.random.standard_gamma, (2.5,)),
    (xp.random.standard_normal, ()),
    (xp.random.standard_t, (2.5,)),
    (xp.random.triangular, (2, 3, 4)),
    (xp.random.uniform, ()),
    (xp.random.vonmises, (2, 3)),
    (xp.random.wald, (2, 3)),
    (xp.random.weibull, (2.5,)),
    (xp.random.zipf, (2.5,)),
]


@pytest.mark.filterwarnings("ignore:This function is deprecated")
def test_the_modules_functions_follow_numpys_stream(queue):
    xp.random.seed(3)
    numpy.random.seed(3)
    for function, args in LEGACY:
        for size in [None, (2, 3), 0]:
            ours = function(*args, size=size, sycl_queue=queue)
            same(ours, numpy.asarray(getattr(numpy.random, function.__name__)(*args, size=size)))
            assert size is None or ours.sycl_queue == queue
    same(xp.random.rand(2, 3, device=queue), numpy.random.rand(2, 3))
    same(xp.random.permutation(1000, device=queue), numpy.random.permutation(1000))
    assert xp.random.bytes(5) == numpy.random.bytes(5)

    host = numpy.arange(24).reshape(4, 6)
    x = xp.asarray(host, sycl_queue=queue)
    xp.random.shuffle(x.T[::2])
    numpy.random.shuffle(host.T[::2])
    same(x, host)
    same(xp.random.choice(x[0], 3, replace=False), numpy.random.choice(host[0], 3, replace=False))
    same(xp.random.normal(x[:2], 2), numpy.random.normal(host[:2], 2))
    assert xp.random.choice(["a", "b", "c"]) == numpy.random.choice(["a", "b", "c"])
    state, first = xp.random.get_state(), xp.random.randn(3, device=queue)
    xp.random.set_state(state)
    same(xp.random.randn(3, device=queue), asnumpy(first))


def test_one_stream_serves_all_queues_unless_one_is_seeded_alone(queue, cpu):
    other, expected = anyq.SyclQueue(cpu.sycl_device), numpy.random.RandomState(5).rand(6)
    xp.random.seed(5)
    xp.random.seed(5, sycl_queue=other)
    drawn = [asnumpy(xp.random.rand(2, sycl_queue=q)) for q in (queue, other, cpu, queue)]
    xp.random.seed()
    assert_allclose(numpy.concatenate(drawn), expected[[0, 1, 0, 1, 2, 3, 4, 5]], atol=1e-7)
    assert float(xp.random.rand(sycl_queue=other)) != expected[2]


def test_the_c_library_seeds_the_same_engine(cpu, cpu_precision):
    library = Path(anyq.__file__).with_name("libDPCTLSyclInterface.so")
    ctypes.CDLL(library).dpnp_rng_srand_c(ctypes.c_size_t(11))
    expected = cpu_precision.of(numpy.random.RandomState(11).randn(3))
    same(xp.random.randn(3, sycl_queue=cpu), expected)


def test_an_unseeded_stream_is_new_each_run_unless_dpnp_started_it():
    def first(prelude):
        code = f"import anyq.numpy as xp, anyq; {prelude}; print(xp.random.rand(device='cpu'))"
        output = subprocess.check_output([sys.executable, "-c", code], text=True)
        return float(output.split()[-1])

    assert first("pass") != first("pass")
    assert first("anyq.initialize_queue()") == numpy.random.RandomState(1).rand()


LAWS = [
    ("uniform", (-1, 3), stats.uniform(-1, 4)),
    ("standard_normal", (), stats.norm()),
    ("normal", (2, 3), stats.norm(2, 3)),
    ("lognormal", (1, 0.5), stats.lognorm(0.5, scale=numpy.e)),
    ("standard_exponential", (), stats.expon()),
    ("exponential", (3,), stats.expon(scale=3)),
    *[("standard_gamma", (a,), stats.gamma(a)) for a in (0.05, 0.9, 1, 7.5, 1e12)],
    ("gamma", (2, 3), stats.gamma(2, scale=3)),
    *[("beta", ab, stats.beta(*ab)) for ab in [(0.3, 0.5), (2, 5)]],
    ("chisquare", (3,), stats.chi2(3)),
    *[("noncentral_chisquare", it, stats.ncx2(*it)) for it in [(0.5, 2), (4, 90)]],
    ("f", (3, 7), stats.f(3, 7)),
    ("noncentral_f", (3, 7, 2), stats.ncf(3, 7, 2)),
    ("standard_t", (2.5,), stats.t(2.5)),
    ("standard_cauchy", (), stats.cauchy()),
    ("gumbel", (1, 2), stats.gumbel_r(1, 2)),
    ("laplace", (1, 2), stats.laplace(1, 2)),
    ("logistic", (1, 2), stats.logistic(1, 2)),
    ("pareto", (3,), stats.lomax(3)),
    ("power", (3,), stats.powerlaw(3)),
    ("rayleigh", (3,), stats.rayleigh(scale=3)),
    ("weibull", (0.7,), stats.weibull_min(0.7)),
    *[("triangular", (1, 1 + 4 * c, 5), stats.triang(c, 1, 4)) for c in (0, 0.25, 1)],
    ("wald", (3, 2), stats.invgauss(1.5, scale=2)),
    *[("vonmises", (0, k), stats.vonmises(k)) for k in (1e-9, 2, 1e8)],
    *[("poisson", (lam,), stats.poisson(lam)) for lam in (0.02, 0.99, 1, 4.5, 300)],
    ("poisson", (1e15,), stats.norm(1e15, 1e15**0.5)),
    *[("binomial", it, stats.binom(*it)) for it in [(1, 0.5), (2, 0.3), (9, 0.9), (10**9, 1e-9)]],
    ("binomial", (10**15, 0.5), stats.norm(5e14, 2.5e14**0.5)),
    ("negative_binomial", (2.5, 0.3), stats.nbinom(2.5, 0.3)),
    ("geometric", (0.2,), stats.geom(0.2)),
    *[
        ("hypergeometric", (good, bad, n), stats.hypergeom(good + bad, good, n))
        for good, bad, n in [
            (1, 1, 1),
            (3, 20, 7),
            (20, 3, 17),
            (500, 700, 900),
            (10**4, 10**8, 10**4),
        ]
    ],
    ("logseries", (0.9,), stats.logser(0.9)),
    ("zipf", (3,), stats.zipf(3)),
    ("integers", (-3, 9), stats.randint(-3, 9)),
    ("integers", (0, 3 << 61), stats.uniform(0, 3 * 2.0**61)),
]


def assert_follows(sample, law):
    """A chi-square test over bins that narrow towards both tails."""
    tails = [0.0005, 0.002, 0.01]
    edges = numpy.unique(law.ppf([*tails, *numpy.arange(1, 25) / 25, *(1 - numpy.array(tails))]))
    shares = numpy.diff([0, *law.cdf(edges), 1])
    counts = numpy.bincount(numpy.searchsorted(edges, sample), minlength=len(shares))
    possible = shares > 1e-12
    assert not counts[~possible].any()
    assert stats.chisquare(counts[possible], shares[possible] * len(sample)).pvalue > LEVEL


@pytest.mark.parametrize(("name", "args", "law"), LAWS, ids=[f"{it[0]}{it[1]}" for it in LAWS])
def test_a_distribution_follows_its_law(rng, cpu_precision, name, args, law):
    # These laws are too narrow for a float32, or reach below its least number.
    if args and (args[0] >= 1e12 or (name, args) == ("standard_gamma", (0.05,))):
        cpu_precision.allow("double")
    sample = asnumpy(getattr(rng, name)(*args, size=30_000))
    expected = getattr(numpy.random.default_rng(), name)(*args, size=1)
    assert sample.dtype == cpu_precision.of(expected).dtype
    assert_follows(sample, law)
    ranks = stats.rankdata(sample)
    assert abs(numpy.corrcoef(ranks[1:], ranks[:-1])[0, 1]) < 0.025


def test_the_test_of_a_law_can_fail(rng):
    with pytest.raises(AssertionError):
        assert_follows(asnumpy(rng.poisson(4.6, 30_000)), stats.poisson(4.5))


def test_every_device_draws_the_same(queue, cpu, precision):
    calls = [("normal", 2, 3), ("gamma", 0.5), ("poisson", 4.5), ("integers", 9), ("choice", 50)]
    # A compiler for the CPU takes a while over each kernel.
    if queue.sycl_device.is_gpu:
        calls += [(name, *args) for name, args in {law[0]: law[1] for law in LAWS}.items()]
    # In single precision, a method that rejects samples gives other numbers.
    calls = precision.pick(calls, [calls[0], ("exponential", 2), ("integers", 9), ("choice", 50)])
    close = precision.pick((1e-9, 1e-12), (1e-4, 1e-3))
    here, there = (xp.random.default_rng(1, sycl_queue=q) for q in (queue, cpu))
    for name, *args in calls:
        ours, theirs = (asnumpy(getattr(it, name)(*args, size=3000)) for it in (here, there))
        assert_allclose(ours, theirs, *close, err_msg=name)
    same(here.permutation(1000), asnumpy(there.permutation(1000)))


def test_parameters_may_be_arrays(rng, cpu):
    means = xp.asarray([[0.5, 9], [3, 9], [200, 9]], sycl_queue=cpu).T[0]
    counts = asnumpy(rng.poisson(means, (10_000, 3)))
    for column, mean in zip(counts.T, [0.5, 3, 200], strict=True):
        assert_follows(column, stats.poisson(mean))
    assert rng.gamma([[1], [2]], means).shape == (2, 3)
    assert rng.binomial(numpy.empty((0, 1)), [0.1, 0.2]).shape == (0, 2)
    drawn = asnumpy(rng.integers([0, -100], [2, -98], (100, 2), "int8", endpoint=True))
    assert [sorted(set(column)) for column in drawn.T] == [[0, 1, 2], [-100, -99, -98]]


@pytest.mark.parametrize(
    ("name", "args", "value"),
    [
        ("normal", (3, 0), 3),
        ("normal", (0, numpy.nan), numpy.nan),
        ("standard_gamma", (0,), 0),
        ("standard_gamma", (numpy.nan,), numpy.nan),
        ("vonmises", (0, numpy.nan), numpy.nan),
        ("weibull", (0,), 0),
        ("poisson", (0,), 0),
        ("binomial", (0, 0.5), 0),
        ("binomial", (7, 0), 0),
        ("binomial", (7, 1), 7),
        ("negative_binomial", (3, 1), 0),
        ("geometric", (1,), 1),
        ("geometric", (1e-300,), 2**63 - 1),
        ("hypergeometric", (0, 0, 0), 0),
        ("hypergeometric", (4, 5, 9), 4),
        ("logseries", (0,), 1),
        ("zipf", (2000,), 1),
        ("integers", (2**63 - 1, 2**63), 2**63 - 1),
    ],
)
def test_the_edge_of_a_domain_gives_its_one_value(rng, name, args, value):
    assert_array_equal(asnumpy(getattr(rng, name)(*args, size=50)), value)


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint16", "int64", "uint64"])
def test_integers_reach_both_ends_of_their_type(rng, dtype):
    low, high = (0, 1) if dtype == "bool" else (numpy.iinfo(dtype).min, numpy.iinfo(dtype).max)
    drawn = asnumpy(rng.integers(low, high + 1, 2000, dtype))
    assert drawn.dtype == dtype
    assert max(int(drawn.min()) - low, high - int(drawn.max())) <= (high - low) // 100


MISTAKES = [
    ("normal", 0, -1),
    ("normal", 0, [1, -1]),
    ("normal", 1j),
    ("normal", [0, 1], 1, 3),
    ("normal", 0, 1, -1),
    ("normal", 0, 1, 2.5),
    ("uniform", 1, 0),
    ("uniform", 0, numpy.inf),
    ("random", 3, "int64"),
    ("beta", 0, 1),
    ("poisson", numpy.nan),
    ("poisson", 1e19),
    ("binomial", 3, 1.5),
    ("geometric", 0),
    ("hypergeometric", 1, 2, 4),
    ("logseries", 1),
    ("zipf", 1),
    ("triangular", 1, 1, 1),
    ("negative_binomial", 1e15, 1e-10),
    ("integers", 0),
    ("integers", [0, 5], [1, 5]),
    ("integers", 0, 257, None, "uint8"),
    ("integers", 0, 5, None, "float32"),
    ("choice", 0),
    ("choice", 2.5),
    ("choice", 3, 4, False),
    ("choice", 2, 1, True, [0.5, 0.6]),
    ("choice", 2, 1, True, [1.5, -0.5]),
    ("choice", 2, 1, True, [1.0]),
    ("choice", 2, 2, False, [1.0, 0.0]),
    ("permutation", [1, 2], 1),
    ("dirichlet", [1, -1]),
    ("multinomial", -1, VECTOR),
    ("multinomial", 3, [0.6, 0.6, 0]),
    ("multivariate_hypergeometric", [1, 2], 4),
    ("multivariate_normal", [0, 0], [[1, 2], [2, 1]], 1, "raise"),
]


@pytest.mark.parametrize("call", MISTAKES, ids=str)
def test_a_mistake_raises_what_numpy_raises_and_draws_nothing(rng, call):
    name, *args = call
    with pytest.raises((ValueError, TypeError, OverflowError)) as expected:
        getattr(numpy.random.default_rng(), name)(*args)
    before = rng.bit_generator.state
    with pytest.raises(expected.type):
        getattr(rng, name)(*args)
    assert rng.bit_generator.state == before


def test_an_array_on_another_queue_is_refused(rng, cpu):
    with pytest.raises(Exception, match="scale is on another queue"):
        rng.normal(0, xp.ones(2, sycl_queue=anyq.SyclQueue(cpu.sycl_device)))


def test_out_and_usm_type(cpu):
    ours, theirs = (
        xp.random.default_rng(1, device=cpu, usm_type="host"),
        numpy.random.default_rng(1),
    )
    out = xp.empty((2, 3), order="F", sycl_queue=cpu)
    assert ours.random(out=out) is out
    same(out, theirs.random(out=numpy.empty((2, 3), order="F")))
    assert ours.standard_normal(2, "float32").dtype == "float32"
    assert {ours.poisson(size=2).usm_type, ours.permutation(3).usm_type} == {"host"}
    legacy = xp.random.RandomState(1, cpu).normal(size=2, dtype="float32", usm_type="shared")
    assert (legacy.dtype, legacy.usm_type) == ("float32", "shared")
    with pytest.raises(TypeError, match="out has the type"):
        ours.standard_gamma(1, dtype="float32", out=out.astype("f2"))


def test_orders_are_equally_likely(rng):
    rows = asnumpy(rng.permuted(numpy.tile([0, 1, 2], (6000, 1)), axis=1))
    orders, counts = numpy.unique(rows, axis=0, return_counts=True)
    assert len(orders) == 6
    assert stats.chisquare(counts).pvalue > LEVEL
    order = asnumpy(rng.permutation(1000))
    assert sorted(order) == list(range(1000))
    assert (order == numpy.arange(1000)).sum() < 8


@pytest.mark.parametrize("kind", [list, numpy.array, lambda x: xp.asarray(x, device="native_cpu")])
def test_shuffling_keeps_rows_whole(rng, kind):
    rows = [[at, -at] for at in range(30)]
    x = kind(rows)
    rng.shuffle(x)
    for shuffled in (x, rng.permutation(kind(rows))):
        shuffled = numpy.asarray(shuffled).tolist()
        assert shuffled != rows == sorted(shuffled)


def test_choice(rng):
    p = [0, 0.2, 0, 0.5, 0.3, 0]
    assert_follows(asnumpy(rng.choice(6, 20_000, p=p)), stats.rv_discrete(values=(range(6), p)))
    assert rng.choice(6, 3, replace=False, p=p, shuffle=False).tolist() == [1, 3, 4]
    firsts = [int(rng.choice(3, 2, replace=False, p=[0.1, 0.1, 0.8])[0]) for _ in range(200)]
    assert 135 < firsts.count(2) < 185
    for population in (2000, 32_000, 10**15):
        sample = asnumpy(rng.choice(population, 2000, replace=False))
        assert len(set(sample)) == 2000
        assert_follows(sample[:1000], stats.uniform(-0.5, population))
    assert rng.choice(numpy.zeros((2, 5)), (3, 4), axis=1).shape == (2, 3, 4)
    assert rng.choice([], 0).shape == (0,)
    assert rng.choice(["heads", "tails"]) in ("heads", "tails")


def test_distributions_of_vectors(rng):
    shares = asnumpy(rng.dirichlet([0.5, 2, 3], 10_000))
    assert_follows(shares[:, 0], stats.beta(0.5, 5))
    assert_allclose(asnumpy(rng.dirichlet([1e-4, 1e-4], 100)).sum(axis=1), 1)
    counts = asnumpy(rng.multinomial(20, VECTOR, 10_000))
    urn = asnumpy(rng.multivariate_hypergeometric([4, 6, 10], 8, 10_000))
    assert (set(counts.sum(axis=1)), set(urn.sum(axis=1))) == ({20}, {8})
    for at, p in enumerate(VECTOR):
        assert_follows(counts[:, at], stats.binom(20, p))
        assert_follows(urn[:, at], stats.hypergeom(20, round(20 * p), 8))
    assert rng.multinomial([1, 5], [[1, 0], [0, 1]]).tolist() == [[1, 0], [0, 5]]
    for method in ("svd", "eigh", "cholesky"):
        points = asnumpy(rng.multivariate_normal([1, 2], [[2, 1], [1, 3]], 10_000, method=method))
        assert_follows(points @ [1, -2], stats.norm(-3, 10**0.5))


def test_generators_pickle_and_spawn(queue):
    rng, legacy = xp.random.default_rng(4, sycl_queue=queue), xp.random.RandomState(4, queue)
    rng.random(3, "float32")
    legacy.randn(3)
    legacy.rand(3)
    for clone in (copy.deepcopy, lambda it: pickle.loads(pickle.dumps(it))):
        same(clone(rng).random(5, "float32"), asnumpy(rng.random(5, "float32")))
        same(clone(legacy).randn(2), asnumpy(legacy.randn(2)))
        assert clone(rng).random(1).sycl_queue == clone(legacy).get_sycl_queue() == queue
    for ours, theirs in zip(rng.spawn(2), numpy.random.default_rng(4).spawn(2), strict=True):
        same(ours.random(4, "float32"), theirs.random(4, "float32"))
    with pytest.raises(TypeError, match="int is not a bit generator"):
        xp.random.Generator(1)
