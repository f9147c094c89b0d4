"""Averages, quantiles, reductions without NaNs, histograms and partial orders."""

import numpy
import pytest

import anyq.numpy as xp

CASES = """
# For empty input NumPy forgets complex and real types, and the axes of `q`: some cases undo that.
xp.minmax(x) => x.min(), x.max()
xp.minmax(i, 1, initial=(0, 99)) => (i.min(1, initial=0), i.max(1, initial=99))
xp.amax(x, 1), xp.amin(i), xp.ptp(x, 0), xp.ptp(i, keepdims=True)
xp.average(x, 1, returned=True), xp.average(i, weights=i + 1), xp.average(v, 0, w, True)
xp.average(t, (2, 1), s[:, :3] ** 2, keepdims=True), xp.average(z, 1, [1, 2, 3, 4])
raises xp.average(x, weights=[1, 2, 3, 4])
raises xp.average(x, 0, [1, 2, 3, 4])
raises xp.average(v, weights=k * 0)
xp.cov(x), xp.cov(v, w, bias=True), xp.cov(x, i, ddof=2), xp.cov(v), xp.cov(s, rowvar=False)
xp.cov(x, fweights=[1, 2, 3, 1]), xp.cov(z, fweights=[1, 2, 3, 1], aweights=s[0] ** 2) + 0j
raises xp.cov(t)
raises xp.cov(v, fweights=w)
raises xp.cov(v, aweights=-w)
xp.corrcoef(x), xp.corrcoef(v, w), xp.corrcoef(v), xp.corrcoef(z) + 0j
xp.corrcoef(s.T, dtype="f4")

xp.median(x), xp.median(i, 0), xp.median(n, 1), xp.median(t, (0, 2), keepdims=True)
xp.nanmedian(n), xp.nanmedian(n, 1), xp.nanmedian(n[:, 1:2] * numpy.nan, 1), xp.nanmedian(i, 1)
xp.quantile(x, 0.3), xp.quantile(i, [0, 0.4, 1], 1), xp.quantile(xp.where(b, numpy.nan, x), 0.5, 0)
xp.quantile(i, 1), xp.quantile(x.astype("f4"), 0.3), xp.quantile(i.astype("f4"), [0.3])
xp.percentile(t, [[10, 50], [75, 99]], (0, 2), keepdims=True)
xp.nanquantile(xp.where(b, numpy.nan, x), [0.2, 1], 1).ravel()
xp.nanpercentile(x * numpy.nan, 40, 1)
xp.quantile(s, xp.arange(33) / 32, 1, method="inverted_cdf")
xp.quantile(s, xp.arange(33) / 32, 1, method="averaged_inverted_cdf")
xp.quantile(s, xp.arange(33) / 32, 1, method="closest_observation")
xp.quantile(s, xp.arange(33) / 32, 1, method="interpolated_inverted_cdf")
xp.quantile(s, xp.arange(33) / 32, 1, method="hazen")
xp.quantile(s, xp.arange(33) / 32, 1, method="weibull")
xp.quantile(s, xp.arange(33) / 32, 1, method="median_unbiased")
xp.quantile(s, xp.arange(33) / 32, 1, method="normal_unbiased")
xp.quantile(s, xp.arange(33) / 32, 1, method="lower")
xp.quantile(s, xp.arange(33) / 32, 1, method="higher")
xp.quantile(s, xp.arange(33) / 32, 1, method="midpoint")
xp.quantile(s, xp.arange(33) / 32, 1, method="nearest")
xp.quantile(v, [0, 0.3, 1], method="inverted_cdf", weights=k)
xp.nanquantile(n, [0.5], 1, method="inverted_cdf", weights=p).ravel()
raises xp.quantile(x, 1.5)
raises xp.percentile(x, [50, -1])
raises xp.quantile(z, 0.5)
raises xp.quantile(x, 0.5, method="best")
raises xp.quantile(v, 0.5, weights=w)

xp.nansum(n, 1), xp.nanprod(n[:, 1:], 0), xp.nansum(i), xp.nansum(n, 0, initial=1, where=b)
xp.nancumsum(n, 1), xp.nancumprod(n)
xp.nanmax(n, 1), xp.nanmin(n), xp.nanmax(x * numpy.nan, 1), xp.nanmin(n, 1, initial=0.5, where=b)
xp.nanargmax(n, 0), xp.nanargmin(n), xp.nanargmin(i, 1, keepdims=True)
raises xp.nanargmax(x * numpy.nan, 1)
xp.nanmean(n, 0), xp.nanmean(i), xp.nanmean(n.astype("f4"), 1, where=~b)
xp.nanvar(n, 0), xp.nanstd(n, 1, ddof=1), xp.nanvar(n[:1], 1, ddof=3), xp.nanstd(z, keepdims=True)
raises xp.nanmean(n, dtype=int)

xp.bincount(k), xp.bincount(k > 0), xp.bincount(k, w, 5) * 1.0, xp.bincount(k.astype("u1"), k) / 2
raises xp.bincount(-k)
raises xp.bincount(v)
raises xp.bincount(i)
xp.digitize(n, [0, 1, 3]), xp.digitize(i, [2, 1, 0]), xp.digitize(i, [0, 1, 1], right=True)
raises xp.digitize(x, [0, 2, 1])
xp.histogram(x), xp.histogram(i, 2), xp.histogram(n, 3, (0, 3)), xp.histogram(x.astype("f4"), 4)
xp.histogram(x, [-1, 0, 2], weights=p), xp.histogram(v, xp.sort(w) - 1, density=True)
xp.histogram(i * 0, 3, weights=i), xp.histogram(b, 2)
xp.histogram_bin_edges(t, "auto"), xp.histogram_bin_edges(t, "fd"), xp.histogram(i, "sturges")
xp.histogram_bin_edges(t**3, "doane"), xp.histogram_bin_edges(t, "scott", (-1, 1))
xp.histogram_bin_edges(t, "rice"), xp.histogram_bin_edges(t, "sqrt")
xp.histogram_bin_edges(t * t, "stone"), xp.histogram_bin_edges(t, "stone", (-1, 2))
raises xp.histogram(n)
raises xp.histogram(x, 0)
raises xp.histogram(x, [2, 1])
raises xp.histogram(x, weights=v)
xp.histogram2d(v, w, 3), xp.histogram2d(v, k, [2, [0, 1, 3]], weights=w)
xp.histogram2d(v, w, [-2, 0, 1, 2], density=True)
xp.histogramdd(x, 2), xp.histogramdd([v, w], (2, 3), [(0, 1), None]), xp.histogramdd(v)
raises xp.histogramdd(x, [2, 2])

xp.partition(x, 2)[:, 2], xp.partition(t, [1, -2], None)[[1, -2]]
xp.argpartition(x, 1, 0)[1], (x.partition(0), x.sort())
raises xp.partition(x, 4)
raises xp.partition(x, 1.5)
xp.lexsort((v, k)), xp.lexsort((x, b, i), 0)
xp.sort_complex(z), xp.sort_complex(k.astype("i2")), xp.sort_complex(v)
xp.cumprod((k + 9).astype("u1") * 20, out=xp.zeros(len(k))), xp.sum(v.sum(), -1, initial=1)
xp.multiply.accumulate(k + 2**40, out=xp.zeros(len(k))), xp.cumsum(v.astype("f2"), out=w)
xp.mean(x.astype("f2"), 0, out=xp.zeros(4)), xp.mean(x.astype("f4"), 0, out=xp.zeros(4))
raises xp.max(k.astype("u1"), initial=-1)
xp.argwhere(i), xp.argwhere(v.sum() + 1)
"""


def test_cases(case, compare):
    compare(case)


def test_many_elements_in_few_bins(queue):
    k = numpy.random.default_rng(0).integers(7, size=10_001)
    on_device = xp.asarray(k, device=queue)
    assert xp.bincount(on_device).tolist() == numpy.bincount(k).tolist()
    found = xp.histogram(on_device, 3, (1, 5), weights=on_device / 2)[0]
    assert found.tolist() == numpy.histogram(k, 3, (1, 5), weights=k / 2)[0].tolist()


@pytest.mark.parametrize("right", [False, True])
def test_digitize_with_nan_among_the_edges(queue, right):
    values = numpy.array([0, 1, 1.5, 3, numpy.nan], "f4")
    x, nan = xp.asarray(values, device=queue), numpy.nan
    for edges in ([nan], [nan] * 4, [1, 2, nan], [1, 1, 2, nan], [nan, 2, 1], [nan, nan, 1]):
        bins = numpy.array(edges, "f4")
        assert xp.digitize(x, bins, right).tolist() == numpy.digitize(values, bins, right).tolist()
    with pytest.raises(ValueError, match="monotonically"):
        xp.digitize(x, numpy.array([nan, 1, 2], "f4"), right)
