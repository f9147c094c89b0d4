"""OpenCL C means the same to anyq's compiler as to an OpenCL driver."""

import math
from pathlib import Path

import numpy as np
import pytest

import anyq

from .launching import build, is_reference, run, uses_own_compiler

pytestmark = pytest.mark.needs("online_compiler")

FOLDER = Path(__file__).parent / "semantics"


@pytest.fixture(autouse=True)
def only_where_it_tells(device):
    """Intel's driver vouches for the expectations. Other vendors' compilers are not under test."""
    if not uses_own_compiler(device) and not is_reference(device):
        pytest.skip(f"{device.filter_string} uses neither anyq's compiler nor the reference driver")


@pytest.mark.parametrize("path", sorted(FOLDER.glob("*.cl")), ids=lambda path: path.stem)
def test_checks_hold(queue, path):
    text = path.read_text(encoding="utf-8")
    options = "-cl-std=CL2.0" if text.startswith("// OpenCL C 2.0") else ""
    options += " -DNO_DOUBLES" * (not queue.sycl_device.has_aspect_fp64)
    kernel = build(queue, (FOLDER / "check.h").read_text() + text, "check", options)
    local = [anyq.WorkGroupMemory(1024), anyq.WorkGroupMemory(1024)]
    arguments = [*np.zeros((2, 1024), np.int32), *local, np.int32(0)]
    report, _ = run(queue, kernel, arguments, (4, 40), (4, 20))
    assert report[0] >= 160
    assert [f"{i + 1}: {text.splitlines()[i]}" for i in report[1:].nonzero()[0]] == []


def each(function):
    return np.vectorize(function, otypes=[float])


def from_math(names, spelling, arguments):
    """The calls of functions that Python's `math` has under the same names."""
    return {
        f"{name}({spelling})": lambda a, b, name=name: each(getattr(math, name))(*arguments(a, b))
        for name in names.split()
    }


# Calls on `a` in (0.1, 0.9) and `b` in (1.1, 3.9).
REAL = {
    **from_math("acos asin asinh atan atanh cos cosh sin sinh tan tanh", "a", lambda a, b: [a]),
    **from_math("erf erfc lgamma degrees radians", "a", lambda a, b: [a]),
    **from_math("acosh cbrt ceil exp exp2 expm1 floor sqrt trunc", "b", lambda a, b: [b]),
    **from_math("log log2 log10 log1p", "b", lambda a, b: [b]),
    **from_math("atan2 copysign fmod hypot pow remainder", "b, -a", lambda a, b: [b, -a]),
    "rint(b)": lambda a, b: np.rint(b),
    "acospi(a)": lambda a, b: np.arccos(a) / np.pi,
    "asinpi(a)": lambda a, b: np.arcsin(a) / np.pi,
    "atanpi(a)": lambda a, b: np.arctan(a) / np.pi,
    "atan2pi(a, b)": lambda a, b: np.arctan2(a, b) / np.pi,
    "cospi(a / 4)": lambda a, b: np.cos(np.pi * a / 4),
    "sinpi(a)": lambda a, b: np.sin(np.pi * a),
    "tanpi(a / 4)": lambda a, b: np.tan(np.pi * a / 4),
    "exp10(a)": lambda a, b: 10**a,
    "fabs(-a)": lambda a, b: a,
    "fdim(b, a)": lambda a, b: b - a,
    "fma(a, b, a)": lambda a, b: a * b + a,
    "logb(a)": lambda a, b: np.floor(np.log2(a)),
    "mix(a, b, a)": lambda a, b: a + (b - a) * a,
    "pown(-b, -3)": lambda a, b: -(b**-3),
    "powr(b, a)": lambda a, b: b**a,
    "rootn(-b, -5)": lambda a, b: -(b**-0.2),
    "round(b)": lambda a, b: np.floor(b + 0.5),
    "rsqrt(b)": lambda a, b: b**-0.5,
    "tgamma(b)": lambda a, b: each(math.gamma)(b),
    "a / b": lambda a, b: a / b,
}


def evaluate(queue, ctype, calls, *operands):
    """The value of each call on each pair of lanes of `a`, `b` and `c`."""
    count = operands[0].size // 2
    stores = "".join(f"out[{k * count} + i] = convert_{ctype}2({f});" for k, f in enumerate(calls))
    source = f"""
        kernel void f(global const {ctype}2 *in, global {ctype}2 *out) {{
            int i = get_global_id(0);
            {ctype}2 a = in[i], b = in[{count} + i], c = in[{(len(operands) - 1) * count} + i];
            {stores}
        }}"""
    out = np.zeros((len(calls), 2 * count), operands[0].dtype)
    results = run(queue, build(queue, source, "f"), [np.stack(operands), out], (count,))[-1]
    return dict(zip(calls, results, strict=True))


@pytest.mark.parametrize(("ctype", "dtype"), [("float", np.float32), ("double", np.float64)])
def test_real_functions(queue, precision, ctype, dtype):
    precision.allow(ctype)
    a, b = np.random.default_rng(2).uniform([0.1, 1.1], [0.9, 3.9], (64, 2)).T.astype(dtype)
    tolerance = 32 * np.finfo(dtype).eps
    for call, got in evaluate(queue, ctype, REAL, a, b).items():
        expected = REAL[call](a.astype(float), b.astype(float))
        np.testing.assert_allclose(got, expected, tolerance, tolerance, err_msg=call)


