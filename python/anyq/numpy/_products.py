"""Products of vectors, matrices and tensors."""

import operator
from collections.abc import Sequence
from typing import SupportsIndex

from . import _native
from ._native import asarrays, ndarray
from ._support import in_order, into
from ._typing import ArrayLike, DTypeLike, Ints

__all__ = ["matmul", "tensordot", "vecdot"]


def _factors(x1: ArrayLike, x2: ArrayLike, dtype: DTypeLike, casting: str) -> Sequence[ndarray]:
    factors = asarrays(x1, x2)
    if dtype is None:
        return factors
    return [factor.astype(dtype, casting=casting, copy=False) for factor in factors]


def matmul(
    x1: ArrayLike,
    x2: ArrayLike,
    /,
    out: ndarray | None = None,
    *,
    casting: str = "same_kind",
    order: str | None = "K",
    dtype: DTypeLike = None,
    subok: bool = True,
) -> ndarray:
    """The matrix product, `x1 @ x2`.

    Leading axes broadcast, and a vector stands for a row on the left and a column on the right.
    """
    product = _native.matmul(*_factors(x1, x2, dtype, casting))
    return into(out, product if order == "K" else in_order(product, order), casting)


def vecdot(
    x1: ArrayLike,
    x2: ArrayLike,
    /,
    out: ndarray | None = None,
    *,
    axis: int = -1,
    casting: str = "same_kind",
    order: str | None = "K",
    dtype: DTypeLike = None,
    subok: bool = True,
) -> ndarray:
    """The dot products of the vectors along `axis`, those of `x1` conjugated."""
    left, right = _factors(x1, x2, dtype, casting)
    return into(out, in_order(_native.vecdot(left, right, axis), order), casting)


def tensordot(a: ArrayLike, b: ArrayLike, axes: SupportsIndex | Sequence[Ints] = 2) -> ndarray:
    """The sums of products over the last `axes` axes of `a` and the first of `b`.

    `axes` may instead be a pair: the axes of `a`, and those of `b` that go with them.
    """
    left, right = asarrays(a, b)
    if isinstance(axes, Sequence):
        first, second = axes
        return _native.tensordot(left, right, first, second)
    if (count := operator.index(axes)) < 0:
        raise ValueError(f"the number of axes to sum over must not be negative, as {count} is")
    return _native.tensordot(left, right, range(-count, 0), range(count))
