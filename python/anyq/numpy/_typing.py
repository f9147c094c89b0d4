"""The types of the arguments that the namespace's functions share."""

from collections.abc import Sequence
from typing import Any, SupportsIndex, TypeAlias

import numpy

from .._anyq import SyclDevice, SyclQueue
from ._native import Device

#: Whatever `asarray` takes.
ArrayLike: TypeAlias = Any
#: One of NumPy's arrays. `numpy.typing` has a name for it too, but is slow to import.
HostArray: TypeAlias = numpy.ndarray[Any, Any]
#: A number of Python or NumPy, or an array.
Number: TypeAlias = Any
#: Whatever `numpy.dtype` takes, or `None` for the default.
DTypeLike: TypeAlias = Any
#: A shape, or one or several axes.
Ints: TypeAlias = SupportsIndex | Sequence[SupportsIndex]
#: A filter string, a device or a queue; `None` is the operands' queue, or else the current one.
DeviceLike: TypeAlias = str | Device | SyclDevice | SyclQueue | None
