"""Every name of NumPy resolves, and those that are NumPy's own take and give our arrays."""

import ctypes
import importlib
import io
import pickle
import warnings

import numpy
import pytest

import anyq
import anyq.numpy as xp

MODULES = """
    char ctypeslib dtypes exceptions fft lib lib.array_utils lib.format lib.mixins lib.npyio
    lib.recfunctions lib.scimath lib.stride_tricks linalg ma ma.extras polynomial
    polynomial.chebyshev polynomial.hermite polynomial.hermite_e polynomial.laguerre
    polynomial.legendre polynomial.polynomial random rec strings testing typing
"""

CASES = """
xp.array2string(x, precision=2), xp.array_repr(i), xp.array_str(b), xp.base_repr(xp.array(5)[()])
xp.format_float_positional(xp.ones(1)[0]), xp.format_float_scientific(xp.ones(1)[0])
xp.min_scalar_type(x), xp.mintypecode([x, "f"]), str(xp.asmatrix(i)), str(xp.bmat([[i, i]]))
xp.busday_count("2020-01-01", xp.busday_offset("2020-01-01", k)), xp.isnat(k.astype("m8[D]"))
xp.is_busday(k.astype("M8[D]")), xp.datetime_as_string(k.astype("M8[D]")).tolist()
xp.vectorize(lambda a, b: a if a > b else 0.5)(x, 0), xp.vectorize(max, signature="(n)->()")(x)
[it.item() for it in xp.nditer(i, order="C")], len(xp.nested_iters(t, [[0], [1, 2]]))
xp.ma.masked_where(b, x).tolist(), xp.ma.filled(xp.ma.masked_less(x, 0), 9)
xp.ma.filled(xp.ma.add.reduce(xp.ma.array(x, mask=b)), 0), xp.strings.str_len(i.astype(str))
xp.polynomial.chebyshev.chebval(x, v), xp.polynomial.legendre.leggauss(3)
(f := xp.polynomial.Polynomial.fit(v, w, 2))(x), f.deriv().roots(), (f * f).linspace(3)
(f := xp.poly1d([1, 2]))(x), xp.polyval(f, x), str(xp.polyder(f * f)), str(xp.polyadd(v, f))
xp.rec.fromarrays([v, k]).tolist()
x.astype(str).tolist(), i.astype(object).tolist(), i.astype(">i4").tobytes()
xp.arange("2020-01", "2020-03", dtype="M8[M]").tolist(), xp.array(None).tolist()
xp.argsort(xp.array([(2, 1), (1, 2)], "i4,i4"), order="f1").tolist(), xp.r_[k, ["a"]].tolist()
"""


def test_cases(case, compare):
    compare(case)


def test_every_name_of_numpy_resolves():
    missing = [name for name in numpy.__all__ if not hasattr(xp, name)]
    assert missing == []
    assert {name for name in numpy.__all__ if name[0] != "_"} <= set(xp.__all__) <= set(dir(xp))
    members = {name for name in dir(numpy.ndarray) if name[0] != "_"}
    assert members - set(dir(xp.ndarray)) == set()
    assert xp.add.types == numpy.add.types


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("path", MODULES.split())
def test_every_name_of_a_submodule_resolves(path):
    ours, theirs = (importlib.import_module(f"{it}.{path}") for it in ("anyq.numpy", "numpy"))
    names = getattr(theirs, "__all__", [name for name in dir(theirs) if name[0] != "_"])
    assert [name for name in names if not hasattr(ours, name)] == []
    with pytest.raises(AttributeError, match="nothing"):
        _ = ours.nothing


def test_every_form_of_import_works():
    names = {}
    exec("from anyq.numpy.polynomial import *; from anyq.numpy import *", names)
    assert names["Chebyshev"] is names["chebyshev"].Chebyshev is xp.polynomial.Chebyshev
    assert (names["random"], "scipy" in names) == (xp.random, False)
    assert xp.typing.NDArray[xp.float32].__origin__ is xp.ndarray
    assert xp.exceptions.AxisError is numpy.exceptions.AxisError
    with pytest.raises(ModuleNotFoundError, match=r"anyq\.numpy\.ma\.nothing"):
        importlib.import_module("anyq.numpy.ma.nothing")


