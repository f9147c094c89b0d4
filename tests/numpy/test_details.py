"""Bases, orders in memory, unusual arguments, and errors that NumPy and dpnp name differently."""

import pickle
import types

import numpy
import pytest

import anyq
import anyq.numpy as xp
import dpnp

CASES = """
# Which arrays are views, and of what.
[it.base is a for a in [x.copy()] for it in (a[1:], a.T, a.mT[::2][1:], a[None, ...], a.view("u1"))]
[it.base is a for a in [x.copy()] for it in (a.reshape(2, -1), a.ravel(), a.diagonal(), *a[:1])]
[it.base is a for a in [x.copy()] for it in (xp.flip(a), xp.atleast_3d(a), *xp.split(a, 2, 1))]
[it.base is a for a in [x.copy()] for it in (*xp.unstack(a), xp.broadcast_to(a, (2, *a.shape)))]
[it.base is a for a in [z.copy()] for it in (a.real, a.imag, a.swapaxes(0, 1), xp.rot90(a))]
[it.base is None for it in (x + 1, x.copy("F"), x.flatten(), xp.zeros((2, 3), order="F"), x[b])]
[it.flags.owndata for it in (x.astype("f4"), x[:], xp.array(x), xp.sort(x), xp.empty_like(x.T))]
[xp.require(it, None, "O") is it for it in (x.copy(), x[:])], x.real is x, xp.real(i) is i
# Comparisons with what is no number.
x != "x", i == b"1", x == None, i != object(), i == __import__("fractions").Fraction(2)
xp.asarray(1) == "x", "x" in x, i.__pow__(2, 5) is NotImplemented
raises x < "x"
# Unusual arguments.
xp.mgrid[3:], xp.mgrid[v[:, None] : w[:, None] : 3j], xp.ogrid[v[:, None] : w[:, None] : 3j]
xp.mgrid[(a := xp.ones((3, 1))) : 3 * a : 3j, 0:1:3j], xp.ogrid[a : 3 * a : 3j, 0:1:3j]
xp.asarray(2).squeeze(0), xp.squeeze(xp.asarray(2), -1), xp.histogramdd(xp.asarray(1))
xp.roll(k, numpy.uint64(2**63 + 2)), xp.roll(x, (-1, 2**70 + 1), (0, 1))
xp.linalg.pinv(i[:0]), xp.cov(xp.ones((0, 1)), dtype="f4")
xp.round(b), x.argmax(0, xp.zeros(4, "u1")), x.argmin(0, xp.zeros(4, bool))
raises x.argmax(0, xp.zeros(4, "f4"))
raises xp.cov(i, dtype=int)
raises xp.correlate(1.0, v)
raises xp.dot(s, s, out=xp.empty((4, 4), order="F"))
raises xp.frexp(x, out=y)
raises xp.insert(v, xp.ones((2, 1)), 1)
raises xp.pad(v, 0, "minimum", stat_length=0)
raises xp.pad(v, [])
raises xp.roll(x, ((1, 2), (1, 2)))
raises x.view(xp.ndarray, xp.ndarray)
"""

ORDERS = """
xp.matmul(s, s, order="A"), xp.vecdot(t, t, order="A"), xp.matvec(t, t[:, 0].copy("F"), order="A")
xp.einsum("ijk,kl->ijl", t, s, order="A"), xp.add(t.swapaxes(0, 1), 1, order="A")
xp.isin(x, 1), xp.empty_like(t, shape=(4, 2)), xp.ones_like(t.swapaxes(0, 1))
xp.array(numpy.ones((2, 3, 4)).swapaxes(0, 1)), xp.array(numpy.ones((2, 3), order="F")[:, ::2])
"""


def test_cases(case, compare):
    compare(case)


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("line", ORDERS.strip().splitlines())
def test_results_lie_in_memory_as_numpys(line, order):
    def strides(xp):
        shapes = {"x": (3, 4), "s": (4, 4), "t": (2, 3, 4)}
        names = {name: xp.ones(shape, order=order) for name, shape in shapes.items()}
        results = eval(line, {"xp": xp, "numpy": numpy, **names})
        return [[step / it.itemsize for step in it.strides] for it in results]

    with anyq.device_context("native_cpu"):
        assert strides(xp) == strides(numpy)


