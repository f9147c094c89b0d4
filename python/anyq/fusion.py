"""The switch, the counters and the explanation of automatic fusion.

Each queue records array operations, and runs them as a few kernels when their results are needed.
Fusion changes no bit of any result, so turning it off is only for measuring and debugging.

>>> import anyq.numpy as np
>>> x = np.ones(100_000)
>>> x.device.wait()
>>> before = anyq.fusion.counters(x.device).launches
>>> float(((x + 1) * 2).sum())
400000.0
>>> anyq.fusion.counters(x.device).launches - before
1
"""

import contextlib
import math
import os
import sys
from collections import Counter
from collections.abc import Iterator
from types import FrameType
from typing import NamedTuple

from .numpy import _native
from .numpy._typing import DeviceLike

__all__ = [
    "Counters",
    "Explanation",
    "Launch",
    "counters",
    "disabled",
    "explain",
    "is_enabled",
    "set_enabled",
    "set_small_on_host",
]


class Counters(NamedTuple):
    """What the arrays of a queue have done since it was made."""

    #: The elementwise operations, copies and reductions asked for.
    operations: int
    #: The kernels and unfusable operations launched. Small work on the host is no launch.
    launches: int
    #: The bytes that those kernels wrote.
    stored_bytes: int
    #: The programs built in the whole process, by a compiler or from the cache on disk.
    compiles: int
    #: For each reason to run work, how many kernels or small operations ran for it.
    closes: dict[str, int]
    #: The plans that were made, because none in the cache fitted.
    plans: int


def counters(device: DeviceLike = None) -> Counters:
    """The counters of a queue, named as by `device=`. Reading them launches nothing.

    >>> x = np.ones(100_000)
    >>> before = anyq.fusion.counters(x.device)
    >>> y = x * x + 1
    >>> anyq.fusion.counters(x.device).operations - before.operations
    2
    """
    (operations, launches, stored_bytes, compiles, plans), closes = _native.fusion_counts(device)
    return Counters(operations, launches, stored_bytes, compiles, dict(closes), plans)


def set_enabled(enabled: bool) -> None:
    """Turns fusion on or off for the whole process. When off, each call launches its operation."""
    _native.set_fusion(bool(enabled))


def is_enabled() -> bool:
    """Whether operations are fused, as they are at first."""
    return _native.is_fusing()


@contextlib.contextmanager
def disabled() -> Iterator[None]:
    """Turns fusion off, in every thread, for the length of a `with` block.

    >>> with anyq.fusion.disabled():
    ...     anyq.fusion.is_enabled()
    False
    """
    before = is_enabled()
    set_enabled(False)
    try:
        yield
    finally:
        set_enabled(before)


def set_small_on_host(enabled: bool, device: DeviceLike = None) -> None:
    """Says whether small work on a queue's arrays may run on the host, on copies of them.

    At first it may, unless the environment has `ANYQ_SMALL_ON_HOST=0`. The queue is named as by
    `device=`. This has no effect on `native_cpu`.
    """
    _native.set_small_on_host(bool(enabled), device)


class Launch(NamedTuple):
    """One kernel, or one operation that does not fuse."""

    #: Its operations, in order. There are none for one that does not fuse, such as a sort.
    operations: tuple[str, ...]
    #: The extents of its points, from the slowest axis to the fastest.
    shape: tuple[int, ...]
    #: The lines that asked for its operations, each as "file:number".
    lines: tuple[str, ...]
    #: For each result that it wrote to memory, the bytes and the cause.
    stored: tuple[tuple[int, str], ...]
    #: Why it was launched, as in :attr:`Counters.closes`. With "small", it ran on the host.
    reason: str

    def __str__(self) -> str:
        return _describe([self])


def _describe(launches: list[Launch]) -> str:
    """The text of launches that differ at most in size, with the sizes of the largest."""
    largest = max(launches, key=lambda it: (math.prod(it.shape), it.stored))
    sizes = {(it.shape, it.stored) for it in launches}
    bound = "up to " if len(sizes) > 1 else ""
    counts = Counter(largest.operations).items()
    work = ", ".join(name if count == 1 else f"{count} {name}" for name, count in counts)
    work = work or "an operation that does not fuse"
    stored = ", ".join(f"{size:,} bytes ({cause})" for size, cause in largest.stored)
    return (
        f"{work} over {bound}{largest.shape}, for {largest.reason}\n"
        f"    from   {', '.join(largest.lines) or 'before the block'}\n"
        f"    stored {stored or 'nothing'}"
    )


class Explanation(list[Launch]):
    """Launches in the order in which they ran.

    Printed, repeats of the same work from the same lines share a row, even if their sizes differ.
    """

    def __str__(self) -> str:
        rows: dict[object, list[Launch]] = {}
        for it in self:
            work, causes = tuple(sorted(it.operations)), tuple(cause for _, cause in it.stored)
            rows.setdefault((work, len(it.shape), it.lines, causes, it.reason), []).append(it)
        return "\n".join(f"{len(row)} x {_describe(row)}" for row in rows.values())


@contextlib.contextmanager
def explain(device: DeviceLike = None) -> Iterator[Explanation]:
    """Says which kernels a `with` block becomes on a queue, and what they store and why.

    The list is filled when the block ends, with up to 100,000 launches.

    >>> x = np.ones(100_000)
    >>> x.device.wait()
    >>> with anyq.fusion.explain() as launches:
    ...     y = np.exp(-x)
    >>> [it.operations for it in launches]
    [('negative', 'exp')]
    """
    explanation, notes = Explanation(), _native.Explanation(device)
    try:
        yield explanation
    finally:
        for operations, shape, lines, stored, reason in notes.finish():
            launch = Launch(tuple(operations), tuple(shape), tuple(lines), tuple(stored), reason)
            explanation.append(launch)


_PACKAGE = os.path.join(os.path.dirname(__file__), "")


def _line() -> str | None:
    """The innermost line outside this package that is running. Rust calls this."""
    frame: FrameType | None = sys._getframe()
    while frame is not None and frame.f_code.co_filename.startswith(_PACKAGE):
        frame = frame.f_back
    return None if frame is None else f"{frame.f_code.co_filename}:{frame.f_lineno}"
