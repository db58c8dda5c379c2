"""An ETNA pipeline or ensemble in a backtest."""

from collections.abc import Sequence
from copy import copy, deepcopy
from dataclasses import dataclass, field
from time import perf_counter
from typing import Any

import etna.core.mixins
import pandas as pd
from etna.datasets import TSDataset
from etna.pipeline import AutoRegressivePipeline, BasePipeline, Pipeline
from etna.transforms import Transform

from tsselect._utils.names import listed
from tsselect.analysis.profile import profile
from tsselect.backtest.contract import Host
from tsselect.backtest.data import Data
from tsselect.backtest.folds import Cutoff
from tsselect.backtest.results import ArmResult
from tsselect.features.plan import FeaturePlan
from tsselect.hosts.etna.datasets import DatasetData, grid_dataset
from tsselect.hosts.etna.lookahead import reach_of_features, steps_at_once
from tsselect.hosts.etna.models import constant_segment_notes, model_for_backtest
from tsselect.hosts.etna.steps import DropColumns, GivenSearch, ModelInputs, ScrambledTarget, SharedSteps, TimedSteps
from tsselect.panel.grid import Grid
from tsselect.panel.wide import TARGET, dataset_features, dataset_grid
from tsselect.search.search import FeatureSearch
from tsselect.selectors.base import Selector
from tsselect.transforms.search import FeatureSearchTransform
from tsselect.transforms.selection import FeatureSelectionTransform


def is_forecaster(value: Any) -> bool:
    return isinstance(value, BasePipeline)


@dataclass
class DatasetFold:
    train: TSDataset
    is_last: bool
    shared: SharedSteps | None = None  # None for an ensemble, whose members have their own transforms
    unusable: list[str] = field(default_factory=list)


