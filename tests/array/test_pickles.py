"""Pickles and copies, and the stored pickles that every release must open.

`python -m tests.array.test_pickles` writes the stored pickles of the present format, if there are
none.
"""

import copy
import pickle
import unittest.mock
from pathlib import Path

import numpy
import pytest

import anyq
import anyq.numpy as xp
from anyq import _pickling
from anyq.memory import MemoryUSMDevice, MemoryUSMHost, MemoryUSMShared

from .. import single

FOLDER = Path(__file__).with_name("pickles")
FORMATS = range(1, _pickling.VERSION + 1)
ABSENT = "cuda:gpu:63"

CUBE = numpy.arange(-12, 12).reshape(2, 3, 4)
#: Each gives an array of the module that it is given.
ARRAYS = {
    **{
        dtype: lambda np, dtype=dtype: np.asarray(CUBE.astype(dtype))
        for dtype in ("?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8")
    },
    "c8": lambda np: np.asarray([1 - 2j, 0.5j], "c8"),
    "c16": lambda np: np.asarray([1e300 + 1e-300j], "c16"),
    "special": lambda np: np.asarray([np.nan, -np.inf, -0.0], "f4"),
    "no axes": lambda np: np.asarray(2.5, "f4"),
    "empty": lambda np: np.zeros((0, 3), "i1"),
    "fortran": lambda np: np.asarray(CUBE).T,
    "strided": lambda np: np.asarray(CUBE)[1:, ::-2, 1::2],
    "broadcast": lambda np: np.broadcast_to(np.arange(3), (2, 3)),
}
DOUBLES = ("f8", "c16")
MEMORY = {"device": MemoryUSMDevice, "shared": MemoryUSMShared, "host": MemoryUSMHost}


def narrowed(name):
    return single.rounded(ARRAYS[name](numpy))


def generators(np):
    """One of each kind, in mid-stream: with half a word, and a normal number, left over."""
    new, legacy = np.random.default_rng(5), np.random.RandomState(6)
    new.random(3, "float32")
    legacy.randn(3)
    return new, legacy


def everything():
    """One of each thing that pickles, on the current queue."""
    queue = anyq.get_current_queue()
    memory = {kind: make(3) for kind, make in MEMORY.items()}
    for block in memory.values():
        block.copy_from_host(b"abc")
    has_doubles = queue.sycl_device.has_aspect_fp64
    return {
        "arrays": {
            name: make(xp) if has_doubles or name not in DOUBLES else xp.asarray(narrowed(name))
            for name, make in ARRAYS.items()
        },
        "kinds": {kind: xp.arange(3, usm_type=kind) for kind in MEMORY},
        "memory": memory,
        "places": (queue.sycl_device, queue, xp.Device(queue)),
        "own queue": anyq.SyclQueue(queue.sycl_device, property=["in_order", "enable_profiling"]),
        "generators": generators(xp),
    }


def assert_same_array(found, expected):
    assert (found.dtype, found.shape) == (expected.dtype, expected.shape)
    assert (found.tobytes(), found.flags.fnc) == (expected.tobytes(), expected.flags.fnc)


def assert_everything(found, queue):
    device = queue.sycl_device
    for name, make in ARRAYS.items():
        expected = make(numpy) if device.has_aspect_fp64 else narrowed(name)
        assert_same_array(found["arrays"][name], expected)
        assert found["arrays"][name].sycl_queue == queue
    for kind, memory_type in MEMORY.items():
        x, memory = found["kinds"][kind], found["memory"][kind]
        assert (x.tolist(), x.usm_type, x.sycl_queue) == ([0, 1, 2], kind, queue)
        assert (bytes(memory), type(memory), memory.sycl_queue) == (b"abc", memory_type, queue)
    assert found["places"] == (device, queue, xp.Device(queue))
    own = found["own queue"]
    assert (own.sycl_device, own.is_in_order, own.has_enable_profiling) == (device, True, True)
    (new, legacy), (numpys_new, numpys_legacy) = found["generators"], generators(numpy)
    assert_same_array(new.random(4, "float32"), numpys_new.random(4, "float32"))
    assert_same_array(legacy.randn(4), numpys_legacy.randn(4).astype(found["arrays"]["f8"].dtype))
    assert new.device.sycl_queue == legacy.get_sycl_queue() == queue


