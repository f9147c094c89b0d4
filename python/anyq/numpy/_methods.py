"""The methods of `ndarray` that are written in Python. Most are functions of the namespace."""

import builtins
import math
import operator
from types import GenericAlias
from typing import Any

import numpy

from .._anyq import SyclQueue, _Memory
from . import (
    _conversion,
    _creation,
    _dispatch,
    _dtypes,
    _elementwise,
    _indexing,
    _interchange,
    _manipulation,
    _native,
    _operations,
    _pickling,
    _printing,
    _products,
    _selection,
    _shortcuts,
    _sorting,
    _statistics,
)
from ._flags import Flags
from ._native import ndarray
from ._support import check_subok, is_not_held, is_ours
from ._typing import ArrayLike, DeviceLike, DTypeLike, HostArray


def _astype(
    self: ndarray,
    dtype: DTypeLike,
    order: str | None = "K",
    casting: str = "unsafe",
    subok: bool = False,
    copy: bool = True,
    device: DeviceLike = None,
) -> ndarray:
    """The array with its elements converted: see :func:`astype`.

    For a type that no device holds, such as `str`, the result is NumPy's array.

    >>> np.array([1.7, -1.7]).astype(int)
    array([ 1, -1])
    """
    check_subok(subok, self)
    try:
        return _dtypes.astype(self, dtype, order=order, casting=casting, copy=copy, device=device)
    except TypeError as error:
        if device is not None or not is_not_held(error):
            raise
    host: Any = _creation.asnumpy(self, "K")
    return host.astype(dtype, order, casting)  # type: ignore[no-any-return]


def _byteswap(self: ndarray, inplace: bool = False) -> ndarray:
    """The array with the bytes of each number reversed; of a complex number, those of each part."""
    result = self if inplace else _copy(self, "A")
    for part in (result.real, result.imag) if self.dtype.kind == "c" else (result,):
        octets = _native.reinterpret(part[..., None], "uint8")
        octets[...] = octets[..., ::-1]
    return result


def _conj(self: ndarray, out: ndarray | None = None, /) -> ndarray:
    """The complex conjugates; without `out`, a real array itself."""
    if out is not None:
        return _operations.conj(self, out)
    return _operations.conj(self) if self.dtype.kind == "c" else self


def _copy(
    self: ndarray,
    order: str | None = "C",
    *,
    device: DeviceLike = None,
    usm_type: str | None = None,
    sycl_queue: SyclQueue | None = None,
) -> ndarray:
    """A copy, whose axes lie in memory in `order`.

    >>> x = np.zeros(2)
    >>> y = x.copy()
    >>> y[0] = 1
    >>> x, y
    (array([0., 0.]), array([1., 0.]))
    """
    return _native.asarray(self, None, order or "C", True, (device, usm_type, sycl_queue, None))


def _duplicate(self: ndarray, memo: object = None) -> ndarray:
    """A copy on the same queue, in the same order."""
    return _copy(self, "K")


def _dumps(self: ndarray) -> bytes:
    """The array's pickle."""
    import pickle  # slow to import

    return pickle.dumps(self)


def _dump(self: ndarray, file: Any) -> None:
    """Writes the array's pickle to a binary file, or to the one at a path."""
    if hasattr(file, "write"):
        file.write(_dumps(self))
    else:
        with open(file, "wb") as opened:
            opened.write(_dumps(self))


def _getfield(self: ndarray, dtype: DTypeLike, offset: int = 0) -> ndarray:
    """A view of the `dtype` that starts `offset` bytes into each element."""
    end = offset + _native.dtype_for(dtype, self).itemsize
    if offset < 0 or end > self.itemsize:
        raise ValueError(f"bytes {offset} to {end} are not within an element of {self.dtype}")
    octets = _native.reinterpret(self[..., None], "uint8")
    return _native.reinterpret(octets[..., offset:end], dtype)[..., 0]


def _setfield(self: ndarray, val: ArrayLike, dtype: DTypeLike, offset: int = 0) -> None:
    """Writes `val` to what `getfield` views."""
    _getfield(self, dtype, offset)[...] = val


