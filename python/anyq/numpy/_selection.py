"""Reading and writing elements by masks, by conditions and by flat positions."""

import functools
import itertools
import math
import operator
from collections.abc import Iterator, Sequence
from typing import Any, Self

import numpy
from numpy.lib.array_utils import normalize_axis_index

from . import _native
from ._creation import arange, asarray
from ._dtypes import result_type
from ._editing import resize
from ._elementwise import where as choose_by
from ._indexing import positions
from ._native import asarrays, ndarray, operands
from ._support import (
    SCALARS,
    along,
    check_cast,
    coerced,
    into,
    is_ours,
    on_host,
    placement_of,
    portable,
    writable,
)
from ._typing import ArrayLike, Ints

__all__ = [
    "choose",
    "compress",
    "copyto",
    "extract",
    "fill_diagonal",
    "flatiter",
    "place",
    "put",
    "putmask",
    "ravel_multi_index",
    "select",
    "unravel_index",
]


def _within(x: ndarray, indices: ArrayLike, extent: int, mode: str) -> ndarray:
    """As `positions`, but with `"raise"` even a negative index is out of range."""
    found = positions(x, indices, extent, mode)
    if mode == "raise" and ((found < 0) | (found >= extent)).any():
        raise ValueError(f"an index is not in the range from 0 to {extent - 1}")
    return found


def choose(
    a: ArrayLike, choices: ArrayLike, out: ndarray | None = None, mode: str = "raise"
) -> ndarray:
    """At each position, the element of the array among `choices` that `a` names there."""
    index, *options = operands(a, *choices)
    if not options:
        raise ValueError("there must be at least one choice")
    index = coerced(asarrays(index, *options)[0], *options)
    # Python's numbers take the type of the arrays among the choices.
    dtype = portable(result_type(*options))
    options = [
        coerced(asarray(it, dtype, like=None if is_ours(it) else index), index) for it in options
    ]
    index = _within(index, index, len(options), mode)
    index, *options = _native.broadcast_arrays([index, *options])
    chosen = _native.take_along_axis_clipped(_native.stack(options, 0), index[None], 0)
    return into(out, chosen[0, ...], "unsafe")


def choose_method(
    self: ndarray, *choices: ArrayLike, out: ndarray | None = None, mode: str = "raise"
) -> ndarray:
    """Picks from `choices`, which may be separate arguments: see :func:`choose`."""
    return choose(self, choices[0] if len(choices) == 1 else choices, out, mode)


def select(
    condlist: Sequence[ArrayLike], choicelist: Sequence[ArrayLike], default: ArrayLike = 0
) -> ndarray:
    """At each position, the choice of the first condition that holds there, or else `default`.

    >>> x = np.array([-5, 0, 5])
    >>> np.select([x < 0, x > 0], [-1, 1], default=0)
    array([-1,  0,  1])
    """
    if len(condlist) != len(choicelist) or not len(condlist):
        raise ValueError("there must be as many conditions as choices, and at least one")
    given = operands(*condlist, *choicelist, default)
    conditions = asarrays(*given)[: len(condlist)]
    if any(condition.dtype != bool for condition in conditions):
        raise TypeError("each condition must be an array of booleans")
    *choices, default = given[len(condlist) :]
    result = asarray(
        default, result_type(*conditions, *choices, default), **placement_of(conditions[0])
    )
    for condition, choice in zip(conditions[::-1], choices[::-1], strict=True):
        result = choose_by(condition, choice, result)
    return result


def compress(
    condition: ArrayLike, a: ArrayLike, axis: int | None = None, out: ndarray | None = None
) -> ndarray:
    """The entries along `axis`, or the elements, at which the vector `condition` is true."""
    mask, x = asarrays(condition, a)
    if mask.ndim != 1:
        raise ValueError(f"the condition must be a vector, not of shape {mask.shape}")
    if axis is None or not x.ndim:
        x = x.reshape(-1)
    axis = normalize_axis_index(axis or 0, x.ndim)
    if mask.size > x.shape[axis]:
        return x.take(_native.flatnonzero(mask), axis, out)  # It checks that the rest is false.
    entries = x[along(axis, slice(mask.size))]
    return into(out, entries[along(axis, mask.astype(bool, copy=False))])


def compress_method(
    self: ndarray, condition: ArrayLike, axis: int | None = None, out: ndarray | None = None
) -> ndarray:
    """The entries along `axis` at which `condition` is true. See :func:`compress`."""
    return compress(condition, self, axis, out)


