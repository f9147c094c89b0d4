"""The profiler."""

import os
from types import TracebackType
from typing import NamedTuple, Self

from . import _anyq


class ProfileRecord(NamedTuple):
    """A launch, copy, fill, compile or allocation. Times are in seconds."""

    #: "launch", "copy", "fill", "compile" or "allocation".
    kind: str
    #: A summary of array work, the names of kernels, a copy's direction or the kind of memory.
    name: str
    #: None if the work failed or had not finished, or its device keeps no times.
    duration: float | None
    #: Whose time `duration` and `start` are: "device" or "host".
    clock: str
    #: When the work started, from the start of the profile.
    start: float
    #: When the host began or submitted it, from the same moment.
    submitted: float
    #: The filter string of the device, or a description if it has none.
    device: str
    #: The number of the queue.
    queue: int
    #: The number of the thread that began or submitted the work.
    thread: int
    #: The array operations that were fused, in order, or the one that does not fuse.
    operations: tuple[str, ...]
    #: Why the kernel was launched, if it is one of array operations.
    reason: str | None
    #: The type of a kernel's last result, or that in which other array work computes.
    dtype: str | None
    #: The extents of array work, or the global range of a user's kernel.
    shape: tuple[int, ...]
    #: For array work, the generated kernel or the driver's routine, if there is one.
    kernel: str | None
    #: A device may run array work in several launches. This counts them from 0.
    part: int
    #: The size of a copy, fill or allocation, and otherwise 0.
    bytes: int
    #: Whether a program came from the cache on disk, or memory from the pool.
    cached: bool


class Profile:
    """What every queue and thread did during one `with` block. It prints as a table.

    >>> with anyq.profile() as p:
    ...     y = np.sort(np.ones(100_000))
    >>> "sort" in str(p)
    True
    """

    def __init__(self) -> None:
        self._profiler: _anyq.Profiler | None = None
        self._records: list[ProfileRecord] | None = None

    def __enter__(self) -> Self:
        if self._profiler is not None:
            raise ValueError("a profile records one block: call anyq.profile() for another")
        self._profiler = _anyq.Profiler()
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        self._started().finish(wait=not isinstance(error, KeyboardInterrupt))

    def _started(self) -> "_anyq.Profiler":
        if self._profiler is None:
            raise ValueError("the profile has not started: write `with anyq.profile() as p:`")
        return self._profiler

    def __repr__(self) -> str:
        if self._profiler is None:
            return "<anyq.Profile, not started>"
        return self._profiler.table() or "<anyq.Profile, running>"

    @property
    def records(self) -> list[ProfileRecord]:
        """Up to 100,000 records, in the order in which the host began or submitted their work."""
        if self._records is None:
            self._records = self._started().records(ProfileRecord)
        return self._records

    @property
    def dropped(self) -> int:
        """How many more records there were, which only the table counts."""
        return self._started().totals()[0]

    @property
    def elapsed(self) -> float:
        """The seconds that the block and its work took, on the host's clock."""
        return self._started().totals()[1]

    def save_trace(self, path: str | os.PathLike[str]) -> None:
        """Writes the records as JSON that Perfetto opens."""
        trace = self._started().trace()
        with open(os.path.expanduser(path), "w", encoding="utf-8") as file:
            file.write(trace)


def profile() -> Profile:
    """Records the launches, copies, compiles and allocations of a `with` block.

    Pending work is launched and waited for on entering and on leaving.

    >>> x = np.ones(100_000, dtype="float32")
    >>> with anyq.profile() as p:
    ...     total = float(np.exp(x * x).sum())
    >>> next((r.operations, r.reason) for r in p.records if r.kind == "launch")
    (('multiply', 'exp', 'sum'), 'host')
    """
    return Profile()
