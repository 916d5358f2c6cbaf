"""A real Dask scheduler and two worker processes, on loopback."""

import os
import signal

import pandas as pd
import pytest
from distributed import Client, LocalCluster

import recsys
from recsys.compute.workers import run_all
from recsys.data.synthetic import synthetic
from recsys.search.auto import search
from tests.data import changed

RATINGS = changed(synthetic(5000, 200, 120), times=None)


@pytest.fixture(scope="module")
def client():
    with (
        LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
        ) as cluster,
        Client(cluster) as client,
    ):
        yield client


@pytest.fixture(scope="module")
def local():
    return search(RATINGS, effort="quick")


def test_the_search_is_the_same_as_on_this_machine(client, local):
    assert search(RATINGS, effort="quick", executor=client.scheduler.address) == local


def test_folds_are_the_same_as_on_this_machine(client):
    models = [recsys.ALS(), recsys.SVDpp()]
    pd.testing.assert_frame_equal(
        recsys.cross_validate(models, RATINGS, 3, executor=client), recsys.cross_validate(models, RATINGS, 3)
    )


def count_uses(data, _):
    data.append(None)
    return os.getpid(), len(data)


def test_each_worker_gets_the_data_once(client):
    """A copy that was sent again would count from one again. This also pins the executor's `_client`."""
    uses = run_all(client.get_executor(), [], count_uses, range(30), None)
    assert len(set(uses)) == 30 and os.getpid() not in {pid for pid, _ in uses}


def test_a_killed_worker_changes_nothing(client, local):
    victim, seen = next(iter(client.run(os.getpid).values())), []

    def kill_after_three(trial, done):
        seen.append(trial)
        if len(seen) == 3:
            os.kill(victim, signal.SIGKILL)

    assert search(RATINGS, effort="quick", executor=client, on_trial=kill_after_three) == local
    assert victim not in client.run(os.getpid).values()
