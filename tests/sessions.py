"""The examples of the manual and of docstrings, which show doubles, on a device that has none."""

import doctest
import math
import re

from . import single

#: What a user of such a device writes in the place of the few things that need doubles.
EDITS = {
    r"\b([ra]tol)=1e-1\d": r"\1=1e-4",
    r"\b(host = numpy\.(ones|zeros)\(\d+)\)": r"\1, 'f4')",  # to be shared with the device
    r"arange\(1000\.0\), np\.empty\(1000\)": "arange(1000, dtype='f4'), np.empty(1000, 'f4')",
    r"as_strided\(x, \(2, 2\), \(8, 8\)\)": "as_strided(x, (2, 2), (4, 4))",
    r'\["fp64", ': "[",
    # Of NumPy's scalars too, only `float64` is a Python float.
    r"json\.dumps\(x\.sum\(\)\)": "json.dumps(x.sum().item())",
    r"(isinstance\((x\.sum\(\)|first \* 2)), float\)": r"\1, np.float32)",
}
FLOAT = re.compile(r"(\d+\.\d*(?:e[-+]\d+)?|\d+e[-+]\d+)")


def in_single_precision(text):
    for pattern, replacement in EDITS.items():
        text = re.sub(pattern, replacement, text)
    return single.spelled(text)


class Checker(doctest.OutputChecker):
    """Floats must agree to five digits. All else must be the same, but for spaces and `dtype=`."""

    def check_output(self, want, got, flags):
        if super().check_output(want, got, flags):
            return True
        want, got = (
            FLOAT.split(re.sub(r",\s+dtype=(float32|complex64)|\s", "", it)) for it in (want, got)
        )
        return want[::2] == got[::2] and all(
            math.isclose(float(a), float(b), rel_tol=1e-5, abs_tol=1e-6)
            for a, b in zip(want[1::2], got[1::2], strict=True)
        )
