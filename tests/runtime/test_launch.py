"""Programs, kernel arguments and ranges."""

import ctypes
import struct
import types

import numpy as np
import pytest

import anyq
from anyq import kernel_api
from anyq.program import (
    SpecializationConstant,
    SyclProgramCompilationError,
    create_program_from_source,
    create_program_from_spirv,
)

pytestmark = pytest.mark.needs("online_compiler")


def read(memory, dtype="i4"):
    return memory.copy_to_host().view(dtype).tolist()


@pytest.fixture
def out(upload):
    return upload(np.zeros(4, "i4"))


@pytest.mark.parametrize("size", [3, [3], (3,), np.int64(3), [np.uint8(3)], np.array([3])])
def test_forms_of_a_range(queue, kernel, out, size):
    queue.submit(kernel("fill"), (out, 7), size)
    assert read(out) == [7, 7, 7, 0]


def test_a_range_reaches_the_kernel_reversed(queue, kernel, upload):
    out = upload(np.zeros(6, "i4"))
    queue.submit(kernel("sizes"), [out], [2, 6, 8], [1, 3, 4])
    assert read(out) == [8, 6, 2, 4, 3, 1]


def test_an_empty_range_runs_nothing(queue, kernel, out):
    queue.submit(kernel("fill"), [out, 7], [4, 0]).wait()
    assert read(out) == [0] * 4


def test_a_range_past_32_bits(queue, kernel, upload):
    items, out = 2**31 + 1024, upload(np.zeros(1, "u8"))
    queue.submit(kernel("mark_last"), [out, items - 1], items)
    assert read(out, "u8") == [items - 1]


@pytest.mark.parametrize(
    ("ranges", "error"),
    [
        ([[]], anyq.SyclKernelInvalidRangeError),
        ([[1, 1, 1, 1]], anyq.SyclKernelInvalidRangeError),
        ([[-1]], anyq.SyclKernelInvalidRangeError),
        ([[2**64]], anyq.SyclKernelInvalidRangeError),
        ([[1.5]], TypeError),
        ([[4], [2, 1]], ValueError),
        ([[4], [3]], anyq.SyclKernelSubmitError),
        ([[4], [0]], anyq.SyclKernelSubmitError),
        ([[1 << 20], [1 << 20]], anyq.SyclKernelSubmitError),
        ([[2**40, 2**40]], anyq.SyclKernelSubmitError),
    ],
)
def test_a_bad_range_leaves_the_queue_working(queue, kernel, out, ranges, error):
    with pytest.raises(error):
        queue.submit(kernel("fill"), [out, 7], *ranges)
    queue.submit(kernel("fill"), [out, 1], 1)
    assert read(out) == [1, 0, 0, 0]


@pytest.mark.parametrize(
    "two",
    [
        2,
        2.0,
        np.int8(2),
        np.float16(2),
        np.float64(2),
        np.array(2),
        ctypes.c_int32(2),
        ctypes.c_double(2),
    ],
    ids=repr,
)
def test_a_number_is_converted_to_a_float_parameter(queue, kernel, out, two):
    queue.submit(kernel("fill_float"), [out, two], 1)
    assert read(out, "f4") == [2.0, 0, 0, 0]


def test_integers_of_every_width(queue, kernel, upload):
    values = [-128, 255, -32768, 65535, 2**32 - 1, -(2**63), 2**64 - 1]
    out = upload(np.zeros(7, "i8"))
    queue.submit(kernel("widths"), [out, *values], 1)
    assert read(out, "i8") == [*values[:-1], -1]


@pytest.mark.parametrize(
    "value", [2**31, -(2**31) - 1, 2**200, 1.5, ctypes.c_int64(2**40), "1", 1j]
)
def test_a_value_that_does_not_fit_names_its_parameter(queue, kernel, out, value):
    with pytest.raises(anyq.SyclKernelSubmitError, match=r"fill.*value|value.*fill"):
        queue.submit(kernel("fill"), [out, value], 4)
    assert read(out) == [0] * 4


@pytest.mark.parametrize("count", [0, 1, 3])
def test_a_wrong_number_of_arguments_does_not_reuse_the_last_launchs(queue, kernel, out, count):
    queue.submit(kernel("fill"), [out, 1], 1)
    with pytest.raises(anyq.SyclKernelSubmitError, match=rf"fill.*2.*{count}"):
        queue.submit(kernel("fill"), [out, 2, 3][:count], 4)
    assert read(out) == [1, 0, 0, 0]


