"""The functions that do not fuse, at sizes that reach their SIMD, threaded and grouped paths."""

import numpy
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import anyq
import anyq.numpy as xp


@pytest.fixture
def random():
    return numpy.random.default_rng(0)


@pytest.fixture
def agree(queue, precision):
    """`agree(function, *arrays)` compares `function(np, *arrays)` with NumPy's result."""

    def check(function, *arrays, tolerance=0):
        arrays = precision.of(arrays)
        if tolerance and not queue.sycl_device.has_aspect_fp64:
            tolerance = max(tolerance, 1e-4)
        with numpy.errstate(all="ignore"):
            expected = function(numpy, *(x.copy() for x in arrays))
        with anyq.device_context(queue):
            found = function(xp, *map(xp.array, arrays))
        several, expected = isinstance(expected, tuple), precision.of(expected)
        for ours, theirs in zip(found, expected, strict=True) if several else [(found, expected)]:
            if tolerance:
                assert_allclose(xp.asnumpy(ours), theirs, tolerance, tolerance, strict=True)
            else:
                assert_array_equal(xp.asnumpy(ours), theirs, strict=True)

    return check


def assigned(x, key, values):
    x[key] = values
    return x


def at(function, x, *arguments):
    function.at(x, *arguments)
    return x


def unruly(random, size, dtype):
    """Numbers of many magnitudes with repeats, and if they can be, signed zeros and NaNs."""
    if numpy.dtype(dtype).kind != "f":
        return (random.integers(-(2**63), 2**63, size) >> random.integers(64, size=size)).astype(
            dtype
        )
    x = random.normal(size=size) * 10.0 ** random.integers(-3, 4, size)
    special = random.choice([0.0, -0.0, numpy.nan, -numpy.nan, numpy.inf, 1, 1 + 2**-50], size)
    return numpy.where(random.random(size) < 0.1, special, x).astype(dtype)


@pytest.mark.parametrize("dtype", ["u1", "f2", "f4", "i8", "c8", "c16"])
def test_masks_read_and_write(agree, random, dtype):
    x = random.integers(200, size=(401, 500)).astype(dtype)
    for share in (0, 0.002, 0.1, 0.5, 0.99, 1):
        mask = random.random(x.shape) < share
        agree(lambda np, x, mask: (x[mask], assigned(x, mask, x[mask][::-1])), x, mask)
    agree(lambda np, x: (*np.nonzero(x > 9), np.count_nonzero(x), x.T[x.T > 9]), x.real)


def test_masked_writes_read_their_operands_first(agree, random):
    x, mask = random.random(9000), random.random(9000) < 0.5
    count = int(mask.sum())
    agree(lambda np, x, mask: assigned(x, mask, x[:count] + 0), x, mask)
    agree(lambda np, x, mask: assigned(x, mask, x[:count] if np is xp else x[:count] + 0), x, mask)
    agree(lambda np, mask: assigned(mask, mask, np.arange(count) % 2 == 0), mask)
    agree(lambda np, x, mask: assigned(x, mask, np.arange(1)), x, mask)
    with pytest.raises(ValueError, match="marked elements"):
        xp.asarray(x)[xp.asarray(mask)] = xp.zeros(count + 1)


@pytest.mark.parametrize("least", [0, -700])
def test_integer_indices_read_and_write(agree, random, least):
    x, index = random.random((700, 12)), random.integers(least, 700, 20_000)
    values = random.random(index.size)
    agree(lambda np, x, i: (x[i], x[i, 3], x[::-1, :2][i.astype("i2")], x[i, i % 12]), x, index)
    agree(lambda np, x, i, v: assigned(x[::-1, 2], i, v), x, index, values)
    agree(lambda np, x, i, v: assigned(x[::-1], (i, i % 12), v), x, index, values)
    agree(lambda np, x, i, v: at(np.add, x[:, 0], i, v), x, index, values)
    agree(lambda np, x, i, v: at(np.maximum, x, i, v[:, None]), x, index, values)
    agree(lambda np, i: assigned(i, i if np is xp else i + 0, 5), index)


