"""A model of statsforecast, fitted anew to each history."""

import warnings
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

import numpy as np

from tsselect.adapters.histories import MEDIAN
from tsselect.adapters.protocol import Adapter, Forecasts, NoForecastError, SeriesHistory


def adapt(thing: Any) -> "StatsModel | None":
    """From a model, or from a `StatsForecast` that holds one."""
    models = getattr(thing, "models", [thing])
    if len(models) != 1:
        raise ValueError(f"The StatsForecast has {len(models)} models. Pass each of them on its own.")
    return StatsModel(models[0]) if hasattr(models[0], "forecast") else None


@dataclass(repr=False)
class StatsModel(Adapter):
    model: Any

    @property
    def name(self) -> str:
        return repr(self.model)

    @property
    def reads_inputs(self) -> bool:
        return getattr(self.model, "uses_exog", False)

    def __repr__(self) -> str:
        return self.name

    def versions(self) -> dict[str, str]:
        return {"statsforecast": version("statsforecast")}

    def forecast(self, histories: Sequence[SeriesHistory], horizon: int, quantiles: Sequence[float]) -> Forecasts:
        mean = np.full((len(histories), horizon), np.nan)
        bounds = np.full((len(quantiles), len(histories), horizon), np.nan)
        levels = sorted({_level(share) for share in quantiles if share != MEDIAN})
        failures = []
        for at, history in enumerate(histories):
            try:
                answer = self._answer(history, horizon, levels)
            except Exception as error:  # statsforecast refuses a short or constant series with a bare Exception
                failures.append(error)
                continue
            mean[at] = answer["mean"]
            for values, share in zip(bounds, quantiles, strict=True):
                values[at] = answer.get(_key(share), np.nan)
        if len(failures) == len(histories):
            reason = str(failures[0]).rstrip(".")
            raise NoForecastError(f"{self.name} could not forecast any series: {reason}.") from failures[0]
        return Forecasts(mean, bounds)

    def _answer(self, history: SeriesHistory, horizon: int, levels: list[float]) -> dict[str, np.ndarray]:
        arguments = {"y": _without_gaps(history.target), "h": horizon}
        if self.reads_inputs:
            arguments |= _regressors(history)
        model = deepcopy(self.model)
        with warnings.catch_warnings(), np.errstate(all="ignore"):
            warnings.simplefilter("ignore")  # of the candidates that an automatic model tries and discards
            if levels:
                try:
                    return model.forecast(**arguments, level=levels)
                except Exception:  # a model without intervals says so with a bare Exception too
                    pass
            return model.forecast(**arguments)


def _level(share: float) -> float:
    """The percentage of the central interval that ends at this quantile."""
    return round(200 * abs(share - MEDIAN), 8)


def _key(share: float) -> str:
    if share == MEDIAN:
        return "mean"
    side = "lo" if share < MEDIAN else "hi"
    return f"{side}-{_level(share)}"


def _regressors(history: SeriesHistory) -> dict[str, np.ndarray]:
    """The known inputs that have varied, since a regression cannot tell a constant from its intercept."""
    steps, columns = len(history.target), []
    for name, future in history.future.items():
        past = history.past[name]
        if len(np.unique(past[~np.isnan(past)])) > 1:
            columns.append(_without_gaps(np.concatenate([past, future])))
    if not columns:
        return {}
    table = np.column_stack(columns)
    return {"X": table[:steps], "X_future": table[steps:]}


def _without_gaps(values: np.ndarray) -> np.ndarray:
    """With straight lines across the gaps."""
    present = np.flatnonzero(~np.isnan(values))
    return np.interp(np.arange(len(values)), present, values[present])
