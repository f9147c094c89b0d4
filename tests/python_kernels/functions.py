"""Seeded random Python functions of three NumPy numbers, and what the interpreter makes of them.

They use only operations that are rounded correctly, so a kernel must give the same bits. They keep
away from the differences that the manual lists: a variable keeps its type through a branch or a
loop, but for a total that starts as a Python number.
"""

import ast
import math
import operator
import random
import warnings

import numpy

from .. import single

INTEGERS = [getattr(numpy, f"{sign}int{bits}") for sign in ("", "u") for bits in (8, 16, 32, 64)]
FLOATS = [numpy.float16, numpy.float32, numpy.float64]
TYPES = [numpy.bool, *INTEGERS, *FLOATS, numpy.int64, numpy.float32, numpy.float64]
OPERATORS = ["+", "-", "*", "/", "//", "%", "&", "|", "^", "<<", ">>", "+", "-", "*", "//", "%"]
COMPARISONS = ["<", "<=", ">", ">=", "==", "!="]
LITERALS = [
    "0",
    "1",
    "2",
    "3",
    "7",
    "8",
    "64",
    "100",
    "(-1)",
    "(-3)",
    "0.5",
    "0.1",
    "(-2.5)",
    "True",
]
UNARY = ["-{}", "~{}", "+{}", "not {}", "abs({})", "int({})", "float({})", "bool({})", "round({})"]
UNARY += ["math.floor({})", "math.ceil({})", "math.sqrt({})", "numpy.sqrt({})", "numpy.sign({})"]
UNARY += ["{} ** 2", "math.isnan({})", "numpy.floor({})"]
#: Python's names that are C's too.
NAMES = ["double", "kernel", "fault", "local", "NAN", "t1", "é", "x", "M_PI", "k", "_", "half"]


class OutsideModel(Exception):
    """The interpreter did what a kernel is documented to do otherwise."""


