"""What `dask.array` needs to know of a chunk type, beyond NumPy's protocols."""

import functools
import math
from collections.abc import Sequence
from typing import Any

import dask
import dask.array
import numpy
from dask.array import backends, dispatch
from dask.base import normalize_token
from dask.sizeof import sizeof

import anyq
import anyq.numpy as xp
from anyq._pickling import address
from anyq.numpy._native import dtype_for
from anyq.numpy._support import portable

dask.array.register_chunk_type(xp.ndarray)
dispatch.empty_lookup.register(xp.ndarray, xp.empty)
dispatch.percentile_lookup.register(xp.ndarray, backends.percentile)
dispatch.to_numpy_dispatch.register(xp.ndarray, xp.asnumpy)


def _concatenate(chunks: Sequence[Any], axis: int = 0) -> xp.ndarray:
    """Joins chunks on the device of the first: a client may get them from several."""
    return xp.concat([xp.asarray(chunk, like=chunks[0]) for chunk in chunks], axis)


def _size(x: xp.ndarray) -> int:
    """The bytes that a worker accounts for. The elements that a broadcast repeats count once."""
    return x.itemsize * math.prod(n for n, step in zip(x.shape, x.strides, strict=True) if step)


def _token(x: xp.ndarray) -> object:
    """What decides whether two tasks are the same. Dask's default pickles and loads `x` twice."""
    return "anyq", address(x.sycl_queue), x.usm_type, normalize_token(x.asnumpy())


dispatch.concatenate_lookup.register(xp.ndarray, _concatenate)
sizeof.register(xp.ndarray, _size)
normalize_token.register(xp.ndarray, _token)


class PCG64(numpy.random.PCG64):
    """NumPy's engine. Dask draws with the package in which an engine's class is defined."""


# These are the names that it then looks up in the package.
vars(anyq).update(random=xp.random, array=xp.array, arange=xp.arange)


def _creator(name: str, keyword: str) -> Any:
    """Dask's function `name`, given an empty array on the current queue as its model."""

    def create(*args: Any, **kwargs: Any) -> Any:
        function, model = getattr(dask.array, name), kwargs.pop(keyword, None)
        model = xp.empty(0) if model is None else model
        with dask.config.set({"array.backend": "numpy"}):
            is_single = isinstance(model, xp.ndarray) and not model.sycl_device.has_aspect_fp64
            if is_single and any(kwargs.get("dtype") is it for it in (None, float, complex)):
                numpys = function(*args, **kwargs).dtype  # where Dask gets its default types
                kwargs["dtype"] = dtype_for(portable(numpys), model)
            return function(*args, **kwargs, **{keyword: model})

    return staticmethod(create)


class Backend(backends.ArrayBackendEntrypoint):
    """Makes new Dask arrays when the setting `array.backend` is `"anyq"`."""

    RandomState = xp.random.RandomState
    default_bit_generator = PCG64

    arange = _creator("arange", "like")
    empty = _creator("empty", "meta")
    full = _creator("full", "meta")
    ones = _creator("ones", "meta")
    zeros = _creator("zeros", "meta")

    @staticmethod
    def to_backend(data: dask.array.Array, **kwargs: Any) -> Any:
        return data.map_blocks(functools.partial(xp.asarray, **kwargs))


backends.array_creation_dispatch.register_backend("anyq", Backend())
