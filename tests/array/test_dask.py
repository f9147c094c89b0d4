"""`dask.array` with our arrays as its chunks gives what it gives with NumPy's."""

import ast

import numpy
import pytest

import anyq
import anyq.numpy as xp

dask = pytest.importorskip("dask")
da = pytest.importorskip("dask.array")
pytest.importorskip("anyq.dask")

pytestmark = pytest.mark.usefixtures("np")

RNG = numpy.random.default_rng(0)
OPERANDS = {
    "a": (RNG.normal(size=(6, 8)), (3, 4)),
    "v": (RNG.normal(size=8), 4),
    "n": (RNG.integers(0, 5, 8), 4),
    "holes": (numpy.where(RNG.random((6, 8)) < 0.2, numpy.nan, RNG.random((6, 8))), (3, 4)),
}


#: Dask works out types with NumPy, and then asks our chunks for `float64` by name. A device without
#: it refuses. Beside each expression is what works there, if anything does.
NEEDS_DOUBLES = {
    "a * numpy.ones(8)": "a * numpy.ones(8, 'f4')",
    "a + da.from_array(numpy.ones(8))": "a + da.from_array(numpy.ones(8, 'f4'))",
    "n / 2": "n.astype('f4') / 2",
    "n.mean()": "n.mean(dtype='f4')",
    "da.average(v, weights=n)": "da.average(v, weights=n.astype('f4'))",
    "da.linalg.svd(a.T.rechunk((8, 6)))[1]": "da.linalg.svd(a.T.rechunk((8, 6)), False)[1]",
    "da.random.default_rng(1).random((4, 6), chunks=3)": (
        "da.random.default_rng(1).random((4, 6), 'f4', chunks=3)"
    ),
    "da.cov(a)": None,
}


@pytest.fixture(autouse=True)
def _in_this_thread():
    """The device under test is current in this thread alone."""
    with dask.config.set(scheduler="synchronous"):
        yield


def evaluate(source, module, backend, precision):
    names = {
        name: da.from_array(module.asarray(precision.of(x)), at)
        for name, (x, at) in OPERANDS.items()
    }
    with dask.config.set({"array.backend": backend}):
        return eval(f"[{source}]", {"da": da, "np": module, "numpy": numpy, **names})


