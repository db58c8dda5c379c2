"""An MLForecast in a backtest, through its own `fit` and `predict`."""

from collections.abc import Sequence
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, field, replace
from importlib.metadata import version
from time import perf_counter
from typing import Any

import numpy as np
import pandas as pd
from mlforecast import MLForecast
from mlforecast.utils import PredictionIntervals
from sklearn.base import BaseEstimator, clone

from tsselect._utils.names import require_names
from tsselect.backtest.contract import Host
from tsselect.backtest.data import Data, Expected, long_frame, over_absent_rows
from tsselect.backtest.folds import Cutoff
from tsselect.backtest.levels import level_of, quantiles_from_intervals
from tsselect.backtest.results import ArmResult
from tsselect.features.plan import FeaturePlan
from tsselect.forecast.forecaster import DirectForecaster
from tsselect.hosts.mlforecast.settings import fit_settings, fitted_keys, is_polars_frequency, static_features
from tsselect.kernels.rolling import carried_forward
from tsselect.panel.frames import Keys
from tsselect.panel.grid import Grid
from tsselect.panel.timeline import Frequency
from tsselect.search.search import FeatureSearch
from tsselect.selectors.base import Selector
from tsselect.selectors.selection import Selection

_OF_THE_TABLE = ("dropna", "weight_col")  # the settings that decide the rows and columns from which features are chosen


def is_forecaster(value: Any) -> bool:
    return isinstance(value, MLForecast)


@dataclass
class Frames:
    """What is known at one origin."""

    history: pd.DataFrame
    future: pd.DataFrame | None  # the known inputs, if there are any


@dataclass
class FrameFold:
    first: Frames
    later: dict[int, Frames]
    keys: Keys
    static: list[Any]
    is_polars: bool
    table: pd.DataFrame | None = None  # of the features, which `prepare` builds
    features: list[str] = field(default_factory=list)

    @property
    def roles(self) -> dict[str, Any]:
        columns = {"id_col": self.keys.segment, "time_col": self.keys.time, "target_col": self.keys.target}
        return columns | {"static_features": self.static}

    def native(self, frame: pd.DataFrame | None) -> Any:
        if frame is None or not self.is_polars:
            return frame
        import polars

        return polars.from_pandas(frame)


class OnColumns(BaseEstimator):
    """A model that sees only the kept columns. A scikit-learn pipeline would refuse mlforecast's `sample_weight`."""

    def __init__(self, model: Any, names: list[str], as_numpy: bool):
        self.model = model
        self.names = names
        self.as_numpy = as_numpy

    def fit(self, X: Any, y: Any, **options: Any) -> "OnColumns":
        self.model_ = clone(self.model).fit(self._kept(X), y, **options)
        return self

    def predict(self, X: Any) -> Any:
        return self.model_.predict(self._kept(X))

    def _kept(self, X: Any) -> Any:
        kept = X[[name for name in X.columns if name in self.names]]
        return kept.to_numpy() if self.as_numpy else kept


