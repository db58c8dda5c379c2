"""The backtest harness."""

import os
from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from importlib.metadata import version
from pathlib import Path
from platform import python_version
from typing import Any

import etna.core.mixins
from etna.datasets import TSDataset
from etna.metrics import SMAPE
from etna.transforms import Transform
from joblib import Parallel, delayed, effective_n_jobs
from tqdm import tqdm

import tsselect
from tsselect._utils.checks import check_count
from tsselect._utils.threads import thread_count
from tsselect._utils.warn import warn
from tsselect.panel.wide import dataset_frame
from tsselect.pipelines import checkpoints
from tsselect.pipelines.arms import ArmResult, Job, build_features, run_arm, targets
from tsselect.pipelines.comparison import BASELINE, Comparison
from tsselect.pipelines.steps import ScrambledTarget
from tsselect.selectors.base import Selector
from tsselect.transforms.selection import FeatureSelectionTransform

SCRAMBLED = "scrambled target"
_LIBRARIES = ("numpy", "pandas", "scikit-learn", "lightgbm", "catboost")


def compare(
    pipeline: Any,
    ts: TSDataset,
    selectors: Mapping[str, Any],
    n_folds: int = 5,
    metrics: Sequence[Any] | None = None,
    n_jobs: int = 1,
    *,
    after: Sequence[Transform] = (),
    scrambled: bool = False,
    checkpoint: str | os.PathLike[str] | None = None,
    progress: bool = True,
) -> Comparison:
    """Backtest `pipeline` with all its features, and with each of `selectors` appended to its transforms.

    Each value of `selectors` is a transform, a tsselect selector, or a list of them to chain. The first of
    `metrics` decides the verdicts. The transforms of `after` follow the selector in every arm.
    `scrambled` adds an arm trained on a shuffled target, which should lose.
    With a `checkpoint` folder, finished arms are kept there and not run again. No argument is changed.
    """
    arms = _arms(selectors, scrambled)
    metrics = _metrics(metrics)
    _check_folds(pipeline, ts, n_folds)
    pipeline = copy(pipeline)
    vars(pipeline).update(ts=None, _folds=None)  # what an earlier fit or backtest left is not part of the job
    job = Job(pipeline, list(after), metrics)
    run = _Run(job, ts, arms, n_folds, n_jobs, None if checkpoint is None else Path(checkpoint))

    results: dict[tuple[str, int], ArmResult] = {}
    with tqdm(total=n_folds * len(arms), desc="backtest", unit="fit", disable=not progress, leave=False) as bar:
        for name, fold, result in run.results():
            results[name, fold] = result
            bar.update()

    comparison = Comparison(
        {name: [results[name, fold] for fold in range(n_folds)] for name in arms},
        targets(ts).iloc[-(n_folds + 2) * pipeline.horizon :],
        metrics[0].greater_is_better,
        [metric.name for metric in metrics],
        _settings(job, ts, arms, n_folds),
    )
    for name, error in comparison.errors.items():
        warn(f"The arm {name!r} failed. {error}")
    return comparison


