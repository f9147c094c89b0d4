"""The libraries that are compared, behind the few calls that a benchmark needs."""

import importlib.util
import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy

import anyq

CUDA = 2  # in DLPack


@dataclass(frozen=True)
class Library:
    np: Any
    upload: Callable[[Any], Any]
    download: Callable[[Any], Any]
    wait: Callable[[Any], object]
    """Waits until the given result has been computed."""
    prepare: Callable[[Callable[..., Any]], Callable[..., Any]] = lambda function: function

    def adopt(self, other: "Library", array: Any) -> Any:
        """Another library's array as one of this library's. On a card it stays there."""
        if self.np.__name__ == "cupy" and array.__dlpack_device__()[0] == CUDA:
            return self.np.from_dlpack(array).copy()
        return array if other is self else self.upload(other.download(array))


def _queued(np: Any, device: Any) -> Library:
    return Library(
        np, lambda x: np.asarray(x, device=device), np.asnumpy, lambda x: x.sycl_queue.wait()
    )


def _jax(device: anyq.SyclDevice) -> Library:
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # or it takes most of a card
    jax = importlib.import_module("jax")
    jax.config.update("jax_enable_x64", True)
    jax.config.update("jax_default_matmul_precision", "highest")
    where = jax.devices("gpu" if device.is_gpu else "cpu")[0]
    np = importlib.import_module("jax.numpy")
    return Library(
        np, lambda x: jax.device_put(x, where), numpy.asarray, jax.block_until_ready, jax.jit
    )


def _cupy(_: anyq.SyclDevice) -> Library:
    cupy = importlib.import_module("cupy")
    stream = cupy.cuda.get_current_stream()
    return Library(cupy, cupy.asarray, cupy.asnumpy, lambda _: stream.synchronize())


def _torch(device: anyq.SyclDevice) -> Library:
    torch = importlib.import_module("torch")
    where = "cuda" if device.is_gpu else "cpu"
    return Library(
        torch,
        lambda x: torch.as_tensor(x, device=where),
        lambda x: x.cpu().numpy(),
        lambda _: device.is_gpu and torch.cuda.synchronize(),
    )


LIBRARIES: dict[str, Callable[[anyq.SyclDevice], Library]] = {
    "anyq": lambda device: _queued(importlib.import_module("anyq.numpy"), device),
    "numpy": lambda _: Library(numpy, numpy.asarray, numpy.asarray, lambda _: None),
    "dpnp": lambda device: _queued(importlib.import_module("dpnp"), device.filter_string),
    "jax": _jax,
    "cupy": _cupy,
    "torch": _torch,
}


def usual_peers(device: anyq.SyclDevice) -> list[str]:
    """The installed libraries that people would use on this device, the commonest first."""
    names = ["cupy", "jax", "torch"] if device.is_gpu else ["numpy", "jax"]
    return [name for name in names if importlib.util.find_spec(name)] or ["numpy"]
