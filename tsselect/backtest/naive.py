"""The forecasts that take no model, which every model must beat."""

import numpy as np

from tsselect.features.periods import Seasons
from tsselect.kernels.aggregation import aggregate
from tsselect.kernels.rolling import carried_forward, shifted
from tsselect.panel.grid import Grid

NAIVE, SEASONAL, GROWN = "naive", "seasonal naive", "seasonal naive with growth"
NAIVE_ARMS = (NAIVE, SEASONAL, GROWN)
_SEASONS_BACK = 3  # that are searched for a value where the latest is missing
_MOST_GROWTH = 3.0


def naive_forecasts(grid: Grid, origin: int, horizon: int, seasons: Seasons) -> dict[str, np.ndarray]:
    """Each as time x segments.

    Growth is last year's value times the ratio of the latest quarter (or horizon, if longer) to the same time a year
    earlier. With less history than that, the seasonal naive forecast's own season takes the year's place.
    """
    cells = grid.cells(np.arange(len(grid.segments)), np.minimum(origin, grid.starts + grid.lengths - 1))
    last = np.where(grid.starts <= origin, carried_forward(grid.target, grid.offsets)[np.maximum(cells, 0)], np.nan)
    naive = np.tile(last, (horizon, 1))
    seasonal = _same_season(grid, origin, horizon, seasons.naive, naive)
    period, window = seasons.naive, max(seasons.naive, horizon)
    if seasons.year and origin >= seasons.year + seasons.year // 8:
        period, window = seasons.year, max(seasons.year // 4, horizon)
    now, then = (grid.window(stop - window, stop) for stop in (origin + 1, origin + 1 - period))
    now, then = (aggregate(values + 0 * other, "mean") for values, other in ((now, then), (then, now)))
    growth = np.clip(
        np.divide(now, then, out=np.ones(len(now)), where=(now >= 0) & (then > 0)), 1 / _MOST_GROWTH, _MOST_GROWTH
    )
    return {
        NAIVE: naive,
        SEASONAL: seasonal,
        GROWN: _same_season(grid, origin, horizon, period, seasonal / growth) * growth,
    }


def naive_errors(grid: Grid, origin: int, period: int) -> np.ndarray:
    """Per segment, the seasonal naive forecast's mean absolute error up to `origin`, by which MASE divides."""
    errors = abs(grid.target - shifted(grid.target, grid.offsets, period))
    is_scored = ~np.isnan(errors) & (grid.ticks <= origin)
    total, count = (np.add.reduceat(np.where(is_scored, terms, 0), grid.offsets[:-1]) for terms in (errors, 1))
    return total / np.where(count, count, np.nan)


def _same_season(grid: Grid, origin: int, horizon: int, period: int, otherwise: np.ndarray) -> np.ndarray:
    found = otherwise
    for back in range(_SEASONS_BACK, 0, -1):
        start = origin + 1 - back * period
        values = grid.window(start, start + min(period, horizon))[np.arange(horizon) % period]
        found = np.where(np.isnan(values), found, values)
    return found
