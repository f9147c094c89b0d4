"""New arrays, and moving data between NumPy and devices.

Every function here takes the placement arguments. `device` is a filter string, a `SyclDevice`, a
`SyclQueue` or another array's `device`; `sycl_queue` is a queue; `usm_type` is `"device"`,
`"shared"` or `"host"`; and `like` is an array whose place to take. With none of them, an array goes
where its source is, or else to device memory on the current queue.
"""

import operator
from typing import Any

import numpy

from .._anyq import SyclQueue
from . import _native
from ._native import asarrays, ndarray, to_scalar
from ._support import check_subok, coerced, in_order, is_ours, placement_of, portable
from ._typing import ArrayLike, DeviceLike, DTypeLike, HostArray, Ints, Number

__all__ = [
    "arange",
    "array",
    "asarray",
    "asnumpy",
    "copy",
    "empty",
    "empty_like",
    "eye",
    "full",
    "full_like",
    "linspace",
    "meshgrid",
    "ones",
    "ones_like",
    "tril",
    "triu",
    "zeros",
    "zeros_like",
]


def asarray(
    a: ArrayLike,
    dtype: DTypeLike = None,
    order: str | None = None,
    *,
    device: DeviceLike = None,
    usm_type: str | None = None,
    sycl_queue: SyclQueue | None = None,
    copy: bool | None = None,
    like: ndarray | None = None,
) -> ndarray:
    """Converts `a` to an array on a device. :func:`asnumpy` does the reverse.

    Args:
        a: a number, nested sequences, or an array of NumPy or another library.
        dtype: the type of the elements. By default it is that of `a`.
        order: `"C"` for row-major or `"F"` for column-major memory.
        device: a filter string such as `"cuda"`, a device, a queue or another array's `device`.
            By default the result is where `a` is, or else on the current queue.
        usm_type: the kind of memory: `"device"`, `"shared"` or `"host"`.
        sycl_queue: as `device`, for a queue.
        copy: by default host data is copied, and memory on a device is shared. `True` always
            copies. `False` never does, and raises `ValueError` if it would have to.
        like: an array whose queue and kind of memory to use.

    >>> np.asarray([[1, 2], [3, 4]], dtype="float32", device="cpu")
    array([[1., 2.],
           [3., 4.]], dtype=float32)
    """
    return _native.asarray(a, dtype, order, copy, (device, usm_type, sycl_queue, like))


def array(
    object: ArrayLike,
    dtype: DTypeLike = None,
    *,
    copy: bool | None = True,
    order: str | None = "K",
    subok: bool = False,
    ndmin: int = 0,
    ndmax: int = 64,
    device: DeviceLike = None,
    usm_type: str | None = None,
    sycl_queue: SyclQueue | None = None,
    like: ndarray | None = None,
) -> ndarray:
    """Makes a new array from `object`. It is :func:`asarray`, but copies by default.

    `ndmin` adds leading axes until there are that many. More than `ndmax` axes is an error.

    >>> np.array([1, 2, 3], ndmin=2)
    array([[1, 2, 3]])
    """
    check_subok(subok, object)
    result = _native.asarray(object, dtype, order, copy, (device, usm_type, sycl_queue, like))
    if result.ndim > ndmax or ndmin > ndmax:
        raise ValueError(f"ndmax is {ndmax}, but there are {max(result.ndim, ndmin)} axes")
    return result[(None,) * (ndmin - result.ndim)] if ndmin > result.ndim else result


def copy(
    a: ArrayLike,
    order: str | None = "K",
    subok: bool = False,
    *,
    device: DeviceLike = None,
    usm_type: str | None = None,
    sycl_queue: SyclQueue | None = None,
) -> ndarray:
    """A copy of `a`. `order` is its layout: `"C"`, `"F"`, or `"K"` to keep that of `a`.

    >>> x = np.zeros(2)
    >>> np.copy(x)[0] = 1
    >>> x
    array([0., 0.])
    """
    check_subok(subok, a)
    return _native.asarray(a, None, order, True, (device, usm_type, sycl_queue, None))


