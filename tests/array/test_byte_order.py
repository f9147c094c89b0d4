"""Data in the other byte order is converted, and a `dtype` argument in it is left to NumPy."""

import io

import numpy
import pytest

OTHER = numpy.dtype("i4").newbyteorder()
HOST = numpy.array([1, 2, 258], OTHER)


@pytest.mark.parametrize(
    "call",
    [
        lambda np, x: x.view(OTHER),
        lambda np, x: x.astype(OTHER),
        lambda np, x: x.astype(OTHER.str, copy=False),
        lambda np, x: np.array([1], OTHER),
        lambda np, x: np.zeros(2, OTHER),
        lambda np, x: np.arange(2, dtype=OTHER),
    ],
)
def test_an_array_in_the_other_order_is_numpys(np, call):
    found, expected = (call(it, it.arange(3, dtype="i4")) for it in (np, numpy))
    numpy.testing.assert_array_equal(found, expected, strict=True)


@pytest.mark.parametrize(
    "call",
    [
        lambda np, x: np.zeros(2, OTHER, device=x.device),
        lambda np, x: np.zeros_like(x, OTHER),
        lambda np, x: np.ndarray(3, OTHER, buffer=x),
    ],
)
def test_no_array_on_a_device_is_in_the_other_order(np, call):
    with pytest.raises(TypeError, match="byte order"):
        call(np, np.arange(3, dtype="i4"))


def saved(host):
    numpy.save(file := io.BytesIO(), host)
    return io.BytesIO(file.getvalue())


@pytest.mark.parametrize(
    "call",
    [
        lambda np: np.asarray(HOST),
        lambda np: np.asarray(HOST, "i4"),
        lambda np: np.zeros(3, "i4") + HOST,
        lambda np: np.zeros_like(HOST) + HOST,
        lambda np: np.full(3, HOST),
        lambda np: np.frombuffer(HOST.tobytes(), OTHER),
        lambda np: np.load(saved(HOST)),
        lambda np: np.histogram_bin_edges(np.arange(3), HOST),
    ],
)
def test_data_in_the_other_order_is_converted(np, call):
    assert call(np).tobytes() == HOST.astype("i4").tobytes()