@pytest.mark.parametrize(
    ("source", "dpnps"),
    [
        ("float(x)", ValueError),
        ("[0][xp.asarray(0.0)]", IndexError),
        ("x.flat['a']", TypeError),
        ("x.__dlpack__(stream=1)", TypeError),
        ("x.__array_namespace__(api_version=2023)", TypeError),
        ("x.max(where=False)", NotImplementedError),
        ("x.partition(1, kind='quick')", NotImplementedError),
        ("xp.sort({})", TypeError),
        ("xp.diff({})", TypeError),
        ("xp.stack([])", TypeError),
        ("xp.concatenate(x[0], 9)", numpy.exceptions.AxisError),
        ("xp.tri(x)", TypeError),
        ("xp.hanning(xp.inf)", TypeError),
        ("xp.kaiser(4, [1, 2])", TypeError),
        ("xp.trim_zeros(x[0], 1)", TypeError),
        ("xp.array_split(x, xp.ones((2, 2), int))", ValueError),
        ("xp.searchsorted(x[0], 1, sorter=x[0])", ValueError),
        ("xp.histogram2d(1, 2)", ValueError),
        ("xp.average(x, 0, xp.ones((3, 3)))", TypeError),
        ("xp.cov(x, fweights=2)", TypeError),
        ("xp.fft.fftfreq(4.0)", ValueError),
        ("xp.random.RandomState(0).randint(0, 2**40, dtype='i4')", OverflowError),
    ],
)
def test_an_error_has_numpys_class_and_dpnps(source, dpnps):
    def error(xp):
        with pytest.raises(Exception, match=r"\w+ \w+") as caught:
            eval(source, {"xp": xp, "x": xp.ones((2, 2))})
        return caught.value

    with anyq.device_context("native_cpu"):
        ours = error(xp)
    assert isinstance(ours, dpnps)
    assert isinstance(ours, type(error(numpy))) or "dlpack" in source
    sent = pickle.loads(pickle.dumps(ours))
    assert (type(sent), str(sent)) == (type(ours), str(ours))


def test_what_is_deprecated_warns(queue):
    x = xp.ones(2, "f4", device=queue)
    for call in (lambda: xp.maximum(x, 0, x), lambda: xp.asfarray(x)):
        with pytest.warns(DeprecationWarning, match="deprecated"):
            call()


def test_the_base_of_borrowed_memory_is_its_lender(queue):
    host, memory = numpy.ones(3, "f4"), anyq.memory.MemoryUSMDevice(8, queue=queue)
    with anyq.device_context("native_cpu"):
        assert xp.from_dlpack(host)[1:].base is host
        assert xp.asarray(host, copy=False).base is host
    assert xp.asarray(host).base is None
    assert xp.ndarray(8, "u1", memory)[::2].base is memory


def test_wrappers_of_our_arrays_are_taken_alone_and_in_lists(queue):
    x = xp.arange(3, device=queue)
    described = types.SimpleNamespace(__sycl_usm_array_interface__=x.__sycl_usm_array_interface__)
    holding = types.SimpleNamespace(__usm_ndarray__=x)
    assert xp.asarray(described).usm_data.reference_obj is described
    assert xp.asarray(holding).base is x
    assert x.usm_data.reference_obj is None
    both = xp.asarray([described, x])
    assert (both.tolist(), both.sycl_queue) == ([[0, 1, 2]] * 2, queue)


def test_dpnps_own_keywords_and_results(queue, device):
    dpt, x = dpnp.tensor, xp.ones((2, 3), "f4", device=queue, usm_type="host")
    assert (dpt.float32.kind, (x > 0).dtype is dpt.bool) == ("f", True)
    assert dpt.round(x, order="F").flags.f_contiguous
    assert xp.round(x, xp.asarray(1, device=queue)).usm_type == "device"
    dpt.put_along_axis(x, xp.asarray([[0], [2]], device=queue), 5)
    assert x.tolist() == [[5, 1, 1], [1, 1, 5]]
    assert {x.device: "found"}[queue] == "found"
    assert x.device != device
    with anyq.device_context(queue):
        info = dpnp.__array_namespace_info__()
        assert (info.default_device(), info.devices()) == (device, anyq.get_devices())
    with pytest.raises(ValueError, match="integers"):
        dpt.usm_ndarray(2, strides=["wide"])
    with pytest.raises(ValueError, match="integers"):
        xp.count_nonzero(x, 0, out=x[0])


def test_whole_uniform_numbers(queue):
    low = xp.asarray([1.9], device=anyq.SyclQueue(queue.sycl_device))
    drawn = xp.random.RandomState(3, sycl_queue=queue).uniform(low, 10.5, 50, "i4")
    assert (drawn.dtype, drawn.sycl_queue) == ("i4", queue)
    assert drawn.tolist() == numpy.random.RandomState(3).uniform(1, 10, 50).astype(int).tolist()


def test_strides_can_be_assigned():
    matrix = xp.zeros((4, 4), "f4")
    diagonal = matrix[0]
    diagonal.strides = (20,)
    diagonal[:] = 1
    assert matrix.tolist() == numpy.eye(4).tolist()
    diagonal.shape = (2, 2)
    assert diagonal.strides == (40, 20)
    with pytest.raises(ValueError, match="does not fit"):
        diagonal.strides = (400, 20)
    diagonal.strides = (0, 4)
    with pytest.raises(ValueError, match="repeated"):
        diagonal.flags.writeable = True
    diagonal.strides = (8, 4)
    assert diagonal.flags.writeable
