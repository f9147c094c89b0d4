"""Counting elements by bin.

The elements stay on the device. Only their least and greatest, and the edges, visit the host, where
NumPy checks and spaces the edges, so these functions wait.
"""

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy
from numpy.typing import NDArray

from .._errors import both
from . import _native
from ._creation import asnumpy
from ._dtypes import result_type
from ._native import asarrays, ndarray
from ._quantiles import percentile
from ._statistics import diff
from ._support import check_cast, coerced, inexact, vector, widest
from ._typing import ArrayLike

__all__ = ["bincount", "digitize", "histogram", "histogram2d", "histogram_bin_edges", "histogramdd"]

_Range = tuple[float, float] | None


def _weights(weights: ArrayLike, x: ndarray, shape: tuple[int, ...]) -> ndarray | None:
    if weights is None:
        return None
    found = asarrays(x, weights)[1]
    if found.shape != shape:
        raise ValueError(f"weights have shape {found.shape}, but the samples have shape {shape}")
    return found.reshape(-1)


def _real_weights(weights: ArrayLike, x: ndarray) -> ndarray | None:
    if (found := _weights(weights, x, x.shape)) is None:
        return None
    check_cast("the weights", found.dtype, float, "same_kind")
    return widest(found)


def bincount(x: ArrayLike, weights: ArrayLike = None, minlength: int = 0) -> ndarray:
    """How often each of 0, 1, 2 and so on occurs in a vector, or the sum of its weights.

    >>> np.bincount([0, 2, 2])
    array([1, 0, 2])
    """
    bins = vector(asarrays(x)[0] if weights is None else asarrays(x, weights)[0], "x")
    if bins.size or hasattr(x, "dtype"):
        check_cast("x", bins.dtype, "int64", "same_kind")
    else:
        bins = bins.astype("int64")
    if operator.index(minlength) < 0:
        raise ValueError(f"minlength must not be negative: {minlength}")
    return _native.bincount(bins, _real_weights(weights, bins), minlength)


def digitize(x: ArrayLike, bins: ArrayLike, right: bool = False) -> ndarray:
    """The bin of each element among the rising or falling edges `bins`, 0 being before the first.

    A bin includes its lesser edge, or with `right` its greater one.

    >>> np.digitize([0.5, 2.5], [1, 2, 3])
    array([0, 2])
    """
    values, edges = asarrays(x, bins)
    if "c" in (values.dtype.kind, vector(edges, "bins").dtype.kind):
        raise TypeError("complex numbers cannot be put in bins")
    side = "left" if right else "right"
    before, after = edges[:-1], edges[1:]
    if (before <= after).all():
        return edges.searchsorted(values, side)
    # As in NumPy, the first two edges that differ give the direction, and NaN means falling.
    rises = bool((before < after)[(before != after).argmax()])
    if (before > after if rises else before < after).any():
        raise ValueError("bins must be monotonically increasing or decreasing")
    if rises:
        return edges.searchsorted(values, side)
    return edges.size - _native.searchsorted(edges[::-1], values, side)


def _span(x: ndarray) -> NDArray[Any]:
    """The least and the greatest element on the host, or nothing if there are none."""
    if not x.size:
        return numpy.empty(0, x.dtype)
    return asnumpy(_native.concat([x.min(keepdims=True), x.max(keepdims=True)], None))


def _stand_in(x: ndarray, bins: Any, range: _Range) -> NDArray[Any]:
    """Samples from which NumPy derives the edges that it would from `x`."""
    return _span(x) if range is None and numpy.ndim(bins) == 0 else numpy.empty(0, x.dtype)


def _on_host(bins: Any) -> Any:
    return asnumpy(bins) if isinstance(bins, ndarray) else bins


def _uploaded(edges: NDArray[Any], x: ndarray) -> ndarray:
    return _native.asarray(edges, None, None, None, (None, None, None, x))


def _freedman_diaconis(x: ndarray, spread: float) -> float:
    return 2 * float(diff(percentile(x, [25, 75]))[0]) * math.pow(x.size, -1 / 3)