def test_arguments_of_the_wrong_kind(queue, kernel, out):
    local = anyq.WorkGroupMemory(16)
    for name, arguments in [
        ("fill", [1234, 1]),
        ("fill", [out, out]),
        ("fill", [local, 1]),
        ("fill", [out, anyq.RawKernelArg(bytes(2))]),
        ("reverse_groups", [out, out]),
        ("reverse_groups", [out, anyq.WorkGroupMemory(1 << 40)]),
    ]:
        with pytest.raises(anyq.SyclKernelSubmitError, match=name):
            queue.submit(kernel(name), arguments, 4, 4)
    with pytest.raises(TypeError, match="dict") as raised:
        queue.submit(kernel("fill"), [{}, 1], 4)
    assert raised.type is anyq.SyclKernelArgumentError


def test_a_kernel_and_its_memory_belong_to_the_queues_context(device, queue, kernel, out):
    stranger = anyq.SyclQueue(anyq.SyclContext([device]), device)
    theirs = anyq.memory.MemoryUSMDevice(16, queue=stranger)
    for place, memory in [(stranger, theirs), (queue, theirs), (stranger, out)]:
        with pytest.raises((anyq.SyclKernelSubmitError, ValueError), match="context"):
            place.submit(kernel("fill"), [memory, 1], 4)


def test_a_view_starts_where_the_view_starts(queue, kernel, out):
    interface = out.__sycl_usm_array_interface__ | {"typestr": "<i4", "shape": (2,), "offset": 2}
    view = types.SimpleNamespace(__sycl_usm_array_interface__=interface)
    queue.submit(kernel("fill"), [view, 1], 2)
    queue.submit(kernel("increment"), [anyq.memory.as_usm_memory(view)], 1)
    assert read(out) == [0, 0, 2, 1]


def test_none_is_the_null_pointer(queue, kernel, out):
    for pointer, expected in [
        (None, 1),
        (out, 0),
        (ctypes.c_void_p(), 1),
        (ctypes.c_void_p(out._pointer), 0),
    ]:
        queue.submit(kernel("is_null"), [out, pointer], 1)
        assert read(out)[0] == expected


class Affine(ctypes.Structure):
    _fields_ = (("scale", ctypes.c_int32), ("shift", ctypes.c_int32))


AFFINE = Affine(3, 1)


@pytest.mark.parametrize(
    "affine",
    [
        AFFINE,
        anyq.RawKernelArg(struct.pack("ii", 3, 1)),
        anyq.RawKernelArg(8, ctypes.addressof(AFFINE)),
        np.array((3, 1), "i4, i4")[()],
    ],
    ids=["ctypes", "bytes", "address", "numpy"],
)
def test_a_structure_by_value(queue, kernel, upload, affine):
    data = upload(np.arange(3, dtype="i4"))
    queue.submit(kernel("transform"), [data, affine], 3)
    assert read(data) == [1, 4, 7]


def test_a_vector_by_value(queue, kernel, out):
    queue.submit(kernel("store_vector"), [out, np.arange(4, dtype="f4")], 1)
    assert read(out, "f4") == [0, 1, 2, 3]
    with pytest.raises(anyq.SyclKernelSubmitError, match="value"):
        queue.submit(kernel("store_vector"), [out, np.arange(4, dtype="i4")], 1)


@pytest.mark.parametrize(
    "tile",
    [
        anyq.WorkGroupMemory(16),
        anyq.WorkGroupMemory("i4", 4),
        anyq.LocalAccessor("i4", (2, 2)),
        kernel_api.LocalAccessor((2, 2), "i4"),
    ],
    ids=["bytes", "elements", "accessor", "kernel_api"],
)
def test_work_group_memory(queue, kernel, upload, tile):
    data = upload(np.arange(8, dtype="i4"))
    queue.submit(kernel("reverse_groups"), [data, tile], 8, 4)
    assert read(data) == [3, 2, 1, 0, 7, 6, 5, 4]


