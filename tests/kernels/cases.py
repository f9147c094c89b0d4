"""The arguments of each kernel in `portable/`, and NumPy's answer to them.

A case takes `pick(small, large)`, which chooses between a size for tests and one that fills a GPU.
Ranges are in SYCL's order, as NumPy's shapes are. The kernel's output is its last array.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import anyq

f32, i32, u32 = np.float32, np.int32, np.uint32


@dataclass
class Case:
    arguments: list
    size: tuple
    group: tuple
    oracle: Callable
    tolerance: float = 0  # as a share of the largest answer
    outliers: float = 0  # the share of answers that rounding may send down another branch
    options: str = ""

    def check(self, got, expected):
        assert got.shape == expected.shape
        if self.tolerance:
            wrong = ~(abs(got - expected) <= self.tolerance * abs(expected).max())
        else:
            wrong = got != expected
        assert wrong.mean() <= self.outliers, (
            f"{wrong.sum()} of {wrong.size} differ: {got[wrong][:5]}, not {expected[wrong][:5]}"
        )


CASES = {}


def case(function):
    CASES[function.__name__] = function
    return function


def source(name):
    return (Path(__file__).parent / "portable" / f"{name}.cl").read_text(encoding="utf-8")


def reals(rng, *shape):
    return rng.random(shape, f32)


def bits(rng, dtype, *shape):
    return rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)


@case
def saxpy(rng, pick):
    n = pick(1024, 1 << 25)
    x, y = reals(rng, 2, n)
    return Case([f32(1.5), x, y], (n,), (256,), lambda: 1.5 * x + y, 1e-6)


@case
def matmul(rng, pick):
    n = pick(48, 2048)
    a, b = reals(rng, 2, n, n)
    arguments = [a, b, np.zeros_like(a), i32(n)]
    return Case(arguments, (n, n), (16, 16), lambda: a @ b, 1e-5, options="-D TILE=16")


@case
def reduce(rng, pick):
    groups = pick(4, 2048)
    x = reals(rng, pick(3, 32), groups, 256, 4)
    arguments = [x, np.zeros(groups, f32), u32(x.size // 4), anyq.WorkGroupMemory(1024)]
    return Case(arguments, (groups * 256,), (256,), lambda: x.sum((0, 2, 3), float), 1e-5)


@case
def scan(rng, pick):
    x = rng.integers(-99, 99, (pick(4, 1 << 17), 256), i32)
    arguments = [x, np.zeros_like(x), anyq.WorkGroupMemory(1024), anyq.WorkGroupMemory(1024)]
    return Case(arguments, (x.size,), (256,), lambda: x.cumsum(1))


@case
def histogram(rng, pick):
    x = bits(rng, np.uint8, pick(10_000, 1 << 28))
    arguments = [x, np.zeros(256, u32), u32(x.size // 4)]
    return Case(arguments, (pick(3, 2048) * 256,), (256,), lambda: np.bincount(x, minlength=256))


@case
def stencil(rng, pick):
    x = reals(rng, *pick((6, 8, 32), (256, 256, 512)))

    def oracle():
        edged = np.pad(x, 1, "edge")
        around = sum(np.roll(edged, step, axis) for step in (1, -1) for axis in range(3))
        return around[1:-1, 1:-1, 1:-1] - 6 * x

    return Case([x, np.zeros_like(x)], x.shape, (2, 4, 32), oracle, 1e-5)


@case
def nbody(rng, pick):
    bodies = reals(rng, pick(256, 1 << 16), 4)

    def oracle():
        offsets = (bodies[None] - bodies[:, None]) * [1, 1, 1, 0]
        weights = bodies[:, 3] * ((offsets**2).sum(2) + 0.01) ** -1.5
        return (offsets * weights[..., None]).sum(1)

    arguments = [bodies, np.zeros_like(bodies), f32(0.01), anyq.WorkGroupMemory(128 * 16)]
    return Case(arguments, (len(bodies),), (128,), oracle, 1e-4)


@case
def sharpen(rng, pick):
    image = bits(rng, np.uint8, *pick((16, 64), (4096, 8192)), 4)

    def oracle():
        p = np.pad(image.astype(float), ((1, 1), (1, 1), (0, 0)), "edge")
        around = p[:-2, 1:-1] + p[2:, 1:-1] + p[1:-1, :-2] + p[1:-1, 2:]
        return np.rint(2.0 * image - around / 4).clip(0, 255)

    return Case([image, np.zeros_like(image)], image.shape[:2], (8, 32), oracle)


@case
def transpose(rng, pick):
    x = reals(rng, *pick((32, 48), (4096, 8192)))
    return Case([x, np.zeros(x.T.shape, f32)], x.shape, (16, 16), lambda: x.T)


@case
def black_scholes(rng, pick):
    n = pick(512, 1 << 24)
    s, k, t = reals(rng, 3, n) + f32(0.5)

    def oracle():
        normal = np.vectorize(lambda x: math.erfc(-x / math.sqrt(2)) / 2)
        spread, owed = 0.3 * np.sqrt(t), k * np.exp(-0.02 * t)
        d = np.log(s / owed) / spread + spread / 2
        call = s * normal(d) - owed * normal(d - spread)
        return np.stack([call, owed * normal(spread - d) - s * normal(-d)], 1)

    market = anyq.RawKernelArg(np.array([0.02, 0.3], f32).tobytes())
    return Case([s, k, t, market, np.zeros((n, 2), f32)], (n,), (256,), oracle, 1e-5)


@case
def mandelbrot(rng, pick):
    n, most = pick(64, 4096), 200

    def oracle():
        cy, cx = np.indices((n, n), f32) * f32(3 / n) - np.array([1.5, 2], f32)[:, None, None]
        x, y, steps = np.zeros((3, n, n), f32)
        for _ in range(most):
            live = x * x + y * y <= 4
            steps += live
            x, y = np.where(live, [x * x - y * y + cx, 2 * x * y + cy], [x, y])
        return steps

    return Case([np.zeros((n, n), np.uint16), f32(3 / n), i32(most)], (n, n), (8, 32), oracle)


@case
def spmv(rng, pick):
    n = pick(512, 1 << 21)
    lengths = rng.integers(0, 16, n)
    starts = np.append(0, lengths.cumsum()).astype(i32)
    columns, values, x = rng.integers(0, n, starts[-1], i32), reals(rng, starts[-1]), reals(rng, n)

    def oracle():
        return np.bincount(np.arange(n).repeat(lengths), values * x[columns], n)

    return Case([starts, columns, values, x, np.zeros_like(x)], (n,), (256,), oracle, 1e-5)


@case
def bitonic(rng, pick):
    keys = bits(rng, u32, pick(3, 1 << 16), 256)
    return Case([keys, np.zeros_like(keys)], (keys.size // 2,), (128,), lambda: np.sort(keys))


@case
def kmeans(rng, pick):
    n = pick(512, 1 << 22)
    points, centres = (rng.integers(0, 50, (rows, 8), np.uint8).astype(f32) for rows in (n, 64))

    def oracle():
        return ((points[:, None] - centres) ** 2).sum(2).argmin(1)

    return Case([points, centres, i32(64), np.zeros(n, i32)], (n,), (256,), oracle)


@case
def philox(rng, pick):
    n = pick(512, 1 << 24)

    def oracle():
        a, b, c, d = np.arange(n, dtype=np.uint64), *np.zeros((3, n), np.uint64)
        for i in range(10):
            p, q = a * 0xD2511F53, c * 0xCD9E8D57
            words = [q >> 32 ^ b ^ (7 + i * 0x9E3779B9), q, p >> 32 ^ d ^ (i * 0xBB67AE85), p]
            a, b, c, d = np.array(words) & 0xFFFFFFFF
        return np.stack([a, b, c, d], 1)

    return Case([np.zeros((n, 4), u32), u32(7)], (n,), (256,), oracle)


@case
def chacha(rng, pick):
    blocks = bits(rng, u32, pick(256, 1 << 21), 16)

    def oracle():
        x = blocks.T.copy()
        for slant in [0, 1] * 10:
            a, b, c, d = (4 * row + (np.arange(4) + slant * row) % 4 for row in range(4))
            for p, q, r, turn in (a, b, d, 16), (c, d, b, 12), (a, b, d, 8), (c, d, b, 7):
                x[p] += x[q]
                x[r] = (x[r] ^ x[p]) << turn | (x[r] ^ x[p]) >> (32 - turn)
        return x.T + blocks

    return Case([blocks, np.zeros_like(blocks)], (len(blocks),), (128,), oracle)


@case
def softmax(rng, pick):
    x = reals(rng, *pick((5, 300), (1 << 14, 2048))) * 8

    def oracle():
        return np.exp(x) / np.exp(x).sum(1, keepdims=True)

    return Case([x, np.zeros_like(x), i32(x.shape[1])], (len(x) * 128,), (128,), oracle, 1e-5)


@case
def fft(rng, pick):
    x = (reals(rng, pick(3, 1 << 16), 512) - f32(0.5)).view(np.complex64)
    return Case([x, np.zeros_like(x)], (x.size // 2,), (128,), lambda: np.fft.fft(x), 1e-5)


@case
def life(rng, pick):
    cells = bits(rng, np.uint8, *pick((16, 64), (8192, 8192))) & 1

    def oracle():
        around = sum(np.roll(cells, (y - 1, x - 1), (0, 1)) for y, x in np.ndindex(3, 3)) - cells
        return (around == 3) | (around == 2) & (cells == 1)

    return Case([cells, np.zeros_like(cells)], cells.shape, (8, 32), oracle)


@case
def raycast(rng, pick):
    n = pick(64, 4096)
    # A float3 takes four floats, and the structure is padded to eight.
    spheres = (
        reals(rng, 32, 8) * [6, 6, 4, 0, 0.5, 0, 0, 0] + [-3, -3, 6, 0, 0.2, 0, 0, 0]
    ).astype(f32)

    def oracle():
        y, x = np.indices((n, n)) / n - 0.5
        rays = np.stack([x, y, np.ones_like(x)], 2) / np.sqrt(x * x + y * y + 1)[..., None]
        centres = spheres[:, :3].astype(float)
        along = rays @ centres.T
        inside = spheres[:, 4] ** 2 - (centres**2).sum(1) + along**2
        return np.where(inside > 0, along - np.sqrt(abs(inside)), 100).min(2)

    return Case([spheres, i32(32), np.zeros((n, n), f32)], (n, n), (8, 32), oracle, 1e-5, 1e-3)


@case
def half_relu(rng, pick):
    x = (reals(rng, pick(1024, 1 << 25)) - f32(0.5)).astype(np.float16)

    def oracle():
        return np.where(x < 0, (x * f32(0.1)).astype(np.float16), x)

    return Case([x, np.zeros_like(x)], (x.size // 4,), (256,), oracle)


@case
def search(rng, pick):
    table = np.sort(bits(rng, np.int64, pick(1000, 1 << 20)))
    keys = bits(rng, np.int64, pick(512, 1 << 23))
    arguments = [table, u32(table.size), keys, np.zeros(keys.size, u32)]
    return Case(arguments, keys.shape, (256,), lambda: np.searchsorted(table, keys))


@case
def fir(rng, pick):
    n = pick(512, 1 << 25)
    signal, taps = reals(rng, n + 31), reals(rng, 32)
    arguments = [signal, taps, np.zeros(n, f32)]
    return Case(arguments, (n,), (128,), lambda: np.correlate(signal, taps), 1e-5)


@case
def kepler(rng, pick):
    angles = rng.random(pick(512, 1 << 23)) * 6
    arguments = [angles - 0.4 * np.sin(angles), np.float64(0.4), np.zeros_like(angles)]
    return Case(arguments, angles.shape, (256,), lambda: angles, 1e-13)


@case
def waves(rng, pick):
    t = reals(rng, pick(512, 1 << 24))

    def oracle():
        k = np.arange(1, 33)[:, None]
        return (np.sin(0.1 * k * t) * np.exp(-0.05 * k * t) / (k + t)).sum(0)

    return Case([t, np.zeros_like(t)], t.shape, (256,), oracle, 1e-3)


@case
def hamming(rng, pick):
    n = pick(512, 1 << 22)
    prints, known = bits(rng, np.uint8, n, 16), bits(rng, np.uint8, 64, 16)

    def oracle():
        return np.unpackbits(prints[:, None] ^ known, axis=2).sum(2).min(1)

    return Case([prints, known, i32(64), np.zeros(n, np.uint8)], (n,), (256,), oracle)
