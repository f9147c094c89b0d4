"""Sharing memory with other libraries: DLPack, and the array interfaces of NumPy, CUDA and SYCL."""

import enum
import math
import types
from collections.abc import Mapping
from typing import Any

import numpy

from .._anyq import (
    SyclQueue,
    _Memory,
    as_usm_memory,
    get_current_queue,
    get_device_cached_queue,
    get_devices,
)
from .._errors import both
from . import _native
from ._native import Device, ndarray
from ._typing import ArrayLike, DeviceLike, DTypeLike, HostArray

__all__ = ["from_dlpack", "may_share_memory", "shares_memory"]


class DLDeviceType(enum.IntEnum):
    """The kinds of memory in DLPack that arrays can have."""

    kDLCPU = 1
    kDLCUDA = 2
    kDLCUDAHost = 3
    kDLROCM = 10
    kDLROCMHost = 11
    kDLCUDAManaged = 13
    kDLOneAPI = 14


_AMD = 0x1002
_CPU = (DLDeviceType.kDLCPU, 0)
_ON_HOST = (DLDeviceType.kDLCPU, DLDeviceType.kDLCUDAHost, DLDeviceType.kDLROCMHost)

#: For each kind of memory, the back end that takes it in, and as which kind of USM.
_TAKERS = {
    DLDeviceType.kDLCPU: ("native_cpu", "device"),
    DLDeviceType.kDLCUDA: ("cuda", "device"),
    DLDeviceType.kDLCUDAHost: ("cuda", "host"),
    DLDeviceType.kDLCUDAManaged: ("cuda", "shared"),
    DLDeviceType.kDLROCM: ("hip", "device"),
    DLDeviceType.kDLROCMHost: ("hip", "host"),
}

#: For each back end with streams: its device memory, its pinned memory, its default stream, and
#: the numbers that DLPack forbids as streams.
_STREAMED = {
    "cuda": (DLDeviceType.kDLCUDA, DLDeviceType.kDLCUDAHost, 1, (0,)),
    "hip": (DLDeviceType.kDLROCM, DLDeviceType.kDLROCMHost, 0, (1, 2)),
}


def dlpack_device(self: ndarray) -> tuple[DLDeviceType, int]:
    """The kind of the array's memory and the number of its device, as DLPack counts them."""
    device = self.sycl_device
    if streamed := _STREAMED.get(device.backend.name):
        if self.usm_type == "host":
            return streamed[1], 0
        return streamed[0], _native.native_handles(self.sycl_queue)[0]
    if device.is_cpu and _native.is_host_readable(self):
        return _CPU
    return DLDeviceType.kDLOneAPI, get_devices().index(device.get_unpartitioned_parent_device())


def to_dlpack(
    self: ndarray,
    /,
    *,
    stream: int | SyclQueue | None = None,
    max_version: tuple[int, int] | None = None,
    dl_device: tuple[int, int] | None = None,
    copy: bool | None = None,
) -> Any:
    """A DLPack capsule that lends the array's memory, as the Array API standard describes.

    On CUDA and HIP, `stream` will wait for the work on the array. Elsewhere this call waits, as it
    does if `stream` is a `SyclQueue`.
    """
    if isinstance(stream, SyclQueue):
        self.sycl_queue.wait()
        stream = None
    own = dlpack_device(self)
    target = own if dl_device is None else (int(dl_device[0]), int(dl_device[1]))
    if target not in (own, _CPU):
        raise BufferError(f"an array on DLPack device {own} cannot be exported to {target}")
    if target[0] == DLDeviceType.kDLOneAPI and self.sycl_device.vendor_id == _AMD:
        raise BufferError(
            "other libraries cannot use OpenCL's memory on an AMD GPU; make the array with "
            'device="hip", or move it with to_device("hip")'
        )
    streamed = _STREAMED.get(self.sycl_device.backend.name) if target != _CPU else None
    if streamed is None and stream is not None:
        message = f"this device has no streams, so stream must be None, not {stream!r}"
        raise both(ValueError, TypeError)(message)
    if streamed and stream is not None and (stream < -1 or stream in streamed[3]):
        raise ValueError(f"DLPack does not allow {stream} as a stream of this device")
    if streamed and stream is None and target[0] == streamed[0]:
        stream = streamed[2]
    if target != own and not _native.is_host_readable(self):
        if copy is not None and not copy:
            raise BufferError("the host cannot read this device's memory without a copy")
        return _native.download(self).__dlpack__(max_version=max_version, copy=True)
    versioned = max_version is not None and max_version[0] >= 1
    # Before version 1 a tensor could not be marked as read-only.
    copied = bool(not versioned and not self._flags()[2] if copy is None else copy)
    return _native.to_capsule(self.copy("K") if copied else self, target, stream, versioned, copied)


