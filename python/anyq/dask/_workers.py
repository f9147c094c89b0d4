"""One worker process for each device or sub-device."""

import logging
from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

import distributed

import anyq
from anyq import SyclDevice, _pickling

Devices: TypeAlias = str | SyclDevice | Iterable[str | SyclDevice] | None
Partition: TypeAlias = int | str | Sequence[int] | None


class UseDevice(distributed.WorkerPlugin):
    """Makes a device the one on which a worker computes, and onto which all it is sent loads.

    It holds for the whole process, so each worker needs a process of its own.

    Args:
        device: a filter string, which is looked up on the worker's host.
        partition: how to split the device, as for `SyclDevice.create_sub_devices`.
        part: which of those sub-devices to use.
    """

    name = "anyq-device"

    def __init__(self, device: str, partition: Partition = None, part: int = 0) -> None:
        if not isinstance(device, str):
            raise TypeError(f"a worker's device is named by a filter string, not by {device!r}")
        self._device, self._partition, self._part = device, partition, part

    def setup(self, worker: distributed.Worker) -> None:
        """Dask calls this in the worker, again after each restart."""
        parts = _split(SyclDevice(self._device), self._partition)
        if not 0 <= self._part < len(parts):
            raise ValueError(f"{self._device} has parts 0 to {len(parts) - 1}, not {self._part}")
        _pickling.home = anyq.get_device_cached_queue(parts[self._part])
        anyq.set_default_queue(_pickling.home)


def _split(device: SyclDevice, partition: Partition) -> list[SyclDevice]:
    return [device] if partition is None else device.create_sub_devices(partition=partition)


def _roots(devices: Devices) -> list[SyclDevice]:
    if devices is None:
        # Of one back end, since others may list the same hardware again.
        best = anyq.select_default_device()
        return anyq.get_devices(best.backend, best.device_type)
    roots = list(map(SyclDevice, [devices] if isinstance(devices, str | SyclDevice) else devices))
    if not roots:
        raise ValueError("a cluster needs at least one device")
    if any(device.parent_device is not None for device in roots):
        raise ValueError("a sub-device cannot be sent to a worker; give its root and `partition`")
    return roots


def worker_options(
    devices: Devices, partition: Partition, options: dict[str, Any]
) -> list[dict[str, Any]]:
    """For each worker of this host, the arguments of its `distributed.Nanny`."""
    plugins = [
        UseDevice(device.filter_string, partition, part)
        for device in _roots(devices)
        for part in range(len(_split(device, partition)))
    ]
    # One task at a time fills a device, and the workers share the host's memory.
    options = {"nthreads": 1, "memory_limit": 1 / len(plugins), **options}
    return [{**options, "plugins": (it, *options.get("plugins", ()))} for it in plugins]


def local_cluster(
    devices: Devices = None, partition: Partition = None, **options: Any
) -> distributed.SpecCluster:
    """Starts a scheduler, and a worker process for each device. All listen on 127.0.0.1 alone.

    A worker that dies is restarted on its device. Close the cluster, or use it in a `with` block.

    Args:
        devices: one filter string or device, or a list with one for each worker. By default, all
            of the same back end and type as the default device.
        partition: splits each device as `SyclDevice.create_sub_devices` does, and gives each part
            a worker.
        options: go to each `distributed.Nanny`, such as `nthreads` or `memory_limit`.
    """
    local = {"host": "127.0.0.1", "dashboard": False, "dashboard_address": "127.0.0.1:0"}
    workers = worker_options(
        devices, partition, local | {"silence_logs": logging.WARNING} | options
    )
    return distributed.SpecCluster(
        {name: {"cls": distributed.Nanny, "options": it} for name, it in enumerate(workers)},
        {"cls": distributed.Scheduler, "options": local | {"port": 0}},
        silence_logs=logging.WARNING,
    )
