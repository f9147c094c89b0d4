"""A program's subclass of `ndarray`."""

import pickle

import numpy
import pytest

import anyq.numpy


class Named(anyq.numpy.ndarray):
    def __new__(cls, data, name):
        new = anyq.numpy.asarray(data).view(cls)
        new.name = name
        return new

    def __array_finalize__(self, source):
        self.name = getattr(source, "name", None)


def test_operators_and_methods_keep_the_class(np):
    x = Named(np.arange(6, dtype="i4").reshape(2, 3), "grid")
    for found in (x[1:], x + 1, 2 * x, -x, x.T, x.copy(), x.sum(0), x.view(), next(iter(x))):
        assert (type(found), found.name) == (Named, "grid")
    assert (x.T + 1).tolist() == [[1, 4], [2, 5], [3, 6]]
    assert type(x.view(np.ndarray)) is type(np.square(x)) is np.ndarray
    assert repr(x[0]) == "Named([0, 1, 2], dtype=int32)"
    assert type(pickle.loads(pickle.dumps(x))) is Named


def test_a_view_shares_memory_and_order_of_work(np):
    plain = np.zeros(10_000, "i4") + 1
    named = Named(plain, "a")
    before = plain * 2
    named[1:] += 1
    plain *= 3
    assert (before[:2].tolist(), named[:2].tolist()) == ([2, 2], [3, 6])
    named[1:] = plain[:-1]
    assert plain[:3].tolist() == [3, 3, 6]


def test_a_hook_that_would_not_be_called_is_refused(np):
    class Wrapping(np.ndarray):
        def __array_wrap__(self, result, context=None, return_scalar=False):
            return result

    with pytest.raises(NotImplementedError, match="__array_wrap__"):
        np.zeros(2, "f4").view(Wrapping)


def test_numpys_subclasses_stay_numpys(np):
    assert type(np.eye(2, dtype="f4").view(numpy.recarray)) is numpy.recarray
    masked = numpy.ma.array([1, 2], mask=[True, False])
    assert np.asanyarray(masked) is masked
