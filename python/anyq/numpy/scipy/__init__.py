"""The parts of SciPy's interface that work on the arrays of `anyq.numpy`."""

from . import special

__all__ = ["special"]
