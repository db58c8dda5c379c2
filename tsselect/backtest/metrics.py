"""Errors by name. Each takes arrays of time x segments, skips missing actuals, and gives a number per segment."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
import pandas as pd

from tsselect.backtest.hosts import host_module
from tsselect.kernels.aggregation import aggregate

_MANY_ZEROS = 0.1  # of the targets


class Metric(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def greater_is_better(self) -> bool | None: ...  # None where zero is best

    def score(self, actual: pd.DataFrame, forecast: pd.DataFrame, naive_error: np.ndarray) -> np.ndarray: ...


@dataclass(frozen=True)
class _Named:
    name: str
    function: Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]
    greater_is_better: bool | None = False

    def score(self, actual: pd.DataFrame, forecast: pd.DataFrame, naive_error: np.ndarray) -> np.ndarray:
        return self.function(actual.to_numpy(), forecast.to_numpy(), naive_error)


def _mean(values: np.ndarray) -> np.ndarray:
    return aggregate(values, "mean")


def _over(values: np.ndarray, scale: np.ndarray) -> np.ndarray:
    return values / np.where(scale > 0, scale, np.nan)


def smape(actual: np.ndarray, forecast: np.ndarray, _: np.ndarray) -> np.ndarray:
    return 200 * _mean(abs(forecast - actual) / np.maximum(abs(forecast) + abs(actual), 1e-300))


def mae(actual: np.ndarray, forecast: np.ndarray, _: np.ndarray) -> np.ndarray:
    return _mean(abs(forecast - actual))


def rmse(actual: np.ndarray, forecast: np.ndarray, _: np.ndarray) -> np.ndarray:
    return np.sqrt(_mean((forecast - actual) ** 2))


def wape(actual: np.ndarray, forecast: np.ndarray, _: np.ndarray) -> np.ndarray:
    return _over(_mean(abs(forecast - actual)), _mean(abs(actual)))


def mase(actual: np.ndarray, forecast: np.ndarray, naive_error: np.ndarray) -> np.ndarray:
    return _over(_mean(abs(forecast - actual)), naive_error)


def bias(actual: np.ndarray, forecast: np.ndarray, _: np.ndarray) -> np.ndarray:
    return _mean(forecast - actual)


METRICS = {
    function.__name__.upper(): _Named(function.__name__.upper(), function)
    for function in (smape, mae, rmse, wape, mase)
}
METRICS["BIAS"] = _Named("bias", bias, None)


def metric_names(lead: str | None, target: np.ndarray) -> list[str]:
    """All of them, `lead` first. Among many zeros SMAPE rewards forecasting nothing, so WAPE leads there."""
    has_many_zeros = np.count_nonzero(target == 0) > _MANY_ZEROS * np.count_nonzero(~np.isnan(target))
    return list(dict.fromkeys([(lead or ("WAPE" if has_many_zeros else "SMAPE")).upper(), *METRICS]))


def resolve_metrics(metrics: Any, target: np.ndarray) -> list[Metric]:
    given = metric_names(None, target) if metrics is None else metrics
    found = [_resolved(it) for it in (given if isinstance(given, Sequence) and not isinstance(given, str) else [given])]
    if not found or len({metric.name for metric in found}) < len(found):
        raise ValueError(f"metrics must name at least one metric, and no two with the same name; got {metrics!r}.")
    return found


def _resolved(metric: Any) -> Metric:
    if isinstance(metric, str) and metric.upper() in METRICS:
        return METRICS[metric.upper()]
    if getattr(metric, "mode", None) == "per-segment" and (host := host_module(metric, "metrics")):
        return host.HostMetric(metric)
    names = ", ".join(it.name for it in METRICS.values())
    raise ValueError(f"A metric must be one of {names}, or one of ETNA's in per-segment mode; got {metric!r}.")
