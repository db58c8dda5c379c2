"""Forecasts of the times since the fit and, by models that had not seen them, of the times before it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from tsselect.features.origins import RowIndex
from tsselect.forecast.errors.regression import fit_sizes
from tsselect.kernels.rolling import carried_forward, gather
from tsselect.panel.grid import Grid

LARGEST = 5  # usual errors, that one error counts for
_CUSHION = 0.1  # of a segment's size
_FINEST = 1e-3  # of a segment's size, the least error that is usual

Forecasting = Callable[[RowIndex], np.ndarray]


@dataclass
class Replay:
    index: RowIndex
    time: np.ndarray  # the steps since the fit: from 1 on after it, and up to 0 before it
    actual: np.ndarray
    forecast: np.ndarray
    stand_in: np.ndarray  # by the small models that forecast the times before the fit, at all times
    unit: np.ndarray  # the size that the row's error would have had before the fit

    @property
    def errors(self) -> np.ndarray:
        return self.errors_of(self.forecast)

    @property
    def comparable_sizes(self) -> np.ndarray:
        """Of the errors. The real model may always have been worse than its stand-ins, which is no growth."""
        real, small = abs(self.errors), abs(self.errors_of(self.stand_in))
        return real if real.sum() <= small.sum() else small

    def errors_of(self, forecast: np.ndarray) -> np.ndarray:
        """In units; above 0 where the forecast is too high."""
        return np.clip((forecast - self.actual) / self.unit, -LARGEST, LARGEST)

    def by_time(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The mean at each time that has rows, before the fit and since."""
        times, place = np.unique(self.time, return_inverse=True)
        means = np.bincount(place, values) / np.bincount(place)
        return means[times <= 0], means[times > 0]


def replay(grid: Grid, index: RowIndex, fitted_to: np.ndarray, held_out: Forecasting, real: Forecasting) -> Replay:
    """Of the segments that have rows on both sides of `fitted_to`, each one's last tick in the fit."""
    count = len(grid.segments)
    is_new = index.tick > fitted_to[index.segment]
    has_both = (np.bincount(index.segment, is_new, count) > 0) & (np.bincount(index.segment, ~is_new, count) > 0)
    index = index[has_both[index.segment]]
    time = index.tick - fitted_to[index.segment]
    actual = index.targets(grid).astype(float)
    if not len(index):
        return Replay(index, time, actual, actual, actual, actual)
    stand_in = held_out(index)
    forecast = stand_in.copy()
    forecast[time > 0] = real(index[time > 0])
    return Replay(index, time, actual, forecast, stand_in, _units(index.segment, time <= 0, actual, forecast))


def naive_forecast(grid: Grid, index: RowIndex, period: int) -> np.ndarray:
    """The latest value at the same point of the season, or failing that the latest of all."""
    target, first = np.asarray(grid.target, dtype=float), grid.offsets[index.segment]
    cells = grid.cells(index.segment, index.tick)
    seasonal = gather(target, cells + index.step // -period * period, first, 0)
    latest = gather(carried_forward(target, grid.offsets), cells - index.step, first, 0)
    return np.where(np.isnan(seasonal), latest, seasonal)


def _units(segment: np.ndarray, is_before: np.ndarray, actual: np.ndarray, forecast: np.ndarray) -> np.ndarray:
    """Errors grow with the level, as far as they did before the fit, so that growth alone does not look like decay."""

    def usual(values: np.ndarray) -> np.ndarray:
        return (np.bincount(segment, values * is_before) / np.bincount(segment, is_before).clip(1))[segment]

    misses, size = abs(actual - forecast), usual(abs(actual))
    size = np.where(size > 0, size, 1)
    height = np.log(abs(forecast) + _CUSHION * size)
    height -= usual(height)
    relative = np.maximum(misses / np.maximum(usual(misses), _FINEST * size), 1e-9)
    growth = fit_sizes(height[is_before, None], relative[is_before], np.ones(is_before.sum()), np.array([0.5]))
    factor = np.exp(np.clip(growth.slopes[0], 0, 1) * height)
    return np.maximum(usual(misses / factor), _FINEST * size) * factor
