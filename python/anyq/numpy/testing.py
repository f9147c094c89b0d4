"""NumPy's assertions, on host copies of our arrays."""

import functools
from typing import Any

import numpy.testing

from ._creation import asnumpy
from ._support import is_ours

__all__ = [name for name in numpy.testing.__all__ if name.startswith("assert_")]


def _fetched(x: Any) -> Any:
    if type(x) in (list, tuple):
        return type(x)(map(_fetched, x))
    if type(x) is dict:
        return {key: _fetched(it) for key, it in x.items()}
    if not is_ours(x):
        return x
    return asnumpy(x)[()] if isinstance(x, numpy.generic) else asnumpy(x)


def __getattr__(name: str) -> Any:
    if name not in numpy.testing.__all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    theirs = getattr(numpy.testing, name)
    if name not in __all__ or not any(it in name for it in ("array", "close", "equal")):
        return theirs

    @functools.wraps(theirs)
    def assertion(*args: Any, **kwargs: Any) -> Any:
        __tracebackhide__ = True
        return theirs(*_fetched(args), **_fetched(kwargs))

    return assertion