class _Run:
    """Folds go in waves of one per worker, so that only that many folds' features are in memory."""

    def __init__(
        self, job: Job, ts: TSDataset, arms: dict[str, list[Any]], n_folds: int, n_jobs: int, folder: Path | None
    ):
        self.job, self.ts, self.arms = job, ts, arms
        self.n_folds, self.n_jobs, self.folder = n_folds, n_jobs, folder
        self.workers = effective_n_jobs(n_jobs)
        self.threads = None if self.workers == 1 else max(1, thread_count() // self.workers)

    def results(self) -> Iterator[tuple[str, int, ArmResult]]:
        with Parallel(self.n_jobs, return_as="generator", batch_size=1, max_nbytes=None) as parallel:
            for first in range(0, self.n_folds, self.workers):
                yield from self._wave(parallel, range(first, min(first + self.workers, self.n_folds)))

    def _wave(self, parallel: Parallel, numbers: range) -> Iterator[tuple[str, int, ArmResult]]:
        folds = {number: self._split(number) for number in numbers}
        pending = {}
        for number, fold in folds.items():
            fold_key = self.folder and checkpoints.fingerprint(fold, self.job)
            for name, transforms in self.arms.items():
                key = checkpoints.fingerprint(fold_key, transforms) if self.folder else ""
                if self.folder and (saved := checkpoints.load_result(self.folder, key)):
                    yield name, number, saved
                else:
                    pending[name, number] = key
        needed = sorted({number for _, number in pending})
        built = parallel(
            delayed(build_features)(self.job.pipeline, folds[number][0], self.threads) for number in needed
        )
        shared = dict(zip(needed, list(built), strict=True))
        finished = parallel(
            delayed(run_arm)(
                self.job,
                shared[number],
                self.arms[name],
                folds[number],
                self.threads,
                with_profile=name == BASELINE and number == self.n_folds - 1,
            )
            for name, number in pending
        )
        for ((name, number), key), result in zip(pending.items(), finished, strict=True):
            if self.folder and not result.error:
                checkpoints.save_result(self.folder, key, result)
            yield name, number, result

    def _split(self, number: int) -> tuple[TSDataset, TSDataset]:
        stamps, horizon = self.ts.timestamps, self.job.pipeline.horizon
        end = len(stamps) - (self.n_folds - number) * horizon
        return self.ts.train_test_split(stamps[0], stamps[end - 1], stamps[end], stamps[end + horizon - 1])


def _arms(selectors: Mapping[str, Any], scrambled: bool) -> dict[str, list[Any]]:
    if not isinstance(selectors, Mapping):
        raise TypeError(f"selectors must be a dict from a name to a transform; got {type(selectors).__name__}.")
    arms: dict[str, list[Any]] = {BASELINE: []}
    for name, value in selectors.items():
        if name == BASELINE or (scrambled and name == SCRAMBLED):
            raise ValueError(f"The name {name!r} is taken by an arm that compare adds itself.")
        steps = value if isinstance(value, list | tuple) else [value]
        arms[name] = [FeatureSelectionTransform(step) if isinstance(step, Selector) else step for step in steps]
        if not all(isinstance(step, Transform) for step in arms[name]):
            raise TypeError(f"selectors[{name!r}] must be a transform, a selector or a list of them; got {value!r}.")
    return arms | ({SCRAMBLED: [ScrambledTarget()]} if scrambled else {})


def _metrics(metrics: Sequence[Any] | None) -> list[Any]:
    chosen = [SMAPE()] if metrics is None else list(metrics) if isinstance(metrics, Sequence) else [metrics]
    if not chosen or not all(getattr(metric, "mode", None) == "per-segment" for metric in chosen):
        raise ValueError(f"metrics must be ETNA metrics in per-segment mode, such as [SMAPE()]; got {metrics!r}.")
    if len({metric.name for metric in chosen}) < len(chosen):
        raise ValueError("Two of the metrics have the same name.")
    return chosen


def _check_folds(pipeline: Any, ts: TSDataset, n_folds: int) -> None:
    if not (hasattr(pipeline, "model") and hasattr(pipeline, "transforms")):
        raise TypeError(
            f"compare needs a pipeline with one model and its transforms; got {type(pipeline).__name__}. "
            "Compare an ensemble's pipelines one at a time."
        )
    check_count(n_folds, "n_folds", least=1)
    length, tested = len(dataset_frame(ts)), n_folds * pipeline.horizon
    if length <= tested:
        raise ValueError(f"n_folds={n_folds} tests on {tested} timestamps, which leaves none of {length} to train on.")


def _settings(job: Job, ts: TSDataset, arms: dict[str, list[Any]], n_folds: int) -> dict[str, str]:
    stamps, pipeline = ts.timestamps, job.pipeline
    versions = {"Python": python_version(), "tsselect": tsselect.__version__}
    versions["ETNA"] = ".".join(map(str, etna.core.mixins.get_etna_version()))
    versions |= {library: version(library) for library in _LIBRARIES}
    return {
        "data": f"{len(ts.segments)} segments, {stamps[0]} to {stamps[-1]}, frequency {ts.freq}",
        "folds": f"{n_folds} of {pipeline.horizon} steps, expanding window",
        "metrics": repr(job.metrics),
        "pipeline": repr(pipeline),
        **{f"arm: {name}": repr(steps) for name, steps in arms.items() if steps},
        **({"after selection": repr(job.after)} if job.after else {}),
        "versions": ", ".join(f"{name} {number}" for name, number in versions.items()),
    }
