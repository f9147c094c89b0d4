"""Arrays of `anyq.numpy` as the arguments of kernels and copies."""

import numpy as np
import pytest

import anyq
import anyq.numpy as xp


@pytest.fixture
def x(queue):
    return xp.arange(8, dtype="int32", device=queue.sycl_device)


@pytest.mark.parametrize("form", [lambda a: a, lambda a: a.data], ids=["array", "data"])
def test_a_view_is_passed_from_its_own_start(queue, kernel, x, form):
    queue.submit(kernel("fill"), [form(x[4:]), -1], 2)
    assert xp.asnumpy(x).tolist() == [0, 1, 2, 3, -1, -1, 6, 7]


@pytest.mark.parametrize("same_queue", [True, False])
def test_a_kernel_runs_between_the_array_operations_around_it(queue, kernel, occupy, x, same_queue):
    other = queue if same_queue else anyq.SyclQueue(queue.sycl_context, queue.sycl_device)
    occupy(other, 0.03)
    x *= 10
    other.submit_async(kernel("increment"), [x], 8)
    x *= 2
    assert xp.asnumpy(x).tolist() == [20 * i + 2 for i in range(8)]


def test_an_array_that_the_kernel_would_misread_is_refused(queue, kernel, x):
    for name, array, cause in [("fill_float", x, "float"), ("fill", x[::2], "contiguous")]:
        with pytest.raises(anyq.SyclKernelSubmitError, match=cause):
            queue.submit(kernel(name), [array, 0], 4)
    assert xp.asnumpy(x).tolist() == list(range(8))


def test_the_address_of_a_0d_array_is_not_passed_as_a_number(queue, kernel, x):
    with pytest.raises(anyq.SyclKernelSubmitError, match="value"):
        queue.submit(kernel("fill"), [x, x[1, ...]], 8)


def test_copies_stay_within_the_view(queue, x):
    host = np.zeros(2, "i4")
    queue.memcpy(host, (x + 1)[5:], 8)
    queue.memcpy(x[1:3], host, 8)
    queue.memset(x[6:7], 0)
    with pytest.raises(ValueError, match="only 8"):
        queue.memcpy(x[:2], bytes(12), 12)
    assert xp.asnumpy(x).tolist() == [0, 6, 7, 3, 4, 5, 0, 7]
