"""The pickled forms of devices, queues and memory, and where pickles load.

A pickle holds a format version, a filter string and data, never a handle. The `restore_*`
functions are named in stored pickles, so their modules, names and arguments must stay.
"""

import functools
import types
import warnings
from collections.abc import Callable
from typing import Any, Concatenate, ParamSpec, TypeVar

from . import _anyq
from ._anyq import SyclDevice, SyclQueue, _Memory, get_current_queue, get_device_cached_queue
from ._errors import SyclDeviceCreationError

VERSION = 1

#: If set, the queue onto which everything loads, whatever its pickle names. A worker of a cluster
#: has one, since what it is sent comes from other devices and must combine with its own arrays.
home: SyclQueue | None = None

_Fields = ParamSpec("_Fields")
_Restored = TypeVar("_Restored")
_Reduced = tuple[Callable[..., Any], tuple[Any, ...]]

_MEMORY = {
    "device": _anyq.MemoryUSMDevice,
    "shared": _anyq.MemoryUSMShared,
    "host": _anyq.MemoryUSMHost,
}


def versioned(
    restore: Callable[_Fields, _Restored],
) -> Callable[Concatenate[int, _Fields], _Restored]:
    """Gives `restore` the format as a first argument. A later format may have any other fields."""

    @functools.wraps(restore)
    def checked(version: int, /, *args: _Fields.args, **kwargs: _Fields.kwargs) -> _Restored:
        if version != VERSION:
            raise ValueError(
                f"this pickle has format {version}, and anyq {_anyq.__version__} reads format "
                f"{VERSION}: upgrade anyq"
            )
        return restore(*args, **kwargs)

    return checked


def address(place: SyclDevice | SyclQueue) -> str:
    """The filter string that a pickle keeps. A sub-device has none, so its root stands in."""
    device = place.sycl_device if isinstance(place, SyclQueue) else place
    return device.get_unpartitioned_parent_device().filter_string


def _device_named(filter_string: str) -> SyclDevice:
    """The device that a pickle names or, with a warning if it is absent, the current queue's."""
    if home is not None:
        return home.sycl_device
    try:
        return SyclDevice(filter_string)
    except SyclDeviceCreationError:
        device = get_current_queue().sycl_device
    message = f"{filter_string} is not in this machine: its pickle is loaded onto {address(device)}"
    warnings.warn(message, RuntimeWarning, stacklevel=2)
    return device


def _checked(usm_type: str) -> str:
    if usm_type not in _MEMORY:
        raise ValueError(f"this pickle is damaged: {usm_type!r} is not a kind of USM")
    return usm_type


def place_named(filter_string: str, usm_type: str = "device") -> tuple[SyclQueue, str]:
    """The queue and the kind of USM for data that was pickled on a device.

    It is the current queue if that is on the device, so that the data combines with new arrays.
    """
    device, queue = _device_named(filter_string), home or get_current_queue()
    if address(queue) != address(device):
        queue = get_device_cached_queue(device)
    has_kind = getattr(queue.sycl_device, f"has_aspect_usm_{_checked(usm_type)}_allocations")
    return queue, usm_type if has_kind else "device"


def reduce_device(device: SyclDevice) -> _Reduced:
    return restore_device, (VERSION, address(device))


@versioned
def restore_device(filter_string: str) -> SyclDevice:
    return _device_named(filter_string)


def reduce_queue(queue: SyclQueue) -> _Reduced:
    if queue._is_cached:
        return restore_queue, (VERSION, address(queue))
    flags = {"in_order": queue.is_in_order, "enable_profiling": queue.has_enable_profiling}
    return restore_queue, (VERSION, address(queue), [name for name in flags if flags[name]])


@versioned
def restore_queue(filter_string: str, flags: list[str] | None = None) -> SyclQueue:
    """A new queue with the properties `flags`, or without them the device's cached queue."""
    device = _device_named(filter_string)
    if flags is None:
        return home or get_device_cached_queue(device)
    return SyclQueue(device, property=flags)


def reduce_memory(memory: _Memory) -> _Reduced:
    place = address(memory.sycl_queue)
    return restore_memory, (VERSION, place, memory.tobytes(), memory.get_usm_type())


@versioned
def restore_memory(filter_string: str, data: bytes, kind: str) -> _Memory:
    queue, kind = place_named(filter_string, kind)
    return memory_from_bytes(data, kind, queue)


def memory_from_bytes(data: bytes, kind: str, queue: SyclQueue | None = None) -> _Memory:
    """New memory of the named kind that holds `data`."""
    memory = _MEMORY[_checked(kind)](max(len(data), 1), queue=queue)
    memory.copy_from_host(data)
    if len(data) == 0:  # only a view can be empty
        empty = memory.__sycl_usm_array_interface__ | {"shape": (0,)}
        return _anyq.as_usm_memory(types.SimpleNamespace(__sycl_usm_array_interface__=empty))
    return memory
