"""Whole horizons from several origins, by one call to something that forecasts any rows."""

from collections.abc import Callable, Sequence

import numpy as np

from tsselect.backtest.data import wide_frame
from tsselect.backtest.results import ArmResult
from tsselect.features.future import horizon_rows
from tsselect.features.origins import RowIndex
from tsselect.panel.grid import Grid

# From rows and quantiles, to the forecasts and quantiles x rows.
RowForecaster = Callable[[RowIndex, Sequence[float]], tuple[np.ndarray, np.ndarray]]


def forecast_from(
    forecast_rows: RowForecaster, grid: Grid, origins: Sequence[int], horizon: int, quantiles: Sequence[float] = ()
) -> list[ArmResult]:
    """A result for each origin. A segment that has ended gets NaN."""
    count = len(grid.segments)
    index = horizon_rows(np.repeat(np.arange(count), len(origins)), np.tile(origins, count), horizon)
    has_cell = index.tick < (grid.starts + grid.lengths)[index.segment]
    values = np.full((1 + len(quantiles), len(index)), np.nan)
    values[:, has_cell] = np.vstack(forecast_rows(index[has_cell], quantiles))
    values = values.reshape(len(values), count, len(origins), horizon)
    results = []
    for at, origin in enumerate(origins):
        point, *others = (wide_frame(grid, origin + 1, layer[:, at].T) for layer in values)
        results.append(ArmResult(point, dict(zip(quantiles, others, strict=True))))
    return results
