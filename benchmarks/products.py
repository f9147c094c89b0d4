"""Times matrix products and linear systems from tiny to large, and checks each result."""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy
from peers import Library
from timing import measure, per_call, report

Shape = tuple[int, ...]
#: Operands with fewer elements are timed in many calls that are waited for together.
TINY = 4096

FORMS: dict[str, Callable[..., Any]] = {
    "a @ b": lambda np, a, b: a @ b,
    "a.T @ b": lambda np, a, b: a.T @ b,
    "a @ b.T": lambda np, a, b: a @ b.T,
    "a.T @ a": lambda np, a: a.T @ a,
    "solve": lambda np, a, b: np.linalg.solve(a, b),
    "inv": lambda np, a: np.linalg.inv(a),
    "det": lambda np, a: np.linalg.det(a),
    "cholesky": lambda np, a: np.linalg.cholesky(a),
}


def cases(size: int) -> list[tuple[str, str, list[Shape]]]:
    """The form, the dtype and the shapes of the operands."""
    long = math.isqrt(4 * size)
    huge, square, half = (long, long), (long // 4,) * 2, (long // 8,) * 2
    return [
        ("a @ b", "float64", [(1000,), (1000,)]),
        ("a @ b", "float64", [(3, 3), (3, 3)]),
        ("a @ b", "complex128", [(4, 4), (4, 4)]),
        ("a @ b", "float64", [(32, 32), (32,)]),
        ("a @ b", "float64", [(32, 32), (32, 32)]),
        ("a @ b", "float64", [(size // 64, 3, 3)] * 2),
        ("a @ b", "float64", [huge, (long,)]),
        ("a @ b", "float64", [(long,), huge]),
        ("a @ b", "float32", [(8, long), huge]),
        ("a @ b", "float64", [(size // 4, 3), (3, 3)]),
        ("a @ b", "complex128", [(2, 2), (2, size // 16)]),
        ("a.T @ b", "float64", [(size // 16, 10)] * 2),
        ("a @ b", "float32", [square, square]),
        ("a @ b", "float64", [square, square]),
        ("a @ b", "complex64", [half, half]),
        ("a @ b", "complex128", [half, half]),
        ("a.T @ b", "float64", [square, square]),
        ("a @ b.T", "float64", [square, square]),
        ("a.T @ a", "float64", [square]),
        ("solve", "float64", [(3, 3), (3,)]),
        ("inv", "float64", [(3, 3)]),
        ("det", "float64", [(3, 3)]),
        ("solve", "float64", [square, square[:1]]),
        ("solve", "complex128", [half, half]),
        ("inv", "float64", [half]),
        ("cholesky", "float64", [square]),
    ]


def operands(form: str, dtype: str, shapes: list[Shape]) -> list[Any]:
    random = numpy.random.default_rng(1).random
    unit = 1j if dtype.startswith("complex") else 0
    arrays = [(random(shape) + unit * random(shape)).astype(dtype) for shape in shapes]
    if "@" not in form:
        # A dominant diagonal makes the matrix regular, and its lower half positive definite.
        arrays[0] += 2 * len(arrays[0]) * numpy.eye(len(arrays[0]))
    return arrays


def time_all(libraries: dict[str, Library], size: int) -> dict[str, Any]:
    rows = {}
    for form, dtype, shapes in cases(size):
        given = operands(form, dtype, shapes)
        expected, times = FORMS[form](numpy, *given), {}
        for name, library in libraries.items():
            own = [library.upload(array) for array in given]
            call = functools.partial(FORMS[form], library.np, *own)
            if sum(array.size for array in given) < TINY:
                result, times[name] = (
                    call(),
                    per_call(call, functools.partial(library.wait, own[0])),
                )
            else:
                result, _, times[name] = measure(call, library.wait)
            error = abs(library.download(result) - expected).max() / abs(expected).max()
            assert error < 1000 * numpy.finfo(dtype).eps, f"{form} of {shapes} on {name}"
        extents = ", ".join("x".join(map(str, shape)) for shape in shapes)
        rows |= report(f"{form}, {dtype} {extents}", times)
    return rows
