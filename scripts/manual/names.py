"""The tables of NumPy's, dpnp's and SciPy's public names against ours."""

import inspect
from collections import Counter
from importlib import import_module
from pathlib import Path
from typing import Any

import reference

DPNP = Path(__file__).resolve().parents[2] / "tests" / "numpy" / "dpnp_names.txt"
MODULES = """
    numpy numpy.ndarray numpy.linalg numpy.fft numpy.random scipy.linalg scipy.ndimage scipy.signal
    scipy.sparse scipy.sparse.linalg scipy.spatial.distance scipy.special
"""


def _find(path: str) -> Any:
    module, _, name = path.rpartition(".")
    return getattr(import_module(module), name) if name == "ndarray" else import_module(path)


def _public(owner: Any) -> set[str]:
    names = getattr(owner, "__all__", None) or dir(owner)
    return {it for it in names if not it.startswith("_") and it != "test"}


def _dpnp_names() -> dict[str, set[str]]:
    sections = (section.split(":") for section in DPNP.read_text("utf-8").split("\n\n")[1:])
    return {path: set(names.split()) for path, names in sections}


def _status(path: str, name: str, compat: str) -> str:
    """What a user of anyq gets for `name` of our module or class at `path`."""
    owner = _find(path)
    if name not in _public(owner) and not inspect.ismodule(getattr(owner, name, None)):
        return "`anyq-compat` only" if compat and hasattr(_find(compat), name) else "missing"
    value = getattr(owner, name)
    if isinstance(owner, type) or f"{path}.{name}" in reference.documented():
        return "yes"
    if inspect.ismodule(value):
        return "submodule"
    return "from NumPy" if callable(value) else "constant"


def _table(theirs: str, dpnp: dict[str, set[str]]) -> str:
    suffix = theirs.removeprefix("numpy") if theirs.startswith("numpy") else f".{theirs}"
    ours, library = f"anyq.numpy{suffix}", "NumPy" if theirs.startswith("numpy") else "SciPy"
    in_library, in_dpnp = _public(_find(theirs)), dpnp.get(f"dpnp{suffix}", set())
    names = sorted(in_library | in_dpnp, key=lambda name: (name.lower(), name))
    found = {it: _status(ours, it, f"dpnp{suffix}" if it in in_dpnp else "") for it in names}
    missing = [name for name in names if found[name] == "missing"]

    counts = Counter(found[name] == "missing" for name in in_library)
    text = f"\n## {theirs}\n\n`{ours}` has {counts[False]} of {len(in_library)} names.\n"
    text += f"\n| Name | In anyq | In {library} | In dpnp |\n|---|---|---|---|\n"
    for name, status in found.items():
        if status != "missing":
            label = f"{{py:obj}}`~{ours}.{name}`" if status == "yes" else f"`{name}`"
            marks = " | ".join("yes" if name in it else "" for it in (in_library, in_dpnp))
            text += f"| {label} | {status} | {marks} |\n"
    return text + (
        "\nMissing: " + ", ".join(f"`{it}`" for it in missing) + ".\n" if missing else ""
    )


def tables() -> str:
    """The end of `docs/names.md`."""
    numpy, scipy = (import_module(it).__version__ for it in ("numpy", "scipy"))
    dpnp = _dpnp_names()
    text = f"\nThese are the names of NumPy {numpy}, SciPy {scipy} and dpnp 0.20.0.\n"
    return text + "".join(_table(module, dpnp) for module in MODULES.split())
