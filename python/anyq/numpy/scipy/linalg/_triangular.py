"""Triangular systems, and Cholesky's factorisation. Both solve as LU factors with no exchanges."""

from .... import numpy as np
from ... import _native
from ..._native import asarrays, ndarray
from ..._support import beside, inexact
from ..._typing import ArrayLike
from ._checks import checked, square


def _substitute(factors: ndarray, sides: ndarray, trans: int) -> ndarray:
    in_place = np.arange(factors.shape[-1], dtype="int32", **beside(factors))
    return _native.lu_solve(factors, np.broadcast_to(in_place, factors.shape[:-1]), sides, trans)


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
    """
    if trans not in (0, 1, 2, "N", "T", "C"):
        raise ValueError(f"trans is 0, 1, 2, 'N', 'T' or 'C', not {trans!r}")
    matrix, sides = (checked(it, check_finite) for it in asarrays(a, b))
    matrix = (
        square(matrix).conj() if trans in (2, "C") and matrix.dtype.kind == "c" else square(matrix)
    )
    upper = matrix.mT if lower else matrix
    if unit_diagonal:
        upper = np.where(np.eye(upper.shape[-1], dtype=bool, **beside(upper)), True, upper)
    elif not upper.diagonal(0, -2, -1).all():
        raise np.linalg.LinAlgError("singular matrix: its diagonal has a zero")
    return _substitute(np.triu(upper), sides, int((trans not in (0, "N")) != bool(lower)))


def cholesky(
    a: ArrayLike, lower: bool = False, overwrite_a: bool = False, check_finite: bool = True
) -> ndarray:
    """The upper triangle `U` for which `U.mT.conj() @ U` is `a`, or its `lower` counterpart.

    Only that triangle of `a` is read. `LinAlgError` says that `a` is not positive definite.
    """
    return _native.cholesky(checked(np.atleast_2d(asarrays(a)[0]), check_finite), not lower)


def cho_factor(
    a: ArrayLike, lower: bool = False, overwrite_a: bool = False, check_finite: bool = True
) -> tuple[ndarray, bool]:
    """`cholesky(a, lower)` and `lower`, as `cho_solve` takes them."""
    return cholesky(a, lower, check_finite=check_finite), lower


def cho_solve(
    c_and_lower: tuple[ArrayLike, bool],
    b: ArrayLike,
    overwrite_b: bool = False,
    check_finite: bool = True,
) -> ndarray:
    """Solves `a @ x == b` from `cho_factor(a)`."""
    c, lower = c_and_lower
    factor, sides = (checked(it, check_finite) for it in asarrays(c, b))
    factor = inexact(square(factor))
    low, high = (factor, factor.mT.conj()) if lower else (factor.mT.conj(), factor)
    # Moving the diagonal from one triangle to the other makes them LU factors.
    diagonal = low.diagonal(0, -2, -1)
    is_below = np.tri(factor.shape[-1], k=-1, dtype=bool, **beside(factor))
    factors = np.where(is_below, low / diagonal[..., None, :], high * diagonal[..., None])
    return _substitute(factors, sides, 0)