class ArmsHost(Host):
    def __post_init__(self) -> None:
        if len(self.forecaster.models) != 1:
            raise ValueError("An arm needs an MLForecast with one model. Make an arm of each.")
        self.settings = fit_settings(self.forecaster)
        steps = self.settings.get("horizons") or range(1, self.settings.get("max_horizon", self.horizon) + 1)
        if absent := sorted(set(range(1, self.horizon + 1)) - set(steps)):
            raise ValueError(
                f"The MLForecast was fitted with a model for each step, but has none for step {absent[0]} of the "
                f"horizon of {self.horizon}. Fit it with max_horizon={self.horizon}, or backtest fewer steps."
            )
        intervals = self.settings.pop("prediction_intervals", None)
        if self.quantiles:
            self.settings["prediction_intervals"] = intervals or PredictionIntervals(h=self.horizon)

    def with_features(self, features: FeatureSearch | FeaturePlan) -> DirectForecaster:
        return DirectForecaster(features, *self.forecaster.models.values())

    def expected_data(self) -> Expected:
        freq = self.forecaster.freq
        return Expected(fitted_keys(self.forecaster), None if is_polars_frequency(freq) else Frequency.named(freq))

    def versions(self) -> dict[str, str]:
        return {"mlforecast": version("mlforecast")}

    def cut(self, data: Data, cutoff: Cutoff) -> FrameFold:
        keys = replace(data.keys, segment=data.keys.segment or "unique_id")
        weights = [self.settings["weight_col"]] if "weight_col" in self.settings else []
        require_names(weights, data.grid.inputs, "The MLForecast's weight_col")
        static: list[Any] = [name for name in data.static(cutoff.origin) if name not in weights]
        dynamic = [name for name in data.known_or_all() if name not in (*static, *weights)]
        inputs = {name: values for name, values in data.grid.inputs.items() if name in (*static, *dynamic, *weights)}
        grid = replace(data.grid, inputs=inputs).as_of(cutoff.latest, self.horizon, inputs)
        has_begun = grid.observed[0] <= cutoff.origin
        grid = grid.take(np.flatnonzero(has_begun & (grid.starts + grid.lengths > cutoff.origin + self.horizon)))
        frame = _without_gaps(grid, keys, static, weights)
        if fitted_keys(self.forecaster).segment in static_features(self.forecaster):
            static.append(keys.segment)
            frame[keys.segment] = frame[keys.segment].astype("category")
        ticks, last = grid.ticks, (grid.starts + grid.lengths - 1)[grid.segment_of]

        def as_of(origin: int) -> Frames:
            is_current = last >= origin + self.horizon
            is_future = (ticks > origin) & (ticks <= origin + self.horizon)
            future = frame.loc[is_current & is_future, [keys.segment, keys.time, *dynamic]]
            history = frame[is_current & (ticks <= origin) & frame[keys.target].notna()]
            return Frames(history, future if dynamic else None)

        freq = self.forecaster.freq
        is_polars = data.is_polars and (is_polars_frequency(freq) or isinstance(freq, int))
        return FrameFold(as_of(cutoff.origin), {at: as_of(at) for at in cutoff.later}, keys, static, is_polars)

    def prepare(self, fold: FrameFold, variations: Sequence[Any]) -> FrameFold:
        forecaster = deepcopy(self.forecaster)
        settings = {name: value for name, value in self.settings.items() if name in _OF_THE_TABLE}
        table = forecaster.preprocess(fold.native(fold.first.history), **fold.roles, **settings)
        return replace(fold, table=_as_pandas(table), features=list(forecaster.ts.features_order_))

    def run(self, fold: FrameFold, variation: list[Selector] | None) -> ArmResult:
        assert fold.table is not None
        start, forecaster, settings = perf_counter(), deepcopy(self.forecaster), dict(self.settings)
        ((name, model),) = forecaster.models.items()
        result = ArmResult(features=fold.features, training_rows=len(fold.table))
        if variation:
            result.features, result.selection = _select(fold.table, fold.keys, fold.features, variation)
            result.selection_seconds = perf_counter() - start
            forecaster.models = {name: OnColumns(model, result.features, settings.pop("as_numpy", False))}
        forecaster.fit(fold.native(fold.first.history), **fold.roles, **settings)

        def predict(frames: Frames, **options: Any) -> pd.DataFrame:
            """Time x (column, segment)."""
            rows = _as_pandas(forecaster.predict(self.horizon, X_df=fold.native(frames.future), **options))
            return rows.astype({fold.keys.segment: object}).pivot(index=fold.keys.time, columns=fold.keys.segment)

        levels = sorted({level_of(q) for q in self.quantiles} - {0})
        forecast = predict(fold.first, level=levels or None)
        result.forecast = forecast[name]
        result.quantiles = quantiles_from_intervals(
            self.quantiles, forecast[name], lambda it: (forecast[f"{name}-lo-{it}"], forecast[f"{name}-hi-{it}"])
        )
        result.seconds = perf_counter() - start
        for origin, frames in fold.later.items():
            with suppress(ValueError):  # only evidence is lost, as when an input is blank between two folds
                result.later[origin] = predict(frames, new_df=fold.native(frames.history))[name]
        return result


def _without_gaps(grid: Grid, keys: Keys, static: list[str], weights: list[str]) -> pd.DataFrame:
    """mlforecast takes rows as consecutive steps, so a gap is given the last value before it, and no weight."""
    inputs = {name: over_absent_rows(grid, name) for name in grid.inputs}
    inputs |= {name: carried_forward(grid.inputs[name], grid.offsets) for name in static}
    inputs |= {name: np.where(np.isnan(grid.target), 0, grid.inputs[name]) for name in weights}
    filled = replace(grid, target=carried_forward(grid.target, grid.offsets), inputs=inputs)
    is_in_days = (grid.timeline.frequency.days or 0) >= 1  # to mlforecast, a day of 23 hours is not a step
    return long_frame(filled, keys, grid.timeline.local if is_in_days else None)


def _select(table: pd.DataFrame, keys: Keys, features: list[str], chain: list[Selector]) -> tuple[list[str], Selection]:
    for selector in chain:
        columns = table[list(dict.fromkeys([keys.segment, keys.time, *features]))]
        fitted = clone(selector).set_params(segment_col=keys.segment, time_col=keys.time)
        selection = fitted.fit(columns, table[keys.target]).selection_
        features = [name for name in features if name in (keys.segment, *selection.kept)]
    return features, selection


def _as_pandas(frame: Any) -> pd.DataFrame:
    return frame if isinstance(frame, pd.DataFrame) else frame.to_pandas()