class Writer:
    """Writes one function. A scope has a sample value for each variable, which gives its type."""

    def __init__(self, rng, name, parameters, helpers):
        self.rng, self.name, self.helpers = rng, name, helpers
        self.parameters, self.lines, self.count = parameters, [], 0

    def sample(self, text, scope):
        """A value of the type of an expression, or `None` if it has none that is certain."""
        try:
            with numpy.errstate(all="ignore"), warnings.catch_warnings(action="error"):
                value = eval(text, {"numpy": numpy, "math": math, **self.helpers, **scope})
        except (ArithmeticError, TypeError, ValueError, Warning):
            return None
        return None if isinstance(value, complex) else type(value)(1)

    def expression(self, scope, depth):
        while True:
            text = f"({self.attempt(scope, depth)})"
            if (value := self.sample(text, scope)) is not None:
                return text, value

    def of_type(self, like, scope, depth):
        """An expression of the type of `like`."""
        text, value = self.expression(scope, depth)
        own = type(like)
        if own is int and not text[1:-1].isidentifier():  # so that loops keep it small
            return f"(int({text}) % 101 - {self.rng.choice([0, 0, 9])})"
        if type(value) is own:
            return text
        if own in INTEGERS:
            is_exact = isinstance(value, numpy.integer | numpy.bool)
            return (
                f"{text if is_exact else f'numpy.int64(int({text}))'}.astype(numpy.{own.__name__})"
            )
        return f"{'numpy.' * issubclass(own, numpy.generic)}{own.__name__}({text})"

    def condition(self, scope):
        one, other = (self.expression(scope, depth)[0] for depth in (1, 0))
        test = f"{one} {self.rng.choice(COMPARISONS)} {other}"
        if self.sample(test, scope) is None:
            return one
        match self.rng.randrange(6):
            case 0:
                return f"({test} {self.rng.choice(['and', 'or'])} {self.condition(scope)})"
            case 1:
                return f"{test} {self.rng.choice(COMPARISONS)} {self.rng.choice(list(scope))}"
        return test

    def attempt(self, scope, depth):
        rng = self.rng
        if depth == 0:
            return rng.choice(list(scope) if rng.random() < 0.75 else LITERALS)
        left, value = self.expression(scope, depth - 1)
        match rng.randrange(12):
            case 0 | 1:
                return rng.choice(UNARY).format(left)
            case 2:
                return f"{left} if {self.condition(scope)} else {self.of_type(value, scope, 0)}"
            case 3:
                return f"{rng.choice(['min', 'max'])}({left}, {self.of_type(value, scope, 1)})"
            case 4:
                return f"{left} {rng.choice(['and', 'or'])} {self.of_type(value, scope, 0)}"
            case 5:
                return f"{left} {rng.choice(COMPARISONS)} {self.expression(scope, 0)[0]}"
            case 6:
                pair = f"({left}, {self.of_type(value, scope, 0)})"
                return f"{pair}[{self.of_type(1, scope, 0)} % 4 - 2]"
            case 7 if self.helpers:
                name = rng.choice(list(self.helpers))
                args = (self.of_type(it, scope, 0) for it in self.helpers[name].parameters)
                return f"{name}({', '.join(args)})[{rng.choice([0, -1])}]"
        return f"{left} {rng.choice(OPERATORS)} {self.expression(scope, rng.randrange(depth))[0]}"

    def new_name(self):
        self.count += 1
        return NAMES[self.count] if self.count < len(NAMES) else f"v{self.count}"

    def emit(self, level, text):
        self.lines.append("    " * level + text)

    def block(self, scope, level, length, fixed=(), in_loop=False):
        """`fixed` has the variables that must not be assigned."""
        scope = dict(scope)
        for _ in range(length):
            self.statement(scope, level, fixed, in_loop)
        return scope

    def statement(self, scope, level, fixed, in_loop):
        rng, inner = self.rng, level + 1
        name, other = (rng.choice([it for it in scope if it not in fixed]) for _ in range(2))
        match rng.randrange(11 if level < 3 else 5):
            case 0 | 1:
                text, value = self.expression(scope, 2)
                name = name if level == 1 and rng.random() < 0.3 else self.new_name()
                self.emit(level, f"{name} = {text}")
                scope[name] = value
            case 2:
                self.emit(level, f"{name} = {self.of_type(scope[name], scope, 2)}")
            case 3:
                values = (self.of_type(scope[it], scope, 0) for it in (name, other))
                self.emit(level, f"{name}, {other} = {', '.join(values)}")
            case 4:
                self.emit(level, f"if {self.condition(scope)}:")
                leave = rng.choice(["break", "continue"]) if in_loop else "pass"
                self.emit(inner, leave if rng.random() < 0.8 else self.result(scope))
            case 5 | 6:
                for keyword in ["if", "elif", "else"][:: rng.choice([1, 2, 3])]:
                    test = "" if keyword == "else" else f" {self.condition(scope)}"
                    self.emit(level, f"{keyword}{test}:")
                    self.block(scope, inner, rng.choice([1, 2]), fixed, in_loop)
            case 7 | 8:
                counter, bound = self.new_name(), f"{self.of_type(1, scope, 0)} % 7"
                bounds = rng.choice(
                    [bound, f"-2, {bound}, 3", f"{bound}, -1, -1", f"5, {bound}, -2"]
                )
                self.emit(level, f"for {counter} in range({bounds}):")
                self.block(scope | {counter: 1}, inner, 2, fixed, True)
                if rng.random() < 0.3:
                    self.emit(level, "else:")
                    self.block(scope, inner, 1, fixed, in_loop)
            case 9:
                counter = self.new_name()
                self.emit(level, f"{counter} = 0")
                self.emit(level, f"while {counter} < 5 and ({self.condition(scope)}):")
                self.emit(inner, f"{counter} += 1")
                scope[counter] = 1
                self.block(scope, inner, 2, (*fixed, counter), True)
            case 10:
                total, counter = self.new_name(), self.new_name()
                start, (term, _) = (
                    rng.choice(["0", "1", "0.0"]),
                    self.expression(scope | {counter: 1}, 1),
                )
                self.emit(level, f"{total} = {start}")
                self.emit(level, f"for {counter} in range(3):")
                self.emit(inner, f"{total} += {term}")
                scope[total] = self.sample(f"{start} + {term}", scope | {counter: 1})

    def result(self, scope):
        return f"return {', '.join(self.of_type(it, scope, 1) for it in self.results)},"

    def write(self, length):
        """The text, and a stand-in for the function that gives samples of its results."""
        scope = dict(zip("abc", self.parameters, strict=True))
        kinds = [int, float, *TYPES]
        self.results = [self.rng.choice(kinds)(1) for _ in range(3)]
        self.emit(0, f"def {self.name}(a, b, c):")
        scope = self.block(scope, 1, length)
        if any("return" in line for line in self.lines):
            self.emit(1, self.result(scope))
        else:
            self.results = list(scope.values())
            self.emit(1, f"return {', '.join(scope)},")

        def stand_in(*_):
            return self.results

        stand_in.parameters = self.parameters
        return "\n".join(self.lines) + "\n", stand_in