@pytest.mark.parametrize("bad", [700, -701, -(2**63)])
def test_one_bad_index_among_many_changes_nothing(queue, bad):
    x, index = xp.zeros(700, device=queue), numpy.arange(20_000) % 1400 - 700
    index[12_345] = bad
    with pytest.raises(IndexError, match=f"index {bad} is out of bounds"):
        x[xp.asarray(index, device=queue)] = 1
    assert not x.any()


def test_functions_of_one_operand_repeat_at_indices(agree, random):
    x, index = random.random((50, 6)) + 1, random.integers(40, size=6000)
    agree(lambda np, x, i: at(np.negative, x[:, 1], i), x, index)
    agree(lambda np, x, i: at(np.sqrt, x, i[:99]), x, index, tolerance=1e-14)
    agree(lambda np, x, i: at(np.logical_not, x, i[:99]), x, index)
    agree(lambda np, x, i: at(np.invert, (x * 99).astype("i2"), i), x, index)


@pytest.mark.parametrize("dtype", ["f8", "f4", "u1", "i8"])
def test_histograms_have_numpys_bin_for_every_value(agree, precision, random, dtype):
    precision.allow(dtype)
    edges = numpy.linspace(0.1, 200.3, 778, dtype=dtype if dtype[0] == "f" else float)
    near = [edges, numpy.nextafter(edges, 0), numpy.nextafter(edges, 999)]
    x = numpy.concatenate([*near, random.random(150_000) * 250]).astype(dtype)
    uneven = numpy.sort(random.integers(220, size=90))
    agree(lambda np, x: np.histogram(x, 777, (0.1, 200.3)), x)
    agree(lambda np, x: np.histogram(x[::-3], 5000), x)
    for given in (uneven, uneven / 1.1):
        agree(lambda np, x, edges: np.histogram(x, edges), x, given)


def test_histograms_of_wide_integers_and_of_nans(agree):
    agree(lambda np, x: np.histogram(x, x[::2]), 2**62 + numpy.arange(9))
    agree(lambda np, x: np.histogram(x, [-numpy.inf, 0, 1, 1]), numpy.array([numpy.nan, 1, -5, 2]))
    agree(lambda np, x: np.histogram(x, [0, 1, numpy.nan]), numpy.arange(9.0))


def test_weights_and_several_axes(agree, queue, random):
    x, y, w = random.normal(size=(3, 150_000))
    k = random.integers(3000, size=x.size)
    for weights in (w, w + 1j * y, k, k > 9):
        agree(lambda np, x, w: np.histogram(x, 50, (-2, 2), weights=w), x, weights, tolerance=1e-10)
    agree(lambda np, k, w: (np.bincount(k), np.bincount(k, w, 4000)), k, w, tolerance=1e-12)
    agree(lambda np, x, y: np.histogram2d(x, y, (7, 300), [(-1, 1), (-2, 3)]), x, y)
    agree(
        lambda np, p, w: np.histogramdd(p, 3, weights=w)[0],
        x.reshape(-1, 5),
        w[::5],
        tolerance=1e-10,
    )
    bins, weights = xp.asarray(k, device=queue), xp.asarray(w, device=queue)
    assert len({xp.bincount(bins, weights).tobytes() for _ in range(4)}) == 1


@pytest.mark.parametrize("dtype", ["f8", "f4", "f2", "i8", "u4", "i1"])
def test_sorts_are_stable_to_the_bit(agree, precision, random, dtype):
    precision.allow(dtype)
    for shape in (300_000, (40, 129), (900, 7)):
        x, bits = unruly(random, shape, dtype), f"u{dtype[1]}"
        agree(lambda np, x: np.argsort(x, stable=True), x)
        agree(lambda np, x, bits=bits: np.sort(x, stable=True).view(bits), x)


