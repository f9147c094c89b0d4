"""Queues, events, timing and the queue manager."""

import copy
import pickle
import threading

import numpy as np
import pytest

import anyq
from anyq import SyclEvent, SyclQueue, device_context, get_current_queue
from anyq.memory import MemoryUSMDevice

COMPLETE = anyq.event_status_type.complete


@pytest.mark.parametrize(
    ("given", "in_order", "profiling"),
    [
        (0, False, False),
        ("default", False, False),
        ("in_order", True, False),
        (1, False, True),
        ([" Enable_Profiling", 2], True, True),
    ],
)
def test_properties(device, given, in_order, profiling):
    queue = SyclQueue(device, property=given)
    assert (queue.is_in_order, queue.has_enable_profiling) == (in_order, profiling)


def test_identity(device, queue):
    assert queue == anyq.get_device_cached_queue(device.filter_string) != SyclQueue(device)
    assert queue == anyq.get_device_cached_queue((queue.sycl_context, device))
    assert len({queue, SyclQueue(queue._get_capsule()), copy.deepcopy(queue)}) == 1


def test_an_event_orders_two_queues(queue, kernel, occupy, upload):
    other, data = SyclQueue(queue.sycl_context, queue.sycl_device), upload(np.zeros(1, "i4"))
    occupy(queue, 0.1)
    first = queue.submit_async(kernel("fill"), [data, 5], 1)
    second = other.submit_async(kernel("increment"), [data], 1, dEvents=[first])
    second.wait()
    assert first.execution_status is second.execution_status is COMPLETE
    assert bytes(data) == np.int32(6).tobytes()


def test_an_event_orders_two_devices(devices, queue, occupy):
    for device in devices:
        busy = occupy(queue, 0.03)
        SyclQueue(device).submit_barrier([busy]).wait()
        assert busy.execution_status is COMPLETE
        assert busy.backend is queue.backend


def test_submit_waits_and_submit_async_does_not(queue, kernel, occupy, upload):
    data = upload(np.zeros(1, "i4"))
    busy = occupy(queue, 0.3)
    assert busy.execution_status is not COMPLETE
    assert queue.submit(kernel("increment"), [data], 1).execution_status is COMPLETE


@pytest.mark.parametrize("when", ["submit", "start", "end"])
def test_times_need_a_profiling_queue(queue, when):
    with pytest.raises(ValueError, match="enable_profiling"):
        getattr(queue.submit_barrier(), f"profiling_info_{when}")


def test_profiling_times_are_ordered(device, occupy):
    queue = SyclQueue(device, property="enable_profiling")
    timer = anyq.SyclTimer(time_scale=1e9)
    with timer(queue):
        first, second = occupy(queue, 0.01), occupy(queue, 0.01)
    assert first.profiling_info_submit <= first.profiling_info_start < first.profiling_info_end
    assert first.profiling_info_end <= second.profiling_info_start
    assert timer.dt.device_dt + 1 >= second.profiling_info_end - first.profiling_info_start


def test_the_order_manager_drops_finished_events(queue):
    manager = anyq.utils.SequentialOrderManager[queue]
    for _ in range(5):
        event = queue.submit_barrier(manager.submitted_events)
        manager.add_event_pair(SyclEvent(), event)
        event.wait()
    assert manager.submitted_events == [event]
    manager.wait()
    assert manager.num_submitted_events == manager.num_host_task_events == 0


def test_device_contexts_nest_and_place_new_memory(device, queue):
    default, inner = get_current_queue(), SyclQueue(device)
    with device_context(device.filter_string) as entered:
        assert entered == get_current_queue() == queue
        with pytest.raises(KeyError), device_context(inner):  # noqa: PT012
            assert MemoryUSMDevice(1).sycl_queue == inner
            assert anyq.get_num_activated_queues() == 2
            raise KeyError
        assert get_current_queue() == queue
        assert anyq.is_in_dppl_ctxt()
    assert get_current_queue() == default
    assert not anyq.is_in_dppl_ctxt()


def test_devices_of_a_type_are_numbered(device, queue):
    number = anyq.get_devices(device_type=device.device_type).index(device)
    with device_context(device.device_type, number) as entered:
        assert entered == queue


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        ((anyq.device_type.cpu, 99), anyq.SyclQueueCreationError),
        ((anyq.device_type.cpu, -1), anyq.SyclQueueCreationError),
        ((anyq.device_type.accelerator,), anyq.UnsupportedDeviceTypeError),
        (("abacus",), anyq.SyclQueueCreationError),
        ((3.5,), TypeError),
    ],
)
def test_a_failed_entry_pushes_nothing(arguments, error):
    with pytest.raises(error), device_context(*arguments):
        pass
    assert anyq.get_num_activated_queues() == 0


def test_the_stack_is_the_threads_and_the_default_is_the_processs(device, queue):
    seen, before, default = [], get_current_queue(), SyclQueue(device)
    thread = threading.Thread(target=lambda: seen.append(get_current_queue()))
    try:
        with device_context(queue):
            anyq.set_default_queue(default, 0)
            thread.start()
            thread.join()
            assert get_current_queue() == queue
        assert seen == [default] == [get_current_queue()]
    finally:
        anyq.set_default_queue(before, 0)


def test_devices_and_queues_pickle(device, queue):
    assert pickle.loads(pickle.dumps((device, queue))) == (device, queue)
    own = pickle.loads(pickle.dumps(SyclQueue(device, property="enable_profiling")))
    assert (own.sycl_device, own.has_enable_profiling, own.is_in_order) == (device, True, False)


def test_memory_pickles_and_deep_copies(queue, memory_type):
    memory = memory_type(3, queue=queue)
    memory.copy_from_host(b"abc")
    for twin in (pickle.loads(pickle.dumps(memory)), copy.deepcopy(memory)):
        assert (type(twin), twin.sycl_queue, bytes(twin)) == (memory_type, queue, b"abc")
        assert twin._pointer != memory._pointer
