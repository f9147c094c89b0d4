"""The functions of the namespace and the methods of arrays, against NumPy."""

import inspect

import numpy
import pytest

import anyq.numpy

CREATION = """
np.zeros((2, 3)), np.ones(4, "i4"), np.full([2, 2], 7), np.full(2, 2**63), np.zeros(())
np.full((3, 4), v), np.full((2, 2), [1.5, 2]), np.full(2, numpy.int8(3)), np.full(2, 2.7, int)
np.zeros_like(n), np.ones_like(a, bool), np.full_like(n, 2.9), np.zeros_like([1, 2], shape=3)
np.empty((2, 3), "f4", order="F").strides, np.empty_like(t.transpose(1, 2, 0)).strides
np.zeros_like(a.T).strides, np.ones_like(a.T, order="C").strides, np.empty(0).shape
np.arange(5), np.arange(1, 2, 0.25), np.arange(9, 0, -4, "i4"), np.arange(stop=2), np.arange(3, 1)
np.linspace(0, 1, 5), np.linspace(0, 1, 4, False, retstep=True), np.linspace(-3, 3, 4, dtype=int)
np.linspace(v, 10, 3, axis=1), np.linspace([0, 1], [2, 5], 3), np.linspace(numpy.float32(0), 1, 3)
np.eye(3), np.eye(2, 4, 1, "i4"), np.eye(2, 3, 0, "f4", "F").strides, np.tril(a), np.triu(t, 1)
np.meshgrid(v, i), np.meshgrid(v, i, indexing="ij"), np.meshgrid(v, i, [1], sparse=True)
np.asarray([[1, 2.5]]), np.asarray(True), np.asarray(1j), np.asarray(range(3)), np.asarray([])
np.asarray([v, (1, 2, 3, 4)]), np.asarray([[a[0, 0], 1], [2, n[0, 0]]]), np.asarray([v, v], "i4")
np.asarray(numpy.arange(6).reshape(2, 3).T), np.asarray(numpy.arange(6)[::-2])
np.asarray(memoryview(b"ab")), np.asarray(numpy.float16(1.5)), np.asarray(numpy.array(2.0))
np.array(v, ndmin=3), np.asarray(a) is a, np.array(a) is a, np.asarray(a, order="F").strides
b = np.array(a); b[0] = 0; c = np.copy(a.T); c[0] = 0; a, c.strides, a.T.copy().strides
a.astype("i4"), np.astype(n, np.float32), a.astype("f4", copy=False) is a, a.astype("f4") is a
"""

MANIPULATION = """
a.reshape(2, -1), a.reshape((4, 3), order="F"), np.reshape(t, -1), a.T.reshape(12)
a.reshape(12)[0] = 7; a.T.ravel()[1] = 7; a.flatten()[2] = 7; a
a.T.ravel("K"), a.ravel("F"), v[::2].ravel().strides, a.flatten("F")
t.T, t.mT, t.transpose(1, 0, 2), t.transpose(), np.permute_dims(t, (2, 0, 1)), t.swapaxes(0, -1)
np.moveaxis(t, (0, 1), (2, 0)), np.expand_dims(a, (0, -1)), a[:1, None].squeeze(), np.flip(t, 1)
np.unstack(a, axis=1), a.diagonal(1), np.matrix_transpose(t), np.broadcast_shapes((3, 1), (4,))
np.broadcast_to(v, (2, 4)), np.broadcast_arrays(v, a, 1)
np.concat([a, a], axis=1), np.concat((v, a), axis=None), np.concatenate([v, [1]], dtype="f4")
np.stack([v, v], 1), np.stack(a), np.concat([v[:2], v[2:]], out=a[0]), a
np.roll(a, 5), np.roll(a, (1, -1), (0, 1)), np.tile(v, (2, 2))
np.repeat(a, 2, 0), v.repeat([1, 0, 2, 1]), np.repeat(3, 2)
a.view("i4"), z.view("f4"), z.real, z.imag, a.imag, z.conj()
z.real = 1; z.imag = v[:3]; z
a.shape = (2, 6); a.shape = (-1,); a.shape = 2, 6; a
a.fill(2); a
"""

