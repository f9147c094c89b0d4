"""The pickled forms of devices, queues and memory.

A pickle holds a format version, a filter string and data, never a handle. The `restore_*`
functions are named in stored pickles, so their names and arguments must stay.
"""

import types
import warnings
from collections.abc import Callable
from typing import Any

from . import _anyq
from ._anyq import SyclDevice, SyclQueue, _Memory, get_device_cached_queue
from ._errors import SyclDeviceCreationError

VERSION = 1

_Reduced = tuple[Callable[..., Any], tuple[Any, ...]]

_MEMORY = {
    "device": _anyq.MemoryUSMDevice,
    "shared": _anyq.MemoryUSMShared,
    "host": _anyq.MemoryUSMHost,
}


def address(place: SyclDevice | SyclQueue) -> str:
    """The filter string that a pickle keeps. A sub-device has none, so its root stands in."""
    device = place.sycl_device if isinstance(place, SyclQueue) else place
    return device.get_unpartitioned_parent_device().filter_string


def reduce_device(device: SyclDevice) -> _Reduced:
    return restore_device, (VERSION, address(device))


def restore_device(version: int, filter_string: str) -> SyclDevice:
    """The device that a pickle names or, with a warning if it is absent, the default one."""
    if version != VERSION:
        raise ValueError(
            f"this pickle has format {version}, and anyq {_anyq.__version__} reads format "
            f"{VERSION}: upgrade anyq"
        )
    try:
        return SyclDevice(filter_string)
    except SyclDeviceCreationError:
        device = _anyq.get_current_queue().sycl_device
    message = f"{filter_string} is not in this machine: its pickle is loaded onto {address(device)}"
    warnings.warn(message, RuntimeWarning, stacklevel=2)
    return device


def reduce_queue(queue: SyclQueue) -> _Reduced:
    if queue._is_cached:
        return restore_queue, (VERSION, address(queue))
    flags = {"in_order": queue.is_in_order, "enable_profiling": queue.has_enable_profiling}
    return restore_queue, (VERSION, address(queue), [name for name in flags if flags[name]])


def restore_queue(version: int, filter_string: str, flags: list[str] | None = None) -> SyclQueue:
    """A new queue with the properties `flags`, or without them the device's cached queue."""
    device = restore_device(version, filter_string)
    return get_device_cached_queue(device) if flags is None else SyclQueue(device, property=flags)


def reduce_memory(memory: _Memory) -> _Reduced:
    place = address(memory.sycl_queue)
    return restore_memory, (VERSION, place, memory.tobytes(), memory.get_usm_type())


def restore_memory(version: int, filter_string: str, data: bytes, kind: str) -> _Memory:
    return memory_from_bytes(data, kind, restore_queue(version, filter_string))


def memory_from_bytes(data: bytes, kind: str, queue: SyclQueue | None = None) -> _Memory:
    """New memory of the named kind that holds `data`."""
    if kind not in _MEMORY:
        raise ValueError(f"this pickle is damaged: {kind!r} is not a kind of USM")
    memory = _MEMORY[kind](max(len(data), 1), queue=queue)
    memory.copy_from_host(data)
    if len(data) == 0:  # only a view can be empty
        empty = memory.__sycl_usm_array_interface__ | {"shape": (0,)}
        return _anyq.as_usm_memory(types.SimpleNamespace(__sycl_usm_array_interface__=empty))
    return memory
