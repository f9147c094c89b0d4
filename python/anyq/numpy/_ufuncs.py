"""The class of elementwise functions, with their keywords and methods."""

import math
import warnings
from collections.abc import Callable
from typing import Any, Self

import numpy
from numpy.lib.array_utils import normalize_axis_index

from .._errors import both
from . import _native
from ._creation import arange
from ._dispatch import guard_ufunc
from ._native import asarrays, ndarray, operands, to_scalar
from ._support import (
    accumulator,
    axes_of,
    check_cast,
    check_out,
    check_subok,
    in_result_order,
    into,
    placement_of,
    reduced,
    vector,
)
from ._typing import ArrayLike, DTypeLike, Ints, Number


class ufunc(_native.Elementwise):
    """A function of each element of its operands, which broadcast and promote as in NumPy.

    A call takes the keywords `out` (where to write), `where` (a mask of the elements to write),
    `dtype` (the type to compute in), `casting` and `order`.

    `ufunc(name, nin, doc, compute, nout)` makes one of a function `compute` of `nin` operands, each
    an array or a number, that returns an array or a tuple of `nout`.

    >>> np.add.reduce([[1, 2], [3, 4]], axis=0)
    array([4, 6])
    >>> np.maximum.accumulate([1, 3, 2])
    array([1, 3, 3])
    """

    def __new__(
        cls, name: str, nin: int, doc: str, compute: Callable[..., Any] | None = None, nout: int = 1
    ) -> Self:
        return super().__new__(cls, None if compute else name)

    def __init__(
        self,
        name: str,
        nin: int,
        doc: str,
        compute: Callable[..., Any] | None = None,
        nout: int = 1,
    ) -> None:
        self.__name__, self.__doc__, self._compute = name, doc, compute
        self.nin, self.nout, self.nargs = nin, nout, nin + nout
        rules: tuple[Number, bool, bool] = (
            (None, False, False) if compute else _native.reduction_rules(name)
        )
        self.identity, self._any_order, self._one_pass = rules
        self.__module__ = "anyq.numpy"  # where a pickle looks for the name

    def __repr__(self) -> str:
        return f"<ufunc {self.__name__!r}>"

    def __reduce__(self) -> str:
        return self.__name__

    def __getattr__(self, name: str) -> Any:
        """What describes the types that it takes is that of NumPy's ufunc of the same name."""
        if name not in ("ntypes", "resolve_dtypes", "signature", "types"):
            raise AttributeError(f"a ufunc has no attribute {name!r}")
        return getattr(getattr(numpy, self.__name__), name)

    @property
    def __signature__(self) -> Any:
        import inspect  # slow to import, and only wanted here

        inputs = ["x"] if self.nin == 1 else [f"x{at + 1}" for at in range(self.nin)]
        general = list(inspect.signature(self._call).parameters.values())[1:]
        positional = [inspect.Parameter(name, inspect.Parameter.POSITIONAL_ONLY) for name in inputs]
        return inspect.Signature(positional + general)

    @guard_ufunc
    def _call(
        self,
        *args: ArrayLike,
        out: Any = None,
        where: ArrayLike = True,
        casting: str = "same_kind",
        order: str | None = "K",
        dtype: DTypeLike = None,
        subok: bool = False,
    ) -> Any:
        """Every call but the plainest of an operation of the table, which never leaves Rust."""
        if not self.nin <= len(args) <= (self.nargs if out is None else self.nin):
            raise TypeError(f"{self.__name__} takes {self.nin} operands, not {len(args)}")
        inputs, outs = args[: self.nin], args[self.nin :]
        check_subok(subok, *inputs)
        if outs and self.__name__ in ("maximum", "minimum"):
            message = f"a third argument of {self.__name__} is deprecated; it means out="
            warnings.warn(message, DeprecationWarning, stacklevel=3)
        if out is not None and out is not ...:
            if self.nout > 1 and not isinstance(out, tuple):
                raise TypeError(f"'out' must be a tuple of arrays, one for each of {self.nout}")
            outs = out if isinstance(out, tuple) else (out,)
            if len(outs) != self.nout:
                raise ValueError(f"out must have {self.nout} entries, not {len(outs)}")
        given = [check_out(it) for it in outs if it is not None]
        inputs = operands(*inputs, *given)[: self.nin]
        if not any(isinstance(x, ndarray) for x in inputs):
            inputs = asarrays(*inputs, *given)[: self.nin]
        if dtype is not None or casting != "same_kind":
            inputs = self._converted(inputs, dtype, casting)
        elif given and where is True and not self._compute:
            self._into(inputs, given[0], casting)
            return given[0]
        results = (self._compute or self)(*inputs)
        results = results if self.nout > 1 else (results,)
        if dtype is not None and results[0].dtype != _native.dtype_for(dtype, results[0]):
            raise TypeError(f"{self.__name__} cannot give {numpy.dtype(dtype)} for these operands")
        outs += (None,) * (self.nout - len(outs))
        if given and self.nout > 1:  # an output broadcasts the results that have none, too
            results = [_native.broadcast_to(it, given[0].shape).copy() for it in results]
        results = [
            in_result_order(_masked(x, where), order, inputs)
            if it is None
            else write_out(it, x, where, casting)
            for x, it in zip(results, outs, strict=True)
        ]
        if out is not ...:
            results = [
                to_scalar(x) if it is None else x for x, it in zip(results, outs, strict=True)
            ]
        return tuple(results) if self.nout > 1 else results[0]

    def _converted(
        self, inputs: tuple[Any, ...], dtype: DTypeLike, casting: str
    ) -> tuple[Any, ...]:
        """`inputs` in the types that give `dtype`, if the rule `casting` allows it."""
        anchor = next(x for x in inputs if isinstance(x, ndarray))
        dtype = None if dtype is None else _native.dtype_for(dtype, anchor)
        if self._compute:
            types = None if dtype is None else [dtype] * self.nin
        else:
            types = _native.operand_dtypes(self.__name__, inputs, dtype)
        if types is None:
            return inputs
        converted = []
        for at, (x, target) in enumerate(zip(inputs, types, strict=True)):
            own = x.dtype if hasattr(x, "dtype") else numpy.result_type(target, x)
            check_cast(f"operand {at} of {self.__name__}", own, target, casting)
            converted.append(x if own == target else asarrays(anchor, x)[1].astype(target))
        return tuple(converted)

    def _binary(self, method: str) -> None:
        if (self.nin, self.nout) != (2, 1):
            raise ValueError(f"{method} needs a function of two operands, not {self.__name__}")

    @guard_ufunc
    def reduce(
        self,
        array: ArrayLike,
        axis: Ints | None = 0,
        dtype: DTypeLike = None,
        out: ndarray | None = None,
        keepdims: bool = False,
        initial: Number = None,
        where: ArrayLike = True,
    ) -> ndarray:
        """Combines `initial` and then the elements along `axis` that `where` marks."""
        name = self.__name__
        if self._one_pass and out is None and initial is None and where is True:
            return _native.reduce(array, name, axis, dtype, keepdims)
        self._binary("reduce")
        (x,) = asarrays(array)
        dtype = accumulator(x, dtype, out)
        if not x.ndim and axis in (0, -1):
            axis = None
        if where is not True:
            if initial is None and self.identity is None:
                message = f"{name} has no identity, so `where` needs `initial`"
                raise both(ValueError, NotImplementedError)(message)
            if not self._any_order:
                raise ValueError(
                    f"the reduction of {name} depends on order, so it takes no `where`"
                )
            x = x if dtype is None else x.astype(dtype, copy=False)
            mask = _native.broadcast_to(_mask(where, x), x.shape)
            x = _select(mask, x, self._start(initial if self.identity is None else None, x))
        axes = axes_of(axis, x.ndim)
        if self._one_pass and all(x.shape[at] for at in axes):
            result = _native.reduce(x, name, axes, dtype, True)
            if initial is not None:
                result = self(self._start(initial, result), result)
        else:
            result = self._fold(self._work(x, dtype), axes, initial)
        return into(out, reduced(result, axes, keepdims), "unsafe")

    def _start(self, initial: Number, x: ndarray) -> ndarray:
        """`initial` in the type and place of `x`, or else the identity, which alone may wrap."""
        place = (None, None, None, x)
        if initial is None and self.identity == -1:
            return _native.asarray(-1, None, None, None, place).astype(x.dtype)
        number = self.identity if initial is None else initial
        return _native.asarray(number, x.dtype, None, None, place)

    def _work(self, x: ndarray, dtype: DTypeLike) -> ndarray:
        """`x` in the type in which its elements are combined."""
        if dtype is None and self._compute:
            dtype = self(x[None], x[None]).dtype
        elif dtype is None:
            dtype = _native.reduction_dtype(self.__name__, x)
        return x.astype(dtype, copy=False)

    def _fold(self, x: ndarray, axes: tuple[int, ...], initial: Number) -> ndarray:
        """A reduction by elementwise steps: by halves if the order is free, and else one by one.

        The axes are kept.
        """
        if len(axes) > 1 and not self._any_order:
            raise ValueError(f"the reduction of {self.__name__} depends on order; give one axis")
        kept = [1 if at in axes else extent for at, extent in enumerate(x.shape)]
        x = _native.moveaxis(x, axes, range(len(axes)))
        x = x.reshape(math.prod(x.shape[: len(axes)]), *kept)
        while self._any_order and (half := len(x) // 2):
            pairs = self(x[:half], x[half : 2 * half])
            x = _native.concat([pairs, x[-1:]], 0) if len(x) % 2 else pairs
        if initial is not None or self.identity is not None:
            result = _native.broadcast_to(self._start(initial, x), x.shape[1:])
        elif len(x):
            result, x = x[0], x[1:]
        else:
            raise ValueError(
                f"zero-size array to reduction operation {self.__name__} which has no identity"
            )
        for row in x:
            result = self(result, row)
        return result.copy()

    @guard_ufunc
    def accumulate(
        self, array: ArrayLike, axis: int = 0, dtype: DTypeLike = None, out: ndarray | None = None
    ) -> ndarray:
        """The running results along `axis`."""
        self._binary("accumulate")
        dtype = accumulator(array, dtype, out)
        if self._one_pass:
            return into(out, _native.scan(array, self.__name__, axis, dtype, False), "unsafe")
        result = self._work(asarrays(array)[0], dtype).copy()
        rows = _native.moveaxis(result, normalize_axis_index(axis, result.ndim), 0)
        if self._any_order:
            if self.identity is not None:
                rows[1:] = self(rows[1:], self._start(None, rows))
            for shift in (1 << bit for bit in range(max(len(rows) - 1, 0).bit_length())):
                rows[shift:] = self(rows[:-shift], rows[shift:])
        else:
            for at in range(1, len(rows)):
                rows[at : at + 1] = self(rows[at - 1 : at], rows[at : at + 1])
        return into(out, result, "unsafe")

    @guard_ufunc
    def reduceat(
        self,
        array: ArrayLike,
        indices: ArrayLike,
        axis: int = 0,
        dtype: DTypeLike = None,
        out: ndarray | None = None,
    ) -> ndarray:
        """Combines the elements along `axis` from each of `indices` up to the next, or the end.

        Where the next is not greater, the result is the one element. It waits for the device.
        """
        self._binary("reduceat")
        x, starts = asarrays(array, indices)
        if not x.ndim:
            raise TypeError("reduceat needs an array with at least one dimension")
        if vector(starts, "indices").size:
            check_cast("the indices", starts.dtype, "int64", "same_kind")
        starts, dtype = starts.astype("int64", copy=False), accumulator(x, dtype, out)
        if self._one_pass:
            return into(
                out, _native.reduce_segments(x, self.__name__, starts, axis, dtype), "unsafe"
            )
        # The other functions depend on order, so each element is combined into its segment in turn.
        rows = _native.moveaxis(self._work(x, dtype), axis, 0)
        if ((starts < 0) | (starts >= len(rows))).any():
            raise IndexError(f"an index is not in the range from 0 to {len(rows) - 1}")
        result = _native.take_clipped(rows, starts, 0)
        if starts.size:
            ends = _native.concat([starts[1:], starts[:1] * 0 + len(rows)], 0)
            further = (ends - starts - 1).clip(0, None)
            owners = _count(starts).repeat(further)
            shifts = starts + 1 - (further.cumsum() - further)
            places = _count(owners) + _native.take_clipped(shifts, owners, 0)
            self.at(result, owners, _native.take_clipped(rows, places, 0))
        return into(out, _native.moveaxis(result, 0, axis), "unsafe")

    @guard_ufunc
    def outer(self, A: ArrayLike, B: ArrayLike, /, **kwargs: Any) -> ndarray:
        """The function of every pair of an element of `A` and one of `B`, with the axes of both."""
        self._binary("outer")
        left, right = asarrays(A, B)
        return self(left[(...,) + (None,) * right.ndim], right, **kwargs)

    @guard_ufunc
    def at(self, a: ndarray, indices: object, b: ArrayLike = None, /) -> None:
        """Applies the function in place to `a[indices]`, once for each time an element is named.

        >>> x = np.zeros(3, dtype=int)
        >>> np.add.at(x, [0, 0, 2], 1)
        >>> x
        array([2, 0, 1])
        """
        if not isinstance(a, ndarray):
            raise TypeError(f"at changes an array of anyq.numpy in place, not {type(a).__name__}")
        if self.nout != 1 or self.nin != (1 if b is None else 2):
            raise ValueError(f"{self.__name__} has {self.nin} operands and {self.nout} results")
        if b is not None:
            if self._compute:
                raise TypeError(f"{self.__name__} is not one operation, so it has no `at`")
            return self._update(a, indices, b)
        if not self._compute and self._resolve((a,)) == [a.dtype] * 2:
            return self._update(a, indices, 0)
        # A function of several steps, or one that changes the type, takes a round for each repeat.
        counts = _native.create(None, 0, "int64", None, a, (None, None, None, None), False)
        _add._update(counts, indices, 1)
        repeats, named = asarrays(a, counts[indices], a[indices])[1:]
        for done in range(int(repeats.max(initial=0))):
            named = _select(repeats > done, self(named).astype(a.dtype), named)
        a[indices] = named


_add = _native.Elementwise("add")
_select = _native.Elementwise("where")


def _count(x: ndarray) -> ndarray:
    """The positions in a vector."""
    return arange(x.size, **placement_of(x))


def _mask(where: ArrayLike, x: ndarray) -> ndarray:
    """A `where` argument as an array of booleans beside `x`."""
    if hasattr(where, "dtype"):
        check_cast("where", where.dtype, bool, "safe")
    return asarrays(x, where)[1].astype(bool, copy=False)


def _masked(result: ndarray, where: ArrayLike) -> ndarray:
    """A result that has no `out`, as an array. The elements that `where` leaves out are zero."""
    return asarrays(result if where is True else _select(_mask(where, result), result, False))[0]


def write_out(out: ndarray, result: ndarray, where: ArrayLike, casting: str) -> ndarray:
    """`out`, once the elements of `result` that `where` marks have been written to it."""
    check_cast("the result", result.dtype, out.dtype, casting)
    result = _native.broadcast_to(result, out.shape)
    if where is True:
        out[...] = result
    else:
        _select._into((_mask(where, out), result.astype(out.dtype, copy=False), out), out, "no")
    return out
