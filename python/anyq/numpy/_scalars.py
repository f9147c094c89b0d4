"""The classes of scalars: what NumPy returns for one element, or for a whole reduction.

A scalar is an immutable number on the host. It also has the attributes and methods of an array with
no axes, on the device of the array that it came from. Its operators are in Rust.
"""

from collections.abc import Callable
from typing import Any

import numpy

from . import _dispatch, _elementwise, _native
from ._native import asarrays, numpy_scalar, scalar_item, scalar_place, to_scalar

#: `array_api_compat` takes any subclass of `numpy.generic` for NumPy's own, and then refuses to mix
#: it with our arrays. It passes over Python's numbers. pandas needs an integer to extend NumPy's.
_BASES: dict[str, type] = {"float64": float, "complex128": complex}

_NAMES = """
    bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float16 float32 float64 complex64
    complex128
"""
#: Methods of arrays whose result is a scalar if it has no axes.
_COMPUTED = """
    all any argmax argmin argsort astype choose clip compress conj conjugate cumprod cumsum flatten
    max mean min nonzero prod ravel repeat reshape round searchsorted squeeze std sum take to_device
    transpose var view
"""
#: Those whose result stays what it is.
_PLAIN = "__dlpack__ __dlpack_device__ asnumpy get_array"


def _as_array(name: str, convert: Callable[[Any], Any]) -> Callable[..., Any]:
    def method(self: Any, *args: Any, **kwargs: Any) -> Any:
        return convert(getattr(asarrays(self)[0], name)(*args, **kwargs))

    return method


def _as_numpy(name: str) -> Callable[..., Any]:
    return lambda self, *args, **kwargs: getattr(numpy_scalar(self), name)(*args, **kwargs)


def _new(cls: Any, *args: Any) -> Any:
    return to_scalar(cls.dtype.type(*args))


def _itself(self: Any, *args: Any, **kwargs: Any) -> Any:
    return self


def _item(self: Any, *args: Any) -> Any:
    return numpy_scalar(self).item(*args) if args else scalar_item(self)


def _round(self: Any, ndigits: int | None = None) -> Any:
    return round(scalar_item(self)) if ndigits is None else _elementwise.round(self, ndigits)


def _from_numpy(self: Any, name: str) -> Any:
    """The rest of what NumPy's scalar has, for a class that does not extend it."""
    if name.startswith("_"):
        raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
    return getattr(numpy_scalar(self), name)


_MEMBERS: dict[str, Any] = {
    **{name: _as_array(name, to_scalar) for name in _COMPUTED.split()},
    **{name: _as_array(name, lambda it: it) for name in _PLAIN.split()},
    **{name: _as_numpy(name) for name in ("__format__", "__repr__", "__str__", "__reduce_ex__")},
    **dict.fromkeys(("__copy__", "__deepcopy__", "copy"), _itself),
    "__array_namespace__": _dispatch.namespace,
    "__divmod__": _elementwise.divmod_method,
    "__new__": staticmethod(_new),
    "__rdivmod__": _elementwise.rdivmod_method,
    "__round__": _round,
    "T": property(_itself),
    "device": property(lambda self: scalar_place(self)[0]),
    "imag": property(lambda self: _elementwise.TABLE["imag"](self)),
    "item": _item,
    "ndim": 0,
    "real": property(lambda self: _elementwise.TABLE["real"](self)),
    "shape": (),
    "size": 1,
    "sycl_context": property(lambda self: self.device.sycl_context),
    "sycl_device": property(lambda self: self.device.sycl_device),
    "sycl_queue": property(lambda self: self.device.sycl_queue),
    "tolist": _item,
    "usm_type": property(lambda self: scalar_place(self)[1]),
}


def _make(name: str) -> type:
    theirs = numpy.dtype(name).type
    base, members = _BASES.get(name, theirs), _MEMBERS
    if base is not theirs:
        members = members | {"__getattr__": _from_numpy, "__array__": _as_numpy("__array__")}
    return _native.scalar_class(name, base, members)


#: The classes, one for each data type.
CLASSES = tuple(map(_make, _NAMES.split()))
_dispatch.PLAIN.update(CLASSES)
