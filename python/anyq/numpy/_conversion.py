"""Arrays from other arrays, from text and from files, and back. NumPy handles the files."""

import contextlib
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, Unpack

import numpy

from . import _native
from ._creation import array, asarray, asnumpy
from ._native import ndarray
from ._operations import isfinite
from ._support import HELD, Placement
from ._typing import ArrayLike, DTypeLike

__all__ = [
    "asanyarray",
    "asarray_chkfinite",
    "ascontiguousarray",
    "asfarray",
    "asfortranarray",
    "frombuffer",
    "fromfile",
    "fromiter",
    "fromregex",
    "fromstring",
    "genfromtxt",
    "load",
    "loadtxt",
    "require",
    "save",
    "savetxt",
    "savez",
    "savez_compressed",
]


def asanyarray(
    a: ArrayLike,
    dtype: DTypeLike = None,
    order: str | None = None,
    *,
    copy: bool | None = None,
    **place: Unpack[Placement],
) -> ndarray:
    """As :func:`asarray`, but a masked array or another subclass of NumPy's stays what it is."""
    is_subclass = isinstance(a, numpy.ndarray) and type(a) not in (numpy.ndarray, numpy.memmap)
    if is_subclass and all(it is None for it in place.values()):
        return numpy.array(a, dtype, order=order or "K", copy=copy, subok=True)  # type: ignore[call-overload, no-any-return]
    return asarray(a, dtype, order, copy=copy, **place)


def asarray_chkfinite(
    a: ArrayLike, dtype: DTypeLike = None, order: str | None = None, **place: Unpack[Placement]
) -> ndarray:
    """As :func:`asarray`, but an infinity or a NaN raises `ValueError`. It waits for the device."""
    x = asarray(a, dtype, order, **place)
    if x.dtype.kind in "fc" and not isfinite(x).all():
        raise ValueError("array must not contain infs or NaNs")
    return x


def ascontiguousarray(a: ArrayLike, dtype: DTypeLike = None, **place: Unpack[Placement]) -> ndarray:
    """`a` with at least one axis, copied unless it is contiguous in row-major order.

    >>> np.ascontiguousarray(np.ones((2, 3)).T).flags.c_contiguous
    True
    """
    return array(a, dtype, copy=None, order="C", ndmin=1, **place)


def asfortranarray(a: ArrayLike, dtype: DTypeLike = None, **place: Unpack[Placement]) -> ndarray:
    """`a` with at least one axis, copied unless it is contiguous in column-major order."""
    return array(a, dtype, copy=None, order="F", ndmin=1, **place)


def asfarray(a: ArrayLike, dtype: DTypeLike = None, **place: Unpack[Placement]) -> ndarray:
    """`a` in `dtype` if that is a floating-point type, and else in the device's widest."""
    warnings.warn("asfarray is deprecated; use asarray(a, float)", DeprecationWarning, stacklevel=2)
    is_inexact = dtype is not None and numpy.dtype(dtype).kind in "fc"
    return asarray(a, dtype if is_inexact else float, **place)


_REQUIREMENTS = {
    "C": "C", "C_CONTIGUOUS": "C", "CONTIGUOUS": "C", "F": "F", "F_CONTIGUOUS": "F", "FORTRAN": "F",
    "W": "W", "WRITEABLE": "W", "O": "O", "OWNDATA": "O", "A": "A", "ALIGNED": "A",
    "E": "E", "ENSUREARRAY": "E",
}  # fmt: skip


def require(
    a: ArrayLike,
    dtype: DTypeLike = None,
    requirements: Iterable[str] | None = None,
    *,
    like: ndarray | None = None,
) -> ndarray:
    """`a`, copied if it must be to have `dtype` and the flags in `requirements`, such as `"CW"`."""
    try:
        wanted = {_REQUIREMENTS[name.upper()] for name in requirements or ()}
    except KeyError as error:
        raise ValueError(f"{error} is not one of the flags C, F, W, O, A and E") from None
    if wanted >= {"C", "F"}:
        raise ValueError("an array cannot be required to be in both C's and Fortran's order")
    x = asarray(a, dtype, next(iter(wanted & {"C", "F"}), None), like=like)
    return x if all(x.flags[flag] for flag in wanted & {"O", "W"}) else x.copy("K")


def _placement(keywords: dict[str, Any]) -> dict[str, Any]:
    """Takes the placement out of `keywords`."""
    return {name: keywords.pop(name) for name in Placement.__annotations__ if name in keywords}


def _placed(found: Any, place: dict[str, Any]) -> Any:
    """What NumPy read, on a device if that can hold it: text, dates and masks stay as they are."""
    if type(found) not in (numpy.ndarray, numpy.memmap) or found.dtype.char not in HELD:
        return found
    # Writes to a copy would not reach the file.
    is_written_back = isinstance(found, numpy.memmap) and found.mode in ("r+", "w+")
    return found if is_written_back else asarray(found, **place)