def test_a_numpy_array_is_copied_in_and_out(queue, kernel):
    data = np.arange(6, dtype="i4").reshape(2, 3)
    queue.submit(kernel("increment"), [data], 6)
    assert data.tolist() == [[1, 2, 3], [4, 5, 6]]
    queue.submit_async(kernel("increment"), [data[1]], 3).wait()
    assert data.tolist() == [[1, 2, 3], [5, 6, 7]]


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (np.zeros(4, "f4"), "float"),
        (np.zeros(4, "i8"), "long|int64"),
        (np.zeros(4, ">i4"), "byte order"),
        (np.zeros(8, "i4")[::2], "contiguous"),
    ],
)
def test_an_array_that_the_kernel_would_misread_is_refused(queue, kernel, array, cause):
    with pytest.raises(anyq.SyclKernelSubmitError, match=cause):
        queue.submit(kernel("fill"), [array, 1], 4)
    assert not array.any()


def test_a_misspelt_kernel_lists_the_names(program):
    assert not program.has_sycl_kernel("fil")
    with pytest.raises(KeyError, match=r"fil\b.*fill_float"):
        program.get_sycl_kernel("fil")


def test_what_a_kernel_says_of_itself(device, kernel):
    fill = kernel("fill")
    assert (fill.get_function_name(), fill.num_args, fill.get_num_args()) == ("fill", 2, 2)
    assert 1 <= fill.preferred_work_group_size_multiple <= fill.work_group_size
    assert fill.work_group_size <= device.max_work_group_size


def test_a_build_error_gives_the_log_with_the_users_line(queue):
    source = "\n\nkernel void broken(global int *a) {\n    a[0] = undeclared_name;\n}"
    with pytest.raises(SyclProgramCompilationError, match="undeclared_name") as caught:
        create_program_from_source(queue, source)
    assert ":4:" in caught.value.build_log or "(4)" in caught.value.build_log


def test_source_as_editors_save_it_and_options(queue, out):
    source = "\ufeff// größe → 大小\r\nkernel void k(global int *a) {\r\n a[0] = N;\r\n}\r\n"
    queue.submit(
        create_program_from_source(queue, source, " -D N=42 ").get_sycl_kernel("k"), [out], 1
    )
    assert read(out)[0] == 42


def assemble(*instructions):
    """A SPIR-V 1.0 module from rows of an opcode and its operands."""
    words = [0x07230203, 0x10000, 0, 9, 0]
    for opcode, *operands in instructions:
        words += [(len(operands) + 1) << 16 | opcode, *operands]
    return struct.pack(f"{len(words)}I", *words)


PUT = assemble(
    (17, 4),  # OpCapability Addresses
    (17, 6),  # OpCapability Kernel
    (14, 2, 2),  # OpMemoryModel Physical64 OpenCL
    (15, 6, 1, int.from_bytes(b"put", "little")),  # OpEntryPoint Kernel %1 "put"
    (71, 6, 1, 7),  # OpDecorate %6 SpecId 7
    (19, 2),  # %2 = OpTypeVoid
    (21, 3, 32, 0),  # %3 = OpTypeInt 32
    (32, 4, 5, 3),  # %4 = OpTypePointer CrossWorkgroup %3
    (33, 5, 2, 4),  # %5 = OpTypeFunction %2 %4
    (50, 3, 6, 11),  # %6 = OpSpecConstant %3 11
    (54, 2, 1, 0, 5),  # %1 = OpFunction
    (55, 4, 7),  # %7 = OpFunctionParameter
    (248, 8),  # OpLabel
    (62, 7, 6),  # OpStore %7 %6
    (253,),  # OpReturn
    (56,),  # OpFunctionEnd
)


def test_spirv_with_a_specialization_constant(queue, out):
    def result(*constants):
        bundle = anyq.program.create_kernel_bundle_from_spirv(queue, PUT, "", constants)
        queue.submit(bundle.get_sycl_kernel("put"), [out], 1)
        return read(out)[0]

    try:
        assert result() == 11
    except SyclProgramCompilationError as error:
        if "does not take SPIR-V" not in str(error):
            raise
        pytest.skip(str(error))
    assert result(SpecializationConstant(7, np.int32(42))) == 42
    with pytest.raises(SyclProgramCompilationError, match="7"):
        result(SpecializationConstant(7, np.int64(42)))


def test_spirv_cut_short_anywhere_is_a_compilation_error(queue):
    for length in range(len(PUT)):
        with pytest.raises(SyclProgramCompilationError, match="SPIR-V"):
            create_program_from_spirv(queue, PUT[:length])
