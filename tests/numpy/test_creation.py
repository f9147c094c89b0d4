"""Making arrays, asking about types, and files."""

import io

import numpy
import pytest

import anyq
import anyq.numpy as xp

CASES = """
xp.array(x, "f4", ndmin=3)
xp.asarray([v, w])
xp.asanyarray(i, float)
xp.asarray_chkfinite(x)
raises xp.asarray_chkfinite(n)
xp.ascontiguousarray(t).flags.c_contiguous, xp.ascontiguousarray(2.5)
xp.asfortranarray(t), xp.isfortran(xp.asfortranarray(t))
xp.asfarray(i) => i.astype(float)
xp.require(x, "f4", "FW"), xp.require(x, None, ["c_contiguous", "O"]).flags.c_contiguous
raises xp.require(x, None, "CF")
xp.copy(x), xp.astype(x, int)
xp.from_dlpack(x)
xp.asnumpy(x).tolist() => x.tolist()
xp.empty((2, 3), "i2").shape, xp.empty_like(x).shape
xp.zeros((2, 3)), xp.ones(2, int), xp.full((2, 4), [1, 2, 3, 4])
xp.zeros_like(i), xp.ones_like(x, "f4"), xp.full_like(x, 7)
xp.arange(7, 1, -2), xp.linspace(v, w, 4, axis=1)
xp.eye(3, 4, 1), xp.identity(3, int), xp.tri(3, 5, -1), xp.tril(x, 1), xp.triu(t)
xp.eye(2, 3, 2**63), xp.eye(2, 3, -(2**70)), xp.tril(x, 2**63), xp.triu(x, 2**63)
xp.diag(v, -2), xp.diag(x, 1), xp.diagflat(i, 1)
raises xp.diag(t)
xp.vander(v), xp.vander(k, 3, True), xp.vander(v, 0)
xp.logspace(0, 2, 5), xp.logspace(v, w, 3, False, 2.0, axis=1), xp.logspace(1, 2, 3, base=w)
xp.geomspace(1, 1000, 4), xp.geomspace(-w, -9, 3, axis=-1), xp.geomspace(1j, 8j, 3, False)
raises xp.geomspace(0, 1)
xp.meshgrid(v, k), xp.meshgrid(v, k, indexing="ij", sparse=True)
xp.mgrid[1:4], xp.mgrid[0:1:3j, 2:-1:-1], xp.ogrid[:2, 0.5:2:0.5]
xp.indices((2, 3)), xp.indices((2, 3), float, True), xp.indices(())
xp.fromfunction(lambda r, c, by: r * by + c, (2, 3), by=10)
xp.ix_(k, v > 0, [])
xp.diag_indices(3, 3), xp.diag_indices_from(s), xp.mask_indices(3, xp.triu, 1)
raises xp.diag_indices_from(x)
xp.tril_indices(3, -1, 4), xp.triu_indices(4, 1)
xp.tril_indices_from(x), xp.triu_indices_from(x, 2)
xp.frombuffer(bytes(range(8)), "u2", offset=2), xp.fromiter(range(4), "i1")
xp.fromstring("1, 2.5", sep=","), xp.loadtxt(["# two rows", "1 2", "3 4"], unpack=True)
xp.shape([x, y]), xp.ndim(t), xp.ndim(1), xp.size(t), xp.size(t, -1), xp.size([[1, 2]])
xp.iscomplexobj(z), xp.iscomplexobj([1j]), xp.isrealobj(x), xp.isscalar(v), xp.iterable(v)
numpy.dtype(xp.common_type(i, z.astype("F"))), type(xp.common_type(i)), xp.result_type(i, 1.0)
xp.common_type(x, z.astype("F")), xp.result_type(x, 1.0), xp.can_cast(i.dtype, "f4")
xp.promote_types("i1", "u1"), xp.issubdtype(x.dtype, xp.floating), xp.isdtype(i.dtype, "integral")
float(xp.finfo(x.dtype).eps), xp.iinfo(i.dtype).max, xp.binary_repr(-3, 8), list(xp.ndindex(2, 1))
len(range(*xp.byte_bounds(t[:, ::-2]))) => len(range(*xp.lib.array_utils.byte_bounds(t[:, ::-2])))
"""


def test_cases(case, compare):
    compare(case)


def test_arrays_go_to_files_and_come_back(queue, tmp_path):
    x = xp.arange(6, dtype="i4", sycl_queue=queue).reshape(2, 3).T
    xp.save(tmp_path / "one", x)
    xp.savez(tmp_path / "two", x, named=x + 1)
    xp.savez_compressed(packed := io.BytesIO(), x=x)
    xp.savetxt(tmp_path / "text", x, fmt="%d")
    x.tofile(tmp_path / "raw")
    with xp.load(tmp_path / "two.npz", device=queue) as archive:
        assert list(archive) == ["named", "arr_0"]
        loaded = [archive["arr_0"], archive["named"] - 1]
    loaded += [
        xp.load(tmp_path / "one.npy", device=queue),
        xp.load(io.BytesIO(packed.getvalue()), device=queue)["x"],
        xp.loadtxt(tmp_path / "text", "i4", sycl_queue=queue),
        xp.fromfile(tmp_path / "raw", "i4", like=x).reshape(3, 2),
    ]
    for y in loaded:
        assert (y.tolist(), y.dtype, y.sycl_queue) == (x.tolist(), x.dtype, queue)
    assert numpy.load(tmp_path / "one.npy").tolist() == x.tolist()


@pytest.mark.parametrize(
    "make",
    [
        lambda **place: xp.tri(2, **place),
        lambda **place: xp.geomspace(1, 4, 3, **place),
        lambda **place: xp.mgrid(**place)[:2, :2],
        lambda **place: xp.fromfunction(xp.add, (2, 2), **place),
        lambda **place: xp.frombuffer(bytes(8), "i4", **place),
    ],
)
def test_placement_is_obeyed_and_other_keywords_are_refused(make, device):
    own = xp.Device(anyq.SyclQueue(device))
    assert make(device=own).device == own
    with pytest.raises(TypeError):
        make(devise=own)


@pytest.mark.parametrize(
    "call",
    [
        xp.array,
        xp.copy,
        xp.empty_like,
        xp.zeros_like,
        xp.ones_like,
        xp.rsqrt,
        lambda a, subok: xp.full_like(a, 1, subok=subok),
        lambda a, subok: xp.broadcast_to(a, (2, 2), subok),
        lambda a, subok: xp.broadcast_arrays(a, subok=subok)[0],
        lambda a, subok: xp.matmul(a, a, subok=subok),
        lambda a, subok: xp.vecdot(a, a, subok=subok),
    ],
)
def test_a_subclass_that_cannot_be_kept_is_refused(call):
    plain = numpy.eye(2, dtype="f4")
    derived = plain.view(numpy.recarray)
    assert type(call(plain, subok=True)) is type(call(derived, subok=False)) is xp.ndarray
    with pytest.raises(NotImplementedError, match="recarray"):
        call(derived, subok=True)


@pytest.mark.parametrize("call", [xp.asarray, xp.ptp, xp.rsqrt, lambda a: xp.dot(xp.ones(2), a)])
def test_masked_elements_are_not_taken_for_data(call):
    call(numpy.ma.array([1, 2], mask=False))
    with pytest.raises(TypeError, match="filled"):
        call(numpy.ma.array([1, 2], mask=[False, True]))
