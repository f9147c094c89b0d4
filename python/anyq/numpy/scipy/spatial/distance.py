"""Distances between the rows of matrices, in double precision.

>>> from anyq.numpy.scipy.spatial import distance
>>> distance.cdist([[0, 0]], [[3, 4], [1, 0]]).tolist()
[[5.0, 1.0]]

The metrics are "braycurtis", "canberra", "chebyshev", "cityblock", "correlation", "cosine",
"euclidean", "hamming", "jaccard", "mahalanobis" (with `VI`), "minkowski" (with `p`), "seuclidean"
(with `V`) and "sqeuclidean". All but "mahalanobis" and "seuclidean" take weights `w`.
"""

import functools
import math
from collections.abc import Callable
from typing import Any

from .... import numpy as np
from ... import _native
from ..._native import asarrays, ndarray
from ..._support import check_out, placement_of, widest
from ..._typing import ArrayLike

__all__ = ["cdist", "pdist", "squareform"]

#: Gives the distances from each row of one matrix to each of another.
_Measure = Callable[[ndarray, ndarray], ndarray]
_Term = Callable[[ndarray, ndarray], ndarray]

#: Up to this many coordinates each get their own operations, which beats reducing short rows.
_UNROLLED = 24
#: From this many rows, a loop over them fills the vector registers.
_LONG = 64
#: About how many distances `pdist` holds at a time, beside its result.
_BLOCK = 1 << 22

_ALIASES = {
    "chebyshev": "chebychev cheby cheb ch",
    "cityblock": "cblock cb c",
    "correlation": "co",
    "cosine": "cos",
    "euclidean": "euclid eu e",
    "hamming": "matching hamm ha h",
    "jaccard": "jacc ja j",
    "mahalanobis": "mahal mah",
    "minkowski": "pnorm mi m",
    "seuclidean": "se s",
    "sqeuclidean": "sqeuclid sqe",
    "braycurtis": "",
    "canberra": "",
}
_NAMES = {alias: name for name, others in _ALIASES.items() for alias in (name, *others.split())}
_KEYWORDS = {"mahalanobis": {"VI"}, "minkowski": {"p", "w"}, "seuclidean": {"V"}}


def _fold(
    term: _Term, a: ndarray, b: ndarray, w: ndarray | None, combine: np.ufunc = np.add
) -> ndarray:
    """For each pair of rows, `term` of their coordinates, times `w`, and combined."""
    count, is_long = a.shape[1], len(b) >= _LONG
    # The innermost loop runs over the rows of `b` if there are enough, and else over coordinates.
    columns = np.ascontiguousarray(b.T) if is_long or count <= _UNROLLED else b.T
    if 0 < count <= _UNROLLED:
        parts = (
            term(a[:, at, None], columns[at]).astype(a.dtype, copy=False) for at in range(count)
        )
        weighted = parts if w is None else (part * w[at, ...] for at, part in enumerate(parts))
        return functools.reduce(combine, weighted)
    terms = term(a[..., None], columns) if is_long else term(a[:, None], b)
    terms = terms if w is None else terms * (w[:, None] if is_long else w)
    return combine.reduce(terms, 1 if is_long else 2, a.dtype, initial=None if count else 0)


def _squared(u: ndarray, v: ndarray) -> ndarray:
    return np.square(u - v)


def _apart(u: ndarray, v: ndarray) -> ndarray:
    return abs(u - v)


def _share(part: ndarray, whole: ndarray) -> ndarray:
    """The quotient, with 0 for 0 over 0."""
    return part / (whole + (whole == 0))


def _angles(a: ndarray, b: ndarray, w: ndarray | None, centres: bool) -> ndarray:
    def unit(x: ndarray) -> ndarray:
        if centres:
            x = x - np.average(x, 1, w, keepdims=True)
        x = x if w is None else x * np.sqrt(w)
        return x / np.sqrt((x * x).sum(1, keepdims=True))

    return (1 - unit(a) @ unit(b).T).clip(0, 2)


