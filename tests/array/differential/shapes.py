"""Shapes on both sides of the sizes at which the work is done in another way.

Tiles, leaves of sums, strips, pipelines and the bound on work that runs at once all change at
powers of two, of the whole size or of one extent. Sharing between threads depends on the cost of a
formula too, so other sizes are spread between those.
"""

import functools
import itertools
import math

# How often the size is near each power of two, from 2**0. Large programs are slow, and so rare.
WEIGHTS = [1, 1, 2, 3, 3, 4, 5, 6, 14, 17, 15, 10, 6, 4, 3, 1.5, 0.6, 0.3]
LARGEST = len(WEIGHTS) - 1


def near(dice, power):
    if dice.random() < 0.3:
        return int(2 ** (power + dice.random() - 0.3)) or 1
    return max(2**power + dice.choice((-1, 0, 1, 1)), 1)


def frame(dice, least):
    """The shape of most of a program's work, with about `2**least` elements or more."""
    [power] = dice.choices(range(least, LARGEST + 1), WEIGHTS[least:])
    extents = []
    for _ in range(dice.choice((0, 0, 0, 1, 1, 1, 1, 1, 2, 2, 3))):
        part = dice.randint(0, power) if dice.random() < 0.6 else min(power, dice.randint(1, 2))
        extents.append(near(dice, part))
        power = max(power - round(math.log2(extents[-1])), 0)
    extents.append(near(dice, power))
    if dice.random() < 0.4:
        dice.shuffle(extents)
    return tuple(extents)


def small(dice, shape):
    """A corner of the shape."""
    return tuple(min(n, dice.choice((1, 2, 3, 8, 17))) for n in shape)


def broadcast(dice, shape):
    """A shape that broadcasts to this one: none, one element, a row, a column and so on."""
    roll = dice.random()
    if roll < 0.3 or not shape:
        return ()
    if roll < 0.45:
        return (1,) * dice.randint(1, len(shape))
    if roll < 0.7:
        return (*shape[:-1], 1)
    if roll < 0.85:
        return shape[1:]
    return tuple(dice.choice((1, n)) for n in shape)


def changed(shape, axis, *extents):
    """The shape with these extents in place of one."""
    return (*shape[:axis], *extents, *shape[axis + 1 :])


@functools.lru_cache(64)
def reductions(shape):
    """For each shape that a reduction of this one can have, its `(axes, keepdims)`."""
    ways = {}
    for count in range(1, len(shape) + 1):
        for axes in itertools.combinations(range(len(shape)), count):
            kept = tuple(1 if at in axes else n for at, n in enumerate(shape))
            dropped = tuple(n for at, n in enumerate(shape) if at not in axes)
            ways.setdefault(kept, []).append((axes, True))
            ways.setdefault(dropped, []).append((axes, False))
    return ways
