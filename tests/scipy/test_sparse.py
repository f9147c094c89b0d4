import importlib
import pickle
import warnings

import numpy
import pytest
import scipy.sparse

import anyq
import anyq.numpy as xp
from anyq.numpy.scipy import sparse

KINDS = [f"{format}_{kind}" for format in ("csr", "csc", "coo") for kind in ("array", "matrix")]

#: `a` and `b` are sparse and of one shape, `d` is dense and of that shape, and `v` suits `a @ v`.
EXPRESSIONS = """
a, a.T, a.copy(), a.conj(), a.real, a.imag, a.transpose(copy=True)
a.tocsr(), a.tocsc(), a.tocoo(), a.asformat("csc"), a.astype("c16")
a.toarray(), a.todense(order="F"), a.shape, a.nnz, a.ndim, a.dtype
a + b, a - b, a - a, a + 0, 0 - a, -a, abs(a)
a + d, d + a, a - d, d - a, a + v
a * 2, 2.5 * a, a / 4, a.dot(3), a.power(2)
a != b, a != a.copy(), a.multiply(b), a.multiply(d), a.multiply(v)
a @ v, a.dot(v), a @ v[:, None], a @ d.T, d.T @ a, d[:, 0] @ a, a.T @ d
a @ b.T, a.T @ b, (a @ a.T) * (a @ a.T), (a.T @ a) ** 3
a.T * d if sp.isspmatrix(a) else a * d, d.T * a if sp.isspmatrix(a) else d * a
a.sum(), a.sum(0), a.sum(-1), a.mean(), a.mean(1), a.trace()
a.diagonal(), a.diagonal(1), a.diagonal(-2), a.diagonal(999), int(a.count_nonzero())
a.tocsr()[1:], a.tocsc()[:, ::-2], a.tocsr()[[0, -1, 0]][:, [0, 0, -1]], a.tocsr()[d[:, 0].real > 0]
a.tocsr()[0, -1], a.tocsc()[[0, -1], [-1, 0]], a.tocsr()[[[0], [-1]], [0, -1]]
(sp.kron(a, sp.eye(2, 3), "csr"), sp.kron(d[:2, :2], a, "coo")) if a.nnz else None
sp.kronsum(a @ a.T, d[:1, :1]), sp.csc_array(a), sp.coo_matrix(a), sp.csr_array(d)
""".strip().splitlines()


def drawn(random, shape, dtype):
    """Arguments of a constructor, with empty lines, repeated places and stored zeros."""
    count = int(shape[0] * shape[1] * random.choice([0, 0.1, 0.6]))
    data = random.integers(-3, 4, count) * (1 + 0.5j if dtype == "c16" else 1)
    places = tuple(random.integers(extent, size=count) for extent in shape)
    return (data.astype(dtype), places), shape


@pytest.fixture
def alike(same):
    def check(ours, expected):
        if scipy.sparse.issparse(expected):
            assert type(ours).__name__ == type(expected).__name__
            same(ours.toarray(), expected.toarray())
        elif isinstance(expected, numpy.ndarray | numpy.generic):
            same(ours, numpy.asarray(expected) if expected.ndim else expected)
        elif isinstance(expected, tuple):
            for pair in zip(ours, expected, strict=True):
                check(*pair)
        else:
            assert ours == expected

    return check


@pytest.mark.parametrize("expression", EXPRESSIONS)
def test_expressions(expression, draws, alike, precision):
    expression = precision.spell(expression)
    for random in draws:
        shape = (110, 90) if random.random() < 0.1 else tuple(random.integers(2, 8, 2).tolist())
        dtype, kinds = random.choice(["f8", "i8", "c16"]), random.choice(KINDS, 2)
        dtype = precision.of(numpy.zeros(0, dtype)).dtype.str[1:]
        arguments = [drawn(random, shape, it) for it in (dtype, random.choice(["f4", dtype]))]
        dense = {"d": random.normal(size=shape), "v": random.normal(size=shape[1])}
        results = []
        for sp, place in ((sparse, xp.array), (scipy.sparse, numpy.array)):
            a, b = (getattr(sp, kind)(*it) for kind, it in zip(kinds, arguments, strict=True))
            names = {name: place(it) for name, it in dense.items()}
            results.append(eval(expression, {"sp": sp, "a": a, "b": b, **names}))
        alike(*results)


