"""Linear algebra on matrices, or on stacks of them along leading axes.

>>> import anyq.numpy as np
>>> np.linalg.solve([[2, 0], [1, 4]], [2, 9]).tolist()
[1.0, 2.0]

Integers count as the default floating-point type. `LinAlgError` is NumPy's own.
"""

import itertools
import math
import operator
from collections.abc import Sequence
from typing import Any, NamedTuple, SupportsIndex

from numpy.linalg import LinAlgError

from .. import numpy as np
from . import _native
from ._dispatch import guard
from ._native import asarrays, ndarray, to_scalar
from ._shortcuts import for_functions
from ._support import axes_of, coerced, placement_of
from ._typing import ArrayLike, DTypeLike, Ints

__all__ = [
    "LinAlgError", "cholesky", "cond", "cross", "det", "diagonal", "eig", "eigh", "eigvals",
    "eigvalsh", "inv", "lstsq", "matmul", "matrix_norm", "matrix_power", "matrix_rank",
    "matrix_transpose", "multi_dot", "norm", "outer", "pinv", "qr", "slogdet", "solve", "svd",
    "svdvals", "tensordot", "tensorinv", "tensorsolve", "trace", "vecdot", "vector_norm",
]  # fmt: skip

_UNSET: Any = object()


class EigResult(NamedTuple):
    """Eigenvalues, and the eigenvectors as columns."""

    eigenvalues: ndarray
    eigenvectors: ndarray


class QRResult(NamedTuple):
    """A factor with orthonormal columns, and an upper triangular one."""

    Q: ndarray
    R: ndarray


class SlogdetResult(NamedTuple):
    """The sign of a determinant, and the natural logarithm of its magnitude."""

    sign: ndarray
    logabsdet: ndarray


class SVDResult(NamedTuple):
    """The factors of `U @ diag(S) @ Vh`."""

    U: ndarray
    S: ndarray
    Vh: ndarray


def _is_upper(triangle: str) -> bool:
    if triangle.upper() not in ("L", "U"):
        raise ValueError(f"UPLO must be 'L' or 'U', not {triangle!r}")
    return triangle.upper() == "U"


def _mirrored(a: ArrayLike, hermitian: bool) -> ndarray:
    """`a`, or the Hermitian matrix that has its lower triangle."""
    (x,) = asarrays(a)
    if not hermitian or x.ndim < 2:
        return x
    if x.shape[-2] != x.shape[-1]:
        raise LinAlgError(f"a Hermitian matrix is square, and {x.shape} is not")
    full: ndarray = np.where(np.tri(x.shape[-1], dtype=bool, **placement_of(x)), x, x.mT.conj())
    return full


def _as_tolerance(x: ndarray, tolerance: ArrayLike) -> ndarray | None:
    return None if tolerance is None else asarrays(x, tolerance)[1]


def cholesky(a: ArrayLike, /, *, upper: bool = False) -> ndarray:
    """The Cholesky factor: the lower triangular `L` for which `L @ L.mT.conj()` is `a`.

    With `upper` it is the conjugate transpose of that. Only that triangle of `a` is read. It raises
    `LinAlgError` if `a` is not positive definite.

    >>> np.linalg.cholesky([[4, 2], [2, 10]])
    array([[2., 0.],
           [1., 3.]])
    """
    return _native.cholesky(a, upper)


def qr(a: ArrayLike, mode: str = "reduced") -> Any:
    """The factors `Q`, with orthonormal columns, and `R`, upper triangular.

    `mode` is "reduced", "complete" for a square `Q`, "r" for `R` alone, or "raw" for LAPACK's
    reflectors and their scales.

    >>> q, r = np.linalg.qr([[1, 2], [3, 4]])
    >>> q @ r
    array([[1., 2.],
           [3., 4.]])
    """
    if mode in ("reduced", "complete"):
        return QRResult(*_native.qr(a, mode == "complete"))
    if mode not in ("r", "raw"):
        raise ValueError(f"mode must be 'reduced', 'complete', 'r' or 'raw', not {mode!r}")
    reflectors, scales = _native.qr_raw(a)
    if mode == "raw":
        return reflectors, scales
    return np.triu(reflectors.mT[..., : scales.shape[-1], :])


