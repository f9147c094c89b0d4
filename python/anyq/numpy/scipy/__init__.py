"""The parts of SciPy's interface that work on the arrays of `anyq.numpy`."""

from . import linalg, special

__all__ = ["linalg", "special"]
