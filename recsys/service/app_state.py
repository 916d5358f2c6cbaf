"""What all visitors of one server share."""

import threading
from collections.abc import Callable, Mapping
from functools import partial
from typing import IO, Any, TypeVar

from recsys.compute.machine import used_memory
from recsys.data.ratings import Ratings
from recsys.data.reading import Limits, Reading
from recsys.service.cache import MemoryCache, release_memory
from recsys.service.jobs import JobQueue
from recsys.service.launcher import is_local
from recsys.service.quota import MB, Quota, refusal
from recsys.service.reading_budget import ReadingBudget
from recsys.service.samples import SAMPLES
from recsys.storage.dataset import Dataset
from recsys.storage.dataset_store import DatasetStore, home
from recsys.storage.records import size_of

Result = TypeVar("Result")


def ratings_bytes(ratings: Ratings) -> int:
    """About how much memory the events take, with the views that are made of them."""
    events, pairs = len(ratings.log), len(ratings)
    return 42 * events + (0 if pairs == events else 50 * pairs)  # without repeats, the pairs are the events


def _size(files: Mapping[str, IO[bytes]]) -> int:
    return sum(file.seek(0, 2) for file in files.values())


class AppState:
    """The limits, the stored data sets, the job queue and the cache."""

    def __init__(self, upload_bytes: int) -> None:
        self.hosted, self.quota = not is_local(), Quota.current()
        self.limits = self.quota.reading_limits(upload_bytes)
        self.datasets = (
            DatasetStore(home() / "hosted", self.quota.hours * 3600) if self.hosted else DatasetStore.local()
        )
        self.queue = JobQueue(self.quota, after_job=self._after_work)
        self.cache = MemoryCache(self.quota.cache_mb * MB)
        # Files are read one at a time, so that the peaks of memory do not add up.
        self._reading = threading.Lock()

    def is_public(self, dataset_id: str) -> bool:
        """Whether strangers share this data set's results and jobs."""
        return self.hosted and dataset_id in SAMPLES

    def make_room(self, more_bytes: float) -> None:
        """Empty the cache if memory is short, and refuse if that is not enough."""

        def is_short() -> bool:
            return (used_memory() + more_bytes) / MB > self.quota.memory_mb

        if is_short():
            self.cache.clear()
            release_memory(collect=True)
            if is_short():
                raise refusal("This demo is short of memory just now. Try again in a minute.")

    def add(self, files: Mapping[str, IO[bytes]], options: dict[str, Any], own: list[Dataset]) -> Dataset:
        if len(own) >= self.quota.datasets:
            raise refusal(
                f"This demo keeps {self.quota.datasets:.0f} data sets for a visitor. Delete one first."
            )
        self._check_disk()
        self.limits.check_file(_size(files))
        return self.run_reader(lambda limits: self.datasets.add(files, options, limits, own))

    def add_rows(self, dataset: Dataset, files: Mapping[str, IO[bytes]]) -> None:
        self._check_disk()
        self.limits.check_file(dataset.size + _size(files))
        self.read_again(dataset, partial(dataset.add_rows, files))

    def run_reader(self, work: Callable[[Limits], Result]) -> Result:
        """Run `work`, which reads a file within the limits that it is given, in its turn."""
        with self._reading:
            before = used_memory()

            def reserve(total_bytes: float) -> None:
                taken = max(0, used_memory() - before)
                self.make_room(max(0, total_bytes - taken))

            try:
                return work(ReadingBudget(**vars(self.limits), reserve=reserve))
            finally:
                self._after_work()

    def read_again(self, dataset: Dataset, change: Callable[[Limits], object]) -> None:
        """Run `change`, which reads the upload anew, and stop the jobs on events that are no more."""
        before = dataset.metadata.digest
        self.run_reader(change)
        if dataset.metadata.digest != before:
            self.queue.cancel_all(dataset.id)

    def reading(self, dataset: Dataset) -> Reading:
        def load() -> Reading:
            return dataset.load_reading(self.limits)

        return self.cache.cached(
            dataset.id, dataset.metadata.reading, load, lambda reading: ratings_bytes(reading.ratings)
        )

    def delete(self, dataset: Dataset) -> None:
        self.queue.cancel_all(dataset.id)
        self.datasets.delete(dataset)
        self._drop_deleted()

    def sweep(self) -> None:
        self.datasets.sweep()
        self._drop_deleted()
        release_memory(collect=True)
        for name in SAMPLES:
            self.datasets.sample(name).results.trim(self.quota.disk_mb * MB / 10)

    def _after_work(self) -> None:
        # Finished page runs hold data in cycles, and a host has no room to wait for their collection.
        release_memory(collect=self.hosted)

    def _check_disk(self) -> None:
        if self.hosted and size_of(self.datasets.root) > self.quota.disk_mb * MB:
            raise refusal("This demo's disk is full. Try again later.")

    def _drop_deleted(self) -> None:
        self.cache.retain(lambda id: id in SAMPLES or self.datasets.find(id))