REDUCTIONS = """
a.sum(), a.sum(0), np.sum(t, (0, 2), keepdims=True), n.sum(), m.sum(), np.sum([1, 2]), a.sum(())
a.prod(1), a.max(), a.min(0), a.argmax(), a.argmin(1, keepdims=True), m.any(), m.all()
a.mean(), n.mean(0), a.var(1, ddof=1), np.std(a, correction=1), int(np.count_nonzero(n))
a.sum(1, where=m, initial=10), a.max(1, where=m, initial=4), a[:0].max(initial=1), a[:0].sum(0)
a.mean(1, where=m), a.var(1, where=m), a.std(0, mean=a.mean(0, keepdims=True))
a[0, 0].sum(0), np.argmax(a[0, 0], -1)
out = np.zeros(4, "f4"); a.sum(0, out=out) is out, out
a.cumsum(), a.cumprod(1), np.cumulative_sum(v, include_initial=True), np.cumulative_prod(v)
np.diff(a), np.diff(a, 2, 0), np.diff(v, prepend=v[0], append=v)
"""

ORDER = """
np.sort(a), np.sort(a, None), np.argsort(a, 0, stable=True)
a.sort(0); a
np.searchsorted(np.sort(v), a), np.searchsorted(v, v, "right", np.argsort(v))
np.nonzero(n > 4), np.where(m), np.flatnonzero(m), np.isin(a, v), np.isin(a, v, invert=True)
np.unique_all(a), np.unique_counts(v), np.unique_inverse(a), np.unique_values(np.sort(v)[:1])
np.take(a, i), a.take([1], 1), a.take([-13, 14], mode="wrap"), a.take([-13, 14], mode="clip")
np.take_along_axis(a, i[:, None], 1), a.take([]), np.put_along_axis(a, i[:, None], 0, 1), a
np.put_along_axis(a, i, 0, None); a
"""

PRODUCTS = """
a @ v, a @ a.T, v @ v, [1, 2, 3] @ a, np.matmul(t, a.T), np.vecdot(a, v), np.vecdot(z, z)
np.tensordot(t, a), np.tensordot(a, t, ([0], [1])), np.tensordot(v, v, 0)
np.tensordot(a, a, numpy.array([[1], [1]]))
b = a; a @= np.eye(4, dtype="f4")[::-1]; b
"""

CONVERSIONS = """
float(a[0, 3]), int(a[0, 3]), complex(z[0]), bool(v[:1]), [5, 6, 7][i[0]], round(a[0, 3])
a.item(5), a.item(1, 2), z[:1].item(), m[0].item(), n.tolist(), a.T.tobytes(), a.tobytes("F")
len(a), a.ndim, a.size, a.nbytes, a.itemsize, list(a), 9 in a, 10 in a, f"{a[0, 3]:.2f}"
import math; math.trunc(a[0, 3].astype("f8"))
list(reversed(v)), a.view(np.ndarray)
np.result_type(a, n), np.result_type(n, 1), np.can_cast(n, "f8"), np.iinfo(n.dtype).max
"""

REFUSED = """
np.zeros(-1)
np.zeros(2.0)
np.zeros(True)
np.zeros((1,) * 65)
np.zeros(2**70)
np.zeros(2, order="X")
np.zeros(2, "float99")
np.full(2, 300, "u1")
np.full(2, [1, 2, 3])
np.asarray([[1], [1, 2]])
np.asarray([v, [1]])
np.asarray([300], "u1")
np.asarray(1j, float)
np.asarray([1], copy=False)
np.asarray(a, "i4", copy=False)
loop = []; loop += [loop]; np.asarray(loop)
np.arange()
np.linspace(0, 1, -1)
np.linspace(0, 1, 2.5)
np.meshgrid(v, indexing="yx")
a.astype("i4", casting="safe")
a.reshape(5)
a.reshape(-1, -1)
a.T.reshape(12, copy=False)
a.transpose(0, 0)
a.squeeze(0)
a.sum(2)
a.sum((0, 0))
a.sum(0, out=np.zeros(3))
a[:0].max()
a.max(where=m)
a.sum(where=n)
a.argmax((0, 1))
np.var(a, ddof=1, correction=1)
np.cumulative_sum(a)
np.concat([])
np.concat([a, v])
np.stack([a, a.T])
np.broadcast_to(a, (4,))
np.broadcast_to(v, (2, 4)).fill(0)
np.sort(a, kind="bubble")
np.searchsorted(v, 1, "middle")
np.repeat(v, -1)
a.take([12])
a.take(v)
a @ a
a @ 2
np.where(m, 1)
bool(v)
bool(v[:0])
float(v)
float(z[0].reshape(1)[0, ...])
[1][a[0, 0]]
len(a[0, 0])
iter(a[0, 0])
hash(a)
a.item()
"""


