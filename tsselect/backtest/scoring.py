"""A fold's forecasts against what happened."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from tsselect.backtest.data import wide_frame
from tsselect.backtest.folds import Cutoff
from tsselect.backtest.naive import NAIVE, NAIVE_ARMS, naive_forecasts, naive_quantiles
from tsselect.backtest.outcome import Metric, Outcome, TrainingData
from tsselect.backtest.results import ArmResult
from tsselect.backtest.verdict import PARTS
from tsselect.features.periods import find_seasons
from tsselect.panel.grid import Grid, label_text


class FoldScorer:
    """It scores the segments that had a target by the fold's origin."""

    def __init__(self, actuals: Grid, cutoff: Cutoff, horizon: int):
        past = actuals.as_of(cutoff.origin, 0, ())
        if not len(past.segments):
            time = actuals.timeline.stamps[cutoff.origin]
            raise ValueError(f"No segment has a target up to {time}, where a fold begins.")
        self.cutoff = cutoff
        self.horizon = horizon
        self.actuals = actuals.take(actuals.segments.get_indexer(past.segments))
        self.seasons = find_seasons(past)
        self.training = TrainingData(past, self.seasons.naive)
        self.labels = past.segments.map(label_text)

    def naive_results(self, quantiles: Sequence[float], from_later: bool) -> dict[str, ArmResult]:
        origin = self.cutoff.origin
        forecasts = naive_forecasts(self.actuals, origin, self.horizon, self.seasons)
        results = {name: ArmResult(self._frame(origin, forecasts[name]), seconds=0.0) for name in NAIVE_ARMS}
        if quantiles:
            for name, found in naive_quantiles(self.training.grid, forecasts, self.seasons.naive, quantiles).items():
                results[name].quantiles = {q: self._frame(origin, values) for q, values in found.items()}
        for later in self.cutoff.later if from_later else ():
            for name, values in naive_forecasts(self.actuals, later, self.horizon, self.seasons).items():
                results[name].later[later] = self._frame(later, values)
        return results

    def try_out(self, metrics: Sequence[Metric], quantiles: Sequence[float]) -> None:
        """A metric that raises an error should do so before anything has been fitted."""
        self.scored(self.naive_results(quantiles, from_later=False)[NAIVE], metrics)

    def scored(self, result: ArmResult, metrics: Sequence[Metric]) -> ArmResult:
        if result.error:
            return result
        origin = self.cutoff.origin
        outcome = self._outcome(origin, result.forecast)
        outcome.quantiles = {q: self._aligned(frame) for q, frame in result.quantiles.items()}
        if (has_gap := _has_gap(outcome)).any():
            segment = self.actuals.segments.tolist()[has_gap.argmax()]
            return ArmResult(error=f"ValueError: The forecast has missing values, first in segment {segment!r}.")
        scores = {metric.name: _score(metric, outcome) for metric in metrics}
        outcomes = {origin: outcome}
        if not metrics[0].needs_quantiles:
            later = {at: self._outcome(at, frame) for at, frame in result.later.items()}
            outcomes |= {at: found for at, found in later.items() if not _has_gap(found).any()}
        return replace(
            result,
            forecast=self._frame(origin, outcome.forecast),
            quantiles={q: self._frame(origin, values) for q, values in outcome.quantiles.items()},
            later={},
            metrics=pd.DataFrame(scores, self.actuals.segments.rename("segment"), dtype=float),
            step_scores={at: step_scores(metrics[0], found) for at, found in outcomes.items()},
            missing_targets=int(np.isnan(outcome.actual).sum()),
        )

    def _outcome(self, origin: int, forecast: pd.DataFrame) -> Outcome:
        actual = self.actuals.window(origin + 1, origin + 1 + self.horizon).astype(float)
        return Outcome(actual, self._aligned(forecast), self.training)

    def _aligned(self, forecast: pd.DataFrame) -> np.ndarray:
        """Hosts have their own timestamps, and may make text of the segments' names."""
        if not forecast.columns.equals(self.actuals.segments):
            forecast = forecast.rename(columns=label_text).reindex(columns=self.labels)
        return forecast.reset_index(drop=True).reindex(range(self.horizon)).to_numpy(dtype=float)

    def _frame(self, origin: int, values: np.ndarray) -> pd.DataFrame:
        return wide_frame(self.actuals, origin + 1, values)


def step_scores(metric: Metric, outcome: Outcome) -> np.ndarray:
    """For each step, what its part of the horizon gives the metric; NaN without an actual. Their mean is the score.

    These are the jackknife's pseudo-values, which any metric has. For a mean of errors, each is the part's own mean.
    """
    found = np.full(len(outcome.actual), np.nan)
    steps = np.flatnonzero(~np.isnan(outcome.actual).all(axis=1))
    whole = _score(metric, outcome)
    is_scored = np.isfinite(whole)
    if not is_scored.any():
        return found
    found[steps] = whole[is_scored].mean()
    if len(steps) == 1:
        return found
    shares = np.zeros(len(found))
    for part in np.array_split(steps, min(PARTS, len(steps))):
        others = np.setdiff1d(steps, part)
        without = _score(metric, outcome.at(others))
        is_both = is_scored & np.isfinite(without)
        shares[part] = (whole[is_both] - without[is_both]).sum() / is_scored.sum() * len(others) / len(part)
    return found + shares - shares[steps].mean()


def _score(metric: Metric, outcome: Outcome) -> np.ndarray:
    if metric.needs_quantiles and not outcome.quantiles:
        return np.full(outcome.actual.shape[1], np.nan)
    return metric.score(outcome)


def _has_gap(outcome: Outcome) -> np.ndarray:
    """Per segment: whether some actual has no forecast."""
    is_forecast = np.isfinite([outcome.forecast, *outcome.quantiles.values()]).all(axis=0)
    return (~is_forecast & ~np.isnan(outcome.actual)).any(axis=0)
