"""What the functions ask of their operands."""

from .... import numpy as np
from ..._native import ndarray


def checked(x: ndarray, check_finite: bool) -> ndarray:
    """`x`, which must be finite if `check_finite`."""
    if check_finite and not np.isfinite(x).all():
        raise ValueError("the array must not contain infs or NaNs")
    return x


def square(x: ndarray) -> ndarray:
    """`x`, which must be a square matrix or a stack of them."""
    if x.ndim < 2 or x.shape[-2] != x.shape[-1]:
        raise np.linalg.LinAlgError(f"expected a square matrix, not the shape {x.shape}")
    return x