def _fill(self: ndarray, value: ArrayLike) -> None:
    """Sets every element to one number.

    >>> x = np.empty(3)
    >>> x.fill(7)
    >>> x
    array([7., 7., 7.])
    """
    if getattr(value, "ndim", 0) or isinstance(value, list | tuple):
        raise ValueError("an array is filled with one number; assign to x[...] to broadcast")
    self[...] = value


def _flatten(self: ndarray, order: str | None = "C") -> ndarray:
    """A copy with the elements along one axis, counted in `order`.

    >>> np.array([[1, 2], [3, 4]]).flatten()
    array([1, 2, 3, 4])
    """
    flat = _manipulation.ravel(self, order)
    return _copy(flat) if _native.may_share_memory(flat, self) else flat


def _get_array(self: ndarray) -> ndarray:
    """The array itself. In dpnp this unwraps the tensor library's array; here they are one."""
    return self


def _item(self: ndarray, *args: Any) -> Any:
    """Waits for one element, and returns it as a Python number.

    It is the only one, or the one at a position in row-major order, or at one coordinate for each
    axis.

    >>> np.array([[1, 2], [3, 4]]).item(1, 0)
    3
    """
    index = args[0] if len(args) == 1 and isinstance(args[0], tuple) else args
    if len(index) not in (0, 1, self.ndim):
        raise ValueError(f"an element of this array has {self.ndim} coordinates, not {len(index)}")
    source = self.reshape(-1) if len(index) == 1 else self
    return source[(*map(operator.index, index), ...)]._item()


def _reshape(
    self: ndarray, *shape: Any, order: str | None = "C", copy: bool | None = None
) -> ndarray:
    """The same elements in another shape: see :func:`reshape`. Lengths may be separate arguments.

    >>> np.arange(4).reshape(2, -1)
    array([[0, 1],
           [2, 3]])
    """
    return _native.reshape(self, shape[0] if len(shape) == 1 else shape, order, copy)


def _resize(self: ndarray, *new_shape: Any, refcheck: bool = True) -> None:
    """Gives a contiguous array another shape of the same size, in place.

    The memory never moves, so `refcheck` has nothing to guard.
    """
    shape = new_shape[0] if len(new_shape) == 1 else new_shape or None
    if shape is None:
        return
    if math.prod(extents := numpy.broadcast_shapes(shape)) != self.size:
        raise ValueError(
            f"an array of {self.size} elements cannot take the shape {extents} in place; "
            "resize(x, shape) and pad(x, ...) make a new one"
        )
    if not self.flags.c_contiguous:
        raise ValueError("only an array that is contiguous in C's order can be resized in place")
    self.shape = extents


def _setflags(
    self: ndarray, write: bool | None = None, align: bool | None = None, uic: bool | None = None
) -> None:
    """Sets `flags.writeable`. An array is always aligned, and never a copy to be written back."""
    if uic or (align is not None and not align):
        raise ValueError("an array is always aligned, and never a copy that is written back")
    if write is not None:
        self._set_writable(write)


def _sort(
    self: ndarray,
    axis: int = -1,
    kind: str | None = None,
    order: None = None,
    *,
    descending: bool = False,
    stable: bool | None = None,
) -> None:
    """Sorts the array in place. :func:`sort` describes the arguments.

    >>> x = np.array([3, 1, 2])
    >>> x.sort()
    >>> x
    array([1, 2, 3])
    """
    axis = operator.index(axis)
    self[...] = _sorting.sort(self, axis, kind, order, descending=descending, stable=stable)


def _to_device(self: ndarray, device: DeviceLike, /, *, stream: SyclQueue | None = None) -> ndarray:
    """A copy on `device`, or the array itself if it is there. It first waits for `stream`.

    >>> np.ones(3).to_device("cpu").sycl_device.is_cpu
    True
    """
    if stream is not None:
        if not isinstance(stream, SyclQueue):
            raise TypeError(f"a stream is a SyclQueue, not {type(stream).__name__}")
        stream.wait()
    return _native.asarray(self, None, None, None, (device, None, None, None))


