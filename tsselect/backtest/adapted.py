"""A forecaster that works from histories alone, such as Chronos or a model of statsforecast, as a host."""

from collections.abc import Sequence
from dataclasses import dataclass
from time import perf_counter
from typing import Any

import numpy as np

from tsselect.adapters.histories import adapter_rows
from tsselect.adapters.protocol import Adapter
from tsselect.adapters.registry import find_adapter
from tsselect.backtest.contract import Host
from tsselect.backtest.data import Data
from tsselect.backtest.folds import Cutoff
from tsselect.backtest.metrics import medians_fall_short
from tsselect.backtest.origins import forecast_from
from tsselect.backtest.results import ArmResult
from tsselect.features.encoding import describe_inputs
from tsselect.features.origins import RowIndex
from tsselect.panel.grid import Grid


@dataclass
class HistoryFold:
    grid: Grid  # as of the origin
    origin: int
    known: list[str]


class AdaptedHost(Host):
    """Every origin costs it as much as the first, so it gives no later ones."""

    needs_every_step = False

    def __post_init__(self) -> None:
        self.adapter.check_ready()

    @property
    def adapter(self) -> Adapter:
        adapter = find_adapter(self.forecaster)
        assert adapter is not None
        return adapter

    def variation(self, value: Any) -> Any:
        raise TypeError(
            f"must be a search or a forecaster: {self.adapter.name} has no features to choose from; got {value!r}."
        )

    def versions(self) -> dict[str, str]:
        return self.adapter.versions()

    def cut(self, data: Data, cutoff: Cutoff) -> HistoryFold:
        known = data.known_or_all()
        return HistoryFold(data.grid.as_of(cutoff.origin, self.horizon, known), cutoff.origin, known)

    def run(self, fold: HistoryFold, variation: None) -> ArmResult:
        start, grid = perf_counter(), fold.grid
        inputs = describe_inputs(grid, fold.known)
        metric = "RMSE" if medians_fall_short(grid) else "MAE"

        def forecast_rows(index: RowIndex, quantiles: Sequence[float]) -> tuple[np.ndarray, np.ndarray]:
            return adapter_rows(self.adapter, grid, index, inputs, quantiles, metric)

        (result,) = forecast_from(forecast_rows, grid, [fold.origin], self.horizon, self.quantiles)
        if all(values.isna().all(axis=None) for values in result.quantiles.values()):  # it gives only points
            result.quantiles = {}
        result.seconds = perf_counter() - start
        return result
