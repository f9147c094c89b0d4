"""One `ufunc` for each row of the table of elementwise operations. The stub lists their names."""

from ._native import operations
from ._ufuncs import ufunc

_ARGUMENTS = """

This :class:`ufunc` applies to each element, and its operands broadcast. `out` is an array to write
to, `where` a mask of the elements to write, and `dtype` the type to compute in."""

#: A call and its result, for the docstrings of the commonest.
_EXAMPLES = {
    "abs": ("np.abs([-2, 3])", "array([2, 3])"),
    "acos": ("np.arccos([-1, 0]) / np.pi", "array([1. , 0.5])"),
    "add": ("np.add([1, 2], 10)", "array([11, 12])"),
    "asin": ("np.arcsin([0, 1]) / np.pi", "array([0. , 0.5])"),
    "atan": ("np.arctan([0, 1]) / np.pi", "array([0.  , 0.25])"),
    "atan2": ("np.arctan2([1, 1], [1, 0]) / np.pi", "array([0.25, 0.5 ])"),
    "bitwise_and": ("np.bitwise_and([5, 6], 3)", "array([1, 2])"),
    "ceil": ("np.ceil([-1.5, 1.5])", "array([-1.,  2.])"),
    "conj": ("np.conj([1 + 2j])", "array([1.-2.j])"),
    "cos": ("np.cos([0, np.pi])", "array([ 1., -1.])"),
    "deg2rad": ("np.deg2rad([90, 180]) / np.pi", "array([0.5, 1. ])"),
    "divide": ("np.divide([1, 3], 2)", "array([0.5, 1.5])"),
    "equal": ("np.equal([1, 2], 2)", "array([False,  True])"),
    "exp": ("np.exp([0, 1])", "array([1.        , 2.71828183])"),
    "expm1": ("np.expm1([1e-20])", "array([1.e-20])"),
    "floor": ("np.floor([-1.5, 1.5])", "array([-2.,  1.])"),
    "floor_divide": ("np.floor_divide([7, -7], 2)", "array([ 3, -4])"),
    "hypot": ("np.hypot([3, 5], [4, 12])", "array([ 5., 13.])"),
    "isfinite": ("np.isfinite([1, np.inf, np.nan])", "array([ True, False, False])"),
    "isinf": ("np.isinf([np.inf, np.nan])", "array([ True, False])"),
    "isnan": ("np.isnan([1, np.nan])", "array([False,  True])"),
    "log": ("np.log([1, np.e])", "array([0., 1.])"),
    "log10": ("np.log10([1, 1000])", "array([0., 3.])"),
    "log1p": ("np.log1p([1e-20])", "array([1.e-20])"),
    "log2": ("np.log2([1, 8])", "array([0., 3.])"),
    "logical_and": ("np.logical_and([1, 1], [1, 0])", "array([ True, False])"),
    "logical_not": ("np.logical_not([0, 3])", "array([ True, False])"),
    "logical_or": ("np.logical_or([1, 0], [0, 0])", "array([ True, False])"),
    "maximum": ("np.maximum([-1, 2], 0)", "array([0, 2])"),
    "minimum": ("np.minimum([-1, 2], 0)", "array([-1,  0])"),
    "multiply": ("np.multiply([1, 2], [3, 4])", "array([3, 8])"),
    "pow": ("np.power([2, 3], 2)", "array([4, 9])"),
    "rad2deg": ("np.rad2deg([0, np.pi])", "array([  0., 180.])"),
    "remainder": ("np.remainder([-1, 4], 3)", "array([2, 1])"),
    "rint": ("np.rint([0.5, 1.5, 2.7])", "array([0., 2., 3.])"),
    "sign": ("np.sign([-5, 0, 2])", "array([-1,  0,  1])"),
    "sin": ("np.sin([0, np.pi / 2])", "array([0., 1.])"),
    "sqrt": ("np.sqrt([4, 9])", "array([2., 3.])"),
    "square": ("np.square([2, -3])", "array([4, 9])"),
    "subtract": ("np.subtract([5, 7], 2)", "array([3, 5])"),
    "tan": ("np.tan([0, np.pi / 4])", "array([0., 1.])"),
    "tanh": ("np.tanh([0, 100])", "array([0., 1.])"),
}


def _docstring(name: str, summary: str) -> str:
    example = "\n\n>>> {}\n{}".format(*_EXAMPLES[name]) if name in _EXAMPLES else ""
    return f"{summary}{_ARGUMENTS}{example}"


#: Every operation, by its name in the table.
TABLE = {name: ufunc(name, nin, _docstring(name, doc)) for name, nin, doc in operations()}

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
