"""The private modules of dpnp that its tests import. They exist only in a run of those tests.

A helper with which a test works out what to expect has a stand-in. Any other private name can be
imported, and raises when it is called.
"""

import sys
import types
from typing import Any, NoReturn

import numpy

import anyq
import anyq.numpy as np
import dpnp.tensor
from anyq.numpy import _native


def convert_item(item: Any) -> Any:
    """`item` with NumPy's arrays in place of ours."""
    if isinstance(item, list | tuple):
        return (tuple if isinstance(item, tuple) else list)(map(convert_item, item))
    return np.asnumpy(item) if hasattr(item, "sycl_queue") else item


def get_usm_allocations(arrays: list[Any]) -> tuple[str | None, anyq.SyclQueue | None]:
    """The kind of memory and the queue for a result of `arrays`."""
    ours = [x for x in arrays if hasattr(x, "sycl_queue")]
    kind = dpnp.tensor.get_coerced_usm_type(x.usm_type for x in ours)
    return kind, dpnp.tensor.get_execution_queue(x.sycl_queue for x in ours)


def supported_dtype(dtype: Any, device: anyq.SyclDevice) -> numpy.dtype[Any]:
    """`dtype`, or the nearest type that the device has."""
    nearest = {} if device.has_aspect_fp64 else {"float64": "float32", "complex128": "complex64"}
    nearest |= {} if device.has_aspect_fp16 else {"float16": "float32"}
    return numpy.dtype(nearest.get(numpy.dtype(dtype).name, dtype))


def can_cast(source: Any, target: Any, fp16: bool, fp64: bool, casting: Any = "safe") -> bool:
    """NumPy's rule, which is dpnp's on a device with double precision."""
    if not fp64:
        raise NotImplementedError("a private name: _can_cast without float64")
    return numpy.can_cast(source, target, casting)


def default_dtype(kind: type) -> Any:
    """The function that gives the type which a device or a queue has for a Python type."""
    return lambda place: np.empty(0, kind, device=place).dtype


STAND_INS: dict[str, dict[str, Any]] = {
    "backend": {},
    "backend.extensions": {},
    "backend.extensions.vm": {},
    "backend.extensions.vm._vm_impl": {"_is_available": lambda: False},
    "config": {"__DPNP_RAISE_EXCEPION_ON_NUMPY_FALLBACK__": 1},
    "dpnp_utils": {
        "convert_item": convert_item,
        "get_usm_allocations": get_usm_allocations,
        "map_dtype_to_device": supported_dtype,
    },
    "dpnp_utils.dpnp_utils_pad": {},
    "random.dpnp_iface_random": {"_dpnp_random_states": {}},
    "tensor._copy_utils": {},
    "tensor._dlpack": {},
    "tensor._elementwise_common": {},
    "tensor._numpy_helper": {
        "AxisError": numpy.exceptions.AxisError,
        "normalize_axis_index": numpy.lib.array_utils.normalize_axis_index,
    },
    "tensor._search_functions": {},
    "tensor._tensor_elementwise_impl": {},
    "tensor._tensor_impl": {
        "default_device_complex_type": default_dtype(complex),
        "default_device_fp_type": default_dtype(float),
        "default_device_index_type": default_dtype(int),
        "default_device_int_type": default_dtype(int),
    },
    "tensor._type_utils": {"_can_cast": can_cast, "_to_device_supported_dtype": supported_dtype},
    "tensor._usmarray": {"DLDeviceType": dpnp.tensor.DLDeviceType},
}


class PrivateModule(types.ModuleType):
    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)

        def absent(*arguments: Any, **keywords: Any) -> NoReturn:
            raise NotImplementedError(f"a private name: {self.__name__}.{name}")

        return absent


def install() -> None:
    """Makes the modules importable, and gives arrays the address of their first element."""
    np.ndarray._pointer = property(lambda x: _native.addresses(x)[1])  # type: ignore[attr-defined]
    for path, members in STAND_INS.items():
        module = sys.modules[f"dpnp.{path}"] = PrivateModule(f"dpnp.{path}")
        vars(module).update(members)
        parent, _, name = module.__name__.rpartition(".")
        setattr(sys.modules[parent], name, module)
