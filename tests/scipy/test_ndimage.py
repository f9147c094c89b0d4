import numpy
import pytest
import scipy.ndimage

import anyq.numpy as xp
from anyq import fusion
from anyq.numpy.scipy import ndimage

MODES = ["reflect", "mirror", "nearest", "wrap", "constant"]
MODES += ["grid-mirror", "grid-wrap", "grid-constant"]
REAL = ["f8", "f4", "u1", "i2", "i8"]


def pick(random, options):
    return options[random.integers(len(options))]


def image(random, dtypes=REAL, least=1):
    """Small, or now and then large enough to be fused on `native_cpu`."""
    shapes = [(5000,), (70, 65), (18, 17, 16)]
    small = random.integers(least, 9, random.integers(1, 4))
    shape, dtype = pick(random, shapes) if random.random() < 0.2 else small, pick(random, dtypes)
    x = random.uniform(0 if dtype == "u1" else -100, 100, shape)
    return (x + 1j * random.normal(size=shape) if dtype[0] == "c" else x).astype(dtype)


def border(random):
    return {"mode": pick(random, MODES), "cval": pick(random, [0.0, 7, 2.5])}


def origins(random, sizes):
    return [int(random.integers(size)) - int(size) // 2 for size in sizes]


def some_axes(random, x):
    """A number of axes, and the keyword that names them."""
    if random.random() < 0.6:
        return x.ndim, {}
    axes = random.permutation(x.ndim)[: random.integers(1, x.ndim + 1)]
    return len(axes), {"axes": sorted(axes.tolist())}


def output(random, x):
    return {"output": pick(random, [None, None, "c16" if x.dtype.kind == "c" else "f8"])}


@pytest.mark.parametrize("name", ["correlate", "convolve"])
def test_kernels(name, draws, agree):
    for random in draws:
        x = image(random, [*REAL, "c16", "c8"])
        count, axes = some_axes(random, x)
        weights = random.random(random.integers(1, 5, count)) / 20
        weights[random.random(weights.shape) < 0.2] = 0
        options = border(random) | axes | {"origin": origins(random, weights.shape)}
        if random.random() < 0.2:
            agree(f"ndimage.{name}", x, weights * (1 + 2j), **options | {"cval": 0})
        else:
            agree(f"ndimage.{name}", x, weights, **options, **output(random, x))


@pytest.mark.parametrize("name", ["correlate1d", "convolve1d"])
def test_kernels_along_an_axis(name, draws, agree):
    for random in draws:
        x, weights = image(random, [*REAL, "c16"]), random.random(random.integers(1, 20)) / 20
        weights = pick(random, [weights, weights + weights[::-1], weights - weights[::-1]])
        [origin], axis = origins(random, weights.shape), int(random.integers(-x.ndim, x.ndim))
        x = x.astype("i2") if x.dtype == "u1" else x
        agree(f"ndimage.{name}", x, weights, axis, origin=origin, **border(random))


def test_gaussian(draws, agree, precision):
    for random in draws:
        x = image(random, [*REAL, "c16"])
        count, axes = some_axes(random, x)
        options = border(random) | pick(random, [{}, {"truncate": 2.5}, {"radius": 3}])
        sigma = pick(random, [1.5, random.choice([0, 0.6, 2], count).tolist()])
        order = random.integers(0, 4, count).tolist() if x.dtype.kind in "fc" else [0] * count
        modes = {"mode": [pick(random, MODES) for _ in range(count)]}
        # A sum that is nearly whole may be truncated to either side in single precision.
        close = precision.pick(None, 1) if x.dtype.kind in "iu" else None
        agree("ndimage.gaussian_filter", x, sigma, order, tolerance=close, **options | axes | modes)
        options |= output(random, x)
        close = None if options["output"] else close
        agree("ndimage.gaussian_filter1d", x, 0.8, 0, order[0], tolerance=close, **options)


@pytest.mark.parametrize("name", ["gaussian_laplace", "gaussian_gradient_magnitude"])
def test_gaussian_derivatives(name, draws, agree):
    for random in draws:
        x = image(random, ["f8", "f4"])
        count, axes = some_axes(random, x)
        modes = [pick(random, MODES) for _ in range(count)]
        agree(f"ndimage.{name}", x, 0.7, truncate=3, mode=modes, cval=2, **axes)


@pytest.mark.parametrize("name", ["sobel", "prewitt", "laplace"])
def test_differences(name, draws, agree):
    for random in draws:
        x = image(random, [*REAL, "c16"])
        if x.dtype.kind == "f":
            x.flat[random.integers(x.size, size=2)] = numpy.nan, numpy.inf
        where = some_axes(random, x)[1] if name == "laplace" else {"axis": random.integers(x.ndim)}
        agree(f"ndimage.{name}", x, **where, **border(random), **output(random, x))


@pytest.mark.parametrize("name", ["uniform", "minimum", "maximum"])
def test_boxes(name, draws, agree):
    for random in draws:
        x = image(random)
        count, axes = some_axes(random, x)
        sizes = random.choice([1, 2, 3, 4, 5, 19], count).tolist()
        options = border(random) | output(random, x)
        agree(f"ndimage.{name}_filter", x, sizes, origin=origins(random, sizes), **options, **axes)
        size = pick(random, [1, 2, 7, 24, 150])
        agree(f"ndimage.{name}_filter1d", x, size, 0, origin=origins(random, [size])[0], **options)


@pytest.mark.parametrize("name", ["minimum", "maximum", "median", "rank", "percentile"])
def test_footprints(name, draws, agree):
    for random in draws:
        # SciPy's own results go wrong where a window is much wider than the image.
        x = image(random, least=4)
        count, axes = some_axes(random, x)
        marks = (
            random.random(random.integers(1, 8 if count < 3 else 5, count)) < random.random() * 2
        )
        marks.flat[random.integers(marks.size)] = True
        if x.ndim == 1 and name not in ("minimum", "maximum"):
            marks[:] = True  # SciPy's method for vectors takes any footprint as full
        rank = int(random.integers(-marks.sum(), marks.sum()))
        which = {"rank": [rank], "percentile": [random.uniform(-100, 100)]}.get(name, [])
        options = border(random) | axes | {"origin": origins(random, marks.shape)}
        agree(f"ndimage.{name}_filter", x, *which, footprint=marks, **options)


@pytest.mark.parametrize("size", [3, 5, 7])
def test_median_of_a_box(size, agree, monkeypatch):
    monkeypatch.setattr(ndimage._ranks, "_BLOCK", 3000)
    x = numpy.random.default_rng(0).normal(size=(70, 65))
    agree("ndimage.median_filter", x, size)
    agree("ndimage.median_filter", x[:9, :9], size)


@pytest.mark.parametrize("name", ["erosion", "dilation", "opening", "closing"])
def test_morphology(name, draws, agree):
    for random in draws:
        x = image(random, ["f8"], least=4)
        x = (x > pick(random, [-80, 0, 80])).astype(pick(random, ["?", "u1", "f4"]))
        count, axes = some_axes(random, x)
        marks = random.random(random.integers(1, 5, count)) < 0.6
        origin, iterations = origins(random, marks.shape), pick(random, [1, 1, 2, 3, 0])
        if not iterations:  # so that it ends
            marks[tuple(numpy.array(marks.shape) // 2 + origin)] = True
            x = x[(slice(20),) * x.ndim]
        options = pick(random, [{}, {"structure": marks, "origin": origin}]) | axes
        options |= {"mask": pick(random, [None, random.random(x.shape) < 0.7])}
        options |= {"border_value": random.integers(2), "brute_force": True}
        agree(f"ndimage.binary_{name}", x, iterations=iterations, **options)


def test_structures(agree):
    for rank, connectivity in [(0, 1), (1, 0), (2, 1), (2, 2), (3, 2)]:
        agree("ndimage.generate_binary_structure", rank, connectivity)


@pytest.mark.parametrize("order", range(6))
@pytest.mark.parametrize("name", ["map_coordinates", "shift", "zoom"])
def test_interpolation(name, order, draws, agree, precision):
    for random in draws:
        x = image(random, [*REAL, "c16"] if order < 2 else ["f8", "f4"])
        options = border(random) | {"order": order, "prefilter": random.random() < 0.8}
        if order > 1:
            x = x[(0,) * (x.ndim - 2)]
            # SciPy's recursive filter starts inexactly at the reflecting edge of a short axis.
            if options["mode"] in ("reflect", "grid-mirror"):
                x = numpy.tile(x, [-(-24 // extent) for extent in x.shape])
        if name == "map_coordinates":
            given = random.uniform(-12, 20, (x.ndim, *pick(random, [(50,), (3, 4), (5000,)])))
            given = pick(random, [given, given.round(), (given * 2).round() / 2])
            if (
                order == 1
                and x.dtype.kind in "iu"
                and options["mode"] in ("reflect", "grid-mirror")
            ):
                given = abs(given)  # SciPy nudges some negative ones, which moves a rounded half
        elif name == "shift":
            given = random.choice([0, 1, -2, 0.5, -1.5, 0.3, 11.7], x.ndim).tolist()
        else:
            given = random.choice([1, 2, 0.5, 1.3, 3], x.ndim).tolist()
            # SciPy forgets this keyword for complex images.
            options["grid_mode"] = random.random() < 0.5 and x.dtype.kind != "c"
        # A float32 coordinate in the thousands has three decimals, which can also tip an integer.
        x = precision.pick(x, x if x.dtype.kind == "c" or order == 0 else x.astype("f4"))
        tolerance = precision.pick(1e-6 if x.dtype == "f4" else 1e-10, 2e-3)
        agree(f"ndimage.{name}", x, given, tolerance=tolerance, **options)


def test_interpolation_rounds_and_saturates_integers(agree):
    x = numpy.array([0, 255, 255, 0, 0, 1, 2], "u1")
    agree("ndimage.shift", x, 0.4, mode="mirror")
    agree("ndimage.shift", x, 0.5, order=1, cval=-3)


def test_coordinates_that_are_not_finite(agree):
    for mode in ("constant", "reflect", "mirror", "grid-constant"):
        places = numpy.array([[numpy.nan, -numpy.inf, 0.5]])
        agree("ndimage.map_coordinates", numpy.array([1.0, 2, 3]), places, order=0, mode=mode)


def test_boolean_images(agree):
    x = numpy.random.default_rng(0).random((9, 9)) < 0.8
    for name in ("uniform", "median", "maximum"):
        agree(f"ndimage.{name}_filter", x, 3)
    agree("ndimage.shift", x, 0.5, order=1)
    agree("ndimage.binary_erosion", x, output="u1")


def test_empty_images(agree):
    x = numpy.zeros((0, 4), "f4")
    agree("ndimage.correlate", x, numpy.ones((3, 3)))
    for name in ["gaussian", "uniform", "maximum", "median"]:
        agree(f"ndimage.{name}_filter", x, 3)
    agree("ndimage.median_filter", x, 7)
    for name in ["sobel", "laplace", "binary_erosion"]:
        agree(f"ndimage.{name}", x)
    agree("ndimage.shift", x, 1, order=1)
    agree("ndimage.map_coordinates", numpy.ones(3), numpy.zeros((1, 0)))


@pytest.mark.parametrize(
    ("name", "argument"),
    [("gaussian_filter", 1), ("correlate1d", [0, 0, 1]), ("median_filter", 3), ("shift", 1.5)],
)
def test_output_may_be_the_input_or_on_the_host(name, argument, same):
    x = numpy.random.default_rng(0).normal(size=(70, 65))
    expected, ours, host = getattr(scipy.ndimage, name)(x, argument), xp.array(x), x * 0
    assert getattr(ndimage, name)(ours, argument, output=host) is host
    assert getattr(ndimage, name)(ours, argument, output=ours) is ours
    same(ours, expected, 1e-10)
    same(xp.asarray(host), expected, 1e-10)


def test_a_result_never_shares_memory_with_the_input():
    x = xp.ones(5)
    results = [
        ndimage.gaussian_filter(x, 0),
        ndimage.correlate(x, [1]),
        ndimage.median_filter(x, 1),
    ]
    assert not any(xp.may_share_memory(x, it) for it in results)


def test_a_filter_stores_the_bordered_image_and_its_result(queue):
    x = xp.ones((200, 200))
    queue.wait()
    before = fusion.counters(queue).stored_bytes
    found = ndimage.median_filter(x, 3)
    queue.wait()
    assert fusion.counters(queue).stored_bytes - before < 2.2 * found.nbytes


def test_a_nan_spoils_only_the_windows_that_hold_it():
    x = xp.asarray([1, xp.nan, 1, 1, 1, 1])
    for function in (ndimage.uniform_filter, ndimage.minimum_filter, ndimage.median_filter):
        assert xp.isnan(function(x, 3)).tolist() == [True] * 3 + [False] * 3


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda x: ndimage.sobel(x, mode="edge"), RuntimeError, "'edge'"),
        (lambda x: ndimage.sobel(x, 2), ValueError, "axis 2"),
        (lambda x: ndimage.correlate(x, [1, 2]), RuntimeError, "1 dimensions"),
        (lambda x: ndimage.correlate1d(x, []), RuntimeError, "size"),
        (lambda x: ndimage.correlate1d(x, [1, 2], origin=1), ValueError, "origin"),
        (lambda x: ndimage.correlate1d(x, [1j], output="f8"), RuntimeError, "complex"),
        (lambda x: ndimage.gaussian_filter(x, [1, 2, 3]), RuntimeError, "sigma"),
        (lambda x: ndimage.gaussian_filter(x, 1, -1), ValueError, "order"),
        (lambda x: ndimage.gaussian_laplace(x, 1, size=3), TypeError, "size"),
        (lambda x: ndimage.uniform_filter(x, output=x[1:]), RuntimeError, "shape"),
        (lambda x: ndimage.median_filter(x), RuntimeError, "footprint"),
        (lambda x: ndimage.median_filter(x * 1j, 3), TypeError, "complex"),
        (lambda x: ndimage.rank_filter(x, 9, 3), RuntimeError, "rank"),
        (lambda x: ndimage.binary_erosion(x, mask=x[1:]), RuntimeError, "mask"),
        (lambda x: ndimage.binary_dilation([0, 1, 0], [1, 0, 1], 0), RuntimeError, "never stops"),
        (lambda x: ndimage.zoom(x, 2, order=6), RuntimeError, "order"),
        (lambda x: ndimage.map_coordinates(x, [[1]]), RuntimeError, "coordinates"),
    ],
)
def test_bad_arguments(call, error, message):
    with pytest.raises(error, match=message):
        call(xp.ones((4, 4)))
