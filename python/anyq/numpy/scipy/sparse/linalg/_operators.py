"""Matrices that are known only by their products."""

import functools
import operator
from collections.abc import Callable
from typing import Any

import numpy

from ..... import numpy as np
from ...._native import asarrays, ndarray
from ...._support import is_ours
from ...._typing import ArrayLike, DTypeLike
from .._base import Sparse, is_scipys
from .._formats import checked_shape, csr_array

Product = Callable[[ndarray], Any]


def _is_number(x: object) -> bool:
    return bool(np.isscalar(x))


class LinearOperator:
    """A matrix of this `shape` for which `matvec(x)` gives the product with a vector.

    `rmatvec` does so for its conjugate transpose, and `matmat` and `rmatmat` for several columns.
    A subclass passes `dtype` and `shape` by keyword or in that order, and defines `_matvec` or
    `_matmat`, and perhaps `_rmatvec`, `_rmatmat` or `_adjoint`.

    >>> double = LinearOperator((2, 2), matvec=lambda x: 2 * x, dtype=float)
    >>> double @ np.array([1.0, 2.0])
    array([2., 4.])
    """

    __array_ufunc__ = None

    def __new__(cls, *args: Any, **kwargs: Any) -> "LinearOperator":
        return super().__new__(_Given if cls is LinearOperator else cls)

    def __init__(self, dtype: DTypeLike, shape: Any) -> None:
        self.dtype: Any = None if dtype is None else numpy.dtype(dtype)
        self.shape = checked_shape(shape)

    @property
    def ndim(self) -> int:
        """Always 2."""
        return 2

    def __repr__(self) -> str:
        return f"<{self.shape[0]}x{self.shape[1]} LinearOperator with dtype={self.dtype}>"

    def _defines(self, name: str) -> bool:
        return getattr(type(self), name) is not getattr(LinearOperator, name)

    def _matvec(self, x: ndarray) -> Any:
        if not self._defines("_matmat"):
            raise NotImplementedError("a LinearOperator needs _matvec or _matmat")
        return self._matmat(x.reshape(-1, 1))

    def _matmat(self, X: ndarray) -> Any:
        return np.stack([self.matvec(column) for column in X.T], axis=1)

    def _rmatvec(self, x: ndarray) -> Any:
        if self._defines("_adjoint"):
            return self.H.matvec(x)
        if not self._defines("_rmatmat"):
            raise NotImplementedError("this LinearOperator has no rmatvec")
        return self._rmatmat(x.reshape(-1, 1))

    def _rmatmat(self, X: ndarray) -> Any:
        return np.stack([self.rmatvec(column) for column in X.T], axis=1)

    def _adjoint(self) -> "LinearOperator":
        return _Given(
            self.shape[::-1], self.rmatvec, self.matvec, self.rmatmat, self.dtype, self.matmat
        )

    def _apply(
        self, product: Product, given: ArrayLike, shape: tuple[int, int], is_vector: bool
    ) -> ndarray:
        (x,) = asarrays(given)
        rows, columns = shape
        if x.shape[:1] != (columns,) or (
            x.shape[1:] not in ((), (1,)) if is_vector else x.ndim != 2
        ):
            raise ValueError(f"an operator of shape {shape} cannot multiply the shape {x.shape}")
        return asarrays(x, product(x))[1].reshape(rows, *x.shape[1:])

    def matvec(self, x: ArrayLike) -> ndarray:
        """The product with a vector or one column."""
        return self._apply(self._matvec, x, self.shape, True)

    def rmatvec(self, x: ArrayLike) -> ndarray:
        """The product of the conjugate transpose with a vector or one column."""
        return self._apply(self._rmatvec, x, self.shape[::-1], True)

    def matmat(self, X: ArrayLike) -> ndarray:
        """The product with a dense matrix."""
        return self._apply(self._matmat, X, self.shape, False)

    def rmatmat(self, X: ArrayLike) -> ndarray:
        """The product of the conjugate transpose with a dense matrix."""
        return self._apply(self._rmatmat, X, self.shape[::-1], False)

    def adjoint(self) -> "LinearOperator":
        """The conjugate transpose."""
        return self._adjoint()

    def transpose(self) -> "LinearOperator":
        """The transpose."""
        return _Given(
            self.shape[::-1],
            lambda x: self.rmatvec(x.conj()).conj(),
            lambda x: self.matvec(x.conj()).conj(),
            dtype=self.dtype,
        )

    H, T = property(adjoint), property(transpose)

    def dot(self, x: Any) -> Any:
        """The product with a vector, a matrix, a number or another operator."""
        if isinstance(x, LinearOperator):
            if self.shape[1] != x.shape[0]:
                raise ValueError(f"an operator of shape {self.shape} cannot multiply {x.shape}")
            return _Given(
                (self.shape[0], x.shape[1]),
                lambda v: self.matvec(x.matvec(v)),
                lambda v: x.rmatvec(self.rmatvec(v)),
                dtype=numpy.result_type(self.dtype, x.dtype),
            )
        if _is_number(x):
            number = x.item() if hasattr(x, "item") else x
            return _Given(
                self.shape,
                lambda v: self.matvec(v) * number,
                lambda v: self.rmatvec(v) * number.conjugate(),
                dtype=numpy.result_type(self.dtype, number),
            )
        return self.matvec(x) if np.ndim(x) == 1 else self.matmat(x)

    __mul__ = __call__ = dot

    def __matmul__(self, other: Any) -> Any:
        if _is_number(other):
            raise ValueError("@ takes no number; use *")
        return self.dot(other)

    def __rmatmul__(self, other: ArrayLike) -> Any:
        return (self.T @ asarrays(other)[0].T).T

    def __rmul__(self, other: ArrayLike) -> Any:
        return self.dot(other) if _is_number(other) else self.__rmatmul__(other)

    def __truediv__(self, other: Any) -> Any:
        return self.dot(1 / other) if _is_number(other) else NotImplemented

    def __neg__(self) -> Any:
        return self.dot(-1)

    def __add__(self, other: Any) -> Any:
        if not isinstance(other, LinearOperator):
            return NotImplemented
        if self.shape != other.shape:
            raise ValueError(f"the shapes {self.shape} and {other.shape} differ")
        return _Given(
            self.shape,
            lambda x: self.matvec(x) + other.matvec(x),
            lambda x: self.rmatvec(x) + other.rmatvec(x),
            dtype=numpy.result_type(self.dtype, other.dtype),
        )

    def __sub__(self, other: Any) -> Any:
        return self + -other if isinstance(other, LinearOperator) else NotImplemented

    def __pow__(self, count: int) -> "LinearOperator":
        if self.shape[0] != self.shape[1] or operator.index(count) < 0:
            raise ValueError("a power needs a square operator and an exponent of at least 0")

        def repeated(product: Product) -> Product:
            return lambda x: functools.reduce(lambda v, _: product(v), range(count), x.copy())

        return _Given(self.shape, repeated(self.matvec), repeated(self.rmatvec), dtype=self.dtype)


