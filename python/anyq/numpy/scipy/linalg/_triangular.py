"""Triangular systems, and Cholesky's factorisation."""

from .... import numpy as np
from ... import _native
from ..._native import asarrays, ndarray
from ..._typing import ArrayLike
from ._checks import checked, square


def _substitute(a: ndarray, b: ndarray, is_lower: bool, is_unit: bool = False) -> ndarray:
    """Solves `a @ x == b` with one triangle of `a`."""
    if not b.ndim or b.shape[max(b.ndim - 2, 0)] != a.shape[-1]:
        raise ValueError(f"a of shape {a.shape} cannot be solved for b of shape {b.shape}")
    return _native.solve_triangular(a, not is_lower, is_unit, b)


def _adjoint(a: ndarray) -> ndarray:
    return a.mT.conj() if a.dtype.kind == "c" else a.mT


def solve_triangular(
    a: ArrayLike,
    b: ArrayLike,
    trans: int | str = 0,
    lower: bool = False,
    unit_diagonal: bool = False,
    overwrite_b: bool = False,
    check_finite: bool = True,
) -> ndarray:
    """Solves `a @ x == b` with the upper or `lower` triangle of `a`.

    `trans` 1 or "T" transposes `a`, and 2 or "C" conjugates it too. `unit_diagonal` takes the
    diagonal as ones; otherwise a zero on it is a `LinAlgError`.

    >>> solve_triangular([[2, 1], [0, 4]], [4, 8])
    array([1., 2.])
    """
    if trans not in (0, 1, 2, "N", "T", "C"):
        raise ValueError(f"trans is 0, 1, 2, 'N', 'T' or 'C', not {trans!r}")
    matrix, sides = (checked(it, check_finite) for it in asarrays(a, b))
    if not square(matrix).diagonal(0, -2, -1).all() and not unit_diagonal:
        raise np.linalg.LinAlgError("singular matrix: its diagonal has a zero")
    if trans not in (0, "N"):
        matrix, lower = _adjoint(matrix) if trans in (2, "C") else matrix.mT, not lower
    return _substitute(matrix, sides, bool(lower), unit_diagonal)


def cholesky(
    a: ArrayLike, lower: bool = False, overwrite_a: bool = False, check_finite: bool = True
) -> ndarray:
    """The upper triangle `U` for which `U.mT.conj() @ U` is `a`, or its `lower` counterpart.

    Only that triangle of `a` is read. `LinAlgError` says that `a` is not positive definite.

    >>> cholesky([[4, 2], [2, 5]], lower=True)
    array([[2., 0.],
           [1., 2.]])
    """
    return _native.cholesky(checked(np.atleast_2d(asarrays(a)[0]), check_finite), not lower)


def cho_factor(
    a: ArrayLike, lower: bool = False, overwrite_a: bool = False, check_finite: bool = True
) -> tuple[ndarray, bool]:
    """Factorises `a` for `cho_solve`. It returns `cholesky(a, lower)` and `lower`."""
    return cholesky(a, lower, check_finite=check_finite), lower


def cho_solve(
    c_and_lower: tuple[ArrayLike, bool],
    b: ArrayLike,
    overwrite_b: bool = False,
    check_finite: bool = True,
) -> ndarray:
    """Solves `a @ x == b` from `cho_factor(a)`.

    >>> from anyq.numpy.scipy.linalg import cho_factor
    >>> cho_solve(cho_factor([[4, 2], [2, 5]]), [8, 12])
    array([1., 2.])
    """
    c, lower = c_and_lower
    factor, sides = (checked(it, check_finite) for it in asarrays(c, b))
    low, high = (factor, _adjoint(square(factor)))[:: 1 if lower else -1]
    return _substitute(high, _substitute(low, sides, True), False)