def _doane(x: ndarray, spread: float) -> float:
    n, deviation = x.size, float(x.std())
    if n <= 2 or deviation == 0:
        return 0
    skew = abs(float((((x - x.mean()) / deviation) ** 3).mean()))
    expected = math.sqrt(6 * (n - 2) / ((n + 1) * (n + 3)))
    return spread / (1 + math.log2(n) + math.log2(1 + skew / expected))


def _automatic(x: ndarray, spread: float) -> float:
    robust = max(_freedman_diaconis(x, spread), _WIDTHS["sqrt"](x, spread) / 2)
    return min(robust, _WIDTHS["sturges"](x, spread))


#: The rules for the width of bins, from the samples and their greatest less their least.
_WIDTHS: dict[str, Callable[[ndarray, float], float]] = {
    "auto": _automatic,
    "doane": _doane,
    "fd": _freedman_diaconis,
    "rice": lambda x, spread: spread / (2 * math.pow(x.size, 1 / 3)),
    "scott": lambda x, _: math.pow(24 * math.sqrt(math.pi) / x.size, 1 / 3) * float(x.std()),
    "sqrt": lambda x, spread: spread / math.sqrt(x.size),
    "sturges": lambda x, spread: spread / (math.log2(x.size) + 1),
}


def _stone(x: ndarray, spread: float, first: float, last: float) -> float:
    """The width with the least cross-validated error, from the counts for each number of bins."""
    n, ordered = x.size, _native.sort(x, 0, False)
    if n <= 1 or spread == 0:
        return 0

    def error(bins: int) -> ndarray:
        starts = numpy.linspace(first, last, bins + 1, dtype=x.dtype)[:-1]
        counts = diff(_native.searchsorted(ordered, _uploaded(starts, x), "left"), append=n)
        found: ndarray = (2 - (n + 1) * ((counts / n) ** 2).sum(keepdims=True)) * bins
        return found

    errors = [error(bins + 1) for bins in range(max(100, math.isqrt(n)))]
    return spread / (int(_native.concat(errors, 0).argmin()) + 1)


def _estimate(x: ndarray, rule: str, range: _Range) -> int:
    """The number of bins that a rule gives."""
    if rule not in (*_WIDTHS, "stone"):
        raise ValueError(f"the rules for bins are {', '.join(_WIDTHS)} and stone, not {rule!r}")
    first, last = numpy.histogram_bin_edges(_stand_in(x, 1, range), 1, range).tolist()
    inside = x if range is None else x[(x >= first) & (x <= last)]
    if not inside.size:
        return 1
    low, high = _span(inside).tolist()
    samples = inexact(inside), high - low
    width = _stone(*samples, first, last) if rule == "stone" else _WIDTHS[rule](*samples)
    return math.ceil((last - first) / max(width, x.dtype.kind in "iu")) if width else 1


def _edges(x: ndarray, bins: Any, range: _Range, weights: ArrayLike) -> NDArray[Any]:
    """The edges for the samples `x`, on the host."""
    x = x.astype("uint8") if x.dtype.kind == "b" else x
    if isinstance(bins, str):
        if weights is not None:
            raise TypeError("a rule cannot choose the number of bins for weighted samples")
        bins = _estimate(x.reshape(-1), bins, range)
    bins = _on_host(bins)
    return numpy.histogram_bin_edges(_stand_in(x, bins, range), bins, range)


def histogram_bin_edges(
    a: ArrayLike, bins: Any = 10, range: _Range = None, weights: ArrayLike = None
) -> ndarray:
    """The edges that :func:`histogram` uses."""
    x = asarrays(a, bins)[0] if isinstance(bins, ndarray) else asarrays(a)[0]
    _weights(weights, x, x.shape)
    return coerced(_uploaded(_edges(x, bins, range, weights), x), bins, weights)


def _count(
    columns: Sequence[ndarray], edges: Sequence[NDArray[Any]], weights: ndarray | None
) -> tuple[ndarray, list[ndarray]]:
    """The histogram with an axis for each column, and the edges on the device."""
    uploaded = [_uploaded(own, columns[0]) for own in edges]
    # Integer edges need a search only if they are too wide to be exact as floating-point numbers.
    narrowed = [
        there.astype("int32") if _fits_int32(here) else there
        for here, there in zip(edges, uploaded, strict=True)
    ]
    counts = _native.histogram(columns, narrowed, weights)
    return counts, [coerced(it, counts) for it in uploaded]


