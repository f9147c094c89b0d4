"""The C library, as C programs use it.

It is taken from the installed package, or from the folder in ANYQ_C_DIR. ANYQ_DPCTL_DIR names the
folder of the real dpctl package, whose headers and library some tests compare with ours.
"""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import anyq

HERE = Path(__file__).parent
EXAMPLES = HERE.parents[1] / "examples/c"
HOME = Path(os.environ.get("ANYQ_C_DIR") or Path(anyq.__file__).parent)
LIBRARY = "libDPCTLSyclInterface.so"
PORTABLE = ["devices", "queues", "kernels"]
NATIVE = {"ONEAPI_DEVICE_SELECTOR": "native_cpu:*"}
STRICT = ["-Wall", "-Wextra", "-Werror", "-pedantic"]


def run(*command, env=None, cwd=None):
    done = subprocess.run(
        command, env=os.environ | (env or {}), cwd=cwd, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, f"{command}\n{done.stdout}\n{done.stderr}"
    return done


def need(tool):
    return shutil.which(tool) or pytest.skip(f"{tool} is not installed")


def symbols(path, option):
    lines = run("nm", "-D", option, path).stdout
    return set(re.findall(r"\b(?:DPCTL|DPPL|dpnp_|anyq_)\w+", lines))


def build(source, folder, headers=HOME, options=STRICT):
    """Builds a test program that finds the library through LD_LIBRARY_PATH, else in HOME."""
    link = [f"-L{HOME}", "-lDPCTLSyclInterface", f"-Wl,--enable-new-dtags,-rpath,{HOME}"]
    include = [f"-I{headers}/include", f"-I{headers}/include/syclinterface"]
    run(need("cc"), "-std=c99", *options, *include, source, "-o", folder / source.stem, *link)
    return folder / source.stem


@pytest.fixture(scope="module", autouse=True)
def _drivers_of_this_environment():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("VIRTUAL_ENV", sys.prefix)
        patch.delenv("DPNPC_QUEUE_GPU", raising=False)
        yield


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("programs")
    return {source.stem: build(source, folder) for source in HERE.glob("*.c")}


@pytest.fixture
def dpctl():
    return Path(os.environ.get("ANYQ_DPCTL_DIR") or pytest.skip("ANYQ_DPCTL_DIR is not set"))


def test_the_programs_call_every_function(programs):
    called = set().union(*(symbols(path, "--undefined-only") for path in programs.values()))
    assert called == symbols(HOME / LIBRARY, "--defined-only")


@pytest.mark.parametrize("name", [*PORTABLE, "fills", "ipc", "mistakes"])
def test_on_each_device(programs, name, device, tmp_path):
    if name == "kernels" and not device.has_aspect_online_compiler:
        pytest.skip("needs the aspect online_compiler")
    run(programs[name], device.filter_string, cwd=tmp_path)


@pytest.mark.parametrize("name", ["devices", "queues", "ipc", "mistakes", "manager", "backend"])
def test_no_leak_and_no_invalid_access(programs, name, tmp_path):
    # Without a driver to borrow a compiler from, only our own code runs. An installed library
    # finds the drivers beside it, so this takes a copy.
    shutil.copy(HOME / LIBRARY, tmp_path)
    here = str(tmp_path)
    alone = NATIVE | {"VIRTUAL_ENV": "", "OCL_ICD_VENDORS": here, "LD_LIBRARY_PATH": here}
    checks = ["--leak-check=full", "--errors-for-leak-kinds=definite,indirect"]
    valgrind = [need("valgrind"), "--quiet", "--error-exitcode=9", *checks]
    run(*valgrind, programs[name], "native_cpu", env=alone, cwd=tmp_path)


def test_kernels_leak_nothing_of_ours(tmp_path):
    # An OpenCL compiler is too slow under valgrind, and has leaks of its own.
    if not any(d.has_aspect_online_compiler for d in anyq.get_devices(backend="native_cpu")):
        pytest.skip("needs native_cpu with the aspect online_compiler")
    program = build(HERE / "kernels.c", tmp_path, options=["-fsanitize=leak"])
    report = run(program, "native_cpu", env={"LSAN_OPTIONS": "exitcode=0"}).stderr
    assert not re.search(f"#1 .*{LIBRARY}", report), report


@pytest.mark.parametrize(
    ("verbosity", "tags"), [("", []), ("error", ["ERR"]), (" Warning", ["ERR", "WARN"])]
)
def test_verbosity_chooses_what_is_logged(programs, verbosity, tags, tmp_path):
    env = NATIVE | {"DPCTL_VERBOSITY": verbosity}
    errors = run(programs["mistakes"], "cpu", env=env, cwd=tmp_path).stderr
    assert re.findall(r"mistakes: \[(\w+)\]", (tmp_path / "anyq.log").read_text()) == tags
    assert sorted(set(re.findall(r"^\[(\w+)\]", errors, re.MULTILINE))) == tags


def test_the_manager_prints_its_devices(programs):
    assert run(programs["manager"], env=NATIVE).stdout.count("native_cpu:cpu:0\n") >= 2


def test_the_back_end_reports_more_when_verbose(programs):
    quiet = run(programs["backend"], env=NATIVE).stdout
    verbose = run(programs["backend"], env=NATIVE | {"DPNP_VERBOSE": "1"}).stdout
    for line in ["Running on: native_cpu", "start-up time", "warm-up time", "libraries: anyq"]:
        assert line in quiet
    for line in ["compute units", "square of 1001 float32"]:
        assert line in verbose
        assert line not in quiet


@pytest.mark.parametrize("compiler", [["cc", "-xc", "-std=c99"], ["c++", "-xc++", "-std=c++11"]])
def test_the_headers_compile_together(compiler, tmp_path):
    names = ["dpnp_iface.h", "dppl_sycl_interface.h"]
    headers = [*(HOME / "include/syclinterface").rglob("*.h"), *names]
    (tmp_path / "all.c").write_text("".join(f'#include "{header}"\n' for header in headers))
    options = [*compiler[1:], *STRICT, "-fsyntax-only", f"-I{HOME}/include"]
    run(need(compiler[0]), *options, tmp_path / "all.c")


def test_pkg_config_gives_working_options(tmp_path):
    env = {"PKG_CONFIG_PATH": str(HOME / "pkgconfig")}
    options = run(need("pkg-config"), "--cflags", "--libs", "anyq", env=env).stdout.split()
    run(need("cc"), HERE / "manager.c", "-o", tmp_path / "manager", *options)
    run(tmp_path / "manager", env=NATIVE)


def test_the_examples_build_with_cmake_elsewhere(tmp_path):
    shutil.copytree(EXAMPLES, tmp_path / "source")
    run(need("cmake"), "-S", "source", "-B", "build", f"-Danyq_DIR={HOME}/cmake", cwd=tmp_path)
    run("cmake", "--build", "build", cwd=tmp_path)
    assert "native_cpu:cpu:0" in run(tmp_path / "build/devices", env=NATIVE).stdout
    assert "0 1 4 9" in run(tmp_path / "build/dpnp_backend", env=NATIVE).stdout


@pytest.mark.needs("online_compiler")
def test_the_kernel_example_runs_on_each_device(device, tmp_path):
    env = {"ONEAPI_DEVICE_SELECTOR": device.filter_string}
    assert run(build(EXAMPLES / "saxpy.c", tmp_path), env=env).stdout == "11 22 33 44\n"


def test_the_dpnp_example_runs_on_each_device(device, tmp_path):
    if not device.has_aspect_usm_shared_allocations:
        pytest.skip("needs the aspect usm_shared_allocations")
    example = build(EXAMPLES / "dpnp_backend.c", tmp_path)
    backend, kind, _ = device.filter_string.split(":")
    env = {
        "ONEAPI_DEVICE_SELECTOR": f"{backend}:{kind}",
        "DPNPC_QUEUE_GPU": str(int(device.is_gpu)),
    }
    output = run("sh", "-c", '"$0" 2>&1', example, env=env | {"ANYQ_PRINT_KERNELS": "1"}).stdout
    compiled, report = output.split("Running on: ")
    assert bool(compiled) == (backend != "native_cpu")
    assert report.startswith(f"{backend}:{kind}")
    # After the report's four lines comes the result: no kernel was left to compile.
    assert "0 1 4 9" in report.splitlines()[4]


def test_every_function_of_dpctl_is_here(dpctl):
    theirs = symbols(dpctl / LIBRARY, "--defined-only")
    assert len(theirs) == 196
    assert theirs <= symbols(HOME / LIBRARY, "--defined-only")


def on_dpctl(dpctl):
    """The environment in which a program runs on dpctl's library and its environment's driver."""
    lib = dpctl.parents[2]
    return {
        "LD_LIBRARY_PATH": f"{dpctl}:{lib}",
        "OCL_ICD_FILENAMES": str(lib / "libintelocl.so"),
        "ONEAPI_DEVICE_SELECTOR": "opencl:cpu",
    }


@pytest.mark.parametrize("name", PORTABLE)
def test_one_binary_gives_the_same_on_both_libraries(dpctl, name, tmp_path):
    program = build(HERE / f"{name}.c", tmp_path, headers=dpctl, options=[])
    theirs = on_dpctl(dpctl)
    assert str(dpctl / LIBRARY) in run("ldd", program, env=theirs).stdout
    ours = theirs | {"LD_LIBRARY_PATH": "", "VIRTUAL_ENV": "", "OCL_ICD_VENDORS": str(tmp_path)}
    assert run(program, "opencl", env=ours).stdout == run(program, "opencl", env=theirs).stdout


NULLS = """
import ctypes, json, sys
library, widths = ctypes.CDLL(sys.argv[1]), json.loads(sys.argv[2])
for name, width in widths.items():
    function = ctypes.CFUNCTYPE(getattr(ctypes, width), *[ctypes.c_void_p] * 10)((name, library))
    result = function(*[None] * 10)
    print(name, result if result in (0, -1) else "something")
"""


def results_for_nulls(library, env):
    """What each function returns when all its arguments are null or zero."""
    header = (HOME / "include/dpctl_sycl_interface.h").read_text()
    widths = {}
    for result, name in re.findall(r"^(\w.*[ *])(DPCTL\w+)\(", header, re.MULTILINE):
        narrow = "c_int32" if re.search(r"(^int|32_t|Type) $", result) else "c_int64"
        # dpctl crashes in the first two of these, and lacks the others.
        left_out = (
            r"ByCounts|GetSubGroupSizes|QueueMgr|(Memset|Fill\d+)WithEvents|IPCMem|CanCompile"
        )
        if not re.search(left_out, name) and result != "void ":
            widths[name] = "c_int8" if result == "bool " else narrow
    return run(sys.executable, "-c", NULLS, library, json.dumps(widths), env=env).stdout


def test_null_arguments_give_what_they_give_in_dpctl(dpctl):
    ours = results_for_nulls(HOME / LIBRARY, NATIVE)
    assert ours.count("\n") > 150
    assert ours == results_for_nulls(dpctl / LIBRARY, on_dpctl(dpctl))
