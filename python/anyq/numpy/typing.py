"""Names for annotations, as in `numpy.typing`. `NDArray[float64]` stands for our `ndarray`."""

from typing import TYPE_CHECKING, Any, TypeVar

import numpy
from numpy.typing import ArrayLike, DTypeLike

from ._mirrors import mirror
from ._native import ndarray

__all__ = ["ArrayLike", "DTypeLike", "NDArray"]

_Scalar = TypeVar("_Scalar", bound=numpy.generic)

if TYPE_CHECKING:
    from typing_extensions import TypeAliasType

    NDArray = TypeAliasType("NDArray", ndarray, type_params=(_Scalar,))
else:
    NDArray = ndarray[tuple[Any, ...], numpy.dtype[_Scalar]]
    mirror(__name__)  # for `NBitBase`, which warns when it is used
