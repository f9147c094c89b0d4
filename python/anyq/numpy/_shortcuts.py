"""Puts built-in functions in front of the Python ones that loops call most.

A built-in function answers the commonest calls with no Python frame, and passes on the others.
"""

import sys
from collections.abc import Callable
from typing import Any

from . import _native

_KEYS = frozenset(_native.shortcut_keys())
#: The Python function behind each built-in one, which has no attribute to hold it.
GENERAL: dict[Any, Any] = {}
_HAS_VARARGS, _HAS_VARKEYWORDS = 4, 8


def _signature(function: Any) -> str:
    """The parameters as a built-in function's docstring gives them. `inspect` is slow to import."""
    code, defaults = function.__code__, function.__defaults__ or ()
    names = iter(code.co_varnames)
    texts = [next(names) for _ in range(code.co_argcount)]
    for at, default in enumerate(defaults, len(texts) - len(defaults)):
        texts[at] += f"={default!r}"
    keywords = [f"{name}={it!r}" for name, it in (function.__kwdefaults__ or {}).items()]
    rest = list(names)[code.co_kwonlyargcount :]
    if code.co_posonlyargcount:
        texts.insert(code.co_posonlyargcount, "/")
    if code.co_flags & _HAS_VARARGS:
        texts.append(f"*{rest.pop(0)}")
    elif keywords:
        texts.append("*")
    if code.co_flags & _HAS_VARKEYWORDS:
        keywords.append(f"**{rest[0]}")
    return ", ".join(texts + keywords)


def _shortcut(key: str, name: str, general: Callable[..., Any], owner: object) -> Any:
    signature = _signature(getattr(general, "__wrapped__", general))
    receiver = "$" if isinstance(owner, type) else ""
    doc = f"{name}({receiver}{signature})\n--\n\n{general.__doc__}"
    shortcut = _native.shortcut(key, name, doc, general, owner)
    GENERAL[shortcut] = general
    return shortcut


def for_functions(names: dict[str, Any], module: str) -> dict[str, Any]:
    """The built-in functions for the Python ones among `names`, which are to be in `module`."""
    prefix = "".join(f"{part}." for part in module.split(".")[2:])
    found = {name: it for name, it in names.items() if prefix + name in _KEYS}
    return {
        name: _shortcut(prefix + name, name, it, sys.modules[module])
        for name, it in found.items()
        if hasattr(it, "__code__")
    }


def for_method(name: str, general: Any) -> Any:
    """The built-in method of `ndarray` for `general`, if there is one, and else `general`."""
    key = f".{name}"
    return _shortcut(key, name, general, _native.ndarray) if key in _KEYS else general