def cases(*tables):
    return [line for table in tables for line in table.strip().splitlines()]


@pytest.mark.parametrize(
    "source", cases(CREATION, MANIPULATION, REDUCTIONS, ORDER, PRODUCTS, CONVERSIONS)
)
def test_agrees_with_numpy(agrees, source):
    agrees(source)


@pytest.mark.parametrize("source", cases(REFUSED))
def test_refuses_what_numpy_refuses(refuses, source):
    refuses(source)


@pytest.mark.parametrize("value", [None, "1", ["a"], [None], object(), numpy.zeros(1, "M8[s]")])
def test_only_numbers_go_to_a_device(np, device, value):
    with pytest.raises(TypeError, match="an array cannot"):
        np.asarray(value, device=device)


def test_the_other_byte_order_is_converted(np, same):
    same(
        np.asarray(numpy.arange(3, dtype=numpy.dtype("i4").newbyteorder())), numpy.int32([0, 1, 2])
    )


def test_dropping_imaginary_parts_warns(np):
    z, x = np.asarray([1j], "c8"), np.zeros(1, "f4")
    with pytest.warns(numpy.exceptions.ComplexWarning):
        z.astype("f4")
    with pytest.warns(numpy.exceptions.ComplexWarning):
        x[...] = z


def test_flags_can_make_an_array_read_only(np):
    x = np.zeros((2, 3), "f4")
    assert (x.flags.c_contiguous, x.flags["F"], x.T.flags.fnc) == (True, False, True)
    x.flags.writeable = False
    with pytest.raises(ValueError, match="read-only"):
        x[0] = 1
    with pytest.raises(ValueError, match="read-only"):
        x[0].flags.writeable = True
    x.setflags(write=True)
    x[0] = 1
    assert x.tolist() == [[1, 1, 1], [0, 0, 0]]


def test_limits_are_python_numbers():
    limits = anyq.numpy.finfo(anyq.numpy.complex64)
    assert (type(limits.eps), limits.eps, limits.dtype) == (float, 2.0**-23, numpy.float32)


def test_inspection_describes_the_device(np, device):
    info = np.__array_namespace_info__()
    x = np.asarray(1.0)
    assert x.__array_namespace__(api_version="2025.12") is np
    assert info.default_device() == x.device
    assert x.device in info.devices()
    assert info.default_dtypes(device=x.device)["real floating"] == x.dtype
    assert ("float64" in info.dtypes(kind="real floating")) == device.has_aspect_fp64
    with pytest.raises(ValueError, match=r"2025\.12"):
        x.__array_namespace__(api_version="2019.01")


def test_every_public_name_is_documented():
    spaces = [(anyq.numpy, anyq.numpy.__all__), (anyq.numpy.ndarray, dir(anyq.numpy.ndarray))]
    members = {name: getattr(space, name) for space, names in spaces for name in names}
    public = {name: it for name, it in members.items() if name[0] != "_" and it is not None}
    assert [name for name, it in public.items() if not inspect.getdoc(it)] == []


@pytest.mark.parametrize(
    "case",
    [
        "np.sort(m, 0)",
        "np.argsort(m, 1)",
        "np.partition(m, [0, 1], 0)",
        "np.quantile(m, [0.25, 0.5], 0)",
        "np.fft.fft(m, axis=0)",
        "np.fft.irfftn(m)",
        "np.array([m.T.flat[7], m[::-1].flat[-3], *np.unravel_index(m.argmax(), m.shape)])",
        "(m > 3).clip(-1, 1000)",
    ],
)
def test_results_have_numpys_type_and_order(case, cpu_precision):
    m = numpy.arange(24.0).reshape(2, 3, 4) * 7 % 25
    expected = cpu_precision.of(eval(case, {"np": numpy, "m": m}))
    found = eval(case, {"np": anyq.numpy, "m": anyq.numpy.asarray(m, device="native_cpu")})
    assert (found.dtype, found.flags.c_contiguous) == (expected.dtype, True)
    close = 1e-5 if found.dtype in ("f4", "c8") else 1e-12
    numpy.testing.assert_allclose(anyq.numpy.asnumpy(found), expected, atol=close)


def test_no_booleans_have_no_maximum():
    with pytest.raises(ValueError, match="no identity"):
        anyq.numpy.zeros(0, bool, device="native_cpu").max()
