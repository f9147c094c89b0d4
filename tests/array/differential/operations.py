"""Elementwise operations as templates, and the types that NumPy gives them.

Whatever may round otherwise than in NumPy is a call of a function that `rounding` knows, such as
`operator.mul` for complex numbers, so that the runner can step in.
"""

import functools
import operator
from typing import NamedTuple

import numpy

DTYPES = ["b1", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8", "c8", "c16"]
# A Python number has no dtype. In its place is a number that promotes as it does.
NUMBERS = {"True": "b", "2": "i", "-2": "i", "0.5": "f", "1j": "c"}
ANY, REAL, WHOLE = "biufc", "biuf", "biu"


class Value(NamedTuple):
    code: str
    dtype: str
    fresh: bool = True
    """Whether it is sure to share memory with no variable."""


# For each family, templates and the kinds of operand that they take. A repeat is a weight.
FAMILIES = {
    "arithmetic": [
        *[("({0} + {1})", ANY), ("({0} - {1})", ANY), ("({0} * {1})", REAL)] * 4,
        *[("({0} / (abs({1}) + 1))", REAL), ("operator.mul({0}, {1})", "c")] * 2,
        ("operator.truediv({0}, {1})", "c"),
        ("(-{0})", ANY),
        ("abs({0})", REAL),
        ("np.abs({0})", "c"),
        ("np.square({0})", ANY),
        ("np.sqrt(abs({0}))", REAL),
        ("np.conj({0})", "c"),
    ],
    "choices": [
        ("np.maximum({0}, {1})", REAL),
        ("np.minimum({0}, {1})", REAL),
        ("np.fmax({0}, {1})", REAL),
        *[(f"({{0}} {sign} {{1}})", REAL) for sign in ("<", ">=")],
        ("({0} != {1})", ANY),
        ("np.logical_xor({0}, {1})", REAL),
        ("np.clip({0}, 1, 3)", "iuf"),
        *[(f"np.{name}({{0}})", "iuf") for name in ("floor", "ceil", "trunc", "rint", "sign")],
        ("np.isfinite({0})", ANY),
    ],
    "divisions": [
        ("({0} / {1})", REAL),
        ("({0} // {1})", WHOLE),
        ("np.floor_divide({0}, {1})", REAL),
        ("({0} % {1})", WHOLE),
        ("({0} % (abs({1}) + 1))", REAL),
        ("np.fmod({0}, abs({1}) + 1)", REAL),
        ("np.reciprocal({0})", "f"),
        ("np.sqrt({0})", REAL),
    ],
    "bits": [
        *[(f"({{0}} {sign} {{1}})", WHOLE) for sign in "&|^"],
        ("({0} << ({1} & 7))", WHOLE),
        ("({0} >> ({1} & 3))", WHOLE),
        # Not bool: in NumPy, `mask ** 2` has another type than `mask ** 3`.
        ("operator.pow({0}, {1} & 3)", "iu"),
        ("(~{0})", WHOLE),
    ],
    "functions": [
        *[(f"np.{name}({{0}})", REAL) for name in ("sin", "cos", "tanh", "arctan", "exp")],
        ("np.exp(-abs({0}))", "if"),
        ("np.log(abs({0}) + 1)", REAL),
        ("np.log1p(abs({0}))", REAL),
        ("operator.pow({0}, 2)", "iuf"),
        ("operator.pow(abs({0}), 0.5)", REAL),
        ("operator.pow(abs({0}), 1.25)", REAL),
        ("np.hypot({0}, {1})", REAL),
        ("np.arctan2({0}, {1})", REAL),
    ],
}
SAMPLES = {"np": numpy, "operator": operator} | {it: numpy.ones(2, it) for it in DTYPES}


def kind(dtype):
    return NUMBERS.get(dtype) or dtype[0]


@functools.cache
def result_type(template, *dtypes):
    """The dtype of the template's result, or None if NumPy refuses such operands."""
    try:
        with numpy.errstate(all="ignore"):
            return eval(template.format(*dtypes), SAMPLES).dtype.str[1:]
    except (TypeError, OverflowError):
        return None


@functools.cache
def candidates(family, *dtypes):
    """The family's `(template, result type)` for these operands. Kind "c" needs only one such."""
    kinds = set(map(kind, dtypes))
    found = [
        (template, result_type(template, *dtypes))
        for template, takes in FAMILIES[family]
        if ("{1}" in template) == (len(dtypes) == 2)
        if kinds <= set(takes) or (takes == "c" and "c" in kinds)
    ]
    return [it for it in found if it[1]] or candidates("arithmetic", *dtypes)


def applied(template, *operands, fresh=True):
    dtype = result_type(template, *(it.dtype for it in operands))
    return Value(template.format(*(it.code for it in operands)), dtype, fresh)


def real(value):
    return applied("np.real({0})", value, fresh=False) if value.dtype[0] == "c" else value


def cast(value, dtype):
    if dtype[0] != "c":
        value = real(value)
    if value.dtype[0] == "f" and dtype[0] in "iu":  # NumPy leaves some of these undefined
        return Value(f"np.astype({value.code}, '{dtype}')", dtype)
    return Value(f"{value.code}.astype('{dtype}')", dtype)
