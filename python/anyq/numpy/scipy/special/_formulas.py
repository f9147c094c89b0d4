"""How a formula becomes a ufunc with SciPy's types.

A formula has no branches: it computes each of its cases everywhere, and `where` picks one.
"""

from collections.abc import Callable, Sequence

from ..._native import asarrays, dtype_for, ndarray
from ..._operations import TABLE
from ..._typing import Number
from ..._ufuncs import ufunc

where = TABLE["where"]


def polynomial(terms: Sequence[float], x: ndarray) -> ndarray:
    """The value by Horner's rule, with `terms` from the highest power down."""
    total = x * terms[0] + terms[1]
    for term in terms[2:]:
        total = total * x + term
    return total


def special(
    *, widens: bool = False, takes_complex: bool = False
) -> Callable[[Callable[..., ndarray]], ufunc]:
    """Makes a ufunc that gives single precision if all operands have it, and else double.

    A formula that `widens` loses digits, so it always computes in the device's widest type.
    """

    def decorate(formula: Callable[..., ndarray]) -> ufunc:
        name = formula.__name__

        def compute(*inputs: Number) -> ndarray:
            arrays = asarrays(*inputs)
            is_complex = any(x.dtype.kind == "c" for x in arrays)
            if is_complex and not takes_complex:
                raise TypeError(f"{name} takes real numbers, not complex ones")
            wide = dtype = dtype_for(complex if is_complex else float, arrays[0])
            if all(x.dtype.char in "fF" for x in arrays):
                dtype = dtype_for("complex64" if is_complex else "float32", arrays[0])
            # Without an axis, each step would give a scalar, and wait for it.
            has_axes = any(x.ndim for x in arrays)
            arrays = tuple(x if x.ndim else x[None] for x in arrays)
            found = formula(*(x.astype(wide if widens else dtype, copy=False) for x in arrays))
            return (found if has_axes else found[0, ...]).astype(dtype, copy=False)

        return published(ufunc(name, formula.__code__.co_argcount, formula.__doc__ or "", compute))

    return decorate


def published(function: ufunc) -> ufunc:
    """`function`, marked so that a pickle looks for it in this package."""
    function.__module__ = __package__
    return function
