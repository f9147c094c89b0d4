"""Random programs give the same bits fused and unfused, and NumPy's values.

A program is a list of Python statements with views, writes, broadcasts, reductions, dropped names
and exports. The unfused run goes in step with NumPy. Most statements must agree exactly; those that
round differently must be within their bound, and NumPy then goes on from our result, so that errors
do not grow. The fused runs, alone and on several threads, must equal the unfused one bit for bit.

`ANYQ_TEST_PROGRAMS` sets how many programs run on each device. That the overlap rules are needed is
shown by the unit tests of `anyq-array`, which can take each of them out.
"""

import os
import random
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import pytest

import anyq
import anyq.numpy as xp
from anyq import fusion

# Between us and NumPy, each of which has an error of its own. OpenCL allows tanh 5.
ULPS = 6
# One that runs at once on the CPU, three of a few tiles, and one for several threads.
SIDES = [40, 50, 7, 40, 200]
EXACT = [
    "{a} + {b}",
    "{a} - {b}",
    "{a} * {b}",
    "{a} * {number} + {b}",
    "{a} / (abs({b}) + 1)",
    "{a} ** 2 - {b}",
    "xp.sqrt(abs({a}))",
    "xp.maximum({a}, {b})",
    "xp.where({a} > {b}, {a}, {number})",
    "xp.astype(xp.asarray({a}), xp.{dtype})",
    "xp.max({a} - {b}, {axes})",
    "{a} - xp.min({b} * 2, axis=-1, keepdims=True)",
    "xp.argmin({a}, {axes})",
    "xp.count_nonzero({a} < {b}, {axes})",
]
ROUNDED = ["xp.exp(-abs({a}))", "xp.sin({a})", "xp.tanh({a})", "xp.log(abs({a}) + 1)"]
SUMS = ["xp.sum({terms}, {axes})", "xp.mean({terms}, {axes})"]


@dataclass
class Statement:
    code: str
    # For one that rounds: the name that it sets, and NumPy's expression for the error allowed.
    name: str = ""
    tolerance: str = ""


class Machine:
    """The variables of one run, and what it has read."""

    def __init__(self, module, load, read, inputs):
        self.read = read
        self.seen = []
        self.names = {f"v{at}": load(array) for at, array in enumerate(inputs)}
        self.scope = {"xp": module, "np": np, "look": lambda x: self.seen.append(np.array(read(x)))}
        self.scope |= {"export": lambda x: np.asarray(memoryview(x)), "seen": self.seen}

    def evaluate(self, expression):
        return eval(expression, self.scope, self.names)

    def run(self, code):
        exec(code, self.scope, self.names)
        for name, value in self.names.items():
            if isinstance(value, np.generic):
                self.names[name] = np.array(value)

    def results(self):
        arrays = [value for name, value in self.names.items() if name.startswith("v")]
        return self.seen + [np.array(self.read(array)) for array in arrays]


