"""Plain functions as metrics: scikit-learn's kind on arrays, and utilsforecast's kind on frames."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from tsselect._utils.names import listed
from tsselect.backtest.levels import interval_ends, level_of, whole_intervals
from tsselect.backtest.outcome import Metric, Outcome

_MODEL = "forecast"
_SUPPLIED = {"df", "models", "train_df", "seasonality", "quantiles", "level"}
_SIGNED = {"bias", "cfe"}  # utilsforecast's losses that are best at zero


def function_metric(function: Callable[..., Any]) -> Metric:
    name = _name(function)
    signature = inspect.signature(function)
    if {"df", "models"} <= signature.parameters.keys():
        required = {key for key, it in signature.parameters.items() if it.default is it.empty}
        required -= {key for key, it in signature.parameters.items() if it.kind is it.VAR_KEYWORD}
        if unknown := sorted(required - _SUPPLIED):
            raise ValueError(f"The metric {name} needs {listed(unknown)}, which a backtest does not have.")
        direction = getattr(function, "greater_is_better", None if name in _SIGNED else False)
        defaults = {key: parameter.default for key, parameter in signature.parameters.items()}
        return FrameFunction(name, function, direction, required, defaults)
    try:
        signature.bind("y_true", "y_pred")
    except TypeError as error:
        raise ValueError(f"The metric {name} must take (y_true, y_pred), or (df, models); got {signature}.") from error
    return ArrayFunction(name, function, getattr(function, "greater_is_better", name.endswith("_score")))


@dataclass
class ArrayFunction:
    """`function(y_true, y_pred)` is called on each segment."""

    name: str
    function: Callable[..., Any]
    greater_is_better: bool | None
    needs_quantiles = False

    def score(self, outcome: Outcome) -> np.ndarray:
        scores = np.full(outcome.actual.shape[1], np.nan)
        for segment, is_present in enumerate(~np.isnan(outcome.actual.T)):
            if is_present.any():
                value = self.function(outcome.actual[is_present, segment], outcome.forecast[is_present, segment])
                if np.ndim(value):
                    raise ValueError(f"The metric {self.name} must return one number; got the shape {np.shape(value)}.")
                scores[segment] = value
        return scores


@dataclass
class FrameFunction:
    """`function(df, models, ...)` is called on a long frame, and returns a row for each segment."""

    name: str
    function: Callable[..., Any]
    greater_is_better: bool | None
    required: set[str]
    defaults: dict[str, Any]  # of every parameter

    @property
    def needs_quantiles(self) -> bool:
        return not self.defaults.keys().isdisjoint({"q", "quantiles", "level"})

    def score(self, outcome: Outcome) -> np.ndarray:
        training = outcome.training
        segment, step = np.nonzero(~np.isnan(outcome.actual.T))
        if not len(segment):
            return np.full(outcome.actual.shape[1], np.nan)
        columns = {"y": outcome.actual, _MODEL: outcome.forecast}
        columns |= {_column(q): values for q, values in outcome.quantiles.items()}
        frame = pd.DataFrame({name: values[step, segment] for name, values in columns.items()})
        frame = frame.assign(unique_id=segment, ds=training.grid.ticks.max() + 1 + step)
        arguments = self._forecast_arguments(list(outcome.quantiles))
        if "seasonality" in self.required:
            arguments["seasonality"] = training.season
        if "train_df" in self.required:
            grid = training.grid
            arguments["train_df"] = pd.DataFrame({"unique_id": grid.segment_of, "ds": grid.ticks, "y": grid.target})
        scores = self.function(df=frame, **arguments).set_index("unique_id")[_MODEL]
        return scores.reindex(range(outcome.actual.shape[1])).to_numpy(dtype=float)

    def _forecast_arguments(self, quantiles: list[float]) -> dict[str, Any]:
        if "quantiles" in self.defaults:
            chosen = np.array(quantiles if "quantiles" in self.required else self.defaults["quantiles"])
            return {"models": {_MODEL: self._columns(chosen, quantiles)}, "quantiles": chosen}
        if "q" in self.defaults:
            return {"models": {_MODEL: self._columns([self.defaults["q"]], quantiles)[0]}}
        if "level" in self.defaults:
            levels = whole_intervals(quantiles) if "level" in self.required else [self.defaults["level"]]
            if len(levels) != 1:
                raise ValueError(f"The metric {self.name} scores one interval. Name it with functools.partial.")
            self._columns(interval_ends(levels[0]), quantiles)
            return {"models": [_MODEL], "level": f"{levels[0]:g}"}
        return {"models": [_MODEL]}

    def _columns(self, wanted: Any, quantiles: list[float]) -> list[str]:
        if absent := [float(q) for q in wanted if _column(q) not in map(_column, quantiles)]:
            raise ValueError(f"The metric {self.name} scores the quantiles {absent}. Add them to quantiles=.")
        return [_column(q) for q in wanted]


def _column(quantile: float) -> str:
    side = "lo" if quantile < 0.5 else "hi"
    return f"{_MODEL}-{side}-{level_of(quantile):g}"


def _name(function: Any) -> str:
    """A `functools.partial` goes by the name of its function."""
    named = function if hasattr(function, "__name__") else getattr(function, "func", function)
    return str(getattr(named, "__name__", type(named).__name__)).strip("<>")
