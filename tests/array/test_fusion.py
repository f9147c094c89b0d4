"""What the counters say of typical programs."""

import os

import numpy as np
import pytest

import anyq
import anyq.numpy as xp
from anyq import fusion


class Cost:
    """What the queue does within a `with` block, which ends by waiting for it."""

    def __init__(self, queue):
        self.queue = queue

    def __enter__(self):
        self.queue.wait()
        self.before = fusion.counters(self.queue)
        return self

    def __exit__(self, *error):
        self.queue.wait()
        after = fusion.counters(self.queue)
        self.launches = after.launches - self.before.launches
        self.stored_bytes = after.stored_bytes - self.before.stored_bytes
        self.compiles = after.compiles - self.before.compiles
        closes = {why: count - self.before.closes[why] for why, count in after.closes.items()}
        self.closes = {why: count for why, count in closes.items() if count}


@pytest.fixture
def queue(device):
    """A queue of its own, which has seen no other test's kernels."""
    return anyq.SyclQueue(device)


@pytest.fixture
def sample(queue):
    """Makes the same random float32 numbers in NumPy and on the device."""
    generator = np.random.default_rng(0)

    def sample(*shape):
        values = generator.uniform(1, 2, shape).astype("f4")
        return values, xp.asarray(values, sycl_queue=queue)

    return sample


def assert_close(got, expected, atol=0):
    np.testing.assert_allclose(xp.asnumpy(got), expected, rtol=1e-5, atol=atol)


def test_a_stencil_step_is_one_launch(queue, sample):
    def step(new, u):
        new[1:-1, 1:-1] = u[1:-1, 1:-1] + 0.25 * (
            u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:]
        )

    (a, x), (b, y) = sample(66, 66), sample(66, 66)
    with Cost(queue) as cost:
        for _ in range(5):
            step(y, x)
            x, y = y, x
            step(b, a)
            a, b = b, a
    assert (cost.launches, cost.stored_bytes) == (5, 5 * 64 * 64 * 4)
    assert cost.closes == {"overlap": 4, "flush": 1}
    assert_close(x, a)


def test_a_distance_stores_two_numbers(queue, sample):
    (a, x), (b, y) = sample(100_000), sample(100_000)
    with Cost(queue) as cost:
        distance = xp.sqrt(xp.sum((x - y) ** 2))
    assert (cost.launches, cost.stored_bytes) == (2, 8)
    assert_close(distance, np.sqrt(np.sum((a - b) ** 2)))


def test_nearest_centres_store_no_differences(queue, sample):
    def labelled(np, points, centres):
        return np.argmin(((points[:, None] - centres) ** 2).sum(axis=-1), axis=1)

    (points, x), (centres, c) = sample(400, 8), sample(10, 8)
    with Cost(queue) as cost:
        labels = labelled(xp, x, c)
    assert (cost.launches, cost.stored_bytes) == (2, 400 * 10 * 4 + 400 * 8)
    np.testing.assert_array_equal(xp.asnumpy(labels), labelled(np, points, centres))


def softmax(np, x):
    e = np.exp(x - x.max(axis=1, keepdims=True))
    return e / e.sum(axis=1, keepdims=True)


def layer_norm(np, x):
    centred = x - x.mean(axis=1, keepdims=True)
    return centred / np.sqrt((centred**2).mean(axis=1, keepdims=True) + 1e-5) * x[0]


def forces(np, x):
    dx, dy = x[:, 0] - x[:, :1], x[:, 1] - x[:, 1:2]
    pull = 1 / (dx * dx + dy * dy + 1)
    return np.stack([(pull * dx).sum(axis=1), (pull * dy).sum(axis=1)], axis=1)


def nearest(np, x):
    return ((x[:, None, :4] - x[:50, :4]) ** 2).sum(axis=2).argmin(axis=1)


def less_the_mirrored_row(np, x):
    return x - x.sum(axis=1, keepdims=True)[::-1]


