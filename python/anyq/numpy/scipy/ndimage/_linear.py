"""Filters that are weighted sums.

As in SciPy, a sum is taken in double precision, and each pass of a separable filter is converted to
the type of the result. Integers truncate, so the order of the terms shows in them.
"""

import operator
from collections.abc import Iterable
from typing import Any

import numpy
from numpy.lib.array_utils import normalize_axis_index

from .... import numpy as np
from ..._native import ndarray
from ..._support import axes_of
from ..._typing import ArrayLike, HostArray, Ints, Number
from .._stencils import running, shifted, total
from ._arguments import (
    ArgumentError,
    Output,
    PerAxis,
    Window,
    converted,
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


def _weights(given: ArrayLike, conjugates: bool) -> HostArray:
    weights = host_array(given)
    if weights.dtype.kind != "c":
        return weights.astype(float)
    return weights.astype(complex).conj() if conjugates else weights.astype(complex)


def _scaled(x: ndarray, weight: Number) -> ndarray:
    return x if weight == 1 else x * weight


def weighted_line(x: ndarray, weights: HostArray, window: Window, cval: Number) -> ndarray:
    """The correlation with a vector of weights, in the working type."""
    dtype = working_dtype(x, weights.dtype.kind == "c")
    views, taps = shifted(window.extend(x, cval, dtype), window.sizes), weights.tolist()
    middle = len(taps) // 2
    # Taps of one magnitude on either side of the middle share a multiplication.
    for pair, sign in ((operator.add, 1), (operator.sub, -1)):
        if len(taps) % 2 and all(taps[at] == sign * taps[~at] for at in range(middle)):
            sides = (_scaled(pair(views[at], views[~at]), taps[at]) for at in range(middle))
            return sum(sides, _scaled(views[middle], taps[middle]))
    return total(_scaled(views[at], taps[at]) for at in range(-1, len(taps) - 1))


def _line(
    input: ArrayLike,
    weights: ArrayLike,
    axis: int,
    output: Output,
    mode: str,
    cval: Number,
    origin: int,
    flips: bool,
) -> Any:
    x, taps = image_of(input, output), _weights(weights, not flips)
    if taps.ndim != 1:
        raise ArgumentError(f"weights must have one dimension, not {taps.ndim}")
    window = kernel_window(x, taps, operator.index(axis), origin, mode)
    dtype = output_dtype(output, x, taps.dtype.kind == "c")
    taps, window = (taps[::-1], window.flipped()) if flips else (taps, window)
    return deliver(weighted_line(x, taps, window, cval), output, dtype, x)


def correlate1d(
    input: ArrayLike,
    weights: ArrayLike,
    axis: int = -1,
    output: Output = None,
    mode: str = "reflect",
    cval: Number = 0.0,
    origin: int = 0,
) -> Any:
    """Each element's neighbours along `axis`, times the conjugated `weights`, and summed."""
    return _line(input, weights, axis, output, mode, cval, origin, False)


def convolve1d(
    input: ArrayLike,
    weights: ArrayLike,
    axis: int = -1,
    output: Output = None,
    mode: str = "reflect",
    cval: Number = 0.0,
    origin: int = 0,
) -> Any:
    """Each element's neighbours along `axis`, times the reversed `weights`, and summed."""
    return _line(input, weights, axis, output, mode, cval, origin, True)


def _box(
    input: ArrayLike,
    weights: ArrayLike,
    output: Output,
    mode: str,
    cval: Number,
    origin: PerAxis,
    axes: Ints | None,
    flips: bool,
) -> Any:
    x, kernel = image_of(input, output), _weights(weights, not flips)
    window, is_complex = kernel_window(x, kernel, axes, origin, mode), kernel.dtype.kind == "c"
    dtype, taps = output_dtype(output, x, is_complex), kernel.ravel().tolist()
    taps, window = (taps[::-1], window.flipped()) if flips else (taps, window)
    views = shifted(window.extend(x, cval, working_dtype(x, is_complex)), window.sizes)
    # SciPy leaves out weights that are zero or nearly so, and with them any NaN that they meet.
    kept = [at for at, tap in enumerate(taps) if abs(tap) > 2**-52]
    found = total(_scaled(views[at], taps[at]) for at in kept) if kept else np.zeros_like(x)
    return deliver(found, output, dtype, x)


def correlate(
    input: ArrayLike,
    weights: ArrayLike,
    output: Output = None,
    mode: str = "reflect",
    cval: Number = 0.0,
    origin: PerAxis = 0,
    *,
    axes: Ints | None = None,
) -> Any:
    """Each element's neighbourhood, times the conjugated `weights`, and summed.

    >>> correlate([0, 0, 1, 0, 0], [1, 2, 3])
    array([0, 3, 2, 1, 0])
    """
    return _box(input, weights, output, mode, cval, origin, axes, False)


def convolve(
    input: ArrayLike,
    weights: ArrayLike,
    output: Output = None,
    mode: str = "reflect",
    cval: Number = 0.0,
    origin: PerAxis = 0,
    *,
    axes: Ints | None = None,
) -> Any:
    """Each element's neighbourhood, times `weights` reversed along each axis, and summed.

    >>> convolve([0, 0, 1, 0, 0], [1, 2, 3])
    array([0, 1, 2, 3, 0])
    """
    return _box(input, weights, output, mode, cval, origin, axes, True)


def _separable(
    x: ndarray, passes: Iterable[tuple[int, ArrayLike, str]], output: Output, cval: Number
) -> Any:
    """Correlates along each `(axis, weights, mode)` in turn."""
    found, dtype = x, output_dtype(output, x)
    for axis, weights, mode in passes:
        window = Window.over(x, [axis], len(weights), 0, mode)
        found = converted(weighted_line(found, numpy.asarray(weights), window, cval), dtype)
    return deliver(found, output, dtype, x)


def _bell(sigma: float, order: int, truncate: float, radius: int | None) -> HostArray:
    """The weights that convolve with a Gaussian's derivative of this `order`."""
    radius = int(truncate * float(sigma) + 0.5) if radius is None else radius
    if not isinstance(radius, int | numpy.integer) or radius < 0:
        raise ValueError(f"the radius must be an integer of at least 0, not {radius!r}")
    if operator.index(order) < 0:
        raise ValueError(f"the order must not be negative: {order}")
    places, variance = numpy.arange(radius, -radius - 1, -1), float(sigma) * float(sigma)
    bell = numpy.exp(-0.5 / variance * places**2)
    # Each derivative follows from the two before it, by the recurrence of Hermite's polynomials.
    earlier, factor = numpy.zeros_like(bell), numpy.ones_like(bell)
    for done in range(order):
        earlier, factor = factor, (places * factor + done * earlier) * (-1 / variance)
    weights: HostArray = factor * (bell / bell.sum())
    return weights


def gaussian_filter1d(
    input: ArrayLike,
    sigma: float,
    axis: int = -1,
    order: int = 0,
    output: Output = None,
    mode: str = "reflect",
    cval: Number = 0.0,
    truncate: float = 4.0,
    *,
    radius: int | None = None,
) -> Any:
    """`gaussian_filter` along one axis."""
    return correlate1d(input, _bell(sigma, order, truncate, radius), axis, output, mode, cval)


def gaussian_filter(
    input: ArrayLike,
    sigma: PerAxis,
    order: PerAxis = 0,
    output: Output = None,
    mode: PerAxis = "reflect",
    cval: Number = 0.0,
    truncate: float = 4.0,
    *,
    radius: PerAxis = None,
    axes: Ints | None = None,
) -> Any:
    """Convolves with a Gaussian of deviation `sigma`, or with its derivative of some `order`.

    The kernel ends `radius` elements from its middle, or else at `truncate` deviations.

    >>> gaussian_filter([0.0, 0, 10, 0, 0], sigma=1).round(1)
    array([0.6, 2.4, 4. , 2.4, 0.6])
    """
    x = image_of(input, output)
    chosen = axes_of(axes, x.ndim)
    named = {"sigma": sigma, "order": order, "radius": radius, "mode": mode}
    columns = (per_axis(given, len(chosen), name) for name, given in named.items())
    passes = [
        (axis, _bell(deviation, derivative, truncate, reach), border)
        for axis, deviation, derivative, reach, border in zip(chosen, *columns, strict=True)
        if deviation > 1e-15
    ]
    return _separable(x, passes, output, cval)


def _edges(
    input: ArrayLike, middle: int, axis: int, output: Output, mode: PerAxis, cval: Number
) -> Any:
    x = image_of(input, output)
    axis, modes = normalize_axis_index(axis, x.ndim), per_axis(mode, x.ndim, "mode")
    across = [(other, [1, middle, 1], modes[other]) for other in range(x.ndim) if other != axis]
    return _separable(x, [(axis, [-1, 0, 1], modes[axis]), *across], output, cval)


def sobel(
    input: ArrayLike,
    axis: int = -1,
    output: Output = None,
    mode: PerAxis = "reflect",
    cval: Number = 0.0,
) -> Any:
    """The central difference along `axis`, smoothed by 1, 2, 1 along each other axis.

    >>> sobel([0, 0, 1, 1])
    array([0, 1, 1, 0])
    """
    return _edges(input, 2, axis, output, mode, cval)


def prewitt(
    input: ArrayLike,
    axis: int = -1,
    output: Output = None,
    mode: PerAxis = "reflect",
    cval: Number = 0.0,
) -> Any:
    """The central difference along `axis`, smoothed by 1, 1, 1 along each other axis."""
    return _edges(input, 1, axis, output, mode, cval)


def laplace(
    input: ArrayLike,
    output: Output = None,
    mode: PerAxis = "reflect",
    cval: Number = 0.0,
    *,
    axes: Ints | None = None,
) -> Any:
    """The sum of the second differences along each axis.

    >>> laplace([0, 0, 1, 0, 0])
    array([ 0,  1, -2,  1,  0])
    """
    x = image_of(input, output)
    chosen, dtype = axes_of(axes, x.ndim), output_dtype(output, x)
    window = Window.over(x, chosen, 3, 0, mode)
    wide = window.extend(x, cval, working_dtype(x))
    middle = [slice(1, -1) if size > 1 else slice(None) for size in window.sizes]

    def difference(axis: int) -> ndarray:
        before, after = (
            wide[(*middle[:axis], it, *middle[axis + 1 :])] for it in (slice(-2), slice(2, None))
        )
        return (wide[tuple(middle)] * -2 + (before + after)).astype(dtype, copy=False)

    return deliver(total(map(difference, chosen)) if chosen else x, output, dtype, x)


def _derivatives(
    x: ndarray, order: int, axes: tuple[int, ...], mode: PerAxis, **options: Any
) -> list[ndarray]:
    """The Gaussian derivative of this `order` along each of `axes`, each with its own mode."""
    return [
        gaussian_filter(
            x, order=[order * (axis == it) for it in range(x.ndim)], mode=border, **options
        )
        for axis, border in zip(axes, per_axis(mode, len(axes), "mode"), strict=True)
    ]


def gaussian_laplace(
    input: ArrayLike,
    sigma: PerAxis,
    output: Output = None,
    mode: PerAxis = "reflect",
    cval: Number = 0.0,
    *,
    axes: Ints | None = None,
    **kwargs: Any,
) -> Any:
    """The sum of the second Gaussian derivatives. Other keywords are `gaussian_filter`'s."""
    x = image_of(input, output)
    chosen, dtype = axes_of(axes, x.ndim), output_dtype(output, x)
    sigmas = dict(zip(chosen, per_axis(sigma, len(chosen), "sigma"), strict=True))
    sigma = [sigmas.get(axis, 0) for axis in range(x.ndim)]
    parts = _derivatives(x, 2, chosen, mode, sigma=sigma, output=dtype, cval=cval, **kwargs)
    return deliver(total(parts or [x]), output, dtype, x)


def gaussian_gradient_magnitude(
    input: ArrayLike,
    sigma: PerAxis,
    output: Output = None,
    mode: PerAxis = "reflect",
    cval: Number = 0.0,
    *,
    axes: Ints | None = None,
    **kwargs: Any,
) -> Any:
    """The length of the Gaussian gradient. Other keywords are `gaussian_filter`'s.

    As in SciPy, `axes` chooses the components, but every axis is smoothed.
    """
    x = image_of(input, output)
    chosen, dtype = axes_of(axes, x.ndim), output_dtype(output, x)
    parts = _derivatives(x, 1, chosen, mode, sigma=sigma, output=dtype, cval=cval, **kwargs)
    return deliver(np.sqrt(total(it * it for it in parts)) if parts else x, output, dtype, x)


def uniform_filter(
    input: ArrayLike,
    size: PerAxis = 3,
    output: Output = None,
    mode: PerAxis = "reflect",
    cval: Number = 0.0,
    origin: PerAxis = 0,
    *,
    axes: Ints | None = None,
) -> Any:
    """The mean of a box of `size` elements around each one.

    >>> uniform_filter([0.0, 0.0, 3.0, 0.0, 0.0], size=3)
    array([0., 1., 1., 1., 0.])
    """
    found = x = image_of(input, output)
    dtype = output_dtype(output, x)
    for axis, window in lines(x, axes, size, origin, mode):
        wide, count = window.extend(found, cval, working_dtype(x)), window.sizes[axis]
        found = converted(running(operator.add, wide, axis, count) / count, dtype)
    return deliver(found, output, dtype, x)


def uniform_filter1d(
    input: ArrayLike,
    size: int,
    axis: int = -1,
    output: Output = None,
    mode: str = "reflect",
    cval: Number = 0.0,
    origin: int = 0,
) -> Any:
    """The mean of `size` elements around each one along `axis`."""
    return uniform_filter(input, line_size(size), output, mode, cval, origin, axes=axis)