def asnumpy(a: ArrayLike, order: str | None = "C") -> HostArray:
    """Waits for `a`, and copies it to a new NumPy array. Anything else goes to `numpy.asarray`.

    >>> type(np.asnumpy(np.arange(3)))
    <class 'numpy.ndarray'>
    """
    if not isinstance(a, ndarray):
        return numpy.asarray(a, order=order)  # type: ignore[arg-type]
    if order != "C" and (a := in_order(a, order)).flags.fnc:
        return _native.download(a.T).T
    return _native.download(a)


def empty(
    shape: Ints,
    dtype: DTypeLike = None,
    order: str | None = "C",
    *,
    device: DeviceLike = None,
    usm_type: str | None = None,
    sycl_queue: SyclQueue | None = None,
    like: ndarray | None = None,
) -> ndarray:
    """An array of the given shape whose elements are not set. `device` is as for :func:`asarray`.

    >>> np.empty((2, 3)).shape
    (2, 3)
    """
    request = (device, usm_type, sycl_queue, like)
    return _native.create(shape, None, dtype, order, None, request, False)


def zeros(
    shape: Ints,
    dtype: DTypeLike = None,
    order: str | None = "C",
    *,
    device: DeviceLike = None,
    usm_type: str | None = None,
    sycl_queue: SyclQueue | None = None,
    like: ndarray | None = None,
) -> ndarray:
    """An array of zeros of the given shape. `device` is as for :func:`asarray`.

    >>> np.zeros((2, 3), dtype=int, device="cpu")
    array([[0, 0, 0],
           [0, 0, 0]])
    """
    request = (device, usm_type, sycl_queue, like)
    return _native.create(shape, False, dtype, order, None, request, False)


def ones(
    shape: Ints,
    dtype: DTypeLike = None,
    order: str | None = "C",
    *,
    device: DeviceLike = None,
    usm_type: str | None = None,
    sycl_queue: SyclQueue | None = None,
    like: ndarray | None = None,
) -> ndarray:
    """An array of ones of the given shape. `device` is as for :func:`asarray`.

    >>> np.ones(3)
    array([1., 1., 1.])
    """
    request = (device, usm_type, sycl_queue, like)
    return _native.create(shape, True, dtype, order, None, request, False)


def full(
    shape: Ints,
    fill_value: ArrayLike,
    dtype: DTypeLike = None,
    order: str | None = "C",
    *,
    device: DeviceLike = None,
    usm_type: str | None = None,
    sycl_queue: SyclQueue | None = None,
    like: ndarray | None = None,
) -> ndarray:
    """An array of the given shape, filled with `fill_value`. `device` is as for :func:`asarray`.

    >>> np.full(3, 7)
    array([7, 7, 7])
    """
    request = (device, usm_type, sycl_queue, like)
    fill_value = _filler(fill_value, dtype, request)
    return _native.create(shape, fill_value, dtype, order, None, request, True)


def empty_like(
    a: ArrayLike,
    dtype: DTypeLike = None,
    order: str | None = "K",
    subok: bool = False,
    shape: Ints | None = None,
    *,
    device: DeviceLike = None,
    usm_type: str | None = None,
    sycl_queue: SyclQueue | None = None,
) -> ndarray:
    """An unfilled array with the shape, type, order and device of `a`, unless others are given.

    >>> np.empty_like(np.ones((2, 3))).shape
    (2, 3)
    """
    check_subok(subok, a)
    request = (device, usm_type, sycl_queue, None)
    return _native.create(shape, None, dtype, order, a, request, False)


def zeros_like(
    a: ArrayLike,
    dtype: DTypeLike = None,
    order: str | None = "K",
    subok: bool = False,
    shape: Ints | None = None,
    *,
    device: DeviceLike = None,
    usm_type: str | None = None,
    sycl_queue: SyclQueue | None = None,
) -> ndarray:
    """Zeros with the shape, type, order and device of `a`, unless others are given.

    >>> np.zeros_like(np.arange(3))
    array([0, 0, 0])
    """
    check_subok(subok, a)
    request = (device, usm_type, sycl_queue, None)
    return _native.create(shape, False, dtype, order, a, request, False)


