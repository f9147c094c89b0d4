"""Runs the tests that ship in dpnp's wheel against anyq-compat, and judges the result.

    python scripts/dpnp_tests.py [--sample FRACTION] [--seed N] [-- PYTEST ARGUMENTS]

The first run downloads the wheel, without its dependencies. Each failure must have a cause in
dpnp_differences.toml. `ONEAPI_DEVICE_SELECTOR` chooses the device.
"""

import argparse
import collections
import importlib
import math
import os
import random
import re
import sys
import tomllib
from pathlib import Path

import dpnp_stand_ins
import numpy
import pytest
from wheel_tests import fetch_tests

import dpnp

HERE = Path(__file__).resolve().parent
#: The least share of the tests that run which must pass.
PASSES = 0.96


class Recorder:
    """A plugin for pytest that takes a sample of the tests, and notes how each ends."""

    def __init__(self, fraction: float, seed: int) -> None:
        self.fraction, self.seed = fraction, seed
        self.counts = collections.Counter[str]()
        #: For each case that failed, its name and its error on one line.
        self.failures: list[str] = []

    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        chance = random.Random(self.seed)
        items[:] = [item for item in items if chance.random() < self.fraction]

    def pytest_runtest_setup(self) -> None:
        for seed in random.seed, numpy.random.seed, dpnp.random.seed:
            seed(self.seed)

    def pytest_runtest_makereport(self, item: pytest.Item, call: pytest.CallInfo[None]) -> None:
        if call.excinfo:
            item.user_properties.append(("error", " ".join(call.excinfo.exconly().split())))

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.failed:
            self.failures.append(f"{report.nodeid}: {dict(report.user_properties).get('error')}")
        if report.when == "call" or not report.passed:
            self.counts[report.outcome] += 1


def judge(recorder: Recorder) -> bool:
    """Prints the failures by cause, and says whether the run is as good as expected."""
    left = recorder.failures
    for group, causes in tomllib.loads((HERE / "dpnp_differences.toml").read_text()).items():
        print(group)
        for cause, patterns in causes.items():
            known = re.compile("|".join(patterns))
            before, left = len(left), [line for line in left if not known.search(line)]
            print(f"{before - len(left):7}  {cause}")
    for line in left:
        print(f"no known cause: {line[:1000]}")
    passed, failed, skipped = (recorder.counts[it] for it in ("passed", "failed", "skipped"))
    share = passed / max(passed + failed, 1)
    print(f"{passed} passed ({share:.1%}), {failed} failed, {skipped} skipped")
    # A sample may miss the share by three standard errors. A whole run has none.
    error = math.sqrt(PASSES * (1 - PASSES) * (1 - recorder.fraction) / max(passed + failed, 1))
    return passed > 0 and not left and share >= PASSES - 3 * error


def main() -> int:
    """Runs the tests in this process, and returns the exit status."""
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--sample", type=float, default=1, metavar="FRACTION")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("pytest_arguments", nargs="*")
    arguments = parser.parse_args()
    if not 0 < arguments.sample <= 1:
        parser.error("--sample is a fraction above 0, and at most 1")

    package = HERE.parent / "target" / "dpnp-tests"
    os.chdir(fetch_tests("dpnp", dpnp.__version__, package / "tests"))
    # The tests import one another as `dpnp.tests`, which also replaces NumPy's assertions.
    dpnp.__path__.append(str(package))
    dpnp_stand_ins.install()
    importlib.import_module("dpnp.tests")

    recorder = Recorder(arguments.sample, arguments.seed)
    # An empty configuration file keeps out the settings of any project above the folder.
    options = ["-c", os.devnull, "--rootdir=.", "-p", "no:cacheprovider", "--import-mode=importlib"]
    options += ["-qq", "-rE", "--tb=no", "--disable-warnings"]
    status = pytest.main([*options, *arguments.pytest_arguments], [recorder])
    if status not in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED):
        return status
    return not judge(recorder)


if __name__ == "__main__":
    sys.exit(main())
