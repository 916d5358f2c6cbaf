"""One bounded thread pool under all kernels.

Work is cut into pieces by the data alone, and BLAS runs on one thread inside each piece, so a result
never depends on how many threads there are. `RECSYS_THREADS` sets their number.
"""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar, copy_context
from functools import cache, partial
from itertools import pairwise
from typing import Any, Protocol, TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

from recsys.compute.arrays import Array
from recsys.compute.machine import core_count
from recsys.errors import Cancelled, InputError

Piece = TypeVar("Piece")
Result = TypeVar("Result")

_MOST_THREADS = 32


class Signal(Protocol):
    """Such as a `threading.Event`."""

    def is_set(self) -> bool: ...


_cancel: ContextVar[Signal | None] = ContextVar("cancel", default=None)


@contextmanager
def cancellable(signal: Signal | None) -> Iterator[None]:
    """Work within raises `Cancelled` at its next piece or epoch, once `signal` is set."""
    previous = _cancel.set(signal or _cancel.get())
    try:
        yield
    finally:
        _cancel.reset(previous)


def stop_if_cancelled() -> None:
    if (signal := _cancel.get()) is not None and signal.is_set():
        raise Cancelled("Cancelled.")


def thread_count() -> int:
    if (given := os.environ.get("RECSYS_THREADS", "").strip()) and not given.isdecimal():
        raise InputError(f"RECSYS_THREADS is {given!r}. Set it to a whole number, or leave it empty.")
    return max(1, min(int(given or core_count()), _MOST_THREADS))


@cache
def _blas() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401  (it brings a second BLAS, which must be loaded to be found)

    return ThreadpoolController().select(user_api="blas")


class _Threads:
    """The pool and its counters. The BLAS limit is process-wide, so its last user lifts it."""

    def __init__(self) -> None:
        self.pool = ThreadPoolExecutor(_MOST_THREADS, thread_name_prefix="recsys")
        # threadpoolctl heeds only the thread that set the limit, so one thread does both.
        self.blas_thread = ThreadPoolExecutor(1, thread_name_prefix="recsys-blas")
        self.limit, self.lock = ExitStack(), threading.Lock()
        self.serial_blas_users = self.helpers = 0


_threads = _Threads()
if hasattr(os, "register_at_fork"):  # a forked process inherits the pools without their threads
    os.register_at_fork(after_in_child=partial(_Threads.__init__, _threads))


@contextmanager
def serial_blas() -> Iterator[None]:
    with _threads.lock:
        if not _threads.serial_blas_users:
            blas = _blas()
            _threads.blas_thread.submit(lambda: _threads.limit.enter_context(blas.limit(limits=1))).result()
        _threads.serial_blas_users += 1
    try:
        yield
    finally:
        with _threads.lock:
            _threads.serial_blas_users -= 1
            if not _threads.serial_blas_users:
                _threads.blas_thread.submit(_threads.limit.close).result()


def serial_openmp() -> Any:
    """A context in which this thread's OpenMP code, such as scikit-learn's, uses no others."""
    return ThreadpoolController().limit(limits=1, user_api="openmp")


def _reserve_helpers(wanted: int) -> int:
    """Take up to `wanted` free helpers, or return some if it is negative."""
    with _threads.lock:
        taken = min(wanted, max(0, thread_count() - 1 - _threads.helpers))
        _threads.helpers += taken
        return taken


def parallel_map(function: Callable[[Piece], Result], pieces: Sequence[Piece]) -> list[Result]:
    """Results in order. The caller works too, with whatever helpers are free, so calls may nest."""
    results: list[Any] = [None] * len(pieces)
    waiting = list(reversed(range(len(pieces))))

    def work() -> None:
        while True:
            try:
                index = waiting.pop()
            except IndexError:
                return
            try:
                stop_if_cancelled()
                results[index] = function(pieces[index])
            except BaseException:
                waiting.clear()
                raise

    def assist() -> None:
        try:
            work()
        finally:
            _reserve_helpers(-1)

    with serial_blas():
        helpers = [
            _threads.pool.submit(copy_context().run, assist) for _ in range(_reserve_helpers(len(pieces[1:])))
        ]
        try:
            work()
        finally:
            for helper in helpers:
                helper.result()
    return results


def quick_map(
    function: Callable[[slice], Result], rows: int, pieces: Callable[[], list[slice]]
) -> list[Result]:
    """`parallel_map` over pieces of some rows. A single row is quicker done than shared out."""
    return [function(slice(0, 1))] if rows == 1 else parallel_map(function, pieces())


def spans(count: int, size: int) -> list[slice]:
    """`range(count)` in slices of at most `size`."""
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]


def balanced_cuts(starts: Array, groups: int) -> Array:
    """Borders that cut the rows of a sparse matrix into groups with about equal numbers of cells."""
    cuts = np.searchsorted(starts, np.linspace(0, starts[-1], groups + 1))
    cuts[-1] = len(starts) - 1
    return cuts


def balanced_spans(starts: Array, row_cost: int, piece_cost: int) -> list[slice]:
    """Slices of rows that each cost about `piece_cost`, where a cell costs 1 and a row `row_cost`."""
    costs = starts + row_cost * np.arange(len(starts))
    cuts = balanced_cuts(costs, max(1, int(costs[-1] // piece_cost)))
    return [slice(int(start), int(stop)) for start, stop in pairwise(cuts) if stop > start]
