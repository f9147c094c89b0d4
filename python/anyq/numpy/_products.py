"""Products of vectors, matrices and tensors."""

import operator
from collections.abc import Callable, Sequence
from typing import Any, SupportsIndex

from . import _native
from ._native import asarrays, ndarray, to_scalar
from ._support import check_out, check_subok, in_result_order, into
from ._typing import ArrayLike, DTypeLike, Ints

__all__ = [
    "cross",
    "dot",
    "inner",
    "kron",
    "matmul",
    "matvec",
    "outer",
    "tensordot",
    "trace",
    "vdot",
    "vecdot",
    "vecmat",
]


def _factors(x1: ArrayLike, x2: ArrayLike, dtype: DTypeLike, casting: str) -> Sequence[ndarray]:
    factors = asarrays(x1, x2)
    if dtype is None:
        return factors
    return [factor.astype(dtype, casting=casting, copy=False) for factor in factors]


def _by_axes(
    multiply: Callable[[ndarray, ndarray], ndarray],
    factors: Sequence[ndarray],
    axes: Sequence[Ints] | None,
    ranks: Sequence[int],
) -> ndarray:
    """`multiply` over the last `ranks` axes of its factors and product, or else over `axes`."""
    if axes is None:
        return multiply(*factors)
    if not isinstance(axes, list):
        raise TypeError(f"axes must be a list, not {type(axes).__name__}")
    if len(axes) != 3 and (len(axes) != 2 or ranks[2]):
        raise ValueError("axes needs an entry for each factor and for the product")
    first, second, result = [*axes, ()][:3]
    left, right = (
        _native.moveaxis(x, own, range(-rank, 0))
        for x, own, rank in zip(factors, (first, second), ranks, strict=False)
    )
    return _native.moveaxis(multiply(left, right), range(-ranks[2], 0), result)


def _deliver(
    out: ndarray | None,
    product: ndarray,
    factors: Sequence[ndarray],
    order: str | None,
    casting: str,
) -> ndarray:
    """As in a ufunc, `out` may have more leading axes than the product."""
    if isinstance(out, ndarray) and out.ndim > product.ndim:
        product = _native.broadcast_to(
            product, out.shape[: out.ndim - product.ndim] + product.shape
        )
    return into(out, in_result_order(product, order, factors), casting)


def matmul(
    x1: ArrayLike,
    x2: ArrayLike,
    /,
    out: ndarray | None = None,
    *,
    axes: Sequence[Ints] | None = None,
    casting: str = "same_kind",
    order: str | None = "K",
    dtype: DTypeLike = None,
    subok: bool = False,
) -> ndarray:
    """The matrix product, `x1 @ x2`.

    Leading axes broadcast, and a vector stands for a row on the left and a column on the right.
    `axes` lists where the matrices' axes are in `x1`, `x2` and the product; by default, last.

    >>> np.matmul([[1, 2], [3, 4]], [1, 1])
    array([3, 7])
    """
    check_subok(subok, x1, x2)
    factors = _factors(x1, x2, dtype, casting)
    left, right = (min(x.ndim, 2) for x in factors)
    product = _by_axes(_native.matmul, factors, axes, (left, right, left + right - 2))
    return _deliver(out, product, factors, order, casting)


def vecdot(
    x1: ArrayLike,
    x2: ArrayLike,
    /,
    out: ndarray | None = None,
    *,
    axis: int = -1,
    axes: Sequence[Ints] | None = None,
    keepdims: bool = False,
    casting: str = "same_kind",
    order: str | None = "K",
    dtype: DTypeLike = None,
    subok: bool = False,
) -> ndarray:
    """The dot products of the vectors along `axis`, those of `x1` conjugated.

    `axes` lists an axis for each operand instead.

    >>> np.vecdot([[1, 2], [3, 4]], [1, 10])
    array([21, 43])
    """
    check_subok(subok, x1, x2)
    if axes is not None and (axis != -1 or keepdims):
        raise TypeError("axes cannot be given with axis or keepdims")
    factors = _factors(x1, x2, dtype, casting)
    product = _by_axes(lambda a, b: _native.vecdot(a, b, axis), factors, axes, (1, 1, 0))
    product = _native.expand_dims(product, axis) if keepdims else product
    return _deliver(out, product, factors, order, casting)


