"""USM objects, copies and fills."""

import gc
import pickle
import types

import numpy as np
import pytest

import anyq
from anyq.memory import MemoryUSMDevice, USMAllocationError, as_usm_memory


def view_of(memory, **changes):
    """An object that describes a part of `memory`, as another library's array would."""
    interface = memory.__sycl_usm_array_interface__ | changes
    return types.SimpleNamespace(__sycl_usm_array_interface__=interface, base=memory)


@pytest.fixture
def digits(queue, memory_type):
    memory = memory_type(10, queue=queue)
    memory.copy_from_host(b"0123456789")
    return memory


def test_a_round_trip(queue, digits):
    assert bytes(digits) == digits.copy_to_host().tobytes() == b"0123456789"
    assert digits.copy_to_host(bytearray(b"." * 12)) == b"0123456789.."
    assert (len(digits), digits.sycl_queue) == (10, queue)
    assert type(digits).__name__ == f"MemoryUSM{digits.get_usm_type().title()}"


@pytest.mark.parametrize("alignment", [0, 1, 64, 4096, 1 << 16])
def test_alignment(queue, memory_type, alignment):
    blocks = [memory_type(24, alignment=alignment, queue=queue) for _ in range(4)]
    assert all(block._pointer % max(alignment, 16) == 0 for block in blocks)


def test_bad_sizes_and_alignments(queue):
    for size in (0, -1):
        with pytest.raises(ValueError, match="positive"):
            MemoryUSMDevice(size, queue=queue)
    with pytest.raises(USMAllocationError, match="power of two"):
        MemoryUSMDevice(8, alignment=3, queue=queue)


@pytest.mark.parametrize("size", [2**50, 2**63 - 1, 2**64 - 1, 2**70])
def test_an_impossible_allocation_gives_its_size(queue, size):
    with pytest.raises(USMAllocationError, match=str(size)) as caught:
        MemoryUSMDevice(size, queue=queue)
    assert isinstance(caught.value, MemoryError)
    assert MemoryUSMDevice(8, queue=queue).nbytes == 8


def test_the_buffer_protocol_shares_what_the_host_can_reach(digits):
    if isinstance(digits, MemoryUSMDevice):
        with pytest.raises(TypeError):
            memoryview(digits)
        return
    np.frombuffer(digits, "u1")[0] = ord("x")
    assert bytes(digits) == b"x123456789"


@pytest.mark.needs("usm_shared_allocations")
def test_a_buffer_keeps_its_memory_alive(queue):
    view = memoryview(anyq.memory.MemoryUSMShared(64, queue=queue))
    view[:] = b"k" * 64
    gc.collect()
    for other in [anyq.memory.MemoryUSMShared(64, queue=queue) for _ in range(8)]:
        other.memset(0)
    assert view == b"k" * 64


@pytest.mark.parametrize("method", ["memcpy", "memcpy_async", "copy", "copy_async"])
def test_a_copy_past_either_buffer_writes_nothing(queue, upload, method):
    copy = getattr(queue, method)
    large, small = upload(np.ones(256, "u1")), upload(np.zeros(16, "u1"))
    host = np.zeros(256, "u1")
    for target, source in [(host[:16], large), (small, large), (large, host[:16]), (large, small)]:
        with pytest.raises(ValueError, match=r"256.*16|16.*256"):
            copy(target, source, 256)
    queue.wait()
    assert not host.any()
    assert (bytes(small), bytes(large)) == (b"\0" * 16, b"\1" * 256)


def test_a_copy_refuses_buffers_that_it_cannot_use(queue, digits):
    with pytest.raises(BufferError):
        queue.memcpy(b"constant", digits, 4)
    with pytest.raises(ValueError, match="contiguous"):
        queue.memcpy(np.zeros(20, "u1")[::2], digits, 4)
    with pytest.raises(TypeError, match="objects"):
        queue.memcpy(np.array([None, None]), digits, 8)
    with pytest.raises(TypeError, match="list"):
        queue.memcpy(digits, [1, 2], 2)
    with pytest.raises(OverflowError):
        queue.memcpy(digits, b"ab", -1)


def test_an_overlapping_copy_moves_the_bytes(queue, digits):
    tail = as_usm_memory(view_of(digits, shape=(8,), offset=2))
    queue.memcpy(tail, digits, 8)
    assert bytes(digits) == b"0101234567"


def test_an_asynchronous_copy_owns_its_temporary_source(queue, occupy):
    size = 1 << 20
    target = MemoryUSMDevice(size, queue=queue)
    occupy(queue, 0.1)
    event = queue.memcpy_async(target, np.full(size, 7, "u1"), size)
    litter = [np.full(size, 9, "u1") for _ in range(8)]
    event.wait()
    assert bytes(target) == b"\7" * size != litter[0].tobytes()


def test_a_host_buffer_is_released_once_its_copy_is_done(queue, digits):
    target = bytearray(10)
    queue.memcpy_async(target, digits, 10).wait()
    target += b"!"  # a bytearray cannot grow while it is lent
    assert target == b"0123456789!"


