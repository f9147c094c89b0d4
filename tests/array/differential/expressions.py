"""Writes expressions of a wanted shape and depth.

No values are known here, so an expression must be valid for any.
"""

import itertools
import math

from . import shapes, views
from .operations import DTYPES, FAMILIES, Value, applied, candidates, cast, real, result_type
from .views import Variable

FLOATS = ["0.5", "0.3", "1.25", "(-0.7)", "2.0", "1.0"]
SPECIAL = ["0.0", "(-0.0)", "numpy.inf", "numpy.nan", "1e-40", "1e30"]
SUMS = ["sum", "sum", "sum", "mean", "mean"]
REDUCTIONS = [*SUMS, "max", "min", "prod", "var", "std", "argmax", "argmin", "any", "count_nonzero"]


class Expressions:
    """Each program draws its own mix of types and features, and leaves many out. A fault that needs
    several of one kind to meet is then found sooner than with an even mix."""

    def __init__(self, dice, least):
        self.dice = dice
        self.frame = shapes.frame(dice, least)
        self.most = 2 * math.prod(self.frame) + 600
        self.inputs, self.lines, self.variables = [], [], []
        self.numbers = itertools.count()
        self.nodes = 0
        self.turns = 0  # of the loop that is being written, whose counter is `i`
        self.stop = ""  # where the last axis ends, while that depends on `i`
        self.favourite = None  # the variable that is being written to

        self.dtypes = [dice.choice(["f8", "f8", "f4", dice.choice(DTYPES)])] * 3
        self.dtypes += dice.sample(DTYPES, dice.choice((0, 1, 1, 2, 3, 14)))
        self.families = ["arithmetic"] * 5 + self.some(FAMILIES, 0.4)
        self.floats = FLOATS + SPECIAL * (dice.random() < 0.1)
        self.broadcasts = dice.choice((0.1, 0.3, 0.6))
        movers = [self.rolled, self.flipped, self.transposed, self.sliced, self.reshaped]
        movers += [self.padded, self.joined, self.stacked, self.differenced, self.repeated]
        movers += [self.stretched, self.gathered, self.scanned, self.shared, self.shared]
        others = [self.reduced, self.reduced, self.product, self.shared]
        self.pointwise = [self.binary] * 14 + [self.unary] * 3 + [self.converted]
        self.pointwise += self.some([self.selected, self.converted], 0.4)
        self.forms = self.pointwise + self.some(others, 0.5)
        self.forms += self.some(movers, dice.choice((0, 0.15, 0.5)))

    def some(self, items, share):
        return [item for item in items if self.dice.random() < share]

    def pick(self, items):
        """As `choice`, in a third of the time."""
        return items[int(self.dice.random() * len(items))]

    def emit(self, line):
        self.lines.append("    " + line if self.turns else line)

    def define(self, letter, value, shape):
        """Names a result. One with no axes is a scalar in NumPy, and cannot be written to."""
        name = f"{letter}{next(self.numbers)}"
        code = value.code if value.fresh or not shape else f"{value.code}.copy()"
        if not value.fresh and not shape:
            code = f"np.copy({code})"
        self.emit(f"{name} = {code}")
        self.variables.append(Variable(name, value.dtype, shape, bool(shape)))
        return self.variables[-1]

    def new_input(self, shape, function="data"):
        name, dtype = f"a{next(self.numbers)}", self.pick(self.dtypes)
        self.inputs.append(f"{name} = {function}({self.dice.randrange(999)}, {shape}, '{dtype}')")
        self.variables.insert(0, Variable(name, dtype, shape, contiguous=True))
        return self.variables[0]

    # Leaves

    def leaf(self, shape):
        value = self.constant(shape) if self.dice.random() < 0.12 else self.part(shape)
        return value._replace(code=self.shortened(value.code, shape)) if self.stop else value

    def shortened(self, code, shape):
        return f"{code}[..., :{self.stop}]" if self.stop and shape and shape[-1] > 1 else code

    def part(self, shape):
        dice, variables = self.dice, self.variables
        for _ in range(4 if variables else 0):
            roll = dice.random()
            variable = self.pick(variables[-2:] if roll < 0.35 else variables)
            variable = self.favourite if self.favourite and roll > 0.6 else variable
            if code := views.view(dice, variable, shape, self.turns):
                return Value(code, variable.dtype, False)
        variable = self.new_input(shape)
        return Value(variable.name, variable.dtype, False)

    def constant(self, shape):
        dtype, roll, size = self.pick(self.dtypes), self.dice.random(), math.prod(shape)
        if roll < 0.35:
            return Value(f"np.{'ones' if roll < 0.25 else 'zeros'}({shape}, '{dtype}')", dtype)
        if roll < 0.6:
            return Value(f"np.full({shape}, {self.pick('2357')}, '{dtype}')", dtype)
        if size <= 4:
            items = f"[{', '.join(self.pick('12345') for _ in range(size))}]" if shape else "3"
            code = f"np.asarray({items}, dtype='{dtype}')"
        elif len(shape) == 2 and roll < 0.7:
            return Value(f"np.eye(*{shape}, k={self.pick((0, 1, -1))}, dtype='{dtype}')", dtype)
        elif roll < 0.85:
            code = f"(np.arange({size}) % 7).astype('{dtype}')"
        else:
            dtype = dtype if dtype in ("i4", "u4", "f4", "f8") else "i8"
            code = f"np.arange({size}, dtype='{dtype}')"
        return Value(f"{code}.reshape({shape})" if len(shape) > 1 else code, dtype)

    def number(self, beside):
        """A Python or NumPy scalar, to be combined with a value of the dtype `beside`."""
        roll = self.dice.random()
        if roll < 0.15:
            dtype = self.pick(self.dtypes)
            return Value(f"numpy.dtype('{dtype}').type({self.pick('1235')})", dtype)
        if roll < 0.18 and not self.stop:
            return Value(f"float({real(self.expression((), 1)).code})", "0.5")
        moves = self.turns and self.dice.random() < 0.5
        if roll < (0.8 if beside[0] in "fc" else 0.3):
            return Value("(i / 2 - 1)" if moves else self.pick(self.floats), "0.5")
        if roll > 0.95:
            return Value("(-3)", "-2") if beside[0] in "ifc" else Value("True", "True")
        return Value("(i + 1)" if moves else self.pick(("1", "2", "2", "3", "7", "97")), "2")

    # Elementwise work

    def expression(self, shape, depth):
        if depth <= 0:
            return self.leaf(shape)
        self.nodes += 1
        forms = self.pointwise if self.stop else self.forms
        if not self.stop and shape in shapes.reductions(self.frame) and self.dice.random() < 0.1:
            forms = [self.reduced]
        return self.pick(forms)(shape, depth - 1) or self.binary(shape, depth - 1)

    def side(self, shape, depth):
        """An operand beside a deep one: mostly shallow, and often broadcast."""
        roll = self.dice.random()
        if self.dice.random() < self.broadcasts:
            return self.expression(shapes.broadcast(self.dice, shape), int(roll * 2.2))
        return self.expression(shape, 0 if roll < 0.75 else 1 if roll < 0.93 else depth // 2)

    def apply(self, *operands):
        dtypes = [it.dtype for it in operands]
        template, dtype = self.pick(candidates(self.pick(self.families), *dtypes))
        return Value(template.format(*[it.code for it in operands]), dtype)

    def unary(self, shape, depth):
        return self.apply(self.expression(shape, depth))

    def binary(self, shape, depth):
        roll = self.dice.random()
        if roll < 0.06 and shape:  # the deep one is broadcast, perhaps against a row
            crossed = roll < 0.03 and len(shape) > 1
            narrow = (*shape[:-1], 1) if crossed else shapes.broadcast(self.dice, shape)
            deep, other = (
                self.expression(narrow, depth),
                self.leaf(shape[-1:] if crossed else shape),
            )
        else:
            deep = self.expression(shape, depth)
            other = self.number(deep.dtype) if roll < 0.28 else self.side(shape, depth)
            if roll < 0.12 and deep.dtype[0] == "c":
                return self.apply(deep, Value("(0.5 - 1j)", "1j"))
        return self.apply(deep, other) if self.dice.random() < 0.6 else self.apply(other, deep)

    def converted(self, shape, depth):
        return cast(self.expression(shape, depth), self.pick(self.dtypes))

    def mask(self, shape, depth):
        value = real(self.expression(shape, depth))
        limit = real(self.side(shape, 0)).code if self.dice.random() < 0.4 else self.pick("012")
        return Value(f"({value.code} {self.pick(('<', '>', '>='))} {limit})", "b1")

    def selected(self, shape, depth):
        mask, deep = self.mask(shape, min(depth, 1)), self.expression(shape, depth)
        other = self.number(deep.dtype) if self.dice.random() < 0.4 else self.side(shape, depth)
        pair = (deep, other) if self.dice.random() < 0.5 else (other, deep)
        return applied("np.where({0}, {1}, {2})", mask, *pair)

    def shared(self, shape, depth):
        variable = self.define("t", self.expression(shape, depth), shape)
        value = Value(variable.name, variable.dtype, False)
        other = self.apply(value, self.side(shape, 0)) if self.dice.random() < 0.8 else value
        return self.apply(value, other) if self.dice.random() < 0.5 else self.apply(other, value)

    # Movement. Each gives None for a shape that it cannot make.

    def moved(self, template, shape, depth, fresh=True):
        if math.prod(shape) > self.most:
            return None
        value = self.expression(shape, depth)
        return Value(template.format(value.code), value.dtype, fresh)

    def axis(self, shape):
        return int(self.dice.random() * len(shape))

    def rolled(self, shape, depth):
        shift = self.pick(("1", "-1", "2", "33", "i - 1" if self.turns else "-700"))
        axis = self.pick((None, -1, self.axis(shape), self.axis(shape)))
        return shape and self.moved(f"np.roll({{}}, {shift}, {axis})", shape, depth)

    def flipped(self, shape, depth):
        axis = self.pick((None, self.axis(shape)))
        return shape and self.moved(f"np.flip({{}}, {axis})", shape, depth, False)

    def transposed(self, shape, depth):
        order = self.dice.sample(range(len(shape)), len(shape))
        source = tuple(shape[order.index(at)] for at in range(len(shape)))
        return shape and self.moved(f"{{}}.transpose({tuple(order)})", source, depth, False)

    def sliced(self, shape, depth):
        source = tuple(n + self.pick((0, 1, 2, n)) for n in shape)
        source = (2, *source) if not shape or self.dice.random() < 0.2 else source
        code = views.view(self.dice, Variable("{}", "", source), shape, self.turns)
        return code and self.moved(code, source, depth, False)

    def reshaped(self, shape, depth):
        source = self.pick([(math.prod(shape),), shape[::-1], (1, *shape[1:], *shape[:1])])
        return shape and self.moved(f"{{}}.reshape({shape})", source, depth, False)

    def padded(self, shape, depth):
        widths = [self.pick(((0, 0), (1, 1), (0, 2), (1, 0))) if n > 2 else (0, 0) for n in shape]
        source = tuple(n - sum(width) for n, width in zip(shape, widths, strict=True))
        mode = self.pick(("", ", constant_values=1", ", 'edge'", ", 'wrap'", ", 'reflect'"))
        return shape and self.moved(f"np.pad({{}}, {widths}{mode})", source, depth)

    def join(self, function, parts, axis):
        self.dice.shuffle(parts)
        dtype = result_type("np.stack([" + "{}, " * len(parts) + "])", *(it.dtype for it in parts))
        return Value(f"np.{function}([{', '.join(it.code for it in parts)}], {axis})", dtype)

    def joined(self, shape, depth):
        axis = self.axis(shape)
        if not shape or shape[axis] < 2:
            return None
        cut = self.pick((1, shape[axis] // 2, self.dice.randrange(1, shape[axis])))
        deep = self.expression(shapes.changed(shape, axis, shape[axis] - cut), depth)
        other = self.expression(shapes.changed(shape, axis, cut), min(depth, 1))
        return self.join("concatenate", [deep, other], axis)

    def stacked(self, shape, depth):
        if not shape or min(shape) > 5:
            return None
        axis = shape.index(min(shape))
        depths = [depth, 1, 0, 0, 0][: shape[axis]]
        parts = [self.expression(shapes.changed(shape, axis), it) for it in depths]
        return self.join("stack", parts, axis)

    def differenced(self, shape, depth):
        axis, count = self.axis(shape), self.pick((1, 1, 2))
        source = shape and shapes.changed(shape, axis, shape[axis] + count)
        return shape and self.moved(f"np.diff({{}}, {count}, {axis})", source, depth)

    def repeated(self, shape, depth):
        axis = self.axis(shape)
        if not shape:
            return None
        count = self.pick([it for it in (2, 3, 4, shape[axis]) if shape[axis] % it == 0])
        counts = shapes.changed((1,) * len(shape), axis, count)
        template = self.pick((f"np.repeat({{}}, {count}, {axis})", f"np.tile({{}}, {counts})"))
        return self.moved(template, shapes.changed(shape, axis, shape[axis] // count), depth)

    def stretched(self, shape, depth):
        source = shapes.broadcast(self.dice, shape)
        return shape and self.moved(f"np.broadcast_to({{}}, {shape})", source, depth, False)

    def indices(self, count, extent):
        """The text of `count` indices that are in range, with repeats and negative ones."""
        roll = self.dice.random()
        if count <= 4 and roll < 0.5:
            return str([self.dice.randrange(-extent, extent) for _ in range(count)])
        if roll < 0.75:
            return f"np.arange({count}) * {self.pick((1, 3, 37))} % {extent}"
        value = cast(self.expression((count,), 1), self.pick(("i8", "i4")))
        return f"{value.code} % {extent}" + self.pick(("", " - 1"))

    def gathered(self, shape, depth):
        axis = self.axis(shape)
        if not shape:
            return None
        extent = self.pick((shape[axis], shape[axis], 5, shape[axis] + 3))
        at = self.indices(shape[axis], extent)
        template = self.pick((f"{{}}[{':, ' * axis}{at}]", f"np.take({{}}, {at}, axis={axis})"))
        return self.moved(template, shapes.changed(shape, axis, extent), depth)

    # Reductions and products

    def scanned(self, shape, depth):
        if not shape:
            return None
        value, name = real(self.expression(shape, depth)), self.pick(("cumsum", "cumsum", "sort"))
        dtype = result_type(f"np.{name}({{}})", value.dtype)
        return Value(f"np.{name}({value.code}, axis={self.axis(shape)})", dtype)

    def reduce(self, value, ndim, axes, keepdims, names=REDUCTIONS):
        name, whole = self.pick(names), len(axes) == ndim
        if name.startswith("arg") and len(axes) > 1 and not whole:
            name = "all"
        value = value if name in SUMS else real(value)
        axis = axes if len(axes) > 1 else axes[0] - self.pick((0, ndim))
        options = [] if whole and (len(axes) > 1 or self.dice.random() < 0.7) else [f"axis={axis}"]
        options += ["keepdims=True"] * keepdims
        dtype = result_type(f"np.{name}({{}})", value.dtype)
        exact = dtype[0] in "biu" and name != "count_nonzero"
        if exact and self.dice.random() < 0.5:
            return Value(f"{value.code}.{name}({', '.join(options)})", dtype)
        return Value(f"np.{name}({', '.join([value.code, *options])})", dtype)

    def moving_stop(self, extent):
        """In a loop, perhaps the text of an extent that changes with `i`, and may start at 0."""
        if not 0 < self.turns <= extent or self.dice.random() < 0.5:
            return ""
        step = self.pick((1, extent // self.turns))
        return self.pick((f"{step} * i", f"{step} * i + 1", f"{extent} - {step} * i"))

    def length(self, shape):
        """An extent for an axis that is reduced away to leave this shape."""
        room = max(self.most // math.prod(shape), 2)
        return min(self.pick((1, 2, 3, 4, 9, 17, 65, *self.frame)), room)

    def reduced(self, shape, depth):
        if ways := shapes.reductions(self.frame).get(shape):
            source, (axes, keepdims) = self.frame, self.pick(ways)
        elif len(shape) < 4 and math.prod(shape) < self.most:
            at = self.dice.randint(0, len(shape))
            source, axes, keepdims = (*shape[:at], self.length(shape), *shape[at:]), (at,), False
        else:
            return None
        self.stop = stop = self.moving_stop(source[-1]) if len(source) - 1 in axes else ""
        value, self.stop = self.expression(source, depth), ""
        return self.reduce(value, len(source), axes, keepdims, ["sum"] if stop else REDUCTIONS)

    def product(self, shape, depth):
        if len(shape) > 3:
            return None
        if len(shape) == 2 and self.dice.random() < 0.4:
            pair = self.expression(shape[:1], depth), self.expression(shape[1:], min(depth, 1))
            return applied("np.outer({0}, {1})", *pair)
        inner = self.length(shape)
        left, right = (*shape[:-1], inner), (inner, *shape[-1:])
        if len(shape) == 1 and self.dice.random() < 0.5:
            left, right = (*shape, inner), (inner,)
        self.stop = "" if shape else self.moving_stop(inner)
        depths = self.pick(((depth, 0), (0, depth)))
        pair, self.stop = [*map(self.expression, (left, right), depths)], ""
        return applied(self.pick(("np.dot", "operator.matmul")) + "({0}, {1})", *pair)