@pytest.mark.parametrize("kind", KINDS)
def test_stored_arrays_are_scipys(kind, draws):
    def parts(a):
        names = ("row", "col") if a.format == "coo" else ("indices", "indptr")
        return [getattr(a, name).tolist() for name in ("data", *names)]

    for random in draws:
        arguments = drawn(random, (6, 5), "f8")
        ours, theirs = (getattr(it, kind)(*arguments) for it in (sparse, scipy.sparse))
        assert parts(ours) == parts(theirs) == parts(getattr(sparse, kind)(theirs))
        for method in ("sum_duplicates", "eliminate_zeros"):
            getattr(ours, method)(), getattr(theirs, method)()
            assert parts(ours) == parts(theirs)
        assert ours.has_canonical_format
        assert [it.tolist() for it in ours.nonzero()] == [it.tolist() for it in theirs.nonzero()]
        assert type(ours.get()) is type(theirs)
        assert parts(ours.get()) == parts(pickle.loads(pickle.dumps(ours))) == parts(theirs)


def test_compressed_arrays_in_any_order():
    a = sparse.csr_array(([1.0, 2, 3, 4], [2, 0, 2, 1], [0, 3, 3, 4, 4]))
    assert (a.shape, a.has_sorted_indices, a.indices.dtype) == ((4, 3), False, "int32")
    assert (a @ [1, 10, 100]).tolist() == [402, 0, 40, 0]
    a.sort_indices()
    assert (a.indices.tolist(), a.has_canonical_format) == ([0, 2, 2, 1], False)


def test_a_product_sees_changes_to_the_arrays():
    data = xp.ones(2)
    a = sparse.csr_array((data, [0, 1], [0, 1, 2]))
    kept = sparse.csr_array(a, copy=True)
    assert (a @ [1, 1]).tolist() == [1, 1]
    data[0] = 5
    a *= 2
    assert [(it @ [1, 1]).tolist() for it in (a, a.T, kept)] == [[10, 2], [10, 2], [1, 1]]


def test_only_stored_values_meet_a_nan(alike):
    rows, v = numpy.array([[0, 2.0], [0, 0], [numpy.inf, 0]]), numpy.array([numpy.nan, 1])
    for kind in ("csr_array", "coo_array"):
        ours, theirs = (getattr(it, kind)(rows) for it in (sparse, scipy.sparse))
        alike(ours @ v, theirs @ v)
        alike(ours.multiply(ours.tocsr()[::-1]), theirs.multiply(theirs.tocsr()[::-1]))


def test_rows_of_very_uneven_length(same, monkeypatch):
    monkeypatch.setattr(sparse._entries, "_BLOCK", 50_000)
    random = numpy.random.default_rng(0)
    rows = (random.random(20_000) ** 6 * 2000).astype(int)
    theirs = scipy.sparse.coo_array((random.normal(size=rows.size), (rows, rows.argsort())))
    x = random.normal(size=(rows.size, 5))
    for kind in (sparse.csr_array, sparse.csc_array):
        same(kind(theirs) @ x[:, 0], theirs @ x[:, 0])
        same(kind(theirs) @ x, theirs @ x)


@pytest.mark.parametrize("dtype", ["?", "i1", "f4"])
def test_narrow_types(dtype, alike):
    rows = numpy.array([[1, 0, 100], [100, 0, 100]]).astype(dtype)
    ours, theirs = sparse.csr_array(rows), scipy.sparse.csr_array(rows)
    for use in (lambda a: a + a, lambda a: a @ rows[1], lambda a: a @ a.T, lambda a: a.sum(0)):
        alike(use(ours), use(theirs))