def tensordot(a: ArrayLike, b: ArrayLike, axes: SupportsIndex | Sequence[Ints] = 2) -> ndarray:
    """The sums of products over the last `axes` axes of `a` and the first of `b`.

    `axes` may instead be a pair: the axes of `a`, and those of `b` that go with them.

    >>> np.tensordot(np.ones((2, 3, 4)), np.ones((3, 4, 5)), axes=2).shape
    (2, 5)
    """
    left, right = asarrays(a, b)
    if isinstance(axes, Sequence) or getattr(axes, "shape", None):
        first, second = axes  # type: ignore[misc]
        return _native.tensordot(left, right, first, second)
    if (count := operator.index(axes)) < 0:
        raise ValueError(f"the number of axes to sum over must not be negative, as {count} is")
    return _native.tensordot(left, right, range(-count, 0), range(count))


def dot(a: ArrayLike, b: ArrayLike, out: ndarray | None = None) -> ndarray:
    """The dot product of vectors, or the matrix product of matrices.

    In general it sums over the last axis of `a` and the last but one, or only, axis of `b`. With a
    number on either side it multiplies. `out` must have the result's type, and be row-major.

    >>> np.dot([1, 2], [3, 4])
    np.int64(11)
    """
    left, right = asarrays(a, b)
    if not left.ndim or not right.ndim:
        product = left * right
    elif right.ndim <= 2:
        product = _native.matmul(left, right)
    else:
        product = _native.tensordot(left, right, -1, -2)
    if out is not None and check_out(out).dtype != product.dtype:
        raise ValueError(f"out has type {out.dtype}, but the result has type {product.dtype}")
    if out is not None and not out.flags.c_contiguous:
        raise ValueError("out must be contiguous in C's order; matmul takes any")
    return into(out, product)


def inner(a: ArrayLike, b: ArrayLike) -> ndarray:
    """The sums of products over the last axis of each. With a number it is their product.

    >>> print(np.inner([1, 2], [3, 4]))
    11
    """
    left, right = asarrays(a, b)
    if not left.ndim or not right.ndim:
        return left * right
    return to_scalar(_native.tensordot(left, right, -1, -1))


def outer(a: ArrayLike, b: ArrayLike, out: ndarray | None = None) -> ndarray:
    """The matrix of the products of each element of `a` with each of `b`.

    >>> np.outer([1, 2], [3, 4])
    array([[3, 4],
           [6, 8]])
    """
    left, right = asarrays(a, b)
    return into(out, left.reshape(left.size, 1) * right.reshape(-1))


def vdot(a: ArrayLike, b: ArrayLike) -> ndarray:
    """The dot product of all the elements in row-major order, those of `a` conjugated.

    >>> print(np.vdot([1j, 2], [1j, 3]))
    (7+0j)
    """
    left, right = asarrays(a, b)
    if left.size != right.size:
        raise ValueError(f"vdot needs equal sizes, not {left.size} and {right.size}")
    return to_scalar(_native.vecdot(left.reshape(-1), right.reshape(-1), 0))


def kron(a: ArrayLike, b: ArrayLike) -> ndarray:
    """The Kronecker product: a block for each element of `a`, which is `b` times that element.

    >>> np.kron([1, 10], [1, 2, 3])
    array([ 1,  2,  3, 10, 20, 30])
    """
    factors = asarrays(a, b)
    ndim = max(x.ndim for x in factors)
    left, right = (x[(None,) * (ndim - x.ndim)] for x in factors)
    blocks = left[(slice(None), None) * ndim] * right[(None, slice(None)) * ndim]
    return blocks.reshape([m * n for m, n in zip(left.shape, right.shape, strict=True)])


