"""Errors by name, and which of them leads."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from tsselect.adapters.registry import host_module
from tsselect.backtest.levels import interval_ends, whole_intervals
from tsselect.backtest.metric_functions import function_metric
from tsselect.backtest.outcome import Metric, Outcome
from tsselect.kernels.aggregation import aggregate
from tsselect.panel.grid import Grid

COVERAGE = "coverage"
_MANY_ZEROS = 0.1  # of the targets
_MOST_SHORTFALL = 0.1  # of the total


@dataclass(frozen=True)
class NamedMetric:
    name: str
    function: Callable[[Outcome], np.ndarray]
    meaning: str
    greater_is_better: bool | None = False
    needs_quantiles: bool = False

    def score(self, outcome: Outcome) -> np.ndarray:
        return self.function(outcome)


def smape(outcome: Outcome) -> np.ndarray:
    size = np.maximum(abs(outcome.forecast) + abs(outcome.actual), np.finfo(float).tiny)
    return 200 * _mean(abs(outcome.forecast - outcome.actual) / size)


def mae(outcome: Outcome) -> np.ndarray:
    return _mean(abs(outcome.forecast - outcome.actual))


def rmse(outcome: Outcome) -> np.ndarray:
    return np.sqrt(_mean((outcome.forecast - outcome.actual) ** 2))


def wape(outcome: Outcome) -> np.ndarray:
    return _over(mae(outcome), _mean(abs(outcome.actual)))


def mase(outcome: Outcome) -> np.ndarray:
    return _over(mae(outcome), outcome.training.naive_error)


def bias(outcome: Outcome) -> np.ndarray:
    return _mean(outcome.forecast - outcome.actual)


def pinball(outcome: Outcome) -> np.ndarray:
    misses = {q: outcome.actual - values for q, values in outcome.quantiles.items()}
    return np.mean([_mean(np.maximum(q * miss, (q - 1) * miss)) for q, miss in misses.items()], axis=0)


def coverage(outcome: Outcome, level: float) -> np.ndarray:
    lower, upper = (outcome.quantiles[q] for q in interval_ends(level))
    is_inside = (lower <= outcome.actual) & (outcome.actual <= upper)
    return _mean(np.where(np.isnan(outcome.actual), np.nan, is_inside))


def _mean(values: np.ndarray) -> np.ndarray:
    return aggregate(values, "mean")


def _over(values: np.ndarray, scale: np.ndarray) -> np.ndarray:
    return values / np.where(scale > 0, scale, np.nan)


POINT_METRICS = (
    NamedMetric("SMAPE", smape, "the mean error, as a percentage of the values"),
    NamedMetric("MAE", mae, "the mean error, in the target's own units"),
    NamedMetric("RMSE", rmse, "the typical error in the target's own units, with more weight for large misses"),
    NamedMetric("WAPE", wape, "the sum of the errors, as a share of the sum of the values"),
    NamedMetric("MASE", mase, "the mean error, as a share of what repeating the last season has missed by"),
    NamedMetric("bias", bias, "by how much the forecasts are too high on average", None),
)
PINBALL = NamedMetric("pinball", pinball, "the mean loss of the quantile forecasts", needs_quantiles=True)
METRICS = {metric.name.upper(): metric for metric in (*POINT_METRICS, PINBALL)}


def leading_metric(target: np.ndarray, needs_means: bool) -> str:
    """Absolute errors reward medians, which for slow sellers are zero; and among zeros SMAPE rewards it most."""
    if needs_means:
        return "RMSE"
    return "WAPE" if _has_many_zeros(target) else "SMAPE"


def medians_fall_short(grid: Grid) -> bool:
    """Whether zeros pull the segments' medians so low that they would add up to clearly less than the values."""
    if not _has_many_zeros(grid.target) or (grid.target < 0).any():
        return False
    values = pd.Series(grid.target)
    medians = values.groupby(grid.segment_of).transform("median")[values.notna()]
    return bool(medians.sum() < (1 - _MOST_SHORTFALL) * values.sum())


def _has_many_zeros(target: np.ndarray) -> bool:
    return np.count_nonzero(target == 0) > _MANY_ZEROS * np.count_nonzero(~np.isnan(target))


def metric_names(lead: str) -> list[str]:
    """All those of point forecasts, after `lead`."""
    return list(dict.fromkeys([lead.upper(), *(metric.name.upper() for metric in POINT_METRICS)]))


def resolve_metrics(metrics: Any, quantiles: Sequence[float] = ()) -> list[Metric]:
    """Those given, and then the scores of the quantiles."""
    given = list(metrics) if isinstance(metrics, Sequence) and not isinstance(metrics, str) else [metrics]
    if given and _is_coverage(given[0]):
        raise ValueError("coverage is best at its level, so it cannot be the first metric. Use pinball.")
    if not quantiles and any(map(_is_coverage, given)):
        raise ValueError("coverage needs an interval. Pass level=.")
    found = [_resolved(metric) for metric in given if not _is_coverage(metric)]
    names = {metric.name for metric in found}
    if not found or len(names) < len(found):
        raise ValueError(f"metrics must name at least one metric, and no two with the same name; got {metrics!r}.")
    for metric in found:
        if metric.needs_quantiles and not quantiles:
            raise ValueError(f"The metric {metric.name} scores quantiles. Pass level= or quantiles=.")
    return [*found, *(metric for metric in _quantile_metrics(quantiles) if metric.name not in names)]


def coverage_name(level: float, levels: Sequence[float]) -> str:
    return COVERAGE if len(levels) == 1 else f"{COVERAGE}_{level:g}"


def _quantile_metrics(quantiles: Sequence[float]) -> list[NamedMetric]:
    found = [PINBALL] if quantiles else []
    levels = whole_intervals(quantiles)
    for level in levels:
        meaning = f"the share of actual values inside the {level:g}% interval"
        function = partial(coverage, level=level)
        found.append(NamedMetric(coverage_name(level, levels), function, meaning, needs_quantiles=True))
    return found


def _is_coverage(metric: Any) -> bool:
    return isinstance(metric, str) and metric.lower() == COVERAGE


def _resolved(metric: Any) -> Metric:
    if isinstance(metric, str) and metric.upper() in METRICS:
        return METRICS[metric.upper()]
    if callable(metric) and not isinstance(metric, type):
        adapter = host_module(metric, "metrics")
        return adapter.HostMetric(metric) if adapter else function_metric(metric)
    names = ", ".join(known.name for known in METRICS.values())
    raise ValueError(f"A metric must be one of {names}, a function, or one of ETNA's; got {metric!r}.")