every_aspect = pytest.mark.needs("usm_shared_allocations", "usm_host_allocations")


@every_aspect
@pytest.mark.usefixtures("np")
@pytest.mark.parametrize("protocol", [2, 4, 5])
def test_everything_pickles(queue, protocol):
    assert_everything(pickle.loads(pickle.dumps(everything(), protocol)), queue)


@every_aspect
@pytest.mark.usefixtures("np")
def test_deep_copies_are_independent(queue):
    original = everything()
    twin = copy.deepcopy(original)
    twin["arrays"]["i4"][...] = 0
    twin["memory"]["device"].memset(0)
    for generator in twin["generators"]:
        generator.random(3)
    assert_everything(copy.deepcopy(original), queue)


@pytest.mark.parametrize("version", FORMATS)
@pytest.mark.filterwarnings("error")
def test_a_stored_pickle_opens_whole_or_is_refused(version):
    stored = (FOLDER / f"{version}-cpu.pickle").read_bytes()
    queue = anyq.get_device_cached_queue("native_cpu")
    if queue.sycl_device.has_aspect_fp64:
        assert_everything(pickle.loads(stored), queue)
    else:
        with pytest.raises(ValueError, match="float64"):
            pickle.loads(stored)


@every_aspect
@pytest.mark.usefixtures("np")
@pytest.mark.parametrize("version", FORMATS)
def test_a_stored_pickle_opens_without_its_gpu(queue, require, version):
    require("fp64")
    with pytest.warns(RuntimeWarning, match=f"{ABSENT} .* onto {queue.sycl_device.filter_string}"):
        found = pickle.loads((FOLDER / f"{version}-gpu.pickle").read_bytes())
    assert_everything(found, queue)


def test_a_later_format_is_refused_whatever_its_fields():
    x = xp.zeros(1)
    for thing in (x, x.data, x.sycl_device, x.sycl_queue, *generators(xp)):
        restore, (version, *fields) = thing.__reduce_ex__(5)
        with pytest.raises(ValueError, match=f"format {version + 1}.* upgrade anyq"):
            restore(version + 1, *fields, "a new field", "another")


def test_a_damaged_pickle_is_refused():
    restore, fields = xp.zeros(2, "i4").__reduce_ex__(4)
    with pytest.raises(ValueError, match="'pinned' is not a kind of USM"):
        restore(*fields[:2], "pinned", *fields[3:])
    with pytest.raises(ValueError, match="size 1 into shape"):
        restore(*fields[:-1], fields[-1][:4])


def test_protocol_5_keeps_the_elements_out_of_band(np):
    x, buffers = np.arange(10_000, dtype="i4"), []
    data = pickle.dumps(x, 5, buffer_callback=buffers.append)
    x += 1
    assert (len(data) < 200, [it.raw().nbytes for it in buffers]) == (True, [x.nbytes])
    restored = pickle.loads(data, buffers=[bytes(it) for it in buffers])
    restored += 1
    assert restored.tolist() == x.tolist()


def test_data_loads_onto_the_current_queue_if_that_is_on_its_device(device, queue):
    with anyq.device_context(anyq.SyclQueue(device)):
        x = xp.arange(3)
        data = pickle.dumps(x)
        assert (pickle.loads(data) + x).tolist() == [0, 2, 4]
    assert pickle.loads(data).sycl_queue == queue


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy])
def test_copies_stay_on_their_queue(device, duplicate):
    with anyq.device_context(anyq.SyclQueue(device)) as own:
        x, (new, legacy) = xp.asarray([1, 2], "i4"), generators(xp)
    y = duplicate(x)
    x[0] = 0
    assert y.tolist() == [1, 2]
    drawn = (duplicate(new).random(1), duplicate(legacy).rand(1))
    assert {it.sycl_queue for it in (y, *drawn)} == {own}


if __name__ == "__main__":
    anyq.set_default_queue("native_cpu")
    with open(FOLDER / f"{_pickling.VERSION}-cpu.pickle", "xb") as file:
        pickle.dump(everything(), file, 5)
    # No machine has this GPU, so the test of its absence runs on all of them.
    with (
        unittest.mock.patch.object(anyq.SyclDevice, "filter_string", ABSENT),
        open(FOLDER / f"{_pickling.VERSION}-gpu.pickle", "xb") as file,
    ):
        pickle.dump(everything(), file, 4)
