import re
import threading
import time
from dataclasses import asdict
from pathlib import Path

import pytest

from recsys import LimitError
from recsys.compute.parallel import stop_if_cancelled
from recsys.service.jobs import JobQueue
from recsys.service.quota import Quota


def drain(queue, *keys):
    while any(queue.job(key) for key in keys):
        time.sleep(0.01)


def until_stopped(job):
    while True:
        stop_if_cancelled()
        time.sleep(0.005)


def test_visitors_take_turns_and_know_their_place():
    queue, gate, started, order = JobQueue(Quota(workers=1)), threading.Event(), threading.Event(), []
    queue.submit(("data", "first"), "ann", lambda _: (started.set(), gate.wait()))
    started.wait()
    names = ["ann 1", "ann 2", "ann 3", "bob 1", "bob 2", "cy 1"]
    jobs = {
        name: queue.submit(("data", name), name.split()[0], lambda job: order.append(job.key[1]))
        for name in names
    }
    assert [queue.place(jobs[name]) for name in ("bob 1", "cy 1", "ann 3")] == [1, 2, 6]
    gate.set()
    drain(queue, *(job.key for job in jobs.values()))
    assert order == ["bob 1", "cy 1", "ann 1", "bob 2", "ann 2", "ann 3"]


def test_a_visitor_and_the_queue_are_bounded():
    queue = JobQueue(Quota(jobs=2, queue=3))
    for visitor, name in (("ann", "1"), ("ann", "2"), ("bob", "3")):
        queue.submit(("data", name), visitor, until_stopped)
    for visitor, cause in (("ann", "2 jobs at a time"), ("cy", "queue is full")):
        with pytest.raises(LimitError, match=f"{cause}.*your own machine"):
            queue.submit(("data", "4"), visitor, until_stopped)
    queue.cancel_all()


def test_a_shared_job_runs_once_and_stops_only_when_nobody_wants_it():
    queue, key = JobQueue(Quota()), ("sample", "run")
    job = queue.submit(key, "ann", until_stopped)
    assert queue.submit(key, "bob", until_stopped) is job
    queue.cancel(key, "ann")
    assert not job.is_set()
    queue.cancel(key, "bob")
    drain(queue, key)
    assert job.is_set() and not queue.problem(key)


def failing(error):
    def work(_):
        raise error

    return work


@pytest.mark.parametrize(
    ("work", "said"),
    [
        (until_stopped, "limit for a job"),
        (failing(OSError(28, "No space left", "/secret/path")), "disk is full"),
        (failing(ValueError("/secret/path")), "unexpectedly"),
    ],
)
def test_a_failure_is_explained_without_paths(work, said):
    queue, key = JobQueue(Quota(job_seconds=0.05)), ("data", "run")
    queue.submit(key, "ann", work)
    drain(queue, key)
    assert said in queue.problem(key) and "secret" not in queue.problem(key)


def test_the_manual_states_every_limit_as_it_is():
    manual = (Path(__file__).parents[2] / "docs" / "hosting.md").read_text()
    stated = {name.lower(): int(value) for name, value in re.findall(r"`RECSYS_MAX_(\w+)` \| (\d+)", manual)}
    assert stated == asdict(Quota())
