"""Where tasks run: on this thread, on a pool of threads or processes, or on a Dask cluster."""

import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache, partial
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

from slowmodes import settings
from slowmodes.data.progress import track
from slowmodes.data.runs import Job

T = TypeVar("T")

_WORTH_PROCESSES = 100e6  # bytes to decode; less is done before a new process has started
_blas_lock = threading.Lock()
_blas_users: list[Any] = []


def n_threads() -> int:
    return settings.current().threads or _cores()


def run_all(function: Callable[[Any], T], tasks: Sequence[Any], label: str | None = None) -> Iterator[T]:
    """Yield `function(task)` for each task, in order, with few results waiting at any time."""
    client, threads = settings.current().client, n_threads()
    if client is not None:
        ahead = 4 * max(1, sum(client.nthreads().values()))
        results = _in_order(partial(client.submit, _on_worker, function, pure=False), tasks, ahead)
        yield from track(results, label, len(tasks))
    elif threads == 1 or len(tasks) == 1:
        yield from track(map(function, tasks), label, len(tasks))
    else:
        with single_threaded_blas():
            results = _in_order(
                lambda task: _pool(threads).submit(_alone, function, task), tasks, 2 * threads
            )
            yield from track(results, label, len(tasks))


def run_here(
    function: Callable[[Any], T], tasks: Sequence[Any], threaded: bool = True, label: str | None = None
) -> list[T]:
    """`run_all` in this process, for work whose input or output is here anyway."""
    with settings.options(client=None, threads=settings.current().threads if threaded else 1):
        return list(run_all(function, tasks, label))


def decode(jobs: Iterable[Job]) -> None:
    """Do each job once. MDTraj's readers hold the GIL, so much decoding goes to processes."""
    distinct = list({job.key: job for job in jobs}.values())
    done: Iterable[None]
    if settings.current().client is not None:
        done = run_all(_do, distinct)
    elif n_threads() > 1 and len(distinct) > 1 and sum(job.n_bytes for job in distinct) > _WORTH_PROCESSES:
        from joblib import Parallel, delayed

        pool = Parallel(min(n_threads(), len(distinct)), return_as="generator", batch_size=1)
        done = pool(delayed(job.work)() for job in distinct)
    else:
        done = map(_do, distinct)
    deque(track(done, "Reading trajectories", len(distinct)), maxlen=0)


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    """Our threads each take a whole block, which beats BLAS's threads sharing one.

    The limit belongs to the process, so the first to enter sets it and the last to leave lifts it.
    """
    with _blas_lock:
        controller = _controller("scipy.linalg" in sys.modules)
        _blas_users.append(_blas_users[0] if _blas_users else controller.limit(limits=1, user_api="blas"))
    try:
        yield
    finally:
        with _blas_lock:
            limiter = _blas_users.pop()
            if not _blas_users:
                limiter.restore_original_limits()


def _in_order(submit: Callable[[Any], Future[T]], tasks: Iterable[Any], ahead: int) -> Iterator[T]:
    waiting: deque[Future[T]] = deque()
    try:
        for task in tasks:
            waiting.append(submit(task))
            if len(waiting) > ahead:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    finally:
        for future in waiting:
            future.cancel()


def _alone(function: Callable[[Any], T], task: Any) -> T:
    """A task starts no tasks of its own: it would wait for the pool that it is blocking."""
    with settings.options(threads=1, progress=False):
        return function(task)


def _on_worker(function: Callable[[Any], T], task: Any) -> T:
    with single_threaded_blas():
        return _alone(function, task)


def _do(job: Job) -> None:
    job.work()


@cache
def _cores() -> int:
    from joblib import cpu_count  # it knows of affinity and of container limits

    return int(cpu_count())


@cache
def _controller(with_scipy: bool) -> ThreadpoolController:
    """It knows only the libraries that are loaded when it is made, and SciPy brings a BLAS of its own."""
    return ThreadpoolController()


@cache
def _pool(threads: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(threads, thread_name_prefix="slowmodes")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)  # a forked child has none of the threads
