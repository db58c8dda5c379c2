"""One arm of a comparison on one fold."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from copy import copy, deepcopy
from dataclasses import dataclass, field
from time import perf_counter
from typing import Any

import numpy as np
import pandas as pd
from etna.datasets import TSDataset
from etna.models import CatBoostMultiSegmentModel, CatBoostPerSegmentModel
from etna.pipeline import AutoRegressivePipeline, Pipeline
from threadpoolctl import threadpool_limits

from tsselect._utils.threads import thread_budget
from tsselect.analysis.profile import profile
from tsselect.panel.wide import TARGET
from tsselect.pipelines.steps import ModelInputs, SharedSteps, Steps
from tsselect.selectors.selection import Selection


@dataclass
class Job:
    """What all arms and folds have in common."""

    pipeline: Any
    after: list[Any]
    metrics: list[Any]


@dataclass
class ArmResult:
    error: str = ""
    metrics: pd.DataFrame = field(default_factory=pd.DataFrame)  # segments x metrics
    forecast: pd.DataFrame = field(default_factory=pd.DataFrame)  # time x segments
    seconds: float = np.nan
    selection_seconds: float = np.nan
    features: list[str] = field(default_factory=list)
    training_rows: int = 0
    missing_targets: int = 0
    selection: Selection | None = None
    profile: pd.DataFrame | None = None  # of the features before selection, where asked for


def targets(ts: TSDataset) -> pd.DataFrame:
    """Time x segments."""
    return ts.to_pandas(features=[TARGET]).droplevel("feature", axis=1).sort_index(axis=1)


@contextmanager
def _within(threads: int | None) -> Iterator[None]:
    if threads is None:
        yield
    else:
        with thread_budget(threads), threadpool_limits(threads):
            yield


def build_features(pipeline: Any, train: TSDataset, threads: int | None) -> SharedSteps:
    steps = SharedSteps(deepcopy(list(pipeline.transforms)), train.features)
    if type(pipeline) in (Pipeline, AutoRegressivePipeline):  # others may change the data before their transforms
        with _within(threads):
            steps.record(train, min(getattr(pipeline, "step", pipeline.horizon), pipeline.horizon))
    return steps


def run_arm(
    job: Job,
    shared: SharedSteps,
    transforms: Sequence[Any],
    fold: tuple[TSDataset, TSDataset],
    threads: int | None,
    with_profile: bool,
) -> ArmResult:
    """`threads` is this arm's share of the cores, or None if it has them all."""
    train, test = fold
    try:
        features, selecting, inputs = shared.for_one_arm(), Steps(deepcopy(transforms), train.features), ModelInputs()
        after = Steps(deepcopy(job.after), train.features)
        arm = copy(job.pipeline)
        arm.model, arm.transforms = _model_copy(arm.model, threads), [features, selecting, after, inputs]
        start = perf_counter()
        with _within(threads):
            forecast = arm.fit(train, save_ts=False).forecast(train)
        seconds = perf_counter() - start + features.seconds_saved
        if test.has_hierarchy() and test.current_df_level != forecast.current_df_level:
            test = test.get_level_dataset(forecast.current_df_level)
        selections = [step.selection_ for step in selecting.transforms if hasattr(step, "selection_")]
        return ArmResult(
            metrics=_score(job.metrics, test, forecast),
            forecast=targets(forecast),
            seconds=seconds,
            selection_seconds=selecting.seconds if transforms else 0.0,
            features=inputs.features,
            training_rows=inputs.rows,
            missing_targets=int(targets(test).isna().to_numpy().sum()),
            selection=selections[-1] if selections else None,
            profile=_profile(shared, train) if with_profile else None,
        )
    except Exception as error:  # one arm's failure must not cost the others their results
        return ArmResult(error=f"{type(error).__name__}: {error}")


def _profile(shared: SharedSteps, train: TSDataset) -> pd.DataFrame:
    return profile(shared.recordings[0].result if shared.recordings else train)


def _model_copy(model: Any, threads: int | None) -> Any:
    is_catboost = type(model) in (CatBoostPerSegmentModel, CatBoostMultiSegmentModel)
    if threads and is_catboost and model.thread_count is None:  # CatBoost ignores the usual thread limits
        arguments = {name: getattr(model, name) for name in model._get_init_parameters() if name != "kwargs"}
        return type(model)(**arguments | {"thread_count": threads}, **deepcopy(model.kwargs))
    return deepcopy(model)


def _score(metrics: Sequence[Any], test: TSDataset, forecast: TSDataset) -> pd.DataFrame:
    actual, predicted = targets(test), targets(forecast)
    gaps = predicted.columns[predicted.isna().any()]
    if len(gaps):
        raise ValueError(f"The forecast has missing values, first in segment {gaps[0]!r}.")
    if actual.notna().all(axis=None):
        columns = {metric.name: metric(y_true=test, y_pred=forecast) for metric in metrics}
    else:
        columns = {
            metric.name: {name: _score_present(metric, actual[name], predicted[name]) for name in actual}
            for metric in metrics
        }
    return pd.DataFrame(columns, dtype=float).sort_index().rename_axis("segment")


def _score_present(metric: Any, actual: pd.Series, predicted: pd.Series) -> float:
    """Not all of ETNA's metrics can skip missing targets, so their functions are given only the present ones."""
    present = actual.notna().to_numpy()
    if not present.any():
        return np.nan
    shape = (-1, 1) if metric.metric_fn_signature == "matrix_to_array" else (-1,)
    y_true, y_pred = (series.to_numpy()[present].reshape(shape) for series in (actual, predicted))
    return float(np.ravel(metric.metric_fn(y_true=y_true, y_pred=y_pred, **metric.kwargs))[0])
