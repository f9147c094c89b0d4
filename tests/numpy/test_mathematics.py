"""Composite elementwise functions, signals and windows."""

import numpy
import pytest
import scipy.special

import anyq.numpy as xp

CASES = """
xp.angle(z), xp.angle(x, deg=True), xp.angle(i)
xp.around(x, 2), xp.fix(x * 3), xp.fabs(-i), xp.fabs(x, out=y)
xp.deg2rad(i), xp.radians(x), xp.rad2deg(x.astype("f4")), xp.degrees(x)
xp.divmod(x, p), xp.divmod(7, i + 1)
xp.float_power(i, -1), xp.float_power(z, 2), xp.float_power(2, x.astype("f4"))
xp.frexp(x), xp.modf(n / 2), xp.modf(i)
xp.i0(x * 5), xp.sinc(x), xp.sinc(i / 2)
xp.heaviside(i - 1, p), xp.spacing(x) / x * 1e16
xp.rsqrt(p) => 1 / xp.sqrt(p)
xp.proj(xp.asarray([1j, complex(1, -numpy.inf)])), xp.proj(z) => xp.asarray([1j, numpy.inf]), z
xp.nan_to_num(n), xp.nan_to_num(i), xp.nan_to_num(n + z, nan=7, posinf=8, neginf=9)
xp.nan_to_num(n, copy=False)
xp.real_if_close(z), xp.real_if_close(x + 1e-15j), xp.real_if_close(z, 0.5)
xp.logsumexp(x * 900, axis=1) => xp.logaddexp.reduce(x * 900, 1)
xp.logsumexp(n, axis=0) => xp.logaddexp.reduce(n)
xp.logsumexp(i, keepdims=True) => xp.logaddexp.reduce(i, None, keepdims=True)
xp.cumlogsumexp(x, axis=1) => xp.logaddexp.accumulate(x, 1)
xp.cumlogsumexp(i.astype("i1")) => xp.logaddexp.accumulate(i.ravel())
xp.logsumexp(v * 9, dtype=int) => xp.logaddexp.reduce(v * 9).astype(int)
xp.cumlogsumexp(v, include_initial=True) => xp.logaddexp.accumulate(xp.append(-xp.inf, v))
xp.reduce_hypot(x * 1e300, axis=1) => xp.hypot.reduce(x * 1e300, 1)
raises xp.fabs(z)
raises xp.i0(z)

xp.ediff1d(x), xp.ediff1d(i, [7, 8], 9)
raises xp.ediff1d(i, 0.5)
xp.gradient(x), xp.gradient(i, 0.5, axis=1)
xp.gradient(t, 2, 3, axis=(1, 2), edge_order=2)
xp.gradient(v, w.cumsum()), xp.gradient(v, w.cumsum(), edge_order=2)
xp.gradient(z[:2], [1, 4], axis=0), xp.gradient(x.astype("f4"), 2.0)
raises xp.gradient(t, edge_order=2)
raises xp.gradient(x, 1, 2, 3)
raises xp.gradient(v, [1, 2])
xp.trapezoid(x), xp.trapezoid(i, dx=2, axis=0), xp.trapezoid(v, w), xp.trapezoid(x, p, axis=0)
xp.interp(x * 4, [-3, 0, 1.5], [2, -1, 7]), xp.interp(n, [0, 3, 4], [1j, 2, 3], left=-1, right=9)
xp.interp(x * 9, [4, 0.5, -1], [2, -1, 7], period=3), xp.interp(i, [1], [5])
xp.interp(i / 2, [0, 0.7, 1], [1, numpy.inf, 2]), xp.interp(i, [0, 1, 1, 2, 2], [1, 2, 3, 4, 5])
raises xp.interp(x, v, w[1:])
raises xp.interp(x, v, w, period=0)
xp.unwrap(x * 5), xp.unwrap(x, 1.5, 0, period=2), xp.unwrap(i * 3, period=4)
xp.unwrap(i, period=3)
xp.unwrap(i.astype("u1"), period=3) => xp.unwrap(i, period=3)
xp.unwrap(i.astype("u8") * 3) => xp.unwrap(i * 3)
xp.convolve(v, w[:3]), xp.convolve(v[:4], w, "same"), xp.convolve(k, [1, 2], "valid")
xp.correlate(v, w), xp.correlate(v, w[:4], "same"), xp.correlate(v[:4], w * 1j, "same")
xp.correlate(k[:3], k, "full"), xp.convolve(k > 0, k > 1)
xp.convolve(v, w[:3], method="fft") => xp.convolve(v, w[:3])
xp.correlate(k[:4], k, "same", "fft") => xp.correlate(k[:4], k, "same")
raises xp.convolve(x, v)
raises xp.convolve(v, w, "most")

xp.bartlett(6), xp.blackman(7), xp.hamming(5), xp.hanning(4), xp.kaiser(6, 14)
xp.bartlett(1), xp.hanning(1), xp.kaiser(1, 3), xp.hamming(0), xp.blackman(-2)
"""


def test_cases(case, compare):
    compare(case)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize(
    "function",
    [
        xp.scipy.special.erf,
        xp.scipy.special.erfc,
        xp.scipy.special.erfcx,
        xp.scipy.special.erfinv,
        xp.scipy.special.erfcinv,
    ],
)
def test_error_functions(queue, precision, function, dtype):
    precision.allow(dtype)
    info = numpy.finfo(dtype)
    tiny = numpy.geomspace(float(info.tiny), 0.5, 40)
    unit = [*tiny, *(1 - tiny), *numpy.linspace(-1.5, 2.5, 41), numpy.nan]
    line = [*numpy.linspace(-4, 9, 53), 30, 1e20, numpy.inf, -numpy.inf, numpy.nan]
    x = numpy.array(unit if function.__name__.endswith("inv") else line, dtype)
    found = function(xp.asarray(x, device=queue))
    assert found.dtype == dtype
    expected = getattr(scipy.special, function.__name__)(x.astype(float))
    numpy.testing.assert_allclose(xp.asnumpy(found), expected, 100 * info.eps, info.tiny)


def test_erf_is_also_in_the_main_namespace():
    assert (xp.erf, xp.erfc) == (xp.scipy.special.erf, xp.scipy.special.erfc)


@pytest.mark.parametrize("dtype", ["f2", "f4"])
@pytest.mark.parametrize("function", [divmod, xp.divmod])
def test_divmod_of_special_values(queue, function, dtype):
    values = numpy.array([0, -0.0, 1, -2.5, numpy.inf, -numpy.inf, numpy.nan], dtype)
    x = xp.asarray(values, device=queue)
    pairs = [((x[:, None], x), (values[:, None], values))]
    for number in values.tolist():
        pairs += [((x, number), (values, number)), ((number, x), (number, values))]
    for ours, theirs in pairs:
        with numpy.errstate(all="ignore"):
            expected = divmod(*theirs)
        assert [repr(it) for it in function(*ours)] == [repr(it) for it in expected]


@pytest.mark.needs("fp64")
@pytest.mark.parametrize("dtype", ["?", "i1", "f4"])
def test_reductions_are_as_precise_as_out(queue, dtype):
    x, out = xp.ones(5, dtype, device=queue), xp.empty(5, "f8", device=queue)
    found = [
        float(xp.logsumexp(x, out=out[0, ...])),
        float(xp.cumlogsumexp(x, out=out)[-1]),
        float(xp.reduce_hypot(x, out=out[0, ...])),
    ]
    numpy.testing.assert_allclose(found, [1 + numpy.log(5), 1 + numpy.log(5), 5**0.5], 1e-14)
