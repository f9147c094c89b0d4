"""Random functions give what the interpreter gives: types, bits and errors."""

import os

import numpy
import pytest

import anyq
import anyq.numpy as xp
from anyq.kernel_api import CompilationError

from .functions import random_function

FIRST = int(os.environ.get("ANYQ_TEST_SEED", "0"))


@pytest.mark.parametrize(
    "seed", range(FIRST, FIRST + int(os.environ.get("ANYQ_TEST_PROGRAMS", "16")))
)
def test_a_random_function_agrees_with_the_interpreter(seed, device, precision, define, put):
    source, arrays, outcomes = random_function(seed, device.has_aspect_fp64)
    print(source, [it.dtype for it in arrays])
    f = anyq.vectorize(define(source)["f"])
    try:
        f.source(*map(put, arrays))
    except CompilationError as error:
        if "out of bounds" not in str(error):
            raise
        pytest.skip("a constant that is never reached does not fit the type beside it")

    good = [at for at, it in enumerate(outcomes) if isinstance(it, tuple)]
    results = f(*(put(it[good]) for it in arrays))
    for column, result in enumerate(results):
        expected = precision.of(numpy.array([outcomes[at][column] for at in good]))
        result = xp.asnumpy(result)
        numpy.testing.assert_array_equal(result, expected, strict=True, err_msg=f"result {column}")
        is_zero = expected == 0
        assert (numpy.signbit(result[is_zero]) == numpy.signbit(expected[is_zero])).all()
    for at in [at for at, it in enumerate(outcomes) if isinstance(it, type)][:8]:
        with pytest.raises(outcomes[at]):
            f(*(put(it[at : at + 1]) for it in arrays))