def extract(condition: ArrayLike, arr: ArrayLike) -> ndarray:
    """The elements at whose positions in row-major order `condition` is true."""
    mask, x = asarrays(condition, arr)
    return compress(mask.reshape(-1), x)


def _put_flat(x: ndarray, key: object, values: ArrayLike) -> None:
    """`x.reshape(-1)[key] = values`, whether or not that is a view."""
    flat = x.reshape(-1)
    if not x.flags.writeable:
        raise ValueError("the array is read-only")
    flat[key] = values
    if not _native.may_share_memory(flat, x):
        x[...] = flat.reshape(x.shape)


def _values_for(x: ndarray, values: ArrayLike) -> ndarray:
    return asarray(values, x.dtype, **placement_of(x)).reshape(-1)


def put(
    a: ndarray, ind: ArrayLike, v: ArrayLike, mode: str = "raise", *, axis: int | None = None
) -> None:
    """Writes `v`, repeated as needed, at the positions `ind` in row-major order.

    With `axis`, it writes where :func:`take` would read, and `v` broadcasts.

    >>> x = np.zeros(4, dtype=int)
    >>> np.put(x, [0, 3], [7, 9])
    >>> x
    array([7, 0, 0, 9])
    """
    x = writable(a)
    if axis is not None:
        axis = normalize_axis_index(axis, x.ndim)
        x[along(axis, positions(x, ind, x.shape[axis], mode))] = v
    elif (values := _values_for(x, v)).size:
        places = positions(x, ind, x.size, mode).reshape(-1)
        _put_flat(
            x, places, values if values.size in (1, places.size) else resize(values, places.size)
        )


def _mask_for(x: ndarray, mask: ArrayLike) -> ndarray:
    found = asarrays(x, mask)[1]
    if found.size != x.size:
        raise ValueError(f"the mask has {found.size} elements, and the array {x.size}")
    return found.astype(bool, copy=False).reshape(x.shape)


def _safe_values(x: ndarray, values: ArrayLike) -> ndarray:
    """As `_values_for`, but an array's type must convert without loss. Numbers need not."""
    if isinstance(values, ndarray | numpy.ndarray):
        check_cast("the values", values.dtype, x.dtype, "safe")
    return _values_for(x, values)


def place(arr: ndarray, mask: ArrayLike, vals: ArrayLike) -> None:
    """Writes `vals` in turn, and again from the start, at the positions where `mask` is true."""
    chosen, values = _mask_for(writable(arr), mask), _safe_values(arr, vals)
    count = int(_native.count_nonzero(chosen, None, False))
    if count and not values.size:
        raise ValueError("there are no values to place")
    if count:
        arr[chosen] = values[:count] if values.size >= count else resize(values, count)


def putmask(a: ndarray, /, mask: ArrayLike, values: ArrayLike) -> None:
    """Where `mask` is true, writes the element at the same position of `values`, repeated."""
    chosen, values = _mask_for(writable(a), mask), _safe_values(a, values)
    if values.size:
        a[...] = choose_by(
            chosen, values[0, ...] if values.size == 1 else resize(values, a.shape), a
        )


def copyto(
    dst: ndarray, src: ArrayLike, casting: str = "same_kind", where: ArrayLike = True
) -> None:
    """Writes `src`, which broadcasts, to the elements of `dst` at which `where` is true.

    >>> x = np.array([-1, 2, -3])
    >>> np.copyto(x, 0, where=x < 0)
    >>> x
    array([0, 2, 0])
    """
    if not isinstance(src, ndarray):
        src = operands(writable(dst), src)[1]
    own = src.dtype if hasattr(src, "dtype") else numpy.result_type(writable(dst).dtype, src)
    check_cast("the source", own, writable(dst).dtype, casting)
    if where is not True:
        check_cast("where", getattr(where, "dtype", bool), bool, "safe")
        mask = _native.broadcast_to(asarrays(dst, where)[1], dst.shape)
        src = choose_by(mask, asarray(src, dst.dtype, **placement_of(dst)), dst)
    dst[...] = src


def fill_diagonal(a: ndarray, val: ArrayLike, wrap: bool = False) -> None:
    """Writes `val`, repeated, on the main diagonal. With `wrap`, it restarts in a tall matrix.

    >>> m = np.zeros((2, 2), dtype=int)
    >>> np.fill_diagonal(m, 7)
    >>> m
    array([[7, 0],
           [0, 7]])
    """
    x = writable(a)
    if x.ndim < 2 or (x.ndim > 2 and len(set(x.shape)) > 1):
        raise ValueError(f"an array of shape {x.shape} has no main diagonal")
    step = sum(x.shape[1] ** power for power in range(x.ndim))
    end = x.size if wrap or x.ndim > 2 else min(x.size, x.shape[1] ** 2)
    flatiter(x)[:end:step] = val


