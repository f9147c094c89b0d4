"""Clusters of worker processes, all on 127.0.0.1."""

import functools
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy
import pytest

import anyq
import anyq.numpy as xp

dask = pytest.importorskip("dask")
da = pytest.importorskip("dask.array")
distributed = pytest.importorskip("distributed")
psutil = pytest.importorskip("psutil")
anyq_dask = pytest.importorskip("anyq.dask")

pytestmark = pytest.mark.timeout(300)

HOST = numpy.random.default_rng(0).integers(0, 10, (64, 8)).astype("f4")


def places(client):
    """For each worker: its root device, and its compute units if it has a sub-device."""

    def place():
        device = anyq.get_current_queue().sycl_device
        root = device.get_unpartitioned_parent_device()
        return root.filter_string, None if device == root else device.max_compute_units

    return sorted(client.run(place).values(), key=str)


@pytest.fixture(scope="module")
def client(devices):
    """Two workers: on different devices, if two are under test."""
    cluster = anyq_dask.local_cluster([devices[0], devices[-1]])
    with cluster, distributed.Client(cluster) as client:
        yield client


def test_each_worker_has_its_device_and_nothing_listens_outside(client, devices):
    assert places(client) == sorted((it.filter_string, None) for it in (devices[0], devices[-1]))
    processes = map(psutil.Process, [os.getpid(), *client.run(os.getpid).values()])
    sockets = [it for process in processes for it in process.net_connections()]
    assert {it.laddr.ip for it in sockets if it.status == psutil.CONN_LISTEN} == {"127.0.0.1"}


def test_what_a_worker_is_sent_combines_with_its_own_arrays(client):
    def combine(x, rng):
        return x + xp.ones(3, x.dtype) + rng.integers(0, 1, 3) + xp.zeros(3, "i1", device=x.device)

    first, second = client.nthreads()
    sent = client.submit(combine, xp.arange(3), xp.random.default_rng(0), workers=[first])
    passed_on = client.submit(combine, sent, xp.random.default_rng(0), workers=[second])
    assert passed_on.result().tolist() == [2, 3, 4]


def test_a_run_survives_the_death_of_a_worker(client, tmp_path):
    def double(chunk):
        (tmp_path / str(os.getpid())).touch()
        while not (tmp_path / "go on").exists():
            time.sleep(0.01)
        return chunk * 2

    before, pids = places(client), list(client.run(os.getpid).values())
    x = client.persist(da.from_array(xp.asarray(HOST), (8, 8)) + 1)
    distributed.wait(x)
    doubled = x.map_blocks(double, meta=x._meta)
    results = client.compute([doubled.T @ x, doubled.rechunk((64, 4))])
    while not (working := list(tmp_path.iterdir())):
        time.sleep(0.01)
    # It holds chunks that no other worker has, and is in the middle of a task.
    victim = int(working[0].name)
    assert victim in pids
    os.kill(victim, signal.SIGKILL)
    (tmp_path / "go on").touch()
    product, whole = client.gather(results)
    assert isinstance(product, xp.ndarray)
    assert product.tolist() == (2 * (HOST.T + 1) @ (HOST + 1)).tolist()
    assert whole.tolist() == (2 * (HOST + 1)).tolist()
    client.wait_for_workers(2)
    assert places(client) == before
    assert victim not in client.run(os.getpid).values()


def test_a_host_joins_with_a_worker_for_each_sub_device():
    if anyq.SyclDevice("native_cpu").max_compute_units < 2:
        pytest.skip("one core cannot be split")
    local = {"host": "127.0.0.1", "dashboard_address": None, "n_workers": 0, "protocol": "tcp"}
    local["scheduler_kwargs"] = {"dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(**local) as cluster, distributed.Client(cluster) as client:
        command = [sys.executable, "-m", "anyq.dask", cluster.scheduler_address]
        options = ["--host", "127.0.0.1", "--device", "native_cpu", "--partition", "1,1"]
        # A shell's background jobs ignore Ctrl-C, and their children inherit that.
        restore = functools.partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
        host = subprocess.Popen(command + options, preexec_fn=restore)
        try:
            client.wait_for_workers(2, timeout=120)
            assert places(client) == [("native_cpu:cpu:0", 1)] * 2
            x = da.from_array(xp.asarray(HOST, device="native_cpu"), (8, 8))
            assert (x.T @ x).compute().tolist() == (HOST.T @ HOST).tolist()
            host.send_signal(signal.SIGINT)
            assert host.wait(60) == 0
        finally:
            host.kill()


def test_the_example():
    example = Path(__file__).parents[2] / "examples" / "cluster.py"
    done = subprocess.run([sys.executable, example], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert f"computes on {anyq.SyclDevice().name}" in done.stdout
    assert "weights: 3.00 -1.00 0.50 2.00" in done.stdout


def test_bad_devices_are_refused_before_anything_starts():
    part, *_ = anyq.SyclDevice("native_cpu").create_sub_devices(partition=1)
    for devices, partition, kind, cause in [
        ("cuda:63", None, anyq.SyclDeviceCreationError, "cuda:63"),
        ([], None, ValueError, "at least one device"),
        (part, None, ValueError, "give its root"),
        ("native_cpu", 10**6, anyq.SyclSubDeviceCreationError, "1000000"),
    ]:
        with pytest.raises(kind, match=cause):
            anyq_dask.local_cluster(devices, partition)
    with pytest.raises(ValueError, match="not -1"):
        anyq_dask.UseDevice("native_cpu", 1, -1).setup(None)
