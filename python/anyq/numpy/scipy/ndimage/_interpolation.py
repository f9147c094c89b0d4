"""Values between the elements of an image, from splines of order 0 to 5.

Here two pairs of modes differ. "constant" gives `cval` anywhere beyond the outermost elements, and
"grid-constant" blends it in. "wrap" lays the last element on the first, and "grid-wrap" beside it.
"""

import functools
import itertools
import math
import operator
from collections.abc import Sequence
from typing import Any

import numpy

from .... import numpy as np
from ... import _native
from ..._native import asarrays, ndarray
from ..._operations import TABLE
from ..._support import default_float, placement_of
from ..._typing import ArrayLike, HostArray, Number
from .._stencils import extended, total
from ._arguments import (
    ArgumentError,
    Output,
    PerAxis,
    Window,
    border_of,
    deliver,
    image_of,
    output_dtype,
    per_axis,
    working_dtype,
)
from ._linear import weighted_line

where = TABLE["where"]

#: How far "nearest" and "grid-constant" continue an image before a spline is fitted, as in SciPy.
_MARGIN = 12


def _basis(fraction: Any, order: int) -> list[Any]:
    """The `order + 1` B-splines that cover a point, at `fraction` of the way through a piece."""
    weights: list[Any] = [1.0]
    if order == 1:
        weights = [1 - fraction]
        return [*weights, 1 - weights[0]]
    for degree in range(1, order + 1):  # the recurrence of Cox and de Boor
        rising = [(fraction + (degree - 1 - at)) * it for at, it in enumerate(weights)]
        falling = [(at + 1 - fraction) * it for at, it in enumerate(weights)]
        sums = [falling[0], *map(operator.add, falling[1:], rising), rising[-1]]
        weights = [it * (1 / degree) for it in sums]
    return weights


