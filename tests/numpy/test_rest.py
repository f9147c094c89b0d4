"""Sets, bits, polynomials, `r_`, strided views, `emath`, iterators and the rarer methods."""

import pytest

import anyq
import anyq.numpy as xp

CASES = """
xp.union1d(i, k + 2), xp.union1d(n, [3]), xp.intersect1d(i, k[:2]), xp.intersect1d(n, n[:2])
xp.intersect1d(i + 1, k, return_indices=True), xp.intersect1d(v, v[::-2], True, True)
xp.setdiff1d(i, [1]), xp.setdiff1d(v, v[:2], True), xp.setxor1d(i, k + 1.0), xp.setxor1d(n, [3, 7])
xp.packbits(b), xp.packbits(i, 0), xp.packbits(xp.tile(b, 5), -1, "little"), xp.packbits(t > 0, 1)
xp.unpackbits((i * 77).astype("u1")), xp.unpackbits((i * 99).astype("u1"), 0, bitorder="little")
xp.unpackbits((i * 77).astype("u1"), 1, 35), xp.unpackbits((i * 77).astype("u1"), 1, -3)
raises xp.packbits(x)
raises xp.packbits(b, bitorder="middle")
raises xp.unpackbits(i)
raises xp.unpackbits(i.astype("u1"), 1, -33)
xp.polyval(v, x), xp.polyval([1, 0, 2], 2), xp.polyval([1, 2], i), xp.polyval(v, x.astype("f4"))
xp.polyadd(v, k[:2]), xp.polysub(1, v), xp.polyder(k, 2), xp.polyint(k, 2, [1, 2]), xp.polyint(v)
xp.polymul(k, v), xp.polymul([0], [1, 2])
xp.polydiv([1, 0, -1], [1, 1]), xp.polydiv([1, 2], [1j, 2, 3]), xp.polydiv([3, 1, 4, 1], [2, 7])
xp.poly(v), xp.poly([1j, -1j, 2]), xp.poly([1j, 2]), xp.poly(xp.array([[2, 1], [1, 3]]))
xp.sort(xp.roots([0, 1, -3, 2, 0])), xp.sort(xp.roots([1, 0, 1]).imag), xp.roots([5]), xp.roots([0])
xp.polyfit(v, w, 2), xp.polyfit(k, xp.stack([v, w], 1), 1, w=w, cov=True)
xp.polyfit(v, w, 1, full=True)[:4], xp.polyfit(v, w, 1, cov="unscaled")
raises xp.polyder(v, -1)
raises xp.polyint(v, 3, [1, 2])
raises xp.polyfit(v, w[1:], 1)
raises xp.polyfit(v, w, 5, cov=True)
raises xp.poly(x)
xp.r_[v, 0, 1:4], xp.r_[1, 2], xp.r_[0:1:5j, k], xp.r_[v.astype("f4"), 0.5], xp.r_[:3, [True]]
xp.r_["1", x, i], xp.r_["0,2", v, k], xp.r_["0,2,0", v, k], xp.r_["1,3,-2", v, k]
xp.c_[v, k], xp.c_[x, x[:, 0]], xp.c_[1:3, [4, 5]], xp.c_[1, 2], x[xp.s_[1:, ::2]]
raises xp.r_[v, "0"]
raises xp.r_["a", v]
xp.mgrid[numpy.float32(0) : numpy.float32(1) : numpy.float32(0.25), :2]
xp.lib.stride_tricks.sliding_window_view(v, 3), xp.lib.stride_tricks.sliding_window_view(x, (2, 2))
xp.lib.stride_tricks.sliding_window_view(t, (2, 2), (-1, 2)).sum((-1, -2))
xp.lib.stride_tricks.as_strided(xp.arange(9), (3, 2), (16, 8))
xp.lib.stride_tricks.as_strided(xp.arange(9), (2, 4)), xp.lib.stride_tricks.as_strided(x)
raises xp.lib.stride_tricks.sliding_window_view(v, 7)
raises xp.lib.stride_tricks.sliding_window_view(x, 2)
raises xp.lib.stride_tricks.sliding_window_view(v, 2).fill(0)
xp.emath.sqrt(x), xp.emath.sqrt(p), xp.emath.sqrt(-4), xp.emath.sqrt((i - 1).astype("i1"))
xp.emath.log(x), xp.emath.log2(p), xp.emath.log10(x), xp.emath.logn(2, x)
xp.emath.power(i + 1, -2), xp.emath.power(x, 0.5), xp.emath.power(i, 2)
xp.emath.arccos(x * 2), xp.emath.arcsin(p), xp.emath.arctanh(x * 2)
list(xp.ndenumerate(x)), next(xp.ndenumerate(xp.array(2))), list(xp.broadcast(x[:, :1], k[:2]))
(it := xp.broadcast(x, 1)).shape, it.size, it.ndim, it.numiter, it.index, [*it.iters[0]]
raises xp.broadcast(x, v)
xp.shares_memory(x, x[1:, ::-1]), xp.shares_memory(v[::2], v[1::2]), xp.shares_memory(x, y)
xp.shares_memory(v[::-2], v[1:2]), xp.may_share_memory(v[::2], v[1::2], max_work=-1)
i.byteswap(), z.byteswap().byteswap(), (i.byteswap(True), i), x.argpartition(0)[:, 0]
z.getfield("f8", z.itemsize // 2), i.getfield("u1"), i.setfield(7, "u1", 1)
raises x.getfield("f8", 1)
(c := xp.arange(6)).resize((2, 3)), c, x.flags["CA"], x.flags.behaved
i.astype("f4", casting="same_value"), (i + 0j).astype("u1", casting="same_value")
raises x.astype(int, casting="same_value")
raises (i - 1).astype("u8", casting="same_value")
raises (i + 2**53).astype(float, casting="same_value")
xp.array([[1]], ndmax=2), xp.hanning(numpy.uint8(5)), xp.trim_zeros([0, 1, 0])
raises xp.array([[1]], ndmax=1)
xp.convolve(v, w, 1), xp.sort(v, kind="merge"), xp.nanmax(p * 9, 1, xp.zeros(len(p), int))
i.choose(1, 2, x.astype("f4")), xp.choose(i, [1, 2.5, 3]), z.conj(z * 0)
xp.vstack([type("Box", (), {"__module__": "", "__array__": lambda *a, x=x, **k: x})(), y])
xp.einsum("ij->ji", i, dtype=float), xp.einsum("ij->j", i, dtype=float)
float(xp.linspace(v, 2, 1, retstep=True)[1])
xp.unravel_index(k, (9, 9), None), xp.fft.fftn(i, axes=()), xp.fft.ifftn(xp.array(2))
xp.unique(xp.array([[xp.nan, 3], [1, xp.nan], [xp.nan, 2], [xp.nan, 2], [1, 0]]), True, axis=0)
xp.interp([0.5, 1.5], [0, 1, 2], [1, xp.inf, 2j]), xp.histogram(v + 0j, density=True)[0].dtype.kind
xp.matmul(v, w, out=xp.zeros(3)), xp.vecdot(x, y, out=xp.zeros((2, len(x))))
xp.matmul(*[xp.eye(2, 2, 0, "f4", "F")] * 2, order="A").strides
xp.correlate(v[:2], v).strides[0] // v.itemsize
xp.ndarray((2, 3), "i4", strides=(4, 8)).strides
raises xp.ndarray((2, 3), "i4", strides=(4, 80))
xp.array(numpy.arange(24).reshape(2, 3, 4).transpose(2, 0, 1)).ravel("K")
"""


