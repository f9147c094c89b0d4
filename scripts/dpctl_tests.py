"""Runs the tests that ship in dpctl's wheel against anyq-compat, and judges the result.

    python scripts/dpctl_tests.py [--scratch FOLDER] [CONFIGURATION ...] [-- PYTEST ARGUMENTS]

The first run downloads the wheel, without its dependencies, and unpacks its tests into
FOLDER/dpctl_tests. With that folder in place no network is needed. Install first
"anyq[test,opencl-cpu]"; two of the tests also need C and C++ compilers.
"""

import argparse
import collections
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from xml.etree import ElementTree

from wheel_tests import fetch_tests

ROOT = Path(__file__).resolve().parents[1]

#: The `ONEAPI_DEVICE_SELECTOR` of each configuration, and what its default device must satisfy.
CONFIGURATIONS = {
    "intel": ("opencl:cpu", "'Intel' in device.sycl_platform.vendor"),
    "native_cpu": ("native_cpu:*;opencl:cpu", "device.backend.name == 'native_cpu'"),
    "all": ("*:*", "True"),
}

#: Tests that cannot pass, with the reason. One that does pass fails the run.
DIFFERENCES = {
    "test_service::test_get_include": "it wants the headers that cast to SYCL's C++ classes",
}

#: Cases that want what Intel's driver has and another device may not: a part of the case's name,
#: and a part of the message with which it may fail.
LACKS = {
    "check_max_num_sub_groups": "NoneType",
    "test_create_program_from_spirv_ocl": "does not take SPIR-V",
}

#: How many tests dpctl itself passes on Intel's CPU driver.
DPCTL_PASSES = 1423

#: How many cases of each test dpctl itself skips there, for want of a GPU or a partition.
DPCTL_SKIPS = {
    "test_raw_kernel_arg::test_submit_raw_kernel_arg_buffer": 1,
    "test_raw_kernel_arg::test_submit_raw_kernel_arg_pointer": 1,
    "test_sycl_context::test_context_can_be_used_in_queue": 9,
    "test_sycl_context::test_context_can_be_used_in_queue2": 9,
    "test_sycl_context::test_context_equals": 1,
    "test_sycl_context::test_context_not_equals": 1,
    "test_sycl_context::test_ctxt_creation_from_filter": 9,
    "test_sycl_context::test_multi_device_different_platforms": 1,
    "test_sycl_device::test_can_access_peer": 3,
    "test_sycl_device::test_current_device": 7,
    "test_sycl_device::test_enable_disable_peer_access": 3,
    "test_sycl_device::test_filter_string": 8,
    "test_sycl_device::test_peer_access_to_self": 3,
    "test_sycl_device::test_peer_access_value_keyword_validation": 1,
    "test_sycl_device::test_standard_selectors": 178,
    "test_sycl_device::test_unsupported_aspect": 1,
    "test_sycl_device::test_valid_filter_selectors": 691,
    "test_sycl_device_factory::test_get_composite_devices": 1,
    # One more than dpctl: the test has a case for each back end, and native_cpu is hidden.
    "test_sycl_device_factory::test_get_devices_with_backend_enum": 4,
    "test_sycl_device_factory::test_get_devices_with_backend_str": 1,
    "test_sycl_device_factory::test_get_devices_with_device_type_enum": 4,
    "test_sycl_device_factory::test_get_devices_with_device_type_str": 1,
    "test_sycl_device_factory::test_get_devices_with_enum_args": 2,
    "test_sycl_device_factory::test_get_devices_with_string_args": 2,
    "test_sycl_kernel_submit::test_submit_local_accessor_arg": 1,
    "test_sycl_platform::test_platform_creation": 81,
    "test_sycl_program::test_create_program_from_source_l0": 1,
    "test_sycl_program::test_create_program_from_spirv_l0": 1,
    "test_sycl_queue::test_context_equals": 1,
    "test_sycl_queue::test_context_not_equals": 1,
    "test_sycl_queue::test_queue_submit_barrier": 8,
    "test_sycl_queue::test_standard_selectors": 178,
    "test_sycl_queue::test_valid_filter_selectors": 691,
    "test_sycl_usm::test_memory_gpu_context": 1,
    "test_work_group_memory::test_submit_work_group_memory": 1,
}


