"""One `ufunc` for each row of the table of elementwise operations. The stub lists their names."""

from ._native import operations
from ._ufuncs import ufunc

#: Every operation, by its name in the table.
TABLE = {name: ufunc(name, nin, doc) for name, nin, doc in operations()}

#: Those that are only parts of public functions.
_PARTS = {
    "complex",
    "frexp_exponent",
    "frexp_mantissa",
    "i0",
    "imag",
    "lgamma",
    "multiply_high",
    "real",
    "round",
    "where",
}

#: NumPy's other names for some.
_ALIASES = {
    "absolute": "abs",
    "arccos": "acos",
    "arccosh": "acosh",
    "arcsin": "asin",
    "arcsinh": "asinh",
    "arctan": "atan",
    "arctan2": "atan2",
    "arctanh": "atanh",
    "bitwise_not": "bitwise_invert",
    "conjugate": "conj",
    "degrees": "rad2deg",
    "invert": "bitwise_invert",
    "left_shift": "bitwise_left_shift",
    "mod": "remainder",
    "power": "pow",
    "radians": "deg2rad",
    "right_shift": "bitwise_right_shift",
    "true_divide": "divide",
}

_PUBLIC = {name: name for name in TABLE if name not in _PARTS} | _ALIASES
globals().update({name: TABLE[row] for name, row in _PUBLIC.items()})
__all__ = list(_PUBLIC)
