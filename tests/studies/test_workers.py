"""A seed gives the same result however the work is split."""

import threading
import time

import numpy as np
import pytest
from distributed import Client, LocalCluster

import coverset as cs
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


@pytest.mark.filterwarnings(
    "ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning"
)
def test_a_cluster_that_loses_a_worker_gives_the_serial_result(serial):
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with (
        LocalCluster(n_workers=2, **options) as cluster,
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


def test_a_batch_spread_over_cores_gives_the_serial_result(monkeypatch):
    fit = cs.fit(np.random.default_rng(0).weibull(2, (2000, 6)), "weibull", axis=1)
    monkeypatch.setitem(parallel._WORTHWHILE, "threads", np.inf)
    expected = fit.quantile(0.1).interval(), fit.future().interval()
    monkeypatch.setitem(parallel._WORTHWHILE, "threads", 0.0)
    assert (fit.quantile(0.1).interval(), fit.future().interval()) == expected
