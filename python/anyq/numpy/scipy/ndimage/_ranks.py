"""Filters that pick one of the neighbours: the least, the greatest, or one of any rank."""

import functools
import itertools
import math
import operator
import warnings
from collections.abc import Iterator
from typing import Any

import numpy

from .... import numpy as np
from ... import _native
from ..._native import ndarray
from ..._support import axes_of, placement_of
from ..._typing import ArrayLike, HostArray, Ints, Number
from .._stencils import Combine, running, shifted, windows
from ._arguments import (
    ArgumentError,
    Output,
    PerAxis,
    Window,
    deliver,
    host_array,
    image_of,
    kernel_window,
    line_size,
    lines,
    output_dtype,
    per_axis,
    working_dtype,
)

#: The most neighbours whose sorting network fits one kernel on every device.
_NETWORK = 32
#: About how many neighbours are copied out at a time for larger windows.
_BLOCK = 1 << 22


def _real_image(input: ArrayLike, output: Output) -> ndarray:
    x = image_of(input, output)
    if x.dtype.kind == "c":
        raise TypeError("complex numbers have no order to filter by")
    return x


def _footprint(x: ndarray, size: PerAxis, footprint: ArrayLike, axes: Ints | None) -> HostArray:
    if footprint is None:
        if size is None:
            raise ArgumentError("give a size or a footprint")
        return numpy.ones(per_axis(size, len(axes_of(axes, x.ndim)), "size"), bool)
    if size is not None:
        warnings.warn("size is not used, because there is a footprint", stacklevel=4)
    if not (marks := host_array(footprint).astype(bool)).any():
        raise ArgumentError("the footprint marks no element")
    return marks


def _held(x: ndarray, cval: Number) -> Number:
    """`cval` as an element of `x` holds it."""
    with numpy.errstate(all="ignore"):
        number = numpy.array(float(cval))
        return (number if x.dtype.kind == "f" else number.astype("int64")).astype(x.dtype).item()


def _neighbours(x: ndarray, marks: HostArray, window: Window, cval: Number) -> list[ndarray]:
    views = shifted(window.extend(x, _held(x, cval)), window.sizes)
    return list(itertools.compress(views, marks.flat))


def _extreme(
    combine: Combine,
    input: ArrayLike,
    size: PerAxis,
    footprint: ArrayLike,
    output: Output,
    mode: PerAxis,
    cval: Number,
    origin: PerAxis,
    axes: Ints | None,
) -> Any:
    found = x = _real_image(input, output)
    dtype = output_dtype(output, x)
    if footprint is not None or size is None:
        marks = _footprint(x, size, footprint, axes)
        if not marks.all():
            views = _neighbours(x, marks, kernel_window(x, marks, axes, origin, mode), cval)
            return deliver(functools.reduce(combine, views), output, dtype, x)
        size = marks.shape
    for axis, window in lines(x, axes, size, origin, mode):
        fill = _held(found, cval)
        if window.modes[axis] == "constant" and fill != cval:
            found, fill = found.astype(working_dtype(x)), cval
        wide = window.extend(found, fill)
        found = running(combine, wide, axis, window.sizes[axis]).astype(dtype, copy=False)
    return deliver(found, output, dtype, x)


def minimum_filter(
    input: ArrayLike,
    size: PerAxis = None,
    footprint: ArrayLike = None,
    output: Output = None,
    mode: PerAxis = "reflect",
    cval: Number = 0.0,
    origin: PerAxis = 0,
    *,
    axes: Ints | None = None,
) -> Any:
    """The least element in a box of `size` around each one, or of those that `footprint` marks.

    >>> minimum_filter([4, 1, 5, 6, 7], size=3)
    array([1, 1, 1, 5, 6])
    """
    return _extreme(np.minimum, input, size, footprint, output, mode, cval, origin, axes)


def maximum_filter(
    input: ArrayLike,
    size: PerAxis = None,
    footprint: ArrayLike = None,
    output: Output = None,
    mode: PerAxis = "reflect",
    cval: Number = 0.0,
    origin: PerAxis = 0,
    *,
    axes: Ints | None = None,
) -> Any:
    """The greatest element in a box of `size` around each one, or of those `footprint` marks.

    >>> maximum_filter([1, 5, 2, 0, 0], size=3)
    array([5, 5, 5, 2, 0])
    """
    return _extreme(np.maximum, input, size, footprint, output, mode, cval, origin, axes)


def minimum_filter1d(
    input: ArrayLike,
    size: int,
    axis: int = -1,
    output: Output = None,
    mode: str = "reflect",
    cval: Number = 0.0,
    origin: int = 0,
) -> Any:
    """The least of `size` elements around each one along `axis`."""
    return minimum_filter(input, line_size(size), None, output, mode, cval, origin, axes=axis)


def maximum_filter1d(
    input: ArrayLike,
    size: int,
    axis: int = -1,
    output: Output = None,
    mode: str = "reflect",
    cval: Number = 0.0,
    origin: int = 0,
) -> Any:
    """The greatest of `size` elements around each one along `axis`."""
    return maximum_filter(input, line_size(size), None, output, mode, cval, origin, axes=axis)


