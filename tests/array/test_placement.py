"""Where arrays go, and how they meet queues, kernels and USM."""

import subprocess
import sys

import numpy
import pytest

import anyq
import anyq.fusion
import anyq.numpy
from anyq.memory import MemoryUSMDevice, USMAllocationError, as_usm_memory

MAKERS = {
    "asarray": lambda np, **place: np.asarray([1, 2], **place),
    "zeros": lambda np, **place: np.zeros(2, **place),
    "full_like": lambda np, **place: np.full_like([1], [2], **place),
    "arange": lambda np, **place: np.arange(2, **place),
    "linspace": lambda np, **place: np.linspace([0], 1, 2, **place),
    "eye": lambda np, **place: np.eye(2, **place),
    "ndarray": lambda np, **place: np.ndarray(2, **place),
}


@pytest.fixture
def other(device):
    """A second queue of the device."""
    return anyq.SyclQueue(device)


@pytest.fixture(params=["device", "shared", "host"])
def usm_type(request, require):
    require(f"usm_{request.param}_allocations")
    return request.param


@pytest.mark.parametrize("make", MAKERS.values(), ids=MAKERS)
def test_every_way_to_name_a_place(make, device, queue, other, usm_type):
    np = anyq.numpy
    for name in (device, device.filter_string, queue, np.Device(queue)):
        assert make(np, device=name).sycl_queue == queue
    x = make(np, sycl_queue=other, usm_type=usm_type)
    assert (x.sycl_queue, x.sycl_device, x.usm_type) == (other, device, usm_type)
    with anyq.device_context(other):
        assert make(np).device == x.device
    with pytest.raises(ValueError, match="different queues"):
        make(np, device=queue, sycl_queue=other)


def test_the_constructor_takes_a_kind_of_memory_as_its_buffer(np):
    assert np.ndarray((2, 3), "f4", buffer="host").usm_type == "host"
    with pytest.raises(ValueError, match="hots"):
        np.ndarray((2, 3), "f4", buffer="hots")


def test_a_bad_place_is_named(np):
    with pytest.raises(ValueError, match="device, shared, host"):
        np.zeros(1, usm_type="global")
    with pytest.raises(anyq.SyclQueueCreationError, match="nonsense"):
        np.zeros(1, device="nonsense")
    with pytest.raises(TypeError, match="int"):
        np.zeros(1, device=0)
    assert np.zeros(1, usm_type=" Device").usm_type == "device"


@pytest.mark.needs("usm_shared_allocations", "usm_host_allocations")
@pytest.mark.parametrize(
    "source",
    [
        *("np.delete(v, i)", "np.insert(v, 0, i)", "np.choose(i * 0, [v])", "np.linspace(v, i, 2)"),
        *("np.piecewise(v, [i > 0], [1])", "np.histogram(v, weights=i)[1]"),
        *("np.histogram2d(v, i)[1]", "np.histogram_bin_edges(v, weights=i)"),
        *("np.linalg.solve(np.diag(v), i)", "np.linalg.lstsq(np.diag(v), i)[3]"),
    ],
)
def test_a_result_has_the_kind_of_usm_that_a_sum_would(np, many_kernels, source):
    for first, second in [("host", "shared"), ("shared", "host")]:
        v, i = np.asarray([1, 2], "f4", usm_type=first), np.asarray([0, 1], "i2", usm_type=second)
        assert eval(source, {"np": np, "v": v, "i": i}).usm_type == "shared"


def test_compute_follows_data(np, other, usm_type):
    x = np.asarray([1, 2], "f4", sycl_queue=other, usm_type=usm_type)
    results = [x + 1, numpy.float32([1, 2]) + x, x[[0]], x.sum(), np.asarray([x, x])]
    results += [np.concat([[], x]), np.zeros_like(x), np.ones(1, like=x), np.clip(0, x, None)]
    assert {(it.sycl_queue, it.usm_type) for it in results} == {(other, usm_type)}
    with pytest.raises(anyq.ExecutionPlacementError, match="to_device"):
        x + np.ones(2, "f4")