def _taker(backend: str, number: int | None, wanted: SyclQueue | None) -> SyclQueue | None:
    """A queue of the device that has this number in its driver: `wanted`, or the current, if so."""

    def fits(queue: SyclQueue) -> bool:
        is_ours = queue.sycl_device.backend.name == backend
        return is_ours and number in (None, _native.native_handles(queue)[0])

    if fits(preferred := wanted or get_current_queue()):
        return preferred
    return next(filter(fits, map(get_device_cached_queue, get_devices(backend=backend))), None)


def _borrow(x: Any, wanted: SyclQueue | None) -> ndarray | None:
    """A view of the memory that `x` lends through DLPack, if a visible device can use it."""
    kind, number = x.__dlpack_device__()
    if kind not in _TAKERS:
        return None
    backend, usm_type = _TAKERS[kind]
    numbered = usm_type == "device" and backend in _STREAMED
    if (queue := _taker(backend, number if numbered else None, wanted)) is None:
        return None
    is_streamed = backend in _STREAMED and usm_type != "host"
    stream = _native.native_handles(queue)[1] if is_streamed else None
    try:
        capsule = x.__dlpack__(stream=stream, max_version=(1, 0))
    except TypeError:  # a producer from before DLPack 1.0
        capsule = x.__dlpack__(stream=stream)
    view = _native.from_capsule(capsule, queue, usm_type)
    view._set_base(x)
    return view


def _refuse_mask(x: object) -> None:
    # A plain array is tested first, so that it does not import `numpy.ma`.
    if type(x) is not numpy.ndarray and isinstance(x, numpy.ndarray) and numpy.ma.is_masked(x):
        raise TypeError("the mask of a masked array would be lost; pass x.filled(value) or x.data")


def _queue_named(dl_device: tuple[int, int]) -> SyclQueue:
    """A queue of the device that DLPack calls `dl_device`."""
    (kind, number), queue = dl_device, None
    if kind == DLDeviceType.kDLOneAPI and 0 <= number < len(devices := get_devices()):
        queue = get_device_cached_queue(devices[number])
    elif kind in _TAKERS:
        backend, usm_type = _TAKERS[DLDeviceType(kind)]
        numbered = usm_type == "device" and backend in _STREAMED
        queue = _taker(backend, number if numbered else None, None)
    if queue is None:
        raise ValueError(f"no visible device is DLPack's {dl_device}")
    return queue


def _is_on_device(x: Any) -> bool:
    return hasattr(x, "__dlpack_device__") and x.__dlpack_device__()[0] not in _ON_HOST


def _takes_a_copy(x: Any) -> ValueError:
    """The error for `copy=False` of memory that `_borrow` cannot use."""
    if x.__dlpack_device__()[0] == DLDeviceType.kDLOneAPI:
        return ValueError("copy=False, but oneAPI memory is valid only in its own SYCL context")
    return ValueError(f"copy=False, but no visible device is DLPack's {x.__dlpack_device__()}")


