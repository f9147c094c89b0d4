"""`r_` and `c_`, which join what stands between their brackets."""

from typing import Any

import numpy

from . import _native
from ._creation import arange, asarray, linspace
from ._host import lent
from ._native import operands
from ._support import is_not_held, is_ours, placement_of, portable

__all__ = ["c_", "r_"]


def _span(span: slice, place: Any) -> Any:
    start = 0 if span.start is None else span.start
    if isinstance(span.step, complex | numpy.complexfloating):
        return linspace(start, span.stop, int(abs(complex(span.step))), **place)
    return arange(start, span.stop, span.step, **place)


def _grown(x: Any, ndim: int, position: int) -> Any:
    """`x` with at least `ndim` axes. Its own start at `position`, or if negative, end there."""
    if (lack := ndim - x.ndim) <= 0:
        return x
    before = position + lack + 1 if position < 0 else position
    if x.ndim and not 0 <= before <= lack:
        raise ValueError(f"{x.ndim} axes cannot be put at {position} of {ndim}")
    before = before if x.ndim else 0
    return x.reshape((1,) * before + x.shape + (1,) * (lack - before))


class _Joiner:
    """Indexed by arrays, numbers and slices, joins them: `r_[x, 0, 1:4]`, or as columns `c_[x, y]`.

    A slice is a range, or with an imaginary step, so many points up to and including its end. A
    first entry `"axis"`, `"axis,ndim"` or `"axis,ndim,position"` says along which axis to join, how
    many axes each part has at least, and where its own go among those. `"r"` and `"c"` ask for a
    `numpy.matrix`.

    >>> np.r_[0, [5, 6], 1:3]
    array([0, 5, 6, 1, 2])
    """

    def __init__(self, name: str, rule: tuple[int, int, int]) -> None:
        self._name, self._rule = name, rule

    def __reduce__(self) -> str:
        return self._name

    def __getitem__(self, key: Any) -> Any:
        items, rule = list(key) if isinstance(key, tuple) else [key], self._rule
        if isinstance(key, str):
            raise ValueError(f"{self._name} takes arrays, and not their names: {key!r}")
        if items and isinstance(items[0], str):
            if items[0] in ("r", "c"):
                return self._on_host(key)
            try:
                given = [int(it) for it in items.pop(0).split(",")]
                rule = (*given, *rule[len(given) :])[:3]  # type: ignore[assignment]
            except ValueError:
                raise ValueError(f"{key[0]!r} is not 'r', 'c' or up to three integers") from None
        for it in items:
            if isinstance(it, str):
                raise ValueError("a text that says how to join must be the first entry")
            if isinstance(it, numpy.matrix):
                return self._on_host(key)
        try:
            return self._joined(items, *rule)
        except TypeError as error:
            if not is_not_held(error):
                raise
        return self._on_host(key)

    def _on_host(self, key: Any) -> Any:
        return getattr(numpy, self._name)[lent(key, [])]

    def _joined(self, items: list[Any], axis: int, ndim: int, position: int) -> Any:
        place: Any = next((placement_of(it) for it in items if is_ours(it)), {})
        parts = [_span(it, place) if isinstance(it, slice) else it for it in items]
        if not all(type(it) in (bool, int, float, complex) for it in parts):
            parts = list(operands(*parts))
        common = numpy.result_type(*(getattr(it, "dtype", it) for it in parts))
        dtype = portable(common)
        arrays = [_grown(asarray(it, dtype, **place), ndim, position) for it in parts]
        return _native.concat(arrays, axis)


r_ = _Joiner("r_", (0, 1, -1))
c_ = _Joiner("c_", (-1, 2, 0))
