"""Functions of sampled signals: slopes, areas, interpolation and convolution."""

import math

import numpy

from . import _native
from ._creation import empty_like, zeros
from ._elementwise import where
from ._native import asarrays, ndarray, operands
from ._operations import rint
from ._statistics import diff
from ._support import axes_of, check_cast, coerced, inexact, placement_of, vector, widest
from ._typing import ArrayLike, Ints, Number

__all__ = ["convolve", "correlate", "ediff1d", "gradient", "interp", "trapezoid", "unwrap"]


def ediff1d(ary: ArrayLike, to_end: ArrayLike = None, to_begin: ArrayLike = None) -> ndarray:
    """The differences between consecutive elements in row-major order, between the given ends."""
    x = asarrays(ary)[0].reshape(-1)

    def end(name: str, values: ArrayLike) -> list[ndarray]:
        if values is None:
            return []
        found = asarrays(x, values)[1]
        check_cast(name, found.dtype, x.dtype, "same_kind")
        return [found.astype(x.dtype, copy=False)]

    return _native.concat(
        [*end("to_begin", to_begin), x[1:] - x[:-1], *end("to_end", to_end)], None
    )


def _slopes(y: ndarray, spacing: ArrayLike, edge_order: int) -> ndarray:
    """The derivative along the last axis."""
    count = y.shape[-1]
    if count <= edge_order:
        raise ValueError(f"a gradient needs {edge_order + 1} elements on its axis, not {count}")
    steps = operands(y, spacing)[1]
    slopes = empty_like(y)
    if getattr(steps, "ndim", 0) == 0:
        slopes[..., 1:-1] = (y[..., 2:] - y[..., :-2]) / (2.0 * steps)
        ends = [(steps, steps), (-1.0 * steps, -1.0 * steps)]
    elif steps.shape != (count,):
        raise ValueError(f"coordinates of shape {steps.shape} do not fit an axis of {count}")
    else:
        steps = diff(inexact(steps))
        secants, before, after = diff(y) / steps, steps[:-1], steps[1:]
        slopes[..., 1:-1] = (secants[..., :-1] * after + secants[..., 1:] * before) / (
            before + after
        )
        inner = min(1, count - 2)
        ends = [(it[:1], it[inner : inner + 1]) for it in (steps, -steps[::-1])]
    # Each end, seen from itself: the secant there, and the bend of a parabola through three points.
    for (near, far), values, found in zip(
        ends, (y, y[..., ::-1]), (slopes, slopes[..., ::-1]), strict=True
    ):
        slope = (values[..., 1:2] - values[..., :1]) / near
        if edge_order == 2:
            further = (values[..., 2:3] - values[..., 1:2]) / far
            slope = slope - near * (further - slope) / (near + far)
        found[..., :1] = slope
    return slopes


def gradient(
    f: ArrayLike, *varargs: ArrayLike, axis: Ints | None = None, edge_order: int = 1
) -> ndarray | tuple[ndarray, ...]:
    """The derivative along each axis by central differences, and one-sided ones at the ends.

    `varargs` is one spacing for all axes, or for each a spacing or a vector of coordinates.

    >>> np.gradient([1, 4, 9, 16])
    array([3., 4., 6., 7.])
    """
    y = inexact(coerced(asarrays(f, *varargs)[0], *varargs))
    axes = axes_of(axis, y.ndim)
    if edge_order not in (1, 2):
        raise ValueError(f"edge_order is 1 or 2, not {edge_order}")
    if not varargs or (len(varargs) == 1 and asarrays(y, *varargs)[1].ndim == 0):
        varargs = (varargs or (1.0,)) * len(axes)
    if len(varargs) != len(axes):
        raise TypeError(f"{len(varargs)} spacings were given for {len(axes)} axes")
    found = [
        _slopes(y.swapaxes(at, -1), spacing, edge_order).swapaxes(at, -1)
        for at, spacing in zip(axes, varargs, strict=True)
    ]
    return found[0] if len(found) == 1 else tuple(found)


def trapezoid(y: ArrayLike, x: ArrayLike = None, dx: Number = 1.0, axis: int = -1) -> ndarray:
    """The area under `y` by the trapezoidal rule, at the coordinates `x` or the spacing `dx`.

    >>> np.trapezoid([0, 1, 2], dx=0.5)
    np.float64(1.0)
    """
    values, steps = asarrays(y, dx if x is None else x)
    if x is not None:
        dx = diff(steps if steps.ndim == 1 else _native.moveaxis(steps, axis, -1))
    elif steps.ndim:
        dx = _native.moveaxis(steps[(None,) * (values.ndim - steps.ndim)], axis, -1)
    values = _native.moveaxis(values, axis, -1)
    strips: ndarray = (values[..., 1:] + values[..., :-1]) * dx / 2.0
    return strips.sum(-1)


