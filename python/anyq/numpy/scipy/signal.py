"""Convolution and correlation in any number of dimensions.

>>> from anyq.numpy.scipy import signal
>>> signal.convolve([1, 2, 3], [1, 1]).tolist()
[1, 3, 5, 3]

`mode` keeps every overlap of the operands ("full"), only the complete ones ("valid"), or as many
from the middle as `in1` has elements ("same").
"""

import math
from collections.abc import Sequence

import numpy

from ... import numpy as np
from .. import _native
from .._native import asarrays, ndarray, to_scalar
from .._support import axes_of, inexact, on_host, placement_of, widest
from .._typing import ArrayLike, Ints, Number
from ._stencils import extended, shifted, total, windows

__all__ = ["convolve", "convolve2d", "correlate", "correlate2d", "fftconvolve"]

#: The most weights that become operations of their own. More are summed by a reduction.
_UNROLLED = 1024
_BOUNDARIES = {"fill": "constant", "wrap": "wrap", "symm": "reflect"}
_BOUNDARIES |= {"pad": "constant", "circular": "wrap", "symmetric": "reflect"}


def _operands(in1: ArrayLike, in2: ArrayLike, mode: str) -> tuple[ndarray, ndarray]:
    x, y = asarrays(in1, in2)
    if mode not in ("full", "same", "valid"):
        raise ValueError(f"mode is 'full', 'same' or 'valid', not {mode!r}")
    if x.ndim != y.ndim:
        raise ValueError(f"in1 has {x.ndim} dimensions, and in2 has {y.ndim}")
    return x, y


