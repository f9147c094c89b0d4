"""Elementwise functions and operators, against NumPy."""

import inspect
import pickle

import numpy
import pytest

import anyq.numpy

UFUNCS = [
    name
    for name in anyq.numpy.__all__
    if isinstance(it := getattr(anyq.numpy, name), anyq.numpy.ufunc) and hasattr(numpy, name)
    if it.__name__ == name
]


@pytest.mark.parametrize("dtype", ["bool", "int32", "uint64", "float32", "complex64"])
def test_every_ufunc(np, same, precision, dtype):
    values = [[0.25, 0.5, 1, 3], [1, 2, 3, 2]]
    hosts = [numpy.array(row).astype(dtype) for row in values]
    arrays = list(map(np.asarray, hosts))
    results = {}
    for name in UFUNCS:
        ours, theirs = getattr(np, name), getattr(numpy, name)
        try:
            with numpy.errstate(all="ignore"):
                expected = theirs(*hosts[: ours.nin])
        except TypeError:
            with pytest.raises(TypeError):
                ours(*arrays[: ours.nin])
        else:
            # Dividing an integer by zero this way is undefined in NumPy.
            if name != "reciprocal" or dtype in ("float32", "complex64"):
                results[name] = ours(*arrays[: ours.nin]), precision.of(expected)
    # Read only now, so that a few kernels do it all.
    for name, pair in results.items():
        try:
            same(*pair)
        except AssertionError as error:
            raise AssertionError(name) from error


CASES = """
a + v, a - 1, 2 * a, 1 / a, a // 2, 7 % a, a**2, 2**a, -a, +a, abs(a), a < 2, 2 <= a, a == v, a != 3
n & 3, 1 | n, n ^ n, ~n, n << 1, 256 >> n, n // -2, n % -3
n / 2, n + 0.5, n * 1j, n + True, divmod(n, 3)
a + numpy.float64(1), numpy.float32(2) * n, a + numpy.array(1.0)
a + [1, 2, 3, 4], numpy.ones(4, "f4") - a
a * 10**30, a / 10**40, n < 2**40, a == None, a != None
np.add(numpy.float32(1), 2.5), np.sqrt([4, 9])
np.where(m, 1, 0.5), np.where(m, a, 0)
b = a; a += 1; a *= v; a -= a[0]; a /= 2; a **= 2; a //= 3; a %= 5; b
b = n; n <<= 2; n >>= 1; n |= 1; n &= 13; n ^= 2; b
v[1:] += v[:-1]; a[:, :3] += a[:, :3].T; v, a
np.add(v, 1, a) is a, np.add(a, v, out=a) is a, a
np.add(1, 2, out=(v,)), np.multiply(a, 1.5, out=n, casting="unsafe")
np.add(a, 1, out=a, where=m), np.negative(v, out=v, where=[True, False, False, True])
np.add(n, n, dtype="f4"), np.add(a, 1, dtype="f8"), np.less(a, 1, dtype=bool)
np.add(a, 1, order="F").strides, np.abs(z, dtype="f8")
a.clip(0, 4), np.clip(a, None, v), np.clip(a, a_min=1, a_max=None)
n.clip(max=2**40), np.clip(a, 0, 1, out=a)
np.round(a), (a / 7).round(2), np.round(n * 7, -1), n.round(1), np.round(z / 3, 1)
np.add.reduce(a), np.subtract.reduce(a), np.hypot.reduce(a, None), np.logical_xor.reduce(m)
np.bitwise_and.reduce(n, 1, where=m), np.fmax.reduce(a, initial=4), np.gcd.reduce(n[:0])
np.maximum.accumulate(a, 1), np.subtract.accumulate(a), np.hypot.accumulate(v), np.add.outer(v, a)
np.add.at(v, [0, 0, 3], 1), np.negative.at(a, ([0, 0, 1], 2)), v, a
"""

REFUSED = """
a + a.T
a + "text"
a + None
n + 2**40
n + 10**40
n ** -1
a & 1
-m
n += 0.5; n
v += a; v
pow(n, 2, 3)
np.add(a)
np.add(a, a, a, a)
np.add(a, a, out=n)
np.add(a, a, out=v)
np.add(a, a, out=[0])
np.add(a, a, dtype="i4")
np.add(a, n, casting="no")
np.add(a, a, casting="rash")
np.add(a, a, colour="red")
np.sqrt(n, dtype="i4")
np.sqrt.reduce(a)
np.subtract.reduce(a, None)
np.subtract.reduce(a[:0])
"""


@pytest.mark.parametrize("source", CASES.strip().splitlines())
def test_agrees_with_numpy(agrees, source):
    agrees(source)


@pytest.mark.parametrize("source", REFUSED.strip().splitlines())
def test_refuses_what_numpy_refuses(refuses, source):
    refuses(source)


def test_a_ufunc_can_be_composed(np, same):
    both = np.ufunc("both", 2, "The sum and the difference.", lambda x, y: (x + y, x - y), 2)
    x, out = np.asarray([1, 2], "f4"), np.zeros(2, "f4")
    results = both(x, 1, out=(None, out), where=[True, False])
    assert results[1] is out
    same(results, tuple(numpy.float32([[2, 0], [0, 0]])))


def test_a_ufunc_describes_and_pickles_itself():
    add = anyq.numpy.add
    assert (repr(add), add.nin, add.nout, add.identity) == ("<ufunc 'add'>", 2, 1, 0)
    assert list(inspect.signature(add).parameters)[:3] == ["x1", "x2", "out"]
    assert pickle.loads(pickle.dumps(add)) is add


def test_an_unknown_operand_gets_its_turn(np):
    class Other:
        def __radd__(self, left):
            return "mine"

    assert np.zeros(1) + Other() == "mine"


def test_numbers_alone_are_computed_on_the_host_in_double_precision(np, same):
    same([np.add(1, 2.5), np.add(numpy.float64(1), 2)], [numpy.float64(3.5), numpy.float64(3)])
