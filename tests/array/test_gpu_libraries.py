"""Exchange with CuPy, PyTorch and JAX, both ways and without a copy, with work pending."""

import os
import types

import numpy
import pytest

import anyq

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")

SIZE = 2**25
STEPS = 100


@pytest.fixture(autouse=True)
def _cuda(device):
    if device.backend.name != "cuda":
        pytest.skip(f"{device.filter_string} is not a CUDA device")


def counted(x):
    """`x + STEPS`, by work that takes the device longer to do than the host to submit."""
    for _ in range(STEPS):
        x = (x + 1).flip(0) if hasattr(x, "flip") else x[::-1] + 1
    return x


def counted_by_jax():
    """As `counted`, in one call: step by step, JAX would not get ahead of the device."""
    jax = pytest.importorskip("jax")
    return jax.jit(lambda x: jax.lax.fori_loop(0, STEPS, lambda _, x: x[::-1] + 1, x))


@pytest.fixture(params=["cupy", "torch", "jax.numpy"])
def peer(request):
    """The library, with `full(value)` on the GPU, `counted` and the `address` of an array."""
    module = pytest.importorskip(request.param)
    place = {"device": "cuda"} if request.param == "torch" else {}
    address = {
        "cupy": lambda x: x.data.ptr,
        "torch": lambda x: x.data_ptr(),
        "jax.numpy": lambda x: x.unsafe_buffer_pointer(),
    }
    return types.SimpleNamespace(
        from_dlpack=module.from_dlpack,
        full=lambda value: module.full((SIZE,), value, dtype=module.float32, **place),
        counted=counted_by_jax() if request.param == "jax.numpy" else counted,
        address=address[request.param],
    )


def test_they_read_ours(np, peer):
    # The first round compiles, which hides any race.
    for start in (0, 1000):
        x = counted(np.full(SIZE, start, "f4"))
        theirs = peer.from_dlpack(x)
        assert (float(theirs.min()), float(theirs.max())) == (start + STEPS,) * 2
        assert peer.address(theirs) == x.data.ptr


@pytest.mark.parametrize("borrow", ["from_dlpack", "asarray"])
def test_we_read_theirs(np, queue, peer, borrow):
    for start in (0, 1000):
        theirs = peer.counted(peer.full(start))
        x = getattr(np, borrow)(theirs)
        assert (float(x.min()), float(x.max())) == (start + STEPS,) * 2
        assert (x.data.ptr, x.sycl_queue) == (peer.address(theirs), queue)


def test_our_memory_is_not_reused_under_their_pending_work(np, peer):
    for start in (0, 1000):
        theirs = peer.from_dlpack(np.full(SIZE, start, "f4"))
        result = peer.counted(peer.full(0)) + theirs
        del theirs
        np.full(SIZE, -1, "f4").data  # noqa: B018 - it launches the fill
        assert float(result.min()) == start + STEPS


def test_their_memory_is_not_reused_under_our_pending_work(np, peer):
    for start in (0, 1000):
        x = np.from_dlpack(peer.full(start))
        result = counted(np.zeros(SIZE, "f4")) + x
        del x
        assert float(peer.full(-1).max()) == -1
        assert float(result.min()) == start + STEPS


@pytest.mark.parametrize("name", ["cupy", "torch"])
def test_streams_of_their_own(np, name):
    library = pytest.importorskip(name)
    cuda = library.cuda
    with cuda.Stream(non_blocking=True) if name == "cupy" else cuda.stream(cuda.Stream()):
        for start in (0, 1000):
            theirs = library.from_dlpack(counted(np.full(SIZE, start, "f4")))
            assert float(np.from_dlpack(counted(theirs)).min()) == start + 2 * STEPS


@pytest.mark.parametrize("reuser", ["the same queue", "another queue"])
@pytest.mark.parametrize("consumer", ["torch", "cupy", "cupy, on a stream that is destroyed"])
def test_our_memory_is_not_reused_under_work_on_their_own_stream(np, queue, consumer, reuser):
    name = consumer.partition(",")[0]
    library = pytest.importorskip(name)
    cuda, place = library.cuda, {"device": "cuda"} if name == "torch" else {}
    other = queue if reuser == "the same queue" else anyq.SyclQueue(queue.sycl_device)
    for start in (0, 1000, 2000):
        stream = cuda.Stream(non_blocking=True) if name == "cupy" else cuda.Stream()
        with stream if name == "cupy" else cuda.stream(stream):
            theirs = library.from_dlpack(np.full(SIZE, start, "f4"))
            result = counted(library.zeros(SIZE, dtype=library.float32, **place)) + theirs
        if "destroyed" in consumer:
            del stream
        del theirs
        fills = [np.full(SIZE, -1, "f4", device=other) for _ in range(4)]
        other.wait()
        (cuda.Device() if name == "cupy" else cuda).synchronize()
        assert (float(result.min()), float(fills[0][0])) == (start + STEPS, -1)


def test_the_cuda_array_interface(np):
    cupy = pytest.importorskip("cupy")

    def described(x):
        return types.SimpleNamespace(owner=x, __cuda_array_interface__=x.__cuda_array_interface__)

    for start in (0, 1000):
        x = counted(np.full(SIZE, start, "f4"))[1::2]
        theirs = cupy.asarray(described(x))
        assert float(theirs.min()) == start + STEPS
        assert float(np.asarray(described(counted(theirs))).min()) == start + 2 * STEPS
    theirs[0] = -1
    cupy.cuda.Device().synchronize()
    assert x[0].item() == -1
    stray = {**x.__cuda_array_interface__, "data": (numpy.zeros(1).ctypes.data, False)}
    with pytest.raises(ValueError, match="no visible CUDA device"):
        np.asarray(types.SimpleNamespace(__cuda_array_interface__=stray))