def _distances(name: str, a: ndarray, b: ndarray, w: ndarray | None, p: float) -> ndarray:
    match name:
        case "sqeuclidean":
            return _fold(_squared, a, b, w)
        case "euclidean":
            return np.sqrt(_fold(_squared, a, b, w))
        case "cityblock":
            return _fold(_apart, a, b, w)
        case "chebyshev":
            return _fold(_apart, a, b, None if w is None else np.sign(w), np.fmax)
        case "minkowski":
            return _fold(lambda u, v: abs(u - v) ** p, a, b, w) ** (1 / p)
        case "cosine" | "correlation":
            return _angles(a, b, w, name == "correlation")
        case "canberra":
            return _fold(lambda u, v: _share(abs(u - v), abs(u) + abs(v)), a, b, w)
        case "braycurtis":
            return _fold(_apart, a, b, w) / _fold(lambda u, v: abs(u + v), a, b, w)
        case "hamming":
            return _fold(np.not_equal, a, b, w) / (
                a.shape[1] if w is None else w.sum(keepdims=True)
            )
        case _:
            return _share(_fold(np.logical_xor, a, b, w), _fold(np.logical_or, a, b, w))


def _quadratic(a: ndarray, b: ndarray, form: ndarray) -> ndarray:
    """`sqrt((u - v) @ form @ (u - v))`, with the matrix applied once to each point."""
    centre = a.mean(0, keepdims=True)  # which keeps the differences of the products accurate
    a, b = a - centre, b - centre
    left, right = a @ form, b @ form
    terms = (left[:, None] - right) * (a[:, None] - b)
    return np.sqrt(terms.sum(-1).clip(0, None))


def _option(points: ndarray, given: ArrayLike, name: str, ndim: int) -> ndarray:
    found, shape = widest(asarrays(points, given)[1]), (points.shape[1],) * ndim
    if found.shape != shape:
        raise ValueError(f"{name} must have the shape {shape}, not {found.shape}")
    return found


def _measure(metric: str, sets: list[ndarray], options: dict[str, Any]) -> _Measure:
    """The function for a metric, whose defaults come from the `sets` of points."""
    if not isinstance(metric, str):
        raise TypeError("metric must be a name; a Python function cannot run on a device")
    if (name := _NAMES.get(metric.lower())) is None:
        raise ValueError(f"metric is one of {', '.join(sorted(_ALIASES))}, not {metric!r}")
    if unknown := options.keys() - _KEYWORDS.get(name, {"w"}):
        raise TypeError(f"the metric {name!r} does not take {', '.join(sorted(unknown))}")
    points, w, p = sets[0], options.get("w"), float(options.get("p", 2))
    if name == "mahalanobis":
        if (form := options.get("VI")) is None:
            if len(every := np.concat(sets)) <= (count := points.shape[1]):
                raise ValueError(f"a covariance in {count} dimensions needs {count + 1} points")
            form = np.linalg.inv(np.atleast_2d(np.cov(every.T)))
        return functools.partial(_quadratic, form=_option(points, form, "VI", 2))
    if name == "seuclidean":
        given = options.get("V")
        spread = np.concat(sets).var(0, ddof=1) if given is None else _option(points, given, "V", 1)
        name, w = "euclidean", 1 / spread
    elif w is not None and ((w := _option(points, w, "w", 1)) < 0).any():
        raise ValueError("the weights w must not be negative")
    if name == "minkowski":
        if not p > 0:
            raise ValueError(f"p must be positive, not {p}")
        name = {1: "cityblock", 2: "euclidean", math.inf: "chebyshev"}.get(p, name)
    return functools.partial(_distances, name, w=w, p=p)


def _points(x: ndarray, name: str) -> ndarray:
    if x.ndim != 2:
        raise ValueError(f"{name} must have two dimensions, not {x.ndim}")
    if x.dtype.kind == "c":
        raise TypeError(f"{name} must be real, not {x.dtype}")
    return widest(x)