def _reader(read: Callable[..., Any], doc: str) -> Callable[..., Any]:
    def function(*args: Any, **kwargs: Any) -> Any:
        place = _placement(kwargs)
        return _placed(read(*args, **kwargs), place)

    function.__name__ = function.__qualname__ = read.__name__
    function.__doc__ = f"{doc}\n\nIt takes the arguments of `numpy.{read.__name__}`, and `device`."
    return function


def frombuffer(
    buffer: Any, dtype: DTypeLike = float, count: int = -1, offset: int = 0, **place: Any
) -> Any:
    """The elements in a host buffer. On `native_cpu` a writable one is shared, and else copied.

    >>> np.frombuffer(b"AB", dtype="uint8")
    array([65, 66], dtype=uint8)
    """
    found = numpy.frombuffer(buffer, dtype, count, offset)
    if found.flags.behaved and found.dtype.isnative and found.dtype.char in HELD:
        like = place.get("like")
        request = (place.get("device"), place.get("usm_type"), place.get("sycl_queue"), like)
        queue, usm_type = _native.resolve_place(request)
        if queue.sycl_device.backend.name == "native_cpu" and usm_type == "device":
            return asarray(found, copy=False, **place)
    return _placed(found, place)


fromfile = _reader(numpy.fromfile, "The elements in a raw or a text file.")
fromiter = _reader(numpy.fromiter, "The numbers that an iterable gives.")
fromstring = _reader(numpy.fromstring, "The numbers in a text.")
fromregex = _reader(numpy.fromregex, "The records that match a pattern, in NumPy's array.")
genfromtxt = _reader(numpy.genfromtxt, "The table in a text file that may have gaps.")
loadtxt = _reader(
    numpy.loadtxt,
    "Reads a table of numbers from a text file, or from a list of lines.\n\n"
    '>>> np.loadtxt(["1,2,3"], delimiter=",")\narray([1., 2., 3.])',
)


class _Archive(Mapping[str, Any], contextlib.AbstractContextManager["_Archive"]):
    """The arrays in an `.npz` file, each read when it is asked for."""

    def __init__(self, archive: Any, place: dict[str, Any]) -> None:
        self._archive, self._place = archive, place
        self.files: list[str] = archive.files
        self.close: Callable[[], None] = archive.close

    def __getitem__(self, name: str) -> Any:
        return _placed(self._archive[name], self._place)

    def __contains__(self, name: object) -> bool:
        return name in self._archive

    def __iter__(self) -> Iterator[str]:
        return iter(self.files)

    def __len__(self) -> int:
        return len(self.files)

    def __exit__(self, *exception: object) -> None:
        self.close()


def load(file: Any, *args: Any, **kwargs: Any) -> Any:
    """The array in an `.npy` file, or a mapping of those in an `.npz` file.

    It takes the arguments of `numpy.load`, and `device`. Data that no device holds, and a file
    that is mapped for writing, come as NumPy gives them.

    >>> import io
    >>> file = io.BytesIO()  # or a path
    >>> np.save(file, np.arange(3))
    >>> np.load(io.BytesIO(file.getvalue()), device="cpu")
    array([0, 1, 2])
    """
    place = _placement(kwargs)
    found = numpy.load(file, *args, **kwargs)
    is_archive = isinstance(found, numpy.lib.npyio.NpzFile)
    return _Archive(found, place) if is_archive else _placed(found, place)


def _writer(write: Callable[..., None], doc: str) -> Callable[..., None]:
    def fetch(x: Any) -> Any:
        return asnumpy(x, "K") if isinstance(x, ndarray) else x

    def function(*args: Any, **kwargs: Any) -> None:
        write(*map(fetch, args), **{name: fetch(x) for name, x in kwargs.items()})

    function.__name__ = function.__qualname__ = write.__name__
    function.__doc__ = f"{doc}\n\nIt takes the arguments of `numpy.{write.__name__}`."
    return function


save = _writer(numpy.save, "`save(file, arr)` writes an `.npy` file: see :func:`load`.")
savetxt = _writer(
    numpy.savetxt,
    "Writes a table as text, to a path or an open file.\n\n"
    '>>> import sys\n>>> np.savetxt(sys.stdout, np.array([[1, 2]]), fmt="%d", delimiter=",")\n1,2',
)
savez = _writer(numpy.savez, "`savez(file, name=array, ...)` writes arrays to an `.npz` file.")
savez_compressed = _writer(numpy.savez_compressed, "Writes arrays to a compressed `.npz` file.")


def to_file(self: ndarray, fid: Any, sep: str = "", format: str = "%s") -> None:
    """Writes the elements in row-major order: their bytes, or with `sep`, as text."""
    asnumpy(self).tofile(fid, sep, format)
