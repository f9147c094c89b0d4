"""Indexing that cuts a wanted shape out of an array."""

import math
from typing import NamedTuple


class Variable(NamedTuple):
    name: str
    dtype: str
    shape: tuple
    writable: bool = True
    contiguous: bool = False
    """Whether it is sure to be in C order, so that a reshape of it is a view in any library."""


def offset(dice, slack, turns):
    """A number up to `slack`, or in a loop of `turns` the text of one that moves with `i`.

    Most are near an end, so that reads often meet earlier writes.
    """
    moves = 0 < turns <= slack + 1 and dice.random() < 0.7
    slack -= turns - 1 if moves else 0
    roll = dice.random()
    at = int(dice.random() * (min(slack, 2) + 1 if roll < 0.85 else slack + 1))
    at = slack - at if roll < 0.15 else at
    if not moves:
        return at
    return f"{at + turns - 1} - i" if dice.random() < 0.25 else f"i + {at}"


def element(dice, extent, turns):
    at = offset(dice, extent - 1, turns)
    return str(at - extent if isinstance(at, int) and dice.random() < 0.2 else at)


def run(dice, extent, count, turns):
    """A slice of `count` elements out of `extent`."""
    roll = dice.random()
    if count == extent:
        return "::-1" if roll < 0.06 else ":"
    step = dice.choice((2, 2, 3)) if roll < 0.25 else 1
    step = step if (count - 1) * step < extent else 1
    span = (count - 1) * step + 1
    start = offset(dice, extent - span, turns)
    if isinstance(start, str):
        return f"{start}:{start} + {span}:{step}"
    if dice.random() < 0.08:
        return f"{start + span - 1}:{start - 1 if start else ''}:{-step}"
    return f"{start}:{start + span}" + (f":{step}" if step > 1 else "")


def view(dice, variable, shape, turns=0):
    """The text of a part of the variable that has this shape, or None if this try found none.

    For the shape `()` it may be an element, which is no view.
    """
    name, extents = variable.name, variable.shape
    if extents == shape and (not shape or dice.random() < 0.7):
        return name
    if not extents:
        return None
    wanted = [n for n in shape if n > 1 or len(extents) >= len(shape)]
    if len(wanted) > len(extents):
        return reshaped(dice, variable, shape, turns)
    axes = range(len(extents) - len(wanted), len(extents))
    if dice.random() < 0.25:
        axes = dice.sample(range(len(extents)), len(wanted))
    counts = dict(zip(axes, wanted, strict=True))
    for axis, count in counts.items():
        if extents[axis] < count:
            return reshaped(dice, variable, shape, turns)
    index = [
        run(dice, n, counts[axis], turns) if axis in counts else element(dice, n, turns)
        for axis, n in enumerate(extents)
    ]
    if not wanted and (shape or dice.random() < 0.25):
        index.append("...")
    code = f"{name}[{', '.join(index)}]"
    if (order := sorted(axes)) != list(axes):
        code += ".T" if len(order) == 2 else f".transpose({tuple(map(order.index, axes))})"
    if len(wanted) < len(shape):
        code += f"[{', '.join(':' if n > 1 else 'None' for n in shape)}]"
    return code


def reshaped(dice, variable, shape, turns):
    size, count = math.prod(variable.shape), math.prod(shape)
    if not variable.contiguous or size < count:
        return None
    return f"{variable.name}.reshape(-1)[{run(dice, size, count, turns)}].reshape({shape})"
