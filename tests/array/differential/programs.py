"""Writes whole programs: names that are kept or dropped, writes, loops, reads and exports.

A program is Python text, which uses the names of `runner.PRELUDE`.
"""

import math
import random

from ... import single
from . import shapes, views
from .expressions import Expressions
from .operations import Value, cast, real, result_type
from .views import Variable

DEPTHS = (1, 1, 2, 2, 3, 3, 4, 6, 8, 12, 14, 20)
UPDATES = {"+=": "add", "-=": "subtract", "*=": "multiply", "/=": "divide", "^=": "bitwise_xor"}


def write(seed, device=None, least=0):
    """The program of a seed, with about `2**least` elements or more in most of its work.

    It asks for nothing that the device lacks. Without fp64 it is the same program in other types:
    it stays valid, since single precision stands for double in every promotion too.
    """
    exports = device is None or device.has_aspect_usm_shared_allocations
    text = Program(random.Random(seed), exports, least).text()
    return text if device is None or device.has_aspect_fp64 else single.spelled(text)


class Program(Expressions):
    def __init__(self, dice, exports, least):
        super().__init__(dice, least)
        optional = [self.masked, self.scatter, self.several, self.rebind, self.look, self.out]
        self.repeatable = [self.compute] * 2 + [self.assign, self.update] * dice.choice((0, 1, 2))
        self.repeatable += self.some([*optional, self.dwell], 0.35)
        self.statements = [*self.repeatable, self.drop]
        self.statements += self.some([self.loop, self.loop, self.alias, self.drop], 0.5)
        self.exported = None
        for _ in range(dice.randint(1, 3)):
            margin = self.pick((0, 0, 0, 2, 2, 5))
            self.new_input(tuple(n + min(margin, n // 3) for n in self.frame))
        if dice.random() < 0.06 and exports:  # few have any, since exposed memory does not fuse
            self.exportable = self.new_input(self.frame, "shared")
            self.statements += [self.export] * 3

    def text(self):
        # The longest fill more than one kernel.
        budget = self.pick((10, 15, 20, 25, 30, 40)) if self.dice.random() < 0.97 else 200
        while self.nodes < budget:
            self.statement(self.statements)
        return "\n".join(self.inputs + self.lines)

    def statement(self, kinds):
        """Writes one, and then drops most of the temporaries that it named."""
        self.nodes += 1
        before = {it.name for it in self.variables}
        self.pick(kinds)()
        self.favourite = None
        for variable in [it for it in self.variables if it.name[0] == "t"]:
            if variable.name not in before and self.dice.random() < 0.7:
                self.forget(variable)

    def forget(self, variable):
        self.variables.remove(variable)
        self.emit(f"del {variable.name}")

    def depth(self):
        return self.pick(DEPTHS[:8] if self.turns else DEPTHS)

    def piece(self, shape):
        """The shape, or that of its inside, a row, a column, a corner or an element."""
        roll = self.dice.random()
        if roll < 0.5 or not shape:
            return shape
        if roll < 0.62:
            return tuple(n - 2 if n > 2 else n for n in shape)
        if roll < 0.8:
            return shapes.changed(shape, self.pick((0, self.axis(shape))))
        return shapes.small(self.dice, shape) if roll < 0.88 else ()

    # Names

    def compute(self):
        shape = self.frame if self.dice.random() < 0.5 else self.piece(self.frame)
        self.define("v", self.expression(shape, self.depth()), shape)

    def several(self):
        """Reductions of one temporary."""
        whole = self.define("t", self.expression(self.frame, self.depth()), self.frame)
        value, ways = Value(whole.name, whole.dtype), list(shapes.reductions(self.frame).items())
        shape, choices = self.pick(ways)
        for _ in range(self.dice.randint(2, 3)):
            self.define("v", self.reduce(value, len(self.frame), *self.pick(choices)), shape)
            if self.dice.random() < 0.3:
                shape, choices = self.pick(ways)

    def rebind(self):
        """Gives a name a new value, which in a loop the next turn reads."""
        if named := [it for it in self.variables if it.name[0] == "v"]:
            old = self.favourite = self.pick(named)
            value = self.apply(Value(old.name, old.dtype), self.expression(old.shape, self.depth()))
            value = value if value.dtype == old.dtype else cast(value, old.dtype)
            self.emit(f"{old.name} = {value.code}")

    def alias(self):
        target, shape, dtype = self.target()
        if shape or target.endswith("...]"):
            self.variables.append(Variable(f"w{next(self.numbers)}", dtype, shape))
            self.emit(f"{self.variables[-1].name} = {target}")

    def drop(self):
        """Most results that are dropped are first used, so that they are not dead code."""
        variable = self.pick(self.variables)
        if len(self.variables) > 2:
            value = Value(variable.name, variable.dtype)
            if self.dice.random() < 0.8:
                self.define("v", self.apply(value, self.side(variable.shape, 2)), variable.shape)
            self.forget(variable)

    def look(self):
        shape = self.piece(self.frame)
        self.emit(f"look({self.expression(shape, self.pick((0, 0, 2))).code})")

    def dwell(self):
        """Reads one array's elements often enough that a GPU's may move to the host."""
        if arrays := [it for it in self.variables if it.writable and it.shape]:
            name, _, shape, *_ = self.favourite = self.pick(arrays)
            to, source = (
                ", ".join(views.element(self.dice, n, self.turns) for n in shape) for _ in "ab"
            )
            line = self.pick((f"{name}[{to}] = {name}[{source}]", f"{name}[{source}]"))
            self.emit(f"for _ in range({self.pick((2, 3, 4, 12))}): {line}")

    def export(self):
        variable = self.exportable
        if self.exported:
            line = self.pick(("e[...] = e[::-1].copy()", "e[0] = 1", "look(e)", "del e"))
            self.exported = line != "del e"
            self.emit(line)
        elif variable in self.variables:
            part = views.view(self.dice, variable, self.piece(variable.shape) or variable.shape)
            self.exported = True
            self.emit(f"e = numpy.asarray(memoryview({part or variable.name}))")

    # Writes

    def target(self, least_axes=0):
        """The text, shape and dtype of something to write to. Reads will favour its variable."""
        writable = [it for it in self.variables if it.writable and len(it.shape) >= least_axes]
        variable = self.favourite = self.pick(writable or [self.new_input(self.frame)])
        fits = len(variable.shape) == len(self.frame) and self.dice.random() < 0.6
        shape = self.piece(self.frame if fits else variable.shape)
        code = len(shape) >= least_axes and views.view(self.dice, variable, shape, self.turns)
        return (code, shape, variable.dtype) if code else (variable[0], variable[2], variable[1])

    def source(self, shape, dtype, depth):
        """A value to write. NumPy converts some on the way with a warning, or by other rules."""
        shape = shapes.broadcast(self.dice, shape) if self.dice.random() < 0.15 else shape
        value = self.expression(shape, depth)
        if dtype[0] in "iu" and value.dtype != dtype and (value.dtype[0] in "fc" or not shape):
            return cast(value, dtype)
        return value if dtype[0] == "c" else real(value)

    def place(self):
        """As `target`, but the text can stand before `=`, and its last extent may depend on `i`."""
        code, shape, dtype = self.target()
        self.stop = self.moving_stop(shape[-1]) if shape else ""
        code = self.shortened(code, shape)
        return code if code.endswith("]") else f"{code}[...]", shape, dtype

    def assign(self):
        code, shape, dtype = self.place()
        depth = self.pick((0, self.depth(), self.depth()))
        value = self.source(shape, dtype, depth) if self.dice.random() < 0.9 else Value("1", "2")
        self.stop = ""
        may_overlap = len(shape) == 1 and not value.fresh
        self.emit(f"{code} = read_first({value.code})" if may_overlap else f"{code} = {value.code}")

    def operation(self, dtype, value):
        """An exact update that NumPy allows for this dtype, and its operand."""
        sign = self.pick(("+=", "+=", "-=", "*=", "/=" if dtype[0] == "f" else "^="))
        if dtype[0] in "bc":
            sign = "^=" if dtype[0] == "b" else self.pick(("+=", "-="))
        allowed = result_type(
            f"np.{UPDATES[sign]}({{0}}, {{1}}, out={{0}}.copy())", dtype, value[1]
        )
        value = value if allowed else cast(value, dtype)
        return sign, f"abs({value.code}) + 1" if sign == "/=" else value.code

    def update(self):
        code, shape, dtype = self.place()
        depth = self.pick((0, self.depth(), self.depth()))
        sign, value = self.operation(dtype, self.source(shape, dtype, depth))
        self.stop = ""
        self.emit(f"{code.removesuffix('[...]') if code.count('.') == 3 else code} {sign} {value}")

    def out(self):
        code, shape, dtype = self.target(1)
        sign, value = self.operation(dtype, self.source(shape, dtype, self.depth()))
        first = self.pick((code, views.view(self.dice, self.favourite, shape, self.turns) or code))
        where = f", where={self.mask(shape, 1).code}" if self.dice.random() < 0.3 else ""
        self.emit(f"np.{UPDATES[sign]}({first}, {value}, out={code}{where})")

    def masked(self):
        """How many a mask selects is not known, so they only meet others that it selects."""
        code, shape, dtype = self.target(1)
        mask = self.define("t", self.mask(shape, self.pick((0, 1, 3))), shape).name
        other = self.expression(shape, self.pick((0, 1, 3)))
        chosen = self.apply(Value(f"{other.code}[{mask}]", other.dtype), self.number(other.dtype))
        roll = self.dice.random()
        if roll < 0.3:
            self.emit(f"{code}[{mask}] = {self.pick(('0', '1', self.source((), dtype, 1).code))}")
        elif roll < 0.55:
            self.emit(f"{code}[{mask}] = {cast(chosen, dtype).code}")
        elif roll < 0.7:
            self.emit("{}[{}] {} {}".format(code, mask, *self.operation(dtype, chosen)))
        elif roll < 0.85:
            self.define("v", self.reduce(chosen, 1, (0,), False, ["sum"]), ())
        else:
            self.emit(f"look({chosen.code})")

    def scatter(self):
        code, shape, dtype = self.target(1)
        axis = self.axis(shape)
        count = self.pick((1, 3, 32, shape[axis]))
        count = count if count * math.prod(shape) <= self.most * shape[axis] else 1
        code += f"[{':, ' * axis}{self.indices(count, shape[axis])}]"
        value = self.source(shapes.changed(shape, axis, count), dtype, self.pick((0, 1, 3)))
        sign, text = self.operation(dtype, value) if self.dice.random() < 0.3 else ("=", value.code)
        self.emit(f"{code} {sign} {text}")

    def loop(self):
        """The same statements again, with other offsets, extents and scalars."""
        turns = self.pick((2, 3, 3, 4, 6))
        if math.prod(self.frame) < 2000 and self.dice.random() < 0.1:
            turns = 20
        if self.dice.random() < 0.25:
            shape = self.pick(((), (), shapes.broadcast(self.dice, self.frame)[1:]))
            items, name = self.leaf((turns, *shape)), f"c{next(self.numbers)}"
            self.emit(f"for i, {name} in enumerate({items.code}):")
            self.variables.append(Variable(name, items.dtype, shape, writable=False))
        else:
            self.emit(f"for i in range({turns}):")
        self.turns, before, length = turns, self.nodes, len(self.lines)
        for _ in range(self.pick((1, 1, 2, 3))):
            self.statement([*self.repeatable, self.assign, self.update, self.rebind])
        if len(self.lines) == length:
            self.assign()
        self.turns = 0
        self.nodes += self.nodes - before
