"""Each thread's stack of active queues, over the default queue of the process."""

import contextlib
import operator
from collections.abc import Iterator

from . import _anyq
from ._anyq import SyclDevice, SyclQueue, get_device_cached_queue
from ._errors import SyclQueueCreationError, UnsupportedDeviceTypeError
from .enum_types import device_type

_QueueLike = device_type | str | SyclDevice | SyclQueue


def _queue_of(place: _QueueLike, number: int) -> SyclQueue:
    """The queue that `place` names; `number` counts the devices of a type."""
    number = operator.index(number)
    if isinstance(place, device_type):
        if place not in (device_type.cpu, device_type.gpu):
            raise UnsupportedDeviceTypeError(
                f"the device type must be cpu or gpu, not {place.name}"
            )
        place = place.name
    elif number == 0:
        return place if isinstance(place, SyclQueue) else get_device_cached_queue(place)
    elif not isinstance(place, str):
        raise ValueError(f"a device number needs a device type or a filter string, not {place!r}")
    if number < 0:
        raise SyclQueueCreationError(
            f"devices are numbered from 0, so there is no {place} {number}"
        )
    return get_device_cached_queue(f"{place}:{number}")


@contextlib.contextmanager
def device_context(dev: _QueueLike = device_type.gpu, device_num: int = 0) -> Iterator[SyclQueue]:
    """Makes a queue this thread's current one for the length of a `with` block, and yields it.

    New memory and arrays with no placement of their own go to the current queue. Blocks nest.

    Args:
        dev: `device_type.cpu` or `device_type.gpu`, a filter string, a device or a queue.
        device_num: which device of that type, counted from 0.

    >>> with anyq.device_context("cpu"):
    ...     x = np.ones(3)
    >>> x.sycl_device.is_cpu
    True
    """
    queue = _queue_of(dev, device_num)
    _anyq.push_queue(queue)
    try:
        yield queue
    finally:
        _anyq.pop_queue()


def set_default_queue(device_ty: _QueueLike, device_id: int = 0) -> None:
    """Replaces the queue that is current, in every thread, outside any :func:`device_context`.

    The arguments are those of :func:`device_context`.

    >>> anyq.set_default_queue(anyq.select_default_device())  # or a filter, such as "cpu"
    """
    _anyq.set_default_queue(_queue_of(device_ty, device_id))


def initialize_queue(
    selector: device_type | str = device_type.automatic, *, report: bool = True
) -> SyclQueue:
    """Does what `dpnp_queue_initialize_c` does in C, and returns the queue.

    A new queue becomes the default of the process. It prints its asynchronous errors, and its
    first kernels are compiled at once. With `DPNP_VERBOSE=1` it profiles.

    Args:
        selector: `"cpu"`, `"gpu"`, or `"automatic"`: a CPU unless `DPNPC_QUEUE_GPU` is not 0.
        report: whether to print the device, the times taken and the versions of the libraries.
    """
    queue, text = _anyq.initialize_queue(selector)
    if report:
        print(text)
    return queue


def is_in_dppl_ctxt() -> bool:
    """Whether this thread is inside a :func:`device_context`."""
    return _anyq.get_num_activated_queues() > 0
