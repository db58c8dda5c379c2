"""Values that are not to be repeated. Each is judged by earlier values alone.

A *spike* is several times the largest value of the window before it, and a *dip* as far below the smallest.
"""

import numpy as np

from tsselect.kernels import rolling
from tsselect.panel.grid import Grid

_FACTOR = 3.0  # from which two values are unlike
_LEAST_VALUES = 10  # that the window must have
_LIKELY_PEAK = 6.0  # times the window's largest; a digit too many makes more than that
_DRIFT = 1 / 9  # of a season, by which a peak may move, as Easter does within a year


def without_spikes(grid: Grid, values: np.ndarray, window: int) -> np.ndarray:
    """With each spike cut to the largest value of its window."""
    return rolling.without_spikes(values, grid.offsets, window, _FACTOR, _LEAST_VALUES)


def with_usual_values(grid: Grid, values: np.ndarray, cut: np.ndarray, season: int) -> np.ndarray:
    """`cut`, with what is usual at that point of the season in place of each spike that is too large to be a peak."""
    cells = np.flatnonzero(abs(values) > _LIKELY_PEAK * abs(cut))
    return _replaced(cut, cells, _usual(grid, cut, cells, season)) if len(cells) else cut


def with_peaks(grid: Grid, values: np.ndarray, cut: np.ndarray, window: int, period: int) -> np.ndarray:
    """The values that may come again after `period` steps, and what is usual in place of the others.

    A spike or dip stays if there was one like it about a period earlier. If the history does not reach back that far,
    it stays unless it is too large to be a peak.
    """
    with np.errstate(divide="ignore"):
        inverse = 1 / values  # in which a dip is a spike
    spikes = np.flatnonzero(abs(values) > abs(cut))
    dips = np.flatnonzero(abs(inverse) > abs(without_spikes(grid, inverse, window)))
    is_likely = abs(values[spikes]) <= _LIKELY_PEAK * abs(cut[spikes])
    cells = np.concatenate(
        [
            spikes[~_may_recur(grid, values, spikes, period, is_likely)],
            dips[~_may_recur(grid, inverse, dips, period, np.ones(len(dips), dtype=bool))],
        ]
    )
    season = grid.timeline.frequency.steps_in(7) or 1
    return _replaced(values, cells, _usual(grid, cut, cells, season if season > 1 else period))


def peak_history(period: int) -> int:
    """The steps before a value that `with_peaks` reads, the window aside."""
    return period + int(_DRIFT * period)


def _may_recur(grid: Grid, values: np.ndarray, cells: np.ndarray, period: int, is_likely: np.ndarray) -> np.ndarray:
    drift = peak_history(period) - period
    around = np.nan_to_num(abs(_before(grid, values, cells, period + np.arange(-drift, drift + 1))), posinf=np.inf)
    largest = around.max(axis=1)
    can_tell = ~np.isnan(_before(grid, values, cells, np.array([period]))[:, 0]) & (largest > 0)
    return (_FACTOR * largest >= abs(values[cells])) | (is_likely & ~can_tell)


def _usual(grid: Grid, cut: np.ndarray, cells: np.ndarray, season: int) -> np.ndarray:
    """The median of the last value, that a season ago, and the last one moved as it moved then."""
    last, then, before_then = _before(grid, cut, cells, np.array([1, season, season + 1])).T
    usual = np.median([last, then, last + then - before_then], axis=0)
    for fallback in (then, last, cut[cells]):
        usual = np.where(np.isnan(usual), fallback, usual)
    return usual


def _before(grid: Grid, values: np.ndarray, cells: np.ndarray, backs: np.ndarray) -> np.ndarray:
    """Cells x backs, with NaN before a segment's start."""
    first = grid.offsets[grid.offsets.searchsorted(cells, "right") - 1]
    earlier = cells[:, None] - backs
    return np.where(earlier >= first[:, None], values[np.maximum(earlier, 0)], np.nan)


def _replaced(values: np.ndarray, cells: np.ndarray, new: np.ndarray) -> np.ndarray:
    values = values.copy()
    values[cells] = new
    return values
