"""The examples on each page of the manual run, in order, as one program."""

import doctest
import re
from pathlib import Path

import pytest

from .. import sessions

ROOT = Path(__file__).parents[2]
BLOCKS = {
    page.name: re.findall(r"```(python|pycon)\n(.*?)```", page.read_text("utf-8"), re.DOTALL)
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]
}


@pytest.mark.parametrize("page", sorted({"tutorial.md", *filter(BLOCKS.get, BLOCKS)}))
def test_examples_in_the_manual(documented_device, run_session, page, tmp_path, monkeypatch):
    (kind,) = {kind for kind, _ in BLOCKS[page]}
    code = "".join(block for _, block in BLOCKS[page])
    for library in re.findall(r"^import (dask|numba)$", code, re.MULTILINE):
        pytest.importorskip(library)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    if kind == "python":
        code = code if documented_device.has_aspect_fp64 else sessions.in_single_precision(code)
        script = tmp_path / "examples.py"  # Python kernels are compiled from their source
        script.write_text(code, "utf-8")
        exec(compile(code, script, "exec"), {})
    else:
        run_session(code, {}, page, doctest.ELLIPSIS)


@pytest.mark.parametrize(
    ("got", "is_right"),
    [
        ("array([0.33333334, 2.        ], dtype=float32)", True),
        ("array([0.3333, 2.    ], dtype=float32)", False),
        ("array([-0.33333334, 2.], dtype=float32)", False),
        ("array([[0.33333334, 2.]], dtype=float32)", False),
        ("array([0.33333334, 2.], dtype=float16)", False),
    ],
)
def test_what_single_precision_may_print(got, is_right):
    assert sessions.Checker().check_output("array([0.33333333, 2.        ])", got, 0) == is_right
