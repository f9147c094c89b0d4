"""No function needs doubles inside, whatever types and host data it is given."""

import itertools
import operator
import warnings

import numpy
import pytest

import anyq
import anyq.numpy as xp
from anyq.numpy._scalars import CLASSES

MODULES = """
    linalg fft random emath scipy.special scipy.linalg scipy.signal scipy.ndimage
    scipy.spatial.distance scipy.sparse scipy.sparse.linalg
"""
#: These take files, or change settings, or print.
LEFT_OUT = ("save", "load", "from", "genfrom", "ndarray", "set", "info", "show", "tofile", "dump")
FORMS = [*"vimjbcuhHlfkt", *itertools.product("vimjbcuhHlft", "vimjbcuhHlfktT")]
FORMS += [(a, *rest) for a in "vimjht" for rest in ("vv", "hh", "ii", "ff", "tT", "ft", "vh", "ih")]


@pytest.fixture(autouse=True)
def _on_a_device_without_fp64(device, queue):
    if device.has_aspect_fp64 or device.backend != anyq.backend_type.native_cpu:
        pytest.skip("needs native_cpu, posing as a device without fp64: set ANYQ_TEST_NO_FP64")
    with anyq.device_context(queue), warnings.catch_warnings(action="ignore"):
        yield


ARGUMENTS = {
    "v": lambda: xp.array([3.0, 1, 2]),
    "i": lambda: xp.array([1, 0, 1]),
    "m": lambda: xp.array([[4.0, 1], [1, 3]]),
    "j": lambda: xp.array([[1, 0], [1, 1]]),
    "b": lambda: xp.array([True, False, True]),
    "c": lambda: xp.array([3j, 1, 2]),
    "u": lambda: xp.array([1, 0, 1], "u8"),
    "h": lambda: numpy.array([3.0, 1, 2]),
    "H": lambda: numpy.array([[4.0, 1], [1, 3]]),
    "l": lambda: [1.0, 2, 3],
    "f": lambda: 0.5,
    "k": lambda: xp.array([1])[0],
    "t": lambda: 2,
    "T": lambda: float,
}


def members(owner, names):
    return {name: getattr(owner, name) for name in names if name[0] != "_"}


def functions(group):
    if group == "methods":
        return members(xp.ndarray, dir(xp.ndarray))
    if group == "ufuncs":
        ways = ("reduce", "outer", "accumulate", "at", "reduceat")
        names = map(".".join, itertools.product(("add", "hypot", "divide", "maximum"), ways))
        return {name: operator.attrgetter(name)(xp) for name in names}
    if group in ("PCG64", "MT19937"):
        rng = xp.random.Generator(getattr(xp.random, group)(1))
        return members(rng, dir(numpy.random.Generator))
    module = xp if group == "numpy" else operator.attrgetter(group)(xp)
    found = members(module, module.__all__)
    return {name: it for name, it in found.items() if it is not getattr(numpy, name, None)}


@pytest.mark.parametrize("group", f"numpy methods ufuncs PCG64 MT19937 {MODULES}".split())
def test_no_call_is_refused_for_a_double_that_it_did_not_name(group):
    refused, done = [], 0
    for (name, function), form in itertools.product(functions(group).items(), FORMS):
        if name.startswith(LEFT_OUT) and not name.startswith(("setd", "setx")):
            continue
        try:
            function(*(ARGUMENTS[it]() for it in form))
            done += 1
        except Exception as error:  # most forms do not suit the function
            if "no double precision" in str(error):
                refused.append((name, "".join(form)))
    assert (refused, done > 5) == ([], True)


@pytest.mark.parametrize(
    "source",
    [
        "np.concatenate([i, v], casting='unsafe'), np.stack([v], out=numpy.zeros((1, 3)))",
        "np.vander(i.astype('u8')), np.full_like(numpy.zeros(3), [1, 2, 3])",
        "v + numpy.float64(0.1), v * numpy.ones(3), v * np.sqrt(2), i / 2, i.astype(float)",
        "np.random.RandomState(1).choice([0.2, 0.3]), np.random.default_rng(1).random(3)",
    ],
)
def test_an_ordinary_program_gets_numpys_values(source):
    def run(np):
        return eval(source, {"np": np, "numpy": numpy, "v": np.arange(3.0), "i": np.arange(3)})

    for found, expected in zip(run(xp), run(numpy), strict=True):
        is_ours = isinstance(found, (xp.ndarray, *CLASSES))
        assert found.dtype == ("f4" if is_ours else "f8")
        numpy.testing.assert_allclose(xp.asnumpy(found), expected, 1e-6)


@pytest.mark.parametrize("source", ["zeros(1, xp.float64)", "ones(1).astype('c16')"])
def test_a_double_by_name_is_refused_with_the_type_to_use(source):
    with pytest.raises(ValueError, match=r"no double precision.*; use (float32|complex64)"):
        eval(f"xp.{source}")


@pytest.mark.parametrize(
    "make",
    [
        xp.random.RandomState,
        lambda seed: xp.random.seed(seed) or xp.random,
    ],
)
def test_a_uniform_number_is_below_one(make):
    source = make(8138)
    source.rand()
    assert numpy.random.RandomState(8138).rand(4000).astype("f4").max() == 1
    assert source.rand(3999).max() == 1 - 2**-24
