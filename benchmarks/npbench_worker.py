"""One step of `npbench.py`, in a process of its own: make a program's inputs, or run it on them.

The argument is a `Job` as JSON. Steps share a folder, in which a *case* is a subfolder with the
inputs of a call and what NumPy made of them.
"""

import ast
import contextlib
import json
import math
import os
import pickle
import resource
import signal
import statistics
import sys
import time
import types
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy
from peers import LIBRARIES, Library

import anyq

# In a chaotic system the last bit grows into any error, so it is checked over a short time.
CHAOTIC = {"nbody": {"tEnd": 0.2}}
# The error allowed, relative to the norm of a result, unless the checkout states another.
TOLERANCE = 1e-5
# Once the later calls have taken this many seconds, there are no more.
ENOUGH = 1.0


@dataclass
class Job:
    checkout: str
    program: str
    size: str
    folder: str
    device: str
    repeats: int
    timeout: float
    library: str = ""
    """Empty for the step that makes the inputs."""
    variant: str = "numpy"
    """The end of the name of the source file."""

    def description(self) -> dict[str, Any]:
        path = Path(self.checkout, "bench_info", f"{self.program}.json")
        return json.loads(path.read_text())["benchmark"]

    def stem(self) -> Path:
        """The path of the program's source files, up to their variant."""
        about = self.description()
        folder = Path(self.checkout, "npbench", "benchmarks", about["relative_path"])
        return folder / about["module_name"]


def load(path: str, name: str, numpy_is: str = "numpy") -> Any:
    """A function of a source file, with the module `numpy_is` imported in NumPy's place."""
    tree = ast.parse(Path(path).read_text())
    imports = [node for node in ast.walk(tree) if isinstance(node, ast.Import)]
    aliases = [alias for node in imports for alias in node.names if alias.name == "numpy"]
    if not aliases and numpy_is != "numpy":
        raise ImportError(f"{path} has no `import numpy` to change")
    for alias in aliases:
        alias.name, alias.asname = numpy_is, alias.asname or "numpy"
    module = sys.modules["program"] = types.ModuleType("program")
    exec(compile(tree, path, "exec"), vars(module))
    return getattr(module, name)


def save(folder: Path, kind: str, values: dict[str, Any]) -> None:
    """Each array gets a file, so that it can be read without the others."""
    index = {}
    for name, value in values.items():
        index[name] = folder / f"{kind} {name}.npy" if isinstance(value, numpy.ndarray) else value
        if isinstance(value, numpy.ndarray):
            numpy.save(index[name], value)
    (folder / kind).write_bytes(pickle.dumps(index))


def saved(folder: Path, kind: str) -> dict[str, Any]:
    """What `save` was given, with a path for each array."""
    return pickle.loads((folder / kind).read_bytes())


def make_inputs(job: Job) -> None:
    about = job.description()
    cases = {"timed": {}} | ({"short": CHAOTIC[job.program]} if job.program in CHAOTIC else {})
    for case, changes in cases.items():
        values = about["parameters"][job.size] | changes
        if init := about.get("init"):
            numpy.random.seed(0)
            initialise = load(f"{job.stem()}.py", init["func_name"])
            made, names = initialise(*map(values.get, init["input_args"])), init["output_args"]
            values |= zip(names, made if len(names) > 1 else [made], strict=True)
        folder = Path(job.folder, case)
        folder.mkdir()
        save(folder, "inputs", {name: values[name] for name in about["input_args"]})


def norm(x: Any) -> float:
    """Not `numpy.linalg.norm`, whose BLAS threads would then spin through a timed call."""
    return math.sqrt(numpy.square(abs(x)).sum())


def distance(got: Any, expected: Any) -> float:
    """The norm of the error over that of `expected`. NaNs and infinities must be the same."""
    if numpy.array_equal(got, expected):
        return 0.0
    finite = numpy.isfinite(expected)
    if not finite.all():
        if not numpy.array_equal(got[~finite], expected[~finite], equal_nan=True):
            return math.inf
        got, expected = got[finite], expected[finite]
    scale = numpy.float64(numpy.max(abs(expected), initial=0)) or numpy.float64(1)
    expected = expected / scale
    error = norm(got / scale - expected) / (norm(expected) or 1)
    return float(error) if numpy.isfinite(error) else math.inf


