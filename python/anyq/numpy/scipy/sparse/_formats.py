"""The three ways of storing a sparse matrix, and the public classes."""

import importlib
import operator
from abc import abstractmethod
from typing import Any, ClassVar, Self, Unpack

from .... import numpy as np
from ..._native import ndarray, sparse_product
from ..._support import Placement, is_ours, placement_of, vector
from ..._typing import ArrayLike, DTypeLike
from ._base import CLASSES, Sparse, is_scipys
from ._entries import Entries, Shape, gathered_product, index_dtype, owners, pointers_to


def checked_shape(given: Any) -> Shape:
    """A shape as two Python integers."""
    shape = tuple(map(operator.index, given))
    if len(shape) != 2 or min(shape) < 0:
        raise ValueError(f"a sparse matrix has two extents of at least 0, not {shape}")
    return shape[0], shape[1]


def _vectors(parts: dict[str, ArrayLike], dtype: DTypeLike, place: Placement) -> list[ndarray]:
    """The values and the vectors of indices, all in one place."""
    ours = [it for it in parts.values() if is_ours(it)]
    values, *rest = parts.items()
    data = np.asarray(values[1], dtype, **(place or (placement_of(ours[0]) if ours else {})))
    found = [vector(data, values[0])]
    for name, given in rest:
        found.append(indices := vector(np.asarray(given, **placement_of(data)), name))
        if indices.size and indices.dtype.kind not in "iu":
            raise TypeError(f"{name} must be integers, not {indices.dtype}")
    return found


def _extent(indices: ndarray, given: int | None, name: str) -> int:
    """The extent of the axis that `indices` are for, which must hold them all."""
    if not indices.size:
        if given is None:
            raise ValueError("a matrix with no entries needs a shape")
        return given
    least, needed = int(indices.min()), int(indices.max()) + 1
    if least < 0 or (given is not None and needed > given):
        wrong = least if least < 0 else needed - 1
        raise ValueError(f"{name} holds {wrong}, which is outside the matrix")
    return needed if given is None else given


class Stored(Sparse):
    """Makes a sparse matrix from any of these, which are checked:

    - a dense matrix, or a sparse one of anyq or SciPy
    - `(rows, columns)`, for a matrix of zeros
    - `(data, (row, col))`, in which values at one place add up
    - `(data, indices, indptr)`, for CSR and CSC

    Without `copy` it may share their arrays. `device`, `usm_type` and `sycl_queue` place it.
    """

    def __init__(
        self,
        arg1: Any,
        shape: Any = None,
        dtype: DTypeLike = None,
        copy: bool = False,
        **place: Unpack[Placement],
    ) -> None:
        shape = None if shape is None else checked_shape(shape)
        if isinstance(arg1, Sparse) or is_scipys(arg1):
            source = arg1.asformat(self.format)
            self._take(_parts(source), checked_shape(source.shape), dtype, place)
        elif isinstance(arg1, tuple) and len(arg1) == 2 and all(map(np.isscalar, arg1)):
            data = np.zeros(0, dtype, **place)
            self._set(
                Entries(data, data.astype("int32"), data.astype("int32"), checked_shape(arg1))
            )
        elif isinstance(arg1, tuple):
            self._take(arg1, shape, dtype, place)
        elif (dense := np.asarray(arg1, dtype, **place)).ndim == 2 or (
            self._is_matrix and dense.ndim < 2
        ):
            self._set(Entries.of_dense(np.atleast_2d(dense)))
        else:
            raise ValueError(f"a sparse matrix has two dimensions, not {dense.ndim}")
        if shape not in (None, self.shape):
            raise ValueError(f"the shape is given as {shape}, but the matrix has {self.shape}")
        if copy:
            vars(self).update(vars(self.copy()))

    def _take(
        self, parts: tuple[Any, ...], shape: Shape | None, dtype: DTypeLike, place: Placement
    ) -> None:
        if len(parts) != 2 or len(parts[1]) != 2:
            raise TypeError(f"{type(self).__name__} cannot be made of a tuple like this one")
        data, row, col = _vectors(
            {"data": parts[0], "row": parts[1][0], "col": parts[1][1]}, dtype, place
        )
        if not data.size == row.size == col.size:
            raise ValueError(
                f"data, row and col have {data.size}, {row.size} and {col.size} elements"
            )
        rows, columns = shape or (None, None)
        self._set(
            Entries(data, row, col, (_extent(row, rows, "row"), _extent(col, columns, "col")))
        )

    @abstractmethod
    def _set(self, entries: Entries) -> None:
        """Stores these entries in place of any others."""

    @classmethod
    def _of_entries(cls, entries: Entries) -> Self:
        found = object.__new__(cls)
        found._set(entries)
        return found

    def _with(self, data: ndarray, copy: bool = True) -> Self:
        found = object.__new__(type(self))
        for name, part in vars(self).items():
            copies = copy and isinstance(part, ndarray) and name != "data"
            setattr(found, name, part.copy() if copies else part)
        found.data = data
        return found

    def sum_duplicates(self) -> None:
        """Sorts the entries, and adds up those at one place."""
        if not self.has_canonical_format:
            self._set(self._entries().summed())

    def _stored(self) -> Entries:
        """The entries, transposed if they are stored by columns."""
        return self._entries().transposed() if self.format == "csc" else self._entries()

    @property
    def has_canonical_format(self) -> bool:
        """Whether the entries are sorted, with one for each place."""
        return self._stored().is_ordered(True)

    def get(self) -> Any:
        """A copy on the host, as SciPy's class of the same name. This alone needs SciPy."""
        kind = f"{self.format}_{'matrix' if self._is_matrix else 'array'}"
        data, *rest = _parts(self)
        places = (
            [tuple(map(np.asnumpy, rest[0]))] if self.format == "coo" else map(np.asnumpy, rest)
        )
        scipys = getattr(importlib.import_module("scipy.sparse"), kind)
        return scipys((np.asnumpy(data), *places), shape=self.shape)