@pytest.mark.usefixtures("many_kernels")
@pytest.mark.parametrize(
    "source",
    [
        "da.exp(a) * v + 1, numpy.sin(a), da.where(a > 0, a, v), a.astype('f4'), a.clip(0, 1)",
        "a + np.ones(8), np.ones(8) - a, a * numpy.ones(8), a + da.from_array(numpy.ones(8))",
        "a.sum(), a.prod(0), a.min(1), a.max(), (a > 0).any(0), n.sum()",
        "a.mean(), a.mean(0), a.var(1, ddof=1), a.std(), da.moment(a, 3), da.average(v, weights=n)",
        "a - a.mean(), a / a.std() + a[2, 3], da.where(a > a.mean(), a, a.min()), v * v.sum()",
        "a.argmax(), a.argmin(0), a.cumsum(1), a.cumprod(0, method='blelloch')",
        "da.nansum(holes), da.nanmean(holes, 0), da.nanstd(holes), da.nanmax(holes, 1)",
        "da.median(a, 0), da.percentile(v, [25, 50]), da.topk(v, 3), da.argtopk(v, 3)",
        "a @ v, a.T @ a, da.tensordot(a, a, 2), da.einsum('ij,kj,j->ik', a, a, v), da.outer(v, v)",
        "da.concatenate([a, a], 1), da.stack([v, v]), da.block([[a], [a]]), da.tile(v, 2)",
        "a.rechunk((2, 8)), a.reshape(6, 2, 4), a.T, da.roll(a, 3, 1), da.repeat(v, 2), da.tril(a)",
        "a[1:5, ::-3], a[2, 3], a[:, [7, 0, 2]], v[v > 0], v[n], a.vindex[[0, 5], [1, 6]]",
        "holes.map_blocks(np.nan_to_num), da.diff(a), da.pad(v, 2, 'edge')",
        *(
            f"a.map_overlap(lambda x: x - np.roll(x, 1, 0), depth=1, boundary={boundary!r})"
            for boundary in ("reflect", "periodic", "nearest", 0.5)
        ),
        "da.bincount(n, minlength=5), da.histogram(v, 4, (-2, 2))[0], da.isin(n, n[:2])",
        "da.fft.fft(a.rechunk((3, 8))), da.linalg.norm(a), da.linalg.svd(a.T.rechunk((8, 6)))[1]",
        "da.ones((3, 4), chunks=2), da.zeros(3, dtype='i2'), da.full(5, 1.5), da.arange(7)",
        "da.arange(0, 1, 0.25), da.full(2, 1j), da.ones(2, dtype=float), n / 2, n.mean()",
        "da.ones_like(a), da.full_like(n, 3), da.empty(4, chunks=2)[:0]",
        "da.random.default_rng(1).random((4, 6), chunks=3)",
        "da.random.default_rng(1).permutation(v).sum(), da.cov(a), da.unique(n)",
        "da.random.RandomState(2).normal(1, 2, 6, chunks=3)",
    ],
)
def test_agrees_with_numpy_chunks(same, queue, precision, source):
    for part in map(ast.unparse, ast.parse(f"[{source}]", mode="eval").body.elts):
        if part in NEEDS_DOUBLES and not queue.sycl_device.has_aspect_fp64:
            with pytest.raises(ValueError, match="no double precision"):
                evaluate(part, xp, "anyq", precision)[0].compute()
            if not (part := NEEDS_DOUBLES[part]):
                continue
        [lazy] = evaluate(part, xp, "anyq", precision)
        [reference] = evaluate(part, numpy, "numpy", precision)
        assert lazy.dtype == precision.of(reference._meta).dtype, part
        found = lazy.compute()
        if lazy.ndim:
            same(found, precision.of(reference.compute()))
            assert found.sycl_queue == queue
        else:  # Dask passes a scalar through NumPy's functions, so it may come back as NumPy's
            same(xp.asarray(found), numpy.asarray(precision.of(reference.compute())))


def test_dask_knows_the_type_of_the_chunks(precision):
    source = "a.T @ a, a.mean(0), da.stack([v, v]), da.ones(3), da.random.default_rng().random(3)"
    source = precision.pick(source, source.replace("random(3)", "random(3, 'f4')"))
    assert {type(x._meta) for x in evaluate(source, xp, "anyq", precision)} == {xp.ndarray}


def test_each_chunk_is_drawn_from_a_stream_of_its_own():
    with dask.config.set({"array.backend": "anyq"}):
        x = da.random.default_rng(3).normal(size=10, chunks=5)
    streams = xp.random.default_rng(3).spawn(2)
    assert x.compute().tolist() == [it for rng in streams for it in rng.normal(size=5).tolist()]


def test_chunks_move_between_back_ends(same, precision):
    host = precision.of(OPERANDS["a"][0])
    ours = da.from_array(host, 3).to_backend("anyq")
    same(ours.compute(), host)
    back = ours.to_backend("numpy").compute()
    assert (type(back), back.tolist()) == (numpy.ndarray, host.tolist())


def test_chunks_from_several_queues_are_joined(device):
    queues = [anyq.SyclQueue(device) for _ in range(2)]
    x = da.arange(4, chunks=2).map_blocks(lambda x: xp.asarray(x, device=queues[x[0] // 2]))
    assert x.compute().tolist() == [0, 1, 2, 3]


def test_a_token_follows_the_contents():
    x = xp.arange(6)
    before = dask.base.tokenize(x, ensure_deterministic=True)
    assert dask.base.tokenize(x.copy()) == before
    others = [x.reshape(2, 3), x.view("u8"), x[::-1], x.asnumpy()]
    assert before not in map(dask.base.tokenize, others)
    x[5] = 0
    assert dask.base.tokenize(x) != before


def test_a_chunks_size_is_that_of_its_elements():
    x = xp.zeros(1000, "f4")
    sizes = map(dask.sizeof.sizeof, [x, x[::2], xp.broadcast_to(x, (50, 1000)), x[:0]])
    assert list(sizes) == [4000, 2000, 4000, 0]
