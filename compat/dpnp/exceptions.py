"""The exceptions that array functions raise besides Python's own."""

from numpy.exceptions import AxisError

from anyq import (
    ExecutionPlacementError,
    SyclContextCreationError,
    SyclDeviceCreationError,
    SyclQueueCreationError,
)
from anyq.memory import USMAllocationError

#: The Array API standard has an export that cannot be made raise this.
DLPackCreationError = BufferError

__all__ = [
    "AxisError",
    "DLPackCreationError",
    "ExecutionPlacementError",
    "SyclContextCreationError",
    "SyclDeviceCreationError",
    "SyclQueueCreationError",
    "USMAllocationError",
]
