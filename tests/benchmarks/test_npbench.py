"""The NPBench runner, on a checkout of programs that misbehave on purpose."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

RUNNER = Path(__file__).parents[2] / "benchmarks" / "npbench.py"
INPUTS = """
import numpy as np

def initialize(N):
    return np.random.rand(N).astype("f4"), np.float32(3)
"""
# What each program does after `a *= s`. `ours` says that its import was changed.
PROGRAMS = {
    "right": "return a + np.ones(len(a), 'f4'), a.sum(), 7",
    "wrong_result": "return a + ours",
    "wrong_argument": "a[-1] += ours",
    "wrong_type": "return a.astype('i4' if ours else 'i8')",
    "wrong_later": "calls.append(0); return a + (ours and len(calls) > 1)",
    "raises": "return 1 / (not ours)",
    "dies": "ours and os.kill(os.getpid(), signal.SIGKILL)",
    "hangs": "ours and signal.pause()",
}
SOURCE = """
import os, signal
import numpy as np

ours, calls = np.__name__ == "anyq.numpy", []

def kernel(a, s):
    a *= s
    {}
"""


@pytest.fixture
def run(tmp_path, devices):
    """`run(*arguments)` gives the runner's process, and its JSON if there is any."""
    (tmp_path / "bench_info").mkdir()
    for name, body in PROGRAMS.items():
        folder = tmp_path / "npbench" / "benchmarks" / name
        folder.mkdir(parents=True)
        (folder / f"{name}.py").write_text(INPUTS)
        (folder / f"{name}_numpy.py").write_text(SOURCE.format(body))
        about = {
            "relative_path": name,
            "module_name": name,
            "func_name": "kernel",
            "parameters": {"M": {"N": 1000}},
            "init": {"func_name": "initialize", "input_args": ["N"], "output_args": ["a", "s"]},
            "input_args": ["a", "s"],
        }
        (tmp_path / "bench_info" / f"{name}.json").write_text(json.dumps({"benchmark": about}))

    def run(*arguments):
        output = tmp_path / "outcomes.json"
        options = ["--device", devices[0].filter_string, "--json", output]
        command = [sys.executable, RUNNER, tmp_path, *options, *arguments]
        process = subprocess.run(command, capture_output=True, text=True)
        return process, output.exists() and json.loads(output.read_text())

    return run


def test_what_is_not_right_is_a_loss(run):
    process, results = run(*(name for name in PROGRAMS if name != "hangs"))
    ours = {name: row["anyq"] for name, row in results["programs"].items()}
    assert {name: outcome["status"] for name, outcome in ours.items()} == {
        "right": "right",
        "wrong_result": "wrong",
        "wrong_argument": "wrong",
        "wrong_type": "wrong",
        "wrong_later": "wrong",
        "raises": "failed",
        "dies": "failed",
    }
    assert "ZeroDivisionError" in ours["raises"]["why"]
    assert results["against"]["numpy"]["losses"].keys() >= ours.keys() - {"right"}
    assert "anyq gives NumPy's values in 1 of 7" in process.stdout
    assert process.returncode == 1


def test_a_timeout_is_charged_its_limit(run):
    _, results = run("hangs", "--timeout", "0.5")
    row, summary = results["programs"]["hangs"], results["against"]["numpy"]
    assert row["anyq"]["status"] == "timeout"
    assert summary["speed"] == pytest.approx(min(row["numpy"]["warm"] / 0.5, 1))
    assert list(summary["losses"]) == ["hangs"]


def test_a_check_makes_one_call(run):
    process, _ = run("right", "wrong_later", "--check", "--jobs", "2")
    assert "anyq gives NumPy's values in 2 of 2" in process.stdout
    assert process.returncode == 0


def test_an_unknown_program_is_refused(run):
    process, _ = run("absent")
    assert "'absent' is not one of dies, hangs" in process.stderr
