"""Iterators over the elements of arrays, in C's order. Each element waits for the device."""

import itertools
import math
from collections.abc import Iterator
from typing import Any, Self

import numpy

from . import _native
from ._native import asarrays, ndarray
from ._support import HELD
from ._typing import ArrayLike

__all__ = ["broadcast", "ndenumerate"]


def _is_held(x: ArrayLike) -> bool:
    """Whether an array of ours can hold `x`."""
    try:
        return x.dtype.char in HELD if hasattr(x, "dtype") else bool(asarrays(x))
    except TypeError:
        return False


class ndenumerate:
    """Gives the coordinates of each element, and the element."""

    def __init__(self, arr: ArrayLike) -> None:
        x = asarrays(arr)[0] if _is_held(arr) else numpy.asarray(arr)
        places, keys = (itertools.product(*map(range, x.shape)) for _ in range(2))
        self._pairs = zip(places, map(x.__getitem__, keys), strict=True)

    def __iter__(self) -> Iterator[tuple[tuple[int, ...], Any]]:
        return self._pairs  # so that a loop runs no Python code for an element

    def __next__(self) -> tuple[tuple[int, ...], Any]:
        return next(self._pairs)


class broadcast:
    """The common shape of some arrays, and an iterator over the tuples of their elements."""

    def __init__(self, *arrays: ArrayLike) -> None:
        parts = [x for it in arrays for x in (it._views if isinstance(it, broadcast) else [it])]
        self._views: tuple[Any, ...]
        if all(map(_is_held, parts)):
            self._views = _native.broadcast_arrays(asarrays(*parts))
        else:
            host = (x.asnumpy() if isinstance(x, ndarray) else x for x in parts)
            self._views = tuple(numpy.broadcast_arrays(*host))
        self.shape: tuple[int, ...] = self._views[0].shape if parts else ()
        self.ndim = self.nd = len(self.shape)
        self.size, self.numiter = math.prod(self.shape), len(parts)
        self.reset()

    def reset(self) -> None:
        """Starts again from the first elements."""
        self.index, self.iters = 0, tuple(x.flat for x in self._views)

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> tuple[Any, ...]:
        if self.index >= self.size:
            raise StopIteration
        self.index += 1
        return tuple([next(it) for it in self.iters])
