"""Trials of a direct forecaster's inputs, with one search for each fold and a quick model for each variant."""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, clone

from tsselect._utils.threads import model_map, thread_count
from tsselect.analysis.input_trials import Trial, Variant
from tsselect.backtest.contract import Host
from tsselect.backtest.data import Data
from tsselect.features.base import Feature
from tsselect.features.calendar import DayOff, Elapsed, OfTime, YearWave
from tsselect.features.encoding import Input, describe_inputs, encoded
from tsselect.features.inputs import derived_features, plain_feature, regressions
from tsselect.features.plan import FeaturePlan
from tsselect.features.profile import Profile
from tsselect.features.sample import Column
from tsselect.features.static import Static
from tsselect.models.booster import boost, canonical_settings
from tsselect.panel.frames import Keys
from tsselect.panel.grid import Grid
from tsselect.search.search import FeatureSearch

_TRAINED_ROWS, _TESTED_ROWS = 10_000, 6_000
_SETTINGS = {"n_estimators": 60, "learning_rate": 0.12, "max_bin": 31}  # no random part, which would blur the pairs


@dataclass(eq=False, repr=False)
class QuickBooster(BaseEstimator):
    """It stands in for the default model."""

    settings: dict[str, Any]

    def fit(self, X: Any, y: np.ndarray) -> "QuickBooster":
        self.booster_ = boost(np.asarray(X), y, 1, _SETTINGS | canonical_settings(self.settings))
        return self

    def predict(self, X: Any) -> np.ndarray:
        return np.asarray(self.booster_.predict(np.asarray(X), num_threads=1))


def quick_trial(host: Host, data: Data, variants: Sequence[Variant], n_folds: int, tick: Callable[[int], Any]) -> Trial:
    """Each fold's model is tested from every origin up to the next fold, which gives far more evidence than one."""
    grid = data.grid
    first = int(np.median(grid.observed[0][grid.observed[0] >= 0]))
    length = (grid.end - first + 1) // 2 // n_folds
    if length < 1 or grid.end - n_folds * length - first <= host.horizon:
        raise ValueError(
            f"There is too little history to test {n_folds} folds and a horizon of {host.horizon} on its later half."
        )
    origins = grid.end - length * np.arange(n_folds, 0, -1)
    by_fold = []
    for origin in origins.tolist():
        by_fold.append(_fold_errors(host.forecaster, data, variants, origin, origin + length))
        tick(len(variants))
    return Trial(dict(zip(variants, np.array(by_fold).T, strict=True)), origins, min(length, host.horizon))


def most_related(data: Data, horizon: int) -> list[str]:
    """The inputs, by how closely the target followed them in the half of the history that is not tested on."""
    first = int(np.median(data.grid.observed[0][data.grid.observed[0] >= 0]))
    relations = _profile(data.grid.as_of((first + data.grid.end) // 2, 0, ()), horizon, data.known_or_all()).relations
    return sorted(data.grid.inputs, key=lambda name: relations[name].p_value if name in relations else 1)


def _fold_errors(forecaster: Any, data: Data, variants: Sequence[Variant], origin: int, last: int) -> list[float]:
    past, grid = data.grid.as_of(origin, 0, ()), data.grid.as_of(last, 0, ())
    base = _plan_without_inputs(forecaster.features, past, data.keys)
    profile = _profile(past, base.horizon, data.known_or_all())
    index = base.training_rows(grid, most=_TESTED_ROWS, after=origin)
    if not len(index):
        return [np.nan] * len(variants)
    actual = index.targets(grid)
    sizes = np.add.reduceat(np.nan_to_num(abs(grid.target)), grid.offsets[:-1]) / grid.lengths
    sizes = np.where(sizes > 0, sizes, 1)[index.segment]
    quick = clone(forecaster).set_params(level=None)
    quick.max_rows = int(np.clip(np.count_nonzero(past.has_row), 100, _TRAINED_ROWS))  # each time once
    if quick.model is None or isinstance(quick.model, dict):
        quick.model = QuickBooster(quick.model or {})

    def error(variant: Variant) -> float:
        fitted = copy(quick)
        fitted.features = _with_inputs(base, profile, variant)
        forecast, _ = fitted.fit_grid(past, data.keys).forecast_rows(grid, index)
        misses = abs(forecast - actual) / sizes
        return float(misses.mean() if base.metric == "MAE" else np.sqrt((misses**2).mean()))

    return model_map(error, variants, thread_count())


def _profile(past: Grid, horizon: int, known: Sequence[str]) -> Profile:
    inputs = describe_inputs(past, known)
    return Profile(encoded(past, inputs), horizon, inputs, (), len(past.segments))


def _plan_without_inputs(source: FeatureSearch | FeaturePlan, past: Grid, keys: Keys) -> FeaturePlan:
    """What a search finds, and the whole calendar and a clock, so that no input can help by standing in for one."""
    search = FeatureSearch(source.horizon, metric=source.metric)
    if isinstance(source, FeatureSearch):
        search = clone(source).set_params(known_future=(), features=(), signs=None)
    pool = search.pool(replace(past, inputs={}), keys)
    plan, _ = search.choose(pool)
    timed = [column.feature for column in pool.plan.columns if isinstance(column.feature, OfTime | DayOff)]
    if plan.frequency.days:
        timed += [YearWave(1, "sin"), YearWave(1, "cos")]
    return _adding(replace(plan, references=plan.references[:1]), [*timed, Elapsed()], [])


def _with_inputs(plan: FeaturePlan, profile: Profile, variant: Variant) -> FeaturePlan:
    features: list[Feature] = []
    inputs = []
    for column in profile.inputs:
        if column.name in variant.inputs:
            features += _features_of(column, profile)
            if column.name == variant.foreseen and column.role == "past_only":
                column = replace(column, role="known_future")
                features += _features_of(column, profile)
            inputs.append(column)
    return _adding(plan, features, inputs)


def _features_of(column: Input, profile: Profile) -> list[Feature]:
    if column.role == "static":
        return [Static(column.name)]
    features = [plain_feature(column), *derived_features(profile, column)]
    if column.role == "known_future":
        features += regressions(profile, profile.period, (column.name,))[:1]
    return features


def _adding(plan: FeaturePlan, features: Sequence[Feature], inputs: Sequence[Input]) -> FeaturePlan:
    present = [column.feature for column in plan.columns]
    new = [feature for feature in dict.fromkeys(features) if feature not in present]
    columns = [Column(f"feature {number}", feature) for number, feature in enumerate(new, len(present))]
    return replace(plan, columns=(*plan.columns, *columns), encodings=(*plan.encodings, *inputs))
