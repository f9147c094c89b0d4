"""Whole applications, with in-place loops and many small slices. JAX cannot run them as written."""

import math
from typing import Any

from programs import program


def flow(np: Any, like: Any, steps: int) -> Any:
    """The speed in a square cavity whose lid moves: Navier-Stokes by finite differences."""
    u, v, p, b = (np.zeros_like(like) for _ in range(4))
    h, viscosity = 2 / (len(like) - 1), 0.1
    dt = 0.1 * h * h / viscosity

    def along(f: Any) -> Any:
        return (f[1:-1, 2:] - f[1:-1, :-2]) / (2 * h)

    def across(f: Any) -> Any:
        return (f[2:, 1:-1] - f[:-2, 1:-1]) / (2 * h)

    def around(f: Any) -> Any:
        return f[1:-1, 2:] + f[1:-1, :-2] + f[2:, 1:-1] + f[:-2, 1:-1]

    def carried(f: Any, u: Any, v: Any) -> Any:
        here = f[1:-1, 1:-1]
        drift = u[1:-1, 1:-1] * (here - f[1:-1, :-2]) + v[1:-1, 1:-1] * (here - f[:-2, 1:-1])
        return here - dt / h * drift + viscosity * dt / h**2 * (around(f) - 4 * here)

    for _ in range(steps):
        b[1:-1, 1:-1] = (
            (along(u) + across(v)) / dt - along(u) ** 2 - 2 * across(u) * along(v) - across(v) ** 2
        )
        for _ in range(20):
            p[1:-1, 1:-1] = around(p.copy()) / 4 - h * h / 4 * b[1:-1, 1:-1]
            p[:, -1] = p[:, -2]
            p[0, :] = p[1, :]
            p[:, 0] = p[:, 1]
            p[-1, :] = 0
        old_u, old_v = u.copy(), v.copy()
        u[1:-1, 1:-1] = carried(old_u, old_u, old_v) - dt * along(p)
        v[1:-1, 1:-1] = carried(old_v, old_u, old_v) - dt * across(p)
        for f in (u, v):
            f[0, :] = f[-1, :] = 0
            f[:, 0] = f[:, -1] = 0
        u[-1, :] = 1
    return np.hypot(u, v)


@program(lambda _: [(41, 41)], "applications")
def small_cavity(np: Any, like: Any) -> Any:
    return flow(np, like, 10)


@program(lambda n: [(math.isqrt(n) // 4,) * 2], "applications")
def cavity(np: Any, like: Any) -> Any:
    return flow(np, like, 3)


@program(lambda n: [(math.isqrt(n) // 2, 3)] * 2 + [(math.isqrt(n) // 2,)], "applications")
def nbody(np: Any, position: Any, velocity: Any, mass: Any) -> Any:
    def acceleration(position: Any) -> Any:
        dx, dy, dz = (position[None, :, k] - position[:, None, k] for k in range(3))
        squared = dx**2 + dy**2 + dz**2 + 0.01
        pull = mass / (squared * np.sqrt(squared))
        return np.stack([np.sum(pull * d, axis=1) for d in (dx, dy, dz)], axis=1) / len(mass)

    position, velocity, dt = position.copy(), velocity - 1, 0.01
    for _ in range(4):
        position += dt / 2 * velocity
        velocity += dt * acceleration(position)
        position += dt / 2 * velocity
    return position


@program(lambda n: [(n // 128, 8)], "applications")
def kmeans(np: Any, points: Any) -> Any:
    centres = points[:16].copy()
    for _ in range(4):
        labels = np.argmin(np.sum((points[:, None, :] - centres) ** 2, axis=2), axis=1)
        for k in range(len(centres)):
            centres[k] = np.mean(points[labels == k], axis=0)
    return centres
