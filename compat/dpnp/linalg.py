"""`anyq.numpy.linalg`, but with dpnp's real eigenvalues, which the Array API standard forbids."""

from anyq.numpy import iscomplexobj as _iscomplexobj
from anyq.numpy import linalg as _linalg
from anyq.numpy import ndarray as _ndarray
from anyq.numpy._typing import ArrayLike as _ArrayLike
from anyq.numpy.linalg import *  # noqa: F403

__all__ = _linalg.__all__


def _are_real(a: _ArrayLike, values: _ndarray) -> bool:
    return not _iscomplexobj(a) and not values.imag.any()


def eig(a: _ArrayLike) -> _linalg.EigResult:  # type: ignore[no-redef]
    """The eigenvalues and eigenvectors of length 1, which are real if `a` and all values are."""
    found = _linalg.eig(a)
    if _are_real(a, found.eigenvalues):
        return _linalg.EigResult(*(part.real.copy() for part in found))
    return found


def eigvals(a: _ArrayLike) -> _ndarray:  # type: ignore[no-redef]
    """The eigenvalues, in no set order, which are real if `a` and all of them are."""
    values = _linalg.eigvals(a)
    return values.real.copy() if _are_real(a, values) else values
