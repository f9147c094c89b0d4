"""The LU factorisation."""

import warnings

import numpy

from .... import numpy as np
from ... import _native
from ..._native import asarrays, ndarray
from ..._support import coerced, placement_of
from ..._typing import ArrayLike
from ._checks import checked


def lu_factor(
    a: ArrayLike, overwrite_a: bool = False, check_finite: bool = True
) -> tuple[ndarray, ndarray]:
    """A unit lower and an upper triangle in one matrix, and the row that each was exchanged with.

    A singular matrix gives a `RuntimeWarning`.
    """
    factors, pivots = _native.lu_factor(checked(asarrays(a)[0], check_finite))
    if not factors.diagonal(0, -2, -1).all():
        warnings.warn(
            "a pivot is exactly zero: the matrix is singular", RuntimeWarning, stacklevel=2
        )
    return factors, pivots


def lu_solve(
    lu_and_piv: tuple[ArrayLike, ArrayLike],
    b: ArrayLike,
    trans: int = 0,
    overwrite_b: bool = False,
    check_finite: bool = True,
) -> ndarray:
    """Solves `a @ x == b` from `lu_factor(a)`; `trans` 1 transposes `a` and 2 conjugates it too.

    >>> from anyq.numpy.scipy.linalg import lu_factor
    >>> lu_solve(lu_factor([[1, 2], [3, 4]]), [5, 11])
    array([1., 2.])
    """
    factors, pivots, sides = asarrays(*lu_and_piv, b)
    return _native.lu_solve(factors, pivots, checked(coerced(sides, factors), check_finite), trans)


def lu(
    a: ArrayLike,
    permute_l: bool = False,
    overwrite_a: bool = False,
    check_finite: bool = True,
    p_indices: bool = False,
) -> tuple[ndarray, ...]:
    """The permutation `P` and the triangles `L` and `U` for which `P @ L @ U` is `a`.

    `permute_l` gives `P @ L` and `U`. `p_indices` gives in place of `P` the rows that it picks.

    >>> P, L, U = lu([[1, 2], [2, 2]])
    >>> P @ L @ U
    array([[1., 2.],
           [2., 2.]])
    """
    (x,) = asarrays(a)
    factors, pivots = _native.lu_factor(checked(x, check_finite))
    rows, count = x.shape[-2], pivots.shape[-1]
    lower = np.tril(factors[..., :count], -1) + np.eye(
        rows, count, dtype=factors.dtype, **placement_of(x)
    )
    upper = np.triu(factors[..., :count, :])

    # The exchanges follow one another, which suits the host. Undoing them gives the rows to pick.
    exchanges = np.asnumpy(pivots)
    order = numpy.broadcast_to(numpy.arange(rows, dtype="int32"), x.shape[:-1]).copy()
    for row in reversed(range(count)):
        other = exchanges[..., row, None]
        taken = numpy.take_along_axis(order, other, -1)
        numpy.put_along_axis(order, other, order[..., row, None].copy(), -1)
        order[..., row, None] = taken
    picks = np.asarray(order, **placement_of(x))
    if permute_l:
        return np.take_along_axis(lower, picks[..., None], axis=-2), upper
    if p_indices:
        return picks, lower, upper
    return (
        (picks[..., None] == np.arange(rows, **placement_of(x))).astype(upper.real.dtype),
        lower,
        upper,
    )