class ArmsHost(Host):
    takes_transforms = True

    def __post_init__(self) -> None:
        self.forecaster = copy(self.forecaster)
        vars(self.forecaster).update(ts=None, _folds=None)  # what an earlier fit or backtest left is no part of it
        self.has_steps = {"model", "transforms"} <= vars(self.forecaster).keys()

    def variation(self, value: Any) -> list[Transform]:
        steps = value if isinstance(value, list | tuple) else [value]
        steps = [FeatureSelectionTransform(step) if isinstance(step, Selector) else step for step in steps]
        if not all(isinstance(step, Transform) for step in steps):
            raise TypeError(
                f"must be a transform, a selector, a list of them, a search or a forecaster; got {value!r}."
            )
        return steps

    def scrambled(self) -> list[Transform]:
        return [ScrambledTarget()]

    def with_features(self, features: FeatureSearch | FeaturePlan) -> Any:
        if not self.has_steps:
            return super().with_features(features)
        step = (
            FeatureSearchTransform(features.horizon, plan=features)
            if isinstance(features, FeaturePlan)
            else GivenSearch(features.horizon, search=features)
        )
        return Pipeline(self.forecaster.model, [step], self.horizon)

    def versions(self) -> dict[str, str]:
        return {"ETNA": ".".join(map(str, etna.core.mixins.get_etna_version()))}

    def actuals(self, data: Data) -> Grid:
        level = getattr(getattr(self.forecaster, "reconciliator", None), "target_level", None)
        if level is None:
            return data.targets
        if not isinstance(data, DatasetData):
            raise ValueError("A hierarchical pipeline needs a TSDataset, which holds the hierarchy.")
        return dataset_grid(data.dataset.get_level_dataset(level), [])

    def cut(self, data: Data, cutoff: Cutoff) -> DatasetFold:
        origin = cutoff.origin
        if isinstance(data, DatasetData):
            return DatasetFold(data.dataset.tsdataset_idx_slice(0, origin + 1), cutoff.is_last)
        known = data.known_or_all()
        train = grid_dataset(data.grid.as_of(origin, self.horizon, known), origin, known, data.static(origin))
        return DatasetFold(train, cutoff.is_last)

    def prepare(self, fold: DatasetFold, variations: Sequence[Any]) -> DatasetFold:
        pipeline, train = self.forecaster, fold.train
        if not self.has_steps:
            return fold
        shared, unusable = SharedSteps(deepcopy(list(pipeline.transforms)), train.features), []
        if type(pipeline) in (Pipeline, AutoRegressivePipeline):  # others may change the data before their transforms
            steps = steps_at_once(pipeline)
            shared.record(train, steps)
            unusable = _short_lags(pipeline.transforms, train, shared.recordings[-1].result, steps)
        return DatasetFold(train, fold.is_last, shared, unusable)

    def run(self, fold: DatasetFold, variation: list[Transform] | None) -> ArmResult:
        train = fold.train
        if fold.shared is None:
            forecaster = deepcopy(self.forecaster)
            for pipeline in _pipelines(forecaster):
                pipeline.model = model_for_backtest(pipeline.model)
                pipeline.transforms = [*pipeline.transforms, *deepcopy([*(variation or ()), *self.after])]
            return self._fit_and_forecast(forecaster, train)
        features, inputs = fold.shared.for_one_arm(), ModelInputs()
        selecting = TimedSteps(deepcopy(variation or []), train.features)
        after = TimedSteps(deepcopy(self.after), train.features)
        forecaster = copy(self.forecaster)
        forecaster.model = model_for_backtest(forecaster.model)
        forecaster.transforms = [features, DropColumns(fold.unusable), selecting, after, inputs]
        result = self._fit_and_forecast(forecaster, train)
        result.seconds += features.seconds_saved
        result.selection_seconds = selecting.seconds if variation else 0.0
        result.features = inputs.features
        result.training_rows = inputs.rows
        result.selection = _last_with("selection_", selecting.transforms or features.transforms)
        result.plan = _last_with("plan_", [*features.transforms, *selecting.transforms])
        if fold.unusable:
            result.notes.append(
                f"Every method went without {listed(fold.unusable)}, which read the target within the horizon and so "
                "have no value at its end. A lag must be at least as long as the horizon."
            )
        if variation is None and fold.is_last:
            result.profile = profile(fold.shared.recordings[0].result if fold.shared.recordings else train)
        return result

    def _fit_and_forecast(self, forecaster: Any, train: TSDataset) -> ArmResult:
        start = perf_counter()
        forecaster.fit(train, save_ts=False)
        if self.quantiles:
            forecast = forecaster.forecast(train, prediction_interval=True, quantiles=self.quantiles)
        else:
            forecast = forecaster.forecast(train)
        result = ArmResult(_column(forecast, TARGET), seconds=perf_counter() - start)
        names = {q: f"{TARGET}_{q:.4g}" for q in self.quantiles}
        if set(names.values()) <= set(forecast.prediction_intervals_names):  # some give only a lower and an upper
            result.quantiles = {q: _column(forecast, name) for q, name in names.items()}
        result.notes = constant_segment_notes([pipeline.model for pipeline in _pipelines(forecaster)])
        return result


def _short_lags(transforms: Sequence[Any], train: TSDataset, future: TSDataset, steps: int) -> list[str]:
    """A model that leans on these in training is lost without them, which would make any selector look good."""
    last = future.to_pandas().iloc[-1].drop(TARGET, level="feature")
    is_void = (last.isna() | (last.astype(object) == 0)).groupby(level="feature").all()  # an empty window gives 0
    suspects = set(is_void.index[is_void]) & set(dataset_features(future)) - set(train.features)
    return sorted(suspects & reach_of_features(transforms, train, steps).keys()) if suspects else []


def _pipelines(forecaster: Any) -> list[Any]:
    """Those with a model, inside an ensemble or a wrapper."""
    members = [forecaster.pipeline] if hasattr(forecaster, "pipeline") else getattr(forecaster, "pipelines", ())
    return [pipeline for member in members for pipeline in _pipelines(member)] if members else [forecaster]


def _last_with(attribute: str, steps: Sequence[Any]) -> Any:
    return next((getattr(step, attribute) for step in reversed(steps) if hasattr(step, attribute)), None)


def _column(ts: TSDataset, name: str) -> pd.DataFrame:
    return ts.to_pandas(features=[name]).droplevel("feature", axis=1)