def svd(
    a: ArrayLike, full_matrices: bool = True, compute_uv: bool = True, hermitian: bool = False
) -> Any:
    """The factors `U`, `S` and `Vh`, or without `compute_uv`, the descending singular values `S`.

    With `full_matrices`, `U` and `Vh` are square. With `hermitian`, the lower triangle is read.

    >>> u, s, vh = np.linalg.svd([[0, 2], [3, 0]])
    >>> s
    array([3., 2.])
    """
    x = _mirrored(a, hermitian)
    return SVDResult(*_native.svd(x, full_matrices)) if compute_uv else _native.svdvals(x)


def svdvals(x: ArrayLike, /) -> ndarray:
    """The singular values, in descending order.

    >>> np.linalg.svdvals([[3, 0], [0, -4]])
    array([4., 3.])
    """
    return _native.svdvals(x)


def eig(a: ArrayLike) -> EigResult:
    """The eigenvalues, in no set order, and eigenvectors of length 1.

    Both are complex whatever their values, as the Array API standard requires.

    >>> values, vectors = np.linalg.eig([[2, 1], [0, 3]])
    >>> np.sort(values.real).round(5)
    array([2., 3.])
    """
    return EigResult(*_native.eig(a))


def eigvals(a: ArrayLike) -> ndarray:
    """The eigenvalues, in no set order and always complex.

    >>> np.sort(np.linalg.eigvals([[2, 1], [1, 2]]).real)
    array([1., 3.])
    """
    return _native.eigvals(a)


def eigh(a: ArrayLike, UPLO: str = "L") -> EigResult:
    """The ascending eigenvalues and the eigenvectors of a Hermitian matrix, from one triangle.

    >>> values, vectors = np.linalg.eigh([[2, 1], [1, 2]])
    >>> values
    array([1., 3.])
    """
    return EigResult(*_native.eigh(a, _is_upper(UPLO)))


def eigvalsh(a: ArrayLike, UPLO: str = "L") -> ndarray:
    """The ascending eigenvalues of a Hermitian matrix, from its lower or upper triangle.

    >>> np.linalg.eigvalsh([[2, 1], [1, 2]])
    array([1., 3.])
    """
    return _native.eigvalsh(a, _is_upper(UPLO))


def det(a: ArrayLike) -> ndarray:
    """The determinant.

    >>> print(f"{np.linalg.det([[1, 2], [3, 4]]):.1f}")
    -2.0
    """
    return to_scalar(_native.det(a))


def slogdet(a: ArrayLike) -> SlogdetResult:
    """The determinant as a sign and a logarithm, which neither overflows nor underflows.

    >>> sign, log = np.linalg.slogdet([[0, 1], [np.e, 0]])
    >>> print(sign, log.round(6))
    -1.0 1.0
    """
    return SlogdetResult(*map(to_scalar, _native.slogdet(a)))


def solve(a: ArrayLike, b: ArrayLike) -> ndarray:
    """The `x` for which `a @ x` is `b`, which is one vector or else a stack of matrices.

    >>> np.linalg.solve([[2, 0], [1, 1]], [4, 5])
    array([2., 3.])
    """
    matrix, sides = asarrays(a, b)
    return coerced(_native.solve(matrix, sides), matrix, sides)


def inv(a: ArrayLike) -> ndarray:
    """The inverse. `LinAlgError` says that a matrix is singular.

    >>> np.linalg.inv([[2, 1], [1, 1]])
    array([[ 1., -1.],
           [-1.,  2.]])
    """
    return _native.inv(a)


def pinv(
    a: ArrayLike, rcond: ArrayLike = None, hermitian: bool = False, *, rtol: ArrayLike = _UNSET
) -> ndarray:
    """The Moore-Penrose inverse, from the singular values above a fraction of the largest.

    The fraction is `rcond` or `rtol`, or else 1e-15. `rtol=None` is epsilon times the longer side.

    >>> np.linalg.pinv([[3, 4]]).round(5)
    array([[0.12],
           [0.16]])
    """
    if rtol is _UNSET:
        rtol = 1e-15 if rcond is None else rcond
    elif rcond is not None:
        raise ValueError("give rtol or rcond, not both")
    x = _mirrored(a, hermitian)
    if x.ndim >= 2 and 0 in x.shape[-2:]:  # NumPy keeps the type
        return x.mT.copy()
    return _native.pinv(x, _as_tolerance(x, rtol))


