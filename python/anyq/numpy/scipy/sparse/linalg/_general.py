"""Solvers for any square matrix."""

import math
import sys
from typing import Any

import numpy

from ..... import numpy as np
from ...._native import ndarray
from ...._support import placement_of
from ...._typing import ArrayLike
from ._systems import Callback, dot, norm, quotient, system, tolerance


def bicgstab(
    A: Any,
    b: ArrayLike,
    x0: ArrayLike = None,
    *,
    rtol: float = 1e-5,
    atol: float = 0.0,
    maxiter: int | None = None,
    M: Any = None,
    callback: Callback = None,
) -> tuple[ndarray, int]:
    """Solves `A @ x == b` by stabilised biconjugate gradients. It stops as `cg` does.

    >>> x, info = bicgstab(np.array([[2.0, 1.0], [0.0, 4.0]]), np.array([4.0, 8.0]))
    >>> x.round(3), info
    (array([1., 2.]), 0)
    """
    times, precondition, side, x, r = system(A, b, x0, M)
    enough, steps = tolerance(side, rtol, atol), 10 * x.size if maxiter is None else maxiter
    shadow, direction, image = r.copy(), np.zeros_like(x), np.zeros_like(x)
    earlier = alpha = omega = 1.0
    tiny = float(np.finfo(x.dtype).eps) ** 2
    for _ in range(steps):
        if norm(r) <= enough:
            return x, 0
        if abs(rho := dot(shadow, r)) < tiny:
            return x, -10
        if abs(omega) < tiny:
            return x, -11
        direction = (direction - omega * image) * (rho / earlier * (alpha / omega)) + r
        move = precondition(direction) if precondition else direction
        image = times(move)
        if not (overlap := dot(shadow, image)):
            return x, -11
        alpha, earlier = rho / overlap, rho
        x += alpha * move
        r -= alpha * image
        if norm(r) <= enough:
            return x, 0
        move = precondition(r) if precondition else r
        smoothed = times(move)
        omega = quotient(dot(smoothed, r), dot(smoothed, smoothed))
        x += omega * move
        r -= omega * smoothed
        if callback:
            callback(x)
    return x, steps


def _orthogonal(basis: ndarray, v: ndarray) -> tuple[ndarray, list[Any]]:
    """`v` without its parts along the rows of `basis`, and those parts and then its length.

    Classical Gram-Schmidt, taken twice, is four matrix products and one wait.
    """
    parts: Any = 0
    for _ in range(2):
        along = (basis @ v.conj()).conj() if v.dtype.kind == "c" else basis @ v
        v, parts = v - along @ basis, parts + along
    return v, np.concat([parts, np.linalg.vector_norm(v, keepdims=True)]).tolist()


def gmres(
    A: Any,
    b: ArrayLike,
    x0: ArrayLike = None,
    *,
    rtol: float = 1e-5,
    atol: float = 0.0,
    restart: int | None = None,
    maxiter: int | None = None,
    M: Any = None,
    callback: Callback = None,
    callback_type: str | None = None,
) -> tuple[ndarray, int]:
    """Solves `A @ x == b` by GMRES, which restarts every `restart` steps (by default 20).

    It stops as `cg` does, but `maxiter` counts restarts. `callback_type` "x" passes `x` at each
    restart, and "pr_norm" the preconditioned residual's relative length at each step. "legacy", the
    default, is "pr_norm" with `maxiter` counting steps if there is a callback.

    >>> x, info = gmres(np.array([[2.0, 1.0], [0.0, 4.0]]), np.array([4.0, 8.0]))
    >>> x.round(3), info
    (array([1., 2.]), 0)
    """
    if callback_type not in (None, "x", "pr_norm", "legacy"):
        raise ValueError(f"callback_type is 'x', 'pr_norm' or 'legacy', not {callback_type!r}")
    if restart is not None and restart < 1:
        raise ValueError(f"restart must be at least 1, not {restart}")
    times, precondition, side, x, r = system(A, b, x0, M)
    enough, cycles = tolerance(side, rtol, atol), 10 * x.size if maxiter is None else maxiter
    steps_left = cycles if callback and callback_type in (None, "legacy") else sys.maxsize
    width, eps = min(restart or 20, x.size), float(np.finfo(x.dtype).eps)
    basis, scale, length = (
        np.empty((width, x.size), x.dtype, **placement_of(x)),
        norm(side),
        norm(r),
    )
    for _ in range(cycles):
        if length <= enough or not steps_left:
            break
        v = precondition(r) if precondition else r
        if not (height := norm(v)):
            break
        # The preconditioned residual must shrink by as much as the true one.
        target, sides = height * enough / length, [height]
        rotations: list[tuple[Any, Any]] = []
        triangle = numpy.zeros((width, width), complex if x.dtype.kind == "c" else float)
        for step in range(min(width, steps_left)):
            basis[step] = v * (1 / height)
            v = times(basis[step])
            v, parts = _orthogonal(basis[: step + 1], precondition(v) if precondition else v)
            height = abs(parts.pop())
            is_closed = height <= eps * math.hypot(*map(abs, parts))
            for at, (c, s) in enumerate(rotations):
                upper, lower = parts[at : at + 2]
                parts[at : at + 2] = c.conjugate() * upper + s * lower, c * lower - s * upper
            if not (pivot := math.hypot(abs(parts[-1]), height)):
                break
            rotations.append((c := parts[-1] / pivot, s := height / pivot))
            triangle[: step + 1, step] = [*parts[:-1], pivot]
            sides[-1:] = c.conjugate() * sides[-1], -s * sides[-1]
            steps_left -= 1
            if callback and callback_type != "x":
                callback(abs(sides[-1]) / scale)
            if is_closed or abs(sides[-1]) <= target:
                break
        if count := len(rotations):
            weights = numpy.linalg.solve(triangle[:count, :count], sides[:count])
            x += np.asarray(weights.astype(x.dtype), **placement_of(x)) @ basis[:count]
        r = side - times(x)
        length = norm(r)
        if callback and callback_type == "x":
            callback(x)
        if not count or math.isnan(length):
            break
    return x, 0 if length <= enough else cycles
