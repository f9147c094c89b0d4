"""The objects of `anyq.kernel_api` that stand for SYCL's. `sycl` gives them their meaning."""

import enum
import math
import operator
from collections.abc import Iterable
from typing import Any, NoReturn, Protocol, Self, SupportsIndex

import numpy
from numpy.typing import DTypeLike

from .values import is_supported


def sizes_of(sizes: SupportsIndex | Iterable[SupportsIndex], what: str) -> tuple[int, ...]:
    """An int or several as a tuple."""
    try:
        each = tuple(map(operator.index, sizes if isinstance(sizes, Iterable) else [sizes]))
    except TypeError:
        raise TypeError(f"{what} is an integer or a tuple of them, not {sizes!r}") from None
    if not each or min(each) < 0:
        raise ValueError(f"{what} has at least one size and none below zero, unlike {each}")
    return each


def _outside_kernel(name: str) -> NoReturn:
    raise RuntimeError(f"{name} works only in a kernel; launch it as kernel[range](arguments)")


class Range(tuple[int, ...]):
    """The number of work-items in each dimension: `Range(300, 200)`. A tuple serves as well."""

    def __new__(cls, *sizes: SupportsIndex) -> Self:
        return super().__new__(cls, sizes_of(sizes, "a range"))

    def __getnewargs__(self) -> tuple[int, ...]:
        return tuple(self)

    def get(self, index: int) -> int:
        """The size in one dimension."""
        return self[index]

    def size(self) -> int:
        """The number of work-items in all."""
        return int(numpy.prod(self, dtype=object))


class NdRange:
    """A range of work-items, and the range of each of the groups that it is divided into."""

    def __init__(self, global_size: Iterable[int] | int, local_size: Iterable[int] | int) -> None:
        self.global_range = Range(*sizes_of(global_size, "a range"))
        self.local_range = Range(*sizes_of(local_size, "a range"))

    def get_global_range(self) -> Range:
        """The range of all the work-items."""
        return self.global_range

    def get_local_range(self) -> Range:
        """The range of one group."""
        return self.local_range

    def __repr__(self) -> str:
        return f"NdRange({self.global_range}, {self.local_range})"


class LocalAccessor:
    """An argument that the kernel sees as an array in local memory, one for each group.

    Its elements start with no particular value. Each shape is compiled for separately.
    """

    def __init__(self, shape: Iterable[int] | int, dtype: DTypeLike) -> None:
        self.shape, self.dtype = sizes_of(shape, "a shape"), numpy.dtype(dtype)
        if not is_supported(self.dtype):
            raise TypeError(f"a local array holds numbers, not {self.dtype}")

    @property
    def nbytes(self) -> int:
        """The local memory that each group needs for it."""
        return math.prod(self.shape) * self.dtype.itemsize

    def __repr__(self) -> str:
        return f"LocalAccessor({self.shape}, {self.dtype.name!r})"


class MemoryOrder(enum.IntEnum):
    """How an atomic operation orders the memory accesses around it."""

    RELAXED = 0
    ACQUIRE = 1
    CONSUME_UNSUPPORTED = 2
    RELEASE = 3
    ACQ_REL = 4
    SEQ_CST = 5


class MemoryScope(enum.IntEnum):
    """The work-items among which memory is ordered. Kernels refuse `SYSTEM`."""

    WORK_ITEM = 0
    SUB_GROUP = 1
    WORK_GROUP = 2
    DEVICE = 3
    SYSTEM = 4


class AddressSpace(enum.IntEnum):
    """Where an array lies. Kernels know that by themselves, so it need never be given."""

    PRIVATE = 0
    GLOBAL = 1
    CONSTANT = 2
    LOCAL = 3
    GENERIC = 4


