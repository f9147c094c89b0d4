"""Which module of anyq stands behind each module name of dpctl and dpnp."""

import importlib
import sys

#: For each package, its submodules and the modules that they are. Parents come first.
ALIASES = {
    "dpctl": {
        "compiler": "anyq.program",
        "enum_types": "anyq.enum_types",
        "memory": "anyq.memory",
        "memory._memory": "anyq.memory",
        "program": "anyq.program",
        "program._program": "anyq.program",
        "utils": "anyq.utils",
        # Private in dpctl, but named by its tracebacks and its C headers, so programs import them.
        "_device_selection": "anyq",
        "_sycl_context": "anyq",
        "_sycl_device": "anyq",
        "_sycl_device_factory": "anyq",
        "_sycl_event": "anyq",
        "_sycl_platform": "anyq",
        "_sycl_timer": "anyq._timer",
    },
    # The package adds the public submodules of `anyq.numpy`.
    "dpnp": {"memory": "anyq.memory"},
}


def install(package: str) -> None:
    """Makes each submodule of `package`, which is being imported, the very module of anyq."""
    for alias, target in ALIASES[package].items():
        name = f"{package}.{alias}"
        parent, _, attribute = name.rpartition(".")
        sys.modules[name] = importlib.import_module(target)
        setattr(sys.modules[parent], attribute, sys.modules[name])
