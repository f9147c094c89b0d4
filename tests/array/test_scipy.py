"""SciPy under `SCIPY_ARRAY_API` gives on our arrays what it gives on NumPy's."""

import numpy
import pytest
import scipy

import anyq.numpy as xp

pytestmark = pytest.mark.usefixtures("np", "many_kernels")

RNG = numpy.random.default_rng(0)
OPERANDS = {
    "a": RNG.normal(size=(12, 4)),
    "v": RNG.normal(size=32),
    "w": RNG.normal(size=32),
    "p": RNG.uniform(0.1, 0.9, 32),
}

#: What SciPy computes with the functions of the array's own namespace.
ON_THE_DEVICE = [
    "stats.zscore(a), stats.gmean(p), stats.hmean(p), stats.sem(a), stats.variation(p)",
    "stats.moment(a, 3), stats.skew(a), stats.kurtosis(a, bias=False), stats.describe(a)[1:]",
    "stats.tmean(v, (-1, 1)), stats.tvar(v), stats.circmean(v), stats.kstat(v, 3)",
    "stats.quantile(a, 0.3), stats.trim_mean(v, 0.1), stats.mode(np.round(a)), stats.gstd(p)",
    "stats.rankdata(v), stats.differential_entropy(v)",
    "special.logsumexp(a, axis=0), special.softmax(a, axis=1), special.log_softmax(v)",
    "special.xlogy(v, p), special.rel_entr(p, p[::-1])",
    "fft.fft(v), fft.irfft(fft.rfft(v)), fft.fftn(a, norm='ortho'), fft.hfft(v), fft.fftshift(a)",
    "fft.fftfreq(8, 0.5, xp=np)",
    "signal.windows.hann(8, xp=np)",
    "signal.fftconvolve(v, w), signal.oaconvolve(v, w[:4], 'same'), signal.hilbert(v)",
    "signal.resample(v, 20), signal.vectorstrength(v, 2.0)",
    "cluster.vq.whiten(a)",
    "integrate.trapezoid(a, axis=0), integrate.cumulative_trapezoid(v)",
    "integrate.tanhsinh(lambda x: np.exp(-x * x), p[:2] * 0, p[:2]).integral",
    "differentiate.derivative(np.sin, p[:2]).df",
    "optimize.rosen(v), optimize.rosen_der(v)",
    "spatial.transform.Rotation.from_quat(a).apply(a[:, :3])",
    "constants.convert_temperature(v, 'Celsius', 'Fahrenheit')",
]

#: What it hands to its compiled code through `numpy.asarray`.
ON_THE_HOST = [
    "stats.ttest_ind(v, w)[:2], stats.pearsonr(v, w)[:2], stats.f_oneway(v, w), stats.entropy(p)",
    "stats.normaltest(v[:, None])",
    "special.erf(v), special.gammaln(p), special.ndtri(p), special.expit(v)",
    "fft.dct(v), fft.idstn(a)",
    "signal.lfilter(p[:3], p[3:5] / 2, v), signal.convolve(v, w), signal.detrend(v)",
    "cluster.vq.kmeans2(a, a[:3], minit='matrix')",
    "cluster.vq.kmeans2(a, a[:3], minit='matrix'), cluster.hierarchy.linkage(a, 'ward')",
    "ndimage.gaussian_filter(a, 1), ndimage.median_filter(v, 3)",
]

#: These ask the namespace for `float64` by name, whatever they are given.
NEEDS_DOUBLES = ("signal.windows.hann", "cluster.hierarchy.linkage")


def evaluate(source, module, precision):
    names = {name: getattr(scipy, name) for name in scipy.submodules if f"{name}." in source}
    names |= {name: module.asarray(precision.of(x)) for name, x in OPERANDS.items()}
    return eval(source, {"np": module, **names})


def assert_close(found, expected, queue, tolerances):
    if isinstance(expected, tuple):
        for pair in zip(found, expected, strict=True):
            assert_close(*pair, queue, tolerances)
        return
    # SciPy takes a `float64` scalar for a Python number, and may go on from it with NumPy.
    if type(found) is not numpy.float64:
        assert found.sycl_queue == queue
        assert type(found) is xp.ndarray or numpy.ndim(expected) == 0
    numpy.testing.assert_allclose(xp.asnumpy(found), expected, *tolerances, strict=True)


@pytest.fixture
def agree(queue, precision):
    def check(source):
        if any(it in source for it in NEEDS_DOUBLES) and not queue.sycl_device.has_aspect_fp64:
            with pytest.raises(ValueError, match="no double precision"):
                evaluate(source, xp, precision)
            return
        found, expected = (evaluate(source, it, precision) for it in (xp, numpy))
        assert_close(
            found, precision.of(expected), queue, precision.pick((1e-9, 1e-12), (2e-5, 2e-6))
        )

    return check


@pytest.mark.parametrize("source", ON_THE_DEVICE)
def test_on_the_device(agree, source):
    agree(source)


@pytest.mark.parametrize("source", ON_THE_HOST)
def test_compiled_code_reads_a_cpus_arrays_and_is_refused_a_gpus(device, precision, agree, source):
    if device.is_cpu:
        agree(source)
    else:
        with pytest.raises(TypeError, match="asnumpy"):
            evaluate(source, xp, precision)


@pytest.mark.parametrize("source", ["stats.gmean(p)", "stats.skew(v)", "stats.tmean(v, (-1, 1))"])
def test_single_precision_scalars_stay_ours(queue, source):
    def run(module):
        operands = {name: module.asarray(x, "f4") for name, x in OPERANDS.items()}
        return eval(source, {"stats": scipy.stats, **operands})

    found = run(xp)
    assert (found.dtype, found.sycl_queue) == ("f4", queue)
    assert found == pytest.approx(run(numpy), rel=1e-4)


@pytest.mark.parametrize("source", ["stats.mode(np.round(v))", "stats.normaltest(v)"])
def test_what_scalars_lose(request, device, agree, source):
    """The manual lists these, with the column vector that works in their place."""
    if "mode" in source or device.has_aspect_fp64:  # a `float32` scalar is seen to be ours
        reason = "SciPy asks a scalar for its namespace"
        request.applymarker(pytest.mark.xfail(raises=TypeError, reason=reason))
    agree(source)