def test_empty_shapes(alike):
    for shape in [(0, 3), (3, 0), (1, 1)]:
        ours, theirs = sparse.csr_array(shape), scipy.sparse.csr_array(shape)
        for use in (lambda a: a @ numpy.ones(a.shape[1]), lambda a: a.T @ a, lambda a: a.sum(0)):
            alike(use(ours), use(theirs))


@pytest.mark.parametrize(
    "call",
    [
        "eye(3, format='csr')",
        "eye(3, 5, 1, 'i4', 'csc')",
        "eye_array(4, 2, k=-3, format='coo')",
        "eye_array(2, k=2, format='csr')",
        "identity(2, 'f4', 'coo')",
        "diags([1, 0, 3], format='csr')",
        "diags([1, 2], -2, format='csc', dtype=None)",
        "diags([1, -2, 1], [-1, 0, 1], (4, 5), 'csr')",
        "diags_array([[1, 2, 3], [4, 5j, 6]], offsets=[0, 1], format='csr')",
    ],
)
def test_diagonals(call, alike):
    with warnings.catch_warnings(action="ignore"):
        expected = eval(f"sp.{call}", {"sp": scipy.sparse})
    alike(found := eval(f"sp.{call}", {"sp": sparse}), expected)
    assert found.nnz == expected.nnz


def test_results_stay_where_their_matrix_is(device):
    queue = anyq.SyclQueue(device)
    a = sparse.csr_matrix(scipy.sparse.eye(3), sycl_queue=queue)
    b = sparse.diags([xp.ones(3, sycl_queue=queue)], [0]) + sparse.eye(3, sycl_queue=queue)
    results = [a @ numpy.ones(3), a.sum(0), a[1:, [0]].data, sparse.kronsum(a @ b, [[1]]).indptr]
    results += [(a + scipy.sparse.eye(3)).data, sparse.linalg.gmres(b, numpy.ones(3))[0]]
    assert all(it.sycl_queue == queue for it in results)


def test_dpnp_has_the_same_modules():
    assert importlib.import_module("dpnp.scipy.sparse") is sparse
    assert importlib.import_module("dpnp.scipy.sparse.linalg") is sparse.linalg
    assert sparse.issparse(sparse.eye(2))
    assert not sparse.issparse(xp.eye(2))


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda a: sparse.csr_array(([1], ([0], [3])), (2, 2)), ValueError, "col holds 3"),
        (lambda a: sparse.coo_array(([1], ([-1], [0]))), ValueError, "row holds -1"),
        (lambda a: sparse.coo_array(([1], ([0.5], [0]))), TypeError, "integers"),
        (lambda a: sparse.coo_array(([1, 2], ([0], [0]))), ValueError, "2, 1 and 1"),
        (lambda a: sparse.csr_array(([1], [0], [0, 2, 1])), ValueError, "ascend"),
        (lambda a: sparse.csr_array(([1], [0], [0, 1]), (2, 2)), ValueError, "3 elements"),
        (lambda a: sparse.csr_array([1, 2]), ValueError, "two dimensions"),
        (lambda a: sparse.csr_array(a, (3, 3)), ValueError, "shape"),
        (lambda a: sparse.eye(2, format="dia"), ValueError, "'dia'"),
        (lambda a: sparse.diags([[1, 2]], [0], (3, 3)), ValueError, "3 values"),
        (lambda a: a @ xp.ones(2), ValueError, "shape"),
        (lambda a: a @ a, ValueError, "shape"),
        (lambda a: a + a.T, ValueError, "shapes"),
        (lambda a: a + 1, NotImplementedError, "fill"),
        (lambda a: a == a, TypeError, "fill"),
        (lambda a: a[2, 0], IndexError, "bounds"),
        (lambda a: a[0], NotImplementedError, "vectors"),
    ],
)
def test_bad_arguments(call, error, message):
    with pytest.raises(error, match=message):
        call(sparse.eye_array(2, 3))
