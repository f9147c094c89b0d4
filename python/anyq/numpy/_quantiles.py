"""Medians and quantiles, found by selection.

`overwrite_input` only permits changing the input, and it is never changed. The `nan` forms leave
NaNs out, and give NaN where nothing else is left; the others give NaN where there is any.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy
from numpy import ceil, floor, rint
from numpy.typing import NDArray

from . import _native
from ._averages import spread_weights
from ._creation import asarray, full
from ._dtypes import result_type
from ._elementwise import where
from ._native import asarrays, ndarray
from ._operations import isnan
from ._support import axes_of, in_order, inexact, into, on_host, placement_of, widest
from ._typing import ArrayLike, Ints

__all__ = ["median", "nanmedian", "nanpercentile", "nanquantile", "percentile", "quantile"]

#: For a single row of so many elements, waiting for the number of NaNs costs less than a sort.
_LONG_ROW = 1 << 14
#: More quantiles are read from a sorted copy.
_MANY = 256

#: The position of quantile `q` among `n` sorted elements. Both are on the host, or on the device.
_Position = Callable[[Any, Any], Any]


def _plotting(alpha: float, beta: float) -> _Position:
    """The continuous estimates of Hyndman and Fan, by their two constants."""
    return lambda n, q: n * q + (alpha + q * (1 - alpha - beta)) - 1


#: The methods that pick an element.
_PICKING: dict[str, _Position] = {
    "inverted_cdf": lambda n, q: ceil(n * q - 1),
    "closest_observation": lambda n, q: rint(n * q) - 1,
    "lower": lambda n, q: floor((n - 1) * q),
    "higher": lambda n, q: ceil((n - 1) * q),
    "nearest": lambda n, q: rint((n - 1) * q),
}
_METHODS: dict[str, _Position] = {
    "linear": lambda n, q: (n - 1) * q,
    "midpoint": lambda n, q: (floor((n - 1) * q) + ceil((n - 1) * q)) / 2,
    "averaged_inverted_cdf": lambda n, q: (ceil(n * q - 1) + floor(n * q)) / 2,
    "interpolated_inverted_cdf": _plotting(0, 1),
    "hazen": _plotting(0.5, 0.5),
    "weibull": _plotting(0, 0),
    "median_unbiased": _plotting(1 / 3, 1 / 3),
    "normal_unbiased": _plotting(3 / 8, 3 / 8),
    **_PICKING,
}


def _rows(x: ndarray, axes: tuple[int, ...]) -> ndarray:
    """`x` with `axes` merged into a last one."""
    moved, kept = _native.moveaxis(x, axes, range(-len(axes), 0)), x.ndim - len(axes)
    return moved.reshape((*moved.shape[:kept], math.prod(moved.shape[kept:])))


def _count(rows: ndarray, skip_nan: bool) -> int | ndarray:
    """How many elements of each row take part: one number, or a column. NaNs alone count as one."""
    if not skip_nan or rows.dtype.kind not in "fc" or not rows.size:
        return rows.shape[-1]
    present = _native.count_nonzero(~isnan(rows), -1, True).clip(1, None)
    return int(present.item()) if rows.size == rows.shape[-1] >= _LONG_ROW else present


def _pick(ordered: ndarray, positions: ndarray) -> ndarray:
    """The elements at `positions` in each row. The last axis of `positions` replaces the row's."""
    shape = (*ordered.shape[:-1], positions.shape[-1])
    indices = _native.broadcast_to(positions.astype("int64", copy=False), shape)
    return _native.take_along_axis_clipped(ordered, indices, -1)


def _spoiled(found: ndarray, ordered: ndarray) -> ndarray:
    """`found`, with NaN for the rows that have one. `ordered` ends with what sorts last."""
    last = ordered[..., -1:]
    return where(isnan(last), last, found) if ordered.dtype.kind in "fc" else found