def _to_numpy(self: ndarray) -> HostArray:
    """A copy on the host, as from `asnumpy`. pandas, xarray and Matplotlib look for this name.

    >>> type(np.ones(3).to_numpy())
    <class 'numpy.ndarray'>
    """
    return _creation.asnumpy(self, "K")


def _tobytes(self: ndarray, order: Any = "C") -> bytes:
    """Waits for the elements, and returns their bytes in `order`.

    >>> np.array([65, 66], dtype="uint8").tobytes()
    b'AB'
    """
    return _creation.asnumpy(self, "K").tobytes(order)


def _tolist(self: ndarray) -> Any:
    """Waits for the elements, and returns them as nested lists of Python numbers.

    >>> np.eye(2, dtype=int).tolist()
    [[1, 0], [0, 1]]
    """
    return _native.download(self).tolist()


def _transpose(self: ndarray, *axes: Any) -> ndarray:
    """A view with the axes reversed, or in the order given as a tuple or as separate arguments.

    >>> np.zeros((2, 3, 4)).transpose(2, 0, 1).shape
    (4, 2, 3)
    """
    return _manipulation.transpose(self, axes[0] if len(axes) == 1 else axes or None)


def _view(self: ndarray, dtype: DTypeLike = None, type: Any = None) -> Any:
    """Another array of the same bytes, seen as `dtype` if one is given.

    For a `dtype` that no device holds, or one of NumPy's classes as `type`, it is NumPy's array.

    >>> np.array([-1, 1], dtype="int8").view("uint8")
    array([255,   1], dtype=uint8)
    """
    if isinstance(dtype, builtins.type) and issubclass(dtype, ndarray | numpy.ndarray):
        if type is not None:
            raise ValueError("Cannot specify output type twice: pass a class as dtype or as type")
        dtype, type = None, dtype
    if type is None or type is ndarray:
        if dtype is None:
            return ndarray.__getitem__(self, ...)
        try:
            return _native.reinterpret(self, dtype)
        except TypeError as error:
            if not is_not_held(error):
                raise
        type = numpy.ndarray
    if issubclass(type, ndarray):
        from ._subclasses import viewed

        return viewed(_view(self, dtype, ndarray), type, self)
    from ._host import seen_by_numpy

    return seen_by_numpy(self).view(self.dtype if dtype is None else dtype, type)


def _contains(self: ndarray, value: ArrayLike) -> bool:
    """Whether any element equals `value`."""
    equal = self == value
    return is_ours(equal) and bool(_statistics.any(equal))


def _round(self: ndarray, ndigits: int | None = None) -> Any:
    """Python's `round`: an `int` for an array with no axes, or with `ndigits`, an array."""
    return round(self._item()) if ndigits is None else _elementwise.round(self, ndigits)


def _partition(
    self: ndarray,
    kth: ArrayLike,
    axis: int = -1,
    kind: str = "introselect",
    order: None = None,
    descending: bool = False,
) -> None:
    """Partitions the array in place."""
    self[...] = _sorting.partition(self, kth, operator.index(axis), kind, order, descending)


def _trunc(self: ndarray) -> int:
    """Python's `math.trunc`."""
    return int(self)


def _init_subclass(cls: type) -> None:
    """Makes the operators and methods of a program's subclass keep its class."""
    if ndarray in cls.__bases__ and not cls.__module__.startswith(("anyq.", "dpnp.")):
        from ._subclasses import Derived

        cls.__bases__ = tuple(Derived if it is ndarray else it for it in cls.__bases__)


