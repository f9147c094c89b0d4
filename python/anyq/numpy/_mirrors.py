"""Submodules that are NumPy's own, such as `ma` and `polynomial.chebyshev`.

They have no files. Python's import system asks `Finder` for a module that it did not find.
"""

import importlib
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

#: The submodules of the namespace that are mirrored, with all that is below them.
MIRRORED = (
    "char", "core", "dtypes", "exceptions", "f2py", "ma", "polynomial", "rec",
    "strings",
)  # fmt: skip

#: These functions return memory that their argument goes on using, so a copy would lose writes.
_SHARING = {"ctypeslib.as_array", "ma.getdata", "ma.getmask", "ma.getmaskarray"}
_PREFIX = "anyq.numpy."


class Finder:
    """Finds and loads the mirror of each module of NumPy below `MIRRORED` and `lib`."""

    @classmethod
    def find_spec(cls, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if not name.startswith(_PREFIX) or name.split(".")[2] not in (*MIRRORED, "lib"):
            return None
        from importlib.util import find_spec  # slow to import

        if (theirs := find_spec(name.removeprefix("anyq."))) is None:
            return None
        return ModuleSpec(name, cls, is_package=theirs.submodule_search_locations is not None)  # type: ignore[arg-type]

    @staticmethod
    def create_module(spec: ModuleSpec) -> None:
        return None

    @staticmethod
    def exec_module(module: ModuleType) -> None:
        module.__doc__ = f"`{module.__name__.removeprefix('anyq.')}`, for anyq's arrays too."
        mirror(module.__name__)


def mirror(name: str) -> None:
    """Gives our module `name` whatever it lacks of NumPy's, each name when it is first used."""
    names = vars(sys.modules[name])

    def theirs() -> ModuleType:
        return importlib.import_module(name.removeprefix("anyq."))

    def find(attribute: str) -> Any:
        if attribute == "__all__":
            public = [it for it in dir(theirs()) if not it.startswith("_")]
            return list(getattr(theirs(), "__all__", public))
        if attribute.startswith("__"):
            raise AttributeError(f"module {name!r} has no attribute {attribute!r}")
        return names.setdefault(attribute, _adapted(getattr(theirs(), attribute), name, attribute))

    names.update(__getattr__=find, __dir__=lambda: {*names, *dir(theirs())})


def _adapted(it: Any, module: str, name: str) -> Any:
    """NumPy's object `it`, as `name` of our `module`."""
    from ._host import hosted, hosted_class

    if isinstance(it, ModuleType):
        is_below = it.__name__ == f"{module.removeprefix('anyq.')}.{name}"
        return importlib.import_module(f"{module}.{name}") if is_below else it
    if isinstance(it, type):
        if not it.__module__.startswith("numpy.polynomial.") or "._" in it.__module__:
            return it
        home = f"anyq.{it.__module__}"  # one class, under whichever module's name
        if home == module:
            return hosted_class(it, home)
        return getattr(importlib.import_module(home), it.__name__)
    path = f"{module.removeprefix(_PREFIX)}.{name}"
    return hosted(it, module, name, gives=path not in _SHARING) if callable(it) else it


sys.meta_path.append(Finder)
