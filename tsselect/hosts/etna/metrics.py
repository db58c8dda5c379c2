"""ETNA's metrics in a backtest."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from etna.datasets import TSDataset


@dataclass
class HostMetric:
    metric: Any

    @property
    def name(self) -> str:
        return self.metric.name

    @property
    def greater_is_better(self) -> bool | None:
        return self.metric.greater_is_better

    def score(self, actual: pd.DataFrame, forecast: pd.DataFrame, naive_error: np.ndarray) -> np.ndarray:
        if actual.notna().all(axis=None):
            return self._of(actual.to_numpy(), forecast.to_numpy())
        # Not all of ETNA's metrics can skip missing targets, so each segment is scored on the ones that it has.
        pairs = [
            np.stack(pair)[:, ~np.isnan(pair[0]), None]
            for pair in zip(actual.to_numpy().T, forecast.to_numpy().T, strict=True)
        ]
        return np.array([self._of(*pair)[0] if pair.size else np.nan for pair in pairs])

    def _of(self, actual: np.ndarray, forecast: np.ndarray) -> np.ndarray:
        names = [f"{number:09}" for number in range(actual.shape[1])]
        columns = pd.MultiIndex.from_product([names, ["target"]], names=["segment", "feature"])
        index = pd.RangeIndex(len(actual), name="timestamp")
        y_true, y_pred = (TSDataset(pd.DataFrame(values, index, columns), None) for values in (actual, forecast))
        return pd.Series(self.metric(y_true=y_true, y_pred=y_pred), dtype=float)[names].to_numpy()