class Methods:
    """Each attribute becomes one of `ndarray`; type checkers see this class as its base."""

    all = _statistics.all
    any = _statistics.any
    argmax = _statistics.argmax
    argmin = _statistics.argmin
    argpartition = _sorting.argpartition
    argsort = _sorting.argsort
    asnumpy = _creation.asnumpy
    astype = _astype
    byteswap = _byteswap
    choose = _selection.choose_method
    clip = _elementwise.clip
    compress = _selection.compress_method
    conj = _conj
    conjugate = _conj
    copy = _copy
    cumprod = _statistics.cumprod
    cumsum = _statistics.cumsum
    diagonal = _manipulation.diagonal
    dot = _products.dot
    dump = _dump
    dumps = _dumps
    fill = _fill
    flatten = _flatten
    get_array = _get_array
    getfield = _getfield
    item = _item
    max = _statistics.max
    mean = _statistics.mean
    min = _statistics.min
    nonzero = _indexing.nonzero
    partition = _partition
    prod = _statistics.prod
    put = _selection.put
    ravel = _manipulation.ravel
    repeat = _manipulation.repeat
    reshape = _reshape
    resize = _resize
    round = _elementwise.round
    searchsorted = _sorting.searchsorted
    setfield = _setfield
    setflags = _setflags
    sort = _sort
    squeeze = _manipulation.squeeze
    std = _statistics.std
    sum = _statistics.sum
    swapaxes = _manipulation.swapaxes
    take = _indexing.take
    to_device = _to_device
    to_numpy = _to_numpy
    tobytes = _tobytes
    tofile = _conversion.to_file
    tolist = _tolist
    trace = _products.trace
    transpose = _transpose
    var = _statistics.var
    view = _view

    flat = property(_selection.flatiter, _selection.set_flat)

    __array__ = _interchange.to_numpy
    __array_function__ = _dispatch.array_function
    __array_namespace__ = _dispatch.namespace
    __array_ufunc__ = _dispatch.array_ufunc
    __bytes__ = _tobytes
    __class_getitem__: Any = classmethod(GenericAlias)
    __contains__ = _contains
    __copy__ = _duplicate
    __deepcopy__ = _duplicate
    __divmod__ = _elementwise.divmod_method
    __dlpack__ = _interchange.to_dlpack
    __dlpack_device__ = _interchange.dlpack_device
    __format__ = _printing.format_array
    __rdivmod__ = _elementwise.rdivmod_method
    __reduce_ex__ = _pickling.reduce_array
    __repr__ = _printing.represent
    __round__ = _round
    __str__ = _printing.show
    __trunc__ = _trunc

    @property
    def flags(self: Any) -> Flags:
        """How the array lies in memory, and whether it can be written.

        >>> np.ones((2, 3)).T.flags.c_contiguous
        False
        """
        return Flags(self)

    @property
    def ctypes(self: Any) -> Any:
        """The address and the layout, for `ctypes`. This ends fusion for the array's memory."""
        _interchange.array_interface(self)
        return _interchange.to_numpy(self).ctypes

    @property
    def usm_data(self: Any) -> _Memory:
        """The same as `data`."""
        memory: _Memory = self.data
        return memory

    @property
    def __array_priority__(self) -> float:
        """Above NumPy's 0, so that code which picks a library by this number picks ours."""
        return 1.0

    @property
    def __usm_ndarray__(self: Any) -> ndarray:
        """The array itself. By this attribute, dpnp's wrappers name the array that they hold."""
        return self  # type: ignore[no-any-return]

    @property
    def __array_interface__(self: Any) -> dict[str, Any]:
        return _interchange.array_interface(self)

    @property
    def __cuda_array_interface__(self: Any) -> dict[str, Any]:
        return _interchange.cuda_interface(self)

    @property
    def __sycl_usm_array_interface__(self: Any) -> dict[str, Any]:
        return _interchange.sycl_interface(self)


for _name, _member in vars(Methods).items():
    if callable(_member) or isinstance(_member, property | classmethod):
        setattr(ndarray, _name, _shortcuts.for_method(_name, _member))
# With this mark pandas knows a mask when it sees one, and converts by `to_numpy`. Without it,
# `df.iloc[x > 0]` would take the booleans for the positions 0 and 1.
ndarray._typ = "npy_extension"  # type: ignore[attr-defined]
ndarray.__init_subclass__ = classmethod(_init_subclass)  # type: ignore[assignment, method-assign]
