"""Questions about the devices in this machine."""

from collections.abc import Iterable

from . import _anyq, enum_types
from ._anyq import SyclDevice, get_devices


def get_num_devices(
    backend: enum_types.backend_type | str = enum_types.backend_type.all,
    device_type: enum_types.device_type | str = enum_types.device_type.all,
) -> int:
    """Counts the devices that :func:`get_devices` returns for the same arguments."""
    return len(get_devices(backend, device_type))


def has_cpu_devices() -> bool:
    """Whether a CPU device is visible: always, unless `ONEAPI_DEVICE_SELECTOR` hides them."""
    return bool(get_devices(device_type="cpu"))


def has_gpu_devices() -> bool:
    """Whether a GPU is visible.

    >>> x = np.ones(3, device="gpu" if anyq.has_gpu_devices() else "cpu")
    """
    return bool(get_devices(device_type="gpu"))


def has_accelerator_devices() -> bool:
    """Whether an accelerator, such as an FPGA, is visible."""
    return bool(get_devices(device_type="accelerator"))


def select_device_with_aspects(
    required_aspects: str | Iterable[str], excluded_aspects: str | Iterable[str] | None = None
) -> SyclDevice:
    """Returns the best device that has all of one list of aspects and none of another.

    An aspect is named like the `has_aspect_*` property of :class:`SyclDevice`, without the prefix.
    An unknown name raises `AttributeError`, and no match :class:`SyclDeviceCreationError`.

    >>> anyq.select_device_with_aspects(["fp64", "cpu"], excluded_aspects="emulated").is_cpu
    True
    """
    required, excluded = (
        [names] if isinstance(names, str) else list(names)
        for names in (required_aspects, excluded_aspects or ())
    )
    return _anyq.select_by_aspects(required, excluded)