def _median(
    a: ArrayLike, axis: Ints | None, out: ndarray | None, keepdims: bool, skip_nan: bool
) -> ndarray:
    (x,) = asarrays(a)
    axes = axes_of(axis, x.ndim)
    rows = _rows(x, axes)
    count = _count(rows, skip_nan)
    if not isinstance(count, int):
        middles = _native.concat([(count - 1) // 2, count // 2], -1)
        pair = _pick(_native.sort(rows, -1, False), middles)
        found = where(count % 2 == 1, pair[..., :1], pair.mean(-1, keepdims=True))
    elif not count:
        found = rows.mean(-1, keepdims=True)
    else:
        ranks = {(count - 1) // 2, count // 2}
        last = {count - 1} if x.dtype.kind in "fc" else set()
        ordered = _native.order_statistics(rows, sorted(ranks | last), -1)
        found = _spoiled(ordered[..., : len(ranks)].mean(-1, keepdims=True), ordered)
    found = found.reshape(found.shape[:-1])
    return into(out, _native.expand_dims(found, axes) if keepdims else found, "unsafe")


def median(
    a: ArrayLike,
    axis: Ints | None = None,
    out: ndarray | None = None,
    overwrite_input: bool = False,
    keepdims: bool = False,
) -> ndarray:
    """The middle element along `axis`, or the mean of the middle two.

    >>> np.median([7, 1, 3, 5])
    np.float64(4.0)
    """
    return _median(a, axis, out, keepdims, False)


def nanmedian(
    a: ArrayLike,
    axis: Ints | None = None,
    out: ndarray | None = None,
    overwrite_input: bool = False,
    keepdims: bool = False,
) -> ndarray:
    """The :func:`median` of the elements that are not NaN.

    >>> print(np.nanmedian([1, np.nan, 3]))
    2.0
    """
    return _median(a, axis, out, keepdims, True)


def _weighted(rows: ndarray, weights: ndarray, q: ndarray, skip_nan: bool) -> ndarray:
    """The first element of each row at which the running share of its weights reaches `q`."""
    if (weights < 0).any():
        raise ValueError("weights cannot be negative")
    order = _native.argsort(rows, -1, False)
    ordered, weights = _pick(rows, order), widest(_pick(weights, order))
    running = (where(isnan(ordered), 0, weights) if skip_nan else weights).cumsum(-1)
    shares = (running / running[..., -1:])[..., None, :]
    passed = _native.count_nonzero((shares < q[:, None]) | (shares == 0), -1, False)
    found = _pick(ordered, passed.clip(None, rows.shape[-1] - 1))
    return found if skip_nan else _spoiled(found, ordered)


def _unweighted(rows: ndarray, q: NDArray[Any], method: str, dtype: Any, skip_nan: bool) -> ndarray:
    count, picks = _count(rows, skip_nan), method in _PICKING
    if isinstance(count, int) and q.size <= _MANY:
        position = numpy.minimum(numpy.maximum(_METHODS[method](count, q), 0), count - 1)
        ranks = [*map(math.floor, places := position.tolist())]
        ranks += [] if picks else map(math.ceil, places)
        ranks += [count - 1] if rows.dtype.kind == "f" else []
        ordered = _native.order_statistics(rows, ranks, -1)
        found, above = ordered[..., : q.size], ordered[..., q.size : 2 * q.size]
    else:
        position = _METHODS[method](count, _on_device_of(q, rows)).clip(0, count - 1)
        ordered = _native.sort(rows, -1, False)
        found, above = _pick(ordered, floor(position)), _pick(ordered, ceil(position))
    if not picks:
        low, high = found.astype(dtype, copy=False), above.astype(dtype, copy=False)
        share, gap = asarray(position - floor(position), dtype, **placement_of(rows)), high - low
        # Measuring from the nearer end keeps the result between the two.
        found = where(share < 0.5, low + gap * share, high - gap * (1 - share))
        found = where(low == high, low, found)
    return found if skip_nan else _spoiled(found, ordered)


def _on_device_of(q: NDArray[Any], x: ndarray) -> ndarray:
    return asarray(q, float, **placement_of(x))


def _quantile_function(name: str, whole: int, doc: str) -> Callable[..., ndarray]:
    """One of the four public functions, whose `q` runs from 0 to `whole`."""
    skip_nan = name.startswith("nan")

    def function(
        a: ArrayLike,
        q: ArrayLike,
        axis: Ints | None = None,
        out: ndarray | None = None,
        overwrite_input: bool = False,
        method: str = "linear",
        keepdims: bool = False,
        *,
        weights: ArrayLike = None,
    ) -> ndarray:
        x, asked = asarrays(a, q)
        if x.dtype.kind == "c":
            raise TypeError(f"{name} needs real numbers, not {x.dtype}")
        if method not in _METHODS:
            raise ValueError(f"method is one of {', '.join(_METHODS)}, not {method!r}")
        if weights is not None and method != "inverted_cdf":
            raise ValueError("only the method 'inverted_cdf' takes weights")
        if method == "linear" and whole == 1 and asked.dtype.kind in "iu":
            method = "lower"  # The least or the greatest element, in its own type.
        is_number = type(q) in (int, float)
        shares = numpy.array(on_host(q), float).reshape(-1) / whole
        if not (0 <= q <= whole if is_number else ((shares >= 0) & (shares <= 1)).all()):
            raise ValueError(f"q must be in the range [0, {whole}]")
        axes = axes_of(axis, x.ndim)
        rows = _rows(x, axes)
        dtype = result_type(inexact(rows[..., :0]), *([] if is_number else [inexact(asked)]))
        if not rows.shape[-1]:
            if not skip_nan:
                raise IndexError(f"there is no {name} of no elements")
            found = full((*rows.shape[:-1], shares.size), math.nan, dtype, **placement_of(x))
        elif weights is None:
            found = _unweighted(rows, shares, method, dtype, skip_nan)
        else:
            given = spread_weights(asarrays(x, weights)[1], x, axis)
            found = _weighted(rows, _rows(given, axes), _on_device_of(shares, x), skip_nan)
        found = in_order(_native.moveaxis(found, -1, 0), "C")
        if keepdims:
            found = _native.expand_dims(found, [at + 1 for at in axes])
        return into(out, found.reshape(asked.shape + found.shape[1:]))

    function.__name__ = function.__qualname__ = name
    function.__doc__ = doc
    return function


quantile = _quantile_function(
    "quantile",
    1,
    """The value below which the share `q` of the elements along `axis` lies.

    The axes of `q` come first in the result. `method` names one of NumPy's thirteen estimates, of
    which `"inverted_cdf"` takes `weights`.

    >>> np.quantile([1, 2, 3, 4, 5], [0.25, 0.5])
    array([2., 3.])
    """,
)
percentile = _quantile_function(
    "percentile",
    100,
    """A :func:`quantile`, with `q` in per cent.

    >>> np.percentile([1, 2, 3, 4, 5], [25, 50])
    array([2., 3.])
    """,
)
nanquantile = _quantile_function("nanquantile", 1, "A :func:`quantile` that leaves NaNs out.")
nanpercentile = _quantile_function("nanpercentile", 100, "A :func:`percentile` without the NaNs.")
