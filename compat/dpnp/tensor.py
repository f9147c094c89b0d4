"""`anyq.numpy` with the further names of Intel's tensor library. It is also `dpctl.tensor`."""

import builtins
import operator
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy
from numpy.lib.array_utils import normalize_axis_index

import anyq
import anyq.numpy as _xp
from anyq import ExecutionPlacementError as ExecutionPlacementError
from anyq.numpy import *  # noqa: F403
from anyq.numpy._interchange import DLDeviceType as DLDeviceType
from anyq.numpy._support import along as _along

__array_api_version__ = _xp.__array_api_version__
__array_namespace_info__ = _xp.__array_namespace_info__

usm_ndarray = _xp.ndarray
from_numpy = _xp.array
to_numpy = _xp.asnumpy

# Arrays are printed by NumPy.
get_print_options = numpy.get_printoptions
print_options = numpy.printoptions
set_print_options = numpy.set_printoptions

_USM_TYPES = ("device", "shared", "host")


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
    return _xp.cumlogsumexp(x, axis=axis, dtype=dtype, include_initial=include_initial, out=out)


class TopKResult(NamedTuple):
    """What :func:`top_k` finds."""

    values: _xp.ndarray
    indices: _xp.ndarray


def top_k(
    x: _xp.ndarray, k: int, /, *, axis: int | None = None, mode: str = "largest"
) -> TopKResult:
    """The `k` largest or smallest entries along `axis`, or of all, and their positions."""
    if mode not in ("largest", "smallest"):
        raise ValueError(f"mode is 'largest' or 'smallest', not {mode!r}")
    x, axis = (x.reshape(-1), 0) if axis is None else (x, normalize_axis_index(axis, x.ndim))
    if not 0 <= operator.index(k) <= x.shape[axis]:
        raise ValueError(f"k must be from 0 to {x.shape[axis]}, not {k}")
    order = x.argsort(axis, descending=mode == "largest")[_along(axis, slice(k))]
    return TopKResult(_xp.take_along_axis(x, order, axis), order)


def sycl_device_to_dldevice(dev: anyq.SyclDevice) -> tuple[DLDeviceType, int]:
    """DLPack's name for a device as a SYCL device."""
    return DLDeviceType.kDLOneAPI, anyq.get_devices().index(dev.get_unpartitioned_parent_device())


def dldevice_to_sycl_device(dl_dev: tuple[int, int]) -> anyq.SyclDevice:
    """The inverse of :func:`sycl_device_to_dldevice`."""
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
