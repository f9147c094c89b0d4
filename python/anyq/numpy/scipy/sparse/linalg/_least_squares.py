"""Least squares for a matrix of any shape."""

import math
from typing import Any

from ..... import numpy as np
from ...._support import placement_of, widest
from ...._typing import ArrayLike
from ._systems import column, common_dtype, norm, placed, repeated


def lsqr(
    A: Any,
    b: ArrayLike,
    damp: float = 0.0,
    atol: float = 1e-6,
    btol: float = 1e-6,
    conlim: float = 1e8,
    iter_lim: int | None = None,
    show: bool = False,
    calc_var: bool = False,
    x0: ArrayLike = None,
) -> tuple[Any, ...]:
    """The `x` with the least `norm(A @ x - b)**2 + (damp * norm(x - x0))**2`.

    This is the method of Paige and Saunders.
    `atol` and `btol` are the relative errors of `A` and `b`. It returns `x`; why it stopped; the
    steps taken; the residual's length, without and with the damping; estimates of the norm and the
    condition of `A`, of `norm(A.T @ r)` and of `norm(x)`; and with `calc_var`, of the diagonal of
    `inv(A.T @ A)`.

    The reasons are: 0, the first guess is exact; 1, `A @ x == b` is solved; 2, the least squares
    are; 3, the condition exceeds `conlim`; 4 to 6, those three at the machine's precision; 7, it
    has taken `iter_lim` steps.

    >>> lsqr(np.ones((2, 1)), np.array([1.0, 3.0]))[0].round(3)
    array([2.])
    """
    if show:
        raise NotImplementedError("lsqr prints no log; leave out show")
    (matrix,), vectors = placed([A], [b] if x0 is None else [b, x0])
    (rows, columns), times, back = matrix.shape, repeated(matrix), repeated(matrix.H)
    u = column(vectors[0], rows, "b")
    u = widest(u.astype(common_dtype(matrix, u), copy=False))
    x, side = np.zeros(columns, u.dtype, **placement_of(u)), norm(u)
    variances = np.zeros_like(x.real)
    if x0 is not None:
        x[...] = column(vectors[1], columns, "x0")
        u = u - times(x)

    # Golub and Kahan's process makes a bidiagonal matrix, and rotations keep it upper triangular.
    beta = norm(u)
    u = u * (1 / (beta or 1))
    alpha = norm(v := back(u))
    w = v = v * (1 / (alpha or 1))
    diagonal, rest, plain, damped, gradient = alpha, beta, beta, beta, alpha * beta
    size = condition = length = inverse_squares = damped_squares = settled_squares = 0.0
    right_cosine, right_sine, settled = -1.0, 0.0, 0.0
    reason = step = 0
    limit = 2 * columns if iter_lim is None else iter_lim
    while gradient and not reason and step < limit:
        step += 1
        if beta := norm(u := times(v) - alpha * u):
            size = math.hypot(size, alpha, beta, damp)
            u = u * (1 / beta)
            alpha = norm(v := back(u) - beta * v)
            v = v * (1 / (alpha or 1))
        if damp > 0:
            merged = math.hypot(diagonal, damp)
            damped_squares += (damp / merged * rest) ** 2
            diagonal, rest = merged, diagonal / merged * rest
        pivot = math.hypot(diagonal, beta)
        cosine, sine = diagonal / pivot, beta / pivot
        above, diagonal, phi, rest = sine * alpha, -cosine * alpha, cosine * rest, sine * rest
        x += (phi / pivot) * w
        if calc_var:
            variances += (abs(w) / pivot) ** 2
        inverse_squares += (norm(w) / pivot) ** 2
        w = v - (above / pivot) * w

        # Rotations from the right give the length of `x` without a pass over it.
        corner, remainder = -right_cosine * pivot, phi - right_sine * pivot * settled
        length = math.sqrt(settled_squares + (remainder / corner) ** 2)
        merged = math.hypot(corner, above)
        right_cosine, right_sine, settled = corner / merged, above / merged, remainder / merged
        settled_squares += settled**2

        condition, gradient = size * math.sqrt(inverse_squares), alpha * abs(sine * phi)
        damped = math.sqrt(rest**2 + damped_squares)
        difference = damped**2 - damp**2 * settled_squares
        plain = math.copysign(math.sqrt(abs(difference)), difference)
        allowed, slope = size * length, gradient / (size * damped + 2**-52)
        tests = (
            damped <= btol * side + atol * allowed,
            slope <= atol,
            0 < conlim <= condition,
            damped <= 2**-53 * (side + allowed),
            slope <= 2**-53,
            condition >= 2**53,
            step >= limit,
        )
        reason = next((at for at, is_met in enumerate(tests, 1) if is_met), 0)
    return x, reason, step, plain, damped, size, condition, gradient, length, variances
