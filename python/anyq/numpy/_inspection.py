"""The Array API's inspection interface."""

from typing import Any

import numpy

from .._anyq import get_devices
from . import _native
from ._native import Device
from ._typing import DeviceLike

#: The versions of the standard that the namespace conforms to, oldest first.
VERSIONS = ("2021.12", "2022.12", "2023.12", "2024.12", "2025.12")


class __array_namespace_info__:
    """What this namespace and the machine's devices can do, as the Array API standard asks."""

    def capabilities(self) -> dict[str, Any]:
        """The optional features of the standard, all of which are present."""
        return {"boolean indexing": True, "data-dependent shapes": True, "max dimensions": 64}

    def default_device(self) -> Device:
        """Where an array goes if nothing says otherwise: this thread's current queue."""
        return Device()

    def devices(self) -> tuple[Device, ...]:
        """The cached queue of every device."""
        return tuple(map(Device, get_devices()))

    def default_dtypes(self, *, device: DeviceLike = None) -> dict[str, numpy.dtype[Any]]:
        """The type of each kind that arrays on `device` get if none is asked for."""
        double = "float64" in self.dtypes(device=device)
        return {
            "real floating": numpy.dtype("float64" if double else "float32"),
            "complex floating": numpy.dtype("complex128" if double else "complex64"),
            "integral": numpy.dtype("int64"),
            "indexing": numpy.dtype("int64"),
        }

    def dtypes(
        self, *, device: DeviceLike = None, kind: str | tuple[str, ...] | None = None
    ) -> dict[str, numpy.dtype[Any]]:
        """The standard's types that `device` has, by name; with `kind`, only those of it.

        The standard has no `float16`, so it is not listed, though every device has it.
        """
        names = _native.dtype_names(Device(device).sycl_queue)
        types = {name: numpy.dtype(name) for name in names if name != "float16"}
        return {name: it for name, it in types.items() if kind is None or numpy.isdtype(it, kind)}
