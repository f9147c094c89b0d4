"""Einstein summation, as diagonal views, sums and matrix products."""

import math
import operator
import string
from collections import Counter
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import numpy

from . import _native
from ._dtypes import result_type
from ._native import asarrays, ndarray
from ._support import check_out, in_order, into
from ._typing import DTypeLike

__all__ = ["einsum", "einsum_path"]

#: A label is a position in this. The axes under an ellipsis get -1, -2 and so on, from the last.
_LETTERS = string.ascii_uppercase + string.ascii_lowercase


class _Term(NamedTuple):
    array: ndarray
    labels: list[int]

    def arranged(self, *groups: Sequence[int]) -> ndarray:
        """The array with one axis for each group of labels."""
        extent = dict(zip(self.labels, self.array.shape, strict=True))
        axes = [self.labels.index(label) for group in groups for label in group]
        shape = [math.prod(extent[label] for label in group) for group in groups]
        return _native.permute_dims(self.array, axes).reshape(shape)

    def spread(self, labels: Sequence[int]) -> ndarray:
        """A view with an axis for each of `labels`, of extent 1 for those that it lacks."""
        return self.arranged(*([label] if label in self.labels else [] for label in labels))

    def summed(self, needed: Collection[int]) -> "_Term":
        """The sum over the labels that are not needed any more."""
        axes = [at for at, label in enumerate(self.labels) if label not in needed]
        array = self.array.sum(axes, self.array.dtype) if axes else self.array
        return _Term(array, [label for label in self.labels if label in needed])


def _sublist(subscripts: str) -> str:
    """One operand's subscripts, with a single dot for the ellipsis."""
    short = subscripts.replace("...", "", 1)
    if stray := set(short) - set(_LETTERS):
        raise ValueError(f"subscripts are letters and one '...', not {min(stray)!r}")
    return subscripts.replace("...", ".")


def _spelled(sublist: Sequence[Any]) -> str:
    if any(it is not ... and not 0 <= operator.index(it) < len(_LETTERS) for it in sublist):
        raise ValueError(f"the subscripts {sublist} are not all from 0 to {len(_LETTERS) - 1}")
    return "".join("..." if it is ... else _LETTERS[it] for it in sublist)


def _split(operands: Sequence[Any]) -> tuple[str, tuple[ndarray, ...]]:
    """The subscripts as one string, and the arrays, from either form of the arguments."""
    if len(operands) < 2:
        raise ValueError("einsum needs subscripts and at least one operand")
    if isinstance(operands[0], str):
        return operands[0].replace(" ", ""), asarrays(*operands[1:])
    output = "->" + _spelled(operands[-1]) if len(operands) % 2 else ""
    return ",".join(map(_spelled, operands[1::2])) + output, asarrays(*operands[:-1:2])


def _labels(subscripts: str, hidden: int) -> list[int]:
    return [
        label
        for letter in subscripts
        for label in (range(-hidden, 0) if letter == "." else [_LETTERS.index(letter)])
    ]


def _term(subscripts: str, x: ndarray) -> _Term:
    """An operand, reduced to its diagonal where a label repeats."""
    hidden = x.ndim - len(subscripts.replace(".", ""))
    if hidden < 0 or (hidden and "." not in subscripts):
        raise ValueError(f"the subscripts {subscripts!r} do not fit an operand of shape {x.shape}")
    labels = _labels(subscripts, hidden)
    for label in (Counter(labels) - Counter(set(labels))).elements():
        first = labels.index(label)
        second = labels.index(label, first + 1)
        if x.shape[first] != x.shape[second]:
            raise ValueError(f"the axes labelled {_LETTERS[label]!r} differ in shape {x.shape}")
        x = _native.diagonal(x, 0, first, second)
        labels = [it for at, it in enumerate(labels) if at not in (first, second)] + [label]
    return _Term(x, labels)


