"""ETNA's metrics in a backtest."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from etna.datasets import TSDataset

from tsselect.backtest.outcome import Outcome


@dataclass
class HostMetric:
    metric: Any
    needs_quantiles = False

    def __post_init__(self) -> None:
        if getattr(self.metric, "mode", None) != "per-segment":
            raise ValueError(f"One of ETNA's metrics must be in per-segment mode; got {self.metric!r}.")

    @property
    def name(self) -> str:
        return self.metric.name

    @property
    def greater_is_better(self) -> bool | None:
        return self.metric.greater_is_better

    def score(self, outcome: Outcome) -> np.ndarray:
        """Not all of ETNA's metrics can skip a missing target, so segments with as many targets are scored together."""
        is_present = ~np.isnan(outcome.actual.T)
        counts = is_present.sum(axis=1)
        scores = np.full(len(counts), np.nan)
        for count in np.unique(counts[counts > 0]):
            cells = is_present & (counts == count)[:, None]
            actual, forecast = (values.T[cells].reshape(-1, count).T for values in (outcome.actual, outcome.forecast))
            scores[counts == count] = self._of(actual, forecast)
        return scores

    def _of(self, actual: np.ndarray, forecast: np.ndarray) -> np.ndarray:
        names = [f"{number:09}" for number in range(actual.shape[1])]
        columns = pd.MultiIndex.from_product([names, ["target"]], names=["segment", "feature"])
        index = pd.RangeIndex(len(actual), name="timestamp")
        y_true, y_pred = (TSDataset(pd.DataFrame(values, index, columns), None) for values in (actual, forecast))
        return pd.Series(self.metric(y_true=y_true, y_pred=y_pred), dtype=float)[names].to_numpy()
