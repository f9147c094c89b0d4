"""Scalars are values, as NumPy's are, and come back exactly where NumPy's do."""

import copy
import datetime
import decimal
import fractions
import itertools
import json
import math
import numbers
import operator
import pickle
import random
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy
import pandas
import pytest

import anyq
import anyq.numpy as xp
from anyq.numpy._scalars import CLASSES


@pytest.fixture
def values(np, precision):
    """For each type that the device has, its edge values as our scalars and as NumPy's."""
    dtypes = dict.fromkeys(precision.of(numpy.zeros(0, it.dtype)).dtype for it in CLASSES)
    return {dtype: pairs(dtype) for dtype in dtypes}


@pytest.fixture
def x(np):
    return np.array([3.0, 1, 2, 5])


@pytest.fixture
def i(np):
    return np.array([3, 1, 2, 1])


def test_a_running_total_leaves_its_earlier_values(x):
    total, history = 0, []
    for value in x:
        total += value
        history.append(total)
    assert history == [3, 4, 6, 11]


def test_augmented_assignment_makes_a_new_value(x, i):
    low = high = x.mean()
    low -= 1
    high += 1
    count, total = i[0], x.sum()
    count /= 2
    total += x
    assert (low, high, count, total.tolist()) == (1.75, 3.75, 1.5, [14, 12, 13, 16])
    assert (x.tolist(), i.tolist()) == ([3, 1, 2, 5], [3, 1, 2, 1])


def test_an_element_does_not_follow_its_array(x):
    first = x[0]
    x[0], x[1] = x[1], x[0]
    assert (first, x.tolist()) == (3, [1, 3, 2, 5])
    with pytest.raises(TypeError, match="item assignment"):
        first[...] = 0


def test_only_a_mask_changes_a_scalar(x):
    """SciPy does this, where NumPy's own scalars refuse."""
    total = x.sum()
    kept = total.copy()
    total[total < 0] = 1
    assert total == 11
    total[total > 0] = 2
    assert (total, kept) == (2, 11)


def test_python_takes_them_for_numbers(np, x, i):
    assert [1, 2] * i[0] == i[0] * [1, 2] == [1, 2] * 3
    assert set(i) == {1, 2, 3}
    assert dict(zip(*np.unique(i, return_counts=True), strict=True)) == {1: 2, 2: 1, 3: 1}
    assert x[0].is_integer()
    assert isinstance(i[0], numbers.Integral)
    assert np.isscalar(x[0])
    numpy.testing.assert_equal(x.sum(), 11.0)


@pytest.mark.needs("fp64")
def test_a_double_is_a_python_float(x):
    assert isinstance(x.sum(), float)
    assert json.dumps(x.sum()) == "11.0"
    assert datetime.timedelta(seconds=x[0]) == datetime.timedelta(seconds=3)


def test_pandas_takes_them_for_numbers(np, precision, x, i):
    frame = pandas.DataFrame({"a": [1, 2, None, 4], "b": [1, 1, 2, 2]})
    assert frame.b.isin(i).all()
    assert frame.iloc[np.argmax(x)].tolist() == [4, 2]
    for dtype in (
        "int32",
        "int64",
        "uint8",
        "float16",
        *precision.pick(("float64", "complex128"), ()),
    ):
        value = x.astype(dtype)[0]
        assert frame.assign(c=value).c.dtype == pandas.Series([value, value]).dtype == dtype


def test_a_scalar_is_a_kernels_number(queue, require, precision, np, x, i):
    require("online_compiler")
    real = precision.pick("double", "float")
    source = f"kernel void set(global {real} *out, {real} a, long b) {{ out[0] = a * b; }}"
    kernel = anyq.program.create_program_from_source(queue, source).get_sycl_kernel("set")
    queue.submit(kernel, [x, x.sum(), i[0]], 1)
    assert x.tolist() == [33, 1, 2, 5]


DRAWS = """
    normal() normal(2,3) normal(np.asarray(2.)) normal(np.arange(3.)[2]) normal(size=()) random()
    random(()) uniform() uniform(1,2,()) poisson(3) binomial(9,.5) standard_normal() choice(5)
    standard_gamma(2) standard_normal(()) choice([1.,2]) choice(np.arange(4)) hypergeometric(5,6,4)
    choice(np.arange(4),()) choice(5,p=np.ones(5)/5) choice(5,replace=False) choice(5,())
    choice(["a","b"])
"""