@pytest.mark.parametrize("program", [softmax, layer_norm, forces, nearest, less_the_mirrored_row])
def test_work_on_the_same_rows_is_one_launch(device, queue, sample, program, monkeypatch):
    monkeypatch.setenv("ANYQ_TEST_GPU_KERNELS", "1")
    a, x = sample(203, 300)
    with Cost(queue) as cost:
        result = program(xp, x)
    assert cost.launches == (2 if program is less_the_mirrored_row else 1)
    if device.backend == anyq.backend_type.native_cpu and cost.launches == 1:
        assert cost.stored_bytes == result.nbytes
    assert_close(result, program(np, a), atol=1e-4)
    with fusion.disabled():
        assert xp.asnumpy(program(xp, x)).tobytes() == xp.asnumpy(result).tobytes()


def test_black_scholes_is_one_kernel_that_stores_only_the_price(queue, sample):
    def normal(np, d):
        k = 1 / (1 + 0.2316419 * np.abs(d))
        series = 1.330274429
        for coefficient in (-1.821255978, 1.781477937, -0.356563782, 0.31938153):
            series = coefficient + k * series
        tail = 0.3989422804 * np.exp(-0.5 * d * d) * k * series
        return np.where(d > 0, 1 - tail, tail)

    def price(np, spot, strike, years, rate=0.02, volatility=0.3):
        spread = volatility * np.sqrt(years)
        d = (np.log(spot / strike) + (rate + 0.5 * volatility**2) * years) / spread
        return spot * normal(np, d) - strike * np.exp(-rate * years) * normal(np, d - spread)

    on_host, on_device = zip(*(sample(10_000) for _ in range(3)), strict=True)
    with Cost(queue) as cost:
        prices = price(xp, *on_device)
    assert (cost.launches, cost.stored_bytes) == (1, prices.nbytes)
    assert_close(prices, price(np, *on_host), atol=1e-5)


def test_a_warm_loop_compiles_nothing_for_new_scalars_and_sizes(queue, sample):
    def step(size, scale):
        a, x = sample(size)
        assert_close(xp.sum(xp.exp(x * scale) + scale), np.sum(np.exp(a * scale) + scale))

    step(3000, 0.5)
    with Cost(queue) as cost:
        for turn in range(1, 20):
            step(3000 + 1237 * turn, 1 / turn)
    assert (cost.launches, cost.compiles) == (19, 0)


def test_a_long_loop_settles_on_a_fixed_set_of_kernels(queue, sample):
    def turns(np, x, count):
        for turn in range(count):
            x = np.minimum(np.sqrt(np.abs(x * x - turn) + 1), 9) * 0.5
        return x

    a, x = sample(1000)
    x = turns(xp, x, 100)
    with Cost(queue) as cost:
        x = turns(xp, x, 700)
    # Only the first and the last kernel of a run can be new.
    assert cost.compiles <= 2
    assert 700 * 7 / 96 <= cost.closes["cap"] <= 700 * 7 / 24
    assert_close(x, turns(np, turns(np, a, 100), 700))


def test_the_switch_launches_each_operation(queue, sample):
    a, x = sample(1000)
    with Cost(queue) as cost, fusion.disabled():
        y = (x + 1) * x
    assert fusion.is_enabled()
    assert cost.closes == {"disabled": 2}
    assert_close(y, (a + 1) * a)


def test_more_than_two_to_the_31_elements(device, queue):
    size = 2**31 + 1024
    if device.is_cpu and not os.environ.get("ANYQ_TEST_HUGE"):
        pytest.skip("minutes on a CPU without optimisation; set ANYQ_TEST_HUGE=1")
    if min(device.global_mem_size // 4, device.max_mem_alloc_size) < size:
        pytest.skip(f"{device.filter_string} has too little memory")
    x = xp.zeros(size, dtype="u1", sycl_queue=queue)
    x[-3] = 5
    x += 1
    with Cost(queue) as cost:
        total = xp.sum(x * 2)
    assert (int(total), cost.stored_bytes) == (2 * size + 10, 8)
    assert int(xp.argmax(x)) == size - 3
    assert xp.asnumpy(x[xp.asarray([0, size - 3], sycl_queue=queue)]).tolist() == [1, 6]
