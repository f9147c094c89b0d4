"""Arrays as text. NumPy does the formatting, and only the elements that it shows are fetched."""

from collections.abc import Callable

import numpy

from . import _native
from ._native import ndarray
from ._typing import HostArray


def _text(x: ndarray, format: Callable[[HostArray], str]) -> str:
    options = numpy.get_printoptions()
    if x.size <= options["threshold"]:
        return format(_native.download(x))
    shown, edge = x, options["edgeitems"]
    for axis, extent in enumerate(x.shape):
        if extent > 2 * edge + 1:
            # One more than is shown, so that NumPy still has something to leave out.
            lead = (slice(None),) * axis
            ends = [
                shown[(*lead, end)] for end in (slice(edge + 1), slice(extent - max(edge, 1), None))
            ]
            shown = _native.concat(ends, axis)
    with numpy.printoptions(threshold=0):
        return format(_native.download(shown)).replace(f"shape={shown.shape}", f"shape={x.shape}")


def represent(self: ndarray) -> str:
    """The array as NumPy's `repr` gives it."""
    return _text(self, repr)


def show(self: ndarray) -> str:
    """The array as NumPy's `str` gives it."""
    return _text(self, str)


def format_array(self: ndarray, format_spec: str) -> str:
    """An array with no axes formats as its number; any other only as its `str`."""
    if self.ndim == 0:
        return format(_native.download(self), format_spec)
    return object.__format__(self, format_spec)
