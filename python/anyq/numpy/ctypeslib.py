"""`numpy.ctypeslib`, for our arrays too if the host can read their memory."""

from typing import Any

import numpy.ctypeslib
from numpy.ctypeslib import __all__ as __all__

from ._mirrors import mirror
from ._native import ndarray


def ndpointer(
    dtype: Any = None, ndim: int | None = None, shape: Any = None, flags: Any = None
) -> Any:
    """An entry of a C function's `argtypes` that checks an array and passes its address."""
    theirs: Any = numpy.ctypeslib.ndpointer(dtype, ndim, shape, flags)

    def from_param(x: Any) -> Any:
        return theirs.from_param(numpy.asarray(x) if isinstance(x, ndarray) else x)

    return type(theirs.__name__, (theirs,), {"from_param": staticmethod(from_param)})


mirror(__name__)