def test_arrays_move_between_any_two_devices(np, devices, other):
    x = np.arange(6, dtype="i4").reshape(2, 3)
    assert x.to_device(x.device) is x
    for target in [other, *devices]:
        moved = x[:, ::-1].to_device(target)
        assert (moved.device, moved.tolist()) == (np.Device(target), [[2, 1, 0], [5, 4, 3]])
    np.asarray(x, sycl_queue=other, copy=False)[0] = 9
    assert x.tolist() == [[9, 9, 9], [3, 4, 5]]


def test_asnumpy_copies(np):
    x = np.asarray([[1, 2], [3, 4]], "i4")
    for order in "CF":
        host = np.asnumpy(x, order)
        assert (host.tolist(), host.flags[order]) == (x.tolist(), True)
        host[...] = 0
    assert x.tolist() == [[1, 2], [3, 4]]


@pytest.mark.parametrize("make", ["empty", "zeros"])
def test_impossible_sizes_are_refused_by_the_call(np, make):
    with pytest.raises(MemoryError, match=str(2**50)) as caught:
        getattr(np, make)(2**50, "u1")
    assert isinstance(caught.value, USMAllocationError)
    with pytest.raises(ValueError, match="too big"):
        getattr(np, make)((2**32, 2**32))
    assert np.ones(1, "i4").tolist() == [1]


@pytest.fixture
def double(queue, require):
    require("online_compiler")
    source = "kernel void twice(global int *x) { x[get_global_id(0)] *= 2; }"
    return anyq.program.create_program_from_source(queue, source).get_sycl_kernel("twice")


@pytest.mark.parametrize("as_argument", [lambda x: x, lambda x: x.data, as_usm_memory])
def test_kernels_get_the_view_in_order(np, queue, other, double, as_argument):
    size = 100_000
    for launcher in (queue, other):
        x = np.arange(size, dtype="i4")
        before = x + 1
        launcher.submit_async(double, [as_argument(x[4:])], [size - 4])
        after = x + 1
        assert before[:6].tolist() == [1, 2, 3, 4, 5, 6]
        assert after[:6].tolist() == [1, 2, 3, 4, 9, 11]


def test_kernels_refuse_arrays_that_do_not_fit(np, queue, double):
    with pytest.raises((ValueError, anyq.SyclKernelSubmitError), match="contiguous"):
        queue.submit(double, [np.zeros(4, "i4")[::2]], [2])
    with pytest.raises(anyq.SyclKernelSubmitError, match="float32"):
        queue.submit(double, [np.zeros(4, "f4")], [4])


def test_memcpy_takes_arrays(np, queue):
    x, host = np.arange(1000, dtype="i4") + 1, numpy.zeros(2, "i4")
    queue.memcpy(host, x[4:], 8)
    queue.memcpy(x[1:], host, 8)
    assert (host.tolist(), x[:4].tolist()) == ([5, 6], [1, 5, 6, 4])
    with pytest.raises(ValueError, match="8"):
        queue.memcpy(x[:1], host, 8)


def test_arrays_can_view_usm(np, queue):
    memory = MemoryUSMDevice(16, queue=queue)
    memory.copy_from_host(numpy.arange(4, dtype="i4"))
    x = np.ndarray(2, "i4", memory, offset=3, strides=[-8])
    assert x.tolist() == [3, 1]
    x += 10
    assert numpy.frombuffer(memory.tobytes(), "i4").tolist() == [0, 11, 2, 13]
    assert np.asarray(memory).shape == (16,)
    with pytest.raises(ValueError, match="does not fit"):
        np.ndarray(5, "i4", memory)


def test_the_fusion_switch(np, queue):
    def launches():
        x = np.asarray(numpy.ones(10_000, "f4"))
        before = anyq.fusion.counters(queue).launches
        assert ((x + 1) * 2)[:1].tolist() == [4]
        return anyq.fusion.counters(queue).launches - before

    with anyq.fusion.disabled():
        assert (anyq.fusion.is_enabled(), launches()) == (False, 2)
    assert (anyq.fusion.is_enabled(), launches()) == (True, 1)


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_importing_loads_no_driver():
    code = "import anyq.numpy; print(open('/proc/self/maps').read())"
    maps = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert "_anyq" in maps
    assert not [name for name in ("libOpenCL", "libintelocl", "libcuda", "libze") if name in maps]