def test_what_is_borrowed_pickles():
    for it in (xp.ma.median, xp.vectorize, xp.polynomial.Polynomial([1, 2])):
        assert pickle.loads(pickle.dumps(it)) == it


def test_results_go_beside_the_arguments(queue):
    x = xp.arange(3, dtype="i4", usm_type="host", sycl_queue=queue)
    found = xp.vectorize(abs)(x)
    assert (found.tolist(), found.sycl_queue, found.usm_type) == ([0, 1, 2], queue, "host")


def test_numpy_writes_the_memory_that_the_host_can_read(queue):
    x = xp.arange(3, dtype="i4", usm_type="host", sycl_queue=queue)
    for element in xp.nditer(x, op_flags=["readwrite"]):
        element *= 2
    xp.ma.getdata(xp.ma.array(x))[0] = 7
    x.view("S4")[1] = b"\1"
    assert x.tolist() == [7, 1, 4]
    pointer = xp.ctypeslib.ndpointer("i4").from_param(x)
    assert pointer.data == x.ctypes.data == x.__array_interface__["data"][0]
    x += 1
    assert x.ctypes.data_as(ctypes.POINTER(ctypes.c_int32))[0] == 8


def test_a_writable_buffer_is_shared_on_native_cpu(device):
    buffer = bytearray(2)
    xp.frombuffer(buffer, "u1", device=device)[0] = 7
    assert buffer[0] == (7 if device.backend.name == "native_cpu" else 0)


def test_readers_and_writers(queue, tmp_path, capsys):
    table = xp.genfromtxt(io.StringIO("1,\n2,3"), "i4", delimiter=",", sycl_queue=queue)
    assert (table.tolist(), table.sycl_queue) == ([[1, -1], [2, 3]], queue)
    assert xp.genfromtxt(io.StringIO("1,"), delimiter=",", usemask=True).count() == 1
    assert xp.fromregex(io.StringIO("a1 a2"), r"a(\d)", [("n", int)])["n"].tolist() == [1, 2]
    table.dump(tmp_path / "table")
    assert pickle.loads((tmp_path / "table").read_bytes()).tolist() == table.tolist()
    xp.info(table, output=(text := io.StringIO()))
    assert "(2, 2)" in text.getvalue() + capsys.readouterr().out
    with xp.printoptions(precision=1):
        assert str(xp.asarray([0.123], "f4", sycl_queue=queue)) == "[0.1]"


def test_ignoring_floating_point_errors_reaches_numpy_too():
    before = numpy.geterr()
    with warnings.catch_warnings(action="error"):
        with xp.errstate(divide="ignore"):
            assert numpy.ones(1) / 0 == numpy.inf
        assert xp.errstate(all="ignore")(numpy.geterr)()["over"] == "ignore"
    former = xp.seterr(all="ignore")
    try:
        assert numpy.geterr() == xp.geterr() == former == dict.fromkeys(before, "ignore")
    finally:
        xp.seterr(**former)
    assert numpy.geterr() == before


@pytest.mark.parametrize("mode", ["warn", "raise", "call", "print", "log"])
def test_no_other_mode_is_taken(mode):
    for call in (xp.seterr, xp.errstate):
        with pytest.raises(NotImplementedError, match=f"over='{mode}'"):
            call(over=mode)
    with pytest.raises(ValueError, match="loud"):
        xp.seterr(all="loud")


@pytest.mark.parametrize("name", ["MT19937", "PCG64DXSM", "Philox", "SFC64"])
def test_another_bit_generator_gives_numpys_numbers(queue, precision, name):
    def draws(module):
        rng, x = module.random.Generator(getattr(module.random, name)(1)), module.arange(5.0)
        rng.shuffle(x)
        clone = pickle.loads(pickle.dumps(rng))
        return x, rng.normal(x), rng.random(out=module.empty(2)), clone.integers(9, size=3)

    with anyq.device_context(queue):
        for ours, theirs in zip(draws(xp), precision.of(draws(numpy)), strict=True):
            assert (ours.tolist(), ours.sycl_queue) == (theirs.tolist(), queue)
        legacy = (it.random.RandomState(it.random.MT19937(1)).rand(2) for it in (xp, numpy))
        precision.assert_drawn(next(legacy).tolist(), next(legacy))