@functools.cache
def _prefilter(order: int) -> HostArray:
    """The weights that turn samples into a spline's coefficients.

    They invert the sampled B-spline, and decay so fast that a few dozen are exact in float64.
    """
    samples = _basis(0.0 if order % 2 else 0.5, order)[: order // 2 * 2 + 1]
    slowest = max(abs(root) for root in numpy.roots(samples) if abs(root) < 1)
    half = numpy.fft.irfft(1 / abs(numpy.fft.rfft(samples, 256)))
    half = half[: math.ceil(math.log(2**-53, slowest))]
    return numpy.concatenate([half[:0:-1], half])


def _folded(place: ndarray, extent: int, mode: str) -> ndarray:
    """The coordinates that `mode` makes the same as `place`, or as near as makes no difference."""
    last = extent - 1
    if mode in ("nearest", "grid-constant", "constant"):
        return place
    if not last:
        return place.clip(0, 0)
    if mode == "grid-wrap":
        return place % extent
    if mode == "wrap":
        phase = place % last
        return where(place < 0, where(phase == 0, last, phase), where(place > last, phase, place))
    # Order 0 rounds halves up, so it matters in which direction each stretch is laid.
    if mode == "mirror":
        phase = abs(place) % (2 * last)
        return where((phase >= extent) | (phase > last) & (place < 0), 2 * last - phase, phase)
    phase = np.fmod(place, 2 * extent)
    above = where(phase >= extent, 2 * extent - phase - 1, phase)
    return where(phase < -extent, phase + 2 * extent, where(phase < 0, -phase - 1, above))


def _inside(index: ndarray, extent: int, mode: str, order: int) -> ndarray:
    """The element that a spline reads for each whole number in `index`."""
    last = extent - 1
    if mode in ("nearest", "grid-constant") or not last:
        return index.clip(0, last)
    if mode in ("reflect", "grid-wrap"):
        return _folded(index, extent, mode)
    # Up to order 1, an index is at most one element beyond the end.
    return last - abs(last - (abs(index) % (2 * last) if order > 1 else index))


def _coefficients(x: ndarray, order: int, mode: str) -> ndarray:
    """The spline through `x`."""
    border = {"reflect": "reflect", "nearest": "reflect", "grid-wrap": "wrap"}.get(mode, "mirror")
    weights = _prefilter(order)
    for axis in range(x.ndim):
        x = weighted_line(x, weights, Window.over(x, [axis], len(weights), 0, border), 0)
    return x


def _sample(
    x: ndarray,
    places: Sequence[ndarray],
    output: Output,
    order: int,
    mode: str,
    cval: Number,
    prefilter: bool,
) -> Any:
    """`x` at the points whose coordinates along each axis are `places`, which broadcast."""
    if not 0 <= operator.index(order) <= 5:
        raise ArgumentError(f"the order of a spline is from 0 to 5, not {order}")
    border, dtype, wide = border_of(mode), output_dtype(output, x), working_dtype(x)
    mode = "reflect" if mode == "grid-mirror" else mode
    if not x.size:
        shape = numpy.broadcast_shapes(*(place.shape for place in places))
        if math.prod(shape) and border != "constant":
            raise ArgumentError(f"an empty input has no values for mode {mode!r} to repeat")
        return deliver(np.full(shape, cval, wide, **placement_of(x)), output, dtype, x)
    table = x
    if prefilter and order > 1:
        if mode in ("nearest", "grid-constant"):
            table = extended(x, [(_MARGIN, _MARGIN)] * x.ndim, [border] * x.ndim, cval)
            places = [place + _MARGIN for place in places]
        table = _coefficients(table, order, mode)

    # For each axis and each element that is read along it: its offset, its weight, and whether it
    # is beyond the edge.
    taps, outside = [], []
    for axis, (place, extent) in enumerate(zip(places, table.shape, strict=True)):
        if mode == "constant":
            outside.append(~((place >= 0) & (place <= extent - 1)))
        elif mode != "nearest":
            outside.append(~np.isfinite(place))
        place = _folded(place, extent, mode)
        piece = np.floor(place if order % 2 else place + 0.5)
        weights = _basis(place - piece if order % 2 else place - piece + 0.5, order)
        indices = [piece + (at - order // 2) for at in range(order + 1)]
        stride = math.prod(table.shape[axis + 1 :])
        offsets = [_inside(it, extent, mode, order).astype("int64") * stride for it in indices]
        beyond = [(it < 0) | (it >= extent) if mode == "grid-constant" else None for it in indices]
        taps.append(list(zip(offsets, weights, beyond, strict=True)))

    flat = table.ravel()

    def term(corner: tuple[tuple[Any, ...], ...]) -> ndarray:
        offsets, weights, beyond = zip(*corner, strict=True)
        value = _native.take_clipped(flat, total(offsets), 0).astype(wide, copy=False)
        if mode == "grid-constant":
            value = where(functools.reduce(operator.or_, beyond), cval, value)
        return math.prod(weights, start=value) if order else value

    found = total(map(term, itertools.product(*taps)))
    if outside:
        found = where(functools.reduce(operator.or_, outside), cval, found)
    if dtype.kind in "iu":  # halves round away from zero, and the range saturates
        limits = numpy.iinfo(dtype)
        found = (found + np.copysign(0.5, found)).clip(float(limits.min), float(limits.max))
    return deliver(found, output, dtype, x)


def _image(input: ArrayLike, output: Output) -> ndarray:
    if not (x := image_of(input, output)).ndim:
        raise ArgumentError("the input must have at least one dimension")
    return x


def _positions(x: ndarray, axis: int, count: int) -> ndarray:
    """0 to `count - 1` along one axis of `x`."""
    line = np.arange(count, dtype=default_float(x), **placement_of(x))
    return line.reshape(count, *[1] * (x.ndim - 1 - axis))


def map_coordinates(
    input: ArrayLike,
    coordinates: ArrayLike,
    output: Output = None,
    order: int = 3,
    mode: str = "constant",
    cval: Number = 0.0,
    prefilter: bool = True,
) -> Any:
    """The values at the points whose position along each axis `i` is `coordinates[i]`.

    Without `prefilter`, an `order` above 1 takes `input` as the spline's coefficients.

    >>> map_coordinates([0.0, 10.0, 20.0], [[0.5, 1.25]], order=1)
    array([ 5. , 12.5])
    """
    x, places = asarrays(input, coordinates)
    x = _image(x, output)
    if places.dtype.kind == "c":
        raise TypeError("coordinates must be real")
    if places.ndim < 2 or len(places) != x.ndim:
        raise ArgumentError(f"coordinates need the shape ({x.ndim}, n, ...), not {places.shape}")
    rows = [row.astype(default_float(x), copy=False) for row in places]
    return _sample(x, rows, output, order, mode, cval, prefilter)


def shift(
    input: ArrayLike,
    shift: PerAxis,
    output: Output = None,
    order: int = 3,
    mode: str = "constant",
    cval: Number = 0.0,
    prefilter: bool = True,
) -> Any:
    """The image moved by `shift` elements along each axis, which need not be whole numbers.

    >>> shift([2.0, 4.0, 6.0], 0.5, order=1, mode="nearest")
    array([2., 3., 5.])
    """
    x = _image(input, output)
    steps = per_axis(shift, x.ndim, "shift")
    places = [_positions(x, axis, x.shape[axis]) - float(it) for axis, it in enumerate(steps)]
    return _sample(x, places, output, order, mode, cval, prefilter)


def zoom(
    input: ArrayLike,
    zoom: PerAxis,
    output: Output = None,
    order: int = 3,
    mode: str = "constant",
    cval: Number = 0.0,
    prefilter: bool = True,
    *,
    grid_mode: bool = False,
) -> Any:
    """The image with `zoom` times as many elements along each axis.

    The outermost elements keep their centres, or with `grid_mode` their outer edges.

    >>> zoom([1.0, 4.0], 2, order=1)
    array([1., 2., 3., 4.])
    """
    x, places = _image(input, output), []
    for axis, factor in enumerate(per_axis(zoom, x.ndim, "zoom")):
        if factor < 0:
            raise ArgumentError(f"zoom must not be negative: {factor}")
        old, new = x.shape[axis], int(round(x.shape[axis] * factor))  # noqa: RUF046
        at = _positions(x, axis, new)
        if grid_mode:
            places.append((at + 0.5) * (old / max(new, 1)) - 0.5)
        else:
            places.append(at * ((old - 1) / max(new - 1, 1)))
    return _sample(x, places, output, order, mode, cval, prefilter)
