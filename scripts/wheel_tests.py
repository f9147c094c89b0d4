"""Fetches the tests that ship in another project's wheel."""

import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path


def fetch_tests(package: str, version: str, tests: Path) -> Path:
    """`tests`, to which the package's folder of tests is downloaded if it is not there."""
    if not tests.is_dir():
        tests.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=tests.parent) as download:
            pip = [sys.executable, "-m", "pip", "download", "--quiet", "--only-binary=:all:"]
            subprocess.run([*pip, "--no-deps", f"{package}=={version}", "-d", download], check=True)
            with zipfile.ZipFile(next(Path(download).glob("*.whl"))) as wheel:
                members = [it for it in wheel.namelist() if it.startswith(f"{package}/tests/")]
                wheel.extractall(download, members)
            Path(download, package, "tests").rename(tests)
    return tests