def ones_like(
    a: ArrayLike,
    dtype: DTypeLike = None,
    order: str | None = "K",
    subok: bool = False,
    shape: Ints | None = None,
    *,
    device: DeviceLike = None,
    usm_type: str | None = None,
    sycl_queue: SyclQueue | None = None,
) -> ndarray:
    """Ones with the shape, type, order and device of `a`, unless others are given.

    >>> np.ones_like(np.arange(3), dtype=float)
    array([1., 1., 1.])
    """
    check_subok(subok, a)
    request = (device, usm_type, sycl_queue, None)
    return _native.create(shape, True, dtype, order, a, request, False)


def full_like(
    a: ArrayLike,
    fill_value: ArrayLike,
    dtype: DTypeLike = None,
    order: str | None = "K",
    subok: bool = False,
    shape: Ints | None = None,
    *,
    device: DeviceLike = None,
    usm_type: str | None = None,
    sycl_queue: SyclQueue | None = None,
) -> ndarray:
    """`fill_value` with the shape, type, order and device of `a`, unless others are given.

    >>> np.full_like(np.arange(3), 7)
    array([7, 7, 7])
    """
    check_subok(subok, a)
    request = (device, usm_type, sycl_queue, None)
    own = portable(a.dtype) if isinstance(getattr(a, "dtype", None), numpy.dtype) else None
    fill_value = _filler(fill_value, own if dtype is None else dtype, request)
    return _native.create(shape, fill_value, dtype, order, a, request, False)


def _filler(value: ArrayLike, dtype: DTypeLike, request: "_native._Request") -> Number:
    """A fill value as a number or an array."""
    if type(value) is complex and dtype is not None and numpy.dtype(dtype).kind in "iuf":
        return numpy.complex128(value)  # a cast warns, where an assignment would raise
    if isinstance(value, ndarray | int | float | complex | numpy.generic):
        return value
    return _native.asarray(value, dtype, None, None, request)


def arange(
    start: Number = None,
    stop: Number = None,
    step: Number = 1,
    dtype: DTypeLike = None,
    *,
    device: DeviceLike = None,
    usm_type: str | None = None,
    sycl_queue: SyclQueue | None = None,
    like: ndarray | None = None,
) -> ndarray:
    """The numbers from `start`, `step` apart, up to but excluding `stop`. One number is `stop`.

    >>> np.arange(4)
    array([0, 1, 2, 3])
    >>> np.arange(1, 2, 0.25)
    array([1.  , 1.25, 1.5 , 1.75])
    """
    if start is None and stop is None:
        raise TypeError("arange needs to be told where to stop")
    if start is None or stop is None:
        start, stop = 0, (start if stop is None else stop)
    like = _first_array(like, start, stop, step)
    step = 1 if step is None else step
    return _native.arange(start, stop, step, dtype, (device, usm_type, sycl_queue, like))


def _first_array(*arguments: Any) -> Any:
    for argument in arguments:
        if is_ours(argument):
            return argument
    return None


