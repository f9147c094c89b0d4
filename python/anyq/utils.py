"""Helpers for ordering and tracing work, and the properties that only Intel's devices have."""

import contextlib
import os
import warnings
from collections.abc import Iterable, Iterator

from ._anyq import SyclEvent, SyclQueue, intel_device_info
from ._errors import ExecutionPlacementError
from .enum_types import event_status_type

__all__ = [
    "ExecutionPlacementError",
    "SequentialOrderManager",
    "intel_device_info",
    "onetrace_enabled",
]


def _pending(events: Iterable[SyclEvent]) -> list[SyclEvent]:
    return [event for event in events if event.execution_status is not event_status_type.complete]


def _as_list(events: SyclEvent | Iterable[SyclEvent]) -> list[SyclEvent]:
    listed = [events] if isinstance(events, SyclEvent) else list(events)
    if not all(isinstance(event, SyclEvent) for event in listed):
        raise TypeError(f"expected a SyclEvent or a list of them, not {events!r}")
    return listed


class _OrderManager:
    """The unfinished events of one queue that later work should depend on."""

    def __init__(self) -> None:
        self._host_tasks: list[SyclEvent] = []
        self._submitted: list[SyclEvent] = []

    def add_event_pair(
        self,
        host_task_ev: SyclEvent | Iterable[SyclEvent],
        comp_ev: SyclEvent | Iterable[SyclEvent],
    ) -> None:
        """Records the events of some work and of the host task that keeps its arguments alive."""
        host_tasks, submitted = _as_list(host_task_ev), _as_list(comp_ev)
        self._host_tasks = _pending(self._host_tasks) + host_tasks
        self._submitted = _pending(self._submitted) + submitted

    @property
    def submitted_events(self) -> list[SyclEvent]:
        """The events of the work, to be passed as `dEvents`."""
        return self._submitted.copy()

    @property
    def host_task_events(self) -> list[SyclEvent]:
        """The events of the host tasks."""
        return self._host_tasks.copy()

    @property
    def num_submitted_events(self) -> int:
        """The length of :attr:`submitted_events`."""
        return len(self._submitted)

    @property
    def num_host_task_events(self) -> int:
        """The length of :attr:`host_task_events`."""
        return len(self._host_tasks)

    def wait(self) -> None:
        """Waits for every recorded event."""
        SyclEvent.wait_for(self._submitted + self._host_tasks)
        self._submitted, self._host_tasks = _pending(self._submitted), _pending(self._host_tasks)

    def __copy__(self) -> "_OrderManager":
        copy = _OrderManager()
        copy.add_event_pair(self._host_tasks, self._submitted)
        return copy


class _OrderManagers:
    """`SequentialOrderManager[queue]` is the record of that queue's unfinished events."""

    def __init__(self) -> None:
        self._managers: dict[SyclQueue, _OrderManager] = {}

    def __getitem__(self, q: SyclQueue) -> _OrderManager:
        if not isinstance(q, SyclQueue):
            raise TypeError(f"an order manager belongs to a SyclQueue, not to {type(q).__name__}")
        return self._managers.get(q) or self._managers.setdefault(q, _OrderManager())

    def clear(self) -> None:
        """Waits for the events of every queue, and forgets the queues."""
        while self._managers:
            self._managers.popitem()[1].wait()


SequentialOrderManager = _OrderManagers()


@contextlib.contextmanager
def _environment(name: str, value: str) -> Iterator[None]:
    """Sets an environment variable for the length of a `with` block."""
    before = os.environ.get(name)
    os.environ[name] = value
    try:
        yield
    finally:
        if before is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = before


def onetrace_enabled() -> contextlib.AbstractContextManager[None]:
    """Makes `onetrace --conditional-collection`, Intel's tracer, record a `with` block."""
    if os.environ.get("PTI_ENABLE") != "1":
        message = "nothing is traced: start Python under `onetrace --conditional-collection`"
        warnings.warn(message, RuntimeWarning, stacklevel=2)
    return _environment("PTI_ENABLE_COLLECTION", "1")
