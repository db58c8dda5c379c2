"""Every arm on every fold, in this process or in workers, and from checkpoints where there are some."""

import os
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from joblib import Parallel, delayed, effective_n_jobs
from joblib.parallel import get_active_backend
from threadpoolctl import threadpool_limits

from tsselect._utils.threads import thread_budget, thread_count
from tsselect.backtest.checkpoints import Checkpoint, loaded_sources
from tsselect.backtest.contract import Arm, Host
from tsselect.backtest.data import Data
from tsselect.backtest.folds import Cutoff
from tsselect.backtest.results import ArmResult

Finished = tuple[str, int, ArmResult]  # an arm's name, the fold's number, and the result


@dataclass
class Workers:
    parallel: Parallel
    threads: int | None  # each task's share of the cores, or None if it has them all
    notes_sources: bool

    def map(self, function: Callable[..., Any], tasks: Sequence[tuple[Any, ...]]) -> Iterator[Any]:
        guarded, parent = delayed(_guarded), os.getpid()
        return iter(self.parallel(guarded(parent, self.threads, self.notes_sources, function, *task) for task in tasks))


def run_arms(
    arms: dict[str, Arm], data: Data, cutoffs: list[Cutoff], n_jobs: int = 1, folder: Path | None = None
) -> Iterator[Finished]:
    """Folds go in waves of one per worker, so only that many are in memory."""
    count = effective_n_jobs(n_jobs)
    # Only joblib's "multiprocessing" backend gives no results as they come. It forks, where OpenMP's threads hang.
    is_forking = not get_active_backend()[0].supports_return_generator
    threads = None
    if count > 1:
        threads = 1 if is_forking else max(1, thread_count() // count)
    hosts = {id(arm.host): arm.host for arm in arms.values()}
    with Parallel(n_jobs, return_as="list" if is_forking else "generator", batch_size=1, max_nbytes=None) as parallel:
        for first in range(0, len(cutoffs), count):
            wave = list(enumerate(cutoffs))[first : first + count]
            for host in hosts.values():
                variations = {name: arm.variation for name, arm in arms.items() if arm.host is host}
                folds = {number: host.cut(data, cutoff) for number, cutoff in wave}
                yield from _run_wave(host, variations, folds, Workers(parallel, threads, folder is not None), folder)


def _run_wave(
    host: Host, variations: dict[str, Any], folds: dict[int, Any], workers: Workers, folder: Path | None
) -> Iterator[Finished]:
    pending: dict[tuple[str, int], Checkpoint | None] = {}
    for number, fold in folds.items():
        of_fold = Checkpoint(folder).of(fold, host) if folder else None
        for name, variation in variations.items():
            checkpoint = of_fold.of(variation) if of_fold else None
            if checkpoint and (saved := checkpoint.load()):
                yield name, number, saved
            else:
                pending[name, number] = checkpoint
    needed = sorted({number for _, number in pending})
    shared = list(workers.map(host.prepare, [(folds[number], list(variations.values())) for number in needed]))
    prepared = dict(zip(needed, shared, strict=True))
    tasks = [(prepared[number].value, variations[name]) for name, number in pending]
    finished = workers.map(host.run_with_any_quantiles, tasks)
    for ((name, number), checkpoint), done in zip(pending.items(), finished, strict=True):
        if checkpoint and not done.value.error:
            checkpoint.save(done.value, prepared[number].sources | done.sources)
        yield name, number, done.value


@dataclass
class Done:
    value: Any  # an ArmResult with an error, if the task failed
    sources: dict[str, str]  # of the user's own code, in the process that ran it


def _guarded(
    parent: int, threads: int | None, notes_sources: bool, function: Callable[..., Any], fold: Any, *arguments: Any
) -> Done:
    if isinstance(fold, ArmResult):  # the work that the arms share has failed
        return Done(ArmResult(error=fold.error), {})
    if os.getppid() == parent:
        _end_with(parent)
    try:
        with ExitStack() as limits:
            if threads is not None:
                limits.enter_context(thread_budget(threads))
                limits.enter_context(threadpool_limits(threads))
            value = function(fold, *arguments)
        return Done(value, loaded_sources() if notes_sources else {})
    except MemoryError as error:
        return Done(ArmResult(error=f"MemoryError: {str(error) or 'memory ran out'}"), {})
    except Exception as error:  # one arm's failure must not cost the others their results
        return Done(ArmResult(error=f"{type(error).__name__}: {error}"), {})


@cache
def _end_with(parent: int) -> None:
    """A killed parent cannot stop its workers, so each watches for being handed to another."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