@pytest.mark.parametrize(
    ("maker", "more"),
    [
        ("np.random.seed(1) or np.random", "rand() randn() randint(9) randint(9,dtype='u1')"),
        ("np.random.RandomState(1)", "rand() randn() randint(9) randint(9,size=())"),
        ("np.random.default_rng(1)", "integers(9) integers(9,dtype=int) random(dtype='f4')"),
    ],
)
def test_a_single_draw_is_numpys(np, precision, maker, more):
    ours, theirs = (eval(maker, {"np": module}) for module in (np, numpy))
    for call in (DRAWS + more).split() * 2:
        if "default_rng" in maker:  # its arrays have streams of their own
            ours.bit_generator.state = theirs.bit_generator.state
        found = eval(f"it.{call}", {"it": ours, "np": np})
        expected = eval(f"it.{call}", {"it": theirs, "np": numpy})
        assert kind(found) == kind(expected), call
        if precision.of(expected) is not expected:  # a double, on a device that has none
            expected = pytest.approx(expected, rel=2e-7, abs=2e-7)
            found = found.item()
        assert found == expected or ("default_rng" in maker and call.endswith("())")), call


def test_single_draws_and_arrays_share_the_legacy_stream(np, precision):
    def draws(random):
        random.seed(5)
        calls = (random.normal, random.rand, lambda: random.rand(700), lambda: random.randn(2))
        return [xp.asnumpy(calls[at % 7 % 4]()) for at in range(30)]

    for found, expected in zip(draws(np.random), draws(numpy.random), strict=True):
        precision.assert_drawn(found, expected)


def test_threads_never_draw_the_same_number(np, queue, precision):
    def draw(at):
        return np.random.rand(3, device=queue).tolist() if at % 9 == 0 else [np.random.rand()]

    np.random.seed(2)
    with ThreadPoolExecutor(4) as pool:
        drawn = sorted(itertools.chain(*pool.map(draw, range(900))))
    precision.assert_drawn(drawn, sorted(numpy.random.RandomState(2).rand(len(drawn))))


def kind(result):
    """What a program can tell of a result's class."""
    if isinstance(result, tuple | list):
        return [kind(it) for it in result]
    if type(result) in CLASSES or isinstance(result, numpy.generic):
        return "scalar"
    return "array" if isinstance(result, xp.ndarray | numpy.ndarray) else type(result).__name__


def arguments(module):
    v, i = module.array([3.0, 1, 2]), module.array([1, 0, 1])
    arrays = {"v": v, "i": i, "m": module.array([[4.0, 1], [1, 3]]), "z": module.array(2.0)}
    return arrays | {"s": v[1], "k": i[0], "n": module.array(1), "f": 0.5, "o": 1, "e": ()}


FORMS = [*"vimsknzfo", *itertools.product("vimskzo", "vmskznfoe")]
FORMS += [(a, *rest) for a in "szvkf" for rest in ("vv", "ss", "zz", "kk", "ff")]
#: These take files, or give an object that NumPy has no class for.
UNLIKE = ("save", "load", "from", "genfrom", "ndarray", "flatiter", ".tofile", ".setflags", ".dump")
#: These change NumPy's settings, or print.
UNLIKE += ("seterr", "info")
#: For a single number, NumPy hands the argument back from these, or a Python number.
LENIENT = {"diff", "trim_zeros", "isreal", "fft.fftn", "fft.ifftn"}


def test_every_function_gives_a_scalar_where_numpy_does(np, precision, many_kernels):
    names = [name for name in np.__all__ if getattr(np, name) is not getattr(numpy, name, None)]
    names += [f"{part}.{name}" for part in ("linalg", "fft") for name in getattr(np, part).__all__]
    names += [f".{name}" for name in dir(np.ndarray) if name[0] != "_"]
    names += [f"{f}.{how}" for f in ("add", "hypot", "subtract") for how in ("reduce", "outer")]

    def outcome(module, name, form):
        first, *others = given = precision.of([*map(arguments(module).get, form)])
        if name[0] == ".":
            return kind(getattr(first, name[1:])(*others))
        return kind(operator.attrgetter(name)(module)(*given))

    compared, wrong = 0, []
    for name, form in itertools.product(names, FORMS):
        if name.startswith(UNLIKE) or (name in LENIENT and form[0] not in "vim"):
            continue
        try:
            with warnings.catch_warnings(action="ignore"):
                expected, found = outcome(numpy, name, form), outcome(np, name, form)
        except Exception:
            continue  # the form does not suit this function
        if expected == "Float64DType" and set(form) - set("foe"):  # some argument has a device
            expected = precision.pick(expected, "Float32DType")
        compared += 1
        if found != expected and not (
            name in ("dot", ".dot") and len(form) == 3
        ):  # we return `out`
            wrong.append((name, "".join(form), found))
    assert (wrong, compared > 5000) == ([], True)


