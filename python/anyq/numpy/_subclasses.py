"""Subclasses of `ndarray`, whose operators and methods give results of the same class."""

from collections.abc import Callable
from typing import Any

from ._native import ndarray

#: The members whose result is not derived from the array, or that make no array.
_KEPT = "argmax argmin argpartition argsort nonzero searchsorted view"
_UNARY = "abs copy deepcopy getitem invert neg pos eq ge gt le lt ne"
_BINARY = "add and floordiv lshift matmul mod mul or pow rshift sub truediv xor"
#: Our functions would never call these.
_UNHONOURED = ("__array_function__", "__array_ufunc__", "__array_wrap__")


def viewed(x: ndarray, kind: Any, source: ndarray) -> ndarray:
    """The memory of `x` as an instance of `kind`, which `__array_finalize__` completes."""
    for name in _UNHONOURED:
        if getattr(kind, name, None) is not getattr(Derived, name, None):
            raise NotImplementedError(f"{name} of {kind.__name__} needs numpy.ndarray as the base")
    view = ndarray.__new__(kind, x.shape, x.dtype, x, 0, x.strides)
    view.__array_finalize__(source)
    return view  # type: ignore[no-any-return]


class Derived(ndarray):
    """Takes the place of `ndarray` among the bases of a program's class."""

    __slots__ = ()

    def __new__(cls, *args: Any, **kwargs: Any) -> Any:
        new = super().__new__(cls, *args, **kwargs)
        new.__array_finalize__(None)
        return new

    def __array_finalize__(self, obj: ndarray | None, /) -> None:
        """Sets the attributes of a new instance, from the array that it derives from."""

    def __iter__(self) -> Any:
        return map(self.__getitem__, range(len(self)))

    def __reduce_ex__(self, protocol: Any) -> Any:
        return ndarray.view, (ndarray.view(self, ndarray), type(self))

    def __repr__(self) -> str:
        name = type(self).__name__
        text = repr(ndarray.view(self, ndarray)).removeprefix("array")
        return name + text.replace("\n" + " " * len("array"), "\n" + " " * len(name))

    def view(self, dtype: Any = None, type: Any = None) -> Any:
        """As `ndarray.view`, but by default of the same class."""
        is_named = type is not None or hasattr(dtype, "__array_function__")
        return ndarray.view(self, dtype, type if is_named else self.__class__)


def _keeping(member: Callable[..., Any]) -> Callable[..., Any]:
    def method(self: ndarray, *args: Any, **kwargs: Any) -> Any:
        result = member(self, *args, **kwargs)
        is_new = type(result) is ndarray and result is not kwargs.get("out")
        return viewed(result, type(self), self) if is_new else result

    method.__doc__ = member.__doc__
    return method


for _name in (
    *(it for it in dir(ndarray) if it[0] != "_" and callable(getattr(ndarray, it))),
    *(f"__{it}__" for it in _UNARY.split()),
    *(f"__{side}{it}__" for it in _BINARY.split() for side in ("", "r")),
):
    if _name not in _KEPT.split():
        setattr(Derived, _name, _keeping(getattr(ndarray, _name)))
for _name in ("T", "imag", "mT", "real"):
    _part = getattr(ndarray, _name)
    setattr(Derived, _name, property(_keeping(_part.__get__), _part.__set__))
