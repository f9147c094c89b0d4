"""Random programs give the same bits fused and unfused, and NumPy's values.

`ANYQ_TEST_PROGRAMS` sets how many programs run on each device. For more, in several processes, run
`python -m tests.array.differential`.
"""

import ast
import itertools
import os
import re
from concurrent.futures import ThreadPoolExecutor

import numpy
import pytest

import anyq
import anyq.numpy
from anyq import fusion

from .. import single
from .differential import operations, programs, runner, shrinker

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


@pytest.fixture
def count(device):
    """How many programs to run. Off `native_cpu`, each compiles dozens of kernels."""
    usual = 8000 if device.backend == anyq.backend_type.native_cpu else 8 if device.is_gpu else 3
    return int(os.environ.get("ANYQ_TEST_PROGRAMS", usual))


@pytest.fixture
def cpu():
    """Runs the tests of the checker itself on the one device that every machine has."""
    device = anyq.SyclDevice("native_cpu")
    with anyq.device_context(anyq.get_device_cached_queue(device)):
        yield device


def test_fused_equals_unfused_equals_numpy(np, device, count):
    for seed in range(count):
        source = programs.write(seed, device)
        assert not runner.check(source), f"seed {seed}:\n{shrinker.report(source)}"


def test_small_work_on_the_host_changes_no_value(device, count):
    if device.backend == anyq.backend_type.native_cpu:
        pytest.skip("the arrays of native_cpu are on the host already")
    queue = anyq.SyclQueue(device)
    fusion.set_small_on_host(True, queue)
    # Large arrays with loops over their elements, so that they move both ways.
    sources = (programs.write(seed, device, least=12) for seed in itertools.count())
    with anyq.device_context(queue):
        for source in itertools.islice((it for it in sources if "for _" in it), count):
            assert not runner.check(source), shrinker.report(source)
    counters = fusion.counters(queue)
    assert counters.launches > 0
    assert counters.closes["small"] > 0


def test_large_programs_fuse_and_may_share_a_queue_between_threads(np, device, queue, count):
    seeds = range(max(count // 40, 1))
    sources = [programs.write(seed, device, least=14) for seed in seeds]

    def fused(source, expected):
        with anyq.device_context(queue):
            return runner.fused(source, expected)

    launches = {"unfused": 0, "fused": 0}
    with ThreadPoolExecutor(4) as threads:
        for group in (sources[at : at + 8] for at in range(0, len(sources), 8)):
            start = fusion.counters(queue).launches
            results = [runner.unfused(source) for source in group]
            for source, result in zip(group, results, strict=True):
                assert not isinstance(result, runner.Failure), shrinker.report(source)
            middle = fusion.counters(queue).launches
            for source, failure in zip(group, [*threads.map(fused, group, results)], strict=True):
                assert not failure, f"on a thread, {failure}\n{shrinker.report(source)}"
            launches["unfused"] += middle - start
            launches["fused"] += fusion.counters(queue).launches - middle
    assert launches["fused"] < launches["unfused"], "nothing fuses, so this proves little"


def test_the_programs_are_deep_and_varied():
    def depth(node):
        below = max(map(depth, ast.iter_child_nodes(node)), default=0)
        return below + isinstance(node, ast.BinOp | ast.Call)

    sources = [programs.write(seed) for seed in range(500)]
    assert sum(depth(ast.parse(source)) >= 12 for source in sources) > 150
    words = set(re.findall(r"\w+", "\n".join(sources)))
    features = "for del memoryview out where ones full arange roll pad stack diff take dot keepdims"
    assert words >= {*operations.DTYPES, *features.split()}


def without_the_last_term(sum_):
    return lambda x, **options: sum_(x[:-1], **options)


def one_bit_off(function):
    return lambda *operands: anyq.numpy.nextafter(function(*operands), 9)


def slightly_off(function):
    return lambda *operands: function(*operands) * 1.00001


@pytest.mark.parametrize(
    ("name", "spoil", "source"),
    [
        ("sum", without_the_last_term, "v = np.sum(np.ones(5000, 'f4'))"),
        ("sqrt", one_bit_off, "v = np.sqrt(abs(np.sin(data(0, (300,), 'f8'))))"),
        ("maximum", one_bit_off, "v = np.maximum(data(0, (300,), 'f8'), 1)"),
        ("exp", slightly_off, "v = np.exp(data(0, (300,), 'f4')) > 0"),
        ("dot", slightly_off, "v = np.dot(np.ones(9, 'f4'), abs(data(0, (9,), 'f4')))"),
    ],
)
def test_a_small_error_is_noticed(cpu, cpu_precision, monkeypatch, name, spoil, source):
    source = cpu_precision.spell(source)
    assert runner.check(source) is None
    monkeypatch.setattr(anyq.numpy, name, spoil(getattr(anyq.numpy, name)))
    assert re.match("unfused .* NumPy", runner.check(source).kind)


@pytest.mark.parametrize(
    "source", ["v = a / 3", "v = np.fmod(a, 2.0)", "v = a > x", "x[0] -= a[0]", "x -= a"]
)
def test_numpy_can_be_made_to_convert_before_it_computes(source):
    """Its double, rounded afterwards, is another number in each of these."""

    def outcome(code, dtype):
        a = numpy.arange(2**24 + 1, 2**24 + 99, 2).astype(dtype)
        names = {"np": numpy, "a": a, "x": a.astype("f4"), **single.NAMES}
        exec(code, names)
        return single.rounded(names.get("v", names["x"])).tobytes()

    assert outcome(single.compiled(source), "i4") == outcome(source, "f4") != outcome(source, "i4")


def test_a_failure_shrinks_to_a_few_lines_that_run(cpu, monkeypatch):
    monkeypatch.setattr(anyq.numpy, "roll", lambda x, shift, axis: anyq.numpy.flip(x, axis))
    sources = (programs.write(seed, cpu) for seed in range(1000))
    source = next(it for it in sources if len(it) > 1000 and "roll" in it and runner.check(it))
    report = shrinker.report(source)
    short = report.removeprefix(runner.PRELUDE).strip()
    assert "np.roll" in short
    assert len(short.splitlines()) <= 4, short
    assert runner.check(short)
    exec(report, {})
