"""What only the CUDA and HIP back ends do."""

import numpy as np
import pytest

import anyq
from anyq.memory import MemoryUSMDevice

SOURCE = """
namespace demo {
template <class T> __global__ void scale(T *data, T factor) { data[threadIdx.x] *= factor; }
template __global__ void scale<float>(float *, float);
}

extern "C" __global__ void reverse(int *data, unsigned padding, unsigned offset, int count) {
    extern __shared__ char block[];
    int *tile = (int *)(block + offset);
    for (int i = threadIdx.x; i < count; i += blockDim.x) tile[i] = data[i];
    __syncthreads();
    for (int i = threadIdx.x; i < count; i += blockDim.x) data[i] = tile[count - 1 - i];
}
"""


@pytest.fixture(autouse=True)
def _only_on_cuda_and_hip(device):
    if device.backend.name not in ("cuda", "hip"):
        pytest.skip("needs the back end cuda or hip")


@pytest.fixture
def native(queue, require):
    require("online_compiler")
    return anyq.program.create_program_from_source(queue, SOURCE).get_sycl_kernel


@pytest.mark.parametrize("name", ["demo::scale<float>", "_ZN4demo5scaleIfEEvPT_S1_"])
def test_a_cpp_kernel_has_both_its_names(queue, native, name):
    data = np.arange(4, dtype="f4")
    queue.submit(native(name), [data, np.float32(1.5)], 4, 4)
    assert data.tolist() == [0, 1.5, 3, 4.5]


def test_a_kernel_can_have_all_work_group_memory(queue, native):
    count = (queue.sycl_device.local_mem_size - 128) // 4
    data = np.arange(count, dtype="i4")
    local = [anyq.WorkGroupMemory(3), anyq.WorkGroupMemory(4 * count)]
    queue.submit(native("reverse"), [data, *local, np.int32(count)], 256, 256)
    np.testing.assert_array_equal(data, np.arange(count)[::-1])


@pytest.mark.parametrize("size", [(4 << 20) - 1, 4 << 20, (70 << 20) + 3])
def test_staged_copies_keep_every_byte(queue, size):
    sent = np.random.default_rng(size).integers(256, size=size + 1, dtype="u1")[1:]
    memory, received = MemoryUSMDevice(size, queue=queue), np.zeros(size + 1, "u1")
    queue.memcpy_async(memory, sent, size)
    queue.memcpy(received, memory, size)
    assert np.array_equal(received[:size], sent)
    assert received[size] == 0


def test_a_fault_is_explained_and_other_devices_go_on(device, python, require):
    require("online_compiler")
    if device.backend.name == "hip":
        pytest.skip("AMD's runtime ends the process on a memory fault")
    output = python(f"""
        import anyq
        queue = anyq.SyclQueue("{device.filter_string}")
        source = 'extern "C" __global__ void store(int *out) {{ *out = 1; }}'
        store = anyq.program.create_program_from_source(queue, source).get_sycl_kernel("store")
        for attempt in range(2):
            try:
                queue.submit(store, [None], 1)
            except Exception as error:
                print(error)
        print(len(bytes(anyq.memory.MemoryUSMDevice(3, queue=anyq.SyclQueue("native_cpu")))))
    """)
    assert output.count("outside its memory") == 2
    assert output.endswith("\n3")


def test_a_write_out_of_bounds_fails_all_that_follows_and_nothing_hangs(device, python, require):
    require("online_compiler")
    if device.backend.name == "hip":
        pytest.skip("AMD's runtime ends the process on a memory fault")
    output = python(f"""
        import faulthandler, anyq
        import anyq.numpy as xp
        faulthandler.dump_traceback_later(25, exit=True)
        queue = anyq.SyclQueue("{device.filter_string}")
        source = "kernel void store(global int *out) {{ out[get_global_id(0) << 32] = 1; }}"
        store = anyq.program.create_program_from_source(queue, source).get_sycl_kernel("store")
        x = xp.zeros(64, dtype="i4", device=queue)
        assert int(x.sum()) == 0
        for use in [
            lambda: queue.submit_async(store, [x], 64).wait(),
            lambda: xp.asnumpy(x),
            lambda: int(x.sum()),
            lambda: anyq.SyclQueue(queue.sycl_device).submit(store, [x], 1),
        ]:
            try:
                use()
            except Exception as error:
                print(repr(error))
    """)
    errors = output.splitlines()
    assert errors[0].startswith("SyclAsynchronousError")
    assert ["outside its memory" in error for error in errors] == [True] * 4, output


def test_the_callers_context_stays_current(device, python):
    if device.backend.name != "cuda":
        pytest.skip("needs the back end cuda")
    output = python(f"""
        import ctypes, anyq
        cuda, own, current = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p(), ctypes.c_void_p()
        assert cuda.cuInit(0) == cuda.cuCtxCreate_v2(ctypes.byref(own), 0, 0) == 0
        memory = anyq.memory.MemoryUSMDevice(2, queue=anyq.SyclQueue("{device.filter_string}"))
        memory.memset(65)
        assert cuda.cuCtxGetCurrent(ctypes.byref(current)) == 0
        print(bytes(memory), current.value == own.value)
    """)
    assert output == "b'AA' True"
