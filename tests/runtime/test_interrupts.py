"""Ctrl-C while `native_cpu` computes."""

import pytest

PRELUDE = """
    import contextlib, gc, signal, threading, time, numpy
    import anyq.numpy as xp
    signal.signal(signal.SIGINT, signal.default_int_handler)

    @contextlib.contextmanager
    def ctrl_c(after=0.05):
        timer = threading.Timer(after, signal.raise_signal, [signal.SIGINT])
        with contextlib.suppress(KeyboardInterrupt):
            timer.start()
            yield
            while True:
                time.sleep(0.01)

    def repeated(*shape, dtype=float):
        return xp.broadcast_to(xp.asarray(numpy.ones(shape[-1], dtype)), shape)
"""


@pytest.fixture
def on_cpu(python):
    return lambda code: python(PRELUDE + code, ONEAPI_DEVICE_SELECTOR="native_cpu:*")


# Each takes a thread a minute or more.
ENDLESS = {
    "convolve": "xp.convolve(xp.ones(4 * 10**6, 'f2'), xp.ones(40_000, 'f2'))",
    "sum": "xp.sin(xp.tan(xp.exp(repeated(400_000, 100_000))) ** 1.7).sum()",
    "product": "repeated(1000, 10**7) @ repeated(1000, 10**7).T",
    "stack": "repeated(400, 100, 10**7) @ repeated(400, 100, 10**7).mT",
    "integers": "repeated(2000, 10**6, dtype='i8') @ repeated(2000, 10**6, dtype='i8').T",
    "vector": "repeated(10**8, 50_000) @ xp.ones(50_000)",
}


@pytest.mark.parametrize("work", ENDLESS.values(), ids=ENDLESS)
def test_long_work_stops_and_the_queue_goes_on(on_cpu, work):
    code = f"""
    with ctrl_c(0.5):
        ({work}).flat[0].item()
        print("finished")
    gc.collect()  # The traceback holds the result.
    print(int(xp.arange(1000).sum()))
    """
    assert on_cpu(code) == "499500"


RESULTS = {
    "sum": "y = (np.sin(x + row) * np.cos(x - row)).sum(1)",
    "fused": "y = np.sin(x) * np.cos(x) ** 3.5",
    "assignment": "y[...] = np.sin(x) * np.cos(x) ** 3.5",
    "update": "x += np.sin(x) * np.cos(x) ** 3.5; y = x",
    "update and sum": "x += 1; y = (np.sin(x) * np.cos(x) ** 3.5).sum(1)",
    "rows": "y = np.sin(x) ** 3.5; y = y / y.sum(1, keepdims=True)",
    "rows in place": "x /= (np.sin(x) ** 3.5).sum(1, keepdims=True); y = x",
}


@pytest.mark.parametrize("statement", RESULTS.values(), ids=RESULTS)
def test_nothing_is_lost_or_done_twice(on_cpu, cpu_precision, statement):
    dtype, close = cpu_precision.pick(("f8", "rtol=1e-9"), ("f4", "rtol=1e-5, atol=1e-4"))
    code = f"""
    host = numpy.random.default_rng(0).random((8000, 1000), "{dtype}")
    def compute(np):
        x, row, y = np.array(host), np.array(host[0]), np.array(host)
        {statement}
        return x, y
    ours = compute(xp)
    with ctrl_c(0.005):
        ours[1][0].sum().item()
    for found, expected in zip(ours, compute(numpy)):
        numpy.testing.assert_allclose(xp.asnumpy(found), expected, {close})
    """
    on_cpu(code)