class Item(Protocol):
    """The first argument of a kernel that is launched over a range alone."""

    dimensions: int

    def get_id(self, dimension: int, /) -> int:
        """The work-item's position. Dimensions are ordered as an array's axes are."""

    def get_range(self, dimension: int, /) -> int:
        """The number of work-items in a dimension."""

    def get_linear_id(self) -> int:
        """The position among all work-items, with the last dimension fastest."""

    def get_linear_range(self) -> int:
        """The number of work-items in all."""


class Group(Protocol):
    """The work-items that share local memory and barriers. `leader` is true for the first."""

    dimensions: int
    leader: bool

    def get_group_id(self, dimension: int, /) -> int:
        """The group's position."""

    def get_group_range(self, dimension: int, /) -> int:
        """The number of groups in a dimension."""

    def get_group_linear_id(self) -> int:
        """The position among all groups, with the last dimension fastest."""

    def get_group_linear_range(self) -> int:
        """The number of groups in all."""

    def get_local_id(self, dimension: int, /) -> int:
        """The work-item's position in its group."""

    def get_local_range(self, dimension: int, /) -> int:
        """The number of work-items in a dimension of the group."""

    def get_local_linear_id(self) -> int:
        """The position among all work-items of the group, with the last dimension fastest."""

    def get_local_linear_range(self) -> int:
        """The number of work-items in the group."""


class NdItem(Item, Group, Protocol):
    """The first argument of a kernel that is launched with a local range too."""

    def get_global_id(self, dimension: int, /) -> int:
        """The same as `get_id`."""

    def get_global_range(self, dimension: int, /) -> int:
        """The same as `get_range`."""

    def get_global_linear_id(self) -> int:
        """The same as `get_linear_id`."""

    def get_global_linear_range(self) -> int:
        """The same as `get_linear_range`."""

    def get_group(self) -> Group:
        """The work-item's group."""


class AtomicRef:
    """The element `ref[index]` of a global or local array, for work-items to update at once.

    The elements are integers or floats of 32 or 64 bits. Each `fetch_` method gives the old value.
    """

    def __init__(
        self,
        ref: Any,
        index: int | tuple[int, ...],
        memory_order: MemoryOrder = MemoryOrder.RELAXED,
        memory_scope: MemoryScope = MemoryScope.DEVICE,
        address_space: AddressSpace | None = None,
    ) -> None:
        _outside_kernel("AtomicRef")

    def fetch_add(self, val: float) -> Any:
        """Adds `val`."""

    def fetch_sub(self, val: float) -> Any:
        """Subtracts `val`."""

    def fetch_min(self, val: float) -> Any:
        """Stores `val` if it is less."""

    def fetch_max(self, val: float) -> Any:
        """Stores `val` if it is greater."""

    def fetch_and(self, val: int) -> Any:
        """Clears the bits that `val` lacks."""

    def fetch_or(self, val: int) -> Any:
        """Sets the bits that `val` has."""

    def fetch_xor(self, val: int) -> Any:
        """Flips the bits that `val` has."""

    def load(self) -> Any:
        """The value."""

    def store(self, val: float) -> None:
        """Stores `val`."""

    def exchange(self, val: float) -> Any:
        """Stores `val`, and gives the old value."""

    def compare_exchange(self, expected: Any, desired: float, expected_idx: int = 0) -> Any:
        """Stores `desired` if the element has the bits of `expected[expected_idx]`, and says so.

        If it has not, its value is stored in `expected[expected_idx]`.
        """


def PrivateArray(shape: int | tuple[int, ...], dtype: DTypeLike, fill_zeros: bool = False) -> Any:
    """In a kernel, a new array that only this work-item sees. It always starts as zeros."""
    _outside_kernel("PrivateArray")


def group_barrier(group: Group, fence_scope: MemoryScope = MemoryScope.WORK_GROUP) -> None:
    """Waits for the group's other work-items, and sees what they wrote. All must reach it."""
    _outside_kernel("group_barrier")


def atomic_fence(memory_order: MemoryOrder, memory_scope: MemoryScope) -> None:
    """Orders this work-item's memory accesses, as others in `memory_scope` see them."""
    _outside_kernel("atomic_fence")