def _times_vectors(matrix: ndarray, vectors: ndarray) -> ndarray:
    return _native.matmul(matrix, vectors[..., None])[..., 0]


def _vectors_times(vectors: ndarray, matrix: ndarray) -> ndarray:
    return _times_vectors(matrix.mT, vectors.conj())


def _with_vectors(
    multiply: Callable[[ndarray, ndarray], ndarray],
    ranks: tuple[int, int, int],
    x1: ArrayLike,
    x2: ArrayLike,
    out: ndarray | None,
    *,
    axes: Sequence[Ints] | None = None,
    casting: str = "same_kind",
    order: str | None = "K",
    dtype: DTypeLike = None,
    subok: bool = False,
) -> ndarray:
    """A product of matrices and vectors, with the keywords of `matmul`."""
    check_subok(subok, x1, x2)
    left, right = factors = _factors(x1, x2, dtype, casting)
    if left.ndim < ranks[0] or right.ndim < ranks[1]:
        raise ValueError(f"shapes {left.shape} and {right.shape} are no matrix and vector")
    return _deliver(out, _by_axes(multiply, factors, axes, ranks), factors, order, casting)


def matvec(x1: ArrayLike, x2: ArrayLike, /, out: ndarray | None = None, **kwargs: Any) -> ndarray:
    """Each matrix of `x1` times its vector of `x2`. The keywords are those of :func:`matmul`."""
    return _with_vectors(_times_vectors, (2, 1, 1), x1, x2, out, **kwargs)


def vecmat(x1: ArrayLike, x2: ArrayLike, /, out: ndarray | None = None, **kwargs: Any) -> ndarray:
    """Each vector of `x1`, conjugated, times its matrix of `x2`. The keywords are `matmul`'s."""
    return _with_vectors(_vectors_times, (1, 2, 1), x1, x2, out, **kwargs)


def cross(
    a: ArrayLike,
    b: ArrayLike,
    axisa: int = -1,
    axisb: int = -1,
    axisc: int = -1,
    axis: int | None = None,
) -> ndarray:
    """The cross products of the vectors along `axisa` and `axisb`, laid along `axisc`.

    `axis` sets all three. A vector of two has 0 as its third, and two such give only the third.

    >>> np.cross([1, 0, 0], [0, 1, 0])
    array([0, 0, 1])
    """
    if axis is not None:
        axisa = axisb = axisc = axis
    left, right = asarrays(a, b)
    # A further axis keeps the components of single vectors from being scalars, which would wait.
    u, v = (
        list(_native.unstack(_native.moveaxis(x, own, 0)[..., None], 0))
        for x, own in ((left, axisa), (right, axisb))
    )
    if {len(u), len(v)} - {2, 3}:
        raise ValueError(f"a cross product needs vectors of 2 or 3, not {len(u)} and {len(v)}")
    if len(u) == len(v) == 2:
        return (u[0] * v[1] - u[1] * v[0])[..., 0]
    p: list[Any] = [*u, 0]
    q: list[Any] = [*v, 0]
    parts = [(p[i] * q[j] - p[j] * q[i])[..., 0] for i, j in ((1, 2), (2, 0), (0, 1))]
    return _native.moveaxis(_native.stack(parts, -1), -1, axisc)


def trace(
    a: ArrayLike,
    offset: int = 0,
    axis1: int = 0,
    axis2: int = 1,
    dtype: DTypeLike = None,
    out: ndarray | None = None,
) -> ndarray:
    """The sum along a :func:`diagonal`.

    >>> np.trace([[1, 2], [3, 4]])
    np.int64(5)
    """
    return _native.diagonal(a, offset, axis1, axis2).sum(-1, dtype, out)
