"""What all visitors of one server share."""

import gc
import threading
from collections.abc import Callable, Hashable
from typing import IO, Any, TypeVar

import psutil
import pyarrow as pa
from cachetools import LRUCache

from recsys.data.reading import Reading
from recsys.service.jobs import JobQueue
from recsys.service.launcher import is_local
from recsys.service.quota import MB, Quota, refusal
from recsys.storage.dataset import Dataset
from recsys.storage.dataset_store import Shelf, home
from recsys.storage.records import size_of

Held = TypeVar("Held")

SAMPLES = {"sample": "MovieLens sample", "example": "5 × 5 example"}
# Reading takes about this many bytes of memory for each byte of the file.
_READING_COST = 6


class Site:
    def __init__(self, upload_bytes: int) -> None:
        self.hosted, self.quota = not is_local(), Quota.current()
        self.limits = self.quota.reading_limits(upload_bytes)
        self.shelf = Shelf(home() / "hosted", self.quota.hours * 3600) if self.hosted else Shelf.local()
        self.queue = JobQueue(self.quota, after_job=release_memory)
        self._held: LRUCache[Any, tuple[Any, float]] = LRUCache(
            self.quota.cache_mb * MB, lambda pair: pair[1]
        )
        self._lock = threading.Lock()
        # Files are read one at a time, so that the peaks of memory do not add up.
        self._reading = threading.Lock()

    def hold(
        self, dataset: str, name: Hashable, make: Callable[[], Held], size: Callable[[Held], float]
    ) -> Held:
        """Keep a thing in memory until others push it out. A large one can't push out all the rest."""
        with self._lock:
            found = self._held.get((dataset, name))
        if found is None:
            found = (made := make()), min(size(made) + 10_000, self._held.maxsize / 4)
            with self._lock:
                found = self._held.setdefault((dataset, name), found)
        return found[0]

    def make_room(self, more_bytes: float) -> None:
        """Short of memory, let go of all that can be loaded again; if that is not enough, refuse."""

        def is_short() -> bool:
            return (psutil.Process().memory_info().rss + more_bytes) / MB > self.quota.memory_mb

        if is_short():
            with self._lock:
                self._held.clear()
            gc.collect()
            release_memory()
            if is_short():
                raise refusal("This demo is short of memory just now. Try again in a minute.")

    def add(self, name: str, file: IO[bytes], options: dict[str, Any], own: list[Dataset]) -> Dataset:
        if len(own) >= self.quota.datasets:
            raise refusal(
                f"This demo keeps {self.quota.datasets:.0f} data sets for a visitor. Delete yours first."
            )
        if self.hosted and size_of(self.shelf.root) > self.quota.disk_mb * MB:
            raise refusal("This demo's disk is full. Try again later.")
        return self.read(lambda: self.shelf.add(name, file, options, self.limits, own), file.seek(0, 2))

    def read(self, work: Callable[[], Held], file_size: int = 0) -> Held:
        with self._reading:
            try:
                self.limits.check_file(file_size)
                self.make_room(_READING_COST * file_size)
                return work()
            finally:
                release_memory()

    def reading(self, dataset: Dataset) -> Reading:
        def load() -> Reading:
            return dataset.reading(self.limits)

        return self.hold(dataset.id, dataset.about.reading, load, lambda reading: 60 * len(reading.ratings))

    def delete(self, dataset: Dataset) -> None:
        self.queue.cancel_all(dataset.id)
        self.shelf.delete(dataset)
        self._drop_deleted()

    def sweep(self) -> None:
        self.shelf.sweep()
        self._drop_deleted()
        gc.collect()
        release_memory()
        for name in SAMPLES:
            self.shelf.sample(name).results.trim(self.quota.disk_mb * MB / 10)

    def _drop_deleted(self) -> None:
        with self._lock:
            gone = {
                id for id in {id for id, _ in self._held} if id not in SAMPLES and not self.shelf.find(id)
            }
            for key in [key for key in self._held if key[0] in gone]:
                del self._held[key]


def release_memory() -> None:
    """Hand freed memory back to the system. Arrow's system pool asks the C library to, for everyone."""
    for pool in (pa.default_memory_pool(), pa.system_memory_pool()):
        pool.release_unused()
