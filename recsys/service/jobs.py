"""One bounded queue of background jobs, fair between visitors."""

import errno
import itertools
import logging
import threading
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from cachetools import LRUCache

from recsys.compute.parallel import cancellable
from recsys.errors import Cancelled, RecsysError
from recsys.service.quota import Quota, refusal
from recsys.storage.results import ResultKey

# A data set's id, and the result that the job makes.
JobKey: TypeAlias = tuple[str, ResultKey]


@dataclass(eq=False)
class Job:
    """Background work and its progress, shared by all the `watchers` who want its result.

    A cancelled search still trains its best so far, unless it is `abandoned` too.
    """

    key: JobKey
    work: Callable[["Job"], object]
    visitor: str
    watchers: set[str]
    title: str = ""
    stage: str = "Starting"
    done: float = 0.0
    curve: list[Any] = field(default_factory=list)
    trials: list[Any] = field(default_factory=list)
    deadline: float | None = None
    cancelled: bool = False
    abandoned: threading.Event = field(default_factory=threading.Event)

    @property
    def running(self) -> bool:
        return self.deadline is not None

    def is_set(self) -> bool:
        """Whether to stop: the signal that training watches."""
        return self.cancelled or (self.deadline is not None and time.monotonic() > self.deadline)


class JobQueue:
    def __init__(self, quota: Quota, after_job: Callable[[], object] = lambda: None) -> None:
        self._quota, self._after_job = quota, after_job
        self._jobs: dict[JobKey, Job] = {}
        self._problems: LRUCache[JobKey, str] = LRUCache(1000)
        self._last_served: LRUCache[str, int] = LRUCache(1000)
        self._turns = itertools.count(1)
        self._lock = threading.RLock()
        self._workers = 0

    def submit(self, key: JobKey, visitor: str, work: Callable[[Job], object], title: str = "") -> Job:
        with self._lock:
            if (job := self._jobs.get(key)) is None:
                if sum(each.visitor == visitor for each in self._jobs.values()) >= self._quota.jobs:
                    raise refusal(
                        f"This demo runs {self._quota.jobs:.0f} jobs at a time for a visitor. Wait for "
                        "one to end."
                    )
                if len(self._jobs) >= self._quota.queue:
                    raise refusal("This demo's queue is full. Try again in a minute.")
                job = self._jobs[key] = Job(key, work, visitor, set(), title)
                self._problems.pop(key, None)
                if self._workers < self._quota.workers:
                    self._workers += 1
                    threading.Thread(target=self._serve, name="recsys-job", daemon=True).start()
            job.watchers.add(visitor)
            return job

    def job(self, key: JobKey) -> Job | None:
        return self._jobs.get(key)

    def jobs(self) -> list[Job]:
        with self._lock:
            return list(self._jobs.values())

    def waiting_visitors(self) -> int:
        """How many visitors are waiting for something."""
        with self._lock:
            return len({visitor for job in self._jobs.values() for visitor in job.watchers})

    def problem(self, key: JobKey) -> str:
        """Why the last job for `key` failed, or ""."""
        with self._lock:
            return self._problems.get(key, "")

    def clear_problem(self, key: JobKey) -> None:
        with self._lock:
            self._problems.pop(key, None)

    def place(self, job: Job) -> int:
        """The job's place in line: 1 if it starts next."""
        with self._lock:
            line = self._line()
            return line.index(job) + 1 if job in line else 1

    def cancel(self, key: JobKey, visitor: str | None, keep_best: bool = False) -> None:
        """Withdraw one visitor, or with None all. The job stops once nobody is waiting for it."""
        with self._lock:
            if job := self._jobs.get(key):
                job.watchers -= job.watchers if visitor is None else {visitor}
                if not job.watchers:
                    self._stop(job, keep_best)

    def cancel_all(self, dataset: str | None = None) -> None:
        with self._lock:
            for job in self.jobs():
                if dataset in (None, job.key[0]):
                    self._stop(job)

    def _stop(self, job: Job, keep_best: bool = False) -> None:
        job.cancelled = True
        if not keep_best:
            job.abandoned.set()
        if not job.running:
            del self._jobs[job.key]

    def _line(self) -> list[Job]:
        """The waiting jobs. Visitors take turns, those with the fewest running and the longest wait first."""
        ahead = Counter(job.visitor for job in self._jobs.values() if job.running)
        order = {}
        for job in self._jobs.values():
            if not job.running:
                order[job] = ahead[job.visitor], self._last_served.get(job.visitor, 0)
                ahead[job.visitor] += 1
        return sorted(order, key=order.__getitem__)

    def _serve(self) -> None:
        while True:
            with self._lock:
                if not (line := self._line()):
                    self._workers -= 1
                    return
                job = line[0]
                job.deadline = time.monotonic() + self._quota.job_seconds
                self._last_served[job.visitor] = next(self._turns)
            problem = self._attempt(job)
            with self._lock:
                if problem:
                    self._problems[job.key] = problem
                del self._jobs[job.key]
            self._after_job()

    def _attempt(self, job: Job) -> str:
        try:
            with cancellable(job):
                job.work(job)
        except Cancelled:
            late = refusal(f"Stopped after {self._quota.job_seconds:,.0f} s, this demo's limit for a job.")
            return "" if job.cancelled else str(late)
        except RecsysError as error:
            return str(error)
        except MemoryError:
            return "The memory ran out. Use fewer factors, or less data."
        except OSError as error:
            return disk_problem(error)
        except Exception:
            logging.getLogger(__name__).exception("A job failed")
            return "This failed unexpectedly. The server's log has the details."
        return ""


def disk_problem(error: OSError) -> str:
    """A message for a failing disk, without the path, which is not for visitors."""
    full = error.errno in (errno.ENOSPC, errno.EDQUOT)
    return f"This could not be saved: the disk {'is full' if full else 'refused it'}. Nothing stored is lost."