@pytest.mark.parametrize(
    "source",
    [
        "np.einsum('i,i', v, v), np.einsum('ii', a[:, :3]), np.einsum('->', np.asarray(2.0))",
        "np.linalg.multi_dot([v[:3], a, v]), np.linalg.lstsq(a.T, v)[2]",
        "np.sum(v, where=m), np.mean(v, where=m), np.std(v, where=m), np.max(v, initial=9)",
        "np.average(v, weights=v * v, returned=True), np.average(v, returned=True)",
        "np.linspace(v[0], v[1], 3, retstep=True), np.linspace(0, 1, 3, retstep=True)",
        "np.add(v[0], 1, out=...), np.add.reduce(v, out=...), np.add(v[0], 1, dtype='f8')",
        "v[0, ...], v[0][...], v[0][()], v[0][None], v[0, ...][()], v.flat[1], next(v.flat)",
        "np.unstack(v), divmod(v[0], 2), np.modf(v[0])",
        "v[0] in v, 2 in v[0, ...], 9 in v[0, ...]",
    ],
)
def test_other_forms(agrees, source):
    agrees(source)


def test_special_functions_give_scalars(np, x):
    functions = [getattr(np.scipy.special, name) for name in np.scipy.special.__all__]
    results = [it(*[x[1] / 2] * it.nin) for it in functions if isinstance(it, np.ufunc)]
    assert set(map(kind, results)) == {"scalar"}
    assert kind([np.logsumexp(x), np.reduce_hypot(x), np.rsqrt(x[0])]) == ["scalar"] * 3


@pytest.mark.parametrize(
    "source",
    [
        *("np.asarray(s)", "np.array([s, s])", "np.full(2, s)", "np.zeros(2, like=s)", "s[None]"),
        *("np.ones_like(s)", "np.arange(s)", "np.linspace(0, s, 3)", "np.stack([s, s])", "-s"),
        *("np.sqrt(s)", "2 * s", "np.isclose(s, 1)", "np.where(s > 0, 1, 2)", "np.clip(s, 0, 1)"),
        *("np.fabs(s)", "round(s, 1)", "s.astype('f4')", "s.real", "np.add(s, [1, 2])"),
        *("np.random.normal(s, 1, 2)", "np.median(s)", "divmod(s, 2)[0]", "np.interp(s, [0], [1])"),
    ],
)
def test_what_is_made_of_a_scalar_goes_where_its_array_was(device, source):
    queue = anyq.SyclQueue(device)
    found = eval(source, {"np": xp, "s": xp.ones(2, sycl_queue=queue).sum()})
    assert found.sycl_queue == queue
    assert found.__array_namespace__() is xp


@pytest.mark.parametrize(
    "source",
    [
        *(
            f"np.{name}(x, {how})"
            for name in ("sum", "any", "argmax", "mean", "var", "std", "ptp", "nanmax", "nanstd")
            for how in ("keepdims=True", "out=out")
        ),
        *("np.dot(x, x, out=out)", "np.vecdot(x, x, keepdims=True)", "np.logsumexp(x, out=out)"),
        *("np.mean(x, where=x > 1, out=out)", "np.sum(x, initial=1, out=out)", "x[7, ...]"),
        *("np.gradient(x, x, edge_order=2)", "np.cross(x[:3], x[3:6])", "np.hypot.accumulate(x)"),
        *("np.logspace(0, 1, 100_000)", "np.linspace(out, x[9, ...], 100_000)"),
    ],
)
def test_a_result_that_stays_an_array_is_not_waited_for(np, many_kernels, source):
    x, out = np.arange(100_000.0), np.zeros((), int if "argmax" in source else float)
    with anyq.profile() as profile:
        found = eval(source, {"np": np, "x": x, "out": out})
    assert type(found) is np.ndarray
    assert [record for record in profile.records if record.reason == "host"] == []


def test_a_scalar_is_waited_for(np):
    x = np.arange(100_000.0)
    with anyq.profile() as profile:
        x.sum()
    assert "host" in [record.reason for record in profile.records]


def edges(dtype):
    if dtype.kind == "b":
        return [False, True]
    if dtype.kind in "iu":
        limits = numpy.iinfo(dtype)
        return [0, 1, 2, 7, limits.max, limits.min, *([-1, -3] if limits.min else [])]
    limits = numpy.finfo(dtype)
    reals = [0.0, -0.0, 1.0, -2.5, 0.1, 3.0, float(limits.max), float(limits.smallest_subnormal)]
    if dtype.kind == "c":
        return [0j, 1 + 0j, -2.5 + 0.5j, 3j, 0.1 - 7j]
    return [*reals, math.inf, -math.inf, math.nan]


