"""A seed gives the same result however the work is split."""

import os
import subprocess
import sys
import threading
import time

import numpy as np
import pytest
from distributed import Client, LocalCluster

import coverset as cs
from coverset.numerics import cluster as clusters
from coverset.numerics import parallel


def study(**options):
    def procedure(x):
        time.sleep(0.002)
        return x.mean() - x.std(), x.mean() + x.std()

    return cs.coverage(procedure, lambda rng: rng.normal(size=3), 0, reps=1500, rng=7, **options)


@pytest.fixture(scope="module")
def serial():
    return study(n_jobs=1)


def test_two_processes_give_the_serial_result(serial):
    assert study(n_jobs=2) == serial


LOCAL = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
on_a_cluster = pytest.mark.filterwarnings(
    "ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning"
)


@on_a_cluster
def test_a_cluster_that_loses_a_worker_gives_the_serial_result(serial):
    with (
        LocalCluster(n_workers=2, **LOCAL) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        victim, stopped_at = cluster.workers[0], []
        address = victim.worker_address

        def stop_one_midway():
            while (
                sum(task.state == "memory" for task in list(cluster.scheduler.tasks.values())) < 1
            ):
                time.sleep(0.002)
            stopped_at.append(len(client.processing()[address]))
            client.sync(victim.kill)

        killer = threading.Thread(target=stop_one_midway, daemon=True)
        killer.start()
        found = study(scheduler=cluster.scheduler_address)
        killer.join(30)
        assert stopped_at[0] > 0
        assert address not in client.nthreads()
    assert found == serial


@on_a_cluster
def test_a_cluster_of_one_thread_does_the_work():
    here = os.getpid()

    def elsewhere(_):
        return (-1, 1) if os.getpid() != here else (1, 2)

    def fails(_):
        raise KeyError("the simulator's own")

    with LocalCluster(n_workers=1, **LOCAL) as cluster:
        options = {"reps": 64, "scheduler": cluster.scheduler_address}
        assert cs.coverage(elsewhere, lambda rng: 0, 0, **options).rate == 1
        with pytest.raises(KeyError, match="the simulator's own"):
            cs.coverage(elsewhere, fails, 0, **options)


@on_a_cluster
def test_a_cluster_with_no_worker_is_an_error(monkeypatch):
    monkeypatch.setattr(clusters, "PATIENCE", 2.0)
    with (
        LocalCluster(n_workers=0, **LOCAL) as cluster,
        pytest.raises(cs.CoversetError, match="no worker"),
    ):
        study(scheduler=cluster.scheduler_address)


@pytest.mark.parametrize("ending", ["os._exit(0)", "cluster.close()"])
def test_a_lost_scheduler_ends_the_command_with_a_message(tmp_path, ending):
    (tmp_path / "data.csv").write_text("hours\n3.1\n5.2\n9.4\n")
    script = f"""
import os, time
from distributed import LocalCluster
cluster = LocalCluster(n_workers=1, processes=False, protocol="tcp://", **{LOCAL})
print(cluster.scheduler_address, flush=True)
while cluster.scheduler.n_tasks < 3:
    time.sleep(0.01)
{ending}
"""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as host:
        try:
            address = host.stdout.readline().strip()
            command = f"-m coverset coverage data.csv --reps 1000000 --scheduler {address}".split()
            done = subprocess.run(
                [sys.executable, *command], cwd=tmp_path, capture_output=True, text=True, timeout=90
            )
        finally:
            host.kill()
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr.startswith(f"Error: The Dask scheduler at {address} was lost")


def test_a_batch_spread_over_cores_gives_the_serial_result(monkeypatch):
    fit = cs.fit(np.random.default_rng(0).weibull(2, (2000, 6)), "weibull", axis=1)
    monkeypatch.setitem(parallel._WORTHWHILE, "threads", np.inf)
    expected = fit.quantile(0.1).interval(), fit.future().interval()
    monkeypatch.setitem(parallel._WORTHWHILE, "threads", 0.0)
    assert (fit.quantile(0.1).interval(), fit.future().interval()) == expected
