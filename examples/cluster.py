"""Fits a linear model to data that is spread over a Dask cluster, with a worker for each device.

python examples/cluster.py                    # on this host
python examples/cluster.py tcp://head:8786    # on a cluster that is running: see docs/dask.md
"""

import contextlib
import sys

import dask
import dask.array as da
import distributed

import anyq
import anyq.dask
import anyq.numpy as np

ROWS, ROWS_IN_A_CHUNK = 1_000_000, 125_000
WEIGHTS = [3.0, -1.0, 0.5, 2.0]


def fit() -> np.ndarray:
    """Least squares by the normal equations. Only 20 numbers for each chunk leave a device."""
    with dask.config.set({"array.backend": "anyq"}):
        rng = da.random.default_rng(42)
    x = rng.standard_normal((ROWS, len(WEIGHTS)), chunks=(ROWS_IN_A_CHUNK, -1))
    y = x @ np.asarray(WEIGHTS) + rng.standard_normal(ROWS, chunks=ROWS_IN_A_CHUNK)
    return np.linalg.solve(*dask.compute(x.T @ x, x.T @ y))


def device_name() -> str:
    return anyq.get_current_queue().sycl_device.name


if __name__ == "__main__":  # the workers' processes import this file too
    address = sys.argv[1] if sys.argv[1:] else None
    with (
        contextlib.nullcontext(address) if address else anyq.dask.local_cluster() as cluster,
        distributed.Client(cluster) as client,
    ):
        for worker, name in client.run(device_name).items():
            print(f"{worker} computes on {name}")
        print("weights:", *(f"{weight:.2f}" for weight in fit().tolist()))