@pytest.mark.parametrize("dtype", ["f8", "f4", "i8", "u1"])
def test_partitions_keep_every_element(queue, precision, random, dtype):
    precision.allow(dtype)
    for shape, ranks in ((300_000, [3, 150_000, -1]), (40_000, [-7]), ((30, 500), [250, 0])):
        x = unruly(random, shape, dtype)
        ordered, on_device = numpy.sort(x), xp.asarray(x, device=queue)
        order = xp.asnumpy(xp.argpartition(on_device, ranks))
        assert (numpy.sort(order) == numpy.arange(x.shape[-1])).all()
        for found in (
            xp.asnumpy(xp.partition(on_device, ranks)),
            numpy.take_along_axis(x, order, -1),
        ):
            assert_array_equal(*(numpy.sort(it.view(f"u{dtype[1]}")) for it in (found, x)))
            for rank in ranks:
                assert_array_equal(found[..., rank], ordered[..., rank])
                assert_array_equal(numpy.sort(found[..., :rank]), ordered[..., :rank])


@pytest.mark.parametrize("dtype", ["f8", "f4", "i2"])
def test_medians_and_quantiles(agree, random, dtype):
    close = 1e-6 if dtype == "f4" else 1e-14
    for shape in (300_000, 40_001, (3, 20_000), (200, 30)):
        x = (random.normal(size=shape) * 99).astype(dtype)
        agree(lambda np, x: (np.median(x, -1), np.median(x.round(-2), -1)), x)
        agree(lambda np, x: np.percentile(x, [99.9, 0, 25, 25], -1), x, tolerance=close)
    agree(lambda np, x: np.quantile(x, np.arange(41) / 40, method="lower"), x)


def test_nans_spoil_medians_or_are_skipped(agree, random):
    x = random.normal(size=(2, 40_000))
    x[0, ::9] = -numpy.nan
    agree(lambda np, x: (np.median(x, 1), np.nanmedian(x, 1), np.nanmedian(x)), x)
    agree(lambda np, x: (np.quantile(x, 0.3, 1), np.nanquantile(x, [0.3, 1])), x, tolerance=1e-14)


@pytest.mark.parametrize("count", [3, 5000])
def test_segments(agree, random, count):
    x, starts = random.normal(size=(2, 30_000, 3)), random.integers(30_000, size=count)
    for own in (numpy.sort(starts), starts[:40]):
        agree(lambda np, x, s: np.add.reduceat(x, s, 1), x, own, tolerance=1e-10)
        agree(lambda np, x, s: np.maximum.reduceat(x[0, :, 0].astype("f2"), s), x, own)
        agree(lambda np, x, s: np.add.reduceat(x[..., 0] > 0, s, -1), x, own)


@pytest.mark.parametrize("size", [1 << 18, 270_000, 3**11])
def test_one_long_fourier_transform(agree, device, random, size):
    if device.is_cpu and device.backend != anyq.backend_type.native_cpu:
        pytest.skip("a compiler for the CPU takes too long over the many passes")
    x = random.normal(size=(2, size))
    for dtype, close in (("f8", 1e-13), ("f4", 2e-5)):
        for name in ("fft", "ifft", "rfft", "irfft"):
            data = (
                x.astype(dtype) if name == "rfft" else x.astype(dtype) + 1j * x[::-1].astype(dtype)
            )

            def transform(np, x, name=name):
                return getattr(np.fft, name)(x, size, norm="ortho")

            agree(transform, data, tolerance=close)


def test_indices_that_anyq_made_are_not_read_back(queue, random):
    x = xp.asarray(random.random((30, 400)), device=queue)
    with anyq.profile() as profile:
        results = [xp.quantile(x, [0.2, 0.9], 1), xp.nanmedian(x, 1), xp.lexsort(x[:3])]
        results += [xp.pad(x, 9, "reflect"), xp.pad(x, 9, "wrap"), xp.histogram(x, 9, (0, 1))]
        queue.wait()
    assert not [it for it in profile.records if it.kind == "copy" and "to pageable" in it.name]


def test_interpolation(agree, random):
    uneven = numpy.sort(random.normal(size=300)).round(2)
    for knots in (uneven, numpy.linspace(-2, 2, 300), uneven[:2]):
        values = random.normal(size=knots.size)
        values[5:50:7] = values[6:50:14] = numpy.inf
        x = numpy.concatenate(
            [knots, random.normal(size=50_000), [numpy.nan, numpy.inf, -numpy.inf]]
        )
        for points in (x, numpy.sort(x)):
            agree(lambda np, *given: np.interp(*given), points, knots, values, tolerance=1e-12)


