"""The Array API's computing functions and NumPy's ufuncs, on each layout of their operands.

Other types and special values are tested where the operations are defined, in Rust.
"""

CASES = """
xp.abs(x) + xp.absolute(z) + xp.negative(x) * xp.positive(y) + xp.sign(x) + xp.square(x)
xp.sqrt(p) + xp.cbrt(x) + xp.reciprocal(p) + xp.hypot(x, y) + xp.copysign(x, y)
xp.add(x, y) + xp.subtract(x, i) + xp.multiply(x, z) + xp.divide(x, p) + xp.true_divide(i, 3)
xp.floor_divide(x, p) + xp.remainder(x, p) + xp.mod(i, -2) + xp.fmod(x, p)
xp.pow(p, x) + xp.power(i, 2) + xp.gcd(i * 6, 4) + xp.lcm(i, 3) + xp.ldexp(x, i)
xp.exp(x) + xp.exp2(x) + xp.expm1(x) + xp.logaddexp(x, y) + xp.logaddexp2(x, y)
xp.log(p) + xp.log2(p) + xp.log10(p) + xp.log1p(p)
xp.sin(x) + xp.cos(x) + xp.tan(p) + xp.sinh(x) + xp.cosh(x) + xp.tanh(x)
xp.asin(p) + xp.acos(p) * 2 + xp.atan(x) + xp.atan2(x, y)
xp.arcsin(p) + xp.arccos(p) * 2 + xp.arctan(x) + xp.arctan2(x, y)
xp.asinh(x) + xp.acosh(p + 1) + xp.atanh(p) + xp.arcsinh(y) + xp.arccosh(p + 2) + xp.arctanh(-p / 2)
xp.ceil(x) + xp.floor(y) + xp.trunc(x * 3) + xp.rint(y * 3) + xp.round(x, 1) + xp.clip(x, -p, 1)
xp.maximum(n, x), xp.minimum(n, x), xp.fmax(n, x), xp.fmin(n, x), xp.nextafter(x, y) > x
xp.heaviside(x * b, p), xp.spacing(x) * 2**52
xp.conj(z) + xp.conjugate(z * z) + xp.real(z) + xp.imag(z)
xp.isfinite(n), xp.isinf(n), xp.isnan(n), xp.signbit(x)
xp.equal(i, 1), xp.not_equal(i, b), xp.less(i, b), xp.less_equal(i, b)
xp.greater(i, b), xp.greater_equal(i, b)
xp.logical_and(b, i), xp.logical_or(b, i), xp.logical_xor(b, i), xp.logical_not(i)
xp.bitwise_and(i, 6) + xp.bitwise_or(i, 5) + xp.bitwise_xor(i, 3) + xp.bitwise_count(i + 5)
xp.bitwise_invert(i) + xp.bitwise_not(i * 2) + xp.invert(b)
xp.bitwise_left_shift(5, i) + xp.left_shift(i, 3)
xp.bitwise_right_shift(-9, i) + xp.right_shift(9, i)
xp.add(x, y, out=p, where=b), xp.add(i, 1, dtype=float), isinstance(xp.add, xp.ufunc)
xp.add.reduce(x, 1, initial=2, where=b), xp.subtract.reduce(x, 1), xp.hypot.reduce(x, None)
xp.multiply.accumulate(x, 1), xp.fmax.accumulate(n, 1), xp.subtract.outer(v, k)
xp.add.reduceat(v, [0, 2, 2, 5, 1]), xp.maximum.reduceat(t, [1, 0], -2), xp.add.reduceat(b, [0, 1])
xp.subtract.reduceat(x, [0, 3], 1), xp.add.reduceat(v, k[:0]), xp.multiply.reduceat(k, [3], 0, "f4")
raises xp.add.reduceat(v, [-1])
raises xp.add.reduceat(v, [[0]])
xp.add.at(v, k, w), xp.negative.at(w, k)
xp.all(b, 0), xp.any(b, 1), xp.count_nonzero(i, 0), xp.sum(t, (0, 2)), xp.prod(x, 1, keepdims=True)
xp.max(t, 1), xp.min(n, 1), xp.argmax(t, 2), xp.argmin(x, 1)
xp.mean(t, 1), xp.std(x, 1, ddof=1), xp.var(z, 1), xp.diff(x, 2)
xp.cumsum(i), xp.cumprod(x, 0)
xp.cumulative_sum(x, axis=1, include_initial=True), xp.cumulative_prod(v)
xp.sort(n, None), xp.argsort(i, stable=True)
xp.searchsorted(xp.sort(v), x, "right"), xp.isin(i, [0, 2])
xp.sort(xp.unique_values(i)), xp.unique_counts(i), xp.unique_inverse(i), xp.unique_all(k)
xp.matmul(x, s), xp.vecdot(z, x), xp.tensordot(t, x, 2)
"""


def test_cases(case, compare):
    compare(case)