def test_freed_memory_is_not_reused_under_pending_work(queue, kernel, occupy, upload):
    other = anyq.SyclQueue(queue.sycl_context, queue.sycl_device)
    occupy(other, 0.1)
    other.submit_async(kernel("fill"), [MemoryUSMDevice(1024, queue=queue), 5], 256)
    fresh = upload(np.zeros(256, "i4"))
    other.wait()
    assert bytes(fresh) == bytes(1024)


def test_copy_counts_elements(queue, upload):
    source, target = upload(np.arange(6.0)), np.zeros(6)
    queue.copy(target, source, 2, dtype="f8")
    assert target.tolist() == [0, 1, 0, 0, 0, 0]
    queue.copy_async(target, source, 4, dEvents=[anyq.SyclEvent()], dtype=np.float64).wait()
    assert target.tolist() == [0, 1, 2, 3, 0, 0]
    with pytest.raises(ValueError, match="bytes"):
        queue.copy(target, source, 1 << 62, dtype="f8")


@pytest.mark.parametrize(
    ("value", "count", "expected"),
    [(65, 3, b"AAA3456789"), (65 + 256, 0, b"A" * 10), (-1, 99, b"\xff" * 10)],
)
def test_memset(queue, digits, value, count, expected):
    queue.memset(digits, value, count)
    assert bytes(digits) == expected
    queue.memset_async(digits, 0).wait()
    assert bytes(digits) == bytes(10)


@pytest.mark.parametrize(
    ("value", "dtype"), [(-3, "i2"), (2**63, "u8"), (1, "f4"), (1 - 2j, "c16")]
)
def test_fill(queue, value, dtype):
    size = np.dtype(dtype).itemsize
    memory = MemoryUSMDevice(5 * size, queue=queue)
    zeroed = queue.fill_async(memory, 0, 5 * size)
    queue.fill_async(memory, value, 3, [zeroed], dtype).wait()
    queue.fill(memory, 7, 0, dtype)
    assert np.frombuffer(bytes(memory), dtype).tolist() == [value] * 3 + [0, 0]


@pytest.mark.parametrize(
    ("value", "count", "dtype", "cause"),
    [
        (256, 1, "u1", "cannot be stored"),
        (1.5, 1, "i4", "cannot be stored"),
        (1, 1, "nonsense", "cannot be stored"),
        (1, 1, "O", "not a type of number"),
        (1, 3, "i4", "pass the end"),
    ],
)
def test_a_refused_fill_writes_nothing(queue, digits, value, count, dtype, cause):
    with pytest.raises(ValueError, match=cause):
        queue.fill(digits, value, count, dtype)
    assert bytes(digits) == b"0123456789"


def test_hints_change_nothing(queue, digits):
    queue.prefetch(digits)
    queue.prefetch(digits, 99)
    queue.mem_advise(digits, 4, 0)
    assert bytes(digits) == b"0123456789"


def test_copies_between_devices(devices, digits):
    for device in devices:
        target = MemoryUSMDevice(10, queue=anyq.SyclQueue(device))
        target.copy_from_device(digits)
        assert bytes(target) == b"0123456789"


def test_memory_of_another_context_is_refused(device, digits):
    stranger = anyq.SyclQueue(anyq.SyclContext([device]), device)
    assert digits.get_usm_type(stranger) == "unknown"
    with pytest.raises(ValueError, match="context"):
        stranger.memset(digits, 0)
    assert bytes(digits) == b"0123456789"


@pytest.mark.parametrize(
    ("layout", "expected"),
    [
        ({"shape": (3,), "offset": 4}, b"456"),
        ({"shape": (2,), "offset": 1, "typestr": "<u2"}, b"2345"),
        ({"shape": (3,), "strides": (-2,), "offset": 8}, b"45678"),
        ({"shape": (), "offset": 9}, b"9"),
        ({"shape": (0, 5)}, b""),
    ],
)
def test_the_array_interface_gives_the_bytes_that_a_view_spans(digits, layout, expected):
    view = view_of(digits, **layout)
    memory = as_usm_memory(view)
    assert (type(memory), memory.reference_obj, bytes(memory)) == (type(digits), view, expected)
    assert bytes(pickle.loads(pickle.dumps(memory))) == expected


@pytest.mark.parametrize(
    "layout",
    [
        {"shape": (1 << 20,)},
        {"offset": -1},
        {"shape": (1 << 62, 1 << 62)},
        {"shape": (2,), "strides": (1 << 62,), "typestr": "f8"},
        {"shape": (2, 2), "strides": (1,)},
        {"data": (16, True)},
        {"typestr": "O"},
        {"syclobj": None},
    ],
)
def test_an_array_interface_that_lies_is_refused(digits, layout):
    with pytest.raises(ValueError, match="__sycl_usm_array_interface__"):
        as_usm_memory(view_of(digits, **layout))