def linspace(
    start: ArrayLike,
    stop: ArrayLike,
    num: int = 50,
    endpoint: bool = True,
    retstep: bool = False,
    dtype: DTypeLike = None,
    axis: int = 0,
    *,
    device: DeviceLike = None,
    usm_type: str | None = None,
    sycl_queue: SyclQueue | None = None,
) -> Any:
    """`num` evenly spaced numbers from `start` to `stop`, or without `endpoint`, to just before.

    If the ends are arrays, the numbers run along `axis`. `retstep` returns the spacing too.

    >>> np.linspace(0, 1, 5)
    array([0.  , 0.25, 0.5 , 0.75, 1.  ])
    """
    if (num := operator.index(num)) < 0:
        raise ValueError(f"the number of samples, {num}, must not be negative")
    request = (device, usm_type, sycl_queue, _first_array(start, stop))
    intervals = num - 1 if endpoint else num
    ends = [_filler(end, None, request) for end in (start, stop)]
    if all(type(end) in (bool, int, float, complex) for end in ends):
        result = _native.linspace(start, stop, num, endpoint, dtype, request)
        spacing = (stop - start) / intervals if intervals > 0 else numpy.nan
        step = asarray(spacing, like=result) if retstep else result
    else:
        common = numpy.result_type(*(getattr(end, "dtype", end) for end in ends), 1.0)
        work = portable(common)
        ends = [_native.asarray(end, work, None, None, request) for end in ends]
        ends = [coerced(end, start, stop) if usm_type is None else end for end in ends]
        # The new axis also keeps single numbers from becoming scalars, which would wait.
        start, stop = (end[None] for end in _native.broadcast_arrays(ends))
        step = (stop - start) / (intervals if intervals > 0 else numpy.nan)
        positions = arange(num, dtype=step.dtype, **placement_of(step))[
            :, *[None] * (step.ndim - 1)
        ]
        result = positions * (step if intervals > 0 else stop - start) + start
        if endpoint and num > 1:
            result[-1:] = stop
        step = step[0, ...] if intervals > 0 else asarray(numpy.nan, like=step)
        if dtype is not None:
            result = (result // 1 if numpy.dtype(dtype).kind in "iu" else result).astype(dtype)
    result = _native.moveaxis(result, 0, axis)
    return (result, to_scalar(step)) if retstep else result


def eye(
    N: int,
    M: int | None = None,
    k: int = 0,
    dtype: DTypeLike = None,
    order: str | None = "C",
    *,
    device: DeviceLike = None,
    usm_type: str | None = None,
    sycl_queue: SyclQueue | None = None,
    like: ndarray | None = None,
) -> ndarray:
    """An `N` by `M` matrix with ones on diagonal `k`. 0 is the main one, and 1 the one above.

    >>> np.eye(2, 3, k=1)
    array([[0., 1., 0.],
           [0., 0., 1.]])
    """
    request = (device, usm_type, sycl_queue, like)
    return in_order(_native.eye((N, N if M is None else M), k, dtype, request), order)


def tril(m: ArrayLike, k: int = 0) -> ndarray:
    """A copy of a stack of matrices with zeros above diagonal `k`.

    >>> np.tril([[1, 2], [3, 4]])
    array([[1, 0],
           [3, 4]])
    """
    return _native.tril(m, k)


def triu(m: ArrayLike, k: int = 0) -> ndarray:
    """A copy of a stack of matrices with zeros below diagonal `k`.

    >>> np.triu([[1, 2], [3, 4]])
    array([[1, 2],
           [0, 4]])
    """
    return _native.triu(m, k)


def meshgrid(
    *xi: ArrayLike, copy: bool = True, sparse: bool = False, indexing: str = "xy"
) -> tuple[ndarray, ...]:
    """The coordinates of each point of a grid, from a vector of coordinates for each axis.

    With `"xy"` the first vector runs along the second axis and the second along the first; with
    `"ij"` each runs along its own. `sparse` leaves the other axes with length 1.

    >>> x, y = np.meshgrid([1, 2, 3], [10, 20])
    >>> x + y
    array([[11, 12, 13],
           [21, 22, 23]])
    """
    vectors = asarrays(*xi)
    grids = _native.meshgrid(vectors, indexing)
    if sparse:
        axes = list(range(len(xi)))
        if indexing.strip().lower() == "xy":
            axes[:2] = axes[1::-1]
        shapes = ([-1 if axis == own else 1 for axis in range(len(xi))] for own in axes)
        grids = tuple(vector.reshape(shape) for vector, shape in zip(vectors, shapes, strict=True))
    return tuple(grid.copy() for grid in grids) if copy else grids