def lstsq(a: ArrayLike, b: ArrayLike, rcond: float | None = None) -> tuple[ndarray, ...]:
    """The least-squares solution of `a @ x = b`, the squared residuals, the rank and `svdvals(a)`.

    Of several solutions it gives the shortest. The residuals are empty unless `a` is tall and has
    full rank. Singular values below `rcond` times the largest count as zero; by default `rcond` is
    epsilon times the longer side.

    >>> np.linalg.lstsq([[0, 1], [1, 1], [2, 1]], [1, 3, 5])[0]
    array([2., 1.])
    """
    matrix, sides = asarrays(a, b)
    if rcond is not None and rcond < 0:
        rcond = float(np.finfo(np.result_type(matrix, sides, 1.0)).eps) / 2
    return tuple(map(to_scalar, _native.lstsq(coerced(matrix, sides), sides, rcond)))


def matrix_rank(
    A: ArrayLike, tol: ArrayLike = None, hermitian: bool = False, *, rtol: ArrayLike = None
) -> ndarray:
    """The number of singular values above `tol`, or above `rtol` times the largest.

    By default `rtol` is epsilon times the longer side.

    >>> print(np.linalg.matrix_rank([[1, 2], [2, 4]]))
    1
    """
    if tol is not None and rtol is not None:
        raise ValueError("give tol or rtol, not both")
    x = _mirrored(A, hermitian)
    if x.ndim < 2:
        return int(x.any())  # type: ignore[return-value]
    if tol is None:
        return to_scalar(_native.matrix_rank(x, _as_tolerance(x, rtol)))
    return np.count_nonzero(svdvals(x) > asarrays(x, tol)[1][..., None], axis=-1)


def matrix_power(a: ArrayLike, n: SupportsIndex) -> ndarray:
    """The product of `n` copies of `a`, or of its inverse if `n` is negative.

    >>> np.linalg.matrix_power([[1, 1], [1, 0]], 10)
    array([[89, 55],
           [55, 34]])
    """
    return _native.matrix_power(a, operator.index(n))


def vector_norm(
    x: ArrayLike, /, *, axis: Ints | None = None, keepdims: bool = False, ord: float = 2
) -> ndarray:
    """`sum(abs(x) ** ord) ** (1 / ord)` over `axis`, with the usual limits at 0 and infinity."""
    if isinstance(ord, str):
        raise ValueError(f"a vector has no norm named {ord!r}")
    return to_scalar(_native.vector_norm(x, axis, keepdims, 2 if ord is None else ord))


def matrix_norm(x: ArrayLike, /, *, keepdims: bool = False, ord: float | str = "fro") -> ndarray:
    """The norm of each matrix: "fro", "nuc", or of order 1, 2 or infinity, or their negatives."""
    return norm(x, ord, (-2, -1), keepdims)


def norm(
    x: ArrayLike, ord: Any = None, axis: Ints | None = None, keepdims: bool = False
) -> ndarray:
    """`vector_norm` over one axis or `matrix_norm` over two. By default, the length of `x`.

    >>> np.linalg.norm([3, 4])
    np.float64(5.0)
    """
    (array,) = asarrays(x)
    axes = axes_of(axis, array.ndim)
    if len(axes) == 1 or (ord is None and axis is None):
        return vector_norm(array, axis=axes, keepdims=keepdims, ord=ord)
    if len(axes) != 2:
        raise ValueError(f"a norm is over one or two axes, not {len(axes)}")
    norms = _native.matrix_norm(np.moveaxis(array, axes, (-2, -1)), "fro" if ord is None else ord)
    return np.expand_dims(norms, axes) if keepdims else to_scalar(norms)


def cond(x: ArrayLike, p: float | str | None = None) -> ndarray:
    """The condition number in the matrix norm `p`, by default 2; infinity if `x` is singular.

    >>> print(np.linalg.cond([[4, 0], [0, 1]]).round(6))
    4.0
    """
    return to_scalar(_native.cond(x, 2 if p is None else p))


def tensorinv(a: ArrayLike, ind: int = 2) -> ndarray:
    """The inverse under `tensordot` over `ind` axes, where the first `ind` stand for the rows."""
    (x,) = asarrays(a)
    if ind <= 0:
        raise ValueError(f"ind must be positive, not {ind}")
    matrix = x.reshape(math.prod(x.shape[:ind]), math.prod(x.shape[ind:]))
    return inv(matrix).reshape(x.shape[ind:] + x.shape[:ind])


