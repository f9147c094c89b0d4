"""Whatever is passed wherever, the result is a value or an ordinary exception."""

import contextlib
import ctypes
import io
import random
import warnings

import numpy as np
import pytest

import anyq
from anyq.memory import MemoryUSMDevice

NUMBERS = [0, 1, -1, 3, 2**31, 2**63, -(2**63), 2**64 - 1, 2**200, 0.5, float("nan"), 1j, True]
TEXTS = ["", "\0", "\ud800", "é", "f4", "native_cpu", "x" * 10_000, b"", b"ab"]
OTHERS = [
    None,
    ...,
    [],
    [[]],
    [0],
    [-1, 2**64],
    (1, 1, 1),
    {},
    range(2),
    object(),
    ctypes.c_int8(1),
]
ARRAYS = [
    np.zeros(0),
    np.zeros(()),
    np.zeros((2, 2), order="F"),
    np.zeros(2, "M8[s]"),
    np.str_("a"),
]


def test_random_calls_never_panic(queue):
    memory = MemoryUSMDevice(16, queue=queue)
    event = queue.submit_barrier()
    ours = [
        queue,
        queue.sycl_device,
        queue.sycl_context,
        queue.sycl_device.sycl_platform,
        memory,
        event,
    ]
    values = [*NUMBERS, *TEXTS, *OTHERS, *ARRAYS, *ours, *ours, queue._get_capsule(), bytearray(8)]
    calls = [type(it) for it in ours] + [anyq.WorkGroupMemory, anyq.LocalAccessor]
    calls += [anyq.program.SpecializationConstant, anyq.program.create_program_from_spirv]
    calls += [anyq.get_devices, anyq.get_device_cached_queue, anyq.select_device_with_aspects]
    calls += [
        getattr(it, name)
        for it in ours
        for name in dir(type(it))
        if name[0] != "_" and callable(getattr(type(it), name))
    ]
    calls.remove(queue.mem_advise)  # its codes are the driver's own
    choose = random.Random(0)
    with warnings.catch_warnings(action="ignore"), contextlib.redirect_stdout(io.StringIO()):
        for call in calls:
            for count in [1, 2, 3] * 60:
                arguments = choose.choices(values, k=count)
                if call is MemoryUSMDevice and arguments[0] is NUMBERS[4]:
                    continue  # a valid request for 2 GiB
                try:
                    call(*arguments)
                except Exception as error:
                    assert type(error).__name__ != "PanicException", (call, arguments)  # noqa: PT017
    queue.memset(memory, 1)
    assert bytes(memory) == b"\1" * 16


@pytest.mark.parametrize("name", ["fill", "transform", "store_vector", "reverse_groups"])
def test_any_second_argument_is_taken_or_refused_by_name(queue, kernel, name):
    memory, refused = MemoryUSMDevice(256, queue=queue), []
    for value in [*NUMBERS, *TEXTS, *OTHERS, *ARRAYS]:
        try:
            queue.submit(kernel(name), [memory, value], 1, 1)
        except anyq.SyclKernelSubmitError as error:
            refused.append(str(error))
    assert len(refused) > len(TEXTS)
    assert all(name in message for message in refused)