def pairs(dtype):
    """Each edge value as our scalar and as NumPy's."""
    host = numpy.array(edges(dtype), dtype)
    return list(zip(xp.asarray(host), host, strict=True))


def attempt(function, *args):
    try:
        with warnings.catch_warnings(action="ignore"):
            return function(*args)
    except (ArithmeticError, LookupError, TypeError, ValueError) as error:
        return next(it for it in type(error).__mro__ if it.__module__ == "builtins")


def agree(found, expected, ulps=0):
    """Whether two outcomes have one type and value. `ulps` allows for rounding."""
    if isinstance(expected, tuple):
        return all(agree(*pair, ulps) for pair in zip(found, expected, strict=True))
    if not isinstance(expected, numpy.generic | numpy.ndarray):
        return type(found) is type(expected) and repr(found) == repr(expected)
    if kind(found) != kind(expected) or found.dtype != expected.dtype:
        return False
    found = xp.asnumpy(found)
    if ulps and expected.dtype.kind in "fc":
        limits = numpy.finfo(expected.dtype)
        with numpy.errstate(all="ignore"):
            return numpy.allclose(found, expected, ulps * limits.eps, limits.tiny, equal_nan=True)
    return repr(found.tolist()) == repr(expected.tolist())


BINARY = "add sub mul truediv floordiv mod pow and_ or_ xor lshift rshift eq ne lt le gt ge"
BOOL, HALF = numpy.dtype(bool), numpy.dtype("f2")
HUGE = 10**40
NUMBERS = [True, 0, 2, -1, 300, 2**63, HUGE, 0.5, -2.0, math.nan, 2j]


def is_known_difference(function, a, b):
    """Where our arrays differ from NumPy's too: in the standard's special cases, and in errors."""
    dtypes = {getattr(it, "dtype", None) for it in (a, b)} - {None}
    if any(type(it) is int and it == 2**63 for it in (a, b)) and dtypes <= {BOOL, HALF}:
        return True  # NumPy cannot compare the one, and overflows the other
    if function is operator.pow and dtypes and all(it.kind in "iu" for it in dtypes) and b.real < 0:
        return attempt(function, a, b) is OverflowError  # we find the negative power first
    if "div" in function.__name__ and numpy.iscomplexobj(a) and 0 < abs(b) < 1e-300:
        return True  # NumPy's reciprocal overflows
    is_infinite = any(isinstance(it, numpy.floating) and numpy.isinf(it) for it in (a, b))
    is_power = function.__name__ in ("pow", "power", "float_power")
    has_complex = any(numpy.iscomplexobj(it) for it in (a, b))
    is_extreme = any(it != it or it == 0 or not 1e-3 < abs(complex(it)) < 8 for it in (a, b))
    if has_complex and is_power and is_extreme:
        return True
    return "floor" in function.__name__ and is_infinite


@pytest.mark.parametrize(
    "function", [*(getattr(operator, it) for it in BINARY.split()), divmod], ids=repr
)
def test_operators_agree_with_numpys(precision, values, function):
    choose = random.Random(0).choice
    cases = [
        (choose(values[left]), choose(values[right]))
        for left, right, _ in itertools.product(values, values, range(6))
    ]
    for dtype, number in itertools.product(values, NUMBERS):
        cases += [(choose(values[dtype]), (number,) * 2), ((number,) * 2, choose(values[dtype]))]
    wrong = []
    for (a, their_a), (b, their_b) in cases:
        # No operand holds 10**40, so a scalar leaves that to NumPy's own.
        call = operator.call if any(it is HUGE for it in (a, b)) else precision.call
        found, expected = attempt(function, a, b), attempt(call, function, their_a, their_b)
        is_rounded = function is operator.pow or numpy.iscomplexobj(expected)
        is_right = agree(found, expected, 32 * is_rounded)
        if not is_right and not is_known_difference(function, their_a, their_b):
            wrong.append((their_a, their_b, found, expected))
    assert wrong == []


