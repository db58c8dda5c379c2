"""An ETNA pipeline or ensemble in a backtest."""

from collections.abc import Sequence
from copy import copy, deepcopy
from dataclasses import dataclass, field
from time import perf_counter
from typing import Any

import etna.core.mixins
import pandas as pd
from etna.datasets import TSDataset
from etna.models import CatBoostMultiSegmentModel, CatBoostPerSegmentModel
from etna.pipeline import AutoRegressivePipeline, BasePipeline, Pipeline
from etna.transforms import Transform

from tsselect._utils.names import listed
from tsselect._utils.threads import is_limited, thread_count
from tsselect.analysis.profile import profile
from tsselect.backtest.data import Data
from tsselect.backtest.hosts import ArmResult, Host
from tsselect.features.plan import FeaturePlan
from tsselect.hosts.etna.datasets import grid_dataset
from tsselect.hosts.etna.lookahead import reach_of_features, steps_at_once
from tsselect.hosts.etna.steps import DropColumns, ModelInputs, ScrambledTarget, SharedSteps, Steps
from tsselect.panel.grid import Grid
from tsselect.panel.wide import TARGET, dataset_features, dataset_grid
from tsselect.selectors.base import Selector
from tsselect.transforms.search import FeatureSearchTransform
from tsselect.transforms.selection import FeatureSelectionTransform


def is_forecaster(value: Any) -> bool:
    return isinstance(value, BasePipeline)


@dataclass
class Fold:
    train: TSDataset
    shared: SharedSteps | None = None  # None for an ensemble, whose members have their own transforms
    unusable: list[str] = field(default_factory=list)
    is_last: bool = False


class ArmsHost(Host):
    takes_transforms = True

    def __post_init__(self) -> None:
        self.forecaster = copy(self.forecaster)
        vars(self.forecaster).update(ts=None, _folds=None)  # what an earlier fit or backtest left is no part of it
        self.has_steps = {"model", "transforms"} <= vars(self.forecaster).keys()

    def arm(self, value: Any) -> list[Transform]:
        steps = value if isinstance(value, list | tuple) else [value]
        steps = [FeatureSelectionTransform(step) if isinstance(step, Selector) else step for step in steps]
        if not all(isinstance(step, Transform) for step in steps):
            raise TypeError(
                f"must be a transform, a selector, a list of them, a search or a forecaster; got {value!r}."
            )
        return steps

    def scrambled(self) -> list[Transform]:
        return [ScrambledTarget()]

    def with_features(self, features: Any) -> Any:
        if not self.has_steps:
            return super().with_features(features)
        names = ("top_k", "holidays", "metric", "selector")
        options = (
            {"plan": features}
            if isinstance(features, FeaturePlan)
            else {name: getattr(features, name) for name in names}
        )
        return Pipeline(self.forecaster.model, [FeatureSearchTransform(features.horizon, **options)], self.horizon)

    def versions(self) -> dict[str, str]:
        return {"ETNA": ".".join(map(str, etna.core.mixins.get_etna_version()))}

    def actuals(self, data: Data) -> Grid:
        level = getattr(getattr(self.forecaster, "reconciliator", None), "target_level", None)
        return data.targets if level is None else dataset_grid(data.dataset.get_level_dataset(level), [])

    def cut(self, data: Data, origin: int) -> Fold:
        if data.dataset is not None:
            return Fold(data.dataset.tsdataset_idx_slice(0, origin + 1))
        known = data.known_or_all()
        return Fold(grid_dataset(data.grid.as_of(origin, self.horizon, known), origin, known, data.static(origin)))

    def prepare(self, fold: Fold, arms: Sequence[Any], is_last: bool) -> Fold:
        pipeline, train = self.forecaster, fold.train
        if not self.has_steps:
            return fold
        shared, unusable = SharedSteps(deepcopy(list(pipeline.transforms)), train.features), []
        if type(pipeline) in (Pipeline, AutoRegressivePipeline):  # others may change the data before their transforms
            steps = steps_at_once(pipeline)
            shared.record(train, steps)
            unusable = _short_lags(pipeline.transforms, train, shared.recordings[-1].result, steps)
        return Fold(train, shared, unusable, is_last)

    def run(self, prepared: Fold, arm: Any) -> ArmResult:
        train, start = prepared.train, perf_counter()
        if prepared.shared is None:
            forecaster = _with_steps(deepcopy(self.forecaster), [*(arm or ()), *self.after])
            return ArmResult(_targets(forecaster.fit(train, save_ts=False).forecast(train)), perf_counter() - start)
        features, inputs = prepared.shared.for_one_arm(), ModelInputs()
        selecting, after = (Steps(deepcopy(steps), train.features) for steps in (arm or [], self.after))
        forecaster = copy(self.forecaster)
        forecaster.model = _model_copy(forecaster.model)
        forecaster.transforms = [features, DropColumns(prepared.unusable), selecting, after, inputs]
        forecast = forecaster.fit(train, save_ts=False).forecast(train)
        seconds, fitted = perf_counter() - start + features.seconds_saved, [*features.transforms, *selecting.transforms]
        result = ArmResult(_targets(forecast), seconds, selecting.seconds * bool(arm), inputs.features, inputs.rows)
        result.selection = next(
            (it.selection_ for it in (selecting.transforms or fitted)[::-1] if hasattr(it, "selection_")), None
        )
        result.plan = next((step.plan_ for step in fitted if hasattr(step, "plan_")), None)
        if prepared.unusable:
            result.notes.append(
                f"Every arm went without {listed(prepared.unusable)}, which read the target within the horizon and so "
                "have no value at its end. A lag must be at least as long as the horizon."
            )
        if arm is None and prepared.is_last:
            result.profile = profile(prepared.shared.recordings[0].result if prepared.shared.recordings else train)
        return result


def _short_lags(transforms: Sequence[Any], train: TSDataset, future: TSDataset, steps: int) -> list[str]:
    """A model that leans on these in training is lost without them, which would make any selector look good."""
    last = future.to_pandas().iloc[-1].drop(TARGET, level="feature")
    is_void = (last.isna() | (last.astype(object) == 0)).groupby(level="feature").all()  # an empty window gives 0
    suspects = set(is_void.index[is_void]) & set(dataset_features(future)) - set(train.features)
    return sorted(suspects & reach_of_features(transforms, train, steps).keys()) if suspects else []


def _with_steps(forecaster: Any, steps: list[Transform]) -> Any:
    """Each pipeline inside an ensemble or a wrapper gets the steps."""
    members = [forecaster.pipeline] if hasattr(forecaster, "pipeline") else getattr(forecaster, "pipelines", ())
    for member in members:
        _with_steps(member, steps)
    if not members:
        forecaster.transforms = [*forecaster.transforms, *deepcopy(steps)]
    return forecaster


def _targets(ts: TSDataset) -> pd.DataFrame:
    return ts.to_pandas(features=[TARGET]).droplevel("feature", axis=1)


def _model_copy(model: Any) -> Any:
    is_catboost = type(model) in (CatBoostPerSegmentModel, CatBoostMultiSegmentModel)
    if is_catboost and model.thread_count is None and is_limited():  # CatBoost ignores the usual thread limits
        return model.set_params(thread_count=thread_count())
    return deepcopy(model)
