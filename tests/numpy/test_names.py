"""Every name of dpnp exists, and every public name is tested."""

import importlib
import operator
import pathlib
import re

import numpy
import pytest

import anyq
import anyq.numpy as xp

HERE = pathlib.Path(__file__).parent
_, *SECTIONS = (HERE / "dpnp_names.txt").read_text().split("\n\n")


@pytest.fixture(scope="module")
def dpnp():
    return importlib.import_module("dpnp")


@pytest.mark.parametrize("section", SECTIONS, ids=lambda section: section.split(":")[0])
def test_dpnp_has_each_name(section, dpnp):
    path, names = section.split(":")
    owner = dpnp if path == "dpnp" else operator.attrgetter(path.removeprefix("dpnp."))(dpnp)
    assert [name for name in names.split() if not hasattr(owner, name)] == []


@pytest.mark.parametrize(
    "path",
    [
        "",
        "emath.",
        "fft.",
        "lib.stride_tricks.",
        "linalg.",
        "random.",
    ],
)
def test_each_public_name_has_a_case(path):
    module = importlib.import_module(f"anyq.numpy.{path}".rstrip("."))
    source = "".join(file.read_text() for file in HERE.glob("test_*.py"))
    tested = set(re.findall(rf"\bxp\.{re.escape(path)}(\w+)", source))
    numpys = getattr(numpy, path.rstrip("."), numpy)
    ours = [
        name for name in module.__all__ if getattr(module, name) is not getattr(numpys, name, ...)
    ]
    assert [name for name in ours if name not in {*tested, *xp._SUBMODULES}] == []


def test_dpnp_is_anyq(dpnp):
    from dpnp.scipy.special import erf

    import dpctl.tensor
    from dpnp.dpnp_array import dpnp_array

    assert (dpnp.pad, dpnp.fft, erf) == (xp.pad, xp.fft, xp.scipy.special.erf)
    assert dpnp.linalg.solve is xp.linalg.solve
    assert dpctl.tensor is dpnp.tensor
    assert dpnp_array is xp.ndarray
    assert isinstance(xp.ones(2), dpctl.tensor.usm_ndarray)
    assert not isinstance(numpy.ones(2), dpctl.tensor.usm_ndarray)


def test_usm_ndarray_counts_strides_in_elements(dpnp, queue):
    make, x = dpnp.tensor.usm_ndarray, xp.arange(12, dtype="i4", sycl_queue=queue)
    assert make((3,), "i4", buffer=x, strides=(4,)).tolist() == [0, 4, 8]
    assert make((2, 2), "i4", (-1, 3), x.usm_data, 1).tolist() == [[1, 4], [0, 3]]
    assert dpnp.ndarray((3,), "i4", buffer=x, strides=(4,)).tolist() == [0, 1, 2]
    new = make((2, 3), "i2", (-6, 2), "host", buffer_ctor_kwargs={"queue": queue})
    new[...] = x[:6].reshape(2, 3)
    assert (new.tolist(), new.strides) == ([[0, 1, 2], [3, 4, 5]], (-12, 4))
    assert (new.usm_type, new.sycl_queue) == ("host", queue)
    with pytest.raises(ValueError, match=r"\w+ \w+"):
        make((4,), "i4", (4,), x)


def test_names_that_programs_only_look_at():
    assert (xp.__version__, xp.True_, xp.False_) == (numpy.__version__, True, False)
    assert xp.ndarray[float].__origin__ is xp.ndarray


@pytest.mark.parametrize(
    ("rows", "dtype"), [([[2, 1], [1, 3]], "f4"), ([[0, 1], [-1, 0]], "f4"), ([[2]], "c8")], ids=str
)
def test_dpnps_eigenvalues_are_real_where_they_can_be(dpnp, queue, rows, dtype):
    a = numpy.array(rows, dtype)
    x = dpnp.asarray(a, device=queue)
    values, vectors = map(dpnp.asnumpy, dpnp.linalg.eig(x))
    expected = "f4" if dtype == "f4" and (a == a.T).all() else "c8"
    assert values.dtype == vectors.dtype == dpnp.linalg.eigvals(x).dtype == expected
    numpy.testing.assert_allclose(a @ vectors, vectors * values, atol=1e-6)


def test_the_tensor_librarys_own_functions(dpnp, queue):
    dpt = dpnp.tensor
    x = dpt.from_numpy(numpy.array([[1, 7, 3], [9, 2, 8]]), sycl_queue=queue)
    assert [part.tolist() for part in dpt.top_k(x, 2)] == [[9, 8], [3, 5]]
    assert dpt.top_k(x, 1, axis=0, mode="smallest").values.tolist() == [[1, 2, 3]]
    assert dpt.usm_ndarray_repr(x) == "usm_ndarray([[1, 7, 3],\n             [9, 2, 8]])"
    assert dpt.usm_ndarray_str(x[0] / 3, precision=1) == "[0.3 2.3 1. ]"
    assert dpt.dldevice_to_sycl_device(dpt.sycl_device_to_dldevice(x.sycl_device)) == x.sycl_device
    assert dpt.get_execution_queue([queue, x.sycl_queue]) == queue
    assert dpt.get_execution_queue([queue, anyq.SyclQueue(queue.sycl_device)]) is None
    assert dpt.get_coerced_usm_type(["host", "shared"]) == "shared"
    with pytest.raises(ValueError, match="pinned"):
        dpt.validate_usm_type("pinned")


def test_dpnps_helpers(dpnp, queue):
    x = dpnp.as_usm_ndarray([1, 2, 3], sycl_queue=queue)
    assert dpnp.get_usm_ndarray(x) is x.get_array() is x
    assert dpnp.are_same_logical_tensors(x, x[:])
    assert not dpnp.are_same_logical_tensors(x[:2], x[1:])
    assert dpnp.get_normalized_queue_device(x) == queue
    assert dpnp.default_float_type(queue) == ("f8" if queue.sycl_device.has_aspect_fp64 else "f4")
    assert dpnp.get_result_array(x, dpnp.empty_like(x)).tolist() == [1, 2, 3]
    assert dpnp.is_cuda_backend(x) == queue.sycl_device.filter_string.startswith("cuda")
    assert dpnp.check_supported_arrays_type(x, 1, scalar_type=True)
    with pytest.raises(TypeError, match="list"):
        dpnp.check_supported_arrays_type(x, [1])
    with pytest.raises(NotImplementedError, match="where"):
        dpnp.check_limitations(where=x)
