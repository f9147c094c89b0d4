"""NumPy as the oracle for a device without fp64.

There, single precision stands wherever NumPy has double: `i / 3` converts the integers to `float32`
and divides those. Rounding NumPy's double afterwards would give other bits, so `call` converts the
operands first, and `compiled` makes a whole program do so.
"""

import ast
import operator
import re

import numpy

SINGLES = {numpy.dtype("f8"): numpy.dtype("f4"), numpy.dtype("c16"): numpy.dtype("c8")}
SPELLINGS = {"float64": "float32", "complex128": "complex64", "f8": "f4", "c16": "c8"}
#: For each node of Python's syntax, its function in `operator` and its ufunc.
OPERATORS = {
    ast.Add: (operator.add, numpy.add),
    ast.Sub: (operator.sub, numpy.subtract),
    ast.Mult: (operator.mul, numpy.multiply),
    ast.Div: (operator.truediv, numpy.divide),
    ast.FloorDiv: (operator.floordiv, numpy.floor_divide),
    ast.Mod: (operator.mod, numpy.remainder),
    ast.Pow: (operator.pow, numpy.power),
    ast.MatMult: (operator.matmul, numpy.matmul),
    ast.Eq: (operator.eq, numpy.equal),
    ast.NotEq: (operator.ne, numpy.not_equal),
    ast.Lt: (operator.lt, numpy.less),
    ast.LtE: (operator.le, numpy.less_equal),
    ast.Gt: (operator.gt, numpy.greater),
    ast.GtE: (operator.ge, numpy.greater_equal),
}
UFUNCS = dict(OPERATORS.values()) | {divmod: numpy.divmod}
#: The other functions that compute in a type of their choice, and a ufunc that chooses the same.
ALIKE = dict.fromkeys((numpy.dot, numpy.outer), numpy.multiply)
ALIKE |= dict.fromkeys((numpy.mean, numpy.var, numpy.std), numpy.divide)
NUMPYS = (numpy.ndarray, numpy.generic)


def spelled(text):
    """The text, naming single precision wherever it named double."""
    return re.sub(rf"\b({'|'.join(SPELLINGS)})\b", lambda name: SPELLINGS[name[0]], text)


def rounded(value):
    """The value, with NumPy's arrays, scalars and types in it in single precision at most."""
    if isinstance(value, tuple | list):
        parts = [*map(rounded, value)]
        is_same = all(map(operator.is_, parts, value))
        return value if is_same else parts if isinstance(value, list) else tuple(parts)
    if isinstance(value, numpy.dtype):
        return SINGLES.get(value, value)
    if isinstance(value, NUMPYS) and value.dtype in SINGLES:
        with numpy.errstate(over="ignore"):
            return value.astype(SINGLES[value.dtype])
    return value


def loop(function, operands):
    """The types in which NumPy would compute with the first operands, as far as that is known."""
    if function in UFUNCS and not any(isinstance(it, NUMPYS) for it in operands):
        return ()  # Python's own arithmetic
    ufunc = UFUNCS.get(function) or ALIKE.get(function, function)
    if not isinstance(ufunc, numpy.ufunc):
        return ()
    inputs = operands[:1] * 2 if ALIKE.get(function) is numpy.divide else operands[: ufunc.nin]
    if not all(isinstance(it, (*NUMPYS, int, float, complex)) for it in inputs):
        return ()
    kinds = [
        numpy.dtype(bool) if type(it) is bool else getattr(it, "dtype", type(it)) for it in inputs
    ]
    try:
        types = ufunc.resolve_dtypes((*kinds, *[None] * ufunc.nout))
    except TypeError:
        return ()  # the call itself says why
    return types[: 1 if ALIKE.get(function) is numpy.divide else ufunc.nin]


def call(function, /, *operands, **options):
    """`function(...)`, without doubles. A stand-in names its function in `stands_for`."""
    operands, types = list(operands), loop(getattr(function, "stands_for", function), operands)
    for at, dtype in enumerate(types):
        if dtype in SINGLES:
            with numpy.errstate(over="ignore"):
                single = numpy.asarray(operands[at]).astype(SINGLES[dtype])
            operands[at] = single if isinstance(operands[at], numpy.ndarray) else single[()]
    return rounded(function(*operands, **options))


class Update:
    """The right side of an augmented assignment to an array or to a scalar of NumPy's."""

    def __init__(self, value):
        self.value = value

    def __array_ufunc__(self, ufunc, method, target, _, **options):
        return call(ufunc, target, self.value, **options)


class Rewriter(ast.NodeTransformer):
    def operation(self, node, sign, *operands):
        if type(sign) not in OPERATORS:
            return node
        function = name(f"_{OPERATORS[type(sign)][0].__name__}")
        return ast.Call(name("_call"), [function, *operands], [])

    def visit_BinOp(self, node):
        self.generic_visit(node)
        return self.operation(node, node.op, node.left, node.right)

    def visit_Compare(self, node):
        self.generic_visit(node)
        if len(node.ops) > 1:
            return node
        return self.operation(node, *node.ops, node.left, *node.comparators)

    def visit_Call(self, node):
        self.generic_visit(node)
        return ast.Call(name("_call"), [node.func, *node.args], node.keywords)

    def visit_AugAssign(self, node):
        self.generic_visit(node)
        return ast.AugAssign(node.target, node.op, ast.Call(name("_Update"), [node.value], []))


def name(text):
    return ast.Name(text, ast.Load())


#: What the scope of `compiled` code must hold.
NAMES = {f"_{it.__name__}": it for it in (call, Update, *UFUNCS)}


def compiled(source, mode="exec"):
    """The code of a program whose operators and calls all go through `call`."""
    tree = ast.fix_missing_locations(Rewriter().visit(ast.parse(source, mode=mode)))
    return compile(tree, "<program in single precision>", mode)
