"""Factorisations and the matrix exponential under SciPy's names, for matrices or stacks of them.

`overwrite_a` and `overwrite_b` permit an operand to be destroyed, which is never needed here.
"""

from ._exponential import expm
from ._lu import lu, lu_factor, lu_solve
from ._triangular import cho_factor, cho_solve, cholesky, solve_triangular

__all__ = [
    "cho_factor", "cho_solve", "cholesky", "expm", "lu", "lu_factor", "lu_solve",
    "solve_triangular",
]  # fmt: skip
