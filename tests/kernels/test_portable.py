"""One OpenCL C source gives NumPy's answer on every device."""

from pathlib import Path

import numpy as np
import pytest

from .cases import CASES, source
from .launching import build, run


def test_every_kernel_has_a_case():
    assert {path.stem for path in Path(__file__).parent.glob("portable/*.cl")} == set(CASES)


@pytest.mark.needs("online_compiler")
@pytest.mark.parametrize("name", CASES)
def test_kernel_agrees_with_numpy(queue, require, name):
    if "cl_khr_fp64" in source(name):
        require("fp64")
    case = CASES[name](np.random.default_rng(1), lambda small, large: small)
    kernel = build(queue, source(name), name, case.options)
    case.check(run(queue, kernel, case.arguments, case.size, case.group)[-1], case.oracle())