def test_ufuncs_agree_with_numpys(np, precision, values):
    choose, wrong = random.Random(1).choice, []
    for name, ours in vars(np._operations).items():
        theirs = getattr(numpy, name, None)
        if not isinstance(theirs, numpy.ufunc):
            continue
        for dtypes in itertools.product(values, repeat=ours.nin):
            for _ in range(8 // ours.nin**3):
                given, their_given = zip(*(choose(values[it]) for it in dtypes), strict=True)
                found, expected = (
                    attempt(ours, *given),
                    attempt(precision.call, theirs, *their_given),
                )
                if not agree(found, expected, 32):
                    is_undefined = name == "reciprocal" and their_given == (0,)
                    if not (
                        is_known_difference(theirs, *their_given) if ours.nin == 2 else is_undefined
                    ):
                        wrong.append((name, their_given, found, expected))
    assert wrong == []


USES = """
    -s; +s; abs(s); ~s; bool(s); int(s); float(s); complex(s); repr(s); str(s); f"{s}"; f"{s:8.2f}"
    f"{s:x}"; "%s %r" % (s, s); "%d" % s; s != s or hash(s); round(s); round(s, 1)
    s.dtype.kind in "iu" and not -99 < int(s) < 99 or round(s, -1)
    math.floor(s); math.ceil(s); math.trunc(s); math.sqrt(s); math.isnan(s); operator.index(s)
    [4, 5, 6][s]; "abc"[s:]; range(s)[:1]; numpy.arange(3)[s]; s + [1, 2]; (1, 2) < s; s == "a"
    s == None; s + None; s + "a"; len(s); iter(s); s.item(); s.tolist(); s.real; s.imag; s.T; s.ndim
    s.shape; s.size; s.itemsize; s.nbytes; s.dtype; s.conjugate(); s.tobytes(); s.astype("c16")
    s.sum(); s.max(); s.reshape(1); s + fractions.Fraction(1, 2); fractions.Fraction(1, 2) * s
    s == fractions.Fraction(1); s == decimal.Decimal(1); s * numpy.ones(2, "f4")
    numpy.ones(2, "i1") + s; numpy.float32(2) * s; s - numpy.int8(1); numpy.array([s, s])
    numpy.asarray(s); numpy.sqrt(s); numpy.result_type(s, "f2"); numpy.isscalar(s)
    numpy.dtype(type(s)); type(s)(1); copy.copy(s); copy.deepcopy(s); pickle.loads(pickle.dumps(s))
    json.dumps(s); [isinstance(s, it) for it in KINDS]
"""
ON_THE_DEVICE = {"s + [1, 2]", "numpy.float32(2) * s", "s - numpy.int8(1)"}
KINDS = (int, float, complex, bool, numpy.generic, numpy.floating, numpy.integer, numpy.bool)
KINDS += (numpy.float32, numbers.Number, numbers.Integral, numbers.Real, numbers.Complex)


@pytest.mark.parametrize("use", [it.strip() for it in USES.strip().replace("\n", ";").split(";")])
def test_a_use_agrees_with_numpys(precision, values, use):
    names = {it.__name__: it for it in (copy, decimal, fractions, json, math, operator, pickle)}
    source, names = f"lambda s: {precision.spell(use)}", {"numpy": numpy, "KINDS": KINDS, **names}
    function = eval(source, names)
    # What NumPy or Python computes of a scalar on the host may be a double on any device.
    oracle = precision.evaluate(source, names) if use in ON_THE_DEVICE else function
    outcomes = [
        (theirs, attempt(function, ours), attempt(oracle, theirs))
        for ours, theirs in itertools.chain(*values.values())
    ]
    assert [it for it in outcomes if not agree(*it[1:], 4)] == []


@pytest.mark.parametrize("protocol", [2, pickle.HIGHEST_PROTOCOL])
def test_the_classes_pickle(protocol):
    """A Dask worker pickles the class of each result, and logs a traceback if it cannot."""
    assert pickle.loads(pickle.dumps(CLASSES, protocol)) == CLASSES


def test_threads_share_scalars(x):
    def total(start):
        for _ in range(2000):
            start = start + step * x[1]
        return start

    step = x[2]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(total, x)) == [4003, 4001, 4002, 4005]


@pytest.mark.parametrize(
    "source",
    [
        "i < 10**40, i >= -(10**400), 10**40 == i, np.less(10**40, i), v < 10**40, i / 10**40",
        "m ** 2, m ** 3, np.power(m, 2), m[0] ** 2",
        "np.full(2, 1.5 + 0j, dtype='f4'), np.full_like(v, 2 + 0j), np.full(2, 1j, bool)",
    ],
)
@pytest.mark.filterwarnings("ignore::numpy.exceptions.ComplexWarning")
def test_odd_numbers_as_operands(agrees, source):
    agrees(source)


@pytest.mark.parametrize("source", ["2 ** np.array([-1, 2])", "i + 10**40", "v * 10**400"])
def test_numbers_that_numpy_refuses(refuses, source):
    refuses(source)