def test_cases(case, compare):
    compare(case)


def test_a_strided_view_stays_within_its_allocation(queue):
    tricks, x = xp.lib.stride_tricks, xp.arange(4, dtype="i4", sycl_queue=queue)
    with pytest.raises(ValueError, match="does not fit"):
        tricks.as_strided(x, (10**6,), (4,))
    with pytest.raises(NotImplementedError, match="overlap"):
        tricks.sliding_window_view(x, 2, writeable=True)
    tricks.as_strided(x, (2,), (8,))[...] = 9
    assert x.tolist() == [9, 1, 9, 3]


@pytest.mark.parametrize("error", [TypeError, ValueError])
@pytest.mark.parametrize(
    "call",
    [lambda x: x.__iadd__(0.5), lambda x: x * 1.0 & 1, lambda x: xp.outer(x, 1j, x[:, None])],
)
def test_a_refused_type_raises_both_numpys_class_and_dpnps(call, error):
    with pytest.raises(error, match=r"cannot cast|not defined"):
        call(xp.arange(3))


def test_an_array_keeps_its_size():
    with pytest.raises(ValueError, match=r"resize\(x, shape\)"):
        xp.arange(4).resize(5)


def test_a_fit_that_is_not_determined_warns(queue):
    with pytest.warns(xp.exceptions.RankWarning), anyq.device_context(queue):
        xp.polyfit([1, 1, 1], [1, 2, 3], 2)