def _kept(first: Sequence[int], second: Sequence[int], mode: str) -> list[range]:
    """For each axis, the positions of the full convolution that `mode` keeps."""
    pairs = list(zip(first, second, strict=True))
    if mode == "full":
        return [range(n + m - 1) for n, m in pairs]
    if mode == "same":
        return [range((m - 1) // 2, (m - 1) // 2 + n) for n, m in pairs]
    if any(n < m for n, m in pairs) and any(n > m for n, m in pairs):
        raise ValueError("for mode 'valid', one operand must be at least as large along every axis")
    return [range(min(pair) - 1, max(pair)) for pair in pairs]


def _direct(
    x: ndarray, y: ndarray, kept: Sequence[range], border: str = "constant", fill: Number = 0
) -> ndarray:
    """The `kept` part of the convolution, with `x` continued by `border`."""
    dtype, taps = np.result_type(x, y), np.flip(y)
    x, taps = x.astype(dtype, copy=False), taps.astype(dtype, copy=False)
    if border == "constant" and not fill and x.size < y.size:
        x, taps = np.flip(taps), np.flip(x)
    widths = [
        (m - 1 - it.start, it.stop - n) for n, m, it in zip(x.shape, taps.shape, kept, strict=True)
    ]
    # A negative width stands for elements that no kept position reads.
    if border == "constant":
        x = x[tuple(slice(max(-before, 0), min(after, 0) or None) for before, after in widths)]
        widths = [(max(before, 0), max(after, 0)) for before, after in widths]
    if x.ndim == 1 and x.size >= taps.size:
        return _native.correlate(x, taps, *widths[0])
    wide = extended(x, widths, [border] * x.ndim, fill)
    if taps.size > min(_UNROLLED, math.prod(map(len, kept))):
        return (windows(wide, taps.shape) * taps).sum(range(x.ndim, 2 * x.ndim), dtype)
    weights = np.asnumpy(taps).ravel().tolist()
    return total(view * it for view, it in zip(shifted(wide, taps.shape), weights, strict=True))


def _fast_length(least: int) -> int:
    """The first even length from `least` that has no factor above 5."""
    odd = (a * b for a in (1, 3, 9, 27, 81) for b in (1, 5, 25))
    return min(it << max(((least - 1) // it).bit_length(), 1) for it in odd)


def _spectral(x: ndarray, y: ndarray, kept: Sequence[range], axes: Sequence[int]) -> ndarray:
    """The `kept` part along `axes` of the convolution, as a product of Fourier transforms."""
    if not axes:
        return x * y
    dtype = np.result_type(inexact(x), inexact(y), "float32")
    x, y = x.astype(dtype, copy=False), y.astype(dtype, copy=False)
    # The transform is circular. It is long enough if nothing wraps round into the kept part.
    sizes = [
        _fast_length(max(it.stop, x.shape[axis] + y.shape[axis] - 1 - it.start))
        for axis, it in zip(axes, kept, strict=True)
    ]
    forward, back = (
        (np.fft.fftn, np.fft.ifftn) if dtype.kind == "c" else (np.fft.rfftn, np.fft.irfftn)
    )
    found: ndarray = back(forward(x, sizes, axes) * forward(y, sizes, axes), sizes, axes)
    key = {axis: slice(it.start, it.stop) for axis, it in zip(axes, kept, strict=True)}
    return found[tuple(key.get(axis, slice(None)) for axis in range(x.ndim))].copy()


def fftconvolve(
    in1: ArrayLike, in2: ArrayLike, mode: str = "full", axes: Ints | None = None
) -> ndarray:
    """The convolution along `axes` by Fourier transforms. The other axes broadcast.

    >>> fftconvolve([1, 2, 3], [1, 1])
    array([1., 3., 5., 3.])
    """
    x, y = _operands(in1, in2, mode)
    if not x.ndim:
        return x * y
    if not x.size or not y.size:
        return np.empty(0, **placement_of(x))
    if not (chosen := axes_of(axes, x.ndim)):
        raise ValueError("axes must name at least one axis")
    chosen = tuple(axis for axis in sorted(chosen) if 1 not in (x.shape[axis], y.shape[axis]))
    for axis, extents in enumerate(zip(x.shape, y.shape, strict=True)):
        if axis not in chosen and 1 not in extents and extents[0] != extents[1]:
            raise ValueError(f"shapes {x.shape} and {y.shape} do not broadcast along axis {axis}")
    kept = _kept([x.shape[axis] for axis in chosen], [y.shape[axis] for axis in chosen], mode)
    found = _spectral(x, y, kept, chosen)
    if mode != "same":
        return found
    starts = [(have - want) // 2 for have, want in zip(found.shape, x.shape, strict=True)]
    return found[tuple(slice(at, at + want) for at, want in zip(starts, x.shape, strict=True))]


def _prefers_fft(x: ndarray, y: ndarray, kept: Sequence[range]) -> bool:
    products = math.prod(map(len, kept)) * min(x.size, y.size)
    points = math.prod(n + m - 1 for n, m in zip(x.shape, y.shape, strict=True))
    if products < (20 if x.ndim == 1 else 8) * points * math.log2(points) + 200_000:
        return False
    if np.result_type(x, y).kind in "fc":
        return True
    # Integers must come out exact, and must not wrap round.
    bound = math.prod(float(abs(widest(it)).max()) for it in (x, y)) * min(x.size, y.size)
    limit = 1 if (dtype := np.result_type(x, y)).kind == "b" else numpy.iinfo(dtype).max
    return bound <= min(limit, 2**-8 / float(numpy.finfo(inexact(x[:0]).dtype).eps))


def convolve(in1: ArrayLike, in2: ArrayLike, mode: str = "full", method: str = "auto") -> ndarray:
    """The sums of `in1[i] * in2[k - i]` over `i`, for each `k` that `mode` keeps.

    `method` is "direct", "fft", or "auto" for the quicker. Transforms spread rounding errors and
    NaNs over the whole result.

    >>> convolve([1, 2, 3], [1, 1])
    array([1, 3, 5, 3])
    """
    x, y = _operands(in1, in2, mode)
    if method not in ("auto", "direct", "fft"):
        raise ValueError(f"method is 'auto', 'direct' or 'fft', not {method!r}")
    if not x.ndim:
        return to_scalar(x * y)
    if not x.size or not y.size:
        raise ValueError("neither in1 nor in2 may be empty")
    kept, dtype = _kept(x.shape, y.shape, mode), np.result_type(x, y)
    if method == "direct" or (method == "auto" and not _prefers_fft(x, y, kept)):
        return _direct(x, y, kept)
    found = _spectral(x, y, kept, range(x.ndim))
    return (found if dtype.kind in "fc" else np.rint(found)).astype(dtype, copy=False)


def _reversed(y: ndarray) -> ndarray:
    return np.flip(y.conj() if y.dtype.kind == "c" else y)


def correlate(in1: ArrayLike, in2: ArrayLike, mode: str = "full", method: str = "auto") -> ndarray:
    """The cross-correlation: `convolve` with `in2` reversed and conjugated.

    >>> correlate([1, 2, 3, 4], [1, 10], mode="valid")
    array([21, 32, 43])
    """
    x, y = asarrays(in1, in2)
    return convolve(x, _reversed(y), mode, method)


def _plane(
    x: ndarray, y: ndarray, mode: str, boundary: str, fillvalue: Number, is_correlation: bool
) -> ndarray:
    if x.ndim != 2:
        raise ValueError(f"the operands must have two dimensions, not {x.ndim}")
    if boundary not in _BOUNDARIES:
        raise ValueError(f"boundary is 'fill', 'wrap' or 'symm', not {boundary!r}")
    if not x.size or not y.size:
        raise ValueError("neither in1 nor in2 may be empty")
    fill, dtype = numpy.asarray(on_host(fillvalue)), np.result_type(x, y)
    if fill.size != 1 or (fill.dtype.kind == "c" and dtype.kind != "c"):
        raise ValueError(f"fillvalue must be one number that {dtype} can hold, not {fillvalue!r}")
    kept = _kept(x.shape, y.shape, mode)
    if mode == "valid":
        return _direct(x, y, kept)
    if mode == "same" and is_correlation:  # the middle of an even kernel is on its other side
        kept = [range(m // 2, m // 2 + n) for n, m in zip(x.shape, y.shape, strict=True)]
    return _direct(x, y, kept, _BOUNDARIES[boundary], fill.astype(dtype).item())


def convolve2d(
    in1: ArrayLike,
    in2: ArrayLike,
    mode: str = "full",
    boundary: str = "fill",
    fillvalue: Number = 0,
) -> ndarray:
    """The convolution of two matrices, by direct sums.

    Beyond its edges `in1` is `fillvalue` ("fill"), repeats ("wrap") or is reflected ("symm").

    >>> convolve2d([[1, 2], [3, 4]], [[1, 1]], mode="valid").tolist()
    [[3], [7]]
    """
    return _plane(*_operands(in1, in2, mode), mode, boundary, fillvalue, False)


def correlate2d(
    in1: ArrayLike,
    in2: ArrayLike,
    mode: str = "full",
    boundary: str = "fill",
    fillvalue: Number = 0,
) -> ndarray:
    """`convolve2d` with `in2` reversed and conjugated."""
    x, y = _operands(in1, in2, mode)
    return _plane(x, _reversed(y), mode, boundary, fillvalue, True)