def _parts(a: Any) -> tuple[Any, ...]:
    return (a.data, (a.row, a.col)) if a.format == "coo" else (a.data, a.indices, a.indptr)


class Coordinates(Stored):
    """`data[k]` is in row `row[k]` and column `col[k]`."""

    format = "coo"
    row: ndarray
    col: ndarray

    def _set(self, entries: Entries) -> None:
        self.data, self.shape, dtype = entries.data, entries.shape, index_dtype(*entries.shape)
        self.row, self.col = (it.astype(dtype, copy=False) for it in (entries.row, entries.col))

    def _entries(self) -> Entries:
        return Entries(self.data, self.row, self.col, self.shape)

    def _flipped(self) -> Sparse:
        return self._of_entries(self._entries().transposed())

    @property
    def coords(self) -> tuple[ndarray, ndarray]:
        """`(row, col)`."""
        return self.row, self.col

    def eliminate_zeros(self) -> None:
        """Drops the stored values that are zero."""
        self._set(self._entries().only(self.data != 0))


class Compressed(Stored):
    """A line is a row for CSR, and a column for CSC. Line `i` has the entries from `indptr[i]` up
    to `indptr[i + 1]`, with their values in `data` and their positions along it in `indices`.
    """

    indices: ndarray
    indptr: ndarray

    def _oriented(self, pair: Any) -> Any:
        """`(rows, columns)` as `(lines, their length)`, or the reverse."""
        return pair[::-1] if self.format == "csc" else pair

    def _hold(self, data: ndarray, indices: ndarray, indptr: ndarray, shape: Shape) -> None:
        self.data, self.shape, dtype = data, shape, index_dtype(*shape, data.size)
        self.indices, self.indptr = (it.astype(dtype, copy=False) for it in (indices, indptr))

    def _compress(self, lines: Entries) -> None:
        """Stores entries that are in order of their rows, which are this format's lines."""
        pointers = pointers_to(lines.row, lines.shape[0])
        self._hold(lines.data, lines.col, pointers, self._oriented(lines.shape))

    def _set(self, entries: Entries) -> None:
        self._compress((entries.transposed() if self.format == "csc" else entries).summed())

    def _take(
        self, parts: tuple[Any, ...], shape: Shape | None, dtype: DTypeLike, place: Placement
    ) -> None:
        if len(parts) != 3:
            super()._take(parts, shape, dtype, place)
            vars(self).update(vars(self.copy()))  # as in SciPy, only compressed arrays are shared
            return
        data, indices, indptr = _vectors(
            dict(zip(("data", "indices", "indptr"), parts, strict=True)), dtype, place
        )
        lines, length = self._oriented(shape) if shape else (max(indptr.size - 1, 0), None)
        if indptr.size != lines + 1:
            raise ValueError(f"indptr must have {lines + 1} elements, not {indptr.size}")
        if data.size != indices.size:
            raise ValueError(f"data has {data.size} elements, and indices has {indices.size}")
        count = int(indptr[-1])
        if indptr[0] != 0 or count > data.size or (indptr[1:] < indptr[:-1]).any():
            raise ValueError(f"indptr must ascend from 0 to at most {data.size}")
        if count < data.size:
            data, indices = data[:count], indices[:count]
        self._hold(
            data, indices, indptr, self._oriented((lines, _extent(indices, length, "indices")))
        )

    def _entries(self) -> Entries:
        row, col = self._oriented((owners(self.indptr), self.indices))
        return Entries(self.data, row, col, self.shape)

    def _flipped(self) -> Sparse:
        found: Compressed = object.__new__(
            CLASSES[self._oriented(("csc", "csr"))[0], self._is_matrix]
        )
        found._hold(self.data, self.indices, self.indptr, self.shape[::-1])
        return found

    def _times(self, x: ndarray) -> ndarray:
        parts, by_columns = (self.data, self.indices, self.indptr), self.format == "csc"
        if (product := sparse_product(parts, self.shape[0], by_columns, x)) is not None:
            return product
        return super()._times(x) if by_columns else gathered_product(*parts, x)

    @property
    def has_sorted_indices(self) -> bool:
        """Whether the entries of each line are in order."""
        return self._stored().is_ordered(False)

    def sort_indices(self) -> None:
        """Puts the entries of each line in order."""
        self._compress(self._stored().ordered())

    def eliminate_zeros(self) -> None:
        """Drops the stored values that are zero."""
        self._compress(self._stored().only(self.data != 0))


