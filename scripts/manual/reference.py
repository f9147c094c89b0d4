"""The pages of the Python reference, each a list of names that Sphinx fills from docstrings."""

import enum
import functools
import inspect
import textwrap
from importlib import import_module
from typing import Any, NamedTuple

import anyq.numpy

#: The topics of `anyq.numpy`, and the private modules that define each one's names.
TOPICS = {
    "Making arrays": "creation grids conversion interchange windows",
    "Shapes and joining": "manipulation joining editing padding index_joining",
    "Indexing and iteration": "indexing selection iteration functional",
    "Elementwise functions": "operations elementwise mathematics logic bits float_errors",
    "Reductions and statistics": "statistics averages nan quantiles histograms",
    "Sorting and sets": "sorting sets",
    "Products and calculus": "products einsum calculus polynomials",
    "Data types": "dtypes kinds",
}
#: The modules that have a page each.
MODULES = """
    anyq.numpy.linalg anyq.numpy.fft anyq.numpy.random anyq.numpy.emath anyq.numpy.lib.stride_tricks
    anyq.numpy.scipy.linalg anyq.numpy.scipy.ndimage anyq.numpy.scipy.signal anyq.numpy.scipy.sparse
    anyq.numpy.scipy.sparse.linalg anyq.numpy.scipy.spatial.distance anyq.numpy.scipy.special
    anyq anyq.memory anyq.program anyq.kernel_api anyq.fusion anyq.utils anyq.dask
"""


class Page(NamedTuple):
    title: str
    module: str
    names: list[str]


def _is_implemented(value: Any) -> bool:
    """Whether anyq implements `value`, which is then no constant and nothing of NumPy's."""
    home = getattr(inspect.unwrap(value), "__module__", None) or ""
    return home.startswith("anyq") and value is not anyq.numpy.vectorize


@functools.cache
def _pages() -> list[Page]:
    def page(title: str, module: str, names: list[str]) -> Page:
        found = {
            it
            for it in names
            if it[0] != "_" and _is_implemented(getattr(import_module(module), it))
        }
        return Page(title, module, sorted(found, key=lambda name: (name.lower(), name)))

    topics = []
    for title, files in TOPICS.items():
        names = [
            name for it in files.split() for name in import_module(f"anyq.numpy._{it}").__all__
        ]
        topics.append(page(title, "anyq.numpy", names))
    arrays = Page("The array class", "anyq.numpy", ["ndarray", "Device"])
    placed = {name for it in [arrays, *topics] for name in it.names}
    everything = page("", "anyq.numpy", dir(anyq.numpy))
    if unplaced := set(everything.names) - placed:
        raise ValueError(f"no topic of the reference has {sorted(unplaced)}")
    return [arrays, *topics, *(page(it, it, import_module(it).__all__) for it in MODULES.split())]


def documented() -> set[str]:
    """The full name of everything that has an entry."""
    return {f"{page.module}.{name}" for page in _pages() for name in page.names}


def _path(page: Page) -> str:
    return f"reference/{page.title.lower().replace(' ', '-')}.rst"


def _text(page: Page) -> str:
    module = import_module(page.module)
    text = f"{page.title}\n{'=' * len(page.title)}\n\n"
    if page.title == page.module:
        text += f".. automodule:: {page.module}\n"
    else:
        text += f".. currentmodule:: {page.module}\n\nThese names are in `{page.module}`.\n"
    text += "\n.. autosummary::\n   :nosignatures:\n\n" + "".join(f"   {it}\n" for it in page.names)
    for name in page.names:
        value = getattr(module, name)
        if module is not anyq and isinstance(value, type) and getattr(anyq, name, None) is value:
            # Sphinx warns of a class that is described twice.
            text += f"\n.. class:: {name}\n\n   The same as :class:`anyq.{name}`.\n"
        elif isinstance(value, enum.EnumType):
            members = ", ".join(f"`{it}`" for it in value.__members__)
            text += f"\n.. autoclass:: {name}\n\n   Members: {members}.\n"
        elif isinstance(value, type):
            inherited = "object, tuple, list, int, BaseException, Enum, WorkerPlugin"
            text += f"\n.. autoclass:: {name}\n   :members:\n   :inherited-members: {inherited}\n"
        elif callable(value) and not hasattr(value, "__getitem__"):
            text += f"\n.. autofunction:: {name}\n"
        else:  # an object such as `r_`
            text += f"\n.. data:: {name}\n\n{textwrap.indent(inspect.getdoc(value) or '', '   ')}\n"
    return text


def pages() -> dict[str, str]:
    """The text of each page, by its path under `docs`."""
    return {_path(page): _text(page) for page in _pages()}


def contents() -> str:
    """The end of `docs/reference.md`, which leads to these pages and to rustdoc's."""
    entries = "".join(f"{_path(page)}\n" for page in _pages())
    return (
        '\n## Rust\n\n<a href="../rust/anyq/index.html">The crate <code>anyq</code></a>\n'
        f"\n## Python\n\n```{{toctree}}\n:maxdepth: 1\n{entries}```\n"
    )
