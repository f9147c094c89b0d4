"""Every public name has a docstring, and its examples run. `make lint` checks the stubs."""

import importlib
import importlib.util
import inspect
import pkgutil
import re
import sys

import pytest

import anyq
import anyq.numpy

HAS_DASK = importlib.util.find_spec("dask") is not None


def public(names):
    return [name for name in names if not name.startswith("_")]


def walk(module):
    """Each public name in a module and its submodules, and in their classes, with its value."""
    yield module.__name__, module
    for name in module.__all__:
        value = getattr(module, name)
        if not inspect.ismodule(value):
            yield f"{module.__name__}.{name}", value
        if isinstance(value, type) and value.__module__.startswith("anyq"):
            ours = [it for it in value.__mro__ if it.__module__.startswith("anyq")]
            for member in public({member for it in ours for member in vars(it)}):
                yield f"{module.__name__}.{name}.{member}", getattr(value, member)
    for name in public(it.name for it in pkgutil.iter_modules(getattr(module, "__path__", []))):
        if not name.startswith("libD") and (name != "dask" or HAS_DASK):
            yield from walk(importlib.import_module(f"{module.__name__}.{name}"))


def is_numpys(name, value):
    owner, _, last = name.removeprefix("anyq.").rpartition(".")
    is_same = owner.startswith("numpy") and getattr(sys.modules.get(owner), last, ...) is value
    return is_same or (getattr(value, "__module__", None) or "").startswith("numpy")


#: NumPy's own objects, which the namespace offers too, are for NumPy to document.
PUBLIC = {name: value for name, value in walk(anyq) if not is_numpys(name, value)}


def test_every_public_name_has_a_docstring():
    def is_documented(value):
        if callable(value) or inspect.ismodule(value) or inspect.isdatadescriptor(value):
            # A named tuple is given its signature as a docstring.
            return value.__doc__ and not re.fullmatch(r"\w+\(.*\)", value.__doc__)
        return True  # a constant

    assert {"anyq.SyclQueue.wait", "anyq.numpy.ndarray.T", "anyq.numpy.linalg.svd"} < set(PUBLIC)
    assert [name for name, value in PUBLIC.items() if not is_documented(value)] == []


#: A method and an alias have the docstring of their function, which runs once.
EXAMPLES = {it.__doc__: name for name, it in sorted(PUBLIC.items()) if ">>>" in (it.__doc__ or "")}


@pytest.mark.parametrize("name", sorted(EXAMPLES.values()))
def test_examples_in_docstrings(documented_device, run_session, name):
    value = PUBLIC[name]
    names = {"anyq": anyq, "np": anyq.numpy, name.rpartition(".")[2]: value}
    run_session(value.__doc__, names, name)


def test_importing_the_namespace_loads_little(python):
    code = """
        import sys, numpy
        before = set(sys.modules)
        import anyq.numpy
        loaded = set(sys.modules) - before
        print(*sorted(name for name in loaded if not name.startswith("anyq")))
        assert not {"anyq.numpy.linalg", "anyq.numpy.random", "anyq.numpy._conveniences"} & loaded
        assert {"einsum", "linalg", "sin"} < set(dir(anyq.numpy))
    """
    assert set(python(code).split()) <= {"atexit"}