class Program:
    """Written by running it in NumPy, so that each statement is valid and its values moderate."""

    def __init__(self, seed, length, dtypes, exports):
        self.dice = random.Random(seed)
        self.side = SIDES[seed % len(SIDES)]
        self.dtypes = dtypes
        values = np.random.default_rng(seed).uniform(-4, 4, (3, self.side + 2, self.side + 2))
        self.inputs = [block.astype(self.dice.choice(dtypes)) for block in values]
        self.machine = self.in_numpy()
        self.statements = []
        kinds = [self.compute] * 7 + [self.write] * 5 + [self.rounded, self.rounded, self.view]
        kinds += [self.drop, self.drop, self.look]
        if exports and seed % 3 == 1:  # exposed memory does not fuse, so most programs have none
            kinds += [self.export] * 2
        while len(self.statements) < length:
            statement = self.dice.choice(kinds)()
            if statement:
                self.machine.run(statement.code)
                self.statements.append(statement)

    def __str__(self):
        return "\n".join(statement.code for statement in self.statements)

    def in_numpy(self):
        return Machine(np, np.array, np.asarray, self.inputs)

    def on(self, **place):
        return Machine(xp, lambda a: xp.asarray(a, copy=True, **place), xp.asnumpy, self.inputs)

    def named(self, letter):
        return [name for name in self.machine.names if name.startswith(letter)]

    def fresh(self):
        return f"v{self.dice.randrange(3, 9)}"

    def operand(self, broadcasts=True):
        """A view that broadcasts to a square of the program's side."""
        names = self.named("v")
        weights = [5 if self.machine.names[name].size >= self.side**2 else 1 for name in names]
        [name] = self.dice.choices(names, weights)
        index = []
        for extent in self.machine.names[name].shape:
            width = 1 if broadcasts and self.dice.random() < 0.05 else min(extent, self.side)
            start = self.dice.randint(0, extent - width)
            index.append(f"{start}:{start + width}")
        turn = self.dice.choice([""] * 6 + [".T", "[::-1]"]) if index else ""
        return f"{name}[{', '.join(index) or '...'}]{turn}"

    def fill(self, template):
        axis = self.dice.choice([None, 0, -1])
        return template.format(
            a=self.operand(),
            b=self.operand(),
            terms="{terms}",
            number=self.dice.choice([2, -3, 0.3]),
            dtype=self.dice.choice(self.dtypes),
            axes=f"axis={axis}, keepdims={self.dice.random() < 0.5}",
        )

    def moderate(self, expression):
        """The value, unless it is large or NumPy's meaning of an axis of a 0-d array."""
        if "[...]" in expression and "axis" in expression:
            return None
        value = np.asarray(self.machine.evaluate(expression))
        return value if np.all(abs(value) < 1e4) and value.dtype.name in self.dtypes else None

    def compute(self):
        expression = self.fill(self.dice.choice(EXACT))
        return self.moderate(expression) is not None and Statement(f"{self.fresh()} = {expression}")

    def rounded(self):
        if self.dice.random() < 0.5:
            expression = self.fill(self.dice.choice(ROUNDED))
            scale = f"{ULPS} * abs({expression})"
        else:
            template, terms = self.fill(self.dice.choice(SUMS)), self.fill("({a} * {b})")
            expression = template.format(terms=terms)
            count = f"{terms}.size / np.size({expression})"
            scale = f"{count} * {template.format(terms=f'abs{terms}')}"
        value, name = self.moderate(expression), self.fresh()
        if value is None:
            return None
        eps = float(np.finfo(value.dtype).eps) if value.dtype.kind == "f" else 0
        return Statement(f"{name} = {expression}", name, f"{eps} * {scale}")

    def write(self):
        target, source = self.operand(broadcasts=False), self.operand()
        result = self.moderate(f"{target} + {source}")
        old = self.machine.evaluate(target)
        if result is None or result.shape != old.shape:
            return None
        codes = [
            f"{target}[...] = {source}",
            f"{target}[...] = {source} - {target}",
            f"{target}[{source} + {target} > 1] = 2",
        ]
        if np.can_cast(result.dtype, old.dtype, "same_kind"):
            codes += [f"{target}[...] += {source}", f"xp.subtract({source}, 1, out={target})"]
        if old.ndim:
            rows = [self.dice.randrange(-len(old), len(old)) for _ in range(3)]
            codes.append(f"{target}[{rows}] = {target}[{rows[::-1]}] + 1")
        return Statement(self.dice.choice(codes))

    def view(self):
        return Statement(f"{self.fresh()} = {self.operand()}")

    def drop(self):
        name = self.dice.choice(list(self.machine.names))
        return name not in ("v0", "v1") and Statement(f"del {name}")

    def look(self):
        return Statement(f"look({self.operand()})")

    def export(self):
        if not self.named("e"):
            return Statement(f"e = export({self.operand()})")
        return Statement(self.dice.choice(["e[...] += 1", "seen.append(e.copy())", "del e"]))


def run_beside_numpy(program, place):
    ours, numpy = program.on(**place), program.in_numpy()
    for statement in program.statements:
        tolerance = statement.name and numpy.evaluate(statement.tolerance)
        ours.run(statement.code)
        numpy.run(statement.code)
        if statement.name:
            got, expected = xp.asnumpy(ours.names[statement.name]), numpy.names[statement.name]
            tiny = np.finfo(np.float32).tiny
            assert np.all(abs(got - expected) <= tolerance + tiny), f"{statement} in\n{program}"
            expected[...] = got
    results = ours.results()
    for got, expected in zip(results, numpy.results(), strict=True):
        np.testing.assert_array_equal(got, expected, strict=True, err_msg=str(program))
    return results


def check_fused(program, place, expected):
    machine = program.on(**place)
    for statement in program.statements:
        machine.run(statement.code)
    for got, unfused in zip(machine.results(), expected, strict=True):
        assert got.tobytes() == unfused.tobytes(), f"fusion changed the bits of\n{program}"


@pytest.mark.needs("fp64")
def test_fused_equals_unfused_equals_numpy(device, queue):
    # Elsewhere most statements compile a kernel.
    quick = device.backend == anyq.backend_type.native_cpu
    count = int(os.environ.get("ANYQ_TEST_PROGRAMS", 60 if quick else 2))
    exports = device.has_aspect_usm_shared_allocations
    dtypes = ["float64", "float64", "float32", "int64"]
    programs = [Program(seed, 30 if quick else 16, dtypes, exports) for seed in range(count)]
    place = {"sycl_queue": queue, "usm_type": "shared" if exports else "device"}

    with fusion.disabled():
        unfused = [run_beside_numpy(program, place) for program in programs]
    before = fusion.counters(queue)
    for program, expected in zip(programs, unfused, strict=True):
        check_fused(program, place, expected)
    after = fusion.counters(queue)
    alone = after.closes["small"] - before.closes["small"]
    batches = after.launches - before.launches - alone
    deferred = after.operations - before.operations - alone
    assert 0 < batches < 0.6 * deferred, "the programs hardly fuse, and so prove little"

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(check_fused, programs, [place] * count, unfused))
