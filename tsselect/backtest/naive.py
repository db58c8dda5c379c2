"""The forecasts that take no model, which every model must beat."""

from collections.abc import Sequence
from statistics import NormalDist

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
    growth = _growth(grid, origin, period, window)
    return {
        NAIVE: naive,
        SEASONAL: seasonal,
        GROWN: _same_season(grid, origin, horizon, period, seasonal / growth) * growth,
    }


def naive_quantiles(
    past: Grid, forecasts: dict[str, np.ndarray], season: int, quantiles: Sequence[float]
) -> dict[str, dict[float, np.ndarray]]:
    """By forecast and quantile. The errors are those of a random walk, from step to step or from season to season."""
    floor = np.where(past.extent(past.target < 0)[0] < 0, 0, -np.inf)
    found = {}
    for name, forecast in forecasts.items():
        period = 1 if name == NAIVE else season
        deviation = np.sqrt(np.nan_to_num(_by_segment(past, _changes(past, period) ** 2)))
        periods_ahead = np.arange(len(forecast))[:, None] // period + 1
        spread = deviation * np.sqrt(periods_ahead)
        found[name] = {q: np.maximum(forecast + NormalDist().inv_cdf(q) * spread, floor) for q in quantiles}
    return found


def naive_errors(past: Grid, period: int) -> np.ndarray:
    """Per segment, the seasonal naive forecast's mean absolute error, by which MASE divides."""
    return _by_segment(past, abs(_changes(past, period)))


def _changes(grid: Grid, period: int) -> np.ndarray:
    return grid.target - shifted(grid.target, grid.offsets, period)


def _by_segment(grid: Grid, values: np.ndarray) -> np.ndarray:
    """The mean of those that are present."""
    total = np.add.reduceat(np.nan_to_num(values), grid.offsets[:-1], dtype=float)
    count = np.add.reduceat(~np.isnan(values), grid.offsets[:-1], dtype=float)
    return total / np.where(count > 0, count, np.nan)


def _growth(grid: Grid, origin: int, period: int, window: int) -> np.ndarray:
    recent = grid.window(origin + 1 - window, origin + 1)
    earlier = grid.window(origin + 1 - window - period, origin + 1 - period)
    is_unpaired = np.isnan(recent) | np.isnan(earlier)
    now = aggregate(np.where(is_unpaired, np.nan, recent), "mean")
    then = aggregate(np.where(is_unpaired, np.nan, earlier), "mean")
    ratio = np.divide(now, then, out=np.ones(len(now)), where=(now >= 0) & (then > 0))
    return np.clip(ratio, 1 / _MOST_GROWTH, _MOST_GROWTH)


def _same_season(grid: Grid, origin: int, horizon: int, period: int, otherwise: np.ndarray) -> np.ndarray:
    found = otherwise
    for back in range(_SEASONS_BACK, 0, -1):
        start = origin + 1 - back * period
        values = grid.window(start, start + min(period, horizon))[np.arange(horizon) % period]
        found = np.where(np.isnan(values), found, values)
    return found
