"""The target without its season, so that a level and a trend can be measured on it."""

from dataclasses import dataclass

import numpy as np

from tsselect.features.base import Feature, Steps
from tsselect.features.rows import HALF_LIVES, Rows, departure, on_shared_cells, with_departure
from tsselect.kernels.rolling import gather
from tsselect.panel.timeline import Frequency

_INDEX_HALF_LIFE = 4  # seasons
_LEAST_SEASONS = 4  # over which the pattern's reliability is judged
_UNTESTED_RELIABILITY = 0.7  # of a pattern that has been seen only once
_LOWEST_INDEX = -0.9  # a ratio to less would turn noise into a level


@dataclass(frozen=True)
class Adjusted:
    series: np.ndarray
    index: np.ndarray | None = None  # for each row, the season's departure from the level
    cushion: np.ndarray | None = None

    def with_season(self, values: np.ndarray) -> np.ndarray:
        return values if self.index is None else with_departure(values, self.index, self.cushion)


@dataclass(frozen=True)
class OfAdjusted(Feature):
    """Measured on the target without its season. A `period` of 1 stands for none."""

    reads_size = True

    period: Steps
    window: Steps  # the long run
    multiplicative: bool

    def adjusted(self, rows: Rows) -> Adjusted:
        if self.period == 1:
            return Adjusted(rows.column())
        settings = (self.period, self._judged_steps, self.multiplicative)
        return rows.cached(("adjusted", *settings), lambda: _adjust(rows, *settings))

    @property
    def adjustment_history(self) -> int:
        if self.period == 1:
            return 0
        return (HALF_LIVES * _INDEX_HALF_LIFE + 3) * self.period + self._judged_steps

    @property
    def _judged_steps(self) -> int:
        return max(self.window // 2, _LEAST_SEASONS * self.period)

    def named(self, name: str) -> str:
        return name if self.period == 1 else f"season_{self.period}_{name}"

    def season_words(self, frequency: Frequency) -> str:
        return "" if self.period == 1 else f", allowing for the pattern of the {frequency.season(self.period)}"


def _adjust(rows: Rows, period: int, window: int, multiplicative: bool) -> Adjusted:
    """A classical decomposition. A value's departure from the mean around it is known half a season later."""
    target, delay = rows.column(), period // 2
    cushion = rows.cushion() if multiplicative else None
    departures = departure(rows.shifted(target, delay), _centred_mean(rows, period), cushion)
    pattern = rows.smoothed(departures, _INDEX_HALF_LIFE, period)
    reliability = _reliability(rows, departures, rows.shifted(pattern, period), window)

    own = np.nan_to_num(rows.shifted(pattern, period - delay)) * reliability
    ahead = gather(pattern, rows.season_cell(period, delay) + delay, rows.first, 0)
    ahead = np.nan_to_num(ahead) * rows.past(reliability)
    if cushion is None:
        return Adjusted(target - own, ahead)
    return Adjusted((target + cushion) / (1 + np.maximum(own, _LOWEST_INDEX)) - cushion, ahead, rows.past(cushion))


def _centred_mean(rows: Rows, period: int) -> np.ndarray:
    """Of a whole season, about the cell that lies half a season back."""
    mean = rows.mean(period)
    if period % 2 == 0:
        mean = rows.rolling(mean, 2)
    is_whole = ~np.isnan(rows.shifted(rows.mean(period), 2 * (period // 2)))
    return np.where(is_whole, mean, np.nan)


def _reliability(rows: Rows, departures: np.ndarray, foretold: np.ndarray, window: int) -> np.ndarray:
    """The share of the pattern that came true. It is near 0 in a series that has no season."""
    departures, foretold = on_shared_cells(departures, foretold)
    share = rows.rolling(departures * foretold, window) / rows.rolling(foretold**2, window)
    return np.where(np.isnan(share), _UNTESTED_RELIABILITY, share.clip(0, 1))
