"""The functions that need not give NumPy's bits, and by how much each may differ.

Each call is judged alone, on operands that are the same in both libraries. So errors never grow,
and all else in a program must agree exactly.

A rule takes NumPy's function and result, and the call's arguments. It gives a reference and the
error allowed in each element. That is NaN where any result will do, as after an overflow.
"""

import numpy

# Between us and NumPy, each of which has an error of its own. OpenCL allows `pow` 16 ULPs.
ULPS, POWER_ULPS = 8, 18


def wide(x):
    x = numpy.asarray(x)
    return x.astype("c16" if x.dtype.kind == "c" else "f8")


def unless(unjudged, allowed):
    return numpy.where(unjudged, numpy.nan, allowed)


def zeros_of_either_sign(function, result, *operands, **options):
    return result, 0.0


def truncation(function, result, x, dtype):
    """NumPy's result is undefined outside the range of the type."""
    limits, x = numpy.iinfo(dtype), wide(x)
    return result, unless(~((x >= limits.min) & (x < limits.max)), 0)


def floor_division(function, result, *operands):
    """With an infinity we follow the Array API standard."""
    a, b = (numpy.asarray(it, result.dtype) for it in operands)
    return result, unless(numpy.isinf(a) | numpy.isinf(b), 0)


def elementary(function, result, *operands, ulps=ULPS):
    limits, size = numpy.finfo(result.dtype), abs(wide(result))
    ulps = 1 if limits.bits == 16 else ulps  # it is rounded from float32
    allowed = ulps * (float(limits.eps) * size + float(limits.smallest_subnormal))
    return result, numpy.where(numpy.isfinite(size), allowed, 0)


def power(function, result, *operands):
    return elementary(function, result, ulps=POWER_ULPS)


def complex_arithmetic(function, result, *operands):
    if not any(map(numpy.iscomplexobj, operands)):
        return result, 0.0
    limits, unjudged = numpy.finfo(result.dtype), ~numpy.isfinite(result)
    for size in (abs(wide(it)) for it in operands):
        unjudged = unjudged | ~(size < limits.max**0.5 / 2) | (size > 0) & (size < limits.tiny**0.5)
    return result, unless(unjudged, elementary(function, result)[1])


def added(result, reference, magnitude, roundings, adds_in=None):
    """For a sum whose terms have these magnitudes in all, with so many roundings on the way.

    It is unjudged if it may overflow, but a NaN among the terms must come through.
    """
    limits = numpy.finfo(result.dtype)
    allowed = (roundings + 2) * float(numpy.finfo(adds_in or result.dtype).eps) * magnitude
    allowed = allowed + float(limits.eps) * abs(reference) + float(limits.tiny)
    allowed, lost = unless(magnitude > float(limits.max) / 2, allowed), numpy.isnan(magnitude)
    return unless(lost, reference), numpy.where(lost, 0, allowed)


def total(function, result, x, **options):
    """`sum` and `mean`. In single precision, the worst case of adding in order would hide a lost
    term, so they must do better. In double precision the reference itself may add in order."""
    terms, dtype = wide(x), numpy.promote_types(result.dtype, "f4")
    count = terms.size // max(result.size, 1)
    roundings = count if dtype in ("f8", "c16") else min(count, 32 + 2 * count**0.5)
    magnitude = function(abs(terms), **options)
    overflows = magnitude * (count if function is numpy.mean else 1) > numpy.finfo(dtype).max / 2
    magnitude = numpy.where(overflows, numpy.inf, magnitude)
    return added(result, function(terms, **options), magnitude, roundings, dtype)


def running_total(function, result, x, axis):
    terms = wide(x)
    return added(result, function(terms, axis), function(abs(terms), axis), terms.shape[axis])


def products(function, result, a, b):
    a, b = wide(a), wide(b)
    terms = 1 if function is numpy.outer else a.shape[-1]
    # BLAS may skip a factor of zero, and with it a NaN.
    return added(result, function(a, b), function(abs(a) + 1e-300, abs(b) + 1e-300), terms + 2)


def product(function, result, x, **options):
    """Judged where no order of the factors can leave the range of the type."""
    limits, factors = numpy.finfo(result.dtype), wide(x)
    powers = abs(numpy.log2(abs(factors), out=numpy.zeros_like(factors), where=factors != 0))
    reference, count = function(factors, **options), factors.size // result.size
    in_range = numpy.sum(powers, **options) < -limits.minexp
    return added(result, reference, numpy.where(in_range, abs(reference), numpy.inf), 2 * count)


def spread(function, result, x, **options):
    """`var` and `std`. An error in the mean adds its square to the variance."""
    limits, terms = numpy.finfo(result.dtype), wide(x)
    count = terms.size // result.size
    error = (min(count, 32 + 2 * count**0.5) if limits.bits < 64 else count) + 8
    error *= float(limits.eps)
    variance, squares = numpy.var(terms, **options), numpy.mean(terms**2, **options)
    allowed = error * variance + error**2 * squares + float(limits.tiny)
    allowed = unless(~(squares * count < float(limits.max) / 8), allowed)
    if function is numpy.var:
        return variance, allowed
    return variance**0.5, numpy.minimum(allowed / variance**0.5, allowed**0.5)


def rules(rule, names):
    return dict.fromkeys(names.split(), rule)


RULES = {
    "np": {
        **rules(zeros_of_either_sign, "maximum minimum fmax clip max min sort"),
        **rules(elementary, "sin cos tanh arctan exp log log1p hypot arctan2"),
        **rules(complex_arithmetic, "abs square"),
        **rules(total, "sum mean"),
        **rules(spread, "var std"),
        **rules(products, "dot outer"),
        "astype": truncation,
        "floor_divide": floor_division,
        "cumsum": running_total,
        "prod": product,
    },
    "operator": {**rules(complex_arithmetic, "mul truediv"), "pow": power, "matmul": products},
}


def too_far(rule, function, got, result, operands, options):
    """Where `got` is further from NumPy's `result` than the rule allows."""
    if result.dtype.kind in "biu":
        excused = rule is truncation and numpy.isnan(rule(function, result, *operands)[1])
        return (got != result) & ~numpy.asarray(excused)
    reference, allowed = rule(function, result, *operands, **options)
    # Next to an overflow, one may be infinite and the other not.
    largest = float(numpy.finfo(result.dtype).max)
    ours, theirs = (
        it if it.dtype.kind == "c" else it.clip(-largest, largest)
        for it in (wide(got), wide(reference))
    )
    near = (abs(ours - theirs) <= allowed) | (numpy.isnan(got) & numpy.isnan(reference))
    return ~(near | numpy.isnan(allowed))