def _extents(shape: Ints, order: str | None) -> list[int]:
    """The extents from the fastest axis to the slowest."""
    if order not in ("C", "F", "c", "f", None):
        raise ValueError(f"order is 'C' or 'F', not {order!r}")
    extents = [
        operator.index(extent)
        for extent in (shape if type(shape) is tuple else numpy.atleast_1d(on_host(shape)))
    ]
    if math.prod(extents) >= 2**63:
        raise ValueError(f"an array of shape {shape} would be too large")
    return extents[::-1] if order not in ("F", "f") else extents


def ravel_multi_index(
    multi_index: ArrayLike, dims: Ints, mode: str | Sequence[str] = "raise", order: str | None = "C"
) -> ndarray:
    """The flat positions, counted in `order`, of the given coordinates in an array of `dims`.

    >>> np.ravel_multi_index(([0, 1], [2, 0]), (2, 3))
    array([2, 3])
    """
    extents, coordinates = _extents(dims, order), asarrays(*multi_index)
    modes = [mode] * len(extents) if isinstance(mode, str) else mode
    if not len(coordinates) == len(modes) == len(extents):
        raise ValueError(f"there must be coordinates and a mode for each of {len(extents)} axes")
    axes = list(zip(coordinates, modes, strict=True))[:: -1 if order not in ("F", "f") else 1]
    terms = (
        _within(x, x, extents[at], its_mode).astype(int, copy=False) * math.prod(extents[:at])
        for at, (x, its_mode) in enumerate(axes)
    )
    return functools.reduce(operator.add, terms)


def unravel_index(indices: ArrayLike, shape: Ints, order: str | None = "C") -> tuple[ndarray, ...]:
    """The coordinates of flat positions, counted in `order`, in an array of `shape`.

    >>> np.unravel_index([2, 3], (2, 3))
    (array([0, 1]), array([2, 0]))
    """
    extents, x = _extents(shape, order), indices
    if not (type(x) in SCALARS and x.dtype == "int64" and 0 <= x < math.prod(extents)):
        (x,) = asarrays(indices)
        x = _within(x, x, math.prod(extents), "raise").astype(int, copy=False)
    coordinates = [x // math.prod(extents[:at]) % extent for at, extent in enumerate(extents)]
    return tuple(coordinates[::-1] if order not in ("F", "f") else coordinates)


class flatiter:
    """An array's elements in row-major order, to iterate over, read and write: `x.flat`."""

    def __init__(self, base: ndarray) -> None:
        self.base, self.index = writable(base), 0
        self._rest: Iterator[ndarray] | None = None

    @property
    def coords(self) -> tuple[int, ...]:
        """The coordinates of the next element."""
        shape = self.base.shape
        return tuple(
            self.index // math.prod(shape[at + 1 :]) % (n if at else n + 1)
            for at, n in enumerate(shape)
        )

    def __len__(self) -> int:
        return self.base.size

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> ndarray:
        if self._rest is None:
            places = itertools.product(*map(range, self.base.shape))
            self._rest = map(self.base.__getitem__, places)
        element = next(self._rest)
        self.index += 1
        return element

    def __getitem__(self, key: object) -> ndarray:
        if (coordinates := self._coordinates(key)) is not None:
            return self.base[coordinates]
        return self.base.reshape(-1)[key].copy()

    def _coordinates(self, key: object) -> tuple[int, ...] | None:
        """Those of the one element that `key` names, if it is an integer within range."""
        size = self.base.size
        if type(key) is bool or not isinstance(key, int | numpy.integer) or not -size <= key < size:
            return None
        rest, found = int(key) % size, []
        for extent in self.base.shape[::-1]:
            found.append(rest % extent)
            rest //= extent
        return tuple(found[::-1])

    def __setitem__(self, key: object, values: ArrayLike) -> None:
        x = self.base
        if numpy.isscalar(values) and (coordinates := self._coordinates(key)) is not None:
            x[coordinates] = values
        elif isinstance(key, slice):
            put(x, arange(*key.indices(x.size), **placement_of(x)), values)
        else:
            put(x, arange(x.size, **placement_of(x))[key], values)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return numpy.asarray(self.copy(), dtype)

    def copy(self) -> ndarray:
        """The elements as a new vector."""
        return self.base.flatten()


def set_flat(self: ndarray, values: ArrayLike) -> None:
    """Sets every element, from `values` repeated."""
    flatiter(self)[:] = values
