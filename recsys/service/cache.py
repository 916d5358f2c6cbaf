"""A bounded cache in memory, shared by all visitors."""

import gc
import threading
from collections.abc import Callable, Hashable
from typing import Any, TypeVar
from weakref import WeakValueDictionary

import pyarrow as pa
from cachetools import LRUCache

Value = TypeVar("Value")


class MemoryCache:
    """Values by data set and name. The least recently used make way for new ones."""

    def __init__(self, most_bytes: float) -> None:
        self._entries: LRUCache[Any, tuple[Any, float]] = LRUCache(most_bytes, lambda pair: pair[1])
        self._turns: WeakValueDictionary[Hashable, threading.RLock] = WeakValueDictionary()
        self._lock = threading.Lock()

    def cached(
        self, dataset_id: str, name: Hashable, make: Callable[[], Value], size: Callable[[Value], float]
    ) -> Value:
        """The cached value, or else `make()`. A large value can't push out all the rest."""
        key = dataset_id, name
        with self._lock:
            turn = self._turns.setdefault(key, threading.RLock())
        with turn:  # whoever asks for the same value meanwhile waits for this one
            with self._lock:
                found = self._entries.get(key)
            if found is None:
                found = (made := make()), min(size(made) + 10_000, self._entries.maxsize / 4)
                with self._lock:
                    self._entries[key] = found
        return found[0]

    def retain(self, is_wanted: Callable[[str], object]) -> None:
        """Drop the values of every data set whose id is not wanted."""
        with self._lock:
            gone = {id for id in {id for id, _ in self._entries} if not is_wanted(id)}
            for key in [key for key in self._entries if key[0] in gone]:
                del self._entries[key]

    def clear(self) -> None:
        with self._lock:
            self._entries.clear()


def release_memory(collect: bool) -> None:
    """Hand freed memory back to the system. Arrow's system pool asks the C library to, for everyone."""
    if collect:
        gc.collect()
    for pool in (pa.default_memory_pool(), pa.system_memory_pool()):
        pool.release_unused()
