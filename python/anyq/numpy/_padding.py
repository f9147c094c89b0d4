"""`pad`, one axis at a time: each side is made from the array so far, and joined to it."""

import operator
from collections.abc import Callable
from typing import Any

import numpy
from numpy.lib.array_utils import normalize_axis_index

from . import _native
from ._creation import arange, full, linspace
from ._native import asarrays, ndarray
from ._operations import TABLE, minimum
from ._quantiles import median
from ._support import on_host, ordered_as, placement_of
from ._typing import ArrayLike

__all__ = ["pad"]

_where = TABLE["where"]


_STATISTICS: dict[str, Callable[[ndarray], ndarray]] = {
    "maximum": lambda x: x.max(0, keepdims=True),
    "mean": lambda x: x.mean(0, keepdims=True),
    "median": lambda x: median(x, 0, keepdims=True),
    "minimum": lambda x: x.min(0, keepdims=True),
}
#: The one keyword of each mode, and its default.
_KEYWORDS: dict[str, tuple[str, Any]] = {
    "constant": ("constant_values", 0),
    "edge": ("", None),
    "empty": ("", 0),
    "linear_ramp": ("end_values", 0),
    "reflect": ("reflect_type", "even"),
    "symmetric": ("reflect_type", "even"),
    "wrap": ("", None),
} | dict.fromkeys(_STATISTICS, ("stat_length", None))


def _pairs(given: Any, ndim: int) -> list[list[Any]]:
    """A value for before and after each axis."""
    if isinstance(given, int | float | str | None):
        return [[given, given]] * ndim
    return list(numpy.broadcast_to(numpy.array(on_host(given), object), (ndim, 2)).tolist())


def _mirrored(x: ndarray, width: int, repeats_edge: bool, is_odd: bool) -> ndarray:
    """The `width` entries after `x`, which is mirrored at its ends again and again."""
    last = len(x) - 1
    if width <= last and not is_odd:
        return x[::-1][1 - repeats_edge :][:width]
    period = max(2 * (last + repeats_edge), 1)
    places = arange(len(x), len(x) + width, **placement_of(x))
    phase = places % period
    picked = _native.take_clipped(x, minimum(phase, period - repeats_edge - phase), 0)
    if not is_odd or not last:
        return picked
    # Mirrored through its end points, the array rises by the same amount in each period.
    column = (slice(None), *(None,) * (x.ndim - 1))
    rise = (places // period).astype(x.dtype)[column] * 2 * (x[-1:] - x[:1])
    return _where((phase > last)[column], 2 * x[-1:] - picked, picked) + rise


def _after(x: ndarray, width: int, mode: str, option: Any) -> ndarray:
    """What follows `x` along its first axis."""
    shape = (width, *x.shape[1:])
    if mode in ("constant", "empty"):
        return full(shape, numpy.array(option).astype(x.dtype).item(), x.dtype, **placement_of(x))
    if mode == "edge":
        return _native.broadcast_to(x[-1:], shape)
    if mode == "wrap" and width <= len(x):
        return x[:width]
    if mode == "wrap":
        return _native.take_clipped(x, arange(width, **placement_of(x)) % len(x), 0)
    if mode == "linear_ramp":
        ramp: ndarray = linspace(option, x[-1, ...], width, endpoint=False, dtype=x.dtype)
        return ramp[::-1]
    if mode in ("reflect", "symmetric"):
        return _mirrored(x, width, mode == "symmetric", option == "odd")
    if option is not None and option < 0:
        raise ValueError(f"stat_length must not be negative: {option}")
    value = _STATISTICS[mode](x if option is None else x[max(len(x) - round(option), 0) :])
    return _native.broadcast_to(
        (value.round() if x.dtype.kind in "iu" else value).astype(x.dtype), shape
    )


def pad(
    array: ArrayLike, pad_width: Any, mode: str | Callable[..., Any] = "constant", **kwargs: Any
) -> ndarray:
    """A copy with `pad_width` more entries before and after each axis.

    `mode` says what they hold: `"constant"` (`constant_values`), `"edge"`, `"linear_ramp"` (to
    `end_values`), `"maximum"`, `"mean"`, `"median"` or `"minimum"` (of the nearest `stat_length`),
    `"reflect"` or `"symmetric"` (with `reflect_type`), `"wrap"` or `"empty"`. It may also be a
    function `(vector, (before, after), axis, kwargs)` that fills in each padded vector.

    >>> np.pad([1, 2, 3], (1, 2), mode="edge")
    array([1, 1, 2, 3, 3, 3])
    """
    x = model = asarrays(array)[0]
    if isinstance(pad_width, dict):
        by_axis = {normalize_axis_index(axis, x.ndim): it for axis, it in pad_width.items()}
        pad_width = [_pairs(by_axis.get(axis, 0), 1)[0] for axis in range(x.ndim)]
    if type(pad_width) is not int and x.ndim and not numpy.array(on_host(pad_width), object).size:
        raise TypeError("pad_width must hold integers, and is empty")
    widths = _pairs(pad_width, x.ndim)
    if any(operator.index(width) < 0 for pair in widths for width in pair):
        raise ValueError(f"widths must not be negative: {pad_width}")
    if callable(mode):
        x = pad(x, pad_width)
        for axis, pair in enumerate(widths):
            vectors = _native.moveaxis(x, axis, -1)
            for at in numpy.ndindex(vectors.shape[:-1]):
                mode(vectors[at], tuple(pair), axis, kwargs)
        return x
    if mode not in _KEYWORDS:
        raise ValueError(f"mode is one of {', '.join(_KEYWORDS)}, not {mode!r}")
    keyword, default = _KEYWORDS[mode]
    options = _pairs(kwargs.pop(keyword, default), x.ndim)
    if kwargs:
        raise ValueError(f"mode {mode!r} does not take {', '.join(kwargs)}")
    if mode in ("maximum", "minimum") and x.size and any(0 in pair for pair in options):
        raise ValueError("stat_length of 0 yields no value for padding")
    for axis, ((before, after), (first, last)) in enumerate(zip(widths, options, strict=True)):
        parts = [entries := _native.moveaxis(x, axis, 0)]
        if (before or after) and not len(entries) and mode not in ("constant", "empty"):
            raise ValueError(f"axis {axis} is empty, so only 'constant' and 'empty' can extend it")
        if before:
            parts.insert(0, _after(entries[::-1], before, mode, first)[::-1])
        if after:
            parts.append(_after(entries, after, mode, last))
        if before or after:
            x = _native.concat([_native.moveaxis(part, 0, axis) for part in parts], axis)
    return ordered_as(model, x) if any(map(any, widths)) else x.copy("A")
