"""Unified shared memory (USM): bytes that a queue's kernels and copies can reach.

>>> data = MemoryUSMDevice(5)
>>> data.copy_from_host(b"hello")
>>> data.tobytes()
b'hello'
"""

from ._anyq import MemoryUSMDevice, MemoryUSMHost, MemoryUSMShared, as_usm_memory
from ._anyq import __pyx_capi__ as __pyx_capi__
from ._anyq import _Memory as _Memory
from ._errors import USMAllocationError
from ._pickling import memory_from_bytes as _to_memory  # noqa: F401 - named by dpctl's pickles

__all__ = [
    "MemoryUSMDevice",
    "MemoryUSMHost",
    "MemoryUSMShared",
    "USMAllocationError",
    "as_usm_memory",
]
