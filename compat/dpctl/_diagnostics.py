"""Turns on the C library's log of failures. Python calls raise their failures instead."""

import contextlib
import os

from anyq.utils import _environment


def syclinterface_diagnostics(
    verbosity: str = "warning", log_dir: str | None = None
) -> contextlib.AbstractContextManager[None]:
    """Sets `DPCTL_VERBOSITY` for the length of a `with` block.

    The log goes to standard error, as in dpctl's wheels. `log_dir` is only checked.
    """
    if verbosity not in ("warning", "error"):
        raise ValueError(f"verbosity must be 'warning' or 'error', not {verbosity!r}")
    if log_dir is not None and not os.path.isdir(log_dir):
        raise ValueError(f"log_dir must be a folder, and {log_dir!r} is not one")
    return _environment("DPCTL_VERBOSITY", verbosity)