@pytest.mark.parametrize(("ctype", "dtype"), [("float", np.float32), ("double", np.float64)])
def test_elementary_functions_over_their_whole_range(queue, precision, ctype, dtype):
    precision.allow(ctype)
    rng, info = np.random.default_rng(3), np.finfo(dtype)
    edges = [0, -0.0, 1, np.inf, -np.inf, np.nan, info.max, info.tiny, info.smallest_subnormal, -1]
    anything = np.frombuffer(rng.bytes(5000 * info.dtype.itemsize), dtype)
    turns = np.round(10 ** rng.uniform(0, 9, 5000)) * (np.pi / 2)
    spans = [rng.uniform(-most, most, 5000) for most in (2, 110, 760)]
    with np.errstate(all="ignore"):
        a = np.concatenate([edges, anything, turns, *spans]).astype(dtype)
        calls = {f"{name}(a)": getattr(np, name) for name in ["exp", "log", "sin", "cos"]}
        for call, got in evaluate(queue, ctype, calls, a, a).items():
            exact = calls[call](a.astype(np.longdouble))
            nearest = exact.astype(dtype)
            same = (got == nearest) & (np.signbit(got) == np.signbit(nearest))
            close = (abs(got - exact) <= 4 * np.spacing(abs(nearest))) & (exact != 0)
            assert a[~(same | close | np.isnan(got) & np.isnan(exact))][:5].tolist() == [], call


def test_every_half_converts_as_in_numpy(queue):
    source = """kernel void f(global half *in, global float *wide, global half *out) {
        int i = get_global_id(0);
        vstore_half(wide[i], i, out);
        wide[i] = vload_half(i, in);
    }"""
    halves = np.arange(1 << 16, dtype=np.uint16).view(np.float16)
    # Ties between neighbours, and the floats on either side of those.
    nudges = np.random.default_rng(4).choice([0xFFF, 0x1000, 0x1001], halves.size)
    with np.errstate(all="ignore"):
        floats = (halves.astype(np.float32).view(np.uint32) + nudges.astype(np.uint32)).view("f4")
        arguments = [halves, floats, np.zeros_like(halves)]
        _, wide, out = run(queue, build(queue, source, "f"), arguments, halves.shape)
        np.testing.assert_array_equal(wide, halves.astype(np.float32))
        np.testing.assert_array_equal(out, floats.astype(np.float16))


@pytest.mark.parametrize(
    "ctype", ["char", "uchar", "short", "ushort", "int", "uint", "long", "ulong"]
)
def test_integer_functions_at_the_edges(queue, ctype):
    width = {"char": 8, "short": 16, "int": 32, "long": 64}[ctype.removeprefix("u")]
    info = np.iinfo(f"{'u' * ctype.startswith('u')}int{width}")
    low, high, ones = int(info.min), int(info.max), (1 << width) - 1

    def saturated(x):
        return min(max(x, low), high)

    exact = {
        "abs(a)": lambda a, b, c: abs(a),
        "abs_diff(a, b)": lambda a, b, c: abs(a - b),
        "add_sat(a, b)": lambda a, b, c: saturated(a + b),
        "sub_sat(a, b)": lambda a, b, c: saturated(a - b),
        "mad_sat(a, b, c)": lambda a, b, c: saturated(a * b + c),
        "hadd(a, b)": lambda a, b, c: (a + b) >> 1,
        "rhadd(a, b)": lambda a, b, c: (a + b + 1) >> 1,
        "mul_hi(a, b)": lambda a, b, c: a * b >> width,
        "min(a, b)": lambda a, b, c: min(a, b),
        "max(a, b)": lambda a, b, c: max(a, b),
        "clz(a)": lambda a, b, c: width - (a & ones).bit_length(),
        "popcount(a)": lambda a, b, c: (a & ones).bit_count(),
        "rotate(a, b)": lambda a, b, c: a << b % width | (a & ones) >> (width - b % width),
        "bitselect(a, b, c)": lambda a, b, c: a & ~c | b & c,
        "select(a, b, c)": lambda a, b, c: b if c >> (width - 1) else a,
        "a << b": lambda a, b, c: a << b % width,
        "a >> b": lambda a, b, c: a >> b % width,
        "a < b": lambda a, b, c: -(a < b),
    }
    if not uses_own_compiler(queue.sycl_device):
        del exact["mad_sat(a, b, c)"]  # Intel's is wrong for vectors of 32 and 64 bits.
    edges = np.array(
        [low, low + 1, low // 3 + 2, (low + high) // 2, 0, 3, high - 1, high], info.dtype
    )
    operands = [grid.ravel() for grid in np.meshgrid(edges, edges, edges)]
    triples = np.stack(operands, 1).tolist()
    for call, got in evaluate(queue, ctype, exact, *operands).items():
        pairs = zip(triples, got.tolist(), strict=True)
        assert [(abc, x) for abc, x in pairs if (x - exact[call](*abc)) & ones][:3] == [], call