def read_outcomes(report: Path, excused: dict[str, str]) -> dict[str, collections.Counter[str]]:
    """How many cases of each test function passed, were skipped and failed without excuse."""
    outcomes = {name: collections.Counter[str]() for name in ("passed", "skipped", "failed")}
    for case in ElementTree.parse(report).iter("testcase"):
        module = case.attrib["classname"].rpartition(".")[2]
        tags = {child.tag for child in case}
        failed = tags & {"failure", "error"}
        name, said = case.attrib["name"], " ".join(child.get("message", "") for child in case)
        if failed and any(part in name and words in said for part, words in excused.items()):
            continue
        outcome = "failed" if failed else "skipped" if "skipped" in tags else "passed"
        outcomes[outcome][f"{module}::{name.partition('[')[0]}"] += 1
    return outcomes


def judge(outcomes: dict[str, collections.Counter[str]], like_dpctl: bool) -> list[str]:
    """What is wrong with a run. With `like_dpctl`, so is a skip or a lost pass."""
    passed, skipped, failed = outcomes.values()
    faults = [f"{test} failed" for test in failed if test not in DIFFERENCES]
    faults += [
        f"{test} passes, but is listed as a difference" for test in DIFFERENCES & passed.keys()
    ]
    if like_dpctl:
        new_skips = skipped - collections.Counter(DPCTL_SKIPS)
        faults += [f"{test} has {count} new skips" for test, count in new_skips.items()]
        if passed.total() < DPCTL_PASSES - len(DIFFERENCES):
            faults.append(f"{passed.total()} tests passed, and on dpctl {DPCTL_PASSES} do")
    return faults


def run(configuration: str, tests: Path, pytest_arguments: list[str]) -> list[str]:
    """Runs the tests in one configuration, and returns what is wrong."""
    selector, condition = CONFIGURATIONS[configuration]
    inherited = filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))
    with tempfile.TemporaryDirectory() as folder:
        environment = {"ANYQ_CACHE_DIR": folder} | dict(os.environ)
        environment["ONEAPI_DEVICE_SELECTOR"] = selector
        if configuration != "all":  # hides the system's OpenCL drivers, and leaves pip's
            environment["OCL_ICD_VENDORS"] = folder
        environment["PYTHONPATH"] = os.pathsep.join(
            [str(ROOT / "compat"), *map(os.path.abspath, inherited)]
        )

        def python(*arguments: str) -> int:
            command = [sys.executable, *arguments]
            return subprocess.run(
                command, cwd=tests.parent, env=environment, check=False
            ).returncode

        if python("-c", f"import dpctl; device = dpctl.SyclDevice(); assert {condition}, device"):
            return ["the default device is not the one that this configuration is about"]
        report = Path(folder, "report.xml")
        # An empty configuration file keeps out the settings of any project above the folder.
        options = ["-q", "--tb=short", "-c", os.devnull, "--rootdir=.", "-p", "no:cacheprovider"]
        status = python(
            "-m", "pytest", *options, f"--junitxml={report}", tests.name, *pytest_arguments
        )
        if status not in (0, 1) or not report.exists():
            return [f"pytest ended with status {status}"]
        is_intel = configuration == "intel"
        outcomes = read_outcomes(report, {} if is_intel else LACKS)
        return judge(outcomes, is_intel and not pytest_arguments)


def main() -> int:
    """Runs each configuration that was named, and returns the exit status."""
    split = sys.argv.index("--") if "--" in sys.argv else len(sys.argv)
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--scratch", type=Path, default=ROOT / "target" / "dpctl-tests")
    parser.add_argument("configurations", nargs="*", help=f"of {', '.join(CONFIGURATIONS)}")
    arguments = parser.parse_args(sys.argv[1:split])
    if unknown := set(arguments.configurations) - CONFIGURATIONS.keys():
        parser.error(f"no such configuration: {', '.join(unknown)}")
    tests = fetch_tests("dpctl", "0.22.1", arguments.scratch.resolve() / "dpctl_tests")
    faults = [
        f"{configuration}: {fault}"
        for configuration in arguments.configurations or ["intel", "native_cpu"]
        for fault in run(configuration, tests, sys.argv[split + 1 :])
    ]
    expected = (f"expected to fail: {test}, since {why}" for test, why in DIFFERENCES.items())
    print(
        *expected,
        f"may fail on other drivers than Intel's: {', '.join(LACKS)}",
        *faults or ["dpctl's tests pass"],
        sep="\n",
    )
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main())
