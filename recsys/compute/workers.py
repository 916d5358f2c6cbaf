"""Independent tasks over one piece of data: on this machine's threads, an executor or a Dask cluster."""

import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from contextvars import copy_context
from typing import Any, TypeAlias

from recsys.compute.parallel import stop_if_cancelled, thread_count
from recsys.errors import InputError

Task: TypeAlias = Callable[[Any, Any], Any]
Mapper: TypeAlias = Callable[[Task, Iterable[Any]], Iterator[Any]]
# Gets the share of the work that is done.
OnShare: TypeAlias = Callable[[float], object]

_POLL_SECONDS = 0.2


@contextmanager
def workers(executor: Any, data: object) -> Iterator[Mapper]:
    """A function that yields `task(data, item)` for each item, in order.

    `executor` is None, a `concurrent.futures.Executor`, a Dask client or a Dask scheduler's address.
    """
    # Dask's own Executor would resend the data with each task, and has no public way to its client.
    executor = getattr(executor, "_client", executor)
    with ExitStack() as stack:
        if executor is None:
            pool = stack.enter_context(ThreadPoolExecutor(thread_count()))
            yield _in_order(lambda task, item: pool.submit(copy_context().run, task, data, item))
        elif isinstance(executor, Executor):
            yield _in_order(lambda task, item: executor.submit(task, data, item))
        else:
            yield _in_order(_on_cluster(executor, data, stack))


def run_all(
    executor: Any, data: object, task: Task, items: Sequence[Any], on_progress: OnShare | None
) -> list[Any]:
    results = []
    with workers(executor, data) as mapper:
        for result in mapper(task, items):
            results.append(result)
            if on_progress:
                on_progress(len(results) / len(items))
    return results


def _in_order(submit: Callable[[Task, Any], Any]) -> Mapper:
    def mapper(task: Task, items: Iterable[Any]) -> Iterator[Any]:
        futures = [submit(task, item) for item in items]
        try:
            yield from map(_result, futures)
        finally:
            for future in futures:
                future.cancel()

    return mapper


def _result(future: Any) -> Any:
    while True:
        stop_if_cancelled()
        try:
            return future.result(_POLL_SECONDS)
        except TimeoutError:
            if future.done():
                return future.result()


def _on_cluster(client: Any, data: object, stack: ExitStack) -> Callable[[Task, Any], Any]:
    try:
        from distributed import Client, WorkerPlugin
    except ImportError:
        raise InputError("A cluster needs Dask. Install Recsys Lab with its “cluster” extra.") from None

    if isinstance(client, str):
        try:
            client = stack.enter_context(Client(client, timeout=10, set_as_default=False))
        except (OSError, ValueError):
            raise InputError(f"No Dask scheduler answers at {client}. Check the address.") from None
    if not isinstance(client, Client):
        raise InputError("executor must be a concurrent.futures.Executor, a Dask client or an address.")
    # The scheduler hands a plugin to each worker once, also to one that joins or restarts later.
    holder, name = WorkerPlugin(), f"recsys-{uuid.uuid4().hex}"
    vars(holder).update(data=data, idempotent=False)
    client.register_plugin(holder, name=name)
    stack.callback(client.unregister_worker_plugin, name)
    return lambda task, item: client.submit(_with_held_data, name, task, item, pure=False)


def _with_held_data(name: str, task: Task, item: Any) -> Any:
    from distributed import get_worker

    return task(vars(get_worker().plugins[name])["data"], item)