def _fits_int32(edges: NDArray[Any]) -> bool:
    return edges.dtype.kind in "iu" and all(
        -(2**31) <= int(it) < 2**31 for it in (*edges[:1], *edges[-1:])
    )


def _density(counts: ndarray, edges: Sequence[ndarray]) -> ndarray:
    found = counts / counts.sum(keepdims=True)
    for after, own in enumerate(reversed(edges)):
        found = found / widest(diff(own).real)[(...,) + (None,) * after]
    return found


def histogram(
    a: ArrayLike,
    bins: Any = 10,
    range: _Range = None,
    density: bool | None = None,
    weights: ArrayLike = None,
) -> tuple[ndarray, ndarray]:
    """The number, or total weight, of the elements in each bin, and the edges of the bins.

    `bins` is the edges, or a number of equal bins over `range` or the elements, or the rule for
    that number: "auto", "doane", "fd", "rice", "scott", "sqrt", "stone" or "sturges". A bin
    includes its left edge, and the last its right one too. With `density`, the area is 1.

    >>> np.histogram([1, 1, 3], bins=2)
    (array([2, 1]), array([1., 2., 3.]))
    """
    x = asarrays(a, *(it for it in (bins, weights) if isinstance(it, ndarray)))[0]
    x = coerced(x, bins, weights)
    given = _weights(weights, x, x.shape)
    counts, (edges,) = _count([x.reshape(-1)], [_edges(x, bins, range, given)], given)
    counts = counts if given is None else counts.astype(given.dtype, copy=False)
    return _density(counts, [edges]) if density else counts, edges


def histogramdd(
    sample: ArrayLike,
    bins: Any = 10,
    range: Sequence[_Range] | None = None,
    density: bool | None = None,
    weights: ArrayLike = None,
) -> tuple[ndarray, list[ndarray]]:
    """The :func:`histogram` of points, in the rows of a matrix or as a list of coordinate vectors.

    `range` has an entry for each dimension, as has `bins` unless it is one number.
    """
    if getattr(sample, "ndim", 0) == 2:
        columns = _native.unstack(sample, 1)
    elif isinstance(sample, list | tuple) and sample and numpy.ndim(sample[0]):
        columns = asarrays(*sample)
        common = result_type(*columns)
        columns = tuple(column.astype(common, copy=False) for column in columns)
    else:
        columns = tuple(x if x.ndim else x[None] for x in asarrays(sample))
    bins = _on_host(bins)
    each = list(bins) if numpy.iterable(bins) else [bins] * len(columns)
    ranges = [None] * len(columns) if range is None else range
    if not len(each) == len(ranges) == len(columns):
        raise ValueError(f"bins and range need an entry for each of {len(columns)} dimensions")
    spaced = []
    for column, own, span in zip(columns, map(_on_host, each), ranges, strict=True):
        points = _stand_in(vector(column, "a coordinate"), own, span)[:, None]
        spaced.append(numpy.histogramdd(points, [own], [span])[1][0])  # type: ignore[list-item]
    counts, edges = _count(columns, spaced, _real_weights(weights, columns[0]))
    counts = widest(counts)
    return _density(counts, edges) if density else counts, edges


def histogram2d(
    x: ArrayLike,
    y: ArrayLike,
    bins: Any = 10,
    range: Sequence[_Range] | None = None,
    density: bool | None = None,
    weights: ArrayLike = None,
) -> tuple[ndarray, ndarray, ndarray]:
    """The :func:`histogramdd` of two coordinates, and the edges of each, which they may share.

    >>> counts, x_edges, y_edges = np.histogram2d([0, 0, 1], [0, 0, 1], bins=2)
    >>> counts
    array([[2., 0.],
           [0., 1.]])
    """
    coordinates, bins = asarrays(x, y), _on_host(bins)
    if not all(it.ndim for it in coordinates):
        raise both(TypeError, ValueError)("x and y must be vectors, not single numbers")
    shared = numpy.iterable(bins) and len(list(bins)) not in (1, 2)
    counts, edges = histogramdd(
        coordinates, [bins] * 2 if shared else bins, range, density, weights
    )
    return counts, edges[0], edges[1]
