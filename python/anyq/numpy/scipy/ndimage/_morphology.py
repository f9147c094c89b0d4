"""Erosion and dilation of binary images.

`structure` marks the neighbours that count, by default those that share a face. `iterations` below
1 repeat until nothing changes. Only the elements that `mask` marks may change, and `border_value`
lies beyond the edges. `brute_force` chooses between two algorithms of SciPy's with one result.
The result is boolean unless `output` is an array.
"""

import functools
import itertools
import operator
from typing import Any

import numpy

from .... import numpy as np
from ..._native import asarrays, ndarray
from ..._support import axes_of
from ..._typing import ArrayLike, HostArray, Ints
from .._stencils import shifted
from ._arguments import (
    ArgumentError,
    Output,
    PerAxis,
    deliver,
    host_array,
    image_of,
    kernel_window,
)


def _structure(rank: int, connectivity: int) -> HostArray:
    distances = abs(numpy.indices((3,) * max(rank, 0)) - 1).sum(0)
    return numpy.asarray(distances <= max(connectivity, 1))


def generate_binary_structure(rank: int, connectivity: int) -> ndarray:
    """Marks the neighbours in `rank` dimensions that are off along at most `connectivity` axes."""
    return np.asarray(_structure(rank, connectivity))


def _morph(
    dilates: bool,
    input: ArrayLike,
    structure: ArrayLike,
    iterations: int,
    mask: ArrayLike,
    output: Output,
    border_value: int,
    origin: PerAxis,
    axes: Ints | None,
) -> Any:
    x = image_of(input, output)
    if x.dtype.kind == "c":
        raise TypeError("a binary image cannot be complex")
    if structure is None:
        structure = _structure(len(axes_of(axes, x.ndim)), 1)
    marks = host_array(structure).astype(bool)
    window = kernel_window(x, marks, axes, origin, "constant")
    marks, window = (marks.ravel()[::-1], window.flipped()) if dilates else (marks.ravel(), window)
    if mask is not None and (mask := asarrays(x, mask)[1]).shape != x.shape:
        raise ArgumentError(f"the mask has shape {mask.shape}, but the input has {x.shape}")

    def step(image: ndarray) -> ndarray:
        views = shifted(window.extend(image, bool(border_value)), window.sizes)
        chosen = list(itertools.compress(views, marks)) or [np.full_like(image, not dilates)]
        result: ndarray = functools.reduce(operator.or_ if dilates else operator.and_, chosen)
        return result if mask is None else np.where(mask, result, image)

    found = x.astype(bool, copy=False)
    for _ in range(operator.index(iterations)):
        found = step(found)
    if iterations < 1:
        # Without its middle a structure may cycle. Comparing with the image at each power of two of
        # steps finds any cycle (Brent's method).
        landmark = found
        for done in itertools.count(1):
            found, earlier = step(found), found
            if not (found != earlier).any():
                break
            if not marks[numpy.ravel_multi_index(window.middle(), window.sizes)]:
                if not (found != landmark).any():
                    raise ArgumentError("the image never stops changing; give iterations")
                landmark = landmark if done & (done - 1) else found
    is_array = isinstance(output, ndarray | numpy.ndarray)
    return deliver(found, output, output.dtype if is_array else found.dtype, x)


def binary_erosion(
    input: ArrayLike,
    structure: ArrayLike = None,
    iterations: int = 1,
    mask: ArrayLike = None,
    output: Output = None,
    border_value: int = 0,
    origin: PerAxis = 0,
    brute_force: bool = False,
    *,
    axes: Ints | None = None,
) -> Any:
    """Marks the elements at which `structure` lies wholly on nonzero elements.

    >>> binary_erosion([0, 1, 1, 1, 0]).astype(int)
    array([0, 0, 1, 0, 0])
    """
    return _morph(False, input, structure, iterations, mask, output, border_value, origin, axes)


def binary_dilation(
    input: ArrayLike,
    structure: ArrayLike = None,
    iterations: int = 1,
    mask: ArrayLike = None,
    output: Output = None,
    border_value: int = 0,
    origin: PerAxis = 0,
    brute_force: bool = False,
    *,
    axes: Ints | None = None,
) -> Any:
    """Marks the elements that `structure` covers when it is put on each nonzero element.

    >>> binary_dilation([0, 0, 1, 0, 0]).astype(int)
    array([0, 1, 1, 1, 0])
    """
    return _morph(True, input, structure, iterations, mask, output, border_value, origin, axes)


def binary_opening(
    input: ArrayLike,
    structure: ArrayLike = None,
    iterations: int = 1,
    output: Output = None,
    origin: PerAxis = 0,
    mask: ArrayLike = None,
    border_value: int = 0,
    brute_force: bool = False,
    *,
    axes: Ints | None = None,
) -> Any:
    """An erosion and then a dilation, which removes what is smaller than `structure`."""
    x = image_of(input, output)
    eroded = _morph(False, x, structure, iterations, mask, None, border_value, origin, axes)
    return _morph(True, eroded, structure, iterations, mask, output, border_value, origin, axes)


def binary_closing(
    input: ArrayLike,
    structure: ArrayLike = None,
    iterations: int = 1,
    output: Output = None,
    origin: PerAxis = 0,
    mask: ArrayLike = None,
    border_value: int = 0,
    brute_force: bool = False,
    *,
    axes: Ints | None = None,
) -> Any:
    """A dilation and then an erosion, which fills the holes that are smaller than `structure`."""
    x = image_of(input, output)
    dilated = _morph(True, x, structure, iterations, mask, None, border_value, origin, axes)
    return _morph(False, dilated, structure, iterations, mask, output, border_value, origin, axes)
