"""`anyq.numpy` with the further names of Intel's tensor library. It is also `dpctl.tensor`."""

import builtins
import operator
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy
from numpy.lib.array_utils import normalize_axis_index

import anyq
import anyq.numpy as _xp
from anyq import ExecutionPlacementError as ExecutionPlacementError
from anyq._errors import both as _both
from anyq.numpy import *  # noqa: F403
from anyq.numpy import _native
from anyq.numpy._interchange import DLDeviceType as DLDeviceType
from anyq.numpy._operations import TABLE as _TABLE
from anyq.numpy._sorting import _sortable
from anyq.numpy._support import along as _along
from anyq.numpy._support import in_result_order as _in_result_order
from anyq.numpy._support import is_ours as _is_ours
from anyq.numpy._support import on_host as _on_host
from anyq.numpy._typing import Ints as _Ints

from ._helpers import NamespaceInfo as _NamespaceInfo
from ._helpers import get_usm_ndarray as _get_usm_ndarray

__array_api_version__ = _xp.__array_api_version__
__array_namespace_info__ = _NamespaceInfo

from_numpy = _xp.array
to_numpy = _xp.asnumpy

# Here these are ufuncs, which take `out` and `order`.
real, imag = _TABLE["real"], _TABLE["imag"]

# Here these are data types, and not the classes of scalars.
_NAMES = ["bool", "float16", "float32", "float64", "complex64", "complex128"]
_NAMES += [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
globals().update({name: numpy.dtype(name) for name in _NAMES})

# Arrays are printed by NumPy.
get_print_options = numpy.get_printoptions
print_options = numpy.printoptions
set_print_options = numpy.set_printoptions

_USM_TYPES = ("device", "shared", "host")


class _EveryArray(type):
    """Makes our arrays and scalars instances of `usm_ndarray`, as every result is in dpnp."""

    def __instancecheck__(cls, instance: object) -> builtins.bool:
        return _is_ours(instance) if cls is usm_ndarray else type.__instancecheck__(cls, instance)

    def __subclasscheck__(cls, subclass: type) -> builtins.bool:
        return type.__subclasscheck__(_xp.ndarray if cls is usm_ndarray else cls, subclass)


class usm_ndarray(_xp.ndarray, metaclass=_EveryArray):
    """The tensor library's constructor, which counts `strides` and `offset` in elements.

    `buffer` is an array or USM to view, or the kind of new memory, which goes to the queue
    `buffer_ctor_kwargs["queue"]`. The result is an `ndarray`, whose `strides` are in bytes.
    """

    def __new__(
        cls,
        shape: _Ints,
        dtype: Any = None,
        strides: Sequence[int] | None = None,
        buffer: object = None,
        offset: int = 0,
        order: str = "C",
        buffer_ctor_kwargs: dict[str, Any] | None = None,
        **place: Any,
    ) -> Any:
        options = dict(buffer_ctor_kwargs or {})
        if "queue" in options:
            place["sycl_queue"] = options.pop("queue")
        if options:
            raise TypeError(f"buffer_ctor_kwargs takes only a queue, not {', '.join(options)}")
        dtype = float if dtype is None else dtype
        buffer = buffer.decode() if isinstance(buffer, bytes) else buffer
        is_new = buffer is None or isinstance(buffer, str)
        offset = 0 if is_new else offset
        if strides is not None:
            if not builtins.all(hasattr(step, "__index__") for step in strides):
                raise _both(TypeError, ValueError)(f"strides are integers, not {strides!r}")
            steps = [operator.index(step) for step in strides]
            if is_new:
                extents = numpy.atleast_1d(_on_host(shape)).tolist()
                reaches = [s * builtins.max(n - 1, 0) for n, s in zip(extents, steps, strict=True)]
                offset = -builtins.sum(reach for reach in reaches if reach < 0)
                count = 1 + builtins.sum(map(builtins.abs, reaches))
                buffer = _xp.ndarray(count, dtype, buffer, **place)
            size = _xp.ndarray(0, dtype, buffer, **place).itemsize
            strides = [step * size for step in steps]
        kind = _xp.ndarray if cls is usm_ndarray else cls
        return _xp.ndarray.__new__(kind, shape, dtype, buffer, offset, strides, order, **place)


def usm_ndarray_str(
    x: _xp.ndarray,
    line_width: int | None = None,
    precision: int | None = None,
    suppress: builtins.bool | None = None,
    **options: Any,
) -> str:
    """`str(x)` under other print options."""
    with print_options(linewidth=line_width, precision=precision, suppress=suppress, **options):
        return str(x)


def usm_ndarray_repr(
    x: _xp.ndarray,
    line_width: int | None = None,
    precision: int | None = None,
    suppress: builtins.bool | None = None,
    prefix: str = "usm_ndarray",
) -> str:
    """`repr(x)` under other print options, and with `prefix` for the name of the class."""
    with print_options(linewidth=line_width, precision=precision, suppress=suppress):
        text = repr(x).removeprefix("array")
    return prefix + text.replace("\n" + " " * len("array"), "\n" + " " * len(prefix))


def round(  # type: ignore[no-redef]
    x: _xp.ndarray, /, decimals: int = 0, out: _xp.ndarray | None = None, order: str = "K"
) -> _xp.ndarray:
    """As `anyq.numpy.round`, with the result in memory in `order`."""
    result = _xp.round(x, decimals, out)
    return result if out is not None or not result.ndim else _in_result_order(result, order, [x])


def put_along_axis(  # type: ignore[no-redef]
    x: _xp.ndarray, indices: Any, vals: Any, /, axis: int | None = -1, mode: str = "raise"
) -> None:
    """As `anyq.numpy.put_along_axis`, by default along the last axis."""
    _xp.put_along_axis(x, indices, vals, axis, mode)


def cumulative_logsumexp(
    x: _xp.ndarray,
    /,
    *,
    axis: int | None = None,
    dtype: Any = None,
    include_initial: builtins.bool = False,
    out: _xp.ndarray | None = None,
) -> _xp.ndarray:
    """The running logarithm of the sum of exponentials."""
    if axis is None and x.ndim > 1:
        raise ValueError("an array of more than one dimension needs an axis")
    return _xp.cumlogsumexp(x, axis=axis, dtype=dtype, include_initial=include_initial, out=out)


def argsort(  # type: ignore[no-redef]
    x: _xp.ndarray,
    axis: int = -1,
    descending: builtins.bool = False,
    stable: builtins.bool = True,
    kind: str | None = None,
) -> _xp.ndarray:
    """The positions that sort `x`. Here NaN is the largest number, so it may come first."""
    if not descending:
        return _xp.argsort(x, axis, kind)
    return _native.argsort(_sortable(x, axis, kind, None, None), axis, True)


def sort(  # type: ignore[no-redef]
    x: _xp.ndarray,
    /,
    *,
    axis: int = -1,
    descending: builtins.bool = False,
    stable: builtins.bool = True,
    kind: str | None = None,
) -> _xp.ndarray:
    """A sorted copy, in the order of :func:`argsort`."""
    if not descending:
        return _xp.sort(x, axis, kind)
    return _native.sort(_sortable(x, axis, kind, None, None), axis, True)


class TopKResult(NamedTuple):
    """What :func:`top_k` finds."""

    values: _xp.ndarray
    indices: _xp.ndarray


def top_k(  # type: ignore[no-redef]
    x: _xp.ndarray, k: int, /, *, axis: int | None = None, mode: str = "largest"
) -> TopKResult:
    """The `k` largest or smallest entries along `axis`, or of all, and their positions."""
    x = _get_usm_ndarray(x)
    if mode not in ("largest", "smallest"):
        raise ValueError(f"mode is 'largest' or 'smallest', not {mode!r}")
    x, axis = (x.reshape(-1), 0) if axis is None else (x, normalize_axis_index(axis, x.ndim))
    if not 0 <= operator.index(k) <= x.shape[axis]:
        raise ValueError(f"k must be from 0 to {x.shape[axis]}, not {k}")
    order = argsort(x, axis, descending=mode == "largest")[_along(axis, slice(k))]
    return TopKResult(_xp.take_along_axis(x, order, axis), order)


def sycl_device_to_dldevice(dev: anyq.SyclDevice) -> tuple[DLDeviceType, int]:
    """DLPack's name for a device as a SYCL device."""
    if not isinstance(dev, anyq.SyclDevice):
        raise TypeError(f"expected a SyclDevice, not {type(dev).__name__}")
    return DLDeviceType.kDLOneAPI, anyq.get_devices().index(dev.get_unpartitioned_parent_device())


def dldevice_to_sycl_device(dl_dev: tuple[int, int]) -> anyq.SyclDevice:
    """The inverse of :func:`sycl_device_to_dldevice`."""
    if not isinstance(dl_dev, tuple):
        raise TypeError(f"a DLPack device is a tuple, not {type(dl_dev).__name__}")
    (kind, number), devices = dl_dev, anyq.get_devices()
    if kind != DLDeviceType.kDLOneAPI or not 0 <= number < len(devices):
        raise ValueError(f"{dl_dev} is not one of the {len(devices)} kDLOneAPI devices")
    return devices[number]


def get_execution_queue(qs: Iterable[anyq.SyclQueue], /) -> anyq.SyclQueue | None:
    """The queue that all of `qs` are, or `None` if they differ."""
    distinct = set(qs)
    return distinct.pop() if len(distinct) == 1 else None


def get_coerced_usm_type(usm_types: Iterable[str], /) -> str | None:
    """The kind of memory for a result: device before shared before host. `None` for a bad name."""
    given = set(usm_types)
    return (
        next((kind for kind in _USM_TYPES if kind in given), None)
        if given <= {*_USM_TYPES}
        else None
    )


def validate_usm_type(usm_type: str | None, /, *, allow_none: builtins.bool = True) -> None:
    """Raises unless `usm_type` names a kind of memory."""
    if not isinstance(usm_type, str) and not (usm_type is None and allow_none):
        raise TypeError(f"usm_type is a string, not {type(usm_type).__name__}")
    if usm_type is not None and usm_type not in _USM_TYPES:
        raise ValueError(f"usm_type is one of {', '.join(_USM_TYPES)}, not {usm_type!r}")