def _parse(subscripts: str, arrays: Sequence[ndarray]) -> tuple[list[_Term], list[int]]:
    """The terms, in which each label has one extent, and the labels of the result."""
    inputs, arrow, output = subscripts.partition("->")
    sublists = [_sublist(text) for text in inputs.split(",")]
    if len(sublists) != len(arrays):
        raise ValueError(f"the subscripts name {len(sublists)} operands, not {len(arrays)}")
    terms = [_term(*pair) for pair in zip(sublists, arrays, strict=True)]
    extents: dict[int, int] = {}
    for array, labels in terms:
        for label, extent in zip(labels, array.shape, strict=True):
            (extents[label],) = numpy.broadcast_shapes(extents.get(label, 1), extent)
    if not arrow:
        output = "..." + "".join(letter for letter in _LETTERS if inputs.count(letter) == 1)
    hidden = sum(label < 0 for label in extents)
    result = _labels(_sublist(output), hidden)
    if (
        len(set(result)) < len(result)
        or set(result) - set(extents)
        or (hidden and -1 not in result)
    ):
        raise ValueError(f"the output of {subscripts!r} repeats or invents a label, or lacks '...'")
    for at, (array, labels) in enumerate(terms):
        # An axis that broadcasts is as good as none.
        kept = [it for it, n in zip(labels, array.shape, strict=True) if n == extents[it]]
        terms[at] = _Term(array.reshape([extents[label] for label in kept]), kept)
    return terms, result


def _contract(a: _Term, b: _Term, needed: Collection[int]) -> _Term:
    """The product of two terms, summed over the labels that are not needed."""
    a, b = a.summed({*needed, *b.labels}), b.summed({*needed, *a.labels})
    batch = [label for label in a.labels if label in b.labels and label in needed]
    inner = [label for label in a.labels if label not in needed]
    rows = [label for label in a.labels if label not in b.labels]
    columns = [label for label in b.labels if label not in a.labels]
    labels = batch + rows + columns
    if not inner or not (rows or columns):
        labels += inner
        return _Term(a.spread(labels) * b.spread(labels), labels).summed(needed)
    product = _native.matmul(a.arranged(batch, rows, inner), b.arranged(batch, inner, columns))
    extent = dict(zip(a.labels + b.labels, a.array.shape + b.array.shape, strict=True))
    return _Term(product.reshape([extent[label] for label in labels]), labels)


def einsum_path(*operands: Any, optimize: Any = "greedy") -> tuple[list[Any], str]:
    """An order of contractions to pass to :func:`einsum` as `optimize`, and a report of its cost.

    `optimize` is `"greedy"`, `"optimal"`, a boolean, or one of those names with a limit on the size
    of intermediate results.
    """
    subscripts, arrays = _split(operands)
    shapes = [numpy.broadcast_to(0.0, x.shape) for x in arrays]
    return numpy.einsum_path(subscripts, *shapes, optimize=optimize)


def einsum(
    *operands: Any,
    out: ndarray | None = None,
    dtype: DTypeLike = None,
    order: str | None = "K",
    casting: str = "safe",
    optimize: Any = False,
) -> ndarray:
    """The sums of products that subscripts describe: `einsum("ij,jk->ik", a, b)` is `a @ b`.

    Each array may instead be followed by a list of its labels as numbers. Operands are always
    multiplied two at a time, in a greedy order unless `optimize` is another that
    :func:`einsum_path` takes or gave. Rearranging one operand gives a view.

    >>> int(einsum("ii", [[1, 2], [3, 4]]))
    5
    """
    subscripts, arrays = _split(operands)
    if dtype is None:
        dtype = result_type(*arrays, *([] if out is None else [check_out(out)]))
    arrays = tuple(x.astype(dtype, casting=casting, copy=False) for x in arrays)
    terms, result = _parse(subscripts, arrays)
    path = [range(len(terms))]
    if len(terms) > 2 or not isinstance(optimize, bool):
        path = einsum_path(subscripts, *arrays, optimize=optimize or "greedy")[0][1:]
    for step in path:
        group = [terms.pop(at) for at in sorted(step, reverse=True)]
        product = group.pop()
        while group:
            factor = group.pop()
            product = _contract(
                product, factor, set(result).union(*(t.labels for t in terms + group))
            )
        terms.append(product)
    (product,) = terms
    return into(out, in_order(product.summed(result).spread(result), order), casting)