@pytest.mark.parametrize("mode", ["full", "same", "valid"])
def test_correlation(agree, random, mode):
    x = random.normal(size=3000)
    for width in (1, 4, 77, 600, 3000):
        agree(
            lambda np, x, v: (np.convolve(x, v, mode), np.correlate(v, x, mode)),
            x,
            x[:width],
            tolerance=1e-11,
        )
    agree(lambda np, x: np.correlate(x, x[:9], mode), x.astype("f4"), tolerance=1e-5)


@pytest.mark.parametrize(
    ("dtype", "other", "centre"),
    [("i1", "i1", 0), ("u1", "i2", 100), ("i8", "i4", -50), ("u8", "u8", 2**64 - 129)],
)
def test_isin_of_many_integers_in_a_narrow_range(agree, random, dtype, other, centre):
    steps, limits = random.integers(-100, 129, 9000).tolist(), numpy.iinfo(dtype)
    x = numpy.array(
        [min(centre + it, limits.max) for it in steps] + [limits.min, limits.max], dtype
    )
    chosen = numpy.array([centre + it for it in range(-90, 120, 3)], other)
    agree(lambda np, x, chosen: np.isin(x.reshape(2, -1).T, chosen), x, chosen)


@pytest.mark.parametrize("dtype", ["f2", "f8", "c8", "i4", "?"])
@pytest.mark.filterwarnings("ignore:All-NaN")
def test_extremes_that_pass_over_nans(agree, random, dtype):
    x = random.normal(0, 50, (90, 1100)).astype(dtype)
    if x.dtype.kind in "fc":
        x[random.random(x.shape) < 0.3] = x[3] = x[:, 5] = x[4, :-1] = numpy.nan
    for axis in None, 0, 1:
        agree(lambda np, x, axis=axis: (np.nanmax(x, axis), np.nanmin(x, axis)), x)
    starts = numpy.array([0, 5, 6, 700])
    agree(lambda np, x, at: (np.fmax.accumulate(x, 1), np.fmin.reduceat(x, at, 1)), x, starts)


@pytest.mark.parametrize("rank", [70, 69])
def test_least_squares_with_many_columns(agree, precision, random, rank):
    least = precision.pick(None, 1e-5)  # NumPy's default would take the rounding for a full rank
    a = random.normal(size=(150, rank)) @ random.normal(size=(rank, 70))
    for b in random.normal(size=150), random.normal(size=(150, 2)) * 1j:
        agree(lambda np, a, b: np.linalg.lstsq(a, b, least)[:2], a, b, tolerance=1e-8)
        agree(lambda np, a, b: np.linalg.lstsq(a, b, least)[3], a, b, tolerance=1e-8)
        assert xp.linalg.lstsq(a, b, least)[2] == rank


@pytest.mark.parametrize("dtype", ["f8", "f2", "c8", "i1", "u4", "?"])
def test_a_descending_order_is_stable_and_has_nan_last(queue, precision, random, dtype):
    precision.allow(dtype)
    x = random.integers(-128, 4, (3, 200)).astype(dtype)
    if x.dtype.kind in "fc":
        x[:, ::7] = numpy.nan
    is_number = x == x
    keys = numpy.where(is_number, x.real.astype(float), -numpy.inf)
    order = numpy.argsort(-keys, stable=True)
    expected, ours = numpy.take_along_axis(x, order, 1), xp.asarray(x, device=queue)
    assert xp.argsort(ours, descending=True).tolist() == order.tolist()
    assert_array_equal(xp.asnumpy(xp.sort(ours, descending=True)), expected)
    assert_array_equal(xp.asnumpy(xp.partition(ours, 9, descending=True)[:, 9]), expected[:, 9])
    for k in (0, 5, 200):
        for mode, best in (("largest", expected), ("smallest", numpy.sort(x))):
            values, places = map(xp.asnumpy, xp.top_k(ours.T, k, axis=0, mode=mode))
            assert_array_equal(values.T, best[:, :k])
            assert_array_equal(numpy.take_along_axis(x.T, places, 0), values)
    with pytest.raises(ValueError, match="from 0 to 200"):
        xp.top_k(ours, 201)