def _output(out: ndarray, shape: tuple[int, ...], points: ndarray) -> ndarray:
    if (check_out(out).shape, out.dtype) != (shape, points.dtype):
        raise ValueError(f"out must have the shape {shape} and the type {points.dtype}")
    return out


def cdist(
    XA: ArrayLike,
    XB: ArrayLike,
    metric: str = "euclidean",
    *,
    out: ndarray | None = None,
    **kwargs: Any,
) -> ndarray:
    """The distance from each row of `XA` to each row of `XB`.

    >>> cdist([[0, 0]], [[3, 4], [0, 1]])
    array([[5., 1.]])
    """
    a, b = map(_points, asarrays(XA, XB), ("XA", "XB"))
    if a.shape[1] != b.shape[1]:
        raise ValueError(f"XA has {a.shape[1]} columns, and XB has {b.shape[1]}")
    found = _measure(metric, [a, b], kwargs)(a, b)
    if out is None:
        return found
    _output(out, found.shape, a)[...] = found
    return out


def _condensed(row: Any, column: Any, count: int) -> Any:
    """Where the distance from one of `count` points to a later one is in `pdist`'s result."""
    return row * (2 * count - 3 - row) // 2 - 1 + column


def pdist(
    X: ArrayLike, metric: str = "euclidean", *, out: ndarray | None = None, **kwargs: Any
) -> ndarray:
    """The distance from each row of `X` to each later row, in one vector.

    >>> pdist([[0, 0], [3, 4], [6, 8]])
    array([ 5., 10.,  5.])
    """
    x = _points(asarrays(X)[0], "X")
    measure, count = _measure(metric, [x], kwargs), len(x)
    shape = (count * (count - 1) // 2,)
    found = np.empty(shape, x.dtype, **placement_of(x)) if out is None else _output(out, shape, x)
    # A band of rows also computes a triangle that is not wanted, so it is kept narrow.
    step = max(min(_BLOCK // max(count, 1), max(count // 16, 128)), 1)
    for start in range(0, count - 1, step):
        band = measure(x[start : start + step], x[start + 1 :])
        rows, columns = (np.arange(it, dtype="int32", **placement_of(x)) for it in band.shape)
        wanted, at = band[rows[:, None] <= columns], _condensed(start, start + 1, count)
        found[at : at + wanted.size] = wanted
    return found


def squareform(X: ArrayLike, force: str = "no", checks: bool = True) -> ndarray:
    """The symmetric matrix for a result of `pdist`, or the reverse.

    `force` is "tomatrix" or "tovector" to allow only that. `checks` tests a matrix for symmetry and
    a diagonal of zeros.

    >>> squareform([1, 2, 3])
    array([[0, 1, 2],
           [1, 0, 3],
           [2, 3, 0]])
    """
    (x,) = asarrays(X)
    if (allowed := {"no": (1, 2), "tomatrix": (1,), "tovector": (2,)}.get(force.lower())) is None:
        raise ValueError(f"force is 'no', 'tomatrix' or 'tovector', not {force!r}")
    if x.ndim not in allowed:
        raise ValueError(f"X cannot have {x.ndim} dimensions with force={force!r}")
    count = len(x) if x.ndim == 2 else math.isqrt(2 * x.size) + 1
    if x.shape not in ((count, count), (count * (count - 1) // 2,)):
        raise ValueError(f"no number of points has distances of shape {x.shape}")
    columns = np.arange(count, **placement_of(x))
    rows = columns[:, None]
    if x.ndim == 2:
        if checks and ((x != x.T).any() or x.diagonal().any()):
            raise ValueError("a matrix of distances is symmetric, with zeros on its diagonal")
        return x[rows < columns]
    if not x.size:
        return np.zeros((1, 1), x.dtype, **placement_of(x))
    places = _condensed(np.minimum(rows, columns), np.maximum(rows, columns), count)
    square: ndarray = np.where(rows == columns, False, _native.take_clipped(x, places, 0))
    return square
