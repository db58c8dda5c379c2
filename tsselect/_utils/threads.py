"""Threads for work that releases the GIL, never more than the cores that are ours to use."""

import multiprocessing
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from functools import cache
from itertools import pairwise
from numbers import Integral
from typing import TypeVar

from joblib import cpu_count
from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")

_state = threading.local()


@cache
def _cores() -> int:
    return int(cpu_count())


@cache
def _openmp() -> ThreadpoolController:
    import sklearn.utils.extmath  # noqa: F401  (loads the OpenMP library that holds the limit)

    return ThreadpoolController().select(user_api="openmp")


def _allowed() -> int:
    """The cores, or fewer under OMP_NUM_THREADS or `threadpool_limits`."""
    return max(1, min([_cores(), *(library.num_threads for library in _openmp().lib_controllers)]))


@cache
def _pool(workers: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(workers, thread_name_prefix="tsselect")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)  # a forked child inherits the pools but not their threads


@contextmanager
def thread_budget(threads: int) -> Iterator[None]:
    """Cap the threads of everything that this thread starts."""
    before = getattr(_state, "budget", None)
    _state.budget = threads
    try:
        yield
    finally:
        _state.budget = before


def thread_count(n_jobs: int | None = None) -> int:
    """Threads to use: every core by default, but one in a worker, whose siblings need the others."""
    if n_jobs is not None and (isinstance(n_jobs, bool) or not isinstance(n_jobs, Integral) or n_jobs == 0):
        raise ValueError(f"n_jobs must be None or a whole number other than 0; got {n_jobs!r}.")
    # One thread also avoids OpenMP's hang in a process forked from one that has used it.
    budget = getattr(_state, "budget", None) or (1 if multiprocessing.parent_process() else _allowed())
    if n_jobs is None:
        return budget
    return min(int(n_jobs), budget) if n_jobs > 0 else max(1, budget + 1 + int(n_jobs))


def is_limited() -> bool:
    return thread_count() < _cores()


def thread_map(function: Callable[[Item], Result], items: Sequence[Item], threads: int) -> list[Result]:
    """`[function(item) for item in items]`, with the caller as one of the threads."""
    helpers = min(threads, len(items), thread_count()) - 1
    if helpers < 1:
        return [function(item) for item in items]
    results: dict[int, Result] = {}
    pending = iter(range(len(items)))
    lock = threading.Lock()

    def take() -> int | None:
        with lock:
            return next(pending, None)

    def work() -> None:
        try:
            with thread_budget(1):
                for position in iter(take, None):
                    results[position] = function(items[position])
        finally:
            for _ in iter(take, None):  # after an error or Ctrl-C, leave the others nothing to start
                pass

    futures = [_pool(_cores()).submit(work) for _ in range(helpers)]
    work()
    for future in futures:
        if not future.cancel():
            future.result()
    return [results[position] for position in range(len(items))]


class _OneBlasThread:
    """BLAS's limit is the whole process's, so the first thread to enter sets it and the last to leave restores it."""

    def __init__(self) -> None:
        self.lock, self.inside = threading.Lock(), 0

    def __enter__(self) -> None:
        with self.lock:
            if not self.inside:
                self.limit = _libraries().limit(limits=1, user_api="blas")
            self.inside += 1

    def __exit__(self, *_: object) -> None:
        with self.lock:
            self.inside -= 1
            if not self.inside:
                self.limit.restore_original_limits()


_libraries = cache(ThreadpoolController)
_one_blas_thread = _OneBlasThread()


def model_map(function: Callable[[Item], Result], items: Sequence[Item], threads: int) -> list[Result]:
    """`thread_map` for fitting models, whose BLAS calls would otherwise each start threads of their own."""
    with _one_blas_thread if min(threads, len(items)) > 1 else nullcontext():
        return thread_map(function, items, threads)


def even_slices(length: int, parts: int) -> list[slice]:
    parts = max(1, min(parts, length))
    return [slice(*ends) for ends in pairwise(length * part // parts for part in range(parts + 1))]