def tensorsolve(a: ArrayLike, b: ArrayLike, axes: Sequence[int] | None = None) -> ndarray:
    """The `x` for which `tensordot(a, x, x.ndim)` is `b`, once `axes` of `a` are moved last."""
    tensor, sides = asarrays(a, b)
    if axes is not None:
        tensor = np.moveaxis(tensor, tuple(axes), range(-len(axes), 0))
    shape = tensor.shape[sides.ndim :]
    if tensor.size != (size := math.prod(shape)) ** 2:
        raise LinAlgError(f"{tensor.shape} does not split after {sides.ndim} axes into a square")
    return solve(tensor.reshape(size, size), sides.ravel()).reshape(shape)


def multi_dot(arrays: Sequence[ArrayLike], *, out: ndarray | None = None) -> ndarray:
    """The product of matrices, in the order that costs least. The first and last may be vectors.

    >>> np.linalg.multi_dot([np.ones((2, 50)), np.ones((50, 9)), np.ones((9, 3))]).shape
    (2, 3)
    """
    if len(arrays) < 2:
        raise ValueError("multi_dot takes at least two arrays")
    first, *middle, last = factors = asarrays(*arrays)
    if not middle:
        return np.dot(first, last, out=out)
    if any(x.ndim != 2 for x in middle) or not {first.ndim, last.ndim} <= {1, 2}:
        raise LinAlgError("multi_dot takes matrices, and perhaps a vector at either end")
    sides = [
        math.prod(first.shape[:-1]),
        *(x.shape[0] for x in factors[1:]),
        math.prod(last.shape[1:]),
    ]
    # For each run of factors, the fewest multiplications and where to cut it for them.
    best = {(start, start + 1): (0, start) for start in range(len(factors))}
    runs = itertools.combinations(range(len(sides)), 2)
    for i, k in sorted((run for run in runs if run not in best), key=lambda run: run[1] - run[0]):
        best[i, k] = min(
            (best[i, j][0] + best[j, k][0] + sides[i] * sides[j] * sides[k], j)
            for j in range(i + 1, k)
        )

    def product(start: int, end: int) -> ndarray:
        cut = best[start, end][1]
        return factors[start] if cut == start else product(start, cut) @ product(cut, end)

    cut = best[0, len(factors)][1]
    return np.dot(product(0, cut), product(cut, len(factors)), out=out)


def cross(x1: ArrayLike, x2: ArrayLike, /, *, axis: int = -1) -> ndarray:
    """The cross products of the vectors of three elements along `axis`."""
    left, right = asarrays(x1, x2)
    if (left.shape[axis], right.shape[axis]) != (3, 3):
        raise ValueError(
            f"the vectors have {left.shape[axis]} and {right.shape[axis]} elements, not 3"
        )
    return np.cross(left, right, axis=axis)


def outer(x1: ArrayLike, x2: ArrayLike, /) -> ndarray:
    """The product of each element of one vector with each of another."""
    left, right = asarrays(x1, x2)
    if (left.ndim, right.ndim) != (1, 1):
        raise ValueError(f"outer takes vectors, not shapes {left.shape} and {right.shape}")
    return np.outer(left, right)


def diagonal(x: ArrayLike, /, *, offset: int = 0) -> ndarray:
    """A view of the diagonal of each matrix, `offset` above the main one."""
    return np.diagonal(x, offset, -2, -1)


def trace(x: ArrayLike, /, *, offset: int = 0, dtype: DTypeLike = None) -> ndarray:
    """The sum of the diagonal of each matrix, `offset` above the main one."""
    return np.trace(x, offset, -2, -1, dtype)


def matmul(x1: ArrayLike, x2: ArrayLike, /) -> ndarray:
    """The matrix product, `x1 @ x2`."""
    return np.matmul(x1, x2)


def matrix_transpose(x: ArrayLike, /) -> ndarray:
    """A view in which the last two axes have changed places."""
    return np.matrix_transpose(x)


def tensordot(
    a: ArrayLike, b: ArrayLike, /, *, axes: SupportsIndex | Sequence[Ints] = 2
) -> ndarray:
    """The sums of products over `axes`: a count, or the axes of each operand."""
    return np.tensordot(a, b, axes)


def vecdot(x1: ArrayLike, x2: ArrayLike, /, *, axis: int = -1) -> ndarray:
    """The dot products of the vectors along `axis`, those of `x1` conjugated."""
    return np.vecdot(x1, x2, axis=axis)


globals().update(guard({name: globals()[name] for name in __all__}, __name__))
globals().update(for_functions(globals(), __name__))