def random_function(seed, doubles=True):
    """The source of `f`, arrays of arguments, and what `interpreted` gives for them.

    At least a third of the arguments give a result. Without `doubles`, it is for a device that
    has none.
    """
    rng, numbers = random.Random(seed), numpy.random.default_rng(seed)
    while True:
        own, others = ([rng.choice(TYPES)(1) for _ in range(3)] for _ in range(2))
        helper, stand_in = Writer(rng, "helper", [1, *others[1:]], {}).write(2)
        main, _ = Writer(rng, "f", own, {"helper": stand_in}).write(6)
        source, arrays = f"{helper}\n\n{main}", [operands(numbers, type(it), 96) for it in own]
        if not doubles:
            source, arrays = single.spelled(source), single.rounded(arrays)
        outcomes = interpreted(source, arrays, doubles)
        if sum(isinstance(it, tuple) for it in outcomes) >= 32:
            return source, arrays, outcomes


def operands(rng, own, count):
    """Mostly small numbers, and some from the edges of the type."""
    if own is numpy.bool:
        return rng.random(count) < 0.5
    if own in INTEGERS:
        limits = numpy.iinfo(own)
        edges = numpy.array([limits.min, limits.max, limits.max - 1, 0, 1], own)
        small = rng.integers(max(limits.min, -20), 40, count).astype(own)
    else:
        edges = numpy.array([0.0, -0.0, numpy.inf, -numpy.inf, numpy.nan, 1e4, 1e-4], own)
        small = numpy.where(
            rng.random(count) < 0.5, rng.integers(-8, 9, count), rng.normal(1, 5, count)
        )
    return numpy.where(rng.random(count) < 0.12, rng.choice(edges, count), small.astype(own))


class _Watch(ast.NodeTransformer):
    """Passes the result of each operator and call through `watch`."""

    def wrap(self, node):
        return ast.Call(ast.Name("watch", ast.Load()), [self.generic_visit(node)], [])

    visit_UnaryOp = visit_Call = wrap

    def visit_AugAssign(self, node):
        total = ast.BinOp(ast.Name(node.target.id, ast.Load()), node.op, node.value)
        return ast.Assign([node.target], self.wrap(total))

    def visit_BinOp(self, node):
        if isinstance(node.op, ast.LShift):
            operands = [self.visit(node.left), self.visit(node.right)]
            return ast.Call(ast.Name("shift", ast.Load()), operands, [])
        return self.wrap(node)


def _watch(value):
    # A kernel compares a Python int with a float as a float, so large ones are left out too.
    if type(value) is int and abs(value) >= 2**53:
        raise OutsideModel
    return value


def _shift(value, count):
    if not isinstance(value, numpy.generic) and type(count) is int and count > 64:
        raise OutsideModel
    return _watch(value << count)


def _in_single_precision(function, /, *operands):
    """As `single.call`, where Python's floats have 32 bits too."""
    operands = [float(numpy.float32(it)) if type(it) is float else it for it in operands]
    if function is operator.pow and isinstance(operands[0], float | numpy.floating):
        function, operands = operator.mul, operands[:1] * 2  # C's `powf` may misround a square
    is_python = not any(isinstance(it, numpy.generic) for it in operands)
    if function in single.UFUNCS and is_python:
        if function is operator.truediv or float in map(type, operands):
            function(*operands)  # for its errors
            return function(*map(numpy.float32, operands)).item()
    elif function is math.sqrt:
        operands = [numpy.float32(*operands)]
    result = single.call(function, *operands)
    return float(numpy.float32(result)) if type(result) is float else result


def interpreted(source, arrays, doubles):
    """For each position, the results of `f`, the class of what it raises, or `None` to skip it."""
    tree = ast.fix_missing_locations(_Watch().visit(ast.parse(source)))
    names = {"numpy": numpy, "math": math, "watch": _watch, "shift": _shift}
    if doubles:
        exec(compile(tree, "<watched>", "exec"), names)
    else:
        names |= single.NAMES | {"_call": _in_single_precision}
        exec(single.compiled(ast.unparse(tree)), names)
    outcomes = []
    for args in zip(*arrays, strict=True):
        try:
            with numpy.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
                outcomes.append(names["f"](*args))
        except (OutsideModel, OverflowError):
            outcomes.append(None)
        except (ValueError, ZeroDivisionError) as error:
            outcomes.append(type(error))
    return outcomes
