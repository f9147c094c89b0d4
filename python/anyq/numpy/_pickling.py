"""The pickled form of an array: a format version, a filter string, a description and the bytes.

`restore_array` is named in stored pickles, so its module, name and arguments must stay.
"""

import operator
from collections.abc import Callable
from typing import Any, SupportsIndex

import numpy

from .._pickling import VERSION, address, place_named, versioned
from . import _native
from ._native import ndarray


def reduce_array(
    self: ndarray, protocol: SupportsIndex
) -> tuple[Callable[..., ndarray], tuple[Any, ...]]:
    """What `pickle` stores. With protocol 5 the elements are a buffer that may go out of band."""
    from pickle import PickleBuffer  # loaded by now, since it is what calls this

    order = "F" if self.flags.fnc else "C"
    flat = _native.download(self.T if order == "F" else self).reshape(-1).view(numpy.uint8)
    data = PickleBuffer(flat.data) if operator.index(protocol) >= 5 else flat.tobytes()
    description = (self.usm_type, self.dtype.str, self.shape, order)
    return restore_array, (VERSION, address(self.sycl_queue), *description, data)


@versioned
def restore_array(
    filter_string: str,
    usm_type: str,
    dtype: str,
    shape: tuple[int, ...],
    order: Any,
    data: Any,
) -> ndarray:
    queue, usm_type = place_named(filter_string, usm_type)
    host = numpy.frombuffer(data, dtype).reshape(shape, order=order)
    return _native.asarray(host, host.dtype.name, None, None, (queue, usm_type, None, None))