def from_dlpack(
    x: Any, /, *, device: DeviceLike | tuple[int, int] = None, copy: bool | None = None
) -> ndarray:
    """An array that shares the memory of `x`, an array of any library that has DLPack.

    Host memory goes to `native_cpu`, and a GPU's stays on that GPU, after the work that is pending
    on it. Another `device` gets a copy, and so does memory that no visible device can use, such as
    dpnp's. `copy=True` always copies; `copy=False` raises if it must. `device` may also be a pair
    such as `__dlpack_device__` gives.

    >>> import numpy
    >>> host = numpy.zeros(2)
    >>> np.from_dlpack(host)[0] = 7
    >>> host
    array([7., 0.])
    """
    _refuse_mask(x)
    if isinstance(device, tuple):
        is_ours = isinstance(x, ndarray) and device == x.__dlpack_device__()
        device = None if is_ours else _queue_named(device)
    wanted = None if device is None else Device(device).sycl_queue
    may_copy = copy is None or copy
    try:
        view: ArrayLike = x[...] if isinstance(x, ndarray) else _borrow(x, wanted)
    except ValueError:  # NumPy's memory need not be aligned
        if not may_copy or x.__dlpack_device__() != _CPU:
            raise
        view = None
    if view is None:
        if not may_copy:
            raise _takes_a_copy(x)
        view = numpy.from_dlpack(x, device=None if x.__dlpack_device__() == _CPU else "cpu")
    return _native.asarray(view, None, None, copy, (wanted, None, None, None))


def adopt(x: Any) -> ndarray | None:
    """For `asarray`: a view of another library's array, if that is on a device that can use it."""
    _refuse_mask(x)
    if isinstance(wrapped := getattr(x, "__usm_ndarray__", None), ndarray):
        return wrapped
    if (interface := getattr(x, "__sycl_usm_array_interface__", None)) is not None:
        try:
            return _from_sycl(x, interface)
        except ValueError:  # another SYCL runtime's memory
            if not _is_on_device(x):
                raise
    if hasattr(x, "__dlpack_device__"):
        return _borrow(x, None) if _is_on_device(x) else None
    if (interface := getattr(x, "__cuda_array_interface__", None)) is not None:
        return _from_cuda(x, interface)
    return None


def on_host(x: Any) -> Any:
    """For `asarray`, where `adopt` gave no view: something that NumPy can read."""
    return numpy.from_dlpack(x, device="cpu") if _is_on_device(x) else x


def share(x: Any, wanted: SyclQueue | None) -> ndarray:
    """For `asarray(copy=False)`: a view of host memory."""
    if _is_on_device(x):
        raise _takes_a_copy(x)
    if (queue := _taker("native_cpu", None, wanted)) is None:
        raise ValueError("copy=False, but only native_cpu shares host memory, and it is hidden")
    host = numpy.asarray(x, copy=False)
    if not host.dtype.isnative:
        raise ValueError("copy=False, but changing the byte order takes a copy")
    foreign = (host.ctypes.data, not host.flags.writeable, host.shape, host.strides)
    return _native.from_address(host, queue, "device", host.dtype, foreign, None)


def _from_sycl(x: object, interface: Mapping[str, Any]) -> ndarray:
    memory, dtype = as_usm_memory(x), numpy.dtype(interface["typestr"])
    address, flag = interface["data"]
    # The flag means read-only, except that dpctl's memory objects, and so ours, set it if writable.
    writable = flag if isinstance(x, _Memory) else not flag
    offset = (address - memory.ptr) // dtype.itemsize + (interface.get("offset") or 0)
    steps = interface.get("strides")
    strides = None if steps is None else [step * dtype.itemsize for step in steps]
    view = ndarray(interface["shape"], dtype, memory, offset, strides)
    return view if writable else _native.read_only(view)


def _from_cuda(x: object, interface: Mapping[str, Any]) -> ndarray:
    (address, read_only), shape = interface["data"], interface["shape"]
    if interface.get("mask") is not None or not numpy.dtype(interface["typestr"]).isnative:
        raise ValueError("a CUDA array with a mask, or in another byte order, cannot be shared")
    for device in get_devices(backend="cuda"):
        if math.prod(shape) == 0 or _native.device_owns(device, address):
            queue, foreign = (
                get_device_cached_queue(device),
                (address, read_only, shape, interface.get("strides")),
            )
            return _native.from_address(
                x, queue, "device", interface["typestr"], foreign, interface.get("stream")
            )
    raise ValueError(f"no visible CUDA device has the memory of this {type(x).__name__}")


