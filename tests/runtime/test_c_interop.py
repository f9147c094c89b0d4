"""Python and the C library share one runtime. The library's own tests are in tests/c."""

import ctypes
import importlib.util
import os
import signal
import subprocess
import sysconfig
import threading
from ctypes import c_bool, c_int, c_size_t, c_void_p
from pathlib import Path

import numpy as np
import pytest

import anyq
from anyq.memory import MemoryUSMDevice

LIBRARY = str(Path(anyq.__file__).with_name("libDPCTLSyclInterface.so"))


def c(name, result, *arguments):
    """Calls a function of the library. A plain int is a pointer or a size."""
    function = ctypes.CDLL(LIBRARY)[name]
    function.restype = result
    return function(*(c_void_p(a) if isinstance(a, int) else a for a in arguments))


def test_handles_are_valid_in_c_even_from_temporaries(device, queue):
    device_ref, context_ref = queue.sycl_device.addressof_ref(), queue.sycl_context.addressof_ref()
    assert c("DPCTLDevice_GetMaxComputeUnits", c_int, device_ref) == device.max_compute_units
    assert c("DPCTLContext_DeviceCount", c_size_t, context_ref) == queue.sycl_context.device_count
    memory = MemoryUSMDevice(8, queue=queue)
    assert c("DPCTLUSM_GetPointerType", c_int, memory._pointer, context_ref) == 1


def test_c_launches_pythons_kernel_on_pythons_memory(queue, kernel, upload):
    data, transform = upload(np.arange(3, dtype="i4")), kernel("transform")
    affine, kinds = anyq.RawKernelArg(np.int32([3, 1])), anyq.enum_types.kernel_arg_type
    event = c(
        "DPCTLQueue_SubmitRange",
        c_void_p,
        transform.addressof_ref(),
        queue.addressof_ref(),
        (c_void_p * 2)(data._pointer, affine._ref),
        (c_int * 2)(kinds.dpctl_void_ptr, kinds.dpctl_raw_kernel_arg),
        *(2, (c_size_t * 3)(3, 1, 1), 1, 0, 0),
    )
    assert event, c("anyq_last_error", ctypes.c_char_p)
    c("DPCTLEvent_Delete", None, event)
    assert data.copy_to_host().view("i4").tolist() == [1, 4, 7]


def test_pythons_current_queue_is_cs(device):
    with anyq.device_context(anyq.SyclQueue(device)) as queue:
        current = c("DPPLQueueMgr_GetCurrentQueue", c_void_p)
    assert c("DPCTLQueue_AreEq", c_bool, current, queue.addressof_ref())
    c("DPPLQueue_Delete", None, current)


def test_a_queue_pushed_in_c_before_the_import_is_pythons(python):
    code = f"""
        import ctypes
        library = ctypes.CDLL({LIBRARY!r})
        library.DPPLQueueMgr_PushQueue(0, ctypes.c_size_t(0))
        import anyq
        print(anyq.get_num_activated_queues(), anyq.get_current_queue().backend.name)
    """
    assert python(code, ONEAPI_DEVICE_SELECTOR="native_cpu:*") == "1 native_cpu"


def test_a_wait_in_c_outlasts_ctrl_c(queue, occupy):
    event = occupy(queue, 0.3)
    ctrl_c = threading.Timer(0.02, os.kill, (os.getpid(), signal.SIGINT))
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):  # noqa: PT012
            ctrl_c.start()
            c("DPCTLQueue_Wait", None, queue.addressof_ref())
            ctrl_c.join()
    finally:
        signal.signal(signal.SIGINT, before)
    assert event.execution_status is anyq.event_status_type.complete


def test_initialisation_sets_the_default_queue_of_both(python):
    code = f"""
        import ctypes, anyq
        queue = anyq.initialize_queue()
        print(queue == anyq.get_current_queue(), ctypes.CDLL({LIBRARY!r}).dpnp_queue_is_cpu_c())
    """
    report = python(code, ONEAPI_DEVICE_SELECTOR="native_cpu:*")
    assert "native_cpu:cpu:0" in report
    assert report.endswith("True 1")
    with pytest.raises(ValueError, match="accelerator"):
        anyq.initialize_queue(anyq.device_type.accelerator)


EXTENSION = """
#include "dpctl_capi.h"

static PyObject *allocate(PyObject *self, PyObject *object) {
    DPCTLSyclQueueRef queue = SyclQueue_GetQueueRef((struct PySyclQueueObject *)object);
    (void)self;
    return queue ? Memory_Make(DPCTLmalloc_device(4096, queue), 4096, queue, NULL) : NULL;
}

static PyObject *queue_of(PyObject *self, PyObject *args) {
    struct Py_MemoryObject *memory;
    (void)self;
    if (!PyArg_ParseTuple(args, "O!", &Py_MemoryType, &memory)) return NULL;
    return (PyObject *)SyclQueue_Make(Memory_GetQueueRef(memory));
}

static PyMethodDef methods[] = {
    {"allocate", allocate, METH_O, NULL}, {"queue_of", queue_of, METH_VARARGS, NULL}, {0}};
static PyModuleDef module = {PyModuleDef_HEAD_INIT, "client", NULL, -1, methods, 0, 0, 0, 0};

PyMODINIT_FUNC PyInit_client(void) { return import_dpctl() ? NULL : PyModule_Create(&module); }
"""


@pytest.fixture(scope="module")
def client(python, tmp_path_factory):
    """A C extension, built with the flags that `python -m dpctl` gives."""
    headers = Path(sysconfig.get_path("include"))
    if not (headers / "Python.h").exists():
        pytest.skip("Python's own headers are not installed")
    source = tmp_path_factory.mktemp("client") / "client.c"
    source.write_text(EXTENSION)
    built = source.with_suffix(".so")
    flags = python(["-m", "dpctl", "--includes", "--library"]).split()
    strict = ["-std=c99", "-Wall", "-Wextra", "-Werror", "-shared", "-fPIC"]
    subprocess.run(["cc", *strict, "-isystem", headers, source, *flags, "-o", built], check=True)
    return importlib.util.module_from_spec(importlib.util.spec_from_file_location("client", built))


def test_an_extension_hands_its_allocation_to_python(client, device):
    context = anyq.SyclContext([device])
    queue = anyq.SyclQueue(context, device)
    memory = client.allocate(queue)
    assert (type(memory), len(memory), client.queue_of(memory)) == (MemoryUSMDevice, 4096, queue)
    assert context.memory_usage()["in_use"] >= 4096
    del memory
    assert context.memory_usage()["in_use"] == 0
    context.trim_memory()
    assert context.memory_usage()["cached"] == 0


def test_an_extension_that_passes_another_object_gets_an_exception(client):
    with pytest.raises(TypeError, match="SyclQueue"):
        client.allocate("cpu")