class sparray:
    """The base of the classes whose `*` and `**` are elementwise."""


class spmatrix:
    """The base of the classes whose `*` and `**` are matrix products."""

    _is_matrix: ClassVar[bool] = True


class csr_array(sparray, Compressed):
    """A sparse array with compressed rows, the format with the quickest product.

    >>> values, rows, columns = [5.0, 7.0], [0, 1], [2, 0]
    >>> csr_array((values, (rows, columns)), shape=(2, 3)) @ np.array([1.0, 2, 3])
    array([15.,  7.])
    """

    format = "csr"


class csc_array(sparray, Compressed):
    """A sparse array with compressed columns."""

    format = "csc"


class coo_array(sparray, Coordinates):
    """A sparse array that lists the row and the column of each value.

    >>> values, rows, columns = [5, 7], [0, 1], [1, 0]
    >>> coo_array((values, (rows, columns)), shape=(2, 2)).toarray()
    array([[0, 5],
           [7, 0]])
    """


class csr_matrix(spmatrix, Compressed):
    """A sparse matrix with compressed rows: a `csr_array` whose `*` is the matrix product.

    >>> csr_matrix([[0, 2], [3, 0]]) * np.array([1, 10])
    array([20,  3])
    """

    format = "csr"


class csc_matrix(spmatrix, Compressed):
    """`csc_array`, but `*` is the matrix product."""

    format = "csc"


class coo_matrix(spmatrix, Coordinates):
    """`coo_array`, but `*` is the matrix product."""


for _kind in (csr_array, csc_array, coo_array, csr_matrix, csc_matrix, coo_matrix):
    CLASSES[_kind.format, _kind._is_matrix] = _kind
    _kind.__module__ = __package__  # where a pickle looks for the name


def issparse(x: object) -> bool:
    """Whether `x` is one of anyq's sparse arrays or matrices."""
    return isinstance(x, Sparse)


def isspmatrix(x: object) -> bool:
    """Whether `x` is of one of anyq's `_matrix` classes."""
    return isinstance(x, spmatrix)
