"""Sparse matrices in the formats CSR, CSC and COO, whose parts are arrays on any device.

>>> from anyq.numpy.scipy import sparse
>>> a = sparse.diags_array([-1.0, 2.0, -1.0], offsets=[-1, 0, 1], shape=(3, 3))
>>> (a @ [1, 2, 3]).tolist()
[0.0, 0.0, 4.0]

For the `_array` classes `*` and `**` are elementwise. For the `_matrix` classes they are matrix
products. A constructor takes SciPy's sparse matrices, and `get()` gives them back.
"""

from . import linalg
from ._construction import diags, diags_array, eye, eye_array, identity, kron, kronsum
from ._formats import (
    coo_array,
    coo_matrix,
    csc_array,
    csc_matrix,
    csr_array,
    csr_matrix,
    issparse,
    isspmatrix,
    sparray,
    spmatrix,
)

__all__ = [
    "coo_array", "coo_matrix", "csc_array", "csc_matrix", "csr_array", "csr_matrix", "diags",
    "diags_array", "eye", "eye_array", "identity", "issparse", "isspmatrix", "kron", "kronsum",
    "linalg", "sparray", "spmatrix",
]  # fmt: skip
