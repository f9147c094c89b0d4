"""NumPy's own functions on our arrays: `numpy.sin(x)` runs on the device of `x`.

A function that has no counterpart here gets the arrays as `numpy.asarray` gives them: as views on a
CPU, and as an error that names `asnumpy` where that would take a copy.
"""

import importlib
from collections.abc import Callable, Collection, Mapping
from types import ModuleType
from typing import Any

import numpy

from .._queue_manager import device_context
from ._inspection import VERSIONS
from ._native import ndarray

#: NumPy's functions that write their first argument, which must then stay NumPy's array.
_WRITERS = frozenset({"copyto", "fill_diagonal", "place", "put", "put_along_axis", "putmask"})


def namespace(self: ndarray, /, *, api_version: str | None = None) -> ModuleType:
    """The module `anyq.numpy`, which follows this version of the Array API standard."""
    if api_version is not None and api_version not in VERSIONS:
        raise ValueError(f"the Array API versions are {', '.join(VERSIONS)}, not {api_version!r}")
    return _OURS


_OURS = importlib.import_module(__package__)


def _counterpart(function: Callable[..., Any]) -> Any:
    """Our function of the same name as one of `numpy` or its submodules, or `None`."""
    package, *path = (getattr(function, "__module__", None) or "numpy").split(".")
    found: Any = _OURS if package == "numpy" else None
    for name in [*path, function.__name__]:
        found = getattr(found, name, None)
    return found


def _writes_to_host(out: object) -> bool:
    return any(isinstance(it, numpy.ndarray) for it in (out if isinstance(out, tuple) else (out,)))


def _on_host(x: Any) -> Any:
    if type(x) in (list, tuple):
        return type(x)(map(_on_host, x))
    return numpy.asarray(x) if isinstance(x, ndarray) else x


def _call_numpy(
    function: Callable[..., Any], args: tuple[Any, ...], kwargs: Mapping[str, Any]
) -> Any:
    return function(*_on_host(args), **{name: _on_host(it) for name, it in kwargs.items()})


def array_ufunc(self: ndarray, ufunc: numpy.ufunc, method: str, *inputs: Any, **kwargs: Any) -> Any:
    """Runs one of NumPy's ufuncs, or a method of it, on the device."""
    for x in (*inputs, *kwargs.get("out", ())):
        if not isinstance(x, ndarray | numpy.ndarray) and hasattr(x, "__array_ufunc__"):
            return NotImplemented
    is_numpys = getattr(numpy, ufunc.__name__, None) is ufunc
    ours = getattr(getattr(_OURS, ufunc.__name__, None), method, None) if is_numpys else None
    if ours is None or _writes_to_host(inputs[0] if method == "at" else kwargs.get("out")):
        return _call_numpy(getattr(ufunc, method), inputs, kwargs)
    return ours(*inputs, **kwargs)


def array_function(
    self: ndarray,
    func: Callable[..., Any],
    types: Collection[type],
    args: tuple[Any, ...],
    kwargs: Mapping[str, Any],
) -> Any:
    """Runs one of NumPy's other functions on the device."""
    if not all(issubclass(it, ndarray | numpy.ndarray) for it in types):
        return NotImplemented
    ours = _counterpart(func)
    if ours is None or ours is func:
        # NumPy's implementation often needs only the shape or the methods of an array.
        return getattr(func, "_implementation", func)(*args, **kwargs)
    if _writes_to_host(args[0] if args and func.__name__ in _WRITERS else kwargs.get("out")):
        return _call_numpy(func, args, kwargs)
    if args and args[0] is self:
        return ours(*args, **kwargs)
    # This may be `like=`, which NumPy does not pass on.
    with device_context(self.sycl_queue):
        return ours(*args, **kwargs)