def _merge(wires: list[int]) -> Iterator[tuple[int, int]]:
    """Batcher's comparisons that merge the sorted halves of a power of two of `wires`."""
    if len(wires) == 2:
        yield wires[0], wires[1]
    else:
        yield from _merge(wires[::2])
        yield from _merge(wires[1::2])
        yield from zip(wires[1:-1:2], wires[2::2], strict=True)


def _sort(wires: list[int]) -> Iterator[tuple[int, int]]:
    if half := len(wires) // 2:
        yield from _sort(wires[:half])
        yield from _sort(wires[half:])
        yield from _merge(wires)


@functools.cache
def _network(count: int, rank: int) -> list[tuple[int, int, bool, bool]]:
    """The comparisons that decide one rank, each with whether its lesser and greater are used."""
    steps, needed = [], {rank}
    # The wires that round the count up would hold infinity, so they never take part.
    for low, high in reversed(list(_sort(list(range(1 << (count - 1).bit_length()))))):
        if high < count and (low in needed or high in needed):
            steps.append((low, high, low in needed, high in needed))
            needed |= {low, high}
    return steps[::-1]


def _by_network(wires: list[ndarray], rank: int) -> ndarray:
    for low, high, keeps_low, keeps_high in _network(len(wires), rank):
        pair = wires[low], wires[high]
        if keeps_low:
            wires[low] = np.minimum(*pair)
        if keeps_high:
            wires[high] = np.maximum(*pair)
    return wires[rank]


def _by_selection(boxes: ndarray, marks: HostArray, rank: int, into: ndarray) -> None:
    """Writes the element of this rank in each of `boxes`, a block of the image at a time."""
    step = max(_BLOCK // (math.prod(into.shape[1:]) * marks.size), 1)
    for start in range(0, len(into), step):
        if step == 1 and into.ndim > 1:
            _by_selection(boxes[start], marks, rank, into[start])
            continue
        part = into[start : start + step]
        rows = boxes[start : start + step].reshape(*part.shape, marks.size)
        if not marks.all():
            rows = _native.take_clipped(
                rows, np.asarray(numpy.flatnonzero(marks), **placement_of(rows)), -1
            )
        part[...] = np.sort(rows)[..., rank]


def _ranked(
    x: ndarray,
    rank: int,
    marks: HostArray,
    output: Output,
    mode: str,
    cval: Number,
    origin: PerAxis,
    axes: Ints | None,
) -> Any:
    window, count = kernel_window(x, marks, axes, origin, mode), int(marks.sum())
    if not -count <= rank < count:
        raise ArgumentError(f"the rank {rank} is not that of one of {count} neighbours")
    rank %= count
    if rank in (0, count - 1):
        combine = np.maximum if rank else np.minimum
        ordered = sorted(axes_of(axes, x.ndim))
        origins = [window.origins[axis] for axis in ordered]
        return _extreme(combine, x, None, marks, output, mode, cval, origins, ordered)
    if count <= _NETWORK:
        found = _by_network(_neighbours(x, marks, window, cval), rank)
    elif (found := np.empty_like(x, order="C")).size:
        _by_selection(windows(window.extend(x, _held(x, cval)), window.sizes), marks, rank, found)
    return deliver(found, output, output_dtype(output, x), x)


def rank_filter(
    input: ArrayLike,
    rank: int,
    size: PerAxis = None,
    footprint: ArrayLike = None,
    output: Output = None,
    mode: str = "reflect",
    cval: Number = 0.0,
    origin: PerAxis = 0,
    *,
    axes: Ints | None = None,
) -> Any:
    """The neighbour at position `rank` in ascending order; a negative one counts from the end."""
    x = _real_image(input, output)
    marks = _footprint(x, size, footprint, axes)
    return _ranked(x, operator.index(rank), marks, output, mode, cval, origin, axes)


def median_filter(
    input: ArrayLike,
    size: PerAxis = None,
    footprint: ArrayLike = None,
    output: Output = None,
    mode: str = "reflect",
    cval: Number = 0.0,
    origin: PerAxis = 0,
    *,
    axes: Ints | None = None,
) -> Any:
    """The median of each element's neighbours: of an even number, the upper of the middle two.

    >>> median_filter([1, 1, 9, 2, 2], size=3)
    array([1, 1, 2, 2, 2])
    """
    x = _real_image(input, output)
    marks = _footprint(x, size, footprint, axes)
    return _ranked(x, int(marks.sum()) // 2, marks, output, mode, cval, origin, axes)


def percentile_filter(
    input: ArrayLike,
    percentile: float,
    size: PerAxis = None,
    footprint: ArrayLike = None,
    output: Output = None,
    mode: str = "reflect",
    cval: Number = 0.0,
    origin: PerAxis = 0,
    *,
    axes: Ints | None = None,
) -> Any:
    """The neighbour at this `percentile`; a negative one counts down from 100."""
    if not -100 <= percentile <= 100:
        raise ArgumentError(f"the percentile must be from -100 to 100, not {percentile}")
    x = _real_image(input, output)
    marks = _footprint(x, size, footprint, axes)
    count, share = int(marks.sum()), percentile + 100 if percentile < 0 else percentile
    rank = min(int(count * share / 100), count - 1)
    return _ranked(x, rank, marks, output, mode, cval, origin, axes)
