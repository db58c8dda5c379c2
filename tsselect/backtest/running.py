"""Every arm on every fold, in this process or in workers, and from checkpoints where there are some."""

import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from joblib import Parallel, delayed, effective_n_jobs
from threadpoolctl import threadpool_limits

from tsselect._utils.threads import thread_budget, thread_count
from tsselect.backtest import checkpoints
from tsselect.backtest.data import Data
from tsselect.backtest.hosts import ArmResult, Host


@dataclass
class Arm:
    host: Host
    value: Any = None


def run_arms(
    arms: dict[str, Arm], data: Data, origins: list[int], n_jobs: int, folder: Path | None
) -> Iterator[tuple[str, int, ArmResult]]:
    """Each arm's name, fold and result. Folds go in waves of one per worker, so only that many are in memory."""
    workers = effective_n_jobs(n_jobs)
    threads = None if workers == 1 else max(1, thread_count() // workers)
    hosts = {id(arm.host): arm.host for arm in arms.values()}
    with Parallel(n_jobs, return_as="generator", batch_size=1, max_nbytes=None) as parallel:
        for first in range(0, len(origins), workers):
            for host in hosts.values():
                own = {name: arm.value for name, arm in arms.items() if arm.host is host}
                folds = {
                    number: host.cut(data, origins[number]) for number in range(len(origins))[first : first + workers]
                }
                pending: dict[tuple[str, int], str] = {}
                for number, fold in folds.items():
                    fold_key = folder and checkpoints.fingerprint(fold, host)
                    for name, value in own.items():
                        key = checkpoints.fingerprint(fold_key, value) if folder else ""
                        if folder and (saved := checkpoints.load_result(folder, key)):
                            yield name, number, saved
                        else:
                            pending[name, number] = key
                needed = sorted({number for _, number in pending})
                task, parent = delayed(_guarded), os.getpid()
                tasks = (
                    task(parent, threads, host.prepare, folds[at], list(own.values()), at == len(origins) - 1)
                    for at in needed
                )
                prepared = dict(zip(needed, list(parallel(tasks)), strict=True))
                finished = parallel(
                    task(parent, threads, host.run, prepared[number], own[name]) for name, number in pending
                )
                for ((name, number), key), result in zip(pending.items(), finished, strict=True):
                    if folder and not result.error:
                        checkpoints.save_result(folder, key, result)
                    yield name, number, result


def _guarded(parent: int, threads: int | None, function: Callable[..., Any], fold: Any, *arguments: Any) -> Any:
    """`threads` is this task's share of the cores, or None if it has them all."""
    if isinstance(fold, ArmResult):  # the work that the arms share has failed
        return ArmResult(error=fold.error)
    if os.getppid() == parent:
        _end_with(parent)
    try:
        with ExitStack() as limits:
            if threads is not None:
                limits.enter_context(thread_budget(threads))
                limits.enter_context(threadpool_limits(threads))
            return function(fold, *arguments)
    except Exception as error:  # one arm's failure must not cost the others their results
        return ArmResult(
            error=f"{type(error).__name__}: {str(error) or 'memory ran out' * isinstance(error, MemoryError)}"
        )


@cache
def _end_with(parent: int) -> None:
    """A killed parent cannot stop its workers, so each watches for being handed to another."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