def cuda_interface(self: ndarray) -> dict[str, Any]:
    """The array described for other CUDA libraries, once its work is done.

    The protocol never says when they finish, so operations on this memory are no longer fused.
    """
    if self.sycl_device.backend.name != "cuda":
        raise AttributeError("only an array on a CUDA device has __cuda_array_interface__")
    by_rows, _, writable = self._flags()
    return {
        "version": 3,
        "data": (_native.addresses(self)[1] if self.size else 0, not writable),
        "shape": self.shape,
        "strides": None if by_rows else self.strides,
        "typestr": self.dtype.str,
        "stream": None,
    }


def sycl_interface(self: ndarray) -> dict[str, Any]:
    """The array described for other SYCL libraries, once its work is done.

    The protocol never says when they finish, so operations on this memory are no longer fused.
    """
    (lowest, origin), size = _native.addresses(self), self.itemsize
    by_rows, _, writable = self._flags()
    if any(
        extent > 1 and step % size for extent, step in zip(self.shape, self.strides, strict=True)
    ):
        raise ValueError("the interface cannot describe strides that are not whole elements")
    return {
        "version": 1,
        "data": (lowest, not writable),
        "offset": (origin - lowest) // size,
        "shape": self.shape,
        "strides": None if by_rows else tuple(step // size for step in self.strides),
        "typestr": f"|{self.dtype.str[1:]}",
        "syclobj": self.sycl_queue,
    }


def to_numpy(self: ndarray, dtype: DTypeLike = None, copy: bool | None = None) -> HostArray:
    """The array as NumPy sees it: a view, if the host can read its memory."""
    if not _native.is_host_readable(self):
        raise TypeError(
            f"an array on {self.device} is not converted to NumPy implicitly, since that copies it "
            "to the host; call asnumpy(x)"
        )
    return numpy.asarray(memoryview(self), dtype, copy=copy)


def array_interface(self: ndarray) -> dict[str, Any]:
    """The array described for libraries on the host, once its work is done.

    The protocol never says when they finish, so operations on this memory are no longer fused.
    """
    if not _native.is_host_readable(self):
        raise AttributeError("the host cannot read this device's memory; call asnumpy(x)")
    _native.addresses(self)
    return to_numpy(self).__array_interface__


def _outline(x: ndarray) -> HostArray:
    """A NumPy array with the addresses of the elements of `x`. It must never be read."""
    steps = (
        (extent - 1) * min(stride, 0) for extent, stride in zip(x.shape, x.strides, strict=True)
    )
    layout = {"shape": x.shape, "strides": x.strides, "typestr": x.dtype.str, "version": 3}
    interface = layout | {"data": (x.data.ptr - sum(steps), True)}
    return numpy.asarray(types.SimpleNamespace(__array_interface__=interface))


def shares_memory(a: ArrayLike, b: ArrayLike, /, max_work: int | None = -1) -> bool:
    """Whether the two arrays have a byte in common. `max_work` bounds the search, as in NumPy.

    >>> x = np.arange(4)
    >>> np.shares_memory(x, x[1:]), np.shares_memory(x[::2], x[1::2])
    (True, False)
    """
    if not may_share_memory(a, b):
        return False
    first, second = (_outline(x) if isinstance(x, ndarray) else x for x in (a, b))
    return numpy.shares_memory(first, second, max_work)  # type: ignore[arg-type]


def may_share_memory(a: ArrayLike, b: ArrayLike, /, max_work: int | None = 0) -> bool:
    """False only if the two arrays have no byte in common. `max_work` allows a finer search."""
    if max_work:
        try:
            return shares_memory(a, b, max_work)
        except numpy.exceptions.TooHardError:
            return True
    if isinstance(a, ndarray) and isinstance(b, ndarray):
        return _native.may_share_memory(a, b)
    if any(isinstance(x, ndarray) and not _native.is_host_readable(x) for x in (a, b)):
        return False
    return numpy.may_share_memory(numpy.asarray(a), numpy.asarray(b))
