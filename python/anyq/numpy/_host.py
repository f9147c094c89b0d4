"""Runs NumPy's own functions on the host, taking and giving our arrays."""

import functools
from collections.abc import Callable
from typing import Any

import numpy

from . import _native
from ._creation import asarray, asnumpy
from ._native import ndarray
from ._support import HELD, SCALARS, placement_of


def seen_by_numpy(x: ndarray) -> numpy.ndarray[Any, Any]:
    """A view if the host can read `x`. Else a copy, read-only since a write would be lost."""
    if _native.is_host_readable(x):
        return numpy.asarray(x)
    copy = asnumpy(x, "K")
    copy.flags.writeable = False
    return copy


def lent(x: Any, originals: list[tuple[Any, ndarray]]) -> Any:
    """An argument in NumPy's terms. `originals` gets each new array, with ours behind it."""
    kind = type(x)
    if isinstance(x, ndarray):
        originals.append((seen_by_numpy(x), x))
        return originals[-1][0]
    if kind in SCALARS:
        return _native.numpy_scalar(x)
    if kind is dict:
        return {key: lent(it, originals) for key, it in x.items()}
    if kind in (list, tuple) and not {int, float, str}.issuperset(map(type, x)):
        return kind(lent(it, originals) for it in x)
    return x


def returned(x: Any, originals: list[tuple[Any, ndarray]], **place: Any) -> Any:
    """A result with its plain arrays of numbers as ours: in `place`, or beside the arguments."""
    if type(x) in (list, tuple):
        return type(x)(returned(it, originals, **place) for it in x)
    if type(x) is not numpy.ndarray or x.dtype.char not in HELD:
        return x
    for theirs, ours in originals:
        if x is theirs:
            return ours
    return asarray(x, **(place or (placement_of(originals[0][1]) if originals else {})))


def _described(module: str, name: str) -> str:
    return f"`{module.removeprefix('anyq.')}.{name}`, run on the host. It accepts anyq's arrays."


def hosted(function: Callable[..., Any], module: str, name: str, *, gives: bool = True) -> Any:
    """NumPy's `function`, as `name` of our `module`. Unless it `gives`, results stay NumPy's."""

    @functools.wraps(function, (), ())
    def call(*args: Any, **kwargs: Any) -> Any:
        originals: list[tuple[Any, ndarray]] = []
        result = function(*lent(args, originals), **(kwargs and lent(kwargs, originals)))
        return returned(result, originals) if gives else result

    call.__module__, call.__qualname__, call.__name__ = module, name, name.rpartition(".")[2]
    call.__doc__ = _described(module, name)
    # The methods of ufuncs, and of their masked forms.
    for method in ("accumulate", "at", "outer", "reduce", "reduceat"):
        if hasattr(function, method):
            setattr(call, method, hosted(getattr(function, method), module, f"{name}.{method}"))
    return call


def hosted_class(base: type, module: str) -> type:
    """A subclass of NumPy's `base` for our `module`, whose constructor and methods are `hosted`."""
    members: dict[str, Any] = {"__module__": module, "__doc__": _described(module, base.__name__)}
    for owner in reversed(base.__mro__[:-1]):
        for name, it in vars(owner).items():
            if name in ("__init__", "__call__") or not name.startswith("_"):
                path = f"{base.__name__}.{name}"
                if isinstance(it, classmethod):
                    members[name] = classmethod(hosted(it.__func__, module, path))
                elif callable(it) and not isinstance(it, staticmethod):
                    members[name] = hosted(it, module, path)
    return type(base)(base.__name__, (base,), members)