class Case:
    """Calls of a program on one set of inputs."""

    def __init__(self, job: Job, library: Library, function: Any, name: str) -> None:
        self.job, self.library, self.function = job, library, function
        self.folder = Path(job.folder, name)
        self.inputs = saved(self.folder, "inputs")
        self.arrays = [name for name, value in self.inputs.items() if isinstance(value, Path)]
        self.arguments = dict(self.inputs)
        self.marker = library.upload(numpy.zeros(1, "f4"))
        self.result = None
        self.reset(self.arrays)

    def reset(self, names: list[str]) -> None:
        self.result = None
        for name in names:
            self.arguments[name] = None
            self.arguments[name] = self.library.upload(numpy.load(self.inputs[name]))
        self.library.wait(self.marker)

    def call(self) -> float:
        """The seconds of a call, with its result kept and its queue waited for."""
        # The signal ends the process, even in native code. NumPy must finish to be the oracle.
        signal.setitimer(signal.ITIMER_REAL, 0 if self.job.library == "numpy" else self.job.timeout)
        start = time.perf_counter()
        self.result = self.function(*self.arguments.values())
        self.library.wait(self.marker)
        seconds = time.perf_counter() - start
        signal.setitimer(signal.ITIMER_REAL, 0)
        return seconds

    def results(self) -> dict[str, Any]:
        results = self.result if isinstance(self.result, tuple | list) else [self.result]
        return {f"result {at}": it for at, it in enumerate(results) if it is not None}

    def record(self) -> None:
        """Saves the results and the arguments that changed, for the others to be checked by."""
        values = {name: numpy.asarray(value) for name, value in self.results().items()}
        for name in self.arrays:
            if not numpy.array_equal(self.arguments[name], numpy.load(self.inputs[name], "r")):
                values[name] = self.arguments[name]
        save(self.folder, "expected", values)

    def changed(self) -> list[str]:
        return [name for name in saved(self.folder, "expected") if name in self.inputs]

    def fault(self, stated: float | None) -> str:
        """How the results and array arguments differ from NumPy's, or nothing."""
        paths = {name: self.inputs[name] for name in self.arrays} | saved(self.folder, "expected")
        values = {name: self.arguments[name] for name in self.arrays} | self.results()
        if values.keys() != paths.keys():
            return f"it gave {len(self.results())} results"
        for name, value in values.items():
            is_array = isinstance(value, type(self.marker))
            got = numpy.asarray(self.library.download(value) if is_array else value)
            expected = numpy.load(paths[name], "r")
            # A peer is judged by its values alone.
            other_type = self.job.library == "anyq" and got.dtype != expected.dtype
            if got.shape != expected.shape or other_type:
                return f"{name} is {got.dtype}{got.shape}, not {expected.dtype}{expected.shape}"
            error = distance(got, expected)
            if error > (stated or (TOLERANCE if expected.dtype.kind in "fc" else 0)):
                return f"{name} is off by {error:.2g}"
        return ""


def forget_peak_memory() -> None:
    with contextlib.suppress(OSError):
        Path("/proc/self/clear_refs").write_text("5")


def peak_memory() -> int:
    """The most bytes resident since `forget_peak_memory`, or off Linux since the start."""
    with contextlib.suppress(OSError, IndexError):
        return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) * 1024
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit


def measure(job: Job, library: Library) -> dict[str, Any]:
    about = job.description()
    function = load(f"{job.stem()}_{job.variant}.py", about["func_name"], library.np.__name__)
    timed = Case(job, library, function, "timed")
    forget_peak_memory()
    row: dict[str, Any] = {"first": timed.call(), "memory": peak_memory()}

    checked, stated = timed, about.get("norm_error", about.get("rtol"))
    if job.program in CHAOTIC:
        checked, stated = Case(job, library, function, "short"), None
        checked.call()
    if job.library == "numpy":
        for case in {timed, checked}:
            case.record()
    elif fault := checked.fault(stated):
        return row | {"status": "wrong", "why": fault}

    times: list[float] = []
    while len(times) < job.repeats and sum(times) < ENOUGH:
        timed.reset(timed.changed())
        times.append(timed.call())
    # A later call takes other paths, through caches.
    if times and job.library != "numpy" and (fault := checked.fault(stated)):
        return row | {"status": "wrong", "why": f"in a later call, {fault}"}
    return row | {"status": "right", "warm": statistics.median(times or [row["first"]])}


def run(job: Job) -> dict[str, Any]:
    if job.library == "anyq":
        device = anyq.SyclDevice(job.device)
        with anyq.device_context(anyq.get_device_cached_queue(device)):
            return measure(job, LIBRARIES["anyq"](device))
    if job.library == "dpnp":
        # A program makes arrays on dpnp's default device, so that must be the only one.
        backend, kind = job.device.replace("native_cpu", "opencl").split(":")[:2]
        os.environ["ONEAPI_DEVICE_SELECTOR"] = f"{backend}:{kind}"
        return measure(job, LIBRARIES["dpnp"](anyq.SyclDevice(f"{backend}:{kind}")))
    # These take no notice of the device, and opening one would add to their memory.
    return measure(job, LIBRARIES["cupy" if job.library == "cupy" else "numpy"](None))


if __name__ == "__main__":
    job = Job(**json.loads(sys.argv[1]))
    outcome = run(job) if job.library else make_inputs(job) or {"status": "right"}
    Path(job.folder, "outcome").write_text(json.dumps(outcome))
