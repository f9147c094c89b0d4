"""Dask arrays whose chunks are on devices, and clusters with one worker for each device.

Importing this module teaches `dask.array` about the arrays of :mod:`anyq.numpy`, and gives it a
back end named `"anyq"`.

>>> import dask.array
>>> with dask.config.set({"array.backend": "anyq"}):
...     x = dask.array.arange(10, chunks=4)
>>> (x * x).sum().compute()
np.int64(285)

:func:`local_cluster` starts workers on this host, and `python -m anyq.dask SCHEDULER` adds this
host's devices to a cluster of several.
"""

try:
    from . import _chunks  # noqa: F401  (importing it registers the array type)
    from ._workers import UseDevice, local_cluster
except ModuleNotFoundError as error:
    error.add_note("anyq.dask needs Dask: pip install 'anyq[dask]'")
    raise

__all__ = ["UseDevice", "local_cluster"]