class _Given(LinearOperator):
    """What `LinearOperator(...)` itself makes."""

    def __init__(
        self,
        shape: Any,
        matvec: Product,
        rmatvec: Product | None = None,
        matmat: Product | None = None,
        dtype: DTypeLike = None,
        rmatmat: Product | None = None,
    ) -> None:
        super().__init__(dtype, shape)
        products = {"_matvec": matvec, "_rmatvec": rmatvec, "_matmat": matmat, "_rmatmat": rmatmat}
        vars(self).update({name: it for name, it in products.items() if it is not None})
        if dtype is None:
            del self.dtype  # found when it is asked for, since it takes a product on some device

    def _defines(self, name: str) -> bool:
        return name in vars(self)

    def __getattr__(self, name: str) -> Any:
        if name != "dtype":
            raise AttributeError(f"a LinearOperator has no attribute {name!r}")
        self.dtype = self.matvec(np.zeros(self.shape[1], "int8")).dtype
        return self.dtype


class Matrix(LinearOperator):
    """A sparse or dense matrix as an operator."""

    def __init__(self, A: Any) -> None:
        super().__init__(A.dtype, A.shape)
        self.A = A

    def _matmat(self, X: ndarray) -> Any:
        return self.A @ X

    def _matvec(self, x: ndarray) -> Any:
        return self.A @ x

    def _adjoint(self) -> LinearOperator:
        return Matrix(self.A.T.conj() if self.dtype.kind == "c" else self.A.T)


def aslinearoperator(A: Any) -> LinearOperator:
    """A sparse or dense matrix, or any object with `shape` and `matvec`, as a `LinearOperator`."""
    if isinstance(A, LinearOperator):
        return A
    if isinstance(A, Sparse) or is_scipys(A):
        return Matrix(A if isinstance(A, Sparse) else csr_array(A))
    if is_ours(A) or isinstance(A, numpy.ndarray):
        return Matrix(np.atleast_2d(asarrays(A)[0]))
    if not hasattr(A, "shape") or not hasattr(A, "matvec"):
        raise TypeError(f"{type(A).__name__} is not a matrix, and lacks shape or matvec")
    return _Given(A.shape, A.matvec, getattr(A, "rmatvec", None), dtype=getattr(A, "dtype", None))
