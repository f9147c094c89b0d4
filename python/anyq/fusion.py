"""The switch and the counters of automatic fusion.

Each queue collects array operations in a batch, and launches them as one kernel when it must.
Fusion changes no bit of any result, so turning it off is only for measuring and debugging.

>>> import anyq.numpy as np
>>> x = np.ones(100_000)
>>> x.device.wait()
>>> before = counters(x.device).launches
>>> float(((x + 1) * 2).sum())
400000.0
>>> counters(x.device).launches - before
1
"""

import contextlib
from collections.abc import Iterator
from typing import NamedTuple

from .numpy import _native
from .numpy._typing import DeviceLike

__all__ = ["Counters", "counters", "disabled", "is_enabled", "set_enabled"]


class Counters(NamedTuple):
    """What the arrays of a queue have done since it was made."""

    #: The elementwise operations, copies and reductions asked for.
    operations: int
    #: The batches and unfusable operations launched.
    launches: int
    #: The bytes that batches wrote.
    stored_bytes: int
    #: The programs built in the whole process, by a compiler or from the cache on disk.
    compiles: int
    #: For each reason to close a batch, how many it closed.
    closes: dict[str, int]


def counters(device: DeviceLike = None) -> Counters:
    """The counters of a queue, named as by `device=`. Reading them closes no batch."""
    (operations, launches, stored_bytes, compiles), closes = _native.fusion_counts(device)
    return Counters(operations, launches, stored_bytes, compiles, dict(closes))


def set_enabled(enabled: bool) -> None:
    """Turns fusion on or off for the whole process. When off, each call launches its operation."""
    _native.set_fusion(bool(enabled))


def is_enabled() -> bool:
    """Whether operations are fused, as they are at first."""
    return _native.is_fusing()


@contextlib.contextmanager
def disabled() -> Iterator[None]:
    """Turns fusion off, in every thread, for the length of a `with` block."""
    before = is_enabled()
    set_enabled(False)
    try:
        yield
    finally:
        set_enabled(before)