def interp(
    x: ArrayLike,
    xp: ArrayLike,
    fp: ArrayLike,
    left: Number = None,
    right: Number = None,
    period: float | None = None,
) -> ndarray:
    """The values at `x` of the straight lines through the points `(xp, fp)`, where `xp` ascends.

    Beyond the ends they are `left` and `right`, or else the nearest of `fp`. With a `period`, the
    coordinates wrap round and need no order.

    >>> np.interp([0.5, 3], [0, 1], [10, 20])
    array([15., 20.])
    """
    at, knots, values = map(widest, asarrays(x, xp, fp))
    if "c" in (at.dtype.kind, knots.dtype.kind):
        raise TypeError("the coordinates x and xp must be real")
    if vector(knots, "xp").size != vector(values, "fp").size or not knots.size:
        raise ValueError(f"xp and fp need one length above 0, not {knots.size} and {values.size}")
    if period is not None:
        if (period := abs(period)) == 0:
            raise ValueError("the period must not be 0")
        at, knots, left, right = at % period, knots % period, None, None
        order = knots.argsort()
        knots, values = (_native.take_clipped(it, order, 0) for it in (knots, values))
        knots = _native.concat([knots[-1:] - period, knots, knots[:1] + period], 0)
        values = _native.concat([values[-1:], values, values[:1]], 0)
    line = _native.interp(at, knots, values)
    if left is not None:
        line = where(at < knots[0, ...], left, line)
    if right is not None:
        line = where(at > knots[-1, ...], right, line)
    return _native.to_scalar(line)


def unwrap(
    p: ArrayLike, discont: float | None = None, axis: int = -1, *, period: float = 2 * math.pi
) -> ndarray:
    """Adds whole periods, so that no step along `axis` exceeds `discont` or half the period.

    Steps may be negative, so unsigned integers count as `int64`.

    >>> np.unwrap([340.0, 350.0, 0.0, 10.0], period=360)
    array([340., 350., 360., 370.])
    """
    (x,) = asarrays(p)
    x = x.astype("int64") if x.dtype.kind == "u" else x
    whole = x.dtype.kind == "i" and isinstance(period, int | numpy.integer)
    result = (x if whole else inexact(x)).copy("K")
    values = result.swapaxes(axis, -1)
    steps, half = diff(values), period // 2 if whole else period / 2
    wrapped = (steps + half) % period - half
    if not whole or period % 2 == 0:
        wrapped = where((wrapped == -half) & (steps > 0), half, wrapped)
    small = abs(steps) < (period / 2 if discont is None else discont)
    values[..., 1:] += where(small, 0, wrapped - steps).cumsum(-1, result.dtype)
    return result


def _signals(a: ArrayLike, v: ArrayLike) -> tuple[ndarray, ndarray]:
    first, second = (x if x.ndim else x[None] for x in asarrays(a, v))
    if not vector(first, "a").size or not vector(second, "v").size:
        raise ValueError("neither a nor v may be empty")
    return first, second


def _slide(long: ndarray, short: ndarray, mode: str, method: str) -> ndarray:
    """The dot product of `short` with each window of `long`, which `mode` pads with zeros."""
    width = short.size
    margins = {"valid": (0, 0), "same": (width // 2, (width - 1) // 2), "full": (width - 1,) * 2}
    mode = {0: "valid", 1: "same", 2: "full"}.get(mode, mode)  # type: ignore[call-overload]
    if mode not in margins:
        raise ValueError(f"mode is 'valid', 'same' or 'full', not {mode!r}")
    if method not in ("auto", "direct", "fft"):
        raise ValueError(f"method is 'auto', 'direct' or 'fft', not {method!r}")
    if method != "fft":
        return _native.correlate(long, short, *margins[mode])
    from . import fft  # like every submodule, loaded when it is first used

    dtype = (long[:0] * short[:0]).dtype
    before, after = (zeros(count, dtype, **placement_of(long)) for count in margins[mode])
    padded = _native.concat([before, long, after], 0)
    size = 1 << (padded.size - 1).bit_length()
    spectrum = fft.fft(widest(padded), size) * fft.fft(widest(short[::-1]), size)
    found = fft.ifft(spectrum)[width - 1 : padded.size]
    if dtype.kind != "c":
        found = found.real if dtype.kind == "f" else rint(found.real)
    return found.astype(dtype)


def correlate(a: ArrayLike, v: ArrayLike, mode: str = "valid", method: str = "auto") -> ndarray:
    """The sums `a[n + k] * conj(v[n])` over `n`, for each shift `k` that `mode` keeps.

    `"valid"` keeps whole overlaps, `"full"` all, and `"same"` as many as the longer vector has.
    `method="fft"` is faster for two long vectors, but spreads rounding errors and NaNs over the
    result, so `"auto"` is `"direct"`.

    >>> np.correlate([1, 2, 3, 4], [1, 10])
    array([21, 32, 43])
    """
    first, second = _signals(*map(vector, asarrays(a, v), "av"))
    second = second.conj() if second.dtype.kind == "c" else second
    if first.size < second.size:
        return _slide(second, first, mode, method)[::-1].copy()
    return _slide(first, second, mode, method)


def convolve(a: ArrayLike, v: ArrayLike, mode: str = "full", method: str = "auto") -> ndarray:
    """The sums `a[n] * v[k - n]` over `n`. `mode` and `method` are as for :func:`correlate`.

    >>> np.convolve([1, 2, 3], [1, 1])
    array([1, 3, 5, 3])
    """
    long, short = sorted(_signals(a, v), key=len, reverse=True)
    return _slide(long, short[::-1], mode, method)
